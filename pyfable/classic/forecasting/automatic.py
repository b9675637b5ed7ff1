"""Forecasting a bare series."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pyfable import classic
from pyfable.classic.arguments import checks_switches
from pyfable.classic.calls import name_of
from pyfable.classic.forecasting.ets.selection import ets
from pyfable.classic.forecasting.simple_methods import meanf
from pyfable.classic.forecasting.stl_method import stlf
from pyfable.classic.forecasts import Forecast, Levels, horizon_of
from pyfable.classic.series import Series, as_observed, ts
from pyfable.core.errors import bad_call


@checks_switches
def forecast_series(
    y: Series,
    h: int | None = None,
    level: Levels = (80, 95),
    fan: bool = False,
    model: Any = None,
    *,
    robust: bool = False,
    find_frequency: bool = False,
    **options: Any,
) -> Forecast:
    """R's choice: `ets`; `stlf` at a frequency above 12; `meanf` for three points or fewer.

    `robust` first applies `tsclean`, and `find_frequency` takes the frequency from `findfrequency`.
    An earlier `model`, from `ets`, `Arima`, `tbats`, `bats` or `nnetar`, is applied as it is.
    """
    x = as_observed(y)
    model = model.model if isinstance(model, Forecast) else model
    if find_frequency:
        x = ts(x.values, frequency=classic.findfrequency(x))
    h = horizon_of(h, x)
    if robust:
        x = classic.tsclean(x, lambda_=options.get("lambda_"))
    if model is not None:
        fit = _function_of(model)(x, model=model, **options)
        result: Forecast = fit.forecast(h=h, level=level, fan=fan)
    elif len(x) <= 3:
        result = meanf(x, h, level, fan, **options)
    elif x.frequency >= 13 and len(x) > 2 * x.frequency:
        result = stlf(x, h, level=level, fan=fan, **options)
    else:
        result = ets(x, "ZZZ" if x.frequency < 13 else "ZZN", **options).forecast(h, level, fan)
    return replace(result, series=name_of(y))


def _function_of(model: Any) -> Callable[..., Any]:
    """The function that can apply this model to other data."""
    name = "ets" if isinstance(model, str) else getattr(model, "applied_by", None)
    if name is not None:
        return getattr(classic, name)
    raise bad_call(
        "`model` must be a result of `ets`, `Arima`, `tbats`, `bats` or `nnetar`, "
        f"not a {type(model).__name__}."
    )
