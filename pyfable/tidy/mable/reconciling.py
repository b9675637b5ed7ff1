"""Reconciled models in a mable."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.compose.hierarchy import reconciled
from pyfable.compose.hierarchy.branches import find_branches, require_sums
from pyfable.compose.hierarchy.methods import Reconciliation
from pyfable.compose.hierarchy.reconciled import STAND_IN_WINDOW, Branch
from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution, Sampled
from pyfable.core.errors import PyfableWarning, bad_call, require_columns, warn
from pyfable.core.panel import Panel
from pyfable.models.transform.prepared import PreparedFit
from pyfable.tidy.mable.future import request
from pyfable.tidy.table import MODEL, describe_series
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable


def reconcile(
    mable: Mable, /, *methods: Reconciliation, check_sums: bool = True, **named: Reconciliation
) -> Mable:
    """Add models whose forecasts add up across a hierarchy that `aggregate_key` made.

    Parameters
    ----------
    *methods, **named
        Each is `bottom_up`, `top_down` or `min_trace` of one of the mable's models.
    check_sums
        Refuse data whose aggregates are not the sums of the series beneath them, as when some
        were filtered out. Turn it off for aggregates that were cleaned or rounded on their own.

    Notes
    -----
    R equivalent: ``fabletools::reconcile``. Only forecasts and sample paths are reconciled; fitted
    values and coefficients are those of the base model. Filtering the result changes no number.

    Examples
    --------
    >>> trips = pf.datasets.tourism().aggregate_key("Purpose", pl.col("Trips").sum())
    >>> fit = trips.model(ets=pf.ETS()).reconcile(mint=pf.min_trace("ets", "mint_shrink"))
    >>> total, *parts = fit.select("mint").forecast(h=1)[".mean"]
    >>> round(total) == round(sum(parts))
    True
    """
    from pyfable.tidy.mable.mable import Mable

    wanted = {str(method): method for method in methods} | named
    if not wanted or not all(isinstance(method, Reconciliation) for method in wanted.values()):
        raise bad_call(
            "`.reconcile()` takes `pf.bottom_up`, `pf.top_down` or `pf.min_trace` of a model.",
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
    branches = _branches(data, column.fit.y, check_sums)
    for name, method in wanted.items():
        column = mable.models[method.model]
        whole = Whole(method, data, column.fit, column.model.regressors, branches, check_sums)
        models[name] = replace(column, fit=ReconciledFit.over(whole))
    return Mable(data, mable.response_expression, models)


def _branches(data: Tsibble, y: Panel, check_sums: bool) -> tuple[Branch, ...]:
    if check_sums:
        require_sums(data, y)
    return find_branches(data)


@dataclass(frozen=True, eq=False)
class Whole:
    """All that was reconciled together. It stays whole when a mable is filtered."""

    method: Reconciliation
    data: Tsibble
    base: PreparedFit
    regressors: tuple[str, ...]
    branches: tuple[Branch, ...]
    check_sums: bool


@dataclass(frozen=True, eq=False)
class ReconciledFit(PreparedFit):
    """The base model's fit, with other forecasts."""

    whole: Whole
    places: Ints  # of these series in the whole
    has_ended: Bools

    @classmethod
    def over(cls, whole: Whole) -> ReconciledFit:
        base, has_ended = whole.base, np.ones(whole.data.n_keys, bool)
        for branch in whole.branches:
            whole.method.check(branch.hierarchy)
            has_ended[branch.series] = False
        fields = base.y, base.status, base.transformation, base.inner
        return cls(*fields, whole, np.arange(has_ended.size), has_ended)

    def forecast(self, horizon: Horizon) -> Distribution:
        return self.reconciled(horizon, sampled=False)

    def simulated_forecast(self, horizon: Horizon) -> Sampled:
        paths = self.reconciled(horizon, sampled=True)
        assert isinstance(paths, Sampled)
        return paths

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        raise bad_call("A reconciled model cannot simulate one series apart from the others.")

    def reconciled(self, horizon: Horizon, sampled: bool, new_data: Any = None) -> Distribution:
        """Forecast the whole hierarchy, and keep these series."""
        whole = self.whole
        is_whole = np.array_equal(self.places, np.arange(whole.data.n_keys))
        future = horizon.future if is_whole else self._whole_future(horizon.steps, new_data)
        wider = replace(horizon, future=future, wanted=self._wanted_by_any(horizon))
        result, stood_in = reconciled.reconcile(
            whole.method, whole.base, whole.branches, wider, sampled
        )
        if stood_in.any():
            first = describe_series(whole.data.key_data(), np.flatnonzero(stood_in)[0])
            warn(
                f"{stood_in.sum():,} bottom series have no forecast from {whole.method.model!r} "
                f"(first: {first}). To reconcile, each is forecast by the mean of its last "
                f"{STAND_IN_WINDOW} values, or by zero if it has none."
            )
        return result if is_whole else result.take(self.places)

    def _wanted_by_any(self, horizon: Horizon) -> Bools:
        """A step that is asked of one series is needed from all in its hierarchy."""
        asked = np.zeros((self.whole.data.n_keys, horizon.steps), bool)
        asked[self.places] = True if horizon.wanted is None else horizon.wanted
        needed = np.zeros_like(asked)
        for branch in self.whole.branches:
            needed[branch.series] = asked[branch.series].any(axis=0)
        return needed

    def _whole_future(self, steps: int, new_data: Any) -> Context:
        data, regressors = self.whole.data, self.whole.regressors
        future = request(data, steps, None, regressors).future
        if new_data is None or not regressors:
            return future
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PyfableWarning)  # the mable's own request gave them
            given = request(data, None, new_data, regressors)
        # The new data may reach further for the series that were filtered out.
        assert given.future.rows is not None
        assert future.rows is not None
        within = pl.Series(np.arange(data.n_keys * given.steps) % given.steps < steps)
        rows = replace(future.rows, frame=given.future.rows.frame.filter(within))
        return replace(future, rows=rows)

    def refit(
        self, y: Panel, context: Context, *, reestimate: bool, reinitialise: bool
    ) -> ReconciledFit:
        """The new data are reconciled afresh, so they must be a whole hierarchy."""
        base = super().refit(y, context, reestimate=reestimate, reinitialise=reinitialise)
        old = self.whole.data
        assert context.rows is not None
        assert context.keys is not None
        frame = context.keys.frame[y.spread(np.arange(len(y)))].with_columns(
            context.rows.frame.drop(old.key, strict=False)
        )
        data = Tsibble(frame, old.index, tuple(context.keys.frame.columns), old.interval, y.offsets)
        if len(y) < old.n_keys:
            raise bad_call(
                f"A reconciled model can be refitted only with all its {old.n_keys:,} series, "
                f"not with {len(y):,}.",
                "refit the base model, and reconcile after that.",
            )
        branches = _branches(data, y, self.whole.check_sums)
        return ReconciledFit.over(replace(self.whole, data=data, base=base, branches=branches))
