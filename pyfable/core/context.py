"""What a model may know besides the values that it is fitting."""

from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Ints, offsets_from, ranges
from pyfable.core.errors import bad_call
from pyfable.core.keys import stable_hashes
from pyfable.core.panel import PerSeries

if TYPE_CHECKING:
    from pyfable.core.time.interval import Interval


@dataclass(frozen=True, eq=False)
class Rows(PerSeries):
    """A table whose rows are grouped by series, as a panel's values are."""

    frame: pl.DataFrame
    offsets: Ints

    def take(self, series: Ints) -> Self:
        lengths = np.diff(self.offsets)[series]
        return type(self)(self.frame[ranges(self.offsets[series], lengths)], offsets_from(lengths))


@dataclass(frozen=True, eq=False)
class Context(PerSeries):
    """The calendar and the other columns that go with a panel, or with its future.

    A bare series needs only its seasonal period: ``Context(period=12)``.
    """

    period: float = 1
    interval: "Interval | None" = None
    index: str | None = None
    # The index and the model's regressors, one row per value of the panel.
    rows: Rows | None = None
    # One row per series, if the series have keys.
    keys: Rows | None = None
    # Whether the values have been transformed, so that their zero and their sign mean little.
    transformed: bool = False

    @property
    def identities(self) -> Ints | None:
        """A number per series that stays with it in any batch, to seed its random draws."""
        if self.keys is None:
            return None
        return stable_hashes(self.keys.frame).view(np.int64)

    def seasonal_period(self, requested: float | str | None) -> float:
        """Observations per cycle, for a model's ``period=``: a number, "1 year" or the default."""
        if requested is None:
            return self.period
        if isinstance(requested, str):
            if self.interval is None:
                raise bad_call(f"A period of {requested!r} needs dates.", "give it as a number.")
            return self.interval.period_of(requested)
        is_number = isinstance(requested, Real) and not isinstance(requested, bool)
        if not (is_number and 1 <= requested < np.inf):
            raise bad_call(f"A seasonal period must be a number of at least 1, not {requested!r}.")
        return requested

    def whole_period(self, requested: float | str | None) -> int:
        """The same, for a model that counts in whole periods. A year of 52.18 weeks passes."""
        exact = self.seasonal_period(requested)
        if abs(round(exact) - exact) > 0.005 * exact:
            raise bad_call(f"This model needs a whole seasonal period, not {exact:g}.")
        return round(exact)


@dataclass(frozen=True, eq=False)
class Horizon(PerSeries):
    """The periods to forecast: the next `steps` after each series' last row."""

    steps: int
    # If it has rows, there are `steps` per series, with null regressors where none were given.
    future: Context = field(default_factory=Context)
    # These apply wherever a forecast is simulated.
    times: int = 5000
    bootstrap: bool = False
    seed: int = 0
    # Of shape (series, steps): the cells that were asked for, if not all.
    wanted: Bools | None = None
