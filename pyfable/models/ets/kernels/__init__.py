"""Exponential smoothing state space models."""
