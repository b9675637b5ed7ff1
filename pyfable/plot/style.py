"""The look of every plot. Nothing here touches matplotlib's global settings."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from pyfable.core.time.interval import Interval
from pyfable.plot.calendar_ticks import CalendarFormatter, CalendarLocator
from pyfable.plot.figure import ShownOnce

INK, GRID, FAINT = "#222222", "#e6e6e6", "#999999"
# Okabe and Ito's colour-blind-safe palette, less its yellow, which is faint on white.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
LINE_STYLES = ("-", "--", ":", "-.")
# For values in order, such as years; it too is colour-blind-safe. Its palest end is left out.
ORDERED_COLOURS, PALEST = "viridis", 0.86
LEGEND_CHARACTERS, LEGEND_ROWS = 56, 24
# More would squeeze the panels, and share their colours and dashes.
MAX_LEGEND_ENTRIES = 2 * LEGEND_ROWS


def plain(text: object) -> str:
    """Text that matplotlib shows as it is, not as mathematics between dollar signs."""
    return str(text).replace("$", r"\$")


def shortened(text: str, most: int) -> str:
    """Long text without its middle, since keys often differ only at their ends."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def wrapped(text: str, width: int) -> str:
    """Plain text on a line or two. A word too long for one breaks at its punctuation, if at all."""

    def broken(word: re.Match[str]) -> str:
        lines = [""]
        for piece in re.split(r"(?<=[-_/,(])", word[0]):
            lines += [""] if lines[-1] and len(lines[-1] + piece) > width else []
            lines[-1] += piece
        return "\n".join(lines)

    text = textwrap.fill(
        shortened(text, 2 * width), width, break_long_words=False, break_on_hyphens=False
    )
    return plain(re.sub(rf"\S{{{width + 1},}}", broken, text))


def line_style(number: int) -> dict[str, Any]:
    """A distinct colour and dash for each of many lines."""
    dash, colour = divmod(number, len(PALETTE))
    return {"color": PALETTE[colour], "linestyle": LINE_STYLES[dash % len(LINE_STYLES)]}


def new_figure(width: float = 9, height: float = 4.5) -> Figure:
    layout = ConstrainedLayoutEngine(w_pad=0.07, h_pad=0.06)
    return plt.figure(figsize=(width, height), layout=layout, FigureClass=ShownOnce)


def dress(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(FAINT)
    axes.grid(color=GRID, linewidth=0.8)
    axes.set_axisbelow(True)
    axes.tick_params(color=FAINT, labelsize=9)
    # Sales in millions read better in full than under a small "1e6" in the corner.
    axes.ticklabel_format(useOffset=False, scilimits=(-5, 9))
    return axes


def panels(
    count: int, columns: int | None = None, height: float = 2.3, sharex: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure with a grid of panels, filled row by row."""
    columns = columns or (1 if count <= 4 else 2 if count <= 8 else 3)
    rows = math.ceil(count / columns)
    figure = new_figure(6 + 3 * min(columns, 2), max(4.5, 0.7 + height * rows))
    return figure, fill_with_panels(figure, count, columns, sharex=sharex)


def fill_with_panels(figure: Figure, count: int, columns: int, **options: Any) -> list[Axes]:
    """`options` go to matplotlib's ``subplots``."""
    grid = list(figure.subplots(math.ceil(count / columns), columns, squeeze=False, **options).flat)
    for place in range(count, len(grid)):
        grid[place].remove()
        grid[place - columns].tick_params(labelbottom=True)
    return [axes if axes.name == "polar" else dress(axes) for axes in grid[:count]]


def inches(axes: Axes) -> tuple[float, float]:
    """A panel's width and height, roughly: the layout is not final until the figure is drawn."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    width, height = axes.get_position(original=True).size * figure.get_size_inches()
    return width, height


def time_axis(axes: Axes, times: np.ndarray, interval: Interval | None = None) -> None:
    """Calendar ticks for dates, and whole numbers for integers, unless ticks were chosen already.

    If `interval` has a time zone, the times are in UTC.
    """
    if not axes.xaxis.isDefault_majloc:
        return
    if np.issubdtype(times.dtype, np.datetime64) and times.size:
        unit, zone = (interval.unit, interval.time_zone) if interval else (None, None)
        locator = CalendarLocator(unit, times[0].astype("M8[us]").item(), zone)
        axes.xaxis.update_units(times)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(CalendarFormatter(locator))
    elif np.issubdtype(times.dtype, np.number):
        whole = np.issubdtype(times.dtype, np.integer)
        axes.xaxis.set_major_locator(
            ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
        )


def title(figure: Figure, heading: str | None, note: str | None = None) -> None:
    """A left-aligned title, with a note such as how many series are shown."""
    if text := "\n".join(plain(line) for line in (heading, note) if line):
        figure.suptitle(text, x=0.01, ha="left", fontsize=11)


def legend_entries(figure: Figure) -> dict[str, Any]:
    """The labels and handles that `legend` was last given for a figure."""
    entries: dict[str, Any] = vars(figure).get("_pyfable_legend", {})
    return entries


def legend(
    owner: Figure | Axes, handles: Sequence[Any], labels: Sequence[str], heading: str | None = None
) -> None:
    """One legend in place of any that is there: right of a figure's panels, or inside one."""
    options: dict[str, Any] = {"fontsize": 9, "title_fontsize": 9, "alignment": "left"}
    if isinstance(owner, Figure):
        for old in list(owner.legends):
            old.remove()
        vars(owner).update(_pyfable_legend=dict(zip(labels, handles, strict=False)))
        options |= {"loc": "outside right center", "frameon": False}
    if 0 < len(handles) <= MAX_LEGEND_ENTRIES:
        texts = [wrapped(label, LEGEND_CHARACTERS // 2) for label in labels]
        columns = math.ceil(len(texts) / LEGEND_ROWS)
        owner.legend(handles, texts, title=heading and plain(heading), ncols=columns, **options)
