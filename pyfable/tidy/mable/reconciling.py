"""Reconciled models in a mable."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from pyfable.compose.hierarchy.branches import find_branches, keys_from_the_top, require_sums
from pyfable.compose.hierarchy.fit import FullHierarchy, ReconciledFit
from pyfable.compose.hierarchy.methods import Reconciliation
from pyfable.core.errors import bad_call, require_columns
from pyfable.tidy.mable.column import context_of
from pyfable.tidy.table import MODEL

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable


def reconcile(
    mable: Mable, /, *methods: Reconciliation, check_sums: bool = True, **named: Reconciliation
) -> Mable:
    """Add models whose forecasts add up across a hierarchy that `aggregate_key` made.

    Parameters
    ----------
    *methods, **named
        Each is `bottom_up`, `top_down`, `middle_out` or `min_trace` of one of the mable's models.
    check_sums
        Refuse data whose aggregates are not the sums of the series beneath them, as when some
        were filtered out. Turn it off for aggregates that were cleaned or rounded on their own.

    Notes
    -----
    R equivalent: ``fabletools::reconcile``. Only forecasts and sample paths are reconciled; fitted
    values and coefficients are those of the base model. Filtering the result changes no number.
    Unlike R's, the intervals allow for series that move together, and base forecasts that are not
    negative stay so.

    Examples
    --------
    >>> trips = pf.datasets.tourism().aggregate_key("Purpose", pl.col("Trips").sum())
    >>> fit = trips.model(ets=pf.ETS()).reconcile(mint=pf.min_trace("ets", "mint_shrink"))
    >>> total, *parts = fit.select("mint").forecast(h=1)[".mean"]
    >>> round(total) == round(sum(parts))
    True
    """
    wanted = {str(method): method for method in methods} | named
    if not wanted or not all(isinstance(method, Reconciliation) for method in wanted.values()):
        raise bad_call(
            "`.reconcile()` takes `pf.bottom_up`, `pf.top_down`, `pf.middle_out` or "
            "`pf.min_trace` of a model.",
            f'for example `.reconcile(mint=pf.min_trace("{next(iter(mable.models))}"))`.',
        )
    data, models = mable.data, dict(mable.models)
    for name, method in wanted.items():
        require_columns([method.model], mable.models, "mable's models")
        if name in (MODEL, data.index, *data.key):
            raise bad_call(f"A model cannot be named {name!r}, like a key or the index.")
        column = mable.models[method.model]
        if isinstance(column.fit, ReconciledFit):
            raise bad_call(f"{method.model!r} is reconciled already.", "name its base model.")
        if not column.model.model.forecasts:
            raise bad_call(f"{method.model!r} does not forecast, so it cannot be reconciled.")
    calendar = context_of(data)
    if check_sums:
        require_sums(column.fit.y, calendar)
    branches = find_branches(column.fit.y, calendar)
    keys = keys_from_the_top(calendar)
    for name, method in wanted.items():
        column = mable.models[method.model]
        regressors = column.model.regressors
        context = context_of(data, regressors) if regressors else calendar
        hierarchy = FullHierarchy(method.with_keys(keys), column.fit, context, branches, check_sums)
        models[name] = replace(column, fit=ReconciledFit.over(hierarchy))
    return mable.with_models(models)
