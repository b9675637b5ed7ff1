"""The tools of the R package tsutils, by Nikolaos Kourentzes. `pyfable.classic` exports them."""
