"""The tables of forecasts, and their accuracy."""
