"""Nash's variant of Nelder-Mead, which R's ``optim`` uses, as a state machine.

R often stops at its cap on evaluations, short of the optimum, so R's numbers need R's path. That
path depends only on comparisons of objective values, and on the rules for ties kept here.

A search is a `SEARCH` record, with its vectors in a work array that many searches may share.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import compilable, hot, inlined, view
from pyfable.numerics.lanes import bits, broadcast, fma, lane, load, select, store, swap_lanes
from pyfable.numerics.products import sum_of

R_TOLERANCE = 2.0**-26  # the square root of the machine epsilon
INFEASIBLE = 1e35  # the worth of a point whose value is not finite

BLOCK = 8  # coordinates handled at once
STARTING, MEASURING, REFLECTED, ADJUSTED = range(4)
# What follows a value: a new trial is ready, an iteration must start, or the search is over.
OFFERED, ITERATING, OVER = range(3)

Search = Any
SEARCH = np.dtype(
    # Positions in the work array of rows that are `stride` long: the trial point, the sum of all
    # vertices but the worst, the vertices' values, and the first of the n + 1 vertices.
    [(row, np.uint64) for row in ("trial", "others", "values", "vertices", "stride")]
    + [
        (name, np.uint64)
        for name in ("n", "best", "ranked_best", "worst", "returning", "measuring")
    ]
    + [(name, np.int64) for name in ("phase", "improved", "budget", "until_resum")]
    + [(name, np.float64) for name in ("lowest", "tolerance", "size", "one_nth")],
    align=True,
)
# Unsigned positions spare numba's check for negative indices.
at = np.uint64


@compilable
def _stride(n: int) -> int:
    return (n // BLOCK + 1) * BLOCK


@compilable
def work_size(n: int) -> int:
    """The doubles that a search in `n` dimensions needs."""
    return (n + 4) * _stride(n)


@hot
def begin(
    search: Search, work: Floats, base: int, start: Floats, max_evaluations: int, tolerance: float
) -> None:
    """Set up a search in `work` from position `base`. Its first trial is `start`."""
    n, stride = start.size, _stride(start.size)
    for position in range(base, base + work_size(n)):
        work[position] = 0.0
    search.n, search.stride, search.one_nth = n, stride, 1 / n
    search.trial, search.others = base, base + stride
    search.values, search.vertices = base + 2 * stride, base + 3 * stride
    search.phase, search.best = STARTING, 0
    search.budget, search.tolerance = max_evaluations, tolerance
    for padding in range(n + 1, stride):
        work[base + 2 * stride + padding] = -np.inf

    # One step for every coordinate, however their scales differ.
    step = 0.0
    for i in range(n):
        work[base + i] = start[i]
        step = max(step, 0.1 * abs(start[i]))
    step = step if step > 0 else 0.1
    for vertex in range(n + 1):
        for i in range(n):
            displacement = step if i == vertex - 1 else 0.0
            work[base + (3 + vertex) * stride + i] = start[i] + displacement
    search.size = 10 * step * n  # R's measure of the first simplex, which a shrink must beat


@inlined
def advance(search: Search, work: Floats, value: float) -> bool:
    """Take the trial's value and set the next trial. False once the search is over.

    Many searches run faster if all of them take each of the three stages in turn.
    """
    outcome = tell(search, work, value)
    if outcome != ITERATING:
        return outcome == OFFERED
    if not rank(search, work):
        return False
    reflect(search, work)
    return True


@inlined
def tell(search: Search, work: Floats, value: float) -> int:
    """Take the trial's value, and say what follows."""
    search.budget -= 1
    if search.phase < REFLECTED:
        return _tell_vertex(search, work, value)
    value = value if abs(value) < np.inf else INFEASIBLE

    # Each iteration tries two points, and either replaces the worst vertex if it is better.
    trial_row = search.trial
    others_row = search.others
    worst_row = _row(search, search.worst)
    slot, stride = search.values + search.worst, search.stride
    accepted, leads = value < work[slot], value < search.lowest
    work[slot] = value if accepted else work[slot]
    # Arithmetic, since the processor could not predict a branch.
    kept_row = worst_row - at(accepted) * (worst_row - trial_row)
    search.best += at(leads) * (search.worst - search.best)
    search.lowest = min(value, search.lowest)

    if search.phase == REFLECTED:
        # Expand after a new best; otherwise contract, even if the reflection was accepted.
        reach = 0.5 + 1.5 * leads
        pull = (1 - reach) * search.one_nth
        for i in range(at(0), stride, at(BLOCK)):
            kept = load(work, kept_row + i, BLOCK)
            store(work, worst_row + i, kept)
            store(work, trial_row + i, fma(reach, kept, pull * load(work, others_row + i, BLOCK)))
        search.phase, search.improved = ADJUSTED, accepted
        return OFFERED

    if accepted + search.improved == 0:
        return _shrink(search, work)
    for i in range(at(0), stride, at(BLOCK)):
        store(work, worst_row + i, load(work, kept_row + i, BLOCK))
    return ITERATING


@view
def trial(search: Search, work: Floats) -> Floats:
    return work[search.trial : search.trial + search.n]


