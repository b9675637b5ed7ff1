"""The fable: a forecast distribution for each series, model and time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.distributions import BackTransformed, Distribution, Gathered, Normal
from pyfable.core.errors import bad_call, warn
from pyfable.core.interval import Interval
from pyfable.core.rformat import format_number
from pyfable.tidy import accuracy, plotting
from pyfable.tidy.stacking import numbers
from pyfable.tidy.table import SHOWN_ROWS, Shown, Table, heading, preview
from pyfable.tidy.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable import Mable

MEAN = ".mean"


class Fable(Table):
    """Made by `Mable.forecast`. `distribution` has a cell for each row."""

    def __init__(self, rows: Tsibble, distribution: Gathered, mable: Mable) -> None:
        self._rows, self.distribution, self.mable = rows, distribution, mable

    @property
    def index(self) -> str:
        """The name of the time column."""
        return self._rows.index

    @property
    def key(self) -> tuple[str, ...]:
        """The names of the keys, with ``.model``."""
        return self._rows.key

    @property
    def interval(self) -> Interval:
        """The spacing of the index."""
        return self._rows.interval

    @property
    def response(self) -> str:
        """The name of what is forecast."""
        return self.mable.response

    def to_polars(self) -> pl.DataFrame:
        """The keys, ``.model``, the index and ``.mean``."""
        return self._rows.to_polars()

    def to_tsibble(self) -> Tsibble:
        """The same columns as a tsibble, without the distributions."""
        return self._rows

    def hilo(
        self, *levels: float | Iterable[float], level: float | Iterable[float] = ()
    ) -> pl.DataFrame:
        """Add the bounds of central prediction intervals, by default at 80 and 95 percent.

        >>> pf.datasets.a10().model(pf.ETS()).forecast(h=1).hilo(95).columns
        ['.model', 'Month', '.mean', '95%_lower', '95%_upper']
        """
        wanted = confidence_levels(*levels, level) or [80.0, 95.0]
        bounds = zip(wanted, *self.distribution.intervals(wanted), strict=True)
        return self._with_bounds(
            (f"{percent:.10g}%_{side}", values)
            for percent, lower, upper in bounds
            for side, values in (("lower", lower), ("upper", upper))
        )

    def quantile(self, *probabilities: float | Iterable[float]) -> pl.DataFrame:
        """Add a column for each probability, named as R names quantiles: ``90%`` for 0.9."""
        wanted = _distinct_numbers(probabilities)
        if not wanted or not all(0 < p < 1 for p in wanted):
            raise bad_call(f"Probabilities must lie between 0 and 1, as 0.9 does, not {wanted}.")
        names = (f"{100 * p:.10g}%" for p in wanted)
        return self._with_bounds(zip(names, self.distribution.quantiles(wanted), strict=True))

    def _with_bounds(self, bounds: Iterable[tuple[str, Floats]]) -> pl.DataFrame:
        named = dict(bounds)
        if unbounded := [name for name, values in named.items() if np.isinf(values).any()]:
            warn(
                f"{', '.join(unbounded)} is infinite in some rows: it lies beyond all that the "
                "transformation can give."
            )
        return self.to_polars().hstack([numbers(*column) for column in named.items()])

    def _through(self, verb: str, *args: Any, **keywords: Any) -> Fable:
        """Apply a tsibble verb, with each row's distribution following it."""
        marked = self._rows.with_columns(pl.Series("(row)", np.arange(len(self))))
        result: Tsibble = getattr(marked, verb)(*args, **keywords)
        distribution = self.distribution.take(result["(row)"].to_numpy())
        return Fable(result.drop("(row)"), distribution, self.mable)

    def filter(self, *predicates: Any, **equal_to: Any) -> Fable:
        """As for a tsibble."""
        return self._through("filter", *predicates, **equal_to)

    def filter_index(self, *periods: Any, **bounds: Any) -> Fable:
        """As for a tsibble."""
        return self._through("filter_index", *periods, **bounds)

    def with_columns(self, *columns: Any, **named: Any) -> Fable:
        """Add columns, such as groups for `accuracy`. The distributions stay as they are."""
        result = self._through("with_columns", *columns, **named)
        if not result[MEAN].equals(self[MEAN]):
            raise bad_call(
                f"{MEAN!r} and the order of rows belong to the distributions, and must stay.",
                "add a column with another name, or go through `.to_polars()`.",
            )
        return result

    def head(self, n: int = 5) -> Fable:
        """The first rows."""
        return self._through("head", n)

    accuracy = accuracy.forecast_accuracy
    autoplot = plotting.plot_forecasts
    autolayer = plotting.layer_forecasts

    def _heading(self) -> list[str]:
        return heading("fable", self, self.interval, self.key, self._rows.n_keys)

    def _preview(self) -> Mapping[str, Shown]:
        shown = preview(self.to_polars(), self.index, self.interval)
        cells = [_describe(self.distribution, row) for row in range(min(len(self), SHOWN_ROWS))]
        means = shown.pop(MEAN)
        return shown | {self.response: ("dist", cells, True), MEAN: means}


def _describe(distribution: Distribution, cell: int) -> str:
    """A cell as distributional prints it, such as "N(442, 301)"."""
    if isinstance(distribution, Gathered):
        cell = int(distribution.cells.ravel()[cell])
        for part in distribution.parts:
            if cell < part.size:
                return _describe(part, cell)
            cell -= part.size
    if isinstance(distribution, BackTransformed):
        inner = _describe(distribution.base, cell)
        return inner if inner == "null" else f"t({inner})"
    if not isinstance(distribution, Normal):
        return type(distribution).__name__.lower()
    mean, variance = distribution.mu.flat[cell], distribution.sigma2.flat[cell]
    return (
        "null" if np.isnan(mean) else f"N({format_number(mean, 2)}, {format_number(variance, 2)})"
    )


def _distinct_numbers(given: Iterable[Any]) -> list[float]:
    flat = [x for item in given for x in (item if np.ndim(item) else [item]) if x is not None]
    if not all(isinstance(x, Real) and not isinstance(x, bool) for x in flat):
        raise bad_call(f"Expected numbers, not {flat}.")
    return list(dict.fromkeys(map(float, flat)))


def confidence_levels(*given: Any) -> list[float]:
    levels = _distinct_numbers(given)
    if not all(1 <= level < 100 for level in levels):
        raise bad_call(f"Levels are percentages from 1 up to 100, such as 95, not {levels}.")
    return levels
