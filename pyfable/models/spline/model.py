"""Forecasts from a cubic smoothing spline."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, places_within, ranges
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import one_of
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import NO_DATA, OK, REASONS, TOO_SHORT
from pyfable.models.coefficients import estimates_table
from pyfable.models.contract import Components, Fit, InnovationsFit, Model, Update
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.registry import register
from pyfable.models.spline.basis import basis_for
from pyfable.models.spline.kernels import kalman
from pyfable.models.spline.kernels.smoother import smooth_each
from pyfable.numerics.extents import extents_of
from pyfable.numerics.optim import brent
from pyfable.stats.series import difference

METHODS = ("gcv", "mle")
LEAST_OBSERVATIONS = 4
LEAST_PENALTY = 1e-7
LIKELIHOOD_WINDOW = 100
SECONDS_PER_VALUE = 1.5e-6


@register
def SPLINE(formula: Formula = None, *, method: Literal["gcv", "mle"] | None = None) -> Definition:
    """Extend a cubic smoothing spline in a straight line. It has no seasons.

    `method` chooses the smoothness: by generalised cross-validation ("gcv", the default), or by
    the likelihood of the last 100 observations ("mle").

    R equivalent: ``forecast::splinef``, which fable lacks.

    >>> data = pf.tsibble({"t": range(8), "y": [3, 5, 6, 9, 11, 12, 15, 17]}, index="t")
    >>> data.model(SPLINE()).forecast(h=2)[".mean"].round(1).to_list()
    [18.6, 20.6]
    """
    return _FAMILY.define(formula, method=method)


@record("spline")
class Spline(Model):
    method: str = "gcv"

    def __post_init__(self) -> None:
        one_of("method", self.method, METHODS)

    def fit(self, y: Panel, context: Context) -> "SplineFit":
        status, lengths = _status(y), np.maximum(y.lengths, 2)
        series, penalty = np.flatnonzero(status == OK), np.full(len(y), np.nan)
        baseline = _baseline(y)
        departures = _less(baseline, y)

        def estimate_chunk(start: int, stop: int) -> None:
            own = series[start:stop]
            if self.method == "gcv":
                penalty[own] = _smoothed(y.take(own), penalty[own])[1]
            else:
                penalty[own] = _likeliest_penalty(departures.take(own)) / _shrinkage(lengths[own])

        run_in_chunks(
            estimate_chunk, SECONDS_PER_VALUE * lengths[series].astype(float), "Fitting SPLINE"
        )
        stiffness = penalty * _shrinkage(lengths)
        if self.method == "gcv":
            stiffness = np.maximum(stiffness, LEAST_PENALTY)
        stiffness *= lengths.astype(float) ** 3
        return SplineFit(y, status, self, penalty, stiffness, lengths, baseline)


def _status(y: Panel) -> Ints:
    observed = y.counts(y.values)
    return np.select([observed == 0, observed < LEAST_OBSERVATIONS], [NO_DATA, TOO_SHORT], OK)


@np.errstate(all="ignore")
def _baseline(y: Panel) -> Floats:
    """The line through each series' ends, where it is far from zero; otherwise zeros.

    R's prior expects a level and a rise of ten times the noise, and takes any more for noise.
    """
    extents, values = extents_of(y), np.append(y.values, np.nan)
    first, last = values[extents.first], values[extents.stop - 1]
    bends = difference(y, times=2)
    noise = bends.means(bends.values**2) / 6
    is_far = (first**2 + (last - first) ** 2) / 100 > noise * extents.observed
    if not is_far.any() or matches_r("methods.spline_level"):
        return np.zeros((len(y), 2))
    slope = (last - first) / (extents.stop - 1 - extents.first)
    intercept = first - slope * (extents.first - y.offsets[:-1])
    return np.where(is_far[:, None], np.column_stack([intercept, slope]), 0)


def _line(baseline: Floats, y: Panel) -> Floats:
    times = places_within(y.lengths)
    return y.spread(baseline[:, 0]) + y.spread(baseline[:, 1]) * times


def _less(baseline: Floats, y: Panel) -> Panel:
    return y.with_values(y.values - _line(baseline, y))


def _shrinkage(lengths: Ints) -> Floats:
    """The spline's time runs from the first period to the last; the model's starts one earlier."""
    return (1 - 1 / lengths) ** 3


def _smoothed(y: Panel, penalties: Floats) -> tuple[Floats, Floats]:
    """Each series' spline and its penalty, which is cross-validated if it is given as NaN."""
    smooth, penalties = np.empty(y.values.size), penalties.copy()
    for length in np.unique(y.lengths).tolist():
        series = np.flatnonzero(y.lengths == length)
        own = penalties[series]
        smooth_each(y.values, y.offsets[series], basis_for(length), own, smooth)
        penalties[series] = own
    return smooth, penalties


