"""Windows of many series on one scale: what a global learner is shown, and what it must predict."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, places_within, within
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.models.design import Matrix
from pyfable.models.matched.distribution import SPARSE_ZEROS
from pyfable.stats.accuracy import naive_errors
from pyfable.stats.series import difference, drop_missing
from pyfable.stats.wild.values import wild_values

LONGEST_LAG = 700  # two weeks of half-hours


@record("pooled.shape")
class Shape:
    """A window's size. Lag 0 is the origin itself."""

    cycle: int
    lags: tuple[int, ...]
    steps: int  # predicted at once; later steps come from windows over those predictions
    periods: tuple[float, ...] = ()  # all the seasons, whose peaks are not to be taken for errors

    def is_consistent(self) -> bool:
        return within([self.cycle, self.steps], 1, LONGEST_LAG) and within(
            self.lags, 0, LONGEST_LAG
        )

    @classmethod
    def of(cls, periods: tuple[float, ...]) -> Self:
        """A few turns of the shortest period, and the stretch that lies a longer one back."""
        cycle, *longer = [round(one) for one in sorted(periods) if one < LONGEST_LAG - 5] or [1]
        if cycle == 1:
            return cls(1, tuple(range(10)), 8)
        recent = 4 * cycle + 1 if cycle <= 7 else 3 * cycle + 1 if cycle <= 24 else cycle + 5
        steps = 2 * cycle if cycle <= 24 else min(cycle // 2, 48)
        far = {one // cycle * cycle - step for one in longer for step in range(steps + 1)}
        lags = tuple(sorted(set(range(recent)) | far))
        return cls(cycle, lags, steps, tuple(map(float, periods)))


@dataclass(frozen=True, eq=False)
class Predictors:
    """A design's columns at any place of a series, past or future."""

    past: Matrix
    lengths: Ints
    is_calendar: Bools  # for each column
    future: Matrix | None = None
    steps: int = 0

    @cached_property
    def without_calendar(self) -> Self:
        kept = ~self.is_calendar
        past = self.past._replace(values=self.past.values[kept])
        future = self.future and self.future._replace(values=self.future.values[kept])
        return replace(self, past=past, future=future, is_calendar=self.is_calendar[kept])

    def at(self, series: Ints, places: Ints) -> Floats:
        """A row for each place. Places beyond the known ones take the last."""
        lengths = self.lengths[series]
        values = self.past.values.T[self.past.starts[series] + np.clip(places, 0, lengths - 1)]
        if self.future is not None:
            ahead = places >= lengths
            steps = np.minimum(places - lengths, self.steps - 1)[ahead]
            values[ahead] = self.future.values.T[self.future.starts[series[ahead]] + steps]
        return np.where(np.isfinite(values), values, np.nan)


def without_wild_values(y: Panel, shape: Shape, causes: Predictors | None = None) -> Panel:
    """One would set the scale and the centre of every window after it.

    A value stays where one of the `causes`, such as a promotion or a holiday, has just changed.
    """
    is_sparse = y.sums(y.values == 0) > SPARSE_ZEROS * y.counts(y.values)
    rows = np.flatnonzero(wild_values(y, is_sparse, shape.periods))
    if not rows.size:
        return y
    if causes is not None:
        series = y.series_at(rows)
        places = rows - y.offsets[series]
        # The first row has only the second to compare with.
        changes = causes.at(series, places) - causes.at(series, np.abs(places - 1))
        rows = rows[~np.any(np.abs(changes) > 0, axis=1)]
    values = y.values.copy()
    values[rows] = np.nan
    return y.with_values(values)


@dataclass(frozen=True, eq=False)
class Habits:
    """What a series has done up to each row, which a window is too short to show."""

    scales: Panel  # the mean change over a cycle
    means: Floats
    # Per series: the logarithm of how much more it changes over a cycle than over a period.
    smoothness: Floats

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, y: Panel, cycle: int) -> Self:
        over_period, over_cycle, over_some = (
            np.nan_to_num(changes.means(np.abs(changes.values)))
            for changes in (
                difference(drop_missing(y)),
                difference(y, cycle),
                difference(y, max(cycle, 3)),
            )
        )
        smoothness = np.clip(np.nan_to_num(np.log(over_some / over_period)), -1.5, 1.5)
        # A series may be too short, or too regular, to be measured by its cycles.
        by_cycle = (y.lengths >= cycle + 2) & (over_cycle > over_period / 100)
        whole = y.spread(np.where(by_cycle, over_cycle, over_period))
        places = places_within(y.lengths)
        so_far = np.where(y.spread(by_cycle), naive_errors(y, cycle)[0], np.nan)
        scales = np.where(
            np.isnan(so_far), whole, (so_far * places + whole * cycle) / (places + cycle)
        )
        rows = pl.DataFrame(
            {"series": y.spread(np.arange(len(y))), "y": y.values}, nan_to_null=True
        )
        running = pl.col("y").fill_null(0).cum_sum() / pl.col("y").cum_count()
        means = rows.select(running.over("series")).to_series().to_numpy()
        return cls(y.with_values(scales), means, smoothness)

    def at(self, series: Ints, places: Ints) -> tuple[Floats, Floats]:
        """The scales and the means. Beyond its data, a series keeps its last."""
        offsets = self.scales.offsets
        rows = np.minimum(offsets[series] + places, offsets[series + 1] - 1)
        return self.scales.values[rows], self.means[rows]


@dataclass(frozen=True, eq=False)
class Source:
    """The series that windows are cut from."""

    shape: Shape
    y: Panel  # with null for a wild value
    filled: Panel  # with no nulls between the first observation and the last
    firsts: Ints  # the place of each series' first observation
    habits: Habits
    # A window is measured from a mean of its values: of its last cycle, or else with weights that
    # fall away as in simple smoothing with the series' alpha.
    alphas: Floats | None
    predictors: Predictors | None

    def windows(self, series: Ints, origins: Ints) -> "Windows":
        """`origins` are places in the series. Before a series began, its first cycle repeats."""
        lags, cycle = np.array(self.shape.lags), self.shape.cycle
        places = origins[:, None] - lags
        firsts = self.firsts[series, None]
        repeated = firsts + (places - firsts) % cycle
        places = np.minimum(np.where(places < firsts, repeated, places), origins[:, None])
        values = self.filled.values[self.filled.offsets[series, None] + places]
        weights = (
            1.0 * (lags < cycle) if self.alphas is None else (1 - self.alphas[series, None]) ** lags
        )
        centres = np.sum(values * weights, axis=1) / np.sum(weights, axis=-1)

        scales, means = self.habits.at(series, origins)
        units = np.where(scales > 0, scales, np.inf)
        risen = (centres - means) / units
        cycles = (origins - self.firsts[series] + 1) / cycle
        history = np.column_stack([risen, risen / cycles, np.clip(centres / units, 0, 30) / 10])
        recent = (values - centres[:, None]) / units[:, None]
        return Windows(self, series, origins, centres, scales, recent, history)


@dataclass(frozen=True, eq=False)
class Windows:
    source: Source
    series: Ints
    origins: Ints
    centres: Floats
    scales: Floats
    recent: Floats  # (windows, lags), about the centre and in units of the scale
    history: Floats  # how far and how fast the series has risen, and how high it stands

    @cached_property
    def own_features(self) -> Floats:
        """The lags and the history; then the nearest of them again, times the series' smoothness.

        That lets one linear model follow a smooth series closely, and average a noisy one.
        """
        near = self.recent[:, : self.source.shape.cycle + 2]
        again = np.column_stack([near, self.history, np.ones(len(near))])
        smoothness = self.source.habits.smoothness[self.series, None]
        return np.hstack([self.recent, self.history, again * smoothness])

    def features(self, step: int) -> Floats:
        """For the value `step` periods after the origin: `own_features`, then `predictors`."""
        return np.hstack([self.own_features, self.predictors(step)])

    def predictors(self, step: int) -> Floats:
        """A regressor counts by how far it departs from its recent values, as the response does."""
        predictors = self.source.predictors
        if predictors is None:
            return np.empty((self.series.size, 0))
        usual, latest = self._regressors
        coming = predictors.at(self.series, self.origins + step)
        coming[:, ~predictors.is_calendar] -= usual
        departures = np.hstack([coming, latest - usual])
        return np.where(np.isnan(departures), 0, departures)

    @cached_property
    def _regressors(self) -> tuple[Floats, Floats]:
        """Their means over the window's last cycle, and their values at the origin."""
        predictors = self.source.predictors
        assert predictors is not None
        own = predictors.without_calendar
        totals, counts = np.zeros((2, self.series.size, len(own.past.values)))
        for lag in range(self.source.shape.cycle):
            values = own.at(self.series, self.origins - lag)
            totals = totals + np.nan_to_num(values)
            counts = counts + ~np.isnan(values)
        return totals / np.where(counts > 0, counts, np.nan), own.at(self.series, self.origins)

    def targets(self, y: Panel, stops: Ints) -> Floats:
        """Of shape (windows, steps), on the windows' scale. NaN from each series' stop on."""
        places = self.origins[:, None] + np.arange(1, self.source.shape.steps + 1)
        known = places < stops[self.series, None]
        values = y.values[y.offsets[self.series, None] + np.where(known, places, 0)]
        scaled = (values - self.centres[:, None]) / self.scales[:, None]
        return np.where(known, scaled, np.nan)

    def restored(self, predictions: Floats) -> Floats:
        return self.centres[:, None] + predictions * self.scales[:, None]
