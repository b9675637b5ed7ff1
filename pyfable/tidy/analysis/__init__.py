"""Correlations and features of a tsibble's series."""
