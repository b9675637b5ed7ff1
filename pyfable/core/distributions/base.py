"""Forecast distributions, held as arrays with one cell per series and step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Protocol

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.runner import run_in_chunks

# A forecast whose standard deviation is this many times the largest observation is of no use.
WILD_SPREAD = 1000


class Distribution(ABC):
    """An array of distributions. NaN marks a cell that has no forecast."""

    @abstractmethod
    def mean(self) -> Floats: ...

    @abstractmethod
    def variance(self) -> Floats: ...

    @abstractmethod
    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        """One array of cells for each probability, stacked along a new first axis."""

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.mean().size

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


@dataclass(frozen=True, eq=False)
class Normal(Distribution):
    """
    >>> Normal(np.array([10.0]), np.array([4.0])).quantile(0.975).round(2)
    array([13.92])
    """

    mu: Floats
    sigma2: Floats

    def mean(self) -> Floats:
        return self.mu

    def variance(self) -> Floats:
        return self.sigma2

    def take(self, series: Ints) -> "Normal":
        return Normal(self.mu[series], self.sigma2[series])

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        scores = [NormalDist().inv_cdf(p) for p in probabilities]
        quantiles = np.multiply.outer(scores, np.sqrt(self.sigma2))
        quantiles += self.mu
        return quantiles


class Monotone(Protocol):
    """The way back from a model's scale to the data's."""

    @property
    def increasing(self) -> bool: ...

    def take(self, series: Ints) -> "Monotone": ...

    def inverse(self, z: Floats) -> Floats: ...

    def inverse_with_derivatives(self, z: Floats) -> tuple[Floats, Floats, Floats]: ...


@dataclass(frozen=True, eq=False)
class BackTransformed(Distribution):
    """Quantiles are exact; the moments are second-order Taylor approximations, as in fable."""

    base: Distribution
    transformation: Monotone

    @property
    def size(self) -> int:
        return self.base.size

    def take(self, series: Ints) -> "BackTransformed":
        return BackTransformed(self.base.take(series), self.transformation.take(series))

    def mean(self) -> Floats:
        median, _, curvature = self.transformation.inverse_with_derivatives(self.base.mean())
        variance = self.base.variance()
        return median + np.where(variance > 0, curvature, 0) * np.nan_to_num(variance) / 2

    def variance(self) -> Floats:
        _, slope, curvature = self.transformation.inverse_with_derivatives(self.base.mean())
        variance = self.base.variance()
        return slope**2 * variance + (curvature * variance) ** 2 / 2

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        if not self.transformation.increasing:
            probabilities = [1 - p for p in probabilities]
        return self.transformation.inverse(self.base.quantiles(probabilities))


class PathSource(Protocol):
    """Sample paths that can be drawn again, identically, for any range of series."""

    @property
    def draws_per_series(self) -> Floats: ...

    def take(self, series: Ints) -> "PathSource": ...

    def paths(self, start: int, stop: int) -> Floats:
        """An array of shape (series, steps, paths)."""


@dataclass(frozen=True, eq=False)
class Sampled(Distribution):
    """The empirical distribution of sample paths, drawn in chunks and never all held at once."""

    source: PathSource

    SECONDS_PER_DRAW = 5e-8

    def take(self, series: Ints) -> "Sampled":
        return Sampled(self.source.take(series))

    def summarise(self, statistic: Callable[[Floats], Floats]) -> Floats:
        """Apply a statistic that turns (series, steps, paths) into (..., series, steps)."""

        def summarise_chunk(start: int, stop: int) -> Floats:
            with np.errstate(invalid="ignore", over="ignore"):
                return statistic(self.source.paths(start, stop))

        seconds = self.source.draws_per_series * self.SECONDS_PER_DRAW
        return np.concatenate(run_in_chunks(summarise_chunk, seconds, "Simulating"), axis=-2)

    @cached_property
    def _moments(self) -> Floats:
        def moments_of_paths(paths: Floats) -> Floats:
            # Paths that left a model's domain are NaN, and do not count.
            count = np.sum(~np.isnan(paths), axis=-1)
            mean = np.nansum(paths, axis=-1) / count
            squares = np.nansum((paths - mean[..., None]) ** 2, axis=-1)
            return np.stack([mean, squares / np.where(count > 1, count - 1, np.nan)])

        return self.summarise(moments_of_paths)

    def mean(self) -> Floats:
        return self._moments[0]

    def variance(self) -> Floats:
        return self._moments[1]

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        # np.nanquantile loops over cells in Python; sorting puts the NaNs last instead.
        def quantiles_of_paths(paths: Floats) -> Floats:
            ordered = np.sort(paths, axis=-1)
            last = np.maximum(np.sum(~np.isnan(paths), axis=-1, keepdims=True) - 1, 0)
            rank = last * np.asarray(probabilities)
            below = np.take_along_axis(ordered, np.floor(rank).astype(np.int64), axis=-1)
            above = np.take_along_axis(ordered, np.ceil(rank).astype(np.int64), axis=-1)
            between = np.where(above > below, below * (1 - rank % 1) + above * (rank % 1), below)
            return np.moveaxis(between, -1, 0)

        return self.summarise(quantiles_of_paths)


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
        if np.array_equal(self.cells, np.arange(joined.shape[1])):
            return joined
        return joined.take(self.cells, axis=1)

    def mean(self) -> Floats:
        return self._gather(lambda part: part.mean())[0]

    def variance(self) -> Floats:
        return self._gather(lambda part: part.variance())[0]

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        return self._gather(lambda part: part.quantiles(probabilities), len(probabilities))
