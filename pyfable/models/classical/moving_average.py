"""Centred moving averages, and the classical decomposition that rests on them."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import hot


@hot
def centred_average(y: Floats, order: int, out: Floats) -> None:
    """An even order spans ``order + 1`` points, with half weights at the ends.

    The result is NaN where the window leaves the series or holds a missing value.
    """
    half = order // 2
    end_weight = 1.0 if order % 2 else 0.5
    for t in range(y.size):
        out[t] = np.nan
        if half <= t < y.size - half:
            total = end_weight * (y[t - half] + y[t + half]) if half else y[t]
            for i in range(t - half + 1, t + half):
                total += y[i]
            out[t] = total / order


@hot
def seasonal_figure(y: Floats, trend: Floats, multiplicative: bool, figure: Floats) -> None:
    """Each season's mean departure from the trend, centred on zero, or on one for ratios.

    The period is ``figure.size``, and ``figure[0]`` is the season of ``y[0]``.
    """
    period, centre = figure.size, 0.0
    for season in range(period):
        total, count = 0.0, 0
        for t in range(season, y.size, period):
            departure = y[t] / trend[t] if multiplicative else y[t] - trend[t]
            if not np.isnan(departure):
                total, count = total + departure, count + 1
        figure[season] = total / count
        centre += figure[season] / period
    for season in range(period):
        figure[season] = figure[season] / centre if multiplicative else figure[season] - centre
