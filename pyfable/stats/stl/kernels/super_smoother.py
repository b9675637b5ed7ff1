"""Friedman's (1984) variable-span smoother, R's ``supsmu``: the trend where there is no season."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, kernel, routine
from pyfable.numerics.products import mean_and_variance
from pyfable.numerics.stretches import bridge_gaps

SUPER_SPANS = tuple(float(np.float32(span)) for span in (0.05, 0.2, 0.5))  # as R stores them


@kernel
def smooth_each(values: Floats, starts: Ints, stops: Ints, trend: Floats) -> None:
    """Smooth each ``values[start:stop]`` into the same rows of `trend`, bridging gaps by lines."""
    for i in range(starts.size):
        y, out = values[starts[i] : stops[i]], trend[starts[i] : stops[i]]
        if y.size == 0:
            continue
        # Working from its value keeps a constant series' trend exact.
        origin = y[0] if mean_and_variance(y)[1] == 0 else 0.0
        times, observed, count = np.empty(y.size), np.empty(y.size), 0
        for t in range(y.size):
            times[count], observed[count] = t, y[t] - origin
            count += not np.isnan(y[t])
        _super_smooth(times[:count], observed[:count], out)
        for t in range(y.size):
            out[t] += origin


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
                spread = spread - pull * (x - mean_x)
                cross = cross - pull * (value - mean_y)
                mean_x = (held * mean_x - x) / (held - 1)
                mean_y = (held * mean_y - value) / (held - 1)
                held -= 1
            x, value = time[taken], y[taken]
            mean_x = (held * mean_x + x) / (held + 1)
            mean_y = (held * mean_y + value) / (held + 1)
            pull = (held + 1) * (x - mean_x) / held if held else 0.0
            spread = spread + pull * (x - mean_x)
            cross = cross + pull * (value - mean_y)
            taken, held = taken + 1, held + 1
        distance = time[j] - mean_x
        fit[j] = cross / spread * distance + mean_y if n > 1 else mean_y
        free = 1 - (1 / size + distance * distance / spread)
        error[j] = abs(y[j] - fit[j]) / free if free > 0 else 0.0


@routine
def _super_smooth(time: Floats, y: Floats, out: Floats) -> None:
    """Three running lines are blended, by which of them cross-validates best near each point."""
    count = time.size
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
