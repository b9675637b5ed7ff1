"""The error measures that smooth reports."""

import numpy as np

from pyfable.classic.containers import Named
from pyfable.classic.forecasting.error_table import warn_if_undefined
from pyfable.classic.series import Series, as_ts
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, one_of, whole_number


def measures(
    holdout: Series,
    forecast: Series,
    actual: Series,
    digits: int | None = None,
    benchmark: str = "naive",
) -> Named:
    """Sixteen measures of the errors ``holdout - forecast``, matched by position.

    Parameters
    ----------
    holdout, forecast
        The test values and their forecasts.
    actual
        The training data, which give the scales. MASE, RMSSE and SAME use lag-1 differences.
    digits
        Decimals to round to.
    benchmark
        What rMAE, rRMSE and rAME compare with: "naive" or "mean".

    Notes
    -----
    R equivalent: ``greybox::measures``. MPE and MAPE are fractions. Missing values are skipped,
    and a measure whose scale is zero is infinite or NaN, with a warning.

    Examples
    --------
    >>> measures([16, 18], [14, 14], [10, 12, 11, 13, 14])["MASE"]
    2.0
    """
    test, point, train = (as_ts(series).values for series in (holdout, forecast, actual))
    if test.size != point.size:
        raise bad_call(f"There are {test.size} test values but {point.size} forecasts.")
    steps, train = _observed(np.diff(train)), _observed(train)
    if not train.size:
        raise bad_call("Every value of `actual` is missing.")
    naive = one_of("benchmark", benchmark, ("naive", "mean")) == "naive"
    reference = train[-1] if naive else train.mean()
    both = ~np.isnan(test - point)
    test, error = test[both], (test - point)[both]
    rival = test - reference

    def relative(ours: float, theirs: float) -> float:
        return 1.0 if np.all(point == reference) else ours / theirs

    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        bias, size, square = _mean(error), _mean(abs(error)), _mean(error**2)
        demand, change = _mean(abs(train[train != 0])), _mean(abs(steps))
        values = {
            "ME": bias,
            "MAE": size,
            "MSE": square,
            "MPE": _mean(error / test),
            "MAPE": _mean(abs(error / test)),
            "sCE": error.sum() / demand,
            "sMAE": size / _mean(abs(train)),
            "sMSE": square / demand**2,
            "MASE": size / change,
            "RMSSE": np.sqrt(square / _mean(steps**2)),
            "SAME": abs(bias) / change,
            "rMAE": relative(size, _mean(abs(rival))),
            "rRMSE": np.sqrt(relative(square, _mean(rival**2))),
            "rAME": relative(abs(bias), abs(_mean(rival))),
            "asymmetry": 1 - np.angle(_mean(np.sqrt(error + 0j))) / (np.pi / 4),
            "sPIS": -np.cumsum(error).sum() / demand,
        }
    warn_if_undefined([values])
    if digits is not None:
        digits = whole_number("digits", digits, least=0)
        return Named({name: np.round(value, digits) for name, value in values.items()})
    return Named(values)


def _observed(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _mean(values: Floats) -> float:
    """NaN for no values, without numpy's warning."""
    return values.sum() / np.float64(values.size)
