"""Rolling origins: which stretches of a panel to train on, held as positions and not as copies."""

from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints, offsets_from, places_within, ranges
from pyfable.core.context import Context, Rows
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.memory import require_memory
from pyfable.core.options import settings
from pyfable.core.panel import Panel
from pyfable.core.state import PerSeries, per_series, record, shared
from pyfable.core.wording import argument_name
from pyfable.numerics.extents import extents_of

DEFAULT_ORIGINS = 5
MAX_FORECASTS = 100_000_000
BYTES_PER_FORECAST = 150  # at the peak, which comes when they are scored
# What each thread gets of a batch: this many values, but never too few windows to fill its lanes.
VALUES_PER_THREAD = 500_000
WINDOWS_PER_THREAD = 16

Length = int | str


@record("best.origins")
class Origins:
    """The arguments of `cross_validate` that place the origins."""

    h: Length | None = None
    origins: int | None = None
    step: Length = 1
    init: Length | None = None
    window: Length | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            is_time = isinstance(value, str) and name != "origins"
            if not is_time and (value is not None or name == "step"):
                whole_number(name, value, most=MAX_FORECASTS)

    def place(
        self, y: Panel, context: Context, spans: tuple[Ints, Ints] | None = None
    ) -> "Windows":
        """Series that must share origins give `spans`: how long after the start of their common
        stretch of time each begins, and that stretch's length."""

        def periods(length: Any) -> int:
            return min(round(context.seasonal_period(length)), MAX_FORECASTS)

        h, step, least = periods(self.h), periods(self.step), periods(self.init or 1)
        starts = y.offsets[:-1]
        # Nulls at the end of a series could score nothing.
        extents = extents_of(y)
        lengths = np.where(extents.observed > 0, extents.stop - starts, 0)
        delays, span = spans or (np.zeros_like(lengths), lengths)
        if self.init is not None and self.origins is None:
            counts = np.maximum((span - 1 - least) // step + 1, 0)
            first = np.full(len(y), least)
        else:
            most = int(self.origins or DEFAULT_ORIGINS)
            counts = np.clip((span - h - least) // step + 1, 0, most)
            first = span - h - (counts - 1) * step
        # A series keeps the origins at which it has enough to train on, and something to test.
        skipped = np.maximum(-((first - delays - least) // step), 0)
        first = first - delays + skipped * step
        counts = np.maximum(np.minimum(counts - skipped, (lengths - 1 - first) // step + 1), 0)
        hint = (
            f"raise {argument_name('step')}, or lower "
            f"{argument_name('origins')} or {argument_name('h')}."
        )
        if (total := int(counts.sum()) * h) > MAX_FORECASTS:
            raise bad_call(
                f"The backtest would make {total:,} forecasts with each model; the limit is "
                f"{MAX_FORECASTS:,}.",
                hint,
            )
        require_memory(BYTES_PER_FORECAST * total, f"A backtest of {total:,} forecasts", hint)
        series = np.repeat(np.arange(len(y)), counts)
        stops = (starts + first)[series] + step * places_within(counts)
        begins = starts[series]
        longest = None if self.window is None else periods(self.window)
        if longest is not None:
            begins = np.maximum(begins, stops - longest)
        return Windows(series, begins, stops, (starts + lengths)[series], h, longest)


@record()
class Windows(PerSeries):
    """Window ``i`` trains on a panel's rows from ``starts[i]`` up to ``stops[i]``, and is tested on
    the next `steps`, short of ``ends[i]``. They are in series and time order."""

    series: Ints = per_series()
    starts: Ints = per_series()
    stops: Ints = per_series()
    ends: Ints = per_series()
    steps: int = shared()
    longest: int | None = shared(default=None)  # the most periods to train on, if they slide

    def __len__(self) -> int:
        return self.series.size

    @property
    def test_rows(self) -> Ints:
        """Of shape (windows, steps); -1 past the end of a series."""
        rows = self.stops[:, None] + np.arange(self.steps)
        return np.where(rows < self.ends[:, None], rows, -1)

    def actual(self, y: Panel) -> Floats:
        """Of shape (windows, steps); NaN where there is nothing to score."""
        rows = self.test_rows
        return np.where((rows >= 0) & np.isfinite(y.values[rows]), y.values[rows], np.nan)

    def batches(self) -> list[Ints]:
        """The places of runs of windows, each small enough to copy out of the panel."""
        threads, cuts = settings().threads, [0]
        sizes = offsets_from(self.stops - self.starts + self.steps)
        while cuts[-1] < len(self):
            full = int(np.searchsorted(sizes, sizes[cuts[-1]] + threads * VALUES_PER_THREAD))
            cuts.append(min(max(full, cuts[-1] + threads * WINDOWS_PER_THREAD), len(self)))
        return [np.arange(start, stop) for start, stop in pairwise(cuts)]

    def past(self, y: Panel, context: Context) -> tuple[Panel, Context]:
        """The training data, with each window as a series of its own."""
        lengths = self.stops - self.starts
        rows, offsets = ranges(self.starts, lengths), offsets_from(lengths)
        table = None if context.rows is None else Rows(context.rows.frame[rows], offsets)
        return Panel(y.values[rows], offsets), self._context(context, table)

    def known_at(self, time: int, y: Panel, times: Ints, stride: int) -> "Windows":
        """A window for every series that has training rows by a time. `times` are the rows'."""
        stops = y.offsets[:-1] + y.sums(times <= time).astype(np.int64)
        starts = y.offsets[:-1]
        if self.longest is not None:
            starts = starts + y.sums(times <= time - self.longest * stride).astype(np.int64)
        everyone = Windows(np.arange(len(y)), starts, stops, y.offsets[1:], self.steps)
        return everyone.take(np.flatnonzero(stops > starts))

    def future(self, context: Context, hidden: list[str]) -> Context:
        """The times and regressors after each window, with the `hidden` columns null."""
        if context.rows is None:
            return self._context(context, None)
        known, interval, index = context.rows.frame, context.interval, context.index
        ahead = np.arange(self.steps)
        frame = known[np.minimum(self.stops[:, None] + ahead, self.ends[:, None] - 1).ravel()]
        columns: list[pl.Series] = [frame[name].clear(frame.height) for name in hidden]
        if interval is not None and index is not None:  # the calendar outlasts the series
            last = interval.ordinals(known[index].gather(self.stops - 1))
            ordinals = last[:, None] + (ahead + 1) * interval.stride
            columns.append(interval.times(ordinals.ravel(), index))
        offsets = np.arange(len(self) + 1) * self.steps
        return self._context(context, Rows(frame.with_columns(columns), offsets))

    def _context(self, context: Context, rows: Rows | None) -> Context:
        keys = None if context.keys is None else context.keys.take(self.series)
        return Context(context.period, context.interval, context.index, rows, keys)
