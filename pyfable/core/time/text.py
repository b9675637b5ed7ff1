"""Reading a period from text such as "2005 Dec", "2020 Q1" or "2020 W53"."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache

from pyfable.core.errors import bad_call

# Not the calendar module's names, which follow the locale. English, then as spreadsheets write
# them in German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = [
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
]
_YEAR, _GAP = "(?P<year>[0-9]{4})", "[-/. ,_]*"
_PARTS = {
    "quarter": "(?:q|qtr|quarter|t) ?(?P<part>[0-9])",  # t for trimestre
    "week": "w(?:k|eek)? ?(?P<part>[0-9]{1,2})",
    "month": r"(?P<part>[^\W\d_]{3,10})",
}
_PATTERNS = [
    ("year", _YEAR),
    ("month", f"{_YEAR}(?:[-/. _]*m|[-/. _]+)(?P<part>[0-9]{{1,2}})"),
    ("month", f"{_YEAR}(?P<part>[0-9]{{2}})"),
    ("month", f"(?P<part>[0-9]{{1,2}})[-/. ]+{_YEAR}"),
    *((unit, f"{_YEAR}{_GAP}{part}") for unit, part in _PARTS.items()),
    *((unit, f"{part}{_GAP}{_YEAR}") for unit, part in _PARTS.items()),
    ("day", f"{_YEAR}[-/.](?P<part>[0-9]{{1,2}})[-/.](?P<day>[0-9]{{1,2}})"),
    ("day", f"{_YEAR}[- ]{_PARTS['month']}[- ](?P<day>[0-9]{{1,2}})"),
    ("day", f"(?P<day>[0-9]{{1,2}}){_GAP}{_PARTS['month']}{_GAP}{_YEAR}"),
    ("day", f"{_PARTS['month']}{_GAP}(?P<day>[0-9]{{1,2}})[ ,]+{_YEAR}"),
]


@dataclass(frozen=True)
class Span:
    """A year, quarter, month, week, day or instant, and when it begins."""

    unit: str
    start: datetime

    @property
    def end(self) -> datetime:
        """The last microsecond within it."""
        if self.unit in ("year", "quarter", "month"):
            months = self.start.month - 1 + {"year": 12, "quarter": 3, "month": 1}[self.unit]
            following = datetime(self.start.year + months // 12, months % 12 + 1, 1)
            return following - timedelta(microseconds=1)
        if self.unit in ("week", "day"):
            length = timedelta(days=7 if self.unit == "week" else 1, microseconds=-1)
            return self.start + min(length, datetime.max - self.start)
        return self.start


def looks_like_period(text: str) -> bool:
    """Whether text is meant as a time, valid or not, as opposed to a column's name."""
    return re.search(r"(?<![0-9])[0-9]{4}", text) is not None and "_" not in text


def read_span(text: str) -> Span:
    """
    >>> read_span("Q3 2020").start.date(), read_span("2020-W53").unit
    (datetime.date(2020, 7, 1), 'week')
    """
    cleaned = " ".join(text.lower().split())
    for unit, pattern in _PATTERNS:
        if match := re.fullmatch(pattern, cleaned):
            parts = match.groupdict()
            if unit != "day":
                return span_of(unit, int(parts["year"]), parts.get("part", 1))
            month = span_of("month", int(parts["year"]), parts["part"]).start
            try:
                return Span(unit, month.replace(day=int(parts["day"])))
            except ValueError:
                raise bad_call(f"There is no such date as {text!r}.") from None
    try:
        return Span("instant", datetime.fromisoformat(text.strip()))
    except ValueError:
        raise bad_call(
            f"Cannot read {text!r} as a time.",
            'write it like "2005", "2005 Q4", "2005 Dec", "2005 W52" or "2005-12-31", or parse '
            "the column with polars' `.str.to_date(format)`.",
        ) from None


@lru_cache(maxsize=256)
def month_number(word: str) -> int | None:
    """The month that a name, or three or more of its first letters, stands for.

    >>> month_number("Sept."), month_number("Okt"), month_number("Total")
    (9, 10, None)
    """
    start = " " + word.strip().lower().removesuffix(".")
    found = [number for number, names in enumerate(_MONTHS, 1) if start in f" {names}"]
    return found[0] if len(start) > 3 and len(found) == 1 else None


def span_of(unit: str, year: int, part: int | str) -> Span:
    """A year's numbered quarter, month or ISO week. A month may be named, and "Q1" is 1."""
    word = str(part).strip().lower().removesuffix(".")
    named = month_number(word) if unit == "month" else None
    try:
        number = named or int(word.removeprefix(unit[0]))
        if unit == "week":
            start = date.fromisocalendar(year, number, 1)
        else:
            start = date(year, 3 * number - 2 if unit == "quarter" else number, 1)
    except (ValueError, OverflowError):
        shown = f"W{part}" if unit == "week" else part
        raise bad_call(f"There is no {unit} {shown} in the year {year}.") from None
    return Span(unit, datetime(start.year, start.month, start.day))
