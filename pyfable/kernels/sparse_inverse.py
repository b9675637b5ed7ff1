"""Sparse K = C diag(w) C': its factors L D L', and chosen entries of its inverse.

Every number comes with its derivatives along some directions in `w`, so that the same pass gives
entries of K^-1 (C diag(v) C') K^-1, which is minus the derivative of K^-1 along `v`.

The lower triangle is stored by column: column ``j`` has the entries from ``starts[j]`` up to
``starts[j + 1]``, in ascending `rows`, the diagonal first. `values` has a number for each entry,
and `slopes` a row of derivatives. Column ``i`` of C has ones, all of one sign, in the ascending
rows ``members[bounds[i]:bounds[i + 1]]``.
"""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.kernels.jit import hot, kernel


@kernel
def trace_pattern(row_starts: Ints, columns: Ints, cursors: Ints, rows: Ints, most: int) -> int:
    """Visit the entries of L, given the rows of K, and advance each column's cursor over its own.

    With no `rows` to fill, this counts them. It gives up once the total is past `most`.
    """
    size, total = cursors.size, 0
    parent, visited = np.full(size, -1), np.full(size, -1)
    for row in range(size):
        for at in range(row_starts[row], row_starts[row + 1]):
            # Eliminating a column passes its entry in this row to its parent, up to the diagonal.
            column = columns[at]
            while column <= row and visited[column] != row:
                visited[column] = row
                if rows.size:
                    rows[cursors[column]] = row
                cursors[column] += 1
                total += 1
                if column < row:
                    if parent[column] < 0:
                        parent[column] = row
                    column = parent[column]
        if total > most:
            break
    return total


@hot
def _seek(rows: Ints, at: int, stop: int, row: int) -> int:
    """The entry in `row`, which is known to lie from `at` up to `stop`, and is often the first."""
    while rows[at] != row:
        middle = (at + 1 + stop) // 2
        if rows[middle] <= row:
            at = middle
        else:
            at, stop = at + 1, middle
    return at


@kernel
def assemble(
    starts: Ints,
    rows: Ints,
    bounds: Ints,
    members: Ints,
    weights: Floats,
    directions: Floats,
    values: Floats,
    slopes: Floats,
) -> None:
    """Add up K, and its derivative along each column of `directions`."""
    for i in range(weights.size):
        for a in range(bounds[i], bounds[i + 1]):
            at, stop = starts[members[a]] - 1, starts[members[a] + 1]
            for b in range(a, bounds[i + 1]):
                at = _seek(rows, at + 1, stop, members[b])
                values[at] += weights[i]
                for k in range(slopes.shape[1]):
                    slopes[at, k] += directions[i, k]


@kernel
def factorise(starts: Ints, rows: Ints, values: Floats, slopes: Floats) -> None:
    """Overwrite K with D on the diagonal and L below it."""
    count = slopes.shape[1]
    ratio_slope = np.empty(count)
    for j in range(starts.size - 1):
        pivot, end = starts[j], starts[j + 1]
        for a in range(pivot + 1, end):
            ratio = values[a] / values[pivot]
            for k in range(count):
                ratio_slope[k] = (slopes[a, k] - ratio * slopes[pivot, k]) / values[pivot]
            at, stop = starts[rows[a]] - 1, starts[rows[a] + 1]
            for b in range(a, end):
                at, value = _seek(rows, at + 1, stop, rows[b]), values[b]
                values[at] -= ratio * value
                for k in range(count):
                    slopes[at, k] -= ratio_slope[k] * value + ratio * slopes[b, k]
            values[a] = ratio
            for k in range(count):
                slopes[a, k] = ratio_slope[k]


@kernel
def invert(starts: Ints, rows: Ints, values: Floats, slopes: Floats) -> None:
    """Overwrite the factors with the entries of Z = K^-1 in the same places.

    Takahashi's equations need no others. From the last column back, with sums over the rows of
    column j of L:

        Z[i, j] = -sum(Z[i, r] L[r, j])
        Z[j, j] = 1 / D[j] - sum(Z[r, j] L[r, j])
    """
    size, count = starts.size - 1, slopes.shape[1]
    column, column_slopes = np.empty(size), np.empty((size, count))
    for j in range(size - 1, -1, -1):
        pivot, end = starts[j], starts[j + 1]
        for place in range(end - pivot):
            column[place] = 0.0
            for k in range(count):
                column_slopes[place, k] = 0.0
        for a in range(pivot + 1, end):
            at, stop = starts[rows[a]] - 1, starts[rows[a] + 1]
            for b in range(a, end):
                at = _seek(rows, at + 1, stop, rows[b])
                known, of_b = values[at], values[b]
                # The diagonal entry stands for one term, and the others for two.
                mirrored, of_a = (known, values[a]) if b > a else (0.0, 0.0)
                column[a - pivot] -= known * of_b
                column[b - pivot] -= known * of_a
                for k in range(count):
                    column_slopes[a - pivot, k] -= slopes[at, k] * of_b + known * slopes[b, k]
                    column_slopes[b - pivot, k] -= slopes[at, k] * of_a + mirrored * slopes[a, k]
        values[pivot] = 1 / values[pivot]
        for k in range(count):
            slopes[pivot, k] = -slopes[pivot, k] * values[pivot] * values[pivot]
        for a in range(pivot + 1, end):
            found = column[a - pivot]
            values[pivot] -= found * values[a]
            for k in range(count):
                slopes[pivot, k] -= column_slopes[a - pivot, k] * values[a] + found * slopes[a, k]
                slopes[a, k] = column_slopes[a - pivot, k]
            values[a] = found


@kernel
def quadratic_forms(
    starts: Ints,
    rows: Ints,
    bounds: Ints,
    members: Ints,
    values: Floats,
    slopes: Floats,
    forms: Floats,
    form_slopes: Floats,
) -> None:
    """Add up c' Z c, and its derivatives, for each column c of C."""
    for i in range(forms.size):
        for a in range(bounds[i], bounds[i + 1]):
            at, stop = starts[members[a]] - 1, starts[members[a] + 1]
            for b in range(a, bounds[i + 1]):
                at, copies = _seek(rows, at + 1, stop, members[b]), 2.0 if b > a else 1.0
                forms[i] += copies * values[at]
                for k in range(slopes.shape[1]):
                    form_slopes[i, k] += copies * slopes[at, k]


@kernel
def solve(starts: Ints, rows: Ints, factors: Floats, x: Floats) -> None:
    """Overwrite each column of `x` with K^-1 times it."""
    size, count = x.shape
    for j in range(size):
        for at in range(starts[j] + 1, starts[j + 1]):
            row, ratio = rows[at], factors[at]
            for k in range(count):
                x[row, k] -= ratio * x[j, k]
    for j in range(size - 1, -1, -1):
        for k in range(count):
            x[j, k] /= factors[starts[j]]
        for at in range(starts[j] + 1, starts[j + 1]):
            row, ratio = rows[at], factors[at]
            for k in range(count):
                x[j, k] -= ratio * x[row, k]
