"""Lasting shifts of level. The members see the past as if it had been at today's level.

Otherwise a single jump would pass for a drift, a season or a great deal of noise.
"""

from typing import Self

import numpy as np

from pyfable.compose.auto.scales import factors_and_shifts, logged
from pyfable.core.arrays import Bools, Floats
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import PerSeries, per_row, per_series, record
from pyfable.numerics.extents import extents_of
from pyfable.stats.wild.kernels.shifts import find_jumps, find_steps
from pyfable.stats.wild.values import without_season

# What came before a rise by more than this factor says nothing of what follows, as with a launch.
GREATEST_RISE = 5.0
# Means of so many periods show the shifts that noise hides.
WINDOWS = (4, 8, 12)


@record("auto.shifts")
class Shifts(PerSeries):
    # What each row gains: its logarithm in a series that is always positive, or else itself.
    lifts: Panel = per_row()
    multiplicative: Bools = per_series()

    @classmethod
    def find(cls, y: Panel, is_sparse: Bools, cycles: tuple[float, ...]) -> Self | None:
        multiplicative = extents_of(y).lowest > 0
        scaled = logged(y.only(~is_sparse), multiplicative)
        # Among days or hours less their season, any two days of holiday would pass for a shift.
        values = without_season(scaled, cycles) if len(cycles) == 1 else scaled.values
        widths, cycle = WINDOWS if len(cycles) <= 1 else (), round(max(cycles, default=1))
        lifts = np.zeros(y.values.size)

        def search_chunk(start: int, stop: int) -> None:
            offsets = y.offsets[start : stop + 1]
            find_jumps(values, offsets, np.array(cycles, np.float64), lifts)
            for width in widths:
                find_steps(scaled.values, offsets, cycle, width, lifts)

        run_in_chunks(search_chunk, 2e-7 * y.lengths.astype(float), "Cleaning")
        lifts[y.spread(multiplicative) & (lifts > np.log(GREATEST_RISE))] = np.nan
        return cls(y.with_values(lifts), multiplicative) if lifts.any() else None

    def overall(self) -> Floats:
        """The lift of each series' first row."""
        lifts = self.lifts
        return np.append(lifts.values, 0)[np.where(lifts.lengths > 0, lifts.offsets[:-1], -1)]

    def _moved(self, values: Floats, lifts: Floats) -> Floats:
        factors, shifts = factors_and_shifts(lifts, self.lifts.spread(self.multiplicative))
        return values * factors + shifts

    def removed_from(self, y: Panel) -> Panel:
        return y.with_values(self._moved(y.values, self.lifts.values))

    def restored(self, values: Floats) -> Floats:
        return self._moved(values, -self.lifts.values)
