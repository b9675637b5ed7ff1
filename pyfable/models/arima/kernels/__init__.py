"""Regression with seasonal ARIMA errors: one likelihood, one optimiser and two searches."""
