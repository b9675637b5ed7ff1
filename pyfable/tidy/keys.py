"""Working with the table of keys, which has a row per series and perhaps no columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints
from pyfable.core.context import Rows
from pyfable.core.errors import bad_call, require_columns
from pyfable.core.keys import AGGREGATED, as_labels


def keyed(keys: pl.DataFrame, series: Ints, *columns: pl.Series) -> pl.DataFrame:
    """Columns led by the keys of the series that each row belongs to."""
    for column in columns:
        if column.name in keys.columns:
            raise bad_call(
                f"The key {column.name!r} has the name of a column of the result.",
                "rename it with `.rename()`.",
            )
    # Indexing skips the query engine, whose start-up dominates on a small table.
    rows = pl.Series(series.astype(np.uint32)) if keys.width else series
    return pl.DataFrame([*(key[rows] for key in keys), *columns])


def find_series(wanted: pl.DataFrame, count: int, among: pl.DataFrame, table: str) -> Ints:
    """For each of `count` rows of `wanted`, the row of `among` with its keys, or -1.

    Only the columns of `among` are compared. If it has none, its one series serves every row.
    """
    if not among.width:
        return np.zeros(count, np.int64)
    require_columns(among.columns, wanted.columns, table)
    wanted = wanted.select(among.columns)
    if wanted.equals(among):
        return np.arange(count)
    # The same keys may come as numbers or text in one table and as categories in the other.
    for name in among.columns:
        ours, theirs = wanted[name], among[name]
        if ours.dtype == theirs.dtype:
            continue
        numbers = ours.dtype.is_numeric() and theirs.dtype.is_numeric()
        if numbers and (ours.dtype.is_float() or theirs.dtype.is_float()):
            ours, theirs = ours.cast(pl.Float64), theirs.cast(pl.Float64)
        else:
            ours, theirs = as_labels(ours), as_labels(theirs)
        wanted, among = wanted.with_columns(ours), among.with_columns(theirs)
    rows = wanted.join(
        among.with_row_index("(row)"),
        on=among.columns,
        how="left",
        nulls_equal=True,
        maintain_order="left",
    )
    return rows["(row)"].cast(pl.Int64).fill_null(-1).to_numpy()


def key_rows(keys: pl.DataFrame) -> Rows | None:
    """The keys as a model's context holds them."""
    return Rows(keys, np.arange(keys.height + 1)) if keys.width else None


def with_room_for_aggregates(key: pl.Series) -> pl.Series:
    """The key in a type that can also hold `AGGREGATED`, and sorts its values as before."""
    if key.dtype in (pl.String, pl.Categorical):
        return key
    if isinstance(key.dtype, pl.Enum):
        labels = key.dtype.categories
    else:
        labels = as_labels(key.drop_nulls().unique().sort())
    ordered = pl.concat([pl.Series([AGGREGATED]), labels]).unique(maintain_order=True)
    return as_labels(key).cast(pl.Enum(ordered))


def holds_labels(dtype: pl.DataType) -> bool:
    """Whether `with_room_for_aggregates` made this type."""
    return isinstance(dtype, pl.Enum) and AGGREGATED in dtype.categories.head(1)


def key_value(dtype: pl.DataType, value: Any) -> Any:
    """A value to compare a column with: its label, if the column is an aggregated key."""
    if value is None or isinstance(value, pl.Expr) or not holds_labels(dtype):
        return value
    return as_labels(pl.Series([value]))[0]


def joinable(
    left: pl.DataFrame, right: pl.DataFrame, on: Iterable[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Both tables, with one type for each key that only one of them has aggregated.

    Its labels are those of the aggregated key, then any others that the other table has.
    """
    for name in on:
        ours, theirs = left[name], right[name]
        labelled = [key for key in (ours, theirs) if holds_labels(key.dtype)]
        if labelled and ours.dtype != theirs.dtype:
            ours, theirs = as_labels(ours), as_labels(theirs)
            labels = pl.concat([labelled[0].dtype.categories, ours, theirs])  # type: ignore[attr-defined]
            common = pl.Enum(labels.drop_nulls().unique(maintain_order=True))
            left = left.with_columns(ours.cast(common))
            right = right.with_columns(theirs.cast(common))
    return left, right
