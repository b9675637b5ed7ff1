"""Estimating many (series, model) jobs at once: each lane runs one job's search."""

import math
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.es.kernels.densities import score_density, score_occurrence
from pyfable.models.es.kernels.losses import JACOBIAN, LOSS, SCORES, score_multistep, score_one_step
from pyfable.models.es.kernels.recursion import sweep
from pyfable.models.es.kernels.seeds import (
    SCRATCH_ROWS,
    as_occurrence,
    fill_gaps,
    seed,
    starts_at_zero,
)
from pyfable.models.es.kernels.workspace import (
    WIDTH,
    counts_absences,
    new_workspace,
    remove_regression,
    seat,
    seat_regressors,
    vacate,
)
from pyfable.models.es.layout import (
    ADMISSIBLE,
    DIRECT,
    GENERALISED,
    GPL,
    LIKELIHOOD,
    MSEH,
    NORMAL,
    PAIRED_ODDS,
    UNUSABLE,
    USUAL,
    Extras,
    Method,
    coefficients_at,
    gamma_at,
    states_at,
)
from pyfable.models.ets.layout import (
    ALPHA,
    BETA,
    ERROR,
    LEVEL,
    MULTIPLICATIVE,
    NONE,
    PHI,
    SEASON,
    SEASONS,
    SLOPE,
    TREND,
)
from pyfable.numerics.jit import hot, inlined, kernel, routine
from pyfable.numerics.optim import bounded_nelder_mead as simplex
from pyfable.numerics.optim.bounded_nelder_mead import LOWER, TRIAL, UPPER

_IDLE = -1
# R's infinite loss, which ranks behind a point that is out of bounds.
_IMPOSSIBLE = 10 * UNUSABLE
_LEAST_SHAPE = 0.25


class Jobs(NamedTuple):
    """A row per job. Each series starts and ends with an observed value."""

    starts: Ints
    lengths: Ints
    forms: Ints
    # In: known values or starting values, NaN for the default. Out: the estimates.
    points: Floats
    # Which entries of the point to estimate. Each season's last state follows from the others.
    free: Bools


