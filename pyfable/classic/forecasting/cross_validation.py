"""Forecast errors from a rolling origin."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from pyfable.classic.departing.noted import NotedTs, Rerun
from pyfable.classic.forecasts import Forecast, horizon_of
from pyfable.classic.series import Series, Ts, as_ts
from pyfable.core.arrays import Floats
from pyfable.core.errors import PyfableWarning, bad_call, warn, whole_number
from pyfable.core.options import current_match_r, matches_r


def tsCV(
    y: Series,
    forecastfunction: Callable[..., Any],
    h: int = 1,
    window: int | None = None,
    xreg: "Series | None" = None,
    initial: int = 0,
    **options: Any,
) -> NotedTs:
    """Forecast from each observation in turn, and return the errors.

    Parameters
    ----------
    forecastfunction
        Called as ``forecastfunction(train, h=h, **options)``; it returns a forecast.
    window
        Train on this many of the latest observations, rather than on all so far.
    xreg
        Regressors, a row per observation. The function then also gets `xreg` and `newxreg`.
    initial
        Origins to skip at the start.

    Returns
    -------
    Row ``t`` holds the errors of the forecasts made at time ``t``, in a column per step if ``h`` is
    above 1. They are NaN where the function refuses the data, as it may while they are few.

    Notes
    -----
    R equivalent: ``forecast::tsCV``. R hides every error. Here a function that fails at every
    origin raises, and one that fails after it has succeeded gives a warning.

    To name its departures from R, the result calls the function again when it is first printed
    or asked for `departures`: from the last origin backwards, until one is found to differ.

    Examples
    --------
    >>> from pyfable.classic import naive
    >>> tsCV([3, 5, 4, 8, 9], naive).values
    array([ 2., -1.,  4.,  1., nan])
    """
    if not callable(forecastfunction):
        raise bad_call(
            f"`forecastfunction` must be a function, not a {type(forecastfunction).__name__}.",
            "pass it uncalled, as in `tsCV(y, naive)`.",
        )
    y = as_ts(y)
    h = horizon_of(h, y)
    least = 1 if window is None else whole_number("window", window)
    origins = range(least + whole_number("initial", initial, 0), len(y))
    if not origins:
        raise bad_call(
            f"No origin is left among {len(y)} observations.", "lower `initial` or `window`."
        )
    regressors = None if xreg is None else _with_future_rows(as_ts(xreg, multiple=True), y, h)

    def forecast_at(origin: int) -> Any:
        rows = slice(0 if window is None else origin - least, origin)
        given = options
        if regressors is not None:
            given = options | {"xreg": regressors[rows], "newxreg": regressors[origin : origin + h]}
        return forecastfunction(y[rows], h=h, **given)

    def errors_of(result: Any, origin: int) -> Floats:
        actual = y.values[origin : origin + h]
        return actual - _points(result, h)[: actual.size]

    errors = np.full((len(y), h), np.nan)
    failures: dict[int, Exception] = {}
    starts_before_r = False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PyfableWarning)
        for origin in origins:
            try:
                result = forecast_at(origin)
            except (ValueError, ArithmeticError) as error:
                failures[origin] = error
                continue
            if matches_r("forecast.first_origin") and _has_no_errors_yet(result):
                continue
            if origin == origins[len(failures)]:  # the first forecast
                starts_before_r = _has_no_errors_yet(result)
            errors[origin - 1, : len(y) - origin] = errors_of(result, origin)

    if len(failures) == len(origins):
        raise failures[origins[-1]]
    first_success = next(origin for origin in origins if origin not in failures)
    if late := [origin for origin in failures if origin > first_success]:
        warn(
            f"The forecast failed at {len(late)} origins, whose errors are NaN "
            f"(first: after {late[0]} observations, {failures[late[0]]})"
        )
    table = y.like(errors[:, 0]) if h == 1 else y.like(errors, [f"h={k + 1}" for k in range(h)])
    rows = sum(origins) if window is None else least * len(origins)
    rerun = Rerun(forecast_at, errors_of, origins, rows, current_match_r())
    known = ["forecast.first_origin"] if starts_before_r else []
    return NotedTs(table, known, None if rerun.match_r is True else rerun)


def _with_future_rows(xreg: Ts, y: Ts, h: int) -> Ts:
    if len(xreg) != len(y):
        raise bad_call(f"`xreg` has {len(xreg)} rows, but `y` has {len(y)}.")
    return y.like(np.concatenate([xreg.values, np.full((h, *xreg.shape[1:]), np.nan)]), xreg.names)


def _has_no_errors_yet(result: Any) -> bool:
    """R's random walks fail until they have seen one change."""
    errors = result.residuals if isinstance(result, Forecast) else None
    return errors is not None and bool(np.isnan(errors.values).all())


def _points(result: Any, h: int) -> Any:
    points = result.mean if isinstance(getattr(result, "mean", None), Ts) else result
    if np.ndim(points) != 1 or len(points) < h:
        raise bad_call(
            f"`forecastfunction` must return a forecast of {h} steps.",
            "for a model, pass `lambda y, h: forecast(ets(y), h=h)`.",
        )
    return np.asarray(points, np.float64)
