"""Plots of seasons, decompositions and the Theta method."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.figure import Figure

from pyfable.classic.plots.marks import BLUE, GREY, GUIDE, RED, name_ticks
from pyfable.classic.plots.series import add_values, canvas, plot_values
from pyfable.classic.series import Ts
from pyfable.classic.tsutils.display import Swing, rounded
from pyfable.core.arrays import Floats, Ints
from pyfable.plot import style
from pyfable.plot.pens import colour_of
from pyfable.plot.series import draw_line

if TYPE_CHECKING:
    from pyfable.classic.tsutils.decomposition import Decomposition

Keys = dict[str, Any]  # a legend's entries


def plot_cycles(
    kind: int,
    cycles: Floats,
    names: Sequence[str],
    colour: str | int | None,
    verdict: str,
    options: Mapping[str, Any],
) -> "Figure":
    """One of `seasplot`'s five views of a row per cycle. Season i is drawn around x = i."""
    title, draw, margin = (
        ("plot", _draw_cycles, 0),
        ("boxplot", _draw_boxes, 0.5),
        ("subseries", _draw_subseries, 0.5),
        ("distribution", _draw_quantiles, 0),
        ("density", _draw_densities, 0.5),
    )[kind - 1]
    chosen = None if colour is None else colour_of(colour)
    period = cycles.shape[1]
    low, middle, high = np.nanquantile(cycles, [0, 0.5, 1]).tolist()
    reach = max(high - middle, middle - low) + 0.1 * (high - low)
    reach = max(reach, 1e-6 * abs(middle)) or 1
    margin = margin if period > 1 else 0.5
    figure, (axes,) = canvas(
        options,
        main=f"Seasonal {title}{verdict}",
        xlab="Period",
        xlim=(1 - margin, period + margin),
        ylim=(middle - reach, middle + reach),
    )
    limits, seasons = axes.get_xlim(), np.arange(1, period + 1)
    seen = ~np.isnan(cycles).all(axis=0)
    keys = draw(axes, seasons[seen], cycles[:, seen], chosen)
    axes.axhline(middle, **GUIDE)
    name_ticks(axes.xaxis, seasons, names)
    axes.set_xlim(limits)
    style.legend(figure, list(keys.values()), list(keys))
    return figure


def _draw_cycles(axes: "Axes", seasons: Ints, cycles: Floats, colour: str | None) -> Keys:
    shades = colormaps["YlGnBu"](np.linspace(0.35, 0.9, len(cycles)))
    lines = [
        draw_line(axes, seasons, cycle, color=colour or shade)
        for cycle, shade in zip(cycles, shades, strict=True)
    ]
    return {} if colour else {"Oldest": lines[0], "Newest": lines[-1]}


def _draw_boxes(axes: "Axes", seasons: Ints, cycles: Floats, colour: str | None) -> Keys:
    axes.boxplot(
        [column[~np.isnan(column)] for column in cycles.T],
        positions=seasons,
        widths=0.7,
        patch_artist=True,
        manage_ticks=False,
        boxprops={"facecolor": colour or style.PALETTE[5]},
        medianprops={"color": style.INK, "linewidth": 1.5},
        flierprops={"markersize": 4},
    )
    return {}


def _draw_subseries(axes: "Axes", seasons: Ints, cycles: Floats, colour: str | None) -> Keys:
    # A row of NaN breaks the one line between seasons.
    values = np.vstack([cycles, np.full(seasons.size, np.nan)]).T
    places = seasons[:, None] - 0.5 + np.arange(1, len(cycles) + 2) / (len(cycles) + 1)
    (line,) = axes.plot(places.ravel(), values.ravel(), ".-", color=colour or BLUE, linewidth=1)
    medians = axes.hlines(np.nanmedian(cycles, axis=0), seasons - 0.45, seasons + 0.45, colors=RED)
    axes.vlines(seasons[1:] - 0.5, *axes.get_ylim(), colors=style.GRID, zorder=0)
    axes.xaxis.grid(False)
    return {"Cycles": line, "Median": medians}


def _draw_quantiles(axes: "Axes", seasons: Ints, cycles: Floats, colour: str | None) -> Keys:
    colour, bands = colour or BLUE, {}
    for name, tail, strength in (
        ("MinMax", 0, 0.15),
        ("10%-90%", 0.1, 0.3),
        ("25%-75%", 0.25, 0.5),
    ):
        low, high = np.nanquantile(cycles, [tail, 1 - tail], axis=0)
        tint = 1 - strength * (1 - np.array(to_rgb(colour)))
        bands[name] = axes.fill_between(seasons, low, high, facecolor=tint)
    median = draw_line(axes, seasons, np.nanmedian(cycles, axis=0), color=colour, linewidth=2)
    return {"Median": median, **dict(reversed(bands.items()))}


