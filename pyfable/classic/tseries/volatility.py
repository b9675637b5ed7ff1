"""``tseries::garch``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg, named_settings, numbers_in
from pyfable.classic.boxcox import on_model_scale
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named, Printout, Table
from pyfable.classic.fitted_models import (
    FittedModel,
    confidence_table,
    fitted_or_raise,
    require_result_of,
)
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.generics import accuracy
from pyfable.classic.random_stream import seeded
from pyfable.classic.sample_paths import draw_paths, simulated_if_asked
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.stats.diagnostics import Box_test, Htest
from pyfable.core.context import Context, Horizon
from pyfable.core.errors import bad_call, warn
from pyfable.core.printing.coefficient_table import format_coefficients
from pyfable.core.printing.rformat import format_named
from pyfable.models.contract import Update
from pyfable.models.garch.estimate import Estimation
from pyfable.models.garch.fit import GarchFit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CONTROLS = (
    "maxiter",
    "start",
    "abstol",
    "reltol",
    "xtol",
    "falsetol",
    "trace",
    "grad",
    "optimizer",
)
NOT_FITTED = "The GARCH model cannot be fitted"
HEADINGS = (" Estimate", " Std. Error", " t value", "Pr(>|t|)")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GarchModel(FittedModel):
    """The result of `garch`.

    Attributes
    ----------
    order, coef
        p and q; and a0, the a's of the squares and the b's of the variances.
    fitted, fitted_values
        As in R, plus and minus each observation's standard deviation, given the earlier ones.
    residuals
        The observations over those standard deviations.
    loglik, n_likeli, aic, bic
        The log-likelihood, its negative without the constant, and the criteria.
    """

    engine: GarchFit

    order = property(lambda self: Named({n: getattr(self.engine.estimation, n) for n in "pq"}))
    method = property(lambda self: self.engine.labels()[0])
    n_used = property(lambda self: len(self.x))
    nobs = property(lambda self: int(self.engine.observations[0]))
    frequency = property(lambda self: self.x.frequency)
    loglik = property(lambda self: float(self.engine.glance()["log_lik"][0]))
    aic = property(lambda self: float(self.engine.glance()["AIC"][0]))
    bic = property(lambda self: float(self.engine.glance()["BIC"][0]))
    n_likeli = property(lambda self: -self.loglik - self.nobs * np.log(2 * np.pi) / 2)
    fitted_values = property(lambda self: self.fitted)

    @property
    def coef(self) -> Named:
        return Named(zip(self.engine.estimation.terms, self.engine.coefficients[0], strict=True))

    @cached_property
    def fitted(self) -> Ts:
        return self.predict()

    @cached_property
    def residuals(self) -> Ts:
        return self.x.like(self.engine.innovations())

    def vcov(self) -> Table:
        """The inverse of the outer product of the scores."""
        (covariance,), (units,) = self.engine.scaled_covariance()
        return Table(covariance * np.outer(units, units), list(self.coef), list(self.coef))

    def confint(self, parm: str | Sequence[str] | None = None, level: float = 0.95) -> Table:
        return confidence_table(self.coef, self.vcov(), parm, level)

    def applied_to(self, x: Ts) -> "GarchModel":
        engine = self.engine.updated(on_model_scale(x).panel(), Context(), Update.APPLY)
        return replace(self, x=x, engine=fitted_or_raise(engine, NOT_FITTED))

    @checks_switches
    def predict(self, newdata: "Series | None" = None, genuine: bool = False) -> Ts:
        """Plus and minus each standard deviation; with `genuine`, the next period's too."""
        model = self if newdata is None else self.applied_to(as_observed(newdata))
        volatility = model.engine.volatility()
        if genuine:
            volatility = np.append(volatility, np.sqrt(model.engine.forecast(Horizon(1)).sigma2))
        return model.x.like(np.outer(volatility, [1, -1]), ["sigt", "-sigt"])

    @checks_switches
    def forecast(
        self,
        h: int = 10,
        level: Levels = (80, 95),
        fan: bool = False,
        simulate: bool = False,
        bootstrap: bool = False,
        npaths: int = 5000,
    ) -> Forecast:
        """Intervals about zero: normal with the expected variance, or from sample paths."""
        exact = self.engine.forecast(Horizon(horizon_of(h, self.x)))
        future = simulated_if_asked(exact, self.engine, simulate, bootstrap, npaths)
        means = self.x.like(self.engine.fitted())
        return self.forecast_from(future, levels_of(level, fan), fitted=means)

    @checks_switches
    def simulate(
        self,
        nsim: int | None = None,
        seed: int | None = None,
        bootstrap: bool = False,
        innov: ArrayLike | None = None,
    ) -> Ts:
        """Draw a path that follows the data. `innov` are standardised errors."""
        with seeded(seed):
            paths = draw_paths(self.engine, self.path_length(nsim, innov), 1, bootstrap, innov)
        return self.path_from(paths[:, 0])

    def summary(self) -> Printout:
        """The coefficients' tests, and the residuals' tests of normality and of clustering."""
        errors = self.residuals.values[~np.isnan(self.residuals.values)]
        quartiles = np.quantile(errors, np.linspace(0, 1, 5))
        spread = dict(zip(("Min", "1Q", "Median", "3Q", "Max"), quartiles, strict=True))
        table = format_coefficients(list(self.coef), self.engine.tidy()[:, 2:].to_numpy(), HEADINGS)
        clustering = replace(Box_test(errors**2, type="Ljung-Box"), data_name="Squared.Residuals")
        return Printout(
            f"\nCall:\n{self.call}\n\nModel:\n{self.method}\n\nResiduals:\n"
            f"{format_named(spread, 4)}\n\nCoefficient(s):\n{table}\n\n"
            f"Diagnostic Tests:{_jarque_bera(errors)!r}\n{clustering!r}"
        )

    def plot(self, **options: Any) -> "Figure":
        """Draw the series between plus and minus two standard deviations."""
        columns = np.column_stack([self.x.values, 2 * self.fitted.values])
        lines = self.x.like(columns, [self.series, "+2 sd", "-2 sd"])
        return plots.plot_values(lines, **{"plot_type": "single", "main": self.method} | options)

    def __repr__(self) -> str:
        return f"\nCall:\n{self.call}\n\nCoefficient(s):\n{format_named(self.coef, 4, gap=2)}\n"


