"""Seasonal-trend decomposition by loess (Cleveland, Cleveland, McRae and Terpenning, 1990).

Several periods are taken out in turn, as in MSTL (Bandara, Hyndman and Bergmeir, 2021).
"""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, inlined, kernel
from pyfable.numerics.stretches import bridge_gaps
from pyfable.stats.stl.kernels.loess import (
    MEMO_SHAPE,
    SAMPLE_ROWS,
    WINDOW,
    gather,
    local_fit,
    loess,
)

# A plan has a row per period: three smoothers (each a window, a degree and a jump), then the cycle.
SEASON, TREND, LOW_PASS, CYCLE = range(4)
# A period of zero is left out. Only a periodic season has phases.
PERIOD, STRIDE, PHASES = range(3)
# Rows of the work array, after the sample's.
_INPUT, _CYCLES, _FILTERED, _SCRATCH, _ONES, _ADJUSTED, _WEIGHTS, _WORK_ROWS = range(
    SAMPLE_ROWS, SAMPLE_ROWS + 8
)


@kernel
def decompose(
    values: Floats,
    starts: Ints,
    stops: Ints,
    plans: Ints,
    rounds: int,
    inner: int,
    outer: int,
    trend: Floats,
    seasons: Floats,
    weights: Floats,
) -> None:
    """Decompose each ``values[start:stop]`` into the same rows of the last three arguments.

    A stretch begins and ends with an observation. One with no period is passed over. `weights`
    receives the last robustness weights, unless it is empty.
    """
    columns = 0
    for i in range(starts.size):
        for k in range(plans.shape[1]):
            columns = max(columns, stops[i] - starts[i] + 4 * plans[i, k, CYCLE, PERIOD])
    work = np.ones((_WORK_ROWS, columns + 8))
    memo = np.zeros(MEMO_SHAPE)
    for i in range(starts.size):
        start, stop = starts[i], stops[i]
        n = stop - start
        periods = 0
        for k in range(plans.shape[1]):
            periods += plans[i, k, CYCLE, PERIOD] > 0
        if periods == 0:
            continue
        # Working from the first value keeps a constant series' components exactly zero.
        y, adjusted, level = values[start:stop], work[_ADJUSTED, :n], trend[start:stop]
        origin = y[0]
        for t in range(n):
            adjusted[t] = y[t] - origin
        for turn in range(rounds if periods > 1 else 1):
            for k in range(plans.shape[1]):
                if plans[i, k, CYCLE, PERIOD] > 0:
                    season = seasons[k, start:stop]
                    for t in range(n if turn else 0):
                        adjusted[t] += season[t]
                    _fit(adjusted, plans[i, k], inner, outer, level, season, work, memo)
                    for t in range(n):
                        adjusted[t] -= season[t]

        for t in range(n):
            level[t] += origin
        for t in range(n if weights.size else 0):
            weights[start + t] = work[_WEIGHTS, t]


@hot
def _fit(
    y: Floats,
    plan: Ints,
    inner: int,
    outer: int,
    trend: Floats,
    season: Floats,
    work: Floats,
    memo: Floats,
) -> None:
    n, period = y.size, plan[CYCLE, PERIOD]
    rest, weights, low_pass = work[_INPUT, :n], work[_WEIGHTS, :n], work[_SCRATCH, :n]
    cycles, filtered = work[_CYCLES, : n + 2 * period], work[_FILTERED]
    for t in range(n):
        trend[t], weights[t] = 0.0, 1.0
    for reweighting in range(outer + 1):
        if reweighting:
            for t in range(n):
                rest[t] = abs(y[t] - (trend[t] + season[t]))
            _bisquare_weights(rest, weights, filtered)
        for _ in range(inner):
            for t in range(n):
                rest[t] = y[t] - trend[t]
            _smooth_subseries(rest, weights, period, plan[SEASON], cycles, work, memo)
            _running_mean(cycles, period, filtered[: n + period + 1])
            _running_mean(filtered, period, filtered[: n + 2])
            _running_mean(filtered, 3, filtered[:n])
            _smooth(filtered[:n], work[_ONES], plan[LOW_PASS], low_pass, work, memo)
            for t in range(n):
                season[t] = cycles[period + t] - low_pass[t]
                rest[t] = y[t] - season[t]
            _smooth(rest, weights, plan[TREND], trend, work, memo)
    if plan[CYCLE, PHASES]:
        _fix_season(season, plan[CYCLE, STRIDE], plan[CYCLE, PHASES], work[_CYCLES], filtered)


