"""The variable-metric minimiser of Nash (1990, algorithm 21), on the path that R's `optim` takes.

A trial is some batches of eight points, as (batch, coordinate, lane).

Gradients are central differences. Their points seldom fill whole batches, so the odd ones travel
with the line search, on the guess that its first step will be taken.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, inlined, routine, view

WIDTH = 8
DIFFERENCE_STEP = 1e-3
RELATIVE_TOLERANCE = 2.0**-26
SHRINKAGE = 0.2
SUFFICIENT_DECREASE = 1e-4

CONVERGED, OUT_OF_ITERATIONS, NOT_FINITE = range(3)
# Entries of `counts`. KNOWN is how many of the next gradient's points are already evaluated.
_BATCHES, OUTCOME, _PHASE, _GRADIENTS, _RESTARTED_AT, _KNOWN, _LIMIT = range(7)
# Entries of `numbers`.
_MINIMUM, _SLOPE, _STEP, _TOLERANCE = range(4)
# Rows of `vectors`.
_BEST, _GRADIENT, _DIRECTION, _CHANGE, _IMAGE = range(5)
_STARTING, _STEPPING, _DIFFERENCING = range(3)


class Search(NamedTuple):
    points: Floats  # (batch, coordinate, lane)
    values: Floats
    around: Floats  # the function a small step above and below the best point, by coordinate
    vectors: Floats
    inverse_hessian: Floats
    numbers: Floats
    counts: Ints


@routine
def begin(x: Floats, iterations: int, tolerance: float) -> Search:
    """Ask for the function and its gradient at a starting point."""
    k = x.size
    batches = 2 * k // WIDTH + 1
    search = Search(
        np.empty((batches, k, WIDTH)),
        np.empty(batches * WIDTH),
        np.empty(2 * k),
        np.empty((5, k)),
        np.empty((k, k)),
        np.empty(4),
        np.zeros(7, np.int64),
    )
    for i in range(k):
        search.vectors[_BEST, i] = x[i]
    search.counts[_LIMIT], search.numbers[_TOLERANCE] = iterations, tolerance
    _ask_for_gradient(search, batches)
    return search


@inlined
def advance(search: Search) -> bool:
    """Take the trial's `values`. Return whether there is another trial."""
    _iterate(search)
    return search.counts[_BATCHES] > 0


@view
def trial(search: Search) -> Floats:
    return search.points[: search.counts[_BATCHES]]


@view
def best(search: Search) -> Floats:
    return search.vectors[_BEST]


@inlined
def lowest(search: Search) -> float:
    return search.numbers[_MINIMUM]


