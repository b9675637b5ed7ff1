"""The classical decomposition by moving averages."""
