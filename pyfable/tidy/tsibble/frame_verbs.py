"""The frame verbs that must keep a tsibble's key and index. They take polars expressions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeVar

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call, listing, one_of, require_columns, whole_number
from pyfable.core.options import matches_r
from pyfable.core.time.interval import Interval
from pyfable.tidy.keys import joinable, key_value
from pyfable.tidy.table import chosen_columns
from pyfable.tidy.tsibble.crossing import CrossingFooting, Footing
from pyfable.tidy.tsibble.ingest import arrange, to_frame
from pyfable.tidy.tsibble.logs import warn_of_incomplete_period
from pyfable.tidy.tsibble.time_verbs import POSITION, positions
from pyfable.tidy.tsibble.tsibble import Tsibble

Kind = TypeVar("Kind", bound="Tsibble")
_KEEP = "(keep)"
_ROWS = pl.len().cast(pl.Int64)
# A column that the verbs lend to moving windows. In a plain frame, all rows are one series.
_SERIES = ".pyfable_series"
OWN_SERIES = pl.coalesce(pl.col(rf"^\{_SERIES}$"), pl.lit(0, pl.Int64))


def expressions(given: Iterable[Any], named: Mapping[str, Any]) -> list[pl.Expr]:
    """Arguments as polars' own verbs read them: text names a column, and lists are unpacked."""

    def expression(value: Any) -> pl.Expr:
        if isinstance(value, pl.Expr):
            return value
        if isinstance(value, str):
            return pl.col(value)
        if hasattr(value, "frequency"):  # a classic series
            return pl.lit(pl.Series(np.asarray(value), nan_to_null=True))
        return pl.lit(pl.Series(value) if isinstance(value, list | range) else value)

    several = (list, tuple, Iterator)
    flat = (v for item in given for v in (item if isinstance(item, several) else [item]))
    return [*map(expression, flat), *(expression(v).alias(name) for name, v in named.items())]


def with_positions(data: Tsibble, wanted: Sequence[pl.Expr]) -> pl.DataFrame:
    """The data, with the columns that `difference` and moving windows read, if they are used."""
    frame, text = data.to_polars(), " ".join(map(str, wanted))
    if POSITION[1:] in text:
        frame = frame.with_columns(pl.Series(POSITION, positions(data)))
    if _SERIES[1:] in text:
        series = data.series_at()
        frame = frame.with_columns(pl.Series(_SERIES, series))
    return frame


def evaluate(data: Tsibble, wanted: Sequence[pl.Expr], by: Sequence[str] = ()) -> pl.DataFrame:
    """The data with these columns added, each computed within groups if there are any."""
    return _added(data, with_positions(data, wanted), wanted, by)


def _evaluate_for_verb(
    data: Tsibble, wanted: Sequence[pl.Expr], by: Sequence[str] = ()
) -> tuple[pl.DataFrame, Footing | None]:
    """As `evaluate`, with the result's footing. R's `difference` counts a group's rows."""
    lent = with_positions(data, wanted)
    if POSITION not in lent:
        return _added(data, lent, wanted, by), data.footing
    if matches_r("tidy.difference"):
        return _added(data, lent.drop(POSITION), wanted, by), data.footing
    check = partial(_differs_from_r, data, wanted, by)
    return _added(data, lent, wanted, by), CrossingFooting.after(data.footing, check)


def _differs_from_r(data: Tsibble, wanted: Sequence[pl.Expr], by: Sequence[str]) -> bool:
    lent = with_positions(data, wanted)
    ours, theirs = (_added(data, frame, wanted, by) for frame in (lent, lent.drop(POSITION)))
    if _KEEP in ours:  # a null condition drops a row, as a false one does
        return not ours[_KEEP].fill_null(False).equals(theirs[_KEEP].fill_null(False))
    return not ours.equals(theirs)


def _added(
    data: Tsibble, frame: pl.DataFrame, wanted: Sequence[pl.Expr], by: Sequence[str]
) -> pl.DataFrame:
    grouped = [expression.over(by) if by else expression for expression in wanted]
    for place, expression in enumerate(wanted):
        # As in R, it may read a column that an earlier one makes.
        if place and _absent(expression, frame):
            frame = frame.hstack(frame.with_columns(grouped[:place]).drop(frame.columns))
        if expression.meta.undo_aliases().meta.is_column() and (text := _absent(expression, frame)):
            raise bad_call(
                f"There is no column {text[0]!r} in the data.",
                f"for the text itself, write `pl.lit({text[0]!r})`. "
                f"The columns are {listing(data.columns)}.",
            )
    return frame.with_columns(grouped).drop(POSITION, _SERIES, strict=False)


