"""The benchmark methods: the mean, and naive, seasonal naive and drifting random walks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches
from pyfable.classic.boxcox import Lambda, on_model_scale, resolve_lambda
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named, format_rounded
from pyfable.classic.fitted_models import FittedModel, fitted_or_raise
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.random_stream import seeded
from pyfable.classic.sample_paths import Simulated, draw_paths
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.arrays import Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import StudentT
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.options import matches_r
from pyfable.core.printing.rformat import format_number
from pyfable.models.mean import Mean, MeanFit
from pyfable.models.random_walk import RandomWalk, RandomWalkFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MeanModel(FittedModel):
    """The mean `mu`, its standard error `mu_se`, and the data's standard deviation `sigma`."""

    engine: MeanFit
    method: str = "Mean"

    mu = property(lambda self: float(self.engine.mean[0]))
    mu_se = property(lambda self: self.sigma / self.x.n_observed**0.5)
    sigma = property(lambda self: float(self.engine.innovation_variance()[0]) ** 0.5)

    @property
    def fitted(self) -> Ts:
        return self.on_data_scale(self.engine.fitted(), self.engine.innovation_variance())

    @property
    def residuals(self) -> Ts:
        return self.x.like(self.engine.innovations())

    @checks_switches
    def forecast(
        self,
        h: int = 10,
        level: Levels = (80, 95),
        fan: bool = False,
        bootstrap: bool = False,
        npaths: int = 5000,
        *,
        lambda_: float | None = None,
        biasadj: bool | None = None,
    ) -> Forecast:
        steps = horizon_of(h, self.x)
        freedom = np.array([[self.x.n_observed - 1.0]])
        normal = self.engine.forecast(Horizon(steps))
        future: Distribution = StudentT(normal.mu, normal.sigma2, freedom)
        if bootstrap:
            future = Simulated.of(
                normal.mu, draw_paths(self.engine, steps, npaths, True), median_unbiased=False
            )
        return self.forecast_from(future, levels_of(level, fan), lambda_, biasadj)

    def __repr__(self) -> str:
        return (
            f"Call: {self.call} \n\nMean: {format_number(self.mu, 4)} \n"
            f"Standard deviation: {format_number(self.sigma, 4)} "
        )


@records_call
def mean_model(y: Series, lambda_: Lambda = None, biasadj: bool = False) -> MeanModel:
    """Fit the model behind `meanf`. R equivalent: ``forecast::mean_model``."""
    x = as_observed(y)
    power = resolve_lambda(lambda_, x)
    engine = Mean().fit(on_model_scale(x, power).panel(), Context())
    return MeanModel(engine=engine, x=x, lambda_=power, biasadj=biasadj)


@records_call
def meanf(
    y: Series,
    h: int = 10,
    level: Levels = (80, 95),
    fan: bool = False,
    lambda_: Lambda = None,
    biasadj: bool = False,
    bootstrap: bool = False,
    npaths: int = 5000,
) -> Forecast:
    """Forecast the mean, with intervals from the t distribution or from resampled residuals.

    The arguments are those of `ets` and of its ``forecast`` method.

    R equivalent: ``forecast::meanf``.

    >>> meanf([2, 4, 6, 12], h=1, level=95)
      Point Forecast     Lo 95    Hi 95
    5              6 -9.372676 21.37268
    """
    return mean_model(y, lambda_, biasadj).forecast(h, level, fan, bootstrap, npaths)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WalkModel(FittedModel):
    """A random walk. Its `par` holds ``drift``, ``drift_se``, ``lag`` and ``includedrift``."""

    engine: RandomWalkFit

    @property
    def method(self) -> str:
        return "Lag walk with drift" if self.engine.model.drift else "Lag walk"

    @property
    def par(self) -> Named:
        walk = self.engine
        estimates = {"drift": walk.drift[0], "drift_se": walk.std_error[0]}
        return Named(estimates | {"lag": walk.lag, "includedrift": walk.model.drift})

    @property
    def sigma2(self) -> float:
        return float(self.engine.mse[0])

    @property
    def residuals(self) -> Ts:
        return self.x.like(self.engine.y.values - self.engine.fitted())

    @property
    def fitted(self) -> Ts:
        return self.on_data_scale(self.engine.fitted(), self.engine.innovation_variance())

    @checks_switches
    def forecast(
        self,
        h: int = 10,
        level: Levels = (80, 95),
        fan: bool = False,
        simulate: bool = False,
        bootstrap: bool = False,
        npaths: int = 5000,
        innov: ArrayLike | None = None,
        *,
        lambda_: float | None = None,
        biasadj: bool | None = None,
    ) -> Forecast:
        steps = horizon_of(h, self.x)
        future: Distribution = self.engine.forecast(Horizon(steps))
        variance = future.variance()[0]
        if simulate or bootstrap or innov is not None:
            future = Simulated.of(future.mean(), self._paths(steps, npaths, bootstrap, innov))
        return self.forecast_from(
            future, levels_of(level, fan), lambda_, biasadj, variance=variance
        )

    @checks_switches
    def simulate(
        self,
        nsim: int | None = None,
        seed: int | None = None,
        bootstrap: bool = False,
        innov: ArrayLike | None = None,
    ) -> Ts:
        """Draw a future path of `nsim` steps, by default as many as there are data."""
        steps = self.path_length(nsim, innov)
        with seeded(seed):
            return self.path_from(self._paths(steps, 1, bootstrap, innov)[:, 0])

    def _paths(self, steps: int, count: int, bootstrap: bool, innov: ArrayLike | None) -> Floats:
        # Without an estimated drift or nulls to cross, R takes nothing more from the stream.
        idle = not self.engine.model.drift and self.engine.age.max() == 1
        return draw_paths(self.engine, steps, count, bootstrap, innov, self.sigma2, not idle)

    def __repr__(self) -> str:
        drift, std_error, spread = (
            format_rounded(value, digits=15)
            for value in (self.par["drift"], self.par["drift_se"], self.sigma2**0.5)
        )
        line = f"Drift: {drift}  (se {std_error})\n" if self.engine.model.drift else ""
        return f"Call: {self.call} \n\n{line}Residual sd: {spread} "


