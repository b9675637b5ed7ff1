"""Statistics of unit-root tests, as the R package urca computes them, for complete series."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, kernel
from pyfable.numerics.products import lagged_product, longest_of, mean_and_count, rescale

# Residuals with less variance than this, in units of the series' range, are rounding errors.
_NOISE = 1e-28


@hot
def _detrend(x: Floats, slope_too: bool) -> None:
    """Replace values by their residuals from a mean or a line."""
    n, mean = x.size, mean_and_count(x)[0]
    middle, slope = (n - 1) / 2, 0.0
    if slope_too:
        for t in range(n):
            slope += (t - middle) * (x[t] - mean)
        slope /= n * (n * n - 1.0) / 12
    for t in range(n):
        x[t] -= mean + slope * (t - middle)


@hot
def _long_run_variance(errors: Floats, lags: int) -> float:
    """Newey and West's estimate, with Bartlett's weights."""
    total = 0.0
    for lag in range(min(lags + 1, errors.size)):
        total += (2 - 2 * lag / (lags + 1) if lag else 1.0) * lagged_product(errors, errors, lag)
    return total / errors.size


@kernel
def kpss_statistics(values: Floats, offsets: Ints, lags: Ints, trend: bool) -> Floats:
    """The mean squared partial sum of the residuals, over n times their long-run variance."""
    out, work = np.empty(lags.size), np.empty(longest_of(offsets))
    for i in range(lags.size):
        x = values[offsets[i] : offsets[i + 1]]
        errors = work[: x.size]
        rescale(x, mean_and_count(x)[0], errors)
        _detrend(errors, trend)
        partial_sum = squares = 0.0
        for error in errors:
            partial_sum += error
            squares += partial_sum * partial_sum
        variance = _long_run_variance(errors, lags[i])
        out[i] = squares / x.size / x.size / variance if variance > _NOISE else np.nan
    return out


@kernel
def phillips_perron_statistics(
    values: Floats, offsets: Ints, lags: Ints, trend: bool, lagged_moment: bool
) -> Floats:
    """Rows of Z-tau and Z-alpha, from regressing each value on the one before."""
    out, work = np.empty((2, lags.size)), np.empty((2, longest_of(offsets)))
    for i in range(lags.size):
        x = values[offsets[i] : offsets[i + 1]]
        n = x.size - 1
        out[0, i] = out[1, i] = np.nan
        if n <= 2 + trend:
            continue
        for row in range(2):
            rescale(x, mean_and_count(x)[0], work[row])
        now, before = work[0, 1 : n + 1], work[1, :n]
        _detrend(now, trend)
        _detrend(before, trend)
        spread = lagged_product(before, before, 0)
        squares = spread if lagged_moment else lagged_product(now, now, 0)
        moment = squares / n / n * (1 - trend / n / n)
        slope = lagged_product(now, before, 0) / spread
        for t in range(n):
            now[t] -= slope * before[t]
        variance = lagged_product(now, now, 0) / n
        long_run = _long_run_variance(now, lags[i])
        if variance > _NOISE and spread > _NOISE * n:
            t_ratio = (slope - 1) / np.sqrt(variance * n / (n - 2 - trend) / spread)
            bias = (long_run - variance) / 2
            out[0, i] = (np.sqrt(variance) * t_ratio - bias / np.sqrt(moment)) / np.sqrt(long_run)
            out[1, i] = n * (slope - 1) - bias / moment
    return out
