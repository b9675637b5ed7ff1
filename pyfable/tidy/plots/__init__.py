"""Plots of the tidy objects. Each gives a matplotlib figure to go on editing.

These modules choose what is drawn; `pyfable.plot` draws it. Each is loaded when first used, since
only some need numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
