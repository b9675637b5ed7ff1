"""What particular kinds of record must satisfy: chiefly, the numbers that kernels index with."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyfable.core.errors import OK
from pyfable.tidy.tsibble.ingest import series_offsets

# Fields whose series are not the record's own, and those whose rows are not.
OWN_SERIES = {("best.fit", "fits"), ("bagged.fit", "members")}
OWN_ROWS = {("tslm.fit", "source")}


def _within(numbers: Any, least: Any, most: Any) -> bool:
    return bool(np.all((np.asarray(numbers) >= least) & (np.asarray(numbers) <= most)))


def _tsibble(data: Any) -> bool:
    frame = data.to_polars()
    return frame[data.index].null_count() == 0 and np.array_equal(
        data.offsets, series_offsets(frame, data.key)
    )


def _mable(mable: Any) -> bool:
    fits = [column.fit for column in mable.models.values()]
    return bool(fits) and all(
        np.array_equal(fit.y.offsets, mable.data.offsets)
        and all(status in fit.reasons for status in np.unique(fit.status[fit.status != OK]))
        for fit in fits
    )


def _ets_rules(rules: Any) -> bool:
    return _within(rules.horizons, 1, 30)


def _ets_plan(plan: Any) -> bool:
    from pyfable.models.ets.forms import FORMS, SEASONAL

    return (
        _within(plan.candidates, 0, len(FORMS) - 1)
        and plan.candidates.size > 0
        and plan.period >= 1 + SEASONAL[plan.candidates].any()
    )


def _ets_fit(fit: Any) -> bool:
    from pyfable.models.ets.forms import FORMS, SEASONAL

    settings = getattr(fit, "method", fit.plan)  # ES keeps the period in its method
    return (
        fit.period == settings.period >= 1
        and _within(fit.model, 0, len(FORMS) - 1)
        and (fit.period > 1 or not SEASONAL[fit.model[fit.status == OK]].any())
        and _within(fit.skipped, 0, fit.y.lengths)
    )


def _es_settings(settings: Any) -> bool:
    """Of the options, which name the loss, or of the method, which numbers it."""
    from pyfable.models.es.kernels.layout import LOSSES, MSEH
    from pyfable.models.es.options import LONGEST_LOSS_HORIZON

    loss = LOSSES.index(settings.loss) if isinstance(settings.loss, str) else settings.loss
    return 0 <= loss < len(LOSSES) and (loss >= MSEH) <= settings.horizon <= LONGEST_LOSS_HORIZON


def _mean_fit(fit: Any) -> bool:
    return fit.window is None or fit.window >= 1


def _random_walk_fit(fit: Any) -> bool:
    return fit.lag >= 1 and fit.last.shape[1] >= 1


def _theta_seasons(seasons: Any) -> bool:
    return bool(np.all(seasons.cycles.lengths >= 1))


def _arima_plan(plan: Any) -> bool:
    from pyfable.models.arima.task import MAX_LAG, MAX_ORDER

    return (
        _within(plan.period, 1, 2**31)
        and _within([*plan.widths, *plan.start], 0, MAX_ORDER)
        and _within([plan.walk, plan.criterion, plan.method, plan.approximation], 0, 2)
        and _within(plan.least_conditioned, 0, MAX_LAG)
        and _within([plan.most_models, plan.iterations], 1, 2**31)
    )


def _arima_fit(fit: Any) -> bool:
    from pyfable.models.arima.task import MAX_DIFFERENCES, MAX_LAG

    plan, regressors, fitted = fit.plan, len(fit.x.names), fit.status == OK
    p, q, P, Q, d, D, period = fit.orders.T
    blocks = np.split(~np.isnan(fit.coefficients), np.cumsum(plan.widths), axis=1)[:4]
    present = np.column_stack([block.sum(axis=1) for block in blocks])
    return (
        fit.coefficients.shape[1] == sum(plan.widths) + regressors + 1
        and fit.x.values.shape[1] == fit.left_out.shape[1] == regressors
        and _within(fit.orders[:, :4], 0, plan.widths)
        and _within([d, D], 0, MAX_DIFFERENCES)
        and _within(period, plan.period, plan.period)
        and _within([p + d + (P + D) * period, q + Q * period], 0, MAX_LAG)
        and _within(fit.outcomes[:, 4], 0, 1)
        and np.array_equal(fit.outcomes[:, :4], fit.orders[:, :4])
        and _within(present, 0, fit.orders[:, :4])
        and np.array_equal(present[fitted], fit.orders[fitted, :4])
        and (regressors == 0 if fit.source is None else fit.source.width == regressors)
    )


def _design(design: Any) -> bool:
    # Twins share one matrix, so they must have equally many rows.
    _, example, place = np.unique(design.twins, return_index=True, return_inverse=True)
    lengths = np.diff(design.rows.offsets)
    return (
        design.width == len(design.assign) == design.present.shape[1]
        and _within(design.assign, -1, len(design.terms.products) - 1)
        and np.array_equal(lengths[example][place], lengths)
    )


def _tslm_fit(fit: Any) -> bool:
    from pyfable.models.tslm.kernels.regression import SUMS

    designs = [fit.design] if fit.source is None else [fit.design, fit.source.design]
    widths = {fit.included.shape[1], *(design.width for design in designs)}
    return len(widths) == 1 and fit.sums.shape[1] == SUMS


def _weighted_parts(fit: Any) -> bool:
    return fit.weights.shape[1] == len(fit.members if hasattr(fit, "members") else fit.parts) > 0


def _best_fit(fit: Any) -> bool:
    """A part that owns no series is never used."""
    owned = [fit.y.lengths[fit.owner == number] for number in range(len(fit.fits))]
    return (
        _within(fit.owner, 0, len(fit.fits) - 1)
        and _within(fit.choice, 0, fit.losses.shape[1] - 1)
        and all(
            not lengths.size or np.array_equal(lengths, part.y.lengths)
            for lengths, part in zip(owned, fit.fits, strict=True)
        )
    )


def _stl_smoother(smoother: Any) -> bool:
    return smoother == smoother.checked("", smoother.window, smoother.degree, smoother.jump)


def _long_seasons(seasons: Any) -> bool:
    return _within(seasons.periods, 1, 2**62)


def _bagged_fit(fit: Any) -> bool:
    times = fit.model.times
    return times >= 1 and np.array_equal(fit.members.y.lengths, fit.y.lengths.repeat(times))


def _bagged(model: Any) -> bool:
    return model.block_size is None or model.block_size >= 1


def _hierarchy(hierarchy: Any) -> bool:
    """These become the indices of sparse matrices."""
    last = hierarchy.level.size - 1
    return (
        _within(hierarchy.level, 0, len(hierarchy.levels) - 1)
        and _within(hierarchy.bottom, 0, last)
        and _within(hierarchy.holders, -1, last)
    )


def _whole(whole: Any) -> bool:
    return np.array_equal(whole.base.y.offsets, whole.data.offsets) and all(
        _within(branch.series, 0, whole.data.n_keys - 1)
        and branch.series.size == branch.hierarchy.level.size
        for branch in whole.branches
    )


def _reconciled_fit(fit: Any) -> bool:
    return _within(fit.places, 0, fit.whole.data.n_keys - 1)


def _x13(model: Any) -> bool:
    """Refitting writes these into the program's spec file, so they face a user's checks again."""
    from pyfable.models.x13.spec import gather_specs

    given = {spec: dict(arguments) for spec, arguments in model.specs}
    allowed = dict(gather_specs((), given, "none"))
    return len(given) == len(model.specs) and all(
        set(arguments) <= set(allowed[spec]) for spec, arguments in model.specs
    )


# Each also holds for subclasses.
INVARIANTS: dict[str, Callable[[Any], bool]] = {
    "tsibble": _tsibble,
    "mable": _mable,
    "mean.fit": _mean_fit,
    "random_walk.fit": _random_walk_fit,
    "ets.rules": _ets_rules,
    "ets.plan": _ets_plan,
    "ets.fit": _ets_fit,
    "es.options": _es_settings,
    "es.method": _es_settings,
    "es.combination": _weighted_parts,
    "theta.seasons": _theta_seasons,
    "arima.plan": _arima_plan,
    "arima.fit": _arima_fit,
    "design": _design,
    "tslm.fit": _tslm_fit,
    "combination.fit": _weighted_parts,
    "auto.fit": _weighted_parts,
    "auto.long_seasons": _long_seasons,
    "best.fit": _best_fit,
    "bagged": _bagged,
    "bagged.fit": _bagged_fit,
    "reconciled.hierarchy": _hierarchy,
    "reconciled.whole": _whole,
    "reconciled.fit": _reconciled_fit,
    "stl.smoother": _stl_smoother,
    "x13": _x13,
}
