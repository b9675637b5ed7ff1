"""AUTO, the default model."""
