"""A specification and a fit for each family of models."""
