"""Autocorrelations, cross-correlations and portmanteau tests for every series of a panel.

`lags` is the last lag, for all series or for each. Results are panels that start at lag 0, with
NaN where a series has no pair of observations so far apart. Missing values are skipped pair by
pair, as under R's ``na.pass``.
"""

import numpy as np
import scipy

from pyfable.core.arrays import Floats, Ints, offsets_from, places_within
from pyfable.core.errors import bad_call, one_of, whole_number
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.numerics.products import correlate, durbin_levinson
from pyfable.numerics.stretches import find_longest_runs
from pyfable.stats.series import cut, moments, usable_stretches

SECONDS_PER_POINT = 5e-9
SECONDS_PER_PRODUCT = 2e-10
# About a minute's work for one series.
MAX_PRODUCTS = 2e11
MAX_PARTIAL_LAGS = 100_000
NA_ACTIONS = ("contiguous", "pass", "fail")


def last_lags(lengths: Ints, wanted: int | None = None, variables: int = 1) -> Ints:
    """The last lag for series of n values: under n, and by default ``10 log10(n / variables)``."""
    default = np.floor(10 * (np.log10(np.maximum(lengths, 1)) - np.log10(variables)))
    lags = default.astype(np.int64) if wanted is None else min(wanted, 2**62)
    return np.maximum(np.minimum(lags, lengths - 1), 0)


def treat_missing(na_action: str | None, *panels: Panel) -> list[Panel]:
    """Apply one of R's ``na.action`` functions to panels that share their layout.

    By default, only the nulls before the first complete row and after the last are cut off.
    """
    action = na_action
    if na_action is not None:
        name = str(na_action).removeprefix("na.").removeprefix("na_")
        action = one_of("na_action", name, NA_ACTIONS)
    missing = np.logical_or.reduce([np.isnan(y.values) for y in panels])
    if action == "pass" or not missing.any():
        return list(panels)
    if action == "fail":
        raise bad_call(
            f"{np.count_nonzero(missing):,} of the values are missing.",
            'use the longest run with `na_action="contiguous"`, or skip them with "pass".',
        )
    complete = panels[0].with_values(np.where(missing, np.nan, 0))
    if action is None:
        starts, stops = usable_stretches(complete)
    else:
        starts, stops = find_longest_runs(complete.values, complete.offsets)
    return [cut(y.values, starts, stops) for y in panels]


def ccf(
    leading: Panel,
    lagging: Panel,
    lags: int | Ints,
    *,
    covariance: bool = False,
    demean: bool = True,
) -> Panel:
    """Correlations of ``leading[t + k]`` with ``lagging[t]``. The panels share their layout."""
    counts = np.broadcast_to(lags, len(leading)) + 1
    products = leading.lengths * np.minimum(counts, leading.lengths).astype(np.float64)
    if products.max(initial=0) > MAX_PRODUCTS:
        raise bad_call(
            f"A series' length times its number of lags can be {MAX_PRODUCTS:.0e}; "
            f"here it is {products.max():.1e}.",
            "ask for fewer lags.",
        )
    offsets = offsets_from(counts)
    out = np.empty(offsets[-1])
    options = (leading is lagging, bool(demean), not covariance)

    def correlate_chunk(start: int, stop: int) -> None:
        rows = leading.offsets[start : stop + 1]
        out_rows = offsets[start : stop + 1]
        correlate(leading.values, lagging.values, rows, *options, out, out_rows)

    seconds = leading.lengths * SECONDS_PER_POINT + products * SECONDS_PER_PRODUCT
    run_in_chunks(correlate_chunk, seconds, "Correlating")
    return Panel(out, offsets)


def acf(y: Panel, lags: int | Ints, *, covariance: bool = False, demean: bool = True) -> Panel:
    """R equivalent: ``stats::acf``.

    >>> acf(Panel.of([[1, 2, 3, 4]]), 2)[0].round(2)
    array([ 1.  ,  0.25, -0.3 ])
    """
    return ccf(y, y, lags, covariance=covariance, demean=demean)


def two_sided_ccf(x: Panel, y: Panel, lags: int | Ints, *, covariance: bool = False) -> Panel:
    """Correlations of ``x[t + k]`` with ``y[t]``, from ``k = -lags``. R: ``stats::ccf``."""
    ahead, behind = (ccf(*pair, lags, covariance=covariance) for pair in ((x, y), (y, x)))
    offsets = offsets_from(2 * ahead.lengths - 1)
    zeros = ahead.spread(offsets[:-1] + ahead.lengths - 1)
    steps = places_within(ahead.lengths)
    values = np.empty(offsets[-1])
    values[zeros - steps], values[zeros + steps] = behind.values, ahead.values
    return Panel(values, offsets)


def pacf(y: Panel, lags: int | Ints) -> Panel:
    """R equivalent: ``stats::pacf``, but with a 1 for lag 0."""
    if np.max(lags, initial=0) > MAX_PARTIAL_LAGS:
        raise bad_call(f"Partial autocorrelations go up to lag {MAX_PARTIAL_LAGS:,}.")
    return partial_from(acf(y, lags))


def partial_from(correlations: Panel) -> Panel:
    """The partial autocorrelations that these autocorrelations imply."""
    out = np.empty_like(correlations.values)

    def solve_chunk(start: int, stop: int) -> None:
        durbin_levinson(correlations.values, correlations.offsets[start : stop + 1], out)

    run_in_chunks(solve_chunk, correlations.lengths.astype(float) ** 2 * 1e-9, "Correlating")
    return correlations.with_values(out)


def portmanteau(y: Panel, lag: int, dof: int = 0, *, ljung: bool = True) -> tuple[Floats, Floats]:
    """The Ljung-Box or Box-Pierce statistic, and its p-value. R equivalent: ``Box.test``.

    Both are NaN for a series that is constant or has no more observations than lags.
    """

    lag, dof = whole_number("lag", lag), whole_number("dof", dof, 0)
    if dof >= lag:
        raise bad_call(
            f"The test has no degrees of freedom: {dof} parameters use up its {lag} lags.",
            "raise `lag`; ten lags, or two seasonal cycles, are usual.",
        )
    n = moments(y).count
    statistic, enough = np.full(len(y), np.nan), np.flatnonzero(n > lag)
    if enough.size:
        y, n = y if enough.size == len(y) else y.take(enough), n[enough, None]
        squares = acf(y, lag).values.reshape(-1, lag + 1)[:, 1:] ** 2
        weights = n * (n + 2) / (n - np.arange(1, lag + 1)) if ljung else n
        statistic[enough] = np.sum(weights * squares, axis=1)
    return statistic, scipy.special.chdtrc(lag - dof, statistic)
