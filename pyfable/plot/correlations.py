"""Correlograms, and the other panels of a look at residuals."""

from __future__ import annotations

from numbers import Real
from statistics import NormalDist

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call
from pyfable.plot.style import INK, PALETTE, dress, new_figure

MAX_BINS = 200


def white_noise_bound(observations: int, level: float | None) -> float | None:
    """What the correlations of white noise stay within, `level` percent of the time."""
    if level is None:
        return None
    if not (isinstance(level, Real) and 0 < level < 100):
        raise bad_call(f"The level of the bounds must be between 0% and 100%, not {level!r}%.")
    return NormalDist().inv_cdf(0.5 + level / 200) / np.sqrt(max(observations, 1))


def draw_correlations(
    axes: Axes, lags: np.ndarray, values: Floats, bound: float | None, period: float = 1
) -> None:
    """A spike at each lag, between dashed bounds. Ticks fall on whole cycles if there are some."""
    axes.vlines(lags, 0, values, color=INK, linewidth=min(1.6, max(150 / max(lags.size, 1), 0.4)))
    axes.axhline(0, color=INK, linewidth=0.8)
    for height in (-bound, bound) if bound else ():
        axes.axhline(height, color=PALETTE[0], linestyle="--", linewidth=1)
    span = np.ptp(lags) + 1 if lags.size else 0
    if period > 1 and span >= period:
        step = period / 2 if span <= 3 * period and period % 2 == 0 else period
        axes.xaxis.set_major_locator(ticker.MultipleLocator(step * np.ceil(span / step / 12)))
    elif np.all(lags % 1 == 0):
        axes.xaxis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def draw_histogram(
    axes: Axes, values: Floats, *, normal: bool = False, bins: int | None = None
) -> float:
    """Counts, and optionally the normal curve that fits them. Returns the width of a bin.

    The bins are by default Freedman and Diaconis's.
    """
    values = values[np.isfinite(values)]
    if not values.size:
        return np.nan
    width = 2 * np.subtract(*np.quantile(values, [0.75, 0.25])) / values.size ** (1 / 3)
    if bins is None:
        bins = int(np.clip(np.ceil(np.ptp(values) / width), 1, MAX_BINS)) if width else 10
    outline = 0.4 if bins <= 50 else 0  # it would wash out narrow bars
    edges = axes.hist(values, bins, color="#8c8c8c", edgecolor="white", linewidth=outline)[1]
    if normal and np.ptp(values):
        mean, sd = values.mean(), values.std(ddof=1)
        x = np.linspace(min(edges[0], mean - 3 * sd), max(edges[-1], mean + 3 * sd), 200)
        height = values.size * (edges[1] - edges[0]) / (sd * np.sqrt(2 * np.pi))
        axes.plot(x, height * np.exp(-(((x - mean) / sd) ** 2) / 2), color=PALETTE[1])
    return float(edges[1] - edges[0])


def three_panels() -> tuple[Figure, list[Axes]]:
    """A wide panel for the series, above two for what is said of it."""
    figure = new_figure(9, 6)
    grid = figure.subplot_mosaic("AA;BC")
    return figure, [dress(grid[name]) for name in "ABC"]
