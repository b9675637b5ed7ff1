"""Estimating candidate models for a batch of series, and choosing among them."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import PerSeries, per_series, record
from pyfable.core.status import NO_DATA, NOT_ESTIMABLE, NOT_POSITIVE, OK, OUT_OF_RANGE, TOO_SHORT
from pyfable.models.es.kernels.estimate import Jobs, estimate
from pyfable.models.es.kernels.recursion import WIDTH
from pyfable.models.es.kernels.replay import NOTHING, replay
from pyfable.models.es.options import Options
from pyfable.models.es.pools import NUMBER, Branch, Pool
from pyfable.models.ets.forms import FORMS, HAS, NEUTRAL
from pyfable.models.ets.layout import (
    ALPHA,
    LEVEL,
    MULTIPLICATIVE,
    NONE,
    SEASON,
    SEASONS,
    SLOPE,
    TREND,
)
from pyfable.numerics.criteria import bicc, information_criteria
from pyfable.numerics.extents import extents_of

# Criteria this close are equal but for rounding, as those of ANN and MNN are at alpha = 0.
_TIE = 1e-9
_LEAST_WEIGHT = 1e-5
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


def smooth_criteria(log_likelihood: Any, parameters: Any, observations: Any) -> dict[str, Any]:
    """The four information criteria that the smooth package reports."""
    counts = -2 * log_likelihood, parameters, observations
    return information_criteria(*counts) | {"BICc": bicc(*counts)}


def parameter_count(estimated: Ints, loss: str) -> Floats:
    """The scale counts only when the loss is the likelihood; backcast states never do."""
    return np.maximum(estimated + (loss == "likelihood"), 1.0)


def log_likelihood_of(value: Floats, jacobian: Floats, size: Ints, options: Options) -> Floats:
    """Normal, Laplace or S, whichever the loss maximises."""
    if options.loss == "likelihood":
        return -value
    logged = value if options.loss in ("GTMSE", "GPL") else np.log(np.maximum(value, 1e-300))
    if options.loss == "MAE":
        each = np.log(2) + 1 + logged
    elif options.loss == "HAM":
        each = 2 + 2 * logged
    else:
        each = (
            np.log(2 * np.pi) + 1 + logged / (options.horizon if options.loss == "GPL" else 1)
        ) / 2
    return -size * each - jacobian


class Candidates:
    """The models estimated so far for some series, in tables of series by model."""

    def __init__(self, y: Panel, period: int, options: Options) -> None:
        self.values, self.period, self.options = y.values, period, options
        self.observed, self.starts, stops, lowest, magnitude = extents_of(y)
        self.lengths, self.positive = stops - self.starts, lowest > 0
        self.status = np.where(self.observed == 0, NO_DATA, OK)
        self.status[(magnitude > 1e140) | ((magnitude < 1e-140) & (magnitude > 0))] = OUT_OF_RANGE
        self.method = options.method(period)
        shape = (len(y), len(NUMBER))
        self.done, self.attempted = np.zeros(shape, np.bool_), np.zeros(len(y), np.bool_)
        self.criteria = np.full(shape, np.nan)
        self.loss, self.log_likelihood = np.empty(shape), np.empty(shape)
        self.points = np.empty((*shape, SEASONS + period))
        self.free = np.zeros(self.points.shape, np.bool_)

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
        few = np.where(self.observed <= largest, self.observed, 0)
        regimes = np.where(self.status == OK, 4 * few + 2 * seasonal + self.positive, -1)
        for regime in sorted(set(regimes.tolist()) - {-1}):
            series, pool = np.flatnonzero(regimes == regime), self.options.pool
            if not regime & 1:
                pool = pool.additive()
            problem = TOO_SHORT if pool.models else NOT_POSITIVE
            if not regime & 2:
                pool = pool.without(lambda name: name[-1] != "N")
            if regime >= 4 and not pool.is_one_model:
                pool = pool.for_few(regime // 4, period)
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

    def _improves(self, series: Ints, leader: str, rival: str) -> Bools:
        self._estimate_all([(series, (leader, rival))])
        old, new = self.criteria[series, NUMBER[leader]], self.criteria[series, NUMBER[rival]]
        return (new < old - _TIE) | (np.isnan(old) & ~np.isnan(new))

    def _estimate_all(self, branches: Iterable[Branch]) -> None:
        wanted = np.zeros_like(self.done)
        for series, names in branches:
            wanted[series[:, None], [NUMBER[name] for name in names]] = True
        series, models = np.nonzero(wanted & ~self.done)
        if series.size:
            known = np.tile(self.options.known_point(self.period), (series.size, 1))
            self.estimate(series, models, known)

    def estimate(self, series: Ints, models: Ints, points: Floats) -> None:
        """Estimate a model for each series listed. NaN marks what is unknown in their points."""
        self.done[series, models] = True
        forms, size = FORMS[models], self.observed[series]
        trendless, plain = forms[:, TREND] == NONE, forms[:, SEASON] == NONE
        np.copyto(
            points[:, :LEVEL], NEUTRAL, where=np.isnan(points[:, :LEVEL]) & ~HAS[models, :LEVEL]
        )
        points[trendless, SLOPE] = points[plain, SEASONS:] = 0.0
        # Three values are too few to learn how fast the level moves.
        points[np.isnan(points[:, ALPHA]) & (size <= 3) & trendless & plain, ALPHA] = 0.0
        free = np.isnan(points)
        free[:, LEVEL if self.method.backcast else -1 :] = False
        self.free[series, models], estimated = free, free.sum(axis=1)

        cycle = np.where(np.isnan(points[:, SEASONS]), self.period, 0)
        usable = size > np.maximum(estimated + 1 + self.options.horizon, cycle)
        # A sweep costs what its longest series and its dearest model do.
        order = np.lexsort((-self.lengths[series], forms[:, SEASON], forms[:, TREND] // 2))
        order = order[usable[order]]
        series, models, estimated, size = (
            series[order],
            models[order],
            estimated[order],
            size[order],
        )
        jobs = Jobs(
            self.starts[series], self.lengths[series], forms[order], points[order], free[order]
        )
        if self.options.initial == "two-stage":
            self._start_from_backcast(jobs)
        loss, jacobian = estimate(self.values, jobs, self.method)

        log_likelihood = log_likelihood_of(loss, jacobian, size, self.options)
        count = parameter_count(estimated, self.options.loss)
        criteria = smooth_criteria(log_likelihood, count, size)[self.options.ic]
        self.points[series, models], self.criteria[series, models] = jobs.points, criteria
        self.loss[series, models], self.log_likelihood[series, models] = loss, log_likelihood
        self.attempted[series] = True

    def _start_from_backcast(self, jobs: Jobs) -> None:
        """Move the starting points to a backcast fit's. Without a season, R keeps the seeds."""
        first = jobs._replace(free=jobs.free & (np.arange(jobs.free.shape[1]) < LEVEL))
        method = self.method._replace(backcast=True)
        estimate(self.values, first, method)
        seeds = jobs.points.copy()
        replay(self.values, first, method, NOTHING, NOTHING)
        seasons, kinds = jobs.points[:, SEASONS:], jobs.forms[:, SEASON]
        scaled = kinds == MULTIPLICATIVE
        with np.errstate(invalid="ignore", divide="ignore"):
            seasons[scaled] /= np.exp(np.log(seasons[scaled]).mean(axis=1, keepdims=True))
            seasons[~scaled] -= seasons[~scaled].mean(axis=1, keepdims=True)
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
                best = excess <= _TIE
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


def in_chunks(
    y: Panel, period: int, options: Options, task: Callable[[Candidates, slice], EsEstimates]
) -> EsEstimates:
    """Share a panel among threads. The task gets a range of series, with no candidates yet."""

    def run(start: int, stop: int) -> EsEstimates:
        offsets = y.offsets[start : stop + 1]
        chunk = Panel(y.values[offsets[0] : offsets[-1]], offsets - offsets[0])
        return task(Candidates(chunk, period, options), slice(start, stop))

    models = len(options.pool.models) if options.pool.exhaustive else 7
    effort = (1 if options.backcasts else 1 + period / 4) * (1 + options.horizon / 2)
    seconds = np.asarray((y.lengths + period + 20) * (models * effort * _SECONDS_PER_VALUE))
    return EsEstimates.join(run_in_chunks(run, seconds, "Fitting ES"))
