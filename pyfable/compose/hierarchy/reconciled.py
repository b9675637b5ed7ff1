"""Reconciled distributions for a batch of fitted series, whatever state some of them are in."""

import numpy as np

from pyfable.compose.hierarchy.base import BaseForecasts
from pyfable.compose.hierarchy.branches import Branch
from pyfable.compose.hierarchy.methods import Evidence, Reconciliation
from pyfable.compose.hierarchy.non_negative import (
    Floor,
    supports_of_sums,
    within_support,
)
from pyfable.compose.hierarchy.paths import (
    ROUNDING_STREAM,
    STAND_IN_STREAM,
    completed_step,
    rounded_at_random,
)
from pyfable.compose.hierarchy.structure import Hierarchy
from pyfable.core.arrays import Bools, Floats, Ints, ranges
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal
from pyfable.core.distributions.sampled import HeldPaths, Sampled
from pyfable.core.panel import Panel
from pyfable.core.status import OK
from pyfable.models.matched.distribution import Matched, credible, support_of
from pyfable.models.matched.kernels import COUNT, REAL

# A failed series is forecast by the mean of this many of its last values.
STAND_IN_WINDOW = 12


def side_by_side(y: Panel, outside: float, periods: int | None = None) -> Floats:
    """A (series, periods) array of series that end together, with `outside` before they start."""
    periods = periods or int(y.lengths.max())
    table = np.full((len(y), periods), outside)
    table[np.arange(periods) >= periods - y.lengths[:, None]] = y.values
    return table


def reconcile(method: Reconciliation, base: BaseForecasts) -> tuple[Distribution, Bools]:
    """The reconciled distribution, and the bottom series that needed a stand-in for their mean.

    Series outside the branches have NaN, as do the steps that the horizon does not want.
    """
    y, shape = base.fit.y, base.moments.mu.shape
    result = Normal(*np.full((2, *shape), np.nan))
    is_done = np.zeros(shape, bool)
    supports, stood_in = np.full(len(y), REAL), np.zeros(len(y), bool)
    for branch in base.branches:
        if not (steps := _wanted_steps(base, branch.series)).size:
            continue
        job = _Job(method, base, branch, steps)
        bottom = branch.hierarchy.bottom
        cells = np.ix_(branch.series, steps)
        if base.sampled:
            job.reconcile_paths()
        else:
            result.mu[cells], result.sigma2[cells] = job.means(), job.variances()
        stood_in[branch.series[bottom]] = job.failed[bottom]
        supports[branch.series], is_done[cells] = job.supports, True
    if base.sampled:
        base.paths[~is_done] = np.nan
        return Sampled(HeldPaths(base.paths)), stood_in
    if (supports == REAL).all():
        return result, stood_in
    variances = credible(result.sigma2, result.mu, y, supports)
    return Matched.of(result.mu, variances, supports), stood_in


def _wanted_steps(base: BaseForecasts, series: Ints) -> Ints:
    """A horizon that insists on none, as a backtest's, gets those that the model can forecast."""
    wanted = base.horizon.wanted
    if wanted is None:
        return np.arange(base.horizon.steps)
    if wanted[series[0]].any() or wanted.any():
        return np.flatnonzero(wanted[series[0]])
    fitted = series[base.fit.status[series] == OK]
    return np.flatnonzero(np.isfinite(base.moments.mu[fitted]).any(axis=0))


