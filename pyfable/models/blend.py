"""Weighted members: what combinations, AUTO, decomposition models and ES's combination share."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.context import Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.covariances import loadings_of, with_variances
from pyfable.core.state import per_row, per_series, record
from pyfable.core.status import OK
from pyfable.models.contract import SERIES, Fit, InnovationsFit
from pyfable.models.pooling import (
    Forecasts,
    Pooling,
    averaged_quantiles,
    correlated_sum,
    mixture,
    running_sum,
)

# Lays out a value per series to match some other array.
Spread = Callable[[np.ndarray], np.ndarray]

GOLDEN_RATIO = (np.sqrt(5) - 1) / 2


@record()
class Blend(InnovationsFit):
    """Several fits to the same rows, weighted for each series. `pooling` joins their forecasts."""

    members: tuple[Fit, ...] = per_row()
    weights: Floats = per_series("members")

    pooling: ClassVar[Pooling]

    def is_consistent(self) -> bool:
        return self.weights.shape[1] == len(self.members) > 0

    @property
    def used(self) -> Bools:
        """Of shape (series, members). What a member says of the other series is ignored."""
        return self.weights != 0

    def _in_use(self) -> Iterator[tuple[Fit, Floats, Bools]]:
        """Each member that any series uses, with its weights and those series.

        A failed series gets NaN for a weight, so that all its answers are NaN.
        """
        weights, used = self.weights, self.used
        wanted = np.flatnonzero(used[self.status == OK].any(axis=0))
        if self.status.any():
            failed = (self.status != OK)[:, None]
            weights, used = np.where(failed, np.nan, weights), used | failed
        for number in wanted if wanted.size else [0]:
            yield self.members[number], weights[:, number], used[:, number]

    def weighted_sum(self, answer: Callable[[Fit], Floats], spread: Spread) -> Floats:
        """Add up an answer of the members."""
        terms = (
            _zero_unless(used, spread, answer(member)) * spread(weight)
            for member, weight, used in self._in_use()
        )
        return functools.reduce(np.add, terms)

    def fitted(self) -> Floats:
        return self.weighted_sum(lambda member: member.fitted(), self.y.spread)

    def member_forecasts(self, horizon: Horizon) -> Forecasts:
        means, variances, weights = [], [], []
        for member, weight, used in self._in_use():
            forecast = member.forecast(horizon)
            means.append(_zero_unless(used, _by_step, forecast.mean()))
            variances.append(_zero_unless(used, _by_step, forecast.variance()))
            weights.append(weight[:, None])
        return Forecasts(means, variances, weights)

    def pool(self, forecasts: Forecasts) -> Distribution:
        if self.pooling is Pooling.MIXTURE:
            return mixture(forecasts)
        if self.pooling is Pooling.AVERAGED_QUANTILES:
            return averaged_quantiles(forecasts)
        residuals = [
            self.y.with_values(_zero_unless(used, self.y.spread, member.y.values - member.fitted()))
            for member, _, used in self._in_use()
        ]
        in_turn = len(residuals) > 2 and self.matches_r("tidy.combination_order")
        return (running_sum if in_turn else correlated_sum)(forecasts, residuals)

    def forecast(self, horizon: Horizon) -> Distribution:
        return self.pool(self.member_forecasts(horizon))

    def covariances(self, horizon: Horizon) -> Floats:
        """As in `simulate`, a path follows one member of a mixture, or else all together."""
        forecast = self.forecast(horizon)

        def about_the_mean(member: Fit) -> Floats:
            apart = (member.forecast(horizon).mean() - forecast.mean())[..., None]
            return member.covariances(horizon) + apart * apart.mT

        if self.pooling is Pooling.MIXTURE:
            return with_variances(self.weighted_sum(about_the_mean, by_pair), forecast.variance())
        loadings = self.weighted_sum(lambda one: loadings_of(one.covariances(horizon)), by_pair)
        return with_variances(loadings @ loadings.mT, forecast.variance())

    def extra_draws(self) -> Ints:
        return np.max([member.extra_draws() for member in self.members], axis=0)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """Every member meets the same innovations, each at its own scale."""
        paths_of = driven_by(innovations, extra, self.innovation_variance(), horizon)
        if self.pooling is not Pooling.MIXTURE:
            return self.weighted_sum(paths_of, by_pair)
        # Each path follows one member. The golden ratio shares them out evenly, by weight.
        lot = np.arange(1, innovations.shape[2] + 1) * GOLDEN_RATIO % 1
        paths = np.full(innovations.shape, np.nan)
        passed = np.zeros((len(self.y), 1, 1))
        for member, weight, _ in self._in_use():
            paths = np.where((weight[:, None, None] > 0) & (lot >= passed), paths_of(member), paths)
            passed = passed + weight[:, None, None]
        return paths

    def failure_reasons(self) -> pl.Series:
        """The reason of the first member that a failed series needs and lacks."""
        if not self.status.any():
            return super().failure_reasons()
        needed = self.used & (self.status != OK)[:, None]
        of_members = [
            (self.name_of_member(number) + member.failure_reasons()).scatter(
                np.flatnonzero(~needed[:, number]), None
            )
            for number, member in enumerate(self.members)
            if member.status[needed[:, number]].any()
        ]
        return pl.select(pl.coalesce(*of_members, super().failure_reasons())).to_series()

    def name_of_member(self, number: int) -> str:
        """What stands before a member's reason for failing."""
        return ""

    def tidy(self) -> pl.DataFrame:
        """The members that each series uses, with their weights."""
        series, number = np.nonzero(self.weights > 0)
        labels = pl.concat([member.labels() for member in self.members])
        terms = labels.gather(number * len(self.y) + series)
        return pl.DataFrame(
            {SERIES: series, "term": terms, "estimate": self.weights[series, number]}
        )


def _by_step(values: np.ndarray) -> np.ndarray:
    return values[:, None]


def by_pair(values: np.ndarray) -> np.ndarray:
    return values[:, None, None]


def _zero_unless(used: Bools, spread: Spread, values: Floats) -> Floats:
    return values if used.all() else np.where(spread(used), values, 0)


def first_failure(members: Sequence[Fit], needed: Bools | bool = True) -> Ints:
    """For each series, the status of the first member that it needs and lacks."""
    statuses = np.where(needed, np.column_stack([member.status for member in members]), OK)
    return statuses[np.arange(len(statuses)), (statuses != OK).argmax(axis=1)]


def driven_by(
    innovations: Floats, extra: Floats, variance: Floats, horizon: Horizon
) -> Callable[[Fit], Floats]:
    """From a member to its paths, under innovations that were drawn with the whole's variance."""

    def paths_of(member: Fit) -> Floats:
        ratio = member.innovation_variance() / np.where(variance > 0, variance, np.inf)
        scale = np.sqrt(ratio)[:, None, None]
        return member.simulate(innovations * scale, extra * scale, horizon)

    return paths_of
