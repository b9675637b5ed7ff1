"""Where each search starts."""

import math

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.es.layout import (
    DIRECT,
    GENERALISED,
    PAIRED_ODDS,
    Extras,
    Method,
    coefficients_at,
    gamma_at,
    longest_period,
    states_at,
)
from pyfable.models.ets.layout import (
    ADDITIVE,
    ALPHA,
    BETA,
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
from pyfable.numerics.jit import hot, inlined

_SEEDS, _LOGS, _ROUGHER, _SMOOTHER, _GROUPS = range(5)
SCRATCH_ROWS = _GROUPS + 3


@hot
def fill_gaps(point: Floats, scratch: Floats) -> None:
    """Replace the NaNs of a point by the seeds."""
    for j in range(point.size):
        if math.isnan(point[j]):
            point[j] = scratch[_SEEDS, j]


@hot
def seed(
    point: Floats,
    y: Floats,
    extras: Extras | None,
    start: int,
    form: Ints,
    method: Method,
    scratch: Floats,
) -> None:
    """Put starting values in `scratch`, whose rows are as long as the series and the point.

    States come from a straight line through the data, or through their logarithms for a
    multiplicative component. The series' extras begin at `start`, and any coefficients must be
    in the point.
    """
    seeds, (error, trend, season) = scratch[_SEEDS], (form[ERROR], form[TREND], form[SEASON])
    seeds[ALPHA], seeds[BETA], gamma = _smoothing(error, trend, season, method.backcast)
    for k in range(method.seasons):
        seeds[gamma_at(method, k)] = gamma
    seeds[PHI] = 0.95
    if method.distribution == GENERALISED:
        seeds[point.size - 1] = 2.0

    if method.link >= DIRECT:
        error = ADDITIVE
        trend = min(trend, ADDITIVE)
        season = min(season, ADDITIVE)

    logs = scratch[_LOGS, : y.size]
    log_season = season != NONE and MULTIPLICATIVE in (error, season)
    least, demands, demand = np.inf, 0, 0.0
    for t in range(y.size):
        if y[t] < least and not (method.intermittent and y[t] == 0):
            least = y[t]
        if abs(y[t]) > 0:
            demands, demand = demands + 1, demand + y[t]
        if log_season or trend == MULTIPLICATIVE:
            logs[t] = math.log(y[t])
            if extras is not None and method.intermittent:
                logs[t] = extras.logs[int(season != NONE), start + t]

    mean, centre, slope = _line(logs if trend == MULTIPLICATIVE else y)
    level = mean - slope * (centre + (1 if season == NONE else longest_period(method)))
    if trend == NONE:
        level = demand / demands if method.intermittent else mean
    elif trend == MULTIPLICATIVE:
        level, slope = math.exp(level), math.exp(slope)
    elif season == MULTIPLICATIVE and slope < -least:
        slope = 0.0
    if extras is not None and season != NONE:
        effect = 0.0
        for j in range(method.regressors):
            effect += point[coefficients_at(method) + j] * extras.x[start, j]
        level = level / math.exp(effect) if error == MULTIPLICATIVE else level - effect
    if error == MULTIPLICATIVE and level <= 0:
        level = y[0] if y[0] > 0 else _line(y)[0]
    seeds[LEVEL], seeds[SLOPE] = level, slope

    if season != NONE:
        _seasons(logs if log_season else y, method, extras, scratch)
        for j in range(SEASONS, states_at(method, method.seasons)):
            if season == MULTIPLICATIVE:
                seeds[j] = math.exp(seeds[j])
            elif log_season:
                seeds[j] *= least


@hot
def as_occurrence(scratch: Floats, y: Floats, form: Ints, method: Method, flipped: bool) -> None:
    """Turn additive states for ones and zeros into the model's own, with no slope."""
    seeds = scratch[_SEEDS]
    chance = seeds[LEVEL] if 0 <= seeds[LEVEL] <= 1 else _line(y)[0]
    odds = (1 - chance) / chance if flipped else chance / (1 - chance)
    if method.link == DIRECT:
        seeds[LEVEL] = chance
    else:
        seeds[LEVEL] = math.log(odds) if form[ERROR] == ADDITIVE else odds
    seeds[SLOPE] = 1.0 if form[TREND] == MULTIPLICATIVE else 0.0
    if form[SEASON] == MULTIPLICATIVE:
        for j in range(SEASONS, states_at(method, method.seasons)):
            seeds[j] = seeds[j] / chance + 1


@inlined
def starts_at_zero(form: Ints, method: Method) -> bool:
    """Whether R starts this occurrence model's estimates from zero: mostly, the mixed models."""
    if method.link <= DIRECT:
        return method.link == DIRECT
    error, trend, season = form[ERROR], form[TREND], form[SEASON]
    if error == ADDITIVE:
        return (trend == MULTIPLICATIVE) != (season == MULTIPLICATIVE)
    is_man = trend == ADDITIVE and season == NONE
    return season == ADDITIVE or (is_man and method.link != PAIRED_ODDS)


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
    count, first, total, positions = 0, 0.0, 0.0, 0.0
    for t in range(y.size):
        if not math.isnan(y[t]):
            first = first if count else y[t]
            count = count + 1
            total = total + (y[t] - first)
            positions = positions + t
    mean, centre = first + total / count, positions / count
    spread = covariation = 0.0
    for t in range(y.size):
        if not math.isnan(y[t]):
            spread += (t - centre) ** 2
            covariation += (t - centre) * (y[t] - mean)
    return mean, centre, covariation / spread


@hot
def _seasons(y: Floats, method: Method, extras: Extras | None, scratch: Floats) -> None:
    """Each season lies between two ever smoother versions of the series. The last is a line."""
    seeds = scratch[_SEEDS]
    rougher, smoother = scratch[_ROUGHER, : y.size], scratch[_SMOOTHER, : y.size]
    for t in range(y.size):
        rougher[t] = y[t]
    last = method.seasons - 1
    if extras is not None:
        for k in range(last):
            stepped_line(y, method.periods[k], method.periods[last], smoother, scratch[_GROUPS:])
            for t in range(y.size):
                rougher[t] -= smoother[t]
            _seasonal_means(rougher, seeds[states_at(method, k) : states_at(method, k + 1)])
            rougher, smoother = smoother, rougher
    seasons_about_line(y, seeds[states_at(method, last) : states_at(method, last + 1)], rougher)


@hot
def seasons_about_line(y: Floats, seasons: Floats, copy: Floats) -> None:
    """The seasons of `copy`, which is `y` or a smoothing of it, about the line through `y`."""
    mean, centre, slope = _line(y)
    for t in range(y.size):
        copy[t] = copy[t] - mean - slope * (t - centre)
    _seasonal_means(copy, seasons)


@hot
def stepped_line(y: Floats, block: int, cycle: int, line: Floats, scratch: Floats) -> None:
    """The least-squares line with an intercept for each block of a cycle.

    `scratch` has three rows, each with room for those blocks.
    """
    groups = -(-cycle // block)
    counts = scratch[0]
    totals = scratch[1]
    positions = scratch[2]
    for group in range(groups):
        counts[group] = totals[group] = positions[group] = 0.0
    for t in range(y.size):
        group = t // block % groups
        if not math.isnan(y[t]):
            counts[group] += 1
            totals[group] += y[t]
            positions[group] += t
    spread = covariation = 0.0
    for t in range(y.size):
        group = t // block % groups
        line[t] = t - positions[group] / counts[group]
        if not math.isnan(y[t]):
            spread += line[t] ** 2
            covariation += line[t] * (y[t] - totals[group] / counts[group])
    for t in range(y.size):
        group = t // block % groups
        line[t] = totals[group] / counts[group] + covariation / spread * line[t]


@hot
def _seasonal_means(deviations: Floats, seasons: Floats) -> None:
    """Each season's mean deviation, centred."""
    overall = 0.0
    for slot in range(seasons.size):
        count, total = 0, 0.0
        for t in range(slot, deviations.size, seasons.size):
            if not math.isnan(deviations[t]):
                count, total = count + 1, total + deviations[t]
        seasons[slot] = total / max(count, 1)
        overall += seasons[slot]
    for slot in range(seasons.size):
        seasons[slot] -= overall / seasons.size
