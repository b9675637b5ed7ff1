"""Values against values: lag panels and scatter matrices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from pyfable.core.arrays import Floats, Ints
from pyfable.plot import style
from pyfable.plot.canvas import Canvas
from pyfable.plot.correlations import draw_histogram

MAX_POINTS = 5000  # in a panel; more are slow to draw, and only hide each other


def sample(count: int, most: int = MAX_POINTS) -> Ints:
    """Rows to draw, the same each time. Evenly spaced ones could all fall in one season."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def draw_lagged(
    axes: Axes,
    points: Floats,
    colours: Floats | str,
    ends: Floats | None,
    alpha: float | None = None,
) -> None:
    """Pairs of (earlier, later) values about the diagonal: dots, or strokes on to their `ends`."""
    if ends is None:
        axes.scatter(
            points[:, 0],
            points[:, 1],
            dot_size(len(points)),
            color=colours,
            linewidth=0,
            alpha=alpha,
        )
    else:
        width = 1.0 if len(points) < 1000 else 0.3
        strokes = list(np.stack([points, ends], axis=1))
        axes.add_collection(LineCollection(strokes, color=colours, linewidth=width, alpha=alpha))
    if len(points):
        centre = points[0, 0]
        axes.update_datalim(np.repeat([points, points if ends is None else ends], 2).reshape(-1, 2))
        axes.axline((centre, centre), slope=1, color=style.FAINT, linestyle="--", lw=0.8, zorder=1)
    axes.autoscale_view()
    axes.set_box_aspect(1)


def draw_rug(axes: Axes, values: Floats) -> None:
    """A mark for each value under a histogram, where a lone outlier's bar is too low to see."""
    values = np.unique(values[np.isfinite(values)])
    if values.size > MAX_POINTS:
        # One mark for each pixel or so.
        values = values[
            np.unique(((values - values[0]) / np.ptp(values) * 2000).astype(int), True)[1]
        ]
    place = axes.get_xaxis_transform()
    axes.plot(values, np.full(values.size, 0.02), "|", color=style.INK, mew=0.6, transform=place)
    axes.set_ylim(bottom=-0.06 * axes.get_ylim()[1])


def dot_size(count: int) -> float:
    return float(np.clip(300 / np.sqrt(max(count, 1)), 4, 20))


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
    for group, colour in zip(groups, colours, strict=True):
        canvas.legend.entries[group] = Line2D([], [], color=colour, marker="o", linestyle="")
    shown = [v[sample(len(v), MAX_POINTS // len(groups))] for v in groups.values()]
    size = dot_size(sum(map(len, shown))) ** 0.5 * 0.8
    for row, column in np.ndindex(count, count):
        axes = grid[row, column]
        if row < column:
            axes.set(xticks=[], yticks=[], facecolor="#f5f5f5")
            axes.spines[:].set_visible(False)
            _write_correlations(axes, [v[:, [row, column]] for v in groups.values()], colours)
            continue
        style.dress(axes).locator_params(nbins=4)
        if row > column:
            axes.sharex(grid[column, column])
            if column:
                axes.sharey(grid[row, 0])
            for values, colour in zip(shown, colours, strict=True):
                x, y = values[:, column], values[:, row]
                axes.plot(x, y, "o", color=colour, ms=size, mew=0, alpha=0.7)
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
            text = f"r = {r:.2f}".replace("-", "−")
            weight = "bold" if abs(r) >= 0.5 else "normal"
        height = 0.5 + 0.13 * ((len(groups) - 1) / 2 - i)
        axes.text(0.5, height, text, color=colour, weight=weight, ha="center", va="center")
