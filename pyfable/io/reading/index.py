"""Where a table keeps its times: in one column, in several, or nowhere."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call, listing
from pyfable.core.time.interval import MONTHS_IN, NANOSECONDS_IN, parse_duration
from pyfable.core.time.text import month_number, read_span, span_of
from pyfable.core.wording import argument
from pyfable.io.reading.cells import SAMPLE_ROWS, Cells, Column
from pyfable.io.reading.layout import folded
from pyfable.io.reading.times import is_time
from pyfable.tidy.tsibble.tsibble import tsibble

Start = str | int | date | tuple[int, int]

_UNIT_NAMES = {
    "year": "year yr jahr année año anno ano jaar",
    "quarter": "quarter qtr quartal trimestre kwartaal",
    "month": "month mon mth monat mois mes mese mês maand",
    "week": "week wk woche kw semaine semana settimana",
    "day": "day tag jour día giorno dia dag",
    "hour": "hour hr",
}
_TIME_NAMES = ("date", "time", "period", "t", "ds", "index")


def unit_named(name: str) -> str | None:
    words = set(re.split(r"[\W_]+", folded(name)))
    return next((unit for unit, names in _UNIT_NAMES.items() if words & set(names.split())), None)


def unit_of_interval(interval: str | int | None) -> str | None:
    return parse_duration(interval)[1] if isinstance(interval, str) else None


def unit_of_parts(parts: Sequence[str]) -> str | None:
    """The unit of "Jan", "Q1" or "W1", which need a year."""
    if parts and all(map(month_number, parts)):
        return "month"
    for unit in ("quarter", "week", "month"):
        if parts and all(re.fullmatch(rf"(?i){unit[0]}[a-z]* ?\d\d?", part) for part in parts):
            return unit
    return None


def dated_columns(cells: Cells, others: Sequence[str]) -> list[str]:
    return [
        column.name
        for column in cells.frame.drop(others).head(20)
        if column.dtype in (pl.Date, pl.Datetime)
        or (column.dtype == pl.String and 2 * sum(map(is_time, column.drop_nulls())) > len(column))
    ]


def guess_index(cells: Cells, others: Sequence[str]) -> list[str]:
    """The one column of times, or else the columns that are named for parts of a time."""
    frame, dated = cells.frame.drop(others), dated_columns(cells, others)
    by_unit = {unit_named(name): name for name in frame.columns if " " not in name}
    if not dated and "year" in by_unit:
        for units in (("month", "day"), ("week",), ("month",), ("quarter",), ()):
            if all(unit in by_unit for unit in units):
                return [by_unit[unit] for unit in ("year", *units)]
    found = dated or [
        name for name in frame.columns if folded(name) in (*_TIME_NAMES, *_UNIT_NAMES)
    ]
    if len(found) != 1:
        raise bad_call(
            f"Cannot tell which column of {cells.source} holds the time.",
            f"name it or its parts with {argument('index')}, among "
            f"{listing(found or frame.columns)}. Values without times need {argument('start')}.",
        )
    return found


def with_its_year(cells: Cells, names: list[str], key: Sequence[str]) -> list[str]:
    """Add the column of years to one of months, quarters or weeks that has none of its own."""
    years = [name for name in cells.frame.columns if folded(name) in _UNIT_NAMES["year"].split()]
    if len(names) > 1 or len(years) != 1 or years[0] in key:
        return names
    parts = cells.frame[names[0]].head(SAMPLE_ROWS).drop_nulls().cast(pl.String)
    most = {"month": 12, "quarter": 4, "week": 53}.get(unit_named(names[0]) or "", 0)
    counts = (cells.frame[names[0]].cast(pl.Int64, strict=False) <= most).all() if most else False
    is_part = unit_of_parts(parts.to_list()) or (counts and parts.str.contains(r"^\d\d?$").any())
    return [years[0], *names] if is_part else names


def joined_parts(cells: Cells, names: Sequence[str], interval_unit: str | None) -> Column:
    """One column of text from a year and its part, a year, month and day, or a date and a time."""
    units = [unit_named(name) for name in names]
    if all(units):
        names = [name for unit in _UNIT_NAMES for name in names if unit_named(name) == unit]
    first = cells.column(names[0])
    if len(names) == 1:
        return first
    parts = [cells.frame[name].cast(pl.String).str.strip_suffix(".0") for name in names]
    name, clock = names[-1], None
    if unit_named(name) == "hour" or parts[-1].str.contains(":").any():
        # A workbook holds a time of day as one on its day zero.
        clock = parts.pop().str.replace(r"^1899-\S+ ", "").str.replace(r"^(\d\d?)$", "${1}:00")
    if len(parts) == 1:
        text, name = parts[0].str.strip_suffix(" 00:00:00"), names[0]
    elif len(parts) == 2 and clock is None:
        unit = unit_of_parts(parts[1].drop_nulls().unique().to_list()) or unit_named(name)
        if (unit := unit or interval_unit) not in ("month", "quarter", "week"):
            raise bad_call(
                f"Cannot tell whether {name!r} counts months, quarters or weeks.",
                f"put the year first, and say which, as in {argument('interval', 'month')}.",
            )
        text = with_year(parts[0], parts[1], str(unit))
    elif len(parts) == 3:
        text, name = parts[0] + "-" + parts[1] + "-" + parts[2], "date"
    else:
        raise bad_call(
            f"Cannot make one time from the columns {listing(names)}.",
            "name a year and its month, quarter or week; year, month and day; or date and time.",
        )
    text = text if clock is None else text + " " + clock
    return replace(first, values=text.alias(name), place=cells.place, stored=None)


def with_year(years: pl.Series, parts: pl.Series, unit: str) -> pl.Series:
    return years + " " + parts.str.replace(r"^(?i:[qwm][a-z]* ?)?(\d+)$", unit[0].upper() + "${1}")


def counted_times(steps: pl.Series, start: Start, interval: str | int | None) -> pl.Series:
    """The times that lie these numbers of intervals after `start`."""
    unit, first = unit_of_interval(interval), start
    if isinstance(start, tuple) and len(start) == 2 and unit in ("month", "quarter", "week"):
        first = span_of(unit, *start).start.date()  # as R's ts() takes it
    is_count = unit in (None, "year")
    if isinstance(start, str | int) and re.fullmatch(r"-?\d{1,4}", str(start).strip()):
        first = int(start) if is_count or int(start) < 1000 else str(start)
    if isinstance(first, str):
        span = read_span(first)
        first = span.start if span.unit == "instant" else span.start.date()
        if interval is None and span.unit in ("week", *MONTHS_IN):
            interval = span.unit
    if not isinstance(first, (int, date) if is_count else date):
        raise bad_call(
            f"{argument('start', str(start))} is not a time.",
            f"write it like {argument('start', '2020 Jan')}.",
        )
    if interval is None and not isinstance(first, int):
        raise bad_call(
            f"{argument('start', str(start))} does not say how far apart the values are.",
            f"add the interval, as in {argument('interval', 'day')}.",
        )
    times = pl.Series("time", [first])
    if unit in NANOSECONDS_IN and times.dtype == pl.Date:
        times = times.cast(pl.Datetime("us"))
    spacing = tsibble(times.to_frame(), "time", interval=interval).interval
    return spacing.times(
        spacing.ordinals(times) + steps.to_numpy().astype(np.int64) * spacing.stride
    )
