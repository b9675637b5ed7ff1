"""Which series a plot shows, and in which panels."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
from matplotlib import cbook, lines

from pyfable.core.arrays import Ints
from pyfable.core.errors import bad_call, listing, whole_number
from pyfable.core.keys import AGGREGATED
from pyfable.plot import style
from pyfable.plot.canvas import Canvas, Memory, memory_of, remember
from pyfable.plot.pens import colour_of, dash_of, with_r_names
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.scenarios import SCENARIO
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.plot.canvas import Target

REP = ".rep"
# Keys that tell apart views of one series, which belong in one panel.
VIEWS = (SCENARIO, MODEL, REP)
MAX_PANELS = 100
MAX_LINES = 1000
MAX_PATHS = 100
_FROM_R = {"col": "color", "lty": "linestyle", "lwd": "linewidth"}

# A panel for each series, one for all, or one for each value of some keys.
Facet = bool | str | Sequence[str]


def series_labels(keys: pl.DataFrame) -> list[str]:
    """A name for each row. Text speaks for itself; other values need their key's name."""

    def label(name: str, value: object) -> str:
        return value if isinstance(value, str) else f"{name}={'null' if value is None else value}"

    return [" / ".join(map(label, keys.columns, row)) for row in keys.iter_rows()] or [""]


def require_rows(data: Any, needed_for: str) -> None:
    if not isinstance(data, Tsibble):
        raise bad_call(
            f"{needed_for} takes a tsibble, not a {type(data).__name__}.",
            "make one with `pf.tsibble()`.",
        )
    if not len(data):
        raise bad_call("There are no rows to plot.", "check any filter before it.")


def series_limit(max_series: int) -> int:
    return whole_number("max_series", max_series, most=MAX_PANELS)


def showing(shown: int, count: int) -> str | None:
    if shown >= count:
        return None
    return f"The first {shown} of {count:,} series; choose others with filter()"


def first_series(data: Tsibble, max_series: int) -> tuple[Ints, str | None]:
    """The series to draw, and a note if others are left out."""
    most = series_limit(max_series)
    return np.arange(min(most, data.n_keys)), showing(most, data.n_keys)


def panel_each(
    data: Tsibble, max_series: int, ax: Target | None, new: Callable[[int], Canvas] | None = None
) -> tuple[Canvas, Ints, str | None]:
    """A panel for each of the first series: as many as `ax` has, or else `max_series`."""
    series, note = first_series(data, max_series)
    if ax is None:
        canvas = new(series.size) if new else Canvas.new(*style.panels(series.size, sharex=True))
        return canvas, series, note
    canvas = Canvas.given(ax)
    return canvas, *first_series(data, min(max_series, len(canvas.grid)))


@dataclass(frozen=True, eq=False)
class Member:
    """The series of a panel that share a name and a colour: one, or a set of sample paths."""

    name: str
    series: Ints  # places in `Layout.series`


@dataclass(frozen=True, eq=False)
class Layout:
    series: Ints  # all that are drawn, ascending
    panels: list[list[Member]]
    keys: list[pl.DataFrame]  # of each panel's series, without the `VIEWS`
    notes: list[str | None]
    by: list[str]  # the keys that the user chose for the panels

    @property
    def titles(self) -> list[str]:
        shown = pl.concat(self.keys)
        # Of a hierarchy's keys, those that every panel sums over say nothing.
        telling = [k.name for k in shown if set(k) != {AGGREGATED}]
        names = self.by or telling or shown.columns[:1]
        return [
            series_labels(keys.select(names).head(1))[0] if self.by or keys.height == 1 else ""
            for keys in self.keys
        ]

    def labels(self, given: object = None) -> dict[str, str]:
        """The legend's text for each member's name, under the user's label if there is one."""
        names = dict.fromkeys(member.name for members in self.panels for member in members)
        if given is None:
            return {name: name for name in names}
        return {name: f"{given}: {name}" if len(names) > 1 else str(given) for name in names}

    def leave_memory(self, canvas: Canvas, y: str) -> None:
        """Let later layers find the panel for each of their series."""
        for axes, keys in zip(canvas.grid, self.keys, strict=False):
            if canvas.is_blank or not memory_of(axes):
                remember(axes, Memory(canvas.legend, keys, y))


def lay_out(
    data: Tsibble,
    max_series: int,
    facet: Facet,
    given: Canvas | None,
    view_keys: Sequence[str] = VIEWS,
    name_models: bool = False,
) -> Layout:
    """Share out the series of a time plot among new panels, or among those of `given`."""
    keys, by = data.key_data(), _facet_keys(data, facet)
    most = whole_number("max_series", max_series, most=MAX_LINES)
    if facet is False and given and len(given.grid) > 1:
        raise bad_call(f"`facet=False` draws one panel, but `ax` has {len(given.grid)}.")
    # A subject is a series without its views: what a panel is about.
    subjects = keys.drop(set(view_keys) - set(by), strict=False).unique(maintain_order=True)
    subject_of = find_series(keys, data.n_keys, subjects, "data")
    count = max(subjects.height, 1)
    matched = _already_shown(given, subjects, count) if given else []
    has_panels = any(chosen.size for chosen in matched)
    if has_panels:
        placed = [chosen[:most] for chosen in matched]
    elif len(matched) > 1:
        raise bad_call(
            "None of these series has a panel in the plot.",
            "filter both tables to the same keys, or choose one panel with `ax=`.",
        )
    else:
        placed = _first_subjects(subjects, min(most, count), by or facet, given)
    if len(placed) > MAX_PANELS:
        raise bad_call(
            f"{len(placed):,} panels are too many; the most is {MAX_PANELS}.",
            "lower `max_series`, or put the series in one panel with `facet=False`.",
        )
    drawn = np.unique(np.concatenate(placed))
    note = showing(drawn.size, count)
    if note and has_panels:
        note = f"Showing {drawn.size} of the layer's {count:,} series"

    series, paths_note = _few_paths(keys, np.flatnonzero(np.isin(subject_of, drawn)))
    views = _labels_at(keys.select(n for n in data.key if n in view_keys and n != REP), series)
    others = subjects.drop(by)
    panels = []
    for chosen in placed:
        # A panel's title names its subject, unless it has several or this one is new to it.
        named = bool(others.width) and (chosen.size > 1 or (bool(matched) and not has_panels))
        say_view = len(set(views)) > 1 or (name_models and not named)
        places = np.flatnonzero(np.isin(subject_of[series], chosen))
        labels = _labels_at(others, subject_of[series[places]])
        names = [
            (label if named else "", views[place] if say_view else "")
            for place, label in zip(places, labels, strict=True)
        ]
        panels.append(_members(places, names))
    shown_keys = [subjects[chosen] if subjects.width else subjects for chosen in placed]
    return Layout(series, panels, shown_keys, [note, paths_note], [] if has_panels else by)


