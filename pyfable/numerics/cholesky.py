"""Small symmetric systems of equations, by Cholesky's method."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import hot


@hot
def factorise(matrix: Floats, lower: Floats) -> bool:
    """Find L with L L' = `matrix`. False if a pivot is not positive: the solvers pass over it."""
    regular = True
    for j in range(len(matrix)):
        for i in range(j, len(matrix)):
            rest = matrix[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            if i == j:
                regular &= rest > 0
                lower[j, j] = np.sqrt(rest) if rest > 0 else np.inf
            else:
                lower[i, j] = rest / lower[j, j]
    return regular


@hot
def solve_lower(lower: Floats, x: Floats) -> None:
    """Replace `x` by the solution of L z = x."""
    for i in range(x.size):
        for k in range(i):
            x[i] -= lower[i, k] * x[k]
        x[i] /= lower[i, i]


@hot
def solve(lower: Floats, right: Floats, x: Floats) -> None:
    """Solve L L' x = `right`."""
    for i in range(x.size):
        x[i] = right[i]
    solve_lower(lower, x)
    for i in range(x.size - 1, -1, -1):
        for k in range(i + 1, x.size):
            x[i] -= lower[k, i] * x[k]
        x[i] /= lower[i, i]


@hot
def triangulate(factor: Floats) -> None:
    """Rotate the columns of a square F until it is lower triangular. F F' stays the same."""
    for j in range(len(factor)):
        for k in range(j + 1, len(factor)):
            length = np.hypot(factor[j, j], factor[j, k])
            if length > 0:
                cos, sin = factor[j, j] / length, factor[j, k] / length
                for i in range(j, len(factor)):
                    left, right = factor[i, j], factor[i, k]
                    factor[i, j], factor[i, k] = cos * left + sin * right, cos * right - sin * left
                factor[j, k] = 0.0
