"""Which changes are ordinary for a series, and for each point of its season."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, kernel

LEAST_CHANGES = 8
LEAST_CYCLES, MOST_CYCLES = 3, 7  # that say what change is usual at a point of the season
CALMER = 0.8  # a season is removed if that leaves less than this share of a large change
# Peaks of at least this share of each other's height are a habit of the series, not errors.
KINDRED = 0.4


@hot
def observed_rows(values: Floats, start: int, stop: int, rows: Ints) -> int:
    count = 0
    for t in range(start, stop):
        rows[count] = t
        count += not np.isnan(values[t])
    return count


@hot
def large_change(changes: Floats) -> float:
    """The size that one change in ten exceeds, and at least two, since a wild value makes two.

    Halving a ratio finds it to 1%, and compiles far sooner than a sort.
    """
    rank, high = min(0.9 * changes.size, changes.size - 2.5), 0.0
    for change in changes:
        high = max(high, change)
    low = high * 1e-12
    for _ in range(12):
        middle, below = np.sqrt(low) * np.sqrt(high), 0
        for change in changes:
            below += change <= middle
        low, high = (low, middle) if below >= rank else (middle, high)
    return high


@hot
def has_kin(peaks: Floats, rows: Ints, at: int, cycles: Floats) -> bool:
    """Whether like peaks recur a cycle away, or else often."""
    kindred = 0
    for k in range(peaks.size):
        if k != at and peaks[k] / peaks[at] > KINDRED:
            kindred += 1
            for cycle in cycles:
                if abs(abs(rows[k] - rows[at]) - cycle) < 0.5 + min(cycle / 50, 1):
                    return True
    return kindred >= 2 + peaks.size // 200


@hot
def usual_change(changes: Floats, t: int, cycle: int, least: int, scratch: Floats) -> float:
    """The median at this point of the nearest other cycles, or zero if they are under `least`."""
    count = 0
    for distance in range(cycle, MOST_CYCLES * cycle + 1, cycle):
        for other in (t - distance, t + distance):
            change = changes[other] if 0 <= other < changes.size else np.nan
            if count < MOST_CYCLES and not np.isnan(change):
                place = count
                while place > 0 and scratch[place - 1] > change:
                    scratch[place] = scratch[place - 1]
                    place -= 1
                scratch[place] = change
                count += 1
    return (scratch[count // 2] + scratch[(count - 1) // 2]) / 2 if count >= least else 0.0


@kernel
def remove_seasons(values: Floats, offsets: Ints, cycle: int, adjusted: Floats) -> None:
    """Take from each change what is usual for its season, in the series that this makes calmer.

    A change has no say in its own season, so it cannot hide there.
    """
    scratch = np.empty(MOST_CYCLES)
    for i in range(offsets.size - 1):
        series = values[offsets[i] : offsets[i + 1]]
        season, count = np.zeros(series.size), 0
        changes = np.empty(series.size)
        sizes, surprises = np.empty(series.size), np.empty(series.size)
        for t in range(series.size):
            changes[t] = series[t] - series[t - 1] if t else np.nan
        for t in range(1, series.size):
            usual = usual_change(changes, t, cycle, LEAST_CYCLES, scratch)
            season[t] = season[t - 1] + usual
            sizes[count], surprises[count] = abs(changes[t]), abs(changes[t] - usual)
            count += not np.isnan(changes[t])
        if count < LEAST_CHANGES:
            continue
        if large_change(surprises[:count]) < CALMER * large_change(sizes[:count]):
            for t in range(series.size):
                adjusted[offsets[i] + t] = series[t] - season[t]
