"""Scoring many (series, parameters) pairs in one pass over time, a pair to each SIMD lane.

Shortcuts skip only work that no lane needs, so a lane's score never depends on the others.
"""

from typing import Any, NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.ets.kernels.blocks import (
    AMSE,
    DAMPED_BETA,
    EXPONENT,
    EXPONENTIAL,
    LENGTH,
    LIKELIHOOD,
    LOSS,
    MAE,
    OBSERVED,
    PRODUCT,
    PROPORTIONAL,
    RELATIVE,
    SEASONAL,
    WIDTH,
    Rules,
    get,
    get_row,
    put,
    put_row,
)
from pyfable.models.ets.kernels.equations import correct, first_damping_power, predict
from pyfable.models.ets.layout import (
    ALPHA,
    BETA,
    GAMMA,
    LEVEL,
    MULTIPLICATIVE,
    PHI,
    SEASONS,
    SLOPE,
    TREND,
)
from pyfable.numerics.jit import hot, inlined
from pyfable.numerics.lanes import (
    LOG_TWO,
    REGISTER,
    Lanes,
    bits,
    broadcast,
    fma,
    log,
    select,
    split_exponent,
)

STEPS_PER_FOLD = 8  # so many predictions of 1e±38 can be multiplied without overflow
# What a sweep can assume of all its lanes: additive errors and seasons, relative errors with
# additive seasons, relative errors with multiplicative seasons, or nothing.
ALL_ADDITIVE, ALL_RELATIVE, ALL_PROPORTIONAL, MIXED = range(4)

# The level, the slope, the summed loss and the product of predictions, in one register each.
Running = tuple[Lanes, Lanes, Lanes, Lanes]


class Extent(NamedTuple):
    """What a sweep must cover."""

    length: int
    period: int
    kind: int
    parts: int  # of a row, up to the last that has a busy lane


def is_unusual(forms: Ints, rules: Rules) -> bool | None:
    """Whether these jobs need the rarer equations. If not, None, so that none is compiled."""
    exponential = (forms[:, TREND] == MULTIPLICATIVE).any()
    return True if exponential or rules.criterion in (AMSE, MAE) or rules.counts_nulls else None


@hot
def extent_of(traits: Floats, period: int) -> Extent:
    length, parts, busy, relative, proportional, seasonal = 0, 0, 0, 0, 0, 0
    for i in range(WIDTH):
        own_length = int(traits[LENGTH * WIDTH + i])
        if own_length > 0:
            length = max(length, own_length)
            busy = busy + 1
            parts = i // REGISTER + 1
            relative += traits[RELATIVE * WIDTH + i] > 0
            proportional += traits[PROPORTIONAL * WIDTH + i] > 0
            seasonal += traits[SEASONAL * WIDTH + i] > 0
    kind = MIXED
    if proportional == busy and relative == busy:
        kind = ALL_PROPORTIONAL
    elif proportional == 0 and relative == busy:
        kind = ALL_RELATIVE
    elif proportional == 0 and relative == 0:
        kind = ALL_ADDITIVE
    return Extent(length, period if seasonal else 1, kind, parts)


@hot
def score(blocks: Any, extent: Extent, rules: Rules, unusual: bool | None) -> None:
    """Put each lane's criterion in the first row of the sums. `unusual` is `is_unusual`'s answer.

    The seasonal states are used up. The first is left at zero, for a sweep without seasons.
    """
    block, traits, _, sums = blocks
    # A constant kind lets LLVM make a lean copy of the loop for it.
    if unusual is not None or extent.kind == MIXED:
        _sweep(blocks, extent, rules, MIXED, unusual)
    elif extent.kind == ALL_ADDITIVE:
        _sweep(blocks, extent, rules, ALL_ADDITIVE, unusual)
    elif extent.kind == ALL_RELATIVE:
        _sweep(blocks, extent, rules, ALL_RELATIVE, unusual)
    else:
        _sweep(blocks, extent, rules, ALL_PROPORTIONAL, unusual)

    loss, observed = get_row(sums, LOSS), get_row(traits, OBSERVED)
    relative = get_row(traits, RELATIVE) > 0.0
    if rules.criterion == LIKELIHOOD:
        loss = observed * log(loss)
        if bits(relative):
            log_product = log(abs(get_row(sums, PRODUCT)))
            log_product = fma(get_row(sums, EXPONENT), LOG_TWO, log_product)
            loss += select(relative, 2 * log_product, 0.0)
    elif rules.criterion != AMSE:
        loss = loss / observed
    put_row(sums, LOSS, loss)
    put_row(block, SEASONS, broadcast(0.0, WIDTH))


