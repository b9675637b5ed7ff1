"""Where each time falls in a seasonal cycle, on the calendar and on the local clock."""

from __future__ import annotations

import calendar
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import bad_call
from pyfable.core.time.interval import MONTHS_IN, NANOSECONDS_IN, Interval, parse_duration
from pyfable.plot.seasons import MAX_LABELLED_SEASONS, Groups, Seasons
from pyfable.tidy.plots.columns import follows_on

if TYPE_CHECKING:
    from pyfable.tidy.tsibble.tsibble import Tsibble

Period = int | float | str | None


@dataclass(frozen=True)
class Cycle:
    every: str  # as polars truncates to it
    length: np.timedelta64  # at its longest
    name_format: str
    season_format: str
    ticks: Mapping[float, str]  # at shares of the length


def _evenly(labels: list[str]) -> dict[float, str]:
    return {i / len(labels): label for i, label in enumerate(labels)}


_DAY = np.timedelta64(1, "D")
_MONTH_STARTS = np.cumsum([0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30]) / 366
_MONTHS = dict(zip(_MONTH_STARTS.tolist(), calendar.month_abbr[1:], strict=True))
_SIXTHS = _evenly([f":{n:02}" for n in range(0, 60, 10)])
_HOURS = _evenly([f"{hour:02}:00" for hour in range(0, 24, 3)])
_CYCLES = {
    "year": Cycle("1y", 366 * _DAY, "%Y", "%-d %b", _MONTHS),
    "quarter": Cycle("1q", 92 * _DAY, "%Y Q%q", "", {d / 92: str(d + 1) for d in range(0, 92, 14)}),
    "month": Cycle("1mo", 31 * _DAY, "%Y %b", "%-d", {d / 31: str(d + 1) for d in range(0, 31, 7)}),
    "week": Cycle("1w", 7 * _DAY, "%G W%V", "%a", _evenly(list(calendar.day_abbr))),
    "day": Cycle("1d", _DAY, "%Y-%m-%d", "%H:%M", _HOURS),
    "hour": Cycle("1h", np.timedelta64(1, "h"), "%Y-%m-%d %H:%M", ":%M", _SIXTHS),
    "minute": Cycle("1m", np.timedelta64(1, "m"), "%Y-%m-%d %H:%M", ":%S", _SIXTHS),
}


def chosen_period(data: Tsibble, period: Period, longest: bool = False) -> str | int:
    """The name of a calendar cycle, or else a number of observations. It is 1 if there is none.

    By default it is the models' period, or the `longest` that the data go through about twice.
    """
    interval = data.interval
    common = interval.common_periods()
    if period is None:
        first, last = data.ends()
        steps = (last - first).max() / interval.stride + 1
        usable = [name for name, size in common.items() if steps >= 1.5 * size] if longest else []
        if not usable and interval.period == 1:
            usable = list(common)[-1:]
        period = usable[0] if usable else interval.period
    if isinstance(period, str):
        count, unit = parse_duration(period)
        size = common[unit] if count == 1 and unit in common else interval.period_of(period)
        name = unit if count == 1 else None
    elif isinstance(period, Real) and not isinstance(period, bool):
        size, name = period, next((n for n, size in common.items() if size == period), None)
    else:
        size, name = 0, None
    weeks_in_months = interval.unit == "week" and name != "year"
    if name in _CYCLES and interval.dtype.is_temporal() and size > 1 and not weeks_in_months:
        return name
    if not 1 <= size <= 10**12 or size % 1 != 0:
        raise bad_call(
            f"A period of {period!r} is not a whole number of the data's steps, {interval}.",
            'use a number of observations, or a cycle such as "year", "week" or "day".',
        )
    return int(size)


def seasons_of(data: Tsibble, period: str | int) -> Seasons:
    if isinstance(period, str):
        return _on_the_calendar(data, period)
    # Cycles that the calendar lacks are counted from the table's first time.
    interval = data.interval
    ordinals = interval.ordinals(data[data.index])
    start = ordinals.min()
    cycle, season = np.divmod((ordinals - start) // interval.stride, period)
    cycles = Groups(cycle.max() + 1, lambda i: interval.label(start + i * period * interval.stride))
    every = -(-period // MAX_LABELLED_SEASONS)
    ticks = {i / period: str(i + 1) for i in range(0, period, every)}
    seasons = Groups(period, lambda i: str(i + 1))
    return Seasons(cycle, season, season / period, follows_on(data), cycles, seasons, ticks)


def _on_the_calendar(data: Tsibble, name: str) -> Seasons:
    interval, times, kind = data.interval, data[data.index], _CYCLES[name]
    clock = times.dt.replace_time_zone(None) if interval.time_zone else times.cast(pl.Datetime)
    starts, ticks = clock.dt.truncate(kind.every), kind.ticks
    name_format, season_format = kind.name_format, kind.season_format
    if interval.unit == "week":
        position = (clock.dt.week().to_numpy() - 1) / 53
        starts, name_format, season_format = _iso_new_year(clock), "%G", "W%V"
        ticks = {(week - 1) / 53: f"W{week:02}" for week in (1, *range(5, 51, 5))}
    elif interval.unit in MONTHS_IN:
        months = (clock.dt.month().to_numpy() - 1) % MONTHS_IN[name]
        position = months // MONTHS_IN[interval.unit] * MONTHS_IN[interval.unit] / MONTHS_IN[name]
        season_format = "" if name != "year" else "Q%q" if interval.unit == "quarter" else "%b"
    else:
        position, ticks = _share_elapsed(clock, starts, name, interval)
        if season_format and interval.unit in NANOSECONDS_IN and kind.length > _DAY:
            season_format += " %H:%M"

    places, first_rows, season = np.unique(position, return_index=True, return_inverse=True)
    seasons = _named(clock.gather(first_rows), season_format)
    if seasons.count <= MAX_LABELLED_SEASONS:
        ticks = {place: seasons.name(i) for i, place in enumerate(places.tolist())}
    distinct = starts.unique().sort()
    cycle: Ints = distinct.search_sorted(starts).to_numpy().astype(np.int64)
    cycles = _named(distinct, name_format)
    return Seasons(cycle, season, position, follows_on(data), cycles, seasons, ticks)


def _iso_new_year(clock: pl.Series) -> pl.Series:
    """A day that is always in the first week of the ISO year."""
    return pl.select(pl.date(pl.lit(clock).dt.iso_year(), 1, 4)).to_series()


def _share_elapsed(
    clock: pl.Series, starts: pl.Series, name: str, interval: Interval
) -> tuple[Floats, Mapping[float, str]]:
    kind, elapsed = _CYCLES[name], (clock - starts).to_numpy()
    if name == "year":
        # Every year gets a 29 February, so that dates line up.
        elapsed = elapsed + _DAY * (~clock.dt.is_leap_year() & (clock.dt.month() > 2)).to_numpy()
    working_week = name == "week" and interval.unit == "business day"
    return elapsed / (5 * _DAY if working_week else kind.length), kind.ticks


def _named(times: pl.Series, pattern: str) -> Groups:
    def name(i: int) -> str:
        return times[int(i) : int(i) + 1].dt.to_string(pattern)[0] if pattern else str(i + 1)

    return Groups(times.len(), name)
