"""Correlograms of the classic face."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pyfable.classic.arguments import match_arg
from pyfable.classic.calls import name_of
from pyfable.classic.series import Series, as_observed
from pyfable.classic.stats.correlations import Correlations
from pyfable.core.errors import bad_call, finite_number, whole_number
from pyfable.plot import style
from pyfable.plot.correlations import (
    draw_correlations,
    draw_histogram,
    three_panels,
    white_noise_bound,
)
from pyfable.plot.series import draw_line
from pyfable.stats import correlation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PLOTTED_SERIES = 6
_LABELS = {"correlation": "ACF", "covariance": "ACF (cov)", "partial": "Partial ACF"}


def plot_correlations(
    result: Correlations,
    ci: float,
    main: str | None,
    xlab: str = "Lag",
    ylab: str | None = None,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
) -> Figure:
    count = 1 if result.acf.ndim == 1 else result.acf.shape[1]
    if count > MAX_PLOTTED_SERIES:
        raise bad_call(
            f"The pairs of {count} series are too many to draw; the most is {MAX_PLOTTED_SERIES}.",
            "pick some columns, or use `plot=False`.",
        )
    level = 100 * finite_number("ci", ci, 0, 1) if result.type != "covariance" else 0
    bound = white_noise_bound(result.n_used, level or None)
    lags, values = (part.reshape(len(part), -1).T for part in (result.lag, result.acf))
    figure, grid = style.panels(count**2, columns=count)
    for k, axes in enumerate(grid):
        draw_correlations(axes, lags[k], values[k], bound)
        axes.set(xlabel=style.plain(xlab), xlim=xlim, ylim=ylim)
        if k % count == 0:
            axes.set_ylabel(style.plain(_LABELS[result.type] if ylab is None else ylab))
        if count > 1 and result.snames:
            pair = dict.fromkeys(result.snames[at] for at in divmod(k, count))
            axes.set_title(style.plain(" & ".join(pair)), loc="left", fontsize=9)
    style.title(figure, f"Series {result.series}" if main is None else main)
    return figure


def tsdisplay(
    x: Series, plot_type: str = "partial", lag_max: int | None = None, main: str | None = None
) -> Figure:
    """Plot a series above its ACF, and its PACF, a "histogram" or a lag-one "scatter".

    R equivalent: ``forecast::tsdisplay``.

    >>> figure = tsdisplay(pf.datasets.a10(), main="Antidiabetic drugs")
    """
    kind = match_arg("plot_type", plot_type, ("partial", "histogram", "scatter"))
    name, x = name_of(x, ""), as_observed(x)
    usual = round(min(max(10 * np.log10(len(x)), 3 * x.frequency), len(x) / 3))
    (run,) = correlation.treat_missing(None, x.panel())
    wanted = usual if lag_max is None else whole_number("lag_max", lag_max)
    last = int(correlation.last_lags(run.lengths, wanted)[0])
    lags = np.arange(1, last + 1)
    bound = white_noise_bound(int(run.counts(run.values)[0]), 95)

    figure, (top, left, right) = three_panels()
    draw_line(top, x.times, x.values)
    draw_correlations(left, lags, correlation.acf(run, last).values[1:], bound, x.period)
    left.set(xlabel="Lag", ylabel="ACF")
    if kind == "partial":
        right.sharey(left)
        draw_correlations(right, lags, correlation.pacf(run, last).values[1:], bound, x.period)
        right.set(xlabel="Lag", ylabel="PACF")
    elif kind == "histogram":
        draw_histogram(right, x.values, normal=True)
        right.set(xlabel="Value", ylabel="Count")
    else:
        right.scatter(x.values[:-1], x.values[1:], s=10, color=style.INK)
        right.set(xlabel="Previous value", ylabel="Value")
    style.title(figure, name if main is None else main)
    return figure


ggtsdisplay = tsdisplay
