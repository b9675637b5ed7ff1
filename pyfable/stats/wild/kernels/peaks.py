"""The search for wild values."""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.numerics.jit import hot, kernel
from pyfable.stats.wild.kernels.changes import (
    KINDRED,
    LEAST_CHANGES,
    has_kin,
    large_change,
    observed_rows,
)

# A last value under this share of the one before has lost a digit, or most of its period. One as
# far above has gained a digit.
COLLAPSE = 0.3


@hot
def _prominence(before: float, value: float, after: float) -> float:
    """How far a value lies beyond both of its neighbours; negative for a dip."""
    return max(value - max(before, after), 0.0) + min(value - min(before, after), 0.0)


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
        count = observed_rows(values, offsets[i], offsets[i + 1], rows)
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
        limit = large_changes * large_change(changes[:moves])
        for k in range(count):
            if abs(peaks[k]) > limit and not has_kin(peaks[:count], rows, k, cycles):
                # The end beside a wild value only seems to stand out.
                inner = 1 if k == 0 else count - 2 if k == count - 1 else k
                is_lone = inner == k or abs(peaks[inner]) < KINDRED * abs(peaks[k])
                wild[rows[k]] = is_lone and (k < count - 1 or _is_no_shift(values, rows[:count]))
