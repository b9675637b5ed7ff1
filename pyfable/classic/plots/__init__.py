"""The classic face's plots. matplotlib is slow to import, so each is loaded when first drawn."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
