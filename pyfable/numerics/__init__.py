"""Compiled building blocks that belong to no one model."""
