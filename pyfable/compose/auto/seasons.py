"""A model of the series without their seasons, which STL takes out and the last cycle puts back."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.compose.auto.scales import factors_and_shifts, logged
from pyfable.compose.auto.team import MadeOfMembers, members_of
from pyfable.core.arrays import Bools, Floats, Ints, places_within, ranges, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import PerSeries, per_row, per_series, record, shared
from pyfable.core.status import OK
from pyfable.models.contract import Fit, Model, Update
from pyfable.numerics.extents import extents_of
from pyfable.stats.stl.decompose import Season, Stl


@record("auto.seasons")
class Seasons(PerSeries):
    """They are factors in a series that is always positive, and otherwise shifts."""

    periods: tuple[float, ...] = shared()
    # Each period's part of the series, or of its logarithm; None if no series has it.
    parts: tuple[Panel | None, ...] = per_row()
    multiplicative: Bools = per_series()
    # What the seasons' own error adds to a forecast's variance, on the scale of the parts.
    variance: Floats = per_series()

    def is_consistent(self) -> bool:
        return within(self.periods, 1, 2**62) and len(self.periods) == len(self.parts)

    @classmethod
    def of(cls, y: Panel, periods: tuple[float, ...], may_multiply: Bools | bool = True) -> Self:
        extents = extents_of(y)
        multiplicative = (extents.lowest > 0) & may_multiply
        z = logged(y, multiplicative)
        found = Stl(tuple(map(Season, periods))).decompose(z)
        # A mean over c cycles hides 1/c of the noise in the past, and adds as much ahead.
        cycles = (extents.stop - extents.first)[:, None] / np.array(periods)
        shares = np.sum(found.has_season * 2 / np.maximum(cycles - 1, 1), axis=1)
        variance = shares * np.nan_to_num(z.variances(found.remainder))

        trailing = y.offsets[1:] - extents.stop
        nulls = ranges(extents.stop, trailing)
        steps = places_within(trailing) + 1
        for period, part in zip(periods, found.seasons, strict=True):
            source = nulls - _whole_cycles(steps, period)
            known = source >= np.repeat(y.offsets[:-1], trailing)
            part[nulls[known]] = part[source[known]]
        parts = tuple(y.with_values(np.nan_to_num(part)) for part in found.seasons)
        return cls(periods, parts, multiplicative, variance)

    def along(self, y: Panel) -> tuple[Floats, Floats]:
        """The factor and the shift of each row."""
        parts = (part.values for part in self.parts if part is not None)
        return factors_and_shifts(
            sum(parts, np.zeros(y.values.size)), y.spread(self.multiplicative)
        )

    def ahead(self, steps: int) -> tuple[Floats, Floats]:
        total = np.zeros((self.variance.size, steps))
        step = np.arange(1, steps + 1)
        for period, part in zip(self.periods, self.parts, strict=True):
            if part is not None:
                rows = part.offsets[1:, None] - 1 + step - _whole_cycles(step, period)
                known = rows >= part.offsets[:-1, None]
                total[known] += part.values[rows[known]]
        return factors_and_shifts(total, self.multiplicative[:, None])

    def removed_from(self, y: Panel) -> Panel:
        factors, shifts = self.along(y)
        return y.with_values((y.values - shifts) / factors)


def _whole_cycles(steps: Ints, period: float) -> Ints:
    """The fewest periods that make whole cycles and reach back over these steps."""
    return np.round(np.ceil(steps / period) * period).astype(np.int64)


@dataclass(frozen=True)
class Deseasonalised(Model):
    """A series needs two cycles of the longest period."""

    model: Model
    periods: tuple[float, ...]

    def fit(self, y: Panel, context: Context) -> "DeseasonalisedFit":
        extents = extents_of(y)
        y = y.only(extents.stop - extents.first >= 2 * max(self.periods))
        seasons = Seasons.of(y, self.periods)
        inner = self.model.fit(seasons.removed_from(y), Context())
        name = f"STL({', '.join(format_number(period) for period in self.periods)}) + "
        return DeseasonalisedFit(y, inner.status, seasons, inner, name)


@record("auto.deseasonalised.fit")
class DeseasonalisedFit(Fit, MadeOfMembers):
    seasons: Seasons = per_row()
    inner: Fit = per_row()
    prefix: str = shared()  # of the inner model's labels

    def labels(self) -> pl.Series:
        return self.prefix + self.inner.labels()

    def tidy(self) -> pl.DataFrame:
        """The members of the inner model, as a team lists them."""
        return members_of(self.inner).with_columns(term=self.prefix + pl.col("term"))

    def fitted(self) -> Floats:
        factors, shifts = self.seasons.along(self.y)
        return self.inner.fitted() * factors + shifts

    def forecast(self, horizon: Horizon) -> Normal:
        adjusted, seasons = self.inner.forecast(horizon), self.seasons
        factors, shifts = seasons.ahead(horizon.steps)
        mean = adjusted.mean() * factors + shifts
        own = seasons.variance[:, None] * np.where(seasons.multiplicative[:, None], mean**2, 1)
        return Normal(mean, adjusted.variance() * factors**2 + own)

    def covariances(self, horizon: Horizon) -> Floats:
        factors = self.seasons.ahead(horizon.steps)[0][..., None]
        covariances = self.inner.covariances(horizon) * factors * factors.mT
        step = np.arange(horizon.steps)
        covariances[:, step, step] = self.forecast(horizon).sigma2
        return covariances

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        y = y.only(self.status == OK)
        seasons = Seasons.of(y, self.seasons.periods, self.seasons.multiplicative)
        bare = Context(delays=context.delays)
        inner = self.inner.updated(seasons.removed_from(y), bare, update)
        return replace(self, y=y, status=inner.status, seasons=seasons, inner=inner)
