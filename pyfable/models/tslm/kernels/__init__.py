"""Least squares and the choice of terms, compiled."""
