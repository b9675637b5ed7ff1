"""Estimating one model as R's `arima` does: conditional least squares, then maximum likelihood."""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.status import NOT_ESTIMABLE, OK, TOO_SHORT
from pyfable.models.arima.kernels.gaps import are_few, row_width
from pyfable.models.arima.kernels.kalman import kalman_filter
from pyfable.models.arima.kernels.likelihood import (
    conditional,
    conditional_with_gaps,
    exact,
    regression_errors,
)
from pyfable.models.arima.kernels.polynomials import from_unconstrained
from pyfable.models.arima.kernels.regression import Design
from pyfable.models.arima.kernels.roots import make_invertible, roots_beyond, to_partials
from pyfable.models.arima.kernels.workspace import (
    Order,
    Workspace,
    arma_count,
    degrees,
    every,
    factors,
    get,
    lost_rows,
    put,
    workspace_for,
)
from pyfable.models.arima.plan import CSS, CSS_ML, ML, NO_STABLE_MODEL, NOT_STATIONARY, Plan
from pyfable.numerics.jit import hot, routine
from pyfable.numerics.lanes import Lanes, lane, load, store
from pyfable.numerics.optim import bfgs
from pyfable.numerics.optim.bfgs import WIDTH


class Objective(NamedTuple):
    """A function of the free coefficients, each in units of its scale."""

    order: Order
    space: Workspace
    table: Floats  # the response and the regressors: differenced, unless for the Kalman filter
    fixed: Floats  # a value for each coefficient, NaN where it is free
    scales: Floats
    first_row: int  # of the conditional sum of squares; -1 for the exact likelihood
    general: bool  # whether to use the recursions that allow gaps
    transformed: bool
    shift: float
    gaps: Ints
    stops_at_nulls: bool


class Estimate(NamedTuple):
    objective: Objective
    point: Floats
    coefficients: Floats  # the regressors' are in the design's rotated basis
    value: float
    converged: bool
    status: int


@hot
def place(objective: Objective, points: Floats) -> None:
    """Put the coefficients of eight points, given as (coordinate, lane), in the workspace."""
    cells, free = objective.space.cells, 0
    for i in range(objective.fixed.size):
        if np.isnan(objective.fixed[i]):
            put(cells, i, load(points, free * WIDTH, WIDTH) * objective.scales[free])
            free += 1
        else:
            put(cells, i, every(objective.fixed[i]))
    if objective.transformed:
        ar, _, seasonal_ar, _ = factors(objective.order)
        from_unconstrained(cells, ar)
        from_unconstrained(cells, seasonal_ar)


@hot
def evaluate(objective: Objective, points: Floats) -> Lanes:
    order, space, table, _, _, first, general, _, shift, gaps, stops_at_nulls = objective
    rows = table.shape[1]
    place(objective, points)
    regression_errors(space, order, table)
    if first >= 0 and general:
        return conditional_with_gaps(space, order, first, rows, stops_at_nulls) - shift
    if first >= 0:
        return conditional(space, order, first, rows) - shift
    if general:
        return kalman_filter(space, order, rows, table[:0]) - shift
    return exact(space, order, rows, gaps) - shift


@hot
def spread_over_lanes(point: Floats, points: Floats) -> None:
    for i in range(point.size):
        store(points, i * WIDTH, every(point[i]))


@routine
def _free_coefficients(fixed: Floats) -> Ints:
    free, count = np.empty(fixed.size, np.int64), 0
    for i in range(fixed.size):
        free[count] = i
        count += np.isnan(fixed[i])
    return free[:count]


@routine
def _prepare_for_likelihood(start: Floats, order: Order, transform: bool) -> bool:
    """Move a starting point to the likelihood's coordinates. False if it is not stationary."""
    for at, count, _, sign in factors(order):
        factor = start[at : at + count]
        if count > 0 and sign < 0 and not roots_beyond(factor, sign, 1.0):
            return False
        if count > 0 and transform and sign > 0:
            make_invertible(factor)
        elif transform:
            to_partials(factor)
            for j in range(count):
                factor[j] = np.arctanh(factor[j])
    return True


