"""The likelihoods of ADAM's distributions, and of occurrence (Svetunkov, 2023, chapter 11)."""

import math
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.es.kernels.losses import LOSS, RESOLUTION, log_of, times
from pyfable.models.es.kernels.workspace import (
    NO_DEMAND,
    SCALE,
    WIDTH,
    Workspace,
    effect_at,
    is_observed,
    longest_of,
    row,
)
from pyfable.models.es.layout import (
    BY_ERROR_TYPE,
    GAMMA_LAW,
    GENERALISED,
    INVERSE_GAUSSIAN,
    LAPLACE,
    LOG_NORMAL,
    NORMAL,
    S_LAW,
    Method,
)
from pyfable.models.ets.layout import ERROR, MULTIPLICATIVE
from pyfable.numerics.jit import hot, inlined
from pyfable.numerics.lanes import Lanes, bits, broadcast, fma, lane, log, power, select, store

_LOG_TWO_PI = math.log(2 * math.pi)
# Below this variance the gamma's kernel is lost in rounding, and equals the normal's.
_NEARLY_NORMAL = 1e-9
# A sum of powers below this is losing digits to underflow.
_UNDERFLOWING = 1e-300


class Sums(NamedTuple):
    """Over one lane's observed values y, with fitted values mu, unless said otherwise."""

    size: float
    zeros: float  # periods without demand
    spread: float  # of the terms whose mean estimates the scale
    doubled_spread: float  # the generalised normal's, had the errors been twice as large
    relative_errors: float  # |y / mu| - 1
    log_ratios: float  # log |y / mu|
    log_fitted: float
    log_fitted_at_zeros: float


@hot
def score_density(space: Workspace, method: Method, scores: Floats) -> None:
    """Minus each lane's log-likelihood, with the scale concentrated out.

    Under intermittent demand the scale is a mean over all periods, and each period without demand
    adds the distribution's entropy.
    """
    law = method.distribution
    relative = row(space.jobs, ERROR) == MULTIPLICATIVE
    zero, one = broadcast(0.0, WIDTH), broadcast(1.0, WIDTH)
    shape = one * (1.0 if law == LAPLACE else 0.5 if law == S_LAW else 2.0)
    if law == GENERALISED:
        shape = row(space.points, len(space.points) - 1)
    is_positive = law >= LOG_NORMAL
    count = zeros = spread = doubled = deviations = effects = idle_effects = zero
    ratios = fits = idle_fits = (one, zero)
    negative = idle_negative = one < 0.0
    for t in range(longest_of(space)):
        value = row(space.y, t)
        fitted = row(space.fitted, t)
        effect = effect_at(space, method, t)
        observed = is_observed(value)
        error = select(observed, value - fitted, 0.0)
        whole = select(relative, fitted, fitted + effect)
        base = select(observed if is_positive else observed & relative, whole, 1.0)
        error, negative = error / base, negative | (base <= 0.0)
        count += select(observed, 1.0, 0.0)
        deviations += select(error < -1.0, -2.0 - error, error)
        effects += select(observed & relative, effect, 0.0)
        fits = times(fits, base)
        # One plus the error would lose a tiny ratio's digits.
        ratio = select(observed, select(relative, value, value + effect) / base, 1.0)
        ratios = times(ratios, ratio)
        if law == LOG_NORMAL:
            # R takes the modulus of a negative ratio's complex logarithm.
            logged = log(abs(ratio))
            spread += fma(logged, logged, select(error < -1.0, math.pi**2, 0.0))
        elif law == INVERSE_GAUSSIAN:
            spread += select(error < -1.0, np.nan, error * error / ratio)
        elif law == LAPLACE:
            spread += abs(error)
        elif law in (S_LAW, GENERALISED):
            spread += _power_of(abs(error), shape)
            if law == GENERALISED:
                doubled += _power_of(2.0 * abs(error), shape)
        else:
            spread = fma(error, error, spread)
        if method.intermittent:
            idle = value == NO_DEMAND
            zeros = zeros + select(idle, 1.0, 0.0)
            idle_negative = idle_negative | idle & (whole <= 0.0)
            idle_fits = times(idle_fits, select(idle, whole, 1.0))
            idle_effects += select(idle & relative, effect, 0.0)

    # A shape can grow until every term underflows.
    spread = select((spread == 0.0) & (shape > 2.0), np.nan, spread)
    log_ratios, log_fitted = log_of(ratios), log_of(fits) + effects
    log_idle = select(idle_negative, np.nan, log_of(idle_fits) + idle_effects)
    jacobian = select(negative, np.nan, log_fitted)
    for i in range(WIDTH):
        sums = Sums(
            lane(count, i),
            lane(zeros, i),
            lane(spread, i),
            lane(doubled, i),
            lane(deviations, i),
            lane(log_ratios, i),
            lane(log_fitted, i),
            lane(log_idle, i),
        )
        is_relative = space.jobs[ERROR, i] == MULTIPLICATIVE
        own = law if law != BY_ERROR_TYPE else GAMMA_LAW if is_relative else NORMAL
        if own == GAMMA_LAW:
            loss, entropy = _gamma(sums)
        elif own == INVERSE_GAUSSIAN:
            loss, entropy = _inverse_gaussian(sums)
        elif own == LOG_NORMAL:
            loss, entropy = _log_normal(sums)
        else:
            least = RESOLUTION * (1.0 if is_relative else space.jobs[SCALE, i])
            loss, entropy = _generalised_normal(sums, lane(shape, i), least)
            loss += lane(jacobian, i)
        scores[LOSS, i] = loss + (0.0 if sums.zeros == 0 or entropy < 0 else entropy)


