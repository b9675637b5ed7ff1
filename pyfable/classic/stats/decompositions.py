"""Decompositions into a moving average and a fixed seasonal pattern."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic import plots
from pyfable.classic.arguments import match_arg
from pyfable.classic.containers import Named, Record
from pyfable.classic.series import Series, Ts, as_ts
from pyfable.classic.stats.moving_averages import filter, ma
from pyfable.core.arrays import Floats, by_cycle
from pyfable.core.errors import bad_call
from pyfable.core.options import matches_r
from pyfable.models.classical.model import seasonal_figure_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("additive", "multiplicative")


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
        parts = {name: self[name] for name in ("trend", "seasonal", "random")}
        options.setdefault("main", f"Decomposition of {self.type} time series")
        return plots.plot_panels({"observed": self.x, **parts}, **options)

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
    trend, _ = _detrend(x, remove, filter)
    figure = seasonal_figure_of(x.values, trend.values, x.period, type)
    seasonal = x.like(np.resize(figure, len(x)))
    with np.errstate(divide="ignore", invalid="ignore"):
        random = x.like(remove(remove(x.values, seasonal.values), trend.values))
    return Decomposed(x, seasonal, trend, random, figure, type)


def _detrend(x: Ts, remove: np.ufunc, weights: ArrayLike | None = None) -> tuple[Ts, Floats]:
    """The trend, and what is left without it, in a row per cycle."""
    observed = x.n_observed
    if not x.has_whole_seasons or observed < 2 * x.period:
        raise bad_call(
            "A decomposition needs a whole frequency above 1 and two full cycles, but the series "
            f"has frequency {x.frequency} and {observed} observations.",
            x.frequency_hint,
        )
    trend = ma(x, x.period) if weights is None else filter(x, weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        rest = remove(x.values, trend.values)
    cycles = by_cycle(rest, x.period)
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
        index = self.x.like(np.asarray(self.index)[self.x.seasons])
        options.setdefault("main", "Seasonal index method")
        return plots.plot_panels(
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
    if matches_r("forecast.seasonal_index") and x.period % 2 == 0:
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
