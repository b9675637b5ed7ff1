"""Training a learner across series, and forecasting with it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, ranges
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.covariances import independent, with_variances
from pyfable.core.panel import Panel
from pyfable.core.state import per_row, per_series, record, shared
from pyfable.core.status import FIRST_MODEL_STATUS, NO_DATA, OK, REASONS
from pyfable.models.contract import Fit, Model, Update
from pyfable.models.design import Design
from pyfable.models.design.terms import CALENDAR, function_of
from pyfable.models.matched.distribution import SPARSE_ZEROS, Matched, credible, support_of
from pyfable.models.matched.fit import MatchedFit
from pyfable.models.matched.kernels import REAL
from pyfable.models.pooled.learners import Learner, Trained
from pyfable.models.pooled.windows import (
    Habits,
    Predictors,
    Shape,
    Source,
    Windows,
    without_wild_values,
)
from pyfable.numerics.extents import extents_of
from pyfable.stats.series import bridged

# More windows than this are thinned evenly: they cost time, and teach a small model nothing.
MOST_WINDOWS = 60_000
LEAST_WINDOWS = 10
WINDOWS_AT_ONCE = 4000  # for fitted values: they stay in the processor's cache
HELD_OUT_SHARE = 0.15
NO_WINDOWS = FIRST_MODEL_STATUS
# A forecast stays within this many times the series' largest value.
REACH = 1000
EVER_CHANGING = ("trend", "season", "fourier", "trading_days")  # so they explain no lone value


@record("pooled.fit")
class PooledFit(MatchedFit):
    model: Model = shared()
    name: str = shared()
    shape: Shape = shared()
    design: Design | None = per_row()
    alphas: Floats | None = per_series()
    support: Ints = per_series()
    trained: Trained | None = shared(default=None)
    # Of the held-out errors in units of the series' scale: for each step of a window.
    covariance: Floats | None = shared("steps", "steps", default=None)
    # How each series' errors compare with those.
    deviations: Floats | None = per_series(default=None)

    def is_consistent(self) -> bool:
        return self.covariance is None or len(self.covariance) == self.shape.steps

    @classmethod
    def learn(
        cls,
        model: Model,
        name: str,
        y: Panel,
        context: Context,
        shape: Shape,
        learner: Learner,
        design: Design | None = None,
        alphas: Floats | None = None,
    ) -> Self:
        """Train on all but the end of each series, to measure the errors; then on everything."""
        support = np.full(len(y), REAL) if context.transformed else support_of(y)
        status = np.where(y.counts(y.values) > 0, OK, NO_DATA)
        fit = cls(y, status, model, name, shape, design, alphas, support)
        source = fit._source()
        y, extents = source.y, extents_of(source.y)
        stops = np.where(fit._scales(source.habits) > 0, extents.stop - y.offsets[:-1], 0)
        earliest = source.firsts + max(shape.cycle, 3) - 1
        everything = _thinned(source, earliest, stops - 1)
        if everything.series.size < LEAST_WINDOWS:
            return replace(fit, status=np.where(status == OK, NO_WINDOWS, status))

        is_sparse = bool(np.sum(y.values == 0) > SPARSE_ZEROS * extents.observed.sum())
        held = np.maximum(HELD_OUT_SHARE * (stops - earliest), shape.steps).astype(np.int64)
        cuts = np.maximum(stops - held, (stops + earliest) // 2)
        early, late = _thinned(source, earliest, cuts - 1), _thinned(source, cuts - 1, stops - 1)
        errors = late.targets(y, stops)
        if early.series.size >= LEAST_WINDOWS:
            trial = learner.train(early, early.targets(y, cuts), is_sparse)
            errors -= trial.predict(late, shape.steps)
        covariance, deviations = _spread_of(errors, late.series, len(y))
        trained = learner.train(everything, everything.targets(y, stops), is_sparse)
        return replace(fit, trained=trained, covariance=covariance, deviations=deviations)

    @property
    def reasons(self) -> Mapping[int, str]:
        too_few = (
            f"the series together hold fewer than {LEAST_WINDOWS} values past their first cycles"
        )
        return REASONS | {NO_WINDOWS: too_few}

    def labels(self) -> pl.Series:
        return self.same_label(self.name)

    def _source(self, horizon: Horizon | None = None) -> Source:
        y, predictors, causes = self.y, None, None
        if (design := self.design) is not None:
            predictors = Predictors(design.matrix(), y.lengths, _made_of(design, CALENDAR))
            causes = replace(predictors, is_calendar=_made_of(design, EVER_CHANGING))
            if horizon is not None:
                needed = np.repeat((self.status == OK)[:, None], design.width, axis=1)
                future = design.future(horizon, needed)
                predictors = replace(predictors, future=future, steps=horizon.steps)
        y = without_wild_values(y, self.shape, causes and causes.without_calendar)
        firsts = extents_of(y).first - y.offsets[:-1]
        habits = Habits.of(y, self.shape.cycle)
        return Source(self.shape, y, bridged(y), firsts, habits, self.alphas, predictors)

    def _scales(self, habits: Habits) -> Floats:
        """Each series' last. It is zero for one that never changed, which teaches nothing."""
        scales, has_rows = np.zeros(len(self.y)), self.y.lengths > 0
        scales[has_rows] = habits.scales.values[self.y.offsets[1:][has_rows] - 1]
        return scales

    def fitted(self) -> Floats:
        y = self.y
        source = self._source()
        fitted = np.full(self.y.values.size, np.nan)
        rows = np.flatnonzero(~np.isnan(source.filled.values) & y.spread(self.status == OK))
        rows = rows[rows + 1 < y.offsets[y.series_at(rows) + 1]]
        for start in range(0, rows.size, WINDOWS_AT_ONCE):
            assert self.trained is not None
            origins = rows[start : start + WINDOWS_AT_ONCE]
            series = y.series_at(origins)
            windows = source.windows(series, origins - y.offsets[series])
            fitted[origins + 1] = windows.restored(self.trained.predict(windows, 1))[:, 0]
        return fitted

    def _means(self, source: Source, horizon: Horizon) -> Floats:
        """A window's worth at a time, from each series' last observation."""
        y, extents = source.y, extents_of(source.y)
        lengths = y.lengths + horizon.steps
        extended = Panel(np.full(lengths.sum(), np.nan), offsets_from(lengths))
        extended.values[ranges(extended.offsets[:-1], y.lengths)] = source.filled.values
        source = replace(source, filled=extended)
        origins = np.where(self.status == OK, extents.stop - y.offsets[:-1], lengths) - 1
        while (series := np.flatnonzero(origins < lengths - 1)[:MOST_WINDOWS]).size:
            assert self.trained is not None
            counts = np.minimum(lengths - 1 - origins, self.shape.steps)[series]
            windows = source.windows(series, origins[series])
            means = windows.restored(self.trained.predict(windows, counts.max()))
            reach = REACH * extents.magnitude[series, None]
            means = np.clip(means, -reach, reach)
            rows = ranges(extended.offsets[series] + origins[series] + 1, counts)
            extended.values[rows] = means[np.arange(counts.max()) < counts[:, None]]
            origins[series] += counts
        return extended.values[extended.offsets[1:, None] - np.arange(horizon.steps, 0, -1)]

    def _blocks(self, y: Panel, steps: int) -> tuple[Ints, Ints]:
        """For each series and step: the whole windows before it, and its step in its own."""
        skipped = y.offsets[1:] - extents_of(y).stop
        return np.divmod(skipped[:, None] + np.arange(steps), self.shape.steps)

    def forecast(self, horizon: Horizon) -> Matched:
        """Each window before a step's own passes on the error of its last step."""
        source = self._source(horizon)
        means = self._means(source, horizon)
        if self.covariance is None or self.deviations is None:
            return Matched.of(means, means, self.support)
        before, step = self._blocks(source.y, horizon.steps)
        variances = np.diag(self.covariance)
        units = (self._scales(source.habits) * self.deviations)[:, None]
        variance = (variances[step] + before * variances[-1]) * units**2
        return Matched.of(means, credible(variance, means, source.y, self.support), self.support)

    def covariances(self, horizon: Horizon) -> Floats:
        variances = self.forecast(horizon).sigma2
        if self.covariance is None:
            return independent(variances)
        before, step = self._blocks(self._source().y, horizon.steps)
        row, column = step[..., None], step[:, None]
        order = np.sign(before[..., None] - before[:, None])
        own = self.covariance[np.where(order > 0, -1, row), np.where(order < 0, -1, column)]
        passed_on = np.minimum(before[..., None], before[:, None]) * self.covariance[-1, -1]
        return with_variances(own + passed_on, variances)

    def report(self) -> str:
        assert self.trained is not None
        shape = self.shape
        return (
            f"\nOne model for all series: {self.trained.describe()}.\n"
            f"It reads {len(shape.lags)} past values, and predicts {shape.steps} periods at a time."
        )

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        """The learner stays, unless everything is estimated again."""
        if update is Update.REESTIMATE:
            return self.model.fit(y, context)
        status = self.keeping_failures(np.where(y.counts(y.values) > 0, OK, NO_DATA))
        design = None if self.design is None else self.design.on(y, context)
        support = np.minimum(self.support, support_of(y))
        return replace(self, y=y, status=status, design=design, support=support)