@view
def best(search: Search, work: Floats) -> Floats:
    """Once the search is over, the best point lies in the trial's place."""
    return trial(search, work)


@inlined
def lowest(search: Search) -> float:
    return search.lowest


@inlined
def _row(search: Search, vertex: Any) -> Any:
    return search.vertices + at(vertex) * search.stride


@inlined
def rank(search: Search, work: Floats) -> bool:
    """Start an iteration by finding the worst vertex. False if the search is over."""
    search.returning = search.worst
    search.worst, highest = _first_highest(work, search.values, search.stride)
    if (search.budget < 0) | (highest <= search.lowest + search.tolerance):
        _finish(search, work)
        return False
    search.ranked_best = search.best
    return True


@inlined
def reflect(search: Search, work: Floats) -> None:
    """Offer the worst vertex's reflection through the centre of the others."""
    search.until_resum -= 1
    if search.until_resum < 0:
        _sum_others(search, work)
    trial_row = search.trial
    others_row = search.others
    twice_one_nth = 2 * search.one_nth
    worst_row, returning_row = _row(search, search.worst), _row(search, search.returning)
    for i in range(at(0), search.stride, at(BLOCK)):
        worst = load(work, worst_row + i, BLOCK)
        change = load(work, returning_row + i, BLOCK) - worst
        others = load(work, others_row + i, BLOCK) + change
        store(work, others_row + i, others)
        store(work, trial_row + i, fma(twice_one_nth, others, -worst))
    search.phase = REFLECTED


@inlined
def _first_highest(work: Floats, row: Any, length: Any) -> tuple[Any, float]:
    highest = broadcast(-np.inf, BLOCK)
    for i in range(at(0), length, at(BLOCK)):
        highest = _larger(highest, load(work, row + i, BLOCK))
    highest = _larger(highest, swap_lanes(highest, 4))
    highest = _larger(highest, swap_lanes(highest, 2))
    highest = _larger(highest, swap_lanes(highest, 1))
    first = i = length
    while i:
        i -= at(BLOCK)
        found = bits(load(work, row + i, BLOCK) == highest)
        first = i + at(trailing_zeros(found)) if found else first
    return first, lane(highest, 0)


@inlined
def _larger(x: Any, y: Any) -> Any:
    return select(x > y, x, y)


@hot
def _sum_others(search: Search, work: Floats) -> None:
    """Add the vertices up afresh: a running sum keeps the rounding of the first, huge simplex."""
    search.until_resum, search.returning = max(16, np.int64(search.n)), search.worst
    for i in range(at(0), search.stride, at(BLOCK)):
        total = -load(work, _row(search, search.worst) + i, BLOCK)
        for vertex in range(search.n + at(1)):
            total += load(work, _row(search, vertex) + i, BLOCK)
        store(work, search.others + i, total)


@hot
def _shrink(search: Search, work: Floats) -> int:
    """Halve the simplex towards its best vertex, and measure the others again."""
    sizes = broadcast(0.0, BLOCK)
    for i in range(at(0), search.stride, at(BLOCK)):
        best = load(work, _row(search, search.best) + i, BLOCK)
        for vertex in range(search.n + at(1)):
            position = _row(search, vertex) + i
            halfway = 0.5 * (load(work, position, BLOCK) - best) + best
            store(work, position, halfway)
            sizes += abs(halfway - best)
    size = sum_of(sizes)
    if size >= search.size or search.budget < 0:
        _finish(search, work)
        return OVER
    search.size = size
    return _measure_from(search, work, at(0))


@hot
def _tell_vertex(search: Search, work: Floats, value: float) -> int:
    finite = abs(value) < np.inf
    if search.phase == STARTING:
        search.lowest = work[search.values] = value if finite else np.nan
        search.tolerance *= abs(value) + search.tolerance
        return _measure_from(search, work, at(0)) if finite else OVER
    work[search.values + search.measuring] = value if finite else INFEASIBLE
    return _measure_from(search, work, search.measuring + at(1))


@hot
def _measure_from(search: Search, work: Floats, vertex: Any) -> int:
    """Offer the next vertex that has no value; when all have one, start an iteration."""
    search.phase, search.measuring = MEASURING, vertex + at(vertex == search.best)
    if search.measuring <= search.n:
        _offer(search, work, search.measuring)
        return OFFERED
    for candidate in range(search.n + at(1)):
        if work[search.values + candidate] < search.lowest:
            search.best, search.lowest = candidate, work[search.values + candidate]
    # R looks at its cap only between iterations, so the one after a shrink always runs.
    search.budget, search.until_resum = max(search.budget, 0), 0
    return ITERATING


@inlined
def _offer(search: Search, work: Floats, vertex: Any) -> None:
    for i in range(at(0), search.stride, at(BLOCK)):
        store(work, search.trial + i, load(work, _row(search, vertex) + i, BLOCK))


@hot
def _finish(search: Search, work: Floats) -> None:
    # R ranks the vertices before its cap is checked, not after, so at the cap it overlooks a
    # new best found in the last iteration.
    if search.budget < 0:
        search.best = search.ranked_best
        search.lowest = work[search.values + search.best]
    _offer(search, work, search.best)
