"""Student's t distribution, for forecasts whose variance was estimated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.distributions.base import Distribution


@dataclass(frozen=True, eq=False)
class StudentT(Distribution):
    """A shifted and scaled t. `freedom` broadcasts against the cells.

    >>> StudentT(np.array([10.0]), np.array([4.0]), np.array([5.0])).quantile(0.975).round(2)
    array([15.14])
    """

    centre: Floats
    squared_scale: Floats
    freedom: Floats

    def mean(self) -> Floats:
        return self.centre

    def variance(self) -> Floats:
        """NaN with two degrees of freedom or fewer, where it is not finite."""
        excess = np.where(self.freedom > 2, self.freedom - 2, np.nan)
        return self.squared_scale * self.freedom / excess

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        from scipy.special import stdtrit

        distinct, place = np.unique(self.freedom, return_inverse=True)
        scores = stdtrit(distinct, np.array(probabilities, np.float64)[:, None])[:, place]
        return self.centre + scores * np.sqrt(self.squared_scale)
