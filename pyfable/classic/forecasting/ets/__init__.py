"""`ets`, and the smoothing methods that are built on it."""
