"""Projecting forecasts onto those that add up (Wickramasuriya, Athanasopoulos and Hyndman).

With C y = 0 saying that each aggregate equals its sum, and W the covariance of the errors, the
reconciled forecasts are M y, where

    M = I - W C' (C W C')^-1 C.

M is dense, and is never formed. For a diagonal W, C W C' is sparse. A part of low rank in W
changes M by a part of the same rank.
"""

import copy
from typing import Self

import numpy as np
import scipy

from pyfable.compose.hierarchy import kernels as sparse_inverse
from pyfable.compose.hierarchy.covariance import Covariance, row_products
from pyfable.compose.hierarchy.kernels import WIDTH
from pyfable.compose.hierarchy.structure import Hierarchy
from pyfable.core.arrays import Floats, offsets_from
from pyfable.core.errors import bad_call

MAX_ENTRIES = 20_000_000  # 2 GB, with their derivatives
MAX_OPERATIONS = 2e10
LEAST_UNEXPLAINED = 1e-6  # less is mostly rounding error


class DiagonalProjection:
    """M for ``W = diag(weights)``."""

    def __init__(self, hierarchy: Hierarchy, weights: Floats) -> None:
        # With small aggregates first, a nested hierarchy's factors are as sparse as C W C' itself.
        aggregates = hierarchy.aggregates
        identity = scipy.sparse.eye_array(len(hierarchy), format="csr")
        sums = hierarchy.summing[aggregates] @ identity[hierarchy.bottom]
        self.constraints, self.weights = identity[aggregates] - sums, weights
        self._transposed = self.constraints.T
        by_series = self.constraints.tocsc()
        by_series.sort_indices()
        self._incidence = by_series.indptr.astype(np.int64), by_series.indices.astype(np.int64)
        self._pattern = self._trace()
        self._factors, _ = self._factorise(np.zeros((weights.size, WIDTH)))

    def with_weights(self, weights: Floats) -> Self:
        """The same hierarchy under other weights, which may be zero at the bottom."""
        other = copy.copy(self)
        other.weights = weights
        other._factors, _ = other._factorise(np.zeros((weights.size, WIDTH)))
        return other

    def _trace(self) -> tuple[np.ndarray, np.ndarray]:
        overlaps = (self.constraints @ self._transposed).tocsr()
        overlaps.sort_indices()
        given = overlaps.indptr.astype(np.int64), overlaps.indices.astype(np.int64)
        counts = np.zeros(overlaps.shape[0], np.int64)
        total = sparse_inverse.trace_pattern(*given, counts, np.empty(0, np.int64), MAX_ENTRIES)
        if total > MAX_ENTRIES or np.sum(counts.astype(float) ** 2) > MAX_OPERATIONS:
            raise bad_call(
                f"The {counts.size:,} aggregates overlap too much for min_trace: solving for them "
                f"would take over {MAX_ENTRIES:,} numbers or {MAX_OPERATIONS:.0e} operations.",
                'cross fewer keys, or leave a level out, as in "a * b * c - a:b".',
            )
        starts, rows = offsets_from(counts), np.empty(total, np.int64)
        sparse_inverse.trace_pattern(*given, starts[:-1].copy(), rows, MAX_ENTRIES)
        return starts, rows

    def _factorise(self, directions: Floats) -> tuple[Floats, Floats]:
        entries = self._pattern[1].size
        numbers = np.zeros(entries), np.zeros((entries, WIDTH))
        sparse_inverse.assemble(
            *self._pattern, *self._incidence, self.weights, directions, *numbers
        )
        sparse_inverse.factorise(*self._pattern, *numbers)
        return numbers

    def pull(self, values: Floats) -> Floats:
        """``C' (C W C')^-1 C values``."""
        gaps = np.ascontiguousarray(self.constraints @ values)
        sparse_inverse.solve(*self._pattern, self._factors, gaps)
        return self._transposed @ gaps

    def apply(self, values: Floats) -> Floats:
        """``M values``."""
        change = self.pull(values)
        change *= self.weights[:, None]
        return np.subtract(values, change, out=change)

    def variances(self, base: Floats) -> Floats:
        """The diagonal of ``M diag(v) M'``, for each column v of `base`.

        With q = c' (C W C')^-1 c for a series' column of C, and dq its derivative as W moves
        along v, that is ``v (1 - 2 w q) - w^2 dq``.
        """
        result, weights = np.empty_like(base), self.weights[:, None]
        for start in range(0, base.shape[1], WIDTH):
            width = min(WIDTH, base.shape[1] - start)
            given = np.zeros((len(base), WIDTH))
            given[:, :width] = base[:, start : start + width]
            numbers = self._factorise(given)
            sparse_inverse.invert(*self._pattern, *numbers)
            forms, slopes = np.zeros(len(base)), np.zeros_like(given)
            sparse_inverse.quadratic_forms(
                *self._pattern, *self._incidence, *numbers, forms, slopes
            )
            kept = given * (1 - 2 * weights * forms[:, None])
            result[:, start : start + width] = (kept - weights * (weights * slopes))[:, :width]
        return result


class Projection:
    """M for ``W = D + F F'``. By Woodbury's identity it is ``M0 - U Z'``, with M0 that of D and

    U = M0 F,    Z = Y (I + F' Y)^-1,    Y = C' (C D C')^-1 C F.
    """

    def __init__(self, hierarchy: Hierarchy, covariance: Covariance) -> None:
        self._factor = factor = covariance.factor
        self.plain = DiagonalProjection(hierarchy, covariance.diagonal)
        pulled = self.plain.pull(factor)
        self._u = factor - covariance.diagonal[:, None] * pulled
        self._z = pulled @ np.linalg.inv(np.eye(factor.shape[1]) + factor.T @ pulled)

    def apply(self, values: Floats) -> Floats:
        projected = self.plain.apply(values)
        if self._z.size:
            projected -= self._u @ (self._z.T @ values)
        return projected

    def variances(self, base: Floats) -> Floats:
        """The diagonal of ``M diag(v) M'``, for each column v of `base`."""
        u, z, result = self._u, self._z, self.plain.variances(base)
        for step in range(base.shape[1] if z.size else 0):
            scaled = base[:, [step]] * z
            result[:, step] -= 2 * row_products(self.plain.apply(scaled), u)
            result[:, step] += row_products(u @ (z.T @ scaled), u)
        return np.maximum(result, 0)

    def held_out_ratio(self, terms: Floats) -> float:
        """The variance of reconciled errors that W has not seen, over that which M0 gives them.

        Taking a period's own term f f' out of W turns its reconciled error M f into

            M f / (1 - f' C' (C W C')^-1 C f).
        """
        pulled = self.plain.pull(terms)
        pulled -= self._z @ (self._factor.T @ pulled)
        unexplained = np.maximum(1 - row_products(terms.T, pulled.T), LEAST_UNEXPLAINED)
        held_out = self.apply(terms) / unexplained
        plain = self.plain.apply(terms)
        # Every series has the same say, whatever its size.
        sizes = row_products(terms, terms)
        ours, theirs = (
            np.sum(row_products(errors, errors)[sizes > 0] / sizes[sizes > 0])
            for errors in (held_out, plain)
        )
        return float(ours / theirs) if theirs > 0 else 1.0
