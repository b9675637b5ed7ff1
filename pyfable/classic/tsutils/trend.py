"""The centred moving average, and tests for trend."""

from dataclasses import dataclass

import numpy as np
import scipy

from pyfable import classic
from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.containers import Record
from pyfable.classic.forecasting.ets.selection import ets
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.stats.moving_averages import centred_weights, filter
from pyfable.classic.tsutils.cycles import LAST_DIGITS, series_and_period
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, finite_number, warn
from pyfable.core.options import matches_r

# Cox and Stuart's blocks hold two points, and one more from each of these lengths.
_LONGER_BLOCKS_FROM = (48, 64, 90)
# The models that `trendtest` compares, with the fewest observations that give each an AICc.
_LEVEL_AND_TRENDS = (("ANN", 7), ("AAN", 9), ("AAdN", 10))
_SHORTEST_AGGREGATE = 5


@checks_switches
def cmav(
    y: Series, ma: int | None = None, fill: bool = True, outplot: bool = False, fast: bool = True
) -> Ts:
    """Estimate the trend with a centred moving average.

    Parameters
    ----------
    ma
        The window's length; by default, the frequency of `y`.
    fill
        Extrapolate the ends by exponential smoothing, instead of leaving them missing.
    outplot
        Draw the average over the series.
    fast
        Fill both ends from one additive model, rather than choosing any model for each.

    Notes
    -----
    R equivalent: ``tsutils::cmav``. A window that holds a missing value has no average.

    Examples
    --------
    >>> cmav([1, 2, 6, 4, 5], ma=3, fill=False).values
    array([nan,  3.,  4.,  5., nan])
    >>> cmav(pf.datasets.workshop_sales()).values[:3].round(4)
    array([315.7886, 318.0808, 320.373 ])
    """
    x, window = series_and_period(y, ma, "ma")
    average = _average(x, window, fill, fast)
    if np.isnan(x.values).any():
        warn("The moving average is missing around missing values; `na_interp` fills those in.")
    if outplot:
        plots.plot_trend(x, average)
    return average


def _average(x: Ts, window: int, fill: bool = True, fast: bool = True) -> Ts:
    reach = window // 2
    if len(x) <= 2 * reach:
        raise bad_call(
            f"A centred average of {window} needs {2 * reach + 1} observations, not {len(x)}."
        )
    weights = centred_weights(window)
    # Dividing last keeps equal totals equal, which the tests on ranks and signs rely on.
    average = filter(x, weights) / window
    inner = average.values[reach : len(x) - reach]
    if np.isnan(inner).all():
        raise bad_call(
            f"Every window of {weights.size} observations has a missing value.",
            "fill them in first, with `na_interp`.",
        )
    if fill and reach:
        forward = ets(inner, "AZN" if fast else "ZZN")
        backward = ets(inner[::-1], forward if fast else "ZZN")
        average[:reach] = backward.forecast(reach, PI=False).mean.values[::-1]
        average[-reach:] = forward.forecast(reach, PI=False).mean.values
    return average


def trend_of(x: Ts, period: int) -> Ts:
    """The filled moving average, carried across any missing values."""
    if missing := np.count_nonzero(np.isnan(x.values)):
        warn(f"{missing:,} missing values were interpolated to find the trend, and stay missing.")
        x = x.like(classic.na_interp(Ts(x.values, frequency=period)).values)
    return _average(x, period)


@dataclass(frozen=True, eq=False, repr=False)
class CoxStuart(Record):
    """The result of `coxstuart`. `H` is 1 if there is evidence of change, and otherwise 0."""

    H: int
    p_value: float
    Htxt: str


