"""Plots of methods' mean ranks, and of which cannot be told apart."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from pyfable.classic.plots.marks import BLUE, GREY, RED, name_ticks
from pyfable.classic.plots.series import canvas
from pyfable.classic.tsutils.display import Ranking
from pyfable.core.arrays import Floats
from pyfable.plot import style

MOST_NAMES = 200


def plot_ranking(kind: str, ranking: Ranking, title: str, options: Mapping[str, Any]) -> "Figure":
    order = np.argsort(ranking.means, kind="stable")
    upright = kind not in ("line", "mcb")
    means, places = ranking.means[order], np.arange(1, order.size + 1)
    selected = None if ranking.selected is None else order.tolist().index(ranking.selected)
    labels = {"xlab" if upright else "ylab": "Mean ranks"} if "mcb" in kind else {}
    height = min(0.22 * order.size + 1.5, 30) if upright else 1
    figure, (axes,) = canvas(options, 1, height, main=title, **labels)

    alike = np.abs(means[:, None] - means) < ranking.distance
    if kind == "matrix":
        _draw_pairs(axes, ranking, alike, order, selected)
    elif "mcb" in kind:
        _draw_intervals(axes, upright, ranking, means, selected or 0)
    else:
        _draw_groups(axes, upright, ranking.differ, alike, selected)
    names = [f"{ranking.names[at]} - {ranking.means[at]:.2f}" for at in order]
    name_ticks(axes.yaxis if upright else axes.xaxis, places, names, MOST_NAMES)
    if kind in ("line", "mcb", "matrix"):
        axes.tick_params(axis="x", labelrotation=90)
    return figure


def _trace(axes: "Axes", upright: bool, places: Any, heights: Any, form: str, **pen: Any) -> None:
    """Plot with the methods' places along the bottom or, if `upright`, up the side."""
    axes.plot(*((heights, places) if upright else (places, heights)), form, **pen)


def _draw_intervals(
    axes: "Axes", upright: bool, ranking: Ranking, means: Floats, reference: int
) -> None:
    """Half the critical distance on each side, so that intervals overlap unless methods differ."""
    half, colour = ranking.distance / 2, BLUE if ranking.differ else GREY
    band = axes.axvspan if upright else axes.axhspan
    band(means[reference] - half, means[reference] + half, color=style.GRID, zorder=0)
    for place, mean in enumerate(means, 1):
        _trace(axes, upright, [place, place], [mean - half, mean + half], ".-", color=colour)
        alike = abs(mean - means[reference]) < ranking.distance
        _trace(axes, upright, place, mean, "o", color=RED if alike else style.INK)


def _draw_groups(
    axes: "Axes", upright: bool, differ: bool, alike: np.ndarray, selected: int | None
) -> None:
    """A bar for each run of methods that are within the critical distance of some method."""
    runs = dict.fromkeys(tuple(np.flatnonzero(row)[[0, -1]] + 1) for row in alike if row.sum() > 1)
    for height, ends in enumerate(runs, 1):
        colour = style.line_style(height - 1)["color"] if differ else GREY
        for end in ends:
            _trace(axes, upright, [end, end], [0, height], "--", color=GREY, linewidth=0.8)
        _trace(axes, upright, ends, [height, height], "-", color=colour, linewidth=4)
    _trace(axes, upright, np.arange(len(alike)) + 1, np.zeros(len(alike)), "o", color=style.INK)
    if selected is not None:
        _trace(axes, upright, selected + 1, 0, "o", color=RED, markersize=10)
    (axes.set_xticks if upright else axes.set_yticks)([])
    axes.spines[:].set_visible(False)
    axes.grid(False)


def _draw_pairs(
    axes: "Axes", ranking: Ranking, alike: np.ndarray, order: np.ndarray, selected: int | None
) -> None:
    """Rows from the best down, against columns in the order of the data."""
    cells = alike + np.eye(order.size)
    if selected is not None:
        cells[selected, selected] = 3
    pair, itself = (BLUE, style.INK) if ranking.differ else ("#bbbbbb", GREY)
    edges = np.arange(order.size + 1) + 0.5
    shades = ListedColormap(["white", pair, itself, RED])
    columns = cells[:, np.argsort(order)]
    axes.pcolormesh(edges, edges, columns, cmap=shades, vmin=0, vmax=3, edgecolors=style.GRID)
    axes.invert_yaxis()
    name_ticks(axes.xaxis, edges[1:] - 0.5, ranking.names, MOST_NAMES)
