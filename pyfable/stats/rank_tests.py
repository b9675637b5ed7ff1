"""Friedman's test, and one-sided tests of correlation, with the p-values that R gives."""

import functools
import math
from typing import Literal

import numpy as np
import polars as pl
import scipy
from numpy.polynomial.polynomial import polyval

from pyfable.core.arrays import Floats

# The sample sizes up to which R counts permutations, and then uses a series for Spearman's rho.
EXACT_SPEARMAN, SERIES_SPEARMAN, EXACT_KENDALL = 9, 1290, 49
# Best and Roberts (1975), algorithm AS 89: a row per power of z², a column per power of 1 / n.
_EDGEWORTH = (
    (0.2274, 0.2531, 0.1745),
    (-0.0758, 0.1033, 0.3932),
    (0.0, -0.0879, -0.0151),
    (0.0, 0.0072, -0.0831),
    (0.0, 0.0, 0.0131),
    (0.0, 0.0, -0.00046),
)


def ranks_within_rows(table: Floats) -> Floats:
    """Ranks from 1, with tied values sharing their mean rank.

    >>> ranks_within_rows(np.array([[5.0, 1, 5]]))
    array([[2.5, 1. , 2.5]])
    """
    cells = pl.DataFrame({"x": table.ravel(), "row": np.arange(table.size) // table.shape[1]})
    return cells.select(pl.col("x").rank().over("row")).to_numpy().reshape(table.shape)


def friedman_p_value(ranks: Floats) -> float:
    """Of the hypothesis that no column tends to rank higher; corrected for ties.

    R equivalent: ``stats::friedman.test``, which has no answer if every row is all ties.
    """

    freedom = ranks.shape[1] - 1
    centred = ranks - (freedom + 2) / 2
    spread = np.sum(centred**2)
    if spread == 0:
        return 1.0
    return float(scipy.special.chdtrc(freedom, freedom * np.sum(centred.sum(axis=0) ** 2) / spread))


def positive_correlation(x: Floats, y: Floats, method: str) -> tuple[float, float]:
    """The "pearson", "spearman" or "kendall" correlation of three or more pairs, and its p-value.

    R equivalent: ``cor.test(x, y, method = method, alternative = "greater")``.
    """

    n = x.size
    tied = np.unique(x).size < n or np.unique(y).size < n
    if method == "kendall":
        way: Literal["asymptotic", "exact"]
        way = "asymptotic" if tied or n > EXACT_KENDALL else "exact"
        tau, p_value = scipy.stats.kendalltau(x, y, method=way, alternative="greater")
        return float(tau), float(p_value)
    if method == "spearman":
        x, y = ranks_within_rows(np.array([x, y]))
    r = float(np.corrcoef(x / np.abs(x).max(), y / np.abs(y).max())[0, 1])
    if method == "spearman" and not tied and n <= SERIES_SPEARMAN:
        return r, _spearman_tail(round(np.sum((x - y) ** 2)), n)
    t = math.copysign(math.inf, r) if abs(r) == 1 else r * math.sqrt((n - 2) / (1 - r * r))
    return r, float(scipy.special.stdtr(n - 2, -t))


def _spearman_tail(distance: int, n: int) -> float:
    """The chance that the squared differences of unrelated ranks sum to at most `distance`."""
    if n <= EXACT_SPEARMAN:
        return float(_permutations_by_distance(n)[: distance + 1].sum() / math.factorial(n))
    # Distances are even, so adding 1 is the correction for continuity.
    z = (6 * (distance + 1) / (n**3 - n) - 1) * math.sqrt(n - 1)
    correction = z / n * polyval(1 / n, polyval(z * z, _EDGEWORTH)) * math.exp(-z * z / 2)
    return float(np.clip(math.erfc(-z / math.sqrt(2)) / 2 - correction, 0, 1))


@functools.cache
def _permutations_by_distance(n: int) -> Floats:
    """Counted by placing one rank after another, with a row for each set of places taken."""
    counts = np.zeros((2**n, (n**3 - n) // 3 + 1))
    counts[0, 0] = 1
    for taken in range(2**n):
        for place in range(n):
            if not taken >> place & 1:
                counts[taken | 1 << place] += np.roll(
                    counts[taken], (place - taken.bit_count()) ** 2
                )
    return counts[-1]
