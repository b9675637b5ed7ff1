"""The three ways to pool weighted forecasts. Each gives a normal with the pooled moments."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.distributions.parametric import Normal
from pyfable.core.panel import Panel


class Pooling(Enum):
    CORRELATED_SUM = auto()
    MIXTURE = auto()
    AVERAGED_QUANTILES = auto()


class Forecasts(NamedTuple):
    """For each member, moments of shape (series, steps) and weights of shape (series, 1)."""

    means: Sequence[Floats]
    variances: Sequence[Floats]
    weights: Sequence[Floats]

    def weighted_sum(self, values: Sequence[Floats]) -> Floats:
        terms = (weight * one for weight, one in zip(self.weights, values, strict=True))
        return sum(terms, np.zeros(()))


@np.errstate(invalid="ignore")
def mixture(forecasts: Forecasts) -> Normal:
    """The future follows one of the members, so that their disagreement adds to the variance."""
    total = sum(forecasts.weights)
    mean = forecasts.weighted_sum(forecasts.means) / total
    about_mean = [
        variance + (own_mean - mean) ** 2
        for own_mean, variance in zip(forecasts.means, forecasts.variances, strict=True)
    ]
    return Normal(mean, forecasts.weighted_sum(about_mean) / total)


def averaged_quantiles(forecasts: Forecasts) -> Normal:
    """For normal members, that is to average the means and the standard deviations."""
    deviation = forecasts.weighted_sum([np.sqrt(variance) for variance in forecasts.variances])
    return Normal(forecasts.weighted_sum(forecasts.means), deviation**2)


@np.errstate(all="ignore")
def correlated_sum(forecasts: Forecasts, residuals: Sequence[Panel]) -> Normal:
    """A weighted sum, in which each two members' errors are correlated as their residuals are."""
    pairs = zip(forecasts.weights, forecasts.variances, strict=True)
    deviations = [weight * np.sqrt(variance) for weight, variance in pairs]
    total = sum(deviation**2 for deviation in deviations)
    for i, j in combinations(range(len(residuals)), 2):
        correlation = _correlation(residuals[i], residuals[i].values, residuals[j].values)
        total = total + 2 * correlation[:, None] * deviations[i] * deviations[j]
    return Normal(forecasts.weighted_sum(forecasts.means), np.maximum(total, 0))


@np.errstate(all="ignore")
def running_sum(forecasts: Forecasts, residuals: Sequence[Panel]) -> Normal:
    """`correlated_sum` as fable forms it: each member in turn meets the sum of those before it."""
    total, summed = np.zeros(forecasts.means[0].shape), np.zeros(residuals[0].values.size)
    for own, weight, errors in zip(forecasts.variances, forecasts.weights, residuals, strict=True):
        added = errors.values * errors.spread(weight[:, 0])
        variance = own * weight**2
        correlation = _correlation(errors, summed, added)[:, None]
        total = total + variance + 2 * correlation * np.sqrt(total) * np.sqrt(variance)
        total, summed = np.maximum(total, 0), summed + added
    return Normal(forecasts.weighted_sum(forecasts.means), total)


@np.errstate(all="ignore")
def _correlation(layout: Panel, x: Floats, y: Floats) -> Floats:
    """Over the rows where both are known; zero where it is undefined."""
    unknown = np.isnan(x + y)
    x, y = (np.where(unknown, np.nan, values) for values in (x, y))
    x, y = (values - layout.spread(layout.means(values)) for values in (x, y))
    correlation = layout.sums(x * y) / np.sqrt(layout.sums(x * x)) / np.sqrt(layout.sums(y * y))
    return np.where(np.isfinite(correlation), correlation, 0)
