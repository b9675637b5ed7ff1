"""R's stats, forecast, smooth and tsutils in one namespace, for one series at a time."""

import lazy_loader

# Importing a submodule binds its name here, so none may share a name with an export.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
