"""Looking back within each series of a panel, past missing values."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import kernel


@kernel
def last_seen(values: Floats, offsets: Ints, rows: Floats, ends: Floats) -> None:
    """The latest observation a whole number of lags back, and that number; NaN if there is none.

    `rows` (2, values) gets both for every row, and `ends` (2, series, lag) for the `lag` periods
    after each series.
    """
    lag = ends.shape[2]
    for i in range(offsets.size - 1):
        start, stop = offsets[i], offsets[i + 1]
        for first in range(start, start + lag):
            t, seen, age = first, np.nan, np.nan
            while t < stop:
                rows[0, t], rows[1, t] = seen, age
                seen, age = (seen, age + 1) if np.isnan(values[t]) else (values[t], 1.0)
                t += lag
            ends[0, i, t - stop], ends[1, i, t - stop] = seen, age


@kernel
def running_naive_errors(values: Floats, offsets: Ints, lag: int, out: Floats) -> None:
    """The mean absolute and mean squared change over `lag` periods, up to and with each row."""
    for i in range(offsets.size - 1):
        absolutes, squares, count = 0.0, 0.0, 0.0
        for t in range(offsets[i], offsets[i + 1]):
            change = values[t] - values[t - lag] if t - lag >= offsets[i] else np.nan
            if not np.isnan(change):
                absolutes = absolutes + abs(change)
                squares = squares + change**2
                count = count + 1
            out[0, t], out[1, t] = absolutes / count, squares / count


@kernel
def trailing_means(values: Floats, offsets: Ints, window: int, out: Floats) -> None:
    """The mean of the observed values among each row and the ``window - 1`` before it."""
    for i in range(offsets.size - 1):
        for t in range(offsets[i], offsets[i + 1]):
            total, count = 0.0, 0.0
            for back in range(max(offsets[i], t - window + 1), t + 1):
                if not np.isnan(values[back]):
                    total, count = total + values[back], count + 1
            out[t] = total / count
