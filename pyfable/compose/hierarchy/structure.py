"""Which series add up to which."""

from functools import cached_property
from typing import Self

import numpy as np
import scipy

from pyfable.core.arrays import Bools, Floats, Ints, within
from pyfable.core.state import record, shared

AGGREGATED = -1


@record("reconciled.hierarchy", eq=False)
class Hierarchy:
    """Series that are each the sum of some of the bottom series, whether nested or crossed.

    >>> total_and_two = Hierarchy.of(np.array([[AGGREGATED], [0], [1]]))
    >>> total_and_two.summing.toarray()
    array([[1., 1.],
           [1., 0.],
           [0., 1.]])
    """

    # The keys that each level sums over. Finer levels come first.
    levels: Bools = shared("levels", "keys")
    level: Ints = shared("series")  # of each series
    bottom: Ints = shared("bottom")  # the series that have none beneath them
    # The series of that level which holds the bottom series, or -1.
    holders: Ints = shared("levels", "bottom")

    @classmethod
    def of(cls, codes: Ints) -> Self:
        """From a (series, keys) array, in which equal keys have equal codes from 0 up."""
        summed = codes == AGGREGATED
        _, examples, level = np.unique(
            row_numbers(summed.astype(np.int64)), return_index=True, return_inverse=True
        )
        finest_first = np.argsort(summed[examples].sum(axis=1), kind="stable")
        levels = summed[examples[finest_first]]
        level = np.argsort(finest_first)[level]
        bottom, rows = np.empty(0, np.int64), []
        for place, over in enumerate(levels):
            members = np.flatnonzero(level == place)
            numbers = row_numbers(codes[np.append(members, bottom)][:, ~over])
            member_with = np.full(numbers.size, -1)
            member_with[numbers[: members.size]] = members
            holder = member_with[numbers[members.size :]]
            # A branch may stop short of the finest level.
            childless = members[~np.isin(members, holder)]
            bottom = np.append(bottom, childless)
            rows.append(np.append(holder, childless))
        holders = [np.pad(row, (0, bottom.size - row.size), constant_values=-1) for row in rows]
        return cls(levels, level, bottom, np.array(holders))

    def is_consistent(self) -> bool:
        last = len(self) - 1
        return (
            within(self.level, 0, len(self.levels) - 1)
            and within(self.bottom, 0, last)
            and within(self.holders, -1, last)
        )

    def __len__(self) -> int:
        return self.level.size

    @cached_property
    def summing(self) -> "scipy.sparse.csr_array":
        """S, of shape (series, bottom), with a one where a series holds a bottom series."""

        held = self.holders >= 0
        places = self.holders[held], np.nonzero(held)[1]
        return scipy.sparse.csr_array(
            (np.ones(places[0].size), places), shape=(len(self), self.bottom.size)
        )

    @property
    def sizes(self) -> Ints:
        """How many bottom series each series holds."""
        return np.diff(self.summing.indptr).astype(np.int64)

    @property
    def aggregates(self) -> Ints:
        """The series above the bottom, with parts before the sums that hold them."""
        above = np.delete(np.arange(len(self)), self.bottom)
        return above[np.lexsort((self.level[above], self.sizes[above]))]

    @property
    def top(self) -> int | None:
        """The sum of all the bottom series, if there is one."""
        whole = np.flatnonzero(self.sizes == self.bottom.size)
        return int(whole[self.level[whole].argmax()]) if whole.size else None

    @property
    def is_nested(self) -> bool:
        """Whether each level only merges series of the level before it."""
        return bool((self.levels[1:] >= self.levels[:-1]).all())

    @property
    def depths(self) -> Ints:
        """For each level, how many of the aggregated keys it keeps apart. The total keeps none."""
        return (self.levels.any(axis=0) & ~self.levels).sum(axis=1)

    @property
    def parents(self) -> Ints:
        """In a nested hierarchy, the series next above each, or -1."""
        parents, above = np.full(len(self), -1), np.full(self.bottom.size, -1)
        for row in self.holders[::-1]:
            held = row >= 0
            parents[row[held]], above[held] = above[held], row[held]
        return parents

    def add_up(self, values: Floats) -> Floats:
        """A row for every series, as the sum of the rows of its bottom series."""
        return self.summing @ values[self.bottom]


def row_numbers(codes: Ints) -> Ints:
    """Equal numbers, from 0 up, for equal rows. Much quicker than ``np.unique(axis=0)``."""
    numbers = np.zeros(len(codes), np.int64)
    for column in codes.T:
        pairs = numbers * (column.max() + 2) + column + 1
        numbers = np.unique(pairs, return_inverse=True)[1]
    return numbers
