"""Checking results against R. Calling this package calls `pyfable.verify.compare.verify`."""

import sys
from types import ModuleType
from typing import Any


class _Callable(ModuleType):
    """Importing the package binds ``pyfable.verify``, so no function could keep that name."""

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        from pyfable.verify.compare import verify

        return verify(*args, **keywords)


sys.modules[__name__].__class__ = _Callable
