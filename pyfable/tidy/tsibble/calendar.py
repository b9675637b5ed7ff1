"""Building an index of months, quarters or weeks from text, dates or parts."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call, whole_number
from pyfable.core.time.text import looks_like_period, read_span, span_of

TimeInput = str | int | date | pl.Expr | pl.Series | Sequence[Any] | np.ndarray

_POLARS_UNITS = {"month": "1mo", "quarter": "1q", "week": "1w"}
_NAMED_QUARTER = re.compile(r"[Qq]|^\s*\d{4}[-/ ]?\d\s*$")


def yearmonth(time: TimeInput, month: TimeInput | None = None) -> Any:
    """The first day of each month, from text, from dates, or from a year and a month.

    A column's name or an expression gives an expression, a sequence gives a series, and one
    value gives a date. R equivalents: ``yearmonth`` and ``make_yearmonth``.

    Examples
    --------
    >>> yearmonth("2020 Mar"), yearmonth(2020, 3)
    (datetime.date(2020, 3, 1), datetime.date(2020, 3, 1))
    >>> frame = pl.DataFrame({"Year": [1990], "Month": ["July"]})
    >>> frame.select(month=yearmonth("Year", "Month")).item()
    datetime.date(1990, 7, 1)
    """
    return _period_starts("month", time, month)


def yearquarter(time: TimeInput, quarter: TimeInput | None = None, fiscal_start: int = 1) -> Any:
    """The first day of each quarter. It takes what `yearmonth` takes.

    A fiscal year begins in the month `fiscal_start`, and is named for the year in which it ends.
    The result is a plain date, so it prints as the calendar's quarter.

    >>> yearquarter(["2020 Q2", "2020-11-05"]).to_list()
    [datetime.date(2020, 4, 1), datetime.date(2020, 10, 1)]
    >>> yearquarter("2020 Q1", fiscal_start=7)
    datetime.date(2019, 7, 1)
    """
    lead = (1 - whole_number("fiscal_start", fiscal_start, most=12)) % 12
    return _period_starts("quarter", time, quarter, lead)


def yearweek(time: TimeInput, week: TimeInput | None = None) -> Any:
    """The Monday of each ISO week. It takes what `yearmonth` takes.

    >>> yearweek("2020 W53")
    datetime.date(2020, 12, 28)
    """
    return _period_starts("week", time, week)


def _period_starts(unit: str, time: TimeInput, part: TimeInput | None, lead: int = 0) -> Any:
    """`lead` is the months by which the year begins before the calendar's."""
    is_name = isinstance(time, str) and not looks_like_period(time)
    if is_name or isinstance(time, pl.Expr) or isinstance(part, pl.Expr):
        inputs = [_expression(given) for given in (time, part) if given is not None]
        return pl.map_batches(
            inputs, lambda columns: _convert(unit, lead, *columns), pl.Date, is_elementwise=True
        )
    given: list[Any] = [value for value in (time, part) if value is not None]
    single = [isinstance(value, str | int | float | date | np.generic) for value in given]
    columns = [pl.Series([v] if one else v) for v, one in zip(given, single, strict=True)]
    starts = _convert(unit, lead, *columns)
    return starts.item() if all(single) else starts


def _expression(given: Any) -> pl.Expr:
    if isinstance(given, pl.Expr):
        return given
    return pl.col(given) if isinstance(given, str) else pl.lit(given)


def _convert(unit: str, lead: int, time: pl.Series, part: pl.Series | None = None) -> pl.Series:
    if part is not None:
        text = pl.select(pl.concat_str(_as_text(time), _as_text(part), separator="\n")).to_series()
        starts = _map_distinct(text, lambda both: _from_parts(unit, *both.split("\n", 1)))
        return _months_later(starts, -lead).alias(time.name)
    if time.dtype.is_temporal():
        days = _months_later(time.dt.date(), lead)
    else:
        days = _map_distinct(_as_text(time), lambda text: _day_in_fiscal_year(unit, lead, text))
    return _months_later(days.dt.truncate(_POLARS_UNITS[unit]), -lead)


def _months_later(days: pl.Series, months: int) -> pl.Series:
    return days.dt.offset_by(f"{months}mo") if months else days


def _day_in_fiscal_year(unit: str, lead: int, text: str) -> date:
    """Text that names a quarter already counts in fiscal years. A day or a month does not."""
    start = period_start(unit, text)
    if not lead or _NAMED_QUARTER.search(text):
        return start
    year, month = divmod(12 * start.year + start.month - 1 + lead, 12)
    return date(year, month + 1, 1)


def _as_text(column: pl.Series) -> pl.Series:
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def _map_distinct(text: pl.Series, read: Any) -> pl.Series:
    dates = {value: read(value) for value in text.drop_nulls().unique(maintain_order=True)}
    return text.replace_strict(dates, default=None, return_dtype=pl.Date)


def _from_parts(unit: str, year: str, part: str) -> date:
    if not (len(year.strip()) == 4 and year.strip().isdecimal()):
        raise bad_call(f"{year!r} is not a four-digit year.")
    return span_of(unit, int(year), part).start.date()


def period_start(unit: str, text: str) -> date:
    """The first day of text that is known to name a month, a quarter or a week."""
    year, _, number = text.strip().replace("/", "-").replace(" ", "-").partition("-")
    if not number and len(year) in (5, 6):
        year, number = year[:4], year[4:]
    # "2020-03" is the third week to yearweek, but March to the others, as in R.
    counts_units = unit == "week" or (unit == "quarter" and len(number) == 1)
    if counts_units and len(year) == 4 and year.isdecimal() and number.isdecimal():
        return span_of(unit, int(year), number).start.date()
    span = read_span(text)
    if span.unit == "year":
        raise bad_call(f"{text!r} names no {unit}.", f"pass the year and the {unit} separately.")
    return span.start.date()


def as_index(column: pl.Series) -> pl.Series:
    """A column as an index: dates, datetimes or integers. Unambiguous text is read."""
    dtype = column.dtype
    if dtype == pl.Date or dtype == pl.Datetime:
        return column
    if dtype.is_integer() or dtype == pl.Null:
        return column.cast(pl.Int64)
    if dtype.is_float():
        column = column.fill_nan(None)
        if (column % 1 == 0).all():
            return column.cast(pl.Int64)
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        text = column.cast(pl.String).str.strip_chars().replace("", None)
        if text.str.contains(r"^\d{4}-\d\d-\d\d[T ]\d\d:").all():
            try:
                return text.str.to_datetime()
            except pl.exceptions.PolarsError as error:
                raise bad_call(f"Cannot read the times in {column.name!r}: {error}") from None
        if text.str.contains(r"^-?\d{1,4}$").all():
            return text.cast(pl.Int64)
        return _map_distinct(text, _whole_period_start)
    raise bad_call(
        f"The index {column.name!r} is of type {dtype}; it must hold dates, datetimes or whole "
        "numbers.",
        "build it with `pf.yearmonth()`, `pf.yearquarter()`, `pf.yearweek()` or `pl.date()`.",
    )


def _whole_period_start(text: str) -> date:
    start = read_span(text).start
    if start.hour or start.minute or start.second:
        raise bad_call(
            f"The index mixes spellings of time, such as {text!r}.",
            "parse the column with polars' `.str.to_datetime(format)`.",
        )
    return start.date()
