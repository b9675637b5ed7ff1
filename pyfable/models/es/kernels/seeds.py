"""Where each search starts."""

import math

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.ets.layout import (
    ADDITIVE,
    ALPHA,
    ERROR,
    LEVEL,
    MULTIPLICATIVE,
    NONE,
    PHI,
    SEASON,
    SEASONS,
    SLOPE,
    TREND,
)
from pyfable.numerics.jit import hot


@hot
def fill_gaps(
    point: Floats, y: Floats, form: Ints, backcast: bool, scratch: Floats, seeds: Floats
) -> None:
    """Replace the NaNs of a point by starting values.

    States come from a straight line through the data, or through their logarithms for a
    multiplicative component. `scratch` is as long as the series and `seeds` as the point.
    """
    error, trend, season = form[ERROR], form[TREND], form[SEASON]
    seeds[ALPHA], seeds[ALPHA + 1], seeds[ALPHA + 2] = _smoothing(error, trend, season, backcast)
    seeds[PHI] = 0.95

    logs = scratch[: y.size]
    log_season = season != NONE and MULTIPLICATIVE in (error, season)
    least = np.inf
    for t in range(y.size):
        if y[t] < least:
            least = y[t]
        if log_season or trend == MULTIPLICATIVE:
            logs[t] = math.log(y[t])

    seasons = seeds[SEASONS:]
    mean, centre, slope = _line(logs if trend == MULTIPLICATIVE else y)
    level = mean - slope * (centre + (1 if season == NONE else seasons.size))
    if trend == NONE:
        level = mean
    elif trend == MULTIPLICATIVE:
        level, slope = math.exp(level), math.exp(slope)
    elif season == MULTIPLICATIVE and slope < -least:
        slope = 0.0
    seeds[LEVEL] = y[0] if error == MULTIPLICATIVE and level <= 0 else level
    seeds[SLOPE] = slope

    if season != NONE:
        _seasonal_means(logs if log_season else y, seasons)
        for slot in range(seasons.size):
            if season == MULTIPLICATIVE:
                seasons[slot] = math.exp(seasons[slot])
            elif log_season:
                seasons[slot] *= least

    for j in range(point.size):
        if math.isnan(point[j]):
            point[j] = seeds[j]


@hot
def _smoothing(error: int, trend: int, season: int, backcast: bool) -> tuple[float, float, float]:
    """Mixed models start near zero, where their states are least likely to turn negative."""
    if trend == MULTIPLICATIVE and season == ADDITIVE:
        return 0.01, 0.005, 0.01 if error == MULTIPLICATIVE else 0.001
    if trend == ADDITIVE and error == MULTIPLICATIVE and not backcast:
        return 0.2, 0.01, 0.3
    if trend == ADDITIVE and season != NONE and MULTIPLICATIVE in (error, season):
        return 0.01, 0.005, 0.001
    return 0.1, 0.05, 0.3


@hot
def _line(y: Floats) -> tuple[float, float, float]:
    """The least-squares line through the observed values: their mean, its position, the slope."""
    count, total, positions = 0, 0.0, 0.0
    for t in range(y.size):
        if not math.isnan(y[t]):
            count, total, positions = count + 1, total + (y[t] - y[0]), positions + t
    mean, centre = y[0] + total / count, positions / count
    spread = covariation = 0.0
    for t in range(y.size):
        if not math.isnan(y[t]):
            spread += (t - centre) ** 2
            covariation += (t - centre) * (y[t] - mean)
    return mean, centre, covariation / spread


@hot
def _seasonal_means(y: Floats, seasons: Floats) -> None:
    """Each season's mean deviation from the line, centred."""
    mean, centre, slope = _line(y)
    overall = 0.0
    for slot in range(seasons.size):
        count, total = 0, 0.0
        for t in range(slot, y.size, seasons.size):
            if not math.isnan(y[t]):
                count, total = count + 1, total + (y[t] - mean - slope * (t - centre))
        seasons[slot] = total / max(count, 1)
        overall += seasons[slot]
    for slot in range(seasons.size):
        seasons[slot] -= overall / seasons.size
