"""Plain regressions of each series, made before its differences are chosen."""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.numerics.jit import kernel
from pyfable.numerics.least_squares import solve_least_squares


@kernel
def screen_each(
    values: Floats, offsets: Ints, regressors: Floats, intercept_at: int
) -> tuple[Floats, Bools]:
    """Residuals, NaN in incomplete rows, and the regressors that earlier columns account for.

    An intercept is put among the columns, before the one at `intercept_at`.
    """
    k = regressors.shape[1]
    residuals = np.full(values.size, np.nan)
    redundant = np.zeros((offsets.size - 1, k), np.bool_)
    triangle, coefficients = np.zeros((k + 1, k + 2)), np.empty(k + 1)
    for i in range(offsets.size - 1):
        rows, count = np.empty(offsets[i + 1] - offsets[i], np.int64), 0
        for row in range(offsets[i], offsets[i + 1]):
            rows[count], complete = row, not np.isnan(values[row])
            for j in range(k):
                complete &= not np.isnan(regressors[row, j])
            count += complete
        columns, total = np.ones((k + 2, count)), 0.0
        for t in range(count):
            for j in range(k):
                columns[j + (j >= intercept_at), t] = regressors[rows[t], j]
            columns[k + 1, t] = values[rows[t]]
            total += values[rows[t]] ** 2
        solve_least_squares(columns, triangle, coefficients)
        left = 0.0
        for t in range(count):
            left += columns[k + 1, t] ** 2
        for t in range(count):
            # A unit-root test would find patterns in the rounding errors of an exact fit.
            residuals[rows[t]] = columns[k + 1, t] if left > 1e-27 * total else 0.0
        for j in range(k):
            redundant[i, j] = np.isnan(coefficients[j + (j >= intercept_at)])
    return residuals, redundant
