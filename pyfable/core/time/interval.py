"""The spacing of an index, and the calendar arithmetic that follows from it.

Times map to ordinals, whole numbers in which consecutive periods are `stride` apart. All the
arithmetic is done on ordinals.
"""

import math
import re
from dataclasses import field, replace
from functools import cached_property

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints
from pyfable.core.errors import bad_call
from pyfable.core.state import record
from pyfable.core.time.zones import localise
from pyfable.core.wording import argument

MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
DAYS_IN = {"week": 7, "day": 1, "business day": 1}
NANOSECONDS_IN = {
    "hour": 3600 * 10**9,
    "minute": 60 * 10**9,
    "second": 10**9,
    "millisecond": 10**6,
    "microsecond": 10**3,
    "nanosecond": 1,
}
_TICK = {"ms": 10**6, "us": 10**3, "ns": 1}
_DAY = 24 * NANOSECONDS_IN["hour"]
_SECONDS_IN = (
    {unit: months * 365.25 / 12 * 86400 for unit, months in MONTHS_IN.items()}
    | {"week": 7 * 86400, "day": 86400, "business day": 7 / 5 * 86400}
    | {unit: nanoseconds / 1e9 for unit, nanoseconds in NANOSECONDS_IN.items()}
)
# tsibble's symbol comes first; polars' and pandas' spellings follow.
_SPELLINGS = {
    "year": "Y y yearly annual YS YE",
    "quarter": "Q q quarterly QS QE",
    "month": "M mo monthly MS ME",
    "week": "W w weekly",
    "day": "D d daily",
    "business day": "B b bd business weekday business_day",
    "hour": "h H hourly",
    "minute": "m min",
    "second": "s sec",
    "millisecond": "ms",
    "microsecond": "us µs",
    "nanosecond": "ns",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}
_LABELS = {"year": "%Y", "quarter": "%Y Q%q", "month": "%Y %b", "week": "%G W%V"}
_A_MONDAY = np.datetime64("1970-01-05")
_INT64 = pl.Int64()


def parse_duration(text: str) -> tuple[float, str]:
    """A count and a unit.

    >>> parse_duration("2 years"), parse_duration("30m"), parse_duration("business days")
    ((2.0, 'year'), (30.0, 'minute'), (1.0, 'business day'))
    >>> parse_duration("2 years 6 months"), parse_duration("1 hour 30 minutes")
    ((30.0, 'month'), (90.0, 'minute'))
    """
    if re.fullmatch(r"\s*([0-9]+ [a-z]+ ){1,5}[0-9]+ [a-z]+\s*", text):
        parts = [parse_duration(part) for part in re.findall("[0-9]+ [a-z]+", text)]
        for sizes in (MONTHS_IN, {"week": 7, "day": 1}, NANOSECONDS_IN):
            if all(unit in sizes for _, unit in parts):
                least = min((unit for _, unit in parts), key=sizes.__getitem__)
                return sum(count * sizes[unit] for count, unit in parts) / sizes[least], least
    match = re.fullmatch(r"\s*([0-9]+\.?[0-9]*)?\s*(\D+?)\s*", text)
    word = match[2] if match else ""
    unit = _UNITS.get(word) or (len(word) > 2 and _UNITS.get(word.lower().removesuffix("s")))
    if not match or not unit or float(match[1] or 1) == 0:
        raise bad_call(
            f"{text!r} is not a length of time.",
            'write it like "2 years", "1 quarter", "6 months", "business day" or "30 minutes".',
        )
    return float(match[1] or 1), unit


