"""Smoothing the rate of intermittent demand. Missing periods are passed over."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, kernel
from pyfable.numerics.optim import brent

LEAST_ALPHA, MOST_ALPHA = 0.1, 0.3


@kernel
def smooth_sizes_and_chances(
    values: Floats, offsets: Ints, size_alpha: float, chance_alpha: float, rates: Floats
) -> None:
    """TSB's rate after each period. It starts from the first demand and the share of demands."""
    for i in range(offsets.size - 1):
        y = values[offsets[i] : offsets[i + 1]]
        size = 0.0
        demands = 0
        observed = 0
        for value in y:
            size = value if value > 0 and not demands else size
            demands = demands + (value > 0)
            observed = observed + (not np.isnan(value))
        chance = demands / observed
        for t in range(y.size):
            if not np.isnan(y[t]):
                chance += chance_alpha * ((y[t] > 0) - chance)
            if y[t] > 0:
                size += size_alpha * (y[t] - size)
            rates[offsets[i] + t] = size * chance


@hot
def _bucket_means(y: Floats, width: int, means: Floats) -> None:
    """``means[t]`` is the mean of the `width` values that end at t."""
    total = 0.0
    for t in range(y.size):
        total += y[t] - (y[t - width] if t >= width else 0.0)
        means[t] = max(total, 0.0) / min(t + 1, width)


@hot
def _squared_errors(means: Floats, width: int, alpha: float) -> float:
    """Of simple smoothing, over the whole buckets that end with the series."""
    first = means.size % width + width - 1
    level, total = means[first], 0.0
    for t in range(first + width, means.size, width):
        total += (means[t] - level) ** 2
        level += alpha * (means[t] - level)
    return total


@kernel
def choose_alphas(
    values: Floats, offsets: Ints, narrowest: Ints, alphas: Floats, alpha_offsets: Ints
) -> None:
    """A series has an alpha for each width of bucket from its narrowest up, and no nulls."""
    search = np.empty(brent.STATE_SIZE)
    for i in range(offsets.size - 1):
        y = values[offsets[i] : offsets[i + 1]]
        means = np.empty(y.size)
        for k in range(alpha_offsets[i], alpha_offsets[i + 1]):
            width = narrowest[i] + k - alpha_offsets[i]
            _bucket_means(y, width, means)
            brent.begin(search, LEAST_ALPHA, MOST_ALPHA, 1e-6)
            while brent.advance(search, _squared_errors(means, width, brent.trial(search))):
                pass
            alphas[k] = brent.best(search)


@kernel
def smooth_buckets(
    values: Floats,
    offsets: Ints,
    narrowest: Ints,
    alphas: Floats,
    alpha_offsets: Ints,
    rates: Floats,
) -> None:
    """Add to `rates` the level of the buckets that end at each period, averaged over widths."""
    for i in range(offsets.size - 1):
        y = values[offsets[i] : offsets[i + 1]]
        count = alpha_offsets[i + 1] - alpha_offsets[i]
        levels = np.empty(y.size)
        for k in range(count):
            width, alpha = narrowest[i] + k, alphas[alpha_offsets[i] + k]
            _bucket_means(y, width, levels)
            for t in range(y.size):
                if t >= 2 * width - 1:
                    levels[t] = alpha * levels[t] + (1 - alpha) * levels[t - width]
                rates[offsets[i] + t] += levels[t] / count
