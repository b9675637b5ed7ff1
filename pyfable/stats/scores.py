"""Proper scores of forecast distributions (FPP3, section 5.9), with a value for each cell."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.distributions.base import Distribution

QUANTILES_AT_ONCE = 1_000_000


def quantile_scores(
    distribution: Distribution, actual: Floats, probabilities: Sequence[float]
) -> Floats:
    """Twice the pinball loss, averaged over the probabilities."""
    return distribution.by_part(partial(_quantile_scores, probabilities), actual)


def crps(distribution: Distribution, actual: Floats, quantiles: int = 1000) -> Floats:
    """The continuous ranked probability score, E|X - y| - E|X - X'| / 2.

    It is exact for normal distributions. For others, samples included, it is the quantile score
    at evenly spaced probabilities, as in fabletools.

    >>> from pyfable.core.distributions.parametric import Normal
    >>> crps(Normal(np.zeros(2), np.array([1.0, 0.0])), np.array([0.0, 3.0])).round(4)
    array([0.2337, 3.    ])
    """
    probabilities = (np.arange(1, quantiles + 1) / (quantiles + 1)).tolist()

    def of_part(part: Distribution, values: Floats) -> Floats:
        exact = part.exact_crps(values)
        return _quantile_scores(probabilities, part, values) if exact is None else exact

    return distribution.by_part(of_part, actual)


@np.errstate(all="ignore")
def _quantile_scores(
    probabilities: Sequence[float], distribution: Distribution, actual: Floats
) -> Floats:
    def loss(part: Distribution, values: Floats, wanted: Sequence[float]) -> Floats:
        excess = values - part.quantiles(wanted)
        weight = np.reshape(wanted, (-1, *[1] * values.ndim))
        return np.maximum(weight * excess, (weight - 1) * excess)

    total, count = np.zeros(actual.shape), len(probabilities)
    if distribution.is_compact:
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
