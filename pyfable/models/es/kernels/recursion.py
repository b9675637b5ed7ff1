"""Filtering many series through different ETS models at once, forwards and backwards."""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.es.layout import Method
from pyfable.models.ets.kernels.equations import Products, correct, predict
from pyfable.models.ets.layout import (
    ADDITIVE,
    ALPHA,
    BETA,
    ERROR,
    FITTED,
    GAMMA,
    LEVEL,
    LEVELS,
    MULTIPLICATIVE,
    NONE,
    PHI,
    SEASON,
    SEASONALS,
    SEASONS,
    SLOPE,
    SLOPES,
    TREND,
)
from pyfable.numerics.jit import hot, inlined, routine
from pyfable.numerics.lanes import Lanes, Mask, bits, load, select, store

WIDTH = 8
# The rows of `Workspace.jobs`, after those of a form.
LENGTH, SCALE = 3, 4


class Workspace(NamedTuple):
    """The working arrays of `WIDTH` jobs, each with a last axis of lanes."""

    y: Floats  # NaN where a value is missing, and past a series' end
    jobs: Floats
    points: Floats  # a sweep leaves the final states here
    starts: Floats  # and here the states that its last pass started from
    fitted: Floats
    history: Floats  # if wanted: a period of starting states, then a row per value


class Equations(NamedTuple):
    """The models in the lanes. Each flag says whether any lane needs some costly step."""

    smoothing: tuple[Lanes, Lanes, Lanes]
    phi: Lanes
    products: Products
    # R scales the updates of MNA by each state's share of the fitted value.
    slips_mna: Mask
    # R drops the sign of an additive season under a multiplicative trend.
    slips_sign: Mask
    any_proportional: bool
    any_slips: bool


@routine
def new_workspace(longest: int, period: int, with_history: bool) -> Workspace:
    rows = longest + period if with_history else 0
    return Workspace(
        np.zeros((longest, WIDTH)),
        np.zeros((SCALE + 1, WIDTH)),
        np.zeros((SEASONS + period, WIDTH)),
        np.zeros((SEASONS + period, WIDTH)),
        np.zeros((longest, WIDTH)),
        np.zeros((rows, SEASONALS + 1, WIDTH)),
    )


@hot
def seat(space: Workspace, lane: int, y: Floats, form: Ints) -> None:
    """Give a lane a series and a model."""
    largest = 0.0
    for t in range(y.size):
        space.y[t, lane] = y[t]
        if abs(y[t]) > largest:
            largest = abs(y[t])
    for t in range(y.size, len(space.y)):
        space.y[t, lane] = np.nan
    for part in range(form.size):
        space.jobs[part, lane] = form[part]
    space.jobs[LENGTH, lane] = y.size
    space.jobs[SCALE, lane] = largest if largest > 0 else 1.0


@hot
def vacate(space: Workspace, lane: int) -> None:
    """Keep an idle lane from slowing the others."""
    for row in range(len(space.jobs)):
        space.jobs[row, lane] = 0.0
    for row in range(len(space.points)):
        space.points[row, lane] = 0.0


@inlined
def row(table: Floats, position: int) -> Lanes:
    return load(table, position * WIDTH, WIDTH)


@inlined
def equations(space: Workspace, method: Method) -> Equations:
    jobs, points = space.jobs, space.points
    exponential = row(jobs, TREND) == MULTIPLICATIVE
    proportional = row(jobs, SEASON) == MULTIPLICATIVE
    # No lane's season is -1.
    mna = row(jobs, SEASON) == (ADDITIVE if method.mna_updates else -1)
    unsigned = row(jobs, SEASON) == (ADDITIVE if method.seasonal_sign else -1)
    mna = mna & (row(jobs, ERROR) == MULTIPLICATIVE) & (row(jobs, TREND) == NONE)
    return Equations(
        (row(points, ALPHA), row(points, BETA), row(points, GAMMA)),
        row(points, PHI),
        (exponential, proportional, bits(exponential) != 0),
        mna,
        unsigned & exponential,
        bits(proportional) != 0,
        bits(mna | (unsigned & exponential)) != 0,
    )


@inlined
def longest_of(space: Workspace) -> int:
    longest = 0
    for lane in range(WIDTH):
        longest = max(longest, int(space.jobs[LENGTH, lane]))
    return longest


