"""A column of times, read as a whole: one value often settles what another leaves open."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import lru_cache
from itertools import pairwise

import numpy as np
import polars as pl

from pyfable.core.time.text import month_number, read_span
from pyfable.core.wording import argument
from pyfable.io.reading.cells import Column, first_true

ORDERS = ("dmy", "mdy", "ymd", "my", "ym")
# Two-digit years are placed so that the data end no later than this many years from now.
YEARS_AHEAD = 10
SERIAL_DAYS = (20_000, 60_000)  # 1954 to 2064
_SERIAL_ZERO = 25_569  # a spreadsheet's number for 1970-01-01
_CLOCK = (
    r"(?i)[T ,]+(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:\.[0-9]+)?))? ?"
    r"(?<half>[ap]m)? ?"
    r"(?<zone>Z|UTC|GMT|(?<sign>[+-])(?<hours>[0-9]{2}):?(?<minutes>[0-9]{2})?)?$"
)
_ANY_CLOCK = re.compile(_CLOCK.replace("(?<", "(?P<"))
_DECORATION = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(st|nd|rd|th)\b")
_NUMERIC = re.compile(r"(\d\d?)[-/. ]+(\d\d?)(?:[-/. ]+(\d{4}|\d\d))?\.?")
_WORD = r"([^\W\d_]{3,10}|q\d)"
_SHORT_YEAR = re.compile(rf"(?:(\d\d?)[-/. ]*)?{_WORD}[-/. ']*(?:(\d\d?)[, ]+)?(\d\d)")
_YEAR_FIRST = re.compile(rf"(\d\d)[-/. ]*{_WORD}\.?")


def _hint() -> str:
    skip, spelling = argument("skip"), argument("date_format", "%d/%m/%Y")
    return f"correct it, leave its line out with {skip}, or spell out the format, as in {spelling}."


Reading = tuple[str, date]  # the unit, and its first day
Fail = Callable[[str, str, str], ValueError]


def is_time(text: str) -> bool:
    """Whether text could be a date or a period, as opposed to a word or a plain number."""
    if len(text) > 50 or not re.search(r"\d", text) or re.fullmatch(r"[-+]?\d*[.,]?\d*", text):
        return False
    day = _ANY_CLOCK.sub("", text)
    return any(_read(day, order, 2049) for order in ORDERS) or _is_financial_year(text)


def _is_financial_year(text: str) -> bool:
    years = re.fullmatch(r"(\d{4}) ?[-/–] ?(?:\d\d)?(\d\d)", text)
    return years is not None and (int(years[1]) + 1) % 100 == int(years[2])


def unit_spelt(cell: object) -> str | None:
    """The period that a cell names, if it is not one that days could stand for."""
    read = _read(cell, "dmy", 2049) if isinstance(cell, str) and is_time(cell) else None
    return read[0] if read and read[0] in ("quarter", "week") else None


def read_times(
    column: Column, order: str | None, date_format: str | None, unit: str | None
) -> pl.Series:
    """Dates, datetimes or whole numbers. `unit` is that of the interval, if it is known."""
    values = column.values
    if values.has_nulls():
        skip, fill = argument("skip"), argument("fill_down", True)
        hint = f"fill it in, leave its line out with {skip}, or under a merged cell pass {fill}."
        raise column.error(first_true(values.is_null()), "has no time", hint)
    if values.dtype in (pl.Date, pl.Datetime):
        return values
    text = values.cast(pl.String)
    distinct = text.unique(maintain_order=True)

    def fail(value: str, problem: str, hint: str) -> ValueError:
        return column.error(first_true(text.str.starts_with(value)), problem, hint)

    if date_format not in (None, "excel", "integer"):
        times = _formatted(distinct, str(date_format), fail)
    elif date_format or distinct.str.contains(r"^-?\d+(\.\d+)?$").all():
        times = _from_numbers(distinct, date_format, unit, fail)
    else:
        times = _from_text(distinct, order, unit, fail)
    if times.dtype == pl.Datetime and column.stored is not None:
        # Hours that were filled down in a sheet drift by milliseconds.
        seconds = times.dt.round("1s")
        times = seconds if seconds.n_unique() == times.n_unique() else times
    if times.dtype == pl.Datetime and (times.dt.time().to_physical() == 0).all():
        times = times.dt.date()
    if len(distinct) < len(text):
        times = times.gather(text.cast(pl.Enum(distinct)).to_physical())
    return times.alias(values.name)


def _formatted(text: pl.Series, date_format: str, fail: Fail) -> pl.Series:
    try:
        times = text.str.to_datetime(date_format, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        times = pl.Series([None] * len(text), dtype=pl.Datetime)
    # polars lets %Y take two digits, and puts such dates in the first century.
    if (wrong := (times.dt.year() < 1000).fill_null(True)).any():
        hint = "see the codes of strftime, such as %Y, %y, %m, %b and %d."
        raise fail(text[first_true(wrong)], f"does not fit the format {date_format!r}", hint)
    return times


def _from_numbers(text: pl.Series, kind: str | None, unit: str | None, fail: Fail) -> pl.Series:
    numbers = text.cast(pl.Float64, strict=False)
    if (wrong := (~(numbers.abs() < (3e6 if kind == "excel" else 2**53))).fill_null(True)).any():
        raise fail(text[first_true(wrong)], "is not a number that can count periods", _hint())
    if kind == "excel":
        seconds = ((numbers - _SERIAL_ZERO) * 86400).round().cast(pl.Int64)
        return (seconds * 10**6).cast(pl.Datetime("us"))
    digits = r"[1-4]|\d\d|\d{4}" if unit == "quarter" else r"\d\d|\d{4}"
    if kind is None and text.str.contains(rf"^(1[89]|2[01])\d\d({digits})$").all():
        return _from_text(text, None, unit, fail)
    if kind is None and numbers.is_between(*SERIAL_DAYS).all():
        day = np.datetime64(int(numbers[0]) - _SERIAL_ZERO, "D")
        raise fail(
            text[0],
            f"could be a spreadsheet's number for {day}, or a plain count",
            f"pass {argument('date_format', 'excel')} or {argument('date_format', 'integer')}.",
        )
    if (numbers % 1 == 0).all():
        return numbers.cast(pl.Int64)
    # R's time() counts in fractions of a year.
    months = (numbers * 12).round()
    if kind is None and numbers.is_between(1000, 2500).all():
        if ((numbers * 12 - months).abs() < 0.05).all():
            since_1970 = months.cast(pl.Int64).to_numpy() - 1970 * 12
            return pl.Series(since_1970.astype("M8[M]").astype("M8[D]"))
        if text.str.contains(r"\.\d\d$").all():
            return _from_text(text, None, None, fail)
    raise fail(text[first_true(numbers % 1 != 0)], "is not a time", _hint())


def _from_text(text: pl.Series, order: str | None, unit: str | None, fail: Fail) -> pl.Series:
    days = text.str.replace(_CLOCK, "")
    distinct = days.unique(maintain_order=True)
    dates = _dates(distinct, order, unit, fail).gather(days.cast(pl.Enum(distinct)).to_physical())
    if days.equals(text):
        return dates

    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    half = pl.col("half").str.to_lowercase()
    hour = (part("hour") % 12 + 12 * (half == "pm")).fill_null(part("hour"))
    offset = (part("hours") * 60 + part("minutes")) * pl.when(sign="-").then(-60).otherwise(60)
    clock = (
        text.str.extract_groups(_CLOCK)
        .struct.unnest()
        .select(
            seconds=hour * 3600 + part("minute") * 60 + part("second"),
            offset=offset,
            zoned=pl.col("zone").is_not_null(),
            wrong=(part("minute") > 59) | (part("second") >= 61) | (part("hour") > 24),
        )
    )
    if clock["wrong"].any():
        raise fail(text[first_true(clock["wrong"])], "is not a time of day", _hint())
    if (clock["seconds"] == 0).all():  # midnights name days, in whatever zone
        return dates
    if (zoned := clock["zoned"].any()) and not clock["zoned"].all():
        raise fail(text[first_true(~clock["zoned"])], "has no time zone, but others have", _hint())
    elapsed = ((clock["seconds"] - clock["offset"]) * 1e6).round().cast(pl.Int64)
    ticks = dates.cast(pl.Datetime("us")).to_physical() + elapsed
    return ticks.cast(pl.Datetime("us", "UTC" if zoned else None))


def _dates(text: pl.Series, order: str | None, unit: str | None, fail: Fail) -> pl.Series:
    iso = text.str.contains(r"^\d{4}-\d\d-\d\d$")
    if iso.all() and not (dates := text.str.to_date("%Y-%m-%d", strict=False)).has_nulls():
        return dates
    texts = spelt = text.to_list()
    if unit in ("quarter", "week"):
        digits = r"[1-4]" if unit == "quarter" else r"\d\d?"
        year_first = text.str.replace(r"^(\d\d?)[-/. ](\d{4})$", "${2}-${1}")
        if year_first.str.contains(rf"^\d{{4}}[-/ ]?{digits}$").all():
            spelt = year_first.str.replace(r"^(\d{4})[-/ ]?", f"${{1}} {unit[0]}").to_list()
    if len(texts) > 1 and all(map(_is_financial_year, spelt)):
        return pl.Series([int(value[:4]) for value in texts])

    numeric = [value for value in spelt if _NUMERIC.fullmatch(value)]
    if numeric and iso.any() and order is None:
        raise fail(
            numeric[0],
            f"is spelt unlike {texts[first_true(iso)]!r}; a spreadsheet that converts only some "
            "dates may have swapped their days and months",
            f"check them, then pass {argument('date_order', 'dmy')} or "
            f"{argument('date_order', 'mdy')}.",
        )
    orders = [order] if order else ORDERS if numeric else ORDERS[:1]
    readings = {one: _in_order(spelt, one) for one in orders}
    complete = {one: [r for r in read if r] for one, read in readings.items() if all(read)}
    if not complete:
        best = min(readings, key=lambda one: readings[one].count(None))
        value = texts[readings[best].index(None)]
        how = f" in the order {best!r} of the other dates" if value in numeric else ""
        if month_number(value):
            both = argument("index", ["year", "month"])
            raise fail(value, "has no year", f"name both columns, as in {both}.")
        raise fail(value, f"is not a time{how}", _hint())
    units, days = zip(*_only_reading(texts, complete, fail), strict=True)
    if odd := [n for n, one in enumerate(units) if one != units[0]]:
        problem = f"is a {units[odd[0]]}, but {texts[0]!r} is a {units[0]}"
        raise fail(texts[odd[0]], problem, "keep one kind of period in the column.")
    dates = pl.Series(days)
    if units[0] == "month" and not order:
        _refuse_doubtful_months(texts[0], dates, unit, fail)
    return dates


def _refuse_doubtful_months(first: str, dates: pl.Series, unit: str | None, fail: Fail) -> None:
    """Jan-12, Feb-12 are months. Jan-12, Jan-13 may be days, and 1/2020 to 4/2021 quarters."""
    years, months = dates.dt.year(), dates.dt.month()
    could_be_days = not re.search(r"\d{4}", first) and (years % 100 <= 31).all()
    if could_be_days and 2 * (months.diff() == 0).sum() >= len(dates):
        hint = f"write whole years, or for months pass {argument('date_order', 'my')} or 'ym'."
        raise fail(first, "could be a month and a year, or a day without its year", hint)
    is_bare = unit != "month" and not re.search(r"[^\W\d]", first)
    if is_bare and years.n_unique() > 1 and set(months) == {1, 2, 3, 4}:
        hint = f"pass {argument('interval', 'quarter')} or {argument('interval', 'month')}."
        raise fail(first, "could be a month or a quarter", hint)


def _only_reading(
    texts: Sequence[str], readings: dict[str, list[Reading]], fail: Fail
) -> list[Reading]:
    spans = {order: (max(read)[1] - min(read)[1]).days for order, read in readings.items()}
    # 13/01/24, 14/01/24 could start with years, but then a month of days would span decades.
    if "ymd" in spans and spans["ymd"] > 5 * min(spans.values()) > 0:
        del readings["ymd"]
    first, *others = readings.values()
    for n, text in enumerate(texts):
        if any(other[n] != first[n] for other in others):
            days = (read[n][1] for read in readings.values())
            shown = " or ".join(dict.fromkeys(f"{day.day} {day:%B %Y}" for day in days))
            fields = "day and month" if first[n][0] == "day" else "month and year"
            options = " or ".join(argument("date_order", order) for order in readings)
            problem = f"could be {shown}: {fields} could be either way round"
            raise fail(text, problem, f"pass {options}.")
    return first


def _in_order(texts: Sequence[str], order: str) -> list[Reading | None]:
    latest = date.today().year + YEARS_AHEAD
    read = [_read(text, order, latest) for text in texts]
    years = sorted({one[1].year for one in read if one})
    # Years that straddle the cut-off come out a century apart; cut at their widest gap instead.
    gap, before = max(((b - a, a) for a, b in pairwise(years)), default=(0, 0))
    if years and gap > years[0] + 100 - years[-1] > 0:
        return [_read(text, order, before) for text in texts]
    return read


@lru_cache(maxsize=4096)
def _read(text: str, order: str, latest_year: int) -> Reading | None:
    """`order` applies to dates that are all digits and do not start with a whole year."""

    def year(digits: str) -> int:
        return int(digits) if len(digits) == 4 else latest_year - (latest_year - int(digits)) % 100

    text = _DECORATION.sub("", text.lower())
    try:
        if match := _NUMERIC.fullmatch(text):
            fields = dict(zip(order, filter(None, match.groups()), strict=True))
            if len(fields["y"]) == 1 or len(fields.get("d", "")) > 2:
                return None
            day = date(year(fields["y"]), int(fields["m"]), int(fields.get("d", 1)))
            return "day" if "d" in fields else "month", day
        if match := _YEAR_FIRST.fullmatch(text):
            text = f"{year(match[1])} {match[2]}"
        elif match := _SHORT_YEAR.fullmatch(text):
            before, word, after, last = match.groups()
            if before and order == "ymd":
                before, last = last, before
            text = f"{before or after or ''} {word} {year(last)}"
        span = read_span(text)
    except ValueError:
        return None
    if span.unit == "instant" and span.start.time() != span.start.min.time():
        return None
    return "day" if span.unit == "instant" else span.unit, span.start.date()


def refuse_financial_years(times: pl.Series, keys: pl.DataFrame, column: Column) -> None:
    """Rows that run on from December to January of the same year would be sorted out of order."""
    step = (pl.last().dt.year() * 12 + pl.last().dt.month()).diff()
    steps = pl.DataFrame([*keys, times]).select(step.over(keys.columns) if keys.width else step)
    for months in (steps.to_series(), -steps.to_series()):  # oldest first, or newest
        turns, onward = months.is_in([-11, -9]), months.is_in([0, 1, 2, 3, 13, 15])
        if turns.any() and (turns | onward).all() and onward.sum() > 2 * turns.sum():
            hint = "give each row its calendar year; or if it has that, sort the rows by time."
            raise column.error(first_true(turns), "is out of order, as in a financial year", hint)
