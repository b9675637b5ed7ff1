"""Distributions that a few parameters describe in each cell."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import scipy

from pyfable.core.arrays import Floats
from pyfable.core.distributions.base import Distribution
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import PerSeries, per_series, record


class Parametric(PerSeries, Distribution):
    """A record of parameters, each an array of cells. On its own, its cells are independent."""

    @abstractmethod
    def inverse_cdf(self, probabilities: Floats) -> Floats:
        """Quantiles at probabilities that broadcast against the cells, with a first axis more."""

    @property
    def is_compact(self) -> bool:
        return True

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        return self.inverse_cdf(np.reshape(probabilities, (-1, *[1] * self.mean().ndim)))

    def sample(self, times: int, seed: int = 0) -> Floats:
        uniform = np.random.default_rng(seed).random((times, *self.mean().shape))
        return np.moveaxis(self.inverse_cdf(uniform), 0, -1)


@record()
class Normal(Parametric):
    """The normal distribution, with mean `mu` and variance `sigma2`.

    >>> Normal(np.array([10.0]), np.array([4.0])).quantile(0.975).round(2)
    array([13.92])
    """

    mu: Floats = per_series("steps")
    sigma2: Floats = per_series("steps")

    def mean(self) -> Floats:
        return self.mu

    def variance(self) -> Floats:
        return self.sigma2

    def inverse_cdf(self, probabilities: Floats) -> Floats:
        return self.mu + scipy.special.ndtri(probabilities) * np.sqrt(self.sigma2)

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        # Intervals are too common a request to wait for scipy's import.
        scores = [NormalDist().inv_cdf(p) for p in probabilities]
        quantiles = np.multiply.outer(scores, np.sqrt(self.sigma2))
        quantiles += self.mu
        return quantiles

    def cdf(self, values: Floats) -> Floats:
        return scipy.special.ndtr(_standardised(values, self.mu, self.sigma2))

    @np.errstate(all="ignore")
    def exact_crps(self, actual: Floats) -> Floats:
        deviation, error = np.sqrt(self.sigma2), actual - self.mu
        z = error / deviation
        spread = (math.sqrt(2) * np.exp(-z * z / 2) - 1) / math.sqrt(math.pi)
        score = error * scipy.special.erf(z / math.sqrt(2)) + deviation * spread
        return np.where(deviation == 0, abs(error), score)

    def describe(self, cell: int) -> str:
        mean, variance = self.mu.flat[cell], self.sigma2.flat[cell]
        if np.isnan(mean):
            return "null"
        return f"N({format_number(mean, 2)}, {format_number(variance, 2)})"


@record()
class StudentT(Parametric):
    """A shifted and scaled t, for forecasts whose variance was estimated.

    >>> StudentT(np.array([10.0]), np.array([4.0]), np.array([5.0])).quantile(0.975).round(2)
    array([15.14])
    """

    centre: Floats = per_series("steps")
    squared_scale: Floats = per_series("steps")
    freedom: Floats = per_series(1)

    def mean(self) -> Floats:
        return self.centre

    def variance(self) -> Floats:
        """NaN with two degrees of freedom or fewer, where it is not finite."""
        excess = np.where(self.freedom > 2, self.freedom - 2, np.nan)
        return self.squared_scale * self.freedom / excess

    def inverse_cdf(self, probabilities: Floats) -> Floats:
        scores = scipy.special.stdtrit(self.freedom, probabilities)
        return self.centre + scores * np.sqrt(self.squared_scale)

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        # t's quantiles are slow to find, and most series share their degrees of freedom.
        distinct, place = np.unique(self.freedom, return_inverse=True)
        scores = scipy.special.stdtrit(distinct, np.array(probabilities, np.float64)[:, None])
        return self.centre + scores[:, place] * np.sqrt(self.squared_scale)

    def cdf(self, values: Floats) -> Floats:
        z = _standardised(values, self.centre, self.squared_scale)
        return scipy.special.stdtr(self.freedom, z)


@np.errstate(divide="ignore", invalid="ignore")
def _standardised(values: Floats, centre: Floats, squared_scale: Floats) -> Floats:
    """With no spread, all the probability lies at the centre."""
    is_certain = (squared_scale == 0) & (values == centre)
    return np.where(is_certain, np.inf, (values - centre) / np.sqrt(squared_scale))
