"""The look of every plot. Nothing here touches matplotlib's global settings."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, GRID = "#222222", "#e6e6e6"
# Okabe and Ito's colour-blind-safe palette, less its yellow, which is faint on white.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
LINE_STYLES = ("-", "--", ":", "-.")


def plain(text: object) -> str:
    """Text that matplotlib shows as it is, not as mathematics between dollar signs."""
    return str(text).replace("$", r"\$")


def line_style(number: int) -> dict[str, Any]:
    """A distinct colour and dash for each of many lines."""
    dash, colour = divmod(number, len(PALETTE))
    return {"color": PALETTE[colour], "linestyle": LINE_STYLES[dash % len(LINE_STYLES)]}


def new_figure(width: float = 9, height: float = 4.5) -> Figure:
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), layout="constrained")


def dress(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("#999999")
    axes.grid(color=GRID, linewidth=0.8)
    axes.set_axisbelow(True)
    axes.tick_params(color="#999999", labelsize=9)
    return axes


def panels(
    count: int, columns: int | None = None, height: float = 2.3, sharex: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure with a grid of panels, filled row by row."""
    columns = columns or (1 if count <= 4 else 2 if count <= 8 else 3)
    rows = math.ceil(count / columns)
    figure = new_figure(6 + 3 * min(columns, 2), max(4.5, 0.7 + height * rows))
    grid = list(figure.subplots(rows, columns, sharex=sharex, squeeze=False).flat)
    for unused in grid[count:]:
        unused.remove()
    return figure, [dress(axes) for axes in grid[:count]]


def time_axis(axes: Axes, times: np.ndarray) -> None:
    """Calendar ticks for dates, and whole numbers for integers."""
    from matplotlib import dates, ticker

    if np.issubdtype(times.dtype, np.datetime64):
        locator = dates.AutoDateLocator(minticks=3, maxticks=9)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif np.issubdtype(times.dtype, np.integer):
        axes.xaxis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def title(figure: Figure, heading: str | None, note: str | None = None) -> None:
    """A left-aligned title, with a note such as how many series are shown."""
    if text := "\n".join(plain(line) for line in (heading, note) if line):
        figure.suptitle(text, x=0.01, ha="left", fontsize=11)


def legend(
    figure: Figure, handles: Sequence[Any], labels: Sequence[str], heading: str | None = None
) -> None:
    """One legend, to the right of the panels, in place of any that is there."""
    for old in list(figure.legends):
        old.remove()
    if handles:
        figure.legend(
            handles,
            [plain(label) for label in labels],
            title=heading and plain(heading),
            loc="outside right center",
            frameon=False,
            fontsize=9,
            alignment="left",
        )
