"""What the base model says of a batch of series. Each part is computed if something asks for it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyfable.compose.hierarchy.branches import Branch
from pyfable.compose.hierarchy.comovement import SharedPeriods, correlations_between
from pyfable.compose.hierarchy.covariance import Covariance
from pyfable.compose.hierarchy.non_negative import is_unsigned, supports_of
from pyfable.compose.hierarchy.paths import CommonShocks, draw_paths, room_for_paths
from pyfable.core.arrays import Bools, Floats, Ints, ranges
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal
from pyfable.core.distributions.sampled import HeldPaths, Sampled
from pyfable.core.panel import Panel
from pyfable.core.status import OK
from pyfable.models.contract import Fit
from pyfable.models.matched.kernels import REAL
from pyfable.numerics.draws import series_seeds


@dataclass(frozen=True, eq=False)
class BaseForecasts:
    fit: Fit
    context: Context
    branches: tuple[Branch, ...]
    horizon: Horizon
    sampled: bool

    @property
    def moves_together(self) -> bool:
        return not self.fit.matches_r("hierarchy.comovement")

    @property
    def keeps_signs(self) -> bool:
        return not self.fit.matches_r("hierarchy.negative_forecasts")

    @cached_property
    def moments(self) -> Normal:
        source = Sampled(HeldPaths(self.paths)) if self.sampled else self._distribution
        with np.errstate(all="ignore"):
            return Normal(source.mean(), source.variance())

    @cached_property
    def _distribution(self) -> Distribution:
        # Beside paths it is asked only what values it can take, so it need not simulate in earnest.
        return self.fit.forecast(replace(self.horizon, times=2) if self.sampled else self.horizon)

    @cached_property
    def supports(self) -> Ints:
        """The values that each series' distribution can take."""
        if not self.keeps_signs:
            return np.full(len(self.fit.y), REAL)
        return supports_of(self._distribution)

    @cached_property
    def unsigned(self) -> Bools:
        """The series whose means must not fall below zero."""
        return (is_unsigned(self.fit.y) | (self.supports != REAL)) & self.keeps_signs

    @cached_property
    def residuals(self) -> Panel:
        """On the data's scale."""
        with np.errstate(invalid="ignore"):
            residuals = self.fit.y.with_values(self.fit.y.values - self.fit.fitted())
        return residuals.only(self.fit.status == OK)

    @cached_property
    def _times(self) -> Ints:
        return self.context.ordinals()

    def comovement(self, branch: Branch) -> tuple[SharedPeriods, Covariance]:
        """The periods in which a hierarchy's series are compared, and their correlations."""
        residuals = self.residuals.take(branch.series)
        hierarchy = branch.hierarchy
        rows = ranges(self.fit.y.offsets[branch.series], residuals.lengths)
        periods = SharedPeriods.of(residuals, self._times[rows])
        table = periods.table(residuals.values)
        # One member's null leaves an aggregate without a residual; those of the others stand in.
        above, known = hierarchy.aggregates, np.isfinite(table)
        sums = hierarchy.add_up(np.where(known, table, 0))[above]
        table[above] = np.where(known[above], table[above], sums)
        return periods, correlations_between(table)

    @cached_property
    def paths(self) -> Floats:
        """Of shape (series, steps, paths). Reconciling overwrites them."""
        paths = room_for_paths(len(self.fit.y), self.horizon)
        for branch in self.branches:
            fit = self.fit.take(branch.series)
            horizon = self.horizon.take(branch.series)
            shocks = None
            if self.moves_together:
                shocks = CommonShocks(fit, horizon, *self.comovement(branch))
            draw_paths(fit, horizon, shocks, paths, branch.series)
        return paths

    @cached_property
    def _identities(self) -> Ints | None:
        return self.horizon.future.identities

    def seeds(self, series: Ints, stream: int) -> Ints:
        identities = None if self._identities is None else self._identities[series]
        return series_seeds(identities, series.size, self.horizon.seed, stream)
