"""The Box-Cox transformation, as the forecast package defines it."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches, match_arg, numbers_in
from pyfable.classic.series import Series, Ts, as_ts, has_times
from pyfable.core.arrays import Floats
from pyfable.core.distributions.derived import BackTransformed
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import bad_call, finite_number, warn
from pyfable.core.status import OUT_OF_RANGE, REASONS
from pyfable.models.transform import steps as transformations
from pyfable.numerics.extents import SQUARABLE
from pyfable.stats.guerrero import forecast_lambda

Lambda = float | str | None


def resolve_lambda(lambda_: Lambda, y: Series) -> float | None:
    """A `lambda_` argument as a number: "auto" is chosen from the data."""
    if lambda_ is None:
        return None
    if isinstance(lambda_, str) and lambda_ == "auto":
        return BoxCox_lambda(y, lower=-0.9)
    return _number(lambda_)


def _number(lambda_: object) -> float:
    if isinstance(lambda_, bool) or not isinstance(lambda_, Real) or not math.isfinite(lambda_):
        raise bad_call(f'`lambda_` must be a number or "auto", not {lambda_!r}.')
    return float(lambda_)


def _values(x: Any) -> tuple[Any, Floats]:
    """Data with times as a series, anything else as it is; and its numbers."""
    if not isinstance(x, Real | np.ndarray):
        series = as_ts(x, multiple=True)
        x = series if has_times(x, series) else series.values
    return x, np.asarray(x, np.float64)


def _shaped_as(x: Any, values: Any) -> Any:
    return x.like(values, x.names) if isinstance(x, Ts) else np.asarray(values)[()]


def _warn_if_lost(before: Floats, after: Floats, power: float) -> None:
    if lost := np.count_nonzero(np.isfinite(before) & ~np.isfinite(after)):
        warn(f"With `lambda_={power:g}`, {lost:,} values are outside the transformation's range.")


@np.errstate(all="ignore")
def BoxCox(x: Series, lambda_: float | str) -> Any:
    """Transform by ``(x**lambda_ - 1) / lambda_``, or by the logarithm if `lambda_` is 0.

    A positive `lambda_` carries the sign of negative data through; "auto" uses `BoxCox_lambda`.

    R equivalent: ``forecast::BoxCox``.

    >>> BoxCox([1, 4, 9], 0.5)
    array([0., 2., 4.])
    """
    power, (x, values) = _number(resolve_lambda(lambda_, x)), _values(x)
    result = transformations.BoxCox(power).forward(values)
    _warn_if_lost(values, result, power)
    return _shaped_as(x, result)


@checks_switches
@np.errstate(all="ignore")
def InvBoxCox(
    x: Series, lambda_: float, biasadj: bool = False, fvar: ArrayLike | None = None
) -> Any:
    """Undo `BoxCox`. With `biasadj`, give the mean of a forecast whose variance is `fvar`.

    A negative `lambda_` has a ceiling, beyond which the result is infinite (R gives NA).

    R equivalent: ``forecast::InvBoxCox``.

    >>> InvBoxCox([0, 2, 4], 0.5)
    array([1., 4., 9.])
    """
    power, (x, values) = _number(lambda_), _values(x)
    if biasadj and fvar is None:
        raise bad_call("`biasadj=True` needs `fvar`, the variance of `x`.")
    step = transformations.Transformation((transformations.BoxCox(power),))
    if biasadj:
        result = BackTransformed(Normal(values, numbers_in(fvar, "`fvar`")), step).mean()
    else:
        result = step.inverse(values)
    _warn_if_lost(values, result, power)
    return _shaped_as(x, result)


@np.errstate(all="ignore")
def transformed(x: Ts, power: float | None) -> Ts:
    """A series on the Box-Cox scale, if there is one and every observation has a place on it."""
    if power is None:
        return x
    z = x.like(transformations.BoxCox(power).forward(x.values))
    if not np.isfinite(z.values[~np.isnan(x.values)]).all():
        raise bad_call(f"The Box-Cox transformation with `lambda_={power:g}` needs positive data.")
    return z


def on_model_scale(x: Ts, power: float | None = None) -> Ts:
    """`transformed`, for a model that squares its errors."""
    z = transformed(x, power)
    size = np.nanmax(np.abs(z.values), initial=0)
    if size and not SQUARABLE[0] <= size <= SQUARABLE[1]:
        raise bad_call(f"The series cannot be modelled: {REASONS[OUT_OF_RANGE]}.")
    return z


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
    y = as_ts(x)
    method = match_arg("method", method, ("guerrero", "loglik"))
    lower, upper = finite_number("lower", lower), finite_number("upper", upper)
    if len(y) <= 2 * y.frequency:
        return 1.0
    if method == "loglik":
        return _likeliest_lambda(y, has_times(x, y), lower, upper)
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
    trend = within_seasons(observed.astype(np.float64) * with_time)

    def unexplained(power: float) -> float:
        rest = within_seasons(BoxCox(values, power))
        return float(rest @ rest - (trend @ rest) ** 2 / (trend @ trend or 1))

    grid = (lower + 0.05 * np.arange(int((upper - lower) / 0.05 + 1e-10) + 1)).round(12) + 0.0
    return float(min(grid, key=unexplained))
