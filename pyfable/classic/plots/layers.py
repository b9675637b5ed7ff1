"""The forecast package's ggplot functions, drawn with matplotlib."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy
from matplotlib.figure import Figure

import pyfable as pf
from pyfable.classic.arguments import checks_switches
from pyfable.classic.calls import name_of
from pyfable.classic.forecasting.multiple_stl import Mstl
from pyfable.classic.forecasts import Forecast
from pyfable.classic.generics import lines, plot
from pyfable.classic.plots.series import canvas, latest_axes, pen_of, take_frame
from pyfable.classic.series import Series, Ts, as_observed, as_ts
from pyfable.core.errors import bad_call, whole_number
from pyfable.plot import style
from pyfable.plot.correlations import MAX_BINS, draw_histogram
from pyfable.plot.pens import with_r_names
from pyfable.plot.scatter import draw_rug


@checks_switches
def autoplot(
    object: Any, *args: Any, facets: bool | None = None, series: str | None = None, **options: Any
) -> Figure:
    """As `plot`, but several series share a panel unless `facets`. `series` names a lone one.

    R equivalent: ``ggplot2::autoplot``.

    >>> len(autoplot(Ts([[1, 5], [2, 4], [4, 4]], names=["a", "b"])).axes)
    1
    """
    if hasattr(object, "autoplot"):  # a tidy table
        figure: Figure = object.autoplot(*args, **options)
        return figure
    options = with_r_names(options)
    if isinstance(object, Ts) and object.names:
        stacked = isinstance(object, Mstl) if facets is None else facets
        options["plot_type"] = "multiple" if stacked else "single"
    figure = plot(object, *args, **options)
    if series is not None:
        _add_to_legend(figure, figure.axes[0].lines[:1], [series])
    return figure


def autolayer(object: Any, series: str | None = None, **options: Any) -> Figure:
    """As `lines`, but in a new colour, and named `series` in the legend.

    R equivalent: ``+ autolayer(object)``.

    >>> from pyfable.classic import snaive
    >>> y = as_ts(pf.datasets.a10())
    >>> figure = autoplot(y)
    >>> figure = autolayer(snaive(y), series="Seasonal naive", PI=False)
    """
    if hasattr(object, "autolayer"):  # a tidy table
        figure: Figure = object.autolayer(**({"label": series} if series else {}), **options)
        return figure
    axes, options = latest_axes(), with_r_names(options)
    before = len(axes.lines)
    own = object.names if isinstance(object, Ts) else None
    unnamed = object.method if isinstance(object, Forecast) else name_of(object, "")
    names = (
        [f"{series}: {name}" if series else name for name in own] if own else [series or unnamed]
    )
    used = {line.get_color() for line in axes.lines}
    palette = sorted(style.PALETTE, key=used.__contains__)
    figure = lines(object, **{"col": palette if own else palette[0], **options})
    _add_to_legend(figure, axes.lines[before:], names)
    return figure


def _add_to_legend(figure: Figure, drawn: Iterable[Any], names: list[str]) -> None:
    entries = style.legend_entries(figure) | {
        name: line for name, line in zip(names, drawn, strict=False) if name
    }
    style.legend(figure, list(entries.values()), list(entries))


@checks_switches
def gghistogram(
    x: Series,
    add_normal: bool = False,
    add_kde: bool = False,
    add_rug: bool = True,
    bins: int | None = None,
    **frame: Any,
) -> Figure:
    """A histogram, by default in Freedman and Diaconis's bins, with a mark under each value.

    `add_normal` adds the normal curve that fits, and `add_kde` a kernel density estimate.
    R equivalent: ``forecast::gghistogram``, whose kernel's width is Sheather and Jones's; here it
    is Scott's.

    >>> figure = gghistogram(pf.datasets.a10(), add_normal=True)
    """
    name, values = name_of(x, ""), as_observed(x).values
    values = values[~np.isnan(values)]
    bins = None if bins is None else whole_number("bins", bins, most=10 * MAX_BINS)
    figure, (axes,) = canvas(frame, xlab=name, ylab="Count")
    width = draw_histogram(axes, values, normal=add_normal, bins=bins)
    if add_kde and np.ptp(values):
        grid = np.linspace(*axes.get_xlim(), 200)
        density = scipy.stats.gaussian_kde(values)(grid)
        axes.plot(grid, values.size * width * density, **pen_of(col=style.PALETTE[0], lwd=1.4))
    if add_rug:
        draw_rug(axes, values)
    return figure


@checks_switches
def ggseasonplot(
    x: Series,
    year_labels: bool = False,
    year_labels_left: bool = False,
    polar: bool = False,
    **options: Any,
) -> Figure:
    """Each cycle as a line against the seasons, named at its right or left end if you ask.

    R equivalent: ``forecast::ggseasonplot`` and ``seasonplot``.

    >>> figure = ggseasonplot(pf.datasets.a10(), year_labels=True)
    """
    labels = ("none", "right", "left", "both")[year_labels + 2 * year_labels_left]
    return _drawn_by("gg_season", x, options, polar=polar, labels=labels)


def ggsubseriesplot(x: Series, **options: Any) -> Figure:
    """Each season's values over time, side by side, with a line at each season's mean.

    R equivalent: ``forecast::ggsubseriesplot``, ``ggmonthplot`` and ``stats::monthplot``.
    """
    return _drawn_by("gg_subseries", x, options)


@checks_switches
def gglagplot(
    x: Series,
    lags: int | None = None,
    set_lags: Iterable[int] | None = None,
    do_lines: bool = True,
    **options: Any,
) -> Figure:
    """Values against earlier ones, at each lag up to `lags` or at those in `set_lags`.

    R equivalent: ``forecast::gglagplot`` and ``stats::lag.plot``.
    """
    usual = 16 if as_ts(x).frequency > 9 else 9
    wanted = range(1, whole_number("lags", usual if lags is None else lags) + 1)
    geom = "path" if do_lines else "point"
    return _drawn_by("gg_lag", x, options, lags=wanted if set_lags is None else set_lags, geom=geom)


def _drawn_by(verb: str, x: Series, options: dict[str, Any], **arguments: Any) -> Figure:
    """The tidy face's plot of a series, titled as base R's plots are."""
    name, y = str(name_of(x, "value")), as_observed(x)
    if y.period == 1 and verb != "gg_lag":
        raise bad_call(
            f"This plot needs seasons, but the frequency is {y.frequency}.", y.frequency_hint
        )
    if y.frequency in (1, 4, 12):
        data = y.to_tsibble()
    else:
        # Other cycles are counted from the first row, so begin with the first season.
        values = np.append(np.full(y.seasons[0], np.nan), y.values)
        data = pf.tsibble({"index": np.arange(values.size) + 1, "value": values}, "index")
    data = data.rename({"value": name, "index": "(time)"})
    options = with_r_names(options)
    frame = take_frame(options)
    figure: Figure = getattr(data, verb)(name, y.period, **arguments, **options)
    style.title(figure, frame.get("main"))
    axes = figure.axes[0]
    for side, of_figure, of_axes in (
        ("xlab", figure.supxlabel, axes.set_xlabel),
        ("ylab", figure.supylabel, axes.set_ylabel),
    ):
        if side in frame and verb == "gg_lag":
            of_figure(style.plain(frame[side]), fontsize=10)
        elif side in frame:
            of_axes(style.plain(frame[side]))
    axes.set(**{side: frame[side] for side in ("xlim", "ylim") if side in frame})
    return figure


seasonplot = ggseasonplot
monthplot = ggmonthplot = ggsubseriesplot
lag_plot = gglagplot