def _absent(expression: pl.Expr, frame: pl.DataFrame) -> list[str]:
    """The columns that an expression names and the frame lacks. A pattern names none."""
    names = expression.meta.root_names()
    return [name for name in names if name not in frame.columns and not name.startswith("^")]


def _rebuilt(data: Kind, frame: pl.DataFrame) -> Kind:
    """Wrap changed columns, checking again only if the key or the index changed."""
    if all(frame[name].equals(data[name], check_dtypes=True) for name in (data.index, *data.key)):
        return data.with_frame(frame, data.offsets)
    return rearranged(data, frame, data.key)


def rearranged(data: Kind, frame: pl.DataFrame, key: tuple[str, ...]) -> Kind:
    """New times have their interval inferred again, unless it is one that is never inferred."""
    times, before = frame[data.index], data[data.index]
    known: Interval | str | None = (
        str(data.interval) if data.interval.unit == "business day" else None
    )
    if times.dtype == before.dtype and times.is_in(before.implode()).all():
        known = data.interval
    frame, offsets, interval = arrange(frame, data.index, key, known)
    result = data.with_frame(frame, offsets)
    result.key, result.interval = key, replace(interval, regular=data.interval.regular)
    return result


def filter(data: Kind, *predicates: Any, **equal_to: Any) -> Kind:
    """Keep the rows that meet every condition. The interval stays as it is.

    >>> pf.datasets.tourism().filter(pl.col("Trips") > 0, Region="Adelaide").n_keys
    4
    """
    return Grouped(data).filter(*predicates, **equal_to)  # type: ignore[return-value]


def with_columns(data: Kind, *columns: Any, **named: Any) -> Kind:
    """Add or replace columns. R equivalent: ``mutate``.

    As in R and polars, expressions see the whole table: put `group_by_key` first to work within
    each series. `difference` and `slide_dbl` stay within their series either way. An expression can
    read a new column that comes before it, but of a replaced column it reads the old values.
    """
    frame, footing = _evaluate_for_verb(data, expressions(columns, named))
    return _rebuilt(data, frame).ending_with(footing)


def select(data: Kind, *columns: Any, **named: Any) -> Kind:
    """Keep these columns, and the key and the index."""
    wanted = expressions(columns, named)
    names = data.to_polars().lazy().select(wanted).collect_schema().names()
    kept = [name for name in (*data.key, data.index) if name not in names]
    frame, footing = _evaluate_for_verb(data, wanted)
    return _rebuilt(data, frame.select(*kept, *names)).ending_with(footing)


def drop(data: Kind, *columns: str) -> Kind:
    """Remove columns. A key can go if the others still tell the series apart."""
    require_columns(columns, data.columns)
    if data.index in columns:
        raise bad_call(f"The index {data.index!r} cannot be dropped.", "use `.to_polars()` first.")
    frame = data.to_polars().drop(columns)
    key = tuple(k for k in data.key if k not in columns)
    if key == data.key:
        return data.with_frame(frame, data.offsets)
    return rearranged(data, frame, key)


def rename(data: Kind, mapping: Mapping[str, str]) -> Kind:
    """Rename columns, old name to new; the key and the index follow."""
    require_columns(mapping, data.columns)
    result = data.with_frame(data.to_polars().rename(dict(mapping)), data.offsets)
    result.index = mapping.get(data.index, data.index)
    result.key = tuple(mapping.get(name, name) for name in data.key)
    return result


def join(
    data: Kind,
    other: Any,
    on: str | Sequence[str] | None = None,
    how: Literal["left", "inner", "full", "semi", "anti"] = "left",
    *,
    suffix: str = "_right",
) -> Kind:
    """Join another table, by default on the columns that both have. Null keys match."""
    one_of("how", how, ("left", "inner", "full", "semi", "anti"))
    right = to_frame(other)
    on = [on] if isinstance(on, str) else on or [n for n in data.columns if n in right.columns]
    if not on:
        raise bad_call(
            "The tables share no column to join on.", f"it has {listing(right.columns)}."
        )
    require_columns(on, data.columns)
    require_columns(on, right.columns, "other table")
    if data.index in on:
        right = right.with_columns(data.interval.conform(right[data.index]))
    left, right = joinable(data.to_polars(), right, on)
    frame = left.join(
        right, on, how, suffix=suffix, nulls_equal=True, coalesce=True, maintain_order="left"
    )
    return rearranged(data, frame, data.key)


