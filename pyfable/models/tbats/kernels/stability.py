"""Which parameters are admissible.

R asks that the discount matrix have no eigenvalue beyond 1.01. Apart from the MA roots, those
eigenvalues are the zeros of

    f(z) = (1 - phi / z) * (1 + alpha / (z - 1) + sum(gains * responses(z))) + beta * phi / (z - 1)

whose poles all lie within that circle. So none is beyond it just if f does not wind round the
origin as z goes round it. That costs far less than eigenvalues, and stays accurate where long
seasons crowd the roots so closely that a polynomial's coefficients would lose them.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pyfable.core.arrays import Floats, Ints
from pyfable.models.arima.kernels.roots import to_partials
from pyfable.models.tbats.kernels.sweep import WIDTH, rotation
from pyfable.models.tbats.layout import (
    ALPHA,
    AR,
    AR_ORDER,
    BETA,
    DAMPED,
    GAMMAS,
    HARMONICS,
    LAMBDA,
    MA,
    MA_ORDER,
    PHI,
    Seasons,
)
from pyfable.numerics.jit import hot, inlined, routine
from pyfable.numerics.lanes import bits, fma, load, store

RADIUS = 1.01
LEAST_PHI = 0.8
# Points on the upper half of the circle lie this share of the distance to the nearest pole apart.
SPACING = 0.6
MOST_POINTS = int(np.pi / (SPACING * (RADIUS - 1))) // WIDTH * WIDTH + 4 * WIDTH
SMALLEST_STEP = 1e-14

# A contour has a column for each point. Complex numbers take two rows: 1 / z, f(z), 1 / (z - 1),
# and the response to each gain. After its points comes a spare one, for looking between them.
ANGLE, INVERSE, VALUE, LEVEL_RESPONSE, RESPONSES = 0, 1, 3, 5, 7
SPARE = MOST_POINTS - WIDTH


@routine
def new_contours(count: int, seasons: Seasons) -> Floats:
    return np.zeros((count, RESPONSES + 4 * seasons.periods.size, MOST_POINTS))


@hot
def trace_contour(contour: Floats, seasons: Seasons, form: Ints) -> int:
    """Tabulate the responses of a form. Return the number of points; 0 if it has no season."""
    angle, count = 0.0, 0
    while True:
        nearest, seasonal = angle, False
        for i in range(seasons.periods.size):
            if form[HARMONICS + i]:
                step = 2 * np.pi / seasons.periods[i]
                harmonic = np.rint(angle / step)
                harmonic = harmonic if seasons.indexed else min(harmonic, form[HARMONICS + i])
                nearest, seasonal = min(nearest, abs(angle - harmonic * step)), True
        if not seasonal:
            return 0
        _tabulate(contour, count, angle, seasons, form)
        count += 1
        if angle == np.pi:
            return count
        angle = min(angle + SPACING * np.sqrt(nearest**2 + (RADIUS - 1) ** 2), np.pi)


@inlined
def _reciprocal(z: complex) -> complex:
    return z.conjugate() * (1 / (z.real * z.real + z.imag * z.imag))


@inlined
def _write(contour: Floats, row: int, point: int, z: complex) -> None:
    contour[row, point], contour[row + 1, point] = z.real, z.imag


@inlined
def _value(contour: Floats, point: int) -> complex:
    return complex(contour[VALUE, point], contour[VALUE + 1, point])


@hot
def _tabulate(contour: Floats, point: int, angle: float, seasons: Seasons, form: Ints) -> None:
    z = RADIUS * complex(np.cos(angle), np.sin(angle))
    count = seasons.periods.size
    contour[ANGLE, point] = angle
    _write(contour, INVERSE, point, _reciprocal(z))
    _write(contour, LEVEL_RESPONSE, point, _reciprocal(z - 1))
    for i in range(count):
        period, first, second = seasons.periods[i], 0j, 0j
        if seasons.indexed and form[HARMONICS + i]:
            cycle = RADIUS**period * complex(np.cos(period * angle), np.sin(period * angle))
            first = _reciprocal(cycle - 1)
        elif form[HARMONICS + i]:
            harmonic = step = complex(*rotation(period, 1))
            for _ in range(form[HARMONICS + i]):
                share = _reciprocal(z * (z - 2 * harmonic.real) + 1)
                first += (z - harmonic.real) * share
                second += harmonic.imag * share
                harmonic *= step
        _write(contour, RESPONSES + 2 * i, point, first)
        _write(contour, RESPONSES + 2 * (count + i), point, second)


@inlined
def _pair(contour: Floats, row: int, point: int) -> tuple[Any, Any]:
    cell = row * MOST_POINTS + point
    return load(contour, cell, WIDTH), load(contour, cell + MOST_POINTS, WIDTH)


@inlined
def _evaluate(contour: Floats, point: int, parameters: Floats) -> None:
    """Fill in f at eight points."""
    alpha = parameters[ALPHA]
    phi = parameters[PHI]
    pull = parameters[BETA] * parameters[PHI]
    level_x, level_y = _pair(contour, LEVEL_RESPONSE, point)
    x, y = fma(alpha, level_x, 1.0), alpha * level_y
    for gain in range(parameters.size - GAMMAS):
        response_x, response_y = _pair(contour, RESPONSES + 2 * gain, point)
        x = fma(parameters[GAMMAS + gain], response_x, x)
        y = fma(parameters[GAMMAS + gain], response_y, y)
    inverse_x, inverse_y = _pair(contour, INVERSE, point)
    u = 1.0 - phi * inverse_x
    v = -phi * inverse_y
    cell = VALUE * MOST_POINTS + point
    store(contour, cell, fma(pull, level_x, u * x - v * y))
    store(contour, cell + MOST_POINTS, fma(pull, level_y, u * y + v * x))


@hot
def _crossings(
    contour: Floats, point: int, seasons: Seasons, form: Ints, parameters: Floats
) -> int:
    """How often f crosses the negative axis downwards, less upwards, on its way to the next point.

    Steps are cut until f turns by less than a right angle in each.
    """
    angle, end = contour[ANGLE, point], contour[ANGLE, point + 1]
    here, step, total = _value(contour, point), end - angle, 0
    while angle < end:
        there = _value(contour, point + 1)
        if angle + step < end:
            _tabulate(contour, SPARE, angle + step, seasons, form)
            _evaluate(contour, SPARE, parameters)
            there = _value(contour, SPARE)
        if (here * there.conjugate()).real > 0 or step < SMALLEST_STEP:
            if here.real < 0:
                total += int(there.imag < 0) - int(here.imag < 0)
            here, angle, step = there, angle + step, 2 * step
        else:
            step = min(step, end - angle) / 2
    return total


@hot
def _winds(contour: Floats, count: int, seasons: Seasons, form: Ints, parameters: Floats) -> bool:
    for point in range(0, count, WIDTH):
        _evaluate(contour, point, parameters)
    if not (contour[VALUE, 0] > 0 and contour[VALUE, count - 1] > 0):
        return True
    total = 0
    for point in range(0, count - 1, WIDTH):
        (x, y), (next_x, next_y) = _pair(contour, VALUE, point), _pair(contour, VALUE, point + 1)
        doubtful = (fma(x, next_x, y * next_y) <= 0.0) | ((x < 0.0) & (y * next_y <= 0.0))
        rest = bits(doubtful) & ((1 << min(count - 1 - point, WIDTH)) - 1)
        while rest:
            total += _crossings(contour, point + trailing_zeros(rest), seasons, form, parameters)
            rest &= rest - 1
    return total != 0


@inlined
def _roots_beyond(parameters: Floats, first: int, order: int, sign: float, scratch: Floats) -> bool:
    power = -sign
    for j in range(order):
        power *= RADIUS
        scratch[j] = parameters[first + j] * power
    return order == 0 or to_partials(scratch[:order])


@hot
def is_admissible(
    parameters: Floats,
    form: Ints,
    seasons: Seasons,
    lambda_range: tuple[float, float],
    contour: Floats,
    points: int,
) -> bool:
    power, alpha, phi = parameters[LAMBDA], parameters[ALPHA], parameters[PHI]
    if power <= lambda_range[0] or power >= lambda_range[1]:
        return False
    if form[DAMPED] and not LEAST_PHI <= phi <= 1:
        return False
    scratch = contour[VALUE]
    if not _roots_beyond(parameters, AR, form[AR_ORDER], -1.0, scratch):
        return False
    if not _roots_beyond(parameters, MA, form[MA_ORDER], 1.0, scratch):
        return False
    if points:
        return not _winds(contour, points, seasons, form, parameters)
    # Without seasons, the eigenvalues solve a quadratic.
    trace = (1 + phi - alpha - parameters[BETA] * phi) / RADIUS
    determinant = phi * (1 - alpha) / RADIUS**2
    return bool(determinant < 1 and abs(trace) < 1 + determinant)
