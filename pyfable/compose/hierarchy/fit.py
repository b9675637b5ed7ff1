"""A fit whose forecasts add up across a hierarchy."""

from dataclasses import replace
from typing import Self

import numpy as np

from pyfable.compose.hierarchy.base import BaseForecasts
from pyfable.compose.hierarchy.branches import Branch, find_branches, require_sums
from pyfable.compose.hierarchy.methods import Reconciliation
from pyfable.compose.hierarchy.reconciled import STAND_IN_WINDOW, reconcile
from pyfable.core.arrays import Bools, Floats, Ints, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.sampled import Sampled
from pyfable.core.errors import bad_call, warn
from pyfable.core.keys import describe_series
from pyfable.core.panel import Panel
from pyfable.core.state import per_series, record, shared
from pyfable.models.contract import Update
from pyfable.models.transform.prepared import PreparedFit


@record("reconciled.whole", eq=False)
class FullHierarchy:
    """All the series that were reconciled together. It stays whole when a fit is filtered."""

    method: Reconciliation
    base: PreparedFit
    context: Context
    branches: tuple[Branch, ...]
    check_sums: bool

    def is_consistent(self) -> bool:
        return np.array_equal(self.base.y.offsets, self.context.row_offsets) and all(  # type: ignore[arg-type]
            within(branch.series, 0, len(self.base.y) - 1)
            and branch.series.size == len(branch.hierarchy)
            for branch in self.branches
        )

    def reconciled(self, horizon: Horizon, sampled: bool) -> tuple[Distribution, Bools]:
        """Every series' forecast, and the bottom series that needed a stand-in."""
        base = BaseForecasts(self.base, self.context, self.branches, horizon, sampled)
        return reconcile(self.method, base)


@record("reconciled.fit")
class ReconciledFit(PreparedFit):
    """The base model's fit, with other forecasts."""

    hierarchy: FullHierarchy = shared()
    places: Ints = per_series()  # in the full hierarchy

    @classmethod
    def over(cls, hierarchy: FullHierarchy) -> Self:
        for branch in hierarchy.branches:
            hierarchy.method.check(branch.hierarchy)
        return cls(
            **vars(hierarchy.base), hierarchy=hierarchy, places=np.arange(len(hierarchy.base.y))
        )

    def is_consistent(self) -> bool:
        return within(self.places, 0, len(self.hierarchy.base.y) - 1)

    def has_forecast(self) -> Bools:
        """A series that stops before the rest of its hierarchy counts as discontinued."""
        current = np.concatenate([branch.series for branch in self.hierarchy.branches])
        return super().has_forecast() & np.isin(self.places, current)

    def forecast(self, horizon: Horizon) -> Distribution:
        return self._reconciled(horizon, sampled=False)

    def simulated_forecast(self, horizon: Horizon) -> Sampled:
        paths = self._reconciled(horizon, sampled=True)
        assert isinstance(paths, Sampled)
        return paths

    def sample(self, horizon: Horizon) -> Floats:
        return self.simulated_forecast(horizon).paths()

    def covariances(self, horizon: Horizon) -> Floats:
        """The base model's. Sums over time take only their correlations, a few series at a time."""
        return PreparedFit(
            self.y, self.status, self.transformation, self.inner, match_r=self.match_r
        ).covariances(horizon)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        raise bad_call("A reconciled model cannot simulate one series apart from the others.")

    def _reconciled(self, horizon: Horizon, sampled: bool) -> Distribution:
        """Forecast the full hierarchy, and keep these series."""
        full, future = self.hierarchy, horizon.future
        is_full = np.array_equal(self.places, np.arange(len(full.base.y)))
        if not is_full:
            assert horizon.future_of is not None
            future = horizon.future_of(full.context, horizon.steps)
        wider = replace(horizon, future=future, wanted=self._wanted_by_any(horizon))
        result, stood_in = full.reconciled(wider, sampled)
        if stood_in.any():
            first = describe_series(full.context.key_table, np.flatnonzero(stood_in)[0])
            warn(
                f"{stood_in.sum():,} bottom series have no forecast from {full.method.model!r} "
                f"(first: {first}). To reconcile, each is forecast by the mean of its last "
                f"{STAND_IN_WINDOW} values, or by zero if it has none."
            )
        return result if is_full else result.take(self.places)

    def _wanted_by_any(self, horizon: Horizon) -> Bools:
        """A step that is asked of one series is needed from all in its hierarchy."""
        asked = np.zeros((len(self.hierarchy.base.y), horizon.steps), bool)
        asked[self.places] = True if horizon.wanted is None else horizon.wanted
        needed = np.zeros_like(asked)
        for branch in self.hierarchy.branches:
            needed[branch.series] = asked[branch.series].any(axis=0)
        return needed

    def refit(self, y: Panel, context: Context, update: Update) -> "ReconciledFit":
        return self.rebuilt(self.full_base().updated(y, context, update), context)

    def full_base(self) -> PreparedFit:
        """The base model's fit, for other data. They are reconciled afresh, so they need it all."""
        base = self.hierarchy.base
        if len(self.y) < len(base.y):
            raise bad_call(
                f"A reconciled model can be refitted only with all its {len(base.y):,} series, not "
                f"with {len(self.y):,}.",
                "refit the base model, and reconcile after that.",
            )
        return base

    def rebuilt(self, base: PreparedFit, context: Context) -> "ReconciledFit":
        """Another fit, reconciled in the same way."""
        if self.hierarchy.check_sums:
            require_sums(base.y, context)
        branches = find_branches(base.y, context)
        return ReconciledFit.over(
            replace(self.hierarchy, base=base, context=context, branches=branches)
        )
