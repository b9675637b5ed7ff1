"""Fractionally differenced ARIMA: ``forecast::arfima``."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.boxcox import Lambda, on_model_scale, resolve_lambda
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named
from pyfable.classic.fitted_models import FittedModel, require_result_of
from pyfable.classic.forecasting.arima.estimation import Arima
from pyfable.classic.forecasting.arima.selection import auto_arima
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.random_stream import seeded
from pyfable.classic.sample_paths import draw_paths, simulated_if_asked
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.arrays import Floats
from pyfable.core.context import Horizon
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.printing.rformat import format_number
from pyfable.core.status import OK
from pyfable.models.arfima import memory
from pyfable.models.arfima.fit import ArfimaFit, observed_part
from pyfable.models.arfima.model import FIRST_ORDERS
from pyfable.stats.series import moments

NOT_FITTED = "The ARFIMA model cannot be fitted"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ArfimaModel(FittedModel):
    """The result of `arfima`.

    Attributes
    ----------
    d, ar, ma, coef
        The difference and the coefficients. As in R's fracdiff, `ma` has the opposite sign to
        that of `Arima`.
    log_likelihood, sigma, d_error
        From the estimation of `d`: its likelihood, the errors' standard deviation, and the
        standard error of `d`, which is NaN at the ends of its range.
    fitted, residuals
        One-step forecasts and errors.
    """

    d: float
    ar: Floats
    ma: Floats
    log_likelihood: float
    sigma: float
    d_error: float

    n = property(lambda self: len(self.x))
    nobs = property(lambda self: self.x.n_observed)
    loglik = property(lambda self: self.log_likelihood)
    aic = property(lambda self: 2 * (len(self.coef) + 1 - self.loglik))
    bic = property(lambda self: np.log(self.nobs) * (len(self.coef) + 1) - 2 * self.loglik)
    orders = property(lambda self: Named({"p": self.ar.size, "d": self.d, "q": self.ma.size}))

    @property
    def method(self) -> str:
        return f"ARFIMA({self.ar.size},{format_number(round(self.d, 2))},{self.ma.size})"

    @property
    def coef(self) -> Named:
        lags = {f"{part}{lag}": x for part in ("ar", "ma") for lag, x in enumerate(self[part], 1)}
        return Named({"d": self.d} | lags)

    @cached_property
    def engine(self) -> ArfimaFit:
        y, d = on_model_scale(self.x, self.lambda_).panel(), np.array([self.d])
        mean = moments(y).mean
        differences = memory.centred_differences(y, mean, d)
        order, fixed = (self.ar.size, 0, self.ma.size), [*self.ar, *-self.ma]
        arma = Arima(observed_part(differences, y).values, order, include_mean=False, fixed=fixed)
        return ArfimaFit(
            y,
            np.array([OK]),
            mean,
            d,
            np.array([self.d_error]),
            differences,
            arma.engine,
            (self.d, self.d),
            match_r=False,  # fable's errors in forecasting are not the forecast package's
        )

    @cached_property
    def residuals(self) -> Ts:
        return self.x.like(self.engine.innovations())

    @cached_property
    def fitted(self) -> Ts:
        return self.on_data_scale(self.engine.fitted(), np.nanvar(self.residuals.values, ddof=1))

    def fitted_ahead(self, h: int) -> Ts:
        """Each observation's forecast from `h` steps before it."""
        weights = self.engine.impulse_response(whole_number("h", h, most=len(self.x)))[0]
        errors = np.convolve(self.residuals.values, weights, "valid")[1:]
        variance = self.engine.innovation_variance()[0] * weights @ weights
        return self.on_data_scale(self.engine.y.values[h:] - errors, variance)

    @checks_switches
    def forecast(
        self,
        h: int = 10,
        level: Levels = (80, 95),
        fan: bool = False,
        simulate: bool = False,
        bootstrap: bool = False,
        innov: ArrayLike | None = None,
        npaths: int = 5000,
        lambda_: float | None = None,
        biasadj: bool | None = None,
    ) -> Forecast:
        """Forecast `h` steps. The arguments are those of an ARIMA model's `forecast`."""
        exact = self.engine.forecast(Horizon(horizon_of(h, self.x)))
        future = simulated_if_asked(exact, self.engine, simulate, bootstrap, npaths, innov)
        return self.forecast_from(future, levels_of(level, fan), lambda_, biasadj)

    @checks_switches
    def simulate(
        self,
        nsim: int | None = None,
        seed: int | None = None,
        future: bool = True,
        bootstrap: bool = False,
        innov: ArrayLike | None = None,
    ) -> Ts:
        """Draw a path, which follows the data or else starts from their mean in their place."""
        engine, steps = self.engine, self.path_length(nsim, innov)
        with seeded(seed):
            path = draw_paths(engine, steps, 1, bootstrap, innov, draw_extras=future)[:, 0]
        if not future:
            path += engine.mean[0] - engine.forecast(Horizon(steps)).mu[0]
        return self.path_from(path, future)

    def __repr__(self) -> str:
        return (
            f"\nCall:\n  {self.call} \n\nCoefficients:\n{self.coef!r}\n"
            f"sigma[eps] = {format_number(self.sigma)} "
        )


