"""Workbooks: a table as it is for programs, and forecasts with their periods across for people."""

from __future__ import annotations

import math
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call
from pyfable.io.reading.workbook import ACROSS_SHEET
from pyfable.io.report.across import MOST_DECIMALS, Across

if TYPE_CHECKING:
    from pyfable.tidy.fable.fable import Fable

SHEET_ROWS, SHEET_COLUMNS = 1_048_575, 16_384  # the rows are those beneath a header
WIDEST_KEY = 40  # characters
_ACTUAL = {"bg_color": "#EFEFEF", "font_color": "#555555"}
_ACTUAL_HEADER = {"bold": True, "bg_color": "#D9D9D9"}
_FORECAST_HEADER = {"bold": True, "bg_color": "#0072B2", "font_color": "#FFFFFF"}


def write_workbook(table: pl.DataFrame, path: Path, forecasts: Fable | None = None) -> None:
    import xlsxwriter

    if table.height > SHEET_ROWS:
        raise bad_call(
            f"The table has {table.height:,} rows, and a sheet holds {SHEET_ROWS:,}.",
            "write .csv or .parquet instead.",
        )
    table = _cast_for_a_sheet(table)
    has_clock = pl.Datetime in table.dtypes
    settings = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "constant_memory": True,
        "default_date_format": "yyyy-mm-dd" + (" hh:mm:ss" if has_clock else ""),
    }
    try:
        with xlsxwriter.Workbook(path, settings) as book:
            sheet = _new_sheet(book)
            sheet.set_column(0, table.width - 1, 18 if has_clock else 13)
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, table.columns)
            for number, row in enumerate(table.iter_rows(), 1):
                sheet.write_row(number, 0, row)
            if forecasts is not None:
                _write_across(book, Across.of(forecasts, SHEET_ROWS - 1, SHEET_COLUMNS))
    except xlsxwriter.exceptions.FileCreateError as error:  # as for a full disk
        raise OSError(f"Cannot write the table: {error}") from None


def _new_sheet(book: Any, name: str | None = None) -> Any:
    sheet = book.add_worksheet(name)
    # Even with formulas off, `write` takes "{=...}" for one.
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
    return sheet


def _cast_for_a_sheet(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(c.cast(pl.String) for c in table if _needs_text(c))


def _needs_text(column: pl.Series) -> bool:
    """A cell keeps 15 digits, and has no dates before March 1900."""
    if column.dtype.is_integer() or column.dtype.is_decimal():
        return bool((column.cast(pl.Float64).abs() >= 1e15).any())
    return column.dtype in (pl.Date, pl.Datetime) and bool(
        (column.dt.date() < date(1900, 3, 1)).any()
    )


def _write_across(book: Any, across: Across) -> None:
    sheet = _new_sheet(book, ACROSS_SHEET)
    keys = _cast_for_a_sheet(across.keys)
    _write_headers(book, sheet, across)
    blocks, matrices = [], (across.actuals, across.forecasts)
    for values, places, look in zip(matrices, across.decimals(), (_ACTUAL, {}), strict=True):
        patterns = (f"#,##0.{'0' * count}".rstrip(".") for count in range(MOST_DECIMALS + 1))
        formats = [book.add_format(look | {"num_format": pattern}) for pattern in patterns]
        scale = 10.0 ** places[:, None]
        blocks.append((np.round(values * scale) / scale, places, formats))
    for number, key in enumerate(keys.iter_rows()):
        sheet.write_row(number + 2, 0, key)
        column = keys.width
        for values, places, formats in blocks:
            cells = [None if math.isnan(value) else value for value in values[number].tolist()]
            sheet.write_row(number + 2, column, cells, formats[places[number]])
            column += len(cells)


def _write_headers(book: Any, sheet: Any, across: Across) -> None:
    keys, labels = across.keys, across.past + across.future
    for column, key in enumerate(keys):
        longest = key.unique().cast(pl.String).str.len_chars().to_numpy()
        width = np.nanmax([*longest, len(key.name) + 2]) + 2
        sheet.set_column(column, column, min(width, WIDEST_KEY))
    largest = max(
        np.abs(np.nan_to_num(v)).max(initial=0) for v in (across.actuals, across.forecasts)
    )
    width = max(len(max(labels, key=len, default="")) + 4, min(len(f"{largest:,.0f}") + 2, 24), 10)
    last = keys.width + len(labels) - 1
    sheet.set_column(keys.width, max(last, keys.width), width)
    sheet.freeze_panes(2, keys.width)
    sheet.autofilter(1, 0, keys.height + 1, last)
    sheet.set_landscape()
    sheet.repeat_rows(0, 1)
    sheet.repeat_columns(0, keys.width - 1)

    cut = "" if across.is_whole else " (cut to fit this sheet; the first sheet has all)"
    parts = (
        (keys.columns, across.response, {"bold": True}),
        (across.past, "Actual", _ACTUAL_HEADER),
        (across.future, f"Forecast{cut}", _FORECAST_HEADER),
    )
    # The sheet is streamed, so each row must be complete before the next.
    for row in (0, 1):
        column = 0
        for names, title, look in parts:
            cells = names if row else [title, *[None] * len(names)][: len(names)]
            align = {"align": "center"} if row and column else {}
            sheet.write_row(row, column, cells, book.add_format(look | align))
            column += len(names)
