"""Decompositions, features and accuracy measures, for whole panels."""
