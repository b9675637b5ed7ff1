"""The searches for wild values and for shifts."""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.numerics.jit import hot, kernel

LEAST_CHANGES = 8
LEAST_CYCLES, MOST_CYCLES = 3, 7  # that say what change is usual at a point of the season
CALMER = 0.8  # a season is removed if that leaves less than this share of a large change
SHIFT = 3.0  # times a large change of the series
# Peaks of at least this share of each other's height are a habit of the series, not errors.
KINDRED = 0.4
# A last value under this share of the one before has lost a digit, or most of its period. One as
# far above has gained a digit.
COLLAPSE = 0.3


@hot
def _observed_rows(values: Floats, start: int, stop: int, rows: Ints) -> int:
    count = 0
    for t in range(start, stop):
        rows[count] = t
        count += not np.isnan(values[t])
    return count


@hot
def _large_change(changes: Floats) -> float:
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
def _prominence(before: float, value: float, after: float) -> float:
    """How far a value lies beyond both of its neighbours; negative for a dip."""
    return max(value - max(before, after), 0.0) + min(value - min(before, after), 0.0)


@hot
def _has_kin(peaks: Floats, rows: Ints, at: int, cycles: Floats) -> bool:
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
def _is_no_shift(values: Floats, rows: Ints) -> bool:
    """A last value may start a shift, unless it collapses, soars or overshoots the whole range."""
    before, last = values[rows[-2]], values[rows[-1]]
    lowest, highest, far_above, far_below = np.inf, -np.inf, 0, 0
    for row in rows[:-1]:
        lowest, highest = min(lowest, values[row]), max(highest, values[row])
        far_above += last < COLLAPSE * values[row]
        far_below += values[row] < COLLAPSE * last
    collapses = last < COLLAPSE * before and far_above > rows.size / 4
    soars = before < COLLAPSE * last and far_below > rows.size / 4
    overshoots = max(last - highest, lowest - last) > highest - lowest
    return overshoots or (lowest >= 0 and (collapses or soars))


@kernel
def find_wild_values(
    values: Floats,
    scaled: Floats,
    offsets: Ints,
    is_sparse: Bools,
    cycles: Floats,
    large_changes: float,
    wild: Bools,
) -> None:
    """Mark the peaks and dips of `scaled` that stand out by so many large changes."""
    for i in range(offsets.size - 1):
        length = offsets[i + 1] - offsets[i]
        rows, changes, peaks = np.empty(length, np.int64), np.empty(length), np.empty(length)
        count = _observed_rows(values, offsets[i], offsets[i + 1], rows)
        moves = 0
        if count <= LEAST_CHANGES:
            continue
        for k in range(count):
            # An end has its one neighbour on both sides.
            before = scaled[rows[abs(k - 1)]]
            after = scaled[rows[count - 1 - abs(count - 2 - k)]]
            peaks[k] = _prominence(before, scaled[rows[k]], after)
            changes[moves] = abs(scaled[rows[k]] - before)
            moves += k > 0 and (changes[moves] > 0 or not is_sparse[i])
        if moves < LEAST_CHANGES:
            continue
        limit = large_changes * _large_change(changes[:moves])
        for k in range(count):
            if abs(peaks[k]) > limit and not _has_kin(peaks[:count], rows, k, cycles):
                # The end beside a wild value only seems to stand out.
                inner = 1 if k == 0 else count - 2 if k == count - 1 else k
                is_lone = inner == k or abs(peaks[inner]) < KINDRED * abs(peaks[k])
                wild[rows[k]] = is_lone and (k < count - 1 or _is_no_shift(values, rows[:count]))


@hot
def _mean(values: Floats, rows: Ints) -> float:
    total = 0.0
    for row in rows:
        total += values[row]
    return total / rows.size


@kernel
def find_shifts(values: Floats, offsets: Ints, cycles: Floats, lifts: Floats) -> None:
    """Add to `lifts` what brings each value to the level that its series has since shifted to."""
    for i in range(offsets.size - 1):
        length = offsets[i + 1] - offsets[i]
        rows = np.empty(length, np.int64)
        jumps = np.zeros(length)
        changes = np.zeros(length)
        count = _observed_rows(values, offsets[i], offsets[i + 1], rows)
        if count <= LEAST_CHANGES:
            continue
        for k in range(1, count):
            jumps[k] = values[rows[k]] - values[rows[k - 1]]
            changes[k] = abs(jumps[k])
        limit = SHIFT * _large_change(changes[1:count])
        previous = 0.0
        for k in range(2, count):
            if changes[k] <= limit or _has_kin(jumps[:count], rows, k, cycles):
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


@hot
def _usual_change(series: Floats, t: int, cycle: int, changes: Floats) -> float:
    """The median change at this point of the nearest other cycles, or zero if they are too few."""
    count = 0
    for distance in range(cycle, MOST_CYCLES * cycle + 1, cycle):
        for other in (t - distance, t + distance):
            change = series[other] - series[other - 1] if 0 < other < series.size else np.nan
            if count < MOST_CYCLES and not np.isnan(change):
                place = count
                while place > 0 and changes[place - 1] > change:
                    changes[place] = changes[place - 1]
                    place -= 1
                changes[place] = change
                count += 1
    return (changes[count // 2] + changes[(count - 1) // 2]) / 2 if count >= LEAST_CYCLES else 0.0


@kernel
def remove_seasons(values: Floats, offsets: Ints, cycle: int, adjusted: Floats) -> None:
    """Take from each change what is usual for its season, in the series that this makes calmer.

    A change has no say in its own season, so it cannot hide there.
    """
    scratch = np.empty(MOST_CYCLES)
    for i in range(offsets.size - 1):
        series = values[offsets[i] : offsets[i + 1]]
        season, count = np.zeros(series.size), 0
        changes, surprises = np.empty(series.size), np.empty(series.size)
        for t in range(1, series.size):
            change, usual = series[t] - series[t - 1], _usual_change(series, t, cycle, scratch)
            season[t] = season[t - 1] + usual
            changes[count], surprises[count] = abs(change), abs(change - usual)
            count += not np.isnan(change)
        if count < LEAST_CHANGES:
            continue
        if _large_change(surprises[:count]) < CALMER * _large_change(changes[:count]):
            for t in range(series.size):
                adjusted[offsets[i] + t] = series[t] - season[t]