def head(data: Kind, n: int = 5) -> Kind:
    """The table's first rows."""
    return data.with_frame(data.to_polars().head(n))


def tail(data: Kind, n: int = 5) -> Kind:
    """The table's last rows."""
    return data.with_frame(data.to_polars().tail(n))


def slice(data: Kind, offset: int, length: int | None = None) -> Kind:
    """`length` rows from the position `offset`, as in polars: 0 is the first, and -1 the last.

    >>> len(pf.datasets.tourism().group_by_key().slice(-8, 4))
    1216
    """
    return Grouped(data).slice(offset, length)  # type: ignore[return-value]


def drop_nulls(data: Kind, *columns: str | Sequence[str]) -> Kind:
    """Drop rows with a null or NaN in these columns; by default, in any measured one.

    R equivalent: ``tidyr::drop_na``.
    """
    names = [c.meta.output_name() for c in expressions(columns, {})] or data.measured_vars
    require_columns(names, data.columns)
    floats = [name for name in names if data[name].dtype.is_float()]
    return data.with_frame(data.to_polars().drop_nulls(names).drop_nans(floats))


def ungroup(data: Kind) -> Kind:
    """The table as it is, since groups last for one verb."""
    return data


def group_by(data: Tsibble, *columns: str | Sequence[str]) -> Grouped:
    """Group by columns, which become the keys of a summary.

    >>> pf.datasets.tourism().group_by("State").summarise(pl.col("Trips").sum()).n_keys
    8
    """
    names = [name for item in columns for name in ([item] if isinstance(item, str) else item)]
    require_columns(names, data.columns)
    return Grouped(data, tuple(name for name in dict.fromkeys(names) if name != data.index))


def group_by_key(data: Tsibble) -> Grouped:
    """Group by series."""
    return Grouped(data, data.key)


def index_by(data: Tsibble, *index: pl.Expr | str, **named: pl.Expr) -> Grouped:
    """Group by a coarser time, which becomes the index of a summary.

    As in R, the summary pools all series unless `group_by_key` or `group_by` comes first.

    >>> years = pf.datasets.a10().index_by(Year=pl.col("Month").dt.year())
    >>> years.summarise(pl.col("Cost").sum()).shape
    (18, 2)
    """
    return Grouped(data).index_by(*index, **named)


def summarise(data: Tsibble, *columns: Any, **named: Any) -> Tsibble:
    """Aggregate over all series, at each time."""
    return Grouped(data).summarise(*columns, **named)


