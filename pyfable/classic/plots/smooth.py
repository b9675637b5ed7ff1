"""Plots of smooth's models, and of their forecasts."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyfable.classic.arguments import checks_switches
from pyfable.classic.forecasts import level_of
from pyfable.classic.plots.series import canvas, plot_panels
from pyfable.classic.series import Ts
from pyfable.classic.smooth.complex import Ces
from pyfable.classic.smooth.exponential import Es
from pyfable.classic.smooth.results import Estimated, Smooth
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.panel import Panel
from pyfable.plot import style
from pyfable.plot.correlations import draw_correlations, white_noise_bound
from pyfable.plot.series import Fan, band_keys, draw_fan, draw_line
from pyfable.stats import correlation

if TYPE_CHECKING:
    from pyfable.classic.smooth.intervals import SmoothForecast

_FORECAST, _FITTED = style.PALETTE[:2]
_QUANTILES, _SERIES, _STATES = 6, 7, 12
# What each numbered plot shows, and against what.
_SCATTERS = {
    1: ("Actuals", "Fitted"),
    2: ("Standardised Residuals", "Fitted"),
    3: ("Studentised Residuals", "Fitted"),
    4: ("|Residuals|", "Fitted"),
    5: ("Residuals^2", "Fitted"),
    8: ("Standardised Residuals", "Time"),
    9: ("Studentised Residuals", "Time"),
    13: ("|Standardised Residuals|", "Fitted"),
    14: ("Standardised Residuals^2", "Fitted"),
}
_CORRELOGRAMS = {10: ("ACF", 1), 11: ("PACF", 1), 15: ("ACF", 2), 16: ("PACF", 2)}


@checks_switches
def plot_model(
    model: Smooth,
    which: int | Sequence[int] = (1, 2, 4, 6),
    level: float = 0.95,
    lowess: bool = True,
    main: str | None = None,
) -> Figure:
    """A panel for each of R's plot numbers.

    1 is the data against the fitted values, 6 the normal quantile plot, 7 the series with its fit
    and forecasts, and 12 the states. Against the fitted values, 2 and 3 show standardised and
    studentised residuals, 4 and 5 absolute and squared ones, and 13 and 14 the same standardised.
    8 and 9 are 2 and 3 against time. 10 and 11 are the residuals' ACF and PACF, and 15 and 16
    those of their squares.
    """
    numbers = [whole_number("which", number, most=16) for number in np.ravel(which).tolist()]
    percent = level_of(level)
    heading = model.model if main is None else main
    if _STATES in numbers or not numbers:
        if len(numbers) != 1 or not isinstance(model, Es | Ces):
            raise bad_call(
                "Ask for some plots; that of the states, 12, alone and of a single ETS or CES."
            )
        states = {name: model.states[name] for name in model.states.names or ()}
        return plot_panels(
            {"actuals": model.data, **states, "residuals": model.residuals}, main=heading
        )

    figure, panels = style.panels(len(numbers), min(len(numbers), 2), height=2.8)
    for number, axes in zip(numbers, panels, strict=True):
        if number == _SERIES:
            ahead = model.forecast
            fan = None if ahead is None else Fan(ahead.times, ahead.values)
            axes.legend(
                *_draw_series(axes, model.data, model.fitted, model.holdout, fan), frameon=False
            )
        elif number == _QUANTILES:
            _draw_quantiles(axes, model.residuals.values)
        elif number in _CORRELOGRAMS:
            _draw_correlogram(axes, model, *_CORRELOGRAMS[number], percent)
        else:
            _draw_scatter(axes, model, *_SCATTERS[number], percent, lowess)
    style.title(figure, heading)
    return figure


def plot_smooth_forecast(
    forecast: SmoothForecast,
    include: int | None = None,
    **frame: Any,
) -> Figure:
    model, mean = forecast.model, forecast.mean
    data, fitted, holdout = model.data, model.fitted, model.holdout
    heading = f"Forecast from {model.model} with {_distribution_of(model)} distribution"
    if forecast.cumulative:
        heading = f"Cumulative {heading}"
        data = _totals(data, forecast.h)
        fitted = _totals(fitted, forecast.h)
        holdout = None
        mean = data.after(mean.values)
    if include is not None:
        hidden = max(len(data) - whole_number("include", include), 0)
        data, fitted = (part.like(part.values[hidden:], shift=hidden) for part in (data, fitted))
    # A one-sided interval is shaded from the point forecast to its bound.
    bands = {
        100 * level: (
            mean.values if forecast.side == "upper" else lower,
            mean.values if forecast.side == "lower" else upper,
        )
        for level, (lower, upper) in forecast.bands().items()
    }
    figure, (axes,) = canvas(frame, main=heading)
    lines, names = _draw_series(axes, data, fitted, holdout, Fan(mean.times, mean.values, bands))
    patches, levels = band_keys(list(bands), _FORECAST)
    style.legend(figure, lines + patches, names + levels)
    return figure


def _distribution_of(model: Smooth) -> str:
    return model.distribution_name if isinstance(model, Estimated) else "Normal"


def _totals(series: Ts, size: int) -> Ts:
    """Sums over blocks of `size`, the last of which ends with the series."""
    spare = len(series) % size
    if len(series) < size:
        raise bad_call(f"The series is shorter than one total of {size} steps.")
    sums = series.values[spare:].reshape(-1, size).sum(axis=1)
    return Ts(sums, series.time_at(spare), series.frequency / size)


def _draw_series(
    axes: Axes, data: Ts, fitted: Ts, holdout: Ts | None, fan: Fan | None
) -> tuple[list[Any], list[str]]:
    whole = data if holdout is None else data.like(np.append(data.values, holdout.values))
    drawn = {
        "Series": draw_line(axes, whole.times, whole.values),
        "Fitted values": draw_line(
            axes, fitted.times, fitted.values, color=_FITTED, linestyle="--"
        ),
    }
    if fan is not None:
        drawn["Point forecast"] = draw_fan(axes, fan, color=_FORECAST)
        axes.axvline(data.last, color=style.FAINT, linestyle=":")
    axes.ticklabel_format(axis="x", useOffset=False)
    return list(drawn.values()), list(drawn)


def _draw_scatter(
    axes: Axes, model: Smooth, shown: str, against: str, percent: float, lowess: bool
) -> None:
    errors, freedom = model.residuals.values, model.nobs - model.nparam
    centred = errors - np.nanmean(errors)
    with np.errstate(divide="ignore", invalid="ignore"):
        standard = centred / np.sqrt(np.nansum(errors**2) / freedom)
        student = centred / np.sqrt((np.nansum(centred**2) - centred**2) / (freedom - 1))
    y = {
        "Actuals": model.data.values,
        "Standardised Residuals": standard,
        "Studentised Residuals": student,
        "|Residuals|": abs(errors),
        "Residuals^2": errors**2,
        "|Standardised Residuals|": abs(standard),
        "Standardised Residuals^2": standard**2,
    }[shown]
    x = model.data.times if against == "Time" else model.fitted.values
    x, y = x[np.isfinite(x + y)], y[np.isfinite(x + y)]
    axes.plot(x, y, "o", color=style.INK, markersize=3, fillstyle="none")
    if shown == "Actuals":
        axes.axline((x[0], x[0]), slope=1, color=style.FAINT, linestyle="--")
    elif shown.endswith("ised Residuals"):
        for side in (-1, 1):
            bound = side * NormalDist().inv_cdf(0.5 + percent / 200)
            axes.axhline(bound, color=_FORECAST, linestyle="--", linewidth=1)
    if lowess and np.unique(x).size > 3:
        axes.plot(*_local_line(x, y), color=_FITTED)
    axes.set(xlabel=against, ylabel=shown)
    axes.set_title(f"{shown} vs {against}", fontsize=10)


def _local_line(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A guide for the eye: local straight lines through the nearest two thirds of the points."""
    grid, heights = np.linspace(x.min(), x.max(), 40), []
    for at in grid:
        offset = (x - at) / np.ptp(x)
        reach = np.quantile(abs(offset), 2 / 3) * 1.001 + 1e-9
        roots = np.maximum(1 - (abs(offset) / reach) ** 3, 0) ** 1.5
        heights.append(np.linalg.lstsq(np.column_stack([roots, roots * offset]), roots * y)[0][0])
    return grid, np.array(heights)


