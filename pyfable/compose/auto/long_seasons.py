"""Seasons too long for a state space model, taken out by STL and carried forward unchanged."""

import numpy as np

from pyfable.core.arrays import Bools, Floats, within
from pyfable.core.panel import Panel
from pyfable.core.state import PerSeries, per_row, per_series, record, shared
from pyfable.stats.stl.decompose import Season, Stl

LONGEST_SHORT_SEASON = 24
# STL finds a strength of up to a half in two cycles of pure noise. This is R's line for a real one.
STRONG = 0.64


@record("auto.long_seasons")
class LongSeasons(PerSeries):
    periods: tuple[float, ...] = shared()
    used: Bools = per_series("periods")
    seasons: tuple[Panel | None, ...] = per_row()  # None where no series uses the period
    # What the seasons' own error adds to a forecast's variance.
    variance: Floats = per_series()

    def is_consistent(self) -> bool:
        return within(self.periods, 1, 2**62)

    @classmethod
    def of(cls, y: Panel, periods: tuple[float, ...], used: Bools | None = None) -> "LongSeasons":
        """Take out the long periods that are strong, or those that are marked as `used`."""
        periods = tuple(sorted(periods))
        is_long = np.array(periods) > LONGEST_SHORT_SEASON
        covered = is_long & (y.lengths[:, None] >= 2 * np.array(periods))
        series = np.flatnonzero(covered.any(axis=1))
        kept, variance = np.zeros(covered.shape, bool), np.zeros(len(y))
        seasons: list[Panel | None] = [None] * len(periods)
        if series.size:
            long_enough = y.take(series)
            parts = Stl(tuple(map(Season, periods))).decompose(long_enough)
            noise = long_enough.variances(parts.remainder)
            for k in np.flatnonzero(is_long):
                wanted = (
                    parts.strength(parts.seasons[k]) > STRONG if used is None else used[series, k]
                )
                kept[series, k] = wanted = wanted & parts.has_season[:, k]
                values = np.zeros(y.values.size)
                values[y.spread(kept[:, k])] = parts.seasons[k][long_enough.spread(wanted)]
                seasons[k] = y.with_values(np.nan_to_num(values)) if wanted.any() else None
                # A mean over c cycles hides 1/c of the noise in the past, and adds as much ahead.
                cycles = long_enough.lengths / periods[k]
                variance[series] += np.where(wanted, 2 * noise / np.maximum(cycles - 1, 1), 0)
        return cls(periods, kept, tuple(seasons), variance)

    def history(self, y: Panel) -> Floats:
        return sum((s.values for s in self.seasons if s is not None), np.zeros(y.values.size))

    def adjust(self, y: Panel) -> Panel:
        return y.with_values(y.values - self.history(y)) if self.used.any() else y

    def ahead(self, steps: int) -> Floats:
        """Each step takes the values of a whole number of cycles before."""
        total, step = np.zeros((len(self.used), steps)), np.arange(1, steps + 1)
        for period, used, season in zip(self.periods, self.used.T, self.seasons, strict=True):
            if season is not None:
                back = np.round(np.ceil(step / period) * period).astype(np.int64) - step
                total[used] += season.values[season.offsets[1:][used, None] - 1 - back]
        return total
