"""A network with one hidden layer of logistic units and a linear output, on many cases at once.

`units` has a column for each case. Its rows are a constant, the inputs and the hidden units.
Weights are in nnet's order: each hidden unit's, then the output's on the constant, on the hidden
units and, with skip-layer connections, on the inputs.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import hot, inlined, routine
from pyfable.numerics.lanes import Lanes, broadcast, exp, fma, load, select, store
from pyfable.numerics.products import lagged_product, sum_of

WIDTH = 16
BLOCK = 128  # cases that stay in the cache while every unit passes over them
SATURATION = 15.0  # beyond it, nnet's units are exactly 0 or 1


class Shape(NamedTuple):
    inputs: int
    hidden: int
    skip: bool


@routine
def blank_units(shape: Shape, cases: int) -> Floats:
    """The columns are padded to whole vectors. Those beyond the cases have a constant of zero."""
    units = np.zeros((1 + shape.inputs + shape.hidden, -(-cases // WIDTH) * WIDTH))
    units[0, :cases] = 1.0
    return units


@inlined
def _logistic(x: Lanes) -> Lanes:
    return select(x < -SATURATION, 0.0, select(x > SATURATION, 1.0, 1.0 / (1.0 + exp(-x))))


@hot
def propagate(shape: Shape, weights: Floats, units: Floats, outputs: Floats) -> None:
    """Fill in the hidden units, and add each case's output to `outputs`."""
    cases, fan = units.shape[1], 1 + shape.inputs
    last = shape.hidden * fan
    for first in range(0, cases, BLOCK):
        stop = min(first + BLOCK, cases)
        for j in range(shape.hidden):
            for t in range(first, stop, WIDTH):
                total = broadcast(0.0, WIDTH)
                for i in range(fan):
                    total = fma(weights[j * fan + i], load(units, i * cases + t, WIDTH), total)
                store(units, (fan + j) * cases + t, _logistic(total))
        for t in range(first, stop, WIDTH):
            total = load(outputs, t, WIDTH)
            for k in range(weights.size - last):
                unit = load(units, _source(shape, k) * cases + t, WIDTH)
                total = fma(weights[last + k], unit, total)
            store(outputs, t, total)


@inlined
def _source(shape: Shape, k: int) -> int:
    """The unit that the output's weight `k` comes from."""
    if k > shape.hidden:
        return k - shape.hidden
    return shape.inputs + k if k else 0


class Lesson(NamedTuple):
    shape: Shape
    units: Floats
    targets: Floats
    errors: Floats
    blame: Floats  # the errors' derivative by one hidden unit's input
    decay: float


@hot
def loss(lesson: Lesson, weights: Floats) -> float:
    """The sum of squared errors, plus the decay times that of the weights."""
    errors = lesson.errors
    for t in range(errors.size):
        errors[t] = -lesson.targets[t]
    propagate(lesson.shape, weights, lesson.units, errors)
    for t in range(errors.size):
        errors[t] *= lesson.units[0, t]
    return lagged_product(errors, errors, 0) + lesson.decay * lagged_product(weights, weights, 0)


@inlined
def _product(x: Floats, y: Floats, first: int, stop: int) -> float:
    even = odd = broadcast(0.0, 8)
    for t in range(first, stop, WIDTH):
        even = fma(load(x, t, 8), load(y, t, 8), even)
        odd = fma(load(x, t + 8, 8), load(y, t + 8, 8), odd)
    return sum_of(even + odd)


@hot
def differentiate(lesson: Lesson, weights: Floats, gradient: Floats) -> None:
    """The gradient of the `loss` that was last computed, by back-propagation."""
    shape, units, errors, blame = lesson.shape, lesson.units, lesson.errors, lesson.blame
    fan = 1 + shape.inputs
    last = shape.hidden * fan
    gradient[:] = 0.0
    for first in range(0, errors.size, BLOCK):
        stop = min(first + BLOCK, errors.size)
        for k in range(weights.size - last):
            gradient[last + k] += _product(errors, units[_source(shape, k)], first, stop)
        for j in range(shape.hidden):
            for t in range(first, stop, WIDTH):
                unit, error = load(units[fan + j], t, WIDTH), load(errors, t, WIDTH)
                store(blame, t, error * weights[last + 1 + j] * (unit * (1.0 - unit)))
            for i in range(fan):
                gradient[j * fan + i] += _product(blame, units[i], first, stop)
    for k in range(weights.size):
        gradient[k] = 2 * (gradient[k] + lesson.decay * weights[k])
