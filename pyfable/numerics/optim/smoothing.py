"""Least squares over a few smoothing parameters between 0 and 1, by R's optimisers."""

from collections.abc import Callable

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.numerics.extents import ORDINARY_MAGNITUDES
from pyfable.numerics.optim import brent, lbfgsb

# From points, as (series, points, parameters), and the series that are wanted, to a sum of
# squared errors for each point.
Objective = Callable[[Floats, Bools], Floats]

# Errors of these multiples of the data's size mean an unstable recursion, and an exploded one.
UNSTABLE, EXPLODED = 10, 1000
MOST_STARTS = 6


def search_line(squared_errors: Objective, count: int) -> Floats:
    """Search for one parameter in each of `count` series, as ``optimize`` does."""

    def objective(point: Floats, going: Bools) -> Floats:
        return squared_errors(point[:, None, None], going)

    return brent.minimise(objective, np.zeros(count), np.ones(count))[0][:, None]


def least_squares(
    squared_errors: Objective, starts: Floats, magnitude: Floats, observations: Ints
) -> Floats:
    """Search from a row of `starts` for each series, as ``optim(method = "L-BFGS-B")`` does."""
    magnitude = np.where(magnitude > 0, magnitude, 1.0)
    # Tiny sums would end the search at once, and huge ones overflow in it.
    smallest, largest = ORDINARY_MAGNITUDES
    factor = np.where((smallest <= magnitude) & (magnitude <= largest), 1.0, 100 / magnitude)
    size = observations * (magnitude * factor) ** 2
    rescaling, ceiling = factor[:, None] ** 2, size[:, None] * EXPLODED**2
    found, unsettled = starts.copy(), np.ones(len(starts), np.bool_)

    # Without a ceiling, one exploded trial shrinks the next step to nothing and ends the search.
    def objective(points: Floats, going: Bools) -> Floats:
        return np.fmin(squared_errors(points, going & unsettled) * rescaling, ceiling)

    # An unstable start leads nowhere, so less smoothing is tried.
    bounds = np.zeros(starts.shape[1]), np.ones(starts.shape[1])
    for attempt in range(MOST_STARTS):
        with np.errstate(over="ignore"):
            best, lowest = lbfgsb.minimise(objective, starts / 4**attempt, *bounds)
        found[unsettled] = best[unsettled]
        unsettled &= ~(lowest <= size * UNSTABLE**2)
        if not unsettled.any():
            break
    return found
