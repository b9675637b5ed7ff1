"""The Kalman filter of the undifferenced series, for gaps, residuals and forecasts.

Differences are part of the AR polynomial, and the state is in Harvey's form, whose first element
is the observation. With shift S, covariance P, F = P[0, 0], c = S P[:, 0] and g = c + phi F:

    P <- S P S' + theta theta' - c c' / F,  plus g g' / F if the observation is missing.

P is kept as the rows of its lower triangle.
"""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.arima.kernels.likelihood import empty_tally, objective_of, tallied
from pyfable.models.arima.kernels.polynomials import integrate, stationary_start
from pyfable.models.arima.kernels.workspace import (
    Order,
    Workspace,
    degrees,
    every,
    get,
    lost_rows,
    put,
)
from pyfable.numerics.jit import hot, inlined
from pyfable.numerics.lanes import Lanes, bits, fma, lane, select

# R's prior variance for the values before a differenced series starts, relative to the shocks'.
KAPPA = 1e6
_UNCHANGED = 1e-14


@inlined
def state_count(order: Order) -> int:
    ar_degree, ma_degree = degrees(order)
    return max(ar_degree + lost_rows(order), ma_degree + 1)


@inlined
def _row(space: Workspace, i: int) -> int:
    return space.covariance + i * (i + 1) // 2


@hot
def _start(space: Workspace, order: Order) -> None:
    """Set the first state's mean and covariance, and put the differences into `ar`."""
    cells, gain, change = space.cells, space.gain, space.change
    ar_degree, ma_degree = degrees(order)
    size, lost = state_count(order), lost_rows(order)
    precision = 1.0 / stationary_start(space, order)
    for i in range(max(ar_degree, ma_degree), size):
        put(cells, gain + i, every(0.0))
        put(cells, change + i, every(0.0))
    for i in range(size + 1):
        put(cells, space.state + i, every(0.0))
        put(cells, _row(space, size) + i, every(0.0))
    # The stationary covariance is the one that a missing observation leaves as it is.
    for i in range(size - 1, -1, -1):
        row = _row(space, i)
        below = _row(space, i + 1) + 1
        theta = get(cells, space.ma + i)
        g = get(cells, change + i) * precision
        c = -get(cells, gain + i) * precision
        for j in range(i + 1):
            total = fma(theta, get(cells, space.ma + j), get(cells, below + j))
            total = fma(g, get(cells, change + j), fma(c, get(cells, gain + j), total))
            put(cells, row + j, total)
    # Conditional least squares may choose an AR part that has no stationary covariance.
    for i in range(size):
        for j in range(i + 1):
            at = _row(space, i) + j
            put(cells, at, select(precision > 0.0, get(cells, at), KAPPA * (i == j)))

    # The value `back` periods before the start enters the state as the AR polynomial times the
    # differencing coefficients from lag `back` on. Each such vector extends the one before.
    delta, loading = space.autocovariances, space.spare
    for i in range(size + 1):
        put(cells, delta + i, every(i == 0))
        put(cells, loading + i, every(0.0))
    integrate(cells, delta, lost + 1, order)
    for back in range(lost, 0, -1):
        reach, weight = ar_degree + lost - back + 1, get(cells, delta + back)
        for i in range(reach - 1, -1, -1):
            earlier = get(cells, loading + i - 1) if i else every(0.0)
            put(cells, loading + i, fma(weight, get(cells, space.ar + i), earlier))
        for i in range(reach):
            row, scaled = _row(space, i), KAPPA * get(cells, loading + i)
            for j in range(i + 1):
                put(cells, row + j, fma(scaled, get(cells, loading + j), get(cells, row + j)))
    integrate(cells, space.ar, ar_degree + lost + 1, order)


@hot
def _predict_covariance(space: Workspace, size: int, variance: Lanes, missing: bool) -> None:
    cells, gain, change = space.cells, space.gain, space.change
    precision = 1.0 / variance
    for i in range(size):
        row, below = _row(space, i), _row(space, i + 1) + 1
        theta, c = get(cells, space.ma + i), -get(cells, gain + i) * precision
        for j in range(i + 1):
            total = fma(theta, get(cells, space.ma + j), get(cells, below + j))
            put(cells, row + j, fma(c, get(cells, gain + j), total))
        if missing:
            g = get(cells, gain + i) - get(cells, space.ar + i + 1) * variance
            put(cells, change + i, g)
            g = g * precision
            for j in range(i + 1):
                put(cells, row + j, fma(g, get(cells, change + j), get(cells, row + j)))


@hot
def kalman_filter(space: Workspace, order: Order, rows: int, history: Floats) -> Lanes:
    """Filter the workspace's `errors`, and return the exact objective.

    If `history` has rows, each receives the first lane's prediction, F and as much of c as fits.
    """
    cells, state, gain = space.cells, space.state, space.gain
    states, uncertain = state_count(order), degrees(order)[1] + 1
    _start(space, order)
    tally, size, steady_for = empty_tally(), states, 0
    for t in range(rows):
        value, variance = get(cells, space.errors + t), get(cells, space.covariance)
        missing, predicted = np.isnan(lane(value, 0)), get(cells, state)
        if missing:
            size, steady_for = states, 0
        if steady_for <= states:
            for i in range(size):
                put(cells, gain + i, get(cells, _row(space, i + 1)))
            _predict_covariance(space, size, variance, missing)
            moved = abs(get(cells, space.covariance) - variance) > _UNCHANGED * variance
            steady_for = 0 if missing or bits(moved) else steady_for + 1
        if history.shape[0] > 0:
            history[t, 0], history[t, 1] = lane(predicted, 0), lane(variance, 0)
            for i in range(history.shape[1] - 2):
                history[t, i + 2] = lane(get(cells, gain + i), 0) if i < size else 0.0

        value = predicted if missing else value
        step = (value - predicted) / variance
        tally = tallied(
            tally, (value - predicted) * step, every(np.inf) if missing else variance, t
        )
        for i in range(states):
            shifted = fma(-get(cells, space.ar + i + 1), value, get(cells, state + i + 1))
            put(cells, state + i, fma(get(cells, gain + i), step, shifted))
        # Each observation in a run makes one more of the purely autoregressive states known.
        if not missing and size > uncertain:
            size -= 1
            put(cells, gain + size, every(0.0))
            for j in range(size + 1):
                put(cells, _row(space, size) + j, every(0.0))
    return objective_of(tally)
