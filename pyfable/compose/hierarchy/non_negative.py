"""Keeping reconciled forecasts from falling below zero where their base forecasts do not."""

from functools import cached_property

import numpy as np

from pyfable.compose.hierarchy.projection import DiagonalProjection
from pyfable.compose.hierarchy.structure import Hierarchy
from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.derived import BackTransformed
from pyfable.core.distributions.empirical import Empirical
from pyfable.core.panel import Panel
from pyfable.models.matched.distribution import Matched
from pyfable.models.matched.kernels import NON_NEGATIVE, REAL

# A series with one negative value, or up to this share of them, is taken for sales with returns.
RETURNS = 0.05
# The search usually settles in a few rounds. Past this many it frees no series, so that it ends.
FREE_ROUNDS = 30


def is_unsigned(y: Panel) -> Bools:
    """The series for which a negative forecast would be nonsense, unlike a profit or a balance."""
    negatives, counts = y.sums(y.values < 0), y.counts(y.values)
    return negatives <= np.where(counts > 2, np.maximum(RETURNS * counts, 1), 0)


def supports_of(forecast: Distribution) -> Ints:
    """For each series, `REAL` unless its distribution rules out negative values at every step."""

    def support(part: Distribution, zeros: Floats) -> Floats:
        if isinstance(part, Matched):
            return zeros + part.support[:, None]
        if isinstance(part, BackTransformed | Empirical):
            # A step without a forecast has no say.
            return np.where(part.cdf(zeros - np.finfo(float).tiny) > 0, REAL, NON_NEGATIVE)
        return zeros + REAL

    with np.errstate(all="ignore"):
        cells = forecast.by_part(support, np.zeros(forecast.mean().shape))
    return cells.min(axis=1).astype(np.int64)


def supports_of_sums(hierarchy: Hierarchy, supports: Ints) -> Ints:
    """An aggregate can take whatever values the series beneath it can."""
    holds_real, holds_fractions = (
        hierarchy.add_up((supports == kind).astype(np.float64)) > 0 for kind in (REAL, NON_NEGATIVE)
    )
    return np.select([holds_real, holds_fractions], [REAL, NON_NEGATIVE], supports.max())


class Floor:
    """Moves means that add up to the nearest that also are not negative.

    The distance is ``sum(change^2 / weights)``. For a diagonal `min_trace` this gives the exact
    solution of its problem under the bounds. Without weights, the other bottom series stay as
    they are.
    """

    def __init__(self, hierarchy: Hierarchy, weights: Floats | None, unsigned: Bools) -> None:
        self._hierarchy, self._weights, self._unsigned = hierarchy, weights, unsigned
        self._is_bottom = np.isin(np.arange(len(hierarchy)), hierarchy.bottom)

    def lifted(self, base: Floats, reconciled: Floats) -> Floats:
        """For one step. If no protected series is negative, the means are returned as they are."""
        hierarchy, protected = self._hierarchy, self._unsigned & (base >= 0)
        bounded, means = protected & self._is_bottom, reconciled
        if (means[bounded] < 0).any():
            means = self._nearest(reconciled, bounded)
        while True:
            # Only members whose own base forecasts are negative can still pull a sum below zero.
            sunk = (protected & (means < 0)).astype(np.float64)
            beneath = hierarchy.bottom[hierarchy.summing.T @ sunk > 0]
            culprits = beneath[self._unsigned[beneath] & (means[beneath] < 0)]
            if not culprits.size:
                return means
            bounded[culprits] = True
            means = self._nearest(reconciled, bounded)

    @cached_property
    def _projection(self) -> DiagonalProjection:
        assert self._weights is not None
        return DiagonalProjection(self._hierarchy, self._weights)

    def _nearest(self, means: Floats, bounded: Bools) -> Floats:
        """Hold the negative series at zero and solve again, until the same ones are held twice."""
        wished, held, rounds = means, bounded & (means < 0), 0
        while self._weights is not None:
            # With no weight a series cannot move. The pull on it says where it would go if freed.
            projection = self._projection.with_weights(np.where(held, 0, self._weights))
            wished = (
                means - self._weights * projection.pull(np.where(held, 0, means)[:, None])[:, 0]
            )
            rounds += 1
            next_held = bounded & (wished < 0) | held & (rounds > FREE_ROUNDS)
            if np.array_equal(next_held, held):
                break
            held = next_held
        return self._hierarchy.add_up(np.where(held, 0, wished))


def within_support(paths: Floats, means: Floats, supports: Ints) -> Floats:
    """One step's (series, paths), moved to these means, and cut off at zero where they must be.

    Scaling the rest down makes up for what the cut adds.
    """
    # Rounding must not take the mean of the paths below zero.
    margin = np.where(means == 0, 1e-12 * np.abs(paths).max(axis=1), 0)
    paths = paths + (means - paths.mean(axis=1) + margin)[:, None]
    rows = np.flatnonzero((supports != REAL) & ((paths < 0).any(axis=1) | (means == 0)))
    cut = np.maximum(paths[rows], 0)
    sizes = cut.mean(axis=1)
    paths[rows] = cut * (means[rows] / np.where(sizes > 0, sizes, 1))[:, None]
    return paths
