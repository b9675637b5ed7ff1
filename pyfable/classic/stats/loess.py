"""Seasonal decomposition by loess."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches
from pyfable.classic.calls import records_call
from pyfable.classic.containers import Named, Printout, Record, format_matrix
from pyfable.classic.forecasts import Forecast
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.stats.summaries import QUARTILES, quartiles_and_mean
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call
from pyfable.stats.stl.decompose import Season, Smoother, Stl

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Window = int | str


@dataclass(frozen=True, eq=False, repr=False)
class StlFit(Record):
    """The result of `stl`. `time_series` has the columns seasonal, trend and remainder."""

    time_series: Ts
    weights: Floats
    call: str
    win: Named
    deg: Named
    jump: Named
    inner: int
    outer: int

    def __repr__(self) -> str:
        return f" Call:\n {self.call}\n\nComponents\n{self.time_series!r}"

    def summary(self) -> Printout:
        """Quartiles of the components and the weights, and the smoothers' settings."""
        parts = self.time_series.values
        columns = np.column_stack([parts, parts.sum(axis=1), self.weights])
        table = quartiles_and_mean(columns)
        names = ["seasonal", "trend", "remainder", "data"]
        spreads = (table[4] - table[1])[:4]
        shares = np.round(100 * spreads / (spreads[-1] or np.nan), 1)
        weights = Named(zip(QUARTILES, table[:, 4].round(4), strict=True))
        smoothers = np.array([self.win, self.deg, self.jump])
        return Printout(
            f" Call:\n {self.call}\n\n Time.series components:\n"
            f"{format_matrix(table[:, :3], QUARTILES, names[:3], 4)}\n IQR:\n"
            f"{format_matrix(np.array([spreads, shares]), ['', '   %'], names, 4)}\n\n Weights:"
            + (" all == 1" if table[0, 4] == 1 else f"\n{weights!r}")
            + f"\n\n Smoothers (inner = {self.inner}, outer = {self.outer}):\n"
            + format_matrix(smoothers, ["win", "deg", "jump"], list(self.win))
        )

    def forecast(self, *args: Any, **options: Any) -> Forecast:
        """Forecast the adjusted series, and repeat the last seasons; see `stlf`."""
        from pyfable.classic.forecasting.stl_method import forecast_decomposition

        return forecast_decomposition(self, *args, **options)

    def plot(self, **options: Any) -> "Figure":
        parts = {name: self.time_series[name] for name in self.time_series.names or ()}
        data = self.time_series.like(self.time_series.values.sum(axis=1))
        return plots.plot_panels({"data": data, **parts}, **options)


@records_call
def stl(
    x: Series,
    s_window: Window,
    s_degree: int = 0,
    t_window: int | None = None,
    t_degree: int = 1,
    l_window: int | None = None,
    l_degree: int | None = None,
    s_jump: int | None = None,
    t_jump: int | None = None,
    l_jump: int | None = None,
    robust: bool = False,
    inner: int | None = None,
    outer: int | None = None,
) -> StlFit:
    """Split a series into season, trend and remainder, by loess.

    Parameters
    ----------
    s_window
        The cycles over which the season is smoothed (odd, and 7 or more), or "periodic".
    t_window, l_window
        Observations in the trend's window and the low-pass filter's.
    s_degree, t_degree, l_degree
        0 fits local levels, and 1 local lines.
    s_jump, t_jump, l_jump
        Each smoother is computed at points this far apart; by default, a tenth of its window.
    robust
        Weigh outliers down, so that they stay in the remainder.
    inner, outer
        Passes for each set of robustness weights, and the number of times that those change.

    Notes
    -----
    R equivalent: ``stats::stl``. R refuses missing values; here they are smoothed over.

    Examples
    --------
    >>> from pyfable.classic import as_ts
    >>> fit = stl(np.log(as_ts(pf.datasets.air_passengers())), "periodic")
    >>> fit.time_series["seasonal"].values[:3].round(3)
    array([-0.092, -0.114,  0.016])
    """
    x = as_observed(x)
    season = Season(x.frequency, Smoother.checked("s_", s_window, s_degree, s_jump))
    engine = replace(
        stl_engine(t_window, t_degree, t_jump, l_window, l_degree, l_jump, robust, inner, outer),
        seasons=(season,),
    )
    parts = engine.decompose(x.panel(), keep_weights=True)
    span = np.count_nonzero(~np.isnan(parts.trend))
    if not parts.has_season.all():
        raise bad_call(
            "STL needs a frequency of 2 or more and two full cycles, but the series has "
            f"frequency {x.frequency} and {span} observations.",
            x.frequency_hint,
        )
    columns = np.column_stack([parts.seasons[0], parts.trend, parts.remainder])
    plan = engine.plans(np.array([span]))[0, 0, :3]
    win, deg, jump = (Named(zip("stl", row, strict=True)) for row in plan.T)
    series = x.like(columns, ["seasonal", "trend", "remainder"])
    return StlFit(series, parts.weights, "", win, deg, jump, *engine.loops)


@checks_switches
def stl_engine(
    t_window: int | None = None,
    t_degree: int | None = None,
    t_jump: int | None = None,
    l_window: int | None = None,
    l_degree: int | None = None,
    l_jump: int | None = None,
    robust: bool = False,
    inner: int | None = None,
    outer: int | None = None,
    **unknown: Any,
) -> Stl:
    if unknown:
        raise bad_call(f"`stl` has no argument `{min(unknown)}`.")
    trend = Smoother.checked("t_", t_window, t_degree, t_jump)
    return Stl((), trend, Smoother.checked("l_", l_window, l_degree, l_jump), robust, inner, outer)
