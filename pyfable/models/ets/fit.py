"""Fitted ETS models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution, Gathered, Normal, Sampled
from pyfable.core.errors import NO_DATA, NOT_ESTIMABLE, NOT_POSITIVE, OK, REASONS, TOO_SHORT
from pyfable.core.options import settings
from pyfable.core.panel import Panel
from pyfable.models.contract import Components, Fit
from pyfable.models.ets import report as tables
from pyfable.models.ets.estimate import (
    Estimates,
    Plan,
    deviance_of,
    estimate,
    information,
    least_deviance,
    run,
)
from pyfable.models.ets.forms import FORMS, HAS, LABELS
from pyfable.models.ets.kernels import future
from pyfable.models.ets.kernels.equations import ERROR, LEVEL, MULTIPLICATIVE, SEASONS
from pyfable.models.ets.kernels.history import ABSOLUTES, FITTED, MULTI_STEP, SEASONALS, SQUARES
from pyfable.models.simulation import Paths
from pyfable.numerics.extents import survey


@dataclass(frozen=True, eq=False)
class EtsFit(Fit):
    plan: Plan
    model: Ints  # a number from ets.forms
    parameters: Floats  # with the states before the first observation
    final: Floats  # with the states at the last observation
    skipped: Ints  # missing periods since then
    sigma2: Floats

    @classmethod
    def of(cls, y: Panel, plan: Plan, estimates: Estimates) -> "EtsFit":
        status, model, parameters = estimates
        facts = survey(y)
        final, sums, _ = run(
            y.values, np.column_stack([facts.first, facts.stop]), model, parameters
        )
        # R takes a degree of freedom for fixed parameters too.
        freedom = facts.observed - plan.count(HAS)[model]
        sigma2 = sums[:, SQUARES] / np.maximum(freedom, 1)
        status = np.where((status == OK) & (freedom < 1), TOO_SHORT, status)
        status[(status == OK) & ~np.isfinite(sigma2 + final.sum(axis=1))] = NOT_ESTIMABLE
        failed = status != OK
        parameters = np.where(failed[:, None], np.nan, parameters)
        final[failed] = sigma2[failed] = np.nan
        skipped = np.where(failed, 0, y.offsets[1:] - facts.stop)
        return cls(y, status, plan, model, parameters, final, skipped, sigma2)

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
        return pl.Series(LABELS).gather(self.model)

    def history(self, rows: int = SEASONALS + 1) -> Floats:
        """Fitted values, levels, slopes and seasonal states, each laid out like ``y.values``."""
        spans = np.column_stack([survey(self.y).first, self.y.offsets[1:]])
        return run(self.y.values, spans, self.model, self.parameters, history_rows=rows).history

    def fitted(self) -> Floats:
        return self.history(FITTED + 1)[FITTED]

    def innovations(self) -> Floats:
        return self.innovations_from(self.fitted())

    def innovations_from(self, fitted: Floats) -> Floats:
        relative = self.y.spread(FORMS[self.model, ERROR] == MULTIPLICATIVE)
        errors = self.y.values - fitted
        return np.divide(errors, fitted, out=errors, where=relative)

    def innovation_variance(self) -> Floats:
        return self.sigma2

    def moments(self, steps: int) -> Normal:
        """Analytic means and variances; where there are none, the error-free path and NaN."""
        mean, variance = np.empty((2, len(self.y), steps))
        arrays = FORMS[self.model], self.final, self.sigma2, self.skipped
        future.moments(*arrays, settings().match_r, mean, variance)
        return Normal(mean, variance)

    def forecast(self, horizon: Horizon) -> Distribution:
        analytic = self.moments(horizon.steps)
        simulated = np.flatnonzero((self.status == OK) & np.isnan(analytic.sigma2[:, 0]))
        if not simulated.size:
            return analytic
        cells = np.arange(analytic.mu.size).reshape(analytic.mu.shape)
        cells[simulated] = cells.size + cells[: simulated.size]
        sampled = Sampled(Paths(self.take(simulated), horizon.take(simulated)))
        return Gathered((analytic, sampled), cells)

    def extra_draws(self) -> Ints:
        return self.skipped

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        paths = np.empty(innovations.shape)
        future.simulate(FORMS[self.model], self.final, self.skipped, innovations, extra, paths)
        return paths

    def glance(self) -> Mapping[str, Floats]:
        facts, plan = survey(self.y), self.plan
        sums = run(
            self.y.values,
            np.column_stack([facts.first, facts.stop]),
            self.model,
            self.parameters,
            horizons=plan.rules.horizons,
            as_fable=settings().match_r,
        ).sums
        observed = np.maximum(facts.observed, 1)
        deviance = np.maximum(
            deviance_of(sums, observed), least_deviance(observed, facts.magnitude)
        )
        criteria = information(deviance, plan.count(plan.free)[self.model] + 1, observed)
        reached = np.minimum(facts.stop - facts.first, plan.rules.horizons)
        return {
            "sigma2": self.sigma2,
            "log_lik": -deviance / 2,
            "AIC": criteria["aic"],
            "AICc": criteria["aicc"],
            "BIC": criteria["bic"],
            "MSE": sums[:, MULTI_STEP],
            "AMSE": np.nansum(sums[:, MULTI_STEP:], axis=1) / np.maximum(reached, 1),
            "MAE": sums[:, ABSOLUTES] / observed,
        }

    def tidy(self) -> pl.DataFrame:
        return tables.coefficients(self)

    def report(self, series: int) -> str:
        return tables.report(self.take(np.array([series])))

    def components(self) -> Components:
        return tables.components(self)

    def refit(
        self, y: Panel, context: Context, *, reestimate: bool, reinitialise: bool
    ) -> "EtsFit":
        plan = self.plan
        if reestimate:
            # An earlier refit may have held the parameters.
            plan = plan.spec.plan(Context(plan.period, context.interval))
            estimates = estimate(y, plan, only=self.model)
        elif reinitialise:
            held = plan.rules._replace(usual=False, admissible=False)
            plan = replace(plan, fixed=np.ones(LEVEL, bool), rules=held)
            estimates = estimate(y, plan, self.model, self.parameters[:, :LEVEL])
        else:
            facts = survey(y)
            needs_positive = FORMS[self.model, ERROR] == MULTIPLICATIVE
            status = np.where(needs_positive & (facts.lowest <= 0), NOT_POSITIVE, OK)
            status[facts.observed == 0] = NO_DATA
            estimates = Estimates(status, self.model, self.parameters)
        status = np.where(self.status == OK, estimates.status, self.status)
        return EtsFit.of(y, plan, estimates._replace(status=status))

    @property
    def period(self) -> int:
        return self.parameters.shape[1] - SEASONS
