"""Lag plots and scatter matrices."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import bad_call, finite_number, listing, one_of, whole_number
from pyfable.plot import style
from pyfable.plot.canvas import Canvas, title_panel
from pyfable.plot.scatter import MAX_POINTS, draw_lagged, draw_matrix, sample
from pyfable.tidy.plots.columns import listed, numeric_columns, span, values_of
from pyfable.tidy.plots.cycles import Period, chosen_period, seasons_of
from pyfable.tidy.plots.layout import first_series, require_rows, series_labels
from pyfable.tidy.tsibble.ingest import to_frame
from pyfable.tidy.tsibble.measured import Column
from pyfable.tidy.tsibble.time_verbs import positions
from pyfable.tidy.tsibble.tsibble import Tsibble, tsibble

MAX_LAG_PANELS = 100
MAX_VARIABLES = 10


def gg_lag(
    data: Tsibble,
    y: Column = None,
    period: Period = None,
    *,
    lags: int | Iterable[int] = range(1, 10),
    geom: str = "path",
    alpha: float = 1,
    max_series: int = 3,
) -> Figure:
    """Values against earlier ones, coloured by season, with a panel for each lag.

    Parameters
    ----------
    lags
        The lags, in periods. A single number is that lag alone.
    geom
        "path" joins each season's pairs in time order, and "point" draws dots.
    alpha
        Their opacity.
    y, period, max_series
        As for `gg_subseries`. Several series get a row of panels each.

    Notes
    -----
    R equivalent: ``gg_lag``.

    Examples
    --------
    >>> figure = pf.gg_lag(pf.datasets.a10(), lags=[1, 6, 12], geom="point")
    """
    require_rows(data, "gg_lag()")
    one_of("geom", geom, ("path", "point"))
    alpha = finite_number("alpha", alpha, 0, 1)
    series, note = first_series(data, max_series)
    shown = data.take(series)
    wanted = _lags(lags, series.size)
    label, values = values_of(data, series, y, "gg_lag()")
    at = seasons_of(shown, chosen_period(shown, period))
    steps = positions(shown)

    columns, side = _lag_grid(series.size, len(wanted))
    canvas = _lag_canvas(series.size, len(wanted), columns, side)
    figure, grid, sampled = canvas.figure, canvas.grid, False
    for axes, (i, k) in zip(grid, np.ndindex(series.size, len(wanted)), strict=True):
        later, points = _pairs(steps[span(shown, i)], values[i], wanted[k])
        season = at.season[span(shown, i)][later]
        order = np.argsort(season, kind="stable") if geom == "path" else np.arange(later.size)
        points, season = points[order], season[order]
        joins = np.flatnonzero(np.diff(season) == 0)
        usable = joins if geom == "path" and joins.size else np.arange(later.size)
        drawn = usable[sample(usable.size)]
        sampled = sampled or usable.size > MAX_POINTS
        ends = points[drawn + 1] if usable is joins else None
        draw_lagged(axes, points[drawn], at.seasons.colours(season[drawn]), ends, alpha)
        title_panel(axes, f"lag {wanted[k]}" + ("" if later.size else ": no pairs"))
        axes.locator_params(nbins=5 if side > 2 else 2)
    titles = series_labels(shown.key_data())
    if series.size > 1:
        for axes, text in zip(grid[::columns], titles, strict=True):
            axes.set_ylabel(style.wrapped(text, 20), fontsize=9)
        figure.align_ylabels(grid[::columns])
    figure.supxlabel(style.plain(f"Lagged {label}"), fontsize=10)
    figure.supylabel(style.plain(label), fontsize=10)
    if at.seasons.count > 1:
        at.seasons.explain(canvas, grid, marker=geom == "point")
    thinned = f"A random {MAX_POINTS:,} pairs in each panel" if sampled else None
    return canvas.finish(note, thinned, heading=titles[0] if series.size == 1 else None)


def _lag_grid(series: int, lags: int) -> tuple[int, float]:
    """The panels in a row, and the side of each in inches. A lone series fills a square."""
    if series > 1:
        return lags, float(np.clip(11 / lags, 1.3, 2.8))
    columns = lags if lags < 4 else math.ceil(lags**0.5)
    return columns, float(np.clip(7.5 / columns, 1.4, 4.5))


def _lag_canvas(series: int, lags: int, columns: int, side: float) -> Canvas:
    rows = math.ceil(series * lags / columns)
    shared = "row" if series > 1 else "all"
    figure = style.new_figure(2 + side * columns, 1 + (side + 0.1) * rows)
    grid = style.fill_with_panels(figure, series * lags, columns, sharex=shared, sharey=shared)
    return Canvas.new(figure, grid)


def _lags(lags: Any, series: int) -> list[int]:
    given = lags if isinstance(lags, Iterable) else [lags]
    # One more than fits is enough to refuse, however long the range.
    first = (lag for lag, _ in zip(given, range(MAX_LAG_PANELS + 1), strict=False))
    wanted = [whole_number("lags", lag, most=10**6) for lag in first]
    if not 0 < len(wanted) * series <= MAX_LAG_PANELS:
        raise bad_call(
            f"`lags` must make from 1 to {MAX_LAG_PANELS} panels, at one for each lag and series."
        )
    return wanted


def _pairs(ordinals: Ints, y: Floats, distance: int) -> tuple[Ints, Floats]:
    """The rows that have a value `distance` earlier, and their (earlier, later) values."""
    if distance > ordinals[-1] - ordinals[0]:
        return np.empty(0, np.int64), np.empty((0, 2))
    earlier = np.searchsorted(ordinals, ordinals - distance)
    points = np.column_stack([y[earlier], y])
    later = np.flatnonzero((ordinals[earlier] == ordinals - distance) & np.isfinite(points).all(1))
    return later, points[later]


def scatter_matrix(
    data: Any, columns: Column | Sequence[Column] = None, *, max_series: int = 6
) -> Figure:
    """Each column against each other, with their histograms and correlations.

    Parameters
    ----------
    data
        A tsibble, or a plain table such as `features` returns. Keys get a colour each.
    columns
        By default, the numeric measured columns. With one column, the series are plotted against
        each other instead, at the times that they share.

    Notes
    -----
    R equivalent: ``GGally::ggpairs``, or ``pairs``.

    Examples
    --------
    >>> figure = pf.scatter_matrix(pf.datasets.us_change(), ["Consumption", "Income"])
    """
    if not isinstance(data, Tsibble):
        data = tsibble(to_frame(data).with_row_index("(row)"), "(row)")
    require_rows(data, "scatter_matrix()")
    series, note = first_series(data, max_series)
    wanted = listed(numeric_columns(data) if columns is None else columns)
    shown = data.take(series)
    labels = series_labels(shown.key_data())
    count = series.size if len(wanted) == 1 else len(wanted)
    if count < 2:
        raise bad_call(
            "A scatter matrix needs two numeric columns, or two series of one.",
            f"the measured columns are {listing(data.measured_vars)}.",
        )
    parts = [values_of(data, series, y, "scatter_matrix()") for y in wanted[:MAX_VARIABLES]]
    heading, notes = labels[0] if series.size == 1 else None, [note]
    if len(parts) == 1:
        heading, values = parts[0]
        names = labels[:MAX_VARIABLES]
        notes = [first_series(data, len(names))[1]]
        row = shown[shown.index].rank("dense").cast(pl.Int64).to_numpy() - 1
        wide = np.full((row.max() + 1, series.size), np.nan)
        wide[row, values.spread(series)] = values.values
        groups = {"": wide[:, :MAX_VARIABLES]}
    else:
        names = [name for name, _ in parts]
        groups = {labels[i]: np.column_stack([values[i] for _, values in parts]) for i in series}
        if count > MAX_VARIABLES:
            notes.append(f"The first {MAX_VARIABLES} of {count:,} columns; choose with columns=")
    most = MAX_POINTS // len(groups)
    if any(len(values) > most for values in groups.values()):
        notes.append(f"Dots are a random {most:,} rows of a series; the rest uses every row")
    return draw_matrix(names, groups).finish(*notes, heading=heading)
