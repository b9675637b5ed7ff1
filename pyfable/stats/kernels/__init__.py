"""The compiled parts of the statistics."""
