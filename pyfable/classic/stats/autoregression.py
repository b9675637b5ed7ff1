"""``stats::ar``: four ways to estimate an autoregression."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import match_arg
from pyfable.classic.boxcox import on_model_scale
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named
from pyfable.classic.fitted_models import fitted_or_raise
from pyfable.classic.forecasting.arima.estimation import arima
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.stats.ar_model import ArModel
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, whole_number
from pyfable.models.autoregression import partials
from pyfable.models.autoregression.estimate import MAX_ORDER, Systems
from pyfable.models.autoregression.fit import AutoregressionFit
from pyfable.stats.correlation import last_lags, treat_missing
from pyfable.stats.series import is_constant

METHODS = ("yule-walker", "burg", "ols", "mle", "yw")
NOT_FITTED = "The autoregression cannot be fitted"
HIGHEST_USUAL_MLE = 12


@records_call
def ar(
    x: Series,
    aic: bool = True,
    order_max: int | None = None,
    method: str = "yule-walker",
    na_action: str = "fail",
    demean: bool = True,
    intercept: bool | None = None,
    var_method: int = 1,
) -> ArModel:
    """Fit an autoregression to one series, choosing its order by AIC.

    Parameters
    ----------
    aic, order_max
        Whether to choose the order, and the highest: by default ``10 log10(n)``.
    method
        "yule-walker" (or "yw"), "burg", "ols" or "mle".
    na_action
        "fail", "contiguous" for the longest run of observations or, with Yule-Walker, "pass".
    demean, intercept
        Whether to subtract the mean, and whether "ols" has an intercept too; it does if `demean`.
    var_method
        For "burg": 1 takes the variance from the recursion, and 2 from the errors.

    Notes
    -----
    R equivalent: ``stats::ar``. For several series at once, see `pyfable.VAR`.

    Examples
    --------
    >>> from pyfable.classic import data
    >>> ar(data("lynx"), order_max=2).ar.round(4)
    array([ 1.1287, -0.5879])
    """
    y = _with_na_action(x, na_action)
    method = match_arg("method", method, METHODS)
    if y.n_observed < len(y) and method not in ("yule-walker", "yw"):
        raise bad_call(
            f'The method "{method}" cannot pass over missing values.', "use Yule-Walker."
        )
    if y.n_observed < 2:
        raise bad_call(f"{NOT_FITTED}: it needs at least two observations.")
    usual = int(last_lags(np.array([y.n_observed]))[0])
    if order_max is None:
        order_max = min(usual, HIGHEST_USUAL_MLE) if method == "mle" else usual
    highest = whole_number("order_max", order_max, 0, min(y.n_observed - 1, MAX_ORDER))
    flat = demean and bool(is_constant(y.panel())[0])
    mean = float(np.nanmean(y.values)) if demean else 0.0
    orders = np.arange(0 if aic else highest, highest + 1)
    if method == "ols":
        parts = _least_squares(y - mean, orders, demean if intercept is None else intercept)
    elif flat or not np.nanmax(np.abs(y.values)):
        parts = _of_constant(orders)
    elif method == "mle":
        parts = _maximum_likelihood(y, orders, demean)
    else:
        variant = whole_number("var_method", var_method, 1, 2) if method == "burg" else None
        parts = _from_partials(y - mean, orders, variant)
    parts.setdefault("x_mean", mean)
    return ArModel(x=y, order_max=highest, **parts)


def _with_na_action(x: Series, na_action: str) -> Ts:
    y = as_observed(x, multiple=True)
    if y.names is not None and len(y.names) > 1:
        raise bad_call("`ar` takes one series.", 'for several, use `pf.VAR("vars(a, b)")`.')
    y = on_model_scale(as_observed(y))
    (positions,) = treat_missing(na_action, y.like(np.arange(len(y)) + 0 * y.values).panel())
    if positions.values.size == len(y):
        return y
    return y[int(positions.values[0]) : int(positions.values[-1]) + 1]


def _relative_aic(orders: ArrayLike, aic: Floats) -> Named:
    lowest = np.nanmin(aic)
    with np.errstate(invalid="ignore"):
        above = np.where(aic == lowest, 0, np.where(np.isnan(aic), np.inf, aic - lowest))
    return Named(zip(map(str, np.asarray(orders)), above, strict=True))


def _of_constant(orders: np.ndarray) -> dict[str, Any]:
    return {
        "ar": np.zeros(orders[0]),
        "var_pred": 0.0,
        "aic": _relative_aic(orders, 2 * orders.astype(np.float64)),
        "method": "Yule-Walker",
    }


def _from_partials(y: Ts, orders: np.ndarray, burg_variant: int | None) -> dict[str, Any]:
    n, highest = y.n_observed, int(orders[-1])
    if burg_variant is None:
        (partial,), (variances,) = partials.yule_walker(y.panel(), highest, demean=False)
    else:
        partial, variances = partials.burg(y.values, highest, burg_variant == 2)
    aic = partials.aic_by_order(variances, n)
    order = int(orders[aic[orders].argmin()])
    if not variances[order] >= 0:
        raise bad_call(f"{NOT_FITTED}: with its missing values, no such model suits the series.")
    correction = n / max(n - order - 1, 1) if burg_variant is None else 1
    return {
        "ar": partials.coefficients_from(partial[:order]),
        "var_pred": float(variances[order] * correction),
        "aic": _relative_aic(np.arange(highest + 1), aic),
        "partialacf": partial,
        "method": {None: "Yule-Walker", 1: "Burg", 2: "Burg2"}[burg_variant],
    }


def _least_squares(y: Ts, orders: np.ndarray, intercept: bool) -> dict[str, Any]:
    constants = np.array([intercept])
    free = np.full((1, orders[-1] + 2, 1), np.nan)
    systems = Systems(y.panel(), 1, np.empty((0, len(y))), free)
    choice = systems.choose(orders, constants, "aic", False)
    fit = fitted_or_raise(AutoregressionFit.of(systems, choice), NOT_FITTED)
    aic = systems.scores(systems.measure(orders, constants, False), orders, "aic", False)[0, 0]
    variance = float(fit.covariance[0, 0, 0])
    lags = slice(1, 1 + fit.order[0])
    estimates = fit.coefficients[0, :, 0]
    errors = np.sqrt(fit.variances[0] * variance)
    return {
        "ar": estimates[lags],
        "var_pred": variance,
        "aic": _relative_aic(
            orders, np.where(orders == fit.order[0], aic if variance else -np.inf, aic)
        ),
        "x_intercept": float(estimates[0]) if intercept else None,
        "asy_se_coef": {"x_mean": float(np.nan_to_num(errors[0])), "ar": errors[lags]},
        "method": "Unconstrained LS",
    }


def _maximum_likelihood(y: Ts, orders: np.ndarray, demean: bool) -> dict[str, Any]:
    fits, failure = {}, None
    for order in orders.tolist():
        try:
            fits[order] = arima(y, (order, 0, 0), include_mean=demean, method="ML")
        except ValueError as error:  # the other orders still compete
            failure = error
    if failure is not None and not fits:
        raise failure
    aic = np.array([fits[order].aic if order in fits else np.nan for order in orders])
    best = fits[orders[np.nanargmin(aic)]]
    estimates = np.asarray(best.coef)
    return {
        "ar": estimates[: best.arma[0]],
        "var_pred": best.sigma2,
        "x_mean": float(estimates[-1]) if demean else 0.0,
        "aic": _relative_aic(orders, aic),
        "method": "MLE",
    }
