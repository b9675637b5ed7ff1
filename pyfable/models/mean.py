"""The historical mean as a forecast."""

from dataclasses import replace

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import whole_number
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import NO_DATA, OK
from pyfable.models.coefficients import t_tests
from pyfable.models.contract import Fit, InnovationsFit, Model, Update
from pyfable.models.definition import Definition, Family, Formula, Special
from pyfable.models.registry import register
from pyfable.numerics.lags import trailing_means


@register
def MEAN(formula: Formula = None, *, window: int | None = None) -> Definition:
    """Forecast the mean of the series, or of its last `window` periods.

    R equivalent: ``fable::MEAN``, with the formula term ``window(size)``.

    >>> data = pf.tsibble({"t": [1, 2, 3, 4], "y": [2, 4, 6, 12]}, index="t")
    >>> data.model(MEAN(), MEAN(window=2)).forecast(h=1)[".mean"].to_list()
    [6.0, 9.0]
    """
    return _FAMILY.define(formula, window=window)


@record("mean")
class Mean(Model):
    window: int | None = None

    def __post_init__(self) -> None:
        if self.window is not None:
            object.__setattr__(self, "window", whole_number("window", self.window, most=10**6))

    def fit(self, y: Panel, context: Context) -> "MeanFit":
        mean = y.means(y.values)
        if self.window is not None:
            mean[y.lengths > 0] = _window_means(y, self.window)[y.offsets[1:][y.lengths > 0] - 1]
        return MeanFit(y, np.where(np.isnan(mean), NO_DATA, OK), self.window, mean)


def _window_means(y: Panel, window: int) -> Floats:
    means = np.empty(y.values.size)
    trailing_means(y.values, y.offsets, window, means)
    return means


@record("mean.fit")
class MeanFit(InnovationsFit):
    window: int | None = shared()
    mean: Floats = per_series()

    def is_consistent(self) -> bool:
        return self.window is None or self.window >= 1

    def labels(self) -> pl.Series:
        return self.same_label("MEAN")

    def fitted(self) -> Floats:
        if self.window is None:
            return self.y.spread(self.mean)
        fitted = np.roll(_window_means(self.y, self.window), 1)
        fitted[self.y.offsets[:-1][self.y.lengths > 0]] = np.nan
        return fitted

    def _observed(self) -> Floats:
        return np.maximum(self.y.counts(self.y.values), 1)

    def forecast(self, horizon: Horizon) -> Normal:
        as_r = self.matches_r("tidy.simple_nulls")
        count = np.maximum(self.y.lengths, 1) if as_r else self._observed()
        variance = self.innovation_variance() * (1 + 1 / count)
        return Normal(*(np.repeat(x[:, None], horizon.steps, 1) for x in (self.mean, variance)))

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        return self.mean[:, None, None] + innovations

    def tidy(self) -> pl.DataFrame:
        observed = self._observed()
        std_error = np.sqrt(self.innovation_variance() / observed)
        return t_tests(np.arange(len(self.y)), "mean", self.mean, std_error, observed - 1)

    def report(self) -> str:
        mean, sigma2 = (
            format_number(round(x[0], 4), 15) for x in (self.mean, self.innovation_variance())
        )
        return f"\nMean: {mean} \nsigma^2: {sigma2} "

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        fresh = Mean(self.window).fit(y, context)
        if (
            update is Update.REESTIMATE or self.window is not None
        ):  # a moving mean has no estimate to keep
            return fresh
        status = self.keeping_failures(fresh.status)
        return replace(fresh, status=status, mean=np.where(status == OK, self.mean, np.nan))


_FAMILY = Family("MEAN", Mean, {"window": Special({"size": "window"})})
