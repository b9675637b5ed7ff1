"""Linear least squares."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.kernels.jit import hot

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
        left = removed = 0.0
        for t in range(n):
            left += columns[j, t] ** 2
        for i in range(j):
            removed += triangle[i, j] ** 2
        triangle[j, j] = np.sqrt(left) if left > COLLINEAR**2 * (left + removed) else 0.0
        for t in range(n):
            columns[j, t] = columns[j, t] / triangle[j, j] if triangle[j, j] else 0.0
        for k in range(j + 1, count + 1):
            overlap = 0.0
            for t in range(n):
                overlap += columns[j, t] * columns[k, t]
            for t in range(n):
                columns[k, t] -= overlap * columns[j, t]
            triangle[j, k] = overlap
    for j in range(count - 1, -1, -1):
        rest = triangle[j, count]
        for k in range(j + 1, count):
            if triangle[k, k]:
                rest -= triangle[j, k] * coefficients[k]
        coefficients[j] = rest / triangle[j, j] if triangle[j, j] else np.nan
