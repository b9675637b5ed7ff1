"""Fitted models, singly and in combination."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Normal
from pyfable.core.errors import NOT_ESTIMABLE, NOT_POSITIVE, OK, REASONS, TOO_SHORT
from pyfable.core.options import settings
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_named
from pyfable.models.contract import SERIES, Fit
from pyfable.models.es.estimation import (
    Candidates,
    Estimates,
    in_chunks,
    information_criteria,
    parameter_count,
)
from pyfable.models.es.kernels.estimate import Jobs
from pyfable.models.es.kernels.layout import Method
from pyfable.models.es.kernels.replay import NOTHING, replay
from pyfable.models.es.options import Options
from pyfable.models.es.pools import NUMBER
from pyfable.models.ets.fit import EtsFit
from pyfable.models.ets.forms import FORMS, LABELS, SEASONAL
from pyfable.models.ets.kernels import future
from pyfable.models.ets.kernels.equations import (
    ADDITIVE,
    ERROR,
    LEVEL,
    MULTIPLICATIVE,
    PHI,
    SEASON,
    SEASONS,
    SLOPE,
    TREND,
)
from pyfable.models.ets.kernels.history import SEASONALS
from pyfable.numerics.extents import survey

_LABELS = [label.replace("ETS", "ES") for label in LABELS]
_NOT_FREE = np.zeros((0, 0), np.bool_)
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


@dataclass(frozen=True, eq=False)
class EsFit(EtsFit):
    """ETS models, with smooth's estimates, criteria and forecast variances."""

    plan: Options  # type: ignore[assignment]
    method: Method
    # The parameters with smooth's starting states: under a season, those of a period before.
    points: Floats
    estimated: Ints
    observed: Ints
    loss: Floats
    log_likelihood: Floats

    @classmethod
    def from_estimates(
        cls, y: Panel, options: Options, period: int, estimates: Estimates
    ) -> "EsFit":
        status, model, _, points, estimated, loss, log_likelihood = estimates
        facts, method, fits = survey(y), options.method(period), status == OK
        lengths = np.where(fits, facts.stop - facts.first, 0)
        jobs = Jobs(facts.first, lengths, FORMS[model], points, _NOT_FREE)
        final, squares = replay(y.values, jobs, method, NOTHING, NOTHING)
        freedom = facts.observed - np.maximum(estimated, 1)
        if settings().match_r:  # smooth sums the errors at zeros, but does not count them
            without_zeros = freedom - y.sums(y.values == 0).astype(np.int64)
            freedom = np.where(without_zeros > 0, without_zeros, facts.observed)
        sigma2 = squares / np.maximum(freedom, 1)
        status[fits & ~np.isfinite(sigma2 + final.sum(axis=1))] = NOT_ESTIMABLE
        failed = status != OK
        points[failed] = final[failed] = sigma2[failed] = np.nan
        return cls(
            y=y,
            status=status,
            plan=options,
            model=model,
            parameters=coasted(points, model, np.where(SEASONAL[model], period - 1, 0)),
            final=final,
            skipped=np.where(failed, 0, y.offsets[1:] - facts.stop),
            sigma2=sigma2,
            method=method._replace(backcast=False),
            points=points,
            estimated=estimated,
            observed=facts.observed,
            loss=loss,
            log_likelihood=log_likelihood,
        )

    @property
    def reasons(self) -> Mapping[int, str]:
        return ES_REASONS

    def labels(self) -> pl.Series:
        return pl.Series(_LABELS).gather(self.model)

    def _replay(self, history: Floats, errors: Floats) -> None:
        starts = survey(self.y).first
        lengths = np.where(self.status == OK, self.y.offsets[1:] - starts, 0)
        jobs = Jobs(starts, lengths, FORMS[self.model], self.points.copy(), _NOT_FREE)
        replay(self.y.values, jobs, self.method, history, errors)

    def history(self, rows: int = SEASONALS + 1) -> Floats:
        history = np.full((rows, self.y.values.size), np.nan)
        self._replay(history, NOTHING)
        return history

    def multistep_errors(self, steps: int) -> Floats:
        """The first series' in-sample forecast errors, a row per origin and a column per step."""
        length = self.y.offsets[1] - survey(self.y).first[0]
        errors = np.zeros((max(length - steps + (not self.method.match_r), 0), steps))
        self._replay(NOTHING, errors)
        return errors

    def moments(self, steps: int) -> Normal:
        """The error-free path, and the variance of the additive model with the same parameters.

        Under multiplicative errors that variance is relative to the path.
        """
        forms = FORMS[self.model]
        relative = forms[:, ERROR] == MULTIPLICATIVE
        mean, variance, unused = np.empty((3, len(self.y), steps))
        forms[:, ERROR] = ADDITIVE
        future.moments(forms, self.final, self.sigma2, self.skipped, False, mean, unused)
        if self.method.match_r:
            # After its first use, R has dropped an additive season's sign.
            slips = (forms[:, TREND] == MULTIPLICATIVE) & (forms[:, SEASON] == ADDITIVE)
            ahead = self.skipped[:, None] + np.arange(steps)
            seasons = np.take_along_axis(self.final, SEASONS + ahead % self.period, axis=1)
            mean += np.where(slips[:, None] & (ahead >= self.period), abs(seasons) - seasons, 0)
        additive = np.minimum(forms, ADDITIVE)
        future.moments(additive, self.final, self.sigma2, self.skipped, False, unused, variance)
        with np.errstate(over="ignore"):
            variance[relative] *= mean[relative] ** 2
        return Normal(mean, variance)

    def linearised(self) -> "EsFit":
        """Additive models with the same parameters and zero states, to follow one error alone."""
        final = np.where(np.arange(self.final.shape[1]) < LEVEL, self.final, 0.0)
        model = np.full_like(self.model, NUMBER["AAdA"])
        return replace(self, model=model, final=final, skipped=np.zeros_like(self.skipped))

    def forecast(self, horizon: Horizon) -> Normal:
        return self.moments(horizon.steps)

    def criteria(self) -> dict[str, Floats]:
        count = parameter_count(self.estimated, self.plan.loss)
        return information_criteria(self.log_likelihood, count, np.maximum(self.observed, 1))

    def glance(self) -> Mapping[str, Floats]:
        summary = {"sigma2": self.sigma2, "log_lik": self.log_likelihood, **self.criteria()}
        return {**summary, "loss": self.loss}

    def refit(self, y: Panel, context: Context, *, reestimate: bool, reinitialise: bool) -> "EsFit":
        options, points = self.plan, self.points.copy()
        if reestimate:
            points[:] = options.known_point(self.period)
        elif reinitialise:
            points[:, LEVEL:] = np.nan
        else:
            options = replace(options, initial="provided")
            # Seasons are counted from the first observation, which may now come at another row.
            shift = (survey(y).first - y.offsets[:-1]) - (
                survey(self.y).first - self.y.offsets[:-1]
            )
            slots = (shift[:, None] + np.arange(self.period)) % self.period
            points[:, SEASONS:] = np.take_along_axis(points, SEASONS + slots, axis=1)

        def estimate(candidates: Candidates, chunk: slice) -> Estimates:
            models, status = self.model[chunk], candidates.status
            status[(FORMS[models] == MULTIPLICATIVE).any(axis=1) & ~candidates.positive] = (
                NOT_POSITIVE
            )
            np.copyto(status, self.status[chunk], where=self.status[chunk] != OK)
            series = np.flatnonzero(status == OK)
            candidates.estimate(series, models[series], points[chunk][series])
            whole = np.ones((models.size, 1))
            return candidates.collect(models[:, None], whole, whole > 0)

        estimates = in_chunks(y, self.period, options, estimate)
        return EsFit.from_estimates(y, options, self.period, estimates.member(0))


