"""Brown's double exponential smoothing."""
