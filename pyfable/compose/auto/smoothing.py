"""AUTO's first member: the likeliest ETS models with Theta, or plainer ones for a short series."""

from dataclasses import dataclass

import numpy as np

from pyfable.compose.auto.team import Team
from pyfable.core.arrays import Bools
from pyfable.core.context import Context
from pyfable.core.panel import Panel
from pyfable.core.status import OK
from pyfable.models.contract import Fit, Model
from pyfable.models.ets.estimate import ranked
from pyfable.models.ets.fit import EtsFit
from pyfable.models.ets.forms import SEASONAL
from pyfable.models.ets.model import Ets
from pyfable.models.mean import Mean
from pyfable.models.random_walk import RandomWalk
from pyfable.models.theta import Theta
from pyfable.numerics.extents import extents_of

# Further candidates carry too little weight to matter, and each costs memory.
ETS_MODELS = 3


@dataclass(frozen=True)
class Smoothing(Model):
    period: int = 1
    # Theta's weight, when the ETS models together have one.
    theta_weight: float = 1
    trends: tuple[str, ...] = ("N", "A", "Ad")

    def fit(self, y: Panel, context: Context) -> Team:
        plan = Ets(trend=self.trends).plan(self.period)
        estimates, weights = ranked(y, plan, ETS_MODELS)
        ets = [EtsFit.of(y, plan, one) for one in estimates]

        has_theta = ~fits_exactly(ets[0])
        # Theta's own test misses a smooth season over a few cycles, and would flatten the blend.
        seasonal = SEASONAL[ets[0].form] & (ets[0].status == OK)
        theta = Theta(self.period).fit(y.only(has_theta), context, seasonal)
        has_theta &= theta.seasons.present | ~seasonal
        members: list[Fit] = [*ets, theta]
        weights = np.column_stack([weights, has_theta * self.theta_weight])

        too_short = (ets[0].status != OK) & (theta.status != OK)
        if (too_short & (y.counts(y.values) > 0)).any():
            members += [model.fit(y.only(too_short), context) for model in (RandomWalk(), Mean())]
            weights = np.column_stack([weights, too_short, too_short])
        return Team.of(y, members, weights)


def fits_exactly(fit: Fit) -> Bools:
    y = fit.y
    return np.sqrt(y.means((y.values - fit.fitted()) ** 2)) <= 1e-12 * extents_of(y).magnitude
