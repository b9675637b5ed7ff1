"""Estimating a list of (series, model) jobs along R's path.

Each lane owns a job and its optimiser. Inadmissible trials are answered at once; one sweep then
scores every lane's trial, and a lane that finishes takes the next job.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.models.tbats.kernels.objective import clear_lane, evaluate, load_job, new_objective
from pyfable.models.tbats.kernels.stability import is_admissible, new_contours, trace_contour
from pyfable.models.tbats.kernels.sweep import WIDTH, place_parameters, put
from pyfable.models.tbats.layout import ALPHA, LAMBDA, Seasons
from pyfable.numerics.jit import hot, kernel
from pyfable.numerics.optim import bfgs, nelder_mead

EVALUATIONS_PER_SQUARED_DIMENSION = 100
BFGS_ITERATIONS = 100
IDLE = -1


class Jobs(NamedTuple):
    """A row for each job. The search improves `parameters`, and fills in the last two fields."""

    spans: Ints
    forms: Ints
    parameters: Floats
    seeds: Floats
    # How many parameters are free, which they are in R's order, and the unit of each.
    dimensions: Ints
    free: Ints
    units: Floats
    penalties: Floats  # the worth of an inadmissible trial
    deviances: Floats
    converged: Bools


@hot
def _set_reach(reach: Ints, forms: Ints, owners: Ints) -> None:
    for column in range(reach.size):
        reach[column] = 0
        for job in owners:
            if job != IDLE:
                reach[column] = max(reach[column], forms[job, column])


@kernel
def search_simplex(
    values: Floats,
    jobs: Jobs,
    queue: Ints,
    seasons: Seasons,
    lambda_range: tuple[float, float],
    room: Ints,
    length: int,
    searches: np.ndarray,
) -> None:
    """Run the jobs in `queue`, whose forms fit in `room` and whose series in `length`."""
    spans, forms, parameters, seeds, dimensions, free, units, penalties, deviances, converged = jobs
    objective = new_objective(seasons, room, length)
    contours = new_contours(WIDTH, seasons)
    share = nelder_mead.work_size(free.shape[1])
    work = np.zeros(WIDTH * share)
    start = np.empty(free.shape[1])
    scores = np.zeros(WIDTH)
    owners = np.full(WIDTH, IDLE)
    points = np.zeros(WIDTH, np.int64)
    taken = 0

    while True:
        busy = reassigned = False
        for lane in range(WIDTH):
            search, job, value = searches[lane], owners[lane], scores[lane]
            while job != IDLE or taken < queue.size:
                if job == IDLE:
                    job, taken, reassigned = queue[taken], taken + 1, True
                    y, n = values[spans[job, 0] : spans[job, 1]], dimensions[job]
                    load_job(objective, lane, y, forms[job], parameters[job, LAMBDA], seeds[job])
                    points[lane] = trace_contour(contours[lane], seasons, forms[job])
                    for j in range(n):
                        start[j] = parameters[job, free[job, j]] / units[job, j]
                    budget = EVALUATIONS_PER_SQUARED_DIMENSION * n * n
                    nelder_mead.begin(
                        search, work, lane * share, start[:n], budget, nelder_mead.R_TOLERANCE
                    )
                else:
                    going = nelder_mead.advance(search, work, value)
                    trial = nelder_mead.trial(search, work)
                    for j in range(trial.size):
                        parameters[job, free[job, j]] = trial[j] * units[job, j]
                    if not going:
                        deviances[job], converged[job] = search.lowest, search.budget >= 0
                        clear_lane(objective, lane)
                        job, reassigned = IDLE, True
                        continue
                row, form = parameters[job], forms[job]
                if is_admissible(row, form, seasons, lambda_range, contours[lane], points[lane]):
                    place_parameters(objective.space, lane, form, row)
                    break
                value = penalties[job]
            owners[lane] = job
            busy |= job != IDLE
        if not busy:
            return
        if reassigned:
            _set_reach(objective.space.reach, forms, owners)
        put(scores, 0, evaluate(objective))


@kernel
def search_alpha(
    values: Floats, jobs: Jobs, queue: Ints, seasons: Seasons, lambda_range: tuple[float, float]
) -> None:
    """Run jobs whose only parameter is alpha, for which R uses BFGS. Lanes hold its trials."""
    contour = new_contours(1, seasons)[0]
    admissible = np.empty(WIDTH, np.bool_)
    for job in queue:
        y = values[jobs.spans[job, 0] : jobs.spans[job, 1]]
        form, row, unit = jobs.forms[job], jobs.parameters[job], jobs.units[job, 0]
        objective = new_objective(seasons, form, y.size)
        points = trace_contour(contour, seasons, form)
        for lane in range(WIDTH):
            load_job(objective, lane, y, form, row[LAMBDA], jobs.seeds[job])
        search = bfgs.begin(np.full(1, row[ALPHA] / unit), BFGS_ITERATIONS, bfgs.RELATIVE_TOLERANCE)
        going = True
        while going:
            for lane in range(WIDTH):
                row[ALPHA] = bfgs.trial(search)[0, 0, lane] * unit
                admissible[lane] = is_admissible(row, form, seasons, lambda_range, contour, points)
                place_parameters(objective.space, lane, form, row)
            put(search.values, 0, evaluate(objective))
            for lane in range(WIDTH):
                if not admissible[lane]:
                    search.values[lane] = jobs.penalties[job]
            going = bfgs.advance(search)
        row[ALPHA], jobs.deviances[job] = bfgs.best(search)[0] * unit, bfgs.lowest(search)
        jobs.converged[job] = search.counts[bfgs.OUTCOME] == bfgs.CONVERGED
