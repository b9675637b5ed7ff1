"""Measures of how a series depends on its past. Each takes standardised series."""

import math

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, kernel
from pyfable.numerics.least_squares import solve_least_squares
from pyfable.numerics.optim import brent
from pyfable.numerics.products import lagged_product, longest_of, mean_and_variance

MAX_ORDER = 128  # above 10 log10(n) for any series
PRIOR_WEIGHT = 0.001  # of a flat spectrum, which keeps the logarithms finite
EXACT_LAGS = 100
# fracdiff adds the root of the machine's precision to the least step of Brent's search.
FRACDIFF_TOLERANCE = brent.TOLERANCE + 3 * 2.0**-26


@kernel
def spectral_entropies(values: Floats, offsets: Ints) -> Floats:
    """The entropy, in base n, of the spectrum of each complete series' Burg autoregression."""
    out = np.full(offsets.size - 1, np.nan)
    work = np.empty((2, longest_of(offsets)))
    ar = np.empty((MAX_ORDER, MAX_ORDER))
    for i in range(offsets.size - 1):
        n = offsets[i + 1] - offsets[i]
        if n < 2:
            continue
        order = _burg(values[offsets[i] : offsets[i + 1]], work[0, :n], work[1, :n], ar)
        last, total, entropy = (n + 1) // 2, 0.0, 0.0
        spectrum = work[0, : last + 1]
        for k in range(last + 1):
            turn = complex(np.cos(np.pi * k / last), np.sin(np.pi * k / last))
            response = 0j
            for lag in range(order, 0, -1):
                response = (response + ar[order, lag]) * turn
            spectrum[k] = 1 / ((1 - response.real) ** 2 + response.imag**2)
            total += (2 if k else 1) * spectrum[k]  # a frequency stands for its negative too
        for k in range(last + 1):
            share = (1 - PRIOR_WEIGHT) * spectrum[k] / total + PRIOR_WEIGHT / (2 * last + 1)
            entropy -= (2 if k else 1) * share * np.log(share)
        out[i] = np.minimum(entropy / np.log(n), 1.0)
    return out


@hot
def _burg(x: Floats, forward: Floats, backward: Floats, ar: Floats) -> int:
    """Put the coefficients of order p in ``ar[p, 1:p + 1]``. Return the order of least AIC."""
    n, best, least, unexplained = x.size, 0, 0.0, 1.0
    for t in range(n):
        forward[t] = backward[t] = x[t]
    for p in range(1, min(n - 1, int(10 * np.log10(n))) + 1):
        ahead, behind = forward[p:], backward[: n - p]
        squares = lagged_product(ahead, ahead, 0) + lagged_product(behind, behind, 0)
        partial = ar[p, p] = 2 * lagged_product(ahead, behind, 0) / squares
        for t in range(n - p):
            ahead[t], behind[t] = ahead[t] - partial * behind[t], behind[t] - partial * ahead[t]
        for lag in range(1, p):
            ar[p, lag] = ar[p - 1, lag] - partial * ar[p - 1, p - lag]
        unexplained *= 1 - partial**2
        aic = n * np.log(unexplained) + 2 * p
        if aic < least:
            best, least = p, aic
    return best


@kernel
def fractional_orders(values: Floats, offsets: Ints) -> Floats:
    """The d of an ARFIMA(0, d, 0) model of each complete series, between 0 and 0.5."""
    out = np.full(offsets.size - 1, np.nan)
    search = np.empty(brent.STATE_SIZE)
    weights = np.empty(EXACT_LAGS)
    for i in range(offsets.size - 1):
        x = values[offsets[i] : offsets[i + 1]]
        if x.size > 2:
            brent.begin(search, 0.0, 0.5, FRACDIFF_TOLERANCE)
            while brent.advance(search, _deviance(x, brent.trial(search), weights)):
                pass
            out[i] = brent.best(search) if brent.lowest(search) < brent.WORST else np.nan
    return out


@hot
def _deviance(x: Floats, d: float, weights: Floats) -> float:
    """Haslett and Raftery's (1989) approximation, with the mean and the variance profiled out.

    The first `EXACT_LAGS` predictions are exact. Later ones weigh that many values by the expansion
    of (1 - B)^d, and the rest by their mean. Weights are kept oldest first.
    """
    variance = math.gamma(1 - 2 * d) / math.gamma(1 - d) ** 2
    log_variances = squares = products = loads = distant = 0.0
    unweighted = 1.0  # what the weights leave to the mean
    for t in range(x.size):
        if 0 < t < EXACT_LAGS:
            for place in range(t - 1, 0, -1):
                weights[place] = weights[place - 1] * t * (place - d) / ((t - d) * place)
            weights[0] = d / (t - d)
            variance *= 1 - weights[0] ** 2
            unweighted *= 1 - weights[0]
        elif t == EXACT_LAGS:
            weight, unweighted, variance = -1.0, 1.0, 1.0
            for lag in range(1, EXACT_LAGS + 1):
                weight = weights[EXACT_LAGS - lag] = weight * (lag - 1 - d) / lag
                unweighted -= weight
        near = min(t, EXACT_LAGS)
        error = x[t] - lagged_product(x[t - near : t], weights[:near], 0)
        load = unweighted
        if t > EXACT_LAGS:
            distant += x[t - EXACT_LAGS - 1]
            tail = EXACT_LAGS * weights[0] * (1 - (EXACT_LAGS / (t + 1)) ** d) / d
            error, load = error - tail * distant / (t - EXACT_LAGS), load - tail
        squares += error * error / variance
        products += error * load / variance
        loads += load * load / variance
        log_variances += np.log(variance)
    return x.size * np.log(squares - products**2 / loads) + log_variances


@kernel
def lagged_r_squared(values: Floats, offsets: Ints, lags: int) -> Floats:
    """The share of each series' variance that its last `lags` values explain, on complete rows."""
    out = np.full(offsets.size - 1, np.nan)
    cells = np.empty((lags + 2) * longest_of(offsets))
    triangle, coefficients = np.empty((lags + 1, lags + 2)), np.empty(lags + 1)
    ends = np.empty(longest_of(offsets), np.int64)
    for i in range(offsets.size - 1):
        rows = run = 0
        for t in range(offsets[i], offsets[i + 1]):
            run = 0 if np.isnan(values[t]) else run + 1
            ends[rows] = t
            rows += run > lags
        if rows < 2:
            continue
        columns = cells[: (lags + 2) * rows].reshape(lags + 2, rows)
        for row in range(rows):
            columns[0, row] = 1.0
            for lag in range(lags + 1):
                columns[lags + 1 - lag, row] = values[ends[row] - lag]
        total = mean_and_variance(columns[lags + 1])[1]
        solve_least_squares(columns, triangle, coefficients)
        out[i] = 1 - mean_and_variance(columns[lags + 1])[1] / total
    return out
