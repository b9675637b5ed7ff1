"""Moré and Thuente's (1994) line search, with the tolerances that L-BFGS-B gives it.

The caller owns the loop: after `begin_line`, it answers each step in ``line[STEP]`` with the
function's value and slope there, until `advance_line` accepts one.
"""

import math

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import hot

# A step must gain this share of what its slope promises, and flatten the slope to this share.
DECREASE, CURVATURE = 1e-3, 0.9
NARROW = 0.1

# The best trial and the other end of the bracket each take three places.
_BEST, _OTHER = 0, 3
STEP, TRIALS, _LONGEST, _VALUE, _SLOPE, _LOW, _HIGH, _WIDTH, _EARLIER_WIDTH = range(6, 15)
_BRACKETED, _TURNED, LINE_SIZE = range(15, 18)

Trial = tuple[float, float, float]  # step, value, slope


@hot
def begin_line(line: Floats, value: float, slope: float, longest: float) -> None:
    for end in (_BEST, _OTHER):
        line[end], line[end + 1], line[end + 2] = 0.0, value, slope
    line[STEP], line[_LONGEST], line[_VALUE], line[_SLOPE] = 1.0, longest, value, slope
    line[_LOW], line[_HIGH], line[_WIDTH], line[_EARLIER_WIDTH] = 0.0, 5.0, longest, 2 * longest
    line[TRIALS] = line[_BRACKETED] = line[_TURNED] = 0.0


@hot
def advance_line(line: Floats, value: float, slope: float) -> bool:
    """Return whether there is another step to try."""
    step, promised = line[STEP], DECREASE * line[_SLOPE]
    enough = value <= line[_VALUE] + step * promised
    line[TRIALS] += 1
    if enough and slope >= 0:
        line[_TURNED] = 1.0
    flat = abs(slope) <= -CURVATURE * line[_SLOPE]
    if _is_stuck(line, step) or (
        enough and (flat or (step == line[_LONGEST] and slope <= promised))
    ):
        return False

    # Until the slope turns, a gain that is too small is judged against the promised line.
    tilt = promised if not (line[_TURNED] or enough) and value <= line[_BEST + 1] else 0.0
    best = _tilted(line, _BEST, tilt)
    trial = (step, value - step * tilt, slope - tilt)
    following = _next_step(best, _tilted(line, _OTHER, tilt), trial, line)
    worse = trial[1] > best[1]
    if worse or trial[2] * best[2] < 0:
        line[_BRACKETED] = 1.0
        for k in range(3):
            line[_OTHER + k] = line[_BEST + k]
    end = _OTHER if worse else _BEST
    line[end], line[end + 1], line[end + 2] = step, value, slope

    near, far = line[_BEST], line[_OTHER]
    if line[_BRACKETED]:
        line[_LOW], line[_HIGH] = min(near, far), max(near, far)
        if abs(far - near) >= 0.66 * line[_EARLIER_WIDTH]:
            following = near + (far - near) / 2
        line[_EARLIER_WIDTH], line[_WIDTH] = line[_WIDTH], abs(far - near)
    else:
        reach = following - near
        line[_LOW], line[_HIGH] = following + 1.1 * reach, following + 4 * reach
    following = min(max(following, 0.0), line[_LONGEST])
    line[STEP] = near if _is_stuck(line, following) else following
    return True


@hot
def _is_stuck(line: Floats, step: float) -> bool:
    low, high = line[_LOW], line[_HIGH]
    return line[_BRACKETED] > 0 and (not low < step < high or high - low <= NARROW * high)


@hot
def _tilted(line: Floats, end: int, tilt: float) -> Trial:
    return line[end], line[end + 1] - line[end] * tilt, line[end + 2] - tilt


@hot
def _next_step(best: Trial, other: Trial, trial: Trial, line: Floats) -> float:
    """Interpolate between the best trial and the latest, or reach beyond them."""
    step, value, slope = trial
    span, cubic = step - best[0], _cubic_minimum(best, trial)
    farthest = line[_HIGH] if span > 0 else line[_LOW]
    if value > best[1]:
        quadratic = best[0] + best[2] / (best[2] - (value - best[1]) / span) / 2 * span
        return cubic if abs(cubic - best[0]) < abs(quadratic - best[0]) else (cubic + quadratic) / 2
    flatter, opposite = abs(slope) < abs(best[2]), slope * best[2] < 0
    if not (flatter or opposite):
        return _cubic_minimum(trial, other) if line[_BRACKETED] else farthest
    secant = step - slope / (slope - best[2]) * span
    if not (opposite or (cubic - step) * span > 0):
        cubic = farthest
    bolder = cubic if abs(cubic - step) > abs(secant - step) else secant
    if opposite:
        return bolder
    if not line[_BRACKETED]:
        return min(max(bolder, line[_LOW]), line[_HIGH])
    nearer = cubic if abs(cubic - step) < abs(secant - step) else secant
    limit = step + 0.66 * (other[0] - step)
    return min(limit, nearer) if span > 0 else max(limit, nearer)


@hot
def _cubic_minimum(a: Trial, b: Trial) -> float:
    """The local minimum of the cubic with two trials' values and slopes; NaN if it has none."""
    span = b[0] - a[0]
    middle = a[2] + b[2] - 3 * (b[1] - a[1]) / span
    scale = max(abs(middle), abs(a[2]), abs(b[2]))
    square = (middle / scale) ** 2 - a[2] / scale * (b[2] / scale)
    if not square > 0:
        return np.nan
    root = math.copysign(scale * math.sqrt(square), span)
    return a[0] + span * (root - a[2] + middle) / (b[2] - a[2] + 2 * root)
