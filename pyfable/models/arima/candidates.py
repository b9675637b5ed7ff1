"""The table of models that a search may choose from."""

import functools
import math
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.formula.expressions import to_polars
from pyfable.core.formula.syntax import names_in, parse

Orders = tuple[int, ...]

MAX_COMBINATIONS = 2_000_000
# The slowest to change comes first. Like fable, a search prefers earlier rows when scores tie.
_COLUMNS = ("D", "d", "constant", "Q", "P", "q", "p")


class Candidates(NamedTuple):
    table: Ints  # p, q, P, Q and constant
    # The first row and the end of the rows for each d and D, indexed by [d, D].
    spans: Ints
    pairs: tuple[tuple[int, int], ...]


def orders_of(name: str, given: Any, most: int) -> Orders:
    """One order, or several to choose among."""
    several = isinstance(given, list | tuple | set | range | np.ndarray) and len(given)
    return tuple(
        sorted({whole_number(name, one, 0, most) for one in (given if several else [given])})
    )


def triple(name: str, given: Any) -> tuple[Any, Any, Any]:
    if isinstance(given, str | Integral) or not hasattr(given, "__len__") or len(given) != 3:
        raise bad_call(f"`{name}` must have three parts, as in (0, 1, 1), not {given!r}.")
    return given[0], given[1], given[2]


def check_constraint(constraint: str) -> None:
    if not isinstance(constraint, str):
        raise bad_call(
            f'`order_constraint` must be text, such as "p + q <= 3", not {constraint!r}.'
        )
    for name in names_in(parse(constraint)):
        if name not in _COLUMNS:
            raise bad_call(
                f"`order_constraint` mentions `{name}`.",
                "it can use p, d, q, P, D, Q and constant.",
            )


@functools.lru_cache(maxsize=32)
def candidates_of(constraint: str, **choices: Orders) -> Candidates:
    """Every combination of the orders and the constant that meets a constraint.

    As in fable, a model that is fully specified need not meet it.
    """
    axes = [choices[name] for name in _COLUMNS]
    if (count := math.prod(map(len, axes))) > MAX_COMBINATIONS:
        raise bad_call(
            f"The orders make {count:,} combinations; the limit is {MAX_COMBINATIONS:,}."
        )
    grid = np.meshgrid(*axes, indexing="ij")
    frame = pl.DataFrame(
        {name: column.ravel() for name, column in zip(_COLUMNS, grid, strict=True)}
    )
    if count > 1:
        try:
            frame = frame.filter(to_polars(parse(constraint)))
        except pl.exceptions.PolarsError:
            raise bad_call(f"`order_constraint` must be true or false: {constraint!r}.") from None
    if frame.is_empty():
        raise bad_call(
            f"No ARIMA model with these orders meets the `order_constraint`, {constraint!r}.",
            'loosen it ("TRUE" allows all), or give a single model and say whether it has a '
            "constant: `y ~ 0 + pdq(...)`, `y ~ 1 + pdq(...)` or `constant=`.",
        )
    spans = np.zeros((max(choices["d"]) + 1, max(choices["D"]) + 1, 2), np.int64)
    groups = frame.with_row_index().group_by("d", "D", maintain_order=True)
    rows = groups.agg(pl.first("index"), pl.len()).rows()
    for d, D, first, length in rows:
        spans[d, D] = first, first + length
    table = frame.select("p", "q", "P", "Q", "constant").to_numpy()
    return Candidates(
        np.require(table, np.int64, ["C", "W"]), spans, tuple(row[:2] for row in rows)
    )
