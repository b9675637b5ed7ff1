"""Croston's method for intermittent demand."""
