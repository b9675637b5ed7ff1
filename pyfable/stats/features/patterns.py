"""feasts' features of runs, windows and memory, and the set of all features."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pyfable.core.arrays import Floats, offsets_from, places_within
from pyfable.core.errors import one_of, whole_number
from pyfable.core.panel import Panel
from pyfable.stats.features import basic as features
from pyfable.stats.features.basic import Columns, checked_period, feature
from pyfable.stats.features.kernels.dependence import (
    fractional_orders,
    lagged_r_squared,
    spectral_entropies,
)
from pyfable.stats.features.kernels.shifts import largest_divergences, largest_shifts
from pyfable.stats.series import moments, quantiles, runs_of, standardised, unbroken

MAX_WINDOW = 100_000
MAX_ARCH_LAGS = 100
FLAT_BANDS = 10


@feature
def feat_intermittent(y: Panel) -> Columns:
    """The mean run of zeros, the spread of the other values, and the zeros' share at each end.

    R equivalent: ``feasts::feat_intermittent``.

    >>> feat_intermittent([0, 2, 0, 0, 0, 4, 0, 0])["zero_run_mean"]
    2.0
    """
    is_zero = y.values == 0
    runs, zeros = runs_of(y.with_values(is_zero.astype(float)))
    lengths = runs.values * zeros
    _, mean, sd = moments(y.with_values(np.where(is_zero, np.nan, y.values)))
    padded = np.append(lengths, 0)  # an empty series has no first run
    with np.errstate(all="ignore"):
        return {
            "zero_run_mean": runs.sums(lengths) / np.maximum(runs.sums(zeros), 1),
            "nonzero_squared_cv": (sd / mean) ** 2,
            "zero_start_prop": padded[runs.offsets[:-1]] / y.lengths,
            "zero_end_prop": padded[runs.offsets[1:] - 1] / y.lengths,
        }


@feature
def n_crossing_points(y: Panel) -> Columns:
    """How often a series crosses its median. R equivalent: ``feasts::n_crossing_points``.

    >>> n_crossing_points([1, 5, 6, 2])
    {'n_crossing_points': 2}
    """
    sides = np.where(np.isnan(y.values), np.nan, y.values > y.spread(quantiles(y, 0.5)[0]))
    crossed = np.abs(np.diff(sides, prepend=np.nan)) == 1
    crossed[y.offsets[:-1][y.lengths > 0]] = False
    return {"n_crossing_points": y.sums(crossed).astype(np.int64)}


@feature
def longest_flat_spot(y: Panel) -> Columns:
    """The longest stay in one tenth of a series' range. R: ``feasts::longest_flat_spot``.

    >>> longest_flat_spot([0, 50, 51, 52, 53, 100])
    {'longest_flat_spot': 3}
    """
    low, high = map(y.spread, quantiles(y, 0, 1))
    height, bands = (high - low) / FLAT_BANDS, y.values * 0
    for edge in range(1, FLAT_BANDS):
        bands += y.values > low + edge * height
    runs, _ = runs_of(y.with_values(bands))
    return {"longest_flat_spot": np.nan_to_num(quantiles(runs, 1)[0]).astype(np.int64)}


def _window(size: int | None, period: float) -> int:
    cycle = round(checked_period(period))
    size = (cycle if cycle > 1 else 10) if size is None else size
    return whole_number("size", size, 2, MAX_WINDOW)


def _variance_of_tiles(y: Panel, size: int, of_variance: bool) -> Floats:
    counts = -(-y.lengths // size)
    starts = np.repeat(y.offsets[:-1], counts) + size * places_within(counts)
    tiles = Panel(standardised(y).values, np.append(starts, y.values.size))
    _, mean, sd = moments(tiles)
    each = np.where(tiles.lengths == size, sd**2, np.nan) if of_variance else mean
    return np.where(y.lengths < 2 * size, 0, moments(Panel(each, offsets_from(counts))).sd ** 2)


@feature
def var_tiled_mean(y: Panel, size: int | None = None, period: float = 1) -> Columns:
    """Stability: the variance of a standardised series' means over consecutive windows.

    A window has `size` observations: by default the period, or ten if there is no season. A series
    of under two windows scores zero. R equivalent: ``feasts::var_tiled_mean``.

    >>> round(var_tiled_mean([1, 1, 3, 3], size=2)["var_tiled_mean"], 3)
    1.5
    """
    return {"var_tiled_mean": _variance_of_tiles(y, _window(size, period), False)}


@feature
def var_tiled_var(y: Panel, size: int | None = None, period: float = 1) -> Columns:
    """Lumpiness: `var_tiled_mean` for the windows' variances. R: ``feasts::var_tiled_var``."""
    return {"var_tiled_var": _variance_of_tiles(y, _window(size, period), True)}


