"""``stats::ar``, with the methods that the forecast package adds to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.boxcox import InvBoxCox, on_model_scale
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named
from pyfable.classic.fitted_models import FittedModel, fitted_or_raise
from pyfable.classic.forecasting.arima.estimation import arima
from pyfable.classic.forecasting.arima.model import Prediction
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.random_stream import seeded
from pyfable.classic.sample_paths import Simulated, draw_paths
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.stats.arima_simulation import arima_sim
from pyfable.core.arrays import Floats
from pyfable.core.context import Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.printing.rformat import format_named, format_number
from pyfable.models.autoregression import partials
from pyfable.models.autoregression.estimate import MAX_ORDER, Systems
from pyfable.models.autoregression.fit import AutoregressionFit
from pyfable.plot.roots import plot_roots
from pyfable.stats.correlation import acf, last_lags, treat_missing
from pyfable.stats.series import is_constant

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = ("yule-walker", "burg", "ols", "mle", "yw")
NOT_FITTED = "The autoregression cannot be fitted"
HIGHEST_USUAL_MLE = 12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ArModel(FittedModel):
    """The result of `ar`.

    Attributes
    ----------
    order, ar, x_mean, x_intercept, var_pred
        The model: ``x - x_mean`` is `x_intercept` (None unless by least squares) plus `ar` times
        its lags, plus an error of variance `var_pred`.
    aic
        Each order's AIC, less the lowest.
    partialacf, asy_var_coef, asy_se_coef
        Partial autocorrelations, and the uncertainty of the estimates, as far as the method has
        them.
    resid, fitted
        One-step errors and forecasts.
    """

    ar: Floats
    var_pred: float
    x_mean: float
    aic: Named
    order_max: int
    method: str
    x_intercept: float | None = None
    partialacf: Floats | None = None
    asy_se_coef: dict[str, Any] | None = None

    order = property(lambda self: self.ar.size)
    orders = property(lambda self: Named({"p": self.order, "d": 0, "q": 0}))
    n_used = property(lambda self: len(self.x))
    n_obs = nobs = property(lambda self: self.x.n_observed)
    frequency = property(lambda self: self.x.frequency)
    coef = property(lambda self: Named((f"ar{lag}", x) for lag, x in enumerate(self.ar, 1)))

    @cached_property
    def engine(self) -> AutoregressionFit:
        constant = self.x_mean * (1 - self.ar.sum()) + (self.x_intercept or 0)
        fit = AutoregressionFit.given(self.x.panel(), np.append(constant, self.ar), self.var_pred)
        return fitted_or_raise(fit, "The autoregression cannot be applied")

    @cached_property
    def fitted(self) -> Ts:
        return self.x.like(self.engine.fitted())

    @cached_property
    def residuals(self) -> Ts:
        return self.x.like(self.engine.innovations())

    resid = property(lambda self: self.residuals)

    @property
    def asy_var_coef(self) -> Floats | None:
        if not self.order or self.asy_se_coef is not None:
            return None
        covariances = acf(self.x.panel(), self.order - 1, covariance=True, demean=bool(self.x_mean))
        inverse = np.linalg.pinv(scipy.linalg.toeplitz(covariances.values))
        return self.var_pred / self.n_obs * inverse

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
        biasadj: bool = False,
    ) -> Forecast:
        """Forecast `h` steps. The arguments are those of an ARIMA model's `forecast`.

        `lambda_` says that the model was fitted to Box-Cox transformed data, and undoes that.
        """
        steps = horizon_of(h, self.x)
        future: Distribution = self.engine.forecast(Horizon(steps))
        if simulate or bootstrap or innov is not None:
            paths = draw_paths(self.engine, steps, npaths, bootstrap, innov)
            future = Simulated.of(future.mean(), paths)
        levels, method = levels_of(level, fan), f"AR({self.order})"
        result = self.forecast_from(future, levels, lambda_, biasadj, method=method)
        if lambda_ is None:
            return result
        return replace(result, x=InvBoxCox(self.x, lambda_), fitted=InvBoxCox(self.fitted, lambda_))

    @checks_switches
    def predict(
        self, newdata: "Series | None" = None, n_ahead: int = 1, se_fit: bool = True
    ) -> Prediction | Ts:
        """Forecasts from the end of the data, or of `newdata`."""
        model = self if newdata is None else replace(self, x=as_observed(newdata))
        future = model.engine.forecast(Horizon(horizon_of(n_ahead, model.x, "n_ahead")))
        if np.isnan(future.mu).any():
            raise bad_call(f"The model needs {self.order} consecutive observations to start from.")
        pred, se = model.x.after(future.mu[0]), model.x.after(np.sqrt(future.sigma2[0]))
        return Prediction(pred, se) if se_fit else pred

    @checks_switches
    def simulate(
        self,
        nsim: int | None = None,
        seed: int | None = None,
        future: bool = True,
        bootstrap: bool = False,
        innov: ArrayLike | None = None,
    ) -> Ts:
        """Draw a path of `nsim` steps, which follows the data or else stands alone."""
        steps = self.path_length(nsim, innov)
        with seeded(seed):
            path = draw_paths(self.engine, steps, 1, bootstrap, innov, draw_extras=future)[:, 0]
            if future:
                return self.path_from(path)
            response = path - self.engine.forecast(Horizon(steps)).mu[0]
            burnt_in = arima_sim({"ar": self.ar}, steps, innov=np.zeros(steps))
        level = self.x_mean + (self.x_intercept or 0) / (1 - self.ar.sum())
        return Ts(level + np.sqrt(self.var_pred) * burnt_in.values + response)

    def plot(self) -> "Figure":
        """Draw the inverse roots of the AR polynomial, and the unit circle."""
        roots = np.roots(np.append(1, -self.ar)).astype(complex)
        return plot_roots({f"AR({self.order})": {"AR": roots}})

    def __repr__(self) -> str:
        lines = ["", "Call:", self.call, ""]
        if self.order:
            named = {str(lag): value for lag, value in enumerate(self.ar.round(4), 1)}
            lines += ["Coefficients:", format_named(named, gap=2)]
        if self.x_intercept is not None and self.asy_se_coef is not None:
            value, error = (
                format_number(x, 4) for x in (self.x_intercept, self.asy_se_coef["x_mean"])
            )
            lines += ["", f"Intercept: {value} ({error}) "]
        variance = format_number(self.var_pred, 4)
        return "\n".join(
            [*lines, "", f"Order selected {self.order}  sigma^2 estimated as  {variance}"]
        )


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
    y, method = _complete_enough(x, na_action), match_arg("method", method, METHODS)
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
        parts = {
            "ar": np.zeros(orders[0]),
            "var_pred": 0.0,
            "aic": _relative(orders, 2 * orders.astype(np.float64)),
        }
        parts["method"] = "Yule-Walker"
    elif method == "mle":
        parts = _likeliest(y, orders, demean)
    else:
        variant = whole_number("var_method", var_method, 1, 2) if method == "burg" else None
        parts = _from_partials(y - mean, orders, variant)
    parts.setdefault("x_mean", mean)
    return ArModel(x=y, order_max=highest, **parts)


def _complete_enough(x: Series, na_action: str) -> Ts:
    y = as_observed(x, multiple=True)
    if y.names is not None and len(y.names) > 1:
        raise bad_call("`ar` takes one series.", 'for several, use `pf.VAR("vars(a, b)")`.')
    y = on_model_scale(as_observed(y))
    (positions,) = treat_missing(na_action, y.like(np.arange(len(y)) + 0 * y.values).panel())
    if positions.values.size == len(y):
        return y
    return y[int(positions.values[0]) : int(positions.values[-1]) + 1]


def _relative(orders: ArrayLike, aic: Floats) -> Named:
    lowest = np.nanmin(aic)
    with np.errstate(invalid="ignore"):
        above = np.where(aic == lowest, 0, np.where(np.isnan(aic), np.inf, aic - lowest))
    return Named(zip(map(str, np.asarray(orders)), above, strict=True))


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
        "aic": _relative(np.arange(highest + 1), aic),
        "partialacf": partial,
        "method": {None: "Yule-Walker", 1: "Burg", 2: "Burg2"}[burg_variant],
    }


def _least_squares(y: Ts, orders: np.ndarray, intercept: bool) -> dict[str, Any]:
    constants, free = np.array([intercept]), np.full((1, orders[-1] + 2, 1), np.nan)
    systems = Systems(y.panel(), 1, np.empty((0, len(y))), free)
    choice = systems.choose(orders, constants, "aic", False)
    fit = fitted_or_raise(AutoregressionFit.of(systems, choice), NOT_FITTED)
    aic = systems.scores(systems.measure(orders, constants, False), "aic", False)[0, 0]
    variance, lags = float(fit.covariance[0, 0, 0]), slice(1, 1 + fit.order[0])
    estimates, errors = fit.coefficients[0, :, 0], np.sqrt(fit.variances[0] * variance)
    return {
        "ar": estimates[lags],
        "var_pred": variance,
        "aic": _relative(
            orders, np.where(orders == fit.order[0], aic if variance else -np.inf, aic)
        ),
        "x_intercept": float(estimates[0]) if intercept else None,
        "asy_se_coef": {"x_mean": float(np.nan_to_num(errors[0])), "ar": errors[lags]},
        "method": "Unconstrained LS",
    }


def _likeliest(y: Ts, orders: np.ndarray, demean: bool) -> dict[str, Any]:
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
        "aic": _relative(orders, aic),
        "method": "MLE",
    }
