"""What models of intermittent demand share: a flat forecast of a rate, and its distribution."""

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Horizon
from pyfable.core.distributions.covariances import with_variances
from pyfable.core.panel import Panel
from pyfable.core.status import FIRST_MODEL_STATUS, NO_DATA, OK, REASONS
from pyfable.models.matched.distribution import Matched, support_of
from pyfable.models.matched.fit import MatchedFit
from pyfable.models.matched.kernels import COUNT
from pyfable.numerics.extents import extents_of

NEGATIVE = FIRST_MODEL_STATUS
# The rate is taken to wander as a level does under simple smoothing with this alpha.
WANDER = 0.1


def demand_status(y: Panel) -> Ints:
    extents = extents_of(y)
    return np.select([extents.observed == 0, extents.lowest < 0], [NO_DATA, NEGATIVE], OK)


def one_row_later(y: Panel, rates: Floats) -> Floats:
    """The rate after a period is the fitted value of the next. A series' first row has none."""
    fitted = np.roll(rates, 1)
    fitted[y.offsets[:-1][y.lengths > 0]] = np.nan
    return fitted


class RateFit(MatchedFit):
    """The variance is the rate times the one-step errors' variance for each unit of demand."""

    @abstractmethod
    def rates(self) -> Floats:
        """The rate of demand after each period, laid out like ``y.values``."""

    @property
    def reasons(self) -> Mapping[int, str]:
        return REASONS | {NEGATIVE: "this model of demand needs data that are not negative"}

    def _fitted_and_last(self) -> tuple[Floats, Floats]:
        y, is_fitted = self.y, self.status == OK
        rates = np.where(y.spread(is_fitted), self.rates(), np.nan)
        last = np.full(len(y), np.nan)
        last[is_fitted] = rates[y.offsets[1:][is_fitted] - 1]
        return one_row_later(y, rates), last

    def fitted(self) -> Floats:
        return self._fitted_and_last()[0]

    def forecast(self, horizon: Horizon) -> Matched:
        y, (fitted, rate), support = self.y, self._fitted_and_last(), support_of(self.y)
        demand = y.means(y.values)
        dispersion = np.nan_to_num(y.means((y.values - fitted) ** 2)) / np.where(
            demand > 0, demand, 1
        )
        # A few demands can look steadier than chance by luck.
        dispersion = np.maximum(dispersion, support == COUNT)
        variance = np.outer(rate * dispersion, 1 + WANDER**2 * np.arange(horizon.steps))
        return Matched.of(np.repeat(rate[:, None], horizon.steps, axis=1), variance, support)

    def covariances(self, horizon: Horizon) -> Floats:
        steps = np.arange(horizon.steps)
        of_levels = WANDER + WANDER**2 * np.minimum.outer(steps, steps)
        shape = of_levels + (1 - WANDER) * np.eye(horizon.steps)
        return with_variances(shape[None], self.forecast(horizon).sigma2)
