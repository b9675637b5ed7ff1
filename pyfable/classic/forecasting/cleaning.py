"""Finding outliers, and replacing them."""

from dataclasses import dataclass

import numpy as np

from pyfable.classic.arguments import checks_switches
from pyfable.classic.boxcox import Lambda, resolve_lambda, transformed
from pyfable.classic.containers import Record
from pyfable.classic.forecasting.components import remainder, seasadj, trendcycle
from pyfable.classic.forecasting.multiple_stl import mstl, na_interp
from pyfable.classic.multiseasonal import periods_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.errors import whole_number
from pyfable.stats.series import is_constant
from pyfable.stats.stl.decompose import Stl

# A weaker season than this is left in the series.
LEAST_STRENGTH = 0.6
# Tukey's outer fences, in interquartile ranges beyond the quartiles.
FENCE = 3
# Residuals that spread over less than this share of the largest value are rounding errors.
ROUNDING = 1e-14


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(Record):
    """The result of `tsoutliers`: positions, counted from zero, and a value for each."""

    index: Ints
    replacements: Floats


def tsoutliers(x: Series, iterate: int = 2, lambda_: Lambda = None) -> Outliers:
    """Find outliers, and suggest values to put in their place.

    A strong season is taken out by a robust `mstl`, and the trend by Friedman's super smoother.
    An outlier's residual is over three interquartile ranges beyond a quartile. Its replacement
    comes from `na_interp`.

    Parameters
    ----------
    x
        A series, which may have missing values.
    iterate
        Above 1, the cleaned series is searched once more, for outliers that larger ones hid.
    lambda_
        A Box-Cox parameter or "auto", for the scale on which to search and interpolate.

    Notes
    -----
    R equivalent: ``forecast::tsoutliers``. `index` counts from zero, so it is R's less 1, and
    ``x[found.index]`` gives the outliers as it does there.

    Examples
    --------
    >>> y = np.arange(30) % 3 + 10.0
    >>> y[7] = 50
    >>> found = tsoutliers(y)
    >>> found.index, found.replacements
    (array([7]), array([11.]))
    """
    x, searches = as_observed(x), min(whole_number("iterate", iterate), 2)
    outlying = np.zeros(len(x), np.bool_)
    for _ in range(searches):
        filled = na_interp(x, lambda_)
        if is_constant(filled.panel())[0]:
            break
        lambda_ = resolve_lambda(lambda_, filled)
        found = _beyond_fences(transformed(filled, lambda_), ~np.isnan(x.values))
        outlying |= found
        if found.any():
            x[outlying] = np.nan
        x = na_interp(x, lambda_)
    return Outliers(np.flatnonzero(outlying), x.values[outlying])


def _beyond_fences(y: Ts, observed: Bools) -> Bools:
    """Which of the `observed` values of a filled series lie far from its trend and season."""
    y = y / (np.abs(y.values).max() or 1)
    if periods_of(y) and len(y) > 2 * y.frequency:
        parts = mstl(y, robust=True)
        noise = remainder(parts).values
        detrended = (y - trendcycle(parts)).values
        if noise.var() <= (1 - LEAST_STRENGTH) * detrended.var():
            y = seasadj(parts)
    errors = Stl().decompose(y.panel()).remainder
    lower, upper = np.quantile(errors[observed], [0.25, 0.75])
    if not upper - lower > ROUNDING:
        return np.zeros_like(observed)
    reach = FENCE * (upper - lower)
    return observed & ((errors < lower - reach) | (errors > upper + reach))


@checks_switches
def tsclean(
    x: Series, replace_missing: bool = True, iterate: int = 2, lambda_: Lambda = None
) -> Ts:
    """Replace the outliers that `tsoutliers` finds, and then fill in missing values.

    R equivalent: ``forecast::tsclean``.

    >>> y = np.arange(30) % 3 + 10.0
    >>> y[[1, 7]] = np.nan, 50
    >>> tsclean(y).values[:9]
    array([10., 11., 12., 10., 11., 12., 10., 11., 12.])
    """
    x = as_observed(x)
    found = tsoutliers(x, iterate, lambda_)
    x[found.index] = found.replacements
    return na_interp(x, lambda_) if replace_missing else x
