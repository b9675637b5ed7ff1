"""Fitted ARIMA models."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_row, per_series, record, shared
from pyfable.core.status import NO_DATA, NOT_ESTIMABLE, OK, REASONS, TOO_SHORT
from pyfable.models.arima import report as tables
from pyfable.models.arima.kernels import history
from pyfable.models.arima.kernels.moves import CONSTANT
from pyfable.models.arima.kernels.search import Results
from pyfable.models.arima.plan import (
    COLLINEAR,
    MAX_DIFFERENCES,
    MAX_LAG,
    NO_STABLE_MODEL,
    NOT_STATIONARY,
    ORDERS_TOO_HIGH,
    Search,
)
from pyfable.models.arima.task import INFINITE_REGRESSOR, Regressors, Task, scopes_of
from pyfable.models.contract import InnovationsFit, Update
from pyfable.models.design import Design
from pyfable.numerics.criteria import information_criteria
from pyfable.numerics.extents import extents_of

_SECONDS_PER_ROW_AND_CELL = 5e-10


class Filtered(NamedTuple):
    values: Floats
    squares: Floats  # of the residuals that start the filter, and of the others
    mean: Floats
    variance: Floats


@record("arima.fit")
class ArimaFit(InnovationsFit):
    """A regression, perhaps on nothing, whose errors are ARIMA."""

    x: Regressors = per_row()
    search: Search = shared()
    arma_orders: Ints = per_series(4)  # p, q, P and Q
    d: Ints = per_series()
    D: Ints = per_series()
    has_constant: Bools = per_series()
    # Those in the likelihood: complete rows, less the ones lost to differencing.
    observations: Ints = per_series()
    estimated: Ints = per_series()  # how many coefficients
    conditional: Bools = per_series()  # whether they are by conditional sums of squares
    converged: Bools = per_series()
    centred: Bools = per_series()  # whether the filter starts from the series' own level
    # In the search's layout, NaN where a series' model has no such term.
    coefficients: Floats = per_series("width")
    fixed: Floats = per_series("width")
    covariance: Floats = per_series("width")  # only its diagonal, unless the task kept it all
    log_likelihood: Floats = per_series()
    sigma2: Floats = per_series()
    # Regressors that are redundant in a series, and so are fixed at zero.
    left_out: Bools = per_series("regressors")
    # Where future regressors come from: a formula's design, or a matrix that was given.
    source: Design | Regressors | None = per_row(default=None)

    @classmethod
    def of(cls, task: Task, results: Results) -> Self:
        outcomes, count = results.outcomes, len(task.y)
        fit = cls(
            y=task.y,
            status=outcomes["status"].copy(),
            x=task.x,
            search=task.search,
            arma_orders=outcomes["choice"][:, :CONSTANT].copy(),
            d=task.scopes["d"].copy(),
            D=task.scopes["D"].copy(),
            has_constant=outcomes["choice"][:, CONSTANT] == 1,
            observations=outcomes["observations"].copy(),
            estimated=outcomes["estimated"].copy(),
            conditional=outcomes["conditional"].copy(),
            centred=outcomes["centred"].copy(),
            converged=outcomes["converged"].copy(),
            coefficients=results.coefficients,
            fixed=np.broadcast_to(task.fixed, results.coefficients.shape),
            covariance=results.covariance,
            log_likelihood=results.log_likelihood,
            sigma2=np.zeros(count),
            left_out=np.zeros((count, len(task.x.names)), np.bool_),
        )
        squares = fit.filter().squares.sum(axis=1)
        if fit.conditional.any():
            squares = np.where(fit.conditional, fit.y.sums(fit.innovations() ** 2), squares)
        sigma2 = np.where(fit.log_likelihood == np.inf, 0, squares / fit.freedom)
        status = np.where((fit.status == OK) & ~np.isfinite(sigma2), NOT_ESTIMABLE, fit.status)
        return replace(fit, status=status, sigma2=np.where(status == OK, sigma2, np.nan))

    def is_consistent(self) -> bool:
        widths = self.search.widths
        regressors = len(self.x.names)
        fitted = self.status == OK
        blocks = np.split(~np.isnan(self.coefficients), np.cumsum(widths), axis=1)[: len(widths)]
        present = np.column_stack([block.sum(axis=1) for block in blocks])
        return (
            self.coefficients.shape[1] == sum(widths) + regressors + 1
            and self.x.values.shape[1] == self.left_out.shape[1] == regressors
            and within(self.arma_orders, 0, widths)
            and within([self.d, self.D], 0, MAX_DIFFERENCES)
            and within(self._highest_lag, 0, MAX_LAG)
            and within(present, 0, self.arma_orders)
            and np.array_equal(present[fitted], self.arma_orders[fitted])
            and (self.source.width if isinstance(self.source, Design) else 0) == regressors
        )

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
            NO_STABLE_MODEL: "every model tried meets a root near the unit circle; give a single "
            "model, with its constant, to accept one",
            NOT_STATIONARY: "the fixed or starting AR coefficients are not stationary",
        }

    @cached_property
    def orders(self) -> Ints:
        """For each series p, q, P, Q, d, D and the period, as the kernels read them."""
        period = np.full(len(self.y), self.search.period)
        return np.column_stack([self.arma_orders, self.d, self.D, period])

    @property
    def _highest_lag(self) -> Ints:
        (p, q, P, Q), period = self.arma_orders.T, self.search.period
        return np.maximum(p + self.d + (P + self.D) * period, q + Q * period)

    @property
    def counted(self) -> Ints:
        """The observations as the variance and the criteria count them. fable includes nulls."""
        if not self.search.like_forecast and self.matches_r("arima.null_count"):
            return self.y.lengths - self.d - self.D * self.search.period
        return self.observations

    @property
    def freedom(self) -> Ints:
        return np.maximum(self.counted - self.estimated, 1)

    def arma(self) -> Panel:
        """Each series' own ARMA coefficients."""
        block = self.coefficients[:, : sum(self.search.widths)]
        present = ~np.isnan(block)
        return Panel(block[present], offsets_from(present.sum(axis=1)))

    def regression(self, x: Regressors, future: bool = False) -> Floats:
        """The regressors' and the constant's share of each row; NaN for a failed series."""
        lengths = np.diff(x.offsets)
        slopes = np.nan_to_num(self.coefficients[:, sum(self.search.widths) :])
        total = np.repeat(np.where(self.status == OK, 0, np.nan), lengths)
        with np.errstate(invalid="ignore"):
            for at in range(len(x.names)):
                total += x.values[:, at] * np.repeat(slopes[:, at], lengths)
        if self.has_constant.any():
            skipped, linear = self.y.lengths * future, self.search.like_forecast
            constants = history.constant_regressors(self.orders, linear, skipped, x.offsets)
            total += constants * np.repeat(slopes[:, -1], lengths)
        return total

    def regression_residuals(self) -> Floats:
        """The series less the regression: what the ARIMA part models."""
        return self.y.values - self.regression(self.x)

    def filter(self, steps: int = 0, lead: int = history.RESIDUALS) -> Filtered:
        """See `history.filter_each`."""
        errors = self.regression_residuals()
        arma = self.arma()
        offsets = self.y.offsets
        orders = self.orders

        def run(start: int, stop: int) -> tuple[Floats, ...]:
            return history.filter_each(
                errors[offsets[start] : offsets[stop]],
                offsets[start : stop + 1] - offsets[start],
                orders[start:stop],
                arma.values,
                arma.offsets[start : stop + 1],
                self.centred[start:stop],
                steps,
                lead,
            )

        cells = self._highest_lag**2 + 50
        seconds = _SECONDS_PER_ROW_AND_CELL * (self.y.lengths + steps) * cells
        parts = run_in_chunks(run, seconds, "Filtering")
        return Filtered(*map(np.concatenate, zip(*parts, strict=True)))

    def inverse_roots(self, series: int) -> dict[str, NDArray[np.complex128]]:
        """Those of a series' AR and MA polynomials. A sound model has all in the unit circle."""
        parts = np.split(self.arma()[series], np.cumsum(self.arma_orders[series, :3]))
        period, roots = self.search.period, {}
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
        arma, least = self.arma(), self.search.least_conditioned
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
        extents = extents_of(self.y.with_values(self.regression_residuals()))
        return np.where(extents.observed > 0, self.y.offsets[1:] - extents.stop, 0)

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
        deviance = -2 * self.log_likelihood
        past_pole = self.matches_r("arima.aicc")
        criteria = information_criteria(deviance, self.estimated + 1.0, self.counted, past_pole)
        # A perfect fit is the best there is, however few its observations.
        criteria["AICc"] = np.where(np.isfinite(deviance), criteria["AICc"], deviance)
        return {"sigma2": self.sigma2, "log_lik": self.log_likelihood, **criteria}

    def tidy(self) -> pl.DataFrame:
        return tables.coefficients(self)

    def report(self) -> str:
        return tables.report(self)

    def refit(self, y: Panel, context: Context, update: Update) -> "ArimaFit":
        design, x = None, Regressors.none(y.offsets)
        if isinstance(self.source, Design):
            design = self.source.on(y, context)
            x = Regressors.of(design.matrix(), y.offsets, self.x.names, self.left_out)
        fit = replace(self.refit_with(y, x, update is Update.REESTIMATE), source=design)
        if update is not Update.EXTEND:
            return fit
        # The coefficients took their degrees of freedom from these same observations.
        extended = replace(fit, estimated=self.estimated)
        return replace(extended, sigma2=fit.sigma2 * fit.freedom / extended.freedom)

    def _task(self, y: Panel, x: Regressors, held: Floats) -> Task:
        """Each series' own model, with the coefficients that are `held`."""
        rows = np.arange(len(y))
        ends = rows + (self.status == OK)
        scopes = scopes_of(self.d, self.D, self.arma_orders, rows, ends)
        candidates = np.column_stack([self.arma_orders, self.has_constant])
        return Task(y, x, candidates, scopes, held, self.search, None, self.covariance.ndim == 3)

    def reestimated(self) -> Results:
        """The bare estimates of the same models from the same data, with only their variances."""
        return self._task(self.y, self.x, self.fixed)._replace(keep_covariance=False).run()

    def refit_with(self, y: Panel, x: Regressors, reestimate: bool) -> "ArimaFit":
        task = self._task(y, x, self.fixed if reestimate else self.coefficients)
        fit = ArimaFit.of(task, task.run())
        return replace(
            fit,
            status=self.keeping_failures(fit.status),
            fixed=self.fixed,
            covariance=fit.covariance if reestimate else self.covariance,
            left_out=self.left_out,
        )
