"""Correlograms, and the three-panel looks at a series or at a model's residuals."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, one_of, whole_number
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.time.interval import Interval
from pyfable.numerics.extents import SQUARABLE
from pyfable.plot import style
from pyfable.plot.canvas import Canvas, title_panel
from pyfable.plot.correlations import (
    draw_correlations,
    draw_histogram,
    three_panels,
    white_noise_bound,
)
from pyfable.plot.scatter import MAX_POINTS, draw_lagged, draw_rug, sample
from pyfable.plot.seasons import draw_seasonal
from pyfable.plot.series import draw_line
from pyfable.stats import correlation
from pyfable.stats.series import is_constant, unbroken
from pyfable.stats.spectrum import autoregressive_spectrum
from pyfable.tidy.analysis.correlogram import OBSERVATIONS
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.plots.columns import span, time_label, values_of
from pyfable.tidy.plots.cycles import Period, chosen_period, seasons_of
from pyfable.tidy.plots.layout import (
    first_series,
    panel_each,
    require_rows,
    series_labels,
    series_limit,
    showing,
)
from pyfable.tidy.tsibble.gaps import require_no_gaps
from pyfable.tidy.tsibble.measured import Column

if TYPE_CHECKING:
    from pyfable.plot.canvas import Target
    from pyfable.tidy.analysis.correlogram import Correlogram
    from pyfable.tidy.tsibble.tsibble import Tsibble

PLOT_TYPES = ("auto", "partial", "season", "histogram", "scatter", "spectrum")
MAX_DOTTED = 250  # observations; more dots would hide the line


def plot_correlations(
    table: Correlogram, *, level: float | None = 95, ax: Target | None = None, max_series: int = 9
) -> Figure:
    """A panel of spikes for each series, with the bounds that white noise keeps to.

    `level` is the bounds' coverage in percent, or None for none; covariances have none.
    R equivalent: ``autoplot`` for the result of ``ACF``.

    >>> figure = pf.datasets.a10().ACF(lag_max=48).autoplot()
    """
    require_rows(table, "autoplot()")
    shown = table.take(first_series(table, max_series)[0])
    keys, name = shown.key_data(), table.measured_vars[0]
    places = find_series(keys, shown.n_keys, table.num_obs.drop(OBSERVATIONS), "correlations")
    level = None if table.type == "covariance" else level
    bounds = [white_noise_bound(n, level) for n in table.num_obs[OBSERVATIONS].gather(places)]
    canvas, series, note = panel_each(table, max_series, ax)
    lags, values = shown.panel(table.index), shown.panel(name)
    for i, axes in zip(series, canvas.grid, strict=False):
        if i and canvas.is_new and table.type != "covariance":
            axes.sharey(canvas.grid[0])
        draw_correlations(axes, lags[i], values[i], bounds[i], table.spacing.period)
    canvas.label(series_labels(keys)[: series.size], f"lag [{table.spacing}]", name)
    return canvas.finish(note)


def gg_tsdisplay(
    data: Tsibble,
    y: Column = None,
    plot_type: str = "auto",
    *,
    lag_max: int | None = None,
    max_series: int = 4,
) -> Figure:
    """A time plot, the ACF and a third view of a series. Several series get a row each.

    Parameters
    ----------
    plot_type
        The third panel: "partial" for the PACF, "season", "histogram", "scatter" against the
        previous value, or "spectrum". "auto" is "season" for seasonal data, and otherwise
        "spectrum", or "partial" if values are missing.
    lag_max
        As for `ACF`. Correlations skip nulls, and spectra interpolate them.
    y, max_series
        As for `autoplot`.

    Notes
    -----
    R equivalent: ``gg_tsdisplay``.

    Examples
    --------
    >>> figure = pf.gg_tsdisplay(pf.datasets.a10(), pf.difference("Cost", 12), "partial")
    """
    require_rows(data, "gg_tsdisplay()")
    series, note = first_series(data, max_series)
    label, values = values_of(data, series, y, "gg_tsdisplay()")
    return _display(data.take(series), label, values, plot_type, lag_max, note)


def gg_tsresiduals(
    mable: Mable,
    type: Literal["innovation", "response"] = "innovation",
    *,
    plot_type: str = "histogram",
    lag_max: int | None = None,
    max_series: int = 4,
) -> Figure:
    """A model's residuals over time, their ACF and their histogram.

    Several series or models get a row each. `type` is as for `residuals`, and the other
    arguments as for `gg_tsdisplay`. R equivalent: ``gg_tsresiduals``.

    >>> figure = pf.gg_tsresiduals(pf.datasets.a10().model(pf.ETS()), lag_max=36)
    """
    if not isinstance(mable, Mable):
        raise bad_call(
            f"gg_tsresiduals() takes a mable, not a {mable.__class__.__name__}.",
            "fit one with `.model()`; for a tsibble, use `gg_tsdisplay()`.",
        )
    most = series_limit(max_series)
    first = mable.head(most)
    residuals = first.residuals(type)
    shown = residuals.take(np.arange(min(most, residuals.n_keys)))
    note = showing(most, mable.data.n_keys * len(mable.models))
    if (failures := first.failures()).height:
        note = f"{note or ''}\nNot fitted: {failures['reason'][0]}; see failures()".strip()
    label = f"{type.capitalize()} residuals"
    return _display(shown, label, shown.panel(".resid"), plot_type, lag_max, note)


def _display(
    shown: Tsibble, label: str, y: Panel, plot_type: str, lag_max: int | None, note: str | None
) -> Figure:
    kind = one_of("plot_type", plot_type, PLOT_TYPES)
    require_no_gaps(shown, "The ACF")
    y = y.with_values(np.where(np.isinf(y.values), np.nan, y.values))
    cycle = chosen_period(shown, None, longest=True)
    kind = _third_panel(kind, shown, y, cycle)
    (runs,) = correlation.treat_missing(None, y)
    observed = runs.counts(runs.values)
    wanted = None if lag_max is None else whole_number("lag_max", lag_max)
    last = correlation.last_lags(runs.lengths, wanted)
    acf = correlation.acf(runs, last)
    pacf = correlation.pacf(runs, last) if kind == "partial" else None
    sizes = y.lengths if matches_r("decomposition.white_noise_bounds") else observed
    at = seasons_of(shown, cycle) if kind == "season" else None

    canvas = _three_panels_each(shown.n_keys)
    titles, varies = series_labels(shown.key_data()), ~is_constant(runs)
    for i in range(shown.n_keys):
        top, left, right = canvas.grid[3 * i : 3 * i + 3]
        _time_plot(top, shown, i, y[i], label)
        title_panel(top, titles[i])
        _correlogram(left, "acf", acf[i], sizes[i], shown.interval.of_lags)
        if not varies[i]:
            title_panel(left, "No ACF: " + ("constant" if observed[i] > 1 else "too few values"))
        elif observed[i] < np.isfinite(y[i]).sum():
            title_panel(left, f"From the longest run, of {runs[i].size:,}")
        right.set_ylabel(style.wrapped(label, 24))
        if pacf is not None:
            right.sharey(left)
            _correlogram(right, "pacf", pacf[i], sizes[i], shown.interval.of_lags)
        elif at is not None:
            draw_seasonal(right, at, span(shown, i), y[i])
            right.set_xlabel(f"Time of {cycle if isinstance(cycle, str) else 'cycle'}")
        elif kind == "histogram":
            draw_histogram(right, y[i])
            draw_rug(right, y[i])
            right.set(xlabel=style.wrapped(label, 36), ylabel="count")
        elif kind == "scatter":
            _against_previous(right, y[i])
        else:
            _spectrum(right, unbroken(y.take(np.array([i])))[0] if varies[i] else None)
    if at is not None:
        at.cycles.explain(canvas, canvas.grid[2::3])
    figure = canvas.finish(note)
    for legend in figure.legends:
        legend.set_loc("outside right lower")  # beside the panel that it explains
    return figure


def _third_panel(kind: str, shown: Tsibble, y: Panel, cycle: Period) -> str:
    if kind == "season" and cycle == 1:
        raise bad_call(f"Data at an interval of {shown.interval} have no seasons to plot.")
    if kind != "auto":
        return kind
    if cycle != 1:
        return "season"
    return "partial" if np.isnan(y.values).any() else "spectrum"


def _time_plot(axes: Axes, shown: Tsibble, series: int, y: Floats, label: str) -> None:
    times = shown[shown.index].to_numpy()
    style.time_axis(axes, times, shown.interval)
    dots: dict[str, Any] = {"marker": "o", "markersize": 2.5} if y.size <= MAX_DOTTED else {}
    draw_line(axes, times[span(shown, series)], y, **dots)
    axes.set(xlabel=style.plain(time_label(shown)), ylabel=style.wrapped(label, 24))


def _three_panels_each(count: int) -> Canvas:
    if count == 1:
        return Canvas.new(*three_panels())
    figure = style.new_figure(13, 0.6 + 2.3 * count)
    return Canvas.new(figure, style.fill_with_panels(figure, 3 * count, 3, width_ratios=[5, 3, 3]))


def _correlogram(axes: Axes, name: str, from_lag_zero: Floats, size: int, step: Interval) -> None:
    lags = np.arange(1, from_lag_zero.size)
    bound = white_noise_bound(size, 95) if size else None
    draw_correlations(axes, lags, from_lag_zero[1:], bound, step.period)
    axes.set(xlabel=f"lag [{step}]", ylabel=name)


def _against_previous(axes: Axes, y: Floats) -> None:
    pairs = np.column_stack([y[:-1], y[1:]])
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    draw_lagged(axes, pairs[sample(len(pairs))], style.INK, None)
    axes.set(xlabel="Previous value", box_aspect=None)
    if len(pairs) > MAX_POINTS:
        title_panel(axes, f"A random {MAX_POINTS:,} pairs")


def _spectrum(axes: Axes, y: Floats | None) -> None:
    if y is not None and SQUARABLE[0] < np.abs(y).max() < SQUARABLE[1]:
        draw_line(axes, *autoregressive_spectrum(y), linewidth=1.1)
        axes.set_yscale("log")
    else:
        title_panel(axes, "No spectrum for these values")
    axes.set(xlabel="frequency [cycles per observation]", ylabel="spectrum")
