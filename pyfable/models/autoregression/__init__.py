"""Linear autoregression, of one response or of several."""
