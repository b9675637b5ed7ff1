"""Many series held as one flat array."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from
from pyfable.core.state import Ragged, record, shared


@record("panel")
class Panel(Ragged):
    """Series laid end to end: series ``i`` is ``values[offsets[i]:offsets[i + 1]]``.

    NaN marks a missing value.

    >>> panel = Panel.of([[1, 2, 3], [10, 20]])
    >>> panel.lengths, panel[1]
    (array([3, 2]), array([10., 20.]))
    """

    values: Floats = shared("rows")
    offsets: Ints

    def __post_init__(self) -> None:
        # numba compiles a kernel anew for read-only or strided arrays, which polars hands out.
        object.__setattr__(self, "values", np.require(self.values, np.float64, ("C", "W")))
        object.__setattr__(self, "offsets", np.require(self.offsets, np.int64, ("C", "W")))

    @classmethod
    def of(cls, series: Iterable[ArrayLike]) -> Self:
        arrays = [np.asarray(one, np.float64) for one in series]
        lengths = np.array([one.size for one in arrays], np.int64)
        return cls(np.concatenate([np.empty(0), *arrays]), offsets_from(lengths))

    def __len__(self) -> int:
        return self.offsets.size - 1

    def __getitem__(self, series: int) -> Floats:
        return self.values[self.offsets[series] : self.offsets[series + 1]]

    def with_values(self, values: Floats) -> "Panel":
        """Other values in the same layout."""
        return Panel(values, self.offsets)

    def only(self, wanted: Bools) -> "Panel":
        """The panel with the other series blanked, which models then pass over at no cost."""
        if wanted.all():
            return self
        return self.with_values(np.where(self.spread(wanted), self.values, np.nan))

    def spread(self, per_series: np.ndarray) -> np.ndarray:
        """Repeat one value per series over that series' rows."""
        return np.repeat(per_series, self.lengths)

    def sums(self, values: np.ndarray) -> Floats:
        """Each series' total of `values`, which are laid out like its own. NaN counts as zero."""
        totals, filled = np.zeros(len(self)), self.lengths > 0
        present = np.where(np.isnan(values), 0.0, values)
        with np.errstate(invalid="ignore"):
            totals[filled] = np.add.reduceat(present, self.offsets[:-1][filled])
        return totals

    def counts(self, values: Floats) -> Floats:
        """How many of `values` are not NaN, in each series."""
        missing = np.diff(np.searchsorted(np.flatnonzero(np.isnan(values)), self.offsets))
        return (self.lengths - missing).astype(np.float64)

    def means(self, values: Floats) -> Floats:
        """Each series' mean of those `values` that are not NaN; NaN if there are none."""
        with np.errstate(invalid="ignore"):
            return self.sums(values) / self.counts(values)

    def variances(self, values: Floats) -> Floats:
        """Likewise the sample variance, which needs two values."""
        counts = self.counts(values)
        squares = self.sums((values - self.spread(self.means(values))) ** 2)
        return squares / np.where(counts > 1, counts - 1, np.nan)

    def series_at(self, rows: Ints) -> Ints:
        """The series that each row belongs to."""
        return np.searchsorted(self.offsets, rows, side="right") - 1
