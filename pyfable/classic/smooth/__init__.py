"""The smooth package: `es`, `adam`, `oes`, `ces`, `sma`, `msdecompose` and their results."""

from pyfable.classic.smooth import generics as generics  # registers the results' methods
