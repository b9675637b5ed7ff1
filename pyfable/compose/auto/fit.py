"""A fitted AUTO: its members' forecasts, with the clock and the regressors put back."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from pyfable.compose.auto.cleaning import cleaned, tamed
from pyfable.compose.auto.regressors.effects import Effects
from pyfable.compose.auto.report import report
from pyfable.compose.auto.rosters import SPARSE_KINDS, Calendar
from pyfable.compose.auto.shifts import Shifts
from pyfable.compose.auto.team import Team
from pyfable.compose.auto.timeline import Timeline
from pyfable.compose.joined import JoinedFit
from pyfable.core.arrays import Bools, Floats, Ints, places_within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.covariances import with_variances
from pyfable.core.panel import Panel
from pyfable.core.state import per_row, per_series, record, shared
from pyfable.core.status import FIRST_MODEL_STATUS, REASONS
from pyfable.models.contract import SERIES, Fit, Model, Update
from pyfable.models.matched.distribution import Matched, credible
from pyfable.models.matched.fit import MatchedFit
from pyfable.models.matched.kernels import REAL

# Estimated states and parameters add about this many parts in n to a forecast's variance.
ESTIMATION_ERROR = 3
# A new item's first few values call for other members than its later history will.
OUTGROWN = FIRST_MODEL_STATUS
MOST_GROWTH = 1.5  # of the number of observations since the fit
MOST_BIAS = 4.0  # standard errors of the mean of the errors since the fit


def floors_of(support: Ints) -> Floats:
    return np.where(support == REAL, -np.inf, 0)


@record("auto.fit")
class AutoFit(MatchedFit):
    model: Model = shared()
    periods: tuple[float, ...] = shared()
    support: Ints = per_series()
    kinds: Ints = per_series()  # see `rosters.Kind`
    wild_counts: Ints = per_series()
    learnt_from: Ints = per_series()  # the observations that chose the members
    effects: Effects | None = per_row()
    shifts: Shifts | None = per_row()
    timeline: Timeline = per_row()
    # A team for each kind of series. They see them cleaned, less effects and shifts.
    blend: JoinedFit = per_series()

    def is_consistent(self) -> bool:
        return (
            np.array_equal(self.timeline.lengths, self.y.lengths)
            and np.array_equal(self.timeline.laid_out(self.y).lengths, self.blend.y.lengths)
            and all(isinstance(team, Team) for team in self.blend.fits)
        )

    @property
    def reasons(self) -> Mapping[int, str]:
        return REASONS | {OUTGROWN: "the series has outgrown the data that chose its members"}

    def labels(self) -> pl.Series:
        return self.same_label("AUTO")

    def fitted(self) -> Floats:
        fitted = self.timeline.by_row(self.blend.fitted())
        if self.shifts is not None:
            fitted = self.shifts.restored(fitted)
        if self.effects is not None:
            factors, shifts = self.effects.along(self.y)
            fitted = fitted * factors + shifts
        return np.maximum(fitted, self.y.spread(floors_of(self.support)))

    def _members_horizon(self, horizon: Horizon) -> tuple[Horizon, Ints]:
        steps = self.timeline.ahead(horizon)
        return Horizon(int(steps.max(initial=0)) + 1), steps

    def forecast(self, horizon: Horizon) -> Matched:
        inner, steps = self._members_horizon(horizon)
        blend, base = self.blend.forecast(inner), self.blend.y
        mean, variance = (
            np.take_along_axis(values.reshape(len(base), inner.steps), steps, axis=1)
            for values in (blend.mean(), blend.variance())
        )
        variance *= 1 + ESTIMATION_ERROR / np.maximum(base.counts(base.values), 1)[:, None]
        if (unseen := self._unseen_seasons(steps)).any():
            variance += unseen * (np.nan_to_num(base.variances(base.values))[:, None] + mean**2)
        if self.effects is not None:
            factors, shifts = self.effects.ahead(horizon)
            mean, variance = mean * factors + shifts, variance * factors**2
        return Matched.of(mean, credible(variance, mean, self.y, self.support), self.support)

    def _unseen_seasons(self, steps: Ints) -> Bools:
        """The steps at which two cycles or more have only nulls, as when a shop shuts at night."""
        base, unseen = self.blend.y, np.zeros(steps.shape, np.bool_)
        nulls = np.flatnonzero(np.isnan(base.values))
        series = base.series_at(nulls)
        places = base.lengths[:, None] + steps
        for period in (round(one) for one in self.periods if one % 1 == 0 and nulls.size):
            seasons, counts = np.unique(
                series * period + (nulls - base.offsets[series]) % period, return_counts=True
            )
            turns = -((seasons % period - base.lengths[seasons // period]) // period)
            never = seasons[(counts == turns) & (counts >= 2)]
            unseen |= np.isin(np.arange(len(base))[:, None] * period + places % period, never)
        return unseen

    def covariances(self, horizon: Horizon) -> Floats:
        inner, steps = self._members_horizon(horizon)
        series = np.arange(len(self.y))[:, None, None]
        covariances = self.blend.covariances(inner)[series, steps[..., None], steps[:, None]]
        return with_variances(covariances, self.forecast(horizon).sigma2)

    def tidy(self) -> pl.DataFrame:
        """The members with their weights, then any regressors with their coefficients."""
        if self.effects is None:
            return self.blend.tidy()
        return pl.concat([self.blend.tidy(), self.effects.tidy()]).sort(SERIES, maintain_order=True)

    def report(self) -> str:
        return report(self)

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        """The members, their weights and the regressors' coefficients stay."""
        if update is Update.REESTIMATE:
            return self.model.fit(y, context)
        clean, support, is_sparse = cleaned(y, context.transformed)
        effects = self.effects and replace(
            self.effects, design=self.effects.design.on(clean, context)
        )
        base, wild = tamed(clean, effects, is_sparse, self.periods)
        if shifts := Shifts.find(base, is_sparse, self.periods):
            base = shifts.removed_from(base)
        timeline = Timeline.of(base, context, Calendar(self.periods).history)
        if update is Update.EXTEND:
            timeline = replace(timeline, starts=self.timeline.starts)
        delays = timeline.starts - self.timeline.starts
        if context.delays is not None:
            delays = delays + context.delays
        blend = self.blend.updated(timeline.laid_out(base), Context(delays=delays), update)
        support = np.minimum(support, self.support)
        teams = tuple(
            replace(team, floors=floors_of(support[blend.owner == number]))
            if isinstance(team, Team) and number in blend.owner
            else team
            for number, team in enumerate(blend.fits)
        )
        refitted = replace(
            self,
            y=y,
            status=blend.status,
            support=support,
            wild_counts=y.sums(wild).astype(np.int64),
            effects=effects,
            shifts=shifts,
            timeline=timeline,
            blend=replace(blend, fits=teams),
        )
        if update is not Update.EXTEND:
            return refitted
        is_outgrown = self._is_outgrown_by(refitted, base.counts(base.values))
        return replace(refitted, status=np.where(is_outgrown, OUTGROWN, blend.status))

    @np.errstate(all="ignore")
    def _is_outgrown_by(self, later: "AutoFit", observed: Floats) -> Bools:
        """Whether a series has grown much, has launched or shifted, or keeps missing one way."""
        has_grown = observed > MOST_GROWTH * self.learnt_from
        has_launched = np.isin(self.kinds, SPARSE_KINDS) & (observed < self.learnt_from / 2)
        before, now = (
            np.zeros(len(self.y)) if fit.shifts is None else fit.shifts.overall()
            for fit in (self, later)
        )
        base, since = later.blend.y, np.maximum(observed - self.learnt_from, 0)
        errors = base.values - later.blend.fitted()
        is_new = base.spread(base.lengths - since) <= places_within(base.lengths)
        variance = base.means(np.where(is_new, np.nan, errors**2))
        total_error = base.sums(errors * is_new)
        is_biased = (since >= 2) & (total_error**2 > MOST_BIAS**2 * since * variance)
        return has_grown | has_launched | ~np.isclose(before, now, 0.1, equal_nan=True) | is_biased
