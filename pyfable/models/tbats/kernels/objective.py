"""Minus twice the log-likelihood, less its constants, of the model in each lane.

    n * log(sum(e**2)) - 2 * (lambda - 1) * sum(log(y))

As in R, the seed states are found once. They follow lambda by being taken back to the data's scale
with its starting value, and transformed again with each trial's.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.tbats.kernels.sweep import (
    WIDTH,
    Space,
    every,
    get,
    new_block,
    new_space,
    put,
    season_size,
    sweep,
)
from pyfable.models.tbats.layout import BOX_COX, HARMONICS, LAMBDA, SEASONS, Seasons
from pyfable.numerics.jit import hot, routine
from pyfable.numerics.lanes import Lanes, exp, log, select

# Errors below this share of the data are rounding. All such fits tie, so the simplest wins.
PERFECT = 1e-12

OBSERVED, LOG_SUM, FLOOR = range(3)


class Objective(NamedTuple):
    space: Space
    # In a lane with a transformation these hold logarithms, and the seeds' signs are kept apart.
    y: Floats
    seeds: Floats
    signs: Floats
    totals: Floats
    lengths: Ints


@routine
def new_objective(seasons: Seasons, room: Ints, length: int) -> Objective:
    space = new_space(seasons, room, length)
    y, size = new_block(length), space.starts[-1]
    for t in range(length):
        put(y, t, every(np.nan))
        put(space.z, t, every(np.nan))
    lengths = np.zeros(WIDTH, np.int64)
    return Objective(space, y, new_block(size), new_block(size), new_block(FLOOR + 1), lengths)


@hot
def clear_lane(objective: Objective, lane: int) -> None:
    for t in range(objective.lengths[lane]):
        objective.y[t * WIDTH + lane] = objective.space.z[t * WIDTH + lane] = np.nan
    for cell in range(lane, objective.seeds.size, WIDTH):
        objective.seeds[cell] = objective.space.gains[cell] = 0.0
        objective.signs[cell] = 1.0
    objective.lengths[lane] = 0


@hot
def _place_seed(objective: Objective, cell: int, seed: float, power: float) -> None:
    if not np.isnan(power):
        base = power * seed + 1
        objective.signs[cell] = 1.0 if base >= 0 else -1.0 if power > 0 else np.nan
        seed = np.log(abs(base)) / power if power else seed
    objective.seeds[cell] = seed


@hot
def load_job(
    objective: Objective, lane: int, y: Floats, form: Ints, power: float, seeds: Floats
) -> None:
    """Give a lane a series, and the seeds that were found for it under this power."""
    clear_lane(objective, lane)
    space, observed, total, magnitude = objective.space, 0, 0.0, 0.0
    for t in range(y.size):
        value = np.log(y[t]) if form[BOX_COX] else y[t]
        objective.y[t * WIDTH + lane] = space.z[t * WIDTH + lane] = value
        if not np.isnan(value):
            observed = observed + 1
            total = total + value
            magnitude = max(magnitude, abs(y[t]))
    objective.lengths[lane] = y.size
    objective.totals[OBSERVED * WIDTH + lane] = observed
    objective.totals[LOG_SUM * WIDTH + lane] = total
    floor = observed * (np.log(observed) + 2 * np.log(PERFECT * magnitude))
    objective.totals[FLOOR * WIDTH + lane] = floor

    for row in range(SEASONS):
        _place_seed(objective, row * WIDTH + lane, seeds[row], power)
    first = SEASONS
    for i in range(space.seasons.periods.size):
        size, k = season_size(space.seasons, form, i), form[HARMONICS + i]
        for j in range(size):
            row = space.starts[i] + j + (space.room[HARMONICS + i] - k) * (j >= k)
            _place_seed(objective, row * WIDTH + lane, seeds[first + j], power)
        first += size


@hot
def evaluate(objective: Objective) -> Lanes:
    space, y, seeds, signs, totals, lengths = objective
    length, power = 0, get(space.parameters, LAMBDA)
    for lane in range(WIDTH):
        length = max(length, lengths[lane])
    transformed, reciprocal = power == power, 1.0 / power
    for row in range(space.starts[-1]):
        put(space.states, row, get(seeds, row))
    if space.reach[BOX_COX]:
        for t in range(length):
            value = get(y, t)
            put(space.z, t, select(transformed, (exp(power * value) - 1.0) * reciprocal, value))
        for row in range(space.starts[-3]):
            seed, sign = get(seeds, row), get(signs, row)
            sign = select((sign < 0.0) & (power < 0.0), np.nan, sign)
            moved = (sign * exp(power * seed) - 1.0) * reciprocal
            put(space.states, row, select(transformed, moved, seed))
    jacobian = select(transformed, 2.0 * (power - 1.0) * get(totals, LOG_SUM), 0.0)
    value = get(totals, OBSERVED) * log(sweep(space, 0, length)) - jacobian
    return select(value < get(totals, FLOOR), get(totals, FLOOR), value)