@inlined
def _sweep(blocks: Any, extent: Extent, rules: Rules, kind: int, unusual: bool | None) -> None:
    """Fill in the sums.

    The four parts of a row take each step in turn: side by side, they would run out of registers.
    """
    length, period, _, parts = extent
    a, b = _start(blocks, 0, unusual), _start(blocks, 1, unusual)
    c, d = _start(blocks, 2, unusual), _start(blocks, 3, unusual)
    slot = 0
    for first in range(0, length, STEPS_PER_FOLD):
        for t in range(first, min(first + STEPS_PER_FOLD, length)):
            now = t, slot, period
            a = _step(a, blocks, 0, now, rules, kind, unusual)
            b = _step(b, blocks, 1, now, rules, kind, unusual)
            # A lone series' models are of mixed kinds, and leave the last lanes idle.
            if kind != MIXED or parts > 2:
                c = _step(c, blocks, 2, now, rules, kind, unusual)
            if kind != MIXED or parts > 3:
                d = _step(d, blocks, 3, now, rules, kind, unusual)
            slot = slot + 1 if slot + 1 < period else 0
        a, b = _fold(a, blocks, 0, kind), _fold(b, blocks, 1, kind)
        c, d = _fold(c, blocks, 2, kind), _fold(d, blocks, 3, kind)


@inlined
def _dampings(blocks: Any, part: int, unusual: bool | None) -> tuple[Lanes, Lanes]:
    """Phi in two factors: one for when the slope is updated, and one for when it is used.

    Each step waits for the one before. Damping an additive slope as it is updated, not after,
    takes a product out of that wait.
    """
    block, traits, _, _ = blocks
    phi = get(block, PHI, part)
    if unusual is None:
        return phi, broadcast(1.0, REGISTER)
    exponential = get(traits, EXPONENTIAL, part) > 0.0
    return select(exponential, 1.0, phi), select(exponential, phi, 1.0)


@inlined
def _start(blocks: Any, part: int, unusual: bool | None) -> Running:
    block, _, _, sums = blocks
    zero, early = broadcast(0.0, REGISTER), _dampings(blocks, part, unusual)[0]
    put(sums, EXPONENT, part, zero)
    put(sums, DAMPED_BETA, part, early * get(block, BETA, part))
    return get(block, LEVEL, part), early * get(block, SLOPE, part), zero, zero + 1.0


@inlined
def _fold(running: Running, blocks: Any, part: int, kind: int) -> Running:
    """Write out the sums, with the product's power of two moved to the exponent."""
    level, slope, loss, product = running
    sums = blocks[3]
    put(sums, LOSS, part, loss)
    if kind != ALL_ADDITIVE:
        product, gained = split_exponent(product)
        # Overflow and underflow spoil the score, rather than flatter it.
        gained = select(abs(gained) < 1023.0, gained, np.nan)
        put(sums, EXPONENT, part, get(sums, EXPONENT, part) + gained)
        put(sums, PRODUCT, part, product)
    return level, slope, loss, product


@inlined
def _step(
    running: Running,
    blocks: Any,
    part: int,
    now: tuple[int, int, int],
    rules: Rules,
    kind: int,
    unusual: bool | None,
) -> Running:
    """Predict one observation, add up the error, and correct the states."""
    block, traits, y, sums = blocks
    level, slope, loss, product = running
    t, slot, _ = now
    actual, season = get(y, t, part), get(block, SEASONS + slot, part)
    seen = actual == actual
    if kind == MIXED:
        relative = get(traits, RELATIVE, part) > 0.0
        proportional = get(traits, PROPORTIONAL, part) > 0.0
    else:
        known = broadcast(kind, REGISTER)
        relative = known >= ALL_RELATIVE
        proportional = known == ALL_PROPORTIONAL
    exponential = get(traits, EXPONENTIAL, part) > 0.0
    products = exponential, proportional, unusual is not None and bits(exponential) != 0

    early, late = _dampings(blocks, part, unusual)
    growth, base, prediction = predict(level, slope, season, late, products)
    error = select(seen, actual - prediction, 0.0)
    relative_error = error / prediction
    counted = select(seen & relative, relative_error, error)
    if unusual is not None and rules.criterion == AMSE:
        loss += _multi_step_loss(blocks, part, now, (level, slope, late), products, rules)
    elif unusual is not None and rules.criterion == MAE:
        loss += abs(counted)
    else:
        loss = fma(counted, counted, loss)
    if unusual is not None and rules.counts_nulls:
        seen = get(traits, LENGTH, part) > float(t)
    if kind != ALL_ADDITIVE:
        product = select(seen, product * prediction, product)

    smoothing = get(block, ALPHA, part), get(sums, DAMPED_BETA, part), get(block, GAMMA, part)
    states = level, season, early * growth, base
    level, slope, season = correct(states, error, relative_error, smoothing, products)
    put(block, SEASONS + slot, part, season)
    return level, slope, loss, product


@inlined
def _multi_step_loss(
    blocks: Any, part: int, now: tuple[int, int, int], states: Any, products: Any, rules: Rules
) -> Lanes:
    """This time's share of the mean, over horizons, of the mean squared error."""
    block, traits, y, _ = blocks
    (t, slot, period), (level, slope, damping) = now, states
    loss, phi = broadcast(0.0, REGISTER), get(block, PHI, part)
    power = damping * first_damping_power(phi, rules.repeats_phi)
    for ahead in range(rules.horizons):
        season = get(block, SEASONS + (slot + ahead) % period, part)
        actual, count = get(y, t + ahead, part), get(traits, OBSERVED + ahead, part)
        error = actual - predict(level, slope, season, damping, products)[2]
        loss += select(actual == actual, error * error / count, 0.0)
        damping += power
        power *= phi
    return loss / rules.horizons
