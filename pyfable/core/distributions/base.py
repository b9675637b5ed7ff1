"""What every forecast distribution can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import whole_number
from pyfable.core.memory import require_memory

# A forecast whose standard deviation is this many times the largest observation is of no use.
WILD_SPREAD = 1000

CellFunction = Callable[["Distribution", Floats], Floats]


class Distribution(ABC):
    """An array of distributions, a cell per series and step. NaN marks one with no forecast."""

    @abstractmethod
    def mean(self) -> Floats: ...

    @abstractmethod
    def variance(self) -> Floats: ...

    @abstractmethod
    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        """One array of cells for each probability, stacked along a new first axis."""

    @abstractmethod
    def cdf(self, values: Floats) -> Floats:
        """For a value in each cell, the probability of that value or less."""

    @abstractmethod
    def sample(self, times: int, seed: int = 0) -> Floats:
        """Draws for each cell, along a new last axis.

        In a model's forecast, a series' cells at one place on that axis form one path.
        """

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.mean().size

    @property
    def is_compact(self) -> bool:
        """Whether a few numbers per cell describe it, so that it holds no fit and draws nothing."""
        return False

    def take(self, series: Ints) -> "Distribution":
        """Some rows along the first axis. Costly distributions do no work on the others."""
        return Gathered((self,), np.arange(self.size).reshape(self.mean().shape)[series])

    def quantile(self, probability: float) -> Floats:
        return self.quantiles([probability])[0]

    def intervals(self, levels: Sequence[float]) -> tuple[Floats, Floats]:
        """Lower and upper bounds of central intervals, with a row per level (in percent)."""
        tails = [(100 - level) / 200 for level in levels]
        bounds = self.quantiles([*tails, *(1 - tail for tail in tails)])
        return bounds[: len(tails)], bounds[len(tails) :]

    def describe(self, cell: int) -> str:
        """A cell, by its flat position, as a fable prints it."""
        return type(self).__name__.lower()

    def exact_crps(self, actual: Floats) -> Floats | None:
        """The continuous ranked probability score, if it has a formula."""
        return None

    def by_part(self, function: CellFunction, values: Floats) -> Floats:
        """Apply a function to each plain distribution within this one, and its cells' values."""
        return function(self, values)


@dataclass(frozen=True, eq=False)
class Gathered(Distribution):
    """Cells picked from other distributions.

    `cells` has the shape of the result. It counts through the parts' cells, flattened and
    laid end to end.
    """

    parts: tuple[Distribution, ...]
    cells: Ints

    @property
    def size(self) -> int:
        return self.cells.size

    @property
    def is_compact(self) -> bool:
        return all(part.is_compact for part in self.parts)

    def take(self, series: Ints) -> "Gathered":
        wanted, start, kept = self.cells[series], 0, 0
        parts, cells = [], np.empty_like(wanted)
        for part in self.parts:
            own = (wanted >= start) & (wanted < start + part.size)
            if own.any():
                width = part.mean()[0].size
                row, step = np.divmod(wanted[own] - start, width)
                rows, place = np.unique(row, return_inverse=True)
                parts.append(part.take(rows))
                cells[own], kept = kept + place * width + step, kept + rows.size * width
            start += part.size
        return Gathered(tuple(parts) or self.parts, cells)

    def _gather(self, values: Callable[[Distribution], Floats], count: int = 1) -> Floats:
        flat = [v.reshape(count, v.size // max(count, 1)) for v in map(values, self.parts)]
        joined = flat[0] if len(flat) == 1 else np.concatenate(flat, axis=1)
        # A fable of one model has every cell in order, and is often too large to copy lightly.
        if self.cells.shape == joined.shape[1:] and (self.cells[1:] > self.cells[:-1]).all():
            return joined
        return joined.take(self.cells, axis=1)

    def mean(self) -> Floats:
        return self._gather(lambda part: part.mean())[0]

    def variance(self) -> Floats:
        return self._gather(lambda part: part.variance())[0]

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        return self._gather(lambda part: part.quantiles(probabilities), len(probabilities))

    def cdf(self, values: Floats) -> Floats:
        values = np.broadcast_to(values, self.cells.shape)
        return self.by_part(lambda part, own: part.cdf(own), values)

    def sample(self, times: int, seed: int = 0) -> Floats:
        require_memory(
            24.0 * self.size * whole_number("times", times), "Sampling", "lower `times`."
        )
        draws = [part.sample(times, seed).reshape(-1, times) for part in self.parts]
        return np.concatenate(draws)[self.cells]

    def describe(self, cell: int) -> str:
        cell = int(self.cells.flat[cell])
        for part in self.parts:
            if cell < part.size:
                break
            cell -= part.size
        return part.describe(cell)

    def by_part(self, function: CellFunction, values: Floats) -> Floats:
        ends = np.cumsum([part.size for part in self.parts])
        spread = np.full(ends[-1], np.nan)
        spread[self.cells] = values
        for part, own in zip(self.parts, np.split(spread, ends[:-1]), strict=True):
            if not np.isnan(own).all():
                own[:] = part.by_part(function, own.reshape(part.mean().shape)).ravel()
        return spread[self.cells]