@records_call
def arfima(
    y: Series,
    drange: tuple[float, float] = (0, 0.5),
    estim: str = "mle",
    model: ArfimaModel | None = None,
    lambda_: Lambda = None,
    biasadj: bool = False,
    xreg: None = None,
    **options: Any,
) -> ArfimaModel:
    """Fit an ARMA model to a fractional difference of the series, choosing its orders.

    Parameters
    ----------
    drange
        The range to estimate d in.
    estim
        Whether the ARMA coefficients are by maximum likelihood ("mle") or least squares ("ls").
    model
        An earlier result, whose d and coefficients are applied to this series.
    lambda_, biasadj
        As in `Arima`.
    xreg
        Refused, since R leaves regressors out of the forecasts. `pyfable.ARFIMA` takes them.
    **options
        For `auto_arima`, which chooses the orders.

    Notes
    -----
    R equivalent: ``forecast::arfima``.

    Examples
    --------
    >>> from pyfable.classic import data
    >>> arfima(data("Nile")).method
    'ARFIMA(0,0.36,0)'
    """
    x, limits = as_observed(y), memory.checked_range("drange", drange)
    estim = match_arg("estim", estim, ("mle", "ls"))
    power = resolve_lambda(lambda_, x)
    if xreg is not None:
        raise bad_call("`arfima` cannot forecast with regressors.", 'use `pf.ARFIMA("y ~ x")`.')
    z = on_model_scale(x, power)
    if memory.screen(z.panel(), 1 if model is not None else memory.LEAST_OBSERVATIONS)[0] != OK:
        raise bad_call(
            f"{NOT_FITTED}: it takes from {memory.LEAST_OBSERVATIONS} to {memory.MAX_LENGTH:,} "
            f"observations, not {x.n_observed:,}."
        )
    if model is None:
        return ArfimaModel(
            x=x, lambda_=power, biasadj=biasadj, **_estimates(z, limits, estim, options)
        )
    require_result_of("arfima", model, ArfimaModel)
    if power is None:
        power, biasadj = model.lambda_, biasadj or model.biasadj
    return replace(model, x=x, lambda_=power, biasadj=biasadj)


def _estimates(
    z: Ts, limits: tuple[float, float], estim: str, options: dict[str, Any]
) -> dict[str, Any]:
    y = z.panel()

    def differences(orders: tuple[int, ...]) -> tuple[memory.Memory, Ts]:
        found = memory.estimate_memory(y, np.array([orders]), limits)
        if np.isnan(found.d[0]):
            raise bad_call(f"{NOT_FITTED}: the series is too short for the orders {orders}.")
        values = memory.centred_differences(y, moments(y).mean, found.d)
        return found, z.like(observed_part(values, y).values)

    search: dict[str, Any] = {"max_P": 0, "max_Q": 0, "stationary": True, "allowmean": False}
    p, q = auto_arima(differences(FIRST_ORDERS)[1], **options | search).arma[:2]
    found, w = differences((p, q))
    ma, ar = np.split(np.nan_to_num(found.coefficients[0]), [q])
    if estim == "mle" and p + q:
        ar, ma = _by_maximum_likelihood(w, ar, ma)
    return {
        "d": float(found.d[0]),
        "ar": ar,
        "ma": ma,
        "log_likelihood": float(found.log_likelihood[0]),
        "sigma": float(np.sqrt(np.nan_to_num(found.variance[0]))),
        "d_error": float(found.standard_error[0]),
    }


def _by_maximum_likelihood(w: Ts, ar: Floats, ma: Floats) -> tuple[Floats, Floats]:
    try:
        estimates = np.asarray(Arima(w, (ar.size, 0, ma.size), include_mean=False).coef)
    except ValueError:
        warn("Maximum likelihood failed, so the coefficients are by least squares.")
        return ar, ma
    return estimates[: ar.size], -estimates[ar.size :]
