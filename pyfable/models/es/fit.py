"""Fitted models, singly and in combination."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.options import matches_r, using_match_r
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_named
from pyfable.core.state import per_row, per_series, record, shared
from pyfable.core.status import NOT_ESTIMABLE, NOT_POSITIVE, OK, REASONS, TOO_SHORT
from pyfable.models.blend import Blend, first_failure
from pyfable.models.contract import Update
from pyfable.models.es.criteria import parameter_count, smooth_criteria
from pyfable.models.es.estimation import Candidates, EsEstimates, Task, in_chunks
from pyfable.models.es.kernels.estimate import Jobs
from pyfable.models.es.kernels.replay import NOT_FREE, NOTHING, replay
from pyfable.models.es.layout import Extras, Method, states_at
from pyfable.models.es.options import Options
from pyfable.models.es.pools import NUMBER
from pyfable.models.ets.forms import FORMS, LABELS, SEASONAL
from pyfable.models.ets.layout import (
    ADDITIVE,
    ERROR,
    LEVEL,
    MULTIPLICATIVE,
    PHI,
    SEASON,
    SEASONALS,
    SEASONS,
    SLOPE,
    TREND,
)
from pyfable.models.ets.state_space import StateSpaceFit
from pyfable.models.few_cycles import variance_ratios
from pyfable.models.later_start import LaterStart
from pyfable.models.pooling import Pooling
from pyfable.numerics.extents import extents_of

_LABELS = [label.replace("ETS", "ES") for label in LABELS]
ES_REASONS = {
    **REASONS,
    TOO_SHORT: "too few observations: ES needs two more than it has parameters, "
    "and more than one cycle for a season",
    NOT_POSITIVE: "multiplicative components need strictly positive data",
    NOT_ESTIMABLE: "no parameters within the bounds gave a finite fit",
}


def coasted(points: Floats, models: Ints, steps: Ints) -> Floats:
    """The points after some error-free steps of level and slope."""
    level, slope, phi = points[:, LEVEL], points[:, SLOPE], points[:, PHI]
    exponential = FORMS[models, TREND] == MULTIPLICATIVE
    moved = points.copy()
    with np.errstate(all="ignore"):
        power = phi**steps
        damping = np.where(phi == 1, steps, -phi * np.expm1(steps * np.log(phi)) / (1 - phi))
        damping[steps == 0] = 0.0
        moved[:, LEVEL] = np.where(exponential, level * slope**damping, level + damping * slope)
        moved[:, SLOPE] = np.where(exponential, slope**power, power * slope)
    return moved


def _allowance(form: Ints, observed: Ints, period: int, options: Options) -> Floats:
    """What the error variance is multiplied by, for seasons that rest on few cycles."""
    ratios = np.ones(form.size)
    seasonal = SEASONAL[form] & (options.initial != "provided")
    ratios[seasonal] = variance_ratios(observed[seasonal], period, options.backcasts)
    if (ratios > 1).any() and matches_r("smooth.few_cycles"):
        ratios[:] = 1
    return ratios


@record("es.fit")
class EsFit(StateSpaceFit):
    """ETS models, with smooth's estimates, criteria and forecast variances."""

    options: Options = shared()
    # The parameters with smooth's starting states: under a season, those of a period before.
    points: Floats = per_series("width")
    estimated: Ints = per_series()
    observed: Ints = per_series()
    loss: Floats = per_series()
    log_likelihood: Floats = per_series()

    @property
    def method(self) -> Method:
        """How the kernels run on from `points`."""
        return self.options.method(self.period, self.match_r)._replace(backcast=False)

    @classmethod
    def of(
        cls,
        y: Panel,
        options: Options,
        period: int,
        estimates: EsEstimates,
        member: int = 0,
        extras: Extras | None = None,
        **others: Any,
    ) -> Self:
        """`others` are a subclass's fields."""
        own = {name: values[:, member].copy() for name, values in estimates.own_fields()}
        status = own["status"]
        form = own["forms"]
        points = own["points"]
        estimated = own["estimated"]
        extents, fits = extents_of(y), status == OK
        lengths = np.where(fits, extents.stop - extents.first, 0)
        jobs = Jobs(extents.first, lengths, FORMS[form], points, NOT_FREE)
        final, squares = replay(y.values, extras, jobs, options.method(period), NOTHING, NOTHING)
        freedom = extents.observed - np.maximum(estimated, 1)
        if matches_r("smooth.zeros"):  # smooth sums the errors at zeros, but does not count them
            without_zeros = freedom - y.sums(y.values == 0).astype(np.int64)
            freedom = np.where(without_zeros > 0, without_zeros, extents.observed)
        sigma2 = squares / np.maximum(freedom, 1)
        sigma2 *= _allowance(form, extents.observed, period, options)
        status[fits & ~np.isfinite(sigma2 + final.sum(axis=1))] = NOT_ESTIMABLE
        failed = status != OK
        points[failed] = final[failed] = sigma2[failed] = np.nan
        return cls(
            y=y,
            status=status,
            form=form,
            parameters=coasted(points, form, np.where(SEASONAL[form], period - 1, 0)),
            final=final,
            skipped=np.where(failed, 0, y.offsets[1:] - extents.stop),
            sigma2=sigma2,
            options=options,
            points=points,
            estimated=estimated,
            observed=extents.observed,
            loss=own["loss"],
            log_likelihood=own["log_likelihood"],
            **others,
        )

    def as_seen(self) -> tuple[Panel, Extras | None]:
        """The data as the kernels take them."""
        return self.y, None

    def allowance(self) -> Floats:
        """How many times smooth's error variance `sigma2` is."""
        with using_match_r(self.match_r):
            return _allowance(self.form, self.observed, self.period, self.options)

    @property
    def reasons(self) -> Mapping[int, str]:
        return ES_REASONS

    def labels(self) -> pl.Series:
        return pl.Series(_LABELS).gather(self.form)

    def _replay(self, history: Floats, errors: Floats) -> None:
        y, extras = self.as_seen()
        starts = extents_of(y).first
        lengths = np.where(self.status == OK, y.offsets[1:] - starts, 0)
        jobs = Jobs(starts, lengths, FORMS[self.form], self.points.copy(), NOT_FREE)
        replay(y.values, extras, jobs, self.method, history, errors)

    def history(self, rows: int = SEASONALS + 1) -> Floats:
        history = np.full((rows, self.y.values.size), np.nan)
        self._replay(history, NOTHING)
        return history

    def multistep_errors(self, steps: int) -> Floats:
        """The first series' in-sample forecast errors, a row per origin and a column per step."""
        length = self.y.offsets[1] - extents_of(self.as_seen()[0]).first[0]
        origins = length - steps if self.method.multistep_errors else length - steps + 1
        errors = np.zeros((max(origins, 0), steps))
        self._replay(NOTHING, errors)
        return errors

    def moments(self, steps: int) -> Normal:
        """The error-free path, and the variance of the additive model with the same parameters.

        Under multiplicative errors that variance is relative to the path.
        """
        forms = FORMS[self.form]
        relative = forms[:, ERROR] == MULTIPLICATIVE
        forms[:, ERROR] = ADDITIVE
        mean = self.moments_as(forms, steps).mu
        if self.matches_r("smooth.seasonal_sign"):
            # After its first use, R has dropped an additive season's sign.
            slips = (forms[:, TREND] == MULTIPLICATIVE) & (forms[:, SEASON] == ADDITIVE)
            ahead = self.skipped[:, None] + np.arange(steps)
            seasons = np.take_along_axis(self.final, SEASONS + ahead % self.period, axis=1)
            mean += np.where(slips[:, None] & (ahead >= self.period), abs(seasons) - seasons, 0)
        variance = self.moments_as(np.minimum(forms, ADDITIVE), steps).sigma2
        with np.errstate(over="ignore"):
            variance[relative] *= mean[relative] ** 2
        return Normal(mean, variance)

    def linearised(self) -> "EsFit":
        """Additive models with the same parameters and zero states, to follow one error alone."""
        final = np.where(np.arange(self.final.shape[1]) < LEVEL, self.final, 0.0)
        form = np.full_like(self.form, NUMBER["AAdA"])
        return replace(self, form=form, final=final, skipped=np.zeros_like(self.skipped))

    def forecast(self, horizon: Horizon) -> Normal:
        return self.moments(horizon.steps)

    def criteria(self) -> dict[str, Floats]:
        count = parameter_count(self.estimated, self.options.loss)
        return smooth_criteria(self.log_likelihood, count, np.maximum(self.observed, 1))

    def glance(self) -> Mapping[str, Floats]:
        summary = {"sigma2": self.sigma2, "log_lik": self.log_likelihood, **self.criteria()}
        return {**summary, "loss": self.loss}

    def refit(self, y: Panel, context: Context, update: Update) -> Self:
        options, points = self.options, self.points.copy()
        start = LaterStart.of(self.y, y, context)
        if update is Update.REESTIMATE:
            points[:] = options.known_point(self.period)
        elif update is Update.REINITIALISE:
            points[:, LEVEL : states_at(self.method, self.method.seasons)] = np.nan
        else:
            options = replace(options, initial="provided")
            points = self.points_at(start)

        def estimate(candidates: Candidates, chunk: slice) -> EsEstimates:
            models, status = self.form[chunk], candidates.status
            status[(FORMS[models] == MULTIPLICATIVE).any(axis=1) & ~candidates.positive] = (
                NOT_POSITIVE
            )
            np.copyto(status, self.status[chunk], where=self.status[chunk] != OK)
            series = np.flatnonzero(status == OK)
            candidates.estimate(series, models[series], points[chunk][series])
            whole = np.ones((models.size, 1))
            return candidates.collect(models[:, None], whole, whole > 0)

        fit = self.estimated_again(y, context, options, estimate, update)
        if update is Update.APPLY:
            return replace(fit, sigma2=fit.sigma2 * self.allowance() ** start.overlap)
        return self.extended(fit) if update is Update.EXTEND else fit

    def estimated_again(
        self, y: Panel, context: Context, options: Options, task: Task, update: Update
    ) -> Self:
        return self.of(y, options, self.period, in_chunks(y, self.period, options, task))

    def extended(self, fit: Self) -> Self:
        """A refit to more of the same series, which this fit's estimates took freedom from."""
        freedom, assumed = (
            np.maximum(fit.observed - one.estimated.clip(1), 1) for one in (self, fit)
        )
        sigma2 = fit.sigma2 * assumed / freedom
        sigma2 *= _allowance(fit.form, fit.observed, self.period, self.options)
        return replace(fit, options=self.options, estimated=self.estimated, sigma2=sigma2)

    def points_at(self, start: LaterStart) -> Floats:
        """The points, with the starting states of a series that starts there."""
        first = start.spans[:, 0].copy()
        lengths = start.passed * (self.status == OK)
        points, method = self.points.copy(), self.method
        if lengths.any():
            jobs = Jobs(first, lengths, FORMS[self.form], points.copy(), NOT_FREE)
            y, extras = self.as_seen()
            reached, _ = replay(y.values, extras, jobs, method, NOTHING, NOTHING)
            before = coasted(reached, self.form, np.where(SEASONAL[self.form], 1 - self.period, 0))
            moved = (lengths > 0) & np.isfinite(before).all(axis=1)
            points = np.where(moved[:, None], before, points)
        for season in range(method.seasons):
            end = states_at(method, season + 1)
            points[:, :end] = start.turned(points[:, :end], states_at(method, season))
        return points


