"""The compiled parts of neural network autoregression."""
