"""Autocorrelations and cross-correlations of a tsibble's series."""

from __future__ import annotations

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints, ranges
from pyfable.core.errors import bad_call, listing, one_of, warn, whole_number
from pyfable.core.keys import describe_series
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.stats.correlation import acf, last_lags, pacf, treat_missing, two_sided_ccf
from pyfable.stats.series import moments
from pyfable.tidy.analysis.correlogram import LAG, OBSERVATIONS, Correlogram
from pyfable.tidy.keys import keyed
from pyfable.tidy.tsibble.gaps import require_no_gaps
from pyfable.tidy.tsibble.measured import Column, measured
from pyfable.tidy.tsibble.tsibble import Tsibble


def ACF(
    data: Tsibble,
    y: Column = None,
    *,
    lag_max: int | None = None,
    type: str = "correlation",
    na_action: str | None = None,
    demean: bool = True,
) -> Correlogram:
    """Each series' autocorrelations, from lag 1.

    Parameters
    ----------
    y
        A column, an R expression such as "log(y)", or a polars one. By default, the only
        measured column.
    lag_max
        The last lag: by default ``10 log10(n)`` for n observations, and never beyond ``n - 1``.
    type
        "correlation", "covariance" or "partial".
    na_action
        By default, and with "pass", a series with nulls gives every pair that it has observed.
        "contiguous", R's default, uses only its longest run of observations; "fail" raises.
    demean
        Whether to take products about the mean, or about zero.

    Notes
    -----
    R equivalent: ``feasts::ACF``.

    Examples
    --------
    >>> pf.datasets.a10().ACF(pf.difference("Cost"), lag_max=2)
    # A tsibble: 2 x 2 [1M]
        lag        acf
      <lag>  <float64>
         1M  -0.365138
         2M   0.005961
    """
    one_of("type", type, ("correlation", "covariance", "partial"))
    if not one_of("demean", demean, (True, False)) and type == "partial":
        raise bad_call("Partial autocorrelations are always taken about the mean.")
    (series,), lags = _prepare(data, "ACF", [y], lag_max, na_action)
    if type == "partial":
        return _table(data, "acf", type, series, pacf(series, lags), lags)
    values = acf(series, lags, covariance=type == "covariance", demean=demean)
    return _table(data, "acf", type, series, values, lags)


def PACF(
    data: Tsibble, y: Column = None, *, lag_max: int | None = None, na_action: str | None = None
) -> Correlogram:
    """Each series' partial autocorrelations; see `ACF`. R equivalent: ``feasts::PACF``.

    >>> pf.datasets.a10().PACF(lag_max=2)["pacf"].round(3).to_list()
    [0.921, 0.265]
    """
    (series,), lags = _prepare(data, "PACF", [y], lag_max, na_action)
    return _table(data, "pacf", "partial", series, pacf(series, lags), lags)


def CCF(
    data: Tsibble,
    y: Column = None,
    x: Column = None,
    *,
    lag_max: int | None = None,
    type: str = "correlation",
    na_action: str | None = None,
) -> Correlogram:
    """For each series, the correlation of ``y[t]`` with ``x[t + lag]``.

    A peak at a negative lag means that `x` leads `y`. The two can be left out if there are only
    two measured columns; the other arguments are those of `ACF`. R equivalent: ``feasts::CCF``.

    >>> table = pf.datasets.bj_sales().CCF(pf.difference("Sales"), pf.difference("Lead"))
    >>> table["lag"][table["ccf"].arg_max()]
    -3
    """
    covariance = one_of("type", type, ("correlation", "covariance")) == "covariance"
    require_tsibble(data, "CCF")
    if y is None and x is None and len(data.measured_vars) == 2:
        y, x = data.measured_vars
    if y is None or x is None:
        raise bad_call("CCF needs two columns.", f"name two of {listing(data.measured_vars)}.")
    (first, second), lags = _prepare(data, "CCF", [y, x], lag_max, na_action)
    values = two_sided_ccf(second, first, lags, covariance=covariance)
    return _table(data, "ccf", type, first, values, lags)


def require_tsibble(data: object, verb: str) -> None:
    if not isinstance(data, Tsibble):
        raise bad_call(
            f"`{verb}` takes a tsibble, not {type(data).__name__}.",
            "declare the table's index and keys with `pf.tsibble()`.",
        )


def _prepare(
    data: Tsibble, verb: str, columns: list[Column], lag_max: int | None, na_action: str | None
) -> tuple[list[Panel], Ints]:
    """The series to correlate, and each one's last lag."""
    require_tsibble(data, verb)
    require_no_gaps(data, verb)
    panels = [data.panel(measured(data, each, verb)[1]) for each in columns]
    panels = treat_missing(na_action, *panels)
    most = None if lag_max is None else whole_number("lag_max", lag_max, int(len(columns) == 1))
    return panels, last_lags(panels[0].lengths, most, len(columns))


def _table(data: Tsibble, name: str, type: str, y: Panel, values: Panel, lags: Ints) -> Correlogram:
    keys, every = data.key_data(), np.arange(data.n_keys)
    first = -lags if name == "ccf" else np.ones_like(lags)
    counts = lags - first + 1
    numbers = values.values[ranges(values.offsets[1:] - counts, counts)]
    series, undefined = np.repeat(every, counts), ~np.isfinite(numbers)
    lacking = np.union1d(series[undefined], every[counts == 0])
    if lacking.size:
        example = f" (first: {describe_series(keys, lacking[0])})" if data.key else ""
        warn(
            f"{lacking.size:,} of {data.n_keys:,} series lack correlations{example}: "
            "such a series is constant, infinite somewhere, or has too few observations."
        )
    column = pl.Series(name, np.where(undefined, np.nan, numbers), nan_to_null=True)
    frame = keyed(keys, series, pl.Series(LAG, ranges(first, counts)), column)
    # R counts rows that the correlations did not use, which narrows the bounds of white noise.
    counts_nulls = matches_r("decomposition.white_noise_bounds")
    used = data.lengths if counts_nulls else moments(y).count.astype(np.int64)
    sizes = keyed(keys, every, pl.Series(OBSERVATIONS, used))
    return Correlogram(frame, data.key, data.interval.of_lags, type, sizes).ending_with(
        data.footing
    )
