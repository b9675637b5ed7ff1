"""Sums of a forecast's steps, which allow for the correlation between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.distributions.base import Distribution, Gathered
from pyfable.core.distributions.covariances import require_room_for_covariances, with_variances
from pyfable.core.distributions.derived import Derived, Joint
from pyfable.core.distributions.parametric import Normal, StudentT
from pyfable.core.distributions.sampled import PathSource, Sampled
from pyfable.core.errors import bad_call
from pyfable.core.printing.rformat import format_number
from pyfable.core.runner import run_in_chunks
from pyfable.models.matched.distribution import Matched
from pyfable.models.matched.kernels import COUNT, NON_NEGATIVE, REAL

LEFT_OUT = -1
SECONDS_PER_PAIR = 1e-7  # of steps


def running_sums(cells: Distribution, groups: Ints, known: Floats) -> Distribution:
    """In each cell, the sum of its own step and of the earlier ones in its series and its group.

    `groups` and `known` have the shape of the cells. What is `known` is added to a cell's sum.
    """
    if isinstance(cells, Gathered):
        ends = np.cumsum([part.size for part in cells.parts])
        spread_groups = np.full(ends[-1], LEFT_OUT)
        spread_known = np.zeros(ends[-1])
        spread_groups[cells.cells], spread_known[cells.cells] = groups, known
        pieces = zip(
            cells.parts,
            np.split(spread_groups, ends[:-1]),
            np.split(spread_known, ends[:-1]),
            strict=True,
        )
        parts = (
            running_sums(part, own.reshape(part.mean().shape), added.reshape(part.mean().shape))
            for part, own, added in pieces
        )
        return Gathered(tuple(parts), cells.cells)
    if isinstance(cells, Sampled) and groups.shape[1] > 1:
        return Sampled(_SummedPaths(cells.source, groups, known))
    if not isinstance(cells, Joint) or cells.covariances is None:
        raise bad_call(
            "These forecasts no longer say how their periods go together.",
            "sum over time first, on the fable that `.forecast()` gave.",
        )
    require_room_for_covariances(groups.shape[1], "Summing over time")
    covariances = partial(_summed_covariances, cells, groups)
    if isinstance(cells.base, Sampled):
        base = (
            running_sums(cells.base, groups, known)
            if groups.shape[1] > 1
            else _Shifted(cells.base, known)
        )
    else:
        base = _matched_sums(cells, groups)
        if known.any() or isinstance(base, Gathered):
            base = _Shifted(base, known)
    return Joint(base, partial(_summed_again, cells, groups, known), None, covariances)


def _summands(groups: Ints) -> Bools:
    """Of shape (series, sums, steps): the steps that each sum takes in."""
    together = (groups[..., None] == groups[:, None]) & (groups != LEFT_OUT)[..., None]
    return np.tril(together)


def _running(values: Floats, groups: Ints) -> Floats:
    """Along the second axis. A group's steps are in order, but may have others between them."""
    sums = np.empty_like(values)
    total = np.zeros_like(values[:, 0])
    current = groups[:, 0].copy()
    for step, group in enumerate(groups.T):
        counts = group != LEFT_OUT
        total[counts & (group != current)] = 0
        total[counts] += values[counts, step]
        sums[:, step], current[counts] = total, group[counts]
    return sums


def _step_covariances(cells: Joint, variances: Floats, series: Ints) -> Floats:
    assert cells.covariances is not None
    own = cells.covariances(series if cells.series is None else cells.series[series])
    return with_variances(own, np.nan_to_num(variances[series]))


def _summed_covariances(cells: Joint, groups: Ints, series: Ints) -> Floats:
    adders = _summands(groups[series]).astype(np.float64)
    return adders @ _step_covariances(cells, cells.variance(), series) @ adders.mT


def _matched_sums(cells: Joint, groups: Ints) -> Distribution:
    """Normal if the steps are. Otherwise it has the sums' moments, on the values that they take."""
    mean, variances = cells.mean(), cells.variance()

    def of_chunk(start: int, stop: int) -> Floats:
        """A step adds its own variance, and twice its covariances with the earlier steps."""
        own = groups[start:stop]
        covariances = _step_covariances(cells, variances, np.arange(start, stop))
        with_summands = np.sum(covariances * _summands(own), axis=2)
        added = 2 * with_summands - np.diagonal(covariances, axis1=1, axis2=2)
        return np.where(own == LEFT_OUT, 0, _running(added, own))

    seconds = np.full(len(groups), SECONDS_PER_PAIR * groups.shape[1] ** 2)
    variance = np.maximum(np.concatenate(run_in_chunks(of_chunk, seconds, "Summing")), 0)
    variance[np.isnan(_running(variances, groups))] = np.nan
    support = _support(cells.base, groups != LEFT_OUT)
    if (support == REAL).all():
        return Normal(_running(mean, groups), variance)
    sums = Matched.of(_running(mean, groups), variance, support)
    # A sum of one step is that step, whatever its shape.
    is_alone = _running(np.ones(groups.shape), groups) == 1
    return Gathered(
        (sums, cells.base), np.arange(groups.size).reshape(groups.shape) + is_alone * groups.size
    )


def _support(cells: Distribution, counted: Bools) -> Ints:
    """Judged from each series' quantiles, so that it serves any model's distribution."""

    def of_part(part: Distribution, _: Floats) -> Floats:
        if isinstance(part, Normal | StudentT):
            return np.full(part.mean().shape, float(REAL))
        if isinstance(part, Matched):
            return np.broadcast_to(part.support[:, None], part.mu.shape).astype(np.float64)
        with np.errstate(invalid="ignore"):
            probes = part.quantiles([1e-4, 0.6, 0.9, 0.99])
            return np.select(
                [probes[0] < 0, (probes % 1 > 0).any(axis=0)], [REAL, NON_NEGATIVE], COUNT
            ).astype(np.float64)

    kinds = cells.by_part(of_part, np.zeros(counted.shape))
    return np.where(counted & ~np.isnan(kinds), kinds, COUNT).min(axis=1).astype(np.int64)


def _summed_again(cells: Joint, groups: Ints, known: Floats, times: int, seed: int) -> Sampled:
    paths = cells.simulate(times, seed).source
    return Sampled(
        _SummedPaths(paths if cells.series is None else paths.take(cells.series), groups, known)
    )


@dataclass(frozen=True, eq=False)
class _SummedPaths:
    source: PathSource
    groups: Ints
    known: Floats

    @property
    def draws_per_series(self) -> Floats:
        return self.source.draws_per_series

    def take(self, series: Ints) -> "_SummedPaths":
        return _SummedPaths(self.source.take(series), self.groups[series], self.known[series])

    def paths(self, start: int, stop: int) -> Floats:
        sums = _running(self.source.paths(start, stop), self.groups[start:stop])
        return sums + self.known[start:stop, :, None]


@dataclass(frozen=True, eq=False)
class _Shifted(Derived):
    shift: Floats

    def take(self, series: Ints) -> "_Shifted":
        return _Shifted(self.base.take(series), self.shift[series])

    def mean(self) -> Floats:
        return self.base.mean().reshape(self.shift.shape) + self.shift

    def variance(self) -> Floats:
        return self.base.variance().reshape(self.shift.shape)

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        return self.base.quantiles(probabilities).reshape(-1, *self.shift.shape) + self.shift

    def cdf(self, values: Floats) -> Floats:
        return self.base.cdf(values - self.shift)

    def describe(self, cell: int) -> str:
        shift, inner = self.shift.flat[cell], self.base.describe(cell)
        return f"{format_number(shift, 2)} + {inner}" if shift and inner != "null" else inner
