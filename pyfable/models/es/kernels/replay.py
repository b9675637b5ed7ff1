"""Running estimated models over their data."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.es.kernels.estimate import Jobs
from pyfable.models.es.kernels.losses import SCORES, SQUARES, errors_from, score_one_step
from pyfable.models.es.kernels.recursion import sweep
from pyfable.models.es.kernels.workspace import (
    WIDTH,
    new_workspace,
    remove_regression,
    seat,
    seat_regressors,
    vacate,
)
from pyfable.models.es.layout import Extras, Method, longest_period, states_at
from pyfable.models.ets.layout import LEVEL
from pyfable.numerics.jit import kernel

NOTHING = np.zeros((0, 0))
NOT_FREE = np.zeros((0, 0), np.bool_)


@kernel
def replay(
    values: Floats,
    extras: Extras | None,
    jobs: Jobs,
    method: Method,
    history: Floats,
    errors: Floats,
) -> tuple[Floats, Floats]:
    """Each job's point with its final states, the next season first, and its squared errors.

    Backcast starting states are written to ``jobs.points``. The rows of `history` receive fitted
    values and states, laid out like `values`. `errors` receives the first job's multistep errors,
    a row per origin. Either can be `NOTHING`. Fitted values lack the regressors' effect.
    """
    (count, width), head = jobs.points.shape, longest_period(method)
    longest = 0
    for job in range(count):
        longest = max(longest, jobs.lengths[job])
    space = new_workspace(longest, method, history.size + errors.size > 0)
    scores, steps = np.zeros((SCORES, WIDTH)), np.zeros((errors.shape[1], WIDTH))
    final, squares = np.zeros((count, width)), np.zeros(count)
    for first in range(0, count, WIDTH):
        used = min(WIDTH, count - first)
        for lane in range(used, WIDTH):
            vacate(space, lane)
        for lane in range(used):
            job, start = first + lane, jobs.starts[first + lane]
            y = values[start : start + jobs.lengths[job]]
            seat(space, lane, y, jobs.forms[job], method)
            if extras is not None:
                seat_regressors(space, lane, extras.x[start : start + y.size])
            for j in range(width):
                space.points[j, lane] = jobs.points[job, j]

        if extras is not None and method.regressors:
            remove_regression(space, method)
        sweep(space, method, extras)
        score_one_step(space, method, scores)

        for lane in range(used):
            job, length = first + lane, jobs.lengths[first + lane]
            squares[job] = scores[SQUARES, lane]
            for j in range(width):
                final[job, j] = space.points[j, lane]
            for season in range(method.seasons):
                at, period = states_at(method, season), method.periods[season]
                for step in range(period):
                    final[job, at + step] = space.points[at + (length + step) % period, lane]
            for j in range(LEVEL, states_at(method, method.seasons)):
                jobs.points[job, j] = space.starts[j, lane]
            for column in range(len(history)):
                for t in range(length):
                    history[column, jobs.starts[job] + t] = space.history[head + t, column, lane]
        for origin in range(len(errors) if first == 0 else 0):
            errors_from(space, method, origin, steps)
            for step in range(len(steps)):
                errors[origin, step] = steps[step, 0]
    return final, squares
