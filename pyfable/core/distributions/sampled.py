"""Distributions that are known through sample paths."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.distributions.base import Distribution
from pyfable.core.runner import run_in_chunks

SECONDS_PER_DRAW = 5e-8


def sample_quantiles(
    values: Floats, probabilities: Sequence[float], *, median_unbiased: bool = False
) -> Floats:
    """Quantiles along the last axis, less NaNs, stacked along a new first axis.

    They are R's default, type 7, or else its median-unbiased type 8.

    >>> sample_quantiles(np.array([[1, 2, 3, np.nan]]), [0.25, 0.5])
    array([[1.5],
           [2. ]])
    """
    # np.nanquantile loops over cells in Python; sorting puts the NaNs last instead.
    ordered, wanted = np.sort(values, axis=-1), np.asarray(probabilities)
    last = np.maximum(np.sum(~np.isnan(values), axis=-1, keepdims=True) - 1, 0)
    rank = np.clip((last + 4 / 3) * wanted - 2 / 3, 0, last) if median_unbiased else last * wanted
    below = np.take_along_axis(ordered, np.floor(rank).astype(np.int64), axis=-1)
    above = np.take_along_axis(ordered, np.ceil(rank).astype(np.int64), axis=-1)
    with np.errstate(invalid="ignore"):
        between = np.where(above > below, below * (1 - rank % 1) + above * (rank % 1), below)
    return np.moveaxis(between, -1, 0)


class PathSource(Protocol):
    """Sample paths that can be drawn again, identically, for any range of series."""

    @property
    def draws_per_series(self) -> Floats: ...

    def take(self, series: Ints) -> "PathSource": ...

    def paths(self, start: int, stop: int) -> Floats:
        """An array of shape (series, steps, paths)."""


@dataclass(frozen=True, eq=False)
class HeldPaths:
    """Sample paths in an array of shape (series, steps, paths)."""

    values: Floats

    @property
    def draws_per_series(self) -> Floats:
        return np.full(len(self.values), float(np.prod(self.values.shape[1:])))

    def take(self, series: Ints) -> Self:
        return type(self)(self.values[series])

    def paths(self, start: int, stop: int) -> Floats:
        return self.values[start:stop]


@dataclass(frozen=True, eq=False)
class Sampled(Distribution):
    """The empirical distribution of sample paths, drawn in chunks and never all held at once.

    Paths that left a model's domain are NaN, and do not count.
    """

    source: PathSource

    def take(self, series: Ints) -> "Sampled":
        return Sampled(self.source.take(series))

    def _summarise(self, statistic: Callable[[Floats, slice], Floats], axis: int) -> Floats:
        """Apply a statistic to the paths of each range of series, and join along their `axis`."""

        def summarise_chunk(start: int, stop: int) -> Floats:
            with np.errstate(invalid="ignore", over="ignore"):
                return statistic(self.source.paths(start, stop), slice(start, stop))

        seconds = self.source.draws_per_series * SECONDS_PER_DRAW
        return np.concatenate(run_in_chunks(summarise_chunk, seconds, "Simulating"), axis=axis)

    def paths(self) -> Floats:
        """All of them at once, as (series, steps, paths)."""
        return self._summarise(lambda paths, _: paths, axis=0)

    @cached_property
    def _moments(self) -> Floats:
        def moments(paths: Floats, _: slice) -> Floats:
            count = np.sum(~np.isnan(paths), axis=-1)
            mean = np.nansum(paths, axis=-1) / count
            squares = np.nansum((paths - mean[..., None]) ** 2, axis=-1)
            return np.stack([mean, squares / np.where(count > 1, count - 1, np.nan)])

        return self._summarise(moments, axis=1)

    def mean(self) -> Floats:
        return self._moments[0]

    def variance(self) -> Floats:
        return self._moments[1]

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        return self._summarise(lambda paths, _: sample_quantiles(paths, probabilities), axis=1)

    def cdf(self, values: Floats) -> Floats:
        def share_below(paths: Floats, series: slice) -> Floats:
            own = values[series, :, None]
            return np.sum(paths <= own, axis=-1) / np.sum((paths <= own) | (paths > own), axis=-1)

        return self._summarise(share_below, axis=0)

    def sample(self, times: int, seed: int = 0) -> Floats:
        def resampled(paths: Floats, _: slice) -> Floats:
            return paths[..., np.random.default_rng(seed).integers(paths.shape[-1], size=times)]

        return self._summarise(resampled, axis=0)
