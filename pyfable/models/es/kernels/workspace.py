"""The working arrays of the jobs that share a sweep, one job to a lane."""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.es.layout import (
    DATA,
    INVERSE_ODDS,
    PAIRED_ODDS,
    Method,
    coefficients_at,
    longest_period,
    width_of,
)
from pyfable.models.ets.layout import ERROR, MULTIPLICATIVE, SEASONALS
from pyfable.numerics.jit import hot, inlined, routine
from pyfable.numerics.lanes import Lanes, Mask, bits, broadcast, exp, fma, load, select, store

WIDTH = 8
# The rows of `Workspace.jobs`, after those of a form.
LENGTH, SCALE = 3, 4
# Stands for a zero of intermittent demand.
NO_DEMAND = np.inf


class Workspace(NamedTuple):
    """The working arrays of `WIDTH` jobs, each with a last axis of lanes."""

    y: Floats  # less the regressors' effect. NaN where a value is missing, and past a series' end
    jobs: Floats
    points: Floats  # a sweep leaves the final states here
    starts: Floats  # and here the states that its last pass started from
    fitted: Floats
    history: Floats  # if wanted: a period of starting states, then a row per value
    regression: Floats  # if any: at each time the regressors' effect, the value, the regressors


@routine
def new_workspace(longest: int, method: Method, with_history: bool) -> Workspace:
    rows = longest + longest_period(method) if with_history else 0
    return Workspace(
        np.zeros((longest, WIDTH)),
        np.zeros((SCALE + 1, WIDTH)),
        np.zeros((width_of(method), WIDTH)),
        np.zeros((width_of(method), WIDTH)),
        np.zeros((longest, WIDTH)),
        np.zeros((rows, SEASONALS + method.seasons, WIDTH)),
        np.zeros((longest if method.regressors else 0, 2 + method.regressors, WIDTH)),
    )


@inlined
def counts_absences(method: Method, lane: int) -> bool:
    """Whether the lane's states are the odds against demand."""
    return method.link == INVERSE_ODDS or (method.link == PAIRED_ODDS and lane % 2 == 1)


@hot
def seat(space: Workspace, lane: int, y: Floats, form: Ints, method: Method) -> None:
    """Give a lane a series and a model."""
    largest, flips = 0.0, counts_absences(method, lane)
    for t in range(y.size):
        value = 1.0 - y[t] if flips else y[t]
        space.y[t, lane] = NO_DEMAND if method.intermittent and value == 0 else value
        if abs(value) > largest:
            largest = abs(value)
    for t in range(y.size, len(space.y)):
        space.y[t, lane] = np.nan
    for part in range(form.size):
        space.jobs[part, lane] = form[part]
    space.jobs[LENGTH, lane] = y.size
    space.jobs[SCALE, lane] = largest if largest > 0 else 1.0


@hot
def seat_regressors(space: Workspace, lane: int, x: Floats) -> None:
    for t in range(len(space.regression)):
        space.regression[t, 1, lane] = space.y[t, lane]
        for j in range(x.shape[1]):
            space.regression[t, 2 + j, lane] = x[t, j] if t < len(x) else 0.0


@hot
def vacate(space: Workspace, lane: int) -> None:
    """Keep an idle lane from slowing the others."""
    for row in range(len(space.jobs)):
        space.jobs[row, lane] = 0.0
    for row in range(len(space.points)):
        space.points[row, lane] = 0.0


@hot
def remove_regression(space: Workspace, method: Method) -> None:
    """Subtract x'b from the values, or under a multiplicative error divide them by exp(x'b)."""
    relative = row(space.jobs, ERROR) == MULTIPLICATIVE
    first = coefficients_at(method)
    for t in range(longest_of(space)):
        at, effect = t * (2 + method.regressors), broadcast(0.0, WIDTH)
        for j in range(method.regressors):
            effect = fma(row(space.points, first + j), row(space.regression, at + 2 + j), effect)
        store(space.regression, at * WIDTH, effect)
        if method.link == DATA:
            value = row(space.regression, at + 1)
            scaled = value * exp(-effect) if bits(relative) else value
            store(space.y, t * WIDTH, select(relative, scaled, value - effect))


@inlined
def effect_at(space: Workspace, method: Method, t: int) -> Lanes:
    if method.regressors:
        return row(space.regression, t * (2 + method.regressors))
    return broadcast(0.0, WIDTH)


@inlined
def row(table: Floats, position: int) -> Lanes:
    return load(table, position * WIDTH, WIDTH)


@inlined
def is_observed(value: Lanes) -> Mask:
    return abs(value) < NO_DEMAND


@inlined
def longest_of(space: Workspace) -> int:
    longest = 0
    for lane in range(WIDTH):
        longest = max(longest, int(space.jobs[LENGTH, lane]))
    return longest


@inlined
def history_row(method: Method, time: int, column: int) -> int:
    return time * (SEASONALS + method.seasons) + column
