"""The regressions that some searches start from."""

import math

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import kernel
from pyfable.numerics.least_squares import solve_least_squares

# Imputation regresses on a wave for each season, so its work grows with the period's square.
_LONGEST_IMPUTED_PERIOD = 400


@kernel
def starting_coefficients(values: Floats, offsets: Ints, x: Floats, intermittent: bool) -> Floats:
    """Of shape (series, 2, regressors): those of y, and of log y, on the regressors and a line.

    A regressor that the intercept and the earlier ones span has NaN.
    """
    width = x.shape[1]
    found = np.zeros((offsets.size - 1, 2, width))
    triangle, coefficients = np.zeros((width + 2, width + 3)), np.zeros(width + 2)
    for i in range(offsets.size - 1):
        rows, count = np.zeros(offsets[i + 1] - offsets[i], np.int64), 0
        for t in range(offsets[i], offsets[i + 1]):
            if not (math.isnan(values[t]) or (intermittent and values[t] == 0)):
                rows[count], count = t, count + 1
        columns = np.zeros((width + 3, count))
        for logged in range(2):
            for at in range(count):
                t = rows[at]
                columns[0, at], columns[width + 1, at] = 1.0, t - offsets[i]
                for j in range(width):
                    columns[1 + j, at] = x[t, j]
                columns[width + 2, at] = np.log(values[t]) if logged else values[t]
            solve_least_squares(columns, triangle, coefficients)
            for j in range(width):
                found[i, logged, j] = coefficients[1 + j]
    return found


@kernel
def impute(values: Floats, starts: Ints, lengths: Ints, period: int) -> None:
    """Fill each series' NaNs by regressing on a polynomial and each sin(pi t k / period).

    Where there are fewer values than terms, the later terms are left out.
    """
    waves = period - 1 if period <= _LONGEST_IMPUTED_PERIOD else 0
    for i in range(starts.size):
        y, count = values[starts[i] : starts[i] + lengths[i]], 0
        for t in range(y.size):
            count += not math.isnan(y[t])
        if count == y.size:
            continue
        degree = min(max(y.size // 10, 1), 5)
        width = 1 + degree + waves
        terms = np.zeros((width, y.size))
        columns = np.zeros((width + 1, count))
        at = 0
        for t in range(y.size):
            for j in range(width):
                angle = math.pi * ((t + 1) * (j - degree) % (2 * period)) / period
                terms[j, t] = (2 * t / y.size - 1) ** j if j <= degree else math.sin(angle)
            if not math.isnan(y[t]):
                for j in range(width):
                    # A wave that vanishes wherever there is a value must not be fitted to rounding.
                    columns[j, at] = terms[j, t] if abs(terms[j, t]) > 1e-14 else 0.0
                columns[width, at], at = y[t], at + 1
        coefficients = np.zeros(width)
        solve_least_squares(columns, np.zeros((width, width + 1)), coefficients)
        for t in range(y.size):
            if math.isnan(y[t]):
                y[t] = 0.0
                for j in range(width):
                    y[t] += 0.0 if math.isnan(coefficients[j]) else coefficients[j] * terms[j, t]
