"""Moving averages and linear filters."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches, match_arg, numbers_in
from pyfable.classic.series import Series, Ts, as_ts
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, one_of, whole_number


@checks_switches
def filter(
    x: Series,
    filter: ArrayLike,
    method: str = "convolution",
    sides: int = 2,
    circular: bool = False,
    init: ArrayLike | None = None,
) -> Ts:
    """Take a weighted moving average, or apply an autoregressive filter.

    Parameters
    ----------
    filter
        The weights, latest observation first. They are used as they are, not scaled to sum to 1.
    method
        "convolution" weighs the data; "recursive" adds the weighted earlier results to them.
    sides
        2 centres the weights, leaning forward if their number is even; 1 uses only the past.
    circular
        Wrap around the ends, rather than leave NaN there.
    init
        For "recursive", the results before the start, latest first; by default, zeros.

    Notes
    -----
    R equivalent: ``stats::filter``.

    Examples
    --------
    >>> filter([1, 2, 6, 4, 5], [0.25, 0.5, 0.25]).values
    array([ nan, 2.75, 4.5 , 4.75,  nan])
    """
    x, weights = as_ts(x, multiple=True), as_ts(filter).values
    if not np.isfinite(weights).all():
        raise bad_call("The weights in `filter` must be finite.")
    columns = x.values.reshape(len(x), -1).T
    if match_arg("method", method, ("convolution", "recursive")) == "recursive":
        if circular:
            raise bad_call("A recursive filter cannot be `circular`.")
        results = [_recur(column, weights, init) for column in columns]
    else:
        if init is not None:
            raise bad_call('`init` applies only to `method="recursive"`.')
        if weights.size > len(x):
            raise bad_call(f"The {weights.size} weights outnumber the {len(x)} observations.")
        ahead = weights.size // 2 if one_of("sides", sides, (1, 2)) == 2 else 0
        results = [_convolve(column, weights, ahead, circular) for column in columns]
    return x.like(np.transpose(results).reshape(x.shape), x.names)


def _convolve(y: Floats, weights: Floats, ahead: int, circular: bool) -> Floats:
    behind = weights.size - 1 - ahead
    padded = y.take(np.arange(-behind, y.size + ahead), mode="wrap")
    if not circular:
        padded[:behind] = padded[behind + y.size :] = np.nan
    return np.convolve(padded, weights, "valid")


def _recur(y: Floats, weights: Floats, init: ArrayLike | None) -> Floats:
    earlier = np.zeros(weights.size) if init is None else as_ts(init).values
    if earlier.size != weights.size:
        raise bad_call(f"`init` needs a value for each of the {weights.size} weights.")
    feedback = np.append(1, -weights)
    return scipy.signal.lfilter(
        [1.0], feedback, y, zi=scipy.signal.lfiltic([1.0], feedback, earlier)
    )[0]


@checks_switches
def ma(x: Series, order: int, centre: bool = True) -> Ts:
    """Smooth with a moving average of `order` observations.

    With `centre`, an even order averages two adjacent windows so as to fall on an observation.

    R equivalent: ``forecast::ma``.

    >>> ma([2, 4, 12, 8, 10], order=2).values
    array([nan, 5.5, 9. , 9.5, nan])
    """
    x = as_ts(x, multiple=True)
    order = whole_number("order", order, most=len(x))
    return filter(x, (centred_weights(order) if centre else np.ones(order)) / order)


def rollmean(x: Series, k: int, fill: float | None = None, align: str = "center") -> Ts:
    """The mean of each `k` observations, at the "center", "left" or "right" of its window.

    The series gets shorter, unless its ends are given a `fill` such as NaN.
    R equivalent: ``zoo::rollmean``.

    >>> rollmean([2, 4, 12, 8], 2, align="right").values
    array([ 3.,  8., 10.])
    """
    x = as_ts(x, multiple=True)
    k = whole_number("k", k, most=len(x))
    behind = {"center": (k - 1) // 2, "left": 0, "right": k - 1}
    shift = behind[match_arg("align", align, list(behind))]
    means = filter(x, np.ones(k) / k, sides=1).values[k - 1 :]
    if fill is None:
        return x.like(means, x.names, shift)
    filled = np.full(x.shape, numbers_in(fill, "`fill`"))
    filled[shift : shift + len(means)] = means
    return x.like(filled, x.names)


def centred_weights(order: int) -> Floats:
    """Weights that sum to `order`. An even order reaches half a step further at each end."""
    return np.ones(order) if order % 2 else np.convolve(np.ones(order), [0.5, 0.5])