@record("interval")
class Interval:
    """`step` times a `unit`: a calendar or clock unit, or "unit" for a plain count."""

    unit: str
    step: int = 1
    dtype: pl.DataType = field(default=_INT64, compare=False, repr=False)
    # Where new times fall: on this day of the month (31 is the month's end), this many
    # nanoseconds after local midnight.
    day_of_month: int = field(default=1, compare=False, repr=False)
    time_of_day: int = field(default=0, compare=False, repr=False)
    # Whether sub-daily steps follow the local clock through daylight saving, not elapsed time.
    follows_clock: bool = field(default=False, compare=False, repr=False)
    # Whether the user or the times' spelling ("2024 Q1") named it, and not just their spacing.
    is_named: bool = field(default=False, compare=False, repr=False)
    # If not, rows count rather than periods, and the unit says only how to print a time.
    regular: bool = field(default=True, repr=False)

    def __str__(self) -> str:
        if not self.regular:
            return "!"
        return f"{self.step}{_SPELLINGS[self.unit].split()[0] if self.unit != 'unit' else ''}"

    @property
    def stride(self) -> int:
        """The distance between the ordinals of consecutive periods."""
        if not isinstance(self.dtype, pl.Date | pl.Datetime):
            return self.step
        if self.unit in NANOSECONDS_IN:
            return self.step * NANOSECONDS_IN[self.unit] // self._tick
        return self.step * (MONTHS_IN | DAYS_IN)[self.unit]

    @property
    def _tick(self) -> int:
        return _TICK[self.dtype.time_unit] if isinstance(self.dtype, pl.Datetime) else _DAY

    @property
    def time_zone(self) -> str | None:
        return self.dtype.time_zone if isinstance(self.dtype, pl.Datetime) else None

    def ordinals(self, times: pl.Series) -> Ints:
        times = self.conform(times)
        if self.dtype.is_integer():
            return times.cast(pl.Int64).to_numpy()
        on_the_clock = self.follows_clock or self.unit not in NANOSECONDS_IN
        if self.time_zone and on_the_clock:
            times = times.dt.replace_time_zone(None)
        ticks = times.cast(pl.Int64).to_numpy()
        if self.unit in NANOSECONDS_IN:
            return ticks
        days = ticks if self.dtype == pl.Date else ticks // (_DAY // self._tick)
        if self.unit in MONTHS_IN:
            return _converted(days, "M8[D]", "M8[M]")
        if self.unit == "business day":
            return np.busday_count(_A_MONDAY, days.view("M8[D]"))
        return days

    def times(self, ordinals: Ints, name: str = "") -> pl.Series:
        if self.dtype.is_integer():
            return pl.Series(name, ordinals).cast(self.dtype)
        if self.unit in NANOSECONDS_IN:
            if not self.follows_clock:
                return pl.Series(name, ordinals).cast(self.dtype)
            return self._on_the_clock(name, ordinals)
        days = ordinals
        if self.unit in MONTHS_IN:
            days = _first_days(ordinals)
            if self.day_of_month > 1:
                days = np.minimum(days + self.day_of_month, _first_days(ordinals + 1)) - 1
        elif self.unit == "business day":
            days = np.busday_offset(_A_MONDAY, ordinals).view(np.int64)
        if self.dtype == pl.Date:
            return pl.Series(name, days.astype(np.int32)).cast(pl.Date)
        if np.abs(days).max(initial=0) >= 2**63 // (_DAY // self._tick):
            raise bad_call(
                f"These times are beyond the range of {self.dtype}.", "cast the index to pl.Date."
            )
        return self._on_the_clock(
            name, days * (_DAY // self._tick) + self.time_of_day // self._tick
        )

    def _on_the_clock(self, name: str, ticks: Ints) -> pl.Series:
        assert isinstance(self.dtype, pl.Datetime)
        clock = pl.Series(name, ticks).cast(pl.Datetime(self.dtype.time_unit))
        return localise(clock, self.time_zone)

    def conform(self, times: pl.Series) -> pl.Series:
        """Times from another table, in the type of this index."""
        if times.dtype == self.dtype or (times.dtype.is_integer() and self.dtype.is_integer()):
            return times
        if not (times.dtype.is_temporal() and self.dtype.is_temporal()):
            raise bad_call(
                f"The index is {self.dtype} in one table and {times.dtype} in the other."
            )
        if not isinstance(self.dtype, pl.Datetime):
            return times.dt.date()
        if isinstance(times.dtype, pl.Datetime) and times.dtype.time_zone:
            if self.time_zone:
                return times.cast(self.dtype)
            times = times.dt.replace_time_zone(None)
        return localise(times.cast(pl.Datetime(self.dtype.time_unit)), self.time_zone)

    def labels(self, times: pl.Series) -> pl.Series:
        """Times as tsibble prints them: "2020 Mar", "2020 Q1", "2020 W53"."""
        if self.dtype.is_integer():
            return times.cast(pl.String)
        clock = " %H:%M:%S%.f" if self.unit in NANOSECONDS_IN or self.time_of_day else ""
        return times.dt.to_string(_LABELS.get(self.unit, f"%Y-%m-%d{clock}"))

    def label(self, ordinal: int) -> str:
        return self.labels(self.times(np.array([ordinal])))[0]

    def common_periods(self) -> dict[str, float]:
        """Observations in each longer calendar cycle, longest first. R: ``common_periods``.

        >>> Interval("hour").common_periods()
        {'year': 8766.0, 'week': 168.0, 'day': 24.0}
        """
        if self.unit == "unit" or not self.regular:
            return {}
        if self.unit == "week":
            return {"year": 52 / self.step}
        cycles = ["year"] if self.unit in MONTHS_IN else ["year", "week"]
        if self.unit in NANOSECONDS_IN:
            cycles += ["day", "hour", "minute", "second"]
        periods = {cycle: self.period_of(cycle) for cycle in cycles}
        return {cycle: period for cycle, period in periods.items() if period > 1}

    @cached_property
    def period(self) -> int:
        """The default seasonal period: the shortest whole cycle of a day or longer, else 1."""
        periods = self.common_periods()
        cycles = (periods.get(cycle, 0.0) for cycle in ("day", "week", "year"))
        return next((int(period) for period in cycles if period > 1 and period % 1 == 0), 1)

    @property
    def of_lags(self) -> "Interval":
        """What a lag counts: these periods, or rows if they are irregular."""
        return Interval(self.unit, self.step) if self.regular else Interval("unit")

    def period_of(self, duration: str) -> float:
        """Observations in a length of time such as "1 year". It need not be a whole number."""
        count, unit = parse_duration(duration)
        if self.unit == "unit":
            raise bad_call(
                f"{duration!r} has no meaning for an index of plain integers.",
                "give a number of steps.",
            )
        if self.unit == "business day" and unit == "day":
            unit = self.unit
        return round(count * _SECONDS_IN[unit] / (self.step * _SECONDS_IN[self.unit]), 9)

    def with_stride(self, stride: int) -> "Interval":
        """The same calendar in steps of `stride` ordinals, named by the largest unit that fits."""
        if self.dtype.is_integer() or self.unit == "business day":
            return replace(self, step=stride)
        sizes = next(s for s in (MONTHS_IN, DAYS_IN, NANOSECONDS_IN) if self.unit in s)
        span = stride * (self._tick if sizes is NANOSECONDS_IN else 1)
        # Six months stay six months, as tsibble prints them, not two quarters.
        fits = (
            u for u, size in sizes.items() if span % size == 0 and (u != "quarter" or span == 3)
        )
        unit = next(fits)
        return replace(self, unit=unit, step=span // sizes[unit])


def _first_days(months: Ints) -> Ints:
    return _converted(months, "M8[M]", "M8[D]")


def _converted(counts: Ints, source: str, target: str) -> Ints:
    """Between days and months. That is slow, so times that many series share are done once."""
    if counts.size > 1000 and (last := counts.max()) - (first := counts.min()) < counts.size // 2:
        return _converted(np.arange(first, last + 1), source, target)[counts - first]
    return counts.view(source).astype(target).view(np.int64)


def infer_interval(times: pl.Series, offsets: Ints, declared: str | int | None = None) -> Interval:
    """The one interval of a table whose series lie end to end, each in time order."""
    dtype = times.dtype
    if dtype.is_integer() or times.is_empty():
        # tsibble takes integers in this range for years.
        years = times.len() > 0 and bool(times.is_between(1582, 2499).all())
        calendars = [
            Interval("year" if years else "unit" if dtype.is_integer() else "day", 1, dtype)
        ]
    else:
        calendars = _calendars(times if offsets.size <= 2 else times.unique())
    if declared is not None:
        return replace(_declared(declared, calendars, times), is_named=True)
    strides = [_common_stride(calendar.ordinals(times), offsets) for calendar in calendars[:1]]
    if calendars[0].follows_clock:
        # On the clock only if that is the coarser reading: 00:00, 06:00, 12:00, 18:00 all year.
        strides.append(_common_stride(calendars[1].ordinals(times), offsets))
    best = strides.index(max(strides)) if len(set(strides)) > 1 else len(strides) - 1
    return calendars[best].with_stride(strides[best]) if strides[best] else calendars[best]


def _calendars(times: pl.Series) -> list[Interval]:
    """The calendars that reproduce these times exactly, coarsest first."""
    dtype = times.dtype
    days = Interval("day", 1, dtype)
    clocks = []
    if isinstance(dtype, pl.Datetime):
        days = replace(days, time_of_day=int(times.dt.time().to_physical().to_numpy().min()))
        clocks = [Interval("second", 1, dtype)]
        if dtype.time_zone:
            clocks.insert(0, replace(clocks[0], follows_clock=True))

    def reproduces(calendar: Interval) -> bool:
        # A wrong calendar mostly fails on the first few.
        parts = (times.head(2), times) if len(times) > 1000 else (times,)
        return all(calendar.times(calendar.ordinals(p)).equals(p, check_names=False) for p in parts)

    if clocks and not reproduces(days):
        return [clock for clock in clocks if reproduces(clock)]
    dates = days.ordinals(times)
    months = _converted(dates, "M8[D]", "M8[M]")
    first_days = _first_days(months)
    day, month_length = dates - first_days + 1, _first_days(months + 1) - first_days
    # A lone date is a month only if it starts or ends one.
    for anchor in (31, int(day.max()) if np.ptp(dates) else 1):
        if np.array_equal(day, np.minimum(month_length, anchor)):
            return [replace(days, unit="month", day_of_month=anchor), days]
    return [days]


def _common_stride(ordinals: Ints, offsets: Ints) -> int:
    steps = np.diff(ordinals)
    steps[offsets[1:-1] - 1] = 0  # series need not be in phase with each other
    if not steps.any():
        steps = np.diff(np.unique(ordinals))
    smallest = int(steps.min(where=steps > 0, initial=2**62)) if steps.size else 0
    if smallest <= 1:
        return smallest
    return math.gcd(smallest, int(np.gcd.reduce(steps[steps % smallest != 0], initial=0)))


def _declared(declared: str | int, calendars: list[Interval], times: pl.Series) -> Interval:
    dtype = times.dtype
    count, unit = parse_duration(declared) if isinstance(declared, str) else (declared, "unit")
    too_fine = unit in NANOSECONDS_IN and count * NANOSECONDS_IN[unit] % calendars[0]._tick
    if count % 1 or count < 1 or (dtype.is_temporal() and (unit == "unit" or too_fine)):
        raise bad_call(
            f"An interval of {declared!r} does not suit an index of type {dtype}.",
            'use a whole number of a unit, such as "1 month" or "business day".',
        )
    if dtype.is_integer():
        # The integers count these units; this gives them a seasonal period.
        return Interval(unit, int(count), dtype)
    if unit == "business day" and (weekend := times.filter(times.dt.weekday() > 5)).len():
        raise bad_call(
            f"The interval is business days, but {weekend.len():,} rows fall on a weekend "
            f"(first: {weekend[0]}).",
            f"remove them, or use {argument('interval', 'day')}.",
        )
    if unit in NANOSECONDS_IN:
        clock = calendars[0].follows_clock and count * NANOSECONDS_IN[unit] > NANOSECONDS_IN["hour"]
        interval = Interval(unit, int(count), dtype)
        in_step = np.ptp(interval.ordinals(times) % interval.stride) == 0
        interval = replace(interval, follows_clock=clock and not in_step)
    else:
        interval = replace(calendars[0], unit=unit, step=int(count), follows_clock=False)
    return interval.with_stride(interval.stride)
