"""The smooth package: `es`, `sma` and their results."""

from pyfable.classic.smooth import generics as generics  # registers the results' methods
