"""Transformations of the response, and the screening that comes before any model."""
