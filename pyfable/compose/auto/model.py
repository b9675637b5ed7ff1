"""AUTO: the model for someone who just wants a good forecast."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pyfable.compose.auto.long_seasons import LONGEST_SHORT_SEASON, LongSeasons
from pyfable.compose.combination import rescaled_shocks
from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution, Normal
from pyfable.core.errors import NO_DATA, NOT_ESTIMABLE, OK
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.models.contract import SERIES, Fit, Model
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.ets.estimate import ranked
from pyfable.models.ets.fit import EtsFit
from pyfable.models.ets.forms import SEASONAL
from pyfable.models.ets.spec import Ets
from pyfable.models.mean import Mean
from pyfable.models.random_walk import RandomWalk
from pyfable.models.theta import Theta
from pyfable.numerics.extents import survey
from pyfable.stats.accuracy import naive_errors

# Further candidates carry too little weight to matter, and each costs memory.
ETS_MODELS = 3
# Syntetos and Boylan's line: demand in fewer than one period in 1.32 is intermittent.
INTERMITTENT_ZEROS = 1 - 1 / 1.32
ESTABLISHED = 6  # demands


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


@dataclass(frozen=True)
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

        facts = survey(y)
        never_negative = (facts.lowest >= 0) & (not context.transformed)
        intermittent = never_negative & _is_sparse(y)
        plan = Ets().plan(context)
        estimates, weights = ranked(adjusted, plan, ETS_MODELS, trendless=intermittent)
        ets = [EtsFit.of(adjusted, plan, one) for one in estimates]

        errors = adjusted.means((adjusted.values - ets[0].fitted()) ** 2)
        has_theta = ~intermittent & ~(np.sqrt(errors) <= 1e-12 * facts.magnitude)
        # Theta's own test misses a smooth season over a few cycles, and would flatten the blend.
        seasonal = SEASONAL[ets[0].model] & (ets[0].status == OK)
        theta = Theta().fit(adjusted.only(has_theta), context, seasonal)
        has_theta &= theta.seasons.present | ~seasonal
        too_short = (ets[0].status != OK) & (theta.status != OK)
        simple = adjusted.only(too_short)
        repeats = ~seasonal & ~seasons.used.any(axis=1) & _repeats_a_cycle(y, round(period))
        cyclic = RandomWalk(round(period)).fit(y.only(repeats), context)
        parts = (
            *ets,
            theta,
            RandomWalk().fit(simple, context),
            Mean().fit(simple, context),
            cyclic,
        )
        weights = np.column_stack([weights, has_theta, too_short, too_short, cyclic.status == OK])
        weights[cyclic.status == OK, :-1] = 0
        return AutoFit(
            y, theta.status, self, short, seasons, parts, weights, never_negative
        ).normalised()


def _is_sparse(y: Panel) -> Bools:
    """Whether zeros are common. Those before a launch, once it is established, do not count."""
    demands = survey(y.with_values(np.where(y.values == 0, np.nan, y.values)))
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


@dataclass(frozen=True, eq=False)
class NonNegative(Distribution):
    """A normal distribution whose mean and quantiles stop at zero, for the marked series."""

    base: Distribution
    marked: Bools

    def _floored(self, values: Floats) -> Floats:
        return np.maximum(values, np.where(self.marked, 0, -np.inf)[:, None])

    def mean(self) -> Floats:
        return self._floored(self.base.mean())

    def variance(self) -> Floats:
        return self.base.variance()

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        return self._floored(self.base.quantiles(probabilities))


@dataclass(frozen=True, eq=False)
class AutoFit(Fit):
    model: Auto
    period: float  # of the short season, which the parts model
    seasons: LongSeasons
    parts: tuple[Fit, ...]
    weights: Floats  # (series, parts)
    never_negative: Bools

    def normalised(self) -> "AutoFit":
        """With weights that add up to one. Parts that failed give theirs to the others."""
        weights = self.weights * np.column_stack([part.status == OK for part in self.parts])
        total = weights.sum(axis=1, keepdims=True)
        failure = np.where(self.y.counts(self.y.values), NOT_ESTIMABLE, NO_DATA)
        status = np.where(total[:, 0] > 0, OK, failure)
        return replace(self, status=status, weights=weights / np.where(total > 0, total, np.nan))

    def _used(self) -> Iterator[tuple[Fit, Floats]]:
        """Each part that any series uses, with its weights."""
        for part, weight in zip(self.parts, self.weights.T, strict=True):
            if (weight != 0).any():
                yield part, weight

    def labels(self) -> pl.Series:
        return pl.repeat("AUTO", len(self.y), eager=True)

    def fitted(self) -> Floats:
        total = self.seasons.history(self.y)
        for part, weight in self._used():
            spread = self.y.spread(weight)
            total = total + np.where(spread == 0, 0, spread * part.fitted())
        return total

    def innovation_variance(self) -> Floats:
        return self.y.means(self.innovations() ** 2)

    def forecast(self, horizon: Horizon) -> Distribution:
        """The moments of the mixture, so that disagreement among models widens the intervals."""
        used = [(part.forecast(horizon), weight[:, None]) for part, weight in self._used()]
        mean = sum(np.where(w == 0, 0, w * part.mean()) for part, w in used)
        variance = sum(
            np.where(w == 0, 0, w * (part.variance() + (part.mean() - mean) ** 2))
            for part, w in used
        )
        # Estimated states and parameters add about one part in n, as they do to a sample mean.
        doubt = 1 + 1 / np.maximum(self.y.counts(self.y.values), 1)[:, None]
        variance = variance * doubt + self.seasons.variance[:, None]
        return NonNegative(
            Normal(mean + self.seasons.ahead(horizon.steps), variance), self.never_negative
        )

    def extra_draws(self) -> Ints:
        return np.max([part.extra_draws() for part in self.parts], axis=0)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """Each path follows one model. The golden ratio shares them out evenly, by weight."""
        lot = (np.arange(1, innovations.shape[2] + 1) * (np.sqrt(5) - 1) / 2) % 1
        paths, passed = np.full(innovations.shape, np.nan), np.zeros((len(self.y), 1, 1))
        variance = self.innovation_variance()
        for part, weight in self._used():
            own = part.simulate(*rescaled_shocks(variance, part, innovations, extra), horizon)
            paths = np.where((weight[:, None, None] > 0) & (lot >= passed), own, paths)
            passed = passed + weight[:, None, None]
        paths += self.seasons.ahead(horizon.steps)[..., None]
        return np.where(self.never_negative[:, None, None], np.maximum(paths, 0), paths)

    def glance(self) -> Mapping[str, Floats]:
        return {"sigma2": self.innovation_variance()}

    def tidy(self) -> pl.DataFrame:
        """The models in the blend, with their weights."""
        series, part = np.nonzero(self.weights > 0)
        labels = pl.concat([one.labels() for one in self.parts]).gather(part * len(self.y) + series)
        return pl.DataFrame(
            {SERIES: series, "term": labels, "estimate": self.weights[series, part]}
        )

    def report(self, series: int) -> str:
        one = self.take(np.array([series]))
        lines = [f"    {label:<12} {weight:.4f}" for _, label, weight in one.tidy().iter_rows()]
        cycles = [
            format_number(p)
            for p, used in zip(one.seasons.periods, one.seasons.used[0], strict=True)
            if used
        ]
        taken_out = [f"  Seasons taken out by STL: {', '.join(cycles)}"] if cycles else []
        return "\n".join([*taken_out, "  Weights:", *lines])

    def refit(self, y: Panel, context: Context, *, reestimate: bool, reinitialise: bool) -> Fit:
        if reestimate:
            return self.model.fit(y, context)
        seasons = LongSeasons.of(y, self.seasons.periods, self.seasons.used)
        adjusted, context = seasons.adjust(y), replace(context, period=self.period)
        parts = tuple(
            part.refit(
                adjusted.only(weight > 0), context, reestimate=False, reinitialise=reinitialise
            )
            for part, weight in zip(self.parts, self.weights.T, strict=True)
        )
        never_negative = self.never_negative & (survey(y).lowest >= 0)
        refitted = replace(self, y=y, seasons=seasons, parts=parts, never_negative=never_negative)
        return refitted.normalised()


_FAMILY = Family("AUTO", Auto)