@record("es.combination")
class EsCombination(Blend):
    """Models averaged with Akaike weights. So are their quantiles, as in R."""

    members: tuple[EsFit, ...] = per_row()

    pooling = Pooling.AVERAGED_QUANTILES

    @classmethod
    def of(cls, y: Panel, members: tuple[EsFit, ...], weights: Floats) -> Self:
        # Without any weight, every member has the series' own failure.
        needed = (weights > 0) | ~weights.any(axis=1, keepdims=True)
        return cls(y, first_failure(members, needed), members, weights)

    @property
    def reasons(self) -> Mapping[int, str]:
        return ES_REASONS

    def labels(self) -> pl.Series:
        return self.same_label(f"ES({self.members[0].options.pool.code})")

    def estimated(self) -> Floats:
        """The average number of values that the optimiser set."""
        counts = np.column_stack([member.estimated for member in self.members])
        return np.where(self.status == OK, np.sum(self.weights * counts, axis=1), np.nan)

    def innovation_variance(self) -> Floats:
        freedom = np.maximum(self.members[0].observed - self.estimated(), 1)
        allowance = self.weighted_sum(lambda member: cast(EsFit, member).allowance(), np.asarray)
        return self.y.sums(self.innovations() ** 2) / freedom * allowance

    def report(self) -> str:
        rows = self.tidy().sort("estimate", descending=True)
        weights = {term: round(weight, 5) for _, term, weight in rows.iter_rows()}
        return f"  Weights:\n{format_named(weights)}"

    def refit(self, y: Panel, context: Context, update: Update) -> Self:
        members = tuple(member.updated(y, context, update) for member in self.members)
        return self.of(y, members, self.weights)


def fit_from(
    y: Panel, options: Options, period: int, estimates: EsEstimates
) -> EsFit | EsCombination:
    count = estimates.forms.shape[1]
    members = tuple(EsFit.of(y, options, period, estimates, member) for member in range(count))
    return EsCombination.of(y, members, estimates.weights) if options.pool.combines else members[0]