@hot
def _iterate(search: Search) -> None:
    """Take in the values that were asked for, and ask for more unless the search is over."""
    counts, numbers, k = search.counts, search.numbers, search.vectors.shape[1]
    moved = True
    if counts[_PHASE] == _STEPPING:
        settled, moved = _take_step(search)
        if not settled:
            _ask_for_steps(search)
            return
        missing = 2 * k - counts[_KNOWN]
        if moved and missing > 0:
            counts[_PHASE] = _DIFFERENCING
            _ask_for_gradient(search, (missing + WIDTH - 1) // WIDTH)
            return
    else:
        for j in range(counts[_KNOWN], 2 * k):
            search.around[j] = search.values[j - counts[_KNOWN]]
    counts[_BATCHES] = 0

    if counts[_PHASE] == _STARTING:
        numbers[_MINIMUM] = search.values[2 * k]
        if not np.isfinite(numbers[_MINIMUM]):
            counts[OUTCOME] = NOT_FINITE
            return
        if k == 0 or counts[_LIMIT] == 0:
            return
    if moved and not _learn_curvature(search):
        counts[OUTCOME] = NOT_FINITE
        return
    if counts[_GRADIENTS] >= counts[_LIMIT]:
        counts[OUTCOME] = OUT_OF_ITERATIONS
        return

    # A dead end is final only if it was met going straight downhill.
    while not (moved and _aim(search)):
        if counts[_RESTARTED_AT] == counts[_GRADIENTS]:
            return
        counts[_RESTARTED_AT], moved = counts[_GRADIENTS], True
    counts[_PHASE], counts[_KNOWN], numbers[_STEP] = _STEPPING, 2 * k % WIDTH, 1.0
    _ask_for_steps(search)


@hot
def _ask_for_gradient(search: Search, batches: int) -> None:
    """Lanes beyond the gradient's points hold the best point itself."""
    k, known = search.vectors.shape[1], search.counts[_KNOWN]
    for batch in range(batches):
        for i in range(k):
            for slot in range(WIDTH):
                search.points[batch, i, slot] = search.vectors[_BEST, i]
    for j in range(known, 2 * k):
        search.points[(j - known) // WIDTH, j // 2, (j - known) % WIDTH] += _nudge(j)
    search.counts[_BATCHES] = batches


@inlined
def _nudge(point: int) -> float:
    return -DIFFERENCE_STEP if point % 2 else DIFFERENCE_STEP


@hot
def _ask_for_steps(search: Search) -> None:
    """The first gradient points of the next step, then that step and ever shorter ones."""
    vectors, step, known = search.vectors, search.numbers[_STEP], search.counts[_KNOWN]
    for slot in range(WIDTH):
        for i in range(vectors.shape[1]):
            search.points[0, i, slot] = vectors[_BEST, i] + step * vectors[_DIRECTION, i]
        if slot < known:
            search.points[0, slot // 2, slot] += _nudge(slot)
        else:
            step *= SHRINKAGE
    search.counts[_BATCHES] = 1


@hot
def _take_step(search: Search) -> tuple[bool, bool]:
    """Move by the longest acceptable step: is the line search over, and did it make progress?"""
    numbers, point, known = search.numbers, search.vectors[_BEST], search.counts[_KNOWN]
    before, tolerance = numbers[_MINIMUM], numbers[_TOLERANCE]
    for slot in range(known, WIDTH):
        distinct = False
        for i in range(point.size):
            distinct |= 10 + point[i] != 10 + search.points[0, i, slot]
        if not distinct:
            return True, False
        value = search.values[slot]
        if -np.inf < value <= before + numbers[_SLOPE] * numbers[_STEP] * SUFFICIENT_DECREASE:
            for i in range(point.size):
                point[i] = search.points[0, i, slot]
            for j in range(search.counts[_KNOWN]):
                search.around[j] = search.values[j]
            numbers[_MINIMUM] = value
            return True, abs(value - before) > tolerance * (abs(before) + tolerance)
        numbers[_STEP] *= SHRINKAGE
        search.counts[_KNOWN] = 0
    return numbers[_STEP] == 0, False


@hot
def _learn_curvature(search: Search) -> bool:
    """Form the new gradient and apply the BFGS update. False if the gradient is not finite."""
    counts, vectors, inverse = search.counts, search.vectors, search.inverse_hessian
    k = vectors.shape[1]
    move, change, image = vectors[_DIRECTION], vectors[_CHANGE], vectors[_IMAGE]
    counts[_GRADIENTS] += 1
    for i in range(k):
        slope = (search.around[2 * i] - search.around[2 * i + 1]) / (2 * DIFFERENCE_STEP)
        if not np.isfinite(slope):
            return False
        change[i], vectors[_GRADIENT, i] = slope - vectors[_GRADIENT, i], slope

    curvature = 0.0
    if counts[_PHASE] != _STARTING:
        for i in range(k):
            move[i] *= search.numbers[_STEP]
            curvature += move[i] * change[i]
    if not curvature > 0 or counts[_GRADIENTS] - counts[_RESTARTED_AT] > 2 * k:
        counts[_RESTARTED_AT] = counts[_GRADIENTS]
        return True
    stretch = 0.0
    for i in range(k):
        total = 0.0
        for j in range(k):
            total += inverse[i, j] * change[j]
        image[i] = total
        stretch += total * change[i]
    stretch = 1 + stretch / curvature
    for i in range(k):
        for j in range(i + 1):
            term = stretch * move[i] * move[j] - move[j] * image[i] - move[i] * image[j]
            inverse[i, j] += term / curvature
            inverse[j, i] = inverse[i, j]
    return True


@hot
def _aim(search: Search) -> bool:
    """Choose the quasi-Newton direction. False if it does not lead downhill."""
    vectors, inverse, k = search.vectors, search.inverse_hessian, search.vectors.shape[1]
    restarted = search.counts[_RESTARTED_AT] == search.counts[_GRADIENTS]
    slope = 0.0
    for i in range(k):
        total = 0.0
        for j in range(k):
            if restarted:
                inverse[i, j] = i == j
            total -= inverse[i, j] * vectors[_GRADIENT, j]
        vectors[_DIRECTION, i] = total
        slope += total * vectors[_GRADIENT, i]
    search.numbers[_SLOPE] = slope
    return slope < 0