@accuracy.register
def _accuracy(object: GarchModel, *args: Any, **options: Any) -> Any:
    """Of the mean, which is zero: the fitted values are standard deviations."""
    return accuracy(object.forecast(1), *args, **options)


def _jarque_bera(errors: np.ndarray) -> Htest:
    z = (errors - errors.mean()) / errors.std()
    statistic = errors.size * (np.mean(z**3) ** 2 / 6 + (np.mean(z**4) - 3) ** 2 / 24)
    return Htest(statistic, 2, scipy.special.chdtrc(2, statistic), "Jarque Bera Test", "Residuals")


@records_call
def garch(
    x: Series,
    order: Sequence[int] = (1, 1),
    control: Mapping[str, Any] | None = None,
    model: GarchModel | None = None,
    **options: Any,
) -> GarchModel:
    """Fit a GARCH(p, q) model to a series whose mean is zero, such as returns or residuals.

    Parameters
    ----------
    order
        p, the lags of the variance, and q, those of the squares. ``(0, q)`` is ARCH.
    control, **options
        `maxiter`, `start`, `abstol`, `reltol`, `xtol` and `falsetol`, as in R's ``garch.control``;
        and ``optimizer="converged"``, to go on to the maximum likelihood where R stops short.
        `trace` and `grad` are accepted: nothing is printed, and gradients are analytical.
    model
        An earlier result, whose coefficients are applied to this series.

    Notes
    -----
    R equivalent: ``tseries::garch``.

    Examples
    --------
    >>> from pyfable.classic import data, diff
    >>> round(garch(100 * diff(np.log(data("EuStockMarkets")["DAX"]))).coef, 2)
      a0   a1   b1
    0.05 0.07 0.89
    """
    y = on_model_scale(as_observed(x))
    if model is not None:
        require_result_of("garch", model, GarchModel)
        return model.applied_to(y)
    if np.shape(order) != (2,):
        raise bad_call(f"`order` must be p and q, as in (1, 1), not {order!r}.")
    settings = named_settings("control", control, CONTROLS)
    settings |= named_settings("control", options, CONTROLS)
    match_arg("grad", settings.pop("grad", "analytical"), ("analytical", "numerical"))
    settings.pop("trace", None)
    if settings.get("start") is not None:
        settings["start"] = tuple(numbers_in(settings["start"], "`start`").ravel())
    estimation = Estimation(order[0], order[1], **settings)
    engine = fitted_or_raise(
        GarchFit.estimated(y.panel(), np.array([False]), estimation), NOT_FITTED
    )
    if np.isnan(engine.standard_errors).any():
        warn("The information is singular, so the coefficients have no standard errors.")
    return GarchModel(x=y, engine=engine)
