"""Fitted ETS models."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution, Gathered
from pyfable.core.distributions.parametric import Normal
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.state import record, shared
from pyfable.core.status import NO_DATA, NOT_ESTIMABLE, NOT_POSITIVE, OK, REASONS, TOO_SHORT
from pyfable.models.contract import Update
from pyfable.models.ets.as_r import counted_extents
from pyfable.models.ets.estimate import EtsEstimates, deviance_of, estimate, least_deviance, run
from pyfable.models.ets.forms import FORMS, HAS, LABELS, SMOOTHING, count_parameters
from pyfable.models.ets.layout import (
    ABSOLUTES,
    ERROR,
    LEVEL,
    MULTI_STEP,
    MULTIPLICATIVE,
    SEASONALS,
    SEASONS,
    SQUARES,
)
from pyfable.models.ets.spec import EtsSpec, Plan
from pyfable.models.ets.state_space import StateSpaceFit
from pyfable.models.later_start import LaterStart
from pyfable.numerics.criteria import information_criteria
from pyfable.numerics.extents import Extents, extents_of


@record("ets.fit")
class EtsFit(StateSpaceFit):
    spec: EtsSpec = shared()
    # Which of the four smoothing parameters were not estimated.
    fixed: tuple[bool, ...] = shared()

    def is_consistent(self) -> bool:
        return super().is_consistent() and len(self.fixed) == len(SMOOTHING)

    @classmethod
    def of(cls, y: Panel, plan: Plan, estimates: EtsEstimates) -> "EtsFit":
        return cls._filtered(y, plan.spec, plan.fixed, estimates, plan.rules.counts_nulls)

    @staticmethod
    def _filtered(
        y: Panel,
        spec: EtsSpec,
        fixed: tuple[bool, ...],
        estimates: EtsEstimates,
        counts_nulls: bool,
        in_sample: Floats | float = 1,
    ) -> "EtsFit":
        """`in_sample` is the share of the estimates' own data that is among `y`."""
        extents = counted_extents(y, counts_nulls)
        form, parameters = estimates.form, estimates.parameters
        final, sums, _ = run(
            y.values, np.column_stack([extents.first, extents.stop]), form, parameters
        )
        # R takes a degree of freedom for fixed parameters too.
        used = count_parameters(parameters.shape[1] - SEASONS)[form] * in_sample
        freedom = extents.observed - used
        if matches_r("forecast.unused_parameter"):
            unused = (~HAS[form, :LEVEL] & spec.given).sum(axis=1)
            freedom = np.where(freedom > unused, freedom - unused, freedom)
        sigma2 = sums[:, SQUARES] / np.maximum(freedom, 1)
        status = np.where((estimates.status == OK) & (freedom <= 0), TOO_SHORT, estimates.status)
        status[(status == OK) & ~np.isfinite(sigma2 + final.sum(axis=1))] = NOT_ESTIMABLE
        failed = status != OK
        parameters = np.where(failed[:, None], np.nan, parameters)
        final[failed] = sigma2[failed] = np.nan
        skipped = np.where(failed, 0, y.offsets[1:] - extents.stop)
        return EtsFit(y, status, form, parameters, final, skipped, sigma2, spec, fixed)

    @property
    def reasons(self) -> Mapping[int, str]:
        return {
            **REASONS,
            TOO_SHORT: "too few observations: ETS needs two more than it has parameters and "
            "initial states, and at least four",
            NOT_POSITIVE: "multiplicative errors need strictly positive data",
            NOT_ESTIMABLE: "no admissible parameters gave a finite fit",
        }

    def labels(self) -> pl.Series:
        return pl.Series(LABELS).gather(self.form)

    @property
    def counts_nulls(self) -> bool:
        return self.matches_r("ets.nulls")

    def extents(self) -> Extents:
        return counted_extents(self.y, self.counts_nulls)

    def history(self, rows: int = SEASONALS + 1) -> Floats:
        spans = np.column_stack([self.extents().first, self.y.offsets[1:]])
        return run(self.y.values, spans, self.form, self.parameters, history_rows=rows).history

    def moments(self, steps: int) -> Normal:
        return self.moments_as(
            FORMS[self.form],
            steps,
            early_gamma=self.matches_r("ets.seasonal_variance"),
            undamped_start=self.matches_r("ets.damped_moments"),
        )

    def forecast(self, horizon: Horizon) -> Distribution:
        analytic = self.moments(horizon.steps)
        simulated = np.flatnonzero((self.status == OK) & np.isnan(analytic.sigma2[:, 0]))
        if not simulated.size:
            return analytic
        cells = np.arange(analytic.mu.size).reshape(analytic.mu.shape)
        cells[simulated] = cells.size + cells[: simulated.size]
        sampled = self.take(simulated).simulated_forecast(horizon.take(simulated))
        return Gathered((analytic, sampled), cells)

    def glance(self) -> Mapping[str, Floats]:
        extents = self.extents()
        sums = run(
            self.y.values,
            np.column_stack([extents.first, extents.stop]),
            self.form,
            self.parameters,
            horizons=self.spec.nmse,
            repeats_phi=self.matches_r("ets.damped_amse"),
            counts_nulls=self.counts_nulls,
        ).sums
        observed = np.maximum(extents.observed, 1)
        deviance = np.maximum(
            deviance_of(sums, observed), least_deviance(observed, extents.magnitude)
        )
        parameters = count_parameters(self.period, self.fixed)[self.form] + 1
        reached = np.minimum(extents.stop - extents.first, self.spec.nmse)
        return {
            "sigma2": self.sigma2,
            "log_lik": -deviance / 2,
            **information_criteria(deviance, parameters, observed),
            "MSE": sums[:, MULTI_STEP],
            "AMSE": np.nansum(sums[:, MULTI_STEP:], axis=1) / np.maximum(reached, 1),
            "MAE": sums[:, ABSOLUTES] / observed,
        }

    def refit(self, y: Panel, context: Context, update: Update) -> "EtsFit":
        in_sample: Floats | float = 1
        if update is Update.REESTIMATE:
            plan = self.spec.plan(self.period)
            fixed, estimates = plan.fixed, estimate(y, plan, only=self.form)
        elif update is Update.REINITIALISE:
            plan = self.spec.plan(self.period).holding_parameters()
            fixed = plan.fixed
            estimates = estimate(y, plan, self.form, self.parameters[:, :LEVEL])
        else:
            extents = extents_of(y)
            needs_positive = FORMS[self.form, ERROR] == MULTIPLICATIVE
            status = np.where(needs_positive & (extents.lowest <= 0), NOT_POSITIVE, OK)
            status[extents.observed == 0] = NO_DATA
            measure = partial(counted_extents, counts_nulls=self.counts_nulls)
            start = LaterStart.of(self.y, y, context, measure)
            fixed = self.fixed
            estimates = EtsEstimates(status, self.form, self.states_at(start))
            in_sample = start.overlap
        estimates = replace(estimates, status=self.keeping_failures(estimates.status))
        return self._filtered(y, self.spec, fixed, estimates, self.counts_nulls, in_sample)

    def states_at(self, start: LaterStart) -> Floats:
        """The parameters, with the states just before another series' first observation."""
        reached = run(self.y.values, start.spans, self.form, self.parameters).final
        return start.turned(reached, SEASONS)
