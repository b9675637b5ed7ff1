"""The objectives for a differenced series: conditional sum of squares, and exact likelihood.

Both are ``(log(sigma2) + mean(log(F))) / 2``, where ``sigma2 * F[t]`` is the variance of the
one-step error and F is 1 under conditioning. They read the coefficients from the workspace, and
overwrite its `errors`, the differenced regression errors.
"""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.arima.kernels.gaps import clear_gaps, explained_by_gaps, follow_gaps
from pyfable.models.arima.kernels.polynomials import (
    expand,
    lagged_sum,
    leading_pair,
    multiply,
    stationary_start,
)
from pyfable.models.arima.kernels.workspace import (
    Order,
    Workspace,
    arma_count,
    degrees,
    every,
    factors,
    get,
    lost_rows,
    put,
)
from pyfable.numerics.jit import hot, inlined
from pyfable.numerics.lanes import Lanes, bits, fma, lane, log, select

# As in R, an observation whose relative variance F reaches this only starts the filter.
DIFFUSE = 1e4
# So many values of F can be multiplied without overflow.
_ROWS_PER_LOG = 64
_NEGLIGIBLE = 1e-9

# Sums of squared standardised errors and of log(F), the product of Fs not yet logged, the count.
Tally = tuple[Lanes, Lanes, Lanes, Lanes]


@inlined
def empty_tally() -> Tally:
    return every(0.0), every(0.0), every(1.0), every(0.0)


@inlined
def tallied(tally: Tally, square: Lanes, variance: Lanes, row: int) -> Tally:
    squares, logs, product, count = tally
    if row % _ROWS_PER_LOG == _ROWS_PER_LOG - 1:
        logs, product = logs + log(product), every(1.0)
    diffuse = variance >= DIFFUSE
    product = product * select(diffuse, 1.0, select(variance > 0.0, variance, np.nan))
    return squares + select(diffuse, 0.0, square), logs, product, count + select(diffuse, 0.0, 1.0)


@inlined
def objective_of(tally: Tally) -> Lanes:
    squares, logs, product, count = tally
    value = 0.5 * (log(squares / count) + (logs + log(product)) / count)
    return select(squares > 0.0, value, np.nan)


@hot
def regression_errors(space: Workspace, order: Order, table: Floats) -> None:
    """Subtract the regression from the first row of a table whose other rows are regressors."""
    cells, count = space.cells, table.shape[1]
    slopes = arma_count(order) - 1
    if table.shape[0] % 2:
        for t in range(count):
            put(cells, space.errors + t, every(table[0, t]))
    else:
        slope = -get(cells, slopes + 1)
        for t in range(count):
            put(cells, space.errors + t, fma(slope, table[1, t], table[0, t]))
    for row in range(2 - table.shape[0] % 2, table.shape[0], 2):
        slope = -get(cells, slopes + row)
        next_slope = -get(cells, slopes + row + 1)
        for t in range(count):
            error = fma(slope, table[row, t], get(cells, space.errors + t))
            put(cells, space.errors + t, fma(next_slope, table[row + 1, t], error))


@hot
def conditional(space: Workspace, order: Order, first: int, stop: int) -> Lanes:
    """The objective with shocks before row `first` taken as zero. `errors` become the shocks."""
    cells, lost = space.cells, lost_rows(order)
    ar, ma, seasonal_ar, seasonal_ma = factors(order)
    multiply(cells, space.errors + lost, stop - lost, seasonal_ar)
    multiply(cells, space.errors + lost, stop - lost, ar)
    start, end = space.errors + first, space.errors + stop
    for cycle in range(start + order.period, end if order.Q else 0, order.period):
        for j in range(order.Q):
            lag, weight = (j + 1) * order.period, -get(cells, seasonal_ma.at + j)
            if cycle - lag >= start:
                for t in range(cycle, min(cycle + order.period, end)):
                    put(cells, t, fma(weight, get(cells, t - lag), get(cells, t)))

    near, far = leading_pair(cells, ma)
    last = before = squares = every(0.0)
    for t in range(start, end):
        shock = get(cells, t)
        if ma.order > 2:
            for lag in range(min(ma.order, t - start), 2, -1):
                shock = fma(-get(cells, ma.at + lag - 1), get(cells, t - lag), shock)
        last, before = fma(-near, last, fma(-far, before, shock)), last
        put(cells, t, last)
        squares = fma(last, last, squares)
    return objective_of((squares, every(0.0), every(1.0), every(stop - first)))


