"""Forecast moments (Hyndman et al. 2008, chapter 6) and sample paths.

`final` holds each model's parameters with its states at the last observation, and `skipped` the
missing periods between that observation and the first step wanted.
"""

from typing import Any

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.ets.kernels.equations import correct, predict, products_of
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

Matrix = tuple[float, float, float, float]  # two by two, row by row


@kernel
def moments(
    forms: Ints,
    final: Floats,
    sigma2: Floats,
    skipped: Ints,
    early_gamma: bool,
    undamped_start: bool,
    mean: Floats,
    variance: Floats,
) -> None:
    """Means and variances. A model with no formula gets its error-free path and NaN variances."""
    period, steps = final.shape[1] - SEASONS, mean.shape[1]
    for i in range(len(forms)):
        form, row = forms[i], final[i]
        mu, spread = np.empty(skipped[i] + steps), np.empty(skipped[i] + steps)
        damping, power, products = 0.0, 1.0, products_of(form)
        for h in range(mu.size):
            power *= row[PHI]
            damping += power
            mu[h] = predict(row[LEVEL], row[SLOPE], row[SEASONS + h % period], damping, products)[2]
            spread[h] = np.nan
        if form[TREND] != MULTIPLICATIVE and form[SEASON] != MULTIPLICATIVE:
            _linear_variance(form, row, sigma2[i], early_gamma, mu, np.empty((2, mu.size)), spread)
        elif form[TREND] != MULTIPLICATIVE and form[ERROR] == MULTIPLICATIVE:
            _proportional_moments(row, sigma2[i], undamped_start, mu, spread)
        for h in range(steps):
            mean[i, h], variance[i, h] = mu[skipped[i] + h], spread[skipped[i] + h]


@hot
def _linear_variance(
    form: Ints,
    row: Floats,
    sigma2: float,
    early_gamma: bool,
    mu: Floats,
    scratch: Floats,
    variance: Floats,
) -> None:
    """Classes 1 and 2. An error moves the prediction j steps later by

    c[j] = alpha + beta * (phi + ... + phi**j) + gamma * [the period divides j].
    """
    squared_effects, error_variances = scratch[0], scratch[1]
    period, damping, power, inherited = row.size - SEASONS, 0.0, 1.0, 0.0
    # With no slope in the state vector, R puts gamma one place on, so that it acts a step early.
    early = 1 if early_gamma and form[TREND] == NONE else 0
    for h in range(mu.size):
        if h > 0:
            power *= row[PHI]
            damping += power
            seasonal = row[GAMMA] if (h + early) % period == 0 else 0.0
            squared_effects[h] = (row[ALPHA] + row[BETA] * damping + seasonal) ** 2
        if form[ERROR] == MULTIPLICATIVE:
            inherited = 0.0
            for j in range(1, h + 1):
                inherited += squared_effects[j] * error_variances[h - j]
            error_variances[h] = sigma2 * (mu[h] ** 2 + inherited)
        else:
            inherited += sigma2 * squared_effects[h] if h > 0 else 0.0
            error_variances[h] = sigma2
        variance[h] = inherited + error_variances[h]


@hot
def _proportional_moments(
    row: Floats, sigma2: float, undamped_start: bool, mu: Floats, variance: Floats
) -> None:
    """Class 3. For one seasonal state s, follow the mean and covariance of v = s * (level, slope).

    Each step multiplies v by F + G e, and also by 1 + gamma e when it is that season's turn.
    """
    period = row.size - SEASONS
    # R leaves the slope undamped on its way into the level.
    reach = 1.0 if undamped_start else row[PHI]
    f = (1.0, reach, 0.0, row[PHI])
    g = (row[ALPHA], row[ALPHA] * reach, row[BETA], row[BETA] * reach)
    for slot in range(min(period, mu.size)):
        level = row[LEVEL] * row[SEASONS + slot]
        slope = row[SLOPE] * row[SEASONS + slot]
        covariance = (0.0, 0.0, 0.0, 0.0)
        for h in range(mu.size):
            gamma = 0.0
            if h % period == slot:
                gamma, mu[h] = row[GAMMA], level + reach * slope
                uncertainty = _sandwich(f, covariance)[0]
                variance[h] = (1 + sigma2) * uncertainty + sigma2 * mu[h] ** 2
            # The step's factor is its mean, plus two uncorrelated parts in e and e**2 - sigma2.
            average, linear = _plus(f, gamma * sigma2, g), _plus(g, gamma, f)
            second = _plus(covariance, 1.0, (level**2, level * slope, level * slope, slope**2))
            covariance = _plus(_sandwich(average, covariance), sigma2, _sandwich(linear, second))
            covariance = _plus(covariance, 2 * (gamma * sigma2) ** 2, _sandwich(g, second))
            level, slope = (
                average[0] * level + average[1] * slope,
                average[2] * level + average[3] * slope,
            )


@inlined
def _plus(a: Matrix, weight: float, b: Matrix) -> Matrix:
    return a[0] + weight * b[0], a[1] + weight * b[1], a[2] + weight * b[2], a[3] + weight * b[3]


@inlined
def _sandwich(a: Matrix, v: Matrix) -> Matrix:
    """A V A' for a symmetric V."""
    top = a[0] * v[0] + a[1] * v[2], a[0] * v[1] + a[1] * v[3]
    bottom = a[2] * v[0] + a[3] * v[2], a[2] * v[1] + a[3] * v[3]
    cross = top[0] * a[2] + top[1] * a[3]
    return top[0] * a[0] + top[1] * a[1], cross, cross, bottom[0] * a[2] + bottom[1] * a[3]


@kernel
def simulate(
    forms: Ints, final: Floats, skipped: Ints, innovations: Floats, extra: Floats, paths: Floats
) -> None:
    """Paths from innovations, both (series, steps, paths). `extra` drives the skipped periods."""
    period, count = final.shape[1] - SEASONS, paths.shape[2]
    states = np.empty((2 + period, count))
    for i in range(len(forms)):
        for k in range(2 + period):
            for path in range(count):
                states[k, path] = final[i, LEVEL + k]
        for h in range(skipped[i] + paths.shape[1]):
            step = h - skipped[i]
            draws = innovations[i, step] if step >= 0 else extra[i, h]
            # The skipped periods write to the first step's place, which it then overwrites.
            now = states[0], states[1], states[2 + h % period]
            _advance_paths(forms[i], final[i], now, draws, paths[i, max(step, 0)])


@hot
def _advance_paths(form: Ints, row: Floats, states: Any, draws: Floats, out: Floats) -> None:
    levels, slopes, seasons = states
    products = products_of(form)
    smoothing = (row[ALPHA], row[BETA], row[GAMMA])
    for path in range(draws.size):
        level, season = levels[path], seasons[path]
        growth, base, prediction = predict(level, slopes[path], season, row[PHI], products)
        if form[ERROR] == MULTIPLICATIVE:
            relative_error = max(draws[path], -1.0)  # the model is for positive data
            error = relative_error * prediction
        else:
            error, relative_error = draws[path], draws[path] / prediction
        out[path] = prediction + error
        levels[path], slopes[path], seasons[path] = correct(
            (level, season, growth, base), error, relative_error, smoothing, products
        )
