"""The result of forecasting one series."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from pyfable.classic import plots
from pyfable.classic.boxcox import InvBoxCox
from pyfable.classic.containers import Printout, Record, Table
from pyfable.classic.generics import accuracy
from pyfable.classic.series import Ts
from pyfable.classic.series_text import has_calendar
from pyfable.core.arrays import Floats
from pyfable.core.distributions.base import WILD_SPREAD, Distribution
from pyfable.core.errors import bad_call, finite_number, warn, whole_number
from pyfable.core.printing.rformat import format_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Levels = float | Sequence[float]

LONGEST_HORIZON = 100_000


def horizon_of(h: int | None, x: Ts, name: str = "h") -> int:
    """Steps to forecast: by default two cycles, or ten steps without seasons."""
    if h is None:
        return int(2 * x.frequency) if x.frequency > 1 else 10
    return whole_number(name, h, most=LONGEST_HORIZON)


def levels_of(level: Levels, fan: bool = False) -> list[float]:
    """Interval levels in percent, ascending. Levels that are all below 1 are fractions.

    >>> levels_of((0.95, 0.8))
    [80, 95]
    """
    if fan:
        return list(range(51, 100, 3))
    levels = np.atleast_1d(level)
    if levels.dtype.kind not in "iuf" or levels.ndim > 1 or not levels.size:
        raise bad_call(f"`level` must be one or more percentages, not {level!r}.")
    if not np.all((levels >= 0) & (levels <= 99.99)):
        raise bad_call(f"`level` must be at least 0 and at most 99.99, not {level!r}.")
    percents = np.unique(levels * 100 if levels.max() < 1 else levels).round(12).tolist()
    return [int(percent) if percent == int(percent) else percent for percent in percents]


def level_of(level: float) -> float:
    """A single level, in percent."""
    return levels_of(finite_number("level", level))[0]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Forecast(Record):
    """Point forecasts and intervals, with the data and the model behind them.

    R equivalent: the class ``forecast``.

    Attributes
    ----------
    mean
        The point forecasts.
    lower, upper
        Bounds, with a column per level: ``fc.upper["95%"]`` or ``fc.upper[:, 1]``.
    level
        The intervals' levels, in percent.
    x, fitted, residuals
        The data, their one-step forecasts and the model's errors.
    method, model, series, lambda_
        The method's name, the fitted model, the data's name and the Box-Cox parameter.
    """

    mean: Ts
    x: Ts
    method: str
    level: list[float] | None = None
    lower: Ts | None = None
    upper: Ts | None = None
    fitted: Ts | None = None
    residuals: Ts | None = None
    model: Any = None
    series: str = "y"
    lambda_: float | None = None

    @classmethod
    def from_distribution(
        cls,
        distribution: Distribution,
        x: Ts,
        level: list[float] | None,
        *,
        lambda_: float | None = None,
        biasadj: bool = False,
        variance: Floats | None = None,
        **fields: Any,
    ) -> Self:
        """Summarise an engine's distribution of shape (1, steps), for the times after `x`.

        `level` comes from `levels_of`; None gives no intervals. With `lambda_` the distribution is
        on the Box-Cox scale, and the point forecasts are medians unless `biasadj`.
        """
        if level is not None:
            names = [f"{format_number(percent)}%" for percent in level]
            for side, bounds in zip(("lower", "upper"), distribution.intervals(level), strict=True):
                fields[side] = x.after(bounds[:, 0].T, names)
        if biasadj and lambda_ is not None and variance is None and not any(level or ()):
            variance = distribution.variance()[0]
        result = cls(mean=x.after(distribution.mean()[0]), x=x, level=level, **fields)
        if not np.isfinite(result.mean.values).all():
            warn("Some forecasts are not finite: the model runs out of range within the horizon.")
        elif not all(np.isfinite(band).all() for band in result.bands().values()):
            warn("Some intervals are not finite: too few observations, or too long a horizon.")
        elif lambda_ is None and result._is_wild():
            warn(f"The spread is over {WILD_SPREAD:,} times the data's size: look for outliers.")
        return result if lambda_ is None else result.back_transformed(lambda_, biasadj, variance)

    def _is_wild(self) -> bool:
        size = np.nanmax(np.abs(self.x.values), initial=0)
        widest = max((np.max(high - low) for low, high in self.bands().values()), default=0)
        return bool(0 < WILD_SPREAD * size < widest / 4)

    def back_transformed(
        self, lambda_: float, biasadj: bool, variance: Floats | None = None
    ) -> Self:
        """Undo a Box-Cox transformation of the points and the bounds.

        As in R, the variance is by default that of a normal with the widest interval.
        """
        if biasadj and variance is None and self.level:
            if not self.level[-1]:
                raise bad_call("`biasadj` needs an interval here.", "give a `level` above 0.")
            lower, upper = self.bands()[self.level[-1]]
            variance = ((upper - lower) / 2 / NormalDist().inv_cdf(0.5 + self.level[-1] / 200)) ** 2
        low, high = (
            None if side is None else InvBoxCox(side, lambda_) for side in (self.lower, self.upper)
        )
        mean = InvBoxCox(self.mean, lambda_, biasadj, variance)
        return replace(self, mean=mean, lower=low, upper=high, lambda_=lambda_)

    def forecast(self, h: int | None = None) -> Self:
        """The first `h` steps, for calls such as ``forecast(holt(y), h=5)``."""
        steps = len(self.mean) if h is None else whole_number("h", h)
        if steps > len(self.mean):
            raise bad_call(
                f"This is already a forecast, of {len(self.mean)} steps.",
                f"pass `h={steps}` to the function that made it.",
            )
        ahead = {
            name: part[:steps]
            for name, part in vars(self).items()
            if isinstance(part, Ts) and part.first == self.mean.first
        }
        return replace(self, **ahead)

    def bands(self) -> dict[float, tuple[Floats, Floats]]:
        """The lower and upper bounds at each level."""
        if self.level is None or self.lower is None or self.upper is None:
            return {}
        sides = (side.values.reshape(len(self.mean), -1).T for side in (self.lower, self.upper))
        return dict(zip(self.level, zip(*sides, strict=True), strict=True))

    def _columns(self) -> Ts:
        columns = {"Point Forecast": self.mean.values}
        for percent, (lower, upper) in self.bands().items():
            columns |= {
                f"Lo {format_number(percent)}": lower,
                f"Hi {format_number(percent)}": upper,
            }
        return self.mean.like(np.column_stack(list(columns.values())), list(columns))

    def to_polars(self) -> pl.DataFrame:
        """The printed table as a frame. R equivalent: ``as.data.frame``."""
        return self._columns().to_polars()

    def __repr__(self) -> str:
        table, times = self._columns(), self.mean.times
        whole = np.abs(times - times.round()).max() < 1e-11
        decimals = 0 if whole else max(round(np.log10(table.frequency) + 1), 2)
        labels = table.time_labels(decimals)
        if not self.bands():
            if has_calendar(self.mean):
                return repr(self.mean)
            labels = [f"{time:.{decimals}f}" for time in times]
        return repr(Table(table.values, labels, table.names or ()))

    def summary(self) -> Printout:
        model = "NULL" if self.model is None else repr(self.model)
        return Printout(
            f"\nForecast method: {self.method}\n\nModel Information:\n{model}\n\n"
            f"Error measures:\n{accuracy(self)!r}\n\nForecasts:\n{self!r}"
        )

    def plot(self, include: int | None = None, **options: Any) -> "Figure":
        """Draw the last `include` observations, the forecasts and their intervals."""
        return plots.plot_forecast(self, include, **options)

    def lines(self, **options: Any) -> "Figure":
        """Add the forecasts to the latest plot, with their intervals unless ``PI=False``."""
        return plots.add_forecast(self, **options)
