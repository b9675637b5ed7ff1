"""The blocks that a sweep reads, and putting jobs in their lanes.

A block is a flat array of rows, each with one number per lane. There are four: the parameters, in
their usual order; the traits, which say what each lane's job is; the observations, with NaN where
a lane has none; and the sweep's sums. A row has four parts, each of one register. It is read
whole where registers allow, so that the parts' chains of arithmetic overlap.
"""

from typing import Any, NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.ets.layout import ERROR, MULTIPLICATIVE, NONE, SEASON, SEASONS, TREND
from pyfable.numerics.jit import hot, inlined
from pyfable.numerics.lanes import REGISTER, Lanes, load, store

WIDTH = 4 * REGISTER  # enough to keep the processor busy. The width never changes a score.
ALIGNMENT = 8  # doubles in a cache line

LIKELIHOOD, AMSE, MSE, SIGMA, MAE = range(5)
# The rows of the traits. The last is followed by one row per horizon of the multi-step criterion.
RELATIVE, EXPONENTIAL, PROPORTIONAL, SEASONAL, LENGTH, OBSERVED = range(6)
# The rows of the sums. The product of the predictions is kept apart from its power of two.
# The last is scratch: beta, as it acts on a slope that is already damped.
LOSS, PRODUCT, EXPONENT, DAMPED_BETA, _SUMS = range(5)


class Rules(NamedTuple):
    criterion: int
    horizons: int  # for AMSE
    repeats_phi: bool  # see first_damping_power
    usual: bool  # estimates stay within their ranges, with beta <= alpha and gamma <= 1 - alpha
    admissible: bool
    lower: tuple[float, float, float, float]
    upper: tuple[float, float, float, float]
    counts_nulls: bool = False  # as observations without error, as R does


def new_blocks(spans: Ints, period: int, rules: Rules) -> tuple[Floats, ...]:
    """Clear blocks for these jobs: parameters, traits, observations and sums."""
    length = int((spans[:, 1] - spans[:, 0]).max(initial=0))
    rows = (SEASONS + period, OBSERVED + rules.horizons, length + rules.horizons, _SUMS)
    block, traits, y, sums = (aligned(count * WIDTH) for count in rows)
    y.fill(np.nan)
    return block, traits, y, sums


def aligned(size: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + ALIGNMENT)
    start = -(spare.ctypes.data // spare.itemsize) % ALIGNMENT
    return spare[start : start + size]


@inlined
def get(block: Floats, row: int, part: int) -> Lanes:
    return load(block, row * WIDTH + part * REGISTER, REGISTER)


@inlined
def put(block: Floats, row: int, part: int, lanes: Lanes) -> None:
    store(block, row * WIDTH + part * REGISTER, lanes)


@inlined
def get_row(block: Floats, row: int) -> Lanes:
    return load(block, row * WIDTH, WIDTH)


@inlined
def put_row(block: Floats, row: int, lanes: Lanes) -> None:
    store(block, row * WIDTH, lanes)


@hot
def load_series(series: Floats, form: Ints, i: int, traits: Floats, y: Floats, rules: Any) -> None:
    """Give lane `i`, which must be clear, a series and a model."""
    length, observed = series.size, 0
    for t in range(length - 1, -1, -1):
        y[t * WIDTH + i] = value = series[t]
        observed += rules.counts_nulls or value == value
        if t < rules.horizons:  # the observations that can be forecast t + 1 steps ahead
            traits[(OBSERVED + t) * WIDTH + i] = observed
    on_own_scale = rules.criterion != MSE and rules.criterion != AMSE
    traits[RELATIVE * WIDTH + i] = form[ERROR] == MULTIPLICATIVE and on_own_scale
    traits[EXPONENTIAL * WIDTH + i] = form[TREND] == MULTIPLICATIVE
    traits[PROPORTIONAL * WIDTH + i] = form[SEASON] == MULTIPLICATIVE
    traits[SEASONAL * WIDTH + i] = form[SEASON] != NONE
    traits[LENGTH * WIDTH + i] = length


@hot
def clear_lane(i: int, block: Floats, traits: Floats, y: Floats) -> None:
    for t in range(np.int64(traits[LENGTH * WIDTH + i])):
        y[t * WIDTH + i] = np.nan
    for row in range(LENGTH + 1):
        traits[row * WIDTH + i] = 0.0
    # Leftovers in an idle lane could decay into denormal numbers, which are slow.
    for position in range(i, block.size, WIDTH):
        block[position] = 0.0
