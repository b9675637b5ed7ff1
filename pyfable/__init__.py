"""R's forecasting stack in Python: R's numbers, in a tidy API, on polars."""

import lazy_loader

from pyfable.core.arguments import exports_taking_prefixes

__version__ = "0.1.0"

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = exports_taking_prefixes(__name__, _load)
