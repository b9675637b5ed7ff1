"""Tests on residuals: whether they are white noise, and whether one set is smaller."""

import textwrap
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.calls import name_of
from pyfable.classic.containers import Named, Record
from pyfable.classic.forecasting.multiple_stl import na_interp
from pyfable.classic.forecasts import Forecast
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.errors import bad_call, finite_number, warn, whole_number
from pyfable.core.options import matches_r
from pyfable.core.printing.coefficient_table import format_p_values
from pyfable.core.printing.rformat import format_number, format_numbers
from pyfable.stats.correlation import acf, portmanteau
from pyfable.stats.series import is_constant

RESULTS_WIDTH = 71


@dataclass(frozen=True, eq=False, repr=False)
class Htest(Record):
    """A test's result; by default a chi-squared one. R equivalent: class ``htest``."""

    statistic: float
    parameter: int | Named
    p_value: float
    method: str
    data_name: str
    statistic_name: str = "X-squared"
    footnote: str = ""
    parameter_name: str = "df"
    alternative: str | None = None

    def __repr__(self) -> str:
        (p_value,) = format_p_values([self.p_value], 4)
        named = self.parameter
        if not isinstance(named, Named):
            named = Named({self.parameter_name: named})
        parameters = zip(named, format_numbers(named.values(), 5), strict=True)
        results = [
            f"{self.statistic_name} = {format_number(self.statistic, 5)}",
            *(f"{name} = {value}" for name, value in parameters),
            f"p-value {p_value}" if p_value.startswith("<") else f"p-value = {p_value}",
        ]
        wrapped = textwrap.fill(", ".join(results), RESULTS_WIDTH, break_on_hyphens=False)
        return (
            f"\n\t{self.method}\n\ndata:  {self.data_name}\n{wrapped}\n"
            + (f"alternative hypothesis: {self.alternative}\n" if self.alternative else "")
            + (self.footnote and f"\n{self.footnote}\n")
        )


@dataclass(frozen=True, eq=False, repr=False)
class DieboldMariano(Htest):
    """The result of `dm_test`."""

    varestimator: str = "acf"


def Box_test(x: Series, lag: int = 1, type: str = "Box-Pierce", fitdf: int = 0) -> Htest:
    """Test that the first `lag` autocorrelations are zero.

    `type` is "Box-Pierce" or "Ljung-Box". `fitdf` is the number of parameters fitted, if `x` holds
    residuals. Missing values are skipped. R equivalent: ``stats::Box.test``.

    >>> round(Box_test([3, 1, 4, 1, 5, 9, 2, 6], lag=2, type="Ljung").p_value, 4)
    0.8281
    """
    ljung = match_arg("type", type, ("Box-Pierce", "Ljung-Box")) == "Ljung-Box"
    lag, fitdf = whole_number("lag", lag), whole_number("fitdf", fitdf, 0)
    (statistic,), (p_value,) = portmanteau(as_observed(x).panel(), lag, fitdf, ljung=ljung)
    if np.isnan(statistic):
        raise bad_call(
            f"The series has no autocorrelation at some lag up to {lag}.",
            "it must vary, and have more observations than lags.",
        )
    method = "Box-Ljung test" if ljung else "Box-Pierce test"
    return Htest(float(statistic), lag - fitdf, float(p_value), method, name_of(x, "x"))


@checks_switches
def checkresiduals(
    object: Any, lag: int | None = None, test: str | bool | None = None, plot: bool = True
) -> Htest | None:
    """Plot a model's residuals with their ACF and histogram, and test them for autocorrelation.

    Parameters
    ----------
    object
        A fitted model, a forecast, or the residuals themselves.
    lag
        By default two cycles, or 10 without a season, but no more than a fifth of the series.
    test
        "LB" for Ljung-Box, "BG" for Breusch-Godfrey (the default for a regression), or False.
    plot
        Whether to draw a new figure.

    Notes
    -----
    R equivalent: ``forecast::checkresiduals``. The test is returned, and prints as it does in R.

    Examples
    --------
    >>> from pyfable.classic import diff
    >>> round(checkresiduals(diff(pf.datasets.bj_sales()["Sales"]), plot=False).statistic, 2)
    54.17
    """
    errors = as_observed(getattr(object, "residuals", object))
    model = object.model if isinstance(object, Forecast) else object
    method = getattr(object, "method", None)
    title = f"Residuals from {method}" if isinstance(method, str) else "Residuals"
    if test is None:
        test = "BG" if hasattr(object, "design") else "LB"
    result = None if test is False else _test(errors, model, lag, test, title)
    if plot:
        plots.tsdisplay(errors, "histogram", main=title)
    return result


