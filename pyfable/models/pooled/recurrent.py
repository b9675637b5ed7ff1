"""The model `RNN`: an LSTM across series, on what exponential smoothing leaves (Smyl 2020)."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints, places_within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.covariances import with_variances
from pyfable.core.errors import one_of, whole_number
from pyfable.core.panel import Panel
from pyfable.core.state import per_row, per_series, record
from pyfable.core.status import OK
from pyfable.models.contract import Fit, Model, Update
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.ets.fit import EtsFit
from pyfable.models.ets.forms import FORMS, SEASONAL
from pyfable.models.ets.layout import ALPHA, FITTED, LEVEL, LEVELS, MULTIPLICATIVE, SEASON
from pyfable.models.ets.model import Ets
from pyfable.models.matched.distribution import Matched, credible, support_of
from pyfable.models.matched.fit import MatchedFit
from pyfable.models.matched.kernels import REAL
from pyfable.models.pooled.fit import PooledFit
from pyfable.models.pooled.network import Lstm, require_torch
from pyfable.models.pooled.windows import Shape, without_wild_values
from pyfable.models.registry import register

LONGEST_SMOOTHED_SEASON = 48


@register
def RNN(
    formula: Formula = None,
    *,
    hybrid: bool | None = None,
    hidden: int | None = None,
    epochs: int | None = None,
    period: int | str | None = None,
    seed: int | None = None,
) -> Definition:
    """One small LSTM for all the series. It needs PyTorch, from the extra ``torch``.

    Parameters
    ----------
    formula
        A column, or a transformation of one.
    hybrid
        By default, exponential smoothing finds each series' level and season, and the network
        learns what they leave, as in the winner of the M4 competition. If False, it sees the
        series themselves.
    hidden, epochs
        The LSTM's units (32), and the passes over the training windows (12).
    period
        A seasonal period, in place of the calendar's.
    seed
        The fit repeats until it changes.
    """
    return _FAMILY.define(**locals())


@record("pooled.recurrent")
class Recurrent(Model):
    hybrid: bool = True
    hidden: int = 32
    epochs: int = 12
    period: float | str | None = None
    seed: int = 0

    is_from_r: ClassVar[bool] = False

    def __post_init__(self) -> None:
        one_of("hybrid", self.hybrid, (True, False))
        for name, least, most in (("hidden", 1, 1024), ("epochs", 1, 10_000), ("seed", 0, 2**62)):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), least, most))

    @property
    def pools_series(self) -> bool:
        return True

    def fit(self, y: Panel, context: Context) -> Fit:
        require_torch()
        periods = (
            context.cycles() if self.period is None else (context.seasonal_period(self.period),)
        )
        shape = Shape.of(periods)
        learner = Lstm(self.hidden, self.epochs, self.seed)
        if not self.hybrid:
            return PooledFit.learn(self, "RNN", y, context, shape, learner)
        cycle = shape.cycle if shape.cycle <= LONGEST_SMOOTHED_SEASON else 1
        smoothed = Ets(trend=("N",)).fit(without_wild_values(y, shape), Context(cycle))
        alphas = np.nan_to_num(smoothed.parameters[:, ALPHA], nan=0.5)
        rest = PooledFit.learn(
            self,
            "RNN",
            _adjusted(smoothed),
            Context(transformed=True),
            shape,
            learner,
            None,
            alphas,
        )
        support = np.full(len(y), REAL) if context.transformed else support_of(y)
        return HybridFit(y, rest.status, smoothed, rest, support)


def _seasons(smoothed: EtsFit) -> tuple[Floats, Floats]:
    """The factor and the shift that smoothing expected for each row, from its level before."""
    y, history = smoothed.y, smoothed.history()
    levels = np.where(places_within(y.lengths) > 0, np.roll(history[LEVELS], 1), np.nan)
    levels = np.where(np.isnan(levels), y.spread(smoothed.parameters[:, LEVEL]), levels)
    return _against(levels, history[FITTED], y.spread(FORMS[smoothed.form, SEASON]))


@np.errstate(all="ignore")
def _against(levels: Floats, means: Floats, seasons: Ints) -> tuple[Floats, Floats]:
    are_factors = (seasons == MULTIPLICATIVE) & (means / levels > 0)
    return np.where(are_factors, means / levels, 1), np.nan_to_num(
        np.where(are_factors, 0, means - levels)
    )


def _adjusted(smoothed: EtsFit) -> Panel:
    factors, shifts = _seasons(smoothed)
    return smoothed.y.with_values((smoothed.y.values - shifts) / factors)


@record("pooled.hybrid.fit")
class HybridFit(MatchedFit):
    """A series too short to smooth goes to the network as it is."""

    smoothed: EtsFit = per_row()
    rest: PooledFit = per_row()
    support: Ints = per_series()

    @property
    def reasons(self) -> Mapping[int, str]:
        return self.rest.reasons

    def labels(self) -> pl.Series:
        return self.rest.labels()

    def fitted(self) -> Floats:
        factors, shifts = _seasons(self.smoothed)
        return self.rest.fitted() * factors + shifts

    def forecast(self, horizon: Horizon) -> Matched:
        smoothed, rest = self.smoothed, self.rest.forecast(horizon)
        means = smoothed.moments(horizon.steps).mu
        seasons = FORMS[smoothed.form, SEASON]
        factors, shifts = _against(smoothed.final[:, [LEVEL]], means, seasons[:, None])
        mean = rest.mu * factors + shifts
        # The seasons were fitted to the held-out values too, whose errors were too small for it.
        cycles = smoothed.y.counts(smoothed.y.values) / smoothed.period
        hidden = SEASONAL[smoothed.form] * 2 / np.maximum(cycles - 1, 1)
        variance = rest.sigma2 * factors**2 * (1 + hidden[:, None])
        variance = credible(variance, mean, smoothed.y, self.support)
        return Matched.of(mean, variance, self.support)

    def covariances(self, horizon: Horizon) -> Floats:
        return with_variances(self.rest.covariances(horizon), self.forecast(horizon).sigma2)

    def report(self) -> str:
        smoothing = self.smoothed.labels()[0] if self.smoothed.status[0] == OK else "nothing"
        return f"{self.rest.report()}\nThis series' level and season come from {smoothing}."

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        if update is Update.REESTIMATE:
            return self.rest.model.fit(y, context)
        smoothed = self.smoothed.updated(without_wild_values(y, self.rest.shape), context, update)
        rest = self.rest.updated(_adjusted(smoothed), context, update)
        return HybridFit(y, rest.status, smoothed, rest, np.minimum(self.support, support_of(y)))


_FAMILY = Family("RNN", Recurrent)
