"""Forecasts from a cubic smoothing spline."""

from dataclasses import dataclass

from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.boxcox import InvBoxCox, Lambda, on_model_scale, resolve_lambda
from pyfable.classic.calls import records_call
from pyfable.classic.fitted_models import FittedModel
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.sample_paths import simulated_if_asked
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.context import Context, Horizon
from pyfable.core.errors import bad_call
from pyfable.core.printing.rformat import format_number
from pyfable.models.spline.model import LEAST_OBSERVATIONS, Spline, SplineFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SplineForecast(Forecast):
    """`fitted` is the spline, and `onestepf` holds the one-step forecasts."""

    onestepf: Ts


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SplineModel(FittedModel):
    """The result of `spline_model`.

    `fitted` is the spline, `onestepf` the one-step forecasts, `residuals` their standardised
    errors, and `beta` the smoothing parameter.
    """

    engine: SplineFit
    beta: float
    sigma2: float
    fitted: Ts
    onestepf: Ts
    residuals: Ts
    method: str = "Cubic Smoothing Spline"

    @checks_switches
    def forecast(
        self,
        h: int = 10,
        level: Levels = (80, 95),
        fan: bool = False,
        lambda_: float | None = None,
        biasadj: bool | None = None,
        simulate: bool = False,
        bootstrap: bool = False,
        npaths: int = 5000,
    ) -> Forecast:
        exact = self.engine.forecast(Horizon(horizon_of(h, self.x)))
        future = simulated_if_asked(exact, self.engine, simulate, bootstrap, npaths)
        result = self.forecast_from(
            future, levels_of(level, fan), lambda_, biasadj, variance=exact.variance()[0]
        )
        return SplineForecast(**vars(result), onestepf=self.onestepf)

    def __repr__(self) -> str:
        return (
            f"Cubic spline stochastic model\nCall: {self.call} \n"
            f"Smoothing parameter: {format_number(self.beta, 4)} "
        )


@records_call
def spline_model(
    y: Series, method: str = "gcv", lambda_: Lambda = None, biasadj: bool = False
) -> SplineModel:
    """Fit the model behind `splinef`. R equivalent: ``forecast::spline_model``."""
    x, method = as_observed(y), match_arg("method", method, ("gcv", "mle"))
    power = resolve_lambda(lambda_, x)
    z = on_model_scale(x, power)
    if z.n_observed < LEAST_OBSERVATIONS:
        raise bad_call(f"A smoothing spline needs four observations, and there are {z.n_observed}.")
    engine = Spline(method).fit(z.panel(), Context())
    smooth, onestep = (
        x.like(values if power is None else InvBoxCox(values, power))
        for values in (engine.smoothed(), engine.fitted())
    )
    return SplineModel(
        x=x,
        engine=engine,
        beta=float(engine.stiffness[0]),
        sigma2=float(engine.innovation_variance()[0]),
        fitted=smooth,
        onestepf=onestep,
        residuals=x.like(engine.innovations()),
        lambda_=power,
        biasadj=biasadj,
    )


@records_call
def splinef(
    y: Series,
    h: int = 10,
    level: Levels = (80, 95),
    fan: bool = False,
    lambda_: Lambda = None,
    biasadj: bool = False,
    method: str = "gcv",
) -> Forecast:
    """Extend a cubic smoothing spline in a straight line.

    `method` chooses the smoothness: by generalised cross-validation ("gcv"), or by the likelihood
    of the last 100 observations ("mle"). The other arguments are those of `ets` and of its
    ``forecast`` method.

    Notes
    -----
    R equivalent: ``forecast::splinef``. Missing values are allowed, and so are intervals for
    series of over 1,000 observations.

    Examples
    --------
    >>> splinef([3, 5, 6, 9, 11, 12, 15, 17], h=2).mean.values.round(1)
    array([18.6, 20.6])
    """
    return spline_model(y, method, lambda_, biasadj).forecast(h, level, fan)
