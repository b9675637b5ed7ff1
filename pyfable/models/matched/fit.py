"""Paths for a fit whose forecast is `Matched`."""

from abc import abstractmethod

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.context import Horizon
from pyfable.core.distributions.covariances import (
    correlations_of,
    loadings_of,
    require_room_for_covariances,
)
from pyfable.models.contract import InnovationsFit
from pyfable.models.matched.distribution import Matched
from pyfable.models.matched.kernels import COUNT, REAL
from pyfable.numerics.draws import draw_normal


class MatchedFit(InnovationsFit):
    """Its paths have each step's own distribution, and the correlations of its `covariances`."""

    @abstractmethod
    def forecast(self, horizon: Horizon) -> Matched: ...

    @abstractmethod
    def covariances(self, horizon: Horizon) -> Floats: ...

    def innovation_variance(self) -> Floats:
        return self.y.means(self.innovations() ** 2)

    def sample(self, horizon: Horizon) -> Floats:
        if horizon.bootstrap:
            return super().sample(horizon)
        # A count varies even if its fitted values were exact.
        scores = np.empty((len(self.y), horizon.steps * horizon.times))
        draw_normal(self.seeds(horizon), np.ones(len(self.y)), scores)
        return self._paths(scores.reshape(len(self.y), horizon.steps, horizon.times), horizon)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        deviation = np.sqrt(self.innovation_variance())[:, None, None]
        scores = np.nan_to_num(innovations) / np.where(deviation > 0, deviation, np.inf)
        return self._paths(scores, horizon)

    def _paths(self, shocks: Floats, horizon: Horizon) -> Floats:
        require_room_for_covariances(horizon.steps, "Simulating this model")
        forecast = self.forecast(horizon)
        scores = loadings_of(correlations_of(self.covariances(horizon))) @ shocks
        if not horizon.bootstrap:
            return forecast.at_scores(scores)
        # Resampled errors bring their own shape.
        paths = forecast.mu[..., None] + np.sqrt(forecast.sigma2)[..., None] * scores
        support = forecast.support[:, None, None]
        paths = np.where(support == REAL, paths, np.maximum(paths, 0))
        return np.where(support == COUNT, np.rint(paths), paths)