def _likeliest_penalty(y: Panel) -> Floats:
    stops = extents_of(y).stop
    lengths = np.minimum(stops - y.offsets[:-1], LIKELIHOOD_WINDOW)
    last = Panel(y.values[ranges(stops - lengths, lengths)], offsets_from(lengths))
    observed, known = last.counts(last.values), ~np.isnan(last.values)

    @np.errstate(divide="ignore")
    def deviance(millionths: Floats, going: Bools) -> Floats:
        stiffness = millionths / 1e6 * lengths**3
        (mean, variance), _ = kalman.filter_each(last.values, last.offsets, lengths, stiffness, 0)
        squares = last.sums((last.values - mean) ** 2 / variance)
        return last.sums(np.log(variance) * known) + observed * np.log(squares)

    return brent.minimise(deviance, np.full(len(y), 1e-6), np.full(len(y), 1e7))[0] / 1e6


@record("spline.fit")
class SplineFit(InnovationsFit):
    model: Spline = shared()
    penalty: Floats = per_series()  # on the spline's curvature, over the times 0 to 1
    stiffness: Floats = per_series()  # the same for the stochastic model, per period: R's beta
    lengths: Ints = per_series()  # of the data that they were estimated on
    baseline: Floats = per_series(2)  # the intercept and slope that the prior is centred on

    @property
    def reasons(self) -> Mapping[int, str]:
        return REASONS | {TOO_SHORT: "too few observations: a smoothing spline needs four"}

    def labels(self) -> pl.Series:
        return self.same_label("SPLINE")

    def _filter(self, steps: int = 0) -> tuple[Floats, Floats]:
        y = _less(self.baseline, self.y)
        past, future = kalman.filter_each(y.values, y.offsets, self.lengths, self.stiffness, steps)
        past[0] += _line(self.baseline, y)
        future[0] += self._line_ahead(steps)
        # Up to the first observation there is only the prior.
        past[0, np.arange(self.y.values.size) <= self.y.spread(extents_of(self.y).first)] = np.nan
        past[0, self.y.spread(self.status != OK)] = future[0, self.status != OK] = np.nan
        return past, future

    def _line_ahead(self, steps: int) -> Floats:
        times = self.y.lengths[:, None] + np.arange(steps)
        return self.baseline[:, :1] + self.baseline[:, 1:] * times

    def fitted(self) -> Floats:
        return self._filter()[0][0]

    def smoothed(self) -> Floats:
        """The spline itself, laid out like ``y.values``."""
        series = np.flatnonzero(self.status == OK)
        smooth = np.full(self.y.values.size, np.nan)
        smooth[self.y.spread(self.status == OK)] = _smoothed(
            self.y.take(series), self.penalty[series]
        )[0]
        return smooth

    def interpolated(self) -> Floats:
        return self.smoothed()

    def components(self) -> Components:
        trend = self.smoothed()
        columns = {"trend": trend, "remainder": self.y.values - trend}
        return Components(columns, np.zeros(len(self.y), np.int64), "SPLINE", "trend + remainder")

    def innovations(self) -> Floats:
        """One-step errors, each shrunk to the noise's variance."""
        (mean, variance), _ = self._filter()
        return (self.y.values - mean) / np.sqrt(variance)

    def innovation_variance(self) -> Floats:
        return self.y.means(self.innovations() ** 2)

    def forecast(self, horizon: Horizon) -> Normal:
        _, (mean, variance) = self._filter(horizon.steps)
        return Normal(mean, variance * self.innovation_variance()[:, None])

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        y = _less(self.baseline, self.y)
        paths = kalman.simulate(y.values, y.offsets, self.lengths, self.stiffness, innovations)
        return paths + self._line_ahead(innovations.shape[1])[..., None]

    def tidy(self) -> pl.DataFrame:
        return estimates_table({"beta": self.stiffness})

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        if update is Update.REESTIMATE:
            return self.model.fit(y, context)
        # The penalty follows the length, so that the spline stays as stiff in each period.
        penalty = self.penalty * ((self.y.lengths - 1) / np.maximum(y.lengths - 1, 1)) ** 3
        status = self.keeping_failures(_status(y))
        baseline = self.baseline if update is Update.EXTEND else _baseline(y)
        return replace(self, y=y, status=status, penalty=penalty, baseline=baseline)


_FAMILY = Family("SPLINE", Spline)