@dataclass(frozen=True, eq=False)
class EsCombination(Fit):
    """Models averaged with Akaike weights. So are their quantiles, as in R."""

    members: tuple[EsFit, ...]
    weights: Floats  # series by member

    @classmethod
    def of(cls, y: Panel, members: tuple[EsFit, ...], weights: Floats) -> "EsCombination":
        statuses = np.column_stack([member.status for member in members])
        # Without any weight, every member has the series' own failure.
        counted = (weights > 0) | ~weights.any(axis=1, keepdims=True)
        return cls(y, np.where(counted, statuses, OK).max(axis=1), members, weights)

    @property
    def reasons(self) -> Mapping[int, str]:
        return ES_REASONS

    def _average(self, of: Callable[[EsFit, Ints], Floats], *shape: int) -> Floats:
        """Weigh what `of` gives for each member, on the series where it counts."""
        total = np.zeros((len(self.y), *shape))
        for member, weights in zip(self.members, self.weights.T, strict=True):
            series = np.flatnonzero((weights > 0) & (self.status == OK))
            if series.size:
                total[series] += (of(member.take(series), series).T * weights[series]).T
        total[self.status != OK] = np.nan
        return total

    def labels(self) -> pl.Series:
        label = f"ES({self.members[0].plan.pool.code})"
        return pl.repeat(label, len(self.y), dtype=pl.String, eager=True)

    def fitted(self) -> Floats:
        total = self.y.spread(np.where(self.status == OK, 0.0, np.nan))
        for member, weights in zip(self.members, self.weights.T, strict=True):
            if weights.any():
                shares = self.y.spread(weights)
                total += np.where(shares > 0, member.fitted(), 0.0) * shares
        return total

    def forecast(self, horizon: Horizon) -> Normal:
        def mean_and_deviation(member: EsFit, _: Ints) -> Floats:
            normal = member.forecast(horizon)
            return np.stack([normal.mu, np.sqrt(normal.sigma2)], axis=1)

        both = self._average(mean_and_deviation, 2, horizon.steps)
        return Normal(both[:, 0], both[:, 1] ** 2)

    def estimated(self) -> Floats:
        """The average number of values that the optimiser set."""
        return self._average(lambda member, _: member.estimated.astype(np.float64))

    def innovation_variance(self) -> Floats:
        squares = np.nan_to_num(self.innovations()) ** 2
        totals = np.bincount(self.y.spread(np.arange(len(self.y))), squares, len(self.y))
        return totals / np.maximum(self.members[0].observed - self.estimated(), 1)

    def extra_draws(self) -> Ints:
        return np.max([member.skipped for member in self.members], axis=0)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """Every member meets the same shocks, scaled to its own errors."""
        variance = self.innovation_variance()

        def paths(member: EsFit, series: Ints) -> Floats:
            ratio = member.sigma2 / np.where(variance[series] > 0, variance[series], np.inf)
            scale = np.sqrt(ratio)[:, None, None]
            return member.simulate(innovations[series] * scale, extra[series] * scale, horizon)

        return self._average(paths, *innovations.shape[1:])

    def glance(self) -> Mapping[str, Floats]:
        return {"sigma2": self.innovation_variance()}

    def tidy(self) -> pl.DataFrame:
        series, member = np.nonzero(self.weights)
        models = np.column_stack([one.model for one in self.members])[series, member]
        terms = pl.Series(_LABELS).gather(models)
        return pl.DataFrame(
            {SERIES: series, "term": terms, "estimate": self.weights[series, member]}
        )

    def report(self, series: int) -> str:
        rows = self.take(np.array([series])).tidy().sort("estimate", descending=True)
        weights = {term: round(weight, 5) for _, term, weight in rows.iter_rows()}
        return f"  Weights:\n{format_named(weights)}"

    def refit(
        self, y: Panel, context: Context, *, reestimate: bool, reinitialise: bool
    ) -> "EsCombination":
        members = tuple(
            member.refit(y, context, reestimate=reestimate, reinitialise=reinitialise)
            for member in self.members
        )
        return EsCombination.of(y, members, self.weights)


def fit_from(
    y: Panel, options: Options, period: int, estimates: Estimates
) -> EsFit | EsCombination:
    members = tuple(
        EsFit.from_estimates(y, options, period, estimates.member(member))
        for member in range(estimates.models.shape[1])
    )
    return EsCombination.of(y, members, estimates.weights) if options.pool.combines else members[0]