@inlined
def history_row(time: int, column: int) -> int:
    return time * (SEASONALS + 1) + column


@hot
def sweep(space: Workspace, method: Method) -> int:
    """Filter every lane from its point. Return the lanes whose states left their domain, as bits.

    Backcasting first runs to the end, and with the slope reversed back past the start, to find
    where the states begin. Seasons keep their slots throughout.
    """
    y, points, history, period = space.y, space.points, space.history, method.period
    model = equations(space, method)
    exponential, proportional, any_exponential = model.products
    length, longest = row(space.jobs, LENGTH), longest_of(space)
    lead = select(row(space.jobs, SEASON) == NONE, 1.0, period)
    level, slope = row(points, LEVEL), row(points, SLOPE)
    negative = length < 0.0

    for leg in range(0 if method.backcast else 2, 3):
        backward, records = leg == 1, leg == 2 and len(history) > 0
        if backward:
            slope = select(exponential, 1.0 / slope, -slope)
        else:
            store(space.starts, LEVEL * WIDTH, level)
            store(space.starts, SLOPE * WIDTH, slope)
            for t in range(period):
                season = row(points, SEASONS + t)
                store(space.starts, (SEASONS + t) * WIDTH, season)
                if records:
                    _record(history, t, level, level, slope, season)
                level, slope = _coast(model, level, slope, lead > t + 1)

        t, stride = (longest - 1, -1) if backward else (0, 1)
        slot = t % period
        for _ in range(longest):
            season, live = row(points, SEASONS + slot), length > t
            if model.any_proportional:
                negative = negative | (live & proportional & (season < 0.0))
            if any_exponential:
                negative = negative | (live & exponential & (level < 0.0))
            fitted, moved = _step(model, row(y, t), level, slope, season)
            level, slope = select(live, moved[0], level), select(live, moved[1], slope)
            store(points, (SEASONS + slot) * WIDTH, select(live, moved[2], season))
            store(space.fitted, t * WIDTH, fitted)
            if records:
                _record(history, period + t, fitted, level, slope, moved[2])
            t, slot = t + stride, slot + stride
            slot = 0 if slot == period else period - 1 if slot < 0 else slot

        if backward:
            for t in range(period):
                level, slope = _coast(model, level, slope, lead > t)
                season = row(points, SEASONS + t)
                store(points, (SEASONS + t) * WIDTH, select(model.slips_sign, abs(season), season))
            slope = select(exponential, 1.0 / slope, -slope)

    store(points, LEVEL * WIDTH, level)
    store(points, SLOPE * WIDTH, slope)
    return bits(negative | (exponential & ~(slope >= 0.0)))


@inlined
def _step(
    model: Equations, value: Lanes, level: Lanes, slope: Lanes, season: Lanes
) -> tuple[Lanes, tuple[Lanes, Lanes, Lanes]]:
    """The fitted value and the new states. A missing value has no error."""
    growth, base, fitted = predict(level, slope, season, model.phi, model.products)
    error = relative_error = select(value == value, value - fitted, 0.0)
    if model.any_proportional:
        relative_error = error / fitted
    alpha, beta, gamma = model.smoothing
    if model.any_slips:
        share = season / fitted
        alpha = select(model.slips_mna, alpha * (1.0 - share), alpha)
        gamma = select(model.slips_mna, gamma * share, gamma)
        season = select(model.slips_sign, abs(season), season)
    states = (level, season, growth, base)
    return fitted, correct(states, error, relative_error, (alpha, beta, gamma), model.products)


@inlined
def _coast(model: Equations, level: Lanes, slope: Lanes, moves: Mask) -> tuple[Lanes, Lanes]:
    """Level and slope after an error-free step."""
    growth, base, _ = predict(level, slope, level, model.phi, model.products)
    return select(moves, base, level), select(moves, growth, slope)


@inlined
def _record(
    history: Floats, time: int, fitted: Lanes, level: Lanes, slope: Lanes, season: Lanes
) -> None:
    store(history, history_row(time, FITTED) * WIDTH, fitted)
    store(history, history_row(time, LEVELS) * WIDTH, level)
    store(history, history_row(time, SLOPES) * WIDTH, slope)
    store(history, history_row(time, SEASONALS) * WIDTH, season)
