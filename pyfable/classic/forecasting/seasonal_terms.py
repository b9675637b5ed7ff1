"""Matrices of seasonal predictors, for `tslm` and for ``xreg``."""

from collections.abc import Sequence

import numpy as np

from pyfable.classic.arguments import checks_switches
from pyfable.classic.forecasts import horizon_of
from pyfable.classic.multiseasonal import periods_of
from pyfable.classic.series import MONTHS, Series, Ts, as_ts
from pyfable.core.arrays import Ints
from pyfable.core.errors import bad_call
from pyfable.models.design.clock import MAX_COLUMNS, harmonics, waves


def _span(x: Ts, h: int | None) -> Ts:
    """A series with the times of `x`, or with the `h` times after it."""
    return x.like(np.zeros(len(x))) if h is None else x.after(np.zeros(horizon_of(h, x)))


def fourier(x: Series, K: int | Sequence[int], h: int | None = None) -> Ts:
    """Sines and cosines of the first `K` harmonics, for the times of `x` or the `h` after it.

    A series from `msts` takes one `K` for each of its periods. R equivalent: ``forecast::fourier``.

    >>> from pyfable.classic import ts
    >>> fourier(ts(range(8), frequency=4, start=2020), K=2, h=2)
            S1-4 C1-4 C2-4
    2022 Q1    1    0   -1
    2022 Q2    0   -1    1
    """
    series = as_ts(x, multiple=True)
    if not periods_of(series):
        raise bad_call("`fourier()` needs a seasonal series.", "give `ts()` a `frequency`.")
    span = _span(series, h)
    times = np.arange(1.0, len(span) + 1) + (0 if h is None else len(series))
    columns = [
        (f"{letter}{harmonic}-{round(period)}", values)
        for harmonic, period in harmonics(list(periods_of(series)), K)
        for letter, values in reversed(list(waves(times, harmonic, period)))
    ]
    if not columns:
        raise bad_call("`K` must be at least 1 for some period.")
    names, values = zip(*columns, strict=True)
    return Ts(np.column_stack(values), span.first, span.frequency, names)


def seasonaldummy(x: Series, h: int | None = None) -> Ts:
    """A dummy for each season but the last, for the times of `x` or the `h` after it.

    R equivalent: ``forecast::seasonaldummy``.

    >>> seasonaldummy(pf.datasets.us_change(), h=2)
            Q1 Q2 Q3
    2019 Q3  0  0  1
    2019 Q4  0  0  0
    """
    span = _span(as_ts(x, multiple=True), h)
    check_seasons(span)
    letter = "Q" if span.period == 4 else "S"
    seasons = range(span.period - 1)
    names = MONTHS[:-1] if span.period == 12 else [f"{letter}{at + 1}" for at in seasons]
    return Ts(span.seasons[:, None] == np.array(seasons), span.first, span.frequency, names)


def check_seasons(x: Ts) -> None:
    if x.frequency != x.period or not 1 < x.period <= MAX_COLUMNS:
        raise bad_call(
            f"Seasons need a whole frequency from 2 to {MAX_COLUMNS:,}, not {x.frequency}.",
            "give `ts()` a `frequency`; if it is long or fractional, use `fourier()`.",
        )


def monthdays(x: Series) -> Ts:
    """The number of days in each month or quarter. R equivalent: ``forecast::monthdays``.

    >>> monthdays(pf.datasets.air_passengers()).values[:3]
    array([31., 28., 31.])
    """
    series = as_ts(x, multiple=True)
    return series.like(np.diff(first_days(series, "monthdays")))


@checks_switches
def easter(x: Series, easter_mon: bool = False) -> Ts:
    """The share of Easter that falls in each month or quarter, to two decimals.

    Easter lasts from Good Friday to Sunday, or to Monday with `easter_mon`.

    R equivalent: ``forecast::easter``.

    >>> easter(Ts(range(4), 2018, frequency=4))
         Qtr1 Qtr2 Qtr3 Qtr4
    2018 0.67 0.33 0.00 0.00
    """
    series = as_ts(x, multiple=True)
    bounds = first_days(series, "easter")
    years = np.arange(int(series.first) - 1, int(series.last) + 2)
    holiday = np.arange(-2, 2 if easter_mon else 1)
    days = np.ravel(_easter_sundays(years)[:, None] + holiday)
    return series.like((np.diff(np.searchsorted(days, bounds)) / holiday.size).round(2))


def first_days(x: Ts, verb: str) -> Ints:
    """The day since 1970 on which each month or quarter begins, and the one after the last."""
    if x.frequency not in (4, 12):
        raise bad_call(f"`{verb}()` needs a frequency of 4 or 12, not {x.frequency}.")
    return _days(round((x.first - 1970) * 12) + np.arange(len(x) + 1) * (12 // x.period))


def _days(months: Ints) -> Ints:
    return months.view("M8[M]").astype("M8[D]").view(np.int64)


def _easter_sundays(years: Ints) -> Ints:
    """Days since 1970 of the Sunday after the Gregorian calendar's first full moon of spring."""
    golden, century = years % 19, years // 100
    # The moon's 19-year cycle drifts with the skipped leap days, and by 8 days in 2,500 years.
    drift = century - century // 4 - (8 * century + 13) // 25
    wait = (19 * golden + 15 + drift) % 30
    wait -= (wait == 29) | ((wait == 28) & (golden > 10))
    full_moon = _days((years - 1970) * 12 + 2) + 20 + wait
    return full_moon + 7 - (full_moon + 4) % 7  # day 0 was a Thursday
