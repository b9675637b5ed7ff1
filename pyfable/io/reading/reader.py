"""`read_tsibble`."""

import os
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import polars as pl

from pyfable.core.errors import bad_call, one_of, whole_number
from pyfable.core.memory import collected, require_memory
from pyfable.core.wording import argument
from pyfable.io.reading import layout
from pyfable.io.reading.cells import Cells
from pyfable.io.reading.delimited import decoded, text_cells
from pyfable.io.reading.index import Start
from pyfable.io.reading.shapes import Request
from pyfable.io.reading.times import ORDERS
from pyfable.io.reading.workbook import workbook_cells
from pyfable.tidy.tsibble.tsibble import Tsibble, tsibble

Names = str | Iterable[str] | None

_HIDDEN = re.compile(r"(^|/)[._][^=/]*(/|$)")  # as Spark and Hadoop mark what is not data
_CODE = re.compile(r"([^/\n]+)=(?:0\d+|\d+\.\d*0|\d+[eE]\d+)/")  # store=007 is not the number 7
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_tsibble(
    path: str | os.PathLike[str],
    index: Names = None,
    key: Names = None,
    *,
    value: Names = None,
    wide: bool = False,
    start: Start | None = None,
    interval: str | int | None = None,
    time_zone: str | None = None,
    duplicates: str = "error",
    every: str | None = None,
    date_order: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    missing: Names = None,
    fill_down: bool = False,
    header: int | None = None,
    skip: int | Iterable[int] = (),
    sheet: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> Tsibble:
    """Read a CSV file, a workbook or Parquet, as people save them.

    Where a file can be read in two ways, the error names the line, the value and the option
    that settles it. ``docs/files.md`` lists the forms that are understood.

    Parameters
    ----------
    index
        The time column, or its parts, as in ``["year", "month"]``. By default, the only one.
    key
        The columns that identify a series. They stay text, so 007 is not 7.
    value
        The measured columns to read; by default, all.
    wide
        Stack a column for each series into the key "series" and the column "value". Columns that
        are named by periods are stacked too, and `index` and `value` then name the result's.
    start, interval
        The first time and the spacing, for values without times. `interval` also overrides the
        spacing that is inferred from an index.
    time_zone, duplicates, every
        As for `tsibble`. ``duplicates="sum", every="month"`` turns a log into monthly totals.
    date_order
        "dmy", "mdy", "ymd", "my" or "ym", for dates such as 01/02/2024.
    date_format
        A strftime format; "excel" for a spreadsheet's day numbers; or "integer" for plain counts.
    decimal
        "." or ",". The other is then the thousands separator.
    missing
        Further spellings of an unknown value, such as "-" or "-999".
    fill_down
        Give an empty key or time the value above it, as merged cells and pivot tables need.
    header, skip
        The line with the column names (0 for none), and lines to leave out. Lines count from 1.
    sheet, separator, encoding
        By default: the only sheet with such a table; the separator that fits the first lines;
        UTF-8, UTF-16 or Windows-1252.

    Notes
    -----
    R equivalent: ``readr::read_csv`` or ``readxl::read_excel``, then ``as_tsibble``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp()) / "sales.csv"
    >>> _ = path.write_text("Sales\\n\\nmonth;store;units\\nJan-12;007;1.250,5\\nFeb-12;007;980\\n")
    >>> read_tsibble(path, index="month", key="store").to_polars().rows()
    [(datetime.date(2012, 1, 1), '007', 1250.5), (datetime.date(2012, 2, 1), '007', 980.0)]
    """
    request = Request(
        index=_listed(index),
        key=_listed(key),
        value=_listed(value),
        wide=wide,
        start=start,
        interval=interval,
        declare=partial(tsibble, time_zone=time_zone, duplicates=duplicates, every=every),
        date_order=one_of("date_order", date_order, (None, *ORDERS)),
        date_format=date_format,
        decimal=one_of("decimal", decimal, (None, ".", ",")),
        missing=_listed(missing),
        fill_down=fill_down,
    )
    if date_order and date_format:
        raise bad_call(
            f"Give either {argument('date_order')} or {argument('date_format')}, not both."
        )
    if separator is not None and not (len(separator.encode()) == 1 and separator not in '"\r\n'):
        raise bad_call(
            f"{argument('separator')} must be one character, such as ';', not {separator!r}."
        )
    header = None if header is None else whole_number("header", header, least=0)
    skipped = [whole_number("skip", n) for n in (skip if isinstance(skip, Iterable) else [skip])]
    cells = _open(Path(path).expanduser(), request, header, skipped, sheet, separator, encoding)
    return request.table(cells)


def _listed(names: Names) -> list[str]:
    given = [] if names is None else names if isinstance(names, Iterable) else [names]
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, given)))


def _open(
    path: Path,
    request: Request,
    header: int | None,
    skip: list[int],
    sheet: str | None,
    separator: str | None,
    encoding: str | None,
) -> Cells:
    """The table in a file, whose kind is told by its first bytes: names often mislead."""
    source, names = path.name, request.header_names

    def refuse(kind: str, **options: object) -> None:
        if given := [name for name, value in options.items() if value not in (None, [])]:
            raise bad_call(f"`{given[0]}=` does not apply to {source}, which is {kind}.")

    data = b"PAR1"
    if not path.is_dir():
        with path.open("rb") as file:
            if (mark := file.peek(4)[:4]) != data:
                growth = 60 if mark in _WORKBOOK_MARKS else 8  # a workbook is compressed
                hint = "save it as Parquet, or split it by key."
                require_memory(growth * path.stat().st_size, f"Reading {source}", hint)
                data = file.read()
    if data == b"PAR1":
        refuse(
            "Parquet", header=header, skip=skip, sheet=sheet, separator=separator, encoding=encoding
        )
        return _parquet_cells(path)
    if data.startswith(_WORKBOOK_MARKS):
        refuse("a workbook", separator=separator, encoding=encoding)
        cells = workbook_cells(data, source, sheet, names)
    else:
        refuse("text", sheet=sheet)
        text = decoded(data, encoding, source)
        del data
        cells = text_cells(text, source, separator, names, skip, request.start is not None)
    if skip:
        cells = cells.filter(~cells.lines.is_in(skip))
    return layout.find_table(cells, header, names, request.used_names)


def _parquet_cells(path: Path) -> Cells:
    files, codes = [path.absolute()], None
    if is_folder := path.is_dir():
        names = sorted(
            file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()
        )
        files = [path.absolute() / name for name in names if not _HIDDEN.search(name)]
        codes = dict.fromkeys(_CODE.findall("\n".join(names)), pl.String) or None
    try:
        scan = pl.scan_parquet(files, glob=False, hive_partitioning=is_folder, hive_schema=codes)
        frame = collected(scan, "it", "split it by key, or use `pf.cluster.forecast`.")
    except (pl.exceptions.PolarsError, ValueError) as error:
        raise bad_call(f"Cannot read {path.name} as Parquet: {error}") from None
    return Cells(frame, pl.int_range(1, frame.height + 1, dtype=pl.UInt32, eager=True), path.name)
