"""Forecasting through an STL decomposition."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from pyfable import classic
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.boxcox import InvBoxCox, Lambda, on_model_scale, resolve_lambda
from pyfable.classic.calls import records_call
from pyfable.classic.fitted_models import FittedModel, require_result_of
from pyfable.classic.forecasting.components import remainder, seasadj, seasonal
from pyfable.classic.forecasting.ets.model import EtsModel
from pyfable.classic.forecasting.ets.selection import ets
from pyfable.classic.forecasting.multiple_stl import Mstl, mstl, na_interp
from pyfable.classic.forecasting.simple_methods import rwf
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.multiseasonal import periods_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call
from pyfable.core.options import matches_r
from pyfable.models.few_cycles import variance_ratios


@records_call
def stlf(
    y: Series,
    h: int | None = None,
    s_window: Any = None,
    t_window: int | None = None,
    robust: bool = False,
    lambda_: Lambda = None,
    biasadj: bool = False,
    **options: Any,
) -> Forecast:
    """Take out the seasons with `mstl`, forecast what is left, and repeat their last cycles.

    Parameters
    ----------
    s_window, t_window, robust
        As for `mstl`.
    **options
        ``level`` and ``fan``; ``method``, which is "ets", "arima", "naive" or "rwdrift", or else a
        ``forecastfunction(x, h, level)``; ``etsmodel``, "ZZN" by default; and the arguments of the
        method's own function.

    Notes
    -----
    R equivalent: ``forecast::stlf``.

    Examples
    --------
    >>> stlf(pf.datasets.air_passengers(), h=2, lambda_=0).method
    'STL +  ETS(A,A,N)'
    """
    x = as_observed(y)
    power = resolve_lambda(lambda_, x)
    parts = _decomposed("stlf", x, power, s_window=s_window, t_window=t_window, robust=robust)
    result = forecast_decomposition(parts, h, lambda_=power, biasadj=biasadj, **options)
    return replace(result, x=x)


def _decomposed(verb: str, x: Ts, power: float | None, **options: Any) -> Mstl:
    if not periods_of(x) or len(x) < 2 * periods_of(x)[0]:
        raise bad_call(
            f"`{verb}` needs a frequency of 2 or more and two full cycles, but the series has "
            f"frequency {x.frequency} and {len(x)} observations.",
            x.frequency_hint,
        )
    return mstl(on_model_scale(x, power), **options)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StlModel(FittedModel):
    """The result of `stlm`: the decomposition `stl`, and the `model` of the adjusted series."""

    stl: Mstl
    model: Any
    modelfunction: Callable[..., Any] | None = None

    m = property(lambda self: self.x.frequency)
    method = property(lambda self: f"STL +  {getattr(self.model, 'method', 'a model')}")
    residuals = property(lambda self: classic.residuals(self.model))

    @property
    def fitted(self) -> Ts:
        seasons = seasonal(self.stl).values.reshape(len(self.x), -1).sum(axis=1)
        values = classic.fitted(self.model) + self.x.like(seasons)
        return self.on_data_scale(values.values, np.nanvar(self.residuals, ddof=1))

    @checks_switches
    def forecast(
        self,
        h: int | None = None,
        level: Levels = (80, 95),
        fan: bool = False,
        biasadj: bool | None = None,
        newxreg: Any = None,
        **options: Any,
    ) -> Forecast:
        """Forecast the adjusted series, and repeat the last seasons. `options` go to the model."""
        if newxreg is not None:
            h, options["xreg"] = len(newxreg) if h is None else h, newxreg

        def forecast_adjusted(_: Ts, **horizon: Any) -> Any:
            return classic.forecast(self.model, **horizon, **options)

        biasadj = self.biasadj if biasadj is None else biasadj
        result = forecast_decomposition(
            self.stl, h, level, fan, self.lambda_, biasadj, forecast_adjusted
        )
        return replace(result, x=self.x, residuals=self.residuals, series=self.series)

    def __repr__(self) -> str:
        return f"Call: {self.call} \n\nThe seasonally adjusted series has the model\n{self.model!r}"


@records_call
def stlm(
    y: Series,
    s_window: Any = None,
    t_window: int | None = None,
    robust: bool = False,
    method: str = "ets",
    modelfunction: Callable[..., Any] | None = None,
    model: StlModel | None = None,
    etsmodel: str = "ZZN",
    lambda_: Lambda = None,
    biasadj: bool = False,
    **options: Any,
) -> StlModel:
    """Take out the seasons with `mstl`, and fit a model to what is left; see `stlf`.

    Parameters
    ----------
    method
        "ets" or "arima".
    modelfunction
        In place of `method`, a function that fits a model to a series.
    model
        An earlier result. Its model is applied to the new adjusted series, without estimation.
    **options
        The arguments of the method's own function, such as ``xreg``.

    Notes
    -----
    R equivalent: ``forecast::stlm``.

    Examples
    --------
    >>> stlm(pf.datasets.air_passengers(), lambda_=0).forecast(h=2).method
    'STL +  ETS(A,A,N)'
    """
    x = as_observed(y)
    method = match_arg("method", method, ("ets", "arima"))
    if model is not None:
        require_result_of("stlm", model, StlModel)
    power = resolve_lambda(model.lambda_ if model and lambda_ is None else lambda_, x)
    parts = _decomposed("stlm", x, power, s_window=s_window, t_window=t_window, robust=robust)
    adjusted = seasadj(parts)
    if model is not None:
        modelfunction = classic.Arima if hasattr(model.model, "arma") else model.modelfunction
        if isinstance(model.model, EtsModel):
            modelfunction, options["use_initial_values"] = ets, True
        options["model"] = model.model
    if modelfunction is None:
        fit = _fit_adjusted(adjusted, method, etsmodel, **options)
    else:
        fit = modelfunction(adjusted, **options)
    return StlModel(
        x=x,
        stl=parts,
        model=fit,
        modelfunction=modelfunction,
        lambda_=power,
        biasadj=biasadj,
    )


@checks_switches
def forecast_decomposition(
    parts: Any,
    h: int | None = None,
    level: Levels = (80, 95),
    fan: bool = False,
    lambda_: float | None = None,
    biasadj: bool = False,
    forecastfunction: Callable[..., Forecast] | None = None,
    **options: Any,
) -> Forecast:
    """Forecast the result of `stl` or `mstl`; see `stlf`."""
    adjusted, seasons = seasadj(parts), seasonal(parts)
    h, levels = horizon_of(h, adjusted), levels_of(level, fan)
    names = seasons.names or [name for name in getattr(parts, "names", ()) if "Seasonal" in name]
    periods = [int(float(name.removeprefix("Seasonal"))) for name in names] or [adjusted.period]
    columns = seasons.values.reshape(len(seasons), -1).T
    ahead = sum(np.resize(one[-period:], h) for one, period in zip(columns, periods, strict=True))
    past = columns.sum(axis=0)

    base = (forecastfunction or _forecast_adjusted)(adjusted, h=h, level=levels, **options)
    x = adjusted + past
    fitted = None if base.fitted is None else base.fitted + past
    residuals = None if fitted is None else x - fitted
    bounds = {side: base[side] + ahead for side in ("lower", "upper") if base[side] is not None}
    excess = sum(variance_ratios(np.array(len(x)), period) - 1 for period in periods)
    if bounds and excess and not matches_r("decomposition.few_cycles"):
        variance = float(excess * np.nanvar(remainder(parts).values, ddof=1))
        bounds = _widened(bounds, base.mean.values + ahead, base.level, variance)
    result = replace(base, mean=base.mean + ahead, method=f"STL +  {base.method}", **bounds)
    result = replace(result, x=x, fitted=fitted, residuals=residuals)
    lambda_ = getattr(parts, "lambda_", None) if lambda_ is None else lambda_
    if lambda_ is None:
        return result
    fitted = None if fitted is None else InvBoxCox(fitted, lambda_)
    return replace(
        result.back_transformed(lambda_, biasadj), x=InvBoxCox(x, lambda_), fitted=fitted
    )


def _widened(bounds: dict[str, Ts], mean: Floats, levels: Any, variance: float) -> dict[str, Ts]:
    """The bounds after an independent normal error is added to the forecast."""
    scores = np.array([NormalDist().inv_cdf(0.5 + level / 200) for level in levels])
    widened = {}
    for side, bound in bounds.items():
        reach = np.hypot(
            bound.values.reshape(mean.size, -1) - mean[:, None], scores * variance**0.5
        )
        values = mean[:, None] + (reach if side == "upper" else -reach)
        widened[side] = bound.like(values.reshape(bound.values.shape), bound.names or None)
    return widened


def _forecast_adjusted(
    x: Ts, h: int, level: Levels, method: str = "ets", etsmodel: str = "ZZN", **options: Any
) -> Forecast:
    method = match_arg("method", method, ("ets", "arima", "naive", "rwdrift"))
    if method in ("naive", "rwdrift"):
        return rwf(x, h, method == "rwdrift", level, **options)
    future = {"xreg": options.pop("newxreg")} if "newxreg" in options else {}
    fit = _fit_adjusted(x, method, etsmodel, **options)
    result: Forecast = fit.forecast(h=h, level=level, **future)
    return result


def _fit_adjusted(x: Ts, method: str, etsmodel: str, **options: Any) -> Any:
    if method == "arima":
        return classic.auto_arima(x, seasonal=False, **options)
    if "xreg" in options:
        raise bad_call("ETS takes no regressors.", 'add `method="arima"`.')
    if not str(etsmodel).endswith("N"):
        raise bad_call(f"`etsmodel` must have no season, since STL removes it, not {etsmodel!r}.")
    return ets(na_interp(x), etsmodel, **options)