@kernel
def estimate(values: Floats, extras: Extras | None, jobs: Jobs, method: Method) -> Floats:
    """Minimise each job's loss. Return the losses and the Jacobians, as two rows.

    Jobs of like length and model should be neighbours, since a sweep costs what its dearest lane
    does. A failed job's loss is NaN. A pair of rows shares one search, and its first has the loss.
    """
    count, entries = jobs.points.shape
    sides = 2 if extras is not None and method.link == PAIRED_ODDS else 1
    longest = most = 0
    for job in range(count):
        size = 0
        for j in range(entries):
            size += sides * jobs.free[job, j]
        longest, most = max(longest, jobs.lengths[job]), max(most, size)

    multistep = method.loss >= MSEH
    space = new_workspace(longest, method, multistep)
    order = _search_order(method, entries)
    errors = np.zeros((method.horizon, WIDTH))
    moments = np.zeros((method.horizon * (method.horizon if method.loss == GPL else 1), WIDTH))
    scores = np.zeros((SCORES, WIDTH))
    scratch = np.zeros((SCRATCH_ROWS, max(longest, entries)))
    searches = np.zeros((WIDTH, simplex.VERTICES + most + 1, most + 1))
    counters = np.zeros((WIDTH, simplex.COUNTERS), np.int64)
    trials = np.zeros((sides, entries))
    # Each lane's job, and whether its search has been restarted.
    lanes = np.zeros((2, WIDTH), np.int64)
    results = np.zeros((2, count))

    for lane in range(WIDTH):
        lanes[0, lane] = _IDLE
    waiting = 0
    while True:
        busy = False
        for lane in range(0, WIDTH, sides):
            rows, job = searches[lane], lanes[0, lane]
            # Past the first pass, a busy lane comes here with the value of its last trial.
            value = scores[LOSS, lane]
            while job != _IDLE or waiting < count:
                if job == _IDLE:
                    job, waiting = waiting, waiting + sides
                    start, stop = jobs.starts[job], jobs.starts[job] + jobs.lengths[job]
                    for side in range(sides):
                        form, point = jobs.forms[job + side], jobs.points[job + side]
                        seat(space, lane + side, values[start:stop], form, method)
                        seed(point, values[start:stop], extras, start, form, method, scratch)
                        if extras is not None:
                            seat_regressors(space, lane + side, extras.x[start:stop])
                        if extras is not None and method.link >= DIRECT:
                            flipped = counts_absences(method, lane + side)
                            as_occurrence(scratch, values[start:stop], form, method, flipped)
                        fill_gaps(point, scratch)
                        if extras is not None and starts_at_zero(form, method):
                            _start_from(jobs, job + side, order, 0.1 if sides == 1 else 0.0, 0.0)
                    lanes[1, lane] = 0
                    _begin(rows, counters[lane], jobs, job, sides, order, method)
                else:
                    if value <= simplex.lowest(rows):
                        results[JACOBIAN, job] = scores[JACOBIAN, lane]
                    if not simplex.advance(rows, counters[lane], value):
                        best = simplex.lowest(rows)
                        if best >= UNUSABLE and lanes[1, lane] == 0:
                            lanes[1, lane] = 1
                            for side in range(sides):
                                _stop_smoothing(jobs, job + side, order, method)
                            _begin(rows, counters[lane], jobs, job, sides, order, method)
                        else:
                            found = jobs.points[job : job + sides]
                            penalty = _unpack(simplex.best(rows), jobs, job, order, method, found)
                            usable = best < UNUSABLE and penalty == 0
                            results[LOSS, job] = best if usable else np.nan
                            job = _IDLE
                            for side in range(sides):
                                vacate(space, lane + side)
                            continue
                value = _unpack(simplex.trial(rows), jobs, job, order, method, trials)
                if value == 0:
                    for side in range(sides):
                        for j in range(entries):
                            space.points[j, lane + side] = trials[side, j]
                    busy = True
                    break
            lanes[0, lane] = job
        if not busy:
            return results

        if extras is not None and method.regressors:
            remove_regression(space, method)
        invalid = sweep(space, method, extras)
        if extras is not None and method.link >= DIRECT:
            score_occurrence(space, scores, _IMPOSSIBLE if sides == 1 else UNUSABLE)
        elif extras is not None and _needs_density(method):
            score_density(space, method, scores)
        else:
            score_one_step(space, method, scores)
        if multistep:
            score_multistep(space, method, errors, moments, scores)
        for lane in range(0, WIDTH, sides):
            loss = scores[LOSS, lane]
            if invalid >> lane & (1 << sides) - 1 or not (loss < UNUSABLE or loss == _IMPOSSIBLE):
                scores[LOSS, lane] = UNUSABLE


@inlined
def _needs_density(method: Method) -> bool:
    return method.loss == LIKELIHOOD and (method.distribution != NORMAL or method.intermittent)


@routine
def _search_order(method: Method, entries: int) -> Ints:
    """A point's entries in the order of R's search, which has all the gammas together."""
    order, later = np.zeros(entries, np.int64), method.seasons - 1
    for j in range(entries):
        if j < PHI or j >= coefficients_at(method):
            order[j] = j
        else:
            order[j] = gamma_at(method, j - PHI + 1) if j < PHI + later else j - later
    return order


@hot
def _begin(
    rows: Floats, counters: Ints, jobs: Jobs, first: int, sides: int, order: Ints, method: Method
) -> None:
    size = 0
    for job in range(first, first + sides):
        for j in order:
            if not jobs.free[job, j]:
                continue
            lower, upper = _box(j, jobs.forms[job], method)
            start = rows[TRIAL, size] = jobs.points[job, j]
            rows[LOWER, size] = lower if lower <= start else start - 0.1
            rows[UPPER, size] = upper if upper >= start else start + 0.1
            size += 1
    simplex.begin(rows, counters, size)
    if method.regressors and size:
        simplex.allow(counters, max(1000, 100 * size))


