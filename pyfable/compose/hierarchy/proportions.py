"""Reconciling by proportions: one level's forecasts are shared among the series beneath it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self, get_args

import numpy as np

from pyfable.compose.hierarchy.methods import NEGLIGIBLE, Evidence, Reconciler, Reconciliation
from pyfable.compose.hierarchy.structure import Hierarchy
from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import bad_call, one_of, require_columns
from pyfable.core.state import record

Proportions = Literal["forecast_proportions", "average_proportions", "proportion_averages"]


def top_down(model: str, method: Proportions = "forecast_proportions") -> Reconciliation:
    """Reconcile by sharing out the forecast of the total.

    Parameters
    ----------
    method
        "forecast_proportions" divides each series among those next beneath it, in proportion to
        their own forecasts, and needs nested keys. "average_proportions" gives each bottom series
        its mean share of the total, and "proportion_averages" its share of the whole history.

    Notes
    -----
    R equivalent: ``fabletools::top_down``. See `Mable.reconcile`.

    Examples
    --------
    >>> top_down("ets")
    top_down("ets", method="forecast_proportions")
    """
    return TopDown(model, one_of("method", method, get_args(Proportions)))


def middle_out(model: str, split: int | str = 1) -> Reconciliation:
    """Reconcile by keeping the forecasts of a middle level.

    They are added up for the levels above, and shared out below by forecast proportions.

    Parameters
    ----------
    split
        The middle level: the name of its key, or its depth. In "State / Region", 1 is "State".

    Notes
    -----
    R equivalent: ``fabletools::middle_out``. The keys must be nested. See `Mable.reconcile`.

    Examples
    --------
    >>> middle_out("ets", "State")
    middle_out("ets", split="State")
    """
    if isinstance(split, bool) or not isinstance(split, int | str):
        raise bad_call(f"`split` is the name of a key or its depth, such as 1, not {split!r}.")
    return MiddleOut(model, split)


@record("reconciled.top_down")
class TopDown(Reconciliation):
    method: Proportions

    def __repr__(self) -> str:
        return f'top_down("{self.model}", method="{self.method}")'

    def check(self, hierarchy: Hierarchy) -> None:
        if hierarchy.top is None:
            raise bad_call(f"{self} needs a series that is the total of all the others.")
        if self.method == "forecast_proportions":
            _require_nested(self, hierarchy, 'use method="proportion_averages", or `pf.min_trace`.')

    def reconciler(self, evidence: Evidence) -> Reconciler:
        hierarchy, means = evidence.hierarchy, evidence.forecast.mu
        sources = np.full(len(hierarchy), hierarchy.top)
        if self.method == "forecast_proportions":
            shares = _forecast_shares(hierarchy, means, sources)
        else:
            shares = np.broadcast_to(self._past_shares(evidence)[:, None], means.shape)
        return _sharing_out(evidence, sources, shares)

    def _past_shares(self, evidence: Evidence) -> Floats:
        hierarchy, history = evidence.hierarchy, evidence.history()
        parts = history[hierarchy.bottom]
        if self.method == "average_proportions":
            with np.errstate(divide="ignore", invalid="ignore"):
                parts /= history[hierarchy.top]
        known = np.isfinite(parts)
        means = np.sum(parts, axis=1, where=known) / np.maximum(known.sum(axis=1), 1)
        if not means.sum():
            means = np.ones_like(means)
        return hierarchy.summing @ (means / means.sum())


@record("reconciled.middle_out")
class MiddleOut(Reconciliation):
    split: int | str  # a depth, once the keys are known

    def __repr__(self) -> str:
        split = f'"{self.split}"' if isinstance(self.split, str) else self.split
        return f'middle_out("{self.model}", split={split})'

    def with_keys(self, keys: Sequence[str]) -> Self:
        if isinstance(self.split, str):
            require_columns([self.split], keys, "hierarchy's keys")
            return replace(self, split=keys.index(self.split) + 1)
        if not 1 <= self.split <= len(keys):
            raise bad_call(
                f"{self} names no level: the hierarchy has {len(keys)} beneath its total.",
                f"give `split` as one of {', '.join(map(repr, keys))}.",
            )
        return self

    def check(self, hierarchy: Hierarchy) -> None:
        _require_nested(self, hierarchy, "use `pf.min_trace`.")

    def reconciler(self, evidence: Evidence) -> Reconciler:
        hierarchy = evidence.hierarchy
        sources = self._sources(hierarchy)
        shares = _forecast_shares(hierarchy, evidence.forecast.mu, sources)
        return _sharing_out(evidence, sources, shares)

    def _sources(self, hierarchy: Hierarchy) -> Ints:
        sources, parents = np.full(len(hierarchy), -1), hierarchy.parents
        sources[hierarchy.bottom] = hierarchy.bottom  # for a branch that stops above the middle
        for level, depth in reversed(list(enumerate(hierarchy.depths))):
            if depth >= int(self.split):
                own = np.flatnonzero(hierarchy.level == level)
                inherited = np.where(parents[own] >= 0, sources[parents[own]], -1)
                sources[own] = np.where(inherited >= 0, inherited, own)
        return sources


def _require_nested(method: Reconciliation, hierarchy: Hierarchy, hint: str) -> None:
    if not hierarchy.is_nested:
        raise bad_call(
            f'{method} needs nested keys, as in "State / Region", but these are crossed.', hint
        )


def _forecast_shares(hierarchy: Hierarchy, means: Floats, sources: Ints) -> Floats:
    """Each series' share of its source. Siblings whose forecasts add up to zero share equally."""
    parents = hierarchy.parents
    children = np.flatnonzero((sources >= 0) & (sources != np.arange(sources.size)))
    totals, counts = np.zeros_like(means), np.bincount(parents[children])
    np.add.at(totals, parents[children], means[children])
    shares = np.ones_like(means)
    for level in reversed(range(len(hierarchy.levels))):
        own = children[hierarchy.level[children] == level]
        above = parents[own]
        within = np.repeat(1 / counts[above, None], means.shape[1], axis=1)
        np.divide(means[own], totals[above], out=within, where=totals[above] != 0)
        shares[own] = shares[above] * within
    return shares


