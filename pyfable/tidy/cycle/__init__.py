"""A mable from one run to the next: new rows, new series, revisions and series that have ended."""
