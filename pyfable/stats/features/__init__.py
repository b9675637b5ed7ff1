"""feasts' features: a few numbers that describe each series."""
