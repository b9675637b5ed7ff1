"""The effects of regressors, which AUTO takes out before its members see a series.

    y + offset = (base + offset) * exp(effect)     or     y = base + effect

The likelihood chooses between these for each series. The offset lets zeros have a logarithm.
"""

from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.compose.auto.kernels.regression import LINEAR, LOG, LOG_LOG, regress_on_level
from pyfable.core.arrays import Bools, Floats, Ints, places_within
from pyfable.core.context import Horizon
from pyfable.core.formula.syntax import Call, Literal, bind_arguments
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import PerSeries, per_row, per_series, record
from pyfable.models.contract import SERIES
from pyfable.models.design import Design, Terms
from pyfable.models.design.holidays import PARAMETERS as HOLIDAY_PARAMETERS
from pyfable.models.design.terms import function_of
from pyfable.numerics.extents import extents_of
from pyfable.stats.series import ROUNDING, drop_missing

# With fewer cycles than this, a season would cost the regression too many of its observations.
LEAST_CYCLES = 3
# A future factor lies within this multiple of those that the series has shown.
FURTHEST = 3.0


@record("auto.effects")
class Effects(PerSeries):
    design: Design = per_row()
    scale: Ints = per_series()  # LINEAR, LOG or LOG_LOG
    offset: Floats = per_series()
    coefficients: Floats = per_series("columns")
    # Of each predictor: its least value if its logarithm is used, else zero; and its mean then.
    floors: Floats = per_series("columns")
    centres: Floats = per_series("columns")
    limits: Floats = per_series(2)  # of the effect

    def is_consistent(self) -> bool:
        return self.coefficients.shape[1] == self.design.width

    @classmethod
    def learn(cls, design: Design, y: Panel, periods: tuple[float, ...], may_log: Bools) -> Self:
        def learn_chunk(start: int, stop: int) -> _Estimates:
            own = y.take(np.arange(start, stop))
            x = design.between(start, stop).matrix().by_row(own.lengths)
            return _best_scale(own, x, periods, may_log[start:stop])

        seconds = 2e-8 * y.lengths * (design.width + 3) ** 2
        found = _Estimates.join(run_in_chunks(learn_chunk, seconds, "Fitting regressors"))
        return cls(design, **dict(found.own_fields()))

    def along(self, y: Panel) -> tuple[Floats, Floats]:
        """The factor and the shift of each row. A missing predictor is taken to be at its mean."""

        def of_chunk(start: int, stop: int) -> Floats:
            lengths = y.lengths[start:stop]
            x = self.design.between(start, stop).matrix().by_row(lengths)
            return self._effect(x, np.repeat(np.arange(start, stop), lengths), missing=0)

        effect = np.concatenate(run_in_chunks(of_chunk, 5e-8 * y.lengths * self.design.width))
        return self._factors_and_shifts(effect, y.spread(np.arange(len(y))))

    def ahead(self, horizon: Horizon) -> tuple[Floats, Floats]:
        """The same for each series and step. Only predictors that have an effect are needed."""
        steps = np.full(self.scale.size, horizon.steps)
        x = self.design.future(horizon, self.coefficients != 0).by_row(steps)
        series = np.repeat(np.arange(steps.size), steps)
        factors, shifts = self._factors_and_shifts(self._effect(x, series, np.nan), series)
        return factors.reshape(-1, horizon.steps), shifts.reshape(-1, horizon.steps)

    def removed_from(self, y: Panel) -> Panel:
        factors, shifts = self.along(y)
        return y.with_values((y.values - shifts) / factors)

    def _effect(self, x: Floats, series: Ints, missing: float) -> Floats:
        effect = np.zeros(series.size)
        for j, column in enumerate(x):
            values = _logged(column, self.floors[series, j]) - self.centres[series, j]
            values, weights = (
                np.where(np.isfinite(values), values, missing),
                self.coefficients[series, j],
            )
            effect += np.where(weights == 0, 0, values) * weights
        return effect

    def _factors_and_shifts(self, effect: Floats, series: Ints) -> tuple[Floats, Floats]:
        is_log = self.scale[series] != LINEAR
        factors = np.exp(np.where(is_log, np.clip(effect, *self.limits[series].T), 0))
        return factors, np.where(is_log, self.offset[series] * (factors - 1), effect)

    def tidy(self) -> pl.DataFrame:
        """The coefficients that are not zero, named "log(x)" where the logarithm is used."""
        series, columns = np.nonzero(self.coefficients)
        names = self.design.term_names(series, columns)
        names = ("log(" + names + ")").zip_with(pl.Series(self.floors[series, columns] > 0), names)
        return pl.DataFrame(
            {SERIES: series, "term": names, "estimate": self.coefficients[series, columns]}
        )


