"""The simple moving average as an autoregression with equal weights."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import kernel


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


@kernel
def fit_averages(y: Floats, order: int) -> Floats:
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
