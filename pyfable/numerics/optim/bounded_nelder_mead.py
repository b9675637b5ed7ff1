"""Nelder-Mead within a box, visiting the points that NLopt's ``LN_NELDERMEAD`` visits.

smooth caps the search at 40 evaluations per parameter, which often ends it short of the optimum,
so R's numbers need R's path. A search is a table of `rows`, with `counters`.
"""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, inlined, view

EVALUATIONS_PER_PARAMETER = 40
_VALUE_TOLERANCE, _RELATIVE_RADIUS, _ABSOLUTE_RADIUS = 1e-8, 1e-6, 1e-8

# A search's rows. The vertices come last. The final column holds the value of a row's point.
TRIAL, BEST, LOWER, UPPER, _STEP, _CENTROID, _REFLECTED, VERTICES = range(8)
# Its counters.
SIZE, _EVALUATIONS, _PHASE, _VERTEX, _LOW, _HIGH, _RUNNER_UP, COUNTERS = range(8)
_BUILDING, _REFLECTING, _EXPANDING, _CONTRACTING, _SHRINKING = range(5)


@hot
def begin(rows: Floats, counters: Ints, size: int) -> None:
    """Start from the first `size` entries of ``rows[TRIAL]``, given `LOWER` and `UPPER`."""
    for j in range(size):
        x, lower, upper = rows[TRIAL, j], rows[LOWER, j], rows[UPPER, j]
        step = (upper - lower) / 4
        if 0 < upper - x < step:
            step = 0.75 * (upper - x)
        if 0 < x - lower < step:
            step = 0.75 * (x - lower)
        if step == np.inf or step < 1e-307:
            step = x
        rows[_STEP, j] = step if step != 0 else 1.0
    rows[BEST, -1] = np.inf
    counters[SIZE] = size
    counters[_EVALUATIONS] = counters[_VERTEX] = 0
    counters[_PHASE] = _BUILDING


@inlined
def allow(counters: Ints, evaluations: int) -> None:
    """Give a search that has just begun another cap than the usual one."""
    counters[_EVALUATIONS] = EVALUATIONS_PER_PARAMETER * counters[SIZE] - evaluations


@hot
def advance(rows: Floats, counters: Ints, value: float) -> bool:
    """Take the trial point's value. Return whether there is another trial."""
    size, phase = counters[SIZE], counters[_PHASE]
    rows[TRIAL, -1] = value
    if value <= rows[BEST, -1]:
        _copy(rows, TRIAL, BEST, size)
    counters[_EVALUATIONS] += 1
    if counters[_EVALUATIONS] >= EVALUATIONS_PER_PARAMETER * size:
        return False

    low, high = counters[_LOW], counters[_HIGH]
    shrink_from = -1
    if phase == _BUILDING:
        vertex = counters[_VERTEX]
        _copy(rows, TRIAL, VERTICES + vertex, size)
        if vertex < size:
            counters[_VERTEX] += 1
            return _displace_best(rows, vertex, size)
    elif phase == _REFLECTING:
        if rows[low, -1] <= value < rows[counters[_RUNNER_UP], -1]:
            _copy(rows, TRIAL, high, size)
        else:
            _copy(rows, TRIAL, _REFLECTED, size)
            expands = value < rows[low, -1]
            counters[_PHASE] = _EXPANDING if expands else _CONTRACTING
            stretch = 2.0 if expands else 0.5 if value < rows[high, -1] else -0.5
            return _move(rows, _CENTROID, high, stretch, size)
    elif phase == _EXPANDING:
        _copy(rows, TRIAL if value < rows[_REFLECTED, -1] else _REFLECTED, high, size)
    elif phase == _CONTRACTING:
        if value < rows[_REFLECTED, -1] and value < rows[high, -1]:
            _copy(rows, TRIAL, high, size)
        else:
            shrink_from = VERTICES
    else:
        _copy(rows, TRIAL, counters[_VERTEX], size)
        shrink_from = counters[_VERTEX] + 1

    if shrink_from == low:
        shrink_from += 1
    if 0 <= shrink_from <= VERTICES + size:
        counters[_PHASE], counters[_VERTEX] = _SHRINKING, shrink_from
        return _move(rows, low, shrink_from, -0.5, size)
    return _reflect_worst(rows, counters)


@view
def trial(rows: Floats) -> Floats:
    return rows[TRIAL]


@view
def best(rows: Floats) -> Floats:
    return rows[BEST]


@inlined
def lowest(rows: Floats) -> float:
    return rows[BEST, -1]


@inlined
def _copy(rows: Floats, source: int, target: int, size: int) -> None:
    for j in range(size):
        rows[target, j] = rows[source, j]
    rows[target, -1] = rows[source, -1]


@inlined
def _coincide(x: float, y: float) -> bool:
    return abs(x - y) <= 1e-13 * (abs(x) + abs(y))


@hot
def _displace_best(rows: Floats, j: int, size: int) -> bool:
    """The next vertex of the first simplex: one coordinate of the best point so far, moved."""
    _copy(rows, BEST, TRIAL, size)
    x = rows[BEST, j]
    lower = rows[LOWER, j]
    upper = rows[UPPER, j]
    reach = abs(rows[_STEP, j])
    moved = x + rows[_STEP, j]
    if moved > upper:
        moved = upper if upper - x > 0.1 * reach else x - reach
    if moved < lower:
        moved = lower if x - lower > 0.1 * reach else x + reach
    rows[TRIAL, j] = moved
    return not _coincide(moved, x)


@hot
def _move(rows: Floats, pivot: int, source: int, stretch: float, size: int) -> bool:
    """Try ``pivot + stretch * (pivot - source)``, clipped, unless that goes nowhere new."""
    at_pivot = at_source = True
    for j in range(size):
        x = rows[pivot, j] + stretch * (rows[pivot, j] - rows[source, j])
        x = min(max(x, rows[LOWER, j]), rows[UPPER, j])
        at_pivot &= _coincide(x, rows[pivot, j])
        at_source &= _coincide(x, rows[source, j])
        rows[TRIAL, j] = x
    return not (at_pivot or at_source)


@hot
def _reflect_worst(rows: Floats, counters: Ints) -> bool:
    """Start an iteration, unless the simplex has converged. Of tied vertices the later is worse."""
    size = counters[SIZE]
    end = VERTICES + size + 1
    low = high = runner_up = VERTICES
    for i in range(VERTICES + 1, end):
        if rows[i, -1] < rows[low, -1]:
            low = i
        if rows[i, -1] >= rows[high, -1]:
            runner_up, high = high, i
        elif runner_up == high or rows[i, -1] >= rows[runner_up, -1]:
            runner_up = i
    least, most = rows[low, -1], rows[high, -1]
    if most == least or most - least < _VALUE_TOLERANCE * (abs(most) + abs(least)) * 0.5:
        return False

    share = 1.0 / size
    norm = radii = widest = 0.0
    for j in range(size):
        total = radius = 0.0
        for i in range(VERTICES, end):
            total += 0.0 if i == high else rows[i, j]
        centre = rows[_CENTROID, j] = total * share
        for i in range(VERTICES, end):
            radius = max(radius, abs(rows[i, j] - centre))
        norm = norm + abs(centre)
        radii = radii + radius
        widest = max(widest, radius)
    if radii < _RELATIVE_RADIUS * norm or widest < _ABSOLUTE_RADIUS:
        return False

    counters[_LOW], counters[_HIGH], counters[_RUNNER_UP] = low, high, runner_up
    counters[_PHASE] = _REFLECTING
    return _move(rows, _CENTROID, high, 1.0, size)
