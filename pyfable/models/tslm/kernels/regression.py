"""Linear regressions for a batch of series.

Series ``i`` is ``y[offsets[i]:offsets[i + 1]]``. Its predictors are the rows of `x` that
``included[i]`` marks, from position ``starts[i]`` on. Times with a missing value are left out.
Series that have the same predictors at the same times share one factorisation, with no effect on
their results.
"""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.status import FIRST_MODEL_STATUS, NO_DATA, OK, OUT_OF_RANGE, TOO_SHORT
from pyfable.numerics.jit import hot, kernel, routine
from pyfable.numerics.least_squares import back_substitute, orthonormalise, remove_overlaps

# Per series: times used, coefficients estimated, the sums of squared residuals and of squared
# fitted values (about zero and about their mean), and the mean squared leave-one-out error.
COUNT, RANK, RESIDUAL, EXPLAINED, EXPLAINED_ABOUT_MEAN, CROSS_VALIDATION = range(6)
SUMS = 6
# Predictor j gives the status ``BAD_PREDICTOR + 2 * j`` if it is infinite or too extreme to square,
# and one more if it is always missing.
BAD_PREDICTOR = FIRST_MODEL_STATUS
LARGEST = 1e140
# A time with this leverage is fitted exactly by a term of its own, so it cannot be left out.
FULL_LEVERAGE = 1 - 1e-10
# A sum of squares this small beside the data's is rounding error.
EXACT_FIT = 1e-26


class Batch(NamedTuple):
    y: Floats
    offsets: Ints
    x: Floats
    starts: Ints
    included: Bools
    order: Ints  # the series to work on, with those that share predictors together


class Workspace(NamedTuple):
    times: Ints  # those in use
    predictors: Ints  # those in use
    columns: Floats  # the predictors made orthonormal, then the response
    triangle: Floats


@routine
def workspace_for(batch: Batch) -> Workspace:
    longest, width = 0, batch.x.shape[0]
    for i in batch.order:
        longest = max(longest, batch.offsets[i + 1] - batch.offsets[i])
    return Workspace(
        np.empty(longest, np.int64),
        np.empty(width, np.int64),
        np.empty((width + 1, longest)),
        np.empty((width + 1, width + 1)),
    )


@hot
def _shares_with(batch: Batch, i: int, other: int) -> bool:
    first, other_first = batch.offsets[i], batch.offsets[other]
    length = batch.offsets[i + 1] - first
    if batch.starts[i] != batch.starts[other] or length != batch.offsets[other + 1] - other_first:
        return False
    differences = 0
    for j in range(batch.x.shape[0]):
        differences += batch.included[i, j] != batch.included[other, j]
    for t in range(length):
        differences += np.isnan(batch.y[first + t]) != np.isnan(batch.y[other_first + t])
    return differences == 0


@hot
def complete_times(batch: Batch, i: int, times: Ints) -> tuple[int, int]:
    """List the times at which nothing is missing. Return a status and their number."""
    n, status = 0, OK
    for t in range(batch.offsets[i + 1] - batch.offsets[i]):
        times[n] = t
        n += not np.isnan(batch.y[batch.offsets[i] + t])
    if n == 0:
        return NO_DATA, 0
    for j in range(batch.x.shape[0]):
        if batch.included[i, j]:
            x, kept = batch.x[j, batch.starts[i] :], 0
            for at in range(n):
                times[kept] = times[at]
                kept += not np.isnan(x[times[at]])
            n = kept
            if n == 0:
                return BAD_PREDICTOR + 2 * j + 1, 0
    for j in range(batch.x.shape[0] - 1, -1, -1):
        if batch.included[i, j] and not _can_be_squared(batch.x[j, batch.starts[i] :], times, n):
            status = BAD_PREDICTOR + 2 * j
    return status, n


@hot
def _can_be_squared(values: Floats, times: Ints, n: int) -> bool:
    largest = 0.0
    for at in range(n):
        largest = max(largest, abs(values[times[at]]))
    return largest == 0 or 1 / LARGEST < largest < LARGEST


@hot
def gather(values: Floats, times: Ints, n: int, into: Floats) -> None:
    for at in range(n):
        into[at] = values[times[at]]


@hot
def _factorise(batch: Batch, i: int, work: Workspace) -> tuple[int, int, int]:
    """Return a status, the number of times and the rank. Collinear predictors are passed over."""
    status, n = complete_times(batch, i, work.times)
    rank = int(np.int64(0))  # numba would compile the routines again for a literal
    for j in range(batch.x.shape[0] if status == OK else 0):
        if batch.included[i, j]:
            gather(batch.x[j, batch.starts[i] :], work.times, n, work.columns[rank])
            orthonormalise(work.columns, work.triangle, rank, n)
            work.predictors[rank] = j
            rank += work.triangle[rank, rank] > 0
    return status, n, rank


@hot
def _solve_transposed(triangle: Floats, rank: int, sides: Floats, count: int) -> None:
    """Replace the first `count` columns x of `sides` by z, where R'z = x; x'(X'X)⁻¹x is z'z."""
    for j in range(rank):
        for earlier in range(j):
            for at in range(count):
                sides[j, at] -= triangle[earlier, j] * sides[earlier, at]
        for at in range(count):
            sides[j, at] /= triangle[j, j]


