"""Running estimated models over their data."""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.models.es.kernels.estimate import Jobs
from pyfable.models.es.kernels.losses import SCORES, SQUARES, errors_from, score_one_step
from pyfable.models.es.kernels.recursion import WIDTH, new_workspace, seat, sweep, vacate
from pyfable.models.es.layout import Method
from pyfable.models.ets.layout import LEVEL, SEASONS
from pyfable.numerics.jit import kernel

NOTHING = np.zeros((0, 0))


@kernel
def replay(
    values: Floats, jobs: Jobs, method: Method, history: Floats, errors: Floats
) -> tuple[Floats, Floats]:
    """Each job's point with its final states, the next season first, and its squared errors.

    Backcast starting states are written to ``jobs.points``. The rows of `history` receive fitted
    values and states, laid out like `values`. `errors` receives the first job's multistep errors,
    a row per origin. Either can be `NOTHING`.
    """
    count, period = len(jobs.points), method.period
    longest = 0
    for job in range(count):
        longest = max(longest, jobs.lengths[job])
    space = new_workspace(longest, period, history.size + errors.size > 0)
    scores, steps = np.zeros((SCORES, WIDTH)), np.zeros((errors.shape[1], WIDTH))
    final, squares = np.zeros((count, SEASONS + period)), np.zeros(count)
    for first in range(0, count, WIDTH):
        used = min(WIDTH, count - first)
        for lane in range(used, WIDTH):
            vacate(space, lane)
        for lane in range(used):
            job, start = first + lane, jobs.starts[first + lane]
            seat(space, lane, values[start : start + jobs.lengths[job]], jobs.forms[job])
            for j in range(SEASONS + period):
                space.points[j, lane] = jobs.points[job, j]

        sweep(space, method)
        score_one_step(space, method.loss, scores)

        for lane in range(used):
            job, length = first + lane, jobs.lengths[first + lane]
            squares[job] = scores[SQUARES, lane]
            for j in range(SEASONS):
                final[job, j] = space.points[j, lane]
            for step in range(period):
                final[job, SEASONS + step] = space.points[SEASONS + (length + step) % period, lane]
            for j in range(LEVEL, SEASONS + period):
                jobs.points[job, j] = space.starts[j, lane]
            for column in range(len(history)):
                for t in range(length):
                    history[column, jobs.starts[job] + t] = space.history[period + t, column, lane]
        for origin in range(len(errors) if first == 0 else 0):
            errors_from(space, method, origin, steps)
            for step in range(len(steps)):
                errors[origin, step] = steps[step, 0]
    return final, squares
