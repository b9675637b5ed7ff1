"""Fitted ARIMA models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Normal
from pyfable.core.errors import NO_DATA, NOT_ESTIMABLE, OK, REASONS, TOO_SHORT
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.models.arima import report as tables
from pyfable.models.arima.kernels import history
from pyfable.models.arima.kernels.plan import (
    COLLINEAR,
    NO_STABLE_MODEL,
    NOT_STATIONARY,
    ORDERS_TOO_HIGH,
    Plan,
)
from pyfable.models.arima.kernels.search import (
    CENTRED,
    CONDITIONAL,
    CONVERGED,
    D_ORDINARY,
    D_SEASONAL,
    ESTIMATED,
    OBSERVATIONS,
    STATUS,
    Results,
    criteria,
)
from pyfable.models.arima.task import INFINITE_REGRESSOR, Regressors, Task, scopes_of
from pyfable.models.contract import Fit
from pyfable.numerics.extents import survey

if TYPE_CHECKING:
    from pyfable.models.design import Design

_SECONDS_PER_ROW_AND_CELL = 5e-10


class Filtered(NamedTuple):
    values: Floats
    squares: Floats  # of the residuals that start the filter, and of the others
    mean: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class ArimaFit(Fit):
    """A regression, perhaps on nothing, whose errors are ARIMA."""

    x: Regressors
    plan: Plan
    orders: Ints  # p, q, P, Q, d, D and the period
    outcomes: Ints
    # In the plan's layout, NaN where a series' model has no such term.
    coefficients: Floats
    fixed: Floats
    covariance: Floats  # only its diagonal, unless the task kept it all
    log_likelihood: Floats
    sigma2: Floats
    # Regressors that are redundant in a series, and so are fixed at zero.
    left_out: Bools
    # Where future regressors come from: a formula's design, or a matrix that was given.
    source: "Design | Regressors | None" = None

    @classmethod
    def of(cls, task: Task, results: Results) -> Self:
        outcomes, scopes = results.outcomes, task.scopes
        period = np.full(len(outcomes), task.plan.period)
        orders = np.column_stack([outcomes[:, :4], scopes[:, [D_ORDINARY, D_SEASONAL]], period])
        fit = cls(
            task.y,
            outcomes[:, STATUS],
            task.x,
            task.plan,
            orders,
            outcomes,
            results.coefficients,
            np.broadcast_to(task.fixed, results.coefficients.shape),
            results.covariance,
            results.log_likelihood,
            np.zeros(len(outcomes)),
            np.zeros((len(outcomes), len(task.x.names)), np.bool_),
        )
        squares = fit.filter().squares.sum(axis=1)
        if fit.conditional.any():
            squares = np.where(fit.conditional, fit.y.sums(fit.innovations() ** 2), squares)
        freedom = np.maximum(fit.counted - outcomes[:, ESTIMATED], 1)
        sigma2 = np.where(fit.log_likelihood == np.inf, 0, squares / freedom)
        status = np.where((fit.status == OK) & ~np.isfinite(sigma2), NOT_ESTIMABLE, fit.status)
        return replace(fit, status=status, sigma2=np.where(status == OK, sigma2, np.nan))

    @property
    def reasons(self) -> Mapping[int, str]:
        collinear = {
            COLLINEAR + at: f"once differenced, {name} is zero or a combination of the regressors "
            "before it; leave it out, or use fewer differences"
            for at, name in enumerate([*(f"`{name}`" for name in self.x.names), "the constant"])
        }
        infinite = {
            INFINITE_REGRESSOR + at: f"the regressor `{name}` is infinite or undefined in some row"
            for at, name in enumerate(self.x.names)
        }
        empty = {NO_DATA: "no row has both the response and every regressor"} if infinite else {}
        return {
            **REASONS,
            **collinear,
            **infinite,
            **empty,
            TOO_SHORT: "too few observations: ARIMA needs more than its coefficients, after "
            "differencing",
            ORDERS_TOO_HIGH: "too few observations for these orders: the series must be three "
            "times as long as each of p, q, and the period times P and Q",
            NO_STABLE_MODEL: "every model tried has a root near the unit circle; give a single "
            "model, with its constant, to accept one",
            NOT_STATIONARY: "the fixed or starting AR coefficients are not stationary",
        }

    @property
    def has_constant(self) -> Bools:
        return self.outcomes[:, 4] == 1

    @property
    def conditional(self) -> Bools:
        """Whether the estimates are by conditional sums of squares."""
        return self.outcomes[:, CONDITIONAL] == 1

    @property
    def converged(self) -> Bools:
        return self.outcomes[:, CONVERGED] == 1

    @property
    def observations(self) -> Ints:
        """Those in the likelihood: complete rows, less the ones lost to differencing."""
        return self.outcomes[:, OBSERVATIONS]

    @property
    def counted(self) -> Ints:
        """The observations as the variance and the criteria count them. fable includes nulls."""
        if self.plan.match_r and not self.plan.like_forecast:
            return self.y.lengths - self.orders[:, 4] - self.orders[:, 5] * self.plan.period
        return self.observations

    def arma(self) -> Panel:
        """Each series' own ARMA coefficients."""
        block = self.coefficients[:, : sum(self.plan.widths)]
        present = ~np.isnan(block)
        return Panel(block[present], offsets_from(present.sum(axis=1)))

    def regression(self, x: Regressors, future: bool = False) -> Floats:
        """The regressors' and the constant's share of each row; NaN for a failed series."""
        lengths = np.diff(x.offsets)
        slopes = np.nan_to_num(self.coefficients[:, sum(self.plan.widths) :])
        total = np.repeat(np.where(self.status == OK, 0, np.nan), lengths)
        with np.errstate(invalid="ignore"):
            for at in range(len(x.names)):
                total += x.values[:, at] * np.repeat(slopes[:, at], lengths)
        if self.has_constant.any():
            skipped, linear = self.y.lengths * future, self.plan.like_forecast
            constants = history.constant_regressors(self.orders, linear, skipped, x.offsets)
            total += constants * np.repeat(slopes[:, -1], lengths)
        return total

    def regression_residuals(self) -> Floats:
        """The series less the regression: what the ARIMA part models."""
        return self.y.values - self.regression(self.x)

    def filter(self, steps: int = 0, lead: int = history.RESIDUALS) -> Filtered:
        """See `history.filter_each`."""
        errors, arma, offsets = self.regression_residuals(), self.arma(), self.y.offsets
        centred = self.outcomes[:, CENTRED] == 1

        def run(start: int, stop: int) -> tuple[Floats, ...]:
            return history.filter_each(
                errors[offsets[start] : offsets[stop]],
                offsets[start : stop + 1] - offsets[start],
                self.orders[start:stop],
                arma.values,
                arma.offsets[start : stop + 1],
                centred[start:stop],
                steps,
                lead,
            )

        p, q, P, Q, d, D, period = self.orders.T
        cells = np.maximum(p + d + (P + D) * period, q + Q * period) ** 2 + 50
        seconds = _SECONDS_PER_ROW_AND_CELL * (self.y.lengths + steps) * cells
        parts = run_in_chunks(run, seconds, "Filtering")
        return Filtered(*map(np.concatenate, zip(*parts, strict=True)))

    def inverse_roots(self, series: int) -> dict[str, NDArray[np.complex128]]:
        """Those of a series' AR and MA polynomials. A sound model has all in the unit circle."""
        parts = np.split(self.arma()[series], np.cumsum(self.orders[series, :3]))
        period, roots = self.plan.period, {}
        turns = np.exp(2j * np.pi * np.arange(period) / period)
        for name, sign, pair in (("AR", -1, parts[::2]), ("MA", 1, parts[1::2])):
            near, far = (np.roots([1, *(sign * c)]).astype(complex) for c in pair)
            roots[name] = np.append(near[near != 0], np.outer(far[far != 0] ** (1 / period), turns))
        return roots

    def labels(self) -> pl.Series:
        return tables.labels(self)

    def innovations(self) -> Floats:
        """One-step errors, each shrunk to the shocks' variance, as in R."""
        residuals = self.filter().values
        if not self.conditional.any():
            return residuals
        arma, least = self.arma(), self.plan.least_conditioned
        shocks = history.conditional_residuals(
            self.regression_residuals(),
            self.y.offsets,
            self.orders,
            arma.values,
            arma.offsets,
            least,
        )
        return np.where(self.y.spread(self.conditional), shocks, residuals)

    def fitted(self) -> Floats:
        return self.y.values - self.innovations()

    def fitted_ahead(self, steps: int) -> Floats:
        """Each value's forecast from so many rows before it; NaN while the filter starts."""
        return self.filter(lead=steps).values + self.regression(self.x)

    def interpolated(self) -> Floats:
        """The series, with each null after the first observation estimated from all the rest."""
        estimates = self.filter(lead=history.SMOOTHED).values + self.regression(self.x)
        return np.where(np.isnan(self.y.values), estimates, self.y.values)

    def innovation_variance(self) -> Floats:
        return self.sigma2

    def future_regressors(self, horizon: Horizon) -> Regressors:
        offsets = np.arange(len(self.y) + 1) * horizon.steps
        if self.source is None or isinstance(self.source, Regressors):
            return self.source or Regressors.none(offsets)
        needed = ~self.left_out & (self.status == OK)[:, None]
        return Regressors.of(self.source.future(horizon, needed), offsets, self.x.names, ~needed)

    def forecast(self, horizon: Horizon) -> Normal:
        """As in R, the variance leaves out the uncertainty of the coefficients."""
        future = self.future_regressors(horizon)
        _, _, mean, variance = self.filter(horizon.steps)
        mean += self.regression(future, future=True).reshape(mean.shape)
        return Normal(mean, np.where(np.isnan(mean), np.nan, variance * self.sigma2[:, None]))

    def extra_draws(self) -> Ints:
        facts = survey(self.y.with_values(self.regression_residuals()))
        return np.where(facts.observed > 0, self.y.offsets[1:] - facts.stop, 0)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        width = extra.shape[1]
        # The shocks of trailing nulls come just before the future's.
        source = (np.arange(width) - width + self.extra_draws()[:, None])[:, :, None]
        earlier = np.where(source < 0, 0, np.take_along_axis(extra, source.clip(0), axis=1))
        response = self.respond(np.concatenate([earlier, innovations], axis=1))
        return self.forecast(horizon).mu[:, :, None] + response[:, width:]

    def respond(self, shocks: Floats) -> Floats:
        """What shocks of shape (series, steps, paths) add to a path."""
        arma = self.arma()
        return history.respond(
            np.require(shocks, float, ["C", "W"]), self.orders, arma.values, arma.offsets
        )

    def glance(self) -> Mapping[str, Floats]:
        parameters = self.outcomes[:, ESTIMATED] + 1.0
        with np.errstate(divide="ignore", invalid="ignore"):
            aicc, aic, bic = criteria(self.log_likelihood, parameters, self.counted)
        if not self.plan.match_r:
            aicc = np.where(self.counted <= parameters + 1, np.inf, aicc)
        return {
            "sigma2": self.sigma2,
            "log_lik": self.log_likelihood,
            "AIC": aic,
            "AICc": np.where(np.isfinite(aic), aicc, aic),
            "BIC": bic,
        }

    def tidy(self) -> pl.DataFrame:
        return tables.coefficients(self)

    def report(self, series: int) -> str:
        return tables.report(self.take(np.array([series])))

    def refit(
        self, y: Panel, context: Context, *, reestimate: bool, reinitialise: bool
    ) -> "ArimaFit":
        if self.source is None or isinstance(self.source, Regressors):
            return self.refit_with(y, Regressors.none(y.offsets), reestimate)
        design = self.source.on(y, context)
        x = Regressors.of(design.matrix(), y.offsets, self.x.names, self.left_out)
        return replace(self.refit_with(y, x, reestimate), source=design)

    def refit_with(self, y: Panel, x: Regressors, reestimate: bool) -> "ArimaFit":
        held, rows = self.fixed if reestimate else self.coefficients, np.arange(len(y))
        ends = rows + (self.status == OK)
        scopes = scopes_of(self.orders[:, 4], self.orders[:, 5], self.orders[:, :4], rows, ends)
        candidates, whole = self.outcomes[:, :5].copy(), self.covariance.ndim == 3
        task = Task(y, x, candidates, scopes, held, self.plan._replace(trace=False), None, whole)
        fit = ArimaFit.of(task, task.run())
        return replace(
            fit,
            status=np.where(self.status == OK, fit.status, self.status),
            fixed=self.fixed,
            covariance=fit.covariance if reestimate else self.covariance,
            left_out=self.left_out,
        )
