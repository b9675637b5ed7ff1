"""Brent's (1973) minimiser of one variable on an interval, step for step as R's ``optimize``.

The caller owns the loop, so any objective fits and a kernel that uses it can be cached::

    search = np.empty(STATE_SIZE)
    begin(search, lower, upper, TOLERANCE)
    while advance(search, objective(search[TRIAL])):
        pass
    minimum, value = search[BEST], search[BEST_VALUE]
"""

from collections.abc import Callable

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import hot, kernel

TOLERANCE = 2.0**-13  # R's default, the fourth root of the machine's precision
WORST = float(np.finfo(np.float64).max)  # stands for any value that is not finite

# The three best points so far are each followed by their value.
BEST, BEST_VALUE, _SECOND, _SECOND_VALUE, _THIRD, _THIRD_VALUE = range(6)
TRIAL, _LOW, _HIGH, _STEP, _EARLIER_STEP, _TOLERANCE, STATE_SIZE = range(6, 13)
_GOLDEN = (3 - 5**0.5) / 2


@hot
def begin(search: Floats, lower: float, upper: float, tolerance: float) -> None:
    search[_LOW], search[_HIGH] = lower, upper
    search[_STEP] = search[_EARLIER_STEP] = 0.0
    search[_TOLERANCE] = tolerance
    search[TRIAL] = lower + _GOLDEN * (upper - lower)
    search[BEST] = np.nan


@hot
def advance(search: Floats, value: float) -> bool:
    """Take the objective's value at `TRIAL`. Return whether there is another point to try."""
    _record(search, search[TRIAL], value if np.isfinite(value) else WORST)
    best, low, high = search[BEST], search[_LOW], search[_HIGH]
    middle = (low + high) / 2
    least_step = 2.0**-26 * abs(best) + search[_TOLERANCE] / 3
    if not abs(best - middle) > 2 * least_step - (high - low) / 2:
        return False

    # The vertex of the parabola through the three best points is at best + rise / run.
    rise = run = allowed = 0.0
    if abs(search[_EARLIER_STEP]) > least_step:
        to_second, to_third = best - search[_SECOND], best - search[_THIRD]
        by_second = to_second * (search[BEST_VALUE] - search[_THIRD_VALUE])
        by_third = to_third * (search[BEST_VALUE] - search[_SECOND_VALUE])
        rise, run = to_third * by_third - to_second * by_second, 2 * (by_third - by_second)
        rise, run = (-rise if run > 0 else rise), abs(run)
        allowed, search[_EARLIER_STEP] = search[_EARLIER_STEP] / 2, search[_STEP]
    if abs(rise) < abs(run * allowed) and run * (low - best) < rise < run * (high - best):
        step = rise / run
        if min(best + step - low, high - (best + step)) < 2 * least_step:
            step = least_step if best < middle else -least_step
    else:
        search[_EARLIER_STEP] = (high if best < middle else low) - best
        step = _GOLDEN * search[_EARLIER_STEP]
    search[_STEP] = step
    search[TRIAL] = best + (max(step, least_step) if step > 0 else min(step, -least_step))
    return True


@hot
def _record(search: Floats, point: float, value: float) -> None:
    """Narrow the bracket, and rank a new point among the three best."""
    best, second, third = search[BEST], search[_SECOND], search[_THIRD]
    if np.isnan(best):
        for place in range(BEST, _THIRD + 1, 2):
            search[place], search[place + 1] = point, value
        return
    if value <= search[BEST_VALUE]:
        search[_HIGH if point < best else _LOW] = best
        place = BEST
    else:
        search[_LOW if point < best else _HIGH] = point
        if value <= search[_SECOND_VALUE] or second == best:
            place = _SECOND
        elif value <= search[_THIRD_VALUE] or third == best or third == second:  # noqa: SIM109
            place = _THIRD
        else:
            return
    for slot in range(_THIRD_VALUE, place + 1, -1):
        search[slot] = search[slot - 2]
    search[place], search[place + 1] = point, value


@kernel
def _begin_all(searches: Floats, bounds: Floats, tolerance: float) -> None:
    for i in range(len(searches)):
        begin(searches[i], bounds[0, i], bounds[1, i], tolerance)


@kernel
def _advance_all(searches: Floats, values: Floats, going: Floats) -> None:
    for i in range(len(searches)):
        going[i] = going[i] and advance(searches[i], values[i])


def minimise(
    objective: Callable[[Floats], Floats],
    lower: Floats,
    upper: Floats,
    tolerance: float = TOLERANCE,
) -> tuple[Floats, Floats]:
    """Run many searches side by side from Python; return their minima and the values there.

    `objective` takes a point for each search and gives a value for each.

    >>> minimise(lambda x: (x - [0.25, 3]) ** 2, np.zeros(2), np.array([1.0, 5.0]))[0].round(6)
    array([0.25, 3.  ])
    """
    searches, going = np.zeros((len(lower), STATE_SIZE)), np.ones(len(lower))
    _begin_all(searches, np.array([lower, upper], np.float64), float(tolerance))
    while going.any():
        values = np.array(objective(searches[:, TRIAL].copy()), np.float64).reshape(going.shape)
        _advance_all(searches, values, going)
    return searches[:, BEST].copy(), searches[:, BEST_VALUE].copy()
