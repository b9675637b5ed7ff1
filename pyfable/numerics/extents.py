"""What each series of a panel holds, from one pass over it."""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.panel import Panel
from pyfable.numerics.jit import kernel


class Extents(NamedTuple):
    """Per series. The observed values lie in ``values[first:stop]``."""

    observed: Ints
    first: Ints
    stop: Ints
    lowest: Floats
    magnitude: Floats  # the largest absolute value


def extents_of(y: Panel) -> Extents:
    spans, extremes = np.empty((3, len(y)), np.int64), np.empty((2, len(y)))
    _measure(y.values, y.offsets, spans, extremes)
    return Extents(spans[0], spans[1], spans[2], extremes[0], extremes[1])


@kernel
def _measure(values: Floats, offsets: Ints, spans: Ints, extremes: Floats) -> None:
    for i in range(offsets.size - 1):
        observed, first, stop, lowest, magnitude = 0, offsets[i], offsets[i], np.inf, 0.0
        for t in range(offsets[i], offsets[i + 1]):
            if not np.isnan(values[t]):
                first = first if observed else t
                observed, stop = observed + 1, t + 1
                lowest = min(lowest, values[t])
                magnitude = max(magnitude, abs(values[t]))
        spans[0, i], spans[1, i], spans[2, i] = observed, first, stop
        extremes[0, i], extremes[1, i] = lowest, magnitude


# R's path depends a little on the units, and fails outside these. Such series are rescaled.
ORDINARY_MAGNITUDES = (1e-4, 1e12)


def power_of_ten_scales(magnitude: Floats) -> Floats:
    """The power of ten that brings an extraordinary series into the hundreds; otherwise 1."""
    low, high = ORDINARY_MAGNITUDES
    ordinary = (magnitude == 0) | ((magnitude >= low) & (magnitude <= high))
    return 10 ** (np.floor(np.log10(np.where(ordinary, 100, magnitude))) - 2)


# Variances are squares, and sums of them must stay within the range of a double.
SQUARABLE = (1e-140, 1e140)


def is_out_of_range(magnitude: Floats) -> Bools:
    return (magnitude > SQUARABLE[1]) | ((magnitude > 0) & (magnitude < SQUARABLE[0]))
