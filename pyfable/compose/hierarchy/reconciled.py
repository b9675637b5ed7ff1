"""Reconciled distributions for a batch of fitted series, whatever state some of them are in."""

import numpy as np

from pyfable.compose.hierarchy.branches import Branch
from pyfable.compose.hierarchy.methods import Evidence, Reconciliation
from pyfable.compose.hierarchy.structure import Hierarchy
from pyfable.core.arrays import Bools, Floats, Ints, ranges
from pyfable.core.context import Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal
from pyfable.core.distributions.sampled import SECONDS_PER_DRAW, HeldPaths, Sampled
from pyfable.core.errors import bad_call
from pyfable.core.memory import require_memory
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.status import OK
from pyfable.models.contract import Fit, Paths
from pyfable.numerics.draws import draw_normal, series_seeds

# A failed series is forecast by the mean of this many of its last values.
STAND_IN_WINDOW = 12
# Every series' path depends on all the others, so they are held together: 2 GB.
MAX_HELD_DRAWS = 250_000_000


def side_by_side(y: Panel, outside: float, periods: int | None = None) -> Floats:
    """A (series, periods) array of series that end together, with `outside` before they start."""
    periods = periods or int(y.lengths.max())
    table = np.full((len(y), periods), outside)
    table[np.arange(periods) >= periods - y.lengths[:, None]] = y.values
    return table


def reconcile(
    method: Reconciliation, fit: Fit, branches: tuple[Branch, ...], horizon: Horizon, sampled: bool
) -> tuple[Distribution, Bools]:
    """The reconciled distribution, and the bottom series that needed a stand-in for their mean.

    Series outside the branches have NaN, as do the steps that the horizon does not want.
    """
    paths = _draw_all(fit, horizon) if sampled else None
    base = fit.forecast(horizon) if paths is None else Sampled(HeldPaths(paths))
    with np.errstate(all="ignore"):
        means, variances = base.mean(), base.variance()
    result = Normal(*np.full((2, *means.shape), np.nan))
    stood_in = np.zeros(len(means), bool)
    residuals = _Residuals(fit)
    for branch in branches:
        series, hierarchy = branch.series, branch.hierarchy
        wanted = (
            np.ones(horizon.steps, bool) if horizon.wanted is None else horizon.wanted[series[0]]
        )
        if not (steps := np.flatnonzero(wanted)).size:
            continue
        cells, y = np.ix_(series, steps), fit.y.take(series)
        given = Normal(means[cells], variances[cells])
        failed = (fit.status[series] != OK) | ~np.isfinite(given.mu).all(axis=1)
        stood_in[series[hierarchy.bottom]] = failed[hierarchy.bottom]
        forecast = _completed(given, failed, y, hierarchy)
        reconciler = method.reconciler(
            Evidence(
                hierarchy,
                forecast,
                failed,
                history=lambda y=y: side_by_side(y, 0.0),  # type: ignore[misc]
                residuals=lambda s=series, f=failed: residuals.of(s, f),  # type: ignore[misc]
            )
        )
        if paths is not None:
            _complete_paths(paths, branch, steps, forecast, failed, horizon)
        else:
            result.sigma2[cells] = reconciler.variances()
        for place, step in enumerate(steps):
            result.mu[series, step] = reconciler.apply(place, forecast.mu[:, [place]])[:, 0]
            if paths is not None:
                paths[series, step] = reconciler.apply(place, paths[series, step])
    if paths is None:
        return result, stood_in
    paths[np.isnan(result.mu)] = np.nan
    return Sampled(HeldPaths(paths)), stood_in


class _Residuals:
    """A fit's residuals on the data's scale, computed once if any method asks."""

    def __init__(self, fit: Fit) -> None:
        self._fit, self._all = fit, Panel.of([])

    def of(self, series: Ints, failed: Bools) -> Floats:
        y = self._fit.y
        if not len(self._all):
            with np.errstate(invalid="ignore"):
                self._all = y.with_values(y.values - self._fit.fitted())
        table = side_by_side(self._all if series.size == len(y) else self._all.take(series), np.nan)
        table[failed] = np.nan
        return table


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


def _draw_all(fit: Fit, horizon: Horizon) -> Floats:
    cells = len(fit.y) * horizon.steps
    if cells * horizon.times > MAX_HELD_DRAWS:
        raise bad_call(
            f"Reconciling these paths would hold {cells * horizon.times:,} values; the limit is "
            f"{MAX_HELD_DRAWS:,}.",
            f"lower `times` to {MAX_HELD_DRAWS // cells:,}, or shorten the horizon.",
        )
    hint = "lower `times`, or shorten the horizon."
    require_memory(12.0 * cells * horizon.times, "Reconciling these paths", hint)
    source, paths = Paths(fit, horizon), np.empty((len(fit.y), horizon.steps, horizon.times))

    def draw(start: int, stop: int) -> None:
        with np.errstate(invalid="ignore", over="ignore"):
            paths[start:stop] = source.paths(start, stop)

    run_in_chunks(draw, source.draws_per_series * SECONDS_PER_DRAW, "Simulating")
    return paths


def _complete_paths(
    paths: Floats, branch: Branch, steps: Ints, forecast: Normal, failed: Bools, horizon: Horizon
) -> None:
    """Draw the values that paths lack from the completed forecast, lest one spoil all the sums."""
    series, identities = branch.series, horizon.future.identities
    identities = None if identities is None else identities[series]
    for place, step in enumerate(steps):
        values = paths[series, step]
        lacking = failed[:, None] | ~np.isfinite(values)
        if (rows := np.flatnonzero(lacking.any(axis=1))).size:
            # Streams 0 and 1 are those of the models' own paths.
            seeds = series_seeds(identities, series.size, horizon.seed, 2 + int(step))[rows]
            draws = np.empty((rows.size, horizon.times))
            draw_normal(seeds, np.sqrt(forecast.sigma2[rows, place]), draws)
            draws += forecast.mu[rows, place, None]
            values[rows] = np.where(lacking[rows], draws, values[rows])
            paths[series, step] = values
