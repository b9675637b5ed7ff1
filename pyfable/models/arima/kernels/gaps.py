"""Taking a few missing values out of the likelihood of a series in which they were filled in.

Each gap gets a regressor that is one there and zero elsewhere, which the filter carries beside the
series. Integrating its coefficient out leaves the likelihood of the observed values. A gap costs
one pass over the state at each row, where the Kalman filter passes over its covariance.

From the workspace's `covariance` on, each gap has a row: its errors' products with those of the
gaps up to itself, their product with the series' errors, and its state.
"""

from pyfable.core.arrays import Ints
from pyfable.models.arima.kernels.polynomials import integrate
from pyfable.models.arima.kernels.workspace import (
    Order,
    Workspace,
    degrees,
    every,
    get,
    lost_rows,
    put,
)
from pyfable.numerics.jit import hot, inlined
from pyfable.numerics.lanes import Lanes, bits, fma, log

_FADED = 1e-12


@inlined
def are_few(gaps: Ints, order: Order) -> bool:
    """Whether this way is the quicker. It also needs the rows that differencing uses up."""
    return gaps.size == 0 or (gaps.size <= 2 + max(degrees(order)) and gaps[0] >= lost_rows(order))


@inlined
def row_width(gaps: Ints, order: Order) -> int:
    return gaps.size + max(degrees(order)) + 2


@hot
def clear_gaps(space: Workspace, order: Order, gaps: Ints) -> None:
    """Also leave in `spare` what differences and the AR polynomial make of a gap's regressor."""
    cells, reach = space.cells, degrees(order)[0] + lost_rows(order) + 1
    for i in range(gaps.size * row_width(gaps, order)):
        put(cells, space.covariance + i, every(0.0))
    for i in range(reach):
        put(cells, space.spare + i, get(cells, space.ar + i))
    integrate(cells, space.spare, reach, order)


@inlined
def follow_gaps(
    space: Workspace, order: Order, gaps: Ints, first: int, now: int, size: int, terms: Lanes
) -> int:
    """Filter row `now` of each regressor from the `first` on; return the first that has not faded.

    `terms` are the series' own error, its precision, and its weight in the likelihood.
    """
    cells, width = space.cells, row_width(gaps, order)
    reach, (own_error, precision, weight) = degrees(order)[0] + lost_rows(order), terms
    for j in range(first, gaps.size):
        row, age = space.covariance + j * width, now - gaps[j]
        if age < 0:
            break
        state = row + gaps.size + 1
        put(cells, state + size, every(0.0))
        error = (get(cells, space.spare + age) if age <= reach else every(0.0)) - get(cells, state)
        step, weighted, left = error * precision, error * weight, every(0.0)
        put(cells, space.shocks + j, error)
        put(cells, state - 1, fma(weighted, own_error, get(cells, state - 1)))
        for k in range(first, j + 1):
            put(cells, row + k, fma(weighted, get(cells, space.shocks + k), get(cells, row + k)))
        for i in range(size):
            put(cells, state + i, fma(get(cells, space.gain + i), step, get(cells, state + i + 1)))
        if j == first and age > reach and now % 16 == 0:
            for i in range(size):
                left += abs(get(cells, state + i))
            first += bits(left > _FADED) == 0
    return first


@hot
def explained_by_gaps(space: Workspace, order: Order, gaps: Ints) -> tuple[Lanes, Lanes]:
    """The sum of squares that the regressors explain, and the log-determinant of their products."""
    cells, width = space.cells, row_width(gaps, order)
    squares = logs = every(0.0)
    for j in range(gaps.size):
        row = space.covariance + j * width
        pivot, with_series = get(cells, row + j), get(cells, row + gaps.size)
        inverse = 1.0 / pivot
        squares = fma(with_series * inverse, with_series, squares)
        logs = logs + log(pivot)
        for i in range(j + 1, gaps.size):
            later = space.covariance + i * width
            put(cells, space.shocks + i, get(cells, later + j))
            share = -get(cells, later + j) * inverse
            put(cells, later + gaps.size, fma(share, with_series, get(cells, later + gaps.size)))
            for k in range(j + 1, i + 1):
                put(
                    cells,
                    later + k,
                    fma(share, get(cells, space.shocks + k), get(cells, later + k)),
                )
    return squares, logs
