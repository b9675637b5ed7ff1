"""A run, laid out for people: the page of a report, and the periods across a sheet."""
