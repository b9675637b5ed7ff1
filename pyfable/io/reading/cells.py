"""A file's cells, which remember where they came from so that errors can say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from pyfable.core.errors import bad_call

# The rows in which the separator and the header are sought.
SAMPLE_ROWS = 200
MAX_COLUMNS = 100_000
LONGEST_SHOWN = 60


@dataclass(frozen=True)
class Column:
    values: pl.Series
    place: Callable[[int], str]
    # The cells that a workbook holds as numbers, whose spelling is never in doubt.
    stored: pl.Series | None = None

    def error(self, row: int, problem: str, hint: str | None = None) -> ValueError:
        """`problem` continues a sentence that starts with the cell's place and value."""
        value = self.values[row]
        shown = "the cell" if value is None else repr(str(value)[:LONGEST_SHOWN])
        return bad_call(f"{self.place(row)}: {shown} {problem}.", hint)

    def row_of(self, value: str) -> int:
        return first_true(self.values == value)


@dataclass(frozen=True)
class Cells:
    """Text without surrounding spaces, and null where blank; Parquet keeps its own types."""

    frame: pl.DataFrame
    lines: pl.Series
    source: str
    separator: str | None = None  # None unless the file is text
    stored: pl.DataFrame | None = None

    @property
    def is_text(self) -> bool:
        return self.separator is not None or self.stored is not None

    def place(self, row: int) -> str:
        return f"{self.source}, {'line' if self.separator else 'row'} {self.lines[row]}"

    def column(self, name: str) -> Column:
        return self.stacked([name])

    def stacked(self, names: Sequence[str]) -> Column:
        """Columns end to end."""

        def joined(frame: pl.DataFrame) -> pl.Series:
            if len(names) == 1:
                return frame[names[0]]
            return frame[list(names)].unpivot(variable_name="(from)", value_name="(cell)")["(cell)"]

        def place(position: int) -> str:
            column, row = divmod(position, self.frame.height)
            return f"{self.place(row)}, column {names[column]!r}"

        stored = None if self.stored is None else joined(self.stored)
        return Column(joined(self.frame), place, stored)

    def changed(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> "Cells":
        stored = None if self.stored is None else change(self.stored)
        return replace(self, frame=change(self.frame), stored=stored)

    def filter(self, keep: pl.Series) -> "Cells":
        if keep.all():
            return self
        return replace(self.changed(lambda rows: rows.filter(keep)), lines=self.lines.filter(keep))


def trimmed(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(pl.all().str.strip_chars().replace("", None))


def first_true(marks: pl.Series) -> int:
    return marks.arg_true()[0]
