"""Series cut into cycles: seasonal and subseries panels."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import cm, colormaps, colors, lines, ticker
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.plot import style
from pyfable.plot.canvas import Canvas
from pyfable.plot.series import draw_line

MAX_LEGEND_ENTRIES = 12
MAX_LABELLED_SEASONS = 13


@dataclass(frozen=True)
class Groups:
    """`count` things in order, such as years or months, which have names and colours."""

    count: int
    name: Callable[[int], str]

    def _scale(self) -> Any:
        shades = colormaps[style.ORDERED_COLOURS](np.linspace(0, style.PALEST, 256))
        return colors.ListedColormap(shades)

    def colours(self, groups: Ints) -> Floats:
        if self.count <= len(style.PALETTE):
            return to_rgba_array(style.PALETTE if self.count > 1 else style.INK)[groups]
        return self._scale()(groups / (self.count - 1))

    def explain(self, canvas: Canvas, panels: Sequence[Axes], marker: bool = False) -> None:
        """Name the colours: in the legend if they are few, and otherwise on a colour bar."""
        if self.count <= MAX_LEGEND_ENTRIES:
            look: dict[str, Any] = {"marker": "o", "linestyle": ""} if marker else {}
            for group, colour in enumerate(self.colours(np.arange(self.count))):
                canvas.legend.entries[self.name(group)] = lines.Line2D([], [], color=colour, **look)
            return
        scale = cm.ScalarMappable(colors.Normalize(0, self.count - 1), self._scale())
        shrink = min(0.8, 3 / canvas.figure.get_figheight())
        bar = canvas.figure.colorbar(scale, ax=list(panels), shrink=shrink, pad=0.02)
        marked = range(0, self.count, math.ceil(self.count / 7))
        bar.set_ticks(marked, labels=[self.name(group) for group in marked], fontsize=9)
        bar.outline.set(visible=False)


@dataclass(frozen=True, eq=False)
class Seasons:
    """Where each observation falls: in which cycle, and how far into it."""

    cycle: Ints
    season: Ints
    position: Floats  # as a share of the cycle
    follows: Bools  # whether the observation before it is the previous period's
    cycles: Groups
    seasons: Groups
    ticks: Mapping[float, str]


def draw_seasonal(axes: Axes, at: Seasons, rows: slice, y: Floats, **look: Any) -> Any:
    """A line for each cycle. On polar axes each runs on into the next."""
    polar, cycle = axes.name == "polar", at.cycle[rows]
    points = np.column_stack([at.position[rows] * (2 * np.pi if polar else 1), y])
    present = np.isfinite(y)
    linked = at.follows[rows][1:] & present[1:] & present[:-1]
    joined = linked & (np.diff(cycle) == 0)
    starts = np.flatnonzero(np.append(True, ~joined))
    stops = np.append(starts[1:], y.size)
    if polar:
        stops += np.append(linked, False)[stops - 1]
    long = stops - starts > 1
    runs = [points[start:stop] for start, stop in zip(starts[long], stops[long], strict=True)]
    crowded = y.size > 2000 or at.cycles.count > 40
    defaults: dict[str, Any] = {
        "linewidth": 0.6 if crowded else 1.2,
        "color": at.cycles.colours(cycle[starts[long]]),
    }
    lines = LineCollection(runs, **(defaults | look))
    axes.add_collection(lines, autolim=False)
    if (alone := starts[~long & present[starts]]).size:
        axes.scatter(
            points[alone, 0],
            y[alone],
            s=9,
            color=look.get("color", at.cycles.colours(cycle[alone])),
        )
    axes.update_datalim(points[present])
    axes.autoscale_view()
    if polar:
        _dress_dial(axes, at.ticks, y[present])
    else:
        _set_ticks(axes, at.ticks)
    return lines


def _set_ticks(axes: Axes, ticks: Mapping[float, str]) -> None:
    """Leaves out labels that the panel has no room for."""
    characters = style.inches(axes)[0] * 13
    every = math.ceil(len(ticks) * (max(map(len, ticks.values())) + 1) / characters)
    axes.set_xticks(list(ticks)[::every], list(ticks.values())[::every])


def _dress_dial(axes: Any, ticks: Mapping[float, str], y: Floats) -> None:
    """Clockwise from the top, with a hole so that the lowest values do not meet in a point."""
    axes.set(theta_zero_location="N", theta_direction=-1)
    axes.set_xticks([2 * np.pi * position for position in ticks], list(ticks.values()))
    axes.set_xlim(0, 2 * np.pi)
    if y.size:
        span = np.ptp(y) or abs(y[0]) or 1
        axes.set_ylim(y.min() - span / 5, y.max() + span / 20)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10], prune="lower"))
    axes.set_rlabel_position(180 / len(ticks))
    axes.set_axisbelow(False)
    axes.grid(color=style.FAINT, alpha=0.3, linewidth=0.8)
    axes.spines["polar"].set_color(style.FAINT)
    axes.tick_params(labelsize=9)
    axes.tick_params(axis="y", labelsize=8)
    for label in axes.get_yticklabels():
        label.set_bbox({"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.5})


def label_cycles(axes: Axes, at: Seasons, rows: slice, y: Floats, side: str) -> None:
    """Write each cycle's name at the "left" or "right" end of its line, clear of the others."""
    order = np.flatnonzero(np.isfinite(y))[:: 1 if side == "left" else -1]
    cycles, first = np.unique(at.cycle[rows][order], return_index=True)
    x, heights = at.position[rows][order[first]], y[order[first]]
    points = style.inches(axes)[1] * 72
    gap = np.ptp(axes.get_ylim()) * min(8.5 / points, 1 / max(cycles.size, 1))
    for end in np.unique(x):
        stack = np.flatnonzero(x == end)
        stack = stack[np.argsort(heights[stack])]
        heights[stack] = _spread(heights[stack], gap)
    sign, align = (-1, "right") if side == "left" else (1, "left")
    for cycle, colour, *xy in zip(cycles, at.cycles.colours(cycles), x, heights, strict=True):
        where: dict[str, Any] = {"textcoords": "offset points", "ha": align, "va": "center"}
        name = at.cycles.name(cycle)
        axes.annotate(
            name,
            (xy[0], xy[1]),
            (4 * sign, 0),
            color=colour * [0.8, 0.8, 0.8, 1],
            fontsize=8,
            **where,
        )
    axes.update_datalim(np.column_stack([x + sign * 0.008 * len(at.cycles.name(0)), heights]))
    axes.autoscale_view()


