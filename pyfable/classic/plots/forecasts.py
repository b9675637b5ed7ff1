"""Plots of forecasts, and of the predictions of `HoltWinters`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.forecasting.arima.model import ArimaModel
from pyfable.classic.forecasts import Forecast
from pyfable.classic.plots.series import (
    draw_values,
    label_frame,
    latest_axes,
    pen_of,
    take_frame,
)
from pyfable.classic.series import Ts, as_ts
from pyfable.core.errors import warn, whole_number
from pyfable.plot import style
from pyfable.plot.pens import Colour, colour_of
from pyfable.plot.roots import plot_roots
from pyfable.plot.series import Fan, band_keys, draw_fan

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@checks_switches
def plot_forecast(
    forecast: Forecast,
    include: int | None = None,
    PI: bool = True,
    fcol: Colour = style.PALETTE[0],
    flty: str | int = 1,
    flwd: float = 1.5,
    **options: Any,
) -> Figure:
    frame = take_frame(options, main=f"Forecasts from {forecast.method}")
    past, pen = forecast.x, pen_of("l", fcol, flty, flwd)
    hidden = 0 if include is None else max(len(past) - whole_number("include", include, 0), 0)
    bands = forecast.bands() if PI else {}
    figure, (axes,) = style.panels(1)
    draw_values(axes, past.times[hidden:], past.values[hidden:], **options)
    draw_fan(axes, Fan(forecast.mean.times, forecast.mean.values, bands), **pen)
    if len(bands) <= 5:
        style.legend(figure, *band_keys(list(bands), pen["color"]))
    return label_frame([axes], **frame)


@checks_switches
def add_forecast(forecast: Forecast, PI: bool = True, **options: Any) -> Figure:
    axes = latest_axes()
    pen = pen_of(**{"col": style.PALETTE[0], "lwd": 1.4, **options})
    bands = forecast.bands() if PI else {}
    draw_fan(axes, Fan(forecast.mean.times, forecast.mean.values, bands), **pen)
    figure: Any = axes.figure
    return figure


@checks_switches
def plot_filtering(
    x: Ts,
    fitted: Ts,
    predicted: Ts | None,
    intervals: bool = True,
    separator: bool = True,
    col_predicted: Colour = style.PALETTE[1],
    **options: Any,
) -> Figure:
    """Data with their fitted values, and the columns fit, upr and lwr of a prediction."""
    frame = take_frame(
        options, main="Holt-Winters filtering", xlab="Time", ylab="Observed / Fitted"
    )
    ahead = None if predicted is None else as_ts(predicted, multiple=True)
    figure, (axes,) = style.panels(1)
    drawn = [
        draw_values(axes, x.times, x.values, **options),
        draw_values(axes, fitted.times, fitted.values, col=col_predicted),
    ]
    if ahead is not None:
        mean, *bounds = ahead.values.reshape(len(ahead), -1).T
        bands = {95.0: (bounds[1], bounds[0])} if intervals and len(bounds) == 2 else {}
        draw_fan(axes, Fan(ahead.times, mean, bands), color=colour_of(col_predicted))
        if separator:
            axes.axvline(x.last, **pen_of(lty="dotted"))
    style.legend(figure, drawn, ["observed", "fitted"])
    return label_frame([axes], **frame)


def plot_inverse_roots(model: ArimaModel, type: str) -> Figure:
    type = match_arg("type", type, ("both", "ar", "ma"))
    every = model.engine.inverse_roots(0)
    wanted = {kind: roots for kind, roots in every.items() if type in ("both", kind.lower())}
    if not any(roots.size for roots in wanted.values()):
        warn("The model has no such roots to plot.")
    return plot_roots({model.method: wanted})
