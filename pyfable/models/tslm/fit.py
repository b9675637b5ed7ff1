"""Fitted regressions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal, StudentT
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import PerSeries, per_row, per_series, record, shared
from pyfable.core.status import OK
from pyfable.models.contract import SERIES, InnovationsFit, Update
from pyfable.models.design import Design, Matrix
from pyfable.models.tslm import report as tables
from pyfable.models.tslm.estimate import batch_of, reasons_for, regress, seconds_for
from pyfable.models.tslm.kernels.regression import (
    COUNT,
    RANK,
    RESIDUAL,
    SUMS,
    new_leverages,
    predict,
)


@record("tslm.sample")
class Sample(PerSeries):
    y: Panel = per_row()
    design: Design = per_row()


@record("tslm.fit")
class TslmFit(InnovationsFit):
    design: Design = per_row()
    included: Bools = per_series("columns")  # those of each series' model
    coefficients: Floats = per_series("columns")  # NaN for the others, and for collinear ones
    variances: Floats = per_series("columns")  # of the coefficients, over sigma2
    sums: Floats = per_series(SUMS)
    freedom: Floats = per_series()
    sigma2: Floats = per_series()
    approx_normal: bool = shared()
    # The data that the coefficients came from, if they were then applied to others.
    source: Sample | None = per_series(default=None)

    def is_consistent(self) -> bool:
        designs = [self.design] if self.source is None else [self.design, self.source.design]
        return all(design.width == self.included.shape[1] for design in designs)

    @classmethod
    def of(cls, y: Panel, design: Design, included: Bools, approx_normal: bool) -> Self:
        status, coefficients, variances, sums = regress(y, design, included)
        design.warn_collinear(included & np.isnan(coefficients) & (status == OK)[:, None])
        freedom = sums[:, COUNT] - sums[:, RANK]
        # An exact fit forecasts, but knows nothing of its errors.
        sigma2 = sums[:, RESIDUAL] / np.where(freedom > 0, freedom, np.nan)
        estimates = coefficients, variances, sums, freedom, sigma2
        return cls(y, status, design, included, *estimates, approx_normal)

    @property
    def reasons(self) -> Mapping[int, str]:
        return reasons_for(self.design)

    def labels(self) -> pl.Series:
        return self.same_label("TSLM")

    def fitted(self) -> Floats:
        """They exist wherever the predictors do, even if the response is missing."""
        # A collinear predictor adds nothing, but its missing values were left out of the fit.
        weights = np.where(self.included, np.nan_to_num(self.coefficients), np.nan)
        fitted = np.empty(self.y.values.size)

        def predict_chunk(start: int, stop: int) -> None:
            x, starts = self.design.between(start, stop).matrix()
            predict(x, starts, weights[start:stop], self.y.offsets[start : stop + 1], fitted)

        run_in_chunks(predict_chunk, seconds_for(self.y, self.design))
        fitted[self.y.spread(self.status != OK) | np.isinf(fitted)] = np.nan
        return fitted

    def innovation_variance(self) -> Floats:
        return self.sigma2

    def _means(self, horizon: Horizon, start: int, stop: int) -> tuple[Floats, Matrix]:
        coefficients, steps = self.coefficients[start:stop], horizon.steps
        future = self.design.between(start, stop).future(
            horizon if stop - start == len(self.y) else horizon.take(np.arange(start, stop)),
            ~np.isnan(coefficients),
        )
        means = np.empty((stop - start, steps))
        predict(*future, coefficients, np.arange(len(means) + 1) * steps, means.reshape(-1))
        means[(self.status[start:stop] != OK)[:, None] | np.isinf(means)] = np.nan
        return means, future

    def forecast(self, horizon: Horizon) -> Distribution:
        """The variance is sigma2 (1 + x'(X'X)⁻¹x), which takes the future predictors as known."""
        source = self.source or Sample(self.y, self.design)
        means, leverages = np.empty((2, len(self.y), horizon.steps))

        def forecast_chunk(start: int, stop: int) -> None:
            means[start:stop], future = self._means(horizon, start, stop)
            past = batch_of(source.y, source.design, self.included, start, stop)
            new_leverages(past, *future, leverages[start:stop])

        longer = 1 + horizon.steps / np.maximum(source.y.lengths, 1)
        run_in_chunks(forecast_chunk, seconds_for(source.y, source.design) * longer, "Forecasting")
        with np.errstate(all="ignore"):
            variances = self.sigma2[:, None] * (1 + leverages)
        if self.approx_normal:
            return Normal(means, variances)
        return StudentT(means, variances, self.freedom[:, None])

    def covariances(self, horizon: Horizon) -> Floats:
        """Steps share the coefficients' error, x'(X'X)⁻¹z, which is twice in x + z's leverage."""
        source = self.source or Sample(self.y, self.design)
        steps = horizon.steps
        count = len(self.y)
        x, starts = self._means(horizon, 0, count)[1]
        x = x.reshape(len(x), -1, steps)
        pairs = (x[..., None] + x[..., None, :]).reshape(len(x), -1)
        leverages = np.empty((count, steps, steps))
        new_leverages(
            batch_of(source.y, source.design, self.included, 0, count),
            pairs,
            starts * steps,
            leverages.reshape(count, -1),
        )
        own = np.diagonal(leverages, axis1=1, axis2=2)[..., None] / 4
        with np.errstate(invalid="ignore"):
            return self.sigma2[:, None, None] * ((leverages - own - own.mT) / 2 + np.eye(steps))

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        return self._means(horizon, 0, len(self.y))[0][:, :, None] + innovations

    def glance(self) -> Mapping[str, Floats]:
        return tables.measures(self)

    def tidy(self) -> pl.DataFrame:
        series, columns = np.nonzero(self.included & (self.status == OK)[:, None])
        tests = tables.tests(self, series, columns)
        names = self.design.term_names(series, columns)
        return pl.DataFrame({SERIES: series, "term": names, **tests})

    def report(self) -> str:
        return tables.report(self)

    def refit(self, y: Panel, context: Context, update: Update) -> Self:
        # A series that had no model gets none, and keeps its reason.
        usable = y.only(self.status == OK)
        refitted = self._reestimated if update is Update.REESTIMATE else self._applied
        fit = refitted(usable, context)
        return replace(fit, y=y, status=self.keeping_failures(fit.status))

    def _applied(self, y: Panel, context: Context) -> Self:
        design = self.design.on(y, context)
        status, coefficients, _, sums = regress(y, design, self.included, self.coefficients)
        sums[:, RANK] = np.sum(~np.isnan(self.coefficients), axis=1)
        # The new mean square gets the old correction for degrees of freedom. R divides the new
        # sum by the old degrees of freedom, whatever the new length.
        as_r = self.matches_r("regression.refit_variance")
        scale = 1 if as_r else (self.freedom + sums[:, RANK]) / sums[:, COUNT]
        source = self.source or Sample(self.y, self.design)
        return replace(
            self,
            y=y,
            status=status,
            design=design,
            coefficients=coefficients,
            sums=sums,
            sigma2=sums[:, RESIDUAL] / np.where(self.freedom > 0, self.freedom, np.nan) * scale,
            source=None if as_r else source,
        )

    def _reestimated(self, y: Panel, context: Context) -> Self:
        """Each series keeps its terms and its trend's origin, and learns the rest again."""
        old = self.design
        design = Design.learn(old.terms, y, context, origins=old.origins)
        assign = np.array(old.assign, np.int64)
        dropped = np.zeros((len(y), len(old.terms.products) + 1), np.bool_)
        series, columns = np.nonzero(old.present & ~self.included)
        dropped[series, assign[columns]] = True
        included = design.present & ~dropped[:, list(design.assign)]
        return self.of(y, design, included, self.approx_normal)
