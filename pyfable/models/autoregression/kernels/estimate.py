"""Least squares for a system of responses on a constant, regressors and the responses' lags.

Columns come in that order, with the lags by lag and then by response. A lower order has fewer
columns and more rows, so one triangular factor serves a whole search: from the highest order
down, its last columns are dropped, and the rows that become usable are rotated in.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.numerics.jit import hot, inlined, kernel, routine
from pyfable.numerics.least_squares import COLLINEAR, orthonormalise

# What is measured of a candidate. EXACT counts the responses that it fits without error, which
# are left out of LOG_DETERMINANT, that of the errors' cross products. It is NaN if singular.
ROWS, ESTIMATED, EXACT, LOG_DETERMINANT, MEASURES = range(5)
_ROUNDING = 1e-12


class Systems(NamedTuple):
    responses: Floats  # (response, row)
    regressors: Floats  # (regressor, row)
    starts: Ints
    stops: Ints
    fixed: Floats  # (system, column, response); NaN in the columns to estimate


class Factor(NamedTuple):
    triangle: Floats  # R, and in the last columns Q'Y
    products: Floats  # of the errors
    sizes: Floats  # each response's sum of squares
    free: Ints  # the columns to estimate
    held: Floats  # the coefficients of the others
    row: Floats
    depths: Ints  # how many complete lags each row has; -1 if it is not complete itself
    counts: Ints  # rows, and free columns


@kernel
def measure_candidates(
    systems: Systems, orders: Ints, constants: Bools, as_r: bool, out: Floats
) -> None:
    """Fill `out`, of shape (system, constant, order, measure). The orders ascend.

    With `as_r`, a candidate is singular if R's test of its normal equations says so.
    """
    responses, regressors = len(systems.responses), len(systems.regressors)
    for i in range(systems.starts.size):
        factor = _allocate(systems, i)
        fixes_lags = not np.isnan(systems.fixed[i, 1 + regressors :]).all()
        for c, constant in enumerate(constants):
            reached = -1
            for o in range(orders.size - 1, -1, -1):
                order = orders[o]
                if reached < 0 or fixes_lags:
                    _begin(systems, i, factor, order, constant)
                    reached = factor.depths.size + order
                _drop_columns(factor, 1 + regressors + responses * order)
                _add_rows(systems, i, factor, order, reached)
                reached = order
                _measure(factor, out[i, c, o])
                if as_r and _is_singular_in_r(systems, i, factor):
                    out[i, c, o, LOG_DETERMINANT] = np.nan


class Estimates(NamedTuple):
    coefficients: Floats  # (system, column, response)
    variances: Floats  # (system, column): the diagonal of the inverse of X'X
    products: Floats  # (system, response, response)
    measures: Floats


@kernel
def estimate(systems: Systems, orders: Ints, constants: Bools, out: Estimates) -> None:
    """Fit each system's own model. One with a negative order is passed over."""
    responses, regressors = len(systems.responses), len(systems.regressors)
    for i in range(systems.starts.size):
        if orders[i] < 0:
            continue
        factor = _allocate(systems, i)
        _begin(systems, i, factor, orders[i], constants[i])
        _add_rows(systems, i, factor, orders[i], factor.depths.size + orders[i])
        _measure(factor, out.measures[i])
        triangle, free, count = factor.triangle, factor.free, factor.counts[1]
        first = triangle.shape[1] - responses
        for k in range(responses):
            for column in range(not constants[i], 1 + regressors + responses * orders[i]):
                out.coefficients[i, column, k] = factor.held[column, k]
                out.variances[i, column] = 0.0
            for j in range(count - 1, -1, -1):
                rest = triangle[j, first + k]
                for later in range(j + 1, count):
                    rest -= triangle[j, later] * out.coefficients[i, free[later], k]
                out.coefficients[i, free[j], k] = rest / triangle[j, j]
            for other in range(responses):
                is_exact = _is_exact(factor, k) or _is_exact(factor, other)
                out.products[i, k, other] = 0.0 if is_exact else factor.products[k, other]
        for j in range(count):
            out.variances[i, free[j]] = _inverse_row_square(triangle, j, count, factor.row)


@routine
def _allocate(systems: Systems, i: int) -> Factor:
    width, responses = systems.fixed.shape[1:]
    depths = np.empty(systems.stops[i] - systems.starts[i], np.int64)
    run = 0
    for t in range(depths.size):
        seen = known = True
        for k in range(responses):
            seen &= np.isfinite(systems.responses[k, systems.starts[i] + t])
        for j in range(len(systems.regressors)):
            known &= np.isfinite(systems.regressors[j, systems.starts[i] + t])
        depths[t] = run if seen and known else -1
        run = run + 1 if seen else 0
    return Factor(
        np.empty((width, width + responses)),
        np.empty((responses, responses)),
        np.empty(responses),
        np.empty(width, np.int64),
        np.empty((width, responses)),
        np.empty(width + responses),
        depths,
        np.zeros(2, np.int64),
    )


@hot
def _begin(systems: Systems, i: int, factor: Factor, order: int, constant: bool) -> None:
    responses = len(systems.responses)
    first_lag = 1 + len(systems.regressors)
    factor.triangle[:], factor.products[:], factor.sizes[:], factor.held[:] = 0.0, 0.0, 0.0, 0.0
    count = 0
    for column in range(not constant, first_lag + responses * order):
        if not np.isnan(systems.fixed[i, column, 0]):
            for k in range(responses):
                factor.held[column, k] = systems.fixed[i, column, k]
        # Beside a constant, the lags of a flat response have nothing to add.
        elif not (
            constant
            and column >= first_lag
            and _is_flat(systems, i, (column - first_lag) % responses)
        ):
            factor.free[count] = column
            count += 1
    factor.counts[0], factor.counts[1] = 0, count


