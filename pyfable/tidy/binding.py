"""`bind_rows`, for tsibbles, mables, fables and plain frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.distributions.base import Gathered
from pyfable.core.errors import bad_call
from pyfable.tidy.cycle.joining import bound_mables
from pyfable.tidy.fable.fable import Fable
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.table import Table
from pyfable.tidy.tsibble.reshaping import bound
from pyfable.tidy.tsibble.tsibble import Tsibble

_CELL = "(cell)"


def bind_rows(*tables: Any, id: str | None = None) -> Any:
    """Put tables under each other. The result is of the first one's kind.

    Columns that a table lacks are null. Tsibbles must not overlap in time, and fables must come
    from the same training data, with different models or times. A dict of tables or frames gives
    their names to a new column, `id`, which is a key of tsibbles.

    R equivalent: ``dplyr::bind_rows``.

    >>> data = pf.datasets.a10()
    >>> len(bind_rows(data, pf.new_data(data, 12)))
    216
    >>> forecasts = [data.model(model).forecast(h=6) for model in (pf.NAIVE(), pf.MEAN())]
    >>> bind_rows(forecasts).hilo(95).height
    12
    """
    if id is not None:
        tables = (_labelled(tables, id),)
    listed = [
        one for item in tables for one in (item if isinstance(item, list | tuple) else [item])
    ]
    if not listed:
        raise bad_call("`bind_rows` needs at least one table.")
    if isinstance(listed[0], Tsibble):
        return bound(listed[0], listed[1:])
    if all(isinstance(table, Fable) for table in listed):
        return _bound_fables(listed)
    if all(isinstance(table, Mable) for table in listed):
        return bound_mables(listed)
    if isinstance(listed[0], pl.DataFrame):
        frames = [table.to_polars() if isinstance(table, Table) else table for table in listed]
        if all(isinstance(frame, pl.DataFrame) for frame in frames):
            return pl.concat(frames, how="diagonal_relaxed")
    kinds = " and ".join(dict.fromkeys(type(table).__name__ for table in listed))
    raise bad_call(
        f"`bind_rows` takes tsibbles, mables, fables or polars frames, not {kinds}.",
        "for their plain columns, call `.to_polars()` on each.",
    )


def _labelled(tables: tuple[Any, ...], id: str) -> list[Any]:
    named = tables[0] if len(tables) == 1 and isinstance(tables[0], Mapping) else {}
    if not named or not all(isinstance(one, Tsibble | pl.DataFrame) for one in named.values()):
        raise bad_call("With `id`, `bind_rows` takes one dict of tsibbles or polars frames.")
    if any(id in table.columns for table in named.values()):
        raise bad_call(f"`id` must be the name of a new column, not {id!r}.")
    labelled = [one.select(pl.lit(str(name)).alias(id), pl.all()) for name, one in named.items()]
    return [t.update_tsibble(key=[id, *t.key]) if isinstance(t, Tsibble) else t for t in labelled]


def _bound_fables(fables: list[Fable]) -> Fable:
    mable, rows, start = fables[0].mable, [], 0
    for fable in fables:
        own, data = fable.mable, mable.data
        labels = [*data.key, data.index]
        if own.fitted_mable is not own:
            raise bad_call(
                "Fables of sums over time cannot be bound.",
                "bind the forecasts first, then call `.cumulative()` or `.total()`.",
            )
        # Accuracy and plots read the training data, of which a fable keeps one copy.
        if own.response != mable.response or not (
            (own.data.key, own.data.index) == (data.key, data.index)
            and own.data.to_polars().select(labels).equals(data.to_polars().select(labels))
        ):
            raise bad_call(
                "These fables come from different training data or responses.",
                "bind the tables that `.hilo()` or `.accuracy()` give for each.",
            )
        cells = pl.Series(_CELL, start + fable.distribution.cells)
        rows.append(fable.to_tsibble().with_columns(cells))
        start += sum(part.size for part in fable.distribution.parts)
    table = bound(rows[0], rows[1:])
    parts = tuple(part for fable in fables for part in fable.distribution.parts)
    distribution = Gathered(parts, np.array(table[_CELL]))
    models = {name: column for fable in fables for name, column in fable.mable.models.items()}
    return Fable(table.drop(_CELL), distribution, mable.with_models(models), fables[0].asked_for)
