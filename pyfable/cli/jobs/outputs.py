"""A command's files: checked before the work starts, and in place only once all are written."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click
import polars as pl

from pyfable.cli.jobs.workbooks import write_workbook
from pyfable.core.files import replacing
from pyfable.io.reading.workbook import NEEDS_EXTRA

if TYPE_CHECKING:
    from pyfable.tidy.fable.fable import Fable

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", "")
SUFFIXES = {
    "output": TABLES,
    "failures": TABLES,
    "review": TABLES,
    "plot": (".png", ".pdf", ".svg", ".jpg", ".jpeg"),
    "report": (".html", ".htm"),
}
# What a spreadsheet would run as a formula; a plain negative number is harmless.
_FORMULA, _NEGATIVE = r"^\s*[=+\-@]", r"^-\d+(\.\d+)?$"


@contextmanager
def drafts(inputs: list[Path | None], **outputs: Path | None) -> Iterator[dict[str, Path]]:
    """A draft for each output that is wanted, by the name of its option."""
    wanted = {name: path for name, path in outputs.items() if path and str(path) != "-"}
    taken = {path: "an input" for path in inputs if path}
    for name, path in wanted.items():
        for other, role in taken.items():
            if _overlaps(path, other):
                raise click.UsageError(f"--{name} {path} would overwrite {role}.")
        taken[path] = f"--{name}"
        suffix = path.suffix.lower()
        if name in SUFFIXES and suffix not in SUFFIXES[name]:
            known = ", ".join(filter(None, SUFFIXES[name]))
            raise click.UsageError(f"--{name} {path} must end in one of {known}.")
        if suffix == ".xlsx" and not find_spec("xlsxwriter"):
            raise ImportError(NEEDS_EXTRA)
    with ExitStack() as stack:
        yield {name: stack.enter_context(replacing(path)) for name, path in wanted.items()}


def _overlaps(output: Path, other: Path) -> bool:
    if other.is_dir():  # a new Parquet file in it would become part of the data
        return output.resolve().is_relative_to(other.resolve())
    if output.exists() and other.exists():
        return output.is_file() and output.samefile(other)
    return output.resolve() == other.resolve()


def write_forecasts(table: pl.DataFrame, forecasts: Fable, path: Path | None) -> None:
    """The table of these forecasts. A workbook also gets a sheet with their periods across."""
    if path and path.suffix.lower() == ".xlsx":
        write_workbook(table, path, forecasts)
    else:
        write_table(table, path)


def write_table(table: pl.DataFrame, path: Path | None) -> None:
    """In the format that the suffix names; without a path, as CSV on standard output."""
    suffix = path.suffix.lower() if path else ""
    if path is None:
        _print_csv(table)
    elif suffix == ".parquet":
        try:
            table.write_parquet(path)
        except pl.exceptions.PolarsError as error:  # as for a full disk
            raise OSError(f"Cannot write the table: {error}") from None
    elif suffix == ".xlsx":
        write_workbook(table, path)
    else:
        table, is_ascii = _without_formulas(table)
        with path.open("wb") as file:
            # Without the mark, Excel takes UTF-8 for Windows text.
            separator = "\t" if suffix == ".tsv" else ","
            table.write_csv(file, separator=separator, include_bom=not is_ascii)


def _print_csv(table: pl.DataFrame) -> None:
    table = _without_formulas(table)[0]
    for start in range(0, max(table.height, 1), 100_000):
        text = table.slice(start, 100_000).write_csv(include_header=not start)
        click.echo(text.encode(), nl=False)


def _without_formulas(table: pl.DataFrame) -> tuple[pl.DataFrame, bool]:
    """With an apostrophe before any text that looks like a formula; and whether all is ASCII."""

    def guarded(text: pl.Series) -> pl.Series:
        risky = text.str.contains(_FORMULA) & ~text.str.contains(_NEGATIVE)
        return ("'" + text).zip_with(risky, text)

    is_ascii = "".join(table.columns).isascii()
    for column in table.select(pl.selectors.string(include_categorical=True) | pl.selectors.enum()):
        distinct = column.unique().drop_nulls().cast(pl.String)
        is_ascii &= distinct.str.len_bytes().equals(distinct.str.len_chars())
        if not guarded(distinct).equals(distinct):
            table = table.with_columns(guarded(column.cast(pl.String)).alias(column.name))
    names = guarded(pl.Series(table.columns))
    return table.rename(dict(zip(table.columns, names, strict=True))), is_ascii


def print_table(table: pl.DataFrame) -> None:
    """For people to read."""
    with pl.Config(
        float_precision=3,
        tbl_formatting="ASCII_MARKDOWN",
        tbl_hide_dataframe_shape=True,
        tbl_hide_column_data_types=True,
        tbl_cell_numeric_alignment="RIGHT",
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=100,
    ):
        click.echo(table)
