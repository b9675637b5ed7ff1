"""Random walks: the naive, seasonal naive and drift methods (FPP3, sections 5.2 and 5.5).

    y[t] = y[t - lag] + drift + e[t]

A change across missing values spans several lags, and has that many times the variance.
"""

from collections.abc import Mapping
from functools import partial
from numbers import Real

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, one_of
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import FIRST_MODEL_STATUS, NO_DATA, OK, REASONS, TOO_SHORT
from pyfable.models.coefficients import t_tests
from pyfable.models.contract import Fit, InnovationsFit, Model, Update
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.registry import register
from pyfable.numerics.lags import last_seen

Lag = int | str | None

NO_SEASON = FIRST_MODEL_STATUS


@register
def RW(
    formula: Formula = None, *, drift: bool | float | None = None, lag: Lag = None
) -> Definition:
    """A random walk, with a `drift` that is estimated if True, or fixed if a number.

    R equivalent: ``fable::RW``, with the formula terms ``drift()`` and ``lag()``.

    >>> data = pf.tsibble({"t": [1, 2, 3], "y": [10, 25, 30]}, index="t")
    >>> data.model(RW("y ~ drift()")).forecast(h=2)[".mean"].to_list()
    [40.0, 50.0]
    """
    return _RW.define(formula, **_drift_keywords(drift), lag=lag)


@register
def NAIVE(
    formula: Formula = None, *, drift: bool | float | None = None, lag: Lag = None
) -> Definition:
    """Forecast the last observation. As in R, it is `RW` under another name."""
    return _NAIVE.define(formula, **_drift_keywords(drift), lag=lag)


@register
def SNAIVE(
    formula: Formula = None,
    *,
    drift: bool | float | None = None,
    lag: Lag = None,
    period: Lag = None,
) -> Definition:
    """Forecast the last observation of the same season.

    `lag`, or `period`, is a number or a length of time such as "1 year"; by default, the index's
    seasonal period. R equivalent: ``fable::SNAIVE``.
    """
    if lag is not None and period is not None:
        raise bad_call("`lag` and `period` mean the same to SNAIVE; give one of them.")
    return _SNAIVE.define(formula, **_drift_keywords(drift), lag=period if lag is None else lag)


def _drift_keywords(drift: bool | float | None) -> dict[str, bool | float | None]:
    if drift is None or isinstance(drift, bool | np.bool_):
        return {"drift": drift}
    return {"drift": True, "fixed": drift}


@record("random_walk")
class RandomWalk(Model):
    lag: float | str | None = 1  # None is the seasonal period
    drift: bool = False
    fixed: float | None = None

    def __post_init__(self) -> None:
        one_of("drift", self.drift, (True, False))
        if self.fixed is not None and not (
            isinstance(self.fixed, Real) and np.isfinite(self.fixed)
        ):
            raise bad_call(f"`drift` must be True, False or a number, not {self.fixed!r}.")

    def fit(self, y: Panel, context: Context) -> "RandomWalkFit":
        lag = context.whole_period(self.lag)
        known = np.full(len(y), self.fixed if self.drift and self.fixed is not None else 0.0, float)
        estimated = self.drift and self.fixed is None
        return _fit(self, y, lag, None if estimated else known)


def _look_back(y: Panel, lag: int, as_r: bool) -> tuple[Floats, Floats]:
    # No series can fill a lag beyond the longest, so that much is enough to fail them all.
    width = min(lag, int(y.lengths.max(initial=0)) + 1)
    rows, ends = np.empty((2, y.values.size)), np.empty((2, len(y), width))
    last_seen(y.values, y.offsets, rows, ends)
    if as_r:  # a change across nulls passes for that of one lag
        np.minimum(rows[1], 1, out=rows[1])
    return rows, ends


def _fit(
    model: RandomWalk, y: Panel, lag: int, drift: Floats | None, std_error: Floats | None = None
) -> "RandomWalkFit":
    (previous, lags), (last, age) = _look_back(y, lag, matches_r("tidy.simple_nulls"))
    changes = y.values - previous
    count = y.counts(changes)
    spanned = y.sums(np.where(np.isnan(changes), 0, lags))
    spanned[spanned == 0] = np.nan
    estimated = drift is None
    drift = y.sums(changes) / spanned if drift is None else drift
    freedom = count - (model.drift and model.fixed is None)
    mse = y.sums((changes - lags * y.spread(drift)) ** 2 / lags) / np.where(
        freedom > 0, freedom, np.nan
    )
    if std_error is None:
        std_error = np.sqrt(mse / spanned) if estimated else np.zeros(len(y))
    if matches_r("tidy.zero_drift"):
        mse = np.where(drift == 0, mse * freedom / np.maximum(count, 1), mse)

    status = np.where(np.isnan(last).any(axis=1) | np.isnan(drift), TOO_SHORT, OK)
    status[y.counts(y.values) == 0] = NO_DATA
    if model.lag is None and lag == 1:
        status[:] = NO_SEASON
    drift, age = np.where(status == OK, drift, np.nan), np.where(status[:, None] == OK, age, 1)
    return RandomWalkFit(
        y, status, model, lag, drift, std_error, mse, freedom, last, age.astype(np.int64)
    )


