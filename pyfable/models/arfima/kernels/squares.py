"""ARMA coefficients by conditional least squares, with Moré's (1978) Levenberg-Marquardt method.

R's fracdiff stops it early and starts it from its last answer, so its path decides d. Coefficients
are the MA ones, then the AR ones, in ``e[t] = y[t] - sum ar y[t - i] + sum ma e[t - i]``.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.cholesky import factorise, solve, solve_lower
from pyfable.numerics.jit import hot, inlined, routine
from pyfable.numerics.products import lagged_product

STEP_TOLERANCE = 2.0**-13
GAIN_TOLERANCE = STEP_TOLERANCE / 10
MOST_EVALUATIONS = 100
_CEILING = 2.0**53
_SLOPE, _SCALE, _STEP, _TRIAL, _WORK, _VECTORS = range(6)


class Squares(NamedTuple):
    y: Floats
    q: int
    coefficients: Floats
    errors: Floats
    trial_errors: Floats
    jacobian: Floats
    normal: Floats  # J'J
    damped: Floats
    lower: Floats
    vectors: Floats


@routine
def allocate(n: int, p: int, q: int) -> Squares:
    k, rows = p + q, n - max(p, q)
    return Squares(
        np.empty(n),
        q,
        np.zeros(k),
        np.empty(rows),
        np.empty(rows),
        np.empty((k, rows)),
        np.empty((k, k)),
        np.empty((k, k)),
        np.empty((k, k)),
        np.empty((_VECTORS, k)),
    )


@inlined
def _invert_ma(x: Floats, coefficients: Floats, q: int) -> None:
    for t in range(x.size if q else 0):
        total = x[t]
        for lag in range(1, min(q, t) + 1):
            total += coefficients[lag - 1] * x[t - lag]
        x[t] = min(max(total, -_CEILING), _CEILING)


@hot
def _error_norm(problem: Squares, coefficients: Floats, errors: Floats) -> float:
    y, skipped = problem.y, problem.y.size - errors.size
    for t in range(errors.size):
        errors[t] = y[skipped + t]
    for lag in range(1, coefficients.size - problem.q + 1):
        weight, earlier = coefficients[problem.q + lag - 1], y[skipped - lag :]
        for t in range(errors.size):
            errors[t] -= weight * earlier[t]
    _invert_ma(errors, coefficients, problem.q)
    return min(np.sqrt(lagged_product(errors, errors, 0)), _CEILING)


@hot
def _linearise(problem: Squares) -> None:
    errors = problem.errors
    q = problem.q
    skipped = problem.y.size - problem.errors.size
    for j in range(problem.coefficients.size):
        row = problem.jacobian[j]
        for t in range(row.size):
            if j >= q:
                row[t] = -problem.y[skipped + t - (j - q + 1)]
            else:
                row[t] = errors[t - j - 1] if t > j else 0.0
        _invert_ma(row, problem.coefficients, q)
        problem.vectors[_SLOPE, j] = lagged_product(row, errors, 0)
        for i in range(j + 1):
            product = lagged_product(row, problem.jacobian[i], 0)
            problem.normal[i, j] = problem.normal[j, i] = product


@inlined
def _scaled_length(scale: Floats, x: Floats) -> float:
    total = 0.0
    for j in range(x.size):
        total += (scale[j] * x[j]) ** 2
    return np.sqrt(total)


@hot
def _damped_step(problem: Squares, damping: float, radius: float) -> tuple[float, float]:
    """Find a step. Return how far it overshoots the radius, and Newton's change of the damping."""
    scale, step, work = problem.vectors[_SCALE], problem.vectors[_STEP], problem.vectors[_WORK]
    for j in range(step.size):
        for i in range(step.size):
            problem.damped[j, i] = problem.normal[j, i]
        problem.damped[j, j] += damping * scale[j] ** 2
    regular = factorise(problem.damped, problem.lower)
    solve(problem.lower, problem.vectors[_SLOPE], step)
    length = _scaled_length(scale, step)
    for j in range(step.size):
        work[j] = scale[j] ** 2 * step[j] / length
    solve_lower(problem.lower, work)
    excess = length - radius
    return excess, excess / radius / lagged_product(work, work, 0) if regular else 0.0


@hot
def _step_within(problem: Squares, radius: float, damping: float) -> float:
    """Find the damping whose step is within a tenth of the radius, or none if it is not needed."""
    excess, least = _damped_step(problem, 0.0, radius)
    if not excess > 0.1 * radius:
        return 0.0
    steepness = 0.0
    for j in range(problem.coefficients.size):
        steepness += (problem.vectors[_SLOPE, j] / problem.vectors[_SCALE, j]) ** 2
    most = np.sqrt(steepness) / radius
    damping = min(max(damping, least), most) or np.sqrt(steepness) / (excess + radius)
    for attempt in range(10):
        damping, before = damping or 0.001 * most, excess
        excess, change = _damped_step(problem, damping, radius)
        if abs(excess) <= 0.1 * radius or (least == 0 and excess <= before < 0) or attempt == 9:
            break
        least, most = (max(least, damping), most) if excess > 0 else (least, min(most, damping))
        damping = max(least, damping + change)
    return damping


@hot
def minimise(problem: Squares) -> float:
    """Improve the coefficients in place, and return the length of their errors."""
    x, vectors = problem.coefficients, problem.vectors
    scale, step, trial = vectors[_SCALE], vectors[_STEP], vectors[_TRIAL]
    norm = _error_norm(problem, x, problem.errors)
    radius, damping, is_first, has_moved = 0.0, 0.0, True, True
    for _ in range(MOST_EVALUATIONS - 1):
        if has_moved:
            _linearise(problem)
            is_level = True
            for j in range(x.size):
                length = np.sqrt(problem.normal[j, j])
                is_level &= not abs(vectors[_SLOPE, j]) > GAIN_TOLERANCE * length * norm
                scale[j] = (length or 1.0) if is_first else max(scale[j], length)
            if is_level:
                break
            radius = (100 * _scaled_length(scale, x) or 100.0) if is_first else radius
        damping = _step_within(problem, radius, damping)
        length, explained = _scaled_length(scale, step), 0.0
        radius = min(radius, length) if is_first else radius
        for j in range(x.size):
            trial[j] = x[j] - step[j]
            explained += step[j] * lagged_product(problem.normal[j], step, 0) / norm**2
        new_norm = _error_norm(problem, trial, problem.trial_errors)
        penalty = damping * (length / norm) ** 2
        is_wild = not 0.1 * new_norm < norm
        gain = -1.0 if is_wild else 1 - (new_norm / norm) ** 2
        promised = explained + 2 * penalty
        ratio = gain / promised if promised else 0.0
        if ratio <= 0.25:
            descent = explained + penalty
            shrinkage = 0.1 if is_wild else max(0.5 * descent / (descent - 0.5 * min(gain, 0)), 0.1)
            radius = shrinkage * min(radius, 10 * length)
            damping = damping / shrinkage
        elif damping == 0 or ratio >= 0.75:
            radius, damping = 2 * length, damping / 2
        has_moved = ratio >= 1e-4
        if has_moved:
            norm, is_first = new_norm, False
            for j in range(x.size):
                x[j] = trial[j]
            for t in range(problem.errors.size):
                problem.errors[t] = problem.trial_errors[t]
        is_settled = max(abs(gain), promised) <= GAIN_TOLERANCE and ratio <= 2
        if is_settled or norm <= GAIN_TOLERANCE or not radius > STEP_TOLERANCE:
            break
    return norm
