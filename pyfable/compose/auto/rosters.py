"""Which models AUTO tries, by the calendar and by the kind of series."""

from dataclasses import dataclass, replace
from enum import IntEnum, auto
from typing import Self

import numpy as np

from pyfable.compose.auto.autoregression import Autoregression
from pyfable.compose.auto.contest import Candidate, Contest
from pyfable.compose.auto.seasons import Deseasonalised
from pyfable.compose.auto.smoothing import Smoothing
from pyfable.core.arrays import Bools, Ints
from pyfable.core.context import Context
from pyfable.core.panel import Panel
from pyfable.models.intermittent.aggregated import Aggregated
from pyfable.models.mean import Mean
from pyfable.models.pooled.model import Global
from pyfable.models.random_walk import RandomWalk
from pyfable.models.theta import Theta
from pyfable.numerics.extents import extents_of

# ETS models a season of up to this many periods; STL takes out longer ones.
LONGEST_SMOOTHED_SEASON = 12
LONGEST_HISTORY = 40_320  # four weeks of minutes
LONGEST_PERIOD = LONGEST_HISTORY // 3
LEAST_FOR_DRIFT = 8
POOLED_SHARE = 0.35
DRIFT, IMAPA = RandomWalk(drift=True), Aggregated(every_width=True)


class Kind(IntEnum):
    ORDINARY = 0
    TINY = auto()  # too short to tell a drift from noise, or from part of a season
    BRIEF = auto()  # under three cycles, in which ETS seldom admits a season
    SPARSE = auto()
    SPARSE_ADJUSTED = auto()  # its regressors' effects have taken some zeros below zero


SPARSE_KINDS = (Kind.SPARSE, Kind.SPARSE_ADJUSTED)


@dataclass(frozen=True)
class Calendar:
    periods: tuple[float, ...]  # ascending, and none if the data have no season

    @classmethod
    def of(cls, context: Context, period: float | str | None) -> Self:
        """It goes without a cycle too long for the history to hold three times."""
        periods = context.cycles() if period is None else (context.seasonal_period(period),)
        return cls(tuple(one for one in periods if 2 <= one <= LONGEST_PERIOD))

    @property
    def is_long(self) -> bool:
        """Whether series usually have data enough to hold some out."""
        return max(self.periods, default=1) > LONGEST_SMOOTHED_SEASON

    @property
    def shortest(self) -> int:
        return round(self.periods[0]) if self.periods else 1

    @property
    def smoothed_period(self) -> int:
        is_whole = self.shortest in self.periods
        return self.shortest if is_whole and self.shortest <= LONGEST_SMOOTHED_SEASON else 1

    @property
    def history(self) -> int:
        """The most periods to learn from. Older ones cost time, and add nothing."""
        return (
            min(round(10 * self.periods[-1]), LONGEST_HISTORY) if self.is_long else LONGEST_HISTORY
        )

    def kinds(self, y: Panel, is_sparse: Bools) -> Ints:
        observed = y.counts(y.values)
        is_brief = (observed > self.shortest) & (observed < 3 * self.shortest) & (not self.is_long)
        is_tiny = (observed < LEAST_FOR_DRIFT) | (observed <= self.smoothed_period)
        # IMAPA takes no negative value, and only long series have other candidates beside it.
        is_adjusted = is_sparse & (extents_of(y).lowest < 0) & (not self.is_long)
        return np.select(
            [is_adjusted, is_sparse, is_tiny, is_brief],
            [Kind.SPARSE_ADJUSTED, Kind.SPARSE, Kind.TINY, Kind.BRIEF],
            Kind.ORDINARY,
        )

    def contest(self, kind: Kind, pooled: bool) -> Contest:
        contest = self._local_contest(kind)
        if not pooled or kind in SPARSE_KINDS:
            return contest
        others = sum(one.prior for one in contest.candidates)
        prior = 2 if self.is_long else others * POOLED_SHARE / (1 - POOLED_SHARE)
        across = Candidate(Global(periods=self.periods), prior)
        return replace(contest, candidates=(*contest.candidates, across))

    def _local_contest(self, kind: Kind) -> Contest:
        if kind is Kind.TINY:
            smoothing = Smoothing(trends=("N", "Ad")) if self.periods else Smoothing()
            return Contest((Candidate(smoothing),))
        if kind is Kind.SPARSE_ADJUSTED:
            return Contest((Candidate(Smoothing(theta_weight=0.3, trends=("N", "Ad"))),))
        if self.is_long:
            return self._for_long_series(kind)
        period = self.shortest
        last_cycle = RandomWalk(period)
        if kind is Kind.SPARSE:
            if period == 1:
                return Contest((Candidate(IMAPA),))
            rivals = Candidate(IMAPA), Candidate(last_cycle, prior=0.001)
            return Contest(rivals, steps=period, origins=2, power=8, squares_errors=True)
        if period == 1:
            smoothing = Smoothing(theta_weight=0.3)
            return Contest((Candidate(smoothing, prior=5), Candidate(DRIFT, prior=3)))
        candidates = (
            Candidate(Smoothing(self.smoothed_period, theta_weight=0.6), prior=5),
            Candidate(RandomWalk(period, drift=True), stand_in=last_cycle),
            Candidate(Deseasonalised(DRIFT, self.periods), prior=0.5, stand_in=last_cycle),
            Candidate(Deseasonalised(Theta(), self.periods), prior=0.5, stand_in=last_cycle),
        )
        if kind is Kind.ORDINARY:
            return Contest(tuple(replace(one, stand_in=None) for one in candidates))
        plain = Candidate(last_cycle), Candidate(Mean())
        return Contest((*candidates, *plain), steps=max(period // 2, 2), origins=2)

    def _for_long_series(self, kind: Kind) -> Contest:
        shortest, periods = self.shortest, self.periods
        candidates = [
            Candidate(Smoothing(self.smoothed_period)),
            Candidate(IMAPA if kind is Kind.SPARSE else DRIFT),
            Candidate(Mean(), prior=3),
        ]
        # A year of days goes back 364, to keep the day of the week.
        lags = tuple(round(period / shortest) * shortest for period in periods)
        for count, lag in enumerate(lags, start=1):
            last_cycle = RandomWalk(lag)
            adjusted = Deseasonalised(Smoothing(), periods[:count])
            candidates += [Candidate(last_cycle), Candidate(adjusted, stand_in=last_cycle)]
        if len(periods) > 1:
            candidates.append(Candidate(RandomWalk(shortest, drift=True)))
        candidates.append(Candidate(Autoregression.around(lags)))
        # Together the stretches cover the longest cycle. A year of days is too long for that, so
        # it has a test of its own, far ahead.
        is_daily = len(periods) > 1 and periods[-1] % 1 > 0
        if is_daily:
            steps, far_steps = 2 * shortest, round(periods[-1] / 2)
        else:
            steps = round(periods[-1] * (2 / 7 if len(periods) > 1 else 1 / 4))
            far_steps = 0
        return Contest(
            tuple(candidates),
            steps,
            origins=4,
            squares_errors=kind is Kind.SPARSE,
            far_steps=far_steps,
        )
