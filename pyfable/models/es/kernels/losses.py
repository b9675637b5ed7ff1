"""The loss of each lane, after a sweep."""

import math

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.es.kernels.recursion import equations
from pyfable.models.es.kernels.workspace import (
    LENGTH,
    SCALE,
    WIDTH,
    Workspace,
    effect_at,
    history_row,
    is_observed,
    longest_of,
    row,
)
from pyfable.models.es.layout import (
    GPL,
    GTMSE,
    HAM,
    LIKELIHOOD,
    MAE,
    MSCE,
    MSEH,
    TMSE,
    Method,
    longest_period,
)
from pyfable.models.ets.kernels.equations import predict
from pyfable.models.ets.layout import ERROR, LEVELS, MULTIPLICATIVE, SEASONALS, SLOPES
from pyfable.numerics.jit import hot, inlined
from pyfable.numerics.lanes import (
    LOG_TWO,
    Lanes,
    bits,
    broadcast,
    fma,
    log,
    select,
    split_exponent,
    store,
)

# The rows of a table of scores. The Jacobian is the sum of log fitted values under relative errors.
LOSS, JACOBIAN, SQUARES, SCORES = range(4)

_LOG_TWO_PI = math.log(2 * math.pi)
# Errors below this share of the data are rounding. Perfect fits then tie, and the simplest wins.
RESOLUTION = 1e-14

# A mantissa and a power of two, so that a sum of logarithms takes only one.
Product = tuple[Lanes, Lanes]


@inlined
def times(product: Product, factor: Lanes) -> Product:
    mantissa, power = split_exponent(product[0] * factor)
    return mantissa, product[1] + power


@inlined
def log_of(product: Product) -> Lanes:
    """The logarithm of its absolute value."""
    return fma(product[1], LOG_TWO, log(abs(product[0])))


@hot
def score_one_step(space: Workspace, method: Method, scores: Floats) -> None:
    """Fill in `scores`. The loss is NaN where a relative error had a negative base."""
    loss, relative = method.loss, row(space.jobs, ERROR) == MULTIPLICATIVE
    any_relative = bits(relative) != 0
    count = squares = sizes = effects = broadcast(0.0, WIDTH)
    product, negative = (count + 1.0, count), count < 0.0
    for t in range(longest_of(space)):
        value, fitted = row(space.y, t), row(space.fitted, t)
        observed = is_observed(value)
        error = select(observed, value - fitted, 0.0)
        if any_relative:
            base = select(relative & observed, fitted, 1.0)
            error, negative = error / base, negative | (base <= 0.0)
            product = times(product, base)
            if method.regressors:
                effects += select(relative & observed, effect_at(space, method, t), 0.0)
        count += select(observed, 1.0, 0.0)
        squares = fma(error, error, squares)
        if loss == MAE:
            sizes += abs(error)
        elif loss == HAM:
            sizes += abs(error) ** 0.5

    jacobian = select(negative, np.nan, log_of(product) + effects)
    if loss == LIKELIHOOD:
        least = select(relative, 1.0, row(space.jobs, SCALE)) * RESOLUTION
        variance = select(squares < count * least * least, least * least, squares / count)
        mean = fma(0.5 * count, log(variance) + (_LOG_TWO_PI + 1), jacobian)
    else:
        mean = (sizes if loss in (MAE, HAM) else squares) / count
    store(scores, LOSS * WIDTH, mean)
    store(scores, JACOBIAN * WIDTH, jacobian)
    store(scores, SQUARES * WIDTH, squares)


@hot
def errors_from(space: Workspace, method: Method, origin: int, errors: Floats) -> None:
    """Errors of the forecasts for ``y[origin:]``, a row of lanes per step, from the history.

    R starts from states that have already seen ``y[origin]``.
    """
    model, head = equations(space, method), longest_period(method)
    relative, proportional = model.relative, model.products[1]
    seen = origin + 1 if method.multistep_errors else origin
    level = row(space.history, history_row(method, head + seen - 1, LEVELS))
    slope = row(space.history, history_row(method, head + seen - 1, SLOPES))
    for step in range(len(errors)):
        season = select(proportional, 1.0, 0.0)
        for k in range(method.seasons):
            period = method.periods[k]
            latest = head + seen - period + (origin + step - seen) % period
            own = row(space.history, history_row(method, latest, SEASONALS + k))
            if step >= period:
                own = select(model.slips_sign, abs(own), own)
            season = select(proportional, season * own, season + own)
        slope, level, forecast = predict(level, slope, season, model.phi, model.products)
        error = (row(space.y, origin + step) - forecast) / select(relative, forecast, 1.0)
        store(errors, step * WIDTH, error)


@hot
def score_multistep(
    space: Workspace, method: Method, errors: Floats, moments: Floats, scores: Floats
) -> None:
    """Replace the loss by a multistep one, over origins whose targets are all observed.

    `errors` has a row per step, and `moments` one per step, or per pair of steps for GPL.
    """
    loss, horizon = method.loss, method.horizon
    zero = broadcast(0.0, WIDTH)
    for i in range(len(moments)):
        store(moments, i * WIDTH, zero)
    count = cumulative = zero
    unused = horizon if method.multistep_errors else horizon - 1
    origins = row(space.jobs, LENGTH) - unused
    for origin in range(longest_of(space) - unused):
        usable = origins > origin
        for step in range(horizon):
            value = row(space.y, origin + step)
            usable = usable & (value == value)
        if bits(usable) == 0:
            continue
        errors_from(space, method, origin, errors)
        total = zero
        for step in range(horizon):
            error = select(usable, row(errors, step), 0.0)
            store(errors, step * WIDTH, error)
            total += error
            if loss == GPL:
                for other in range(step + 1):
                    _add(moments, step * horizon + other, error * row(errors, other))
            else:
                _add(moments, step, error * error)
        count += select(usable, 1.0, 0.0)
        cumulative += total * total

    value = zero
    if loss == MSEH:
        value = row(moments, horizon - 1) / count
    elif loss == MSCE:
        value = cumulative / count
    else:
        for step in range(horizon):
            if loss == TMSE:
                value += row(moments, step) / count
            elif loss == GTMSE:
                value += log(row(moments, step) / count)
            else:
                value += log(abs(_eliminate(moments, step, horizon)) / count)
    store(scores, LOSS * WIDTH, value)


@inlined
def _add(table: Floats, position: int, amount: Lanes) -> None:
    store(table, position * WIDTH, row(table, position) + amount)


@inlined
def _eliminate(lower: Floats, step: int, size: int) -> Lanes:
    """One step of Gaussian elimination on a symmetric matrix's lower half. Returns the pivot."""
    pivot = row(lower, step * size + step)
    for i in range(step + 1, size):
        factor = row(lower, i * size + step) / pivot
        for j in range(step + 1, i + 1):
            _add(lower, i * size + j, -factor * row(lower, j * size + step))
    return pivot
