"""Estimating GARCH on the path of R's tseries, which seldom ends at the optimum.

The method is Gay's (1983): BFGS, with Dennis and Mei's double dogleg steps in a trust region.
It knows nothing of the bounds, and usually stops where a coefficient first meets zero.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.garch.kernels.variances import Sample, differentiate, objective, sample_of
from pyfable.numerics.cholesky import solve, triangulate
from pyfable.numerics.jit import hot, inlined, kernel, routine
from pyfable.numerics.products import lagged_product

_ORIGIN, _GRADIENT, _NEWTON, _STEP, _KEPT, _CHANGE, _HALF, _IMAGE, _VECTORS = range(9)
# How an iteration ends: with a step that the model foresaw well, with another, or for good.
_FORESEEN, _MOVED, _FINISHED = range(3)
_NEWTON_BIAS = 0.8
_LEAST_CURVATURE = 0.1


class Control(NamedTuple):
    maxiter: int
    abstol: float
    reltol: float
    xtol: float
    falsetol: float


class Step(NamedTuple):
    length: float
    slope: float  # the gradient times the step
    promised: float  # the quadratic model's reduction
    is_newton: bool


@kernel
def estimate(
    errors: Floats,
    starts: Ints,
    stops: Ints,
    q: int,
    converge: bool,
    control: Control,
    x: Floats,
    values: Floats,
) -> None:
    """Move each row of `x` from its start to its estimate, unless it is NaN."""
    for i in range(starts.size):
        if not np.isnan(x[i, 0]):
            sample = sample_of(errors[starts[i] : stops[i]], x.shape[1] - 1 - q, q, converge)
            values[i] = _minimise(sample, x[i], control)


@inlined
def _dot(x: Floats, y: Floats) -> float:
    return lagged_product(x, y, 0)


@inlined
def _copy(source: Floats, target: Floats) -> None:
    for k in range(source.size):
        target[k] = source[k]


@hot
def _curvature(lower: Floats, x: Floats, half: Floats, image: Floats) -> float:
    """x'Hx for H = L L'. It leaves L'x in `half`, and Hx in `image`."""
    for k in range(x.size):
        half[k] = 0.0
        for j in range(k, x.size):
            half[k] += lower[j, k] * x[j]
    for k in range(x.size):
        image[k] = _dot(lower[k], half)
    return _dot(half, half)


@routine
def _minimise(sample: Sample, x: Floats, control: Control) -> float:
    vectors, lower = np.zeros((_VECTORS, x.size)), np.eye(x.size)
    half = vectors[_HALF]
    gradient = vectors[_GRADIENT]
    step = vectors[_STEP]
    change = vectors[_CHANGE]
    image = vectors[_IMAGE]
    value = objective(sample, x)
    radius = 1.0
    budget = 2 * control.maxiter - 1
    differentiate(sample, x, gradient)
    for _ in range(control.maxiter):
        solve(lower, gradient, vectors[_NEWTON])
        bend = _curvature(lower, gradient, half, image)
        outcome, value, radius, slope, budget = _iterate(
            sample, x, vectors, bend, value, radius, budget, control
        )
        if outcome == _FINISHED:
            break

        differentiate(sample, x, change)
        _curvature(lower, step, half, image)
        surprise = 0.0
        for k in range(x.size):
            gradient[k], change[k] = change[k], change[k] - gradient[k]
            surprise += (image[k] - change[k]) ** 2
        is_bolder = surprise <= _dot(gradient, gradient) / 4 or _dot(gradient, step) < 0.75 * slope
        if outcome == _FORESEEN and is_bolder:
            radius *= 2
        _update(lower, half, image, change, _dot(change, step))
    return value


@hot
def _update(lower: Floats, half: Floats, image: Floats, change: Floats, found: float) -> None:
    """BFGS with Powell's damping, given the curvature that was `found` along the step.

    Near a bound the curvature falls tenfold at each step, which only a factor can follow.
    """
    expected, share = _dot(half, half), 1.0
    if found < _LEAST_CURVATURE * expected:
        share = (1 - _LEAST_CURVATURE) * expected / (expected - found)
        found = _LEAST_CURVATURE * expected
    for j in range(change.size):
        damped = share * change[j] + (1 - share) * image[j]
        weight = damped / (np.sqrt(found) * np.sqrt(expected)) - image[j] / expected
        for k in range(change.size):
            lower[j, k] += weight * half[k]
    triangulate(lower)