@hot
def _is_flat(systems: Systems, i: int, response: int) -> bool:
    first = np.nan
    for t in range(systems.starts[i], systems.stops[i]):
        value = systems.responses[response, t]
        first = value if np.isnan(first) else first
        if abs(value - first) > 0:
            return False
    return True


@hot
def _drop_columns(factor: Factor, width: int) -> None:
    """What the columns from `width` on explained goes back into the errors."""
    first = factor.triangle.shape[1] - len(factor.products)
    while factor.counts[1] and factor.free[factor.counts[1] - 1] >= width:
        factor.counts[1] -= 1
        _add_products(factor.products, factor.triangle[factor.counts[1]], first)


@inlined
def _add_products(products: Floats, row: Floats, first: int) -> None:
    for k in range(len(products)):
        for other in range(len(products)):
            products[k, other] += row[first + k] * row[first + other]


@hot
def _add_rows(systems: Systems, i: int, factor: Factor, order: int, reached: int) -> None:
    """Rotate in the rows that have at least `order` lags, and fewer than `reached`."""
    responses, regressors = len(systems.responses), len(systems.regressors)
    triangle, row, count = factor.triangle, factor.row, factor.counts[1]
    first = row.size - responses
    for t in range(systems.starts[i], systems.stops[i]):
        if not order <= factor.depths[t - systems.starts[i]] < reached:
            continue
        factor.counts[0] += 1
        row[0] = 1.0
        for j in range(regressors):
            row[1 + j] = systems.regressors[j, t]
        for lag in range(order):
            for k in range(responses):
                row[1 + regressors + lag * responses + k] = systems.responses[k, t - 1 - lag]
        for k in range(responses):
            target = systems.responses[k, t]
            factor.sizes[k] += target * target
            for column in range(1 + regressors + responses * order):
                target -= factor.held[column, k] * row[column]
            row[first + k] = target
        for j in range(count):
            row[j] = row[factor.free[j]]
        for j in range(count):
            length = np.sqrt(triangle[j, j] ** 2 + row[j] ** 2)
            if length > 0:
                cos, sin = triangle[j, j] / length, row[j] / length
                _rotate(triangle[j], row, cos, sin, j, count)
                _rotate(triangle[j], row, cos, sin, first, row.size)
        _add_products(factor.products, row, first)


@inlined
def _rotate(upper: Floats, lower: Floats, cos: float, sin: float, start: int, stop: int) -> None:
    for j in range(start, stop):
        upper[j], lower[j] = cos * upper[j] + sin * lower[j], cos * lower[j] - sin * upper[j]


@inlined
def _is_exact(factor: Factor, response: int) -> bool:
    return factor.products[response, response] <= _ROUNDING**2 * factor.sizes[response]


@routine
def _measure(factor: Factor, out: Floats) -> None:
    out[ROWS], out[ESTIMATED] = factor.counts[0], factor.counts[1]
    out[EXACT] = out[LOG_DETERMINANT] = 0.0
    for j in range(factor.counts[1]):
        square = 0.0
        for above in range(j + 1):
            square += factor.triangle[above, j] ** 2
        if not factor.triangle[j, j] ** 2 > COLLINEAR**2 * square:
            out[LOG_DETERMINANT] = np.nan
    left = factor.products.copy()
    for k in range(len(left)):
        if _is_exact(factor, k):
            out[EXACT] += 1
            continue
        if not left[k, k] > _ROUNDING * factor.products[k, k]:
            out[LOG_DETERMINANT] = np.nan
        out[LOG_DETERMINANT] += np.log(left[k, k])
        for later in range(k + 1, len(left)):
            for other in range(k + 1, len(left)):
                left[later, other] -= left[later, k] / left[k, k] * left[k, other]


@routine
def _is_singular_in_r(systems: Systems, i: int, factor: Factor) -> bool:
    """R tests X'X and not X, for a series of unit variance, and so gives up much sooner."""
    count, values = factor.counts[1], systems.responses[0, systems.starts[i] : systems.stops[i]]
    variance = np.nanvar(values) * values.size / (values.size - 1)
    units = np.ones(count)
    for j in range(count):
        if factor.free[j] > len(systems.regressors):
            units[j] = np.sqrt(variance)
    gram, work = np.zeros((count, count)), np.empty((count, count))
    for j in range(count):
        for other in range(count):
            for above in range(min(j, other) + 1):
                gram[j, other] += factor.triangle[above, j] * factor.triangle[above, other]
            gram[j, other] /= units[j] * units[other]
        orthonormalise(gram, work, j, count)
        if not work[j, j]:
            return True
    return False


@hot
def _inverse_row_square(triangle: Floats, j: int, count: int, work: Floats) -> float:
    """The squared length of row `j` of the triangle's inverse."""
    total = 0.0
    for column in range(j, count):
        rest = 1.0 if column == j else 0.0
        for earlier in range(j, column):
            rest -= work[earlier] * triangle[earlier, column]
        work[column] = rest / triangle[column, column]
        total += work[column] ** 2
    return total
