"""The simple moving average as an autoregression with equal weights."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import kernel, routine

ROUNDING = 1e-14


@kernel
def carry_on(history: Floats, order: int, stride: int, values: Floats) -> None:
    """Turn errors (steps, paths) into values, each the mean of those before plus its error.

    Path ``i`` continues ``history[i * stride:][:order]``.
    """
    steps, paths = values.shape
    for path in range(paths):
        known, total = history[path * stride :], 0.0
        for step in range(steps):
            # A fresh sum now and then keeps rounding from building up.
            if step % order == 0:
                total = 0.0
                for lag in range(order):
                    total += known[lag] if step == 0 else values[step - order + lag, path]
            values[step, path] += total / order
            total += values[step, path] - (
                known[step] if step < order else values[step - order, path]
            )


@routine
def _fit_averages(y: Floats, order: int) -> Floats:
    """One-step fitted values. Those at the start rest on backcasts."""
    reverse, backcasts, fitted = np.zeros(order), np.zeros((order, 1)), np.zeros(y.size)
    for t in range(order):
        reverse[t] = y[order - 1 - t]
    carry_on(reverse, order, order, backcasts)
    total = 0.0
    for t in range(y.size):
        if t < order or t % order == 0:
            total = 0.0
            for lag in range(1, order + 1):
                # smooth keeps each lag in a ring of that length, so backcasting leaves there the
                # earliest values that it reaches.
                total += y[t - lag] if lag <= t else backcasts[order - 1 - (t + order) % lag, 0]
        else:
            total += y[t - 1] - y[t - 1 - order]
        fitted[t] = total / order
    return fitted


@kernel
def fit_each(values: Floats, offsets: Ints, orders: Ints) -> Floats:
    """Fitted values; NaN for a series whose order is zero."""
    fitted = np.full(values.size, np.nan)
    for i in range(orders.size):
        if orders[i]:
            own = _fit_averages(values[offsets[i] : offsets[i + 1]], orders[i])
            for t in range(own.size):
                fitted[offsets[i] + t] = own[t]
    return fitted


@routine
def _loss(y: Floats, order: int, losses: Floats) -> float:
    """The mean squared error of an order, which is noted in `losses`."""
    if np.isnan(losses[order]):
        fitted, squares, magnitude = _fit_averages(y, order), 0.0, 0.0
        for t in range(y.size):
            squares = squares + (y[t] - fitted[t]) ** 2
            magnitude = max(magnitude, abs(y[t]))
        # Perfect fits tie at the level of rounding, so that the lowest order wins.
        losses[order] = max(squares / y.size, (ROUNDING * (magnitude or 1.0)) ** 2)
    return losses[order]


@kernel
def try_orders(
    values: Floats, offsets: Ints, least: int, most: int, bisects: bool, period: int, losses: Floats
) -> None:
    """Fill ``losses[i, order]``, which starts as NaN, for the orders that each series tries.

    Bisection keeps the half of the range whose end is better, and tries the period too.
    """
    for i in range(offsets.size - 1):
        y = values[offsets[i] : offsets[i + 1]]
        low, high = least, min(most, y.size)
        if y.size < 2 or not bisects:
            for order in range(low, high + 1 if y.size >= 2 else 0):
                _loss(y, order, losses[i])
            continue
        while True:
            middle = (low + high) // 2
            _loss(y, middle, losses[i])
            if _loss(y, low, losses[i]) <= _loss(y, high, losses[i]):
                high = middle
            else:
                low = middle
            if high - low < 2:
                break
        if period <= y.size:
            _loss(y, period, losses[i])


@kernel
def continue_each(
    values: Floats, offsets: Ints, orders: Ints, skipped: Ints, innovations: Floats, extra: Floats
) -> Floats:
    """Paths from innovations. The `extra` ones cross the periods that were `skipped`."""
    paths = np.full(innovations.shape, np.nan)
    steps, count = innovations.shape[1:]
    for i in range(orders.size):
        if not orders[i]:
            continue
        errors = np.empty((skipped[i] + steps, count))
        for t in range(len(errors)):
            for path in range(count):
                step = t - skipped[i]
                errors[t, path] = extra[i, t, path] if step < 0 else innovations[i, step, path]
        carry_on(values[offsets[i + 1] - orders[i] : offsets[i + 1]], orders[i], 0, errors)
        for step in range(steps):
            for path in range(count):
                paths[i, step, path] = errors[skipped[i] + step, path]
    return paths
