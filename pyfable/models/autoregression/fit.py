"""Fitted autoregressions."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, listing
from pyfable.core.memory import require_memory
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_row, per_series, record, shared
from pyfable.core.status import OK
from pyfable.models.autoregression import report as tables
from pyfable.models.autoregression.estimate import FAILURES, Systems, criteria_of, is_exact
from pyfable.models.autoregression.kernels import recursion
from pyfable.models.autoregression.kernels.estimate import ESTIMATED, MEASURES, ROWS
from pyfable.models.contract import EXTRA_STREAM, PATH_STREAM, InnovationsFit, Update
from pyfable.models.design import Design
from pyfable.models.design.columns import future_columns, past_columns
from pyfable.models.few_cycles import variance_ratios
from pyfable.numerics.draws import draw_normal, draw_uniform, series_seeds
from pyfable.numerics.extents import extents_of

ENOUGH_ROWS_PER_COEFFICIENT = 3
_SECONDS_PER_CELL = 2e-9
_DRAWS_AT_ONCE = 4_000_000


def response_names(y: Panel, context: Context) -> tuple[str, ...]:
    """The responses of each system, from the last key. Every system must have all, on one span."""
    column = context.key_table.to_series(-1).cast(pl.String)
    names = column.unique(maintain_order=True)
    count = names.len()
    expected = names.gather(np.arange(len(y)) % names.len())
    if (
        len(y) % count
        or not column.equals(expected)
        or np.ptp(y.lengths.reshape(-1, count), 1).any()
    ):
        raise bad_call(f"VAR needs the same rows for each of its responses, {listing(names)}.")
    return tuple(names)


@record("autoregression.fit")
class AutoregressionFit(InnovationsFit):
    """Each series holds its whole system, so that it still forecasts when it is taken alone."""

    as_var: bool = shared()  # VAR's conventions, rather than AR's
    names: tuple[str, ...] = shared()  # of the responses
    responses: tuple[Panel, ...] = per_row()
    design: Design | None = per_row()
    position: Ints = per_series()  # among the responses
    identity: Ints = per_series()  # of the system, which seeds its paths
    order: Ints = per_series()
    has_constant: Bools = per_series()
    # Columns are the constant, the regressors and the lags; NaN where a model has no such term.
    coefficients: Floats = per_series("columns", "responses")
    fixed: Floats = per_series("columns")
    variances: Floats = per_series("columns")  # of the coefficients, over that of the errors
    covariance: Floats = per_series("responses", "responses")
    measures: Floats = per_series(MEASURES)

    @classmethod
    def of(
        cls,
        systems: Systems,
        choice: tuple[Ints, Ints, Bools],
        as_var: bool = False,
        names: tuple[str, ...] = ("y",),
        design: Design | None = None,
        identity: Ints | None = None,
    ) -> Self:
        """Estimate the models that a choice gives as statuses, orders and constants."""
        status, found = systems.estimate(*choice)
        series = np.arange(len(systems.y))
        # AR divides by the rows, and VAR by their degrees of freedom.
        divisor = found.measures[:, ROWS] - as_var * found.measures[:, ESTIMATED]
        return cls(
            y=systems.y,
            status=status,
            as_var=as_var,
            names=names,
            responses=systems.responses,
            design=design,
            position=series % systems.count,
            identity=0 * series if identity is None else identity,
            order=choice[1],
            has_constant=choice[2],
            coefficients=found.coefficients,
            fixed=systems.fixed[:, :, 0],
            variances=found.variances,
            covariance=found.products / np.where(status == OK, divisor, np.nan)[:, None, None],
            measures=found.measures,
        )

    @classmethod
    def given(cls, y: Panel, coefficients: Floats, variance: float) -> Self:
        """One series' model from a constant and lags' coefficients that were found otherwise."""
        systems = Systems(y, 1, past_columns(None, y), coefficients[None, :, None])
        choice = np.array([OK]), np.array([coefficients.size - 1]), np.array([True])
        fit = cls.of(systems, choice)
        return replace(fit, status=choice[0], covariance=np.full((1, 1, 1), variance))

    @property
    def first_lag(self) -> int:
        return 1 + (0 if self.design is None else self.design.width)

    def is_consistent(self) -> bool:
        _, width, count = self.coefficients.shape
        return (
            0 < count == len(self.names) == len(self.responses)
            and within(self.position, 0, count - 1)
            and within(self.order, 0, (width - self.first_lag) // count)
        )

    @property
    def reasons(self) -> Mapping[int, str]:
        return FAILURES

    def labels(self) -> pl.Series:
        mean = pl.Series(["", " w/ mean"]).gather(self.has_constant.astype(np.int64))
        return (
            ("VAR(" if self.as_var else "AR(") + pl.Series(self.order).cast(pl.String) + ")" + mean
        )

    def _equations(self, start: int = 0, stop: int | None = None) -> recursion.Equations:
        own = slice(start, stop)
        orders = np.where(self.status == OK, self.order, -1)
        coefficients = np.nan_to_num(self.coefficients[own])
        return recursion.Equations(
            coefficients, orders[own], self.position[own].copy(), self.first_lag
        )

    @cached_property
    def _past(self) -> tuple[Floats, Floats]:
        return np.stack([one.values for one in self.responses]), past_columns(self.design, self.y)

    def _predictions(self) -> Floats:
        out = np.full((2, self.y.values.size), np.nan)
        recursion.predict(self._equations(), *self._past, self.y.offsets, out)
        return np.where(np.isinf(out), np.nan, out)

    def fitted(self) -> Floats:
        return self._predictions()[0]

    def regression_residuals(self) -> Floats:
        return self.y.values - self._predictions()[1]

    def innovation_variance(self) -> Floats:
        return self.covariance[np.arange(len(self.y)), self.position, self.position]

    def forecast(self, horizon: Horizon) -> Normal:
        """As in R, the variance leaves out the coefficients' uncertainty, unless rows are few."""
        count, steps = len(self.y), horizon.steps
        future = future_columns(self.design, horizon, self.status == OK)
        out = np.full((2, count, steps), np.nan)
        responses, regressors = self._past

        def forecast_chunk(start: int, stop: int) -> None:
            own = np.full((2, stop - start, steps), np.nan)
            recursion.forecast(
                self._equations(start, stop),
                self.covariance[start:stop].copy(),
                responses,
                regressors,
                self.y.offsets[start : stop + 1],
                future[:, start * steps : stop * steps].copy(),
                own,
            )
            out[:, start:stop] = own

        cells = steps * len(self.names) ** 3 * (self.order + 1.0) ** 2
        run_in_chunks(forecast_chunk, cells * _SECONDS_PER_CELL, "Forecasting")
        return Normal(
            out[0], np.where(np.isnan(out[0]), np.nan, out[1] * self._allowance()[:, None])
        )

    def _allowance(self) -> Floats:
        """What variances are multiplied by. Coefficients take up noise just as seasons do."""
        rows, estimated = self.measures[:, ROWS], self.measures[:, ESTIMATED]
        ratios = variance_ratios(rows, estimated, not self.as_var, ENOUGH_ROWS_PER_COEFFICIENT)
        if (ratios > 1).any() and self.matches_r("autoregression.few_rows"):
            return np.ones(len(self.y))
        return ratios

    # Sample paths

    def respond(self, shocks: Floats) -> Floats:
        """What shocks of shape (series, steps, response, paths) add to each series' own paths."""
        effects = np.array(shocks, np.float64, order="C")
        recursion.respond(self._equations(), effects)
        return effects[np.arange(len(self.y)), :, self.position]

    def covariance_roots(self) -> Floats:
        """Lower Cholesky factors, with a zero column for a response that has no error."""
        left, roots = self.covariance.copy(), np.zeros_like(self.covariance)
        for k in range(len(self.names)):
            pivot = np.where(left[:, k, k] <= 0, np.inf, left[:, k, k])
            roots[:, k:, k] = left[:, k:, k] / np.sqrt(pivot)[:, None]
            left -= roots[:, :, k, None] * roots[:, None, :, k]
        return roots

    def _trailing_nulls(self) -> Ints:
        """How many each response has, as (series, response)."""
        stops = np.column_stack([extents_of(one).stop for one in self.responses])
        return (self.y.offsets[1:, None] - stops) * (self.status == OK)[:, None]

    def extra_draws(self) -> Ints:
        return self._trailing_nulls().max(axis=1)

    def _paths(self, shocks: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """Extra shocks go backwards from the end of the data, wherever a response is missing."""
        width = extra.shape[1]
        missing = np.arange(width)[:, None] < self._trailing_nulls()[:, None]
        earlier = np.where(missing[..., None], extra, 0)[:, ::-1]
        effects = self.respond(np.concatenate([earlier, shocks], axis=1))
        effects *= np.sqrt(self._allowance())[:, None, None]
        return self.forecast(horizon).mu[:, :, None] + effects[:, width:]

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        if len(self.names) > 1:  # one response's innovations cannot drive a system
            return self.sample(replace(horizon, times=innovations.shape[2]))
        return self._paths(innovations[:, :, None], extra[:, :, None], horizon)

    def sample(self, horizon: Horizon) -> Floats:
        if len(self.names) == 1:
            return super().sample(horizon)
        # Each series draws for its whole system, so few of them go at a time.
        cells = (
            (horizon.steps + self.extra_draws().max(initial=0)) * horizon.times * len(self.names)
        )
        require_memory(32.0 * cells, "Simulating this system", "lower `times` or the horizon.")
        count = min(max(math.ceil(len(self.y) * cells / _DRAWS_AT_ONCE), 1), max(len(self.y), 1))
        batches = np.array_split(np.arange(len(self.y)), count)
        return np.concatenate(
            [self.take(own)._sample_jointly(horizon.take(own)) for own in batches]
        )

    def _sample_jointly(self, horizon: Horizon) -> Floats:
        shocks = self._joint_draws(horizon, horizon.steps, PATH_STREAM)
        extra = self._joint_draws(horizon, int(self.extra_draws().max(initial=0)), EXTRA_STREAM)
        return self._paths(shocks, extra, horizon)

    def _joint_draws(self, horizon: Horizon, steps: int, stream: int) -> Floats:
        """Shocks for every response, which are the same for all the series of a system."""
        series, count, times = len(self.y), len(self.names), horizon.times
        seeds = series_seeds(self.identity, series, horizon.seed, stream)
        if not horizon.bootstrap:
            draws = np.empty((series, steps * count * times))
            draw_normal(seeds, np.ones(series), draws)
            return self.covariance_roots()[:, None] @ draws.reshape(series, steps, count, times)
        errors = np.column_stack(
            [
                replace(self, y=one, position=np.full(series, k)).innovations()
                for k, one in enumerate(self.responses)
            ]
        )
        complete = ~np.isnan(errors.sum(axis=1))
        errors[~complete] = np.nan
        errors -= np.column_stack([self.y.spread(self.y.means(column)) for column in errors.T])
        sizes = self.y.sums(complete).astype(np.int64)
        uniform = np.empty((series, steps * times))
        draw_uniform(seeds, uniform)
        picks = (np.cumsum(sizes) - sizes)[:, None] + (uniform * sizes[:, None]).astype(np.int64)
        pool = np.vstack([errors[complete], np.full(count, np.nan)])
        return pool[picks].reshape(series, steps, times, count).swapaxes(2, 3)

    # Summaries

    def glance(self) -> Mapping[str, Floats]:
        past_pole = self.matches_r("autoregression.short_series")
        exact = is_exact(self.measures)
        criteria = criteria_of(
            self.measures, self.order, self.y, len(self.names), self.as_var, past_pole
        )
        summary = {"sigma2": self.innovation_variance()} | {
            name: np.where(exact, np.inf if name == "log_lik" else -np.inf, values)
            for name, values in criteria.items()
        }
        return summary if self.as_var else summary | {"dof": self.freedom}

    @property
    def freedom(self) -> Floats:
        """That of the coefficients' tests. AR counts the rows that its lags use up."""
        if self.as_var:
            return self.measures[:, ROWS] - self.measures[:, ESTIMATED]
        return self.y.counts(self.y.values) - np.sum(~np.isnan(self.coefficients[:, :, 0]), axis=1)

    def tidy(self) -> pl.DataFrame:
        return tables.coefficients(self)

    def report(self) -> str:
        return tables.report(self)

    def refit(self, y: Panel, context: Context, update: Update) -> "AutoregressionFit":
        count = len(self.names)
        if count > 1 and response_names(y, context) != self.names:
            raise bad_call(
                f"New data for this VAR must have all its responses, {listing(self.names)}.",
                "filter on `.response` afterwards.",
            )
        design = None if self.design is None else self.design.on(y, context)
        reestimate = update is Update.REESTIMATE
        held = np.repeat(self.fixed[:, :, None], count, 2) if reestimate else self.coefficients
        systems = Systems(y, count, past_columns(design, y), held)
        choice = self.status, self.order, self.has_constant
        fit = self.of(systems, choice, self.as_var, self.names, design, self.identity)
        if reestimate:
            return fit
        fit = replace(fit, fixed=self.fixed, variances=self.variances)
        if update is not Update.EXTEND:
            return fit
        # The coefficients took their degrees of freedom from these same rows.
        measures, estimated = fit.measures.copy(), self.measures[:, ESTIMATED]
        measures[:, ESTIMATED], rows = estimated, measures[:, ROWS]
        spare = rows - self.as_var * estimated
        scale = rows / np.where(spare > 0, spare, np.nan)
        return replace(fit, measures=measures, covariance=fit.covariance * scale[:, None, None])
