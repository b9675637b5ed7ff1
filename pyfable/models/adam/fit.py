"""Fitted ADAM models, singly and in combination."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.state import per_row, record, shared
from pyfable.core.status import NO_DATA, NOT_POSITIVE, OK, TOO_SHORT
from pyfable.models.adam import report as tables
from pyfable.models.adam.future import run_on, with_effect
from pyfable.models.adam.kernels import variances
from pyfable.models.adam.laws import Demand
from pyfable.models.adam.occurrence import Occurrence
from pyfable.models.adam.options import AdamOptions
from pyfable.models.adam.sample import INFINITE_REGRESSOR, Sample, regressors_of
from pyfable.models.arima.task import Regressors
from pyfable.models.contract import EXTRA_STREAM, PATH_STREAM, Components, Update
from pyfable.models.design import Design
from pyfable.models.es import layout
from pyfable.models.es.criteria import parameter_count, smooth_criteria
from pyfable.models.es.estimation import EsEstimates, Task
from pyfable.models.es.fit import ES_REASONS, EsCombination, EsFit
from pyfable.models.es.options import Options
from pyfable.models.es.pools import NUMBER
from pyfable.models.ets.forms import FORMS
from pyfable.models.ets.layout import ERROR, FITTED, LEVEL, MULTIPLICATIVE
from pyfable.models.later_start import LaterStart
from pyfable.numerics.draws import draw_uniform

_OCCURRENCE_STREAM = 2
_SHAPES = {layout.LAPLACE: 1.0, layout.S_LAW: 0.5}
_REASONS = {
    **ES_REASONS,
    NO_DATA: "no row has the response and every regressor",
    TOO_SHORT: "too few observations: the model needs two more than it has parameters, "
    "and more than its longest cycle for a season",
    NOT_POSITIVE: "multiplicative components, and the log-normal, inverse Gaussian and gamma "
    "distributions, need strictly positive data, or `occurrence` for zeros",
    INFINITE_REGRESSOR: "a regressor is infinite or undefined in some row",
}


@record("adam.fit")
class AdamFit(EsFit):
    """The ES engine's models for the size of demand, with any model of its occurrence."""

    options: AdamOptions = shared()
    x: Regressors = per_row()
    # Where future regressors come from: a formula's design, or a matrix that was given.
    source: Design | Regressors | None = per_row(default=None)
    occurrence: Occurrence | None = per_row(default=None)

    def is_consistent(self) -> bool:
        method = self.method
        return (
            super().is_consistent()
            and self.points.shape[1] == layout.width_of(method)
            and self.x.values.shape[1] == method.regressors
            and (self.source.width if isinstance(self.source, Design) else 0) == method.regressors
            and method.link == layout.DATA
        )

    @classmethod
    def from_estimates(
        cls, sample: Sample, estimates: EsEstimates, member: int = 0, **others: Any
    ) -> Self:
        seen, extras = sample.as_seen()
        options, period = sample.options, sample.options.periods[-1]
        fit = cls.of(seen, options, period, estimates, member, extras, x=sample.x, **others)
        status = np.where(sample.has_infinite_regressor(), INFINITE_REGRESSOR, fit.status)
        fit = replace(fit, y=sample.y, status=status)
        return replace(fit, sigma2=fit.error_variance() * fit.allowance())

    def error_variance(self) -> Floats:
        """smooth's: the mean square of the errors, or of log(1 + error) if they are log-normal."""
        errors = self.innovations()
        if self.method.distribution == layout.LOG_NORMAL:
            with np.errstate(divide="ignore"):
                errors = np.log(abs(1 + errors))
        count = self.y.counts(errors)
        freedom = count - self._parameters_used()
        if self.occurrence is None and matches_r("smooth.zeros", self.match_r):
            freedom -= self.y.sums(self.y.values == 0)
        freedom = np.where(freedom > 0, freedom, np.maximum(count, 1))
        return np.where(self.status == OK, self.y.sums(errors**2) / freedom, np.nan)

    def _parameters_used(self) -> Ints:
        return np.maximum(self.estimated, 1) + self.occurrence_parameters()

    def occurrence_parameters(self) -> Ints:
        return 0 * self.estimated if self.occurrence is None else self.occurrence.estimated

    @property
    def period(self) -> int:
        return self.options.periods[-1]

    @property
    def reasons(self) -> Mapping[int, str]:
        return _REASONS if self.options.regressors else {**_REASONS, NO_DATA: ES_REASONS[NO_DATA]}

    @property
    def multiplies(self) -> Bools:
        return FORMS[self.form, ERROR] == MULTIPLICATIVE

    @property
    def law(self) -> Ints:
        """Each series' error distribution."""
        by_type = np.where(self.multiplies, layout.GAMMA_LAW, layout.NORMAL)
        chosen = self.method.distribution
        return by_type if chosen == layout.BY_ERROR_TYPE else np.full(len(self.y), chosen)

    @property
    def has_relative_errors(self) -> Bools:
        return self.multiplies | (self.law >= layout.LOG_NORMAL)

    @property
    def coefficients(self) -> Floats:
        first = layout.coefficients_at(self.method)
        return self.points[:, first : first + len(self.options.regressors)]

    def as_seen(self) -> tuple[Panel, layout.Extras]:
        return Sample(self.y, self.x, self.options).as_seen()

    def labels(self) -> pl.Series:
        return tables.labels(self)

    def regression(self, x: Regressors) -> Floats:
        """x'b in each row."""
        lengths = np.diff(x.offsets)
        with np.errstate(invalid="ignore"):
            return (x.values * self.coefficients.repeat(lengths, axis=0)).sum(axis=1)

    def fitted_sizes(self) -> Floats:
        smoothed = self.history(FITTED + 1)[FITTED]
        return with_effect(smoothed, self.regression(self.x), self.y.spread(self.multiplies))

    def fitted(self) -> Floats:
        chances = 1 if self.occurrence is None else self.occurrence.probabilities()[0]
        return self.fitted_sizes() * chances

    def innovations(self) -> Floats:
        """The errors in the sizes, which periods without demand lack."""
        fitted = self.fitted_sizes()
        errors = self.y.values - fitted
        if self.occurrence is not None:
            errors[self.y.values == 0] = np.nan
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.divide(
                errors, fitted, out=errors, where=self.y.spread(self.has_relative_errors)
            )

    def _future_effect(self, horizon: Horizon) -> Floats:
        shape = len(self.y), horizon.steps
        if self.source is None:
            return np.zeros(shape)
        x = self.source
        if isinstance(x, Design):
            needed = (self.coefficients != 0) & (self.status == OK)[:, None]
            offsets = np.arange(len(self.y) + 1) * horizon.steps
            x = Regressors.of(x.future(horizon, needed), offsets, self.x.names, ~needed)
        return self.regression(x).reshape(shape)

    def sizes_from(self, errors: Floats, extra: Floats, horizon: Horizon) -> Floats:
        """Paths of the size of demand, as if it always occurred."""
        effect = self._future_effect(horizon)
        # Periods that were not asked for may lack their regressors.
        known = np.isfinite(effect)
        states = FORMS[self.form], self.final, self.method
        paths = run_on(*states, np.where(known, effect, 0), self.skipped, errors, extra)
        return np.where((known & (self.status == OK)[:, None])[..., None], paths, np.nan)

    def chances(self, steps: int) -> Floats:
        if self.occurrence is None:
            return np.ones((len(self.y), steps))
        return self.occurrence.probabilities(steps)[1]

    def distribution(self, mean: Floats, variance: Floats, chance: Floats) -> Demand:
        """Sizes with these moments, in each series' own distribution."""
        chosen = self.method.distribution
        shape = np.full(len(self.y), _SHAPES.get(chosen, 2.0))
        if chosen == layout.GENERALISED:
            shape = self.points[:, -1]
        return Demand(
            mean,
            variance,
            chance,
            shape[:, None],
            self.law[:, None],
            self.has_relative_errors[:, None],
            chosen == layout.LOG_NORMAL and self.matches_r("smooth.positive_intervals"),
            self.occurrence is not None and self.matches_r("smooth.occurrence_intervals"),
        )

    def forecast(self, horizon: Horizon) -> Demand:  # type: ignore[override]
        calm = np.zeros((len(self.y), horizon.steps, 1))
        mean = self.sizes_from(calm, calm[:, :0], horizon)[..., 0]
        variance = calm[..., 0].copy()
        compounds = self.multiplies & (self.law >= layout.LOG_NORMAL)
        as_r = bool(compounds.any()) and self.matches_r("smooth.positive_intervals")
        variances(self.final, self.method, self.sigma2, self.skipped, compounds, as_r, variance)
        with np.errstate(over="ignore", invalid="ignore"):
            of_logs = (self.law == layout.LOG_NORMAL) & ~self.multiplies
            variance[of_logs] = np.expm1(variance[of_logs])
            variance[self.has_relative_errors] *= mean[self.has_relative_errors] ** 2
        return self.distribution(mean, variance, self.chances(horizon.steps))

    def moments(self, steps: int) -> Normal:
        forecast = self.forecast(Horizon(steps))
        return Normal(forecast.mean(), forecast.variance())

    def linearised(self) -> Self:
        final = self.final.copy()
        final[:, LEVEL : layout.states_at(self.method, self.method.seasons)] = 0.0
        return replace(
            self,
            form=np.full_like(self.form, NUMBER["AAdA"]),
            final=final,
            skipped=0 * self.skipped,
            options=replace(self.options, distribution="dnorm"),
            source=None,
            occurrence=None,
        )

    def errors_at(self, uniform: Floats, variance: Floats) -> Floats:
        """Each series' row of probabilities, as errors of its distribution."""
        one = np.ones((len(self.y), 1))
        law = replace(self.distribution(one, variance[:, None], one), shifts_log_normal=False)
        # The positive laws have mean 1. The others are centred on 0, to keep tiny errors' digits.
        centre = (law.law >= layout.LOG_NORMAL).astype(np.float64)
        return replace(law, size_mean=centre).inverse_cdf(uniform) - centre

    def _uniform(self, horizon: Horizon, steps: int, stream: int) -> Floats:
        uniform = np.empty((len(self.y), steps * horizon.times))
        draw_uniform(self.seeds(horizon, stream), uniform)
        return uniform

    def sample(self, horizon: Horizon) -> Floats:
        if horizon.bootstrap or self.method.distribution == layout.NORMAL:
            return super().sample(horizon)
        draws = (horizon.steps, PATH_STREAM), (int(self.skipped.max(initial=0)), EXTRA_STREAM)
        errors, extra = (
            self.errors_at(self._uniform(horizon, steps, stream), self.sigma2).reshape(
                len(self.y), steps, horizon.times
            )
            for steps, stream in draws
        )
        return self.simulate(errors, extra, horizon)

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        if self.occurrence is None:
            return self.sizes_from(innovations, extra, horizon)
        # A series with no demand has no errors to resample.
        sizes = self.sizes_from(np.nan_to_num(innovations), np.nan_to_num(extra), horizon)
        lots = self._uniform(
            replace(horizon, times=sizes.shape[2]), horizon.steps, _OCCURRENCE_STREAM
        )
        return sizes * (lots.reshape(sizes.shape) < self.chances(horizon.steps)[..., None])

    def joint_log_likelihood(self) -> Floats:
        """Of the sizes and the occurrences."""
        if self.occurrence is None:
            return self.log_likelihood
        chances = self.occurrence.probabilities()[0]
        likelihoods = abs(1 - self.occurrence.y.values - chances)
        # As in R, a sure thing that did not happen is left out.
        return self.log_likelihood + self.y.sums(np.log(np.where(likelihoods > 0, likelihoods, 1)))

    def criteria(self) -> dict[str, Floats]:
        """The corrections for small samples count the sizes' parameters alone."""
        count = parameter_count(self.estimated, self.options.loss)
        size = np.maximum(self.observed, 1)
        likelihood = self.joint_log_likelihood()
        others = self.occurrence_parameters()
        own = smooth_criteria(likelihood, count, size)
        whole = smooth_criteria(likelihood, count + others, size)
        return whole | {"AICc": own["AICc"] + 2 * others, "BICc": own["BICc"]}

    def glance(self) -> Mapping[str, Floats]:
        return {**super().glance(), "log_lik": self.joint_log_likelihood()}

    def tidy(self) -> pl.DataFrame:
        return tables.coefficients(self)

    def report(self) -> str:
        return tables.report(self)

    def components(self) -> Components:
        return tables.components(self)

    def estimated_again(
        self, y: Panel, context: Context, options: Options, task: Task, update: Update
    ) -> Self:
        assert isinstance(options, AdamOptions)
        design = self.source.on(y, context) if isinstance(self.source, Design) else None
        sample = Sample(y, regressors_of(design, y), options)
        occurrence = self.occurrence
        if occurrence is not None:
            start = LaterStart.of(self.y, y, context)
            restart = (start.passed > 0) | (start.turns != 0)
            restart |= update in (Update.REESTIMATE, Update.REINITIALISE)
            occurrence = occurrence.on(y, restart, update is Update.REESTIMATE)
        estimates = sample.estimate(task)
        return self.from_estimates(sample, estimates, source=design, occurrence=occurrence)

    def extended(self, fit: Self) -> Self:
        kept = replace(fit, options=self.options, estimated=self.estimated)
        return replace(kept, sigma2=kept.error_variance() * kept.allowance())


@record("adam.combination")
class AdamCombination(EsCombination):
    """Its forecasts are normal, with the members' average mean and standard deviation."""

    members: tuple[AdamFit, ...] = per_row()

    @property
    def reasons(self) -> Mapping[int, str]:
        return self.members[0].reasons

    def labels(self) -> pl.Series:
        options = self.members[0].options
        return self.same_label(f"{tables.family_of(options)}({options.pool.code})")


def adam_from(sample: Sample, estimates: EsEstimates, **others: Any) -> AdamFit | AdamCombination:
    members = tuple(
        AdamFit.from_estimates(sample, estimates, member, **others)
        for member in range(estimates.forms.shape[1])
    )
    combines = sample.options.pool.combines
    return AdamCombination.of(sample.y, members, estimates.weights) if combines else members[0]
