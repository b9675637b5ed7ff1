"""R's base plots of series, drawn with matplotlib."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from pyfable.classic.arguments import match_arg
from pyfable.classic.calls import name_of
from pyfable.classic.series import Series, Ts, as_ts, has_times
from pyfable.classic.stats.time_tools import ts_union
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, listing, one_of, whole_number
from pyfable.plot import style
from pyfable.plot.pens import Colour, colour_of, dash_of, with_r_names
from pyfable.plot.series import draw_line

Limits = tuple[float, float] | None

# R's commonest point shapes.
_SHAPES = dict(enumerate("so^+xDv")) | dict(enumerate("so^Doo", 15))
FRAME = ("main", "xlab", "ylab", "xlim", "ylim")


def pen_of(
    type: str = "l",
    col: Colour = style.INK,
    lty: str | int = 1,
    lwd: float = 1,
    pch: int = 1,
    alpha: float | None = None,
    **unknown: Any,
) -> dict[str, Any]:
    """matplotlib's keywords for R's graphical parameters."""
    if unknown:
        raise bad_call(
            f"This plot has no parameter `{min(unknown)}`.",
            "change anything else on the matplotlib figure that it returns.",
        )
    one_of("type", type, tuple("lpbosh"))
    dash = dash_of(lty)
    pen = {
        "color": colour_of(col),
        "linewidth": 1.1 * lwd,
        "alpha": alpha,
        "linestyle": "" if type in "ph" else dash,
    }
    if type in "pbo":
        pen |= {"marker": _SHAPES[one_of("pch", pch, _SHAPES)], "markersize": 4, "markevery": None}
        pen["fillstyle"] = "none" if pch < 15 else "full"
    return pen | ({"drawstyle": "steps-post"} if type == "s" else {})


def draw_values(axes: "Axes", times: Floats, values: Floats, **options: Any) -> Any:
    pen = pen_of(**options)
    if options.get("type") == "h":
        return axes.vlines(times, 0, values, colors=pen["color"], linewidth=pen["linewidth"])
    return draw_line(axes, _whole_if_possible(times), values, **pen)


def _whole_if_possible(times: Floats) -> np.ndarray:
    whole = np.all(np.abs(times) < 2**53) and not np.any(times % 1)
    return times.astype(np.int64) if whole else times


def label_frame(
    axes: Sequence["Axes"],
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    xlim: Limits = None,
    ylim: Limits = None,
) -> "Figure":
    figure: Any = axes[0].figure
    style.title(figure, main)
    axes[-1].set_xlabel(style.plain(xlab or ""))
    for panel in axes:
        if ylab is not None:
            panel.set_ylabel(style.plain(ylab))
        panel.ticklabel_format(axis="x", useOffset=False)
        if xlim is not None:
            panel.set_xlim(xlim)
        if ylim is not None:
            panel.set_ylim(ylim)
    return figure


def canvas(
    options: Mapping[str, Any], count: int = 1, height: float = 1.6, **defaults: Any
) -> tuple["Figure", list["Axes"]]:
    """Stacked panels, titled and bounded by the caller's `options` or else by `defaults`."""
    if unknown := set(options).difference(FRAME):
        raise bad_call(
            f"This plot has no parameter `{min(unknown)}`; it takes {listing(FRAME)}.",
            "change anything else on its matplotlib figure.",
        )
    _, panels = style.panels(count, 1, height, sharex=True)
    return label_frame(panels, **{**defaults, **options}), panels


def take_frame(options: dict[str, Any], **defaults: str) -> dict[str, Any]:
    """Move the parameters of the frame out of `options`, and check the pen that is left."""
    frame = defaults | {name: options.pop(name) for name in FRAME if name in options}
    pen_of(**_nth(options, 0))
    return frame


def _coordinates(x: Series, y: "Series | None") -> tuple[Floats, Ts]:
    values = as_ts(x if y is None else y, multiple=y is None)
    times = values.times if y is None else as_ts(x).values
    if len(times) != len(values):
        raise bad_call(f"`x` has {len(times)} values, but `y` has {len(values)}.")
    return times, values


def _columns(series: Ts) -> dict[str, Ts]:
    return {name: series[name] for name in series.names} if series.names else {"": series}


