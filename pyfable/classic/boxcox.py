"""The Box-Cox transformation, as the forecast package defines it."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import finite_number, match_arg
from pyfable.classic.series import Series, Ts, as_ts
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, warn

Lambda = float | str | None


def resolve_lambda(lambda_: Lambda, y: Series) -> float | None:
    """A `lambda_` argument as a number: "auto" is chosen from the data."""
    if lambda_ is None:
        return None
    if lambda_ == "auto":
        return BoxCox_lambda(y, lower=-0.9)
    return _number(lambda_)


def _number(lambda_: object) -> float:
    if isinstance(lambda_, bool) or not isinstance(lambda_, Real) or not math.isfinite(lambda_):
        raise bad_call(f'`lambda_` must be a number or "auto", not {lambda_!r}.')
    return float(lambda_)


def _shaped_as(x: Any, values: Any) -> Any:
    return x.like(values, x.names) if isinstance(x, Ts) else values[()]


def BoxCox(x: Series, lambda_: float | str) -> Any:
    """Transform by ``(x**lambda_ - 1) / lambda_``, or the logarithm when `lambda_` is zero."""
    power, values = _number(resolve_lambda(lambda_, x)), np.asarray(x, np.float64)
    with np.errstate(all="ignore"):
        if power == 0:
            return _shaped_as(x, np.log(values))
        if power < 0:
            values = np.where(values < 0, np.nan, values)
        return _shaped_as(x, (np.sign(values) * np.abs(values) ** power - 1) / power)


def InvBoxCox(
    x: Series, lambda_: float, biasadj: bool = False, fvar: ArrayLike | None = None
) -> Any:
    """Undo `BoxCox`."""
    power, values = _number(lambda_), np.asarray(x, np.float64)
    with np.errstate(all="ignore"):
        base = values * power + 1
        back = np.exp(values) if power == 0 else np.sign(base) * np.abs(base) ** (1 / power)
        if power < 0:
            back = np.where(base < 0, np.nan, back)
        if biasadj:
            if fvar is None:
                raise bad_call("`biasadj=True` needs `fvar`, the variance of `x`.")
            back = back * (1 + np.asarray(fvar) * (1 - power) / (2 * back ** (2 * power)))
    return _shaped_as(x, back)


def BoxCox_lambda(
    x: Series, method: str = "guerrero", lower: float = -1, upper: float = 2
) -> float:
    """Choose a Box-Cox parameter between `lower` and `upper`.

    It is 1 for a series of two cycles or fewer, and not negative unless all the data are positive.

    Parameters
    ----------
    method
        "guerrero" evens out the spread of the cycles. "loglik" maximises, in steps of 0.05, the
        likelihood of a regression on a trend and the seasons (on a constant, for plain values).

    Notes
    -----
    R equivalent: ``forecast::BoxCox.lambda``.

    Examples
    --------
    >>> round(BoxCox_lambda(pf.datasets.a10()), 3)
    0.131
    """
    from pyfable.stats.guerrero import forecast_lambda

    y, method = as_ts(x), match_arg("method", method, ("guerrero", "loglik"))
    lower, upper = finite_number("lower", lower), finite_number("upper", upper)
    if len(y) <= 2 * y.frequency:
        return 1.0
    if method == "loglik":
        return _likeliest_lambda(y, isinstance(x, Ts) or y.period > 1, lower, upper)
    if np.any(y.values <= 0):
        warn("Guerrero's method is meant for strictly positive data.")
    best = float(forecast_lambda(y.panel(), y.frequency, lower, upper)[0])
    if math.isnan(best):
        raise bad_call("No Box-Cox parameter can be chosen: too few cycles have a positive mean.")
    return best


def _likeliest_lambda(y: Ts, with_time: bool, lower: float, upper: float) -> float:
    observed = np.flatnonzero(~np.isnan(y.values))
    values = y.values[observed]
    if not (observed.size and np.all(np.isfinite(values) & (values > 0))):
        raise bad_call('`method="loglik"` needs positive, finite data.')
    if not 0 < upper - lower <= 100:
        raise bad_call(f"`upper` must be above `lower`, by at most 100, not {upper - lower:g}.")
    seasons = np.unique(y.seasons[observed], return_inverse=True)[1]

    def within_seasons(column: Floats) -> Floats:
        return column - (np.bincount(seasons, column) / np.bincount(seasons))[seasons]

    # Dividing by the geometric mean makes the transformation's Jacobian 1.
    values = values / np.exp(np.log(values).mean())
    trend = within_seasons(observed * float(with_time))

    def unexplained(power: float) -> float:
        rest = within_seasons(BoxCox(values, power))
        return float(rest @ rest - (trend @ rest) ** 2 / (trend @ trend or 1))

    grid = (lower + 0.05 * np.arange(int((upper - lower) / 0.05 + 1e-10) + 1)).round(12) + 0.0
    return float(min(grid, key=unexplained))