@hot
def conditional_with_gaps(
    space: Workspace, order: Order, first: int, stop: int, as_r: bool
) -> Lanes:
    """The same, where a missing value takes its forecast and has no shock. It fills `shocks`.

    R's sum leaves out each shock that rests on a missing value: with an MA term, all later ones.
    """
    cells = space.cells
    ar, ma, seasonal_ar, seasonal_ma = factors(order)
    expand(space, order)
    squares, count, sound_from = every(0.0), 0.0, first
    ar_degree, ma_degree = degrees(order)
    for t in range(lost_rows(order), stop):
        value = get(cells, space.errors + t)
        shock = every(0.0)
        expected = every(0.0)
        if t >= first:
            expected = lagged_sum(cells, space.ma, space.shocks + t, t - first, ma, seasonal_ma)
            expected -= lagged_sum(cells, space.ar, space.errors + t, t, ar, seasonal_ar)
        if np.isnan(lane(value, 0)):
            put(cells, space.errors + t, expected)
            if as_r:
                sound_from = stop if ma_degree else max(first, t + ar_degree + 1)
        elif t >= sound_from:
            shock, count = value - expected, count + 1
        put(cells, space.shocks + t, shock)
        squares = fma(shock, shock, squares)
    return objective_of((squares, every(0.0), every(1.0), every(count)))


@hot
def exact(space: Workspace, order: Order, stop: int, gaps: Ints) -> Lanes:
    """The likelihood of a complete series, by Chandrasekhar's recursions (Morf et al., 1974).

    A step of the Kalman filter changes the state's covariance by ``-L L' / F`` for a vector L,
    here `change`, so it costs one pass over the state. With shift S, error v and k = L[0] / F:

        state <- S state + G v / F      G <- G - k S L      L <- S L - k G      F <- F - k L[0]

    The rows lost to differencing hold the weights of `regression.diffuse_weights`. The values at
    the `gaps` count for nothing.
    """
    cells, state, gain, change = space.cells, space.state, space.gain, space.change
    ar_degree, ma_degree = degrees(order)
    size, lost = max(ar_degree, ma_degree), lost_rows(order)
    variance = stationary_start(space, order)
    put(cells, change + size, every(0.0))
    for i in range(size + 1):
        put(cells, state + i, every(0.0))
    for t in range(lost):
        weight, head = get(cells, space.errors + t), -get(cells, state)
        for i in range(size):
            shifted = fma(get(cells, space.ar + i + 1), head, get(cells, state + i + 1))
            put(cells, state + i, fma(get(cells, change + i), weight, shifted))

    ar, _, seasonal_ar, _ = factors(order)
    data, count = space.errors + lost, stop - lost
    multiply(cells, data, count, seasonal_ar)
    multiply(cells, data, count, ar)
    tally, settled = empty_tally(), size == 0
    precision, first_gap = 1.0 / variance, int(np.int64(0))  # a literal would compile twice
    if gaps.size:
        clear_gaps(space, order, gaps)
    for t in range(count):
        error = get(cells, data + t) - get(cells, state)
        step = error * precision
        tally = tallied(tally, error * step, variance, t)
        if first_gap < gaps.size:
            terms = error, precision, select(variance >= DIFFUSE, 0.0, precision)
            first_gap = follow_gaps(space, order, gaps, first_gap, lost + t, size, terms)
        if settled:
            for i in range(size):
                put(cells, state + i, fma(get(cells, gain + i), step, get(cells, state + i + 1)))
            continue
        head = get(cells, change)
        k = -head * precision
        variance = fma(k, head, variance)
        precision = 1.0 / variance
        for i in range(size):
            g, shifted = get(cells, gain + i), get(cells, change + i + 1)
            put(cells, state + i, fma(g, step, get(cells, state + i + 1)))
            put(cells, gain + i, fma(k, shifted, g))
            put(cells, change + i, fma(k, g, shifted))
        # Each observation makes one more of the purely autoregressive states known.
        if size > ma_degree:
            size -= 1
            put(cells, state + size, every(0.0))
            put(cells, change + size, every(0.0))
        elif t % 16 == 15 or size == 0:
            remaining = every(0.0)
            for i in range(size):
                remaining += abs(get(cells, change + i))
            settled = bits(remaining > _NEGLIGIBLE) == 0
    squares, logs = explained_by_gaps(space, order, gaps)
    return objective_of((tally[0] - squares, tally[1] + logs, tally[2], tally[3] - gaps.size))
