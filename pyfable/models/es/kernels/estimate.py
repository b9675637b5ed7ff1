"""Estimating many (series, model) jobs at once: each lane runs one job's search."""

import math
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.es.kernels.losses import JACOBIAN, LOSS, SCORES, score_multistep, score_one_step
from pyfable.models.es.kernels.recursion import WIDTH, new_workspace, seat, sweep, vacate
from pyfable.models.es.kernels.seeds import fill_gaps
from pyfable.models.es.layout import ADMISSIBLE, GPL, MSEH, UNUSABLE, USUAL, Method
from pyfable.models.ets.layout import (
    ALPHA,
    BETA,
    ERROR,
    GAMMA,
    LEVEL,
    MULTIPLICATIVE,
    NONE,
    PHI,
    SEASON,
    SEASONS,
    SLOPE,
    TREND,
)
from pyfable.numerics.jit import hot, inlined, kernel
from pyfable.numerics.optim import bounded_nelder_mead as simplex
from pyfable.numerics.optim.bounded_nelder_mead import LOWER, TRIAL, UPPER

_IDLE = -1


class Jobs(NamedTuple):
    """A row per job. Each series starts and ends with an observed value."""

    starts: Ints
    lengths: Ints
    forms: Ints
    # In: known values or starting values, NaN for the default. Out: the estimates.
    points: Floats
    # Which entries of the point to estimate. The last season follows from the others.
    free: Bools


@kernel
def estimate(values: Floats, jobs: Jobs, method: Method) -> Floats:
    """Minimise each job's loss. Return the losses and the Jacobians, as two rows.

    Jobs of like length and model should be neighbours, since a sweep costs what its dearest lane
    does. A failed job's loss is NaN.
    """
    count, entries = jobs.points.shape
    longest = most = 0
    for job in range(count):
        size = 0
        for j in range(entries):
            size += jobs.free[job, j]
        longest, most = max(longest, jobs.lengths[job]), max(most, size)

    multistep = method.loss >= MSEH
    space = new_workspace(longest, method.period, multistep)
    errors = np.zeros((method.horizon, WIDTH))
    moments = np.zeros((method.horizon * (method.horizon if method.loss == GPL else 1), WIDTH))
    scores = np.zeros((SCORES, WIDTH))
    scratch, seeds = np.zeros(longest), np.zeros(entries)
    searches = np.zeros((WIDTH, simplex.VERTICES + most + 1, most + 1))
    counters = np.zeros((WIDTH, simplex.COUNTERS), np.int64)
    trials = np.zeros((WIDTH, entries))
    # Each lane's job, and whether its search has been restarted.
    lanes = np.zeros((2, WIDTH), np.int64)
    results = np.zeros((2, count))

    for lane in range(WIDTH):
        lanes[0, lane] = _IDLE
    waiting = 0
    while True:
        busy = False
        for lane in range(WIDTH):
            rows, trial, job = searches[lane], trials[lane], lanes[0, lane]
            # Past the first pass, a busy lane comes here with the value of its last trial.
            value = scores[LOSS, lane]
            while job != _IDLE or waiting < count:
                if job == _IDLE:
                    job, waiting = waiting, waiting + 1
                    y = values[jobs.starts[job] : jobs.starts[job] + jobs.lengths[job]]
                    seat(space, lane, y, jobs.forms[job])
                    fill_gaps(jobs.points[job], y, jobs.forms[job], method.backcast, scratch, seeds)
                    lanes[1, lane] = 0
                    _begin(rows, counters[lane], jobs, job, method)
                else:
                    if value <= simplex.lowest(rows):
                        results[JACOBIAN, job] = scores[JACOBIAN, lane]
                    if not simplex.advance(rows, counters[lane], value):
                        best = simplex.lowest(rows)
                        if best >= UNUSABLE and lanes[1, lane] == 0:
                            lanes[1, lane] = 1
                            _stop_smoothing(jobs, job)
                            _begin(rows, counters[lane], jobs, job, method)
                        else:
                            _unpack(simplex.best(rows), jobs, job, jobs.points[job])
                            results[LOSS, job] = best if best < UNUSABLE else np.nan
                            if _penalty(jobs.points[job], jobs, job, method.bounds) > 0:
                                results[LOSS, job] = np.nan
                            job = _IDLE
                            vacate(space, lane)
                            continue
                _unpack(simplex.trial(rows), jobs, job, trial)
                value = _penalty(trial, jobs, job, method.bounds)
                if value == 0:
                    for j in range(entries):
                        space.points[j, lane] = trial[j]
                    busy = True
                    break
            lanes[0, lane] = job
        if not busy:
            return results

        invalid = sweep(space, method)
        score_one_step(space, method.loss, scores)
        if multistep:
            score_multistep(space, method, errors, moments, scores)
        for lane in range(WIDTH):
            if invalid >> lane & 1 or not scores[LOSS, lane] < UNUSABLE:
                scores[LOSS, lane] = UNUSABLE


