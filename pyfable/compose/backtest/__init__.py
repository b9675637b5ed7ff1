"""Forecasting from rolling origins."""
