"""The last years of every series, laid out period by period."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from pyfable.compose.auto.cleaning import cleaned
from pyfable.compose.auto.rosters import Calendar
from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, places_within
from pyfable.core.context import Context
from pyfable.core.panel import Panel
from pyfable.core.time.interval import Interval
from pyfable.models.matched.kernels import REAL
from pyfable.numerics.extents import extents_of
from pyfable.stats.accuracy import volumes
from pyfable.stats.wild.values import wild_values
from pyfable.tidy.fable.accuracy import periods_in_a_year
from pyfable.tidy.mable.column import response_panel
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.tsibble.tsibble import Tsibble

YEARS, LEAST_PERIODS = 5, 20
# A series that is nearly all gaps gets no more than this many periods for each of its rows.
PERIODS_PER_ROW = 10


@dataclass(frozen=True, eq=False)
class Recent:
    """A gap is NaN. A period's age counts back from its series' last, whose age is zero."""

    data: Tsibble
    y: Panel
    rows: Ints  # of the data, or -1 in a gap
    behind: Ints  # how many periods each series stops before the latest

    @classmethod
    def of(cls, mable: Mable) -> Self:
        data = mable.data
        y = response_panel(mable.data, mable.response_expression)
        interval, (first, last) = data.interval, data.ends()
        ages = (y.spread(last) - interval.ordinals(data[data.index])) // interval.stride
        spans = np.minimum((last - first) // interval.stride + 1, PERIODS_PER_ROW * y.lengths)
        behind = (last.max() - last) // interval.stride
        lengths = np.minimum(spans, max(YEARS * periods_in_a_year(interval), LEAST_PERIODS))
        offsets = offsets_from(lengths)
        kept = np.flatnonzero(ages < y.spread(lengths))
        rows = np.full(offsets[-1], -1)
        rows[(y.spread(offsets[1:]) - 1 - ages)[kept]] = kept
        return cls(data, Panel(_at(y.values, rows), offsets), rows, behind)

    @property
    def interval(self) -> Interval:
        return self.data.interval

    @property
    def year(self) -> int:
        return periods_in_a_year(self.interval)

    @property
    def has_years(self) -> bool:
        """Whether the index has a calendar, in steps of a year at most."""
        return self.interval.unit != "unit" and self.interval.period_of("1 year") >= 1

    @cached_property
    def volumes(self) -> Floats:
        """Each series' total in the last year of all the data."""
        return volumes(self.y, self.y.offsets[1:], self.year - self.behind)

    @cached_property
    def ages(self) -> Ints:
        return self.y.spread(self.y.lengths) - 1 - places_within(self.y.lengths)

    @cached_property
    def _cleaned(self) -> tuple[Panel, Ints, Bools]:
        return cleaned(self.y, transformed=False)

    @property
    def launched(self) -> Floats:
        """The values, with NaN before a launch and zero for a return."""
        return self._cleaned[0].values

    @property
    def is_amount(self) -> Bools:
        """Which series are never negative, so that zeros and percentages mean something."""
        return self._cleaned[1] != REAL

    @cached_property
    def is_outlier(self) -> Bools:
        """AUTO's wild values, and large returns."""
        y, _, is_sparse = self._cleaned
        cycles = Calendar.of(Context(self.interval.period, self.interval), None).periods
        # The period of a launch is often a part of one.
        is_first = np.arange(y.values.size) == y.spread(extents_of(y).first)
        is_partial = is_first & (y.values < np.roll(y.values, -1))
        is_return = (self.y.values < 0) & np.isnan(y.values)  # and far below the series' level
        return (wild_values(y, is_sparse, cycles) & ~is_partial) | is_return

    @cached_property
    def without_outliers(self) -> Floats:
        """The values since the launch, with NaN for the outliers."""
        return np.where(self.is_outlier, np.nan, self.launched)

    def laid_out(self, values: Floats) -> Floats:
        """Values for each row of the data, in this layout."""
        return _at(values, self.rows)

    def lagged(self, values: Floats, lag: int) -> Floats:
        return np.where(
            self.ages + lag < self.y.spread(self.y.lengths), np.roll(values, lag), np.nan
        )

    def latest(self, values: Floats, count: int) -> Floats:
        """NaN but in each series' last periods."""
        return np.where(self.ages < count, values, np.nan)

    def noise(self, values: Floats) -> Floats:
        """Each series' standard deviation about its own level, which a shift hardly changes."""
        return np.sqrt(self.y.means((values - self.lagged(values, 1)) ** 2) / 2)

    def ordinals(self, series: int) -> Ints:
        """The times of one series' periods."""
        start, stop = self.y.offsets[series : series + 2]
        last = self.interval.ordinals(self.data[self.data.index].gather(self.rows[[stop - 1]]))
        return last - self.ages[start:stop] * self.interval.stride

    def labels(self, rows: Ints) -> pl.Series:
        """The times of rows of the data."""
        return self.interval.labels(self.data[self.data.index].gather(rows))


def _at(values: Floats, rows: Ints) -> Floats:
    picked = values[rows]
    return np.where((rows >= 0) & np.isfinite(picked), picked, np.nan)
