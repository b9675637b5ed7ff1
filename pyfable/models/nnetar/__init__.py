"""Neural network autoregression."""
