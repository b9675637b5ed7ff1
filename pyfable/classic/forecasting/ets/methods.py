"""Exponential smoothing methods by name, fitted by least squares and forecast in one call."""

from dataclasses import replace
from typing import Any

from pyfable.classic.arguments import match_arg
from pyfable.classic.boxcox import Lambda, resolve_lambda
from pyfable.classic.calls import records_call
from pyfable.classic.forecasting.ets.model import EtsModel
from pyfable.classic.forecasting.ets.selection import ets
from pyfable.classic.forecasting.ets.simple_states import fit_simply
from pyfable.classic.forecasts import Forecast, Levels, horizon_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.stats.decompositions import KINDS
from pyfable.core.errors import bad_call, warn


def _fit(
    method: str,
    x: Ts,
    letters: str,
    damped: bool,
    initial: str,
    lambda_: Lambda,
    biasadj: bool,
    **given: Any,
) -> EtsModel:
    simple = match_arg("initial", initial, ("optimal", "simple")) == "simple"
    if simple and not damped:
        fit = fit_simply(x, letters[1], letters[2], given, resolve_lambda(lambda_, x), biasadj)
    else:
        if simple:
            warn("A damped trend needs optimal initial states, so those are used.")
        fit = ets(x, letters, damped, opt_crit="mse", lambda_=lambda_, biasadj=biasadj, **given)
    exponential = " with exponential trend" if letters[1] == "M" else ""
    return replace(fit, method=("Damped " if damped else "") + method + exponential)


@records_call
def ses(
    y: Series,
    h: int = 10,
    level: Levels = (80, 95),
    fan: bool = False,
    initial: str = "optimal",
    alpha: float | None = None,
    lambda_: Lambda = None,
    biasadj: bool = False,
    **options: Any,
) -> Forecast:
    """Forecast by simple exponential smoothing.

    `initial` is "optimal" to estimate the first level, or "simple" to take the first observation.
    The other arguments are those of `ets` and of its ``forecast`` method.

    R equivalent: ``forecast::ses``.

    >>> ses([3, 5, 4], h=2, initial="simple", alpha=0.5).mean.values
    array([4., 4.])
    """
    method, x = "Simple exponential smoothing", as_observed(y)
    fit = _fit(method, x, "ANN", False, initial, lambda_, biasadj, alpha=alpha)
    return fit.forecast(h, level, fan, **options)


@records_call
def holt(
    y: Series,
    h: int = 10,
    damped: bool = False,
    level: Levels = (80, 95),
    fan: bool = False,
    initial: str = "optimal",
    exponential: bool = False,
    alpha: float | None = None,
    beta: float | None = None,
    phi: float | None = None,
    lambda_: Lambda = None,
    biasadj: bool = False,
    **options: Any,
) -> Forecast:
    """Forecast by Holt's method, with a trend that may be `damped` or `exponential`.

    With ``initial="simple"`` the states come from the first two observations, and `beta` is
    Holt's own: the weight of the level's latest change. Otherwise see `ets`.

    R equivalent: ``forecast::holt``.

    >>> holt(pf.datasets.bj_sales().select("Sales"), h=2, damped=True).mean.values.round(2)
    array([262.84, 262.97])
    """
    x, letters = as_observed(y), "MMN" if exponential else "AAN"
    if x.n_observed < 2:
        raise bad_call("A trend needs at least two observations.")
    given = {"alpha": alpha, "beta": beta, "phi": phi}
    fit = _fit("Holt's method", x, letters, damped, initial, lambda_, biasadj, **given)
    return fit.forecast(h, level, fan, **options)


@records_call
def hw(
    y: Series,
    h: int | None = None,
    seasonal: str = "additive",
    damped: bool = False,
    level: Levels = (80, 95),
    fan: bool = False,
    initial: str = "optimal",
    exponential: bool = False,
    alpha: float | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    phi: float | None = None,
    lambda_: Lambda = None,
    biasadj: bool = False,
    **options: Any,
) -> Forecast:
    """Forecast by Holt-Winters' method, whose `seasonal` part is "additive" or "multiplicative".

    With ``initial="simple"`` the states come from the first two cycles. Otherwise see `holt`.

    R equivalent: ``forecast::hw``.

    >>> hw(pf.datasets.air_passengers(), h=2, seasonal="multiplicative").mean.values.round(1)
    array([445.9, 418.9])
    """
    x, seasonal = as_observed(y), match_arg("seasonal", seasonal, KINDS)
    if not x.has_whole_seasons:
        raise bad_call(
            f"Holt-Winters' method needs a whole frequency above 1, not {x.frequency}.",
            x.frequency_hint,
        )
    if x.n_observed < x.period + 3:
        raise bad_call(f"Seasons at this frequency need at least {x.period + 3} observations.")
    season = seasonal[0].upper()
    letters = season + ("M" if exponential else "A") + season
    given = {"alpha": alpha, "beta": beta, "gamma": gamma, "phi": phi}
    method = f"Holt-Winters' {seasonal} method"
    fit = _fit(method, x, letters, damped, initial, lambda_, biasadj, **given)
    return fit.forecast(horizon_of(h, x), level, fan, **options)
