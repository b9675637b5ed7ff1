"""Kernels for exponential smoothing as the smooth package estimates it."""
