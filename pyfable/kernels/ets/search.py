"""Estimating a list of (series, model) jobs along R's path.

Each lane owns a job and its optimiser. Trials outside the bounds are answered at once; one sweep
then scores every lane's feasible trial, and a lane that finishes takes the next job.
"""

from typing import Any, NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.kernels.ets.equations import (
    ALPHA,
    BETA,
    ERROR,
    GAMMA,
    MULTIPLICATIVE,
    NONE,
    PHI,
    SEASON,
    SEASONS,
    TREND,
)
from pyfable.kernels.ets.sweep import (
    AMSE,
    EXPONENTIAL,
    LENGTH,
    MSE,
    OBSERVED,
    PROPORTIONAL,
    RELATIVE,
    SEASONAL,
    WIDTH,
    admissible,
    score,
)
from pyfable.kernels.jit import hot, inlined, kernel
from pyfable.kernels.nelder_mead import R_TOLERANCE, SEARCH, at, begin, tell, work_size

MAX_EVALUATIONS = 2000
IDLE = -1


class Rules(NamedTuple):
    criterion: int
    horizons: int  # for AMSE
    as_fable: bool  # see first_damping_power
    usual: bool  # estimates stay within their ranges, with beta <= alpha and gamma <= 1 - alpha
    admissible: bool
    lower: tuple[float, float, float, float]
    upper: tuple[float, float, float, float]


LANE = np.dtype(
    [
        ("job", np.int64),
        # Where in the work array each of the first parameters is read: from the optimiser's
        # trial if it is free, and from a copy of the job's own row if not.
        ("sources", np.uint64, SEASONS + 1),
        ("free", np.int64),  # a bit for each of the first parameters
        ("season_type", np.int64),
    ],
    align=True,
)
ALIGNMENT = 8  # doubles in a cache line


def search(
    values: Floats, spans: Ints, forms: Ints, free: Bools, parameters: Floats, rules: Rules
) -> Floats:
    """Improve each job's `parameters` in place, and return its criterion, or NaN.

    `free` marks the estimated ones among the first six; seasonal states always are. Jobs run in
    the order given, and like jobs share sweeps best.
    """
    period = parameters.shape[1] - SEASONS
    length = int((spans[:, 1] - spans[:, 0]).max(initial=0))
    room = work_size(SEASONS + period) + ALIGNMENT
    rows = (SEASONS + period, OBSERVED + rules.horizons, length + rules.horizons, period + 2, 1)
    block, traits, y, polynomial, scores = (_aligned(count * WIDTH) for count in rows)
    y.fill(np.nan)
    criteria = np.full(len(spans), np.nan)
    _search(
        (values, spans, forms, free, parameters, criteria),
        (np.zeros(WIDTH, LANE), np.zeros(WIDTH, SEARCH), _aligned(min(WIDTH, len(spans)) * room)),
        (block, traits, y, polynomial, scores),
        np.empty(SEASONS + period),
        room,
        rules,
    )
    return criteria


