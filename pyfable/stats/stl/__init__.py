"""Seasonal-trend decomposition by loess."""
