"""Lag polynomials on lanes, and the autocovariances of the process that they define."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.arima.kernels.workspace import (
    Factor,
    Order,
    Workspace,
    degrees,
    every,
    factors,
    get,
    put,
)
from pyfable.numerics.jit import hot, inlined
from pyfable.numerics.lanes import Lanes, fma, select


@inlined
def leading_pair(cells: Floats, factor: Factor) -> tuple[Lanes, Lanes]:
    """A factor's first two signed coefficients, to keep in registers. Absent ones are zero."""
    first = factor.sign * get(cells, factor.at) if factor.order > 0 else every(0.0)
    second = factor.sign * get(cells, factor.at + 1) if factor.order > 1 else every(0.0)
    return first, second


@hot
def multiply(cells: Floats, at: int, count: int, factor: Factor) -> None:
    """Apply a factor to a sequence in place, taking what comes before the sequence as zero."""
    if factor.order == 0:
        return
    stride, t = factor.stride, at + count - 1
    if factor.order <= 2:
        near, far = leading_pair(cells, factor)
        reach = factor.order * stride
        while t >= at + reach:
            total = fma(near, get(cells, t - stride), get(cells, t))
            put(cells, t, fma(far, get(cells, t - reach), total))
            t -= 1
    while t >= at + stride:
        total, j, earlier = every(0.0), factor.at, t - stride
        while j < factor.at + factor.order and earlier >= at:
            total = fma(get(cells, j), get(cells, earlier), total)
            j, earlier = j + 1, earlier - stride
        put(cells, t, fma(total, factor.sign, get(cells, t)))
        t -= 1


@hot
def integrate(cells: Floats, at: int, count: int, order: Order) -> None:
    """Multiply a polynomial by the differences."""
    for turn in range(order.d + order.D):
        lag = 1 if turn < order.d else order.period
        for i in range(at + count - 1, at + lag - 1, -1):
            put(cells, i, get(cells, i) - get(cells, i - lag))


@hot
def expand(space: Workspace, order: Order) -> None:
    """Multiply out the AR and the MA polynomials, from lag 0, and pad them with zeros."""
    cells = space.cells
    for at in range(space.ar, space.autocovariances):
        put(cells, at, every(0.0))
    parts, sizes = factors(order), degrees(order)
    for side in range(2):
        at = space.ma if side else space.ar
        put(cells, at, every(1.0))
        multiply(cells, at, parts[side].order + 1, parts[side])
        multiply(cells, at, sizes[side] + 1, parts[side + 2])


@inlined
def lagged_sum(
    cells: Floats, polynomial: int, now: int, known: int, ordinary: Factor, seasonal: Factor
) -> Lanes:
    """Sum coefficient j times the value j before `now`, for the nonzero lags from 1 to `known`."""
    total, done = every(0.0), 1
    for cycle in range(seasonal.order + 1):
        first = cycle * seasonal.stride
        for lag in range(max(first, done), min(first + ordinary.order, known) + 1):
            total = fma(get(cells, polynomial + lag), get(cells, now - lag), total)
        done = first + ordinary.order + 1
    return total


@inlined
def _tanh(x: Lanes) -> Lanes:
    """Lambert's continued fraction at x / 32, then five doublings, as one fraction."""
    small = select(x > 19.0, 19.0, select(x < -19.0, -19.0, x)) * (1 / 32)
    square = small * small
    top = small * fma(fma(fma(square, 36.0, 6930.0), square, 270270.0), square, 2027025.0)
    bottom = fma(fma(fma(square + 630.0, square, 51975.0), square, 945945.0), square, 2027025.0)
    for _ in range(5):
        top, bottom = 2.0 * top * bottom, fma(top, top, bottom * bottom)
    return top / bottom


