"""The recursion of CES, and its estimation. With an error e, each pair of states moves as

    level'     = level + (a1 - 1) * potential + (a0 - a1) * e
    potential' = level + (1 - a0) * potential + (a0 + a1) * e

and the fitted value is the sum of the two pairs' levels.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.ces.layout import (
    A0,
    A1,
    B0,
    B1,
    FULL,
    LEVEL,
    NONE,
    PARAMETER_COUNTS,
    PARTIAL,
    POTENTIAL,
    SEASONS,
    SIMPLE,
)
from pyfable.models.es.kernels.losses import RESOLUTION
from pyfable.models.es.kernels.seeds import seasons_about_line
from pyfable.models.es.layout import UNUSABLE
from pyfable.numerics.jit import compilable, hot, inlined, kernel
from pyfable.numerics.lanes import fma
from pyfable.numerics.optim import bounded_nelder_mead as simplex
from pyfable.numerics.optim.bounded_nelder_mead import LOWER, TRIAL, UPPER

# R's first search is by BOBYQA, whose path rounding decides. Its second is this Nelder-Mead.
_SEARCHES = 3


class Pair(NamedTuple):
    """How a level and its potential move."""

    from_level: float
    to_level: float
    to_potential: float
    level_gain: float
    potential_gain: float


class Jobs(NamedTuple):
    """A row per job. Each series starts with an observed value."""

    starts: Ints
    lengths: Ints
    kinds: Ints
    points: Floats


@inlined
def _complex_pair(real: float, imaginary: float) -> Pair:
    return Pair(1.0, imaginary - 1, 1 - real, real - imaginary, real + imaginary)


@inlined
def _pairs(point: Floats, kind: int) -> tuple[Pair, Pair]:
    """The plain pair and the seasonal one. One that the model lacks stays at zero."""
    first = _complex_pair(point[A0], point[A1])
    idle = Pair(0.0, 0.0, 0.0, 0.0, 0.0)
    if kind == PARTIAL:
        return first, Pair(0.0, 0.0, 0.0, point[B0], 0.0)
    if kind == FULL:
        return first, _complex_pair(point[B0], point[B1])
    return (idle, first) if kind == SIMPLE else (first, idle)


@inlined
def _move(pair: Pair, level: float, potential: float, error: float) -> tuple[float, float]:
    return (
        fma(pair.level_gain, error, fma(pair.to_level, potential, level)),
        fma(pair.potential_gain, error, fma(pair.to_potential, potential, pair.from_level * level)),
    )


@hot
def _run(y: Floats, point: Floats, kind: int, backward: bool, history: Floats) -> float:
    """Filter the point's states through the values. Return the squared errors."""
    plain, seasonal = _pairs(point, kind)
    level, potential, squares = point[LEVEL], point[POTENTIAL], 0.0
    period = (point.size - SEASONS) // 2
    t, stride = (y.size - 1, -1) if backward else (0, 1)
    slot = t % period
    for _ in range(y.size):
        at = SEASONS + 2 * slot
        fitted = level + point[at]
        error = 0.0 if math.isnan(y[t]) else y[t] - point[at] - level
        level, potential = _move(plain, level, potential, error)
        point[at], point[at + 1] = _move(seasonal, point[at], point[at + 1], error)
        squares += error * error
        if history.size:
            for row, value in enumerate((fitted, level, potential, point[at], point[at + 1])):
                history[row, t] = value
        t, slot = t + stride, slot + stride
        slot = 0 if slot == period else period - 1 if slot < 0 else slot
    point[LEVEL], point[POTENTIAL] = level, potential
    return squares


@hot
def _backcast(y: Floats, point: Floats, kind: int, nothing: Floats) -> None:
    """Run to the end and back, and then one cycle further without errors."""
    _run(y, point, kind, False, nothing)
    _run(y, point, kind, True, nothing)
    plain, seasonal = _pairs(point, kind)
    for at in range(SEASONS, SEASONS + 2 if kind == NONE else point.size, 2):
        point[LEVEL], point[POTENTIAL] = _move(plain, point[LEVEL], point[POTENTIAL], 0.0)
        point[at], point[at + 1] = _move(seasonal, point[at], point[at + 1], 0.0)


@hot
def _seed(y: Floats, point: Floats, kind: int, frequency: int, scratch: Floats) -> None:
    """Each potential starts at its level over 1.1."""
    period, count, total = (point.size - SEASONS) // 2, 0, 0.0
    for t in range(min(max(10, frequency) if kind == NONE else period, y.size)):
        if not math.isnan(y[t]):
            count, total = count + 1, total + y[t]
    point[LEVEL] = 0.0 if kind == SIMPLE else total / count
    point[POTENTIAL] = point[LEVEL] / 1.1
    seasons = scratch[0, :period]
    if kind in (PARTIAL, FULL):
        for t in range(y.size):
            scratch[1, t] = y[t]
        seasons_about_line(y, seasons, scratch[1, : y.size])
    for slot in range(period):
        state = 0.0 if kind == NONE else seasons[slot]
        if kind == SIMPLE:
            state = total / count if math.isnan(y[slot]) else y[slot]
        point[SEASONS + 2 * slot] = state
        point[SEASONS + 2 * slot + 1] = 0.0 if kind == PARTIAL else state / 1.1


