"""The classic face's plots."""
