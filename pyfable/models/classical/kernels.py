"""The classical decomposition of every series of a panel."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.status import NOT_ESTIMABLE, NOT_POSITIVE, OK
from pyfable.models.classical.moving_average import centred_average, seasonal_figure
from pyfable.numerics.jit import kernel


@kernel
def decompose_classically(
    values: Floats, offsets: Ints, period: int, multiplicative: bool, status: Ints, out: Floats
) -> None:
    """Fill rows of trend, season, remainder and adjusted values, for series whose status is OK."""
    figure = np.empty(period)
    for i in range(status.size):
        if status[i] != OK:
            continue
        start, stop = offsets[i], offsets[i + 1]
        y, trend = values[start:stop], out[0, start:stop]
        centred_average(y, period, trend)
        seasonal_figure(y, trend, multiplicative, figure)
        for effect in figure:
            if not np.isfinite(effect) or (multiplicative and effect == 0):
                status[i] = NOT_ESTIMABLE
        for t in range(y.size):
            effect = figure[t % period]
            adjusted = y[t] / effect if multiplicative else y[t] - effect
            out[1, start + t], out[3, start + t] = effect, adjusted
            out[2, start + t] = adjusted / trend[t] if multiplicative else adjusted - trend[t]
            if multiplicative and y[t] <= 0 and status[i] != OK:
                status[i] = NOT_POSITIVE
        for t in range(start if status[i] != OK else stop, stop):
            out[0, t] = out[1, t] = out[2, t] = out[3, t] = np.nan


@kernel
def figure_around(y: Floats, trend: Floats, period: int, multiplicative: bool) -> Floats:
    figure = np.empty(period)
    seasonal_figure(y, trend, multiplicative, figure)
    return figure
