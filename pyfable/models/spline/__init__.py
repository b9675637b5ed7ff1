"""Forecasts from a cubic smoothing spline."""