def _draw_quantiles(axes: Axes, errors: Floats) -> None:
    ordered = np.sort(errors[~np.isnan(errors)])
    expected = scipy.special.ndtri((np.arange(ordered.size) + 0.5) / ordered.size)
    axes.plot(expected, ordered, "o", color=style.INK, markersize=3, fillstyle="none")
    quartiles = np.column_stack(
        [scipy.special.ndtri([0.25, 0.75]), np.quantile(ordered, [0.25, 0.75])]
    )
    axes.axline(*map(tuple, quartiles), color=_FITTED)
    axes.set(xlabel="Theoretical Quantile", ylabel="Actual Quantile")
    axes.set_title("QQ plot of Normal distribution", fontsize=10)


def _draw_correlogram(axes: Axes, model: Smooth, kind: str, power: int, percent: float) -> None:
    errors = Panel.of([model.residuals.values**power])
    lags = int(correlation.last_lags(errors.lengths)[0])
    values = (correlation.acf if kind == "ACF" else correlation.pacf)(errors, lags)[0][-lags:]
    bound = white_noise_bound(model.nobs, percent)
    draw_correlations(axes, np.arange(1, lags + 1), values, bound, model.data.period)
    axes.set(xlabel="Lag", ylabel=kind)
    axes.set_title(f"{kind} of {'Squared ' * (power - 1)}Residuals", fontsize=10)
