"""Estimating candidate models for a batch of series, and choosing among them."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import PerSeries, per_series, record
from pyfable.core.status import NO_DATA, NOT_ESTIMABLE, NOT_POSITIVE, OK, OUT_OF_RANGE, TOO_SHORT
from pyfable.models.es.criteria import TIE, log_likelihood_of, parameter_count, smooth_criteria
from pyfable.models.es.kernels.estimate import Jobs, estimate
from pyfable.models.es.kernels.regression import impute, starting_coefficients
from pyfable.models.es.kernels.replay import NOTHING, replay
from pyfable.models.es.kernels.workspace import WIDTH
from pyfable.models.es.layout import (
    BY_ERROR_TYPE,
    DATA,
    DIRECT,
    LOG_NORMAL,
    Extras,
    coefficients_at,
    states_at,
    width_of,
)
from pyfable.models.es.options import Options
from pyfable.models.es.pools import NUMBER, Branch, Pool
from pyfable.models.ets.forms import FORMS, HAS, NEUTRAL
from pyfable.models.ets.layout import (
    ALPHA,
    ERROR,
    LEVEL,
    MULTIPLICATIVE,
    NONE,
    SEASON,
    SEASONS,
    SLOPE,
    TREND,
)
from pyfable.numerics.extents import extents_of, is_out_of_range

Result = TypeVar("Result")

_LEAST_WEIGHT = 1e-5
_NEAR_ZERO = 1e-4  # of the value before
_WILD_LOG = 10.0
_SECONDS_PER_VALUE = 2e-7


@record()
class EsEstimates(PerSeries):
    """Each series' chosen model, or its combined models."""

    status: Ints = per_series("members")
    forms: Ints = per_series("members")
    weights: Floats = per_series("members")
    points: Floats = per_series("members", "width")
    estimated: Ints = per_series("members")  # how many values the optimiser set
    loss: Floats = per_series("members")
    log_likelihood: Floats = per_series("members")


