"""The neural and the fractional autoregressions of the forecast package."""
