"""Adding the aggregates of a hierarchy to a tsibble."""

from __future__ import annotations

from typing import Any, overload

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call, require_columns
from pyfable.core.formula.syntax import Call, Name, parse
from pyfable.core.keys import AGGREGATED
from pyfable.tidy.keys import find_series, with_room_for_aggregates
from pyfable.tidy.tsibble.frame_verbs import expressions, summarised
from pyfable.tidy.tsibble.ingest import series_offsets
from pyfable.tidy.tsibble.tsibble import Tsibble

NODE = "(node)"
# polars sums these in their own type, which a total can overflow or round.
WIDER: dict[Any, Any] = {pl.Int32: pl.Int64, pl.UInt32: pl.Int64, pl.Float32: pl.Float64}


@overload
def is_aggregated(key: str | pl.Expr) -> pl.Expr: ...
@overload
def is_aggregated(key: pl.Series) -> pl.Series: ...
def is_aggregated(key: str | pl.Expr | pl.Series) -> pl.Expr | pl.Series:
    """Whether a row is summed over this key. It is false, not null, for a null key.

    R equivalent: ``fabletools::is_aggregated``.

    >>> trips = pf.datasets.tourism().aggregate_key("State / Region", pl.col("Trips").sum())
    >>> trips.filter(is_aggregated("Region"), ~is_aggregated("State")).n_keys
    8
    """
    if not isinstance(key, str | pl.Expr | pl.Series):
        raise bad_call(f"`is_aggregated` takes a key's name, an expression or a column: {key!r}.")
    column = pl.col(key) if isinstance(key, str) else key
    return column.cast(pl.String).eq_missing(AGGREGATED)


def aggregate_key(
    data: Tsibble, spec: str | None = None, /, *columns: Any, **named: Any
) -> Tsibble:
    """Summarise the series at every level of a hierarchy.

    Parameters
    ----------
    spec
        The keys, joined by ``/`` where one is nested in another and by ``*`` where they are
        crossed. By default, all the keys crossed. Keys that it leaves out are summed over.
    *columns, **named
        The summaries, as polars expressions.

    Notes
    -----
    R equivalent: ``fabletools::aggregate_key``. A key that is summed over reads "<aggregated>".
    Keys that are not text become enums of their labels, in their own order.

    Examples
    --------
    >>> sales = pf.tsibble({"shop": [2, 10], "t": [1, 1], "units": [3, 4]}, "t", "shop")
    >>> sales.aggregate_key("shop", units=pl.col("units").sum()).to_polars().rows()
    [('<aggregated>', 1, 7), ('2', 1, 3), ('10', 1, 4)]
    """

    if isinstance(spec, pl.Expr):
        spec, columns = None, (spec, *columns)
    return aggregated(data, *_levels(data, spec), expressions(columns, named))


def aggregated(
    data: Tsibble, key: tuple[str, ...], levels: list[set[str]], given: list[pl.Expr]
) -> Tsibble:
    """`levels` has the keys that each level keeps apart."""
    frame = data.to_polars()
    summaries = _summaries(frame, given, (*key, data.index))
    runs = series_offsets(frame, key)
    heads = frame.select(key)[runs[:-1]]
    _refuse_aggregates(data, heads)
    heads = pl.DataFrame([with_room_for_aggregates(column) for column in heads])

    # Rows are grouped and sorted by a number for each series, which is quicker than by its keys.
    tables = [
        heads.with_columns(
            pl.lit(AGGREGATED, heads[name].dtype).alias(name) for name in key if name not in level
        )
        for level in levels
    ]
    nodes = pl.concat(table.unique() for table in tables).sort(key, nulls_last=True)
    parts = []
    for table in tables:
        node = find_series(table, table.height, nodes, "data").astype(np.uint32)
        numbered = frame.with_columns(pl.Series(NODE, np.repeat(node, np.diff(runs))))
        parts.append(summarised(numbered, [NODE, data.index], summaries))
    if listed := [name for name, dtype in parts[0].schema.items() if dtype == pl.List]:
        raise bad_call(
            f"{listed[0]!r} is not one value per aggregate.",
            "end it with `.sum()` for an amount, or `.mean()` for a price or a rate.",
        )
    rows = pl.concat(parts).sort(NODE, data.index)
    offsets = series_offsets(rows, (NODE,))
    node_of_row = rows.drop_in_place(NODE)
    return Tsibble(nodes[node_of_row].hstack(rows), data.index, key, data.interval, offsets)


def _levels(data: Tsibble, spec: str | None) -> tuple[tuple[str, ...], list[set[str]]]:
    """The keys of the result, and those that each level keeps apart."""
    from pyfable.models.design.terms import Terms

    hint = 'name the keys, as in "State / Region * Purpose".'
    if spec is None:
        if not data.key:
            raise bad_call("The tsibble has no keys to aggregate over.")
        spec = " * ".join(str(Name(name)) for name in data.key)
    if not isinstance(spec, str):
        raise bad_call(f"The structure of a hierarchy is text, not {spec!r}.", hint)
    terms = Terms.of([Name(spec) if spec in data.columns else parse(spec)])
    if not terms.variables or any(isinstance(variable, Call) for variable in terms.variables):
        raise bad_call(f"Cannot read {spec!r} as the structure of a hierarchy.", hint)
    names = [variable.name for variable in terms.variables if isinstance(variable, Name)]
    key = tuple(dict.fromkeys(names[at] for product in terms.products for at in product))
    require_columns(key, data.columns)
    for name in key:
        if name == data.index or data[name].dtype.is_nested() or data[name].dtype == pl.Object:
            raise bad_call(f"{name!r} cannot be a key: it is the index, or not plain values.", hint)
    levels = [{names[at] for at in product} for product in terms.products]
    return key, levels if terms.intercept is False else [set(), *levels]


def _refuse_aggregates(data: Tsibble, heads: pl.DataFrame) -> None:
    for column in (*heads, *data.key_data()):
        is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
        if is_text and is_aggregated(column).any():
            raise bad_call(
                f"{column.name!r} holds {AGGREGATED!r} already, so those rows would count twice.",
                f'keep the bottom series with `.filter(~pf.is_aggregated("{column.name}"))`.',
            )


def _summaries(frame: pl.DataFrame, given: list[pl.Expr], taken: tuple[str, ...]) -> list[pl.Expr]:
    if not given:
        raise bad_call(
            "`aggregate_key` needs a summary.", 'for example `units=pl.col("units").sum()`.'
        )
    summaries = []
    for expression in given:
        name = expression.meta.output_name(raise_if_undetermined=False)
        roots = expression.meta.root_names()
        require_columns(roots, frame.columns)
        if name in taken:
            raise bad_call(f"The summary {name!r} has the name of a key or of the index.")
        plain = name and roots and expression.meta.undo_aliases().meta.eq(pl.col(roots[0]).sum())
        summaries.append(_sum(frame[roots[0]]).alias(str(name)) if plain else expression)
    return summaries


def _sum(column: pl.Series) -> pl.Expr:
    """polars' sum, but null where any member is, and in a type with room for a total."""
    values = pl.col(column.name).cast(WIDER.get(column.dtype.base_type(), column.dtype))
    # A group's plain sum rounds differently, and the last digit can turn a model's search.
    total = values.implode().list.sum() if column.dtype.is_float() else values.sum()
    if not column.has_nulls():
        return total
    return pl.when(values.null_count() == 0).then(total)