class Candidates:
    """The models estimated so far for some series, in tables of series by model."""

    def __init__(
        self, y: Panel, period: int, options: Options, extras: Extras | None = None
    ) -> None:
        """`period` is the longest. Of the `extras`, only the regressors are needed."""
        self.y, self.values, self.period, self.options = y, y.values, period, options
        self.observed, self.starts, stops, lowest, magnitude = extents_of(y)
        self.lengths, self.positive = stops - self.starts, lowest > 0
        self.status = np.where(self.observed == 0, NO_DATA, OK)
        self.status[is_out_of_range(magnitude)] = OUT_OF_RANGE
        self.method = method = options.method(period)
        self.extras, self.demands = extras, self.observed
        if method.intermittent or method.link >= DIRECT:
            self.positive = lowest >= 0
            self.demands = y.sums(abs(y.values) > 0).astype(np.int64)
        if method.distribution >= LOG_NORMAL:
            self.status[(self.status == OK) & ~self.positive] = NOT_POSITIVE
        if extras is not None and method.regressors:
            self.coefficients = starting_coefficients(
                y.values, y.offsets, extras.x, method.intermittent
            )
        if extras is not None and method.intermittent:
            self.extras = extras._replace(logs=self._imputed_logs())
        shape = (len(y), len(NUMBER))
        self.done, self.attempted = np.zeros(shape, np.bool_), np.zeros(len(y), np.bool_)
        self.criteria = np.full(shape, np.nan)
        self.loss, self.log_likelihood = np.empty(shape), np.empty(shape)
        self.points = np.empty((*shape, width_of(method)))
        self.free = np.zeros(self.points.shape, np.bool_)

    def _imputed_logs(self) -> Floats:
        known = np.log(np.where(self.values > 0, self.values, np.nan))
        logs = np.tile(known, (2, 1))
        centre = self.y.spread(self.y.means(known))
        for row, period in zip(logs, (1, self.period), strict=True):
            impute(row, self.starts, self.lengths, period)
            # Over a long run of zeros the regression's polynomial can leave all reason.
            is_wild = self.y.sums(np.isnan(known) & (abs(row - centre) > _WILD_LOG)) > 0
            np.copyto(row, known, where=self.y.spread(is_wild))
        return logs

    def search(self) -> list[Branch]:
        """Estimate whatever the pool calls for. Return the models that each series may take."""
        branches: list[Branch] = []
        for series, pool in self._regimes():
            if series.size * len(probes := pool.probes()) <= 2 * WIDTH:
                self._estimate_all([(series, probes)])  # the lanes are idle, so look ahead
            branches += pool.branches(series, self._improves)
        self._estimate_all(branches)
        return branches

    def _regimes(self) -> Iterable[tuple[Ints, Pool]]:
        """Groups of series that have the same models open to them."""
        period, optimises = self.period, not self.options.backcasts
        seasonal = (self.observed > period) & (period > 1)
        largest = 4 + seasonal + optimises * (2 + seasonal * period)
        spare = np.maximum(self.demands - self.method.regressors, 1)
        few = np.where(spare <= largest, spare, 0)
        seasonal &= (few == 0) | (self.demands > period)
        positive = self.positive & ~self._has_near_zeros()
        regimes = np.where(self.status == OK, 4 * few + 2 * seasonal + positive, -1)
        for regime in sorted(set(regimes.tolist()) - {-1}):
            series, pool = np.flatnonzero(regimes == regime), self.options.pool
            first = series[0]  # which stands for them all
            if not positive[first]:
                pool = pool.additive()
            problem = TOO_SHORT if pool.models else NOT_POSITIVE
            if not seasonal[first]:
                pool = pool.without(lambda name: name[-1] != "N")
            if few[first] and not pool.is_one_model:
                pool = pool.for_few(int(few[first]), period)
            elif (
                pool.combines
                and pool.models
                and not pool.listed
                and matches_r("smooth.combined_pool")
            ):
                pool = pool.crossed_as_in_r()
            if pool.models:
                yield series, pool
            else:
                self.status[series] = problem

    def _has_near_zeros(self) -> Bools:
        """Where a value is all but zero, the gamma's likelihood rewards large errors."""
        if self.method.distribution != BY_ERROR_TYPE or not self.options.pool.additive().models:
            return np.zeros(len(self.y), np.bool_)
        drops = np.append(False, self.values[1:] < _NEAR_ZERO * self.values[:-1])[
            : self.values.size
        ]
        drops[self.starts[self.observed > 0]] = False
        found = (self.y.sums(drops & (self.values > 0)) > 0) & (self.method.link == DATA)
        return found & (found.any() and not matches_r("smooth.near_zeros"))

    def _improves(self, series: Ints, leader: str, rival: str) -> Bools:
        self._estimate_all([(series, (leader, rival))])
        old, new = self.criteria[series, NUMBER[leader]], self.criteria[series, NUMBER[rival]]
        return (new < old - TIE) | (np.isnan(old) & ~np.isnan(new))

    def _estimate_all(self, branches: Iterable[Branch]) -> None:
        wanted = np.zeros_like(self.done)
        for series, names in branches:
            wanted[series[:, None], [NUMBER[name] for name in names]] = True
        series, models = np.nonzero(wanted & ~self.done)
        if series.size:
            known = np.tile(self.options.known_point(self.period), (series.size, 1))
            self.estimate(series, models, known)

    def free_entries(self, series: Ints, models: Ints, points: Floats) -> Bools:
        """Say which NaNs to estimate. Fill in what the models lack, and the coefficients' seeds."""
        forms = FORMS[models]
        method = self.method
        first = coefficients_at(self.method)
        trendless, plain = forms[:, TREND] == NONE, forms[:, SEASON] == NONE
        np.copyto(
            points[:, :LEVEL], NEUTRAL, where=np.isnan(points[:, :LEVEL]) & ~HAS[models, :LEVEL]
        )
        points[trendless, SLOPE] = points[plain, SEASONS:first] = 0.0
        # Three values are too few to learn how fast the level moves.
        are_few = self.demands[series] <= 3
        points[np.isnan(points[:, ALPHA]) & are_few & trendless & plain, ALPHA] = 0.0
        free = np.isnan(points)
        ends = [states_at(method, season + 1) for season in range(method.seasons)]
        free[:, [end - 1 for end in ends]] = False
        free[:, LEVEL : ends[-1]] &= not method.backcast
        if method.regressors:
            own = slice(first, first + method.regressors)
            seeds = self.coefficients[series, (forms[:, ERROR] == MULTIPLICATIVE).astype(np.int64)]
            np.copyto(points[:, own], np.nan_to_num(seeds), where=free[:, own])
            free[:, own] &= ~np.isnan(seeds) & (self.options.initial != "complete")
        return free

    def estimate(self, series: Ints, models: Ints, points: Floats) -> None:
        """Estimate a model for each series listed. NaN marks what is unknown in their points."""
        self.done[series, models] = True
        forms, size = FORMS[models], self.observed[series]
        free = self.free_entries(series, models, points)
        self.free[series, models], estimated = free, free.sum(axis=1)

        cycle = np.where(np.isnan(points[:, SEASONS]), self.period, 0)
        usable = size > np.maximum(estimated + 1 + self.options.horizon, cycle)
        # A sweep costs what its longest series and its dearest model do.
        order = np.lexsort((-self.lengths[series], forms[:, SEASON], forms[:, TREND] // 2))
        order = order[usable[order]]
        series = series[order]
        models = models[order]
        estimated = estimated[order]
        size = size[order]
        jobs = Jobs(
            self.starts[series], self.lengths[series], forms[order], points[order], free[order]
        )
        if self.options.initial == "two-stage":
            self._start_from_backcast(jobs)
        loss, jacobian = estimate(self.values, self.extras, jobs, self.method)

        log_likelihood = log_likelihood_of(loss, jacobian, size, self.options)
        count = parameter_count(estimated, self.options.loss)
        count -= self.method.link >= DIRECT  # a probability has no scale
        criteria = smooth_criteria(log_likelihood, count, size)[self.options.ic]
        self.points[series, models], self.criteria[series, models] = jobs.points, criteria
        self.loss[series, models], self.log_likelihood[series, models] = loss, log_likelihood
        self.attempted[series] = True

    def _start_from_backcast(self, jobs: Jobs) -> None:
        """Move the starting points to a backcast fit's. Without a season, R keeps the seeds."""
        method = self.method._replace(backcast=True)
        first = jobs._replace(free=jobs.free.copy())
        first.free[:, LEVEL : states_at(method, method.seasons)] = False
        first.free[:, coefficients_at(method) :][:, : method.regressors] = False
        estimate(self.values, self.extras, first, method)
        seeds = jobs.points.copy()
        replay(self.values, self.extras, first, method, NOTHING, NOTHING)
        kinds = jobs.forms[:, SEASON]
        scaled = kinds == MULTIPLICATIVE
        for season in range(method.seasons):
            states = jobs.points[:, states_at(method, season) : states_at(method, season + 1)]
            with np.errstate(invalid="ignore", divide="ignore"):
                states[scaled] /= np.exp(np.log(states[scaled]).mean(axis=1, keepdims=True))
                states[~scaled] -= states[~scaled].mean(axis=1, keepdims=True)
        keeps = (kinds == NONE) | ~np.isfinite(jobs.points).all(axis=1)
        jobs.points[keeps] = seeds[keeps]

    def choose(self, branches: Iterable[Branch]) -> EsEstimates:
        """The best of each series' models, or all of them with Akaike weights."""
        pool = self.options.pool
        shape = (len(self.status), len(pool.models) if pool.combines else 1)
        models, weights = np.zeros(shape, np.int64), np.zeros(shape)
        listed = np.zeros(shape, np.bool_)
        for series, names in branches:
            numbers = np.array([NUMBER[name] for name in names])
            # Where no criterion is finite the first model that has a fit is taken.
            criteria = np.minimum(self.criteria[series[:, None], numbers], 1e300)
            excess = criteria - np.fmin.reduce(criteria, axis=1, keepdims=True)
            if pool.combines:
                shares = np.nan_to_num(np.exp(-excess / 2))
                shares[shares < _LEAST_WEIGHT * shares.sum(axis=1, keepdims=True)] = 0.0
                models[series, : numbers.size], listed[series, : numbers.size] = numbers, True
                weights[series, : numbers.size] = (
                    shares / np.maximum(shares.sum(axis=1), 1)[:, None]
                )
            else:
                best = excess <= TIE
                models[series, 0], weights[series, 0] = (
                    numbers[best.argmax(axis=1)],
                    best.any(axis=1),
                )
        return self.collect(models, weights, listed | (weights > 0))

    def collect(self, models: Ints, weights: Floats, listed: Bools) -> EsEstimates:
        """The listed models' estimates. A series fails if it lacks one that has weight."""
        at = np.arange(len(models))[:, None], models
        has_fit = listed & ~np.isnan(self.criteria[at])
        failed = ((weights > 0) & ~has_fit).any(axis=1) | ~weights.any(axis=1)
        status = np.where(self.attempted, NOT_ESTIMABLE, TOO_SHORT)
        status = np.where((self.status == OK) & failed, status, self.status)[:, None]
        status = np.where((status == OK) & ~has_fit, NOT_ESTIMABLE, status)
        fits = status == OK
        return EsEstimates(
            status,
            models,
            weights * fits,
            np.where(fits[..., None], self.points[at], np.nan),
            self.free[at].sum(axis=2),
            np.where(fits, self.loss[at], np.nan),
            np.where(fits, self.log_likelihood[at], np.nan),
        )


# It gets a range of series, with no candidates yet.
Task = Callable[[Candidates, slice], EsEstimates]


def select_model(candidates: Candidates, _: slice) -> EsEstimates:
    return candidates.choose(candidates.search())


def in_chunks(
    y: Panel, period: int, options: Options, task: Task, extras: Extras | None = None
) -> EsEstimates:
    def run(chunk: Panel, series: slice) -> EsEstimates:
        rows = slice(y.offsets[series.start], y.offsets[series.stop])
        own = None if extras is None else extras._replace(x=extras.x[rows])
        return task(Candidates(chunk, period, options, own), series)

    return EsEstimates.join(
        map_chunks(y, period, options, run, 1 if extras is None else 2 + 2 * extras.x.shape[1])
    )


def map_chunks(
    y: Panel, period: int, options: Options, task: Callable[[Panel, slice], Result], cost: float
) -> list[Result]:
    """Share a panel among threads. `cost` is the task's, in searches without regressors."""

    def run(start: int, stop: int) -> Result:
        offsets = y.offsets[start : stop + 1]
        chunk = Panel(y.values[offsets[0] : offsets[-1]], offsets - offsets[0])
        return task(chunk, slice(start, stop))

    models = len(options.pool.models) if options.pool.exhaustive else 7
    effort = (1 if options.backcasts else 1 + period / 4) * (1 + options.horizon / 2) * cost
    seconds = np.asarray((y.lengths + period + 20) * (models * effort * _SECONDS_PER_VALUE))
    return run_in_chunks(run, seconds, "Fitting ES")
