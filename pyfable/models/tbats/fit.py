"""Fitted TBATS and BATS models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, ranges, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution, Gathered
from pyfable.core.distributions.derived import BackTransformed
from pyfable.core.distributions.parametric import Normal
from pyfable.core.panel import Panel
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import NO_DATA, NOT_ESTIMABLE, NOT_POSITIVE, OK, REASONS, TOO_SHORT
from pyfable.models.contract import Components, InnovationsFit, Update
from pyfable.models.later_start import LaterStart
from pyfable.models.tbats import report as tables
from pyfable.models.tbats.estimate import Estimates, Filtered, filtered, regressed_seeds
from pyfable.models.tbats.forms import Forms
from pyfable.models.tbats.kernels.replay import simulate_each
from pyfable.models.tbats.layout import (
    AR_ORDER,
    BOX_COX,
    GAMMAS,
    HARMONICS,
    LAMBDA,
    LEVEL,
    MAX_HARMONICS,
    MAX_LAGS,
    SLOPE,
    TREND,
)
from pyfable.models.tbats.plan import Plan
from pyfable.models.tbats.scale import Scale
from pyfable.numerics.criteria import information_criteria
from pyfable.numerics.extents import extents_of

# A level, its smoothing parameter and one to spare.
FEWEST_OBSERVATIONS = 3


@record("tbats.fit")
class TbatsFit(InnovationsFit):
    plan: Plan = shared()
    season_names: tuple[str, ...] = shared()
    form: Ints = per_series("form")
    parameters: Floats = per_series("parameters")
    # The states before the first observation, and after the last.
    seed_states: Floats = per_series("states")
    final: Floats = per_series("states")
    # What a series of extraordinary size is divided by before its transformation; otherwise 1.
    unit: Floats = per_series()
    sigma2: Floats = per_series()
    converged: Bools = per_series()

    @classmethod
    def of(
        cls, y: Panel, plan: Plan, names: tuple[str, ...], found: Estimates, unit: Floats
    ) -> Self:
        """`found` holds estimates for the data over `unit`."""
        extents, transformed = extents_of(y), found.forms[:, BOX_COX] > 0
        status = np.where(found.aic < np.inf, OK, NOT_ESTIMABLE)
        status[(status != OK) & (extents.observed <= Forms(found.forms, plan.seasons).sizes)] = (
            TOO_SHORT
        )
        status[transformed & (extents.lowest <= 0)] = NOT_POSITIVE
        status[extents.observed == 0] = NO_DATA
        seeds = found.seeds * np.where(transformed, 1, unit)[:, None]
        fit = cls(
            y=y,
            status=status,
            plan=plan,
            season_names=names,
            form=found.forms,
            parameters=found.parameters,
            seed_states=np.where(status[:, None] == OK, seeds, np.nan),
            final=seeds,
            unit=np.where(transformed, unit, 1),
            sigma2=np.zeros(len(y)),
            converged=found.converged,
        )
        run = fit._filtered(extents.first, extents.stop)
        errors = fit._in_rows(run.innovations, extents.first, extents.stop)
        with np.errstate(over="ignore"):
            sigma2 = y.means(errors**2)
        fit = replace(fit, final=run.final, sigma2=sigma2)
        return fit.failing(~np.isfinite(sigma2 + run.final.sum(axis=1)), NOT_ESTIMABLE)

    def failing(self, series: Bools, status: int) -> Self:
        """The fit with more series failed. Those that already have keep their reasons."""
        statuses = np.where(series & (self.status == OK), status, self.status)
        blank = np.where(statuses == OK, 0, np.nan)
        return replace(
            self,
            status=statuses,
            seed_states=self.seed_states + blank[:, None],
            final=self.final + blank[:, None],
            sigma2=self.sigma2 + blank,
        )

    def is_consistent(self) -> bool:
        seasons = len(self.plan.periods)
        return (
            self.form.shape[1] == HARMONICS + seasons
            and self.parameters.shape[1] == GAMMAS + 2 * seasons
            and len(self.season_names) == seasons
            and within(self.form[:, :AR_ORDER], 0, 1)
            and within(self.form[:, AR_ORDER:HARMONICS], 0, MAX_LAGS)
            and within(self.form[:, HARMONICS:], 0, 1 if self.plan.indexed else MAX_HARMONICS)
            and self.seed_states.shape[1] >= self.forms.width
        )

    @property
    def forms(self) -> Forms:
        return Forms(self.form, self.plan.seasons)

    @property
    def reasons(self) -> Mapping[int, str]:
        return {
            **REASONS,
            TOO_SHORT: "too few observations: the model needs more than it has parameters and "
            "seed states, and at least three",
            NOT_POSITIVE: "the model's Box-Cox transformation needs strictly positive data",
            NOT_ESTIMABLE: "no admissible parameters gave a finite fit",
        }

    # The past

    def _values(self, y: Panel) -> Floats:
        return y.values if np.all(self.unit == 1) else y.values / y.spread(self.unit)

    def _filtered(self, first: Ints, stop: Ints, with_history: bool = False) -> Filtered:
        spans, values = np.column_stack([first, stop]), self._values(self.y)
        return filtered(values, spans, self.forms, self.parameters, self.seed_states, with_history)

    def _in_rows(self, values: Floats, first: Ints, stop: Ints) -> Floats:
        rows = np.full((self.y.values.size, *values.shape[1:]), np.nan)
        rows[ranges(first, stop - first)] = values
        return rows

    def past(self, with_history: bool = False) -> Filtered:
        """On the models' own scales, laid out like ``y.values``."""
        span = extents_of(self.y).first, self.y.offsets[1:]
        fitted, innovations, final, history = self._filtered(*span, with_history)
        history = self._in_rows(history, *span) if with_history else history
        return Filtered(
            self._in_rows(fitted, *span), self._in_rows(innovations, *span), final, history
        )

    def fitted(self) -> Floats:
        scale = Scale(self.y.spread(self.parameters[:, LAMBDA]), self.y.spread(self.unit))
        return scale.inverse(self.past().fitted)

    def innovations(self) -> Floats:
        return self.past().innovations

    def innovation_variance(self) -> Floats:
        return self.sigma2

    @np.errstate(divide="ignore", invalid="ignore")
    def deviance(self) -> Floats:
        """R's `likelihood`: minus twice the log-likelihood, less its constants."""
        observed = self.y.counts(self.y.values)
        power = self.parameters[:, LAMBDA]
        jacobian = (power - 1) * self.y.sums(np.log(self._values(self.y)))
        jacobian = np.where(np.isnan(power), 0, jacobian - observed * np.log(self.unit))
        return observed * np.log(observed * self.sigma2) - 2 * jacobian

    # The future

    def extra_draws(self) -> Ints:
        return self.trailing_nulls()

    def paths(self, innovations: Floats, extra: Floats) -> Floats:
        """`simulate` on the models' own scales."""
        return self._run_on(self.final, self.extra_draws(), innovations, extra)

    def _run_on(self, states: Floats, skipped: Ints, innovations: Floats, extra: Floats) -> Floats:
        arrays = (np.require(one, np.float64, ("C", "W")) for one in (innovations, extra))
        return simulate_each(
            self.form, self.parameters, self.plan.seasons, states, skipped, *arrays
        )

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        scale = Scale(self.parameters[:, LAMBDA, None, None], self.unit[:, None, None])
        return scale.inverse(self.paths(innovations, extra))

    def moments(self, steps: int) -> Normal:
        """The forecast on the models' own scales."""
        skipped = self.extra_draws()
        calm = np.zeros((len(self.y), int(skipped.max(initial=0)) + steps, 1))
        mean = self.paths(calm[:, :steps], calm)[:, :, 0]
        ratios = self._variance_ratios(calm.shape[1])
        ratios = np.take_along_axis(ratios, skipped[:, None] + np.arange(steps), axis=1)
        with np.errstate(over="ignore", invalid="ignore"):
            return Normal(mean, ratios * self.sigma2[:, None])

    @np.errstate(over="ignore")
    def _variance_ratios(self, steps: int) -> Floats:
        """Each step's variance over the first's."""
        calm, none = np.zeros((len(self.y), steps - 1, 1)), np.zeros(len(self.y), np.int64)
        effects = self._run_on(self._gains(), none, calm, calm)[:, :, 0]
        return np.cumsum(np.column_stack([none + 1, effects**2]), axis=1)

    def _gains(self) -> Floats:
        """How an innovation of one moves the states: as an observation of one does, from rest."""
        forms, count = self.forms, len(self.y)
        linear, spans = self.parameters.copy(), np.tile([0, 1], (count, 1))
        linear[:, LAMBDA] = np.nan
        gains = filtered(np.ones(1), spans, forms, linear, np.zeros(self.seed_states.shape)).final
        if self.matches_r("tbats.slope_variance"):
            # R leaves beta out, so that every seasonal gain moves up to the state before its own.
            slipped = (forms.is_trigonometric & (self.form[:, TREND] > 0))[:, None]
            last = SLOPE + forms.season_sizes.sum(axis=1)[:, None]
            columns = np.arange(gains.shape[1])
            moved = np.where(columns == last, 0, np.roll(gains, -1, axis=1))
            gains = np.where(slipped & (columns > LEVEL) & (columns <= last), moved, gains)
        return gains

    def forecasts_within(self, h: int) -> Normal:
        """For a fit of one series, `moments` `h` steps from each row, by the errors so far."""
        past = self.past(with_history=True)
        states, errors = past.history[:-h], past.innovations[:-h]
        copies, calm = np.zeros(len(states), np.int64), np.zeros((len(states), h, 1))
        models = self.form[copies], self.parameters[copies], self.plan.seasons
        mean = simulate_each(*models, states, copies, calm, calm)[:, -1, 0]
        variance = np.nancumsum(errors**2) / np.maximum(np.cumsum(~np.isnan(errors)), 1)
        return Normal(mean, variance * self._variance_ratios(h)[0, -1])

    def forecast(self, horizon: Horizon) -> Distribution:
        moments = self.moments(horizon.steps)
        transformed = np.flatnonzero(self.form[:, BOX_COX])
        if not transformed.size:
            return moments
        scale = Scale(self.parameters[transformed, LAMBDA, None], self.unit[transformed, None])
        cells = np.arange(moments.mu.size).reshape(moments.mu.shape)
        cells[transformed] = cells.size + cells[: transformed.size]
        return Gathered((moments, BackTransformed(moments.take(transformed), scale)), cells)

    # Summaries

    def labels(self) -> pl.Series:
        return tables.labels(self.forms, self.parameters)

    def glance(self) -> Mapping[str, Floats]:
        deviance, observed = self.deviance(), self.y.counts(self.y.values)
        criteria = information_criteria(deviance, self.forms.sizes, np.maximum(observed, 1))
        return {"sigma2": self.sigma2, "log_lik": -deviance / 2, **criteria}

    def tidy(self) -> pl.DataFrame:
        return tables.coefficients(self.forms, self.parameters, self.season_names)

    def report(self) -> str:
        return tables.report(self)

    def components(self) -> Components:
        return tables.components(self)

    # New data

    def refit(self, y: Panel, context: Context, update: Update) -> "TbatsFit":
        scaled, extents = y.with_values(self._values(y)), extents_of(y)
        if update is Update.REESTIMATE:
            refused = (self.form[:, BOX_COX] > 0) & (extents.lowest <= 0)
            found = self.plan.estimate(scaled.only((self.status == OK) & ~refused), self.form)
            found.forms[refused, BOX_COX] = 1
            fit = self.of(y, self.plan, self.season_names, found, self.unit)
        elif update is Update.REINITIALISE:
            spans = np.column_stack([extents.first, extents.stop])
            fit = self.applied(
                y, regressed_seeds(scaled.values, spans, self.forms, self.parameters)
            )
            fit = fit.failing(extents.observed <= self.forms.widths, TOO_SHORT)
        else:
            fit = self.applied(y, self.states_at(LaterStart.of(self.y, y, context)))
        return replace(fit, status=self.keeping_failures(fit.status))

    def applied(self, y: Panel, seeds: Floats) -> "TbatsFit":
        """The same models and parameters, run over other data from these states."""
        aic = np.where(np.isfinite(seeds).all(axis=1), 0, np.inf)
        found = Estimates(self.form, self.parameters, seeds, aic, self.converged)
        return self.of(y, self.plan, self.season_names, found, self.unit)

    def states_at(self, start: LaterStart) -> Floats:
        """The states just before another series' first observation."""
        return self.forms.turned(self._filtered(*start.spans.T).final, start.turns)
