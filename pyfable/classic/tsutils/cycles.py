"""What the seasonal tools share: their arguments, detrending and the test for a season."""

import numpy as np

from pyfable.classic.series import Series, Ts, as_observed, has_times
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.options import matches_r
from pyfable.stats.rank_tests import friedman_p_value, ranks_within_rows
from pyfable.stats.series import ROUNDING

DECOMPOSITIONS = ("multiplicative", "additive", "auto")
LONGEST_PERIOD = 1_000_000
# Values that differ by this share of their size may differ only by how they were summed.
LAST_DIGITS = 1e-13


def series_and_period(y: Series, period: float | None, name: str = "m") -> tuple[Ts, int]:
    """The series, and the period that was given or else its frequency."""
    x = as_observed(y)
    if period is not None:
        return x, whole_number(name, period, most=LONGEST_PERIOD)
    if not has_times(y, x) and not hasattr(y, "interval"):
        raise bad_call(
            f"Plain values have no frequency to take `{name}` from.",
            f"pass `{name}`, or make a series with `ts(y, frequency=12)`.",
        )
    if x.frequency > 1 and x.frequency != x.period:
        warn(f"The frequency {x.frequency:g} is not whole, so `{name}` is {x.period}.")
    return x, x.period


def first_season(x: Ts, period: int, s: int | None) -> int:
    """The season of the first observation, counted from zero."""
    return int(x.seasons[0]) % period if s is None else whole_number("s", s, most=period) - 1


def given_trend(name: str, trend: Series, x: Ts) -> Ts:
    """A caller's trend, matched to the series by position."""
    values = as_observed(trend).values
    if values.size != len(x):
        raise bad_call(f"`{name}` has {values.size} values, but the series has {len(x)}.")
    return x.like(values)


def settle_sign(decomposition: str, x: Ts, used: bool = True) -> str:
    """Data that are not all positive are decomposed additively, whatever was asked for."""
    if np.nanmin(x.values) > 0:
        return decomposition
    if used and decomposition == "multiplicative":
        warn("The series is not strictly positive, so the decomposition is additive.")
    return "additive"


def can_divide_by(trend: Ts) -> bool:
    """Ratios to a trend that crosses zero are arbitrarily large, though R takes them."""
    crosses_zero = np.nanmin(trend.values) <= 0 <= np.nanmax(trend.values)
    if not crosses_zero or (matches_r("tsutils.trend_crosses_zero") and trend.values.all()):
        return True
    warn("The trend reaches zero, so it is subtracted and any season is additive.")
    return False


def detrended(x: Ts, trend: Ts, multiplicative: bool) -> Floats:
    return x.values / trend.values if multiplicative else x.values - trend.values


def require_every_season(cycles: Floats) -> None:
    if empty := np.count_nonzero(np.isnan(cycles).all(axis=0)):
        raise bad_call(
            f"{empty} of the {cycles.shape[1]} seasons have no observation with a trend beside it.",
            "give a longer series, or fill in its gaps with `na_interp`.",
        )


def rounding_in(x: Ts) -> float:
    """How far apart two detrended values of a series can be by rounding alone."""
    low, high = np.nanmin(x.values), np.nanmax(x.values)
    return float(ROUNDING * (high - low) + LAST_DIGITS * max(-low, high))


def season_p_value(cycles: Floats, rounding: float) -> float | None:
    """Friedman's test on the complete cycles, or None if there are too few to test."""
    period = cycles.shape[1]
    complete = cycles[~np.isnan(cycles).any(axis=1)]
    if period == 1 or np.count_nonzero(~np.isnan(cycles)) < 2 * period or not len(complete):
        return None
    if min(np.ptp(np.nansum(cycles, axis=0)), np.ptp(complete)) <= rounding:
        return 1.0
    return friedman_p_value(ranks_within_rows(complete))
