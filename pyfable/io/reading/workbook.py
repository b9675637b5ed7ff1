"""The cells of a spreadsheet."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import polars as pl

from pyfable.core.errors import bad_call, listing
from pyfable.core.wording import argument
from pyfable.io.reading.cells import SAMPLE_ROWS, Cells, trimmed
from pyfable.io.reading.layout import has_names, is_data
from pyfable.io.reading.numbers import EITHER_WAY

NEEDS_EXTRA = "Workbooks need the `excel` extra: pip install '.[excel]', in a clone of pyfable"
# The sheet for people in a workbook of forecasts. It repeats the first, and is read only by name.
ACROSS_SHEET = "Forecasts by period"
_ERRORS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?"}


def workbook_cells(data: bytes, source: str, sheet: str | None, names: Collection[str]) -> Cells:
    """The named sheet, or else the only one that holds a table with these column names."""
    try:
        import fastexcel
        import pyarrow  # noqa: F401 - fastexcel reports error cells only through it
    except ImportError:
        raise ImportError(NEEDS_EXTRA) from None

    try:
        book = fastexcel.read_excel(data)
        if sheet is not None and sheet not in book.sheet_names:
            raise bad_call(
                f"{source} has no sheet {sheet!r}.", f"its sheets are {listing(book.sheet_names)}."
            )
        tables = [name for name in book.sheet_names if name != ACROSS_SHEET]
        sheets = [sheet] if sheet is not None else tables or book.sheet_names
        texts = {name: _text(book, name) for name in sheets}
        sheet = _only_table(texts, names, source)
        text = texts[sheet]
        # As text, numbers are rounded. As numbers, truth values and text like 1.234 are converted.
        stored = _numbered(_load(book, sheet, "float").to_polars())
        doubtful = text.select(pl.all().str.contains(f"{EITHER_WAY}|^(true|false|0\\d+)$"))
        if any(column.any() for column in doubtful):
            truths = _numbered(_load(book, sheet, "boolean").to_polars())
            is_number = (truths[c.name].is_not_null() & ~c.is_in(["true", "false"]) for c in text)
            stored = stored.select(pl.when(marks).then(marks.name) for marks in is_number)
    except fastexcel.FastExcelError as error:
        raise bad_call(
            f"Cannot read {source} as a workbook: {str(error).splitlines()[0]}",
            "if it has a password or is damaged, open it and save a plain copy.",
        ) from None
    lines = pl.int_range(1, text.height + 1, dtype=pl.UInt32, eager=True)
    named = f"{source}, sheet {sheet!r}" if len(book.sheet_names) > 1 else source
    return Cells(text, lines, named, stored=stored)


def _load(book: Any, sheet: str, dtype: str) -> Any:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)


def _numbered(cells: Any) -> pl.DataFrame:
    frame = pl.DataFrame(cells)
    frame.columns = [f"column_{n + 1}" for n in range(frame.width)]
    return frame


def _text(book: Any, sheet: str) -> pl.DataFrame:
    """A failed formula is spelt out, as in a CSV file, so that it is not taken for a blank."""
    cells, faults = _load(book, sheet, "string").to_arrow_with_errors()
    frame, failed = trimmed(_numbered(cells)), defaultdict(list)
    for fault in faults.errors if faults else ():
        row, column = fault.offset_position
        kind = fault.detail.rpartition("(")[2].rstrip(")'")
        failed[column, _ERRORS.get(kind, f"#{kind.upper()}!")].append(row)
    for (column, text), rows in failed.items():
        frame = frame.with_columns(frame.to_series(column).scatter(rows, text))
    return frame


def _only_table(sheets: dict[str, pl.DataFrame], names: Collection[str], source: str) -> str:
    rows = {sheet: frame.head(SAMPLE_ROWS).rows() for sheet, frame in sheets.items()}
    tables = [sheet for sheet in rows if sum(map(is_data, rows[sheet])) > 1]
    named = [sheet for sheet in rows if names and any(has_names(r, names) for r in rows[sheet])]
    found = [sheet for sheet in named if sheet in tables] or named or tables or list(rows)[:1]
    if len(found) != 1:
        longest = max(found, key=lambda sheet: sheets[sheet].height, default="")
        hint = f"choose one, as in {argument('sheet', longest)}."
        raise bad_call(f"{source} has a table on each of the sheets {listing(found)}.", hint)
    return found[0]
