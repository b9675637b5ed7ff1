"""Small tools for vectors: lags, dummies, clipping, trimming and outliers."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.containers import Record
from pyfable.classic.series import MOST_VALUES, Series, Ts, as_observed, as_ts, has_times
from pyfable.classic.tsutils.cycles import LAST_DIGITS
from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import bad_call, finite_number, warn, whole_number
from pyfable.core.options import matches_r

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _require_room(rows: int, columns: int) -> None:
    if rows * columns > MOST_VALUES:
        raise bad_call(f"{rows:,} rows of {columns:,} columns are over {MOST_VALUES:,} values.")


def lagmatrix(x: Series, lag: ArrayLike) -> Floats:
    """A column for each lag of `x`, padded with NaN. Negative lags lead.

    R equivalent: ``tsutils::lagmatrix``.

    >>> lagmatrix([1, 2, 3], [0, 1, -1])
    array([[ 1., nan,  2.],
           [ 2.,  1.,  3.],
           [ 3.,  2., nan]])
    """
    values, given = as_ts(x).values, np.ravel(lag).tolist()
    if not given:
        raise bad_call("`lag` needs at least one lag.")
    _require_room(values.size, len(given))
    lags = [whole_number("lag", one, -MOST_VALUES, MOST_VALUES) for one in given]
    sources = np.arange(values.size)[:, None] - lags
    inside = (sources >= 0) & (sources < values.size)
    return np.where(inside, values.take(sources, mode="clip"), np.nan)


@checks_switches
def seasdummy(
    n: int, m: float | None = None, y: "Series | None" = None, type: str = "bin", full: bool = False
) -> Floats:
    """Make `n` rows of seasonal regressors.

    Parameters
    ----------
    m
        The seasonal period. One that is not whole gives a single cosine and sine.
    y
        A series, which supplies the season of the first row, and the period unless `m` is given.
    type
        "bin" for a 0 or 1 per season; "trg" for the cosine and the sine of each harmonic.
    full
        Keep the last column, which a model with an intercept does not need.

    Notes
    -----
    R equivalent: ``tsutils::seasdummy``. Every row is in step with the calendar, which in R holds
    only for a series that starts in its first season.

    Examples
    --------
    >>> seasdummy(4, 3)
    array([[1., 0.],
           [0., 1.],
           [0., 0.],
           [1., 0.]])
    """
    n = whole_number("n", n, most=MOST_VALUES)
    binary = match_arg("type", type, ("bin", "trg")) == "bin"
    x = Ts([0.0]) if y is None else as_ts(y, multiple=True)
    period = finite_number("m", x.frequency if m is None else m)
    if period <= 1:
        raise bad_call(
            f"Seasonal dummies need a period above 1, not {period:g}.",
            "give `m`, or a seasonal series as `y`.",
        )
    _require_room(n, 2 if period % 1 else int(period))
    times, first = np.arange(1, n + 1), int(x.seasons[0])
    if period % 1:
        if binary:
            warn(f"A period of {period:g} has no whole seasons, so the dummies are trigonometric.")
        phase = 0 if isinstance(x.start, tuple) else x.first % 1
        return _waves(times[:, None] / period + phase)

    count = int(period)
    if binary:
        rows = (
            _rows_as_in_r(n, first)
            if matches_r("tsutils.seasdummy_phase")
            else first + np.arange(n)
        )
        dummies = (rows[:, None] % count == np.arange(count)).astype(np.float64)
    else:
        harmonics = np.arange(1, count // 2 + 1)
        # R moves every harmonic by the phase of the first.
        shift = first if matches_r("tsutils.seasdummy_phase") else first * harmonics
        dummies = _waves((np.outer(times, harmonics) + shift) % count / count)
        dummies = np.pad(dummies, ((0, 0), (0, count % 2)))
    return dummies if full else dummies[:, :-1]


def _waves(turns: Floats) -> Floats:
    angles = 2 * np.pi * turns
    return np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(turns), -1)


def _rows_as_in_r(n: int, first: int) -> Ints:
    """R rotates `n` rows that start at the first season; those before `n` it counts down to."""
    if first < n:
        return np.roll(np.arange(n), -first)
    return np.concatenate([np.arange(first, n - 2, -1), np.arange(first)])[:n]


def wins(x: Series, p: float = 0.05) -> Ts | Floats:
    """Winsorise: pull the `p` lowest and highest values in to the next ones.

    A `p` below 1 is a share of the observed values, rounded up. Missing values stay missing.

    R equivalent: ``tsutils::wins``.

    >>> wins([9, 1, 5, 3, 100], 1)
    array([9., 3., 5., 3., 9.])
    """
    series = as_ts(x, multiple=True)
    clipped = winsorised(series.values.reshape(-1, 1), p).reshape(series.shape)
    return series.like(clipped, series.names) if has_times(x, series) else clipped


def winsorised(table: Floats, p: float, name: str = "p") -> Floats:
    """`wins` of each column."""
    if finite_number(name, p) < 0 or (p > 1 and p % 1):
        raise bad_call(f"`{name}` must be a share from 0 to 1, or a whole number, not {p!r}.")
    observed = np.count_nonzero(~np.isnan(table), axis=0)
    wanted = np.ceil(observed * p) if p < 1 else p
    clipped = np.clip((observed - 1) // 2, 0, wanted).astype(np.int64)
    limits = np.take_along_axis(np.sort(table, 0), np.array([clipped, observed - 1 - clipped]), 0)
    return np.clip(table, limits[0], limits[1])


@checks_switches
def geomean(x: Series, na_rm: bool = False) -> float:
    """The geometric mean of all the values. R equivalent: ``tsutils::geomean``.

    >>> round(geomean([1, 2, 32]), 6)
    4.0
    """
    values = as_observed(x, multiple=True).values
    observed = values[~np.isnan(values)]
    if observed.min() < 0:
        raise bad_call(f"A geometric mean needs values of 0 or more, not {observed.min():g}.")
    if not na_rm and observed.size < values.size:
        warn("The geometric mean is NaN because a value is missing; `na_rm=True` skips those.")
        return np.nan
    return float(np.exp(np.log(observed).mean())) if observed.all() else 0.0


@checks_switches
def leadtrail(x: Series, rm: str = "zeros", lead: bool = True, trail: bool = True) -> Ts | Floats:
    """Trim the "zeros" or the missing values ("na") from the start and the end.

    A series keeps its times. R equivalent: ``tsutils::leadtrail``.

    >>> leadtrail([0, 0, 1, 0, 2, 0])
    array([1., 0., 2.])
    """
    series = as_ts(x)
    zeros = match_arg("rm", rm, ("zeros", "na")) == "zeros"
    kept = np.flatnonzero(series.values != 0 if zeros else ~np.isnan(series.values))
    first, stop = (int(kept[0]), int(kept[-1]) + 1) if kept.size else (len(series), 0)
    span = slice(first if lead else None, stop if trail else None)
    return series[span] if has_times(x, series) else series.values[span]


@dataclass(frozen=True, eq=False, repr=False)
class ResidualOutliers(Record):
    """The result of `residout`.

    `location` counts from zero. It and `outliers` are None if there are none. `outliers` and
    `residuals` are in standard deviations.
    """

    location: Ints | None
    outliers: Floats | None
    residuals: Ts | Floats
    figure: "Figure | None" = field(default=None, repr=False)


@checks_switches
def residout(resid: Series, t: float = 2, outplot: bool = True) -> ResidualOutliers:
    """Find the residuals that are `t` or more standard deviations from zero, and chart them.

    R equivalent: ``tsutils::residout``.

    >>> residout([1, -1, 0, 9, 1, -2, 0], outplot=False).location
    array([3])
    """
    series, limit = as_observed(resid), finite_number("t", t)
    if limit <= 0:
        raise bad_call(f"`t` must be a positive number of standard deviations, not {t!r}.")
    observed = series.values[~np.isnan(series.values)]
    size = np.abs(observed).max()
    if np.ptp(observed) <= LAST_DIGITS * size:
        raise bad_call("The residuals are all the same, so they have no standard deviation.")
    standard = series.values / size / np.std(observed / size, ddof=1)
    found = np.flatnonzero(np.abs(standard) >= limit)
    return ResidualOutliers(
        found if found.size else None,
        standard[found] if found.size else None,
        series.like(standard) if has_times(resid, series) else standard,
        plots.plot_control_chart(standard, limit) if outplot else None,
    )
