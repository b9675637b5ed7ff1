"""The compiled parts of the features."""
