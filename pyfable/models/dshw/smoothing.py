"""Fitting double seasonal Holt-Winters to one complete series."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.dshw import kernels
from pyfable.numerics.optim.nelder_mead import SEARCH

PARAMETERS = ("alpha", "beta", "gamma", "omega", "phi")
STARTS = (0.1, 0.01, 0.001, 0.001, 0.0)


@dataclass(frozen=True, eq=False)
class DoubleSeasonal:
    parameters: Floats
    first_trend: Floats  # the level and the slope
    last_trend: tuple[float, float]
    # Each season's first cycle of indices, then one for each observation.
    short: Floats
    long: Floats
    errors: Floats  # before the AR(1) adjustment

    @classmethod
    def of(cls, y: Floats, period1: int, period2: int, given: Floats) -> Self:
        """`given` has NaN for the parameters to estimate. The series covers `period2` twice."""
        first = kernels.first_indices(y, period1)
        second = kernels.first_indices(y, period2) / np.resize(first, period2)
        short, long = (np.append(indices, np.empty(y.size)) for indices in (first, second))
        one, two = y[:period2], y[period2 : 2 * period2]
        # R's starting slope, which takes the second cycle from the first.
        slope = ((one - two).mean() + one[-1] - one[0]) / period2 / 2
        trend = np.array([y[: 2 * period2].mean() - (period2 + 0.5) * slope, slope])

        free, errors = np.flatnonzero(np.isnan(given)), np.empty(y.size)
        parameters = np.where(np.isnan(given), STARTS, given)
        if free.size:
            kernels.search(y, parameters, free, trend, short, long, np.zeros(1, SEARCH))
        level, slope, _ = kernels.smooth(y, parameters, trend, short, long, errors)
        return cls(parameters, trend, (level, slope), short, long, errors)

    @property
    def residuals(self) -> Floats:
        return self.errors - self.parameters[kernels.PHI] * np.append(0, self.errors[:-1])

    def forecast(self, h: int) -> Floats:
        (level, slope), steps, n = self.last_trend, np.arange(1, h + 1), self.errors.size
        season = np.resize(self.short[n:], h) * np.resize(self.long[n:], h)
        carried = self.parameters[kernels.PHI] ** steps * self.errors[-1]
        return (level + steps * slope) * season + carried
