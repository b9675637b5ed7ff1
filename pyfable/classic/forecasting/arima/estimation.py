"""ARIMA models of given orders."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pyfable.classic.arguments import checks_switches, match_arg, named_settings
from pyfable.classic.boxcox import Lambda, on_model_scale, resolve_lambda
from pyfable.classic.calls import name_of, records_call
from pyfable.classic.fitted_models import fitted_or_raise
from pyfable.classic.forecasting.arima.model import ArimaModel
from pyfable.classic.forecasting.arima.regressors import (
    later_regressors,
    training_regressors,
    with_drift,
)
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, finite_number, listing, one_of, warn, whole_number
from pyfable.models.arima.candidates import triple
from pyfable.models.arima.fit import ArimaFit
from pyfable.models.arima.plan import MAX_DIFFERENCES, MAX_ORDER, METHODS, Search
from pyfable.models.arima.task import Regressors, Task, arma_terms, check_reach, scopes_of

NOT_FITTED = "The ARIMA model cannot be fitted"

Seasonal = Sequence[int] | Mapping[str, Any]
Coefficients = Sequence[float | None] | Mapping[str, float] | None


@records_call
def arima(
    x: Series,
    order: Sequence[int] = (0, 0, 0),
    seasonal: Seasonal = (0, 0, 0),
    xreg: Any = None,
    include_mean: bool = True,
    transform_pars: bool = True,
    fixed: Coefficients = None,
    init: Coefficients = None,
    method: str = "CSS-ML",
    n_cond: int = 0,
    optim_control: Mapping[str, float] | None = None,
) -> ArimaModel:
    """Fit an ARIMA model of given orders.

    Parameters
    ----------
    order, seasonal
        (p, d, q), and (P, D, Q) or ``{"order": (P, D, Q), "period": m}``.
    xreg
        Regressors: a vector, a matrix, a data frame or a mapping of columns.
    include_mean
        Estimate a mean, if nothing is differenced.
    transform_pars
        Keep the AR parts stationary during the search, unless one of their terms is fixed.
    fixed, init
        Fixed and starting coefficients: by name, or in the order of `coef` with None or NaN for
        those left open.
    method
        Conditional sums of squares ("CSS"), likelihood ("ML"), or one and then the other.
    n_cond
        The least number of rows, after differencing, that "CSS" conditions on.
    optim_control
        The optimiser's ``maxit`` (100) and ``reltol`` (1.5e-8).

    Notes
    -----
    R equivalent: ``stats::arima``. Its `sigma2` is the maximum-likelihood estimate, whereas that of
    `Arima` allows for the coefficients.

    Examples
    --------
    >>> fit = arima(pf.datasets.air_passengers(), order=(0, 1, 1), seasonal=(0, 1, 0))
    >>> fit.predict(n_ahead=2).pred.values.round(1)
    array([446.8, 420.8])
    """
    y = on_model_scale(as_observed(x))
    regressors = training_regressors(xreg, len(y), name_of(xreg, "xreg"))
    orders = _orders(y, order, seasonal)
    has_mean = include_mean and not sum(orders[4:6])
    options = {"transform_pars": transform_pars, "n_cond": n_cond, "optim_control": optim_control}
    fit = _estimate(y, regressors, orders, has_mean, method, fixed=fixed, init=init, **options)
    if fit.conditional[0]:
        sigma2 = np.exp(-2 * fit.log_likelihood / fit.observations - 1) / (2 * np.pi)
    else:
        sigma2 = np.where(fit.sigma2 > 0, fit.filter().squares[:, 1] / fit.observations, 0)
    if not fit.converged[0]:
        warn('The optimiser did not converge; try `optim_control={"maxit": 1000}`.')
    return ArimaModel(engine=replace(fit, sigma2=sigma2), x=y, from_stats=True)


@records_call
def Arima(
    y: Series,
    order: Sequence[int] = (0, 0, 0),
    seasonal: Seasonal = (0, 0, 0),
    xreg: Any = None,
    include_mean: bool = True,
    include_drift: bool = False,
    include_constant: bool | None = None,
    lambda_: Lambda = None,
    biasadj: bool = False,
    method: str = "CSS-ML",
    model: ArimaModel | None = None,
    **options: Any,
) -> ArimaModel:
    """Fit an ARIMA model of given orders, with a drift or a transformation if wanted.

    Parameters
    ----------
    order, seasonal, xreg, include_mean, method
        As in `arima`.
    include_drift
        Add a linear trend. It needs fewer than two differences.
    include_constant
        True gives a mean without differences and a drift with one; False gives neither.
    lambda_, biasadj
        A Box-Cox parameter or "auto", and whether forecasts are means rather than medians.
    model
        An earlier fit, whose coefficients are applied to `y` as they are.
    **options
        `fixed`, `init`, `transform_pars`, `n_cond` and `optim_control`, as in `arima`.

    Notes
    -----
    R equivalent: ``forecast::Arima``.

    Examples
    --------
    >>> sales = pf.datasets.bj_sales()["Sales"]
    >>> Arima(sales, order=(1, 1, 1), include_drift=True)
    Series: sales
    ARIMA(1,1,1) with drift
    <BLANKLINE>
    Coefficients:
             ar1      ma1   drift
          0.8381  -0.6097  0.4001
    s.e.  0.0834   0.1180  0.2557
    <BLANKLINE>
    sigma^2 = 1.79:  log likelihood = -253.39
    AIC=514.78   AICc=515.06   BIC=526.8
    """
    x = as_observed(y)
    if model is not None:
        asked = (tuple(order), seasonal, include_drift, include_constant, lambda_, options)
        if asked != ((0, 0, 0), (0, 0, 0), False, None, None, {}):
            raise bad_call("With `model`, give only the series and its regressors.")
        return replace(_apply(model, x, xreg), biasadj=biasadj or model.biasadj)
    orders, power = _orders(x, order, seasonal), resolve_lambda(lambda_, x)
    differences = sum(orders[4:6])
    if include_constant is not None:
        include_mean = bool(include_constant)
        include_drift = include_mean and (include_drift or differences == 1)
    if include_drift and differences > 1:
        warn("No drift was fitted, because two or more differences remove it.")
    regressors = training_regressors(xreg, len(x))
    has_trend = include_drift and not differences
    if has_trend:
        regressors = with_drift(regressors, 1)
    constant = include_drift and differences == 1 if differences else include_mean
    fit = _estimate(on_model_scale(x, power), regressors, orders, constant, method, **options)
    return ArimaModel(
        engine=fit, x=x, lambda_=power, biasadj=biasadj, trend_from=1 if has_trend else None
    )


def _apply(model: ArimaModel, x: Ts, xreg: Any) -> ArimaModel:
    if not isinstance(model, ArimaModel):
        raise bad_call(f"`model` must be an ARIMA model, not a {type(model).__name__}.")
    names, trend_from = model.regressor_names, model.trend_from
    if names or xreg is not None:
        xreg = later_regressors(xreg, names, complete=False)
    regressors = replace(training_regressors(xreg, len(x)), names=names)
    if trend_from is not None:
        trend_from += model.x.position_at(x.first)
        regressors = with_drift(regressors, trend_from)
    z = on_model_scale(x, model.lambda_).panel()
    fit = fitted_or_raise(model.engine.refit_with(z, regressors, False), NOT_FITTED)
    fit = replace(fit, sigma2=model.engine.sigma2, fixed=fit.coefficients)
    return replace(model, engine=fit, x=x, trend_from=trend_from, from_stats=False)


def _orders(x: Ts, order: Sequence[int], seasonal: Seasonal) -> tuple[int, ...]:
    """p, q, P, Q, d, D and the period."""
    listed = seasonal if isinstance(seasonal, Mapping) else {"order": seasonal}
    given = named_settings("seasonal", listed, ("order", "period"))
    limits = (MAX_ORDER, MAX_DIFFERENCES, MAX_ORDER) * 2
    numbers = (*triple("order", order), *triple("seasonal", given.get("order")))
    p, d, q, P, D, Q = map(whole_number, "pdqPDQ", numbers, (0,) * 6, limits)
    period = x.period if given.get("period") is None else whole_number("period", given["period"])
    if P + D + Q and period == 1:
        raise bad_call(
            f"Seasonal orders need a seasonal series, but the frequency is {x.frequency:g}.",
            x.frequency_hint,
        )
    check_reach(p, d, q, P, D, Q, period)
    return p, q, P, Q, d, D, period


@checks_switches
def search_of(
    period: int,
    widths: Sequence[int],
    method: str,
    transform_pars: bool = True,
    n_cond: int = 0,
    optim_control: Mapping[str, float] | None = None,
    **unknown: Any,
) -> Search:
    if unknown:
        raise bad_call(f"ARIMA has no argument {listing(unknown)} here.")
    p, q, P, Q = widths
    search = Search(period, (p, q, P, Q), like_forecast=True, approximation=False)
    control = {"maxit": search.iterations, "reltol": search.tolerance}
    control |= named_settings("optim_control", optim_control, list(control))
    return replace(
        search,
        method=match_arg("method", method, METHODS),
        transform=bool(transform_pars),
        least_conditioned=whole_number("n_cond", n_cond, 0, 10**9),
        iterations=whole_number("maxit", control["maxit"], 0, 10**6),
        tolerance=finite_number("reltol", control["reltol"], 0, 1),
    )


def _estimate(
    y: Ts,
    x: Regressors,
    orders: tuple[int, ...],
    constant: bool,
    method: str,
    fixed: Coefficients = None,
    init: Coefficients = None,
    **options: Any,
) -> ArimaFit:
    *widths, d, D, period = orders
    search = search_of(period, widths, method, **options)
    arma = arma_terms(tuple(widths))
    places = dict(zip(arma, range(len(arma)), strict=True))
    if constant:
        places["drift" if d + D else "intercept"] = -1
    for at, name in enumerate(x.names, len(arma)):
        if places.setdefault(name, at) != at:
            raise bad_call(f"Two coefficients would be called {name!r}.", "rename the regressor.")
    width = len(arma) + len(x.names) + 1
    held, start = _row("fixed", fixed, places, width), _row("init", init, places, width)
    scopes = scopes_of(np.array([d]), np.array([D]), np.array(widths), 0, 1)
    task = Task(
        y.panel(), x, np.array([[*widths, int(constant)]]), scopes, held, search, start, True
    )
    return fitted_or_raise(ArimaFit.of(task, task.run()), NOT_FITTED)


def _row(argument: str, given: Any, places: Mapping[str, int], width: int) -> Floats:
    """Coefficients in the engine's layout, NaN where none is given."""
    row = np.full(width, np.nan)
    if given is None:
        return row
    if not isinstance(given, Mapping):
        given = np.ravel(np.array(given, object))
        if given.size != len(places):
            raise bad_call(
                f"`{argument}` has {given.size} values, but the model has {len(places)} "
                f"coefficients: {listing(places, 30)}."
            )
        given = dict(zip(places, given, strict=True))
    for name, value in given.items():
        one_of(f"a name in `{argument}`", name, places)
        if value is not None and value == value:
            row[places[name]] = finite_number(f"{argument}[{name!r}]", value)
    return row
