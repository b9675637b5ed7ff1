"""Estimating every candidate model of every series, and choosing among them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import PerSeries, per_series, record
from pyfable.core.status import NO_DATA, NOT_ESTIMABLE, NOT_POSITIVE, OK, TOO_SHORT
from pyfable.models.ets.as_r import counted_extents, search_scales
from pyfable.models.ets.forms import FORMS, NAMES, free_parameters
from pyfable.models.ets.kernels.blocks import LIKELIHOOD
from pyfable.models.ets.kernels.converge import converge
from pyfable.models.ets.kernels.history import run_models
from pyfable.models.ets.kernels.search import search
from pyfable.models.ets.kernels.start import start_states
from pyfable.models.ets.layout import (
    ERROR,
    LEVEL,
    LOG_PREDICTIONS,
    MULTI_STEP,
    MULTIPLICATIVE,
    NONE,
    SEASON,
    SEASONS,
    SLOPE,
    SQUARES,
    TREND,
)
from pyfable.models.ets.spec import Plan
from pyfable.numerics.criteria import R_NAMES, information_criteria
from pyfable.numerics.extents import Extents, extents_of
from pyfable.numerics.stretches import with_gaps_bridged

# Errors this small, against the data's size, are rounding. Such fits tie, and the simplest wins.
PERFECT_FIT = 1e-14
# Sweeps are slower where two kinds of model meet, which happens once in each chunk.
CHUNK_SECONDS = 0.6
# Models of one kind need the same work in a sweep. The costlier kinds sort last.
_KINDS = [
    (trend[0] == "M", season != "N", (error, season).count("M"), "N" not in (trend, season))
    for error, trend, season in NAMES
]


@record()
class EtsEstimates(PerSeries):
    status: Ints = per_series()
    form: Ints = per_series()
    parameters: Floats = per_series("width")


class Trials(NamedTuple):
    """Every candidate of every series: (series, candidates), then parameters."""

    status: Ints
    criterion: Floats  # the information criterion; NaN where the candidate failed
    parameters: Floats


class Filtered(NamedTuple):
    final: Floats
    sums: Floats
    history: Floats


def estimate(
    y: Panel,
    plan: Plan,
    only: Ints | None = None,
    smoothing: Floats | None = None,
    filled: Panel | None = None,
) -> EtsEstimates:
    """Each series' best candidate. To refit, `only` names its model and `smoothing` its start.

    Where nulls count as in R, seasonal models can start from a `filled` copy of the series.
    """
    status, models = np.empty((2, len(y)), np.int64)
    parameters = np.empty((len(y), SEASONS + plan.period))

    def keep_best(chunk: Ints) -> None:
        trials = try_candidates(
            y.take(chunk),
            plan,
            None if only is None else only[chunk],
            None if smoothing is None else smoothing[chunk],
            None if filled is None else filled.take(chunk),
        )
        # An infinite criterion, from too few observations, still beats a failure.
        best = np.nan_to_num(trials.criterion, nan=np.inf).argmin(axis=1)
        status[chunk], models[chunk] = trials.status, plan.candidates[best]
        parameters[chunk] = trials.parameters[np.arange(chunk.size), best]

    _by_length(keep_best, y, plan)
    return EtsEstimates(status, models, parameters)


def ranked(y: Panel, plan: Plan, count: int) -> tuple[list[EtsEstimates], Floats]:
    """Each series' best `count` candidates, and their Akaike weights as (series, count)."""
    status, models = np.empty(len(y), np.int64), np.empty((len(y), count), np.int64)
    parameters = np.empty((len(y), count, SEASONS + plan.period))
    criteria = np.empty((len(y), count))

    def keep_best(chunk: Ints) -> None:
        trials = try_candidates(y.take(chunk), plan)
        criterion = np.nan_to_num(trials.criterion, nan=np.inf)
        best = np.argsort(criterion, axis=1, kind="stable")[:, :count]
        series = np.arange(chunk.size)[:, None]
        status[chunk], models[chunk] = trials.status, plan.candidates[best]
        parameters[chunk] = trials.parameters[series, best]
        criteria[chunk] = criterion[series, best]

    _by_length(keep_best, y, plan)
    with np.errstate(invalid="ignore"):
        weights = np.nan_to_num(np.exp((criteria[:, :1] - criteria) / 2))
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
    return [EtsEstimates(status, models[:, k], parameters[:, k]) for k in range(count)], weights


def _by_length(task: Callable[[Ints], None], y: Panel, plan: Plan) -> None:
    """Run a task on chunks of series of like length, since a sweep lasts as long as its longest.

    Tasks write their results in place: memory that a thread has held is seldom given back.
    """
    order = np.argsort(y.lengths, kind="stable")
    seconds = seconds_to_try(y, plan)[order]
    run_in_chunks(
        lambda start, stop: task(order[start:stop]), seconds, "Fitting ETS", CHUNK_SECONDS
    )


def seconds_to_try(y: Panel, plan: Plan) -> Floats:
    sizes = plan.sizes
    evaluations = np.minimum(15 * sizes**2, 2000).sum()
    if plan.spec.optimizer == "converged":
        evaluations += 50 * (sizes**2 + 100).sum()
    return evaluations * (2e-8 + 2e-10 * y.lengths + 2e-11 * plan.period**2)


