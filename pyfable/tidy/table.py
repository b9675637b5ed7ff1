"""What the tidy objects share: a polars frame inside, and tibble-like printing."""

import functools
import html
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from pyfable.core.arguments import takes_prefixes
from pyfable.core.errors import bad_call, require_columns
from pyfable.core.printing.rformat import format_numbers
from pyfable.core.time.interval import Interval
from pyfable.tidy.spellings import NoSuchVerbError

MODEL = ".model"
MEAN = ".mean"
MOST_SHOWN_COLUMNS = 24
SHOWN_ROWS = 10
SHOWN_CHARACTERS = 30
LINE_WIDTH = 100

_INDEX_TYPES = {"year": "year", "quarter": "qtr", "month": "mth", "week": "week"}

# A column as it is printed: its type's short name, its cells, and whether they align right.
Shown = tuple[str, list[str], bool]


def _staying(verb: Callable[..., pl.DataFrame]) -> Callable[..., Any]:
    @functools.wraps(verb)
    def staying(summary: "Summary", *args: Any, **options: Any) -> "Summary":
        return Summary(verb(summary, *args, **options)).ending_with(summary.footing)

    return staying


class Summary(pl.DataFrame):
    """A polars frame that prints all its columns, since readers compare them across models."""

    # The lines that end its printout, which are worked out only if it is printed.
    footing: Callable[[], list[str]] | None = None

    # polars would hand back its own class, and so hide the column that was just sorted by.
    sort = arrange = _staying(pl.DataFrame.sort)
    filter = _staying(pl.DataFrame.filter)
    select = _staying(pl.DataFrame.select)
    drop = _staying(pl.DataFrame.drop)
    with_columns = _staying(pl.DataFrame.with_columns)
    head = _staying(pl.DataFrame.head)
    tail = _staying(pl.DataFrame.tail)

    def ending_with(self, footing: Callable[[], list[str]] | None) -> "Summary":
        self.footing = footing
        return self

    def _footing(self) -> list[str]:
        return self.footing() if self.footing else []

    def __str__(self) -> str:
        with pl.Config(tbl_cols=MOST_SHOWN_COLUMNS, tbl_width_chars=-1):
            return "\n".join([super().__str__(), *(f"# {line}" for line in self._footing())])

    def _repr_html_(self, *, _from_series: bool = False) -> str:
        with pl.Config(tbl_cols=MOST_SHOWN_COLUMNS):
            return super()._repr_html_(_from_series=_from_series) + _notes(self._footing())


class Table(ABC):
    """A wrapper around a polars frame. For any verb that it lacks, go through `to_polars`."""

    # As for a `Summary`. The rows and columns that are picked from the table keep it.
    footing: Callable[[], list[str]] | None = None

    def __init_subclass__(cls) -> None:
        for name, method in vars(cls).copy().items():
            if inspect.isfunction(method) and not name.startswith("_"):
                setattr(cls, name, takes_prefixes(method))

    @abstractmethod
    def to_polars(self) -> pl.DataFrame:
        """The table as a plain frame."""

    def ending_with(self, footing: Callable[[], list[str]] | None) -> Self:
        self.footing = footing
        return self

    def to_pandas(self) -> Any:
        """The same as a pandas frame, which needs pandas and pyarrow."""
        return self.to_polars().to_pandas()

    def arrange(self, *by: str | pl.Expr, descending: bool | Sequence[bool] = False) -> Any:
        """Sort the rows, with nulls last. R equivalent: ``dplyr::arrange``.

        The tidy tables are always in key and time order. Asked for that, they stay as they are;
        any other order gives a plain frame.

        >>> pf.datasets.air_passengers().arrange("Passengers", descending=True)["Passengers"][0]
        622
        """
        frame = self.to_polars()
        names = [name for name in by if isinstance(name, str)]
        require_columns(names, frame.columns)
        if not by:
            return self
        ordered = frame.sort(by, descending=descending, nulls_last=True, maintain_order=True)
        labels = (*getattr(self, "key", ()), getattr(self, "index", None))
        by_labels = len(names) == len(by) and all(name in labels for name in names)
        if by_labels and ordered.equals(frame):
            return self
        return Summary(ordered).ending_with(self.footing)

    def count(self, *columns: str, sort: bool = False, name: str = "n") -> pl.DataFrame:
        """The number of rows with each value of these columns, with the largest first if `sort`.

        R equivalent: ``dplyr::count``.

        >>> pf.datasets.tourism().count("State", sort=True).row(0)
        ('Victoria', 6720)
        """
        frame, by = self.to_polars(), list(dict.fromkeys(columns))
        require_columns(by, frame.columns)
        if name in by:
            raise bad_call(f"The result would have two columns named {name!r}.", "give a `name`.")
        size = pl.len().cast(pl.Int64).alias(name)
        if not by:
            return frame.select(size)
        counts = frame.group_by(by).agg(size).sort(by, nulls_last=True)
        return counts.sort(name, descending=True, maintain_order=True) if sort else counts

    def distinct(self, *columns: str) -> pl.DataFrame:
        """The different values of these columns, as they come. R equivalent: ``dplyr::distinct``.

        >>> pf.datasets.tourism().distinct("Purpose").height
        4
        """
        require_columns(columns, self.columns)
        return self.to_polars().select(columns or self.columns).unique(maintain_order=True)

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self.to_polars().columns

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self.to_polars().shape

    def __len__(self) -> int:
        return self.to_polars().height

    def __getitem__(self, column: str) -> pl.Series:
        require_columns([column], self.columns)
        return self.to_polars().get_column(column)

    def __iter__(self) -> Iterator[pl.Series]:
        return self.to_polars().iter_columns()

    if not TYPE_CHECKING:  # which would then accept any name

        def __getattr__(self, name: str) -> Any:
            raise NoSuchVerbError(type(self), name)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_polars().__arrow_c_stream__(requested_schema)

    @abstractmethod
    def _heading(self) -> list[str]: ...

    @abstractmethod
    def _preview(self) -> Mapping[str, Shown]:
        """The first `SHOWN_ROWS` rows of each column."""

    def _footing(self, hidden_columns: Sequence[str] = ()) -> list[str]:
        lines = [f"{len(self) - SHOWN_ROWS:,} more rows"] if len(self) > SHOWN_ROWS else []
        if hidden_columns:
            names = ", ".join(hidden_columns[:20]) + (", ..." if len(hidden_columns) > 20 else "")
            lines.append(f"{len(hidden_columns):,} more columns: {names}")
        return lines + (self.footing() if self.footing else [])

    def __repr__(self) -> str:
        lines = [""] * (min(len(self), SHOWN_ROWS) + 2)
        hidden: list[str] = []
        for name, (kind, cells, on_right) in self._preview().items():
            column = [_printable(name), f"<{kind}>", *cells]
            width = max(map(len, column))
            if hidden or (lines[0] and len(lines[0]) + width > LINE_WIDTH):
                hidden.append(column[0])
                continue
            align = str.rjust if on_right else str.ljust
            lines = [
                f"{line}  {align(cell, width)}" for line, cell in zip(lines, column, strict=True)
            ]
        heading = [f"# {line}" for line in self._heading()]
        footing = [f"# {line}" for line in self._footing(hidden)]
        return "\n".join([*heading, *(line.rstrip() for line in lines), *footing])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        preview = self._preview()
        head = row("th", list(preview)) + row("td", [f"<{kind}>" for kind, *_ in preview.values()])
        columns = (cells for _, cells, _ in preview.values())
        body = "".join(row("td", cells) for cells in zip(*columns, strict=True))
        # The classes stop notebooks from typesetting text between dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{_notes(self._heading())}'
            f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
            f"{_notes(self._footing())}</div>"
        )


