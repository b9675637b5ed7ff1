"""Estimating regressors' effects on each scale, and choosing the likeliest."""

import numpy as np

from pyfable.compose.auto.kernels.regression import LINEAR, LOG, LOG_LOG, regress_on_level
from pyfable.core.arrays import Bools, Floats, Ints, places_within
from pyfable.core.panel import Panel
from pyfable.core.state import PerSeries, per_series, record
from pyfable.numerics.extents import extents_of
from pyfable.stats.series import ROUNDING, drop_missing

PROOF = 4.0  # standard errors, for an effect that nobody asked for
# With fewer cycles than this, a season would cost the regression too many of its observations.
LEAST_CYCLES = 3
# A future factor lies within this multiple of those that the series has shown.
FURTHEST = 3.0


@record()
class Estimates(PerSeries):
    scale: Ints = per_series()  # LINEAR, LOG or LOG_LOG
    offset: Floats = per_series()
    coefficients: Floats = per_series("columns")
    # Of each predictor: its least value if its logarithm is used, else zero; and its mean then.
    floors: Floats = per_series("columns")
    centres: Floats = per_series("columns")
    is_flag: Bools = per_series("columns")  # one or null, where null means no
    limits: Floats = per_series(2)  # of the effect


def predictor_scale(x: Floats, floors: Floats) -> Floats:
    """A price of zero has no logarithm, so none counts as below half the lowest that was seen."""
    return np.log(np.maximum(x, floors / 2), out=x.copy(), where=floors > 0)


def on_best_scale(
    y: Panel, x: Floats, periods: tuple[float, ...], may_log: Bools, is_doubtful: Bools
) -> Estimates:
    observed = ~np.isnan(y.values)
    for column in x:
        # A price worked out from sales is zero when there were none, which says nothing of demand.
        is_positive_with_sales = y.sums((column <= 0) & (y.values > 0)) == 0
        is_price = is_positive_with_sales & (y.sums(column == 1) < y.sums(column > 0))
        observed &= ~(y.spread(is_price) & (column == 0))
    places, x = places_within(y.lengths)[observed], x[:, observed]
    y = drop_missing(y.with_values(np.where(observed, y.values, np.nan)))
    x[np.isinf(x)] = np.nan
    period = np.ones(len(y), np.int64)
    # Weeks slip against the dates, so their season would take a holiday's effect and misplace it.
    for whole in sorted(round(one) for one in periods if one % 1 == 0 and periods != (52,)):
        period[y.lengths >= LEAST_CYCLES * whole] = whole
    phases = places % y.spread(period)

    trials = [
        _regress(y, x, phases, scale, may_log, is_doubtful) for scale in (LINEAR, LOG, LOG_LOG)
    ]
    best = np.argmin([deviance for _, deviance in trials], axis=0)
    return Estimates.join([found for found, _ in trials]).take(best * len(y) + np.arange(len(y)))


@np.errstate(all="ignore")
def _regress(
    y: Panel, x: Floats, phases: Ints, scale: int, may_log: Bools, is_doubtful: Bools
) -> tuple[Estimates, Floats]:
    """The estimates on one scale, and minus twice their log-likelihood."""
    zeros = np.nan_to_num(y.means(1.0 * (y.values == 0)))
    offset = np.nan_to_num(y.means(y.values)) * np.maximum(zeros, 0.1) * (zeros > 0)
    response = y.values if scale == LINEAR else np.log(y.values + y.spread(offset))
    columns = np.empty((len(x) + 1, response.size))
    floors, centres, widths = np.zeros((3, len(y), len(x)))
    is_flag = np.zeros(floors.shape, np.bool_)
    for j, column in enumerate(x):
        is_flag[:, j] = (y.sums(column == 1) == y.counts(column)) & (y.counts(column) < y.lengths)
        column = np.where(y.spread(is_flag[:, j]), np.nan_to_num(column), column)
        lowest, highest = _extremes(y, column)
        floors[:, j] = np.where((scale == LOG_LOG) & (lowest > 0) & (lowest < highest), lowest, 0)
        column = predictor_scale(column, y.spread(floors[:, j]))
        centres[:, j] = np.nan_to_num(y.means(column))
        width = predictor_scale(highest, floors[:, j]) - predictor_scale(lowest, floors[:, j])
        widths[:, j] = np.where(width > ROUNDING * np.abs(centres[:, j]), width, np.inf)
        columns[j] = np.nan_to_num((column - y.spread(centres[:, j])) / y.spread(widths[:, j]))
    predictors, columns[-1] = columns[:-1].copy(), np.where(np.isfinite(response), response, 0)

    coefficients = np.zeros((len(y), len(x)))
    squares = np.full(len(y), np.inf)
    regress_on_level(columns, y.offsets, phases, coefficients, squares)
    rest = response - _combined(y, predictors, coefficients)
    for j in np.flatnonzero(is_doubtful).tolist():
        coefficients[~_is_proven(y, x[j] > 0, coefficients[:, j], rest, squares / y.lengths), j] = 0
    effect = _combined(y, predictors, coefficients)
    margins = np.log(FURTHEST) * np.array([-1, 1])
    limits = np.nan_to_num(np.column_stack(_extremes(y, effect))) + margins
    deviance = y.lengths * np.log(squares + 1e-300)
    if scale != LINEAR:
        deviance = np.where(may_log, deviance + 2 * y.sums(response), np.inf)
    found = Estimates(
        np.full(len(y), scale), offset, coefficients / widths, floors, centres, is_flag, limits
    )
    return found, np.nan_to_num(deviance, nan=np.inf, neginf=np.inf, posinf=np.inf)


def _extremes(y: Panel, values: Floats) -> tuple[Floats, Floats]:
    return extents_of(y.with_values(values)).lowest, -extents_of(y.with_values(-values)).lowest


def _combined(y: Panel, predictors: Floats, coefficients: Floats) -> Floats:
    terms = (row * y.spread(own) for row, own in zip(predictors, coefficients.T, strict=True))
    return sum(terms, np.zeros(y.values.size))


def _is_proven(y: Panel, is_event: Bools, effect: Floats, rest: Floats, noise: Floats) -> Bools:
    """Whether an effect is clear of the noise, and came each time rather than once by chance."""
    places, events = places_within(y.lengths), y.sums(is_event)
    is_inner = (places > 0) & (places < y.spread(y.lengths) - 1)
    unexplained = rest - (np.roll(rest, 1) + np.roll(rest, -1)) / 2
    scatter = y.means(np.where(is_event & is_inner, unexplained**2, np.nan))
    return (events >= 2) & (effect**2 * events > PROOF**2 * noise) & (scatter < effect**2 / 2)
