"""Preparing a series and its regressors once, for every model with the same differences."""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.status import NO_DATA, OK, OUT_OF_RANGE, TOO_SHORT
from pyfable.models.arima.kernels.kalman import KAPPA
from pyfable.models.arima.kernels.workspace import Order, lost_rows
from pyfable.models.arima.plan import COLLINEAR, Plan
from pyfable.numerics.jit import hot, routine
from pyfable.numerics.least_squares import solve_least_squares

# What is left of a sum of squares, in proportion to the data's own, when only rounding is left.
_ROUNDING = 1e-27
_VANISHED = 1e-20
# R's prior for the values before a differenced series is centred on zero. Once the errors that
# this causes outweigh such a share of the series' variation, it is centred on the series instead.
_TOLERATED_START_UP = 0.5


class Design(NamedTuple):
    """Tables whose first row is the response and whose others are the free regressors.

    They run from the first complete observation to the last. As in R, the regressors are rotated
    to their principal axes and measured in tens of their least-squares standard errors.
    """

    levels: Floats
    differenced: Floats
    bridged: Floats  # differenced with the gaps filled in
    gaps: Ints
    columns: Ints  # each regressor's position among all of them
    basis: Floats  # a row per axis
    slopes: Floats
    scales: Floats
    counted: int  # observations, less those lost to differencing
    has_nulls: bool
    is_sparse: bool  # most differences are missing
    is_perfect: bool
    is_centred: bool
    shift: float  # taken off the objective when the units are extreme
    status: int


@hot
def fill_constant(out: Floats, order: Order, linear: bool) -> None:
    """The regressor that differencing turns into ones, or if `linear` a plain trend."""
    for t in range(out.size):
        out[t] = 1.0
    for turn in range(order.d + order.D):
        lag = 1 if turn < order.d or linear else order.period
        for t in range(out.size - 1, lag - 1, -1):
            out[t] = out[t - lag]
        for t in range(out.size):
            out[t] = 1.0 if t < lag else out[t] + out[t - lag]


@hot
def difference(x: Floats, order: Order) -> None:
    """In place, taking the values before the series as zero."""
    for turn in range(order.d + order.D):
        lag = 1 if turn < order.d else order.period
        for t in range(x.size - 1, lag - 1, -1):
            x[t] -= x[t - lag]


