"""Putting the tables of several models together, in key, model and time order."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.models.contract import SERIES
from pyfable.tidy.keys import keyed
from pyfable.tidy.table import MODEL, Summary

if TYPE_CHECKING:
    from pyfable.tidy.analysis.departures import Showing
    from pyfable.tidy.mable.mable import Mable


_MANY_ROWS = 100_000


def numbers(name: str, values: Floats) -> pl.Series:
    """A column in which missing values are null, as polars users expect."""
    return pl.Series(name, values, nan_to_null=True)


def per_model(series: Ints, *columns: pl.Series) -> pl.DataFrame:
    """One model's rows, in series order."""
    return pl.DataFrame([pl.Series(SERIES, series), *columns])


def stack(keys: pl.DataFrame, tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Each model's rows, led by their keys and the model's name.

    A column that has the name of a key, such as ``reason`` or ``term``, gets a leading dot.
    """
    first = next(iter(tables))
    if len(tables) == 1 and tables[first].height > _MANY_ROWS:
        # polars keeps a literal once, rather than once for each row.
        return _with_keys(keys, tables[first]).insert_column(keys.width, pl.lit(first).alias(MODEL))
    named = [
        table.insert_column(1, pl.Series(MODEL, [name]).new_from_index(0, table.height))
        for name, table in tables.items()
    ]
    if len(named) == 1:
        return _with_keys(keys, named[0])
    rows = pl.concat(named, how="diagonal_relaxed").sort(SERIES, maintain_order=True)
    return _with_keys(keys, rows)


def _with_keys(keys: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    columns = _apart_from(keys, (column for column in rows if column.name != SERIES))
    return keyed(keys, rows[SERIES].to_numpy(), *columns)


def beside(keys: pl.DataFrame, columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Results beside their keys, row for row, and named as `stack` names them."""
    return keys.hstack(_apart_from(keys, columns))


def _apart_from(keys: pl.DataFrame, columns: Iterable[pl.Series]) -> list[pl.Series]:
    return [c.alias(f".{c.name}") if c.name in keys.columns else c for c in columns]


@dataclass(frozen=True)
class HistoryFooting:
    """The line for a tsibble of a mable's fitted values, residuals or components."""

    mable: "Mable"

    def __call__(self) -> list[str]:
        return self.mable.departures_line("history")

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """It is pickled as None, so that the tsibble does not take the mable along."""
        return type(None), ()


def of_models(mable: "Mable", table: pl.DataFrame, showing: "Showing" = "estimates") -> Summary:
    """A table about a mable's models, whose printout says if they depart from R's."""
    return Summary(table).ending_with(partial(mable.departures_line, showing))
