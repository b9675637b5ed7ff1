"""Seasonal plots and seasonal subseries plots."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from pyfable.core.errors import bad_call, one_of
from pyfable.core.panel import Panel
from pyfable.plot import style
from pyfable.plot.canvas import Canvas
from pyfable.plot.seasons import Seasons, draw_seasonal, draw_subseries, label_cycles
from pyfable.tidy.plots.columns import span, values_of
from pyfable.tidy.plots.cycles import Period, chosen_period, seasons_of
from pyfable.tidy.plots.layout import (
    first_series,
    line_options,
    panel_each,
    require_rows,
    series_labels,
)
from pyfable.tidy.tsibble.measured import Column

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pyfable.plot.canvas import Target
    from pyfable.tidy.tsibble.tsibble import Tsibble

MAX_LABELLED_CYCLES = 60
MAX_SUBSERIES = 1500  # the minutes of a day


def gg_season(
    data: Tsibble,
    y: Column = None,
    period: Period = None,
    *,
    polar: bool = False,
    labels: str = "none",
    ax: Target | None = None,
    max_series: int = 9,
    **line: Any,
) -> Figure:
    """Each cycle as a line against the seasons, with a panel for each key.

    Parameters
    ----------
    period
        A cycle such as "year", "week" or "day", or a number of observations. By default, the
        longest calendar cycle that the data go through one and a half times.
    polar
        Whether to wrap the seasons round a circle.
    labels
        Name each line at its "left" or "right" end, or "both", in place of the legend.
    y, ax, max_series, **line
        As for `autoplot`.

    Notes
    -----
    R equivalent: ``gg_season``.

    Examples
    --------
    >>> figure = pf.gg_season(pf.datasets.a10(), "Cost", labels="both")
    """
    sides = {"none": (), "left": ("left",), "right": ("right",), "both": ("left", "right")}
    ends, line = sides[one_of("labels", labels, sides)], line_options(line)
    if one_of("polar", polar, (True, False)) and ends:
        raise bad_call("The lines of a polar plot have no ends to label.", "leave out `labels`.")
    shown, label, values, at, cycle = _cut(data, y, period, max_series, "gg_season()", True)
    if ends and at.cycles.count > MAX_LABELLED_CYCLES:
        raise bad_call(
            f"{at.cycles.count:,} lines are too many to label; the most is {MAX_LABELLED_CYCLES}.",
            "leave out `labels`, or choose a longer `period`.",
        )
    canvas, series, note = panel_each(data, max_series, ax, _dials if polar else None)
    if any((axes.name == "polar") != polar for axes in canvas.grid):
        raise bad_call(
            "`polar=True` and polar axes go together.",
            'make them with `plt.subplots(subplot_kw={"projection": "polar"})`.',
        )
    for i, axes in zip(series, canvas.grid, strict=False):
        draw_seasonal(axes, at, span(shown, i), values[i], **line)
        for side in ends:
            label_cycles(axes, at, span(shown, i), values[i], side)
    titles = series_labels(shown.key_data())[: series.size]
    canvas.label(titles, *(("", "") if polar else (f"Time of {cycle}", label)))
    if not ends and "color" not in line:
        at.cycles.explain(canvas, canvas.grid)
    return canvas.finish(note, heading=label if polar else None, least=1)


def _dials(count: int) -> Canvas:
    columns = count if count <= 3 else 2 if count == 4 else 3
    side = 5.5 if count == 1 else 3.6
    figure = style.new_figure(1.5 + side * columns, 0.5 + side * math.ceil(count / columns))
    grid = style.fill_with_panels(figure, count, columns, subplot_kw={"projection": "polar"})
    return Canvas.new(figure, grid)


def gg_subseries(
    data: Tsibble,
    y: Column = None,
    period: Period = None,
    *,
    ax: Target | None = None,
    max_series: int = 6,
    **line: Any,
) -> Figure:
    """Each season's values over time, side by side, with a blue line at each season's mean.

    The arguments are those of `gg_season`, but the default `period` is the one that models use.
    R equivalent: ``gg_subseries``.

    >>> figure = pf.gg_subseries(pf.datasets.a10(), "Cost")
    """
    line = line_options(line)
    shown, label, values, at, cycle = _cut(data, y, period, max_series, "gg_subseries()", False)
    if at.seasons.count > MAX_SUBSERIES:
        raise bad_call(
            f"{at.seasons.count:,} seasons are too many to draw side by side; "
            f"the most is {MAX_SUBSERIES:,}.",
            "choose a shorter `period`, or aggregate with `.index_by()`.",
        )
    canvas, series, note = panel_each(data, max_series, ax, _strips)
    for i, axes in zip(series, canvas.grid, strict=False):
        draw_subseries(axes, at, span(shown, i), values[i], **line)
        if canvas.is_new and i < series[-1]:
            axes.tick_params(axis="x", which="both", bottom=False, labelbottom=False)
    extent = f"{at.cycles.name(0)} to {at.cycles.name(at.cycles.count - 1)}"
    titles = series_labels(shown.key_data())[: series.size]
    canvas.label(titles, f"Time of {cycle}; within each season, {extent}", label)
    return canvas.finish(note)


def _strips(count: int) -> Canvas:
    figure = style.new_figure(10, max(4.5, 1 + 1.8 * count))
    return Canvas.new(figure, style.fill_with_panels(figure, count, 1))


def _cut(
    data: Tsibble, y: Column, period: Period, max_series: int, verb: str, longest: bool
) -> tuple[Tsibble, str, Panel, Seasons, str]:
    """The first series, their column's label and values, their seasons, and the cycle's name."""
    require_rows(data, verb)
    series, _ = first_series(data, max_series)
    shown = data.take(series)
    label, values = values_of(data, series, y, verb)
    cycle = chosen_period(shown, period, longest)
    if cycle == 1:
        raise bad_call(
            f"{verb} needs a cycle of two or more observations, and has none "
            f"at an interval of {data.interval}.",
            "give their number as `period=`.",
        )
    return (
        shown,
        label,
        values,
        seasons_of(shown, cycle),
        cycle if isinstance(cycle, str) else "cycle",
    )
