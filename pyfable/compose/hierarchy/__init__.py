"""Reconciling the forecasts of series that add up to one another."""
