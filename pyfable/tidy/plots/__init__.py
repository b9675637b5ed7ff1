"""Plots of the tidy objects. Each gives a matplotlib figure to go on editing.

These modules choose what is drawn; `pyfable.plot` draws it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyfable.core.errors import bad_call
from pyfable.tidy.plots.displays import gg_tsdisplay, gg_tsresiduals, plot_correlations
from pyfable.tidy.plots.forecasts import layer_forecasts, plot_fitted, plot_forecasts
from pyfable.tidy.plots.lines import layer_data, plot_components, plot_data
from pyfable.tidy.plots.scatter import gg_lag, scatter_matrix
from pyfable.tidy.plots.seasonal import gg_season, gg_subseries

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "autolayer",
    "autoplot",
    "gg_lag",
    "gg_season",
    "gg_subseries",
    "gg_tsdisplay",
    "gg_tsresiduals",
    "layer_data",
    "layer_forecasts",
    "plot_components",
    "plot_correlations",
    "plot_data",
    "plot_fitted",
    "plot_forecasts",
    "scatter_matrix",
]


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
