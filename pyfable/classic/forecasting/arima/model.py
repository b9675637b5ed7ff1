"""A fitted model of ``stats::arima``, ``forecast::Arima`` or ``forecast::auto.arima``."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches
from pyfable.classic.calls import wrap_call
from pyfable.classic.containers import Named, Record, Table
from pyfable.classic.fitted_models import FittedModel, confidence_table
from pyfable.classic.forecasting.arima.regressors import later_regressors, with_drift
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.random_stream import rnorm, seeded
from pyfable.classic.sample_paths import draw_paths, simulated_if_asked
from pyfable.classic.series import Ts
from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.printing.rformat import format_number
from pyfable.models.arima import report as tables
from pyfable.models.arima.fit import ArimaFit
from pyfable.models.arima.task import Regressors, arma_terms

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LONGEST_BURN_IN = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Record):
    """Forecasts and their standard errors."""

    pred: Ts
    se: Ts

    @classmethod
    def after(cls, x: Ts, future: Normal) -> Self:
        return cls(x.after(future.mu[0]), x.after(np.sqrt(future.sigma2[0])))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ArimaModel(FittedModel):
    """The result of `arima`, `Arima` and `auto_arima`.

    Attributes
    ----------
    method, arma
        The model's name; and its p, q, P, Q, period, d and D.
    coef, var_coef, mask
        The coefficients, the covariance of those that were estimated, and which those are.
    x, xreg, fitted, residuals
        The data, the regressors, one-step forecasts and standardised errors.
    sigma2, loglik, aic, aicc, bic, nobs
        The errors' variance, measures of fit, and the observations in the likelihood.
    code
        0 if the optimiser converged, and otherwise 1.
    """

    engine: ArimaFit  # of the end of `x`, if its start was cut off
    # The first value of a trend that is the engine's first regressor, beside a mean.
    trend_from: float | None = None
    # Whether it prints as stats::arima's result does.
    from_stats: bool = False
    applied_by = "Arima"

    @property
    def arma(self) -> tuple[int, ...]:
        p, q, P, Q, d, D, period = self.engine.orders[0].tolist()
        return p, q, P, Q, period, d, D

    @property
    def regressor_names(self) -> tuple[str, ...]:
        return self.engine.x.names[self.trend_from is not None :]

    @property
    def xreg(self) -> Table | None:
        if not (names := self.regressor_names):
            return None
        values = self.engine.x.values[:, -len(names) :]
        return Table(values, [str(row + 1) for row in range(len(values))], names)

    @cached_property
    def _terms(self) -> tuple[list[str], Ints]:
        """The coefficients' names, and their places in the engine's layout."""
        constant = "drift" if sum(self.arma[5:]) else "intercept"
        arma = arma_terms(self.engine.search.widths)
        names = [*arma, *self.engine.x.names, constant]
        places = np.array([*range(len(arma)), -1, *range(len(arma), len(names) - 1)])
        places = places[~np.isnan(self.engine.coefficients[0, places])]
        return [names[at] for at in places], places

    @property
    def coef(self) -> Named:
        names, places = self._terms
        return Named(zip(names, self.engine.coefficients[0, places], strict=True))

    @property
    def mask(self) -> list[bool]:
        return np.isnan(self.engine.fixed[0, self._terms[1]]).tolist()

    @property
    def var_coef(self) -> Table:
        names, places = (np.array(part)[np.array(self.mask, bool)].tolist() for part in self._terms)
        return Table(self.engine.covariance[0][np.ix_(places, places)], names, names)

    def vcov(self) -> Table:
        return self.var_coef

    def confint(self, parm: str | Sequence[str] | None = None, level: float = 0.95) -> Table:
        """Normal intervals for the estimated coefficients, or for those named in `parm`."""
        return confidence_table(self.coef, self.var_coef, parm, level)

    @property
    def method(self) -> str:
        name = tables.order_text(*self.engine.orders[0].tolist())
        has_constant = self.engine.has_constant[0]
        differenced = sum(self.arma[5:]) > 0
        if self.regressor_names:
            return f"Regression with {name} errors"
        if self.trend_from is not None or (has_constant and differenced):
            return f"{name} with drift"
        if differenced:
            return name
        return f"{name} with non-zero mean" if has_constant else f"{name} with zero mean"

    @property
    def sigma2(self) -> float:
        return float(self.engine.sigma2[0])

    @cached_property
    def _measures(self) -> dict[str, float | None]:
        measures = {name.lower(): float(v[0]) for name, v in self.engine.glance().items()}
        # A conditional likelihood leaves out a different number of rows for each model.
        comparable = self.engine.search.method != "CSS"
        return {
            name: v if comparable or name == "log_lik" else None for name, v in measures.items()
        }

    loglik = property(lambda self: self._measures["log_lik"])
    aic = property(lambda self: self._measures["aic"])
    aicc = property(lambda self: self._measures["aicc"])
    bic = property(lambda self: self._measures["bic"])
    nobs = property(lambda self: int(self.engine.observations[0]))
    code = property(lambda self: int(not self.engine.converged[0]))

    @cached_property
    def residuals(self) -> Ts:
        return self.ending_with(self.engine.innovations())

    @property
    def regression_residuals(self) -> Ts:
        return self.ending_with(self.engine.regression_residuals())

    @cached_property
    def fitted(self) -> Ts:
        return self.on_data_scale(self.engine.fitted(), self.sigma2)

    def fitted_ahead(self, h: int) -> Ts:
        """Each observation's forecast from `h` steps before it."""
        ahead = self.engine.fitted_ahead(whole_number("h", h, most=len(self.x)))
        return self.on_data_scale(ahead, self.sigma2)

    def _looking_ahead(self, steps: int | None, xreg: Any, *names: str) -> tuple[ArimaFit, int]:
        """The engine with its future regressors, and the steps. `names` are the two arguments'."""
        regressors = self.regressor_names
        if regressors:
            matrix = later_regressors(xreg, regressors, names[1])
            if steps not in (None, len(matrix)):
                raise bad_call(f"`{names[0]}` is {steps}, but `{names[1]}` has {len(matrix)} rows.")
            steps = len(matrix)
        elif xreg is not None:
            raise bad_call(f"`{names[1]}` is given, but the model has no regressors.")
        steps = horizon_of(steps, self.x, names[0])
        future = Regressors.none(np.array([0, steps]))
        if regressors:
            future = Regressors(matrix, future.offsets, regressors)
        if self.trend_from is not None:
            future = with_drift(future, self.trend_from + len(self.x))
        return replace(self.engine, source=future), steps

    @checks_switches
    def forecast(
        self,
        h: int | None = None,
        level: Levels = (80, 95),
        fan: bool = False,
        xreg: Any = None,
        simulate: bool = False,
        bootstrap: bool = False,
        innov: ArrayLike | None = None,
        npaths: int = 5000,
        lambda_: float | None = None,
        biasadj: bool | None = None,
    ) -> Forecast:
        """Forecast `h` steps: by default the rows of `xreg`, or two cycles, or else ten.

        Parameters
        ----------
        level, fan
            The intervals' percentages; `fan` sets 51, 54, ... 99.
        xreg
            The regressors' future values.
        simulate, bootstrap, innov, npaths
            Take the intervals from `npaths` sample paths, whose errors are normal, resampled from
            the residuals, or given.
        lambda_, biasadj
            The transformation to undo, and whether to give means rather than medians; by
            default, the model's.
        """
        engine, steps = self._looking_ahead(h, xreg, "h", "xreg")
        future: Distribution = engine.forecast(Horizon(steps))
        if engine.matches_r("arima.drift_jump") and (unused := len(self.x) - engine.y.values.size):
            # R goes on counting the drift from the first row of `x`, which the fit never saw.
            future = Normal(future.mean() + unused * self.coef.get("drift", 0), future.variance())
        future = simulated_if_asked(future, engine, simulate, bootstrap, npaths, innov)
        return self.forecast_from(future, levels_of(level, fan), lambda_, biasadj)

    @checks_switches
    def predict(
        self, n_ahead: int | None = None, newxreg: Any = None, se_fit: bool = True
    ) -> Prediction | Ts:
        """Forecasts on the model's own scale: by default one step, or the rows of `newxreg`."""
        asked = 1 if n_ahead is None and newxreg is None else n_ahead
        engine, steps = self._looking_ahead(asked, newxreg, "n_ahead", "newxreg")
        prediction = Prediction.after(self.x, engine.forecast(Horizon(steps)))
        return prediction if se_fit else prediction.pred

    @checks_switches
    def simulate(
        self,
        nsim: int | None = None,
        seed: int | None = None,
        xreg: Any = None,
        future: bool = True,
        bootstrap: bool = False,
        innov: ArrayLike | None = None,
    ) -> Ts:
        """Draw a path of `nsim` steps, by default as many as there are data.

        It follows the data or, with ``future=False``, stands in for them. Errors are normal,
        resampled (`bootstrap`) or given (`innov`).
        """
        if xreg is None:
            nsim = self.path_length(nsim, innov)
        engine, steps = self._looking_ahead(nsim, xreg, "nsim", "xreg")
        with seeded(seed):
            path = draw_paths(engine, steps, 1, bootstrap, innov, draw_extras=future)[:, 0]
            if not future:
                path = self._fresh_path(engine, path - engine.forecast(Horizon(steps)).mu[0])
        return self.path_from(path, future)

    def _fresh_path(self, engine: ArimaFit, response: Floats) -> Floats:
        """Put the response to a path's own errors after a burn-in, and on the data's level."""
        roots = engine.inverse_roots(0)
        slowest = np.abs(roots["AR"]).max(initial=1e-300)
        if slowest >= 1:
            raise bad_call(
                "The model's AR part is not stationary, so a path has no place to start."
            )
        fading = np.ceil(-6 / np.log(slowest)) if roots["AR"].size else 0
        burn_in = int(min(roots["AR"].size + roots["MA"].size + fading, _LONGEST_BURN_IN))
        shocks = np.append(rnorm(burn_in, 0, np.sqrt(self.sigma2)), np.zeros(response.size))
        arma = replace(engine, d=0 * engine.d, D=0 * engine.D)
        stationary = arma.respond(shocks[None, :, None])[:, burn_in:]
        sums = replace(engine, arma_orders=0 * engine.arma_orders)
        x = engine.future_regressors(Horizon(response.size))
        if self.trend_from is not None:
            x.values[:, 0] -= len(self.x)
        path = response + sums.respond(stationary).ravel() + engine.regression(x)
        first = engine.y.values[~np.isnan(engine.y.values)][0]
        return path - path[0] + first if sum(self.arma[5:]) else path

    def plot(self, type: str = "both") -> "Figure":
        """Draw the unit circle and the inverse roots of the "ar" polynomial, the "ma" or "both"."""
        return plots.plot_inverse_roots(self, type)

    def _coefficient_block(self) -> str:
        names, places = self._terms
        if not names:
            return ""
        if not (self.from_stats or self.engine.x.names):
            names = ["mean" if name == "intercept" else name for name in names]
        variances = self.engine.covariance[0].diagonal()[places]
        errors = np.sqrt(np.where(variances >= 0, variances, np.nan)) if any(self.mask) else None
        table = tables.coefficient_lines(names, self.engine.coefficients[0, places], errors)
        return f"\nCoefficients:\n{table}\n"

    def __repr__(self) -> str:
        sigma2 = format_number(self.sigma2, 4)
        loglik = tables.two_decimals(self.loglik)
        if self.from_stats:
            fit = f"part log likelihood = {loglik}"
            if self.aic is not None:
                fit = f"log likelihood = {loglik},  aic = {tables.two_decimals(self.aic)}"
            coefficients = self._coefficient_block() or "\n"
            return (
                f"\nCall:\n{wrap_call(self.call)}\n{coefficients}"
                f"\nsigma^2 estimated as {sigma2}:  {fit}"
            )
        lines = [f"Series: {self.series} ", f"{self.method} "]
        if self.lambda_ is not None:
            lines.append(f"Box Cox transformation: lambda= {format_number(self.lambda_)} ")
        lines += [self._coefficient_block(), f"sigma^2 = {sigma2}:  log likelihood = {loglik}"]
        if self.aic is not None:
            lines.append(tables.criteria_line(self.aic, self.aicc, self.bic))
        return "\n".join(lines)


def arimaorder(object: ArimaModel) -> Named:
    """A model's p, d and q; and if it is seasonal, P, D, Q and Frequency.

    R equivalent: ``forecast::arimaorder``.
    """
    if isinstance(orders := getattr(object, "orders", None), Named):  # of `ar` and `arfima`
        return orders
    if not isinstance(object, ArimaModel):
        raise bad_call(f"`arimaorder()` needs an ARIMA model, not a {type(object).__name__}.")
    p, q, P, Q, period, d, D = object.arma
    seasonal = {"P": P, "D": D, "Q": Q, "Frequency": period} if P + D + Q else {}
    return Named({"p": p, "d": d, "q": q} | seasonal)
