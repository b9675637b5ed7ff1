"""Proper scores of forecast distributions (FPP3, section 5.9), with a value for each cell."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.distributions.base import Distribution, Gathered, Normal
from pyfable.core.distributions.parametric import StudentT

QUANTILES_AT_ONCE = 1_000_000

CellScore = Callable[[Distribution, Floats], Floats]


@dataclass(frozen=True, eq=False)
class Deferred(Distribution):
    """A distribution too large to keep. Its means stay, and the rest is made again on demand."""

    means: Floats
    make: Callable[[], Distribution]

    def mean(self) -> Floats:
        return self.means

    def variance(self) -> Floats:
        return self.make().variance()

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        return self.make().quantiles(probabilities)


def has_formula(distribution: Distribution) -> bool:
    """Whether a few numbers per cell describe it, so that it holds no fit and simulates nothing."""
    if isinstance(distribution, Gathered):
        return all(map(has_formula, distribution.parts))
    if isinstance(base := getattr(distribution, "base", None), Distribution):
        return has_formula(base)  # a function of another, such as a back-transformation
    return isinstance(distribution, Normal | StudentT)


def quantile_scores(
    distribution: Distribution, actual: Floats, probabilities: Sequence[float]
) -> Floats:
    """Twice the pinball loss, averaged over the probabilities."""
    return _part_by_part(partial(_quantile_scores, probabilities), distribution, actual)


def crps(distribution: Distribution, actual: Floats, quantiles: int = 1000) -> Floats:
    """The continuous ranked probability score, E|X - y| - E|X - X'| / 2.

    It is exact for normal distributions. For others, samples included, it is the quantile score
    at evenly spaced probabilities, as in fabletools.

    >>> crps(Normal(np.zeros(2), np.array([1.0, 0.0])), np.array([0.0, 3.0])).round(4)
    array([0.2337, 3.    ])
    """
    probabilities = (np.arange(1, quantiles + 1) / (quantiles + 1)).tolist()

    def of_part(part: Distribution, values: Floats) -> Floats:
        if isinstance(part, Normal):
            return _normal_crps(part, values)
        return _quantile_scores(probabilities, part, values)

    return _part_by_part(of_part, distribution, actual)


def _part_by_part(score: CellScore, distribution: Distribution, actual: Floats) -> Floats:
    """Hand each kind of distribution within a mixed one its own actual values."""
    if np.isnan(actual).all():
        return actual.copy()
    if isinstance(distribution, Deferred):
        return _part_by_part(score, distribution.make(), actual)
    if not isinstance(distribution, Gathered):
        with np.errstate(all="ignore"):
            return score(distribution, actual)
    ends = np.cumsum([part.size for part in distribution.parts])
    values = np.full(ends[-1], np.nan)
    values[distribution.cells] = actual
    for part, own in zip(distribution.parts, np.split(values, ends[:-1]), strict=True):
        own[:] = _part_by_part(score, part, own.reshape(part.mean().shape)).ravel()
    return values[distribution.cells]


def _quantile_scores(
    probabilities: Sequence[float], distribution: Distribution, actual: Floats
) -> Floats:
    def loss(part: Distribution, values: Floats, wanted: Sequence[float]) -> Floats:
        excess = values - part.quantiles(wanted)
        weight = np.reshape(wanted, (-1, *[1] * values.ndim))
        return np.maximum(weight * excess, (weight - 1) * excess)

    total, count = np.zeros(actual.shape), len(probabilities)
    if has_formula(distribution):
        block = max(QUANTILES_AT_ONCE // actual.size, 1)
        for at in range(0, count, block):
            # One at a time, so that rounding does not depend on the number of cells.
            for losses in loss(distribution, actual, probabilities[at : at + block]):
                total += losses
    else:  # by series, so that each path is drawn once
        block = max(QUANTILES_AT_ONCE // (count * actual[0].size), 1)
        for rows in np.split(np.arange(len(actual)), range(block, len(actual), block)):
            total[rows] = sum(loss(distribution.take(rows), actual[rows], probabilities))
    return 2 * total / count


def _normal_crps(normal: Normal, actual: Floats) -> Floats:
    from scipy.special import erf

    deviation, error = np.sqrt(normal.sigma2), actual - normal.mu
    z = error / deviation
    spread = (math.sqrt(2) * np.exp(-z * z / 2) - 1) / math.sqrt(math.pi)
    return np.where(deviation == 0, abs(error), error * erf(z / math.sqrt(2)) + deviation * spread)
