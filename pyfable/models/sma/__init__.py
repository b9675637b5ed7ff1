"""The simple moving average as a statistical model."""
