"""R's stats, forecast, smooth and tsutils in one namespace, for one series at a time."""

import lazy_loader

from pyfable.classic.departing.replays import remembering
from pyfable.core.arguments import exports_taking_prefixes

# Importing a submodule binds its name here, so none may share a name with an export.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
_LEFT_OUT = {"gum": "`adam()` or `ces()`", "ssarima": "`Arima()`"}


def _load_or_refuse(name: str) -> object:
    if name in _LEFT_OUT:
        raise AttributeError(f"smooth's `{name}` is not supported. Use {_LEFT_OUT[name]}.")
    return _load(name)


__getattr__ = exports_taking_prefixes(__name__, _load_or_refuse, remembering)
