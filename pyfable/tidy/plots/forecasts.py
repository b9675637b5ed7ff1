"""Plots of forecasts and of fitted values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyfable.core.arrays import Floats, Ints
from pyfable.core.distributions.base import Distribution
from pyfable.core.errors import bad_call, one_of
from pyfable.core.panel import Panel
from pyfable.plot import style
from pyfable.plot.canvas import Canvas, Legend
from pyfable.plot.series import Fan, band_keys, draw_fan, draw_line
from pyfable.tidy.fable.hilo import confidence_levels
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.column import response_panel
from pyfable.tidy.mable.future import aligned
from pyfable.tidy.plots.columns import curves, rows_of, span, time_label
from pyfable.tidy.plots.layout import (
    Facet,
    current_figure,
    lay_out,
    line_options,
    require_rows,
    series_labels,
    time_canvas,
)
from pyfable.tidy.table import MEAN, MODEL
from pyfable.tidy.tsibble.time_verbs import steps_in
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.plot.canvas import Target
    from pyfable.tidy.fable.fable import Fable
    from pyfable.tidy.mable.mable import Mable

Curve = tuple[np.ndarray, Floats]


def plot_forecasts(
    fable: Fable,
    data: Any = None,
    *,
    level: float | Iterable[float] | None = (80, 95),
    point_forecast: str | Sequence[str] = "mean",
    fitted: bool = False,
    history: int | str | None = None,
    show_gap: bool = True,
    facet: Facet = True,
    ax: Target | None = None,
    max_series: int = 9,
    **line: Any,
) -> Figure:
    """Forecasts with their intervals, a panel for each key and a colour for each model.

    Parameters
    ----------
    data
        Observations to draw too. Series that the fable lacks are left out.
    level
        The intervals, in percent; None or 0 for none.
    point_forecast
        "mean", "median", or a list of both, of which the second is dashed.
    fitted
        Whether to add the one-step fitted values.
    history
        How much of the past to show: a number of periods, or a time such as "5 years".
    show_gap
        False starts the forecasts at the last observation that they were made from.
    facet, ax, max_series, **line
        As for a tsibble's `autoplot`.

    Notes
    -----
    R equivalent: ``autoplot`` for a fable.

    Examples
    --------
    >>> a10 = pf.datasets.a10()
    >>> figure = a10.model(ets=pf.ETS()).forecast(h="2 years").autoplot(a10, history="5 years")
    >>> [text.get_text() for text in figure.legends[0].texts]
    ['ets', '80%', '95%']
    """
    rows, line = fable.to_tsibble(), line_options(line)
    levels = [] if isinstance(level, Real) and not level else confidence_levels(level)
    if fitted and not fable.mable.models:
        raise bad_call("These forecasts are sums or sample paths, and have no fitted values.")
    require_rows(rows, "autoplot()")
    one_of("show_gap", show_gap, (True, False))
    if history is not None and data is None and not fitted:
        raise bad_call("`history` trims the past, and none is drawn.", "pass the data too.")
    given = time_canvas(ax, rows)
    views = [name for name in rows.key if name not in fable.mable.key]
    layout = lay_out(rows, max_series, facet, given, views, name_models=True)
    shown = rows.take(layout.series)
    mable, of_mable = _models_behind(shown, fable.mable)
    steps = None if history is None else steps_in(history, rows.interval, "history")
    observed = {} if data is None else _observations(mable, fable.mable.comparable(data), steps)
    fits = _fitted_values(mable, shown[MODEL].unique(), steps) if fitted else {}
    cells = fable.distribution.take(rows_of(rows, layout.series))
    bounds = list(zip(*cells.intervals(levels), strict=True)) if levels else []

    canvas = given or Canvas.new(*style.panels(len(layout.panels), sharex=True))
    legend, models = canvas.legend, shown.key_data()[MODEL]
    times, means = shown[rows.index].to_numpy(), shown.panel(MEAN)
    (_, centres), *second = _point_forecasts(point_forecast, means, cells).items()
    labels = layout.labels(line.get("label"))
    for axes, members in zip(canvas.grid, layout.panels, strict=False):
        style.time_axis(axes, times, rows.interval)
        pasts = {of_mable[member.series[0]]: labels[member.name] for member in members[::-1]}
        _draw_pasts(axes, legend, dict(reversed(pasts.items())), observed)
        for member in members:
            i, label = int(member.series[0]), labels[member.name]
            look: dict[str, Any] = legend.look(label) | line | {"label": label}
            at = span(shown, i)
            bands = {p: (low[at], high[at]) for p, (low, high) in zip(levels, bounds, strict=True)}
            fan = Fan(times[at], centres[i], bands)
            if not show_gap:
                fan = _joined(fan, mable, of_mable[i])
            legend.entries[label] = draw_fan(axes, fan, fans=len(members), **look)
            for name, points in second:
                dashed: dict[str, Any] = look | {"linestyle": "--", "label": name}
                legend.entries.setdefault(name, draw_line(axes, times[at], points[i], **dashed))
            if fitted:
                _draw_fitted(axes, legend, fits[models[i]][of_mable[i]], look, len(labels) == 1)

    colour = look["color"] if len(labels) == 1 and not legend.bands else style.INK
    patches, percents = band_keys(levels, colour, max(map(len, layout.panels)))
    legend.bands |= dict(zip(percents, patches, strict=True))
    canvas.label(layout.titles, time_label(rows), fable.response)
    layout.leave_memory(canvas, fable.response)
    return canvas.finish(*layout.notes, _lacking(shown, means), least=1)


def _models_behind(shown: Tsibble, mable: Mable) -> tuple[Mable, Ints]:
    """The mable of the series that are shown, and each forecast's series in it."""
    found = shown.places_in(mable.data, "forecasts")
    series, places = np.unique(found, return_inverse=True)
    return mable.take(series), places


