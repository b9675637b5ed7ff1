"""The compiled parts of linear autoregression."""
