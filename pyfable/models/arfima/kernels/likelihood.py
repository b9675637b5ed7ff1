"""Estimating d by the approximate likelihood of Haslett and Raftery (1989), as in R's fracdiff."""

import math
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.arfima.kernels import squares
from pyfable.models.arfima.kernels.squares import Squares
from pyfable.numerics.jit import hot, kernel
from pyfable.numerics.optim import brent
from pyfable.numerics.products import lagged_product

# Predictions are exact from this many values. Earlier ones count through their mean.
MEMORY = 100
_TOLERANCE = squares.STEP_TOLERANCE + 3 * 2.0**-26
_LOG_TWO_PI_E = 2.8378  # to fracdiff's four decimals
_CURVATURE_STEP = 0.01
D, STANDARD_ERROR, LOG_LIKELIHOOD, VARIANCE, RESULTS = range(5)


class Work(NamedTuple):
    ones: Floats  # the errors of predicting a series of ones
    weights: Floats  # of the lags, with the nearest last


@kernel
def estimate(
    values: Floats, offsets: Ints, orders: Ints, limits: Floats, out: Floats, coefficients: Floats
) -> None:
    """Fill a row of `out` and of `coefficients` for each series whose p and q are not negative."""
    search = np.empty(brent.STATE_SIZE)
    for i in range(len(orders)):
        x = values[offsets[i] : offsets[i + 1]]
        p = orders[i, 0]
        q = orders[i, 1]
        if p < 0:
            continue
        problem = squares.allocate(x.size, p, q)
        work = Work(np.empty(x.size), np.empty(MEMORY))
        brent.begin(search, limits[0], limits[1], _TOLERANCE)
        going = True
        while going:
            value, out[i, VARIANCE] = _deviance(x, brent.trial(search), problem, work)
            going = brent.advance(search, value / 2)
        for j in range(p + q):
            coefficients[i, j] = problem.coefficients[j]
        d = out[i, D] = brent.best(search)
        out[i, LOG_LIKELIHOOD] = -brent.lowest(search)
        if limits[0] < d - _CURVATURE_STEP and d + _CURVATURE_STEP < limits[1]:
            rise = -4 * brent.lowest(search)
            for side in (-_CURVATURE_STEP, _CURVATURE_STEP):
                rise += _deviance(x, d + side, problem, work)[0]
            out[i, STANDARD_ERROR] = _CURVATURE_STEP * np.sqrt(2 / rise)


@hot
def _deviance(x: Floats, d: float, problem: Squares, work: Work) -> tuple[float, float]:
    """That of the best ARMA model for this d, and its errors' variance."""
    y, n = problem.y, x.size
    log_variances, last_variance = _whiten(x, d, y, work)
    if problem.coefficients.size:
        for t in range(n):
            y[t] -= last_variance / n  # where fracdiff means to subtract the mean
        variance = squares.minimise(problem) ** 2 / (problem.errors.size - 1)
    else:
        variance = lagged_product(y, y, 0) / n
    return n * (np.log(variance) + _LOG_TWO_PI_E) + log_variances, variance


@hot
def _whiten(x: Floats, d: float, y: Floats, work: Work) -> tuple[float, float]:
    """Standardised errors of predicting `x` as fractional noise about its likeliest mean.

    Returns the sum of the logarithms of their variances, and the last exact variance.
    """
    ones, weights, exact = work.ones, work.weights, min(MEMORY, x.size)
    variance = math.exp(math.lgamma(1 - 2 * d) - 2 * math.lgamma(1 - d))
    log_variances, unexplained = 0.0, 1.0
    for t in range(exact):
        used = weights[MEMORY - t :]
        if t:  # Durbin and Levinson's recursion, whose partial autocorrelations are known
            partial = used[0] = d / (t - d)
            for j in range(1, t // 2 + 1):
                far, near = used[j], used[t - j]
                used[j], used[t - j] = far - partial * near, near - partial * far
            variance = variance * (1 - partial**2)
            unexplained = unexplained * (1 - partial)
        y[t] = (x[t] - lagged_product(x[:t], used, 0)) / np.sqrt(variance)
        ones[t] = unexplained / np.sqrt(variance)
        log_variances += np.log(variance)

    if x.size > MEMORY:
        weight, unexplained, earlier = -1.0, 1.0, 0.0
        for lag in range(1, MEMORY + 1):
            weight = weights[MEMORY - lag] = weight * (lag - 1 - d) / lag
            unexplained -= weight
        for t in range(MEMORY, x.size):
            y[t], ones[t] = x[t] - lagged_product(x[t - MEMORY : t], weights, 0), unexplained
            if earlier and d:
                rest = MEMORY * weight * (1 - (MEMORY / (t + 1)) ** d) / d
                y[t] -= rest * earlier / (t - MEMORY)
                ones[t] -= rest
            earlier += x[t - MEMORY]

    mean = lagged_product(y, ones, 0) / lagged_product(ones, ones, 0)
    for t in range(x.size):
        y[t] -= mean * ones[t]
    return log_variances, variance