def _aligned(size: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + ALIGNMENT)
    start = -(spare.ctypes.data // spare.itemsize) % ALIGNMENT
    return spare[start : start + size]


@kernel
def _search(
    jobs: Any, optimisers: Any, blocks: Any, start: Floats, room: int, rules: Rules
) -> None:
    _run_lanes(jobs, optimisers, blocks, start, room, rules)


@hot
def _run_lanes(
    jobs: Any, optimisers: Any, blocks: Any, start: Floats, room: int, rules: Any
) -> None:
    parameters, criteria = jobs[4], jobs[5]
    lanes, searches, work = optimisers
    block, traits, y, polynomial, scores = blocks
    period, used = parameters.shape[1] - SEASONS, min(WIDTH, criteria.size)
    next_job = busy = length = 0
    cycle, allowed = 1, -1
    for i in range(used):
        lanes[i].job = IDLE

    while True:
        reassigned = False
        for i in range(used):
            lane, optimiser = lanes[i], searches[i]
            value = scores[at(i)] if allowed >> i & 1 else np.inf
            while lane.job != IDLE or next_job < criteria.size:
                if lane.job == IDLE:
                    lane.job, next_job, busy = next_job, next_job + 1, busy + 1
                    _load_series(jobs, lane.job, i, traits, y, rules)
                    _begin_job(jobs, lane, optimiser, work, i * room, start)
                    reassigned = True
                elif not tell(optimiser, work, value):
                    _place_trial(lane, work, period, parameters[lane.job], 0, 1)
                    criteria[lane.job] = optimiser.lowest
                    _clear_lane(i, block, traits, y)
                    lane.job, busy, reassigned = IDLE, busy - 1, True
                    continue
                if _within_bounds(lane, work, rules) and _place_trial(
                    lane, work, period, block, i, WIDTH
                ):
                    break
                value = np.inf
        if busy == 0:
            return
        if reassigned:
            length, cycle = 0, 1
            for i in range(used):
                length = max(length, int(traits[LENGTH * WIDTH + i]))
                cycle = period if traits[SEASONAL * WIDTH + i] else cycle
        if rules.admissible:
            allowed = admissible(block, traits, period, polynomial)
        score(block, traits, y, length, cycle, rules, scores)


@inlined
def _within_bounds(lane: Any, work: Floats, rules: Any) -> bool:
    alpha, beta = work[lane.sources[ALPHA]], work[lane.sources[BETA]]
    gamma, phi = work[lane.sources[GAMMA]], work[lane.sources[PHI]]
    lower, upper = rules.lower, rules.upper
    outside = (
        ((alpha < lower[ALPHA]) | (alpha > upper[ALPHA])) << ALPHA
        | ((beta < lower[BETA]) | (beta > min(upper[BETA], alpha))) << BETA
        | ((gamma < lower[GAMMA]) | (gamma > min(upper[GAMMA], 1 - alpha))) << GAMMA
        | ((phi < lower[PHI]) | (phi > upper[PHI])) << PHI
    )
    return (outside & lane.free == 0) | (not rules.usual)


@inlined
def _place_trial(lane: Any, work: Floats, period: int, out: Floats, first: int, step: int) -> bool:
    """Write out the trial's parameters. False if a seasonal factor is negative."""
    position = at(first)
    for k in range(SEASONS):
        out[position] = work[lane.sources[k]]
        position += at(step)
    if lane.season_type == NONE:
        return True
    # R searches over the states from the last used back to the second; the first completes the sum.
    proportional = lane.season_type == MULTIPLICATIVE
    total, lowest, source = 0.0, 0.0, lane.sources[SEASONS]
    for back in range(period - 1):
        season = work[source + at(back)]
        out[position + at((period - 1 - back) * step)] = season
        total, lowest = total + season, min(lowest, season)
    out[position] = period * proportional - total
    return (min(lowest, out[position]) >= 0) | (not proportional)


@hot
def _begin_job(
    jobs: Any, lane: Any, optimiser: Any, work: Floats, base: int, start: Floats
) -> None:
    _, _, forms, free, parameters, _ = jobs
    row, trial = parameters[lane.job], base + ALIGNMENT
    lane.season_type, lane.free, n = forms[lane.job, SEASON], 0, 0
    for k in range(SEASONS):
        work[base + k] = start[n] = row[k]
        lane.sources[k] = trial + n if free[lane.job, k] else base + k
        lane.free |= free[lane.job, k] << k
        n += free[lane.job, k]
    lane.sources[SEASONS] = trial + n
    if lane.season_type != NONE:
        for k in range(row.size - 1, SEASONS, -1):
            start[n], n = row[k], n + 1
    begin(optimiser, work, trial, start[:n], MAX_EVALUATIONS, R_TOLERANCE)


@hot
def _load_series(jobs: Any, job: int, i: int, traits: Floats, y: Floats, rules: Any) -> None:
    values, spans, forms = jobs[0], jobs[1], jobs[2]
    length, observed = spans[job, 1] - spans[job, 0], 0
    for t in range(length - 1, -1, -1):
        y[t * WIDTH + i] = values[spans[job, 0] + t]
        observed += not np.isnan(y[t * WIDTH + i])
        if t < rules.horizons:  # the observations that can be forecast t + 1 steps ahead
            traits[(OBSERVED + t) * WIDTH + i] = observed
    on_own_scale = rules.criterion != MSE and rules.criterion != AMSE
    traits[RELATIVE * WIDTH + i] = forms[job, ERROR] == MULTIPLICATIVE and on_own_scale
    traits[EXPONENTIAL * WIDTH + i] = forms[job, TREND] == MULTIPLICATIVE
    traits[PROPORTIONAL * WIDTH + i] = forms[job, SEASON] == MULTIPLICATIVE
    traits[SEASONAL * WIDTH + i] = forms[job, SEASON] != NONE
    traits[LENGTH * WIDTH + i] = length


@hot
def _clear_lane(i: int, block: Floats, traits: Floats, y: Floats) -> None:
    for t in range(int(traits[LENGTH * WIDTH + i])):
        y[t * WIDTH + i] = np.nan
    for row in range(LENGTH + 1):
        traits[row * WIDTH + i] = 0.0
    # Leftovers in an idle lane could decay into denormal numbers, which are slow.
    for position in range(i, block.size, WIDTH):
        block[position] = 0.0
