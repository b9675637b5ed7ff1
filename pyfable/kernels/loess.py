"""Smoothers of a series in time: STL's loess, and Friedman's super smoother.

Both read a sample: the rows `TIME`, `VALUE` and `WEIGHT` of a work array, in which missing values
have no column. Loess reads eight columns at a time, so the array goes on past the sample.
"""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.kernels.correlation import sum_of
from pyfable.kernels.jit import hot, inlined, routine
from pyfable.kernels.lanes import broadcast, fma, load, select
from pyfable.kernels.stretches import bridge_gaps

TIME, VALUE, WEIGHT = range(3)
WINDOW, DEGREE, JUMP = range(3)
SUPER_SPANS = (0.05, 0.2, 0.5)
_COUNTING = np.arange(8.0)


@hot
def gather(y: Floats, weights: Floats, first: int, stride: int, sample: Floats) -> int:
    """Put the observed ones of ``y[first::stride]`` in a sample, and return their number."""
    count, time = 0, 0.0
    for t in range(first, y.size, stride):
        sample[TIME, count], sample[VALUE, count], sample[WEIGHT, count] = time, y[t], weights[t]
        count += not np.isnan(y[t])
        time += 1
    return count


@inlined
def local_fit(sample: Floats, count: int, left: int, smoother: Ints, at: float, n: int) -> float:
    """A level or line fitted under tricube weights to the window that starts at column `left`.

    `n` is the number of times that the sample spans. NaN if no point has any weight.
    """
    size = min(smoother[WINDOW], count)
    reach = max(at - sample[TIME, left], sample[TIME, left + size - 1] - at)
    reach += (smoother[WINDOW] - size) // 2
    scale, row = 1 / reach, sample.shape[1]
    total = sum_d = sum_dd = sum_y = sum_dy = broadcast(0.0, 8)
    for j in range(left, left + size, 8):
        inside = load(_COUNTING, 0, 8) < left + size - j
        d = select(inside, load(sample, TIME * row + j, 8) - at, reach)
        y = select(inside, load(sample, VALUE * row + j, 8), 0.0)
        u = abs(d) * scale
        w = 1 - u * u * u
        w = select(abs(d) <= 0.001 * reach, 1.0, w * w * w) * load(sample, WEIGHT * row + j, 8)
        w = select(abs(d) <= 0.999 * reach, w, 0.0)
        total, sum_y = total + w, fma(w, y, sum_y)
        sum_d, sum_dd, sum_dy = fma(w, d, sum_d), fma(w * d, d, sum_dd), fma(w * d, y, sum_dy)
    share = 1 / sum_of(total)
    level = sum_of(sum_y) * share
    if smoother[DEGREE] == 0:
        return level
    centre = sum_of(sum_d) * share
    spread = sum_of(sum_dd) * share - centre * centre
    # As in R, a window that is narrow for its series gets no slope.
    if spread <= (0.001 * (n - 1)) ** 2:
        return level
    return level - centre * (sum_of(sum_dy) * share - centre * level) / spread


@hot
def loess(sample: Floats, count: int, smoother: Ints, out: Floats) -> None:
    """Smooth a sample at times 0, 1, ...: exactly at every `JUMP`-th, and linearly between.

    Each window holds the nearest observations, so it widens across a gap.
    """
    n, size = out.size, min(smoother[WINDOW], count)
    left = nearest = t = previous = 0
    while True:
        # In R, a last point that is off the grid of jumps keeps the window before it.
        if t - previous == smoother[JUMP] or count < n or previous == 0:
            while left + size < count and sample[TIME, left + size] - t < t - sample[TIME, left]:
                left += 1
        out[t] = local_fit(sample, count, left, smoother, t, n)
        if np.isnan(out[t]):
            while nearest + 1 < count and sample[TIME, nearest] < t:
                nearest += 1
            out[t] = sample[VALUE, nearest]
        if t > previous + 1:
            slope = (out[t] - out[previous]) / (t - previous)
            for between in range(previous + 1, t):
                out[between] = out[previous] + slope * (between - previous)
        if t == n - 1:
            return
        previous, t = t, min(t + smoother[JUMP], n - 1)


@hot
def _running_line(time: Floats, y: Floats, span: float, fit: Floats, error: Floats) -> None:
    """Least-squares lines over a sliding share of the points, with their leave-one-out errors.

    Rounded data can tie two spans exactly. Updating the moments in this order breaks such ties
    as R does.
    """
    n = time.size
    half = max(int(0.5 * span * n + 0.5), 2)
    size = min(2 * half + 1, n)
    mean_x = mean_y = spread = cross = 0.0
    taken = held = 0
    for j in range(n):
        while taken < min(max(j + half + 1, size), n):
            if held == size:
                x, value = time[taken - size], y[taken - size]
                pull = held * (x - mean_x) / (held - 1)
                spread, cross = spread - pull * (x - mean_x), cross - pull * (value - mean_y)
                mean_x = (held * mean_x - x) / (held - 1)
                mean_y = (held * mean_y - value) / (held - 1)
                held -= 1
            x, value = time[taken], y[taken]
            mean_x, mean_y = (held * mean_x + x) / (held + 1), (held * mean_y + value) / (held + 1)
            pull = (held + 1) * (x - mean_x) / held if held else 0.0
            spread, cross = spread + pull * (x - mean_x), cross + pull * (value - mean_y)
            taken, held = taken + 1, held + 1
        distance = time[j] - mean_x
        fit[j] = cross / spread * distance + mean_y if n > 1 else mean_y
        free = 1 - (1 / size + distance * distance / spread)
        error[j] = abs(y[j] - fit[j]) / free if free > 0 else 0.0


@routine
def super_smooth(sample: Floats, count: int, out: Floats) -> None:
    """Friedman's (1984) variable-span smoother; R's ``supsmu``. Gaps are bridged by lines.

    Three running lines are blended, by which of them cross-validates best near each point.
    """
    time, y = sample[TIME, :count], sample[VALUE, :count]
    short, middle, long = SUPER_SPANS
    fits, work = np.empty((3, count)), np.empty((5, count))
    error, local_error, least_error, best_span, unused = work[0], work[1], work[2], work[3], work[4]
    for k in range(3):
        _running_line(time, y, SUPER_SPANS[k], fits[k], error)
        _running_line(time, error, middle, local_error, unused)
        for j in range(count):
            if k == 0 or local_error[j] < least_error[j]:
                least_error[j], best_span[j] = local_error[j], SUPER_SPANS[k]

    span, blend, smooth = error, local_error, least_error
    _running_line(time, best_span, middle, span, unused)
    for j in range(count):
        other = 2 if span[j] >= middle else 0
        share = (min(max(span[j], short), long) - middle) / (SUPER_SPANS[other] - middle)
        blend[j] = fits[1, j] + share * (fits[other, j] - fits[1, j])
    _running_line(time, blend, short, smooth, unused)

    for t in range(out.size):
        out[t] = np.nan
    for j in range(count):
        out[int(time[j])] = smooth[j]
    bridge_gaps(out)
