"""Scoring many (series, parameters) pairs in one pass over time, a pair to each SIMD lane.

A block is a flat array of rows, each with one number per lane. Its first rows are a model's
parameters, in their usual order; the rows of a `traits` block say what each lane's job is.
Shortcuts skip only work that no lane needs, so a lane's score never depends on the others.
"""

from typing import Any

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.ets.kernels.equations import correct, first_damping_power, predict
from pyfable.models.ets.layout import ALPHA, BETA, GAMMA, LEVEL, PHI, SEASONS, SLOPE
from pyfable.numerics.jit import hot, inlined, target_features
from pyfable.numerics.lanes import (
    LOG_TWO,
    Lanes,
    Mask,
    bits,
    broadcast,
    fma,
    load,
    log,
    select,
    split_exponent,
    store,
)

# Without AVX-512's registers, wider lanes would spill to memory. The width never changes a score.
WIDTH = 32 if "+avx512f" in target_features() else 16
LIKELIHOOD, AMSE, MSE, SIGMA, MAE = range(5)
# The rows of `traits`. The last is followed by one row per horizon of the multi-step criterion.
RELATIVE, EXPONENTIAL, PROPORTIONAL, SEASONAL, LENGTH, OBSERVED = range(6)
STEPS_PER_FOLD = 8  # so many predictions of 1e±38 can be multiplied without overflow
ROOT_RADIUS = 1 + 1e-10


@inlined
def _row(block: Floats, row: int) -> Lanes:
    return load(block, row * WIDTH, WIDTH)


@hot
def score(
    block: Floats, traits: Floats, y: Floats, length: int, period: int, rules: Any, out: Floats
) -> None:
    """Each lane's criterion. `y` has a row per time, with NaN where a lane has no observation.

    The seasonal rows of `block` are used up, and left at zero for lanes that have no season.
    """
    divides = bits((_row(traits, RELATIVE) > 0.0) | (_row(traits, PROPORTIONAL) > 0.0)) != 0
    unusual = bits(_row(traits, EXPONENTIAL) > 0.0) != 0 or rules.criterion in (AMSE, MAE)
    unusual |= rules.counts_nulls
    # Constant flags let LLVM make a lean copy of the loop for each of the common cases.
    yes, no = bool(np.bool_(True)), bool(np.bool_(False))
    if unusual:
        loss, log_product = _sweep(block, traits, y, length, period, rules, yes, yes)
    elif divides:
        loss, log_product = _sweep(block, traits, y, length, period, rules, yes, no)
    else:
        loss, log_product = _sweep(block, traits, y, length, period, rules, no, no)
    observed = _row(traits, OBSERVED)
    if rules.criterion == LIKELIHOOD:
        loss = fma(observed, log(loss), select(_row(traits, RELATIVE) > 0.0, 2 * log_product, 0.0))
    elif rules.criterion != AMSE:
        loss = loss / observed
    store(out, 0, loss)
    for slot in range(period):
        store(block, (SEASONS + slot) * WIDTH, broadcast(0.0, WIDTH))


@inlined
def _sweep(
    block: Floats,
    traits: Floats,
    y: Floats,
    length: int,
    period: int,
    rules: Any,
    divides: bool,
    unusual: bool,
) -> tuple[Lanes, Lanes]:
    """The summed loss, and the sum of log|prediction|, kept as a product and its exponent."""
    zero = broadcast(0.0, WIDTH)
    smoothing = _row(block, ALPHA), _row(block, BETA), _row(block, GAMMA)
    phi, level, slope = _row(block, PHI), _row(block, LEVEL), _row(block, SLOPE)
    relative = (_row(traits, RELATIVE) if divides else zero) > 0.0
    exponential = _row(traits, EXPONENTIAL) > 0.0
    proportional = (_row(traits, PROPORTIONAL) if divides else zero) > 0.0
    products = exponential, proportional, unusual and bits(exponential) != 0

    loss, product, exponent, slot = zero, zero + 1.0, zero, 0
    for first in range(0, length, STEPS_PER_FOLD):
        for t in range(first, min(first + STEPS_PER_FOLD, length)):
            actual, season = _row(y, t), _row(block, SEASONS + slot)
            seen = actual == actual
            growth, base, prediction = predict(level, slope, season, phi, products)
            error = select(seen, actual - prediction, 0.0)
            relative_error = error / prediction if divides else zero
            counted = select(seen & relative, relative_error, error)
            if unusual and rules.criterion == AMSE:
                states = level, slope, phi, slot
                loss += _multi_step_loss(block, traits, y, t, period, states, products, rules)
            elif unusual and rules.criterion == MAE:
                loss += abs(counted)
            else:
                loss = fma(counted, counted, loss)
            if unusual and rules.counts_nulls:
                product = select(_row(traits, LENGTH) > float(t), product * prediction, product)
            elif divides:
                product = select(seen, product * prediction, product)
            states = level, season, growth, base
            level, slope, season = correct(states, error, relative_error, smoothing, products)
            store(block, (SEASONS + slot) * WIDTH, season)
            slot = slot + 1 if slot + 1 < period else 0
        if divides:
            product, gained = split_exponent(product)
            # Overflow and underflow spoil the score, rather than flatter it.
            exponent += select(abs(gained) < 1023.0, gained, np.nan)
    return loss, fma(exponent, LOG_TWO, log(abs(product))) if divides else zero