def _largest(name: str, rows: Floats) -> Columns:
    return {f"shift_{name}_max": rows[0], f"shift_{name}_index": rows[1]}


@feature
def shift_level_max(y: Panel, size: int | None = None, period: float = 1) -> Columns:
    """The largest change in the mean from one sliding window to the next.

    The index is where the later window starts, counting from one. `size` is as for
    `var_tiled_mean`. R equivalent: ``feasts::shift_level_max``.

    >>> shift_level_max([1, 1, 1, 1, 6, 6, 6], size=2)
    {'shift_level_max': 5.0, 'shift_level_index': 5.0}
    """
    return _largest("level", largest_shifts(y.values, y.offsets, _window(size, period), False))


@feature
def shift_var_max(y: Panel, size: int | None = None, period: float = 1) -> Columns:
    """`shift_level_max` for the variance. R equivalent: ``feasts::shift_var_max``."""
    return _largest("var", largest_shifts(y.values, y.offsets, _window(size, period), True))


@feature
def shift_kl_max(y: Panel, size: int | None = None, period: float = 1) -> Columns:
    """The largest rise in the Kullback-Leibler divergence of one sliding window from the next.

    A series needs more than two windows. R equivalent: ``feasts::shift_kl_max``.
    """
    low, lower, upper, high = quantiles(y, 0, 0.25, 0.75, 1)
    count, _, sd = moments(y)
    spread = np.where(upper > lower, np.minimum(sd, (upper - lower) / 1.34), sd)
    bandwidths = 0.9 * spread * np.maximum(count, 1) ** -0.2  # Silverman's rule
    window = _window(size, period)
    return _largest("kl", largest_divergences(y.values, y.offsets, window, low, high, bandwidths))


@feature
def feat_spectral(y: Panel) -> Columns:
    """The entropy of a series' spectrum: near 0 if it is easy to forecast, and 1 for noise.

    R equivalent: ``feasts::feat_spectral``.

    >>> round(pf.datasets.air_passengers().features(feat_spectral).item(), 3)
    0.296
    """
    y = standardised(unbroken(y))
    return {"spectral_entropy": spectral_entropies(y.values, y.offsets)}


@feature
def coef_hurst(y: Panel) -> Columns:
    """The Hurst coefficient, from 0.5 for no long memory up to 1. R: ``feasts::coef_hurst``."""
    y = standardised(unbroken(y))
    return {"coef_hurst": 0.5 + fractional_orders(y.values, y.offsets)}


@feature
def stat_arch_lm(y: Panel, lags: int = 12, demean: bool = True) -> Columns:
    """The R squared of a series' squares on their last `lags` values; high if volatility clusters.

    R equivalent: ``feasts::stat_arch_lm``.
    """
    lags = whole_number("lags", lags, most=MAX_ARCH_LAGS)
    squares = standardised(y, centre=one_of("demean", demean, (True, False))).values ** 2
    return {"stat_arch_lm": lagged_r_squared(squares, y.offsets, lags)}


_TAGS = {
    features.feat_stl: "stl trend seasonal decomposition",
    features.feat_acf: "acf autocorrelation",
    features.feat_pacf: "pacf autocorrelation",
    feat_intermittent: "intermittent",
    features.guerrero: "optimisation boxcox",
    features.unitroot_kpss: "test unitroot",
    features.unitroot_pp: "test unitroot",
    features.unitroot_ndiffs: "test unitroot",
    features.unitroot_nsdiffs: "test seasonal unitroot",
    features.box_pierce: "test portmanteau",
    features.ljung_box: "test portmanteau",
    var_tiled_var: "lumpiness tile",
    var_tiled_mean: "stability tile",
    shift_level_max: "roll slide",
    shift_var_max: "roll slide",
    shift_kl_max: "roll slide",
    feat_spectral: "spectral",
    n_crossing_points: "count",
    longest_flat_spot: "count rle",
    coef_hurst: "coefficients",
    stat_arch_lm: "test",
}


def feature_set(
    pkgs: str = "feasts", tags: str | Iterable[str] | None = None
) -> list[Callable[..., Any]]:
    """Every built-in feature, or those with any of the `tags`. R: ``fabletools::feature_set``.

    >>> pf.datasets.a10().features("Cost", feature_set(tags="portmanteau")).columns
    ['bp_stat', 'bp_pvalue', 'lb_stat', 'lb_pvalue']
    """
    one_of("pkgs", pkgs, ("feasts",))
    known = sorted({tag for text in _TAGS.values() for tag in text.split()})
    listed = known if tags is None else [tags] if isinstance(tags, str) else tags
    wanted = {one_of("tags", tag, known) for tag in listed}
    return [function for function, text in _TAGS.items() if wanted.intersection(text.split())]
