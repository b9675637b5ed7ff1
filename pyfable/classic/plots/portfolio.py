"""Plots of ABC and XYZ classes, and the control chart of residuals."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from pyfable.classic.containers import Table
from pyfable.classic.plots.marks import BLUE, GUIDE, RED
from pyfable.classic.plots.series import canvas
from pyfable.classic.tsutils.display import rounded
from pyfable.core.arrays import Floats
from pyfable.core.errors import finite_number
from pyfable.plot import style

if TYPE_CHECKING:
    from pyfable.classic.tsutils.portfolio import Classification


def plot_concentration(
    result: "Classification", text_scale: float, options: Mapping[str, Any]
) -> "Figure":
    """The cumulative score of the ranked items, over a box for each class and those before it."""
    importance = result.type == "ABC"
    size = 12 * finite_number("cex_prc", text_scale, 0.1, 10)
    figure, (axes,) = canvas(
        options,
        main=f"{result.type} analysis",
        xlab="Cumulative number of items",
        ylab=f"Cumulative {'importance' if importance else 'error'}",
        xlim=(0, 100),
        ylim=(0, 100),
    )
    shades = colormaps["Greens" if importance else "Oranges"](
        np.linspace(0.2, 0.6, len(result.conc))
    )
    left = top = 0.0
    for number, (name, percent) in enumerate(result.conc.items()):
        right, top = left + 100 * np.mean(result.class_ == name), top + percent
        if right > left:
            box = {"facecolor": shades[number], "edgecolor": "white", "zorder": 1 - number / 100}
            axes.fill_between([0, right], 0, top, **box)
            axes.text((left + right) / 2, top / 2, name, ha="center", va="center", fontsize=14)
            axes.text(right / 2, top - 1, f"{percent:.1f}%", ha="center", va="top", fontsize=size)
        left = right
    running = np.append(0, np.cumsum(result.value[result.rank]))
    axes.plot(np.linspace(0, 100, running.size), 100 * running / running[-1], color=style.INK)
    axes.plot([0, 100], [0, 100], **GUIDE)
    return figure


def plot_class_grid(counts: Table, errors: Table | None, options: Mapping[str, Any]) -> "Figure":
    """Red where items matter and are hard to forecast, green where neither holds."""
    across, up = counts.shape
    figure, (axes,) = canvas(
        options,
        main="ABC-XYZ analyses",
        xlab="Importance",
        ylab="Forecastability",
        xlim=(0, across),
        ylim=(0, up),
    )
    for (i, j), count in np.ndenumerate(counts.values):
        shade = colormaps["RdYlGn"](0.15 + 0.7 * (i + j) / max(across + up - 2, 1))
        axes.fill_between([i, i + 1], j, j + 1, facecolor=shade, edgecolor="white")
        text = f"{counts.rownames[i]}{counts.colnames[j]}: {count:.0f}"
        if errors is not None and not np.isnan(errors[i, j]):
            text += f"\n{rounded(errors[i, j], 2)}"
        axes.text(i + 0.5, j + 0.5, text, ha="center", va="center")
    axes.set_xticks([0.5, across - 0.5], ["High", "Low"])
    axes.set_yticks([0.5, up - 0.5], ["Low", "High"])
    return figure


def plot_control_chart(standard: Floats, limit: float) -> "Figure":
    """Residuals, with bands at `limit` and one more standard deviation around their mean."""
    reach = 1.1 * max(limit + 1, np.nanmax(np.abs(standard)))
    figure, (axes,) = canvas({}, xlab="Period", ylab="Standardised residual", ylim=(-reach, reach))
    mean = float(np.nanmean(standard))
    times = np.arange(1, standard.size + 1)
    for width in (limit, limit + 1):
        axes.axhspan(mean - width, mean + width, color=BLUE, alpha=0.12, linewidth=0)
    axes.axhline(mean, color=BLUE)
    outside = np.abs(standard) >= limit
    for chosen, colour in ((~outside, style.INK), (outside, RED)):
        axes.plot(times[chosen], standard[chosen], "o", color=colour, markersize=4)
    style.time_axis(axes, times)
    return figure
