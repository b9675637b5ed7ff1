"""The moving block bootstrap, and the short-span trend that goes with it."""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.numerics.jit import hot, kernel, routine
from pyfable.numerics.stretches import bridge_gaps

NEIGHBOURS = 6
LEAST_BUDGET = 200
MARGIN = 0.005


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
        squares = squares + weight * (t - at) ** 2
        values = values + weight * y[t]
        products += weight * (t - at) * y[t]
    slope = (products - times * values / total) / (squares - times * times / total)
    return (values - slope * times) / total, slope


@routine
def _vertices(n: int) -> Bools:
    """Where R's ``loess`` fits lines: it halves the series level by level, within a budget."""
    marked = np.zeros(n, np.bool_)
    cells = np.empty((max(LEAST_BUDGET, n), 2), np.int64)
    cells[0, 0], cells[0, 1], count, cell = 0, n - 1, 1, 0
    while cell < count and count + 2 <= len(cells):
        low, high, cell = cells[cell, 0], cells[cell, 1], cell + 1
        if low < high:
            middle = (low + high) // 2
            cells[count, 0], cells[count, 1] = low, middle
            cells[count + 1, 0], cells[count + 1, 1] = middle + 1, high
            marked[middle], count = True, count + 2
    return marked


@kernel
def local_trends(values: Floats, starts: Ints, stops: Ints, out: Floats) -> None:
    """Loess over six points: lines at the vertices and just beyond the ends, joined by cubics."""
    for i in range(starts.size):
        y = values[starts[i] : stops[i]].copy()
        trend = out[starts[i] : stops[i]]
        bridge_gaps(y)
        if y.size < 3:
            for t in range(y.size):
                trend[t] = y[t]
            continue
        marked, margin = _vertices(y.size), MARGIN * (y.size - 1)
        before, done = -margin, 0
        left, left_slope = _local_line(y, before)
        for vertex in range(y.size):
            if not marked[vertex] and vertex < y.size - 1:
                continue
            after = vertex + (0.0 if marked[vertex] else margin)
            right, right_slope = _local_line(y, after)
            for t in range(done, vertex + 1):
                u = (t - before) / (after - before)
                bend = (after - before) * u * (1 - u) * ((1 - u) * left_slope - u * right_slope)
                trend[t] = left + (right - left) * u * u * (3 - 2 * u) + bend
            before, left, left_slope, done = after, right, right_slope, vertex + 1
