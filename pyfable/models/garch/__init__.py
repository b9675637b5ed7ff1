"""Generalised autoregressive conditional heteroscedasticity."""
