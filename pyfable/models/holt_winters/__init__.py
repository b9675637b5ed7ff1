"""The classical Holt-Winters method."""
