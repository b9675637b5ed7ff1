"""Models that use nothing but `pyfable.extend`. Importing one is all that it takes to add it."""

from tests.extensions import poisson, pooled, var

__all__ = ["poisson", "pooled", "var"]