def _sharing_out(evidence: Evidence, sources: Ints, shares: Floats) -> Reconciler:
    """Each series gets its share of its source's forecast. One whose source is -1 is a sum."""
    hierarchy, failed = evidence.hierarchy, evidence.failed[sources, None]
    above = sources < 0
    weights = hierarchy.sizes.astype(np.float64)
    weights[sources[~above]] *= NEGLIGIBLE

    def of_sources(base: Floats) -> Floats:
        """A source that has no model is the sum of its bottom series."""
        if failed.any():
            return np.where(failed, hierarchy.add_up(base)[sources], base[sources])
        return base[sources]

    def with_sums(values: Floats) -> Floats:
        if above.any():
            values[above] = hierarchy.add_up(values)[above]
        return values

    def with_summed_variances(variances: Floats) -> Floats:
        """Sources are independent, and each bottom series carries a part of its source's."""
        if above.any():
            parts = variances[sources] / hierarchy.sizes[sources, None]
            variances[above] = hierarchy.add_up(parts)[above]
        return variances

    def share_out(steps: int | Ints, base: Floats) -> Floats:
        return with_sums(shares[:, np.ravel(steps)] * of_sources(base))

    def shared_variances(base: Floats) -> Floats:
        return with_summed_variances(shares**2 * of_sources(base))

    if evidence.certain_weights:
        return Reconciler(share_out, shared_variances, weights=weights)

    def errors(steps: int | Ints, base: Floats) -> Floats:
        """Bottom series keep their own, and share what the source's error has beyond them."""
        sums = hierarchy.add_up(base)
        return with_sums(sums + shares[:, np.ravel(steps)] * (of_sources(base) - sums[sources]))

    def independent_variances(base: Floats) -> Floats:
        sums = hierarchy.add_up(base)
        variances = sums * (1 - 2 * shares) + shares**2 * (base[sources] + sums[sources])
        only_summed = failed | np.isin(sources, hierarchy.bottom)[:, None]
        return with_summed_variances(np.where(only_summed, sums, np.maximum(variances, 0)))

    return Reconciler(share_out, independent_variances, weights=weights, apply_to_errors=errors)
