"""Training networks by BFGS, on the path that R's nnet takes.

It stops long before an optimum, so the path matters. That is the one of `numerics.optim.bfgs`,
which is built around differences for a few parameters; here there are exact gradients of hundreds.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.nnetar.kernels.ensemble import Ensembles, fill_inputs, is_complete, shape_of
from pyfable.models.nnetar.kernels.network import Lesson, blank_units, differentiate, loss
from pyfable.numerics.jit import hot, kernel
from pyfable.numerics.lanes import broadcast, fma, load, store
from pyfable.numerics.optim.bfgs import SHRINKAGE, SUFFICIENT_DECREASE
from pyfable.numerics.products import lagged_product, sum_of

_BEFORE, _GRADIENT, _DIRECTION, _MOVE, _CHANGE, _IMAGE, _VECTORS = range(7)


class Limits(NamedTuple):
    iterations: int
    absolute: float
    relative: float
    decay: float


@kernel
def train(
    ensembles: Ensembles, z: Floats, x: Floats, offsets: Ints, wanted: Bools, limits: Limits
) -> None:
    """Improve the weights in place, on the complete rows that are `wanted`."""
    for i in range(offsets.size - 1):
        first, stop = ensembles.offsets[i], ensembles.offsets[i + 1]
        if first == stop:
            continue
        shape, lags = shape_of(ensembles, i, len(x))
        rows, cases = np.empty(offsets[i + 1] - offsets[i], np.int64), 0
        for t in range(offsets[i] + lags[-1], offsets[i + 1]):
            rows[cases] = t
            cases += wanted[t] and not np.isnan(z[t]) and is_complete(z, x, lags, t)
        units = blank_units(shape, cases)
        targets = np.zeros(units.shape[1])
        for case in range(cases):
            fill_inputs(z, x, lags, rows[case], units, case)
            targets[case] = z[rows[case]]
        lesson = Lesson(shape, units, targets, targets.copy(), targets.copy(), limits.decay)
        count = (stop - first) // ensembles.networks
        padded = -(-count // 8) * 8
        vectors, inverse = np.zeros((_VECTORS, padded)), np.zeros((count, padded))
        for start in range(first, stop, count):
            _minimise(lesson, ensembles.weights[start : start + count], vectors, inverse, limits)


@hot
def _minimise(
    lesson: Lesson, weights: Floats, vectors: Floats, inverse: Floats, limits: Limits
) -> None:
    gradient, direction = vectors[_GRADIENT], vectors[_DIRECTION]
    lowest = loss(lesson, weights)
    differentiate(lesson, weights, gradient)
    gradients = restarted_at = 1
    while gradients < limits.iterations or (gradients == limits.iterations == 1):
        is_fresh = restarted_at == gradients
        if is_fresh:
            inverse[:] = 0.0
            for k in range(weights.size):
                inverse[k, k], direction[k] = 1.0, -gradient[k]
        slope, gained = lagged_product(direction, gradient, 0), False
        if slope < 0:
            step, value = _search_line(lesson, weights, vectors, lowest, slope)
            noticeable = abs(value - lowest) > limits.relative * (abs(lowest) + limits.relative)
            gained = step > 0 and value > limits.absolute and noticeable
            lowest = value if step > 0 else lowest
        if limits.iterations == 1 or (is_fresh and not gained):
            return
        if gained:
            gradients += 1
            gained = _learn_curvature(lesson, weights, vectors, inverse, step)
        if not gained or gradients - restarted_at > 2 * weights.size:
            restarted_at = gradients


@hot
def _search_line(
    lesson: Lesson, weights: Floats, vectors: Floats, lowest: float, slope: float
) -> tuple[float, float]:
    """Move by the longest acceptable step. Return it, or zero if there is none, and the loss."""
    before, direction, step = vectors[_BEFORE], vectors[_DIRECTION], 1.0
    for k in range(weights.size):
        before[k] = weights[k]
    while step > 0:
        distinct = False
        for k in range(weights.size):
            weights[k] = before[k] + step * direction[k]
            distinct |= 10 + weights[k] != 10 + before[k]
        if not distinct:
            break
        value = loss(lesson, weights)
        if value <= lowest + slope * step * SUFFICIENT_DECREASE:
            return step, value
        step *= SHRINKAGE
    for k in range(weights.size):
        weights[k] = before[k]
    return 0.0, lowest


@hot
def _learn_curvature(
    lesson: Lesson, weights: Floats, vectors: Floats, inverse: Floats, step: float
) -> bool:
    """Update the gradient, the inverse Hessian and the direction. False if the loss is concave."""
    gradient, direction = vectors[_GRADIENT], vectors[_DIRECTION]
    move, change, image = vectors[_MOVE], vectors[_CHANGE], vectors[_IMAGE]
    differentiate(lesson, weights, change)
    for k in range(weights.size):
        move[k], change[k], gradient[k] = step * direction[k], change[k] - gradient[k], change[k]
    curvature = lagged_product(move, change, 0)
    if not curvature > 0:
        return False
    for k in range(weights.size):
        image[k] = lagged_product(inverse[k], change, 0)
    stretch = 1 + lagged_product(image, change, 0) / curvature
    for k in range(weights.size):
        by_move = (stretch * move[k] - image[k]) / curvature
        by_image = -move[k] / curvature
        row, total = inverse[k], broadcast(0.0, 8)
        for j in range(0, row.size, 8):
            cells = fma(
                by_move, load(move, j, 8), fma(by_image, load(image, j, 8), load(row, j, 8))
            )
            store(row, j, cells)
            total = fma(cells, load(gradient, j, 8), total)
        direction[k] = -sum_of(total)
    return True
