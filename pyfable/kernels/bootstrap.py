"""The moving block bootstrap, and the short-span trend that goes with it."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.kernels.jit import hot, kernel
from pyfable.kernels.stretches import bridge_gaps

NEIGHBOURS = 6


@kernel
def draw_blocks(
    seeds: Ints, pools: Floats, pool_offsets: Ints, sizes: Ints, out: Floats, offsets: Ints
) -> None:
    """Fill each series' stretch of `out`, row by row, with random blocks from its pool.

    A row starts part of the way into its first block, so that no period is always at a join.
    """
    for i in range(seeds.size):
        pool = pools[pool_offsets[i] : pool_offsets[i + 1]]
        size = min(sizes[i], pool.size)
        np.random.seed(seeds[i])
        for row in range(len(out) if size else 0):
            within = int(np.random.random() * size)
            for t in range(offsets[i], offsets[i + 1]):
                if t == offsets[i] or within == 0:
                    start = int(np.random.random() * (pool.size - size + 1))
                out[row, t] = pool[start + within]
                within = (within + 1) % size


@hot
def _local_line(y: Floats, at: float) -> tuple[float, float]:
    """The value and the slope of a line through the nearest points, with tricube weights."""
    count = min(NEIGHBOURS, y.size)
    first = min(max(int(np.ceil(at - count / 2)), 0), y.size - count)
    reach = max(at - first, first + count - 1 - at) * np.sqrt(NEIGHBOURS / count)
    total = times = squares = values = products = 0.0
    for t in range(first, first + count):
        weight = (1 - (abs(t - at) / reach) ** 3) ** 3
        total, times = total + weight, times + weight * (t - at)
        squares, values = squares + weight * (t - at) ** 2, values + weight * y[t]
        products += weight * (t - at) * y[t]
    slope = (products - times * values / total) / (squares - times * times / total)
    return (values - slope * times) / total, slope


@kernel
def local_trends(values: Floats, starts: Ints, stops: Ints, out: Floats) -> None:
    """Loess over six points. Like R's ``loess``, it fits lines between the observations, and
    joins them by cubics."""
    for i in range(starts.size):
        y = values[starts[i] : stops[i]].copy()
        bridge_gaps(y)
        margin = 0.005 * (y.size - 1)
        for t in range(y.size):
            out[starts[i] + t] = y[t]
            if y.size > 2:
                before = t - (0.5 if t else margin)
                after = t + (0.5 if t < y.size - 1 else margin)
                (left, left_slope), (right, right_slope) = (
                    _local_line(y, before),
                    _local_line(y, after),
                )
                u = (t - before) / (after - before)
                bend = (after - before) * u * (1 - u) * ((1 - u) * left_slope - u * right_slope)
                out[starts[i] + t] = left + (right - left) * u * u * (3 - 2 * u) + bend
