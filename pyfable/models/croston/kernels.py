"""Croston's (1972) method: the sizes of demands and the intervals between them, each smoothed.

The initial values stand at the first demand. Missing periods do not count towards an interval.
"""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.numerics.jit import hot, inlined, kernel, routine
from pyfable.numerics.lanes import Lanes, broadcast, lane, load, store
from pyfable.numerics.optim import lbfgsb

# The parameters, in the order that R searches over them.
SIZE, INTERVAL, SIZE_ALPHA, INTERVAL_ALPHA = range(4)
CROSTON, SBA, SBJ = range(3)
MOST_ITERATIONS = 2000
FIRST_ALPHA = 0.05
WIDTH = 16  # lanes, for a trial and the eight points of its gradient
# R's search takes steps of a fixed size, so series beyond these magnitudes are rescaled for it.
SMALLEST, LARGEST = 1e-4, 1e9


@inlined
def _correction(alpha: Lanes, variant: int) -> Lanes:
    """Against the ratio's bias: Syntetos and Boylan (2005); Shale, Boylan and Johnston (2006)."""
    return 1 - (alpha / (2 - alpha) if variant == SBJ else alpha * (0.5 * (variant == SBA)))


@inlined
def _row(block: Floats, row: int) -> Lanes:
    return load(block, row * WIDTH, WIDTH)


@hot
def _loss(block: Floats, sizes: Floats, gaps: Floats, variant: int, absolute: bool) -> Lanes:
    """The mean one-step error. ``gaps[j]`` ends at demand j, and the last gap at the data's end."""
    size, interval = _row(block, SIZE), _row(block, INTERVAL)
    size_alpha, interval_alpha = _row(block, SIZE_ALPHA), _row(block, INTERVAL_ALPHA)
    correction = _correction(interval_alpha, variant)
    total, periods = broadcast(0.0, WIDTH), 0.0
    for j in range(1, gaps.size):
        rate, zeros = correction * size / interval, gaps[j]
        if j < sizes.size:
            miss, zeros = abs(sizes[j] - rate), zeros - 1
            total += miss if absolute else miss * miss
            size += size_alpha * (sizes[j] - size)
            interval += interval_alpha * (gaps[j] - interval)
        total += zeros * (rate if absolute else rate * rate)
        periods += gaps[j]
    return total / periods


@kernel
def estimate(
    values: Floats,
    offsets: Ints,
    parameters: Floats,
    limits: Floats,
    naive: bool,
    variant: int,
    absolute: bool,
    optimise: bool,
) -> None:
    """Fill in the NaNs of each series' row of `parameters`. `limits` bound the two alphas."""
    for i in range(len(parameters)):
        y, row = values[offsets[i] : offsets[i + 1]], parameters[i]
        sizes, gaps, count = np.zeros(y.size + 1), np.zeros(y.size + 1), 0
        bounds, free = np.zeros((3, 4)), np.empty(4, np.bool_)
        guess, lower, upper = bounds[0], bounds[1], bounds[2]
        for value in y:
            gaps[count] += not np.isnan(value)
            if value > 0:
                upper[SIZE], upper[INTERVAL] = (
                    max(upper[SIZE], value),
                    max(upper[INTERVAL], gaps[count]),
                )
                guess[INTERVAL] += gaps[count]
                sizes[count], count = value, count + 1
        guess[SIZE], lower[INTERVAL] = sizes[0], 1.0
        guess[INTERVAL] = max(gaps[0], 1.0) if naive or count == 0 else guess[INTERVAL] / count
        for k in range(SIZE_ALPHA, INTERVAL_ALPHA + 1):
            lower[k], upper[k] = limits[k - SIZE_ALPHA, 0], limits[k - SIZE_ALPHA, 1]
            guess[k] = min(max(FIRST_ALPHA, lower[k]), upper[k])
        for k in range(4):
            free[k] = np.isnan(row[k]) and lower[k] < upper[k]
            row[k] = guess[k] if np.isnan(row[k]) else row[k]
        if count < 2 or not optimise:  # the zeros after a lone demand would drive its size to zero
            continue
        unit = 1.0 if SMALLEST <= upper[SIZE] <= LARGEST else upper[SIZE] / 10
        for j in range(count):
            sizes[j] /= unit
        row[SIZE], upper[SIZE] = row[SIZE] / unit, upper[SIZE] / unit
        _search(row, free, bounds, sizes[:count], gaps[: count + 1], variant, absolute)
        row[SIZE] *= unit


@routine
def _search(
    row: Floats, free: Bools, bounds: Floats, sizes: Floats, gaps: Floats, variant: int, mae: bool
) -> None:
    places, count = np.empty(4, np.int64), 0
    for k in range(4):
        if free[k]:
            bounds[0, count], bounds[1, count], bounds[2, count] = (
                row[k],
                bounds[1, k],
                bounds[2, k],
            )
            places[count], count = k, count + 1
    search = lbfgsb.begin(
        bounds[0, :count], bounds[1, :count], bounds[2, :count], int(MOST_ITERATIONS)
    )
    block, going = np.empty((4, WIDTH)), count > 0
    for k in range(4):
        store(block, k * WIDTH, broadcast(row[k], WIDTH))
    while going:
        for j in range(search.values.size):
            for k in range(count):
                block[places[k], j] = lbfgsb.trial(search)[j, k]
        losses = _loss(block, sizes, gaps, variant, mae)
        for j in range(search.values.size):
            search.values[j] = lane(losses, j)
        going = lbfgsb.advance(search)
    for k in range(count):
        row[places[k]] = lbfgsb.best(search)[k]


@kernel
def smooth(values: Floats, offsets: Ints, parameters: Floats, variant: int, out: Floats) -> None:
    """Write the rate, size and interval after each period, from a series' first demand on."""
    for i in range(len(parameters)):
        row, gap, started = parameters[i], 0.0, False
        size, interval = row[SIZE], row[INTERVAL]
        correction = _correction(row[INTERVAL_ALPHA], variant)
        for t in range(offsets[i], offsets[i + 1]):
            gap += not np.isnan(values[t])
            if values[t] > 0:
                if started:
                    size += row[SIZE_ALPHA] * (values[t] - size)
                    interval += row[INTERVAL_ALPHA] * (gap - interval)
                gap, started = 0.0, True
            if started:
                out[0, t], out[1, t], out[2, t] = correction * size / interval, size, interval
