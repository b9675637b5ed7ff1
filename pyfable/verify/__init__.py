"""Checking results against R."""
