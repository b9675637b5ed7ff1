"""The plot that suits a table."""

from typing import Any

from matplotlib.figure import Figure

from pyfable.core.errors import bad_call


def autoplot(table: Any, /, *args: Any, **options: Any) -> Figure:
    """The plot that suits a table: the same as ``table.autoplot(...)``.

    >>> figure = pf.autoplot(pf.datasets.a10())
    """
    return _method(table, "autoplot")(*args, **options)


def autolayer(table: Any, /, *args: Any, **options: Any) -> Figure:
    """Add a tsibble or a fable to a plot: the same as ``table.autolayer(...)``."""
    return _method(table, "autolayer")(*args, **options)


def _method(table: Any, name: str) -> Any:
    if not hasattr(table, name):
        raise bad_call(
            f"There is no `{name}` for a {type(table).__name__}.",
            "make a tsibble with `pf.tsibble()`, or a fable with `.forecast()`.",
        )
    return getattr(table, name)
