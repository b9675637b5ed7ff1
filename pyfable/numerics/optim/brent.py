"""Brent's (1973) minimiser of one variable on an interval, step for step as R's ``optimize``.

A search is an array of `STATE_SIZE` numbers.
"""

from collections.abc import Callable

import numpy as np

from pyfable.core.arrays import Bools, Floats
from pyfable.numerics.jit import hot, inlined, kernel

TOLERANCE = 2.0**-13  # R's default, the fourth root of the machine's precision
WORST = float(np.finfo(np.float64).max)  # stands for any value that is not finite

# The three best points so far are each followed by their value.
_BEST, _BEST_VALUE, _SECOND, _SECOND_VALUE, _THIRD, _THIRD_VALUE = range(6)
_TRIAL, _LOW, _HIGH, _STEP, _EARLIER_STEP, _TOLERANCE, STATE_SIZE = range(6, 13)
_GOLDEN = (3 - 5**0.5) / 2


@hot
def begin(search: Floats, lower: float, upper: float, tolerance: float) -> None:
    search[_LOW], search[_HIGH] = lower, upper
    search[_STEP] = search[_EARLIER_STEP] = 0.0
    search[_TOLERANCE] = tolerance
    search[_TRIAL] = lower + _GOLDEN * (upper - lower)
    search[_BEST] = np.nan


@hot
def advance(search: Floats, value: float) -> bool:
    """Take the objective's value at the trial. Return whether there is another point to try."""
    _record(search, search[_TRIAL], value if np.isfinite(value) else WORST)
    leader, low, high = search[_BEST], search[_LOW], search[_HIGH]
    middle = (low + high) / 2
    least_step = 2.0**-26 * abs(leader) + search[_TOLERANCE] / 3
    if not abs(leader - middle) > 2 * least_step - (high - low) / 2:
        return False

    # The vertex of the parabola through the three best points is at best + rise / run.
    rise = run = allowed = 0.0
    if abs(search[_EARLIER_STEP]) > least_step:
        to_second, to_third = leader - search[_SECOND], leader - search[_THIRD]
        by_second = to_second * (search[_BEST_VALUE] - search[_THIRD_VALUE])
        by_third = to_third * (search[_BEST_VALUE] - search[_SECOND_VALUE])
        rise = to_third * by_third - to_second * by_second
        run = 2 * (by_third - by_second)
        rise, run = (-rise if run > 0 else rise), abs(run)
        allowed, search[_EARLIER_STEP] = search[_EARLIER_STEP] / 2, search[_STEP]
    if abs(rise) < abs(run * allowed) and run * (low - leader) < rise < run * (high - leader):
        step = rise / run
        if min(leader + step - low, high - (leader + step)) < 2 * least_step:
            step = least_step if leader < middle else -least_step
    else:
        search[_EARLIER_STEP] = (high if leader < middle else low) - leader
        step = _GOLDEN * search[_EARLIER_STEP]
    search[_STEP] = step
    search[_TRIAL] = leader + (max(step, least_step) if step > 0 else min(step, -least_step))
    return True


@inlined
def trial(search: Floats) -> float:
    return search[_TRIAL]


@inlined
def best(search: Floats) -> float:
    return search[_BEST]


@inlined
def lowest(search: Floats) -> float:
    return search[_BEST_VALUE]


@hot
def _record(search: Floats, point: float, value: float) -> None:
    """Narrow the bracket, and rank a new point among the three best."""
    leader, second, third = search[_BEST], search[_SECOND], search[_THIRD]
    if np.isnan(leader):
        for place in range(_BEST, _THIRD + 1, 2):
            search[place], search[place + 1] = point, value
        return
    if value <= search[_BEST_VALUE]:
        search[_HIGH if point < leader else _LOW] = leader
        place = _BEST
    else:
        search[_LOW if point < leader else _HIGH] = point
        if value <= search[_SECOND_VALUE] or second == leader:
            place = _SECOND
        elif value <= search[_THIRD_VALUE] or third == leader or third == second:  # noqa: SIM109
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
def _advance_all(searches: Floats, values: Floats, going: Bools) -> None:
    for i in range(len(searches)):
        going[i] = going[i] and advance(searches[i], values[i])


def minimise(
    objective: Callable[[Floats, Bools], Floats],
    lower: Floats,
    upper: Floats,
    tolerance: float = TOLERANCE,
) -> tuple[Floats, Floats]:
    """Run many searches side by side from Python; return their minima and the values there.

    `objective` takes a point for each search, and which are still going; it gives a value for each.

    >>> minimise(lambda x, _: (x - [0.25, 3]) ** 2, np.zeros(2), np.array([1.0, 5.0]))[0].round(6)
    array([0.25, 3.  ])
    """
    searches = np.zeros((len(lower), STATE_SIZE))
    going = np.ones(len(lower), np.bool_)
    _begin_all(searches, np.array([lower, upper], np.float64), float(tolerance))
    while going.any():
        values = np.array(objective(searches[:, _TRIAL].copy(), going), np.float64).reshape(
            going.shape
        )
        _advance_all(searches, values, going)
    return searches[:, _BEST].copy(), searches[:, _BEST_VALUE].copy()
