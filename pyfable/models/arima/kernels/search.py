"""Choosing and estimating a model for each series of a panel."""

from typing import Any, NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.status import NOT_ESTIMABLE, OK
from pyfable.models.arima.kernels.covariance import covariance_of, has_large_units
from pyfable.models.arima.kernels.estimate import Estimate, estimate
from pyfable.models.arima.kernels.moves import (
    CONSTANT,
    TRIED,
    lowest,
    next_move,
    note_result,
    openings,
)
from pyfable.models.arima.kernels.regression import Design, prepare
from pyfable.models.arima.kernels.roots import is_well_conditioned
from pyfable.models.arima.kernels.workspace import Order, arma_count, lost_rows
from pyfable.models.arima.plan import (
    AIC,
    AICC,
    ALWAYS,
    CSS,
    CSS_ML,
    EXHAUSTIVE,
    IF_COSTLY,
    NO_STABLE_MODEL,
    ORDERS_TOO_HIGH,
    Plan,
)
from pyfable.numerics.criteria import aic, aicc, bic
from pyfable.numerics.jit import hot, kernel, routine

Designs = tuple[Design, Design]  # without the constant, and with it


class Results(NamedTuple):
    """Arrays for `search_each` to fill, with a row per series."""

    outcomes: np.ndarray  # of OUTCOME
    log_likelihood: Floats
    coefficients: Floats  # NaN where the chosen model has none
    covariance: Floats
    # For each model tried: p, q, P, Q, constant, whether by conditional squares, and its score.
    trace: Floats


@hot
def _log_likelihood(fit: Estimate, design: Design) -> float:
    return -design.counted * (fit.value + (1 + np.log(2 * np.pi)) / 2)


@hot
def _score(fit: Estimate, design: Design, rows: int, plan: Plan) -> float:
    lost, parameters = lost_rows(fit.objective.order), fit.point.size + 1.0
    count = float(rows - lost if plan.counts_nulls else design.counted)
    deviance = -2 * _log_likelihood(fit, design)
    if plan.counts_nulls and fit.objective.first_row >= 0:
        deviance *= count / design.counted
    # AICc has no meaning without spare observations.
    too_few = count + lost <= 3 and (plan.like_forecast or not plan.aicc_past_pole)
    if too_few or plan.criterion == AIC:
        score = aic(deviance, parameters)
    elif plan.criterion == AICC:
        score = aicc(deviance, parameters, count, plan.aicc_past_pole)
    else:
        score = bic(deviance, parameters, count)
    return np.inf if np.isnan(score) else float(score)


@routine
def _options_within(candidates: Ints, scope: Any) -> Ints:
    options = np.empty((scope.end_row - scope.first_row, 5), np.int64)
    count = 0
    for row in range(scope.first_row, scope.end_row):
        allowed = True
        for column in range(5):
            options[count, column] = candidates[row, column]
            allowed &= column == CONSTANT or candidates[row, column] <= scope.highest[column]
        count += allowed
    return options[:count]


@routine
def _places(option: Ints, design: Design, plan: Plan) -> Ints:
    """Where a model's coefficients lie in the layout that all share."""
    arma = option[0] + option[1] + option[2] + option[3]
    places = np.empty(arma + design.columns.size, np.int64)
    count = 0
    first = 0
    for part in range(4):
        for j in range(option[part]):
            places[count + j] = first + j
        count, first = count + option[part], first + plan.widths[part]
    for j in range(design.columns.size):
        places[arma + j] = first + design.columns[j]
    return places


@routine
def _gather(given: Floats, places: Ints) -> Floats:
    out = np.empty((2, places.size))
    for j in range(places.size):
        out[0, j], out[1, j] = given[0, places[j]], given[1, places[j]]
    return out


@hot
def _arma_width(plan: Plan) -> int:
    return plan.widths[0] + plan.widths[1] + plan.widths[2] + plan.widths[3]


@routine
def _only_perfect(options: Ints, designs: Designs, likes_constant: bool) -> Ints:
    """The simplest model that leaves no error, if any does; otherwise all of them."""
    first, stop, least = 0, options.shape[0], np.inf
    for row in range(options.shape[0]):
        constant = options[row, CONSTANT]
        terms = options[row, 0] + options[row, 1] + options[row, 2] + options[row, 3]
        cost = 2 * terms + (constant != likes_constant)
        if designs[constant].is_perfect and cost < least:
            first, stop, least = row, row + 1, cost
    return options[first:stop]


@hot
def _has_negative_variance(covariance: Floats) -> bool:
    negative = False
    for i in range(covariance.shape[0]):
        negative |= not 0 <= covariance[i, i] < np.inf
    return negative


@hot
def _has_no_shocks_in_r(fit: Estimate, y: Floats) -> bool:
    """After a leading null, an MA term leaves R's conditional sum with nothing in it."""
    order = fit.objective.order
    return fit.objective.first_row >= 0 and np.isnan(y[0]) and order.q + order.Q > 0


@routine
def _designs(y: Floats, x: Floats, given: Floats, noise: Order, plan: Plan) -> Designs:
    slopes = np.arange(given.shape[1] - x.shape[1] - 1, given.shape[1])
    return (
        prepare(y, x, _gather(given, slopes[:-1]), noise, plan),
        prepare(y, x, _gather(given, slopes), noise, plan),
    )


