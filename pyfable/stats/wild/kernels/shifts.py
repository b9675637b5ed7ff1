"""The searches for shifts of level: jumps that stand out alone, and steps that noise hides.

Each adds to `lifts` what brings a value to the level that its series has since shifted to.
"""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.numerics.jit import hot, kernel
from pyfable.stats.wild.kernels.changes import (
    LEAST_CHANGES,
    MOST_CYCLES,
    has_kin,
    large_change,
    observed_rows,
    usual_change,
)

JUMP = 3.0  # times a large change of the series
STEP = 3.5  # times a large step of the series
BORNE_OUT = 0.5  # of a step must show in narrower windows, and both with the season and without
# A step has not lasted if the latest values have gone back by this share of it.
UNDONE = 0.4
LEAST_WINDOWS = 5  # a series needs this many windows' worth of steps to say which are large
MOST_STEPS = 2  # that are taken out of a series, for each width of window


@hot
def _mean(values: Floats, rows: Ints) -> float:
    total = 0.0
    for row in rows:
        total += values[row]
    return total / rows.size


@kernel
def find_jumps(values: Floats, offsets: Ints, cycles: Floats, lifts: Floats) -> None:
    """Add to `lifts` what brings each value to the level that its series has since shifted to."""
    for i in range(offsets.size - 1):
        length = offsets[i + 1] - offsets[i]
        rows = np.empty(length, np.int64)
        jumps = np.zeros(length)
        changes = np.zeros(length)
        count = observed_rows(values, offsets[i], offsets[i + 1], rows)
        if count <= LEAST_CHANGES:
            continue
        for k in range(1, count):
            jumps[k] = values[rows[k]] - values[rows[k - 1]]
            changes[k] = abs(jumps[k])
        limit = JUMP * large_change(changes[1:count])
        previous = 0.0
        for k in range(2, count):
            if changes[k] <= limit or has_kin(jumps[:count], rows, k, cycles):
                continue
            size = _mean(values, rows[k : min(k + 2, count)]) - _mean(values, rows[k - 2 : k])
            size = jumps[k] * min(size / jumps[k], 1.0)
            # A shift takes two values at the new level, unless it undoes the one before.
            if abs(jumps[k] + previous) < 0.3 * abs(previous):
                size = -previous
            elif k == count - 1 or size / jumps[k] < 0.7:
                continue
            for t in range(offsets[i], rows[k]):
                lifts[t] += size
            previous = 0.0 if size == -previous else size


@kernel
def find_steps(values: Floats, offsets: Ints, cycle: int, width: int, lifts: Floats) -> None:
    """A step is the mean of the `width` values from a time, less the mean of those before it.

    Steps are judged as they are, and less those of other cycles, whichever is clearer.
    """
    scratch = np.empty(MOST_CYCLES)
    for i in range(offsets.size - 1):
        start, length = offsets[i], offsets[i + 1] - offsets[i]
        series, steps, surprises = np.empty(length), np.empty(length), np.empty(length)
        is_shift, sizes = np.empty(length, np.bool_), np.empty(length)
        for _ in range(MOST_STEPS):
            for t in range(length):
                series[t] = values[start + t] + lifts[start + t]
            if _measure_steps(series, width, steps, is_shift) < LEAST_WINDOWS * width:
                break
            for t in range(length):
                season = usual_change(steps, t, cycle, 1, scratch) if cycle > 1 else 0.0
                surprises[t] = steps[t] - season
            plain = _clearest(steps, surprises, is_shift, width, sizes)
            adjusted = _clearest(surprises, steps, is_shift, width, sizes)
            clearness, time, size = adjusted if adjusted[0] > plain[0] else plain
            if not clearness > STEP:
                break
            for t in range(time):
                lifts[start + t] += size


@hot
def _window_mean(series: Floats, start: int, width: int) -> float:
    """NaN unless most of the window is observed."""
    total, count = 0.0, 0
    for t in range(start, start + width):
        if not np.isnan(series[t]):
            total, count = total + series[t], count + 1
    return total / count if 2 * count > width else np.nan


@hot
def _step(series: Floats, t: int, width: int) -> float:
    if t < width or t + width > series.size or np.isnan(series[t]):
        return np.nan
    return _window_mean(series, t, width) - _window_mean(series, t - width, width)


@hot
def _latest_levels(series: Floats, width: int) -> tuple[float, float]:
    """The lowest and the highest mean of the last one, two, ... `width` observations."""
    lowest, highest, total, count = np.inf, -np.inf, 0.0, 0
    for t in range(series.size - 1, -1, -1):
        if count < width and not np.isnan(series[t]):
            total, count = total + series[t], count + 1
            lowest, highest = min(lowest, total / count), max(highest, total / count)
    return lowest, highest


@hot
def _measure_steps(series: Floats, width: int, steps: Floats, is_shift: Bools) -> int:
    """Fill in each time's step, less the drift, and return their number.

    A step may be a shift if it is abrupt, unlike a ramp, and the latest values have not undone it.
    """
    lowest, highest = _latest_levels(series, width)
    total, count = 0.0, 0
    for t in range(series.size):
        steps[t], is_shift[t] = _step(series, t, width), False
        if not np.isnan(steps[t]):
            total, count = total + steps[t], count + 1
            retreat = _window_mean(series, t, width) - (lowest if steps[t] > 0 else highest)
            is_abrupt = _step(series, t, width // 4) / steps[t] > BORNE_OUT
            is_shift[t] = is_abrupt and retreat / steps[t] < UNDONE
    for t in range(series.size):
        steps[t] -= total / count
    return count


@hot
def _clearest(
    steps: Floats, other: Floats, is_shift: Bools, width: int, sizes: Floats
) -> tuple[float, int, float]:
    """The largest step that may be a shift, and that the `other` view bears out.

    Returns its ratio to a large step, its time and its size.
    """
    time, largest = 0, 0.0
    for t in range(steps.size):
        if is_shift[t] and abs(steps[t]) > largest and other[t] / steps[t] > BORNE_OUT:
            time, largest = t, abs(steps[t])
    if largest == 0:
        return 0.0, 0, 0.0
    # The windows that reach over it say nothing of what is ordinary.
    total, count = 0.0, 0
    for t in range(steps.size):
        if abs(t - time) >= width and not np.isnan(steps[t]):
            sizes[count] = steps[t]
            total, count = total + steps[t], count + 1
    drift = total / count
    for k in range(count):
        sizes[k] = abs(sizes[k] - drift)
    size = steps[time] - drift
    return abs(size) / large_change(sizes[:count]), time, size
