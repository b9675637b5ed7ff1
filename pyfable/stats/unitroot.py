"""Unit-root tests, and how feasts and forecast turn them into numbers of differences.

Every function takes a panel and tolerates missing values, short series and constant ones. A
test that cannot be computed is NaN, and never asks for a difference.
"""

import operator
from collections.abc import Callable, Sequence

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.errors import one_of, whole_number
from pyfable.core.panel import Panel
from pyfable.stats.kernels.unitroot import kpss_statistics, phillips_perron_statistics
from pyfable.stats.series import (
    difference,
    drop_missing,
    is_constant,
    moments,
    unbroken,
)
from pyfable.stats.stl.decompose import Season, Stl
from pyfable.stats.unitroot_regressions import dickey_fuller, ocsb

# Says which series of a panel need a further difference.
Test = Callable[[Panel], Bools]

STRONG_SEASON = 0.64
# Lags of the long-run variance for n observations: urca's three rules, and forecast::ndiffs's.
LAG_RULES: dict[str, Callable[[Ints], Floats]] = {
    "short": lambda n: 4 * (n / 100) ** 0.25,
    "long": lambda n: 12 * (n / 100) ** 0.25,
    "nil": lambda n: np.zeros(n.size),
    "forecast": lambda n: 3 * np.sqrt(n) / 13,
}
# Kwiatkowski, Phillips, Schmidt and Shin (1992), table 1: without and with a trend.
KPSS_LEVELS = (0.1, 0.05, 0.025, 0.01)
_KPSS_CRITICAL = ((0.347, 0.463, 0.574, 0.739), (0.119, 0.146, 0.176, 0.216))
# MacKinnon's (1991) critical values a + b / n + c / n^2 at 1%, 5% and 10%.
_MACKINNON = (
    ((-3.4335, -5.999, -29.25), (-2.8621, -2.738, -8.36), (-2.5671, -1.438, -4.48)),
    ((-3.9638, -8.353, -47.44), (-3.4126, -4.039, -17.83), (-3.1279, -2.418, -7.58)),
)


def lag_counts(lags: str | int, n: Ints) -> Ints:
    """The long-run variance's lags for each length: by one of `LAG_RULES`, or as given."""
    if isinstance(lags, str):
        return LAG_RULES[one_of("lags", lags, LAG_RULES)](n).astype(np.int64)
    return np.full(n.size, whole_number("lags", lags, 0, 10**9))


def kpss(y: Panel, lags: str | int = "short", *, trend: bool = False) -> tuple[Floats, Floats]:
    """The KPSS statistic, and its p-value within [0.01, 0.1]. Missing values are dropped.

    >>> np.round(kpss(Panel.of([np.arange(30) ** 2])), 4).ravel()
    array([1.0477, 0.01  ])
    """
    y = drop_missing(y)
    statistic = kpss_statistics(y.values, y.offsets, lag_counts(lags, y.lengths), trend)
    return statistic, np.interp(statistic, _KPSS_CRITICAL[trend], KPSS_LEVELS)


def phillips_perron(
    y: Panel, lags: str | int = "short", *, trend: bool = False, lagged_moment: bool = False
) -> tuple[Floats, Floats, Floats]:
    """Z-tau, its p-value within [0.01, 0.1], and Z-alpha. Missing values are dropped.

    urca scales the correction by the spread of the response. tseries takes that of its lag, which
    `lagged_moment` asks for.
    """
    y = drop_missing(y)
    n = np.maximum(y.lengths - 1, 1)
    tau, alpha = phillips_perron_statistics(
        y.values, y.offsets, lag_counts(lags, n), trend, lagged_moment
    )
    critical = np.array([a + b / n + c / n / n for a, b, c in _MACKINNON[trend]])
    return tau, left_tail_p_value(tau, critical), alpha


def left_tail_p_value(statistic: Floats | float, critical: Floats) -> Floats:
    """Interpolate between rows of critical values at 1%, 5% and 10%."""
    passed = np.clip((statistic - critical[:-1]) / np.diff(critical, axis=0), 0, 1)
    return np.where(passed[1] == 1, 0.1, 0.01 + 0.04 * passed[0] + 0.05 * passed[1])