def _test(errors: Ts, model: Any, lag: int | None, test: Any, title: str) -> Htest:
    design: Any = getattr(model, "design", None)
    name = match_arg("test", test, ("LB", "BG"))
    fitted = int(sum(getattr(model, "arma", ())[:4]))
    if name == "BG":
        if design is None:
            raise bad_call("The Breusch-Godfrey test is for a regression.", 'use `test="LB"`.')
        fitted = int(np.linalg.matrix_rank(design))
    if lag is None:
        usual = 2 * errors.frequency if errors.frequency > 1 else 10
        lag = max(int(min(usual, round(len(errors) / 5))), fitted + 3)
    observed = np.flatnonzero(~np.isnan(errors.values))
    if name == "BG":
        return _breusch_godfrey(errors.values[observed], design, whole_number("lag", lag), title)
    filled = na_interp(errors[observed[0] : observed[-1] + 1], linear=True)
    return replace(
        Box_test(filled, lag, "Ljung-Box", fitted),
        method="Ljung-Box test",
        data_name=title,
        statistic_name="Q*",
        footnote=f"Model df: {fitted}.   Total lags used: {lag}",
    )


def _breusch_godfrey(errors: np.ndarray, design: np.ndarray, lags: int, title: str) -> Htest:
    """n times the share of the residuals that the predictors and earlier residuals explain."""
    if lags + design.shape[1] >= errors.size or not errors.any():
        raise bad_call(f"There are too few residuals for a test of {lags} lags.", "lower `lag`.")
    earlier = np.lib.stride_tricks.sliding_window_view(np.append(np.zeros(lags), errors), lags)[:-1]
    predictors = np.column_stack([design, earlier])
    predictors = predictors / np.maximum(np.abs(predictors).max(axis=0), np.finfo(float).tiny)
    explained = predictors @ np.linalg.lstsq(predictors, errors)[0]
    statistic = float(errors.size * (explained @ explained) / (errors @ errors))
    method = f"Breusch-Godfrey test for serial correlation of order up to {lags}"
    return Htest(
        statistic, lags, float(scipy.special.chdtrc(lags, statistic)), method, title, "LM test"
    )


def dm_test(
    e1: Series,
    e2: Series,
    alternative: str = "two.sided",
    h: int = 1,
    power: float = 2,
    varestimator: str = "acf",
) -> DieboldMariano:
    """Diebold and Mariano's test that two methods forecast equally well.

    The mean of ``|e1|^power - |e2|^power`` is compared with its standard error, with Harvey,
    Leybourne and Newbold's correction for small samples.

    Parameters
    ----------
    e1, e2
        The methods' errors, paired by position. Only their ends may be missing.
    alternative
        "two.sided"; "less", that the first method's loss is lower; or "greater".
    h
        The errors' horizon. Autocovariances up to lag ``h - 1`` enter the standard error.
    varestimator
        "acf" weighs those equally. "bartlett" tapers them, which keeps the variance positive.

    Notes
    -----
    R equivalent: ``forecast::dm.test``.

    Examples
    --------
    >>> test = dm_test([3, -1, 4, -1, 5, -9, 2, 6], [2, -1, 1, 2, 3, -4, 1, 2])
    >>> round(test.statistic, 4), round(test.p_value, 4)
    (2.0846, 0.0756)
    """
    alternative = match_arg("alternative", alternative, ("two.sided", "less", "greater"))
    varestimator = match_arg("varestimator", varestimator, ("acf", "bartlett"))
    first, second = as_observed(e1), as_observed(e2)
    gaps = _loss_differences(first, second, power)
    counts_missing = len(gaps) < len(first) and matches_r("forecast.missing_errors")
    n = len(first if counts_missing else gaps)
    h = whole_number("h", h, 1, len(gaps) - 1)
    covariances = acf(gaps.panel(), h - 1, covariance=True)[0]
    weights = 1 - np.arange(1, h) / h if varestimator == "bartlett" else 1
    variance = covariances[0] + 2 * np.sum(weights * covariances[1:])
    if variance <= 0:
        warn('The variance is not positive, so `h=1` is used. Try `varestimator="bartlett"`.')
        h, variance = 1, covariances[0]
    statistic = float(gaps.mean() * np.sqrt((n - h) * (n - h + 1) / n / variance))
    less, greater = scipy.special.stdtr(n - 1, [statistic, -statistic])
    return DieboldMariano(
        statistic,
        Named({"Forecast horizon": h, "Loss function power": power}),
        float({"less": less, "greater": greater}.get(alternative, 2 * min(less, greater))),
        "Diebold-Mariano Test",
        name_of(e1, "e1") + name_of(e2, "e2"),
        "DM",
        alternative=alternative,
        varestimator=varestimator,
    )


def _loss_differences(first: Ts, second: Ts, power: float) -> Ts:
    """In units of the largest loss, and without missing ends."""
    if finite_number("power", power) <= 0:
        raise bad_call(f"`power` must be positive, not {power!r}.")
    if len(first) != len(second):
        raise bad_call(
            f"The errors must come in pairs, but `e1` has {len(first)} and `e2` {len(second)}.",
            "keep the times that they share, with `ts_intersect()`.",
        )
    sizes = np.abs([first.values, second.values])
    gaps = np.subtract(*(sizes / (np.nanmax(sizes) or 1)) ** power)
    paired = np.flatnonzero(~np.isnan(gaps))
    if paired.size < 2:
        raise bad_call(f"The test needs at least 2 pairs of errors, not {paired.size}.")
    if np.ptp(paired) >= paired.size:
        raise bad_call("Errors are missing between the first pair and the last.")
    if is_constant(Ts(gaps).panel())[0]:
        raise bad_call("The two losses differ by a constant, which leaves no variance to test by.")
    return Ts(gaps[paired])
