"""The L-BFGS-B of Byrd, Lu, Nocedal and Zhu (1995), on the path that R's ``optim`` takes.

scipy has the revision of 2011, which projects the step where this one shortens it, and so leaves
R's path on some series. It is for a few parameters, each bounded on both sides, so the Hessian is
a plain matrix.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.numerics.jit import hot, inlined, kernel, routine, view
from pyfable.numerics.optim.line_search import LINE_SIZE, STEP, TRIALS, advance_line, begin_line

EPSILON = float(np.finfo(np.float64).eps)
DIFFERENCE_STEP = 1e-3
LEAST_GAIN = 1e7 * EPSILON
MEMORY = 5
MOST_TRIALS = 20

# Rows of `vectors`. _FREE marks the coordinates that the target leaves off their bounds.
_BEST, _LOWER, _UPPER, _GRADIENT, _LATEST_GRADIENT, _TARGET, _DIRECTION, _FREE, _WORK = range(9)
_ITERATIONS, _LIMIT, _PAIRS = range(3)


class Search(NamedTuple):
    points: Floats  # the trial, then a small step above and below it along each coordinate
    values: Floats
    vectors: Floats
    pairs: Floats  # the latest steps and the gradient's changes over them, oldest first
    hessian: Floats
    line: Floats
    lowest: Floats  # one number: the value at the best point
    counts: Ints


@routine
def begin(start: Floats, lower: Floats, upper: Floats, iterations: int) -> Search:
    search = _one(_allocate(1, start.size), 0)
    _start(search, start, lower, upper, iterations)
    return search


@routine
def _allocate(count: int, k: int) -> Search:
    """Many searches in one record, whose arrays have a first axis more."""
    return Search(
        np.empty((count, 2 * k + 1, k)),
        np.empty((count, 2 * k + 1)),
        np.zeros((count, _WORK + 1, k)),
        np.zeros((count, MEMORY, 2, k)),
        np.empty((count, k, k)),
        np.zeros((count, LINE_SIZE)),
        np.full((count, 1), np.nan),
        np.zeros((count, 3), np.int64),
    )


@routine
def _one(many: Search, i: int) -> Search:
    return Search(
        many.points[i],
        many.values[i],
        many.vectors[i],
        many.pairs[i],
        many.hessian[i],
        many.line[i],
        many.lowest[i],
        many.counts[i],
    )


@hot
def _start(search: Search, start: Floats, lower: Floats, upper: Floats, iterations: int) -> None:
    vectors = search.vectors
    for i in range(start.size):
        vectors[_LOWER, i], vectors[_UPPER, i] = lower[i], upper[i]
        vectors[_BEST, i] = vectors[_TARGET, i] = min(max(start[i], lower[i]), upper[i])
    search.counts[_LIMIT], search.line[STEP] = iterations, 1.0
    _ask(search)


@view
def trial(search: Search) -> Floats:
    return search.points


@view
def best(search: Search) -> Floats:
    return search.vectors[_BEST]


@inlined
def lowest(search: Search) -> float:
    return search.lowest[0]


@hot
def _ask(search: Search) -> None:
    """R's gradient is a coarse central difference, cut short at the bounds."""
    vectors, points, step = search.vectors, search.points, search.line[STEP]
    for i in range(points.shape[1]):
        x = vectors[_TARGET, i] if step == 1 else vectors[_BEST, i] + step * vectors[_DIRECTION, i]
        for j in range(len(points)):
            points[j, i] = x
        points[2 * i + 1, i] = min(x + DIFFERENCE_STEP, vectors[_UPPER, i])
        points[2 * i + 2, i] = max(x - DIFFERENCE_STEP, vectors[_LOWER, i])


