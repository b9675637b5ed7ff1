"""Seasonal plots, and tests for the presence and the kind of seasonality."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.containers import Record, Table, format_argument
from pyfable.classic.series import Series, Ts
from pyfable.classic.tsutils.cycles import (
    DECOMPOSITIONS,
    can_divide_by,
    detrended,
    first_season,
    given_trend,
    require_every_season,
    rounding_in,
    season_p_value,
    series_and_period,
    settle_sign,
)
from pyfable.classic.tsutils.display import Swing, refuse_plot_options, rounded
from pyfable.classic.tsutils.trend import trend_of, trend_p_value
from pyfable.core.arrays import by_cycle
from pyfable.core.errors import bad_call, finite_number, one_of, warn, whole_number
from pyfable.stats.rank_tests import positive_correlation
from pyfable.stats.series import ROUNDING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_CYCLES = 3  # for a test of correlation


@dataclass(frozen=True, eq=False, repr=False)
class SeasonalExploration(Record):
    """The result of `seasplot`. A test that was not run has None for its fields.

    Attributes
    ----------
    season
        The data, detrended if they have a trend, with a row per cycle and a column per season.
    season_exist, season_pval
        Friedman's test on the complete cycles.
    trend, trend_exist, trend_pval
        The moving average if it was removed, and Cox and Stuart's test on it.
    decomposition, figure
        How the trend is removed, and the plot.
    """

    season: Table
    season_exist: bool | None
    season_pval: float | None
    trend: Ts | None
    trend_exist: bool | None
    trend_pval: float | None
    decomposition: str
    figure: "Figure | None" = None

    def __repr__(self) -> str:
        tests = {
            "trend": (self.trend_exist, self.trend_pval),
            "seasonality": (self.season_exist, self.season_pval),
        }
        return "Results of statistical testing" + "".join(
            f"\nPresence of {name} not tested."
            if p_value is None
            else f"\nEvidence of {name}: {format_argument(found)}  (pval: {rounded(p_value)})"
            for name, (found, p_value) in tests.items()
        )


@checks_switches
def seasplot(
    y: Series,
    m: int | None = None,
    s: int | None = None,
    trend: bool | None = None,
    colour: str | int | None = None,
    alpha: float = 0.05,
    outplot: int = 1,
    decomposition: str = "multiplicative",
    cma: "Series | None" = None,
    labels: Sequence[str] | None = None,
    **options: Any,
) -> SeasonalExploration:
    """Test for trend and seasonality, and plot the seasons side by side.

    Parameters
    ----------
    m, s
        The seasonal period, and the first observation's season from 1; by default, those of `y`.
    trend
        Whether to remove the moving average; by default, if it passes a test for trend.
    colour, labels
        One colour for the plot, and a name for each season.
    alpha
        The tests' significance level.
    outplot
        0 for no plot, 1 for a line per cycle, 2 for boxplots, 3 for subseries, 4 for bands of
        quantiles, 5 for densities.
    decomposition
        "multiplicative" divides by the trend and "additive" subtracts it; "auto" asks `mseastest`.
        Data that are not all positive are always additive.
    cma
        A trend to test and remove, in place of the moving average.
    **options
        ``main``, ``xlab``, ``ylab``, ``xlim`` and ``ylim``.

    Notes
    -----
    R equivalent: ``tsutils::seasplot``. Neighbouring averages share their data, so the test for
    trend is far too ready to find one; `trendtest` on the data is a better guide.

    Examples
    --------
    >>> seasplot(pf.datasets.workshop_sales())
    Results of statistical testing
    Evidence of trend: TRUE  (pval: 0)
    Evidence of seasonality: TRUE  (pval: 0)
    """
    x, period = series_and_period(y, m)
    first = first_season(x, period, s)
    alpha = finite_number("alpha", alpha, 0, 1)
    decomposition = match_arg("decomposition", decomposition, DECOMPOSITIONS)
    outplot = whole_number("outplot", int(outplot) if isinstance(outplot, bool) else outplot, 0, 5)
    names = list(map(str, range(1, period + 1) if labels is None else np.ravel(labels)))[:period]
    if len(names) < period:
        raise bad_call(f"`labels` needs a name for each of {period} seasons, not {len(names)}.")
    if not outplot:
        refuse_plot_options(options | ({} if colour is None else {"colour": colour}))

    if trend is not None and cma is not None:
        warn("A given `cma` is always tested, so `trend` has no effect.")
        trend = None
    average, trend_exist, trend_pval = None, None, None
    if trend is None or trend:
        average = trend_of(x, period) if cma is None else given_trend("cma", cma, x)
        if trend is None:
            trend_pval = trend_p_value(average)
            trend_exist = trend_pval <= alpha / 2
            average = average if trend_exist else None

    decomposition = settle_sign(decomposition, x, used=average is not None)
    if decomposition == "auto":
        own = average if cma is None else None
        decomposition = "none" if average is None else choose_decomposition(x, period, own)
    if average is not None and decomposition == "multiplicative" and not can_divide_by(average):
        decomposition = "additive"
    as_ratios = average is not None and decomposition == "multiplicative"
    values = x.values if average is None else detrended(x, average, as_ratios)
    cycles = by_cycle(values, period, first)
    season_pval = season_p_value(cycles, ROUNDING if as_ratios else rounding_in(x))
    season_exist = None if season_pval is None else season_pval <= alpha

    figure = None
    if outplot:
        verdict = "" if average is None else " (Detrended)"
        verdict += "\nSeasonal" if season_exist else "\nNonseasonal"
        verdict += "" if season_pval is None else f" (p-val: {rounded(season_pval)})"
        figure = plots.plot_cycles(outplot, cycles, names, colour, verdict, options)
    table = Table(cycles, [f"s{row + 1}" for row in range(len(cycles))], names)
    return SeasonalExploration(
        table, season_exist, season_pval, average, trend_exist, trend_pval, decomposition, figure
    )


@dataclass(frozen=True, eq=False, repr=False)
class MultiplicativeTest(Record):
    """The result of `mseastest`. `statistic` is the correlation."""

    is_multiplicative: bool
    statistic: float
    pvalue: float
    figure: "Figure | None" = field(default=None, repr=False)


def mseastest(
    y: Series,
    m: int | None = None,
    type: str = "pearson",
    cma: "Series | None" = None,
    sn: int = 1,
    alpha: float = 0.05,
    outplot: int = 0,
) -> MultiplicativeTest:
    """Test whether the seasonal swings grow with the level.

    The strongest season's distances from the moving average are correlated with that average.

    Parameters
    ----------
    m
        The seasonal period; by default, the frequency of `y`.
    type
        The correlation: "pearson", "spearman" or "kendall".
    cma
        A trend, in place of the moving average.
    sn
        How many of the strongest seasons to test. The result is their median.
    alpha
        The significance level.
    outplot
        0 for no plot, 1 for the level against the swings, 2 to mark the seasons on the series.

    Notes
    -----
    R equivalent: ``tsutils::mseastest``.

    Examples
    --------
    >>> test = mseastest(pf.datasets.workshop_sales())
    >>> test.is_multiplicative, round(test.statistic, 3)
    (True, 0.986)
    """
    x, period = series_and_period(y, m)
    type = match_arg("type", type, ("pearson", "spearman", "kendall"))
    count = min(whole_number("sn", sn), period)
    alpha = finite_number("alpha", alpha, 0, 1)
    one_of("outplot", outplot, (0, 1, 2))
    if period == 1:
        raise bad_call("A series of period 1 has no seasons to test.", "give the period as `m`.")
    trend = trend_of(x, period) if cma is None else given_trend("cma", cma, x)
    swings = _strongest_seasons(x, trend, period)[:count]
    if (cycles := min(len(swing.at) for swing in swings)) < FEWEST_CYCLES:
        raise bad_call(
            f"A test for multiplicative seasonality needs {FEWEST_CYCLES} cycles, not {cycles}."
        )
    statistic, p_value = _growth_with_level(x, trend, swings, type)
    title = f"{'Multiplicative' if p_value <= alpha else 'Additive'} seasonality"
    title += f" (pval: {rounded(p_value)})"
    draw = plots.plot_swings if outplot == 1 else plots.plot_marked_seasons
    figure = draw(x, trend, swings, title) if outplot else None
    return MultiplicativeTest(p_value <= alpha, statistic, p_value, figure)


def choose_decomposition(x: Ts, period: int, trend: Ts | None = None) -> str:
    """What "auto" stands for: additive, unless `mseastest` finds otherwise."""
    if period == 1:
        return "additive"
    trend = trend_of(x, period) if trend is None else trend
    swings = _strongest_seasons(x, trend, period)[:1]
    if len(swings[0].at) < FEWEST_CYCLES:
        warn("There are too few cycles to test for a multiplicative season, so it is additive.")
        return "additive"
    _, p_value = _growth_with_level(x, trend, swings, "pearson")
    return "multiplicative" if p_value <= 0.05 else "additive"


def _strongest_seasons(x: Ts, trend: Ts, period: int) -> list[Swing]:
    """Each season's distances from the trend, signed so that their mean is positive."""
    cycles = by_cycle(x.values - trend.values, period)
    require_every_season(cycles)
    means, swings = np.nanmean(cycles, axis=0), []
    for season in np.argsort(-np.abs(means), kind="stable"):
        rows = np.flatnonzero(~np.isnan(cycles[:, season]))
        sizes = cycles[rows, season] * (-1 if means[season] < 0 else 1)
        swings.append(Swing(rows * period + season, sizes))
    return swings


def _growth_with_level(x: Ts, trend: Ts, swings: list[Swing], method: str) -> tuple[float, float]:
    tests = [
        positive_correlation(sizes, trend.values[at], method)
        if min(np.ptp(sizes), np.ptp(trend.values[at])) > rounding_in(x)
        else (0.0, 1.0)
        for at, sizes in swings
    ]
    correlation, p_value = np.median(tests, axis=0).tolist()
    return correlation, p_value if correlation > 0 else 1.0
