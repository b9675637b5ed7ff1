"""R's forecasting stack in Python: R's numbers, in a tidy API, on polars."""

from pyfable.core.lazy import lazy_namespace

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_namespace(__name__)
