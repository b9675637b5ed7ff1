"""Working with the table of keys, which has a row per series and perhaps no columns."""

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints
from pyfable.core.context import Rows
from pyfable.core.errors import bad_call, require_columns


def keyed(keys: pl.DataFrame, series: Ints, *columns: pl.Series) -> pl.DataFrame:
    """Columns led by the keys of the series that each row belongs to."""
    for column in columns:
        if column.name in keys.columns:
            raise bad_call(
                f"The key {column.name!r} has the name of a column of the result.",
                "rename it with `.rename()`.",
            )
    rows = pl.Series(series.astype(np.uint32)) if keys.width else series
    return pl.DataFrame([*(key.gather(rows) for key in keys), *columns])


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
    # The same keys may come as text in one table and as categories in the other.
    differing = [name for name in among.columns if wanted[name].dtype != among[name].dtype]
    common = {
        name: pl.Float64
        if among[name].dtype.is_float() or wanted[name].dtype.is_float()
        else pl.String
        for name in differing
    }
    rows = wanted.cast(common).join(  # type: ignore[arg-type]
        among.cast(common).with_row_index("(row)"),  # type: ignore[arg-type]
        on=among.columns,
        how="left",
        nulls_equal=True,
        maintain_order="left",
    )
    return rows["(row)"].cast(pl.Int64).fill_null(-1).to_numpy()


def key_rows(keys: pl.DataFrame) -> Rows | None:
    """The keys as a model's context holds them."""
    return Rows(keys, np.arange(keys.height + 1)) if keys.width else None
