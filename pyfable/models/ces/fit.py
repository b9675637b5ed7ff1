"""Fitted CES models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_named
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import NO_DATA, NOT_ESTIMABLE, OK, OUT_OF_RANGE, REASONS, TOO_SHORT
from pyfable.models.ces import kernels
from pyfable.models.ces.layout import (
    FITTED,
    FULL,
    HISTORY_ROWS,
    LEVEL,
    NONE,
    PARAMETER_COUNTS,
    SEASONALITIES,
    SEASONS,
    SIMPLE,
)
from pyfable.models.contract import SERIES, Components, InnovationsFit, Update
from pyfable.models.es.criteria import smooth_criteria
from pyfable.models.few_cycles import variance_ratios
from pyfable.models.later_start import LaterStart
from pyfable.models.transform import missed_trend
from pyfable.numerics.extents import extents_of, is_out_of_range

TERMS = ("alpha_0", "alpha_1", "beta_0", "beta_1")
# For each seasonality, which parameters it has, and which rows of a history.
HAS = np.arange(LEVEL) < np.array(PARAMETER_COUNTS)[:, None]
STATES = ("level", "potential", "season", "season_potential")
HAS_STATE = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 0], [1, 1, 1, 1]], np.bool_)
_SECONDS_PER_VALUE = 3e-6
_REASONS = {
    **REASONS,
    TOO_SHORT: "too few observations: CES needs two more than it has parameters, "
    "and more than one cycle for a season",
    missed_trend.MISSED_TREND: missed_trend.reason("CES"),
}


@record("ces.fit")
class CesFit(InnovationsFit):
    kind: Ints = per_series()  # a position in SEASONALITIES
    points: Floats = per_series("width")  # with the states before the first observation
    final: Floats = per_series("width")  # with those at the last
    skipped: Ints = per_series()  # missing periods since then
    free: Bools = per_series(LEVEL)  # which parameters were estimated
    sigma2: Floats = per_series()
    log_likelihood: Floats = per_series()
    admissible: bool = shared()
    # The data's own period, over which the level of the model without a season starts.
    frequency: int = shared()

    def is_consistent(self) -> bool:
        width = self.points.shape[1]
        return (
            within(self.kind, NONE, FULL)
            and width > SEASONS
            and (width - SEASONS) % 2 == 0
            and within(self.skipped, 0, self.y.lengths)
        )

    @classmethod
    def of(
        cls, y: Panel, kind: Ints, parameters: Floats, period: int, admissible: bool, frequency: int
    ) -> Self:
        """Estimate each series' NaN parameters, and backcast its states."""
        observed, first, stop, _, magnitude = extents_of(y)
        points = np.zeros((len(y), SEASONS + 2 * period))
        points[:, :LEVEL] = np.where(HAS[kind], parameters, 0)
        free = np.isnan(points[:, :LEVEL])
        least = np.maximum(free.sum(axis=1) + 1, np.where(kind == NONE, 0, period))
        status = np.where(observed == 0, NO_DATA, np.where(observed <= least, TOO_SHORT, OK))
        status[is_out_of_range(magnitude)] = OUT_OF_RANGE
        series = np.flatnonzero(status == OK)

        def estimate(start: int, end: int) -> None:
            own = series[start:end]
            jobs = kernels.Jobs(first[own], stop[own] - first[own], kind[own], points[own])
            kernels.estimate(y.values, jobs, frequency, admissible)
            points[own] = jobs.points

        seconds = np.asarray((y.lengths[series] + period) * _SECONDS_PER_VALUE)
        run_in_chunks(estimate, seconds, "Fitting CES")
        blank = np.zeros(len(y))
        fit = cls(
            y, status, kind, points, points, 0 * kind, free, blank, blank, admissible, frequency
        )
        return fit._filtered()

    def _filtered(self) -> Self:
        """With everything that follows from the points and the data."""
        y, (observed, _, stop, _, magnitude) = self.y, extents_of(self.y)
        final = kernels.replay(y.values, self._jobs(stop), np.zeros((0, 0)))
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            squares = y.sums(self.innovations() ** 2)
            log_likelihood = -kernels.normal_loss(squares, observed, magnitude)
        freedom = observed - self.counted()
        if self.matches_r("smooth.zeros"):
            freedom = freedom - y.sums(y.values == 0)
        sigma2 = (
            squares / np.where(freedom > 0, freedom, np.maximum(observed, 1)) * self.allowance()
        )
        status = np.where(observed == 0, NO_DATA, self.status)
        status[(status == OK) & ~np.isfinite(sigma2 + final.sum(axis=1))] = NOT_ESTIMABLE
        failed = status != OK
        final[failed] = sigma2[failed] = log_likelihood[failed] = np.nan
        skipped = np.where(failed, 0, y.offsets[1:] - stop)
        return replace(
            self,
            status=status,
            final=final,
            skipped=skipped,
            sigma2=sigma2,
            log_likelihood=log_likelihood,
        )

    def unless_trending(self) -> Self:
        """Its only trend is exponential, which can bend far from a straight one."""
        status = missed_trend.refusing_missed_trends(self.y, self.status, self.sigma2)
        return self if (status == self.status).all() else replace(self, status=status)._filtered()

    def _jobs(self, stops: Ints) -> kernels.Jobs:
        first = extents_of(self.y).first
        return kernels.Jobs(first, (stops - first) * (self.status == OK), self.kind, self.points)

    @property
    def period(self) -> int:
        return (self.points.shape[1] - SEASONS) // 2

    @property
    def reasons(self) -> Mapping[int, str]:
        return _REASONS

    def counted(self) -> Ints:
        """The estimated parameters, besides the variance. R forgets the simple model's."""
        forgotten = (self.kind == SIMPLE) & matches_r("smooth.simple_ces_count", self.match_r)
        return self.free.sum(axis=1) * ~forgotten

    def allowance(self) -> Floats:
        """What the error variance is multiplied by, for seasons that rest on few cycles."""
        ratios = variance_ratios(self.y.counts(self.y.values), self.period)
        ratios[self.kind == NONE] = 1
        return (
            np.ones(len(self.y))
            if (ratios > 1).any() and self.matches_r("smooth.few_cycles")
            else ratios
        )

    def labels(self) -> pl.Series:
        return pl.Series([f"CES({name})" for name in SEASONALITIES]).gather(self.kind)

    def history(self) -> Floats:
        """Fitted values and the four states, each laid out like ``y.values``."""
        history = np.full((HISTORY_ROWS, self.y.values.size), np.nan)
        kernels.replay(self.y.values, self._jobs(self.y.offsets[1:]), history)
        return history

    def fitted(self) -> Floats:
        return self.history()[FITTED]

    def innovation_variance(self) -> Floats:
        return self.sigma2

    def extra_draws(self) -> Ints:
        return self.skipped

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        errors, earlier = np.ascontiguousarray(innovations), np.ascontiguousarray(extra)
        return kernels.simulate(self.kind, self.final, self.skipped, errors, earlier)

    def effects(self, steps: int) -> Floats:
        """How an error moves each series' values 0, 1, ... steps later."""
        impulse, still = np.zeros((len(self.y), steps, 1)), self.final.copy()
        impulse[:, 0], still[:, LEVEL:] = 1.0, 0.0
        effects = kernels.simulate(self.kind, still, 0 * self.skipped, impulse, np.zeros((0, 0, 0)))
        simple, later = self.kind == SIMPLE, np.arange(self.period, steps)
        if simple.any() and self.matches_r("smooth.simple_ces_variance"):
            effects[simple, self.period :] = effects[simple][:, later - later % self.period]
        return effects[..., 0]

    def forecast(self, horizon: Horizon) -> Normal:
        steps, calm = horizon.steps, np.zeros((len(self.y), horizon.steps, 1))
        ratios = np.empty((len(self.y), steps))
        # Series with trailing nulls look further ahead, and would cost the others dear.
        for group in (self.skipped == 0, self.skipped > 0):
            own = self if group.all() else self.take(np.flatnonzero(group))
            with np.errstate(over="ignore", invalid="ignore"):
                sums = np.cumsum(own.effects(steps + own.skipped.max(initial=0)) ** 2, axis=1)
            ratios[group] = np.take_along_axis(
                sums, own.skipped[:, None] + np.arange(steps), axis=1
            )
        mean = self.simulate(calm, calm[:, :0], horizon)[..., 0]
        return Normal(mean, ratios * self.sigma2[:, None])

    def criteria(self) -> dict[str, Floats]:
        size = np.maximum(self.y.counts(self.y.values), 1)
        return smooth_criteria(self.log_likelihood, self.counted() + 1, size)

    def glance(self) -> Mapping[str, Floats]:
        return {"sigma2": self.sigma2, "log_lik": self.log_likelihood, **self.criteria()}

    def tidy(self) -> pl.DataFrame:
        series, term = np.nonzero(HAS[self.kind])
        names = pl.Series(TERMS).gather(term)
        return pl.DataFrame({SERIES: series, "term": names, "estimate": self.points[series, term]})

    def report(self) -> str:
        summary = {name: values[0] for name, values in self.glance().items()}
        estimates = dict(self.tidy().select("term", "estimate").iter_rows())
        criteria = {name: summary[name] for name in ("sigma2", "AIC", "AICc", "BIC")}
        return f"\n{format_named(estimates)}\n\n{format_named(criteria)}"

    def components(self) -> Components:
        history = self.history()
        has = HAS_STATE[self.kind] & (self.status == OK)[:, None]
        columns = {
            name: np.where(self.y.spread(has[:, at]), history[at + 1], np.nan)
            for at, name in enumerate(STATES)
            if has[:, at].any()
        }
        columns["remainder"] = self.y.values - history[FITTED]
        return Components(columns, np.zeros(len(self.y), np.int64), "CES")

    def refit(self, y: Panel, context: Context, update: Update) -> Self:
        if update in (Update.EXTEND, Update.APPLY):
            start = LaterStart.of(self.y, y, context)
            jobs = self._jobs(start.spans[:, 1])
            reached = kernels.replay(self.y.values, jobs, np.zeros((0, 0)))
            points = start._replace(turns=2 * start.turns).turned(reached, SEASONS)
            free = self.free & (update is Update.EXTEND)
            return replace(self, y=y, points=points, free=free)._filtered()
        known = np.where(self.free & (update is Update.REESTIMATE), np.nan, self.points[:, :LEVEL])
        usable = y.only(self.status == OK)
        fit = self.of(usable, self.kind, known, self.period, self.admissible, self.frequency)
        fit = replace(fit, y=y, status=self.keeping_failures(fit.status))
        return fit.unless_trending() if update is Update.REESTIMATE else fit