@hot
def from_unconstrained(cells: Floats, factor: Factor) -> None:
    """Read an AR factor's numbers as atanh of partial autocorrelations (Jones, 1980)."""
    for last in range(factor.at, factor.at + factor.order):
        partial = _tanh(get(cells, last))
        put(cells, last, partial)
        low, high = factor.at, last - 1
        while low <= high:
            x, y = get(cells, low), get(cells, high)
            put(cells, low, x - partial * y)
            put(cells, high, y - partial * x)
            low, high = low + 1, high - 1


@hot
def _ar_autocovariances(space: Workspace, order: Order, lags: int) -> None:
    """Levinson's recursion, down to the reflection coefficients and up again."""
    cells, work, out = space.cells, space.spare, space.autocovariances
    degree = degrees(order)[0]
    for lag in range(1, degree + 1):
        put(cells, work + lag, get(cells, space.ar + lag))
    variance = every(1.0)
    for lag in range(degree, 0, -1):
        reflection = get(cells, work + lag)
        growth = 1.0 / (1.0 - reflection * reflection)
        variance = select(growth > 0.0, variance * growth, np.nan)
        mixed = -reflection * growth
        for i in range(1, lag // 2 + 1):
            x, y = get(cells, work + i), get(cells, work + lag - i)
            put(cells, work + i, fma(mixed, y, growth * x))
            put(cells, work + lag - i, fma(mixed, x, growth * y))
    put(cells, out, variance)
    for lag in range(1, degree + 1):
        reflection = get(cells, work + lag)
        near, far = every(0.0), reflection * variance
        for i in range(lag // 2, 0, -1):
            x, y = get(cells, work + i), get(cells, work + lag - i)
            x, y = fma(reflection, y, x), fma(reflection, x, y)
            put(cells, work + i, x)
            put(cells, work + lag - i, y)
            near = fma(x, get(cells, out + lag - i), near)
            if 2 * i < lag:
                far = fma(y, get(cells, out + i), far)
        put(cells, out + lag, -(near + far))
    ordinary, _, seasonal, _ = factors(order)
    for lag in range(degree + 1, lags + 1):
        put(cells, out + lag, -lagged_sum(cells, space.ar, out + lag, lag, ordinary, seasonal))


@hot
def _through_ma(cells: Floats, source: int, target: int, lags: int, factor: Factor) -> None:
    """Autocovariances after an MA factor: a convolution with the factor's own."""
    for distance in range(factor.order + 1):
        weight = get(cells, factor.at + distance - 1) if distance else every(1.0)
        for j in range(factor.at, factor.at + factor.order - distance):
            weight = fma(get(cells, j), get(cells, j + distance), weight)
        shift = distance * factor.stride
        if distance == 0:
            for lag in range(lags + 1):
                put(cells, target + lag, weight * get(cells, source + lag))
        else:
            for lag in range(lags + 1):
                both = get(cells, source + lag + shift) + get(cells, source + abs(lag - shift))
                put(cells, target + lag, fma(weight, both, get(cells, target + lag)))


@hot
def stationary_start(space: Workspace, order: Order) -> Lanes:
    """The process' variance for unit shocks; NaN if it is not stationary.

    With the state in Harvey's form, this also leaves in `gain` the covariances of the first
    observation with the states after the first, and in `change` those with the next state vector.
    """
    cells, gamma = space.cells, space.autocovariances
    ar, ma, seasonal_ar, seasonal_ma = factors(order)
    ar_degree, ma_degree = degrees(order)
    size = max(ar_degree, ma_degree)
    expand(space, order)
    _ar_autocovariances(space, order, size + ma_degree)
    _through_ma(cells, gamma, space.spare, size + ma.order, seasonal_ma)
    _through_ma(cells, space.spare, gamma, size, ma)
    variance = get(cells, gamma)
    multiply(cells, gamma, size + 1, ar)
    multiply(cells, gamma, size + 1, seasonal_ar)
    for i in range(size):
        gain = get(cells, gamma + i + 1)
        put(cells, space.gain + i, gain)
        put(cells, space.change + i, gain - get(cells, space.ar + i + 1) * variance)
    return variance
