"""What a model may know besides the values that it is fitting."""

from collections.abc import Callable
from numbers import Real

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Ints
from pyfable.core.errors import bad_call
from pyfable.core.keys import stable_hashes
from pyfable.core.state import PerSeries, Ragged, per_row, per_series, record, shared
from pyfable.core.time.interval import Interval


@record("rows")
class Rows(Ragged):
    """A table whose rows are grouped by series, as a panel's values are."""

    frame: pl.DataFrame
    offsets: Ints


@record("context")
class Context(PerSeries):
    """The calendar and the other columns that go with a panel, or with its future.

    A bare series needs only its seasonal period: ``Context(period=12)``.
    """

    period: float = shared(default=1)
    interval: Interval | None = shared(default=None)
    index: str | None = shared(default=None)
    # The index and the model's regressors, one row per value of the panel.
    rows: Rows | None = per_row(default=None)
    # One row per series, if the series have keys.
    keys: Rows | None = per_series(default=None)
    # Whether the values have been transformed, so that their zero and their sign mean little.
    transformed: bool = shared(default=False)
    # In a refit, how many periods after the fit's own first row each series' first row comes.
    delays: Ints | None = per_series(default=None)

    @property
    def key_table(self) -> pl.DataFrame:
        """It has no columns if the series have no keys."""
        return pl.DataFrame() if self.keys is None else self.keys.frame

    def ordinals(self, rows: Ints | slice = slice(None)) -> Ints:
        """The rows' times, as a count that is the same for the same period in every series."""
        assert self.rows is not None
        assert self.interval is not None
        assert self.index is not None
        return self.interval.ordinals(self.rows.frame[self.index][rows])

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

    def cycles(self) -> tuple[float, ...]:
        """The seasonal periods that matter, ascending. Data finer than days go without the year."""
        cycles = self.interval.common_periods() if self.interval else {}
        periods = set(cycles.values()) | {self.period}
        if "day" in cycles:
            hourly = [cycles["hour"]] if cycles.get("hour", 0) >= 30 else []
            periods = {*hourly, cycles["day"], cycles["week"]}
        return tuple(sorted(period for period in periods if period >= 2))

    def whole_period(self, requested: float | str | None) -> int:
        """The same, for a model that counts in whole periods. A year of 52.18 weeks passes."""
        exact = self.seasonal_period(requested)
        if abs(round(exact) - exact) > 0.005 * exact:
            raise bad_call(f"This model needs a whole seasonal period, not {exact:g}.")
        return round(exact)


@record()
class Horizon(PerSeries):
    """The periods to forecast: the next `steps` after each series' last row."""

    steps: int = shared()
    # If it has rows, there are `steps` per series, with null regressors where none were given.
    future: Context = per_series(default_factory=Context)
    # These apply wherever a forecast is simulated.
    times: int = shared(default=5000)
    bootstrap: bool = shared(default=False)
    seed: int = shared(default=0)
    # The cells that were asked for, if not all.
    wanted: Bools | None = per_series("steps", default=None)
    # From the context of any series and a number of steps to their future. It serves a fit that
    # depends on series besides its own.
    future_of: Callable[[Context, int], Context] | None = shared(default=None)
