"""The smooth package: `es`, `sma` and their results."""
