"""Autocorrelations, cross-correlations and portmanteau tests for every series of a panel.

`lags` is the last lag, for all series or for each. Results are panels that start at lag 0, with
NaN where a series has no pair of observations so far apart. Missing values are skipped pair by
pair, as under R's ``na.pass``.
"""

import numpy as np

from pyfable.core.arrays import Floats, Ints, offsets_from
from pyfable.core.errors import bad_call
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.kernels.correlation import correlate, durbin_levinson
from pyfable.stats.series import moments

SECONDS_PER_POINT = 5e-9
SECONDS_PER_PRODUCT = 2e-10
# About a minute's work for one series.
MAX_PRODUCTS = 2e11
MAX_PARTIAL_LAGS = 100_000


def default_lags(lengths: Ints, variables: int = 1) -> Ints:
    """R's ``10 log10(n / variables)``, and less than n."""
    wanted = np.floor(10 * (np.log10(np.maximum(lengths, 1)) - np.log10(variables)))
    return np.maximum(np.minimum(wanted.astype(np.int64), lengths - 1), 0)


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
        rows, out_rows = leading.offsets[start : stop + 1], offsets[start : stop + 1]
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

    run_in_chunks(solve_chunk, correlations.lengths**2 * 1e-9, "Correlating")
    return correlations.with_values(out)


def portmanteau(y: Panel, lag: int, dof: int = 0, *, ljung: bool = True) -> tuple[Floats, Floats]:
    """The Ljung-Box or Box-Pierce statistic, and its p-value. R equivalent: ``Box.test``.

    Both are NaN for a series that is constant or has no more observations than lags.
    """
    from scipy.special import chdtrc

    n = moments(y).count
    statistic, enough = np.full(len(y), np.nan), np.flatnonzero(n > lag)
    if enough.size:
        y, n = y if enough.size == len(y) else y.take(enough), n[enough, None]
        squares = acf(y, lag).values.reshape(-1, lag + 1)[:, 1:] ** 2
        weights = n * (n + 2) / (n - np.arange(1, lag + 1)) if ljung else n
        statistic[enough] = np.sum(weights * squares, axis=1)
    return statistic, chdtrc(lag - dof, statistic)
