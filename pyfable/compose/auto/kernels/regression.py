"""Penalised least squares for AUTO's regressors and for its autoregression."""

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.numerics.jit import hot, kernel, routine
from pyfable.numerics.least_squares import solve_least_squares

# The scales of a regression: the response's own, its logarithm, and that with the logarithms of
# the predictors that are always positive.
LINEAR, LOG, LOG_LOG = range(3)
# How fast the level that the predictors are added to may move.
ALPHAS = (0.02, 0.2, 0.7)
SLIGHT_PENALTY = 0.01
# A lag's coefficient is thought to be within about one over the root of this.
LAG_PENALTY = 10.0


@routine
def _ridge(columns: Floats, count: int, penalties: Floats, coefficients: Floats) -> float:
    """Regress the last row of `columns` on the others, over their first `count` places.

    It returns the penalised sum of squares.
    """
    width = penalties.size
    work, triangle = np.zeros((width + 1, count + width)), np.zeros((width, width + 1))
    for j in range(width + 1):
        for t in range(count):
            work[j, t] = columns[j, t]
        if j < width:
            work[j, count + j] = np.sqrt(penalties[j])
    solve_least_squares(work, triangle, coefficients)
    squares = 0.0
    for j in range(width):
        coefficients[j] = 0.0 if np.isnan(coefficients[j]) else coefficients[j]
    for t in range(count + width):
        squares += work[width, t] ** 2
    return squares


@hot
def _remove_season(column: Floats, phases: Ints, totals: Floats) -> None:
    """Subtract the mean of each phase. `totals` is room for their sums and their counts."""
    for phase in range(totals.shape[1]):
        totals[0, phase] = totals[1, phase] = 0.0
    for t in range(phases.size):
        totals[0, phases[t]] += column[t]
        totals[1, phases[t]] += 1
    for t in range(phases.size):
        column[t] -= totals[0, phases[t]] / totals[1, phases[t]]


@hot
def _surprises(column: Floats, alpha: float, out: Floats) -> None:
    """The errors of simple smoothing, which starts as a running mean."""
    level = column[0]
    for t in range(column.size):
        gain = max(alpha, 1 / (t + 1))
        out[t] = (column[t] - level) * np.sqrt((1 - gain) / (1 - alpha))
        level += gain * (column[t] - level)


@kernel
def regress_on_level(
    columns: Floats, offsets: Ints, phases: Ints, coefficients: Floats, squares: Floats
) -> None:
    """Regress each series' last row on the others, a season and a level that wanders.

    The predictors have a range of one or none, and no nulls. Each coefficient is then shrunk by as
    much as it is in doubt. `squares` gets the sum of squared errors before that.
    """
    width = len(columns) - 1
    for i in range(offsets.size - 1):
        first, count = offsets[i], offsets[i + 1] - offsets[i]
        if count < 3:
            continue
        own_phases, period = phases[first : first + count], 0
        for phase in own_phases:
            period = max(period, phase + 1)
        totals, filtered = np.empty((2, period)), np.empty((width + 1, count))
        penalties, best_alpha = np.full(width, SLIGHT_PENALTY), ALPHAS[0]
        for j in range(width + 1):
            _remove_season(columns[j, first : first + count], own_phases, totals)
        # The last round repeats the best alpha.
        for k in range(len(ALPHAS) + 1):
            alpha = ALPHAS[k] if k < len(ALPHAS) else best_alpha
            for j in range(width + 1):
                _surprises(columns[j, first : first + count], alpha, filtered[j])
            total = _ridge(filtered, count, penalties, coefficients[i])
            if not total >= squares[i]:
                squares[i], best_alpha = total, alpha
        noise = squares[i] / max(count - period - width, 1)
        for j in range(width):
            penalties[j] = min(noise / (coefficients[i, j] ** 2 + 1e-300), 1e12) + 1e-12
        _ridge(filtered, count, penalties, coefficients[i])


@kernel
def fit_lags(
    filled: Floats, observed: Bools, offsets: Ints, lags: Ints, counts: Ints, coefficients: Floats
) -> None:
    """Regress each standardised series on a constant, last, and its first ``counts[i]`` lags."""
    for i in range(offsets.size - 1):
        width = counts[i]
        if not width:
            continue
        columns, rows = np.empty((width + 2, offsets[i + 1] - offsets[i])), 0
        for t in range(offsets[i] + lags[width - 1], offsets[i + 1]):
            if observed[t]:
                for j in range(width):
                    columns[j, rows] = filled[t - lags[j]]
                columns[width, rows], columns[width + 1, rows] = 1.0, filled[t]
                rows += 1
        # The penalty follows the noise, so that an exact pattern is kept exactly.
        found, penalties = np.empty(width + 1), np.full(width + 1, 1e-12)
        noise = _ridge(columns, rows, penalties, found) / max(rows - width, 1)
        for j in range(width):
            penalties[j] += noise * LAG_PENALTY
        _ridge(columns, rows, penalties, found)
        for j in range(width):
            coefficients[i, j] = found[j]
        coefficients[i, lags.size] = found[width]


@kernel
def run_lags(
    past: Floats, offsets: Ints, lags: Ints, coefficients: Floats, future: Floats, fitted: Floats
) -> None:
    """Predict each value of the past, where the lags reach, and add predictions to `future`.

    A null takes its prediction. `future` comes in holding the innovations.
    """
    for i in range(offsets.size - 1):
        length = offsets[i + 1] - offsets[i]
        values = np.empty(length + future.shape[1])
        for t in range(values.size):
            prediction = coefficients[i, lags.size]
            for j in range(lags.size):
                if coefficients[i, j] != 0:
                    prediction += coefficients[i, j] * (
                        values[t - lags[j]] if t >= lags[j] else np.nan
                    )
            if t < length:
                fitted[offsets[i] + t], value = prediction, past[offsets[i] + t]
                values[t] = prediction if np.isnan(value) else value
            else:
                future[i, t - length] = values[t] = prediction + future[i, t - length]
