"""Sparse K = C diag(w) C': its factors L D L', and chosen entries of its inverse.

Every number comes with its derivatives along some directions in `w`, so that the same pass gives
entries of K^-1 (C diag(v) C') K^-1, which is minus the derivative of K^-1 along `v`.

The lower triangle is stored by column: column ``j`` has the entries from ``starts[j]`` up to
``starts[j + 1]``, in ascending `rows`, the diagonal first. `values` has a number for each entry,
and `slopes` a row of `WIDTH` derivatives. Column ``i`` of C has ones, all of one sign, in the
ascending rows ``members[bounds[i]:bounds[i + 1]]``.
"""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import inlined, kernel
from pyfable.numerics.lanes import Lanes, broadcast, load, store

WIDTH = 12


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


@inlined
def _row(array: Floats, at: int) -> Lanes:
    return load(array, at * WIDTH, WIDTH)


@inlined
def _add(array: Floats, at: int, change: Lanes) -> None:
    store(array, at * WIDTH, _row(array, at) + change)


@inlined
def _seek(rows: Ints, at: int, stop: int, row: int) -> int:
    """The entry in `row`, which is known to lie from `at` up to `stop`, and mostly near `at`."""
    while rows[at] != row:
        stride = 1
        while at + 2 * stride < stop and rows[at + 2 * stride] <= row:
            stride *= 2
        at += stride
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
                _add(slopes, at, _row(directions, i))


@kernel
def factorise(starts: Ints, rows: Ints, values: Floats, slopes: Floats) -> None:
    """Overwrite K with D on the diagonal and L below it."""
    for j in range(starts.size - 1):
        pivot, end = starts[j], starts[j + 1]
        for a in range(pivot + 1, end):
            ratio = values[a] / values[pivot]
            ratio_slope = (_row(slopes, a) - ratio * _row(slopes, pivot)) / values[pivot]
            at, stop = starts[rows[a]] - 1, starts[rows[a] + 1]
            for b in range(a, end):
                at = _seek(rows, at + 1, stop, rows[b])
                values[at] -= ratio * values[b]
                _add(slopes, at, -(ratio_slope * values[b] + ratio * _row(slopes, b)))
            values[a] = ratio
            store(slopes, a * WIDTH, ratio_slope)


@kernel
def invert(starts: Ints, rows: Ints, values: Floats, slopes: Floats) -> None:
    """Overwrite the factors with the entries of Z = K^-1 in the same places.

    Takahashi's equations need no others. From the last column back, with sums over the rows of
    column j of L:

        Z[i, j] = -sum(Z[i, r] L[r, j])
        Z[j, j] = 1 / D[j] - sum(Z[r, j] L[r, j])
    """
    size = starts.size - 1
    sums, sum_slopes = np.zeros(size), np.zeros((size, WIDTH))
    for j in range(size - 1, -1, -1):
        pivot, end = starts[j], starts[j + 1]
        diagonal = 1 / values[pivot]
        diagonal_slope = -_row(slopes, pivot) * diagonal * diagonal
        for a in range(pivot + 1, end):
            # Z is symmetric, so an entry below its diagonal serves the sums of both its rows.
            row, factor, factor_slope = rows[a], values[a], _row(slopes, a)
            at, stop = starts[row], starts[row + 1]
            total = sums[row] + values[at] * factor
            slope = _row(sum_slopes, row) + _row(slopes, at) * factor + values[at] * factor_slope
            for b in range(a + 1, end):
                at = _seek(rows, at + 1, stop, rows[b])
                known, known_slope = values[at], _row(slopes, at)
                total += known * values[b]
                slope += known_slope * values[b] + known * _row(slopes, b)
                sums[rows[b]] += known * factor
                _add(sum_slopes, rows[b], known_slope * factor + known * factor_slope)
            diagonal += total * factor
            diagonal_slope += slope * factor + total * factor_slope
            values[a], sums[row] = -total, 0.0
            store(slopes, a * WIDTH, -slope)
            store(sum_slopes, row * WIDTH, broadcast(0.0, WIDTH))
        values[pivot] = diagonal
        store(slopes, pivot * WIDTH, diagonal_slope)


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
                at = _seek(rows, at + 1, stop, members[b])
                copies = 2.0 if b > a else 1.0
                forms[i] += copies * values[at]
                _add(form_slopes, i, copies * _row(slopes, at))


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
