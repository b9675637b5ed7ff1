"""Moments and lagged products of series, skipping missing values."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, inlined, kernel
from pyfable.numerics.lanes import Lanes, broadcast, fma, lane, load, select, swap_lanes

COUNTING = np.arange(8.0)


@inlined
def sum_of(eight: Lanes) -> float:
    eight += swap_lanes(eight, 4)
    eight += swap_lanes(eight, 2)
    return lane(eight, 0) + lane(eight, 1)


@inlined
def lagged_product(x: Floats, y: Floats, lag: int) -> float:
    """The sum of ``x[t + lag] * y[t]``, for contiguous arrays of one length."""
    pairs = x.size - lag
    sums = broadcast(0.0, 8)
    for t in range(0, pairs - 7, 8):
        sums = fma(load(x, t + lag, 8), load(y, t, 8), sums)
    total = sum_of(sums)
    for t in range(max(pairs, 0) // 8 * 8, pairs):
        total += x[t + lag] * y[t]
    return total


@inlined
def _eight(x: Floats, t: int) -> Lanes:
    """Eight values of a contiguous array from position `t`, with NaN beyond its end."""
    if t + 8 <= x.size:
        return load(x, t, 8)
    if x.size >= 8:  # the last eight, less those that came before
        return select(load(COUNTING, 0, 8) >= t + 8 - x.size, load(x, x.size - 8, 8), np.nan)
    lanes = broadcast(np.nan, 8)
    for k in range(x.size):
        lanes = select(load(COUNTING, 0, 8) == k, x[k], lanes)
    return lanes


@hot
def mean_and_count(x: Floats) -> tuple[float, int]:
    """The mean of the observed values, which is exact if they are all equal, and their number."""
    origin = np.nan
    for origin in x:
        if not np.isnan(origin):
            break
    total = count = broadcast(0.0, 8)
    for t in range(0, x.size, 8):
        values = _eight(x, t)
        total += select(values == values, values - origin, 0.0)
        count += select(values == values, 1.0, 0.0)
    return origin + sum_of(total) / sum_of(count), int(sum_of(count))


@hot
def mean_and_variance(x: Floats) -> tuple[float, float]:
    """Those of the observed values. The variance of fewer than two is NaN."""
    mean, count = mean_and_count(x)
    squares = broadcast(0.0, 8)
    for t in range(0, x.size, 8):
        values = _eight(x, t)
        squares += select(values == values, (values - mean) * (values - mean), 0.0)
    return mean, sum_of(squares) / max(count - 1, 0)


@hot
def rescale(x: Floats, centre: float, out: Floats) -> float:
    """Write deviations from `centre` in a unit near the largest, so that no square overflows.

    Missing values become zero. Returns the unit.
    """
    largest = broadcast(0.0, 8)
    for t in range(0, x.size, 8):
        distances = abs(_eight(x, t) - centre)
        largest = select(distances > largest, distances, largest)
    unit = sum_of(largest)
    scale = 1 / unit if unit > 0 else 1.0
    for t in range(x.size):
        out[t] = 0.0 if np.isnan(x[t]) else (x[t] - centre) * scale
    return unit


@inlined
def longest_of(offsets: Ints) -> int:
    longest = 0
    for i in range(offsets.size - 1):
        longest = max(longest, offsets[i + 1] - offsets[i])
    return longest


@kernel
def summarise(values: Floats, offsets: Ints) -> Floats:
    """Rows of each series' count of observations, mean and standard deviation."""
    out, scaled = np.empty((3, offsets.size - 1)), np.empty(longest_of(offsets))
    for i in range(offsets.size - 1):
        x = values[offsets[i] : offsets[i + 1]]
        mean, count = mean_and_count(x)
        deviations = scaled[: x.size]
        unit = rescale(x, mean, deviations)
        variance = lagged_product(deviations, deviations, 0) / max(count - 1, 0)
        out[0, i], out[1, i], out[2, i] = count, mean, unit * np.sqrt(variance)
    return out


@kernel
def correlate(
    leading: Floats,
    lagging: Floats,
    offsets: Ints,
    alone: bool,
    demean: bool,
    normalise: bool,
    out: Floats,
    out_offsets: Ints,
) -> None:
    """Covariances of ``leading[t + k]`` with ``lagging[t]`` for k = 0, 1, ..., into a panel.

    `alone` says that the two are the same. A sum over the observed pairs is divided by their
    number plus k, which is the length of a complete series. A lag with no pair gives NaN.
    """
    work = np.empty((4, longest_of(offsets)))
    for i in range(offsets.size - 1):
        x = leading[offsets[i] : offsets[i + 1]]
        y = lagging[offsets[i] : offsets[i + 1]]
        n, second = x.size, 0 if alone else 2
        dx = work[0, :n]
        seen_x = work[1, :n]
        dy = work[second, :n]
        seen_y = work[second + 1, :n]
        count_x, size_x = count_y, size_y = _prepare(x, demean, normalise, dx, seen_x)
        if not alone:
            count_y, size_y = _prepare(y, demean, normalise, dy, seen_y)
        for lag in range(out_offsets[i + 1] - out_offsets[i]):
            pairs = n - lag if count_x + count_y == 2 * n else lagged_product(seen_x, seen_y, lag)
            value = lagged_product(dx, dy, lag) / (pairs + lag) * size_x * size_y
            if normalise and abs(value) > 1:
                value = np.sign(value)
            out[out_offsets[i] + lag] = value if pairs > 0 else np.nan


@hot
def _prepare(
    x: Floats, demean: bool, normalise: bool, deviations: Floats, seen: Floats
) -> tuple[int, float]:
    """Return the number of observations, and the factor that scales the deviations' products."""
    mean, count = mean_and_count(x)
    unit = rescale(x, mean if demean else 0.0, deviations)
    for t in range(x.size):
        seen[t] = not np.isnan(x[t])
    return count, np.sqrt(count / lagged_product(deviations, deviations, 0)) if normalise else unit


@kernel
def durbin_levinson(acf: Floats, offsets: Ints, out: Floats) -> None:
    """Partial autocorrelations from autocorrelations. Both panels start at lag 0."""
    ar = np.empty(longest_of(offsets))
    for i in range(offsets.size - 1):
        r = acf[offsets[i] : offsets[i + 1]]
        partial = out[offsets[i] : offsets[i + 1]]
        partial[0] = r[0]
        for order in range(1, r.size):
            unexplained, variance = r[order], 1.0
            for lag in range(1, order):
                unexplained -= ar[lag] * r[order - lag]
                variance -= ar[lag] * r[lag]
            partial[order] = ar[order] = last = unexplained / variance
            for lag in range(1, order // 2 + 1):
                near, far = ar[lag], ar[order - lag]
                ar[lag], ar[order - lag] = near - last * far, far - last * near
