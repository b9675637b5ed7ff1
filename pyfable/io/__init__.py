"""Files: reading users' tables, and saving fitted models."""
