"""The three small models of tsutils' Theta method, which are cases of one.

    forecast[t]       = state[t] + regressors[t] . effects
    state[t + period] = state[t] + weight * (y[t] - state[t])

Period 0 is a regression, period 1 is simple exponential smoothing, and a longer one smooths each
season by itself. The parameters are the weight and the first `period` states, if any, and then
the effects. A missing value leaves its state as it is.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import hot, kernel
from pyfable.numerics.optim import nelder_mead
from pyfable.numerics.optim.nelder_mead import R_TOLERANCE, SEARCH, work_size

MOST_EVALUATIONS = 2000
OUT_OF_BOUNDS = 9e99


class Problem(NamedTuple):
    y: Floats
    regressors: Floats  # a row per observation
    period: int
    least_weight: float
    most_weight: float
    squared: bool  # the cost is of squared errors, not absolute ones
    median: bool  # and is their median, not their mean


@kernel
def fit_smoother(problem: Problem, parameters: Floats, forecasts: Floats) -> None:
    """Improve `parameters` in place, and fill in their n + `period` one-step forecasts."""
    count, losses = parameters.size, np.empty(problem.y.size)
    # Beyond this size the evaluations would run out before the first simplex was measured.
    if count < MOST_EVALUATIONS:
        search, work = np.zeros(1, SEARCH)[0], np.empty(work_size(count))
        nelder_mead.begin(search, work, 0, parameters, MOST_EVALUATIONS, R_TOLERANCE)
        trial = nelder_mead.trial(search, work)
        while nelder_mead.advance(search, work, _cost(problem, trial, forecasts, losses)):
            pass
        for i in range(count):
            parameters[i] = trial[i]
    _forecast(problem, parameters, forecasts)


@hot
def _forecast(problem: Problem, parameters: Floats, out: Floats) -> None:
    y, period = problem.y, problem.period
    for t in range(period):
        out[t] = parameters[1 + t]
    for t in range(y.size):
        if period == 0:
            out[t] = 0.0
        else:
            out[t + period] = out[t] + (0.0 if np.isnan(y[t]) else parameters[0] * (y[t] - out[t]))
    first_effect = period + 1 if period else 0
    for j in range(problem.regressors.shape[1]):
        for t in range(y.size):
            out[t] += problem.regressors[t, j] * parameters[first_effect + j]


@hot
def _cost(problem: Problem, parameters: Floats, forecasts: Floats, losses: Floats) -> float:
    if problem.period and not problem.least_weight <= parameters[0] <= problem.most_weight:
        return OUT_OF_BOUNDS
    _forecast(problem, parameters, forecasts)
    count, total = 0, 0.0
    for t in range(problem.y.size):
        if not np.isnan(problem.y[t]):
            error = problem.y[t] - forecasts[t]
            losses[count] = error * error if problem.squared else abs(error)
            total += losses[count]
            count += 1
    if not problem.median:
        return total / count
    return (_ranked(losses[:count], (count - 1) // 2) + _ranked(losses[:count], count // 2)) / 2


@hot
def _ranked(x: Floats, rank: int) -> float:
    """The value that sorting would put at `rank`, by Hoare's selection. It reorders `x`."""
    first, last = 0, x.size - 1
    while first < last:
        pivot, up, down = x[rank], first, last
        while up <= down:
            while x[up] < pivot:
                up += 1
            while pivot < x[down]:
                down -= 1
            if up <= down:
                x[up], x[down] = x[down], x[up]
                up, down = up + 1, down - 1
        first, last = up if down < rank else first, down if rank < up else last
    return x[rank]