@inlined
def _power_of(size: Lanes, shape: Lanes) -> Lanes:
    """The fast power is clipped, so the library's takes over near the limits of a double."""
    fast = power(size, shape)
    extreme = (size > 0.0) & ((fast > 1e300) | (fast < 1e-300))
    return select(size == 0.0, 0.0, select(extreme, size**shape, fast) if bits(extreme) else fast)


@inlined
def _generalised_normal(sums: Sums, shape: float, least: float) -> tuple[float, float]:
    """The loss, and the zeros' entropy. Shapes 2, 1 and 1/2 are the normal, Laplace and S."""
    periods = sums.size + sums.zeros
    log_scale = math.log(shape * sums.spread / periods) / shape
    kernel = periods / shape
    if log_scale < math.log(least) + math.log(shape) / shape:
        log_scale = math.log(least) + math.log(shape) / shape
    elif sums.spread < _UNDERFLOWING and sums.doubled_spread > 0:
        # The scale is then rounded, so the errors' terms no longer add up to that constant.
        kernel = math.exp(math.log(sums.doubled_spread) - shape * (math.log(2) + log_scale))
    log_width = math.log(2 / shape) + log_scale + math.lgamma(1 / shape)
    return sums.size * log_width + kernel, sums.zeros * (log_width + 1 / shape)


@inlined
def _mean_spread(sums: Sums) -> float:
    mean = sums.spread / (sums.size + sums.zeros)
    return RESOLUTION**2 if 0 <= mean < RESOLUTION**2 else mean


@inlined
def _log_normal(sums: Sums) -> tuple[float, float]:
    mean = _mean_spread(sums)
    # This is 2 |1 - sqrt|1 - mean||, without the cancellation.
    variance = 2 * abs(1 - abs(1 - mean) if mean > 1 else mean) / (1 + math.sqrt(abs(1 - mean)))
    log_width = (_LOG_TWO_PI + math.log(variance)) / 2
    squares = mean * (sums.size + sums.zeros)
    kernel = squares / (2 * variance) + sums.log_ratios / 2 + sums.size * variance / 8
    loss = sums.log_fitted + sums.log_ratios + sums.size * log_width + kernel
    return loss, sums.zeros * (log_width + 0.5) - variance / 2


@inlined
def _inverse_gaussian(sums: Sums) -> tuple[float, float]:
    log_dispersion = math.log(_mean_spread(sums))
    loss = sums.size * (_LOG_TWO_PI + log_dispersion + 1) + sums.zeros + 3 * sums.log_ratios
    entropy = sums.zeros * (math.log(math.pi / 2) + 1 + log_dispersion) - sums.log_fitted_at_zeros
    return loss / 2 + sums.log_fitted, entropy / 2


@inlined
def _gamma(sums: Sums) -> tuple[float, float]:
    variance = _mean_spread(sums)
    shape = 1 / variance
    kernel = shape * (sums.relative_errors - sums.log_ratios)
    if variance < _NEARLY_NORMAL:
        kernel = (sums.size + sums.zeros) / 2
    height = _log_height(shape)
    loss = sums.log_fitted + sums.log_ratios - sums.size * height + kernel
    if sums.zeros == 0:
        return loss, 0.0
    entropy = (shape - 1) * _log_less_digamma(shape) - height
    return loss, sums.zeros * entropy + sums.log_fitted_at_zeros


@inlined
def _log_height(k: float) -> float:
    """k log k - k - lgamma(k): the log density at its mean of a gamma with mean 1."""
    if k < 20:
        return k * math.log(k) - k - math.lgamma(k)
    u = 1 / (k * k)
    return (math.log(k) - _LOG_TWO_PI) / 2 - (
        1 / 12 - u * (1 / 360 - u * (1 / 1260 - u / 1680))
    ) / k


@inlined
def _log_less_digamma(k: float) -> float:
    x, steps = k, 0.0
    while x < 20:
        x, steps = x + 1, steps + 1 / x
    u = 1 / (x * x)
    series = 0.5 / x + u * (1 / 12 - u * (1 / 120 - u * (1 / 252 - u / 240)))
    return math.log(k / x) + steps + series


@hot
def score_occurrence(space: Workspace, scores: Floats, impossible: float) -> None:
    """Minus the Bernoulli log-likelihood, which is `impossible` if a sure thing did not happen."""
    one = broadcast(1.0, WIDTH)
    product = (one, broadcast(0.0, WIDTH))
    outside = one < 0.0
    refuted = one < 0.0
    for t in range(longest_of(space)):
        value, chance = row(space.y, t), row(space.fitted, t)
        likelihood = select(value == 1.0, chance, select(value == 0.0, 1.0 - chance, 1.0))
        outside = outside | ~((likelihood >= 0.0) & (likelihood <= 1.0))
        product = times(product, likelihood)
        refuted = refuted | (likelihood == 0.0)
    loss = select(refuted, impossible, -log_of(product))
    store(scores, LOSS * WIDTH, select(outside, np.nan, loss))
