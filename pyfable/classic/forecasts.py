"""The result of forecasting one series."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from pyfable.classic.boxcox import InvBoxCox
from pyfable.classic.containers import Printout, Record, Table
from pyfable.classic.generics import accuracy
from pyfable.classic.series import Ts
from pyfable.core.distributions import Distribution
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.rformat import format_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Levels = float | Sequence[float]

LONGEST_HORIZON = 1_000_000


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
    if not np.all((levels > 0) & (levels <= 99.99)):
        raise bad_call(f"`level` must be above 0 and at most 99.99, not {level!r}.")
    percents = np.sort(levels * 100 if levels.max() < 1 else levels).round(12).tolist()
    return [int(percent) if percent == int(percent) else percent for percent in percents]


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
        **fields: Any,
    ) -> Self:
        """Summarise an engine's distribution of shape (1, steps), for the times after `x`.

        `level` comes from `levels_of`; None gives no intervals. With `lambda_` the distribution is
        on the Box-Cox scale, and the point forecasts are medians unless `biasadj`.
        """
        mean = x.after(distribution.mean()[0])
        if lambda_ is not None:
            variance = distribution.variance()[0] if biasadj else None
            mean = InvBoxCox(mean, lambda_, biasadj, variance)
        if level is not None:
            names = [f"{format_number(percent)}%" for percent in level]
            for side, bounds in zip(("lower", "upper"), distribution.intervals(level), strict=True):
                bound = x.after(bounds[:, 0].T, names)
                fields[side] = bound if lambda_ is None else InvBoxCox(bound, lambda_)
        return cls(mean=mean, x=x, level=level, lambda_=lambda_, **fields)

    def _columns(self) -> Ts:
        columns = {"Point Forecast": self.mean.values}
        if self.level is not None and self.lower is not None and self.upper is not None:
            for at, percent in enumerate(map(format_number, self.level)):
                columns[f"Lo {percent}"] = self.lower.values.reshape(len(self.mean), -1)[:, at]
                columns[f"Hi {percent}"] = self.upper.values.reshape(len(self.mean), -1)[:, at]
        return self.mean.like(np.column_stack(list(columns.values())), list(columns))

    def to_polars(self) -> pl.DataFrame:
        """The printed table as a frame. R equivalent: ``as.data.frame``."""
        return self._columns().to_polars()

    def __repr__(self) -> str:
        table, times = self._columns(), self.mean.times
        whole = np.abs(times - times.round()).max() < 1e-11
        decimals = 0 if whole else max(round(np.log10(table.frequency) + 1), 2)
        return repr(Table(table.values, table.time_labels(decimals), table.names or ()))

    def summary(self) -> Printout:
        model = "NULL" if self.model is None else repr(self.model)
        return Printout(
            f"\nForecast method: {self.method}\n\nModel Information:\n{model}\n\n"
            f"Error measures:\n{accuracy(self)!r}\n\nForecasts:\n{self!r}"
        )

    def plot(self, include: int | None = None, **options: Any) -> "Figure":
        """Draw the last `include` observations, the forecasts and their intervals."""
        from pyfable.classic.graphics import plot_forecast

        return plot_forecast(self, include, **options)
