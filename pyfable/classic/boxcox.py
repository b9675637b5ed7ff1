"""The Box-Cox transformation, as the forecast package defines it."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.series import Series, Ts, as_ts
from pyfable.core.errors import bad_call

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
    raise NotImplementedError(as_ts(x))
