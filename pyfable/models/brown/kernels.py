"""Estimating Brown's double smoothing: Holt's method, with one weight a for both components.

    level[t] = level[t-1] + slope[t-1] + a (2 - a) e[t]
    slope[t] = slope[t-1] + a^2 e[t]

Errors are linear in the initial states, so least squares gives those for each weight.
"""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import hot, kernel
from pyfable.numerics.optim import brent

LEAST, MOST = 1e-4, 0.9999
GRID = 10  # the sum of squares can have several minima
NEGLIGIBLE = 1e-100


@hot
def _best_start(y: Floats, weight: float) -> tuple[float, float, float]:
    """The least sum of squared errors, and the initial level and slope that give it."""
    alpha, beta = weight * (2 - weight), weight * weight
    # Starting on the line through the ends keeps the errors small, and so their sums exact.
    rough = (y[-1] - y[0]) / (y.size - 1)
    level, slope = y[0] - rough, rough
    # How the states depend on the initial level (u) and on the initial slope (v).
    u, du, v, dv = 1.0, 0.0, 0.0, 1.0
    ee = eu = ev = uu = uv = vv = 0.0
    for value in y:
        level, u, v = level + slope, u + du, v + dv
        if np.isnan(value):
            continue
        e = value - level
        ee, eu, ev = ee + e * e, eu + e * u, ev + e * v
        uu, uv, vv = uu + u * u, uv + u * v, vv + v * v
        level, slope = level + alpha * e, slope + beta * e
        u, du, v, dv = u - alpha * u, du - beta * u, v - alpha * v, dv - beta * v
        if abs(u) + abs(du) + abs(v) + abs(dv) < NEGLIGIBLE:  # denormal numbers are slow
            u = du = v = dv = 0.0
    for_slope = (ev - uv / uu * eu) / (vv - uv / uu * uv)
    for_level = (eu - uv * for_slope) / uu
    return ee - for_level * eu - for_slope * ev, y[0] - rough + for_level, rough + for_slope


@kernel
def estimate(values: Floats, starts: Ints, stops: Ints, estimates: Floats) -> None:
    """Fill in each series' weight, if it is NaN, then its initial level and slope."""
    search = np.empty(brent.STATE_SIZE)
    for i in range(starts.size):
        y, weight = values[starts[i] : stops[i]], estimates[i, 0]
        if y.size < 2:
            continue
        if np.isnan(weight):
            lowest, step = np.inf, (MOST - LEAST) / GRID
            for k in range(GRID + 1):
                squares = _best_start(y, LEAST + k * step)[0]
                if squares < lowest:
                    lowest, weight = squares, LEAST + k * step
            brent.begin(search, max(weight - step, LEAST), min(weight + step, MOST), 1e-7)
            while brent.advance(search, _best_start(y, brent.trial(search))[0]):
                pass
            weight = brent.best(search) if brent.lowest(search) < lowest else weight
        estimates[i, 0] = weight
        _, estimates[i, 1], estimates[i, 2] = _best_start(y, weight)