@records_call
def rw_model(
    y: Series, lag: int = 1, drift: bool = False, lambda_: Lambda = None, biasadj: bool = False
) -> WalkModel:
    """Fit the model behind `rwf`, `naive` and `snaive`. R equivalent: ``forecast::rw_model``."""
    x = as_observed(y)
    power = resolve_lambda(lambda_, x)
    walk = RandomWalk(whole_number("lag", lag), drift)
    if len(x) == lag and matches_r("forecast.first_origin"):
        raise bad_call(f"As in R, the random walk needs more observations than its lag, {lag}.")
    engine = walk.fit(on_model_scale(x, power).panel(), Context())
    fitted_or_raise(engine, "The random walk cannot be fitted")
    return WalkModel(engine=engine, x=x, lambda_=power, biasadj=biasadj)


@records_call
def rwf(
    y: Series,
    h: int = 10,
    drift: bool = False,
    level: Levels = (80, 95),
    fan: bool = False,
    lambda_: Lambda = None,
    biasadj: bool = False,
    lag: int = 1,
    **options: Any,
) -> Forecast:
    """Forecast the observation `lag` steps before, plus the average change if `drift`.

    The other arguments, with ``simulate``, ``bootstrap``, ``npaths`` and ``innov`` among the
    `options`, are those of `ets` and of its ``forecast`` method.

    R equivalent: ``forecast::rwf``.

    >>> rwf([10, 25, 30], h=2, drift=True).mean.values
    array([40., 50.])
    """
    walk = rw_model(y, lag, drift, lambda_, biasadj).forecast(h, level, fan, **options)
    return replace(walk, method="Random walk with drift" if drift else "Random walk")


@records_call
def naive(
    y: Series,
    h: int = 10,
    level: Levels = (80, 95),
    fan: bool = False,
    lambda_: Lambda = None,
    biasadj: bool = False,
    **options: Any,
) -> Forecast:
    """Forecast the last observation; see `rwf`. R equivalent: ``forecast::naive``."""
    walk = rwf(y, h, False, level, fan, lambda_, biasadj, 1, **options)
    return replace(walk, method="Naive method")


@records_call
def snaive(
    y: Series,
    h: int | None = None,
    level: Levels = (80, 95),
    fan: bool = False,
    lambda_: Lambda = None,
    biasadj: bool = False,
    **options: Any,
) -> Forecast:
    """Forecast the last observation of the same season, by default for two cycles; see `rwf`.

    R equivalent: ``forecast::snaive``.

    >>> snaive(Ts([1, 9, 2, 8], frequency=2), h=3).mean.values
    array([2., 8., 2.])
    """
    x = as_observed(y)
    steps = 2 * x.period if h is None else h
    walk = rwf(x, steps, False, level, fan, lambda_, biasadj, x.period, **options)
    return replace(walk, method="Seasonal naive method")
