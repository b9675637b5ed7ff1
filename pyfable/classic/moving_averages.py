"""Moving averages, and the classical decompositions that are built on them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import match_arg
from pyfable.classic.containers import Named, Record
from pyfable.classic.series import Series, Ts, as_ts
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, one_of, whole_number
from pyfable.core.options import settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("additive", "multiplicative")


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
    from scipy.signal import lfilter, lfiltic

    earlier = np.zeros(weights.size) if init is None else as_ts(init).values
    if earlier.size != weights.size:
        raise bad_call(f"`init` needs a value for each of the {weights.size} weights.")
    feedback = np.append(1, -weights)
    return lfilter([1.0], feedback, y, zi=lfiltic([1.0], feedback, earlier))[0]


def ma(x: Series, order: int, centre: bool = True) -> Ts:
    """Smooth with a moving average of `order` observations.

    With `centre`, an even order averages two adjacent windows so as to fall on an observation.

    R equivalent: ``forecast::ma``.

    >>> ma([2, 4, 12, 8, 10], order=2).values
    array([nan, 5.5, 9. , 9.5, nan])
    """
    x = as_ts(x, multiple=True)
    weights = np.ones(whole_number("order", order, most=len(x)))
    if centre and weights.size % 2 == 0:
        weights = np.convolve(weights, [0.5, 0.5])
    return filter(x, weights / order)


@dataclass(frozen=True, eq=False, repr=False)
class Decomposed(Record):
    """The result of `decompose`. `figure` is the first cycle of `seasonal`."""

    x: Ts
    seasonal: Ts
    trend: Ts
    random: Ts
    figure: Floats
    type: str

    def plot(self, **options: Any) -> "Figure":
        from pyfable.classic.graphics import plot_panels

        parts = {name: self[name] for name in ("trend", "seasonal", "random")}
        options.setdefault("main", f"Decomposition of {self.type} time series")
        return plot_panels({"observed": self.x, **parts}, **options)

    def __repr__(self) -> str:
        return f'{super().__repr__()}\nattr(,"class")\n[1] "decomposed.ts"'


def decompose(x: Series, type: str = "additive", filter: ArrayLike | None = None) -> Decomposed:
    """Split a series into a moving average, a fixed seasonal pattern and the rest.

    Parameters
    ----------
    type
        "additive" or "multiplicative", or an abbreviation.
    filter
        Weights for the trend; by default, a centred average over one cycle.

    Notes
    -----
    R equivalent: ``stats::decompose``.

    Examples
    --------
    >>> decompose(Ts([3, 1, 5, 3, 7, 5], frequency=2)).figure
    array([ 1.5, -1.5])
    """
    x, type = as_ts(x), match_arg("type", type, KINDS)
    remove = np.subtract if type == "additive" else np.divide
    trend, detrended = _detrend(x, remove, filter)
    means = np.nanmean(detrended, axis=0)
    figure = remove(means, means.mean())
    seasonal = x.like(np.resize(figure, len(x)))
    with np.errstate(divide="ignore", invalid="ignore"):
        random = x.like(remove(remove(x.values, seasonal.values), trend.values))
    return Decomposed(x, seasonal, trend, random, figure, type)


def _detrend(x: Ts, remove: np.ufunc, weights: ArrayLike | None = None) -> tuple[Ts, Floats]:
    """The trend, and what is left without it, in a row per cycle."""
    observed = np.count_nonzero(~np.isnan(x.values))
    if x.frequency != x.period or x.period < 2 or observed < 2 * x.period:
        raise bad_call(
            "A decomposition needs a whole frequency above 1 and two full cycles, but the series "
            f"has frequency {x.frequency} and {observed} observations.",
            "set the number of observations per cycle with `ts(y, frequency=12)`.",
        )
    trend = ma(x, x.period) if weights is None else filter(x, weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        rest = remove(x.values, trend.values)
    cycles = np.append(rest, np.full(-len(x) % x.period, np.nan)).reshape(-1, x.period)
    if np.isinf(rest).any() or np.isinf(x.values).any():
        raise bad_call("The series has an infinite value, or a moving average of 0 to divide by.")
    if np.isnan(cycles).all(axis=0).any():
        raise bad_call(
            "Some season has no value beside a complete moving average.",
            "fill in the missing values first.",
        )
    return trend, cycles


@dataclass(frozen=True, eq=False, repr=False)
class SeasonalIndex(Record):
    """The result of `seasonal_index`. All but `trend` and `adjusted` are percentages.

    Attributes
    ----------
    trend, ratio
        The centred moving average, and the data as a percentage of it.
    median
        Each season's median ratio, in calendar order.
    index
        The medians, scaled to average 100.
    adjusted
        The seasonally adjusted series: the data times 100, over their season's index.
    """

    x: Ts
    trend: Ts
    ratio: Ts
    median: Named
    index: Named
    adjusted: Ts

    def plot(self, **options: Any) -> "Figure":
        from pyfable.classic.graphics import plot_panels

        index = self.x.like(np.asarray(self.index)[self.x.seasons])
        options.setdefault("main", "Seasonal index method")
        return plot_panels(
            {"observed": self.x, "index": index, "adjusted": self.adjusted}, **options
        )

    def __repr__(self) -> str:
        return f"Seasonal indices (average 100):\n{self.index!r}"


def seasonal_index(x: Series) -> SeasonalIndex:
    """Adjust for seasons by the ratio-to-moving-average method of statistics textbooks.

    It differs from a multiplicative `decompose` in taking each season's median, not its mean.

    Examples
    --------
    >>> result = seasonal_index(pf.datasets.air_passengers())
    >>> round(result.index["Jul"], 1), result.adjusted[6:8].round(1).values
    (125.5, array([117.9, 122.5]))
    """
    x = as_ts(x)
    trend, ratios = _detrend(x, np.divide)
    ratio, half = x.like(100 * ratios.ravel()[: len(x)]), x.period // 2
    if settings().match_r and x.period % 2 == 0:
        # The handout's R loop runs a step too far, and averages the last full cycle with zero.
        ratios.flat[len(x) - half] = 2 * x[-half] / x.values[-x.period :].mean()
    medians = np.roll(100 * np.nanmedian(ratios, axis=0), x.seasons[0])
    if medians.min() <= 0:
        raise bad_call(
            "A season's median ratio to the moving average is not positive.",
            'use `decompose(x, "additive")` for data with zeros or negative values.',
        )
    index = 100 * medians / medians.mean()
    median, named = (Named(zip(x.season_names, part, strict=True)) for part in (medians, index))
    return SeasonalIndex(x, trend, ratio, median, named, x * 100 / index[x.seasons])
