"""How much a window of a series differs from the window after it."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, kernel
from pyfable.numerics.products import longest_of, mean_and_variance

GRID_POINTS = 100
LOG_ROOT_TWO_PI = 0.5 * float(np.log(2 * np.pi))
# feasts floors densities at the standard normal's at 38, so that their logarithms are finite.
LOG_LEAST_DENSITY = -0.5 * 38**2 - LOG_ROOT_TWO_PI
# Densities are held times exp(LIFT), since arithmetic on subnormal numbers is slow.
LIFT = 100.0


@kernel
def largest_shifts(values: Floats, offsets: Ints, size: int, of_variance: bool) -> Floats:
    """Rows of the largest change in a trailing window's mean or variance, and its place."""
    out = np.full((2, offsets.size - 1), np.nan)
    rolling = np.empty(longest_of(offsets))
    for i in range(offsets.size - 1):
        x = values[offsets[i] : offsets[i + 1]]
        for t in range(x.size):
            mean, variance = mean_and_variance(x[max(t + 1 - size, 0) : t + 1])
            rolling[t] = variance if of_variance else mean
        for t in range(x.size - size):
            _keep_largest(out, i, abs(rolling[t + size] - rolling[t]), t)
    return out


@hot
def _keep_largest(out: Floats, series: int, change: float, t: int) -> None:
    if not (np.isnan(change) or change <= out[0, series]):
        out[0, series], out[1, series] = change, t + 2  # as feasts counts


@kernel
def largest_divergences(
    values: Floats, offsets: Ints, size: int, low: Floats, high: Floats, bandwidths: Floats
) -> Floats:
    """The same for the rise in the Kullback-Leibler divergence between the windows' densities.

    Each density is a Gaussian kernel estimate, on a grid from `low` to `high`.
    """
    out = np.full((2, offsets.size - 1), np.nan)
    work = np.empty((5, longest_of(offsets)))
    for i in range(offsets.size - 1):
        x, width = values[offsets[i] : offsets[i + 1]], bandwidths[i]
        if x.size <= 2 * size or not width > 0:
            continue
        n, step = x.size, (high[i] - low[i]) / (GRID_POINTS - 1)
        each, counts, density = work[0, :n], work[1, :n], work[2, :n]
        logs, divergence = work[3, :n], work[4, :n]
        for t in range(n):
            each[t], divergence[t] = not np.isnan(x[t]), 0.0
        _trailing_sums(each, size, counts)
        log_peak = -np.log(width) - LOG_ROOT_TWO_PI
        for point in range(GRID_POINTS):
            for t in range(n):
                z = (x[t] - (low[i] + point * step)) / width
                log_density = max(log_peak - z * z / 2, LOG_LEAST_DENSITY)
                each[t] = 0.0 if np.isnan(z) else np.exp(log_density + LIFT)
            _trailing_sums(each, size, density)
            for t in range(n):
                density[t] /= counts[t]
                logs[t] = np.log(density[t])
            for t in range(n - size):
                if counts[t] and counts[t + size]:
                    divergence[t] += density[t] * (logs[t] - logs[t + size])
        for t in range(n - size - 1):
            _keep_largest(out, i, (divergence[t + 1] - divergence[t]) * step * np.exp(-LIFT), t)
    return out


@hot
def _trailing_sums(x: Floats, size: int, out: Floats) -> None:
    """The sum of the last `size` values at each place, as a block's start and an earlier one's end.

    A running sum would subtract, and so lose tiny values that follow large ones.
    """
    for start in range(0, x.size, size):
        total = 0.0
        for t in range(start, min(start + size, x.size)):
            total += x[t]
            out[t] = total
        total = 0.0
        for t in range(start - 1, max(start - size, 0), -1):
            total += x[t]
            if t + size - 1 < x.size:
                out[t + size - 1] += total
