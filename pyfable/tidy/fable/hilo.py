"""Intervals and quantiles, for any table that has a forecast distribution in each row."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.distributions.base import Gathered
from pyfable.core.errors import bad_call, warn
from pyfable.core.memory import require_memory
from pyfable.tidy.stacking import beside, numbers
from pyfable.tidy.table import Summary, Table


class Forecasts(Table):
    @property
    @abstractmethod
    def distribution(self) -> Gathered:
        """A cell for each row."""

    # Gives the last line of a printout, if a departure from R changed the forecasts.
    departures_line: Callable[..., list[str]]

    def hilo(
        self, *levels: float | Iterable[float], level: float | Iterable[float] = ()
    ) -> pl.DataFrame:
        """Add the bounds of central prediction intervals, by default at 80 and 95 percent.

        >>> pf.datasets.a10().model(pf.ETS()).forecast(h=1).hilo(95).columns
        ['.model', 'Month', '.mean', '95%_lower', '95%_upper']
        """
        wanted = confidence_levels(*levels, level) or [80.0, 95.0]
        self._require_room(2 * len(wanted))
        pairs = zip(*self.distribution.intervals(wanted), strict=True)
        bounds = (bound for pair in pairs for bound in pair)
        return self._with_bounds(zip(bound_names(wanted), bounds, strict=True))

    def quantile(self, *probabilities: float | Iterable[float]) -> pl.DataFrame:
        """Add a column for each probability, named as R names quantiles: ``90%`` for 0.9."""
        wanted = _distinct_numbers(probabilities)
        if not wanted or not all(0 < p < 1 for p in wanted):
            raise bad_call(f"Probabilities must lie between 0 and 1, as 0.9 does, not {wanted}.")
        self._require_room(len(wanted))
        names = (f"{100 * p:.10g}%" for p in wanted)
        return self._with_bounds(zip(names, self.distribution.quantiles(wanted), strict=True))

    def _require_room(self, columns: int) -> None:
        needed = 24.0 * columns * self.distribution.size
        require_memory(needed, f"{columns:,} bounds for each row", "ask for fewer at a time.")

    def _with_bounds(self, bounds: Iterable[tuple[str, Floats]]) -> pl.DataFrame:
        named = dict(bounds)
        if unbounded := [name for name, values in named.items() if np.isinf(values).any()]:
            warn(
                f"{', '.join(unbounded)} is infinite in some rows: it lies beyond all that the "
                "transformation can give."
            )
        table = beside(self.to_polars(), [numbers(*column) for column in named.items()])
        # Even finding the method would import the code that searches for departures.
        return Summary(table).ending_with(lambda: self.departures_line())


def bound_names(levels: Iterable[float]) -> list[str]:
    return [f"{level:.10g}%_{side}" for level in levels for side in ("lower", "upper")]


def _distinct_numbers(given: Iterable[Any]) -> list[float]:
    flat = [x for item in given for x in (item if np.ndim(item) else [item]) if x is not None]
    if not all(isinstance(x, Real) and not isinstance(x, bool) for x in flat):
        raise bad_call(f"Expected numbers, not {flat}.")
    return list(dict.fromkeys(map(float, flat)))


def confidence_levels(*given: Any) -> list[float]:
    levels = _distinct_numbers(given)
    if not all(1 <= level < 100 for level in levels):
        hint = "write 95 for 0.95, which R's `hilo` takes for an interval of 0.95 percent."
        raise bad_call(
            f"Levels are percentages from 1 up to 100, such as 95, not {levels}.",
            hint if any(0 < level < 1 for level in levels) else None,
        )
    return levels
