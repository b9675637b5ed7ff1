"""Running fitted models over their series: residuals, forecasts, smoothed gaps and paths.

`orders` has a row of p, q, P, Q, d, D and period for each series, and `arma` a panel of its ARMA
coefficients in that order. Series are regression errors, NaN throughout if the fit failed.
"""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.arima.kernels.kalman import kalman_filter, state_count
from pyfable.models.arima.kernels.likelihood import DIFFUSE, conditional_with_gaps
from pyfable.models.arima.kernels.polynomials import expand, integrate
from pyfable.models.arima.kernels.regression import difference, fill_constant
from pyfable.models.arima.kernels.workspace import (
    Order,
    Workspace,
    arma_count,
    degrees,
    every,
    get,
    lost_rows,
    put,
    workspace_for,
)
from pyfable.numerics.jit import hot, inlined, kernel, routine
from pyfable.numerics.lanes import lane

RESIDUALS, SMOOTHED = 0, -1


@inlined
def _order(orders: Ints, i: int) -> Order:
    row = orders[i]
    return Order(row[0], row[1], row[2], row[3], row[4], row[5], row[6])


@routine
def _loaded(order: Order, coefficients: Floats, rows: int, with_covariance: bool) -> Workspace:
    """A workspace with one model's coefficients in every lane."""
    space = workspace_for(order, 0, rows, with_covariance, 0)
    for j in range(arma_count(order)):
        put(space.cells, j, every(coefficients[j]))
    return space


@hot
def _first_observed(errors: Floats) -> int:
    first = 0
    while first < errors.size and np.isnan(errors[first]):
        first += 1
    return first


@kernel
def constant_regressors(orders: Ints, linear: bool, skipped: Ints, offsets: Ints) -> Floats:
    """A panel of each series' constant regressor, from the row after those skipped."""
    out = np.empty(offsets[-1])
    for i in range(skipped.size):
        column = np.empty(skipped[i] + offsets[i + 1] - offsets[i])
        fill_constant(column, _order(orders, i), linear)
        for t in range(skipped[i], column.size):
            out[offsets[i] + t - skipped[i]] = column[t]
    return out


@routine
def _smooth(space: Workspace, errors: Floats, history: Floats) -> None:
    """Add to each gap's prediction what later observations say of it (de Jong, 1989)."""
    size = history.shape[1] - 2
    weights = np.zeros(size + 1)
    for t in range(errors.size - 1, -1, -1):
        head = along_gain = 0.0
        for i in range(size):
            head -= lane(get(space.cells, space.ar + i + 1), 0) * weights[i]
            along_gain += history[t, i + 2] * weights[i]
        if np.isnan(errors[t]):
            history[t, 0] += history[t, 1] * head + along_gain
        else:
            head = (errors[t] - history[t, 0] - along_gain) / history[t, 1]
        for i in range(size, 0, -1):
            weights[i] = weights[i - 1]
        weights[0] = head


@routine
def _look_ahead(space: Workspace, errors: Floats, history: Floats, lead: int) -> None:
    """Take from each prediction what the `lead` - 1 errors before it have added."""
    size = history.shape[1] - 2
    surprises, effect = np.empty(errors.size), np.zeros(size + 1)
    for t in range(errors.size):
        surprises[t] = errors[t] - history[t, 0]
    for t in range(errors.size):
        if np.isnan(surprises[t]):
            continue
        head = surprises[t]
        for i in range(size):
            effect[i + 1] = history[t, i + 2] * head / history[t, 1]
        for later in range(t + 1, min(t + lead, errors.size)):
            for i in range(size):
                effect[i] = effect[i + 1] - lane(get(space.cells, space.ar + i + 1), 0) * head
            head, effect[size] = effect[0], 0.0
            history[later, 0] -= head
    for t in range(errors.size):
        if t < lead or history[t - lead + 1, 1] >= DIFFUSE:
            history[t, 0] = np.nan


