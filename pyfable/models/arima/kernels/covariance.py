"""The coefficients' covariance, from the objective's curvature as R's `optimHess` measures it."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.arima.kernels.estimate import Estimate, evaluate, place, spread_over_lanes
from pyfable.models.arima.kernels.regression import Design
from pyfable.models.arima.kernels.workspace import arma_count, get
from pyfable.numerics.jit import hot, routine
from pyfable.numerics.lanes import lane
from pyfable.numerics.optim.bfgs import DIFFERENCE_STEP, WIDTH

# R's outer step is 0.001 in the data's units, whatever they are. A step h inflates a variance by
# about h^2 times the curvature; beyond this share, the inner step serves for both.
_TOLERATED_BIAS = 0.1
_EPSILON = 2.0**-52
# A Hessian is singular for its units alone once a coefficient's scale nears 1 / sqrt(epsilon).
_LARGE_SCALE = 1e6


@hot
def _hessian(fit: Estimate, steps: Floats, points: Floats, out: Floats) -> None:
    """Differences, over `steps`, of central-difference gradients; two entries to a batch."""
    k = steps.size
    uniform = True
    for i in range(k):
        uniform &= steps[i] == DIFFERENCE_STEP
    for i in range(k):
        for j in range(i if uniform else 0, k, 2):
            spread_over_lanes(fit.point, points)
            for slot in range(WIDTH):
                points[i, slot] += -steps[i] if slot & 2 else steps[i]
                across = min(j + slot // 4, k - 1)
                points[across, slot] += -DIFFERENCE_STEP if slot & 1 else DIFFERENCE_STEP
            values = evaluate(fit.objective, points)
            for half in range(min(2, k - j)):
                above = lane(values, 4 * half) - lane(values, 4 * half + 1)
                below = lane(values, 4 * half + 2) - lane(values, 4 * half + 3)
                out[i, j + half] = (above - below) / (4 * steps[i] * DIFFERENCE_STEP)
    for i in range(k):
        for j in range(i):
            out[i, j] = out[j, i] = out[j, i] if uniform else (out[i, j] + out[j, i]) / 2


@hot
def _solve(matrix: Floats, right: Floats) -> None:
    """Overwrite `right` with the solution, by Gauss-Jordan elimination with row exchanges."""
    k = matrix.shape[0]
    for column in range(k):
        best = column
        for row in range(column + 1, k):
            best = row if abs(matrix[row, column]) > abs(matrix[best, column]) else best
        inverse = 1 / matrix[best, column]
        for side in (matrix, right):
            for j in range(side.shape[1]):
                side[best, j], side[column, j] = side[column, j], side[best, j] * inverse
        for row in range(k):
            weight = matrix[row, column] if row != column else 0.0
            for side in (matrix, right):
                for j in range(side.shape[1]):
                    side[row, j] -= weight * side[column, j]


@hot
def has_large_units(fit: Estimate) -> bool:
    large = False
    for scale in fit.objective.scales:
        large |= scale > _LARGE_SCALE
    return large


@routine
def _is_singular_in_r(hessian: Floats, scales: Floats, value: float) -> bool:
    """Whether R's ``solve`` refuses the Hessian, which it is given in the data's units.

    R's outer step can also be too short to move the objective's `value` by its last digit. The
    curvature is then zero or not by the luck of rounding, and this gives the likelier outcome.
    """
    k = scales.size
    last_digit = _EPSILON * 2.0 ** np.floor(np.log2(abs(value)))
    for i in range(k):
        if 4 * DIFFERENCE_STEP**2 * abs(hessian[i, i]) / scales[i] < last_digit / 2:
            return True
    unscaled, inverse = np.empty((k, k)), np.empty((k, k))
    for i in range(k):
        for j in range(k):
            unscaled[i, j], inverse[i, j] = hessian[i, j] / (scales[i] * scales[j]), i == j
    norm = _one_norm(unscaled)
    _solve(unscaled, inverse)
    return not norm * _one_norm(inverse) * _EPSILON <= 1


@hot
def _one_norm(matrix: Floats) -> float:
    norm = 0.0
    for j in range(matrix.shape[1]):
        total = 0.0
        for i in range(matrix.shape[0]):
            total += abs(matrix[i, j])
        norm = max(norm, total)
    return norm


@routine
def covariance_of(fit: Estimate, design: Design, fixed_step: bool) -> tuple[Floats, bool]:
    """A row and column for each coefficient, with regressors back in their own basis.

    With it comes whether R could not have found it, because of the data's units.
    """
    objective, k, size = fit.objective, fit.point.size, fit.coefficients.size
    arma = arma_count(objective.order)
    out = np.zeros((size, size))
    if design.is_perfect:
        return out, False
    steps, points, hessian = np.empty(k), np.empty((k, WIDTH)), np.empty((k, k))
    jacobian, solved = np.empty((k, size)), np.empty((k, size))
    for i in range(k):
        steps[i] = max(DIFFERENCE_STEP / objective.scales[i], DIFFERENCE_STEP)
        spread_over_lanes(fit.point, points)
        points[i, 1] += DIFFERENCE_STEP
        place(objective, points)
        slope = i - k + size - arma
        for j in range(size):
            if j < arma:
                values = get(objective.space.cells, j)
                entry = (lane(values, 1) - lane(values, 0)) / DIFFERENCE_STEP
            else:
                entry = 0.0 if slope < 0 else design.basis[slope, j - arma] * objective.scales[i]
            jacobian[i, j] = solved[i, j] = entry
    shortened = True
    while shortened:
        _hessian(fit, steps, points, hessian)
        shortened = False
        for i in range(k):
            too_long = steps[i] > 10 or steps[i] ** 2 * hessian[i, i] > _TOLERATED_BIAS
            if too_long and steps[i] > DIFFERENCE_STEP and not fixed_step:
                steps[i], shortened = DIFFERENCE_STEP, True
    singular = has_large_units(fit) and _is_singular_in_r(hessian, objective.scales, fit.value)
    _solve(hessian, solved)
    for i in range(k):
        for a in range(size):
            for b in range(size):
                out[a, b] += jacobian[i, a] * solved[i, b] / design.counted
    return out, singular
