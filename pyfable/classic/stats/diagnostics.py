"""Tests of whether a series, or what a model leaves of one, is white noise."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.calls import name_of
from pyfable.classic.containers import Record
from pyfable.classic.forecasting.multiple_stl import na_interp
from pyfable.classic.forecasts import Forecast
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.printing.coefficient_table import format_p_values
from pyfable.core.printing.rformat import format_number
from pyfable.stats.correlation import portmanteau


@dataclass(frozen=True, eq=False, repr=False)
class Htest(Record):
    """A chi-squared test, with `parameter` degrees of freedom. R equivalent: class ``htest``."""

    statistic: float
    parameter: int
    p_value: float
    method: str
    data_name: str
    statistic_name: str = "X-squared"
    footnote: str = ""

    def __repr__(self) -> str:
        (p_value,) = format_p_values([self.p_value], 4)
        p_value = p_value if p_value.startswith("<") else f"= {p_value}"
        return (
            f"\n\t{self.method}\n\ndata:  {self.data_name}\n{self.statistic_name} = "
            f"{format_number(self.statistic, 5)}, df = {self.parameter}, p-value {p_value}\n"
            + (self.footnote and f"\n{self.footnote}\n")
        )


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
