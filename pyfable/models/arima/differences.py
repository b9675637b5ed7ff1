"""Choosing each series' differences as fable does: first the seasonal ones, then the others."""

from collections.abc import Sequence

import numpy as np

from pyfable.core.arrays import Bools, Ints
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.models.arima.kernels.screening import screen_each
from pyfable.models.arima.task import Regressors
from pyfable.numerics.extents import extents_of
from pyfable.numerics.stretches import find_longest_runs
from pyfable.stats.series import ROUNDING, cut, difference, moments
from pyfable.stats.unitroot import Test, feasts_differences

_SHORT_RUN = 20
# On fewer values, KPSS with fable's one lag rejects stationarity whatever they are.
_LEAST_TESTED = 3


def screen(y: Panel, x: Regressors, intercept_at: int) -> tuple[Panel, Bools]:
    """The least-squares residuals to be tested, and each series' redundant regressors."""
    errors, redundant = screen_each(y.values, y.offsets, x.values, intercept_at)
    # The search refuses these series, with a better reason.
    redundant[y.series_at(np.flatnonzero(np.isinf(x.values).any(axis=1)))] = False
    if matches_r("arima.missing_regressor"):
        errors = np.where(np.isnan(errors), y.values, errors)
    return y.with_values(errors), redundant


def survives(x: Regressors, d: int, D: int, period: int) -> Bools:
    """Whether each regressor of each series still varies once it is differenced."""
    varies = np.empty((x.offsets.size - 1, len(x.names)), np.bool_)
    for at in range(len(x.names)):
        column = x.column(at)
        _, mean, sd = moments(difference(difference(column, period, D), 1, d))
        varies[:, at] = sd > ROUNDING * np.fmax(np.abs(mean), moments(column).sd)
    return varies


def has_every_season(y: Panel, period: int) -> Bools:
    """Seasonal differences know nothing of a season that was never observed."""
    missing = np.isnan(y.values)
    if not missing.any():
        return np.ones(len(y), np.bool_)
    rows = np.flatnonzero(~missing)
    seen = np.unique(y.series_at(rows) * period + rows % period)
    return np.bincount(seen // period, minlength=len(y)) == period


def choose_differences(
    errors: Panel,
    x: Regressors,
    pairs: Sequence[tuple[int, int]],
    period: int,
    tests: tuple[Test, Test],
) -> tuple[Ints, Ints]:
    """The d and D of each series, among `pairs`. Differencing may not flatten a regressor.

    `errors` are the series less their regressions, and `tests` ask for a further ordinary and a
    further seasonal difference.
    """
    relevant = survives(x, 0, 0, period)

    def allowed(orders: list[tuple[int, int]], series: Ints) -> Bools:
        some, needed = x.take(series) if x.names else x, relevant[series]
        out = np.ones((series.size, len(orders)), np.bool_)
        for at, order in enumerate(orders if x.names else ()):
            out[:, at] = (survives(some, *order, period) | ~needed).all(axis=1)
        return out

    everyone = np.arange(len(errors))
    choices = sorted({D for _, D in pairs})
    seasonal = np.full(len(errors), choices[0])
    if len(choices) > 1:
        usable = allowed([(0, D) for D in choices], everyone)
        usable[:, 1:] &= has_every_season(errors, period)[:, None]
        sample = _testable(errors, max(2 * period, _SHORT_RUN))
        seasonal = feasts_differences(sample, tests[1], choices, period, usable)

    def has_unit_root(y: Panel) -> Bools:
        return tests[0](y) & ((y.lengths >= _LEAST_TESTED) | matches_r("arima.few_observations"))

    ordinary = np.empty(len(errors), np.int64)
    for D in np.unique(seasonal).tolist():
        series = everyone[seasonal == D]
        choices = sorted(d for d, other in pairs if other == D)
        ordinary[series] = choices[0]
        if len(choices) > 1:
            usable = allowed([(d, D) for d in choices], series)
            sample = _testable(difference(errors.take(series), period, D), _SHORT_RUN)
            ordinary[series] = feasts_differences(sample, has_unit_root, choices, 1, usable)
    return ordinary, seasonal


def _testable(y: Panel, too_short: int) -> Panel:
    """The longest run of observations, as in fable; but all of them if that run says too little."""
    if not np.isnan(y.values).any():
        return y
    extents = extents_of(y)
    run = np.array(find_longest_runs(y.values, y.offsets))
    span = (extents.first, extents.stop)
    is_enough = (run[1] - run[0] > too_short) | matches_r("arima.tested_run")
    starts, stops = np.where(is_enough, run, span)
    return cut(y.values, starts, stops)
