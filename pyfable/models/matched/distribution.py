"""A distribution with a given mean and variance, on real, non-negative or whole numbers."""

import functools
from collections.abc import Sequence
from statistics import NormalDist
from typing import Self

import numpy as np
import scipy

from pyfable.core.arrays import Floats, Ints
from pyfable.core.distributions.parametric import Parametric
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import per_series, record
from pyfable.models.matched import kernels
from pyfable.models.matched.kernels import COUNT, NON_NEGATIVE, REAL

# Syntetos and Boylan's line: demand in fewer than one period in 1.32 is intermittent.
SPARSE_ZEROS = 1 - 1 / 1.32
# The most that a standard deviation may be, over the mean of a series that seldom is zero.
WIDEST = 1.5


def support_of(y: Panel) -> Ints:
    """The narrowest of `REAL`, `NON_NEGATIVE` and `COUNT` that holds each series' values."""
    is_signed = y.sums(y.values < 0) > 0
    is_fractional = y.sums(y.values % 1 > 0) > 0
    return np.select([is_signed, is_fractional], [REAL, NON_NEGATIVE], COUNT)


@np.errstate(all="ignore")
def credible(variance: Floats, mean: Floats, y: Panel, support: Ints) -> Floats:
    """The variance, up to what a non-negative series with that mean could have.

    Beyond that, a distribution with this mean would be nearly all zeros, with a few vast values.
    An intermittent series is like that in earnest, as far as the sizes of its demands go.
    """
    sizes = np.nan_to_num(y.sums(y.values**2) / y.sums(y.values))
    is_sparse = y.sums(y.values == 0) > SPARSE_ZEROS * y.counts(y.values)
    dispersion = np.where(is_sparse, 2 * sizes, support == COUNT)[:, None]
    most = (WIDEST * mean) ** 2 + dispersion * np.maximum(mean, 0)
    return np.where(support[:, None] == REAL, variance, np.minimum(variance, most))


@record()
class Matched(Parametric):
    """Normal on the real line. `kernels` describes the other two shapes.

    >>> demand = Matched.of(np.array([[0.5]]), np.array([[1.5]]), np.array([COUNT]))
    >>> demand.quantiles([0.5, 0.95]).ravel()
    array([0., 3.])
    """

    mu: Floats = per_series("steps")
    sigma2: Floats = per_series("steps")
    support: Ints = per_series()

    @classmethod
    def of(cls, mean: Floats, variance: Floats, support: Ints) -> Self:
        """With the nearest moments that each series' support allows."""
        is_real, is_count = (support[:, None] == kind for kind in (REAL, COUNT))
        mean = np.where(is_real, mean, np.maximum(mean, 0))
        with np.errstate(invalid="ignore"):
            fraction = np.where(is_count, mean % 1, 0)
        variance = np.maximum(variance, fraction * (1 - fraction))
        return cls(mean, np.where(~is_real & (mean == 0), 0, variance), support)

    def mean(self) -> Floats:
        return self.mu

    def variance(self) -> Floats:
        return self.sigma2

    def at_scores(self, scores: Floats) -> Floats:
        """The quantiles at standard normal scores, which each cell has along a last axis."""
        values = np.empty((*self.mu.shape, scores.shape[-1]))
        values[...] = scores
        kernels.values_at_scores(*self._cells(), values.reshape(self.mu.size, -1))
        return values

    def inverse_cdf(self, probabilities: Floats) -> Floats:
        scores = np.moveaxis(scipy.special.ndtri(probabilities), 0, -1)
        return np.moveaxis(self.at_scores(scores), -1, 0)

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        scores = np.array([NormalDist().inv_cdf(p) for p in probabilities])
        return np.moveaxis(self.at_scores(scores), -1, 0)

    def cdf(self, values: Floats) -> Floats:
        probabilities = np.empty(self.mu.shape)
        probabilities[...] = values
        kernels.probabilities_up_to(*self._cells(), probabilities.reshape(-1))
        return probabilities

    @np.errstate(all="ignore")
    def _cells(self) -> tuple[Ints, Floats, Floats, Floats]:
        mean, variance = self.mu.flatten(), self.sigma2.flatten()
        relative = np.sqrt(variance) / mean
        # With a small spread the relative variance is 4 / shift^2.
        shift = np.where(relative < 1e-3, 2 / relative, np.interp(np.log(relative), *_shifts()))
        support = np.repeat(self.support, self.mu.shape[1])
        return support, mean, variance, np.clip(np.nan_to_num(shift), -1e100, 1e100)

    def describe(self, cell: int) -> str:
        mean, variance = self.mu.flat[cell], self.sigma2.flat[cell]
        if np.isnan(mean):
            return "null"
        name = ("N", "N+", "count")[self.support[cell // self.mu.shape[1]]]
        return f"{name}({format_number(mean, 2)}, {format_number(variance, 2)})"


@functools.cache
def _shifts() -> tuple[Floats, Floats]:
    """Logarithms of the standard deviation over the mean, ascending, and the shift for each."""
    shifts = np.geomspace(2100, 1, 2000) - 6
    mean, variance = np.array([kernels.censored_moments(shift) for shift in shifts]).T
    return np.log(np.sqrt(variance) / mean), shifts