@hot
def _begin(rows: Floats, counters: Ints, jobs: Jobs, job: int, method: Method) -> None:
    size = 0
    for j in range(jobs.points.shape[1]):
        if not jobs.free[job, j]:
            continue
        if j < PHI and method.bounds != USUAL:
            lower, upper = -5.0, 5.0
        elif j <= PHI:
            lower, upper = 0.0, 1.0
        else:
            part = ERROR if j == LEVEL else TREND if j == SLOPE else SEASON
            positive = jobs.forms[job, part] == MULTIPLICATIVE
            lower = 0.0 if positive else -np.inf
            upper = 2.0 if positive and j == SLOPE else np.inf
        start = rows[TRIAL, size] = jobs.points[job, j]
        rows[LOWER, size] = lower if lower <= start else start - 0.1
        rows[UPPER, size] = upper if upper >= start else start + 0.1
        size += 1
    simplex.begin(rows, counters, size)


@inlined
def _stop_smoothing(jobs: Jobs, job: int) -> None:
    for j in range(PHI):
        if jobs.free[job, j]:
            jobs.points[job, j] = 0.0


@hot
def _unpack(estimates: Floats, jobs: Jobs, job: int, point: Floats) -> None:
    """Write the job's point with its free entries replaced."""
    size = 0
    for j in range(point.size):
        if jobs.free[job, j]:
            point[j] = estimates[size]
            size += 1
        else:
            point[j] = jobs.points[job, j]
    if jobs.free[job, SEASONS]:
        total, product = 0.0, 1.0
        for j in range(SEASONS, point.size - 1):
            total, product = total + point[j], product * point[j]
        scaled = jobs.forms[job, SEASON] == MULTIPLICATIVE
        point[-1] = 1 / product if scaled else -total


@hot
def _penalty(point: Floats, jobs: Jobs, job: int, bounds: int) -> float:
    """The cost of a point outside the bounds, or zero. They bind only what is estimated."""
    alpha, beta, gamma, phi = point[ALPHA], point[BETA], point[GAMMA], point[PHI]
    smooths = jobs.free[job, ALPHA] or jobs.free[job, BETA] or jobs.free[job, GAMMA]
    if bounds == USUAL and smooths:
        return 0.0 if 0 <= beta <= alpha <= 1 and 0 <= gamma <= 1 - alpha else UNUSABLE
    if bounds != ADMISSIBLE or not (smooths or jobs.free[job, PHI]):
        return 0.0
    # The spectral radius of the discount matrix, for level with trend and for season separately.
    radius = abs(1 - alpha)
    if jobs.forms[job, TREND] != NONE:
        half_trace, determinant = (1 - alpha + phi * (1 - beta)) / 2, phi * (1 - alpha)
        gap = half_trace * half_trace - determinant
        radius = abs(half_trace) + math.sqrt(gap) if gap >= 0 else math.sqrt(determinant)
    radius = max(radius, abs(1 - gamma))
    return 1e100 * radius if radius > 1 else 0.0