def try_candidates(
    y: Panel,
    plan: Plan,
    only: Ints | None = None,
    smoothing: Floats | None = None,
    filled: Panel | None = None,
) -> Trials:
    extents, sizes = extents_of(y), plan.sizes
    wanted = np.ones((len(y), 1), bool) if only is None else only[:, None] == plan.candidates
    needs_positive = FORMS[plan.candidates, ERROR] == MULTIPLICATIVE
    right_sign = wanted & (~needs_positive | (extents.lowest[:, None] > 0))
    usable = right_sign & (extents.observed[:, None] > sizes + 1)

    has_nulls = bool((extents.observed < y.lengths).any())
    # Without nulls the rule changes nothing, and the leaner sweeps serve.
    counts_nulls = plan.rules.counts_nulls and has_nulls
    rules = plan.rules._replace(counts_nulls=counts_nulls)
    extents = counted_extents(y, counts_nulls) if counts_nulls else extents
    series, candidate = _jobs(usable, plan, extents)
    models = plan.candidates[candidate]
    scale = search_scales(extents.magnitude)
    values, forms = y.values / y.spread(scale), FORMS[models]
    spans = np.column_stack([extents.first[series], extents.stop[series]])
    parameters = np.zeros((series.size, SEASONS + plan.period))
    parameters[:, :LEVEL] = plan.starts[candidate] if smoothing is None else smoothing[series]
    bridged = with_gaps_bridged(values, y.offsets) if has_nulls else values
    start_states(bridged, spans, forms, parameters)
    if counts_nulls:
        for_seasons = None if filled is None else filled.values / y.spread(scale)
        _start_as_r(values, for_seasons, series, spans, forms, parameters)
    jobs = (values, spans, forms, free_parameters(plan.fixed)[models])
    first_guess = parameters.copy()
    deviance = search(*jobs, parameters, rules)
    if plan.spec.optimizer == "converged":
        converge(*jobs, first_guess, parameters, deviance, rules)

    observed = extents.observed[series]
    if rules.criterion != LIKELIHOOD:
        sums = run(values, spans, models, parameters, counts_nulls=counts_nulls).sums
        deviance = np.where(np.isnan(deviance), np.nan, deviance_of(sums, observed))
    deviance = np.maximum(deviance, least_deviance(observed, (extents.magnitude / scale)[series]))
    _rescale(parameters, forms, scale[series])

    criterion = np.full(usable.shape, np.nan)
    criteria = information_criteria(deviance, sizes[candidate] + 1, observed)
    criterion[series, candidate] = criteria[R_NAMES[plan.spec.ic]]
    table = np.full((*usable.shape, parameters.shape[1]), np.nan)
    table[series, candidate] = np.where(np.isnan(deviance)[:, None], np.nan, parameters)

    status = np.where(np.isnan(criterion).all(axis=1), NOT_ESTIMABLE, OK)
    status[~usable.any(axis=1)] = TOO_SHORT
    status[~right_sign.any(axis=1)] = NOT_POSITIVE
    status[extents.observed == 0] = NO_DATA
    return Trials(status, criterion, table)


def _jobs(usable: Bools, plan: Plan, extents: Extents) -> tuple[Ints, Ints]:
    """The (series, candidate) pairs, ordered so that lanes share sweeps with their like.

    The longest searches go first, so that few lanes stand idle at the end. Seasonal models with a
    trend keep apart from those without, which need no test of their roots. Lengths fall and rise
    by turns, so that they are alike where two kinds meet.
    """
    series, candidate = np.nonzero(usable)
    kinds = [_KINDS[model] for model in plan.candidates]
    turns = sorted(set(kinds), reverse=True)
    turn = np.array([turns.index(kind) for kind in kinds])[candidate]
    length = (extents.stop - extents.first)[series]
    order = np.lexsort((np.where(turn % 2, length, -length), turn))
    return series[order], candidate[order]


def _start_as_r(
    values: Floats,
    for_seasons: Floats | None,
    series: Ints,
    spans: Ints,
    forms: Ints,
    parameters: Floats,
) -> None:
    """R's starts, whose NaNs rule candidates out. A series that R cannot start keeps its own."""
    starts = parameters.copy()
    start_states(values, spans, forms, starts)
    if for_seasons is not None:
        seasonal = forms[:, SEASON] != NONE
        rows = parameters[seasonal]
        start_states(for_seasons, spans[seasonal], forms[seasonal], rows)
        starts[seasonal] = rows
    in_r = np.isin(series, series[np.isfinite(starts).all(axis=1)])
    parameters[in_r] = starts[in_r]


def _rescale(parameters: Floats, forms: Ints, scale: Floats) -> None:
    parameters[:, LEVEL] *= scale
    parameters[:, SLOPE] *= np.where(forms[:, TREND] == MULTIPLICATIVE, 1, scale)
    parameters[:, SEASONS:] *= np.where(forms[:, SEASON] == MULTIPLICATIVE, 1, scale)[:, None]


def run(
    values: Floats,
    spans: Ints,
    models: Ints,
    parameters: Floats,
    *,
    horizons: int = 0,
    repeats_phi: bool = False,
    counts_nulls: bool = False,
    history_rows: int = 0,
) -> Filtered:
    """Filter each span of the values with its model; see `run_models`."""
    result = Filtered(
        np.empty(parameters.shape),
        np.zeros((len(spans), MULTI_STEP + horizons)),
        np.full((history_rows, values.size), np.nan),
    )
    rows = np.ascontiguousarray(parameters)
    run_models(values, spans, FORMS[models], rows, repeats_phi, counts_nulls, *result)
    return result


def deviance_of(sums: Floats, observed: Ints) -> Floats:
    """Minus twice the log-likelihood, without the constant terms, as R reports it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return observed * np.log(sums[:, SQUARES]) + 2 * sums[:, LOG_PREDICTIONS]


def least_deviance(observed: Ints, magnitude: Floats) -> Floats:
    """The deviance of a perfect fit."""
    rounding = PERFECT_FIT * np.where(magnitude > 0, magnitude, 1)
    return observed * (np.log(np.maximum(observed, 1)) + 2 * np.log(rounding))
