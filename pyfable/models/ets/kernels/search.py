"""Estimating a list of (series, model) jobs along R's path.

Each lane owns a job and its optimiser. Trials outside the bounds are answered at once; one sweep
then scores every lane's feasible trial, and a lane that finishes takes the next job.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.ets.kernels.blocks import (
    ALIGNMENT,
    Rules,
    aligned,
    clear_lane,
    load_series,
    new_blocks,
)
from pyfable.models.ets.kernels.sweep import LENGTH, SEASONAL, WIDTH, admissible, score
from pyfable.models.ets.layout import ALPHA, BETA, GAMMA, MULTIPLICATIVE, NONE, PHI, SEASON, SEASONS
from pyfable.numerics.jit import hot, inlined, kernel
from pyfable.numerics.optim.nelder_mead import (
    R_TOLERANCE,
    REFLECTED,
    SEARCH,
    advance,
    at,
    begin,
    work_size,
)

MAX_EVALUATIONS = 2000
ALL_LANES = 2**WIDTH - 1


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


def search(
    values: Floats, spans: Ints, forms: Ints, free: Bools, parameters: Floats, rules: Rules
) -> Floats:
    """Improve each job's `parameters` in place, and return its criterion, or NaN.

    `free` marks the estimated ones among the first six; seasonal states always are. Jobs run in
    the order given, and like jobs share sweeps best.
    """
    period = parameters.shape[1] - SEASONS
    room = work_size(SEASONS + period) + ALIGNMENT
    criteria = np.full(len(spans), np.nan)
    _search(
        (values, spans, forms, free, parameters, criteria),
        (np.zeros(WIDTH, LANE), np.zeros(WIDTH, SEARCH), aligned(min(WIDTH, len(spans)) * room)),
        new_blocks(spans, period, rules),
        np.empty(SEASONS + period),
        room,
        rules,
    )
    return criteria


@kernel
def _search(
    jobs: Any, optimisers: Any, blocks: Any, start: Floats, room: int, rules: Rules
) -> None:
    """Sets of lanes are integers with a bit for each. A loop over one has few branches for the
    processor to mispredict, so it overlaps the lanes' work."""
    values, spans, forms, _, parameters, criteria = jobs
    lanes, searches, work = optimisers
    block, traits, y, polynomial, scores = blocks
    period, length, cycle = parameters.shape[1] - SEASONS, 0, 1
    next_job = busy = waiting = reflected = 0

    while True:
        # Tell each waiting lane its score; lanes in the same phase go together.
        reassigned = False
        for rest in (waiting & reflected, waiting & ~reflected):
            while rest:
                i, rest = _first_and_rest(rest)
                if not advance(searches[i], work, scores[i]):
                    _place_trial(lanes[i], work, period, parameters[lanes[i].job], 0, 1)
                    criteria[lanes[i].job] = searches[i].lowest
                    clear_lane(i, block, traits, y)
                    busy, reassigned = busy ^ 1 << i, True

        while next_job < criteria.size and busy != ALL_LANES:
            i = _first_and_rest(~busy)[0]
            lanes[i].job = job = next_job
            next_job += 1
            load_series(values[spans[job, 0] : spans[job, 1]], forms[job], i, traits, y, rules)
            _begin_job(jobs, lanes[i], searches[i], work, i * room, start)
            busy, waiting, reassigned = busy | 1 << i, waiting | 1 << i, True
        if reassigned:
            length, cycle = _extent(traits, period)

        # A lane whose new trial is out of bounds stays waiting, with an infinite score.
        rest = waiting = waiting & busy
        inside, reflected = 0, reflected & ~waiting
        while rest:
            i, rest = _first_and_rest(rest)
            inside |= _within_bounds(lanes[i], work, rules) << i
            reflected |= (searches[i].phase == REFLECTED) << i
            scores[i] = np.inf
        while inside:
            i, inside = _first_and_rest(inside)
            waiting ^= _place_trial(lanes[i], work, period, block, i, WIDTH) << i

        if not busy:
            return
        if not waiting:
            refused = (
                busy & ~admissible(block, traits, period, polynomial) if rules.admissible else 0
            )
            score(block, traits, y, length, cycle, rules, scores)
            while refused:
                i, refused = _first_and_rest(refused)
                scores[i] = np.inf
            waiting = busy


@inlined
def _first_and_rest(members: int) -> tuple[int, int]:
    """The lowest lane of a set, and the set without it."""
    return trailing_zeros(members) & 63, members & (members - 1)


@hot
def _extent(traits: Floats, period: int) -> tuple[int, int]:
    """The times and the seasonal rows that a sweep must cover."""
    length, cycle = 0, 1
    for i in range(WIDTH):
        length = max(length, int(traits[LENGTH * WIDTH + i]))
        cycle = period if traits[SEASONAL * WIDTH + i] else cycle
    return length, cycle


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
