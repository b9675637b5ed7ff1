"""Time plots of tsibbles, sample paths and decompositions."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call
from pyfable.plot import style
from pyfable.plot.canvas import Canvas, memory_of, title_panel
from pyfable.plot.series import draw_line, draw_paths, draw_scale_bars
from pyfable.tidy.plots.columns import curves, listed, numeric_columns, time_label, values_of
from pyfable.tidy.plots.layout import (
    REP,
    Facet,
    Layout,
    Member,
    current_figure,
    lay_out,
    line_options,
    require_rows,
    time_canvas,
)
from pyfable.tidy.tsibble.measured import Column

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from pyfable.plot.canvas import Target
    from pyfable.tidy.mable.dable import Dable
    from pyfable.tidy.tsibble.tsibble import Tsibble

MAX_STACKED = 12
_LAST = {"season": 1, "seasonal": 1, "remainder": 2, "random": 2, "irregular": 2}


def plot_data(
    data: Tsibble,
    y: Column | Sequence[Column] = None,
    *,
    facet: Facet = True,
    ax: Target | None = None,
    max_series: int | None = None,
    **line: Any,
) -> Figure:
    """A time plot, with a panel for each key.

    Models, scenarios and the sample paths from `generate` share their series' panel. Lines break
    at nulls and at missing periods.

    Parameters
    ----------
    y
        A column, an R expression such as "log(y)", a polars expression, or a list of these to
        stack. By default, every numeric measured column.
    facet
        False puts all the series in one panel, as R does. The name of a key, or a list of them,
        gives a panel for each of their values.
    ax
        An Axes, a list of them or a Figure to draw on. See `autolayer`.
    max_series
        The most series to draw: by default 12, or 4 beside each other when columns are stacked.
        The figure says if there are more.
    **line
        Properties of matplotlib lines, such as `color` or `linestyle`.

    Notes
    -----
    R equivalent: ``autoplot`` for a tsibble.

    Examples
    --------
    >>> figure = pf.datasets.a10().autoplot("log(Cost)")
    >>> figure.axes[0].get_ylabel()
    'log(Cost)'
    """
    require_rows(data, "autoplot()")
    line = line_options(line)
    columns = listed(y)
    if y is None and ax is None:
        columns = [*numeric_columns(data)] or [None]
    if len(columns) != 1:
        if ax is not None or not columns:
            raise bad_call(
                f"`y` has {len(columns)} columns, where one is needed.",
                "with `ax=`, draw one column in each call.",
            )
        canvas, notes = _stack(data, columns, facet, max_series, line)
        return canvas.finish(*notes)

    given = time_canvas(ax, data)
    layout = lay_out(data, 12 if max_series is None else max_series, facet, given)
    label, values = values_of(data, layout.series, columns[0], "autoplot()")
    canvas = given or Canvas.new(*style.panels(len(layout.panels), sharex=True))
    lines = curves(data.take(layout.series), values)
    looks = _looks(canvas, layout, label, REP in data.key, line)
    for axes, members in zip(canvas.grid, layout.panels, strict=False):
        _draw_members(canvas, axes, data, members, lines, looks, "color" in line)
    if facet is not True:
        canvas.legend.heading = " / ".join(name for name in data.key if name not in layout.by)
    canvas.label(layout.titles, time_label(data), label)
    layout.leave_memory(canvas, label)
    return canvas.finish(*layout.notes, least=1 if "label" in line else 2)


def layer_data(
    data: Tsibble, y: Column = None, *, ax: Target | None = None, **options: Any
) -> Figure:
    """Add a column to a time plot: `ax`, or by default pyplot's current figure.

    Each series goes to the panel with its keys. `y` is by default the column that the plot shows,
    if the table has it. Other arguments are those of `autoplot`.
    R equivalent: ``+ autolayer(data, y)``.

    >>> a10 = pf.datasets.a10()
    >>> figure = a10.autoplot()
    >>> a10.model(pf.ETS()).fitted().autolayer(linestyle="--") is figure
    True
    """
    target = current_figure(ax)
    require_rows(data, "autolayer()")
    if y is None and (memory := memory_of(Canvas.given(target).grid[0])):
        y = memory.y if memory.y in data.measured_vars else None
    return plot_data(data, y, ax=target, **options)


def _looks(
    canvas: Canvas, layout: Layout, y: str, paths: bool, line: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """The label and the style for each name among the members."""
    legend, memory, looks = canvas.legend, memory_of(canvas.grid[0]), {}
    for name, label in layout.labels(line.get("label")).items():
        if not label:
            label = f"{y} ({len(legend.entries) + 1})" if y in legend.entries else y
        elif "label" not in line and memory and memory.y != y:
            label = f"{y}: {name}"
        look = {"color": style.INK}
        # Observations are black, and what a model made of them is not.
        if name or paths or legend.has_ink or (not canvas.is_blank and y.startswith(".")):
            look = legend.look(label)
        else:
            legend.has_ink = True
        looks[name] = look | dict(line) | {"label": label}
    return looks


def _draw_members(
    canvas: Canvas,
    axes: Axes,
    data: Tsibble,
    members: Sequence[Member],
    lines: Sequence[tuple[np.ndarray, Floats]],
    looks: Mapping[str, dict[str, Any]],
    one_colour: bool,
) -> None:
    style.time_axis(axes, lines[0][0], data.interval)
    for member in members:
        own, look = [lines[i] for i in member.series], looks[member.name]
        if len(own) > 1:
            drawn = draw_paths(axes, own, alone=len(members) == 1 and not one_colour, **look)
        else:
            drawn = draw_line(axes, *own[0], **look)
        canvas.legend.entries.setdefault(look["label"], drawn)


def _stack(
    data: Tsibble,
    columns: Sequence[Column],
    facet: Facet,
    max_series: int | None,
    line: Mapping[str, Any],
) -> tuple[Canvas, list[str | None]]:
    """A row of panels for each column, and a column of them for each key."""
    layout = lay_out(
        data, (4 if facet is True else 7) if max_series is None else max_series, facet, None
    )
    notes, width = list(layout.notes), len(layout.panels)
    if len(columns) > MAX_STACKED:
        notes.append(f"The first {MAX_STACKED} of {len(columns):,} columns; choose others with y=")
    parts = [values_of(data, layout.series, y, "autoplot()") for y in columns[:MAX_STACKED]]
    figure = style.new_figure(max(9, 4 * width), max(4.5, 1 + 1.4 * len(parts)))
    grid = style.fill_with_panels(figure, len(parts) * width, width, sharex="col")
    canvas, shown = Canvas.new(figure, grid), data.take(layout.series)
    looks = _looks(canvas, layout, parts[0][0], REP in data.key, line)
    for row, (label, values) in enumerate(parts):
        lines = curves(shown, values)
        for axes, members in zip(grid[row * width :], layout.panels, strict=False):
            _draw_members(canvas, axes, data, members, lines, looks, "color" in line)
            if not any(np.isfinite(drawn.get_ydata()).any() for drawn in axes.lines):
                axes.set_yticks([])  # as for a component that this series' model lacks
        grid[row * width].set_ylabel(style.wrapped(label, 16))
    for axes, text in zip(grid, layout.titles, strict=False):
        title_panel(axes, text)
    figure.supxlabel(style.plain(time_label(data)), fontsize=10)
    figure.align_ylabels(grid[::width])
    layout.leave_memory(canvas, parts[0][0])
    return canvas, notes


def plot_components(
    dable: Dable,
    y: Column | Sequence[Column] = None,
    *,
    scale_bars: bool = True,
    facet: Facet = True,
    ax: Target | None = None,
    max_series: int | None = None,
    **line: Any,
) -> Figure:
    """The response above its components, with a column of panels for each key.

    The grey `scale_bars` are equally long in the data's units; a decomposition that multiplies
    its components has none. Given `y` or `ax`, this is a tsibble's `autoplot`, whose other
    arguments it shares. R equivalent: ``autoplot`` for a dable.

    >>> figure = pf.datasets.a10().model(pf.STL("log(Cost)")).components().autoplot()
    >>> [axes.get_ylabel() for axes in figure.axes]
    ['log(Cost)', 'trend', 'season_year', 'remainder']
    """
    if y is not None or ax is not None:
        return plot_data(dable, y, facet=facet, ax=ax, max_series=max_series, **line)
    require_rows(dable, "autoplot()")
    parts = [name for name in numeric_columns(dable) if dable[name].null_count() < len(dable)]
    parts = [name for name in parts if name != "season_adjust"] or parts
    terms = [dable.response, *re.findall(r"\w+", dable.equation or "")]
    if set(parts) <= set(terms):
        parts.sort(key=terms.index)
    else:  # models of several forms, whose columns come as each first appears
        parts.sort(key=lambda name: _LAST.get(name.partition("_")[0], 0))
    canvas, notes = _stack(dable, [*parts] or [None], facet, max_series, line_options(line))
    if scale_bars and dable.equation and "*" not in dable.equation:
        width = len(canvas.grid) // min(len(parts), MAX_STACKED)
        for column in range(width):
            draw_scale_bars(canvas.grid[column::width])
    equation = dable.equation and f"{dable.response} = {dable.equation}"
    return canvas.finish(equation, *notes, heading=f"{dable.method} decomposition")
