"""Forecasts from a cubic smoothing spline."""

from dataclasses import dataclass

import numpy as np

from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.boxcox import InvBoxCox, Lambda, on_model_scale, resolve_lambda
from pyfable.classic.calls import records_call
from pyfable.classic.fitted_models import FittedModel
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.arrays import Floats
from pyfable.core.distributions.base import Normal
from pyfable.core.errors import bad_call
from pyfable.core.printing.rformat import format_number
from pyfable.models.spline.kernels import one_step_forecasts
from pyfable.models.spline.smoothing_spline import SmoothingSpline
from pyfable.numerics.optim.brent import minimise

LEAST_PENALTY = 1e-7
LIKELIHOOD_WINDOW = 100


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

    beta: float
    sigma2: float
    fitted: Ts
    onestepf: Ts
    residuals: Ts
    method: str = "Cubic Smoothing Spline"

    @checks_switches
    def forecast(self, h: int = 10, level: Levels = (80, 95), fan: bool = False) -> Forecast:
        steps, z = horizon_of(h, self.x), on_model_scale(self.x, self.lambda_).values
        padded = np.append(z, np.full(steps, np.nan))
        mean, spread = one_step_forecasts(padded, z.size, self.beta)[:, None, z.size :]
        result = self.forecast_from(Normal(mean, self.sigma2 * spread), levels_of(level, fan))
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
    z, n = np.array(on_model_scale(x, power).values), len(x)
    known = np.flatnonzero(~np.isnan(z))
    if known.size < 4:
        raise bad_call(f"A smoothing spline needs four observations, and there are {known.size}.")
    # The spline's time runs from the first period to the last; the model's starts one earlier.
    spline, shrinkage = SmoothingSpline(z), (1 - 1 / n) ** 3
    if method == "gcv":
        penalty = spline.best_penalty()
        beta = max(penalty * shrinkage, LEAST_PENALTY)
    else:
        beta = _likeliest_penalty(z[: known[-1] + 1][-LIKELIHOOD_WINDOW:])
        penalty = beta / shrinkage
    ahead, spread = one_step_forecasts(z, n, beta * n**3)
    ahead[: known[0] + 1] = np.nan
    errors = (z - ahead) / np.sqrt(spread)
    smooth, onestep = (
        x.like(values if power is None else InvBoxCox(values, power))
        for values in (spline.fit(penalty)[0], ahead)
    )
    return SplineModel(
        x=x,
        beta=beta * n**3,
        sigma2=float(np.nanmean(errors**2)),
        fitted=smooth,
        onestepf=onestep,
        residuals=x.like(errors),
        lambda_=power,
        biasadj=biasadj,
    )


def _likeliest_penalty(y: Floats) -> float:
    known = ~np.isnan(y)

    @np.errstate(divide="ignore")
    def deviance(millionths: Floats) -> Floats:
        ahead, spread = one_step_forecasts(y, y.size, millionths[0] / 1e6 * y.size**3)[:, known]
        squares = np.sum((y[known] - ahead) ** 2 / spread, keepdims=True)
        return np.log(spread).sum() + known.sum() * np.log(squares)

    return float(minimise(deviance, np.array([1e-6]), np.array([1e7]))[0][0] / 1e6)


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
