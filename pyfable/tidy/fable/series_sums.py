"""Sums of a fable's distributions over series, whose errors may move together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import scipy

from pyfable.compose.hierarchy.comovement import (
    SharedPeriods,
    correlated_scores,
    correlations_between,
    in_order_of,
)
from pyfable.compose.hierarchy.covariance import Covariance, row_products
from pyfable.core.arrays import Floats, Ints, ranges
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal
from pyfable.core.distributions.sampled import HeldPaths, Sampled
from pyfable.core.memory import require_memory
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.column import response_panel
from pyfable.tidy.table import MODEL

if TYPE_CHECKING:
    from pyfable.tidy.fable.fable import Fable

DRAWS = 5000


@dataclass(frozen=True, eq=False)
class Terms:
    """Rows of a fable that have one model and one time, and the correlations of their errors."""

    rows: Ints
    # None if nothing is known of them but their own draws.
    correlations: Covariance | None


def group_sums(fable: Fable, group: Ints, count: int) -> Distribution:
    """Each group's sum, with shape (groups, 1): exact for normals, and otherwise simulated."""
    cells = fable.distribution

    def is_normal(part: Distribution, values: Floats) -> Floats:
        return np.full_like(values, isinstance(part, Normal))

    means = np.bincount(group, cells.mean(), count).astype(np.float64)[:, None]
    if cells.by_part(is_normal, np.zeros(cells.size)).all():
        return Normal(means, _variances_of_sums(fable, group, count)[:, None])
    hint = "sum only the means, with `pl.col('.mean').sum()`, or reconcile with `pf.bottom_up`."
    require_memory(24.0 * DRAWS * cells.size, "Summing forecasts that are not normal", hint)
    draws = cells.sample(DRAWS)
    sums = np.zeros((count, DRAWS))
    generator = np.random.default_rng(0)
    for terms in _terms(fable):
        own = draws[terms.rows]
        if terms.correlations is not None:
            common = generator.standard_normal((terms.correlations.factor.shape[1], DRAWS))
            scores = generator.standard_normal(own.shape)
            own = in_order_of(correlated_scores(terms.correlations, common, scores), own)
        groups, adding = _adding(group[terms.rows], np.ones(terms.rows.size))
        sums[groups] += adding @ own
    # The noise of the draws would keep the total's mean from being the sum of the means.
    centres = Sampled(HeldPaths(sums[:, None])).mean()
    return Sampled(HeldPaths((sums + means - centres)[:, None]))


def _variances_of_sums(fable: Fable, group: Ints, count: int) -> Floats:
    variances, result = fable.distribution.variance(), np.zeros(count)
    for terms in _terms(fable):
        correlations = terms.correlations or Covariance.uncorrelated(np.ones(terms.rows.size))
        deviations = np.sqrt(variances[terms.rows])
        groups, adding = _adding(group[terms.rows], deviations)
        shared = adding @ correlations.factor
        own = adding @ (deviations * correlations.diagonal)
        result[groups] += own + row_products(shared, shared)
    return result


def _adding(group: Ints, weights: Floats) -> tuple[Ints, scipy.sparse.csr_array]:
    """The groups that occur, and the matrix that gives their weighted sums."""
    groups, place = np.unique(group, return_inverse=True)
    return groups, scipy.sparse.csr_array((weights, (place, np.arange(group.size))))


def _terms(fable: Fable) -> Iterator[Terms]:
    frame, data = fable.to_polars(), fable.mable.data
    series = find_series(frame, frame.height, data.key_data(), "forecasts")
    times = fable.interval.ordinals(frame[fable.index])
    for name in frame[MODEL].unique(maintain_order=True):
        rows = np.flatnonzero(frame[MODEL].eq_missing(name).to_numpy())
        members, place = np.unique(series[rows], return_inverse=True)
        found = _correlations(fable, name, members)
        order = np.argsort(times[rows], kind="stable")
        for at in np.split(order, np.flatnonzero(np.diff(times[rows][order])) + 1):
            own = found and Covariance(found.diagonal[place[at]], found.factor[place[at]])
            yield Terms(rows[at], own)


def _correlations(fable: Fable, model: str, series: Ints) -> Covariance | None:
    """Between these series of the fable's mable, in the errors of one model."""
    mable, data = fable.mable, fable.mable.data
    column = mable.models.get(model)
    if matches_r("hierarchy.summed_forecasts", None if column is None else column.fit.match_r):
        return Covariance.uncorrelated(np.ones(series.size))
    if column is None:
        # No fit stands behind forecasts that are sums already, so a naive one stands in.
        y = response_panel(data, mable.response_expression).take(series)
        errors = _changes(y, max(round(data.interval.period), 1))
        if np.isnan(errors).all():
            return None  # as for `as_fable`, whose draws are paths already
    else:
        fit = column.fit.take(series)
        with np.errstate(invalid="ignore"):
            y, errors = fit.y, fit.y.values - fit.fitted()
    times = data.interval.ordinals(data[data.index])[ranges(data.offsets[series], y.lengths)]
    return correlations_between(SharedPeriods.of(y.with_values(errors), times).table(errors))


def _changes(y: Panel, lag: int) -> Floats:
    """Each value less the one `lag` rows before it in its series."""
    earlier = np.arange(y.values.size) - lag
    is_inside = earlier >= y.spread(y.offsets[:-1])
    return np.where(is_inside, y.values - y.values[earlier.clip(0)], np.nan)
