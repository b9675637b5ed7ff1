"""Between a column for each variable and a key for it, and from several tables to one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call, listing, require_columns
from pyfable.core.keys import as_labels
from pyfable.core.time.interval import infer_interval
from pyfable.tidy.keys import joinable
from pyfable.tidy.table import chosen_columns, stacked
from pyfable.tidy.tsibble.calendar import as_index
from pyfable.tidy.tsibble.frame_verbs import rearranged
from pyfable.tidy.tsibble.gaps import require_same_interval
from pyfable.tidy.tsibble.ingest import arrange, to_frame
from pyfable.tidy.tsibble.time_verbs import refuse_too_many_rows
from pyfable.tidy.tsibble.tsibble import Tsibble


def pivot_longer(
    data: Tsibble, columns: Any = None, names_to: str = "name", values_to: str = "value"
) -> Tsibble:
    """Stack measured columns into one. Their names become a key.

    Parameters
    ----------
    columns
        Names or a polars selector, such as ``pl.exclude("price")``. By default, all that are
        measured. The index and the keys are never stacked.

    Notes
    -----
    R equivalent: ``tidyr::pivot_longer``. Rows are put in key and time order.

    Examples
    --------
    >>> pf.datasets.bj_sales().pivot_longer(["Sales", "Lead"]).group_by_key().head(1)
    # A tsibble: 2 x 3 [1]
    # Key: name [2]
         Time  name       value
      <int64>  <str>  <float64>
            1  Lead       10.01
            1  Sales     200.10
    """
    frame = data.to_polars()
    names = chosen_columns(frame, columns, among=data.measured_vars)
    width = frame.width - len(names) + 2
    refuse_too_many_rows(len(data) * len(names), width, "Stacking", "stack fewer columns.")
    plain = Tsibble(frame, data.index, data.key, data.interval)
    return rearranged(plain, stacked(frame, names, names_to, values_to), (*data.key, names_to))


def pivot_wider(
    data: Tsibble,
    names_from: str = "name",
    values_from: str = "value",
    values_fill: Any = None,
) -> Tsibble:
    """Spread a measured column into one for each value of the key `names_from`.

    A series that lacks a period has null there, or `values_fill`. Any other measured columns
    must be the same for all of those values. R equivalent: ``tidyr::pivot_wider``.

    >>> states = pf.datasets.tourism().group_by("State").summarise(pl.col("Trips").sum())
    >>> states.pivot_wider("State", "Trips").columns[:3]
    ['Quarter', 'ACT', 'New South Wales']
    """
    require_columns([names_from], data.key, "keys")
    require_columns([values_from], data.measured_vars, "measured columns")
    key = tuple(name for name in data.key if name != names_from)
    kept = [name for name in data.columns if name not in (names_from, values_from)]
    frame = data.to_polars().with_columns(as_labels(data[names_from]).fill_null("null"))
    names = frame[names_from].unique(maintain_order=True).to_list()
    if taken := [name for name in names if name in kept]:
        raise bad_call(f"The table has a column {taken[0]!r} already.", "rename or drop it.")
    rows = frame.n_unique([*key, data.index])
    if frame.n_unique(kept) > rows:
        others = [name for name in data.measured_vars if name != values_from]
        raise bad_call(
            f"Each {names_from!r} has its own values of {listing(others)}, so they fit in no row.",
            f"keep only the column to spread, with `.select({values_from!r})`.",
        )
    refuse_too_many_rows(rows, len(kept) + len(names), "Spreading", "filter the series first.")
    if values_fill is not None:
        cells = frame.select(kept).unique().join(pl.DataFrame({names_from: names}), how="cross")
        absent = cells.join(frame, [*kept, names_from], "anti", nulls_equal=True)
        filled = absent.with_columns(pl.lit(values_fill).alias(values_from))
        frame = pl.concat([frame, filled], how="diagonal_relaxed")
    wide = frame.pivot(names_from, index=kept, values=values_from).select(*kept, *names)
    return rearranged(Tsibble(frame, data.index, data.key, data.interval), wide, key)


def relocate(
    data: Tsibble, *columns: Any, before: str | None = None, after: str | None = None
) -> Tsibble:
    """Move columns to the front, or `before` or `after` another. R equivalent: ``dplyr::relocate``.

    >>> pf.datasets.bj_sales().relocate("Lead", after="Time").columns
    ['Time', 'Lead', 'Sales']
    """
    if before is not None and after is not None:
        raise bad_call("Give `before` or `after`, not both.")
    moved = chosen_columns(data.to_polars(), list(columns), data.columns)
    place = 0
    if (beside := after if before is None else before) is not None:
        require_columns([beside], data.columns)
        place = data.columns.index(beside) + (before is None)
    order = [name for name in data.columns[:place] if name not in moved] + moved
    order += [name for name in data.columns if name not in order]
    return data.with_frame(data.to_polars().select(order), data.offsets)


def bound(first: Tsibble, others: Sequence[Any]) -> Tsibble:
    """The rows of a tsibble and of other tables, which must have its index and its keys."""
    frame = first.to_polars()
    key = first.key
    labels = (first.index, *first.key)
    for other in others:
        rows = to_frame(other, labels)
        require_columns(labels, rows.columns, "rows to bind")
        if isinstance(other, Tsibble):
            require_columns(other.key, first.key, "keys of the first table")
            require_same_interval(first, other, "the rows to bind")
            require_same_interval(other, first, "the first table")
        rows = rows.with_columns(first.interval.conform(as_index(rows[first.index])))
        frame, rows = joinable(frame, rows, key)
        _refuse_text_among_numbers(frame, rows)
        frame = pl.concat([frame, rows], how="diagonal_relaxed")
    # The spacing is found again only if the new times do not keep to it.
    ordered, offsets, interval = arrange(frame, first.index, key, first.interval)
    times = ordered[first.index]
    ordinals = interval.ordinals(times)
    phases = np.repeat(ordinals[offsets[:-1]], np.diff(offsets))
    if np.any((ordinals - phases) % interval.stride) or not interval.times(ordinals).equals(times):
        interval = replace(infer_interval(times, offsets), regular=interval.regular)
    return Tsibble(ordered, first.index, key, interval, offsets)


def _refuse_text_among_numbers(first: pl.DataFrame, second: pl.DataFrame) -> None:
    """polars would turn the numbers into text."""
    for name in (name for name in first.columns if name in second.columns):
        types = first[name].dtype, second[name].dtype
        if pl.Null not in types and types[0].is_numeric() != types[1].is_numeric():
            raise bad_call(
                f"The column {name!r} is {types[0]} in one table and {types[1]} in another.",
                "give it one type, with `.cast()`.",
            )