@hot
def _fix_season(season: Floats, stride: int, phases: int, means: Floats, counts: Floats) -> None:
    """Replace a season by its mean in each phase of a cycle of ``phases / stride`` observations.

    A stride above 1 only serves `match_r`: R then looks the means up as if the stride were 1.
    """
    for phase in range(phases):
        means[phase] = counts[phase] = 0.0
    for t in range(season.size):
        means[t * stride % phases] += season[t]
        counts[t * stride % phases] += 1
    met = 0
    for phase in range(phases):
        means[met] = means[phase] / counts[phase]
        met += counts[phase] > 0
    for t in range(season.size):
        season[t] = means[t * stride % phases // stride]


@hot
def _smooth(
    y: Floats, weights: Floats, smoother: Ints, out: Floats, sample: Floats, memo: Floats
) -> None:
    count, plain = gather(y, weights, 0, 1, sample)
    loess(sample, count, plain, smoother, memo, out)


@hot
def _smooth_subseries(
    y: Floats,
    weights: Floats,
    period: int,
    smoother: Ints,
    cycles: Floats,
    work: Floats,
    memo: Floats,
) -> None:
    """Smooth each position of the cycle across cycles, reaching one cycle beyond either end."""
    unobserved = False
    for position in range(period):
        n = (y.size - 1 - position) // period + 1
        smooth = work[_SCRATCH, : n + 2]
        count, plain = gather(y, weights, position, period, work)
        if count == 0:
            unobserved = True
            for cycle in range(n + 2):
                smooth[cycle] = np.nan
        else:
            loess(work, count, plain, smoother, memo, smooth[1:-1])
            size = min(smoother[WINDOW], count)
            for end in range(2):
                left, at = end * (count - size), end * (n + 1) - 1
                beyond = local_fit(work, size, left, smoother, at, n, plain, memo)
                smooth[end * (n + 1)] = smooth[n if end else 1] if np.isnan(beyond) else beyond
        for cycle in range(n + 2):
            cycles[position + cycle * period] = smooth[cycle]
    if unobserved:
        bridge_gaps(cycles)


@hot
def _running_mean(x: Floats, width: int, out: Floats) -> None:
    """Means of `width` consecutive values. `out` may be the start of `x`."""
    total, share = 0.0, 1 / width
    for t in range(width - 1):
        total += x[t]
    for t in range(out.size):
        entering = x[t + width - 1]
        out[t], total = (total + entering) * share, total + (entering - x[t])


@hot
def _bisquare_weights(distances: Floats, weights: Floats, scratch: Floats) -> None:
    """Tukey's weights, which reach zero at six times the median distance."""
    count = 0
    for distance in distances:
        scratch[count] = distance
        count += not np.isnan(distance)
    limit = 6 * _median_as_in_r(scratch[:count])
    for t in range(distances.size):
        if distances[t] <= 0.001 * limit:
            weights[t] = 1.0
        elif distances[t] <= 0.999 * limit:
            weights[t] = (1 - (distances[t] / limit) ** 2) ** 2
        else:
            weights[t] = 0.0


@hot
def _median_as_in_r(x: Floats) -> float:
    """The mean of the two middle places after a median-of-three quickselect.

    R's selection follows one side of every split. When a split falls between the two middle
    places, the one on the longer side keeps whichever value the split left there. Robust fits
    match R's only if the same happens here.
    """
    lower, upper = (x.size - 1) // 2, x.size // 2
    first, last = 0, x.size - 1
    while last - first > (10 if first else 0):
        middle = (first + last) // 2
        _put_in_order(x, first, middle)
        _put_in_order(x, middle, last)
        _put_in_order(x, first, middle)
        pivot, rising, falling = x[middle], first + 1, last - 1
        while True:
            while x[falling] > pivot:
                falling -= 1
            while x[rising] < pivot:
                rising += 1
            if rising > falling:
                break
            x[rising], x[falling] = x[falling], x[rising]
            rising, falling = rising + 1, falling - 1
        left_is_shorter = falling - first <= last - rising
        if lower <= falling if left_is_shorter else upper < rising:
            last = falling
        else:
            first = rising
    for end in range(first + 1, last + 1):
        for j in range(end, first, -1):
            _put_in_order(x, j - 1, j)
    return (x[lower] + x[upper]) / 2


@inlined
def _put_in_order(x: Floats, i: int, j: int) -> None:
    x[i], x[j] = min(x[i], x[j]), max(x[i], x[j])
