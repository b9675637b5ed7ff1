"""Estimating a list of (series, model) jobs along R's path.

Each lane owns a job and its optimiser. Trials outside the bounds are answered at once; one sweep
then scores every lane's trial, and a lane that finishes takes the next job.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.ets.kernels.admissible import admissible
from pyfable.models.ets.kernels.blocks import (
    ALIGNMENT,
    PROPORTIONAL,
    WIDTH,
    Rules,
    aligned,
    clear_lane,
    get_row,
    load_series,
    new_blocks,
    put_row,
)
from pyfable.models.ets.kernels.sweep import Extent, extent_of, is_unusual, score
from pyfable.models.ets.layout import (
    ALPHA,
    BETA,
    GAMMA,
    LEVEL,
    MULTIPLICATIVE,
    NONE,
    PHI,
    SEASON,
    SEASONS,
    SLOPE,
)
from pyfable.numerics.jit import hot, inlined, kernel
from pyfable.numerics.lanes import REGISTER, bits, broadcast, select, store, transpose
from pyfable.numerics.optim.nelder_mead import (
    ITERATING,
    OVER,
    R_TOLERANCE,
    REFLECTED,
    SEARCH,
    begin,
    rank,
    reflect,
    tell,
    work_size,
)

MAX_EVALUATIONS = 2000
ALL_LANES = 2**WIDTH - 1
NO_SEASONS = REGISTER  # a place in the work array that has zeros before it and after

LANE = np.dtype(
    [
        ("job", np.int64),
        # Where in the work array each of the first parameters is read: from the optimiser's
        # trial if it is free, and from a copy of the job's own row if not.
        ("sources", np.uint64, SEASONS),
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
    # The first room stays empty, for NO_SEASONS.
    work = aligned((min(WIDTH, len(spans)) + 1) * room)
    seasons = np.full(WIDTH, NO_SEASONS)  # where in the work array each lane's states lie
    bounded = np.zeros(LEVEL, np.int64)  # for each smoothing parameter, the lanes that bound it
    _search(
        (values, spans, forms, free, parameters, criteria),
        (np.zeros(WIDTH, LANE), np.zeros(WIDTH, SEARCH), work, seasons, bounded),
        new_blocks(spans, period + REGISTER, rules),
        np.empty(SEASONS + period),
        room,
        rules,
        is_unusual(forms, rules),
    )
    return criteria


@kernel
def _search(
    jobs: Any,
    optimisers: Any,
    blocks: Any,
    start: Floats,
    room: int,
    rules: Rules,
    unusual: bool | None,
) -> None:
    """Sets of lanes are integers with a bit for each. A loop over one has few branches for the
    processor to mispredict, so it overlaps the lanes' work."""
    values, spans, forms, free, parameters, criteria = jobs
    lanes, searches, work, seasons, bounded = optimisers
    block, traits, y, scores = blocks
    period = parameters.shape[1] - SEASONS
    extent = extent_of(traits, period)
    next_job = busy = waiting = reflected = 0

    while True:
        finished = _advance(searches, work, scores, waiting & reflected, waiting & ~reflected)
        if finished or not busy:
            busy ^= finished
            while finished:
                i, finished = _first_and_rest(finished)
                _end_job(jobs, lanes[i], work, seasons[i])
                criteria[lanes[i].job], seasons[i] = searches[i].lowest, NO_SEASONS
                clear_lane(i, block, traits, y)
            while next_job < criteria.size and busy != ALL_LANES:
                i = _first_and_rest(~busy)[0]
                lanes[i].job = job = next_job
                next_job += 1
                load_series(values[spans[job, 0] : spans[job, 1]], forms[job], i, traits, y, rules)
                seasons[i] = _begin_job(jobs, lanes[i], searches[i], work, (i + 1) * room, start)
                for k in range(LEVEL):
                    bounded[k] = bounded[k] & ~(1 << i) | (free[job, k] & rules.usual) << i
                busy, waiting = busy | 1 << i, waiting | 1 << i
            if not busy:
                return
            extent = extent_of(traits, period)

        # A lane whose new trial is out of bounds stays waiting, with an infinite score.
        rest = waiting = waiting & busy
        reflected &= ~waiting
        while rest:
            i, rest = _first_and_rest(rest)
            reflected |= (searches[i].phase == REFLECTED) << i
            _place_trial(lanes[i], work, block, i)
        waiting &= _out_of_bounds(block, bounded, rules)

        if waiting:
            store(scores, 0, broadcast(np.inf, WIDTH))
        else:
            refused = _place_seasons(work, seasons, block, traits, extent)
            if rules.admissible:
                refused |= ~admissible(block, traits, period)
            score(blocks, extent, rules, unusual)
            refused &= busy
            while refused:
                i, refused = _first_and_rest(refused)
                scores[i] = np.inf
            waiting = busy


@inlined
def _first_and_rest(members: int) -> tuple[int, int]:
    """The lowest lane of a set, and the set without it."""
    return trailing_zeros(members) & 63, members & (members - 1)


