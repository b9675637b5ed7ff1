"""Choosing a regression's terms: the best subset, or one step at a time."""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.status import OK
from pyfable.models.tslm.kernels.regression import (
    EXACT_FIT,
    Batch,
    Workspace,
    complete_times,
    gather,
    leave_one_out,
    workspace_for,
)
from pyfable.numerics.criteria import aic, aicc, bic
from pyfable.numerics.jit import hot, kernel
from pyfable.numerics.least_squares import orthonormalise

AIC, AICC, BIC, CV, ADJUSTED_R2 = range(5)
BEST_SUBSET, STEPWISE, BACKWARD, FORWARD = range(4)


class Menu(NamedTuple):
    """Term ``t`` is the columns from ``bounds[t]`` to ``bounds[t + 1]``."""

    bounds: Ints
    forced: Bools
    margins: Ints  # rows of (interaction, a term that it needs)
    search: int
    criterion: int


class Trail(NamedTuple):
    """The latest model as it stood before each term, so the next can start where it differs."""

    chosen: Bools
    ranks: Ints
    residuals: Floats
    leverages: Floats


@kernel
def select_terms(batch: Batch, menu: Menu, choices: Bools) -> None:
    """Mark each series' terms. All its candidates are scored on the times complete for all."""
    work, count = workspace_for(batch), menu.forced.size
    shape = (count + 1, work.times.size)
    trail = Trail(
        np.zeros(count, np.bool_), np.zeros(count + 1, np.int64), np.empty(shape), np.zeros(shape)
    )
    candidate = np.empty(count, np.bool_)
    for i in batch.order:
        status, n = complete_times(batch, i, work.times)
        if status != OK:
            continue
        gather(batch.y[batch.offsets[i] :], work.times, n, trail.residuals[0])
        for term in range(count):
            starts_full = menu.search in (STEPWISE, BACKWARD)
            choices[i, term] = candidate[term] = menu.forced[term] or starts_full
        best = _score(batch, i, n, menu, candidate, True, trail, work)
        if menu.search == BEST_SUBSET:
            while _next_subset(candidate, menu.forced):
                score = _score(batch, i, n, menu, candidate, False, trail, work)
                if score < best or (score == best and _size(candidate) < _size(choices[i])):
                    best = score
                    for term in range(count):
                        choices[i, term] = candidate[term]
            continue
        while True:
            move = -1
            for term in range(count - 1, -1, -1):
                dropping = candidate[term]
                if menu.forced[term] or menu.search == (FORWARD if dropping else BACKWARD):
                    continue
                candidate[term] = not dropping
                score = _score(batch, i, n, menu, candidate, False, trail, work)
                candidate[term] = dropping
                # A term that changes nothing is dropped, but never added, so the walk ends.
                if score < best or (score == best and dropping and move < 0):
                    best, move = score, term
            if move < 0:
                break
            choices[i, move] = candidate[move] = not candidate[move]


@hot
def _size(chosen: Bools) -> int:
    size = 0
    for flag in chosen:
        size += flag
    return size


@hot
def _next_subset(chosen: Bools, forced: Bools) -> bool:
    """Count up in binary, the last term fastest, so that most steps change only the end."""
    for term in range(chosen.size - 1, -1, -1):
        if not forced[term]:
            chosen[term] = not chosen[term]
            if chosen[term]:
                return True
    return False


@hot
def _score(
    batch: Batch,
    i: int,
    n: int,
    menu: Menu,
    chosen: Bools,
    afresh: bool,
    trail: Trail,
    work: Workspace,
) -> float:
    """Lower is better. NaN for an interaction without its margins; infinite for too many terms."""
    for pair in range(menu.margins.shape[0]):
        if chosen[menu.margins[pair, 0]] and not chosen[menu.margins[pair, 1]]:
            return np.nan
    for term in range(chosen.size):
        afresh |= chosen[term] != trail.chosen[term]
        if not afresh:
            continue
        trail.chosen[term], rank = chosen[term], trail.ranks[term]
        residuals = trail.residuals[term + 1]
        leverages = trail.leverages[term + 1]
        for at in range(n):
            residuals[at], leverages[at] = trail.residuals[term, at], trail.leverages[term, at]
        for j in range(menu.bounds[term], menu.bounds[term + 1]):
            if chosen[term] and batch.included[i, j]:
                unit, overlap = work.columns[rank], 0.0
                gather(batch.x[j, batch.starts[i] :], work.times, n, unit)
                orthonormalise(work.columns, work.triangle, rank, n)
                rank += work.triangle[rank, rank] > 0
                for at in range(n):
                    overlap += unit[at] * residuals[at]
                for at in range(n):
                    residuals[at] -= overlap * unit[at]
                    leverages[at] += unit[at] ** 2
        trail.ranks[term + 1] = rank
    return _criterion(menu.criterion, trail, n)


@hot
def _criterion(criterion: int, trail: Trail, n: int) -> float:
    rank, residuals = trail.ranks[-1], trail.residuals[-1]
    if n <= rank + 2 * (criterion == AICC):
        return np.inf
    squares = floor = 0.0
    for at in range(n):
        squares += residuals[at] ** 2
        floor += EXACT_FIT * trail.residuals[0, at] ** 2
    if criterion == CV and squares > floor:
        return leave_one_out(residuals, trail.leverages[-1], n)
    squares = max(squares, floor)  # rounding error must not earn a term its place
    if criterion in (CV, ADJUSTED_R2):
        return squares / (n - rank)  # adjusted R² rises exactly as this falls
    deviance, parameters = n * np.log(squares / n), rank + 1
    if criterion == AIC:
        return aic(deviance, parameters)
    if criterion == AICC:
        return aicc(deviance, parameters, n)
    return bic(deviance, parameters, n)
