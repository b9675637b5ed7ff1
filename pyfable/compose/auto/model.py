"""AUTO: the model for someone who just wants a good forecast."""

from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.compose.auto.long_seasons import LONGEST_SHORT_SEASON, LongSeasons
from pyfable.core.arrays import Bools, Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.derived import Floored
from pyfable.core.distributions.parametric import Normal
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import per_row, per_series, record, shared
from pyfable.core.status import NO_DATA, NOT_ESTIMABLE, OK
from pyfable.models.blend import Blend
from pyfable.models.contract import Fit, Model, Update
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.ets.estimate import ranked
from pyfable.models.ets.fit import EtsFit
from pyfable.models.ets.forms import SEASONAL
from pyfable.models.ets.model import Ets
from pyfable.models.mean import Mean
from pyfable.models.pooling import Pooling
from pyfable.models.random_walk import RandomWalk
from pyfable.models.registry import register
from pyfable.models.theta import Theta
from pyfable.numerics.extents import extents_of
from pyfable.stats.accuracy import naive_errors

# Further candidates carry too little weight to matter, and each costs memory.
ETS_MODELS = 3
# Syntetos and Boylan's line: demand in fewer than one period in 1.32 is intermittent.
INTERMITTENT_ZEROS = 1 - 1 / 1.32
ESTABLISHED = 6  # demands


@register
def AUTO(formula: Formula = None, *, period: int | str | None = None) -> Definition:
    """Blend the likeliest ETS models with Theta, adapting to each series. R has no equivalent.

    The best three ETS models, weighted by AICc, get half the weight and Theta the rest. Then:

    - strong cycles of over 24 periods are taken out by STL first, and added back;
    - intermittent series get ETS without trend, and no Theta;
    - an ETS model that fits perfectly stands alone;
    - a plain season, in a series too short for those to model it, gets the seasonal naive;
    - series too short for them altogether get the average of the naive and the mean;
    - a series with no negative value gets no negative forecast or bound.

    `period` replaces the calendar's seasonal periods.

    >>> pf.datasets.air_passengers().model(AUTO()).tidy()["term"].to_list()
    ['ETS(M,Ad,M)', 'ETS(M,A,M)', 'ETS(M,N,M)', 'THETA']
    """
    return _FAMILY.define(formula, period=period)


@record("auto")
class Auto(Model):
    period: float | str | None = None

    def fit(self, y: Panel, context: Context) -> "AutoFit":
        period = context.seasonal_period(self.period)
        calendar = (
            context.interval.common_periods() if context.interval and self.period is None else {}
        )
        seasons = LongSeasons.of(y, tuple(p for p in calendar.values() if p >= period) or (period,))
        short = period if period <= LONGEST_SHORT_SEASON and period % 1 == 0 else 1
        adjusted, context = seasons.adjust(y), replace(context, period=short)

        extents = extents_of(y)
        never_negative = (extents.lowest >= 0) & (not context.transformed)
        intermittent = never_negative & _is_sparse(y)
        plan = Ets().plan(round(short))
        estimates, weights = ranked(adjusted, plan, ETS_MODELS, trendless=intermittent)
        ets = [EtsFit.of(adjusted, plan, one) for one in estimates]

        errors = adjusted.means((adjusted.values - ets[0].fitted()) ** 2)
        has_theta = ~intermittent & ~(np.sqrt(errors) <= 1e-12 * extents.magnitude)
        # Theta's own test misses a smooth season over a few cycles, and would flatten the blend.
        seasonal = SEASONAL[ets[0].form] & (ets[0].status == OK)
        theta = Theta().fit(adjusted.only(has_theta), context, seasonal)
        has_theta &= theta.seasons.present | ~seasonal
        too_short = (ets[0].status != OK) & (theta.status != OK)
        simple = adjusted.only(too_short)
        repeats = ~seasonal & ~seasons.used.any(axis=1) & _repeats_a_cycle(y, round(period))
        cyclic = RandomWalk(round(period)).fit(y.only(repeats), context)
        members = (
            *ets,
            theta,
            RandomWalk().fit(simple, context),
            Mean().fit(simple, context),
            cyclic,
        )
        weights = np.column_stack([weights, has_theta, too_short, too_short, cyclic.status == OK])
        weights[cyclic.status == OK, :-1] = 0
        return AutoFit(
            y, theta.status, members, weights, self, short, seasons, never_negative
        ).normalised()