def with_common_holidays(terms: Terms) -> Terms:
    """Add what all holidays do, from which each one departs only as far as the data show."""
    common = [
        replace(node, keywords=(*node.keywords, ("by_name", Literal(False))))
        for node in terms.variables
        if isinstance(node, Call) and function_of(node) == "holidays"
        if "by_name" not in bind_arguments(node, HOLIDAY_PARAMETERS)
    ]
    return terms.with_variables(common)


@record()
class _Estimates(PerSeries):
    scale: Ints = per_series()
    offset: Floats = per_series()
    coefficients: Floats = per_series("columns")
    floors: Floats = per_series("columns")
    centres: Floats = per_series("columns")
    limits: Floats = per_series(2)


def _logged(x: Floats, floors: Floats) -> Floats:
    """A price of zero has no logarithm, so none counts as below half the lowest that was seen."""
    return np.log(np.maximum(x, floors / 2), out=x.copy(), where=floors > 0)


def _best_scale(y: Panel, x: Floats, periods: tuple[float, ...], may_log: Bools) -> _Estimates:
    observed = ~np.isnan(y.values)
    places, y, x = places_within(y.lengths)[observed], drop_missing(y), x[:, observed]
    x[np.isinf(x)] = np.nan
    period = np.ones(len(y), np.int64)
    for whole in sorted(round(cycle) for cycle in periods if cycle % 1 == 0):
        period[y.lengths >= LEAST_CYCLES * whole] = whole
    phases = places % y.spread(period)

    trials = [_regress(y, x, phases, scale, may_log) for scale in (LINEAR, LOG, LOG_LOG)]
    best = np.argmin([deviance for _, deviance in trials], axis=0)
    return _Estimates.join([found for found, _ in trials]).take(best * len(y) + np.arange(len(y)))


@np.errstate(all="ignore")
def _regress(
    y: Panel, x: Floats, phases: Ints, scale: int, may_log: Bools
) -> tuple[_Estimates, Floats]:
    """The estimates on one scale, and minus twice their log-likelihood."""
    zeros = np.nan_to_num(y.means(1.0 * (y.values == 0)))
    offset = np.nan_to_num(y.means(y.values)) * np.maximum(zeros, 0.1) * (zeros > 0)
    response = y.values if scale == LINEAR else np.log(y.values + y.spread(offset))
    columns = np.empty((len(x) + 1, response.size))
    floors, centres, widths = np.zeros((3, len(y), len(x)))
    for j, column in enumerate(x):
        lowest, highest = _extremes(y, column)
        floors[:, j] = np.where((scale == LOG_LOG) & (lowest > 0) & (lowest < highest), lowest, 0)
        column = _logged(column, y.spread(floors[:, j]))
        centres[:, j] = np.nan_to_num(y.means(column))
        width = _logged(highest, floors[:, j]) - _logged(lowest, floors[:, j])
        widths[:, j] = np.where(width > ROUNDING * np.abs(centres[:, j]), width, np.inf)
        columns[j] = np.nan_to_num((column - y.spread(centres[:, j])) / y.spread(widths[:, j]))
    predictors, columns[-1] = columns[:-1].copy(), np.where(np.isfinite(response), response, 0)

    coefficients, squares = np.zeros((len(y), len(x))), np.full(len(y), np.inf)
    regress_on_level(columns, y.offsets, phases, coefficients, squares)
    effect = sum(
        (row * y.spread(own) for row, own in zip(predictors, coefficients.T, strict=True)),
        0 * columns[-1],
    )
    limits = np.nan_to_num(_extremes(y, effect)).T + np.log(FURTHEST) * np.array([-1, 1])
    deviance = y.lengths * np.log(squares + 1e-300)
    if scale != LINEAR:
        deviance = np.where(may_log, deviance + 2 * y.sums(response), np.inf)
    found = _Estimates(
        np.full(len(y), scale), offset, coefficients / widths, floors, centres, limits
    )
    return found, np.nan_to_num(deviance, nan=np.inf, neginf=np.inf, posinf=np.inf)


def _extremes(y: Panel, values: Floats) -> tuple[Floats, Floats]:
    return extents_of(y.with_values(values)).lowest, -extents_of(y.with_values(-values)).lowest
