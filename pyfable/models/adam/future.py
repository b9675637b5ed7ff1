"""Running fitted models on past their data."""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, ranges
from pyfable.models.es.kernels.estimate import Jobs
from pyfable.models.es.kernels.replay import NOT_FREE, NOTHING, replay
from pyfable.models.es.layout import (
    ERRORS,
    LOG_NORMAL,
    NORMAL,
    RELATIVE_ERRORS,
    Extras,
    Method,
    coefficients_at,
)
from pyfable.models.ets.layout import ERROR, MULTIPLICATIVE

# Each path has its own copy of the states, so paths run in blocks of about this many numbers.
_BLOCK = 2_000_000


def with_effect(fitted: Floats, effect: Floats, multiplies: Bools) -> Floats:
    """Put the regressors' effect back."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.where(multiplies, fitted * np.exp(effect * multiplies), fitted + effect)


def run_on(
    forms: Ints,
    final: Floats,
    method: Method,
    effect: Floats,
    skipped: Ints,
    errors: Floats,
    extra: Floats,
) -> Floats:
    """Future values from errors, both of shape (series, steps, paths).

    `effect` is the regressors' at each step. Series ``i`` first crosses ``skipped[i]`` missing
    periods, with the errors in `extra`, or none if that is empty.
    """
    _, steps, paths = errors.shape
    multiplies = forms[:, ERROR] == MULTIPLICATIVE
    relative = (multiplies | (method.distribution >= LOG_NORMAL))[:, None, None]
    errors = np.where(relative, np.maximum(errors, -1), errors)
    extra = np.where(relative, np.maximum(extra, -1), extra)
    # The effect is one regressor, whose coefficient is 1.
    points = np.column_stack([final[:, : coefficients_at(method)], np.ones(len(final))])
    link = RELATIVE_ERRORS if method.distribution >= LOG_NORMAL else ERRORS
    onward = method._replace(
        backcast=False,
        regressors=1,
        distribution=NORMAL,
        link=link,
        intermittent=False,
        continues=True,
    )
    fitted = np.empty((len(forms) * paths, steps))
    size = max(_BLOCK // (points.shape[1] + steps), 1)
    for first in range(0, len(fitted), size):
        series, path = np.divmod(np.arange(first, min(first + size, len(fitted))), paths)
        lead = skipped[series]
        offsets = offsets_from(lead + steps)
        values, x, history = np.zeros((3, offsets[-1]))
        ahead = (offsets[1:] - steps)[:, None] + np.arange(steps)
        values[ahead], x[ahead] = errors[series, :, path], effect[series]
        if extra.size:
            crossed = series.repeat(lead), ranges(0 * lead, lead), path.repeat(lead)
            values[ranges(offsets[:-1], lead)] = extra[crossed]
        jobs = Jobs(offsets[:-1], lead + steps, forms[series], points[series], NOT_FREE)
        replay(values, Extras(x.reshape(-1, 1), NOTHING), jobs, onward, history[None], NOTHING)
        fitted[first : first + size] = history[ahead]
    by_step = fitted.reshape(-1, paths, steps).transpose(0, 2, 1)
    whole = with_effect(by_step, effect[:, :, None], multiplies[:, None, None])
    with np.errstate(over="ignore", invalid="ignore"):
        return whole + errors * np.where(relative, whole, 1)
