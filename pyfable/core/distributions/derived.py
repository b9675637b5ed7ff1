"""Distributions that are made from another one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.distributions.base import CellFunction, Distribution
from pyfable.core.distributions.sampled import Sampled
from pyfable.core.errors import whole_number


@dataclass(frozen=True, eq=False)
class Derived(Distribution):
    """It answers as its base does, except where a subclass says otherwise."""

    base: Distribution

    @property
    def size(self) -> int:
        return self.base.size

    @property
    def is_compact(self) -> bool:
        return self.base.is_compact

    def mean(self) -> Floats:
        return self.base.mean()

    def variance(self) -> Floats:
        return self.base.variance()

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        return self.base.quantiles(probabilities)

    def cdf(self, values: Floats) -> Floats:
        return self.base.cdf(values)

    def sample(self, times: int, seed: int = 0) -> Floats:
        return self.base.sample(times, seed)

    def describe(self, cell: int) -> str:
        return self.base.describe(cell)


class Monotone(Protocol):
    """The way between the data's scale and a model's."""

    @property
    def increasing(self) -> bool: ...

    def take(self, series: Ints) -> "Monotone": ...

    def forward(self, x: Floats) -> Floats: ...

    def inverse(self, z: Floats) -> Floats: ...

    def inverse_with_derivatives(self, z: Floats) -> tuple[Floats, Floats, Floats]: ...


@dataclass(frozen=True, eq=False)
class BackTransformed(Derived):
    """Quantiles are exact; the moments are second-order Taylor approximations, as in fable."""

    transformation: Monotone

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

    def cdf(self, values: Floats) -> Floats:
        z = self.transformation.forward(values)
        if self.transformation.increasing:
            inside = self.base.cdf(z)
        else:
            inside = 1 - self.base.cdf(np.nextafter(z, -np.inf))
        # A value that cannot be transformed lies wholly below the distribution, or wholly above.
        outside = np.heaviside(values - self.transformation.inverse(self.base.mean()), 1)
        return np.where(np.isnan(z), outside, inside)

    def sample(self, times: int, seed: int = 0) -> Floats:
        draws = np.moveaxis(self.base.sample(times, seed), -1, 0)
        return np.moveaxis(self.transformation.inverse(draws), 0, -1)

    def describe(self, cell: int) -> str:
        inner = self.base.describe(cell)
        return inner if inner == "null" else f"t({inner})"


@dataclass(frozen=True, eq=False)
class Joint(Derived):
    """Each step's own distribution, and the model's paths, which tie the steps together."""

    # From a number of paths and a seed to the paths of all the series that were forecast.
    simulate: Callable[[int, int], Sampled]
    # Those that remain, if not all.
    series: Ints | None = None
    # From some of all the series to the covariances between their steps.
    covariances: Callable[[Ints], Floats] | None = None

    @property
    def is_compact(self) -> bool:
        return False

    def take(self, series: Ints) -> "Joint":
        remaining = series if self.series is None else self.series[series]
        return replace(self, base=self.base.take(series), series=remaining)

    def sample(self, times: int, seed: int = 0) -> Floats:
        sampled = self.simulate(whole_number("times", times), whole_number("seed", seed, least=0))
        return (sampled if self.series is None else sampled.take(self.series)).paths()

    def by_part(self, function: CellFunction, values: Floats) -> Floats:
        return self.base.by_part(function, values)


@dataclass(frozen=True, eq=False)
class Deferred(Distribution):
    """A distribution too large to keep. Its means stay, and the rest is made again on demand."""

    means: Floats
    make: Callable[[], Distribution]

    def mean(self) -> Floats:
        return self.means

    def variance(self) -> Floats:
        return self.make().variance()

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        return self.make().quantiles(probabilities)

    def cdf(self, values: Floats) -> Floats:
        return self.make().cdf(values)

    def sample(self, times: int, seed: int = 0) -> Floats:
        return self.make().sample(times, seed)

    def by_part(self, function: CellFunction, values: Floats) -> Floats:
        return self.make().by_part(function, values)
