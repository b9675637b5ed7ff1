"""tsutils' classical decomposition, whose trend reaches both ends of the series."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.containers import Record
from pyfable.classic.forecasts import LONGEST_HORIZON
from pyfable.classic.series import Series, Ts
from pyfable.classic.tsutils.cycles import (
    DECOMPOSITIONS,
    can_divide_by,
    detrended,
    first_season,
    given_trend,
    require_every_season,
    series_and_period,
    settle_sign,
)
from pyfable.classic.tsutils.seasonality import choose_decomposition
from pyfable.classic.tsutils.trend import trend_of
from pyfable.classic.tsutils.vectors import winsorised
from pyfable.core.arrays import Floats, by_cycle
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.options import matches_r
from pyfable.stats.smoothers import fit_seasons, season_means

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(Record):
    """The result of `decomp`.

    Attributes
    ----------
    trend, season, irregular
        The parts. The irregular one is the data less the other two, even if those are multiplied.
    f_season
        The season's next `h` values.
    g
        For "pure.seasonal", the smoothing weight and then the first cycle's seasons.
    """

    trend: Ts
    season: Ts
    irregular: Ts
    f_season: Ts | None
    g: Floats | None
    x: Ts = field(repr=False)
    decomposition: str = field(repr=False)

    def plot(self, **options: Any) -> "Figure":
        """Draw the data with their reconstruction, above the three parts."""
        return plots.plot_decomposition(self, options)


@checks_switches
def decomp(
    y: Series,
    m: int | None = None,
    s: int | None = None,
    trend: "Series | None" = None,
    outplot: bool = False,
    decomposition: str = "multiplicative",
    h: int = 0,
    type: str = "mean",
    w: float | None = None,
) -> Decomposition:
    """Split a series into a trend, a season and the rest.

    Parameters
    ----------
    m, s
        The seasonal period, and the first observation's season from 1; by default, those of `y`.
    trend
        A trend, in place of `cmav`.
    outplot
        Draw the parts.
    decomposition
        "multiplicative", "additive", or "auto" to ask `mseastest`. Data that are not all positive
        are always additive.
    h
        Steps for which to forecast the season.
    type
        Each season's "mean" or "median", or "pure.seasonal" to let it drift by smoothing.
    w
        For "mean", how many of each season's values to clip at either end; see `wins`.

    Notes
    -----
    R equivalent: ``tsutils::decomp``. Unlike those of `decompose`, the seasons are not centred.

    Examples
    --------
    >>> parts = decomp(pf.datasets.workshop_sales())
    >>> parts.season.values[:3].round(7), parts.irregular.values[:3].round(4)
    (array([0.8999811, 0.8471132, 0.9609982]), array([-0.2038,  7.5496,  9.1222]))
    """
    x, period = series_and_period(y, m)
    first = first_season(x, period, s)
    steps = whole_number("h", h, 0, LONGEST_HORIZON)
    type = match_arg("type", type, ("mean", "median", "pure.seasonal"))
    if w is not None and type != "mean":
        raise bad_call(f'`w` applies only to `type="mean"`, not to {type!r}.')
    decomposition = settle_sign(match_arg("decomposition", decomposition, DECOMPOSITIONS), x)
    level = trend_of(x, period) if trend is None else given_trend("trend", trend, x)
    if decomposition == "auto":
        decomposition = choose_decomposition(x, period, level if trend is None else None)
    multiplicative = decomposition == "multiplicative" and can_divide_by(level)
    decomposition = "multiplicative" if multiplicative else "additive"
    rest = detrended(x, level, multiplicative)
    cycles = by_cycle(rest, period)
    require_every_season(cycles)

    parameters = None
    if type == "pure.seasonal":
        # R starts from the means in calendar order, wherever in the cycle the series starts.
        start = np.roll(
            season_means(rest, period), first if matches_r("tsutils.seasonal_phase") else 0
        )
        parameters, _, season, ahead = fit_seasons(rest, start, np.empty((len(x), 0)), "MSE")
    else:
        cycles = cycles if w is None else winsorised(cycles, w, "w")
        figure = np.nanmean(cycles, axis=0) if type == "mean" else np.nanmedian(cycles, axis=0)
        season, ahead = np.resize(figure, len(x)), np.roll(figure, -len(x))

    irregular = x - (level * season if multiplicative else level + season)
    future = x.after(np.resize(ahead, steps)) if steps else None
    parts = Decomposition(level, x.like(season), irregular, future, parameters, x, decomposition)
    if outplot:
        parts.plot()
    return parts
