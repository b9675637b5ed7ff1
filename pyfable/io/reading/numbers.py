"""Numbers as they are written for people: 1,234.5, 1.234,5, (12), 45 %."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.errors import warn
from pyfable.core.wording import argument
from pyfable.io.reading.cells import Column, first_true

MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", "#nv", ".", "..", "...", "…", ":")
# A number that is valid with either decimal mark, and a thousand times larger with one of them.
EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_TRUTH = "^(?i:(true|false))$"
# As statistics offices mark a break, or an estimated, provisional or revised value: 5.1 p, 5.1 (e).
# Without brackets, b could be billions and cr crores.
_FLAG = r"([\d:]) (?:[(\[][bcdeprsu]{1,2}[)\]]|[cdepru])$"
_OTHER = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    # One kind of mark groups a number, so the comma in 5 575,307 cannot.
    groups = (rf"([{mark}][0-9]{{2,3}})*[{mark}][0-9]{{3}}" for mark in f"{_OTHER[decimal]} '")
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}({'|'.join(groups)})"
    return rf"^[-+]?(({whole})([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?$"


def read_numbers(
    columns: Sequence[Column],
    named: bool,
    decimal: str | None,
    separator: str | None,
    missing: Collection[str],
) -> list[pl.Series]:
    """Each column as numbers, or as it is if it holds words or codes.

    Columns that the caller `named` are numbers if any of their cells is; others, if most are.
    """
    readings = {
        n: _Reading(c, missing) for n, c in enumerate(columns) if c.values.dtype == pl.String
    }
    numeric = [reading for reading in readings.values() if reading.is_numeric(named)]
    shown = {reading.mark for reading in numeric} - {None}
    for reading in numeric:
        mark = decimal or reading.mark or (next(iter(shown)) if len(shown) == 1 else None)
        if mark is None and separator == "," and not reading.points_group_thousands():
            mark = "."  # where a comma is the decimal mark, spreadsheets separate with semicolons
        reading.convert(mark)
    return [readings[n].result if n in readings else c.values for n, c in enumerate(columns)]


def rough_numbers(column: pl.Series, mark: str) -> Floats:
    """NaN for whatever is not a number under this decimal mark."""
    digits = _digits(_bare(column), mark) if column.dtype == pl.String else column
    return digits.cast(pl.Float64, strict=False).to_numpy(writable=True)


class _Reading:
    """One column. Only the cells that polars cannot cast go through regular expressions."""

    def __init__(self, column: Column, missing: Collection[str]) -> None:
        self.column, self.result = column, column.values
        text, self.mark = column.values.alias(""), None  # polars takes a name like * for a pattern
        if missing:
            text = text.set(text.is_in(list(missing)).fill_null(False), None)
        self.text, self.plain = text, text.cast(pl.Float64, strict=False)
        self.stored = column.stored
        if self.stored is not None:
            self.stored = self.stored.alias("").set(text.is_null(), None)
            self.plain = self.plain.set(self.stored.is_not_null(), None)
            text = text.set(self.stored.is_not_null(), None)
        odd = text.filter(self.plain.is_null()).drop_nulls().unique(maintain_order=True)
        self.odd = odd.filter(~odd.str.replace(_FLAG, "$1").str.to_lowercase().is_in(MISSING))
        if len(self.odd) and self.odd.str.contains(_TRUTH).all() and not self.plain.count():
            self.result = self.result.str.extract(_TRUTH).str.to_lowercase() == "true"
        self.bare = _bare(self.odd)
        self.fits = {mark: self.bare.str.contains(_pattern(mark)) for mark in _OTHER}

        self.pointed = text.filter(self.plain.is_not_null() & text.str.contains(".", literal=True))
        # The first few nearly always settle it.
        counts = ((~p.str.contains(EITHER_WAY)).sum() for p in (self.pointed[:1000], self.pointed))
        certain = next(filter(None, counts), 0)
        points = certain + int((self.fits["."] & ~self.fits[","]).sum())
        commas = int((self.fits[","] & ~self.fits["."]).sum())
        if points or commas:
            self.mark = "." if points >= commas else ","

    def is_numeric(self, named: bool) -> bool:
        words = self.odd.filter(~(self.fits["."] | self.fits[","]))
        stored = 0 if self.stored is None else self.stored.count()
        count = self.plain.count() + stored + len(self.odd) - len(words)
        if named:
            return count > 0 or words.is_empty()
        codes = self.text.filter(self.text.str.starts_with("0") & self.plain.is_not_null())
        is_long = (self.plain.abs() >= 2**53).any() and self.text.str.contains(r"^\d+$").all()
        if is_long or codes.str.contains(r"^0\d+$").any():
            return False
        wordy = self.text.is_in(words.implode()).sum() if len(words) else 0
        return self.text.count() >= 2 * wordy and (count > 0 or words.is_empty())

    def points_group_thousands(self) -> bool:
        """1.250 beside 980: decimals would be padded in both or in neither, and be of like size."""
        whole = self.plain.filter(~self.text.str.contains(".", literal=True)).drop_nulls().abs()
        if whole.is_empty() or self.pointed.is_empty():
            return False
        ratio = np.median(whole) / np.median(self.pointed.cast(pl.Float64).abs())
        return self.pointed.str.ends_with("0").any() or bool(ratio > 10)

    def convert(self, mark: str | None) -> None:
        column = self.column
        if mark is None:
            doubtful = self.pointed.append(self.odd.filter(self.bare.str.contains(EITHER_WAY)))
            if len(doubtful):
                raise column.error(
                    column.row_of(doubtful[0]),
                    "could have a decimal mark or a thousands separator",
                    f"name the decimal mark, with {argument('decimal', '.')} or "
                    f"{argument('decimal', ',')}.",
                )
            mark = "."
        odd, bare, values = self.odd, self.bare, self.plain
        if mark == "," and len(pointed := self.pointed.unique(maintain_order=True)):
            odd, bare = pl.concat([odd, pointed]), pl.concat([bare, pointed])
        if not (fits := bare.str.contains(_pattern(mark))).all():
            at = first_true(~fits)
            raise self._not_a_number(odd.filter(~fits), bare[at : at + 1], mark)
        if len(flagged := odd.filter(odd.str.contains(_FLAG))):
            place = column.place(column.row_of(flagged[0]))
            warn(f"{place}: {flagged[0]!r} and the like were read without their flags.")
        if len(odd):
            divisors = odd.str.contains("[%％]").cast(pl.Int64) * 99 + 1
            read = _digits(bare, mark).cast(pl.Float64) / divisors
            values = self.text.replace_strict(odd, read, default=values, return_dtype=pl.Float64)
        if self.stored is not None:
            values = self.stored.zip_with(self.stored.is_not_null(), values)
        values = values.fill_nan(None)
        is_whole = values.count() and ((values == values.floor()) & (values.abs() < 2**53)).all()
        self.result = (values.cast(pl.Int64) if is_whole else values).alias(column.values.name)

    def _not_a_number(self, values: pl.Series, bare: pl.Series, mark: str) -> ValueError:
        row = self.column.row_of(values[0])
        if bare.str.contains(_pattern(_OTHER[mark])).all():
            return self.column.error(
                row,
                f"is not a number where the decimal mark is {mark!r}",
                f"use one mark throughout the column, or pass {argument('decimal', _OTHER[mark])}.",
            )
        # A number with a remark, as in "12.5 x", is no unknown value, and must not be lost as one.
        words = values.filter(values.str.contains(r"^(#.*|\D*)$")).head(8).to_list()
        remedy = f", or pass {argument('missing', words)} for unknown values" if words else ""
        return self.column.error(
            row,
            "is not a number",
            f"correct it{remedy}. To read only some columns, name them with {argument('value')}.",
        )


def _digits(bare: pl.Series, mark: str) -> pl.Series:
    return bare.str.replace_all(f"[{_OTHER[mark]} ']", "").str.replace(",", ".")


def _bare(text: pl.Series) -> pl.Series:
    """Without flags, currency or percent signs, and with any minus sign in front."""
    return (
        text.str.replace_many(
            list("０１２３４５６７８９．，％－−–’\xa0\u202f\u2009"), list("0123456789.,%---'   ")
        )
        .str.replace(_FLAG, "$1")
        .str.replace(r"^([-+(]?) ?\p{Sc} ?| ?[\p{Sc}%](\)?)$", "${1}${2}")
        .str.replace(r"^\( *(.*?) *\)$|^(.*\d) ?-$", "-${1}${2}")
    )
