"""Finding the series that need a look."""
