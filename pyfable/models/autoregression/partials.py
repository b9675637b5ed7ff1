"""Autoregressions that are built up from partial autocorrelations, one lag at a time."""

import numpy as np

from pyfable.core.arrays import Floats, Ints, places_within
from pyfable.core.panel import Panel
from pyfable.stats.correlation import acf, last_lags, partial_from


def coefficients_from(partials: Floats) -> Floats:
    """The coefficients of the autoregression that has these partial autocorrelations.

    >>> coefficients_from(np.array([0.5, 0.2]))
    array([0.4, 0.2])
    """
    coefficients = np.empty(0)
    for partial in partials:
        coefficients = np.append(coefficients - partial * coefficients[::-1], partial)
    return coefficients


def yule_walker(y: Panel, lags: int | Ints, demean: bool = True) -> tuple[Floats, Floats]:
    """Partial autocorrelations from lag 1, and the errors' variance for each order from 0.

    Each has a row per series, padded with NaN.
    """
    covariances = acf(y, lags, covariance=True, demean=demean)
    variance = covariances.values[covariances.offsets[:-1]]
    with np.errstate(all="ignore"):
        correlations = covariances.with_values(covariances.values / covariances.spread(variance))
    partials = np.full((len(y), covariances.lengths.max(initial=1)), np.nan)
    cells = covariances.spread(np.arange(len(y))), places_within(covariances.lengths)
    partials[cells] = partial_from(correlations).values
    kept = np.column_stack([variance, 1 - partials[:, 1:] ** 2])
    return partials[:, 1:], np.cumprod(kept, axis=1, dtype=np.float64)


def burg(y: Floats, lags: int, from_errors: bool) -> tuple[Floats, Floats]:
    """The same for one series, by Burg's (1968) sums of forward and backward errors.

    The variances follow from the partial autocorrelations, or else `from_errors` themselves.
    """
    forward, backward, partials, variances = y, y, [], [y @ y / y.size]
    for _ in range(lags):
        ahead, behind = forward[1:], backward[:-1]
        total = ahead @ ahead + behind @ behind
        partials.append(partial := 2 * (ahead @ behind) / total if total else 0.0)
        forward, backward = ahead - partial * behind, behind - partial * ahead
        before = total / (2 * forward.size) if from_errors else variances[-1]
        variances.append(before * max(1 - partial**2, 0))
    return np.array(partials), np.array(variances)


def aic_by_order(variances: Floats, observations: Floats | int) -> Floats:
    """Up to a constant. An order that has no variance, as nulls can cause, is never the best."""
    with np.errstate(all="ignore"):
        aic = observations * np.log(variances) + 2 * np.arange(variances.shape[-1])
    return np.where(np.isnan(aic), np.inf, aic)


def yule_walker_orders(y: Panel) -> Ints:
    """The order that R's ``ar`` chooses for each series."""
    observed = y.counts(y.values)
    _, variances = yule_walker(y, last_lags(observed.astype(np.int64)))
    return aic_by_order(variances, observed[:, None]).argmin(axis=1)
