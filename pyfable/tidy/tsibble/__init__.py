"""The table of keyed series, and its verbs."""
