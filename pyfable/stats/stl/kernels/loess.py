"""STL's loess.

It reads a sample: the rows `TIME`, `VALUE` and `WEIGHT` of a work array, in which missing values
have no column. It works eight columns at a time, so the array has that many to spare.

A loess estimate is a weighted sum of the values in a window. Where no value is missing or weighed
down, the same few sets of coefficients recur, and a memo keeps those of the short windows.
"""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, inlined
from pyfable.numerics.lanes import broadcast, fma, load, select, store
from pyfable.numerics.products import COUNTING, sum_of

TIME, VALUE, WEIGHT, _COEFFICIENT, SAMPLE_ROWS = range(5)
WINDOW, DEGREE, JUMP = range(3)
# A row of the memo holds coefficients, then the two numbers that identify them.
_MEMO_ROWS, _MEMO_WINDOW = 256, 56
MEMO_SHAPE = (_MEMO_ROWS, _MEMO_WINDOW + 8)


@inlined
def gather(y: Floats, weights: Floats, first: int, stride: int, sample: Floats) -> tuple[int, bool]:
    """Put the observed ones of ``y[first::stride]`` in a sample.

    Returns their number, and whether the sample is plain: complete, and with weights of 1.
    """
    count, t, time, plain = np.uint64(0), np.uint64(first), 0.0, True
    while t < y.size:
        value, weight = y[t], weights[t]
        sample[TIME, count], sample[VALUE, count], sample[WEIGHT, count] = time, value, weight
        count += np.uint64(value == value)
        plain &= (value == value) & (weight == 1)
        t, time = t + np.uint64(stride), time + 1
    return int(np.int64(count)), plain


@inlined
def local_fit(
    sample: Floats, size: int, left: int, smoother: Ints, at: int, n: int, plain: bool, memo: Floats
) -> float:
    """A level or line fitted under tricube weights to `size` columns from `left`, at a time.

    `n` is the number of times that the sample spans. NaN if no point has any weight.
    """
    columns = sample.shape[1]
    table, start, known = sample, _COEFFICIENT * columns, False
    if plain and size <= _MEMO_WINDOW and at - left <= size:
        key = ((n * 64 + size) * 64 + at - left + 1) * 2 + smoother[DEGREE]
        row = (key * 40503 >> 9) & (_MEMO_ROWS - 1)
        known = memo[row, -2] == key and memo[row, -1] == smoother[WINDOW]
        memo[row, -2], memo[row, -1] = key, smoother[WINDOW]
        table, start = memo, row * MEMO_SHAPE[1]
    if not known:
        _write_coefficients(sample, size, left, smoother, at, n, table, start)
    total = broadcast(0.0, 8)
    for j in range(0, size, 8):
        y = select(load(COUNTING, 0, 8) < size - j, load(sample, VALUE * columns + left + j, 8), 0)
        total = fma(load(table, start + j, 8), y, total)
    return sum_of(total)


@hot
def _write_coefficients(
    sample: Floats, size: int, left: int, smoother: Ints, at: int, n: int, out: Floats, start: int
) -> None:
    columns = sample.shape[1]
    reach = max(at - sample[TIME, left], sample[TIME, left + size - 1] - at)
    reach += (smoother[WINDOW] - size) // 2
    scale = 1 / reach
    total = sum_d = sum_dd = broadcast(0.0, 8)
    for j in range(0, size, 8):
        inside = load(COUNTING, 0, 8) < size - j
        d = select(inside, load(sample, TIME * columns + left + j, 8) - at, reach)
        u = abs(d) * scale
        w = 1 - u * u * u
        w = select(abs(d) <= 0.001 * reach, 1.0, w * w * w)
        w = select(abs(d) <= 0.999 * reach, w * load(sample, WEIGHT * columns + left + j, 8), 0.0)
        total = total + w
        sum_d = fma(w, d, sum_d)
        sum_dd = fma(w * d, d, sum_dd)
        store(out, start + j, w)
    share = 1 / sum_of(total)
    centre = sum_of(sum_d) * share
    spread = sum_of(sum_dd) * share - centre * centre
    # As in R, a window that is narrow for its series gets no slope.
    sloped = smoother[DEGREE] > 0 and spread > (0.001 * (n - 1)) ** 2
    tilt = -centre / spread * share if sloped else 0.0
    for j in range(0, size, 8):
        from_centre = load(sample, TIME * columns + left + j, 8) - at - centre
        store(out, start + j, load(out, start + j, 8) * fma(from_centre, tilt, share))


@inlined
def loess(
    sample: Floats, count: int, plain: bool, smoother: Ints, memo: Floats, out: Floats
) -> None:
    """Smooth a sample at times 0, 1, ...: exactly at every `JUMP`-th, and linearly between.

    Each window holds the nearest observations, so it widens across a gap.
    """
    n, size, jump = out.size, min(smoother[WINDOW], count), smoother[JUMP]
    left = nearest = t = previous = 0
    before, per_step = 0.0, 1 / jump
    while True:
        if count < n:
            while left + size < count and sample[TIME, left + size] - t < t - sample[TIME, left]:
                left += 1
        elif t - previous == jump or previous == 0:
            # In R, a last point that is off the grid of jumps keeps the window before it.
            left = min(max(t - size // 2, 0), n - size)
        out[t] = now = local_fit(sample, size, left, smoother, t, n, plain, memo)
        if np.isnan(now):
            while nearest + 1 < count and sample[TIME, nearest] < t:
                nearest += 1
            out[t] = now = sample[VALUE, nearest]
        slope = (now - before) * per_step
        for step in range(1, t - previous):
            out[previous + step] = before + slope * step
        if t == n - 1:
            return
        previous, before, t = t, now, t + jump
        if t > n - 1:
            t, per_step = n - 1, 1 / (n - 1 - previous)