@hot
def _sum_squares_down(rows: Floats, height: int, count: int, sums: Floats) -> None:
    for at in range(count):
        sums[at] = 0.0
    for j in range(height):
        for at in range(count):
            sums[at] += rows[j, at] ** 2


@hot
def leave_one_out(residuals: Floats, leverages: Floats, n: int) -> float:
    """The mean of (e / (1 - h))², which is the error of predicting each time from the others."""
    total, count = 0.0, 0
    for at in range(n):
        if leverages[at] < FULL_LEVERAGE:
            total += (residuals[at] / (1 - leverages[at])) ** 2
            count += 1
    return total / count


@kernel
def fit_regressions(
    batch: Batch, hold: bool, coefficients: Floats, variances: Floats, sums: Floats, status: Ints
) -> None:
    """Fill in the coefficients, the diagonal of (X'X)⁻¹, the sums and a status for each series.

    With `hold`, the coefficients are given, and only the sums and statuses are worked out.
    """
    work, width = workspace_for(batch), batch.x.shape[0]
    leverages, inverse = np.empty(work.times.size), np.empty((width, width))
    diagonal, solution = np.empty(width), np.empty(width)
    previous, outcome, n, rank = -1, OK, int(np.int64(0)), int(np.int64(0))
    for i in batch.order:
        if previous < 0 or not _shares_with(batch, i, previous):
            outcome, n, rank = _factorise(batch, i, work)
            _sum_squares_down(work.columns, rank, n, leverages)
            for j in range(rank):
                for k in range(rank):
                    inverse[j, k] = j == k
            _solve_transposed(work.triangle, rank, inverse, rank)
            _sum_squares_down(inverse, rank, rank, diagonal)
        previous, status[i] = i, outcome
        y, residuals = batch.y[batch.offsets[i] :], work.columns[rank]
        if outcome == OK and n == rank and rank < batch.included[i].sum() and not hold:
            status[i] = TOO_SHORT
        elif outcome == OK and not _can_be_squared(y, work.times, n):
            status[i] = OUT_OF_RANGE
        if status[i] != OK:
            continue
        gather(y, work.times, n, residuals)
        if hold:
            for j in range(width):
                if not np.isnan(coefficients[i, j]):
                    for at in range(n):
                        x = batch.x[j, batch.starts[i] + work.times[at]]
                        residuals[at] -= coefficients[i, j] * x
        else:
            remove_overlaps(work.columns, work.triangle, rank, n)
            back_substitute(work.triangle, rank, solution)
            for j in range(rank):
                coefficients[i, work.predictors[j]] = solution[j]
                variances[i, work.predictors[j]] = diagonal[j]
        _summarise(y, work.times, residuals, n, sums[i])
        sums[i, RANK], sums[i, CROSS_VALIDATION] = rank, leave_one_out(residuals, leverages, n)


@hot
def _summarise(y: Floats, times: Ints, residuals: Floats, n: int, sums: Floats) -> None:
    mean = unexplained = explained = centred = 0.0
    for at in range(n):
        mean += y[times[at]] - residuals[at]
    mean /= n
    for at in range(n):
        fitted = y[times[at]] - residuals[at]
        unexplained += residuals[at] ** 2
        explained += fitted**2
        centred += (fitted - mean) ** 2
    sums[COUNT], sums[RESIDUAL] = n, unexplained
    sums[EXPLAINED], sums[EXPLAINED_ABOUT_MEAN] = explained, centred


@kernel
def new_leverages(batch: Batch, new_x: Floats, new_starts: Ints, leverages: Floats) -> None:
    """x'(X'X)⁻¹x for new rows x: what the estimates add to a forecast's variance, over σ²."""
    work, steps = workspace_for(batch), leverages.shape[1]
    sides = np.empty((batch.x.shape[0], steps))
    previous, solved_for, rank = -1, -1, int(np.int64(0))
    for i in batch.order:
        if previous < 0 or not _shares_with(batch, i, previous):
            rank, solved_for = _factorise(batch, i, work)[2], -1
        if solved_for != new_starts[i]:
            for j in range(rank):
                for step in range(steps):
                    sides[j, step] = new_x[work.predictors[j], new_starts[i] + step]
            _solve_transposed(work.triangle, rank, sides, steps)
        _sum_squares_down(sides, rank, steps, leverages[i])
        previous, solved_for = i, new_starts[i]


@kernel
def predict(x: Floats, starts: Ints, coefficients: Floats, offsets: Ints, out: Floats) -> None:
    """X b for each series, into ``out[offsets[i]:offsets[i + 1]]``. NaN in b skips a column."""
    for i in range(starts.size):
        total = out[offsets[i] : offsets[i + 1]]
        for t in range(total.size):
            total[t] = 0.0
        for j in range(x.shape[0]):
            weight, column = coefficients[i, j], x[j, starts[i] :]
            if not np.isnan(weight):
                for t in range(total.size):
                    total[t] += weight * column[t]
