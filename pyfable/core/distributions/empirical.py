"""The distribution of a series' own past values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.distributions.base import Distribution
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number


@dataclass(frozen=True, eq=False)
class Empirical(Distribution):
    """At every step, one of the series' observed values, all scaled to have the given mean.

    >>> Empirical(Panel.of([[0, 0, 0, 8]]), np.array([1.0]), 1).quantiles([0.5, 0.9]).ravel()
    array([0., 4.])
    """

    observed: Panel
    means: Floats
    steps: int

    def take(self, series: Ints) -> "Empirical":
        return Empirical(self.observed.take(series), self.means[series], self.steps)

    @cached_property
    def _values(self) -> Floats:
        """Scaled, and laid out like the observed values."""
        y = self.observed
        own = y.means(y.values)
        return y.values * y.spread(self.means / np.where(own > 0, own, 1))

    def _every_step(self, values: Floats) -> Floats:
        return np.repeat(values[..., None], self.steps, axis=-1)

    def mean(self) -> Floats:
        return self._every_step(self.means)

    def variance(self) -> Floats:
        y = self.observed
        return self._every_step(y.means((self._values - y.spread(self.means)) ** 2))

    def _inverse_cdf(self, probabilities: Floats) -> Floats:
        """The probabilities broadcast against the series, along the last axis."""
        y = self.observed
        order = np.lexsort((self._values, y.spread(np.arange(len(y)))))
        ascending = np.append(self._values[order], np.nan)
        counts = y.counts(self._values)
        rank = np.maximum(np.ceil(probabilities * counts), 1).astype(np.int64)
        return ascending[np.where(counts > 0, y.offsets[:-1] + rank - 1, -1)]

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        return self._every_step(self._inverse_cdf(np.reshape(probabilities, (-1, 1))))

    def cdf(self, values: Floats) -> Floats:
        y = self.observed
        values = np.broadcast_to(values, (len(self.means), self.steps))
        return np.column_stack(
            [y.means(np.heaviside(y.spread(step) - self._values, 1)) for step in values.T]
        )

    def sample(self, times: int, seed: int = 0) -> Floats:
        uniform = np.random.default_rng(seed).random((times, self.steps, len(self.means)))
        return self._inverse_cdf(uniform).T

    def describe(self, cell: int) -> str:
        mean = self.means[cell // self.steps]
        return "null" if np.isnan(mean) else f"empirical({format_number(mean, 2)})"