@hot
def advance(search: Search) -> bool:
    """Take the function's `values` at the `points`. Return whether there are more to try."""
    vectors, values, counts = search.vectors, search.values, search.counts
    latest = vectors[_LATEST_GRADIENT]
    for i in range(latest.size):
        width = search.points[2 * i + 1, i] - search.points[2 * i + 2, i]
        latest[i] = (values[2 * i + 1] - values[2 * i + 2]) / width if width > 0 else 0.0
        if not np.isfinite(latest[i] + values[0]):
            return False
    before = search.lowest[0]
    if np.isnan(before):
        _move(search)
    elif not advance_line(search.line, values[0], _dot(latest, vectors[_DIRECTION])):
        _remember(search)
        _move(search)
        counts[_ITERATIONS] += 1
        scale = max(abs(before), abs(values[0]), 1.0)
        if before - values[0] <= LEAST_GAIN * scale or counts[_ITERATIONS] > counts[_LIMIT]:
            return False
    elif search.line[TRIALS] < MOST_TRIALS:
        _ask(search)
        return True
    elif counts[_PAIRS] == 0:
        return False
    else:
        counts[_PAIRS] = 0

    while not _aim(search):  # a model that points uphill is forgotten
        if counts[_PAIRS] == 0:
            return False
        counts[_PAIRS] = 0
    _ask(search)
    return True


@hot
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@hot
def _move(search: Search) -> None:
    vectors = search.vectors
    search.lowest[0] = search.values[0]
    for i in range(vectors.shape[1]):
        vectors[_BEST, i] = min(max(search.points[0, i], vectors[_LOWER, i]), vectors[_UPPER, i])
        vectors[_GRADIENT, i] = vectors[_LATEST_GRADIENT, i]


@hot
def _remember(search: Search) -> None:
    """Keep the step just taken, if the function curved upwards along it."""
    vectors, pairs, count = search.vectors, search.pairs, search.counts[_PAIRS]
    slope = _dot(vectors[_GRADIENT], vectors[_DIRECTION])
    if not _dot(vectors[_LATEST_GRADIENT], vectors[_DIRECTION]) - slope > -EPSILON * slope:
        return
    place = min(count, MEMORY - 1)
    for i in range(vectors.shape[1]):
        for j in range(place if count == MEMORY else 0):
            pairs[j, 0, i], pairs[j, 1, i] = pairs[j + 1, 0, i], pairs[j + 1, 1, i]
        pairs[place, 0, i] = search.line[STEP] * vectors[_DIRECTION, i]
        pairs[place, 1, i] = vectors[_LATEST_GRADIENT, i] - vectors[_GRADIENT, i]
    search.counts[_PAIRS] = place + 1


@hot
def _aim(search: Search) -> bool:
    """Start a line search towards the quadratic model's minimum, if that is downhill."""
    vectors = search.vectors
    _build_hessian(search.pairs[: search.counts[_PAIRS]], search.hessian, vectors[_WORK])
    _descend(vectors, search.hessian)
    if search.counts[_PAIRS]:
        _refine(vectors, search.hessian)
    for i in range(vectors.shape[1]):
        vectors[_DIRECTION, i] = vectors[_TARGET, i] - vectors[_BEST, i]
    slope = _dot(vectors[_GRADIENT], vectors[_DIRECTION])
    longest = min(_first_bound(vectors, _BEST)[0], 1e10) if search.counts[_ITERATIONS] else 1.0
    begin_line(search.line, search.lowest[0], slope, longest)
    return slope < 0


@hot
def _build_hessian(pairs: Floats, hessian: Floats, bent: Floats) -> None:
    k, scale = bent.size, 1.0
    if len(pairs):
        scale = _dot(pairs[-1, 1], pairs[-1, 1]) / _dot(pairs[-1, 0], pairs[-1, 1])
    for i in range(k):
        for j in range(k):
            hessian[i, j] = scale * (i == j)
    for pair in range(len(pairs)):
        step, change = pairs[pair, 0], pairs[pair, 1]
        for i in range(k):
            bent[i] = _dot(hessian[i], step)
        seen, assumed = _dot(step, change), _dot(step, bent)
        for i in range(k):
            for j in range(k):
                hessian[i, j] += change[i] * (change[j] / seen) - bent[i] * (bent[j] / assumed)


@hot
def _first_bound(vectors: Floats, origin: int) -> tuple[float, int]:
    """The multiple of the direction at which a coordinate first meets its bound, and which."""
    room, first = np.inf, -1
    for i in range(vectors.shape[1]):
        speed = vectors[_DIRECTION, i]
        gap = vectors[_UPPER if speed > 0 else _LOWER, i] - vectors[origin, i]
        if speed != 0 and max(gap / speed, 0.0) < room:
            room, first = max(gap / speed, 0.0), i
    return room, first


