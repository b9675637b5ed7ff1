"""Members that forecast the same series, mixed by weight."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.panel import Panel
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import NO_DATA, NOT_ESTIMABLE, OK
from pyfable.models.blend import Blend
from pyfable.models.contract import SERIES, Fit, Update
from pyfable.models.pooling import Forecasts, Pooling


class MadeOfMembers:
    """Marks a fit whose `tidy` lists members and their weights, rather than coefficients."""


@record("auto.team")
class Team(Blend, MadeOfMembers):
    # Each member's typical error on held-out data. It has no columns if none were held out.
    losses: Floats = per_series("tested")
    # The held-out errors' variance, over the one that the members claimed.
    widening: Floats = per_series()
    # The least that each member may forecast.
    floors: Floats = per_series()
    # Weights that take over around the step `turn`, if the members were also tested far ahead.
    far_weights: Floats | None = per_series("members", default=None)
    turn: int = shared(default=1)

    pooling = Pooling.MIXTURE

    @classmethod
    def of(cls, y: Panel, members: Sequence[Fit], weights: Floats) -> Self:
        """The weights need not add up to one. Members that failed give theirs to the others."""
        weights = weights * np.column_stack([one.status == OK for one in members])
        total = weights.sum(axis=1, keepdims=True)
        failure = np.where(y.counts(y.values), NOT_ESTIMABLE, NO_DATA)
        status = np.where(total[:, 0] > 0, OK, failure)
        weights = weights / np.where(total > 0, total, np.nan)
        return cls(
            y,
            status,
            tuple(members),
            weights,
            np.empty((len(y), 0)),
            np.ones(len(y)),
            np.full(len(y), -np.inf),
        )

    def failure_reasons(self) -> pl.Series:
        """It fails only when all its members do, so no one of them is the reason."""
        return Fit.failure_reasons(self)

    def labels(self) -> pl.Series:
        return self.same_label("blend")

    @np.errstate(invalid="ignore")
    def fitted(self) -> Floats:
        """Of the members that have one, since those with long lags start late."""
        total, weight = np.zeros((2, self.y.values.size))
        for member, weights in zip(self.members, self.weights.T, strict=True):
            if (weights > 0).any():
                fitted = member.fitted()
                own = np.where(np.isnan(fitted), 0, self.y.spread(weights))
                total = total + np.where(own > 0, fitted, 0) * own
                weight = weight + own
        return total / weight

    @property
    def used(self) -> Bools:
        return (self.weights > 0) | (self.far_weights is not None and self.far_weights > 0)

    def with_far_weights(self, weights: Floats, turn: int) -> Self:
        far = self.of(self.y, self.members, weights).weights
        return replace(self, far_weights=np.where(np.isnan(far), self.weights, far), turn=turn)

    def forecast(self, horizon: Horizon) -> Normal:
        weights = self.weights[..., None]
        if self.far_weights is not None:
            # From half of that step to twice it.
            share = np.clip(np.log2(np.arange(1, horizon.steps + 1) / self.turn) / 2 + 0.5, 0, 1)
            weights = weights * (1 - share) + self.far_weights[..., None] * share
        used = self.used
        numbers = [0, *(np.flatnonzero(used[:, 1:].any(axis=0)) + 1)]
        forecasts = [(self.members[k].forecast(horizon), used[:, [k]]) for k in numbers]
        means = [np.where(own, one.mean(), 0) for one, own in forecasts]
        variances = [np.where(own, one.variance(), 0) for one, own in forecasts]
        # A seasonal member of one cycle has no errors to measure, so it borrows the first's spread.
        variances = [np.where(np.isnan(own), forecasts[0][0].variance(), own) for own in variances]
        return self.pool(Forecasts(means, variances, [weights[:, k] for k in numbers]))

    @np.errstate(invalid="ignore")
    def pool(self, forecasts: Forecasts) -> Normal:
        """The members' average spread, and their disagreement besides.

        A mixture's variance would follow the vaguest member, such as a random walk through noise.
        """
        means = [np.maximum(mean, self.floors[:, None]) for mean in forecasts.means]
        centre = forecasts.weighted_sum(means)
        spread = forecasts.weighted_sum([np.sqrt(variance) for variance in forecasts.variances])
        apart = forecasts.weighted_sum([(mean - centre) ** 2 for mean in means])
        return Normal(centre, (spread**2 + apart) * self.widening[:, None])

    def tidy(self) -> pl.DataFrame:
        """Each series' members and their weights, with those of teams within it written out."""
        tables = [
            members_of(member).with_columns(
                pl.col("estimate") * pl.lit(pl.Series(weights)).gather(SERIES)
            )
            for member, weights in zip(self.members, np.nan_to_num(self.weights).T, strict=True)
        ]
        return pl.concat(tables).filter(pl.col("estimate") > 0).sort(SERIES, maintain_order=True)

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        members = [
            member.updated(y.only(used), context, update)
            for member, used in zip(self.members, self.used.T, strict=True)
        ]
        team = self.of(y, members, np.nan_to_num(self.weights))
        team = replace(team, losses=self.losses, widening=self.widening, floors=self.floors)
        if self.far_weights is None:
            return team
        return team.with_far_weights(np.nan_to_num(self.far_weights), self.turn)


def members_of(fit: Fit) -> pl.DataFrame:
    """A `tidy` table of the models that a fit is made of, with their weights."""
    if isinstance(fit, MadeOfMembers):
        return fit.tidy()
    return pl.DataFrame({SERIES: np.arange(len(fit.y)), "term": fit.labels(), "estimate": 1.0})