def coxstuart(y: Series, type: str = "trend", alpha: float = 0.05) -> CoxStuart:
    """Test for change by comparing each early value with the one half the series later.

    Parameters
    ----------
    type
        "trend" compares the values; "deviation" and "dispersion" compare the standard deviations
        and the ranges of short blocks.
    alpha
        The significance level. The p-value is of one tail, so it is compared with half of this.

    Notes
    -----
    R equivalent: ``tsutils::coxstuart``. Tied pairs are left out of the test, where R counts them
    as evidence of change.

    Examples
    --------
    >>> test = coxstuart(range(20))
    >>> test.H, test.p_value
    (1, 0.0009765625)
    """
    values = as_observed(y).values
    alpha = finite_number("alpha", alpha, 0, 1)
    type = match_arg("type", type, ("trend", "deviation", "dispersion"))
    least = 2 if type == "trend" else 4
    if values.size < least:
        raise bad_call(f"A test of {type} needs {least} observations, not {values.size}.")
    rounding = 0.0 if matches_r("tsutils.tied_pairs") else LAST_DIGITS * np.nanmax(np.abs(values))
    if type != "trend":
        blocks = _blocks(values)
        values = blocks.std(axis=1, ddof=1) if type == "deviation" else np.ptp(blocks, axis=1)
    p_value = _sign_test(values, rounding)
    if p_value <= alpha / 2:
        return CoxStuart(1, p_value, "H1: There is change (upwards or downwards).")
    return CoxStuart(0, p_value, "H0: There is no change present.")


def _blocks(values: Floats) -> Floats:
    """Consecutive blocks, a row each. What is left over is dropped from the middle."""
    size = 2 + sum(values.size >= length for length in _LONGER_BLOCKS_FROM)
    count, spare = divmod(values.size, size)
    return np.delete(values, round(count / 2) * size + np.arange(spare)).reshape(count, size)


def _sign_test(values: Floats, rounding: float) -> float:
    pairs, distance = values.size // 2, (values.size + 1) // 2
    changes = values[distance:] - values[:pairs]
    rises, falls = np.count_nonzero(changes > rounding), np.count_nonzero(changes < -rounding)
    # As in R, the unpaired middle point of an odd length counts as a trial.
    trials = int(rises + falls) + distance - pairs
    if not np.isnan(changes).any():
        if matches_r("tsutils.balanced_pairs") and not changes.sum():
            return 1.0
        if matches_r("tsutils.tied_pairs"):
            trials = distance
    return float(scipy.special.bdtr(min(rises, falls), trials, 0.5)) if rises + falls else 1.0


def trend_p_value(trend: Ts) -> float:
    """Cox and Stuart's test on a moving average, whose last digits are rounding."""
    return _sign_test(trend.values, LAST_DIGITS * np.nanmax(np.abs(trend.values)))


@checks_switches
def trendtest(y: Series, extract: bool = False, type: str = "aicc", mta: bool = False) -> bool:
    """Whether a series has a trend.

    Parameters
    ----------
    extract
        Test the centred moving average rather than the data.
    type
        "aicc" asks whether exponential smoothing with a trend, damped or not, has a lower AICc
        than without. "cs" is `coxstuart` at 5%.
    mta
        Take a majority over the totals of 1, 2, ... observations, up to a whole cycle.

    Notes
    -----
    R equivalent: ``tsutils::trendtest``. Totals that are too few for an AICc have no vote.

    Examples
    --------
    >>> trendtest(pf.datasets.air_passengers(), type="cs")
    True
    """
    by_aicc = match_arg("type", type, ("aicc", "cs")) == "aicc"
    x, period = series_and_period(y, None if extract or mta else 1, "frequency")
    values = (trend_of(x, period) if extract else x).values
    least = _LEVEL_AND_TRENDS[0][1] if by_aicc else 2
    if (observed := np.count_nonzero(~np.isnan(values))) < least:
        raise bad_call(f"This test for trend needs {least} observations, not {observed}.")
    levels = [values]
    for span in range(2, period + 1 if mta else 0):
        totals = values[values.size % span :].reshape(-1, span).sum(axis=1)
        if np.count_nonzero(~np.isnan(totals)) >= max(least, _SHORTEST_AGGREGATE):
            levels.append(totals)
    votes = [_trend_lowers_aicc(level) if by_aicc else coxstuart(level).H for level in levels]
    return 2 * sum(votes) > len(votes)


def _trend_lowers_aicc(values: Floats) -> bool:
    observed = np.count_nonzero(~np.isnan(values))
    level, *trends = (
        ets(values, model, damped="d" in model).aicc
        for model, least in _LEVEL_AND_TRENDS
        if observed >= least
    )
    return any(aicc < level for aicc in trends)