def _draw_densities(axes: "Axes", seasons: Ints, cycles: Floats, colour: str | None) -> Keys:
    heights = np.linspace(*axes.get_ylim(), 512)
    densities = np.zeros((heights.size, seasons[-1]))
    for season, column in zip(seasons, cycles.T, strict=True):
        values = column[~np.isnan(column)]
        # Silverman's rule, which unlike R's choice has an answer for few or equal values.
        width = max(0.9 * values.std() * values.size**-0.2, np.ptp(heights) / 200)
        kernels = np.exp(-0.5 * ((heights[:, None] - values) / width) ** 2)
        densities[:, season - 1] = kernels.mean(axis=1) / width
    shades = LinearSegmentedColormap.from_list("density", ["white", colour or BLUE])
    extent = (0.5, seasons[-1] + 0.5, heights[0], heights[-1])
    axes.imshow(
        np.sqrt(densities),
        shades,
        aspect="auto",
        origin="lower",
        extent=extent,
        interpolation="nearest",
    )
    (means,) = axes.plot(seasons, np.nanmean(cycles, axis=0), "o-", color=RED, markersize=4)
    return {"Mean": means}


def plot_swings(x: Ts, trend: Ts, swings: Sequence[Swing], title: str) -> "Figure":
    figure, (axes,) = canvas({}, main=title, xlab="Seasonal value", ylab="Level value")
    _mark(figure, axes, [(sizes, trend.values[at]) for at, sizes in swings])
    return figure


def plot_marked_seasons(x: Ts, trend: Ts, swings: Sequence[Swing], title: str) -> "Figure":
    figure, (axes,) = canvas({}, main=title, xlab="Period")
    times = np.arange(1, len(x) + 1)
    draw_line(axes, times, x.values, color=GREY)
    draw_line(axes, times, trend.values, linewidth=2)
    _mark(figure, axes, [(times[at], x.values[at]) for at, _ in swings])
    return figure


def _mark(figure: "Figure", axes: "Axes", seasons: Sequence[tuple[np.ndarray, Floats]]) -> None:
    """Points for each season, named in order of strength."""
    marks = [
        axes.plot(*points, "os^D"[number // 7 % 4], color=style.line_style(number)["color"])[0]
        for number, points in enumerate(seasons)
    ]
    if len(marks) > 1:
        style.legend(figure, marks, [f"s{number + 1}" for number in range(len(marks))])


def plot_decomposition(parts: "Decomposition", options: Mapping[str, Any]) -> "Figure":
    main = f"{parts.decomposition.capitalize()} decomposition"
    figure, panels = canvas(options, 4, main=main, xlab="Time")
    data, trend, season, irregular = panels
    drawn = {"Data": parts.x, "Trend": parts.trend, "Season": parts.season}
    for axes, (name, one) in zip(
        panels, (drawn | {"Irregular": parts.irregular}).items(), strict=True
    ):
        draw_line(axes, one.times, one.values)
        axes.set_ylabel(axes.get_ylabel() or name)
    regular = draw_line(data, parts.x.times, (parts.x - parts.irregular).values, color=RED)
    keys = {"Data": data.lines[0], "Reconstructed": regular}
    season.axhline(parts.decomposition == "multiplicative", **GUIDE)
    irregular.axhline(0, **GUIDE)
    rmse = np.nanmean(parts.irregular.values**2) ** 0.5
    irregular.text(0.01, 0.95, f"RMSE: {rounded(rmse, 2)}", transform=irregular.transAxes, va="top")
    if "ylim" not in options:
        # One scale shows how much of the data's range each part explains.
        low, high = data.get_ylim()
        reach = max((high - low) / 2, 1.05 * np.nanmax(np.abs(parts.irregular.values)))
        trend.set_ylim(min(low, trend.get_ylim()[0]), max(high, trend.get_ylim()[1]))
        irregular.set_ylim(-reach, reach)
    if (ahead := parts.f_season) is not None:
        keys["Forecast"] = draw_line(season, ahead.times, ahead.values, color=BLUE)
        for axes in panels:
            axes.axvspan(parts.x.last, ahead.last, color="#f0f0f0", zorder=0)
    style.legend(figure, list(keys.values()), list(keys))
    return figure


def plot_theta(lines: Mapping[str, Ts], options: Mapping[str, Any]) -> "Figure":
    figure, (axes,) = canvas(options, main="Theta method", xlab="Time")
    drawn = [
        draw_line(axes, one.times, one.values, color=colour)
        for one, colour in zip(lines.values(), (style.INK, *style.PALETTE), strict=False)
    ]
    style.legend(figure, drawn, list(lines))
    return figure


def plot_trend(x: Ts, trend: Ts) -> Figure:
    plot_values(x, ylab="")
    return add_values(trend, col=RED, lwd=1.5)
