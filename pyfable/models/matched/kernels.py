"""Quantiles and probabilities of `Matched` distributions, a cell at a time.

A value that cannot be negative is ``scale * max(shift + Z, 0)^2``, with Z standard normal. That is
nearly normal when the spread is small, skews upward as it grows, and ends as mostly zeros.

A small count is negative binomial, Poisson or binomial, as its variance exceeds, equals or falls
short of its mean. A large one is the non-negative value, rounded.
"""

import math

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import compilable, hot, kernel

REAL, NON_NEGATIVE, COUNT = range(3)
# Past either of these, rounding changes the mean too little to matter.
SMALL_MEAN, SMALL_VARIANCE = 100.0, 900.0
MOST_COUNTS = 100_000  # only a vanishing mean with a large variance has a longer tail


@compilable
def normal_cdf(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


@compilable
def censored_moments(shift: float) -> tuple[float, float]:
    """The mean and the variance of ``max(shift + Z, 0)^2``."""
    if shift > 8:
        return shift**2 + 1, 4 * shift**2 + 2
    above = normal_cdf(shift)
    density = math.exp(-(shift**2) / 2) / math.sqrt(2 * math.pi)
    mean = (shift**2 + 1) * above + shift * density
    square = (shift**4 + 6 * shift**2 + 3) * above + (shift**3 + 5 * shift) * density
    return mean, square - mean**2


@hot
def _is_small_count(support: int, mean: float, variance: float) -> bool:
    return support == COUNT and 0 < mean <= SMALL_MEAN and variance <= SMALL_VARIANCE


@hot
def _tabulate(mean: float, variance: float, until: float, table: Floats) -> int:
    """Fill `table` with a count's cumulative probabilities up to `until`; return their number."""
    # In all three families, P(k) = P(k - 1) * (a + b / k).
    trials = math.inf
    if variance > mean * (1 + 1e-6):
        a, size = 1 - mean / variance, mean**2 / (variance - mean)
        b, log_probability = (size - 1) * a, size * math.log1p(-a)
    elif variance < mean * (1 - 1e-6):
        trials = max(np.ceil(mean**2 / (mean - variance) - 1e-6), 1.0)
        chance = min(mean / trials, 1 - 1e-15)
        a = -chance / (1 - chance)
        b, log_probability = -(trials + 1) * a, trials * math.log1p(-chance)
    else:
        a, b, log_probability = 0.0, mean, -mean
    total = 0.0
    for k in range(table.size):
        total += math.exp(log_probability)
        table[k] = 1.0 if k >= trials else total
        if table[k] >= min(until, 1 - 1e-11):
            return k + 1
        log_probability += math.log(a + b / (k + 1))
    return table.size


@kernel
def values_at_scores(
    support: Ints, mean: Floats, variance: Floats, shift: Floats, scores: Floats
) -> None:
    """Replace each cell's row of standard normal scores by its quantiles there."""
    table = np.empty(MOST_COUNTS)
    for cell in range(mean.size):
        row, mu, sigma2 = scores[cell], mean[cell], variance[cell]
        if np.isnan(mu + sigma2):
            row[:] = np.nan
        elif _is_small_count(support[cell], mu, sigma2):
            highest = -np.inf
            for score in row:
                highest = max(highest, score)
            size = _tabulate(mu, sigma2, normal_cdf(highest), table)
            for k in range(row.size):
                probability, count = normal_cdf(row[k]), 0
                while count < size - 1 and table[count] < probability:
                    count += 1
                row[k] = count
        else:
            scale = mu / censored_moments(shift[cell])[0]
            for k in range(row.size):
                if support[cell] == REAL or sigma2 == 0:
                    value = mu + math.sqrt(sigma2) * row[k]
                else:
                    value = scale * max(shift[cell] + row[k], 0) ** 2
                row[k] = np.rint(value) if support[cell] == COUNT else value


@kernel
def probabilities_up_to(
    support: Ints, mean: Floats, variance: Floats, shift: Floats, values: Floats
) -> None:
    """Replace each cell's value by the probability of that value or less."""
    table = np.empty(MOST_COUNTS)
    for cell in range(mean.size):
        value, mu, sigma2 = values[cell], mean[cell], variance[cell]
        if np.isnan(value) or np.isnan(mu + sigma2):
            values[cell] = np.nan
        elif support[cell] != REAL and value < 0:
            values[cell] = 0
        elif _is_small_count(support[cell], mu, sigma2):
            size = _tabulate(mu, sigma2, 1.0, table)
            values[cell] = table[int(value)] if value < size else 1.0
        else:
            value = np.floor(value) + 0.5 if support[cell] == COUNT else value
            if sigma2 == 0 or (support[cell] != REAL and mu == 0):
                values[cell] = value >= mu
            elif support[cell] == REAL:
                values[cell] = normal_cdf((value - mu) / math.sqrt(sigma2))
            else:
                scale = mu / censored_moments(shift[cell])[0]
                values[cell] = normal_cdf(math.sqrt(value / scale) - shift[cell])