@routine
def estimate(
    design: Design, order: Order, given: Floats, plan: Plan, method: int, alone: bool
) -> Estimate:
    """Fit a model. The rows of `given` hold fixed and starting ARMA coefficients, or NaN.

    A search passes over a model whose conditional estimates lead nowhere. A model that is
    `alone` gets a second start instead.
    """
    arma, slopes = arma_count(order), design.slopes.size
    fixed, start = np.empty(arma + slopes), np.empty(arma + slopes)
    transform = plan.transform
    for i in range(arma + slopes):
        fixed[i] = given[0, i] if i < arma else np.nan
        is_ar = i < order.p or order.p + order.q <= i < order.p + order.q + order.P
        transform &= not is_ar or np.isnan(fixed[i])
    free = _free_coefficients(fixed)
    k = free.size
    point, scales, points = np.empty(k), np.empty(k), np.empty((k, WIDTH))
    for j in range(k):
        scales[j] = 1.0 if free[j] < arma else design.scales[free[j] - arma]
    # After three differences, R's prior is too narrow for the shortcut of differencing first.
    filtered = not are_few(design.gaps, order) or order.d + order.D > 2
    for_gaps = design.gaps.size * row_width(design.gaps, order)
    space = workspace_for(order, slopes, design.levels.shape[1], filtered, for_gaps)
    exact_table = design.levels if filtered else design.bridged
    conditioned = lost_rows(order) + max(degrees(order)[0], plan.least_conditioned)

    by_likelihood = method == ML or (method == CSS_ML and (design.has_nulls or k == 0))
    fresh, value, outcome = True, np.nan, bfgs.CONVERGED
    status = design.status if design.counted > k or design.status != OK else TOO_SHORT
    while True:
        objective = Objective(
            order,
            space,
            exact_table if by_likelihood else design.differenced,
            fixed,
            scales,
            -1 if by_likelihood else conditioned,
            filtered if by_likelihood else design.gaps.size > 0,
            by_likelihood and transform,
            design.shift,
            design.gaps,
            plan.stops_at_nulls,
        )
        if fresh:
            for i in range(arma):
                start[i] = 0.0 if np.isnan(given[1, i]) or design.is_perfect else given[1, i]
            for i in range(slopes):
                start[arma + i] = design.slopes[i]
        stationary = not by_likelihood or _prepare_for_likelihood(start, order, transform)
        for j in range(k):
            point[j] = start[free[j]] / scales[j]
        if status != OK or design.is_perfect:
            value = -np.inf
            break

        outcome, value = bfgs.NOT_FINITE, np.nan
        if stationary:
            search = bfgs.begin(point, plan.iterations, plan.tolerance)
            going = True
            while going:
                batches = bfgs.trial(search)
                for batch in range(len(batches)):
                    store(search.values, batch * WIDTH, evaluate(objective, batches[batch]))
                going = bfgs.advance(search)
            outcome, value = search.counts[bfgs.OUTCOME], bfgs.lowest(search)
            for j in range(k):
                point[j] = bfgs.best(search)[j]
        failed = outcome == bfgs.NOT_FINITE
        if method != CSS and not by_likelihood and (alone or not failed):
            by_likelihood, fresh = True, outcome != bfgs.CONVERGED
            for j in range(k):
                start[free[j]] = point[j] * scales[j]
        elif failed and alone and not fresh:
            fresh = True
        else:
            if failed and not (alone and np.isfinite(value)):
                status = NOT_STATIONARY if by_likelihood and not transform else NOT_ESTIMABLE
                if by_likelihood and transform and not alone:
                    status = NO_STABLE_MODEL
            break

    # Only MA factors are left to mend: their coefficients are neither transformed nor scaled.
    reflected, first = False, 0
    for at, count, _, sign in factors(order):
        own = 0
        while first + own < k and free[first + own] < at + count:
            own += 1
        if sign > 0 and 0 < own == count and objective.transformed and status == OK:
            reflected |= make_invertible(point[first : first + own])
        first += own
    spread_over_lanes(point, points)
    if reflected:
        value = lane(evaluate(objective, points), 0)
    place(objective, points)
    for i in range(arma + slopes):
        start[i] = lane(get(space.cells, i), 0)
    if status == OK and np.isnan(value):
        status = NOT_ESTIMABLE
    converged = outcome == bfgs.CONVERGED
    return Estimate(objective, point, start, value + design.shift, converged, status)