def _draw_pasts(
    axes: Axes, legend: Legend, labels: Mapping[int, str], observed: Mapping[int, Curve]
) -> None:
    """Each series' past, in the colour of its first forecast if the panel has others."""
    for series, label in labels.items():
        if series in observed:
            draw_line(axes, *observed[series], **(legend.look(label) if len(labels) > 1 else {}))
            legend.has_ink = True


def _draw_fitted(
    axes: Axes, legend: Legend, curve: Curve, look: dict[str, Any], is_only_model: bool
) -> None:
    """A thin line in its model's colour. That of a lone model has a colour and a name itself."""
    thin: dict[str, Any] = look | {"linewidth": 0.9, "label": "_fitted"}
    if is_only_model:
        legend.entries["fitted"] = draw_line(axes, *curve, **thin | legend.look("fitted"))
    else:
        draw_line(axes, *curve, **thin)


def _joined(fan: Fan, mable: Mable, series: int) -> Fan:
    """The fan, opening from the end of its series' training data."""
    data = mable.data.take(np.array([series]))
    last = response_panel(data, mable.response_expression).values[-1]
    bands = {p: (np.append(last, low), np.append(last, up)) for p, (low, up) in fan.bands.items()}
    times = np.append(data[data.index].to_numpy()[-1], fan.times)
    return Fan(times, np.append(last, fan.mean), bands)


def layer_forecasts(fable: Fable, *, ax: Target | None = None, **options: Any) -> Figure:
    """Add forecasts to a time plot: `ax`, or by default pyplot's current figure.

    Each series goes to the panel with its keys. Other arguments are those of `autoplot`.
    R equivalent: ``+ autolayer(fable)``.

    >>> a10 = pf.datasets.a10()
    >>> figure = a10.autoplot()
    >>> figure = a10.model(pf.SNAIVE()).forecast(h=24).autolayer(level=None)
    """
    return plot_forecasts(fable, ax=current_figure(ax), **options)