def _members(places: Ints, names: Sequence[tuple[str, str]]) -> list[Member]:
    """Group a panel's series by the names of their subjects and their views."""
    grouped: dict[tuple[str, str], list[int]] = {}
    for place, parts in zip(places.tolist(), names, strict=True):
        grouped.setdefault(parts, []).append(place)
    return [Member(" / ".join(filter(None, parts)), np.array(at)) for parts, at in grouped.items()]


def _facet_keys(data: Tsibble, facet: Facet) -> list[str]:
    if isinstance(facet, bool):
        return []
    names = list(facet) if isinstance(facet, list | tuple) else [facet]
    if not names or any(name not in data.key or name == REP for name in names):
        raise bad_call(
            f"`facet` must be True, False or the names of keys, not {facet!r}.",
            f"the keys are {listing([name for name in data.key if name != REP]) or 'none'}.",
        )
    return [name for name in data.key if name in names]


def _first_subjects(
    subjects: pl.DataFrame, count: int, facet: Facet, given: Canvas | None
) -> list[Ints]:
    """The subjects of each panel. They are all together if there is only one."""
    first = np.arange(count)
    if not facet or (given and len(given.grid) == 1):
        return [first]
    panel_of = first
    if facet is not True:
        keys = subjects.head(count).select(facet)
        panel_of = find_series(keys, count, keys.unique(maintain_order=True), "data")
    panels = [first[panel_of == panel] for panel in range(panel_of.max() + 1)]
    return panels[: len(given.grid)] if given else panels


def _labels_at(keys: pl.DataFrame, rows: Ints) -> list[str]:
    return series_labels(keys[rows]) if keys.width and rows.size else [""] * rows.size


def _already_shown(canvas: Canvas, subjects: pl.DataFrame, count: int) -> list[Ints]:
    """For each panel of an earlier time plot, the subjects whose keys agree with its own."""
    matched = []
    for memory in map(memory_of, canvas.grid):
        if memory is None:
            return []
        shared = [name for name in memory.keys.columns if name in subjects.columns]
        found = find_series(subjects, count, memory.keys.select(shared).unique(), "layer")
        matched.append(np.flatnonzero(found >= 0))
    return matched


def _few_paths(keys: pl.DataFrame, series: Ints) -> tuple[Ints, str | None]:
    if REP not in keys.columns:
        return series, None
    paths = keys[REP].gather(series)
    distinct = paths.unique(maintain_order=True)
    if distinct.len() <= MAX_PATHS:
        return series, None
    kept = paths.is_in(distinct.head(MAX_PATHS).implode(), nulls_equal=True).to_numpy()
    return series[kept], f"The first {MAX_PATHS} of {distinct.len():,} paths"


def time_canvas(ax: Target | None, data: Tsibble) -> Canvas | None:
    """The panels that the user gave, if they can take this table's times."""
    if ax is None:
        return None
    canvas, dated = Canvas.given(ax), data[data.index].dtype.is_temporal()
    if any(axes.has_data() and axes.xaxis.have_units() != dated for axes in canvas.grid):
        kinds = ("plain numbers", "dates")
        raise bad_call(
            f"The plot's x axis has {kinds[not dated]}, but {data.index!r} has {kinds[dated]}.",
            "layer onto a time plot with the same kind of index.",
        )
    return canvas


def current_figure(ax: Target | None) -> Target:
    if ax is not None:
        return ax
    if not plt.get_fignums():
        raise bad_call(
            "There is no open plot to add a layer to.",
            "call `autoplot()` first; in a later cell of a notebook, pass its figure as `ax=`.",
        )
    return plt.gcf()


def line_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """matplotlib's line properties under their full names, checked before anything is drawn."""
    named = {_FROM_R.get(name, name): value for name, value in with_r_names(given).items()}
    options = cbook.normalize_kwargs(named, lines.Line2D)
    if isinstance(options.get("color"), str | int):
        options["color"] = colour_of(options["color"])
    if given.keys() & {"lty", "linetype"}:
        options["linestyle"] = dash_of(options["linestyle"])
    if unknown := [name for name in options if not hasattr(lines.Line2D, f"set_{name}")]:
        raise bad_call(
            f"`{unknown[0]}` is neither an argument of this plot nor a property of a line.",
            "lines take `color`, `linewidth`, `linestyle`, `alpha` and the like.",
        )
    return options