@inlined
def _advance(searches: Any, work: Floats, scores: Floats, reflected: int, others: int) -> int:
    """Tell two sets of lanes their scores, and return the lanes whose search is over.

    Lanes in the same phase go together, and through one stage at a time.
    """
    iterating = finished = 0
    for rest in (reflected, others):
        while rest:
            i, rest = _first_and_rest(rest)
            outcome = tell(searches[i], work, scores[i])
            iterating |= (outcome == ITERATING) << i
            finished |= (outcome == OVER) << i
    rest = iterating
    while rest:
        i, rest = _first_and_rest(rest)
        finished |= (not rank(searches[i], work)) << i
    rest = iterating & ~finished
    while rest:
        i, rest = _first_and_rest(rest)
        reflect(searches[i], work)
    return finished


@inlined
def _place_trial(lane: Any, work: Floats, block: Floats, i: int) -> None:
    """Write the trial's first parameters to its lane. A loop would cost three times as much."""
    sources = lane.sources
    block[ALPHA * WIDTH + i] = work[sources[ALPHA]]
    block[BETA * WIDTH + i] = work[sources[BETA]]
    block[GAMMA * WIDTH + i] = work[sources[GAMMA]]
    block[PHI * WIDTH + i] = work[sources[PHI]]
    block[LEVEL * WIDTH + i] = work[sources[LEVEL]]
    block[SLOPE * WIDTH + i] = work[sources[SLOPE]]


@inlined
def _out_of_bounds(block: Floats, bounded: Ints, rules: Rules) -> int:
    lower, upper = rules.lower, rules.upper
    alpha, beta = get_row(block, ALPHA), get_row(block, BETA)
    gamma, phi = get_row(block, GAMMA), get_row(block, PHI)
    alphas = bits((alpha < lower[ALPHA]) | (alpha > upper[ALPHA]))
    betas = bits((beta < lower[BETA]) | (beta > upper[BETA]) | (beta > alpha))
    gammas = bits((gamma < lower[GAMMA]) | (gamma > upper[GAMMA]) | (gamma > 1 - alpha))
    phis = bits((phi < lower[PHI]) | (phi > upper[PHI]))
    outside = alphas & bounded[ALPHA] | betas & bounded[BETA]
    return outside | gammas & bounded[GAMMA] | phis & bounded[PHI]


@inlined
def _place_seasons(
    work: Floats, seasons: Ints, block: Floats, traits: Floats, extent: Extent
) -> int:
    """Write every lane's seasonal states. Returns the lanes that have a negative factor.

    R searches over the states from the last used back to the second; the first completes the sum.
    """
    period = extent.period
    if period == 1:
        return 0
    for first in range(0, extent.parts * REGISTER, REGISTER):
        # The squares start from the second state, so the last spills into spare rows above.
        for back in range(period - 1 - REGISTER, -REGISTER, -REGISTER):
            row = SEASONS + period - 1 - back
            transpose(work, seasons[first:], back, block, row * WIDTH + first, -WIDTH)
    total = lowest = broadcast(0.0, WIDTH)
    for row in range(SEASONS + period - 1, SEASONS, -1):
        season = get_row(block, row)
        total, lowest = total + season, select(season < lowest, season, lowest)
    proportional = get_row(traits, PROPORTIONAL)
    remainder = period * proportional - total
    put_row(block, SEASONS, remainder)
    return bits((proportional > 0.0) & ~((lowest >= 0.0) & (remainder >= 0.0)))


@hot
def _begin_job(jobs: Any, lane: Any, optimiser: Any, work: Floats, base: int, start: Floats) -> int:
    """Returns where in the work array the trial's seasonal states lie."""
    _, _, forms, free, parameters, _ = jobs
    row, trial = parameters[lane.job], base + ALIGNMENT
    n = 0
    for k in range(SEASONS):
        work[base + k] = start[n] = row[k]
        lane.sources[k] = trial + n if free[lane.job, k] else base + k
        n += free[lane.job, k]
    seasons = trial + n if forms[lane.job, SEASON] != NONE else NO_SEASONS
    for k in range(row.size - 1 if seasons != NO_SEASONS else 0, SEASONS, -1):
        start[n], n = row[k], n + 1
    begin(optimiser, work, trial, start[:n], MAX_EVALUATIONS, R_TOLERANCE)
    return seasons


@hot
def _end_job(jobs: Any, lane: Any, work: Floats, seasons: int) -> None:
    """Write the best point, which lies in the trial's place, to the job's parameters."""
    _, _, forms, _, parameters, _ = jobs
    row = parameters[lane.job]
    for k in range(SEASONS):
        row[k] = work[lane.sources[k]]
    if seasons != NO_SEASONS:
        period, total = row.size - SEASONS, 0.0
        for back in range(period - 1):
            row[row.size - 1 - back] = work[seasons + back]
            total += work[seasons + back]
        row[SEASONS] = period * (forms[lane.job, SEASON] == MULTIPLICATIVE) - total