def seasonal_strength(y: Panel, period: float) -> Floats:
    """The share of the detrended variance that STL's season explains.

    NaN for a constant series, and for one of no more than two cycles.
    """
    parts = Stl((Season(period),), over_two_cycles=True).decompose(y)
    return parts.strength(parts.seasons[0])


def kpss_test(alpha: float = 0.05, lags: str | int = "short", *, trend: bool = False) -> Test:
    """feasts' test is the default. forecast's has ``lags="forecast"``."""
    return lambda y: kpss(y, lags, trend=trend)[1] < alpha


def strength_test(period: float, threshold: float = STRONG_SEASON) -> Test:
    """Both packages' test for a seasonal difference."""
    return lambda y: seasonal_strength(y, period) > threshold


def ordinary_test(name: str, alpha: float = 0.05, *, trend: bool = False) -> Test:
    """One of ``forecast::ndiffs``'s tests: "kpss", "adf" or "pp"."""
    if one_of("test", name, ("kpss", "adf", "pp")) == "kpss":
        return kpss_test(alpha, "forecast", trend=trend)
    if name == "pp":
        return lambda y: phillips_perron(y, trend=trend)[1] > alpha

    def has_unit_root(x: Floats) -> bool:
        return bool(left_tail_p_value(*dickey_fuller(x, trend)) > alpha)

    return lambda y: for_each(has_unit_root, drop_missing(y))


def seasonal_test(name: str, period: float) -> Test:
    """One of ``forecast::nsdiffs``'s tests: "seas" or "ocsb"."""
    if one_of("test", name, ("seas", "ocsb")) == "seas":
        return strength_test(period)
    return lambda y: for_each(lambda x: operator.gt(*ocsb(x, round(period))), unbroken(y))


def for_each(test: Callable[[Floats], bool], y: Panel) -> Bools:
    """Apply a test of one series to every series."""
    return np.array([test(y[i]) for i in range(len(y))], np.bool_)


def feasts_differences(
    y: Panel, test: Test, choices: Sequence[int], lag: int = 1, allowed: Bools | None = None
) -> Ints:
    """The largest choice d whose series, differenced d - 1 times, still needs a difference.

    The first choice needs no test. `allowed`, with a row per series and a column per choice,
    rules choices out; so does leaving no observation. R equivalents: ``unitroot_ndiffs`` and,
    with the period as `lag`, ``unitroot_nsdiffs``. fable gives them a series' longest run.

    >>> feasts_differences(Panel.of([np.arange(30) ** 2, np.ones(30)]), kpss_test(), (0, 1, 2))
    array([2, 0])
    """
    chosen = np.full(len(y), -1)
    before, done = y, 0
    for column in np.argsort(choices):
        order = choices[column]
        before = difference(before, lag, max(order - 1, 0) - done)
        done = max(order - 1, 0)
        possible = moments(difference(before, lag) if order else y).count > 0
        if allowed is not None:
            possible &= allowed[:, column]
        contested = possible & (chosen >= 0)
        chosen[possible & (~contested | (test(before) if contested.any() else False))] = order
    return np.where(chosen < 0, min(choices), chosen)


def forecast_differences(y: Panel, test: Test, most: int, lag: int = 1) -> Ints:
    """Difference until the test is content, the series is constant or `most` is reached.

    R equivalents: ``ndiffs``, which first applies `drop_missing`, and ``nsdiffs``.

    >>> forecast_differences(Panel.of([np.arange(30.0)]), kpss_test(lags="forecast"), 2)
    array([1])
    """
    chosen, active = np.zeros(len(y), np.int64), np.arange(len(y))
    for order in range(1, most + 1):
        needy = np.flatnonzero(~is_constant(y) & test(y))
        active = active[needy]
        chosen[active] = order
        if order == most or active.size == 0:
            break
        y = difference(y.take(needy), lag)
    return chosen