def plot_values(
    x: Series, y: "Series | None" = None, plot_type: str = "multiple", **options: Any
) -> "Figure":
    """A series as a line, plain values as points, or `y` against `x`."""
    times, series = _coordinates(x, y)
    if match_arg("plot_type", plot_type, ("multiple", "single")) == "multiple" and series.names:
        return plot_panels(_columns(series), **options)
    timed = y is None and has_times(x, series)
    options.setdefault("type", "l" if timed else "p")
    xlab = name_of(x, "x") if y is not None else "Time" if timed else "Index"
    frame = take_frame(options, xlab=xlab, ylab=name_of(x if y is None else y, ""))
    figure, (axes,) = style.panels(1)
    drawn = _draw_columns(axes, times, series, options)
    if series.names:
        style.legend(figure, drawn, series.names)
    return label_frame([axes], **frame)


def ts_plot(*series: Series, **options: Any) -> "Figure":
    """Several series in one panel. R equivalent: ``stats::ts.plot``.

    >>> figure = ts_plot(Ts([1, 3, 2]), Ts([2, 2], first=3), lty=[1, 2])
    """
    together = as_ts(series[0], multiple=True) if len(series) == 1 else ts_union(*series)
    return plot_values(together, plot_type="single", **{"type": "l", **options})


def _draw_columns(axes: "Axes", times: Floats, series: Ts, options: Mapping[str, Any]) -> list[Any]:
    drawn = []
    for number, column in enumerate(_columns(series).values()):
        own = {"col": style.line_style(number)["color"]} if series.names else {}
        drawn.append(draw_values(axes, times, column.values, **own | _nth(options, number)))
    return drawn


def _nth(options: Mapping[str, Any], number: int) -> dict[str, Any]:
    """One line's parameters. Those that are lists have a value per line, and are recycled."""
    listed = {k: v for k, v in options.items() if isinstance(v, list | tuple | range) and v}
    return {**options, **{name: values[number % len(values)] for name, values in listed.items()}}


def latest_axes() -> "Axes":
    if not plt.get_fignums() or not plt.gcf().axes:
        raise bad_call("There is no plot to add to.", "call `plot()` first, in the same cell.")
    return plt.gca()


def add_values(x: Series, y: "Series | None" = None, **options: Any) -> "Figure":
    axes = latest_axes()
    _draw_columns(axes, *_coordinates(x, y), with_r_names(options))
    figure: Any = axes.figure
    return figure


def points(x: Series, y: "Series | None" = None, **options: Any) -> "Figure":
    """Add points to the latest plot. R equivalent: ``graphics::points``."""
    return add_values(x, y, **{"type": "p", **options})


def abline(
    a: float | None = None,
    b: float | None = None,
    h: ArrayLike = (),
    v: ArrayLike = (),
    **options: Any,
) -> "Figure":
    """Add the line ``a + b * x`` to the latest plot, or lines at heights `h` and times `v`.

    R equivalent: ``graphics::abline``.
    """
    axes, pen = latest_axes(), pen_of(**with_r_names(options))
    if a is not None and b is not None:
        middle = float(np.mean(axes.get_xlim()))
        axes.axline((middle, a + b * middle), slope=b, **pen)
    elif a is not None or b is not None:
        raise bad_call(
            "A sloping line needs both `a` and `b`.", "for a model, use `lines(fitted(fit))`."
        )
    for height in np.ravel(h):
        axes.axhline(height, **pen)
    for time in np.ravel(v):
        axes.axvline(time, **pen)
    figure: Any = axes.figure
    return figure


def legend(x: str, legend: Sequence[str], **options: Any) -> "Figure":
    """Add a legend at a place such as "topleft". `col`, `lty` and `lwd` take a value per entry.

    R equivalent: ``graphics::legend``.
    """
    rows = {"top": "upper", "": "center", "bottom": "lower"}
    places = {
        row + column or "center": f"{name} {column or 'center'}".replace("center center", "center")
        for row, name in rows.items()
        for column in ("left", "", "right")
    }
    axes = latest_axes()
    labels = [legend] if isinstance(legend, str) else legend
    pens = [pen_of(**_nth(options, number)) for number in range(len(labels))]
    place: Any = places[one_of("x", x, places)]
    handles = [Line2D([], [], **pen) for pen in pens]
    axes.legend(handles, [style.plain(label) for label in labels], loc=place, frameon=False)
    figure: Any = axes.figure
    return figure


def plot_panels(series: Mapping[str, Ts], **options: Any) -> "Figure":
    """Series above one another, on a shared time axis."""
    frame = take_frame(options, xlab="Time")
    _, panels = style.panels(whole_number("panels", len(series), most=24), 1, 1.5, sharex=True)
    for number, (axes, (name, one)) in enumerate(zip(panels, series.items(), strict=True)):
        draw_values(axes, one.times, one.values, **_nth(options, number))
        axes.set_ylabel(style.plain(name))
    return label_frame(panels, **frame)
