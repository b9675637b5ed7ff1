"""`autoplot` for tsibbles, fables and dables. Each gives a matplotlib figure to go on editing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call, require_columns, whole_number
from pyfable.core.expressions import to_polars
from pyfable.core.formula import names_in, parse
from pyfable.plot import style
from pyfable.plot.series import Fan, band_keys, draw_fan, draw_line
from pyfable.tidy.keys import find_series
from pyfable.tidy.table import MODEL

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from pyfable.tidy.dable import Dable
    from pyfable.tidy.fable import Fable
    from pyfable.tidy.tsibble import Tsibble


def first_series(data: Tsibble, most: int) -> tuple[Tsibble, str | None]:
    """The series to draw, and a note if others are left out."""
    if not len(data):
        raise bad_call("There are no rows to plot.", "check any filter before it.")
    if data.n_keys <= whole_number("max_series", most, most=100):
        return data, None
    return data.head(int(data.offsets[most])), _showing(most, data.n_keys)


def _showing(most: int, count: int) -> str:
    return f"The first {most} of {count:,} series; choose others with filter()"


def series_labels(keys: pl.DataFrame) -> list[str]:
    return [
        " / ".join("null" if v is None else str(v) for v in row) for row in keys.iter_rows()
    ] or [""]


def plot_times(data: Tsibble) -> np.ndarray:
    """The index on its own clock."""
    times = data[data.index]
    return (times.dt.replace_time_zone(None) if data.interval.time_zone else times).to_numpy()


def measured(data: Tsibble, y: str | pl.Expr | None, needed_for: str) -> tuple[str, str | pl.Expr]:
    """The label and the values for a column, an R expression such as "log(y)", or a polars one."""
    if isinstance(y, pl.Expr):
        return y.meta.output_name(), y
    y = data.only_measured(needed_for) if y is None else y
    if y in data.columns:
        return y, y
    require_columns(names_in(tree := parse(y)), data.columns)
    return y, to_polars(tree)


def _broken_at_gaps(data: Tsibble) -> Tsibble:
    """A line must not bridge missing periods, unless the times are plainly irregular."""
    missing = data.count_gaps()[".n"].sum()
    return data.fill_gaps() if 0 < missing <= len(data) else data


def _rows(data: Tsibble, series: int) -> slice:
    return slice(data.offsets[series], data.offsets[series + 1])


def _canvas(ax: Axes | None, count: int = 1) -> tuple[Figure, list[Axes]]:
    if ax is None:
        return style.panels(count)
    if count > 1:
        raise bad_call(f"`ax` is one panel, and this plot needs {count}.", "filter to one series.")
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure, [ax]


def plot_data(
    data: Tsibble,
    y: str | pl.Expr | None = None,
    *,
    ax: Axes | None = None,
    max_series: int = 12,
    **line: Any,
) -> Figure:
    """A time plot with a line for each series. `line` styles go to matplotlib's ``plot``.

    >>> figure = pf.datasets.a10().autoplot("log(Cost)")
    """
    label, values = measured(data, y, "autoplot()")
    data, note = first_series(data, max_series)
    data = _broken_at_gaps(data)
    figure, (axes,) = _canvas(ax)
    times, panel, names = plot_times(data), data.panel(values), series_labels(data.key_data())
    drawn = len(axes.lines)
    for i, name in enumerate(names):
        look = style.line_style(drawn + i) if data.n_keys > 1 or drawn else {}
        draw_line(axes, times[_rows(data, i)], panel[i], **(look | {"label": name or label} | line))
    if ax is None:
        axes.set(xlabel=style.plain(f"{data.index} [{data.interval}]"), ylabel=style.plain(label))
        style.title(figure, names[0] if data.n_keys == 1 else None, note)
        if data.n_keys > 1:
            style.legend(figure, list(axes.lines), names, " / ".join(data.key))
    return figure


def plot_forecasts(
    fable: Fable,
    data: Any = None,
    *,
    level: float | Iterable[float] | None = (80, 95),
    fitted: bool = False,
    ax: Axes | None = None,
    max_series: int = 9,
) -> Figure:
    """Forecasts with their intervals, a panel for each series and a colour for each model.

    `data` adds the observations, and `fitted` the one-step fitted values. ``level=None`` leaves
    out the intervals.

    >>> a10 = pf.datasets.a10()
    >>> figure = a10.model(pf.ETS()).forecast(h="2 years").autoplot(a10, fitted=True)
    """
    from pyfable.tidy.fable import confidence_levels
    from pyfable.tidy.future import aligned
    from pyfable.tidy.modelling import response_panel

    mable, levels = fable.mable, confidence_levels(level)
    rows, key = fable.to_tsibble(), fable.mable.key
    first_series(rows, max_series)
    of_mable = find_series(rows.key_data(), rows.n_keys, mable.data.key_data(), "forecasts")
    shown = np.unique(of_mable)
    note = _showing(max_series, shown.size) if shown.size > max_series else None
    shown = shown[:max_series]
    mable = mable.take(shown)
    figure, grid = _canvas(ax, shown.size)
    entries: dict[str, Any] = {}

    if data is not None:
        data = aligned(mable.data, data, "data")
        if data.key:
            data = data.join(
                mable.data.key_data().select(data.key).cast(dict(data.key_data().schema)),
                how="semi",
            )  # type: ignore[arg-type]
        data = _broken_at_gaps(data)
        times, y = plot_times(data), response_panel(data, mable.response_expression)
        found = find_series(mable.data.key_data(), shown.size, data.key_data(), "forecasts")
        for axes, i in zip(grid, found, strict=True):
            if 0 <= i < data.n_keys:
                draw_line(axes, times[_rows(data, i)], y[i])

    names = series_labels(rows.key_data().drop(key))
    variants = list(dict.fromkeys(names[i] for i in np.flatnonzero(np.isin(of_mable, shown))))
    lower, upper = fable.distribution.intervals(levels) if levels else ((), ())
    times, means = plot_times(rows), rows[".mean"].to_numpy()
    for axes, series in zip(grid, shown, strict=True):
        for i in np.flatnonzero(of_mable == series):
            at = _rows(rows, i)
            bands = {
                p: (low[at], high[at]) for p, low, high in zip(levels, lower, upper, strict=True)
            }
            fan = Fan(times[at], means[at], bands)
            entries[names[i]] = draw_fan(
                axes, fan, variants.index(names[i]), len(variants), label=names[i]
            )

    if fitted:
        models, times = rows[MODEL].unique(maintain_order=True), plot_times(mable.data)
        for number, name in enumerate(models):
            values = mable.models[name].fit.fitted()
            look = style.line_style(number if len(variants) > 1 else 1) | {"linewidth": 0.9}
            for i, axes in enumerate(grid):
                line = draw_line(
                    axes, times[_rows(mable.data, i)], values[_rows(mable.data, i)], **look
                )
        entries |= {"Fitted": line} if len(variants) == 1 else {}

    if ax is None:
        if len(variants) == 1:
            entries = {"Forecast": entries.pop(variants[0])} | entries
        colour = style.PALETTE[0] if len(variants) == 1 else style.INK
        patches, percents = band_keys(levels, colour, len(variants))
        style.legend(figure, [*entries.values(), *patches], [*entries, *percents])
        _label_panels(
            figure, grid, series_labels(mable.data.key_data()), fable.index, fable.response
        )
        style.title(figure, None, note)
    return figure


def _label_panels(
    figure: Figure, grid: Sequence[Axes], titles: Sequence[str], x: str, y: str
) -> None:
    for axes, text in zip(grid, titles, strict=True):
        axes.set_title(style.plain(text), loc="left", fontsize=9)
    if len(grid) == 1:
        grid[0].set(xlabel=style.plain(x), ylabel=style.plain(y))
    else:
        figure.supxlabel(style.plain(x), fontsize=10)
        figure.supylabel(style.plain(y), fontsize=10)


def plot_components(dable: Dable, *, max_series: int = 7) -> Figure:
    """The response above its components, with a line for each series.

    >>> figure = pf.datasets.a10().model(pf.ETS()).components().autoplot()
    """
    data, note = first_series(dable, max_series)
    hidden = {"season_adjust"}
    parts = [n for n in data.measured_vars if n not in hidden and data[n].dtype.is_numeric()]
    parts = [name for name in parts if data[name].null_count() < len(data)]
    figure, grid = style.panels(len(parts), columns=1, height=1.45, sharex=True)
    keys, times = data.key_data(), plot_times(data)
    names = series_labels(keys.drop(MODEL) if keys[MODEL].n_unique() == 1 else keys)
    for axes, part in zip(grid, parts, strict=True):
        panel = data.panel(part)
        for i in range(data.n_keys):
            look = style.line_style(i) if data.n_keys > 1 else {}
            draw_line(axes, times[_rows(data, i)], panel[i], **look)
        axes.set_ylabel(style.plain(part))
    grid[-1].set_xlabel(style.plain(data.index))
    figure.align_ylabels(grid)
    if data.n_keys > 1:
        style.legend(figure, list(grid[0].lines), names)
    equation = dable.equation and f"{dable.response} = {dable.equation}"
    style.title(figure, f"{dable.method} decomposition", "\n".join(filter(None, (equation, note))))
    return figure
