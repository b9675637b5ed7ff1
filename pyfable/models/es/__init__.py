"""Exponential smoothing as the smooth package estimates and selects it."""
