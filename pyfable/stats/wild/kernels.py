"""The searches for wild values and for shifts."""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.numerics.jit import hot, kernel

LEAST_CHANGES = 8
SHIFT = 3.0  # times a large change of the series
# Peaks of at least this share of each other's height are a habit of the series, not errors.
KINDRED = 0.4
# A last value under this share of the one before has lost a digit, or most of its period.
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
    """A last value may start a shift, unless it collapses or overshoots the whole range so far."""
    last, lowest, highest, far_above = values[rows[-1]], np.inf, -np.inf, 0
    for row in rows[:-1]:
        lowest, highest = min(lowest, values[row]), max(highest, values[row])
        far_above += COLLAPSE * values[row] > last
    collapses = lowest >= 0 and last < COLLAPSE * values[rows[-2]] and far_above > rows.size / 4
    return collapses or max(last - highest, lowest - last) > highest - lowest


@kernel
def find_wild_values(
    values: Floats,
    scaled: Floats,
    offsets: Ints,
    is_sparse: Bools,
    cycles: Floats,
    large_changes: float,
    sides: Floats,
) -> None:
    """Mark with 1 or -1 the peaks and dips of `scaled` that stand out by so many large changes."""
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
                if is_lone and (k < count - 1 or _is_no_shift(values, rows[:count])):
                    sides[rows[k]] = 1.0 if peaks[k] > 0 else -1.0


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
