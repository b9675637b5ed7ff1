"""Linear least squares."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import hot

# R's lm() drops a column when this little of its length is left by the earlier ones.
COLLINEAR = 1e-7


@hot
def fit_line(y: Floats) -> tuple[float, float]:
    """The intercept and slope of `y` on the times 1, 2, ..."""
    n, middle = y.size, (y.size + 1) / 2
    mean = covariance = 0.0
    for t in range(n):
        # Measuring from the first value keeps a constant series exact.
        mean += (y[t] - y[0]) / n
        covariance += (t + 1 - middle) * (y[t] - y[0])
    slope = covariance / (n * (n * float(n) - 1) / 12)
    return y[0] + mean - slope * middle, slope


@hot
def solve_least_squares(columns: Floats, triangle: Floats, coefficients: Floats) -> None:
    """Regress the last row of `columns` on the others, by modified Gram-Schmidt, in place.

    Afterwards the predictors' rows are orthonormal, the last row holds the residuals, and
    `triangle` (predictors by predictors + 1) holds R and Q'y. A predictor that the earlier ones
    already span gets a zero row and a NaN coefficient.
    """
    count, n = columns.shape[0] - 1, columns.shape[1]
    for j in range(count):
        orthonormalise(columns, triangle, j, n)
    remove_overlaps(columns, triangle, count, n)
    back_substitute(triangle, count, coefficients)


@hot
def remove_overlaps(columns: Floats, triangle: Floats, j: int, n: int) -> None:
    """Take from the first `n` values of row `j` their projections on the orthonormal rows above."""
    target = columns[j]
    for i in range(j):
        unit, overlap = columns[i], 0.0
        for t in range(n):
            overlap += unit[t] * target[t]
        for t in range(n):
            target[t] -= overlap * unit[t]
        triangle[i, j] = overlap


@hot
def orthonormalise(columns: Floats, triangle: Floats, j: int, n: int) -> None:
    """Make row `j` orthonormal to the rows above it, or zero if they already span it."""
    remove_overlaps(columns, triangle, j, n)
    left = removed = 0.0
    for t in range(n):
        left += columns[j, t] ** 2
    for i in range(j):
        removed += triangle[i, j] ** 2
    length = triangle[j, j] = np.sqrt(left) if left > COLLINEAR**2 * (left + removed) else 0.0
    for t in range(n):
        columns[j, t] = columns[j, t] / length if length else 0.0


@hot
def back_substitute(triangle: Floats, count: int, coefficients: Floats) -> None:
    """Solve R b = Q'y, where Q'y is column `count` of `triangle`."""
    for j in range(count - 1, -1, -1):
        rest = triangle[j, count]
        for k in range(j + 1, count):
            if triangle[k, k]:
                rest -= triangle[j, k] * coefficients[k]
        coefficients[j] = rest / triangle[j, j] if triangle[j, j] else np.nan