def _made_of(design: Design, functions: tuple[str, ...]) -> Bools:
    """Which columns come from these functions alone."""
    variables, products = design.terms.variables, design.terms.products
    return np.array(
        [all(function_of(variables[v]) in functions for v in products[at]) for at in design.assign],
        bool,
    )


def _thinned(source: Source, starts: Ints, stops: Ints) -> Windows:
    """The windows with origins from each series' start up to its stop, or a fixed sample."""
    offsets = offsets_from(np.maximum(stops - starts, 0))
    chosen = np.arange(offsets[-1])
    if chosen.size > MOST_WINDOWS:
        chosen = np.sort(np.random.default_rng(0).choice(chosen.size, MOST_WINDOWS, replace=False))
    series = np.searchsorted(offsets, chosen, side="right") - 1
    return source.windows(series, starts[series] + chosen - offsets[series])


@np.errstate(all="ignore")
def _spread_of(errors: Floats, series: Ints, count: int) -> tuple[Floats, Floats]:
    """The steps' covariance, and each series' deviation, which is drawn halfway toward one."""
    known, sizes = ~np.isnan(errors), np.nan_to_num(np.abs(errors))
    relative = np.nan_to_num(sizes / (sizes.sum(axis=0) / known.sum(axis=0)))
    totals, counts = (np.bincount(series, part.sum(axis=1), count) for part in (relative, known))
    deviations = np.sqrt(np.maximum(np.nan_to_num(totals / counts, nan=1), 0.01))
    scaled = np.nan_to_num(errors) / deviations[series, None]
    variances = np.sum(scaled**2, axis=0) / known.sum(axis=0)
    # A step that no held-out value reaches grows from the last that one does, as a random walk.
    step = np.arange(1, len(variances) + 1)
    last = max(np.isfinite(variances).sum(), 1)
    variances = np.where(step <= last, variances, variances[last - 1] * step / last)
    products = scaled.T @ scaled + independent(np.sum(scaled**2, axis=0)[None])[0] / 100
    return with_variances(products[None], np.maximum.accumulate(variances)[None])[0], deviations
