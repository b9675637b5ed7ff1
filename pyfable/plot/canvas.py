"""The panels that a plot is drawn on, and what they remember for later layers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from pyfable.core.errors import bad_call
from pyfable.plot import style

if TYPE_CHECKING:
    Target = Axes | Figure | Sequence[Axes] | np.ndarray

CHARACTERS_PER_INCH = 14


@dataclass(eq=False)
class Legend:
    """The entries and colours that a plot's panels share."""

    beside_panels: bool
    entries: dict[str, Any] = field(default_factory=dict)
    bands: dict[str, Any] = field(default_factory=dict)
    coloured: list[str] = field(default_factory=list)
    has_ink: bool = False
    has_note: bool = False
    heading: str | None = None

    def look(self, name: str) -> dict[str, Any]:
        """A name keeps its colour in every panel and layer."""
        if name not in self.coloured:
            self.coloured.append(name)
        return style.line_style(self.coloured.index(name))


@dataclass(eq=False)
class Memory:
    """What a time plot's panel shows. It lives on the panel, and so no longer than the figure."""

    legend: Legend
    keys: Any
    y: str


def memory_of(axes: Axes) -> Memory | None:
    return vars(axes).get("_pyfable") if axes.has_data() else None


def remember(axes: Axes, memory: Memory) -> None:
    vars(axes).update(_pyfable=memory)


@dataclass(eq=False)
class Canvas:
    """Panels of a new figure, or those that the user gave as `ax`."""

    figure: Figure
    grid: list[Axes]
    legend: Legend
    is_new: bool
    is_blank: bool

    @classmethod
    def new(cls, figure: Figure, grid: Sequence[Axes]) -> Canvas:
        return cls(figure, list(grid), Legend(beside_panels=True), True, True)

    @classmethod
    def given(cls, ax: Target) -> Canvas:
        grid: list[Any]
        if isinstance(ax, FigureBase):
            grid = [axes for axes in ax.axes if memory_of(axes)] or ax.axes or [ax.add_subplot()]
            if len(grid) > 1 and not memory_of(grid[0]) and any(a.has_data() for a in grid):
                raise bad_call(
                    f"The figure has {len(grid)} panels, and none is a time plot by pyfable.",
                    "choose one, as in `ax=figure.axes[0]`.",
                )
        else:
            grid = list(np.ravel(np.array(ax, dtype=object)))
        if not grid or not all(isinstance(axes, Axes) for axes in grid):
            raise bad_call(
                f"`ax` must be a matplotlib Axes, a list of them or a Figure, not {ax!r:.60}."
            )
        memory = memory_of(grid[0])
        legend = memory.legend if memory else Legend(beside_panels=False)
        blank = not any(axes.has_data() for axes in grid)
        legend.has_ink |= not blank and not memory
        figure = grid[0].get_figure(root=True)
        assert figure is not None
        return cls(figure, grid, legend, False, blank)

    def label(self, titles: Sequence[str], x: str, y: str) -> None:
        """Title the panels and name the axes. A layer leaves them as they are."""
        if not self.is_blank:
            return
        for axes, text in zip(self.grid, titles, strict=False):
            if text and not axes.get_title():
                title_panel(axes, text)
        if self.is_new and len(self.grid) > 1:
            self.figure.supxlabel(style.plain(x), fontsize=10)
            self.figure.supylabel(style.plain(y), fontsize=10)
            return
        for axes in self.grid[: len(titles)]:
            axes.set_xlabel(axes.get_xlabel() or style.plain(x))
            axes.set_ylabel(axes.get_ylabel() or style.plain(y))

    def finish(self, *notes: str | None, heading: str | None = None, least: int = 2) -> Figure:
        """Add the notes, and the legend if it has at `least` so many entries."""
        if len(self.legend.entries) > style.MAX_LEGEND_ENTRIES:
            notes = (*notes, f"{len(self.legend.entries):,} lines are too many to name")
        note = "\n".join(filter(None, notes))
        if self.is_new:
            style.title(self.figure, heading, note)
        elif note and not self.legend.has_note:
            self.grid[0].annotate(
                style.plain(note),
                (0.01, 0.99),
                xycoords="axes fraction",
                va="top",
                fontsize=8,
                bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1},
            )
        self.legend.has_note |= bool(note)
        entries = self.legend.entries | self.legend.bands
        if not self.is_new:
            # Lines that the user drew and labelled belong in the legend too.
            handles, labels = self.grid[0].get_legend_handles_labels()
            ours = {style.plain(label) for label in entries}
            pairs = zip(labels, handles, strict=True)
            entries = {text: handle for text, handle in pairs if text not in ours} | entries
        if len(entries) >= least:
            owner = self.figure if self.legend.beside_panels else self.grid[0]
            heading = self.legend.heading if self.is_blank else None
            style.legend(owner, list(entries.values()), list(entries), heading)
        return self.figure


def title_panel(axes: Axes, text: str) -> None:
    characters = max(int(style.inches(axes)[0] * CHARACTERS_PER_INCH), 16)
    axes.set_title(style.wrapped(text, characters), fontsize=10, pad=4)