def _notes(lines: list[str]) -> str:
    return "".join(f"<small>{html.escape(line)}</small><br>" for line in lines)


def chosen_columns(frame: pl.DataFrame, columns: Any, among: Sequence[str]) -> list[str]:
    """The columns that names or polars selectors pick. Only those `among` can be picked."""
    given = among if columns is None else columns
    given = given if isinstance(given, list | tuple) else [given]
    listed = [one for item in given for one in (item if isinstance(item, list) else [item])]
    require_columns(
        [name for name in listed if isinstance(name, str)], among, "columns to choose from"
    )
    names = frame.lazy().select(*listed).collect_schema().names()
    if not (names := [name for name in names if name in among]):
        raise bad_call("No column is chosen.")
    return names


def stacked(frame: pl.DataFrame, names: list[str], names_to: str, values_to: str) -> pl.DataFrame:
    """A row for each of the named columns in each row."""
    kept = [name for name in frame.columns if name not in names]
    if taken := [name for name in (names_to, values_to) if name in kept or names_to == values_to]:
        raise bad_call(
            f"The result would have two columns named {taken[0]!r}.",
            "give another `names_to` or `values_to`.",
        )
    numbers = [name for name in names if frame[name].dtype.is_numeric()]
    if numbers and (others := [name for name in names if name not in numbers]):
        raise bad_call(
            f"{numbers[0]!r} holds numbers and {others[0]!r} does not, so no column suits both.",
            "name only the columns of numbers.",
        )
    # polars refuses a new name that one of the stacked columns has.
    long = frame.unpivot(names, index=kept, variable_name="(name)", value_name="(value)")
    return long.rename({"(name)": names_to, "(value)": values_to})


def heading(
    kind: str, table: Table, interval: Interval | None, key: Sequence[str], series: int
) -> list[str]:
    title = f"A {kind}: {table.shape[0]:,} x {table.shape[1]}"
    if interval is not None:
        title += f" [{interval}]" + (f" <{interval.time_zone}>" if interval.time_zone else "")
    return [title, f"Key: {', '.join(map(_printable, key))} [{series:,}]"] if key else [title]


def preview(
    frame: pl.DataFrame,
    index: str | None = None,
    interval: Interval | None = None,
    longest: int = SHOWN_CHARACTERS,
) -> dict[str, Shown]:
    shown = {}
    for column in frame.head(SHOWN_ROWS):
        kind = str(column.dtype.base_type()).lower().replace("string", "str")
        dtype = column.dtype
        if interval is not None and column.name == index:
            shown[column.name] = (
                _INDEX_TYPES.get(interval.unit, kind),
                interval.labels(column).to_list(),
                True,
            )
            continue
        if dtype.is_float():
            present = iter(format_numbers(column.drop_nulls().drop_nans(), digits=4))
            cells = ["null" if x is None else "NaN" if x != x else next(present) for x in column]
        else:
            cells = ["null" if x is None else _printable(str(x), longest) for x in column.to_list()]
        shown[column.name] = kind, cells, dtype.is_numeric()
    return shown


def _printable(text: str, longest: int = SHOWN_CHARACTERS) -> str:
    """Cut long text, and keep control characters away from the terminal."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[: longest + 1])
    return text if len(text) <= longest else text[: longest - 3] + "..."
