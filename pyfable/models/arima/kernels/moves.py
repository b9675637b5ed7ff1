"""Which model a search tries next: fable's rules, and the forecast package's.

`options` has a row of p, q, P, Q and constant for each model allowed. `scores` holds their
criteria: NaN until tried, and infinite for a failure. -1 means that no model is left.
"""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.arima.plan import EXHAUSTIVE, GREEDY, Plan
from pyfable.numerics.jit import hot, routine

CONSTANT = 4
# A search's position: the model whose neighbours it tries, their constant, and a count of models.
_CENTRE, _WITH_CONSTANT, TRIED = range(3)
Choice = tuple[int, int, int, int, int]

# forecast changes P and Q in these ways, then p and q likewise, and last the constant.
_FIRST_CHANGES = (-1, 0, 1, 0, -1, -1, 1, 1)
_SECOND_CHANGES = (0, -1, 0, 1, -1, 1, -1, 1)


@hot
def _find(options: Ints, wanted: Choice) -> int:
    for row in range(options.shape[0]):
        column = 0
        while column < 5 and options[row, column] == wanted[column]:
            column += 1
        if column == 5:
            return row
    return -1


@hot
def _nearest(options: Ints, column: int, wanted: int) -> int:
    nearest = options[0, column]
    for row in range(options.shape[0]):
        if abs(options[row, column] - wanted) < abs(nearest - wanted):
            nearest = options[row, column]
    return nearest


@hot
def _closest_untried(options: Ints, scores: Floats, centre: Choice, reach: float) -> int:
    """The nearest model within a squared distance; of equals, the least P, then Q, p and q."""
    best, least = -1, np.inf
    for row in range(options.shape[0]):
        distance = 0
        for column in range(5):
            gap = options[row, column] - centre[column]
            distance += gap * gap
        if distance <= reach and np.isnan(scores[row]):
            rank = float(distance)
            for column in (2, 3, 0, 1):
                rank = rank * 256 + options[row, column]
            if rank < least:
                best, least = row, rank
    return best


@routine
def openings(options: Ints, plan: Plan) -> Ints:
    """The models tried first: the given start, white noise, a pure AR and a pure MA."""
    start, has = np.empty(5, np.int64), np.zeros(5, np.int64)
    for column in range(5):
        start[column] = _nearest(options, column, plan.start[column] if column < 4 else 1)
        for row in range(options.shape[0]):
            has[column] |= options[row, column] > 0
    constant = start[CONSTANT]
    wanted = (
        (start[0], start[1], start[2], start[3], constant),
        (0, 0, 0, 0, constant),
        (has[0], 0, has[2], 0, constant),
        (0, has[1], 0, has[3], constant),
        (0, 0, 0, 0, 0),
    )
    rows, count = np.empty(5, np.int64), 0
    for turn in range(5 if plan.like_forecast else 4):
        rows[count] = _find(options, wanted[turn])
        is_new = rows[count] >= 0
        for earlier in range(count):
            is_new &= rows[earlier] != rows[count]
        count += is_new
    if count == 0:
        rows[0] = _closest_untried(options, np.full(options.shape[0], np.nan), wanted[0], np.inf)
    return rows[: max(count, 1)]


@hot
def _fable_move(options: Ints, scores: Floats, centre: int) -> int:
    row = options[centre]
    return _closest_untried(options, scores, (row[0], row[1], row[2], row[3], row[4]), 2.0)


@hot
def _forecast_move(options: Ints, scores: Floats, centre: int, constant: int) -> int:
    p, q, P, Q = options[centre, 0], options[centre, 1], options[centre, 2], options[centre, 3]
    for turn in range(17):
        first, second = _FIRST_CHANGES[turn % 8], _SECOND_CHANGES[turn % 8]
        if turn < 8:
            row = _find(options, (p, q, P + first, Q + second, constant))
        elif turn < 16:
            row = _find(options, (p + first, q + second, P, Q, constant))
        else:
            row = _find(options, (p, q, P, Q, 1 - constant))
        if row >= 0 and np.isnan(scores[row]):
            return row
    return -1


@hot
def lowest(scores: Floats) -> int:
    """The first model with the least score among those tried."""
    best = -1
    for row in range(scores.size):
        if not np.isnan(scores[row]) and (best < 0 or scores[row] < scores[best]):
            best = row
    return best


@hot
def next_move(options: Ints, scores: Floats, opening: Ints, position: Ints, plan: Plan) -> int:
    tried = position[TRIED]
    if plan.walk == EXHAUSTIVE:
        return tried % scores.size if np.isnan(scores[tried % scores.size]) else -1
    if tried < opening.size:
        return opening[tried]
    if plan.like_forecast:
        return _forecast_move(options, scores, position[_CENTRE], position[_WITH_CONSTANT])
    if plan.walk != GREEDY and tried > opening.size:
        row = _fable_move(options, scores, position[_CENTRE])
        if row >= 0:
            return row
    # A greedy search moves only for a gain; while every model fails, it stays where it is.
    best = lowest(scores)
    if plan.walk != GREEDY or tried == opening.size or scores[best] < scores[position[_CENTRE]]:
        position[_CENTRE] = best
    return _fable_move(options, scores, position[_CENTRE])


@hot
def note_result(options: Ints, opening: Ints, position: Ints, row: int, moves_there: bool) -> None:
    if moves_there:
        position[_CENTRE] = row
        # forecast keeps the constant on even if the opening without one is the best.
        if position[TRIED] >= opening.size:
            position[_WITH_CONSTANT] = options[row, CONSTANT]
    position[TRIED] += 1