@kernel
def filter_each(
    values: Floats,
    offsets: Ints,
    orders: Ints,
    arma: Floats,
    arma_offsets: Ints,
    centred: Bools,
    steps: int,
    lead: int,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Standardised residuals, their sums of squares, forecasts, and variances for unit shocks.

    The sums are of the residuals that start the filter, and of the others. Unless `lead` is
    RESIDUALS, the first result is instead each value's forecast from `lead` rows before it or, if
    SMOOTHED, each gap's estimate from the whole series.
    """
    out = np.full(values.size, np.nan)
    squares = np.zeros((centred.size, 2))
    mean, variance = np.full((centred.size, steps), np.nan), np.full((centred.size, steps), np.nan)
    for i in range(centred.size):
        start = offsets[i] + _first_observed(values[offsets[i] : offsets[i + 1]])
        errors = values[start : offsets[i + 1]].copy()
        order = _order(orders, i)
        n = errors.size
        if n == 0:
            continue
        space = _loaded(order, arma[arma_offsets[i] : arma_offsets[i + 1]], n + steps, True)
        origin = errors[0] if centred[i] else 0.0
        for t in range(n + steps):
            put(space.cells, space.errors + t, every(errors[t] - origin if t < n else np.nan))
        history = np.empty((n + steps, 2 + (lead != RESIDUALS) * state_count(order)))
        kalman_filter(space, order, n + steps, history)
        for t in range(steps):
            mean[i, t], variance[i, t] = origin + history[n + t, 0], history[n + t, 1]
        for t in range(n):
            errors[t] -= origin
            starting_up = history[t, 1] >= DIFFUSE
            weight = 0.0 if starting_up and centred[i] else 1 / np.sqrt(history[t, 1])
            out[start + t] = (errors[t] - history[t, 0]) * weight
            if not np.isnan(errors[t]):
                squares[i, 0 if starting_up else 1] += out[start + t] ** 2
        if lead == SMOOTHED:
            _smooth(space, errors, history)
        elif lead != RESIDUALS:
            _look_ahead(space, errors, history, lead)
        for t in range(0 if lead == RESIDUALS else n):
            out[start + t] = origin + history[t, 0]
    return out, squares, mean, variance


@kernel
def conditional_residuals(
    values: Floats, offsets: Ints, orders: Ints, arma: Floats, arma_offsets: Ints, least: int
) -> Floats:
    """The shocks behind a conditional sum of squares: zero in the rows conditioned on."""
    out = np.full(values.size, np.nan)
    for i in range(offsets.size - 1):
        start = offsets[i] + _first_observed(values[offsets[i] : offsets[i + 1]])
        errors = values[start : offsets[i + 1]].copy()
        order = _order(orders, i)
        coefficients = arma[arma_offsets[i] : arma_offsets[i + 1]]
        space = _loaded(order, coefficients, errors.size, False)
        lost = lost_rows(order)
        difference(errors, order)
        for t in range(errors.size):
            put(space.cells, space.errors + t, every(errors[t]))
        conditional_with_gaps(
            space, order, lost + max(degrees(order)[0], least), errors.size, bool(np.bool_(False))
        )
        for t in range(errors.size):
            shock = lane(get(space.cells, space.shocks + t), 0) if t >= lost else 0.0
            out[start + t] = shock + 0 * errors[t]
    return out


@kernel
def respond(shocks: Floats, orders: Ints, arma: Floats, arma_offsets: Ints) -> Floats:
    """What shocks of shape (series, steps, paths) add to a forecast."""
    out = shocks.copy()
    for i in range(shocks.shape[0]):
        order = _order(orders, i)
        coefficients = arma[arma_offsets[i] : arma_offsets[i + 1]]
        space = _loaded(order, coefficients, 0, False)
        reach = state_count(order)
        expand(space, order)
        integrate(space.cells, space.ar, reach + 1, order)
        for t in range(shocks.shape[1]):
            for lag in range(1, min(t, reach) + 1):
                ar = lane(get(space.cells, space.ar + lag), 0)
                ma = lane(get(space.cells, space.ma + lag), 0)
                for path in range(shocks.shape[2] if ar or ma else 0):
                    out[i, t, path] += ma * shocks[i, t - lag, path] - ar * out[i, t - lag, path]
    return out