def _point_forecasts(
    wanted: str | Sequence[str], means: Panel, cells: Distribution
) -> dict[str, Panel]:
    names = list(wanted) if isinstance(wanted, list | tuple) and wanted else [wanted]
    return {
        str(name): means
        if one_of("point_forecast", name, ("mean", "median")) == "mean"
        else means.with_values(cells.quantiles([0.5])[0])
        for name in names
    }


def _lacking(shown: Tsibble, means: Panel) -> str | None:
    """A note, so that a panel without a forecast does not look like a fault of the plot."""
    empty = np.flatnonzero(means.counts(means.values) == 0)
    if not empty.size:
        return None
    others = f" and {empty.size - 1} more" if empty.size > 1 else ""
    name = style.shortened(series_labels(shown.key_data()[empty[:1]])[0], 50)
    return f"No forecast for {name}{others}; see the mable's failures()"


def _observations(mable: Mable, data: Any, history: int | None) -> dict[int, Curve]:
    """The line for each of the mable's series that the data have."""
    keys, count = mable.data.key_data(), mable.data.n_keys
    if isinstance(data, Tsibble) and set(data.key) <= set(mable.key) and len(data):
        found = find_series(keys, count, data.key_data(), "forecasts")
        data = data.take(np.unique(found[found >= 0]))
    if len(data):
        data = aligned(mable.data, data, "data")
        found = find_series(keys, count, data.key_data(), "forecasts")
    if not len(data) or (found < 0).all():
        raise bad_call(
            "The data have no rows for the series of these forecasts.",
            "pass the table that the models were fitted to.",
        )
    series = np.flatnonzero(found >= 0)
    data = data.take(found[series])
    ends = mable.data.ends()[1][series]
    lines = _recent(data, response_panel(data, mable.response_expression), ends, history)
    return dict(zip(series.tolist(), lines, strict=True))


def _fitted_values(
    mable: Mable, models: Iterable[str], history: int | None
) -> dict[str, Sequence[Curve]]:
    data = mable.data
    fits = {name: mable.models[name].fit for name in models}
    return {
        name: _recent(data, fit.y.with_values(fit.fitted()), data.ends()[1], history)
        for name, fit in fits.items()
    }


def _recent(data: Tsibble, y: Panel, ends: Ints, history: int | None) -> list[Curve]:
    """Each series' line, from `history` periods before the end of its training data."""
    lines = curves(data, y)
    if history is None:
        return lines
    starts = np.maximum(ends - (history - 1.0) * data.interval.stride, data.ends()[0])
    first_times = data.interval.times(starts.astype(np.int64)).to_numpy()
    return [(x[x >= t], y[x >= t]) for (x, y), t in zip(lines, first_times, strict=True)]


def plot_fitted(
    mable: Mable, *, ax: Target | None = None, max_series: int = 9, **line: Any
) -> Figure:
    """The data and each model's one-step fitted values, with a panel for each key.

    The arguments are those of a tsibble's `autoplot`.

    >>> figure = pf.datasets.a10().model(ets=pf.ETS(), snaive=pf.SNAIVE()).autoplot()
    """
    line = line_options(line)
    given = time_canvas(ax, mable.data)
    layout = lay_out(mable.data, max_series, True, given)
    mable = mable.take(layout.series)
    observed = _observations(mable, mable.data, None)
    fits = _fitted_values(mable, mable.models, None)
    canvas = given or Canvas.new(*style.panels(len(layout.panels), sharex=True))
    for axes, members in zip(canvas.grid, layout.panels, strict=False):
        style.time_axis(axes, observed[0][0], mable.data.interval)
        for member in members:
            draw_line(axes, *observed[member.series[0]])
            for model, lines in fits.items():
                label = f"{member.name} / {model}" if member.name else model
                look: dict[str, Any] = canvas.legend.look(label) | {"label": label} | line
                canvas.legend.entries[label] = draw_line(axes, *lines[member.series[0]], **look)
    canvas.legend.has_ink, canvas.legend.heading = True, "fitted"
    canvas.label(layout.titles, time_label(mable.data), mable.response)
    layout.leave_memory(canvas, mable.response)
    return canvas.finish(*layout.notes, least=1)
