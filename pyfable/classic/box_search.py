"""Minimising a few smoothing parameters between 0 and 1, as R's ``optim`` and ``optimize`` do.

`search_box` is the L-BFGS-B of Byrd, Lu, Nocedal and Zhu (1995). scipy has the revision of 2011,
which projects the step where this one shortens it, and so leaves R's path on some series. With
three parameters at most, the Hessian can be held as a plain matrix.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats
from pyfable.models.ets.estimate import ORDINARY_MAGNITUDES

# It takes a row of parameters for each point, and gives a value for each.
Objective = Callable[[Floats], Floats]

EPSILON = float(np.finfo(np.float64).eps)
DIFFERENCE_STEP = 1e-3
LEAST_GAIN = 1e7 * EPSILON
EXPLODED = 1e100
MEMORY = 5
MOST_ITERATIONS = 101
MOST_TRIALS = 20
# A step must gain this share of what its slope promises, and flatten the slope to this share.
DECREASE, CURVATURE = 1e-3, 0.9


def least_squares(squared_errors: Objective, start: Floats, data: Floats) -> Floats:
    """`search_box` on a sum of squared errors, guarded where R's search would fail."""
    magnitude = float(np.nanmax(np.abs(data))) or 1.0
    # Tiny sums would end the search at once, and huge ones overflow in it.
    factor = (
        1.0 if ORDINARY_MAGNITUDES[0] <= magnitude <= ORDINARY_MAGNITUDES[1] else 100 / magnitude
    )

    @np.errstate(over="ignore")
    def objective(points: Floats) -> Floats:
        return squared_errors(points) * factor**2

    # Errors far larger than the data mean an unstable start, so less smoothing is tried.
    for attempt in range(6):
        best = search_box(objective, start / 4**attempt)
        if objective(best[None])[0] <= data.size * (10 * magnitude * factor) ** 2:
            break
    return best


def search_line(objective: Objective) -> Floats:
    """Brent's method, for one parameter."""
    from pyfable.kernels.brent import minimise

    return minimise(lambda point: objective(point[:, None]), np.zeros(1), np.ones(1))[0]


class _Point(NamedTuple):
    x: Floats
    value: float
    gradient: Floats


def _evaluate(objective: Objective, x: Floats) -> _Point | None:
    """None where the recursion explodes. R's gradient is a coarse difference within the bounds."""
    steps = DIFFERENCE_STEP * np.eye(x.size)
    above, below = np.minimum(x + steps, 1), np.maximum(x - steps, 0)
    values = objective(np.concatenate([x[None], above, below]))
    if not np.all(values < EXPLODED):
        return None
    rise = values[1 : 1 + x.size] - values[1 + x.size :]
    return _Point(x, float(values[0]), rise / (above - below).diagonal())


def search_box(objective: Objective, start: Floats) -> Floats:
    """Minimise from a start, with every parameter between 0 and 1.

    >>> search_box(lambda p: ((p - [0.25, 3]) ** 2).sum(axis=1), np.array([0.5, 0.5])).round(6)
    array([0.25, 1.  ])
    """
    here = _evaluate(objective, start)
    if here is None:
        return start
    memory: list[tuple[Floats, Floats]] = []
    for iteration in range(MOST_ITERATIONS):
        if not np.any(np.where(here.gradient < 0, here.x < 1, (here.x > 0) & (here.gradient > 0))):
            break
        target = _minimum_of_model(here, memory)
        direction = target - here.x
        longest = min(_room(here.x, direction).min(), 1e10) if iteration else 1.0
        there = _line_search(objective, here, target, longest)
        if there is None:
            if not memory:
                break
            memory.clear()
            continue
        before, here = here, there
        if before.value - here.value <= LEAST_GAIN * max(abs(before.value), abs(here.value), 1):
            break
        step, change = here.x - before.x, here.gradient - before.gradient
        if step @ change > -EPSILON * (step @ before.gradient):
            memory = [*memory, (step, change)][-MEMORY:]
    return np.clip(here.x, 0, 1)


def _room(x: Floats, direction: Floats) -> Floats:
    """The multiple of a direction at which each coordinate meets its bound."""
    gaps = np.where(direction < 0, -x, 1 - x)
    return np.divide(gaps, direction, out=np.full(x.size, np.inf), where=direction != 0).clip(0)


def _hessian(memory: list[tuple[Floats, Floats]], size: int) -> Floats:
    matrix = np.eye(size)
    if memory:
        step, change = memory[-1]
        matrix *= (change @ change) / (step @ change)
    for step, change in memory:
        bent = matrix @ step
        matrix += change[:, None] * (change / (step @ change)) - bent[:, None] * (
            bent / (step @ bent)
        )
    return matrix


def _minimum_of_model(here: _Point, memory: list[tuple[Floats, Floats]]) -> Floats:
    """Descend to the quadratic model's first minimum, then refine what is not on a bound."""
    hessian = _hessian(memory, here.x.size)
    x, free = _cauchy_point(here, hessian)
    if not (memory and free.any()):
        return x
    slope, newton = here.gradient + hessian @ (x - here.x), np.zeros(x.size)
    try:
        newton[free] = np.linalg.solve(hessian[free][:, free], -slope[free])
    except np.linalg.LinAlgError:
        return x
    room = _room(x, newton)
    first = room.argmin()
    x += min(float(room[first]), 1.0) * newton
    if room[first] < 1:
        x[first] = newton[first] > 0
    return x


