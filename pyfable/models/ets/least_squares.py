"""Least squares over a few smoothing parameters between 0 and 1, by R's optimisers."""

from collections.abc import Callable

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.ets.estimate import ORDINARY_MAGNITUDES
from pyfable.numerics.optim import brent, lbfgsb as box_search

# It takes a row of parameters for each point, and gives a value for each.
Objective = Callable[[Floats], Floats]

# Errors of these multiples of the data's size mean an unstable recursion, and an exploded one.
UNSTABLE, EXPLODED = 10, 1000
MOST_STARTS = 6


def search_line(squared_errors: Objective) -> Floats:
    """Search for one parameter, as ``optimize`` does."""
    return brent.minimise(lambda point: squared_errors(point[:, None]), np.zeros(1), np.ones(1))[0]


def least_squares(squared_errors: Objective, start: Floats, data: Floats) -> Floats:
    """Search from a start, as ``optim(method = "L-BFGS-B")`` does."""
    magnitude = float(np.nanmax(np.abs(data))) or 1.0
    # Tiny sums would end the search at once, and huge ones overflow in it.
    smallest, largest = ORDINARY_MAGNITUDES
    factor = 1.0 if smallest <= magnitude <= largest else 100 / magnitude
    size = data.size * (magnitude * factor) ** 2

    # Without a ceiling, one exploded trial shrinks the next step to nothing and ends the search.
    @np.errstate(over="ignore")
    def objective(points: Floats) -> Floats:
        return np.fmin(squared_errors(points) * factor**2, size * EXPLODED**2)

    # An unstable start leads nowhere, so less smoothing is tried.
    bounds = np.zeros(start.size), np.ones(start.size)
    for attempt in range(MOST_STARTS):
        best = box_search.minimise(objective, start / 4**attempt, *bounds)
        if objective(best[None])[0] <= size * UNSTABLE**2:
            break
    return best