@hot
def diffuse_weights(z: Floats, delta: Floats) -> None:
    """Turn the first differences z, with zero history, into ``inverse(kappa C C') z``.

    The Hankel matrix C of differencing coefficients carries the unknown history into z. R gives
    that history a finite variance, so z still says a little about the ARMA state; the state's
    covariances with z, times these weights, are that little.
    """
    lost = z.size
    for _ in range(2):
        for t in range(lost // 2):
            z[t], z[lost - 1 - t] = z[lost - 1 - t], z[t]
        for t in range(lost):
            for j in range(t):
                z[t] -= delta[lost - t + j] * z[j]
            z[t] /= delta[lost]
    for t in range(lost):
        z[t] /= KAPPA


@hot
def _squares(x: Floats) -> float:
    total = 0.0
    for value in x:
        total += value * value
    return total


@routine
def _principal_axes(table: Floats) -> Floats:
    """Eigenvectors of the rows' cross-products, as rows, by Jacobi's rotations."""
    k = table.shape[0]
    axes, products = np.zeros((k, k)), np.zeros((k, k))
    for i in range(k):
        axes[i, i] = 1.0
        for j in range(i + 1):
            total = 0.0
            for t in range(table.shape[1]):
                total += table[i, t] * table[j, t]
            products[i, j] = products[j, i] = total
    for _ in range(30):
        turned = False
        for i in range(k):
            for j in range(i):
                shared = products[i, j]
                if not abs(shared) > 1e-13 * np.sqrt(abs(products[i, i] * products[j, j])):
                    continue
                turned = True
                angle = np.arctan(2 * shared / (products[i, i] - products[j, j])) / 2
                cos, sin = np.cos(angle), np.sin(angle)
                for n in range(k):
                    x, y = products[n, i], products[n, j]
                    products[n, i], products[n, j] = cos * x + sin * y, cos * y - sin * x
                for matrix in (products, axes):
                    for n in range(k):
                        x, y = matrix[i, n], matrix[j, n]
                        matrix[i, n], matrix[j, n] = cos * x + sin * y, cos * y - sin * x
        if not turned:
            break
    return axes


@routine
def _tabulate(y: Floats, x: Floats, constant: Floats, fixed: Floats) -> tuple[Floats, Ints]:
    """The response less the fixed terms, over the free regressors, which are zero in gaps."""
    columns, k = np.empty(fixed.size, np.int64), 0
    for j in range(fixed.size):
        columns[k] = j
        k += np.isnan(fixed[j])
    first, stop = y.size, 0
    response = np.empty(y.size)
    for t in range(y.size):
        response[t] = y[t]
        for j in range(fixed.size):
            value = x[t, j] if j < x.shape[1] else constant[t]
            response[t] -= value * (0.0 if np.isnan(fixed[j]) else fixed[j])
        if not np.isnan(response[t]):
            first, stop = min(first, t), t + 1
    table = np.zeros((k + 1, max(stop - first, 0)))
    for t in range(first, stop):
        table[0, t - first] = response[t]
        for i in range(0 if np.isnan(response[t]) else k):
            table[i + 1, t - first] = x[t, columns[i]] if columns[i] < x.shape[1] else constant[t]
    return table, columns[:k]


@routine
def _complete_rows(table: Floats, skipped: int) -> Floats:
    """The observations that have a response, which moves to the last row."""
    count, k = 0, table.shape[0] - 1
    for t in range(skipped, table.shape[1]):
        count += not np.isnan(table[0, t])
    out = np.empty((k + 1, count))
    for t in range(table.shape[1] - 1, skipped - 1, -1):
        if not np.isnan(table[0, t]):
            count -= 1
            for i in range(k + 1):
                out[i - 1, count] = table[i, t]
    return out


@routine
def _rotated(table: Floats, basis: Floats) -> Floats:
    out = np.zeros(table.shape)
    for i in range(table.shape[0]):
        for j in range(table.shape[0]):
            weight = basis[i - 1, j - 1] if i and j else 1.0 * (i == j)
            for t in range(table.shape[1] if weight else 0):
                out[i, t] += weight * table[j, t]
    return out


@routine
def _bridged(
    levels: Floats, differenced: Floats, gaps: Ints, delta: Floats, order: Order
) -> Floats:
    """Any values would do in the gaps. Those that make the difference zero lose no digits."""
    out, lost = levels.copy(), min(delta.size - 1, levels.shape[1])
    for i in range(len(out)):
        for t in gaps:
            out[i, t] = 0.0
            for lag in range(1, min(lost, t) + 1):
                out[i, t] -= delta[lag] * out[i, t - lag]
        difference(out[i], order)
        for t in range(lost):
            out[i, t] = differenced[i, t]
    return out


@routine
def prepare(y: Floats, x: Floats, given: Floats, order: Order, plan: Plan) -> Design:
    """The rows of `given` hold each regressor's fixed and starting coefficient, or NaN.

    `x` has a column per regressor. A further entry in `given` stands for the constant.
    """
    constant = np.empty(y.size)
    fill_constant(constant, order, plan.like_forecast)
    levels, columns = _tabulate(y, x, constant, given[0])
    k, rows, lost = columns.size, levels.shape[1], lost_rows(order)
    basis = _principal_axes(levels[1:])
    differenced, observed, magnitude, largest = levels.copy(), 0, 0.0, 0.0
    gaps, is_flat = np.empty(rows, np.int64), True
    for t in range(rows):
        gaps[t - observed] = t
        if not np.isnan(levels[0, t]):
            is_flat &= levels[0, t] == levels[0, 0]
            observed, magnitude = observed + 1, magnitude + levels[0, t] ** 2
            largest = max(largest, abs(levels[0, t]))
    for i in range(k + 1):
        difference(differenced[i], order)

    status = NO_DATA if observed == 0 else TOO_SHORT if observed <= max(k + lost, 1) else OK
    if status == OK and largest != 0 and not 1e-140 <= largest <= 1e140:
        status = OUT_OF_RANGE
    sample = _complete_rows(differenced, lost)
    differences = sample.shape[1]
    if differences <= k:
        sample = _complete_rows(levels, 0)
    for i in range(k):
        if _squares(sample[i]) < _VANISHED * _squares(levels[i + 1]):
            for t in range(sample.shape[1]):
                sample[i, t] = 0.0
    triangle, least_squares = np.zeros((k, k + 1)), np.empty(k)
    solve_least_squares(sample, triangle, least_squares)
    residual_squares, mean = _squares(sample[k]), 0.0
    for value in sample[k]:
        mean += value / sample.shape[1]
    variation = residual_squares - (sample.shape[1] > 1) * sample.shape[1] * mean * mean
    first_error = levels[0, 0] if rows else 0.0
    for i in range(k):
        first_error -= least_squares[i] * levels[i + 1, 0] if rows else 0.0
        if status == OK and np.isnan(least_squares[i]):
            status = COLLINEAR + columns[i]
    is_perfect = status == OK and differences > k and residual_squares <= _ROUNDING * magnitude
    # Gaps may leave no difference to judge by.
    is_perfect |= status == OK and is_flat and k == 0 and lost > 0

    slopes, scales, image = np.zeros(k), np.ones(k), np.empty(k)
    for axis in range(k):
        for i in range(k):
            start = given[1, columns[i]]
            slopes[axis] += basis[axis, i] * (least_squares[i] if np.isnan(start) else start)
            image[i] = basis[axis, i]
            for j in range(i):
                image[i] -= triangle[j, i] * image[j]
            image[i] /= triangle[i, i]
        if not is_perfect and residual_squares > 0:
            scales[axis] = 10 * np.sqrt(_squares(image) * residual_squares / (sample.shape[1] - k))

    start_up = lost * first_error**2 / KAPPA
    is_centred = status == OK and lost > 0
    is_centred &= is_perfect or (
        start_up > _TOLERATED_START_UP * variation and not plan.keeps_high_level
    )
    delta = np.zeros(lost + 1)
    delta[0] = 1.0
    difference(delta, order)
    for i in range(k + 1 if status == OK else 0):
        origin = levels[i, 0] if is_centred else 0.0
        for t in range(rows):
            levels[i, t] -= origin
        for t in range(lost):
            differenced[i, t] = levels[i, t]
        difference(differenced[i, :lost], order)
        diffuse_weights(differenced[i, :lost], delta)

    extreme = largest > 1e12 or 0 < largest < 1e-4
    levels, differenced = _rotated(levels, basis), _rotated(differenced, basis)
    gaps = gaps[: rows - observed]
    return Design(
        levels,
        differenced,
        _bridged(levels, differenced, gaps, delta, order) if gaps.size else differenced,
        gaps,
        columns,
        basis,
        slopes,
        scales,
        observed - lost,
        observed < y.size,
        2 * differences < observed - lost,
        is_perfect,
        is_centred,
        (np.floor(np.log10(largest)) - 2) * np.log(10.0) if extreme else 0.0,
        status,
    )
