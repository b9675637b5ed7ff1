"""Names for the array types that cross layers."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def offsets_from(lengths: Ints) -> Ints:
    """Where each run starts when runs of these lengths lie end to end, then where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Concatenate ``arange(start, start + length)`` for each pair.

    >>> ranges(np.array([10, 3]), np.array([2, 3]))
    array([10, 11,  3,  4,  5])
    """
    offsets = offsets_from(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def places_within(lengths: Ints) -> Ints:
    """Each row's place from zero in its own run, for runs of these lengths laid end to end."""
    return ranges(np.zeros_like(lengths), lengths)


def within(numbers: ArrayLike, least: ArrayLike, most: ArrayLike) -> bool:
    """Whether all the numbers lie between the limits, inclusive."""
    return bool(np.all((np.asarray(numbers) >= least) & (np.asarray(numbers) <= most)))


def by_cycle(values: Floats, period: int, first: int = 0) -> Floats:
    """A row per cycle and a column per season, padded with NaN.

    >>> by_cycle(np.array([1.0, 2]), 2, first=1)
    array([[nan,  1.],
           [ 2., nan]])
    """
    padding = first, -(first + values.size) % period
    return np.pad(values, padding, constant_values=np.nan).reshape(-1, period)
