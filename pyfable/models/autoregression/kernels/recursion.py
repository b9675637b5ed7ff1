"""Running a system's equations over its past and its future.

Each series has a copy of its whole system, and answers for the response at its own position.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, kernel


class Equations(NamedTuple):
    coefficients: Floats  # (series, column, response), with zeros where a model has no term
    orders: Ints  # negative for a series that has no model
    positions: Ints
    first_lag: int  # the constant and the regressors come before this column


@hot
def _regression(coefficients: Floats, regressors: Floats, row: int, response: int) -> float:
    total = coefficients[0, response]
    for j in range(len(regressors)):
        if coefficients[1 + j, response]:
            total += coefficients[1 + j, response] * regressors[j, row]
    return total


@kernel
def predict(
    equations: Equations, responses: Floats, regressors: Floats, offsets: Ints, out: Floats
) -> None:
    """One-step predictions in ``out[0]``, and in ``out[1]`` their part that is not from lags."""
    count = len(responses)
    for i, order in enumerate(equations.orders):
        coefficients, own = equations.coefficients[i], equations.positions[i]
        for t in range(offsets[i] + order if order >= 0 else offsets[i + 1], offsets[i + 1]):
            total = out[1, t] = _regression(coefficients, regressors, t, own)
            for lag in range(order):
                for k in range(count):
                    column = equations.first_lag + lag * count + k
                    total += coefficients[column, own] * responses[k, t - 1 - lag]
            out[0, t] = total


@kernel
def forecast(
    equations: Equations,
    covariances: Floats,
    responses: Floats,
    regressors: Floats,
    offsets: Ints,
    future: Floats,
    out: Floats,
) -> None:
    """Means and variances, as (2, series, steps). `future` is (regressor, series × steps).

    A Kalman filter starts from the last run of complete rows, so that nulls after it are crossed.
    """
    count, steps = len(responses), out.shape[2]
    for i, order in enumerate(equations.orders):
        if order < 0:
            continue
        start, run = offsets[i + 1], 0
        while run < order and start - run > offsets[i]:
            if np.isnan(responses[:, start - run - 1].sum()):
                start, run = start - run - 1, 0
            else:
                run += 1
        if run < order:
            continue
        coefficients, own = equations.coefficients[i], equations.positions[i]
        lags = coefficients[equations.first_lag : equations.first_lag + order * count]
        size = (order + 1) * count
        state, spread = np.zeros(size), np.zeros((size, size))
        for j in range(order * count):
            state[j] = responses[j % count, start - 1 - j // count]
        for t in range(start, offsets[i + 1] + steps):
            step = t - offsets[i + 1]
            _advance(lags, covariances[i], state, spread)
            for k in range(count):
                if step < 0:
                    state[k] += _regression(coefficients, regressors, t, k)
                else:
                    state[k] += _regression(coefficients, future, i * steps + step, k)
            if step >= 0:
                out[0, i, step], out[1, i, step] = state[own], spread[own, own]
                continue
            for k in range(count):
                if not np.isnan(responses[k, t]):
                    _observe(k, responses[k, t], state, spread)


@hot
def _advance(lags: Floats, covariance: Floats, state: Floats, spread: Floats) -> None:
    """Move the state back by a lag, and put the next values, without their regression, first."""
    held, count = lags.shape
    for j in range(held - 1, -1, -1):
        state[count + j] = state[j]
        for other in range(held):
            spread[count + j, count + other] = spread[j, other]
    for k in range(count):
        state[k] = 0.0
        for j in range(held):
            state[k] += lags[j, k] * state[count + j]
            total = 0.0
            for other in range(held):
                total += lags[other, k] * spread[count + j, count + other]
            spread[k, count + j] = spread[count + j, k] = total
    for k in range(count):
        for other in range(count):
            total = covariance[k, other]
            for j in range(held):
                total += lags[j, other] * spread[k, count + j]
            spread[k, other] = total


@hot
def _observe(k: int, value: float, state: Floats, spread: Floats) -> None:
    if spread[k, k] > 0 and not np.isnan(state[k]):
        for j in range(state.size):
            if j != k:
                gain = spread[j, k] / spread[k, k]
                state[j] += gain * (value - state[k])
                for other in range(state.size):
                    if other != k:
                        spread[j, other] -= gain * spread[k, other]
    state[k], spread[k, :], spread[:, k] = value, 0.0, 0.0


@kernel
def respond(equations: Equations, shocks: Floats) -> None:
    """Replace shocks, of shape (series, steps, response, paths), by what they add to the paths."""
    _, steps, count, paths = shocks.shape
    for i, order in enumerate(equations.orders):
        for step in range(steps):
            for j in range(min(order, step) * count):
                earlier = shocks[i, step - 1 - j // count, j % count]
                for k in range(count):
                    weight = equations.coefficients[i, equations.first_lag + j, k]
                    now = shocks[i, step, k]
                    for path in range(paths):
                        now[path] += weight * earlier[path]
