"""Finding the observed stretches of series that have missing values, and bridging their gaps."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, kernel


@kernel
def find_longest_runs(values: Floats, offsets: Ints) -> tuple[Ints, Ints]:
    """The flat start and stop of each series' longest run of observations; the first, on a tie."""
    starts, stops = offsets[:-1].copy(), offsets[:-1].copy()
    for i in range(starts.size):
        opened = offsets[i]
        for row in range(offsets[i], offsets[i + 1]):
            if np.isnan(values[row]):
                opened = row + 1
            elif row + 1 - opened > stops[i] - starts[i]:
                starts[i], stops[i] = opened, row + 1
    return starts, stops


@hot
def bridge_gaps(x: Floats) -> None:
    """Replace NaNs by straight lines between their neighbours, and by constants at the ends."""
    known = -1
    for t in range(x.size):
        if np.isnan(x[t]):
            continue
        for gap in range(known + 1, t):
            x[gap] = (
                x[t] if known < 0 else x[known] + (x[t] - x[known]) * (gap - known) / (t - known)
            )
        known = t
    if known >= 0:
        for gap in range(known + 1, x.size):
            x[gap] = x[known]


@kernel
def with_gaps_bridged(values: Floats, offsets: Ints) -> Floats:
    """A copy of the values, after `bridge_gaps` on each series."""
    bridged = values.copy()
    for i in range(offsets.size - 1):
        bridge_gaps(bridged[offsets[i] : offsets[i + 1]])
    return bridged