@hot
def _travel(vectors: Floats, distance: float) -> bool:
    """Move the target along the direction. Return whether a bound cut the move short."""
    room, first = _first_bound(vectors, _TARGET)
    for i in range(vectors.shape[1]):
        vectors[_TARGET, i] += min(distance, room) * vectors[_DIRECTION, i]
    if first < 0 or distance < room:
        return False
    vectors[_TARGET, first] = vectors[_UPPER if vectors[_DIRECTION, first] > 0 else _LOWER, first]
    vectors[_DIRECTION, first] = vectors[_FREE, first] = 0.0
    return True


@hot
def _model_gradient(vectors: Floats, hessian: Floats, gradient: Floats) -> None:
    """The quadratic model's gradient at the target."""
    for i in range(gradient.size):
        gradient[i] = vectors[_GRADIENT, i]
        for j in range(gradient.size):
            gradient[i] += hessian[i, j] * (vectors[_TARGET, j] - vectors[_BEST, j])


@hot
def _descend(vectors: Floats, hessian: Floats) -> None:
    """Find the first minimum along the steepest descent, which bends at each bound it meets."""
    direction = vectors[_DIRECTION]
    for i in range(direction.size):
        x, slope = vectors[_BEST, i], vectors[_GRADIENT, i]
        held = (x <= vectors[_LOWER, i] and slope >= 0) or (x >= vectors[_UPPER, i] and slope <= 0)
        vectors[_TARGET, i], vectors[_FREE, i], direction[i] = x, not held, 0.0 if held else -slope
    while True:
        _model_gradient(vectors, hessian, vectors[_WORK])
        slope, curvature = _dot(direction, vectors[_WORK]), 0.0
        for i in range(direction.size):
            curvature += direction[i] * _dot(hessian[i], direction)
        if not (slope < 0 and curvature > 0 and _travel(vectors, -slope / curvature)):
            return


@hot
def _refine(vectors: Floats, hessian: Floats) -> None:
    """Take a Newton step in the free coordinates, as far as the first bound. Spoils `hessian`."""
    gradient, free, newton = vectors[_WORK], vectors[_FREE], vectors[_DIRECTION]
    _model_gradient(vectors, hessian, gradient)
    k = free.size
    for i in range(k):
        if free[i] and not hessian[i, i] > 0:
            return
        for below in range(i + 1, k if free[i] else 0):
            share = hessian[below, i] / hessian[i, i]
            gradient[below] -= share * gradient[i]
            for j in range(i, k):
                hessian[below, j] -= share * hessian[i, j]
    for i in range(k - 1, -1, -1):
        rest = -gradient[i] - _dot(hessian[i, i + 1 :], newton[i + 1 :])
        newton[i] = rest / hessian[i, i] if free[i] else 0.0
    _travel(vectors, 1.0)


@kernel
def _begin_all(starts: Floats, lower: Floats, upper: Floats, iterations: int) -> Search:
    searches = _allocate(len(starts), lower.size)
    for i in range(len(starts)):
        _start(_one(searches, i), starts[i], lower, upper, iterations)
    return searches


@kernel
def _advance_all(searches: Search, going: Bools) -> None:
    for i in range(going.size):
        going[i] = going[i] and advance(_one(searches, i))


def minimise(
    objective: Callable[[Floats, Bools], Floats],
    starts: Floats,
    lower: Floats,
    upper: Floats,
    iterations: int = 100,
) -> tuple[Floats, Floats]:
    """Run a search from each row of `starts`; return their minima and the values there.

    `objective` takes points, as (searches, points, coordinates), and which searches are still
    going. It gives a value for each point.

    >>> squares = lambda points, going: ((points - [0.25, 3]) ** 2).sum(axis=2)
    >>> minimise(squares, np.full((1, 2), 0.5), np.zeros(2), np.ones(2))[0].round(6)
    array([[0.25, 1.  ]])
    """
    searches = _begin_all(np.ascontiguousarray(starts), lower, upper, iterations)
    going = np.ones(len(starts), np.bool_)
    while going.any():
        searches.values[:] = objective(searches.points, going)
        _advance_all(searches, going)
    return searches.vectors[:, _BEST].copy(), searches.lowest[:, 0]