@hot
def _first_method(design: Design, rows: int, alone: bool, plan: Plan) -> int:
    costly = plan.approximation == IF_COSTLY and (rows > 150 or plan.period > 12)
    too_sparse = design.is_sparse and not plan.stops_at_nulls
    approximate = (costly or plan.approximation == ALWAYS) and not (alone or too_sparse)
    return CSS if approximate else plan.method


@routine
def _record(
    fit: Estimate, design: Design, option: Ints, given: Floats, plan: Plan, out: Results, i: int
) -> None:
    outcome, coefficients = out.outcomes[i], out.coefficients[i]
    for column in range(5):
        outcome.choice[column] = option[column]
    outcome.observations, outcome.estimated = design.counted, fit.point.size
    outcome.conditional, outcome.centred = fit.objective.first_row >= 0, design.is_centred
    outcome.converged, out.log_likelihood[i] = fit.converged, _log_likelihood(fit, design)
    for j in range(_arma_width(plan), coefficients.size - 1 + option[CONSTANT]):
        coefficients[j] = given[0, j]
    arma = arma_count(fit.objective.order)
    places = _places(option, design, plan)
    for j in range(places.size):
        total = fit.coefficients[j] if j < arma else 0.0
        for axis in range(0 if j < arma else design.columns.size):
            total += design.basis[axis, j - arma] * fit.coefficients[arma + axis]
        coefficients[places[j]] = total


@kernel
def search_each(
    values: Floats,
    offsets: Ints,
    regressors: Floats,
    candidates: Ints,
    scopes: np.ndarray,
    givens: Floats,
    plan: Plan,
    out: Results,
) -> None:
    """Fill `out` with the best of each series' candidates.

    `givens` has, for each series, a row of fixed and a row of starting coefficients, NaN where
    there is none. When models are ranked by conditional squares, the best that can be is then
    estimated by likelihood. The loops are kept in one function because each further level of
    calls compiles the likelihood once more.
    """
    for i in range(offsets.size - 1):
        y = values[offsets[i] : offsets[i + 1]]
        x = regressors[offsets[i] : offsets[i + 1]]
        scope, given, outcome = scopes[i], givens[i], out.outcomes[i]
        d, D = scope.d, scope.D
        options, outcome.status = _options_within(candidates, scope), ORDERS_TOO_HIGH
        if options.size == 0:
            continue
        designs = _designs(y, x, given, Order(0, 0, 0, 0, d, D, plan.period), plan)
        likes_constant = x.shape[1] == 0 and (d + D == 0 or plan.like_forecast)
        options = _only_perfect(options, designs, likes_constant)
        alone = options.shape[0] == 1
        method = _first_method(designs[0], y.size, alone, plan)
        opening = openings(options, plan)
        scores = np.full(options.shape[0], np.nan)
        position = np.array([opening[0], options[opening[0], CONSTANT], 0])
        least, refining = np.nan, False

        while True:
            row = (
                lowest(scores) if refining else next_move(options, scores, opening, position, plan)
            )
            if row >= 0 and position[TRIED] >= plan.most_models and not refining:
                row, outcome.stopped_early = -1, True
            if row < 0 and method == plan.method:
                break
            if row < 0:
                method, refining, least = CSS_ML, True, np.nan
                continue

            option = options[row]
            design = designs[option[CONSTANT]]
            order = Order(option[0], option[1], option[2], option[3], d, D, plan.period)
            arma_given = _gather(given, _places(option, design, plan))
            fit = estimate(design, order, arma_given, plan, method, alone)
            status = fit.status
            if status == OK and not (alone or is_well_conditioned(fit.coefficients, order)):
                status = NO_STABLE_MODEL
            if status == OK and not alone and plan.stops_at_nulls and _has_no_shocks_in_r(fit, y):
                status = NOT_ESTIMABLE
            score = _score(fit, design, y.size, plan) if status == OK else np.inf
            matters = not score >= least or method != plan.method or plan.trace
            doubtful = plan.like_forecast or (plan.drops_singular and has_large_units(fit))
            if status == OK and doubtful and matters and not alone:
                covariance, singular = covariance_of(fit, design, plan.fixed_curvature_step)
                negative = plan.like_forecast and _has_negative_variance(covariance)
                if negative or (singular and plan.drops_singular):
                    status, score = NOT_ESTIMABLE, np.inf
            if plan.trace:
                for column in range(5):
                    out.trace[i, position[TRIED], column] = option[column]
                out.trace[i, position[TRIED], 5] = method == CSS
                out.trace[i, position[TRIED], 6] = score

            leads = status == OK and not score >= least
            if leads:
                best, best_row, least = fit, row, score
            # A model that was fitted but set aside tells the user more than one that failed.
            if status == OK or outcome.status not in (OK, NO_STABLE_MODEL):
                outcome.status = status
            scores[row] = np.nan if refining else score
            note_result(options, opening, position, row, leads and plan.like_forecast)
            if refining and leads:
                break
            if refining and plan.like_forecast and plan.walk == EXHAUSTIVE:
                scores, refining = np.full(scores.size, np.nan), False

        if outcome.status == OK:
            option = options[best_row]
            design = designs[option[CONSTANT]]
            _record(best, design, option, given, plan, out, i)
            covariance, _ = covariance_of(best, design, plan.fixed_curvature_step)
            places = _places(option, design, plan)
            for a in range(places.size):
                for b in range(places.size):
                    out.covariance[i, places[a], places[b]] = covariance[a, b]
