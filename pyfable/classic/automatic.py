"""Forecasting a bare series, and forecasting through an STL decomposition."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pyfable import classic
from pyfable.classic.arguments import match_arg, records_call
from pyfable.classic.boxcox import InvBoxCox, Lambda, resolve_lambda, transformed
from pyfable.classic.containers import name_of
from pyfable.classic.ets_model import EtsModel
from pyfable.classic.ets_selection import ets
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.simple_methods import meanf, rwf
from pyfable.core.errors import bad_call


def forecast_series(
    y: Series,
    h: int | None = None,
    level: Levels = (80, 95),
    fan: bool = False,
    model: Any = None,
    **options: Any,
) -> Forecast:
    """R's choice: `ets`; `stlf` at a frequency above 12; `meanf` for three points or fewer."""
    x, model = as_observed(y), model.model if isinstance(model, Forecast) else model
    h = horizon_of(h, x)
    if model is not None:
        refit = ets if isinstance(model, EtsModel | str) else classic.Arima
        result: Forecast = refit(x, model=model, **options).forecast(h=h, level=level, fan=fan)
    elif len(x) <= 3:
        result = meanf(x, h, level, fan, **options)
    elif x.frequency >= 13 and len(x) > 2 * x.frequency:
        result = stlf(x, h, level=level, fan=fan, **options)
    else:
        result = ets(x, "ZZZ" if x.frequency < 13 else "ZZN", **options).forecast(h, level, fan)
    return replace(result, series=name_of(y))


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
    parts = classic.mstl(transformed(x, power), s_window=s_window, t_window=t_window, robust=robust)
    result = forecast_decomposition(parts, h, lambda_=power, biasadj=biasadj, **options)
    return replace(result, x=x)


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
    adjusted, seasons = classic.seasadj(parts), classic.seasonal(parts)
    h, levels = horizon_of(h, adjusted), levels_of(level, fan)
    names = seasons.names or [name for name in getattr(parts, "names", ()) if "Seasonal" in name]
    periods = [int(float(name.removeprefix("Seasonal"))) for name in names] or [adjusted.period]
    columns = seasons.values.reshape(len(seasons), -1).T
    ahead = sum(np.resize(one[-period:], h) for one, period in zip(columns, periods, strict=True))
    past = columns.sum(axis=0)

    base = (forecastfunction or _forecast_adjusted)(adjusted, h=h, level=levels, **options)
    x, fitted = adjusted + past, None if base.fitted is None else base.fitted + past
    residuals = None if fitted is None else x - fitted
    mean, lower, upper = (
        None if v is None else v + ahead for v in (base.mean, base.lower, base.upper)
    )
    assert mean is not None
    method = f"STL +  {base.method}"
    result = replace(
        base,
        mean=mean,
        lower=lower,
        upper=upper,
        x=x,
        fitted=fitted,
        residuals=residuals,
        method=method,
    )
    lambda_ = getattr(parts, "lambda_", None) if lambda_ is None else lambda_
    if lambda_ is None:
        return result
    fitted = None if fitted is None else InvBoxCox(fitted, lambda_)
    return replace(
        result.back_transformed(lambda_, biasadj), x=InvBoxCox(x, lambda_), fitted=fitted
    )


def _forecast_adjusted(
    x: Ts, h: int, level: Levels, method: str = "ets", etsmodel: str = "ZZN", **options: Any
) -> Forecast:
    method = match_arg("method", method, ("ets", "arima", "naive", "rwdrift"))
    if method == "ets":
        if not str(etsmodel).endswith("N"):
            raise bad_call(
                f"`etsmodel` must have no season, since STL removes it, not {etsmodel!r}."
            )
        return ets(classic.na_interp(x), etsmodel, **options).forecast(h, level)
    if method == "arima":
        future = {"xreg": options.pop("newxreg")} if "newxreg" in options else {}
        fit = classic.auto_arima(x, seasonal=False, **options)
        result: Forecast = fit.forecast(h=h, level=level, **future)
        return result
    return rwf(x, h, method == "rwdrift", level, **options)