def _is_sparse(y: Panel) -> Bools:
    """Whether zeros are common. Those before a launch, once it is established, do not count."""
    demands = extents_of(y.with_values(np.where(y.values == 0, np.nan, y.values)))
    since_launch = y.offsets[1:] - demands.first
    periods = y.counts(y.values)
    periods = np.where(demands.observed >= ESTABLISHED, np.minimum(periods, since_launch), periods)
    return periods - demands.observed > INTERMITTENT_ZEROS * periods


def _repeats_a_cycle(y: Panel, period: int) -> Bools:
    """Whether a series too short for seasonal models is plainly seasonal.

    Its changes over a cycle must be under half of its own spread. For noise they are 1.4 times it,
    and for a straight line more than it.
    """
    brief = (y.lengths >= period + max(period // 2, 4)) & (y.lengths < 3 * period)
    if brief.any():
        short = y.take(np.flatnonzero(brief))
        changes = naive_errors(short, period)[1, short.offsets[1:] - 1]
        brief[brief] = changes < short.variances(short.values) / 4
    return brief


@record("auto.fit")
class AutoFit(Blend):
    model: Auto = shared()
    period: float = shared()  # of the short season, which the members model
    seasons: LongSeasons = per_row()
    never_negative: Bools = per_series()

    pooling = Pooling.MIXTURE

    def normalised(self) -> Self:
        """With weights that add up to one. Members that failed give theirs to the others."""
        weights = self.weights * np.column_stack([one.status == OK for one in self.members])
        total = weights.sum(axis=1, keepdims=True)
        failure = np.where(self.y.counts(self.y.values), NOT_ESTIMABLE, NO_DATA)
        status = np.where(total[:, 0] > 0, OK, failure)
        return replace(self, status=status, weights=weights / np.where(total > 0, total, np.nan))

    def failure_reasons(self) -> pl.Series:
        """It fails only when all its members do, so no one of them is the reason."""
        return Fit.failure_reasons(self)

    @property
    def _floor(self) -> Floats:
        return np.where(self.never_negative, 0, -np.inf)[:, None]

    def labels(self) -> pl.Series:
        return self.same_label("AUTO")

    def fitted(self) -> Floats:
        return self.seasons.history(self.y) + super().fitted()

    def innovation_variance(self) -> Floats:
        return self.y.means(self.innovations() ** 2)

    def forecast(self, horizon: Horizon) -> Distribution:
        adjusted = super().forecast(horizon)
        # Estimated states and parameters add about one part in n, as they do to a sample mean.
        inflation = 1 + 1 / np.maximum(self.y.counts(self.y.values), 1)[:, None]
        variance = adjusted.variance() * inflation + self.seasons.variance[:, None]
        mean = adjusted.mean() + self.seasons.ahead(horizon.steps)
        return Floored(Normal(mean, variance), self._floor)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        paths = super().simulate(innovations, extra, horizon)
        paths += self.seasons.ahead(horizon.steps)[..., None]
        return np.maximum(paths, self._floor[..., None])

    def report(self) -> str:
        lines = [f"    {label:<12} {weight:.4f}" for _, label, weight in self.tidy().iter_rows()]
        cycles = [format_number(self.seasons.periods[k]) for k in np.flatnonzero(self.seasons.used)]
        taken_out = [f"  Seasons taken out by STL: {', '.join(cycles)}"] if cycles else []
        return "\n".join([*taken_out, "  Weights:", *lines])

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        if update is Update.REESTIMATE:
            return self.model.fit(y, context)
        seasons = LongSeasons.of(y, self.seasons.periods, self.seasons.used)
        adjusted, context = seasons.adjust(y), replace(context, period=self.period)
        members = tuple(
            member.updated(adjusted.only(weight > 0), context, update)
            for member, weight in zip(self.members, self.weights.T, strict=True)
        )
        never_negative = self.never_negative & (extents_of(y).lowest >= 0)
        refitted = replace(
            self, y=y, seasons=seasons, members=members, never_negative=never_negative
        )
        return refitted.normalised()


_FAMILY = Family("AUTO", Auto)
