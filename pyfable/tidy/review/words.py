"""Numbers and lengths of time in plain words, a column at a time."""

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.time.interval import Interval

DIGITS = 3
# Beyond these sizes, a number is written with an exponent.
TINY, HUGE = 1e-5, 1e15


def amounts(values: Floats) -> pl.Series:
    """Null for NaN.

    >>> amounts(np.array([1234567.8, -12.34, 0.5, 3.0, 1.2345e20])).to_list()
    ['1,234,568', '-12.3', '0.5', '3', '1.23e20']
    """
    if not values.size:  # as most checks find nothing, and polars takes a millisecond even so
        return pl.Series(dtype=pl.String)
    number = pl.Series(values + 0.0, nan_to_null=True)
    size = number.abs()
    backwards = number.round().cast(pl.Int64, strict=False).cast(pl.String).str.reverse()
    grouped = backwards.str.replace_all(r"(\d{3})\B", "$1,").str.reverse()
    exponent = size.log10().floor()
    scientific = significant(number / 10.0**exponent) + "e" + significant(exponent)
    is_extreme = size.is_finite() & (size > 0) & ~size.is_between(TINY, HUGE)
    plain = grouped.zip_with(size.is_between(999.5, HUGE), significant(number))
    return scientific.zip_with(is_extreme, plain)


def significant(number: pl.Series, digits: int = DIGITS) -> pl.Series:
    """Numbers as text, rounded to so many significant digits."""
    return number.round_sig_figs(digits).cast(pl.String).str.strip_suffix(".0")


def percentages(shares: Floats) -> pl.Series:
    return amounts(np.round(100 * shares)) + "%"


def either(condition: Bools, if_so: str, if_not: str) -> pl.Series:
    return pl.Series([if_not, if_so]).gather(condition.astype(np.int64))


def periods(counts: Ints, interval: Interval) -> pl.Series:
    """What follows "the last" or "the next".

    >>> periods(np.array([1, 3]), Interval("month")).to_list()
    ['month', '3 months']
    """
    is_plain = interval.step == 1 and interval.unit != "unit"
    unit = interval.unit if is_plain else "period"
    several = amounts(counts.astype(np.float64)) + f" {unit}s"
    return several.scatter(np.flatnonzero(counts == 1), unit)