@dataclass(frozen=True)
class Grouped:
    """A tsibble with groups, and perhaps a coarser index, waiting for a verb."""

    data: Tsibble
    by: tuple[str, ...] = ()
    new_index: pl.Expr | None = None

    def index_by(self, *index: pl.Expr | str, **named: pl.Expr) -> Grouped:
        given = expressions(index, named)
        if len(given) != 1:
            raise bad_call(
                "`index_by` takes one expression.",
                f'for example `.index_by(quarter=pf.yearquarter("{self.data.index}"))`.',
            )
        return replace(self, new_index=given[0])

    def group_by(self, *columns: str | Sequence[str]) -> Grouped:
        return replace(self, by=group_by(self.data, *columns).by)

    def group_by_key(self) -> Grouped:
        return replace(self, by=self.data.key)

    def summarise(self, *columns: Any, **named: Any) -> Tsibble:
        """One row for each group and time."""

        data = self.data
        time = pl.col(data.index) if self.new_index is None else self.new_index
        frame = summarised(data.to_polars(), [*self.by, time], expressions(columns, named))
        for name, dtype in frame.schema.items():
            if dtype == pl.List:
                raise bad_call(
                    f"The summary {name!r} gives several values for a group.",
                    "end its expression with an aggregation such as `.sum()`.",
                )
        index = frame.columns[len(self.by)]
        interval = data.interval if self.new_index is None else None
        frame, offsets, interval = arrange(frame, index, self.by, interval)
        summary = Tsibble(frame, index, self.by, interval, offsets)
        if self.new_index is not None:
            warn_of_incomplete_period(data, self.new_index, summary)
        return summary

    agg = summarize = summarise

    def with_columns(self, *columns: Any, **named: Any) -> Tsibble:
        """Add columns computed within each group."""
        data, by = self._with_time_groups()
        frame, footing = _evaluate_for_verb(data, expressions(columns, named), by)
        return _rebuilt(data, frame).ending_with(footing)

    def filter(self, *predicates: Any, **equal_to: Any) -> Tsibble:
        """Keep rows by conditions computed within each group."""
        data, by = self._with_time_groups()
        keep = condition(data.to_polars().schema, predicates, equal_to).alias(_KEEP)
        frame, footing = _evaluate_for_verb(data, [keep], by)
        return data.with_frame(frame.filter(_KEEP).drop(_KEEP)).ending_with(footing)

    def ungroup(self) -> Tsibble:
        return self._with_time_groups()[0]

    def fill(self, *columns: Any, direction: str = "down") -> Tsibble:
        """As for a tsibble, but within each group of a series' rows."""
        data, by = self._with_time_groups()
        steps: dict[str, list[Any]] = {"down": ["forward"], "up": ["backward"]}
        steps |= {"downup": steps["down"] + steps["up"], "updown": steps["up"] + steps["down"]}
        strategies = steps[one_of("direction", direction, steps)]
        wanted = []
        for name in chosen_columns(data.to_polars(), list(columns) or None, data.measured_vars):
            values = pl.col(name).fill_nan(None) if data[name].dtype.is_float() else pl.col(name)
            for strategy in strategies:
                values = values.fill_null(strategy=strategy)
            wanted.append(values.over(OWN_SERIES, *by))
        return data.with_frame(evaluate(data, wanted), data.offsets)

    def count(self, *columns: str, sort: bool = False, name: str = "n") -> pl.DataFrame:
        """The number of rows in each group."""
        data, by = self._with_time_groups()
        return data.count(*by, *columns, sort=sort, name=name)

    def head(self, n: int = 5) -> Tsibble:
        """Each group's first rows; with a negative `n`, all but its last."""
        return self.filter(pl.int_range(pl.len()) < (n if n >= 0 else _ROWS + n))

    def tail(self, n: int = 5) -> Tsibble:
        """Each group's last rows; with a negative `n`, all but its first."""
        return self.filter(pl.int_range(pl.len()) >= (_ROWS - n if n >= 0 else -n))

    def slice(self, offset: int, length: int | None = None) -> Tsibble:
        """Each group's rows from the position `offset`, which counts from the end if negative."""
        offset = whole_number("offset", offset, -(2**62), 2**62)
        place = pl.int_range(pl.len()) - (offset if offset >= 0 else _ROWS + offset)
        if length is None:
            return self.filter(place >= 0)
        return self.filter(place >= 0, place < whole_number("length", length, 0, 2**62))

    def _with_time_groups(self) -> tuple[Tsibble, tuple[str, ...]]:
        if self.new_index is None:
            return self.data, self.by
        return self.data.with_columns(self.new_index), (*self.by, self.new_index.meta.output_name())


def summarised(
    frame: pl.DataFrame, by: Sequence[str | pl.Expr], summaries: Sequence[pl.Expr]
) -> pl.DataFrame:
    """polars' ``group_by().agg()``, with sums that are the same to the last digit each time."""
    # A summary that needs each group's rows in order stops polars from splitting them by thread.
    in_order = pl.first().is_null().reverse().first().alias("(order)")
    return frame.group_by(by).agg(*summaries, in_order).drop("(order)")


def condition(
    schema: Mapping[str, pl.DataType], predicates: Iterable[Any], equal_to: Mapping[str, Any]
) -> pl.Expr:
    """The arguments of a `filter` as one expression. ``name=None`` matches nulls."""
    require_columns(equal_to, schema)
    equalities = (
        pl.col(name).eq_missing(key_value(schema[name], value)) for name, value in equal_to.items()
    )
    return pl.all_horizontal(pl.lit(True), *expressions(predicates, {}), *equalities)