@record("random_walk.fit")
class RandomWalkFit(InnovationsFit):
    """As in fable, `sigma2` is about the residuals' mean, while forecasts use their mean square."""

    model: RandomWalk = shared()
    lag: int = shared()
    drift: Floats = per_series()
    std_error: Floats = per_series()
    mse: Floats = per_series()
    freedom: Floats = per_series()
    # For each of the next `lag` periods, the last observation of its season and its age in lags.
    last: Floats = per_series("lags")
    age: Ints = per_series("lags")

    def is_consistent(self) -> bool:
        return self.lag >= 1 and self.last.shape[1] >= 1

    @property
    def reasons(self) -> Mapping[int, str]:
        needs = "an observation of every season" + (", and one more" if self.model.drift else "")
        return REASONS | {
            TOO_SHORT: f"too few observations: the model needs {needs}",
            NO_SEASON: "the data have no seasonal period; give one, as in `lag=4`, or use NAIVE",
        }

    def labels(self) -> pl.Series:
        name = "SNAIVE" if self.lag > 1 else "RW" if self.model.drift else "NAIVE"
        return self.same_label(f"{name} w/ drift" if self.model.drift else name)

    def _fitted_and_lags(self) -> tuple[Floats, Floats]:
        previous, lags = _look_back(self.y, self.lag, self.matches_r("tidy.simple_nulls"))[0]
        return previous + lags * self.y.spread(self.drift), lags

    def fitted(self) -> Floats:
        return self._fitted_and_lags()[0]

    def innovations(self) -> Floats:
        fitted, lags = self._fitted_and_lags()
        return (self.y.values - fitted) / np.sqrt(lags)

    def _ahead(self, steps: int) -> tuple[Floats, Ints]:
        """Each step's starting observation, and the lags walked since."""
        cycles, season = np.divmod(np.arange(steps), self.last.shape[1])
        return self.last[:, season], self.age[:, season] + cycles

    def forecast(self, horizon: Horizon) -> Normal:
        last, lags = self._ahead(horizon.steps)
        mean = last + lags * self.drift[:, None]
        variance = lags * self.mse[:, None] + (lags * self.std_error[:, None]) ** 2
        return Normal(mean, np.where(np.isnan(mean), np.nan, variance))

    def covariances(self, horizon: Horizon) -> Floats:
        """Two steps of one season share the changes up to the earlier, and all share the drift."""
        lags = self._ahead(horizon.steps)[1][..., None]
        season = np.arange(horizon.steps) % self.last.shape[1]
        shared_changes = np.minimum(lags, lags.mT) * (season[:, None] == season)
        mse, std_error = self.mse[:, None, None], self.std_error[:, None, None]
        return shared_changes * mse + lags * lags.mT * std_error**2

    def extra_draws(self) -> Ints:
        """One for the drift's own error, then one per season if there are nulls to cross."""
        return np.where((self.age > 1).any(axis=1), 1 + self.last.shape[1], 1)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        width, walks = self.last.shape[1], innovations.copy()
        seasons = min(extra.shape[1] - 1, horizon.steps, width)
        if seasons > 0:
            walks[:, :seasons] += (
                np.sqrt(self.age[:, :seasons, None] - 1) * extra[:, 1 : seasons + 1]
            )
        for season in range(min(width, horizon.steps)):
            np.cumsum(walks[:, season::width], axis=1, out=walks[:, season::width])
        deviation = np.sqrt(self.innovation_variance())
        drift_error = self.std_error / np.where(deviation > 0, deviation, np.inf)
        drift = self.drift[:, None, None] + drift_error[:, None, None] * extra[:, :1]
        last, lags = self._ahead(horizon.steps)
        return last[..., None] + lags[..., None] * drift + walks

    def tidy(self) -> pl.DataFrame:
        std_error = self.std_error if self.model.fixed is None else self.std_error * np.nan
        table = t_tests(np.arange(len(self.y)), "b", self.drift, std_error, self.freedom)
        return table if self.model.drift else table.clear()

    def report(self) -> str:
        drift, std_error, sigma2 = (
            format_number(round(x[0], 4), 15)
            for x in (self.drift, self.std_error, self.innovation_variance())
        )
        drift_line = f"Drift: {drift} (se: {std_error})\n" if self.model.drift else ""
        return f"\n{drift_line}sigma^2: {sigma2} "

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        if update is Update.REESTIMATE or not self.model.drift:
            return self.model.fit(y, context)
        return _fit(self.model, y, self.lag, self.drift, self.std_error)


_SPECIALS = {
    "lag": Special({"lag": "lag"}),
    "drift": Special({"drift": "drift", "fixed": "fixed"}, implied={"drift": True}),
}
_RW, _NAIVE = (Family(name, RandomWalk, _SPECIALS) for name in ("RW", "NAIVE"))
_SNAIVE = Family("SNAIVE", partial(RandomWalk, lag=None), _SPECIALS)
