"""Values against values: lag panels and scatter matrices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.plot import style
from pyfable.plot.canvas import Canvas
from pyfable.plot.correlations import draw_histogram

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_POINTS = 5000  # in a panel; more are slow to draw, and only hide each other


def sample(count: int, most: int = MAX_POINTS) -> Ints:
    """Rows to draw, the same each time. Evenly spaced ones could all fall in one season."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def draw_lagged(axes: Axes, points: Floats, colours: Floats | str, ends: Floats | None) -> None:
    """Pairs of (earlier, later) values about the diagonal: dots, or strokes on to their `ends`."""
    from matplotlib.collections import LineCollection

    if ends is None:
        axes.scatter(points[:, 0], points[:, 1], dot_size(len(points)), color=colours, linewidth=0)
    else:
        width = 0.8 if len(points) < 1000 else 0.3
        strokes = list(np.stack([points, ends], axis=1))
        axes.add_collection(LineCollection(strokes, color=colours, linewidth=width))
    if len(points):
        centre = points[0, 0]
        axes.update_datalim(np.concatenate([points, points[:, ::-1]]))
        axes.axline((centre, centre), slope=1, color=style.FAINT, linestyle="--", lw=0.8, zorder=1)
    axes.autoscale_view()
    axes.set_box_aspect(1)


def dot_size(count: int) -> float:
    return float(np.clip(200 / np.sqrt(max(count, 1)), 3, 16))


def draw_matrix(names: Sequence[str], groups: Mapping[str, Floats]) -> Canvas:
    """Scatter plots below the diagonal, distributions on it and correlations above it.

    Each group has a row for each observation and a column for each of the `names`.
    """
    count = len(names)
    side = min(3 + 1.1 * count, 12)
    figure = style.new_figure(side + 2 * (len(groups) > 1), side)
    grid = figure.subplots(count, count)
    canvas = Canvas.new(figure, list(grid.flat))
    colours = [canvas.legend.look(g)["color"] if len(groups) > 1 else style.INK for g in groups]
    shown = [v[sample(len(v), MAX_POINTS // len(groups))] for v in groups.values()]
    size = dot_size(sum(map(len, shown))) ** 0.5 * 0.8
    for row, column in np.ndindex(count, count):
        axes = grid[row, column]
        if row < column:
            axes.set_axis_off()
            _write_correlations(axes, [v[:, [row, column]] for v in groups.values()], colours)
            continue
        style.dress(axes).locator_params(nbins=4)
        if row > column:
            axes.sharex(grid[column, column])
            if column:
                axes.sharey(grid[row, 0])
            for group, values, colour in zip(groups, shown, colours, strict=True):
                x, y = values[:, column], values[:, row]
                (dots,) = axes.plot(x, y, "o", color=colour, ms=size, mew=0, alpha=0.7)
                canvas.legend.entries[group] = dots
        else:
            draw_histogram(axes, np.concatenate([v[:, row] for v in groups.values()]))
            axes.set_yticks([])
        axes.tick_params(labelbottom=row == count - 1, labelleft=column == 0, labelsize=8)
    for i, name in enumerate(names):
        grid[-1, i].set_xlabel(style.wrapped(name, 18), fontsize=9)
        grid[i, 0].set_ylabel(style.wrapped(name, 18), fontsize=9)
    figure.align_ylabels(grid[:, 0])
    return canvas


def _write_correlations(axes: Axes, groups: Sequence[Floats], colours: Sequence[str]) -> None:
    for i, (pairs, colour) in enumerate(zip(groups, colours, strict=True)):
        complete = pairs[np.isfinite(pairs).all(axis=1)]
        text, weight = "no r", "normal"
        if len(complete) > 1 and np.ptp(complete, axis=0).all():
            r = np.corrcoef((complete / np.abs(complete).max(axis=0)).T)[0, 1]
            text, weight = f"r = {r:.2f}".replace("-", "−"), "bold" if abs(r) >= 0.5 else "normal"
        height = 0.5 + 0.13 * ((len(groups) - 1) / 2 - i)
        axes.text(0.5, height, text, color=colour, weight=weight, ha="center", va="center")