@hot
def _dogleg(vectors: Floats, bend: float, radius: float, out: Floats) -> Step:
    """The step to the edge of the region, on a line by the Cauchy point to the Newton point."""
    gradient, newton = vectors[_GRADIENT], vectors[_NEWTON]
    steepness, gain, reach = _dot(gradient, gradient), _dot(gradient, newton), _dot(newton, newton)
    cauchy = steepness / bend
    relaxed = 1 - _NEWTON_BIAS * (1 - cauchy * steepness / gain)
    if radius**2 >= reach * min(relaxed, 1.0) ** 2:
        down, along = 0.0, min(radius / np.sqrt(reach), 1.0)
    elif radius**2 <= cauchy**2 * steepness:
        down, along = radius / np.sqrt(steepness), 0.0
    else:
        overlap, start = cauchy * relaxed * gain, cauchy**2 * steepness
        lead, left = overlap - start, radius**2 - start
        share = left / (lead + np.sqrt(lead**2 + (relaxed**2 * reach - overlap - lead) * left))
        down, along = (1 - share) * cauchy, share * relaxed
    for k in range(out.size):
        out[k] = -down * gradient[k] - along * newton[k]
    slope = -down * steepness - along * gain
    promised = -slope - (down**2 * bend + along**2 * gain) / 2 - down * along * steepness
    return Step(min(radius, np.sqrt(reach)), slope, promised, radius**2 >= reach)


@hot
def _move(x: Floats, origin: Floats, step: Floats) -> float:
    """Put `x` a step from the origin, and return the step's relative size."""
    change = size = 0.0
    for k in range(x.size):
        x[k] = origin[k] + step[k]
        change, size = max(change, abs(x[k] - origin[k])), max(size, abs(x[k]) + abs(origin[k]))
    return change / size


@hot
def _iterate(
    sample: Sample,
    x: Floats,
    vectors: Floats,
    bend: float,
    before: float,
    radius: float,
    budget: int,
    control: Control,
) -> tuple[int, float, float, float, int]:
    """Shrink or stretch the region until a step is worth taking, and take it.

    Returns the outcome, the objective, the next radius, the step's slope and the evaluations left.
    """
    origin, step = vectors[_ORIGIN], vectors[_STEP]
    _copy(x, origin)
    value = before
    kept = Step(0.0, 0.0, 0.0, False)
    growth = 0
    movement = 0.0
    while budget > 0:
        tried = _dogleg(vectors, bend, radius, step)
        size, budget = _move(x, origin, step), budget - 1
        latest = objective(sample, x)
        goes_back = latest >= value and value < before
        if goes_back:
            _copy(vectors[_KEPT], step)
            _move(x, origin, step)
            taken = kept
        else:
            value, taken, movement = latest, tried, size
        gain, outcome, again = before - value, _MOVED, False
        if not gain > 0.1 * taken.promised:
            again = not gain > 1e-4 * taken.promised
            factor = max(0.1, 0.5 * taken.slope / (taken.slope + gain)) if gain < 0 else 0.5
            radius = factor * (tried.length if again else taken.length)
            growth, movement = growth - again, size if again else movement
            if not gain > 0:
                value = before
                _copy(origin, x)
            if not movement > control.falsetol:
                outcome = _FINISHED
        elif gain < -0.75 * taken.slope or growth < 0 or goes_back:
            radius, outcome = taken.length, _FORESEEN
        else:
            is_straight = gain >= -0.875 * taken.slope
            factor = 4.0 if is_straight else max(2.0, 0.5 * taken.slope / (taken.slope + gain))
            radius, again = factor * taken.length, not tried.is_newton
            growth += again
        kept = taken
        _copy(step, vectors[_KEPT])

        is_still = tried.is_newton and movement <= control.xtol and not goes_back
        if gain / 2 <= taken.promised and (
            is_still or _is_level(vectors, bend, taken, control.reltol * abs(before))
        ):
            outcome = _FINISHED
        if outcome == _FINISHED or abs(value) < control.abstol:
            break
        if not again:
            return outcome, value, radius, taken.slope, budget
    return _FINISHED, value, radius, 0.0, budget


@hot
def _is_level(vectors: Floats, bend: float, taken: Step, negligible: float) -> bool:
    """Whether Newton's step, or a long one, promises next to nothing."""
    newton = vectors[_NEWTON]
    if _dot(vectors[_GRADIENT], newton) / 2 <= negligible:
        return True
    if taken.promised > negligible:
        return False
    return taken.length > 1 or (
        _dot(newton, newton) > 4
        and _dogleg(vectors, bend, 1.0, vectors[_IMAGE]).promised <= negligible
    )