class _Job:
    """Reconciles some steps of one hierarchy."""

    def __init__(
        self, method: Reconciliation, base: BaseForecasts, branch: Branch, steps: Ints
    ) -> None:
        self._base, self._branch, self._steps = base, branch, steps
        series, hierarchy = branch.series, branch.hierarchy
        cells, y = np.ix_(series, steps), base.fit.y.take(series)
        given = Normal(base.moments.mu[cells], base.moments.sigma2[cells])
        self.failed = failed = (base.fit.status[series] != OK) | ~np.isfinite(given.mu).all(axis=1)
        self._forecast = _completed(given, failed, y, hierarchy)
        evidence = Evidence(
            hierarchy,
            self._forecast,
            failed,
            history=lambda: side_by_side(y, 0.0),
            residuals=lambda: side_by_side(base.residuals.take(series).only(~failed), np.nan),
            certain_weights=not base.moves_together,
        )
        self._reconciler = method.reconciler(evidence)
        supports = base.supports[series]
        if failed.any():
            # A stand-in is of a kind with the others, as far as its own values allow.
            usual = supports[~failed].max(initial=REAL)
            with np.errstate(invalid="ignore"):
                supports[failed] = np.minimum(support_of(y), usual)[failed]
        # A Taylor approximation can put a mean outside its own distribution.
        supports[(self._forecast.mu < 0).any(axis=1)] = REAL
        self.supports = supports_of_sums(hierarchy, supports)
        self._floor = Floor(hierarchy, self._reconciler.weights, base.unsigned[series])

    def means(self) -> Floats:
        base = self._forecast.mu
        means = self._reconciler.apply(np.arange(base.shape[1]), base)
        for place in np.flatnonzero((means < 0).any(axis=0)):
            means[:, place] = self._floor.lifted(base[:, place], means[:, place])
        return means

    def variances(self) -> Floats:
        base = self._base
        correlations = base.comovement(self._branch)[1] if base.moves_together else None
        return self._reconciler.variances(self._forecast.sigma2, correlations)

    def reconcile_paths(self) -> None:
        paths, series = self._base.paths, self._branch.series
        for place, step in enumerate(self._steps.tolist()):
            forecast = Normal(self._forecast.mu[:, place], self._forecast.sigma2[:, place])
            seeds = self._base.seeds(series, STAND_IN_STREAM + step)
            drawn = completed_step(paths[series, step], self.failed, forecast, seeds)
            reconciled = self._reconciler.paths(place, drawn)
            paths[series, step] = self._allowed(reconciled, forecast.mu, step)

    def _allowed(self, values: Floats, base_means: Floats, step: int) -> Floats:
        """One step's reconciled paths, with no mean or value that the base model rules out."""
        hierarchy, means = self._branch.hierarchy, values.mean(axis=1)
        lifted = self._floor.lifted(base_means, means)
        bottom = hierarchy.bottom
        supports = self.supports[bottom]
        if lifted is means and (supports == REAL).all():
            return values
        parts = within_support(values[bottom], lifted[bottom], supports)
        if (counts := np.flatnonzero(supports == COUNT)).size:
            seeds = self._base.seeds(self._branch.series[bottom[counts]], ROUNDING_STREAM + step)
            parts[counts] = rounded_at_random(parts[counts], seeds)
        return hierarchy.summing @ parts


def _completed(given: Normal, failed: Bools, y: Panel, hierarchy: Hierarchy) -> Normal:
    """Give every cell a mean and a variance: at the bottom from the series' own last values,
    and above it from the sum of the bottom series."""
    mean, variance = given.mu, given.sigma2
    no_variance = failed[:, None] | ~np.isfinite(variance)
    if not no_variance.any():
        return given
    lacking = hierarchy.bottom[no_variance[hierarchy.bottom].any(axis=1)]
    level, spread = np.zeros((2, len(y), 1))
    level[lacking, 0], spread[lacking, 0] = _recent_moments(y.take(lacking))
    mean = np.where(failed[:, None], level, mean)
    variance = np.where(no_variance, spread, variance)
    return Normal(
        np.where(failed[:, None], hierarchy.add_up(mean), mean),
        np.where(no_variance, hierarchy.add_up(variance), variance),
    )


def _recent_moments(y: Panel) -> tuple[Floats, Floats]:
    """The mean of each series' last finite values, and the variance of one more about it.

    A single value is taken to be uncertain by its own size. With none, both are zero.
    """
    with np.errstate(over="ignore"):
        finite = np.isfinite(y.values**2)
    counts = y.sums(finite).astype(np.int64)
    kept = np.minimum(counts, STAND_IN_WINDOW)
    values = y.values[finite][ranges(np.cumsum(counts) - kept, kept)]
    recent = Panel(values, np.append(0, np.cumsum(kept)))
    mean = np.nan_to_num(recent.means(values))
    return mean, np.where(kept > 1, recent.variances(values) * (1 + 1 / kept.clip(1)), mean**2)
