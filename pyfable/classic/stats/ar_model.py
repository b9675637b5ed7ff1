"""The result of ``stats::ar``, with the methods that the forecast package adds to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches
from pyfable.classic.boxcox import InvBoxCox
from pyfable.classic.containers import Named
from pyfable.classic.fitted_models import FittedModel, fitted_or_raise
from pyfable.classic.forecasting.arima.model import Prediction
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.random_stream import seeded
from pyfable.classic.sample_paths import draw_paths, simulated_if_asked
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.stats.arima_simulation import arima_sim
from pyfable.core.arrays import Floats
from pyfable.core.context import Horizon
from pyfable.core.errors import bad_call
from pyfable.core.printing.rformat import format_named, format_number
from pyfable.models.autoregression.fit import AutoregressionFit
from pyfable.plot.roots import plot_roots
from pyfable.stats.correlation import acf

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
        exact = self.engine.forecast(Horizon(horizon_of(h, self.x)))
        future = simulated_if_asked(exact, self.engine, simulate, bootstrap, npaths, innov)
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
        prediction = Prediction.after(model.x, future)
        return prediction if se_fit else prediction.pred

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
