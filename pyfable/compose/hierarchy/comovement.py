"""How the errors of different series move together, as their residuals show.

The correlations are the sample's own, without shrinkage. Nothing inverts them, and shrinking would
narrow every sum again.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyfable.compose.hierarchy.covariance import Covariance, row_products
from pyfable.core.arrays import Floats, Ints
from pyfable.core.panel import Panel

# The latest periods are compared: as many as make a table of this size, within these limits.
TABLE_SIZE, FEWEST_PERIODS, MOST_PERIODS = 5_000_000, 24, 1000
# With fewer residuals than this a series counts as partly independent, and with one as wholly so.
TRUSTED_RESIDUALS = 8


@dataclass(frozen=True, eq=False)
class SharedPeriods:
    """The periods in which a panel's series are compared."""

    # Of shape (series, periods): a row of the panel, or -1 where a series has no residual.
    rows: Ints

    @classmethod
    def of(cls, residuals: Panel, times: Ints) -> Self:
        """`times` are the rows' own. Periods that few series have would dilute the correlations."""
        rows = np.flatnonzero(np.isfinite(residuals.values))
        _, period, counts = np.unique(times[rows], return_inverse=True, return_counts=True)
        is_kept = 2 * counts >= counts.max(initial=0)
        if is_kept.sum() < FEWEST_PERIODS:
            is_kept[np.argsort(counts, kind="stable")[-FEWEST_PERIODS:]] = True
        most = np.clip(TABLE_SIZE // len(residuals), FEWEST_PERIODS, MOST_PERIODS)
        is_kept[np.flatnonzero(is_kept)[:-most]] = False
        rows, period = rows[is_kept[period]], period[is_kept[period]]
        table = np.full((len(residuals), is_kept.sum()), -1)
        table[residuals.series_at(rows), (np.cumsum(is_kept) - 1)[period]] = rows
        return cls(table)

    def table(self, values: Floats) -> Floats:
        """Values that are laid out like the panel's, as (series, periods) with NaN for gaps."""
        return np.where(self.rows >= 0, values[self.rows], np.nan)


@np.errstate(all="ignore")
def correlations_between(residuals: Floats) -> Covariance:
    """From a (series, periods) table with NaN for gaps."""
    known = np.isfinite(residuals)
    factor = np.where(known, residuals, 0)
    norms = np.sqrt(row_products(factor, factor))
    varies = (norms > 0) & np.isfinite(norms)
    trust = varies * np.clip((known.sum(axis=1) - 1) / (TRUSTED_RESIDUALS - 1), 0, 1)
    factor *= np.where(varies, np.sqrt(trust) / norms, 0)[:, None]
    if factor.shape[1] > len(factor):
        factor = np.ascontiguousarray(np.transpose(np.linalg.qr(factor.T, "r")))
    return Covariance(1 - trust, factor)


def correlated_scores(correlations: Covariance, common: Floats, own: Floats) -> Floats:
    """Standard normal draws with these correlations, from independent ones.

    `common` has a row for each column of the factor, and `own` a row for each series.
    """
    return correlations.factor @ common + np.sqrt(correlations.diagonal)[:, None] * own


def in_order_of(scores: Floats, draws: Floats) -> Floats:
    """The same draws, rearranged along the last axis to rise and fall with the scores."""
    arranged = np.empty_like(draws)
    np.put_along_axis(arranged, np.argsort(scores), np.sort(draws), axis=-1)
    return arranged