@inlined
def _box(j: int, form: Ints, method: Method) -> tuple[float, float]:
    if j >= coefficients_at(method):
        return -np.inf if j < coefficients_at(method) + method.regressors else 1e-10, np.inf
    if j <= PHI or j >= states_at(method, method.seasons):
        return (0.0, 1.0) if j == PHI or method.bounds == USUAL else (-5.0, 5.0)
    positive = form[ERROR if j == LEVEL else TREND if j == SLOPE else SEASON] == MULTIPLICATIVE
    return 0.0 if positive else -np.inf, 2.0 if positive and j == SLOPE else np.inf


@hot
def _start_from(jobs: Jobs, job: int, order: Ints, first: float, others: float) -> None:
    for j in order:
        if jobs.free[job, j]:
            jobs.points[job, j], first = first, others


@inlined
def _stop_smoothing(jobs: Jobs, job: int, order: Ints, method: Method) -> None:
    if method.link >= DIRECT:
        _start_from(jobs, job, order, 0.01, 0.001)
    else:
        _start_from(jobs, job, order[: PHI + method.seasons - 1], 0.0, 0.0)


@inlined
def _unpack(
    estimates: Floats, jobs: Jobs, first: int, order: Ints, method: Method, points: Floats
) -> float:
    """Write the job's points with their free entries replaced. Return their penalty."""
    size, penalty = 0, 0.0
    for side in range(len(points)):
        job, point = first + side, points[side]
        for j in order:
            if jobs.free[job, j]:
                point[j] = estimates[size]
                size += 1
            else:
                point[j] = jobs.points[job, j]
        for season in range(method.seasons if jobs.free[job, SEASONS] else 0):
            total, product, last = 0.0, 1.0, states_at(method, season + 1) - 1
            for j in range(states_at(method, season), last):
                total, product = total + point[j], product * point[j]
            point[last] = 1 / product if jobs.forms[job, SEASON] == MULTIPLICATIVE else -total
        penalty = max(penalty, _penalty(point, jobs, job, method))
    return UNUSABLE if penalty and len(points) > 1 else penalty


@inlined
def _penalty(point: Floats, jobs: Jobs, job: int, method: Method) -> float:
    """The cost of a point outside the bounds, or zero. They bind only what is estimated."""
    if method.distribution == GENERALISED and jobs.free[job, -1] and point[-1] < _LEAST_SHAPE:
        return 1e10 / point[-1]
    alpha, beta, phi = point[ALPHA], point[BETA], point[PHI]
    smooths = jobs.free[job, ALPHA] or jobs.free[job, BETA]
    least, most = np.inf, -np.inf
    for season in range(method.seasons):
        at = gamma_at(method, season)
        smooths = smooths or jobs.free[job, at]
        least, most = min(least, point[at]), max(most, point[at])
    if method.bounds == USUAL and smooths:
        return 0.0 if 0 <= beta <= alpha <= 1 and least >= 0 and most <= 1 - alpha else UNUSABLE
    if method.bounds != ADMISSIBLE or not (smooths or jobs.free[job, PHI]):
        return 0.0
    # The spectral radius of the discount matrix, for level with trend and for season separately.
    radius = abs(1 - alpha)
    if jobs.forms[job, TREND] != NONE:
        half_trace = (1 - alpha + phi * (1 - beta)) / 2
        determinant = phi * (1 - alpha)
        gap = half_trace * half_trace - determinant
        radius = abs(half_trace) + math.sqrt(gap) if gap >= 0 else math.sqrt(determinant)
    radius = max(radius, abs(1 - least), abs(1 - most))
    return 1e100 * radius if radius > 1 else 0.0