def _spread(ascending: Floats, gap: float) -> Floats:
    """Positions `gap` apart: halfway between pushing them all up and pushing them all down."""
    steps = gap * np.arange(ascending.size)
    level = ascending - steps
    return (np.maximum.accumulate(level) + np.minimum.accumulate(level[::-1])[::-1]) / 2 + steps


def draw_subseries(axes: Axes, at: Seasons, rows: slice, y: Floats, **look: Any) -> None:
    """Each season's values over time, side by side, each with a line at its mean."""
    season, cycle, count = at.season[rows], at.cycle[rows], at.seasons.count
    order = np.lexsort((cycle, season))
    breaks = 1 + np.flatnonzero((np.diff(season[order]) != 0) | (np.diff(cycle[order]) > 1))
    x = (season + _across(cycle, at.cycles.count))[order]
    look = {"linewidth": 1.0 if count <= 24 and y.size < 2000 else 0.6} | look
    draw_line(axes, np.insert(x, breaks, x[breaks]), np.insert(y[order], breaks, np.nan), **look)

    present = np.isfinite(y)
    sizes = np.bincount(season[present], minlength=count)
    seen = np.flatnonzero(sizes)
    means = np.bincount(season[present], y[present], count)[seen] / sizes[seen]
    axes.hlines(means, seen - 0.45, seen + 0.45, color=style.PALETTE[0], linewidth=2, zorder=3)
    shaded = [(left, 1) for left in np.arange(0.5, count - 1, 2)]
    axes.broken_barh(
        shaded, (0, 1), transform=axes.get_xaxis_transform(), color="#f2f2f2", lw=0, zorder=0
    )
    axes.set_xlim(-0.5, count - 0.5)
    axes.grid(False, axis="x")
    _mark_subseries(axes, at)


def _across(cycle: Ints, count: int) -> Floats:
    return 0.84 * (cycle - (count - 1) / 2) / max(count - 1, 1)


def _mark_subseries(axes: Axes, at: Seasons) -> None:
    """Seasons' names; and between them and the axis, if they fit, the names of some cycles."""
    count, cycles = at.seasons.count, at.cycles.count
    every = next((n for n in (1, 2, 4, 6, 12, 24) if count / n <= 14), math.ceil(count / 14))
    _set_ticks(axes, {season: at.seasons.name(season) for season in range(0, count, every)})
    if count > MAX_LABELLED_SEASONS or len(at.cycles.name(0)) > 4:
        return
    marked = np.arange(0, cycles, math.ceil(cycles / min(36 // count, 5)))
    places = np.add.outer(np.arange(count), _across(marked, cycles)).ravel()
    axes.xaxis.remove_overlapping_locs = False
    axes.set_xticks(
        places, [at.cycles.name(cycle) for cycle in marked.tolist()] * count, minor=True
    )
    axes.tick_params(axis="x", which="minor", labelsize=7.5, rotation=90, color=style.FAINT)
    axes.tick_params(axis="x", which="major", length=0, pad=28)