@inlined
def _multi_step_loss(
    block: Floats,
    traits: Floats,
    y: Floats,
    t: int,
    period: int,
    states: Any,
    products: Any,
    rules: Any,
) -> Lanes:
    """Time t's share of the mean, over horizons, of the mean squared error."""
    level, slope, phi, slot = states
    loss, damping, power = broadcast(0.0, WIDTH), phi, first_damping_power(phi, rules.repeats_phi)
    for ahead in range(rules.horizons):
        season, actual = _row(block, SEASONS + (slot + ahead) % period), _row(y, t + ahead)
        error = actual - predict(level, slope, season, damping, products)[2]
        loss += select(actual == actual, error * error / _row(traits, OBSERVED + ahead), 0.0)
        power *= phi
        damping += power
    return loss / rules.horizons


@hot
def admissible(block: Floats, traits: Floats, period: int, polynomial: Floats) -> int:
    """A bit for each lane whose model forgets its distant past (Hyndman et al. 2008, 10.2)."""
    alpha, beta, gamma, phi = (
        _row(block, ALPHA),
        _row(block, BETA),
        _row(block, GAMMA),
        _row(block, PHI),
    )
    seasonal, undamping = _row(traits, SEASONAL) > 0.0, 1.0 / phi
    plain = (alpha >= 1.0 - undamping) & (alpha <= 1.0 + undamping)
    plain = plain & (beta >= alpha * (phi - 1.0)) & (beta <= (1.0 + phi) * (2.0 - alpha))
    cyclic = (
        (gamma >= 0.0) & (gamma >= 1.0 - undamping - alpha) & (gamma <= 1.0 + undamping - alpha)
    )
    share = gamma * (1 / period)
    cyclic = cyclic & (
        alpha >= 1.0 - undamping - share * (1 - period + phi * (1 + period)) * undamping * 0.5
    )
    cyclic = cyclic & (beta >= (phi - 1.0) * (share + alpha))
    # Without a trend those limits are exact. With one, only the roots can tell.
    trending = seasonal & ((beta != 0.0) | (phi != 1.0))
    if bits(trending):
        cyclic = cyclic & (~trending | _roots_inside(alpha, beta, gamma, phi, period, polynomial))
    return bits((phi >= 0.0) & (phi <= 1 + 1e-8) & ((seasonal & cyclic) | (~seasonal & plain)))


@inlined
def _roots_inside(
    alpha: Lanes, beta: Lanes, gamma: Lanes, phi: Lanes, period: int, polynomial: Floats
) -> Mask:
    """The Schur-Cohn step-down test of the discount matrix's characteristic polynomial."""
    middle, degree, scale = alpha + beta - alpha * phi, period + 1, 1.0
    for power in range(degree + 1):
        coefficient = middle
        if power == 0:
            coefficient = phi * (1.0 - alpha - gamma)
        elif power == 1:
            coefficient = middle + gamma - 1.0
        elif power == period:
            coefficient = alpha + beta - phi
        elif power == degree:
            coefficient = broadcast(1.0, WIDTH)
        store(polynomial, power * WIDTH, coefficient * scale)
        scale *= ROOT_RADIUS

    inside = phi == phi
    for lowest in range(degree):
        reflection = -_row(polynomial, lowest) / _row(polynomial, degree)
        inside = inside & (abs(reflection) < 1.0)
        for i in range((degree - lowest) // 2 + 1):
            low, high = _row(polynomial, lowest + i), _row(polynomial, degree - i)
            store(polynomial, (lowest + i) * WIDTH, fma(reflection, high, low))
            store(polynomial, (degree - i) * WIDTH, fma(reflection, low, high))
    return inside
