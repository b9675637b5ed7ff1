"""The table of fitted models, and its verbs."""
