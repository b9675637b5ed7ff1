"""What follows from the forms of many models: their states and their free parameters."""

from dataclasses import dataclass
from functools import cached_property
from math import gcd

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.tbats.layout import (
    AR,
    AR_ORDER,
    BOX_COX,
    DAMPED,
    GAMMAS,
    HARMONICS,
    LEVEL,
    MA_ORDER,
    MAX_LAGS,
    SEASONS,
    SLOPE,
    TREND,
    Seasons,
)


@dataclass(frozen=True, eq=False)
class Forms:
    """Models of the same seasons. Tables of states are as wide as the largest model needs."""

    table: Ints
    seasons: Seasons

    @property
    def harmonics(self) -> Ints:
        return self.table[:, HARMONICS:]

    @property
    def is_seasonal(self) -> Bools:
        return self.harmonics.sum(axis=1) > 0

    @property
    def is_trigonometric(self) -> Bools:
        """The others are BATS models, even where they are TBATS's choice."""
        return self.is_seasonal & (not self.seasons.indexed)

    @cached_property
    def season_sizes(self) -> Ints:
        return self.harmonics * (self.seasons.periods.astype(int) if self.seasons.indexed else 2)

    @property
    def widths(self) -> Ints:
        lags = self.table[:, AR_ORDER] + self.table[:, MA_ORDER]
        return SEASONS + self.season_sizes.sum(axis=1) + lags

    @property
    def width(self) -> int:
        return int(self.widths.max(initial=SEASONS))

    def places_in(self, season: int, width: int) -> Ints:
        """Each state's place among those of a season, and -1 for the other states."""
        first = SEASONS + self.season_sizes[:, :season].sum(axis=1, keepdims=True)
        places = np.arange(width) - first
        return np.where((places >= 0) & (places < self.season_sizes[:, [season]]), places, -1)

    @cached_property
    def free(self) -> Bools:
        """Which parameters each model has."""
        lags, has_season = np.arange(MAX_LAGS), self.harmonics > 0
        return np.column_stack(
            [
                self.table[:, BOX_COX] > 0,
                np.ones(len(self.table), np.bool_),
                self.table[:, [DAMPED, TREND]] > 0,
                lags < self.table[:, [AR_ORDER]],
                lags < self.table[:, [MA_ORDER]],
                has_season,
                has_season & (not self.seasons.indexed),
            ]
        )

    @property
    def r_order(self) -> Ints:
        """The columns of the parameters, in the order of R's vector."""
        return np.r_[:AR, GAMMAS : self.free.shape[1], AR:GAMMAS]

    @property
    def sizes(self) -> Ints:
        """What the AIC counts: the parameters and the seed states."""
        return self.free.sum(axis=1) + self.widths - (self.table[:, TREND] == 0)

    def regressed_states(self) -> Bools:
        """The seed states that the data can determine. The others start from zero."""
        regressed = np.zeros((len(self.table), self.width), np.bool_)
        regressed[:, LEVEL], regressed[:, SLOPE] = True, self.table[:, TREND]
        periods = self.seasons.periods
        for season, period in enumerate(periods):
            if self.seasons.indexed:
                surplus = _surplus_indices(periods.astype(int).tolist(), season)
            else:
                surplus = period == 2
            places = self.places_in(season, self.width)
            regressed |= (places >= 0) & (places < self.season_sizes[:, [season]] - surplus)
        return regressed

    def centred(self, seeds: Floats) -> Floats:
        """Seeds with each season's indices summing to zero, as R leaves them."""
        for season, period in enumerate(self.seasons.periods if self.seasons.indexed else ()):
            own = self.places_in(season, seeds.shape[1]) >= 0
            seeds = seeds - own * (seeds * own).sum(axis=1, keepdims=True) / period
        return seeds

    def turned(self, states: Floats, steps: Ints) -> Floats:
        """States with the seasons alone moved on by some steps, which may be negative."""
        turned, columns = states, np.arange(states.shape[1])
        for season, period in enumerate(self.seasons.periods):
            places = self.places_in(season, states.shape[1])
            inside, k = places >= 0, np.maximum(self.harmonics[:, [season]], 1)
            if self.seasons.indexed:
                shifts = (places - steps[:, None]) % int(period) - places
                source = columns + np.where(inside, shifts, 0)
                moved = np.take_along_axis(states, source, axis=1)
            else:
                side = np.where(places < k, 1, -1)
                source = columns + np.where(inside, side * k, 0)
                partners = np.take_along_axis(states, source, axis=1)
                angles = 2 * np.pi / period * (places % k + 1) * steps[:, None]
                moved = np.cos(angles) * states + side * np.sin(angles) * partners
            turned = np.where(inside, moved, turned)
        return turned


def _surplus_indices(periods: list[int], season: int) -> int:
    """How many of a season's indices the level and the other seasons already account for."""
    nested = [any(later % m == 0 for later in periods[i + 1 :]) for i, m in enumerate(periods)]
    if nested[season]:
        return periods[season]
    factors = (gcd(periods[season], periods[i]) for i in range(season) if not nested[i])
    return next((factor for factor in factors if factor > 1), 1)
