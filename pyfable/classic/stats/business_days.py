"""Trading days in each month or quarter."""

from collections.abc import Callable, Iterable
from datetime import date, timedelta

import holidays
import numpy as np

from pyfable.classic.arguments import match_arg
from pyfable.classic.forecasting.seasonal_terms import first_days
from pyfable.classic.series import Series, Ts, as_ts
from pyfable.core.errors import bad_call

LAST_YEAR = 2100
_NERC = ("New Year", "Memorial", "Independence Day", "Labor", "Thanksgiving", "Christmas Day")
_ZURICH = ("Berchtold", "Sechseläuten", "Knabenschiessen")


def _named(calendar: holidays.HolidayBase, names: Iterable[str]) -> list[date]:
    return [day for name in names for day in calendar.get_named(name, "startswith")]


def _nerc(years: range) -> list[date]:
    """The power market's six holidays. One on a Sunday moves to Monday; one on a Saturday stays."""
    days = _named(
        holidays.country_holidays("US", years=years, observed=False, language="en_US"), _NERC
    )
    return [day + timedelta(day.isoweekday() == 7) for day in days]


def _zurich(years: range) -> list[date]:
    kinds = ("public", "half_day", "optional")
    city = holidays.country_holidays("CH", "Stadt Zurich", years, language="de", categories=kinds)
    return [*holidays.country_holidays("CH", "ZH", years), *_named(city, _ZURICH)]


# Each calendar's first year, and its holidays in some years.
_CENTRES: dict[str, tuple[int, Callable[[range], Iterable[date]]]] = {
    "New York": (1885, lambda years: holidays.financial_holidays("NYSE", years=years)),
    "London": (1872, lambda years: holidays.country_holidays("GB", "ENG", years)),
    "NERC": (1894, _nerc),
    "Toronto": (2002, lambda years: holidays.financial_holidays("XTSE", years=years)),
    "Zurich": (1902, _zurich),
}


def bizdays(x: Series, FinCenter: str = "New York") -> Ts:
    """The number of weekdays that are not holidays in each month or quarter.

    `FinCenter` is "New York", "London", "NERC", "Toronto" (from 2002) or "Zurich". The holidays are
    those of the library ``holidays``. R equivalent: ``forecast::bizdays``.

    >>> bizdays(Ts(range(4), 2019, frequency=4)).values
    array([61., 63., 64., 64.])
    """
    series = as_ts(x, multiple=True)
    centre = match_arg("FinCenter", FinCenter, list(_CENTRES))
    bounds = first_days(series, "bizdays").view("M8[D]")
    known_from, closed = _CENTRES[centre]
    years = range(int(series.first + 1e-9), int(series.last + 1e-9) + 1)
    if years[0] < known_from or years[-1] > LAST_YEAR:
        raise bad_call(
            f"The holidays of {centre} are known from {known_from} to {LAST_YEAR}, but the series "
            f"runs from {years[0]} to {years[-1]}.",
            "give `ts()` its real `start`, or cut the series with `window()`.",
        )
    return series.like(np.busday_count(bounds[:-1], bounds[1:], holidays=list(closed(years))))
