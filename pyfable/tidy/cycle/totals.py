"""Building a hierarchy's aggregates again from its bottom series."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call
from pyfable.tidy.cycle.columns import regressors_of, responses_of
from pyfable.tidy.tsibble.aggregation import aggregated, is_aggregated
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable


def levels_of(data: Tsibble) -> list[set[str]]:
    """The keys that each level keeps apart; none if no series is an aggregate."""
    summed = data.key_data().select(is_aggregated(name) for name in data.key).unique().rows()
    if not any(map(any, summed)):
        return []
    return [
        {name for name, is_summed in zip(data.key, row, strict=True) if not is_summed}
        for row in sorted(summed)
    ]


def bottom_of(data: Tsibble) -> Tsibble:
    if not levels_of(data):
        return data
    return data.filter(~pl.any_horizontal(is_aggregated(name) for name in data.key))


def with_totals_of(mable: Mable, rows: Tsibble) -> Tsibble:
    """Rows of bottom series, with the aggregates that the mable has. Other rows stay as they are.

    Each column is summed or averaged, as it was in the mable's data.
    """
    old, levels = mable.data, levels_of(mable.data)
    if not levels or levels_of(rows):
        return rows
    used = [*responses_of(mable), *regressors_of(mable)]
    names = [name for name in old.measured_vars if name in used and name in rows.columns]
    return aggregated(rows, old.key, levels, [_summary_of(old, levels, name) for name in names])


def _summary_of(data: Tsibble, levels: list[set[str]], name: str) -> pl.Expr:
    bottom = bottom_of(data)
    for summary in (pl.col(name).sum(), pl.col(name).mean()):
        if len(bottom) and data[name].dtype.is_numeric():
            again = aggregated(bottom, data.key, levels, [summary])
            ours, theirs = (one[name].cast(pl.Float64).to_numpy() for one in (again, data))
            if ours.size == theirs.size and not np.any(np.abs(ours - theirs) > 1e-6 * np.abs(ours)):
                return summary
    raise bad_call(
        f"The new rows have no aggregates, and the mable's {name!r} is neither the sum nor the "
        "mean of its bottom series.",
        "pass the new rows through the same `.aggregate_key()` as the old ones.",
    )
