"""The B-splines of R's smooth.spline, for a series of some length over the times 0 to 1."""

import functools
from typing import NamedTuple

import numpy as np
import scipy

from pyfable.core.arrays import Floats, Ints

# R integrates squared second derivatives with this for a third, and its answers follow.
THIRD = 0.333
BANDS = 4


class Basis(NamedTuple):
    """Each period lies under four B-splines, so that every matrix has four bands."""

    first: Ints  # each period's first B-spline
    values: Floats  # (periods, 4)
    # The integrated products of second derivatives, of each B-spline with itself and the next 3.
    roughness: Floats


@functools.lru_cache(maxsize=1024)
def basis_for(length: int) -> Basis:
    times = np.linspace(0, 1, length)
    places = np.linspace(1, length, _knot_count(length)).astype(np.int64) - 1
    knots, count = np.pad(times[places], 3, mode="edge"), places.size + 2
    design = scipy.interpolate.BSpline.design_matrix(times, knots, 3)

    bends = scipy.interpolate.BSpline(knots, np.eye(count), 3)(times[places], nu=2)
    widths = np.diff(times[places])
    start = bends[:-1]
    change = np.diff(bends, axis=0)
    mixed = start.T * widths @ change
    products = start.T * widths @ start + (mixed + mixed.T) / 2 + THIRD * change.T * widths @ change
    bands = np.column_stack([np.pad(products.diagonal(k), (0, k)) for k in range(BANDS)])
    return Basis(design.indices[::BANDS].astype(np.int64), design.data.reshape(-1, BANDS), bands)


def _knot_count(n: int) -> int:
    if n < 50:
        return n
    if n >= 3200:
        return int(200 + (n - 3200) ** 0.2)
    return int(2 ** np.interp(n, [50, 200, 800, 3200], np.log2([50, 100, 140, 200])))
