"""Tests for a unit root, and for stationarity."""

import numpy as np

from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.calls import name_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.stats.diagnostics import Htest
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.stats.series import is_constant
from pyfable.stats.unitroot import KPSS_LEVELS, kpss, lag_counts, phillips_perron
from pyfable.stats.unitroot_regressions import (
    FULLER_LEVELS,
    FULLER_RHO,
    FULLER_TAU,
    dickey_fuller_ratio,
    fuller_probability,
)

ALTERNATIVES = ("stationary", "explosive")
TRUNCATION = "Truncation lag parameter"


def adf_test(x: Series, alternative: str = "stationary", k: int | None = None) -> Htest:
    """The augmented Dickey-Fuller test. A small p-value speaks against a unit root.

    Each change is regressed on a constant, a trend, the level before it and `k` earlier changes.

    Parameters
    ----------
    x
        A series without missing values.
    alternative
        "stationary" or "explosive".
    k
        By default the cube root of the number of changes, rounded down.

    Notes
    -----
    R equivalent: ``tseries::adf.test``. The p-value is read from a table that runs from 0.01 to
    0.99, with a warning beyond its ends.

    Examples
    --------
    >>> test = adf_test(pf.datasets.bj_sales()["Sales"])
    >>> round(test.statistic, 4), test.parameter, round(test.p_value, 4)
    (-2.1109, 5, 0.5302)
    """
    y = _testable(x)
    alternative = match_arg("alternative", alternative, ALTERNATIVES)
    lags = int((len(y) - 1) ** (1 / 3)) if k is None else whole_number("k", k, 0)
    _require_length(y, 2 * lags + 5, "give it more data, or lower `k`." if lags else None)
    statistic = _computed(dickey_fuller_ratio(y.values, lags, trend=True))
    return Htest(
        statistic,
        lags,
        _p_value(statistic, FULLER_TAU, len(y) - 1, alternative),
        "Augmented Dickey-Fuller Test",
        name_of(x, "x"),
        "Dickey-Fuller",
        parameter_name="Lag order",
        alternative=alternative,
    )


@checks_switches
def pp_test(
    x: Series, alternative: str = "stationary", type: str = "Z(alpha)", lshort: bool = True
) -> Htest:
    """The Phillips-Perron test. A small p-value speaks against a unit root.

    Each value is regressed on a constant, a trend and the value before it, and the statistic is
    corrected for the residuals' autocorrelation.

    Parameters
    ----------
    x
        A series without missing values.
    alternative
        "stationary" or "explosive".
    type
        "Z(alpha)" tests the coefficient, and "Z(t_alpha)" its t-ratio.
    lshort
        Whether the long-run variance has ``4 (n / 100)^0.25`` lags, or three times as many.

    Notes
    -----
    R equivalent: ``tseries::pp.test``. The p-value is read as in `adf_test`.

    Examples
    --------
    >>> test = pp_test(pf.datasets.bj_sales()["Sales"])
    >>> round(test.statistic, 4), round(test.p_value, 4)
    (-3.9558, 0.8878)
    """
    y = _testable(x)
    alternative = match_arg("alternative", alternative, ALTERNATIVES)
    type = match_arg("type", type, ("Z(alpha)", "Z(t_alpha)"))
    _require_length(y, 5)
    lags = _truncation(len(y) - 1, lshort)
    (tau,), _, (rho,) = phillips_perron(y.panel(), lags, trend=True, lagged_moment=True)
    statistic, table = (rho, FULLER_RHO) if type == "Z(alpha)" else (tau, FULLER_TAU)
    return Htest(
        _computed(statistic),
        lags,
        _p_value(statistic, table, len(y) - 1, alternative),
        "Phillips-Perron Unit Root Test",
        name_of(x, "x"),
        f"Dickey-Fuller {type}",
        parameter_name=TRUNCATION,
        alternative=alternative,
    )


@checks_switches
def kpss_test(x: Series, null: str = "Level", lshort: bool = True) -> Htest:
    """The KPSS test. A small p-value speaks against stationarity.

    Parameters
    ----------
    x
        A series without missing values.
    null
        Whether the series is taken to be stationary about a "Level" or a "Trend".
    lshort
        As for `pp_test`.

    Notes
    -----
    R equivalent: ``tseries::kpss.test``. The p-value is read from a table that runs from 0.01 to
    0.1, with a warning beyond its ends.

    Examples
    --------
    >>> test = kpss_test(pf.datasets.bj_sales()["Sales"][:40], null="Trend")
    >>> round(test.statistic, 4), round(test.p_value, 4)
    (0.1544, 0.043)
    """
    y, null = _testable(x), match_arg("null", null, ("Level", "Trend"))
    _require_length(y, 3)
    lags = _truncation(len(y), lshort)
    (statistic,), (p_value,) = kpss(y.panel(), lags, trend=null == "Trend")
    _warn_at_ends(p_value, min(KPSS_LEVELS), max(KPSS_LEVELS))
    return Htest(
        _computed(statistic),
        lags,
        float(p_value),
        f"KPSS Test for {null} Stationarity",
        name_of(x, "x"),
        f"KPSS {null}",
        parameter_name=TRUNCATION,
    )


def _testable(x: Series) -> Ts:
    y = as_observed(x)
    if y.n_observed < len(y):
        raise bad_call(
            f"The test needs a complete series, but position {np.isnan(y.values).argmax()} "
            "is missing.",
            "cut missing ends off with `window()`, and fill gaps with `na_interp()`.",
        )
    if len(y) > 1 and is_constant(y.panel())[0]:
        raise bad_call("A constant series cannot be tested.")
    return y


def _require_length(y: Ts, least: int, hint: str | None = None) -> None:
    if len(y) < least:
        raise bad_call(f"The test needs at least {least} observations, not {len(y)}.", hint)


def _truncation(n: int, short: bool) -> int:
    return int(lag_counts("short" if short else "long", np.array([n]))[0])


def _computed(statistic: float) -> float:
    if np.isnan(statistic):
        raise bad_call(
            "The test's regression is singular or fits exactly, as it does for a straight line "
            "or a repeating pattern."
        )
    return float(statistic)


def _p_value(statistic: float, table: Floats, n: int, alternative: str) -> float:
    below = fuller_probability(statistic, table, n)
    p_value = below if alternative == "stationary" else 1 - below
    _warn_at_ends(p_value, FULLER_LEVELS[0], FULLER_LEVELS[-1])
    return p_value


def _warn_at_ends(p_value: float, least: float, most: float) -> None:
    for end, side in ((least, "smaller"), (most, "greater")):
        if np.isclose(p_value, end, rtol=1e-12, atol=0):
            warn(f"The p-value is {side} than the printed {end:g}, where the test's table ends.")