@inlined
def _radius(pair: Pair) -> float:
    """The largest eigenvalue's modulus, of the matrix that discounts the pair's past errors."""
    corner = 1 - pair.level_gain
    below = pair.from_level - pair.potential_gain
    half_trace = (corner + pair.to_potential) / 2
    determinant = corner * pair.to_potential - pair.to_level * below
    gap = half_trace * half_trace - determinant
    return abs(half_trace) + math.sqrt(gap) if gap >= 0 else math.sqrt(determinant)


@kernel
def estimate(values: Floats, jobs: Jobs, frequency: int, admissible: bool) -> None:
    """Set each point's NaN parameters, and backcast its states."""
    width, longest = jobs.points.shape[1], 0
    for length in jobs.lengths:
        longest = max(longest, length)
    rows, counters = np.zeros((simplex.VERTICES + 5, 5)), np.zeros(simplex.COUNTERS, np.int64)
    trial, free = np.zeros(width), np.zeros(LEVEL, np.int64)
    scratch, nothing = np.zeros((2, max(longest, width))), np.zeros((0, 0))
    for job in range(jobs.kinds.size):
        y = values[jobs.starts[job] : jobs.starts[job] + jobs.lengths[job]]
        point, kind, size = jobs.points[job], jobs.kinds[job], 0
        _seed(y, point, kind, frequency, scratch)
        count, largest = 0, 0.0
        for value in y:
            if not math.isnan(value):
                count, largest = count + 1, max(largest, abs(value))
        for j in range(PARAMETER_COUNTS[kind]):
            if math.isnan(point[j]):
                point[j] = 0.1 if kind == PARTIAL and j == B0 else 1.3 if j in (A0, B0) else 1.0
                free[size], size = j, size + 1

        for _ in range(_SEARCHES if size else 0):
            for j in range(size):
                rows[TRIAL, j], rows[LOWER, j], rows[UPPER, j] = point[free[j]], -np.inf, np.inf
            simplex.begin(rows, counters, size)
            searching = True
            while searching:
                for j in range(size):
                    point[free[j]] = rows[TRIAL, j]
                plain, seasonal = _pairs(point, kind)
                radius = max(_radius(plain), _radius(seasonal))
                loss = 1e100 * radius
                if radius <= 1 or not admissible:
                    for j in range(width):
                        trial[j] = point[j]
                    _backcast(y, trial, kind, nothing)
                    loss = normal_loss(_run(y, trial, kind, False, nothing), count, largest)
                searching = simplex.advance(rows, counters, loss if loss < UNUSABLE else UNUSABLE)
            for j in range(size):
                point[free[j]] = simplex.best(rows)[j]

        _backcast(y, point, kind, nothing)


@compilable
def normal_loss(squares: Any, count: Any, largest: Any) -> Any:
    """Minus the log-likelihood. Errors that are mere rounding count alike, so perfect fits tie."""
    least = (RESOLUTION * (largest + (largest == 0))) ** 2
    return count / 2 * (np.log(2 * np.pi * np.maximum(squares / count, least)) + 1)


@kernel
def replay(values: Floats, jobs: Jobs, history: Floats) -> Floats:
    """The points with their final states, the next season first. `history` may be empty."""
    final, point = np.zeros(jobs.points.shape), np.zeros(jobs.points.shape[1])
    states = point.size - SEASONS
    for job in range(len(final)):
        start, length = jobs.starts[job], jobs.lengths[job]
        for j in range(point.size):
            point[j] = jobs.points[job, j]
        rows = slice(start, start + length)
        _run(values[rows], point, jobs.kinds[job], False, history[:, rows])
        for j in range(point.size):
            final[job, j] = point[
                j if j < SEASONS else SEASONS + (j - SEASONS + 2 * length) % states
            ]
    return final


@kernel
def simulate(kinds: Ints, final: Floats, skipped: Ints, errors: Floats, extra: Floats) -> Floats:
    """Paths from errors, both (series, steps, paths). Any `extra` drives skipped periods."""
    paths, point = np.zeros(errors.shape), np.zeros(final.shape[1])
    period = (point.size - SEASONS) // 2
    for i in range(len(final)):
        plain, seasonal = _pairs(final[i], kinds[i])
        for path in range(errors.shape[2]):
            for j in range(point.size):
                point[j] = final[i, j]
            level, potential = point[LEVEL], point[POTENTIAL]
            for t in range(skipped[i] + errors.shape[1]):
                at, step = SEASONS + 2 * (t % period), t - skipped[i]
                if step >= 0:
                    error = errors[i, step, path]
                    paths[i, step, path] = level + point[at] + error
                else:
                    error = extra[i, t, path] if extra.size else 0.0
                level, potential = _move(plain, level, potential, error)
                point[at], point[at + 1] = _move(seasonal, point[at], point[at + 1], error)
    return paths