def _cauchy_point(here: _Point, hessian: Floats) -> tuple[Floats, Bools]:
    """The first minimum along the steepest descent, which bends at each bound that it meets."""
    x, direction = here.x.copy(), -here.gradient
    room = _room(x, direction)
    free = ~(((x <= 0) & (direction <= 0)) | ((x >= 1) & (direction >= 0)))
    direction[~free], travelled = 0, 0.0
    for bound in np.argsort(room):
        if direction[bound] == 0:
            continue
        slope = direction @ (here.gradient + hessian @ (x - here.x))
        best = -slope / (direction @ hessian @ direction)
        if best < room[bound] - travelled:
            x += max(best, 0) * direction
            break
        x += (room[bound] - travelled) * direction
        x[bound], travelled = direction[bound] > 0, room[bound]
        direction[bound], free[bound] = 0, False
    return x, free


class _Trial(NamedTuple):
    step: float
    value: float
    slope: float

    def tilted(self, slope: float) -> "_Trial":
        return _Trial(self.step, self.value - self.step * slope, self.slope - slope)


def _line_search(
    objective: Objective, origin: _Point, target: Floats, longest: float
) -> _Point | None:
    """Moré and Thuente's (1994) search from `origin` towards `target`; None if it fails."""
    direction = target - origin.x
    best = other = first = _Trial(0.0, origin.value, float(origin.gradient @ direction))
    if not first.slope < 0:
        return None
    promised = DECREASE * first.slope
    step, low, high = 1.0, 0.0, 5.0
    widths = (2 * longest, longest)
    bracketed = turned = False
    for _ in range(MOST_TRIALS):
        point = _evaluate(objective, target if step == 1 else origin.x + step * direction)
        if point is None:
            step = longest = (best.step + step) / 2
            continue
        trial = _Trial(step, point.value, float(point.gradient @ direction))
        enough = trial.value <= first.value + step * promised
        turned |= enough and trial.slope >= 0
        if (
            (enough and abs(trial.slope) <= -CURVATURE * first.slope)
            or (enough and step == longest and trial.slope <= promised)
            or (bracketed and (not low < step < high or high - low <= 0.1 * high))
        ):
            return point

        # Until the slope turns, a gain that is too small is judged against the promised line.
        tilt = promised if not (turned or enough) and trial.value <= best.value else 0.0
        seen, at_best, at_other = (one.tilted(tilt) for one in (trial, best, other))
        step = _next_step(at_best, at_other, seen, bracketed, low, high)
        if seen.value > at_best.value:
            other, bracketed = trial, True
        else:
            if seen.slope * at_best.slope < 0:
                other, bracketed = best, True
            best = trial
        if bracketed:
            low, high = sorted((best.step, other.step))
            if high - low >= 0.66 * widths[0]:
                step = best.step + (other.step - best.step) / 2
            widths = (widths[1], high - low)
        else:
            low, high = step + 1.1 * (step - best.step), step + 4 * (step - best.step)
        step = min(max(step, 0), longest)
        if bracketed and (not low < step < high or high - low <= 0.1 * high):
            step = best.step
    return None


def _next_step(
    best: _Trial, other: _Trial, trial: _Trial, bracketed: bool, low: float, high: float
) -> float:
    """Interpolate between the best trial and the latest, or reach beyond them."""

    def distance(step: float) -> float:
        return abs(step - trial.step)

    span, cubic = trial.step - best.step, _cubic_minimum(best, trial)
    farthest = high if span > 0 else low
    if trial.value > best.value:
        bend = best.slope - (trial.value - best.value) / span
        quadratic = best.step + best.slope / bend / 2 * span
        closer = abs(cubic - best.step) < abs(quadratic - best.step)
        return cubic if closer else (cubic + quadratic) / 2
    flatter, opposite = abs(trial.slope) < abs(best.slope), trial.slope * best.slope < 0
    if not (flatter or opposite):
        return _cubic_minimum(trial, other) if bracketed else farthest
    secant = trial.step - trial.slope / (trial.slope - best.slope) * span
    if opposite:
        return max(secant, cubic, key=distance)
    if not (cubic - trial.step) * span > 0:
        cubic = farthest
    if not bracketed:
        return min(max(max(secant, cubic, key=distance), low), high)
    limit = trial.step + 0.66 * (other.step - trial.step)
    return min(secant, cubic, limit, key=distance)


def _cubic_minimum(a: _Trial, b: _Trial) -> float:
    """The local minimum of the cubic with two trials' values and slopes; NaN if it has none."""
    span = b.step - a.step
    middle = a.slope + b.slope - 3 * (b.value - a.value) / span if span else math.nan
    scale = max(abs(middle), abs(a.slope), abs(b.slope))
    square = (middle / scale) ** 2 - a.slope / scale * (b.slope / scale) if scale else 0.0
    if not square > 0:
        return math.nan
    root = math.copysign(scale * math.sqrt(square), span)
    run = b.slope - a.slope + 2 * root
    return a.step + span * (root - a.slope + middle) / run if run else math.nan
