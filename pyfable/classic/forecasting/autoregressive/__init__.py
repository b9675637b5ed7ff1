"""The forecast package's `nnetar`, `modelAR`, `CVar` and `arfima`."""
