"""The variance equation of Bollerslev (1986), and its likelihood.

    h[t] = a0 + sum a[i] e[t - i]^2 + sum b[j] h[t - j]

Coefficients are a0, the q a's and the b's. The first max(p, q) variances are given. A square that
is missing is replaced by its expectation, h.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, inlined, kernel, routine
from pyfable.numerics.lanes import broadcast, load, log, select
from pyfable.numerics.products import lagged_product, sum_of

INVALID = 1e10  # tseries' objective for a negative coefficient


@inlined
def _reach(coefficients: Floats, q: int) -> int:
    return max(q, coefficients.size - 1 - q)


@inlined
def _square(squares: Floats, h: Floats, t: int) -> float:
    return h[t] if np.isnan(squares[t]) else squares[t]


@hot
def run(squares: Floats, coefficients: Floats, q: int, h: Floats, start: int, stop: int) -> None:
    for t in range(start, stop):
        total = coefficients[0]
        for lag in range(1, q + 1):
            total += coefficients[lag] * _square(squares, h, t - lag)
        for lag in range(1, coefficients.size - q):
            total += coefficients[q + lag] * h[t - lag]
        h[t] = total


class Sample(NamedTuple):
    squares: Floats  # padded with a vector of NaN
    h: Floats
    scores: Floats  # (coefficient, row)
    coefficients: Floats
    q: int
    # If so, the search is over the coefficients' square roots, with their exact gradient.
    converge: bool


@routine
def sample_of(errors: Floats, p: int, q: int, converge: bool) -> Sample:
    squares, total, count = np.full(errors.size + 8, np.nan), 0.0, 0
    for t in range(errors.size):
        squares[t] = errors[t] ** 2
        if not np.isnan(errors[t]):
            total, count = total + squares[t], count + 1
    h = np.full(squares.size, total / count)
    scores = np.zeros((1 + p + q, errors.size))
    return Sample(squares, h, scores, np.empty(1 + p + q), q, converge)


@hot
def objective(sample: Sample, x: Floats) -> float:
    """Minus the log-likelihood, less its constant."""
    coefficients, n = sample.coefficients, sample.scores.shape[1]
    for k in range(x.size):
        coefficients[k] = x[k] ** 2 if sample.converge else x[k]
        if not (coefficients[k] >= 0 and coefficients[0] > 0):
            return INVALID
    first = _reach(coefficients, sample.q)
    run(sample.squares, coefficients, sample.q, sample.h, first, n)
    totals = broadcast(0.0, 8)
    for t in range(first, n, 8):
        square, h = load(sample.squares, t, 8), load(sample.h, t, 8)
        totals += select(square >= 0.0, log(h) + square / h, 0.0)
    total = sum_of(totals) / 2
    return total if np.isfinite(total) else INVALID


@hot
def score(sample: Sample) -> None:
    """Each row's part of the gradient, at the coefficients of the last `objective`."""
    squares = sample.squares
    h = sample.h
    slopes = sample.scores
    coefficients = sample.coefficients
    q = sample.q
    first, (count, n) = _reach(coefficients, q), slopes.shape
    slopes[:, :first] = 0.0
    # tseries has the starting variances rise with a0, though they are fixed.
    slopes[0, :first] = 0.0 if sample.converge else 1.0
    for t in range(first, n):
        slopes[0, t] = 1.0
        for k in range(1, count):
            slopes[k, t] = _square(squares, h, t - k) if k <= q else h[t - k + q]
        for lag in range(1, first + 1):
            weight = coefficients[q + lag] if q + lag < count else 0.0
            if lag <= q and np.isnan(squares[t - lag]):
                weight += coefficients[lag]
            for k in range(count):
                slopes[k, t] += weight * slopes[k, t - lag]
    for t in range(n):
        is_scored = t >= first and not np.isnan(squares[t])
        weight = 0.5 * (1 - squares[t] / h[t]) / h[t] if is_scored else 0.0
        for k in range(count):
            slopes[k, t] *= weight


@hot
def differentiate(sample: Sample, x: Floats, gradient: Floats) -> None:
    objective(sample, x)
    score(sample)
    for k in range(x.size):
        gradient[k] = sample.scores[k].sum() * (2 * x[k] if sample.converge else 1.0)


@kernel
def assess(
    errors: Floats,
    starts: Ints,
    stops: Ints,
    coefficients: Floats,
    q: int,
    values: Floats,
    information: Floats,
) -> None:
    """Each series' objective, and the outer product of its scores."""
    count = coefficients.shape[1]
    for i in range(starts.size):
        if not coefficients[i, 0] > 0 or stops[i] - starts[i] <= _reach(coefficients[i], q):
            continue
        sample = sample_of(errors[starts[i] : stops[i]], count - 1 - q, q, False)
        values[i] = objective(sample, coefficients[i])
        score(sample)
        for j in range(count):
            for k in range(count):
                information[i, j, k] = lagged_product(sample.scores[j], sample.scores[k], 0)


@kernel
def filter_variances(
    squares: Floats,
    starts: Ints,
    stops: Ints,
    coefficients: Floats,
    q: int,
    initial: Floats,
    h: Floats,
) -> None:
    for i in range(starts.size):
        first = min(starts[i] + _reach(coefficients[i], q), stops[i])
        h[starts[i] : first] = initial[i]
        run(squares, coefficients[i], q, h, first, stops[i])


@kernel
def simulate(
    recent: Floats, gaps: Ints, coefficients: Floats, q: int, extra: Floats, paths: Floats
) -> None:
    """Scale standardised innovations, as (series, steps, paths), by their paths' own volatility.

    `recent` (series, 2, lags) has the squares and the variances before each series' trailing nulls.
    """
    reach, (_, steps, times) = recent.shape[2], paths.shape
    for i in range(gaps.size):
        squares, h = np.empty(reach + gaps[i] + steps), np.empty(reach + gaps[i] + steps)
        for t in range(reach):
            squares[t], h[t] = recent[i, 0, t], recent[i, 1, t]
        for path in range(times):
            for t in range(reach, h.size):
                run(squares, coefficients[i], q, h, t, t + 1)
                step = t - reach - gaps[i]
                shock = np.sqrt(h[t]) * (
                    extra[i, t - reach, path] if step < 0 else paths[i, step, path]
                )
                squares[t] = shock**2
                if step >= 0:
                    paths[i, step, path] = shock
