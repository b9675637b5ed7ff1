"""Putting new and revised rows among a mable's data."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints, places_within
from pyfable.core.errors import bad_call
from pyfable.core.keys import as_labels, describe_series
from pyfable.tidy.cycle.columns import responses_of
from pyfable.tidy.cycle.totals import bottom_of, levels_of
from pyfable.tidy.keys import find_series
from pyfable.tidy.tsibble.ingest import arrange
from pyfable.tidy.tsibble.time_verbs import refuse_too_many_rows
from pyfable.tidy.tsibble.tsibble import Tsibble

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable

TABLE = "new rows"


def merged(mable: Mable, new: Tsibble, absence: float | None = None) -> Tsibble:
    """The mable's data with the new rows among them; only its bottom series, if theirs are.

    It keeps its own columns. A discontinued series that returns gets rows for its `absence`.
    """
    old = mable.data if levels_of(new) else bottom_of(mable.data)
    interval, labels = old.interval, [*old.key, old.index]
    series = new.places_in(old, TABLE)
    _refuse_off_interval(old, new, series)
    before, later = _with_same_types(old, new, series)

    if new.ends()[0].min() <= old.ends()[1].max():
        rows = matching_rows(later, before, old)
        before = _revised(before, later.drop(labels), rows)
        later = later.filter(rows < 0)
    try:
        frame = pl.concat(
            [before, later, _absences(mable, old, later, absence)], how="diagonal_relaxed"
        )
    except pl.exceptions.PolarsError as error:
        raise bad_call(f"The new rows' columns do not go with the model's data: {error}") from None
    return old.with_frame(*arrange(frame, old.index, old.key, interval)[:2])


def _revised(before: pl.DataFrame, values: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """Each row of `values` replaces its one of `rows`, if that is not -1, except where null."""
    source = np.full(before.height, -1)
    source[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    revisions = values.select(pl.all().gather(pl.Series(source).replace(-1, None)))
    return before.with_columns(
        pl.coalesce(one.fill_nan(None) if one.dtype.is_float() else one, one.name)
        for one in revisions
    )


def matching_rows(wanted: pl.DataFrame, among: pl.DataFrame, like: Tsibble) -> Ints:
    """For each row, the one with its keys and its period, or -1. Any day may stand for a month."""

    def labels(frame: pl.DataFrame) -> pl.DataFrame:
        periods = pl.Series(like.index, like.interval.ordinals(frame[like.index]))
        return pl.DataFrame([*frame.select(like.key), periods])

    return find_series(labels(wanted), wanted.height, labels(among), TABLE)


def _with_same_types(old: Tsibble, new: Tsibble, series: Ints) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Both tables, with the old one's columns, and its spelling of the keys and of truth values."""
    before, later = old.to_polars(), new.to_polars()
    later = later.select(name for name in old.columns if name in later.columns)
    known = np.repeat(series, new.lengths)
    for key in old.key_data():
        if later[key.name].dtype == key.dtype:
            continue
        labels = (
            as_labels(key)
            .gather(np.maximum(known, 0))
            .zip_with(pl.Series(known >= 0), as_labels(later[key.name]))
        )
        if isinstance(key.dtype, pl.Enum):
            kind = pl.Enum(
                pl.concat([key.dtype.categories, labels.drop_nulls()]).unique(maintain_order=True)
            )
            before = before.cast({key.name: kind})
            later = later.with_columns(labels.cast(kind))
        elif (known >= 0).all():
            later = later.with_columns(key.gather(known))
        elif as_labels(cast := labels.cast(key.dtype, strict=False)).equals(labels):
            later = later.with_columns(cast)
        else:  # as when an item's code has a letter for the first time
            before = before.with_columns(as_labels(before[key.name]))
            later = later.with_columns(labels)
    for column in later.select(pl.selectors.boolean()):
        if old[column.name].dtype == pl.String:  # truth values that were kept as text
            as_before = {text.lower(): text for text in old[column.name].drop_nulls().unique()}
            later = later.with_columns(column.cast(pl.String).replace(as_before))
    return before, later


def _absences(
    mable: Mable, old: Tsibble, later: pl.DataFrame, absence: float | None
) -> pl.DataFrame:
    """Rows for the periods that returning series missed. A hierarchy's totals had them as zero."""
    if mable.ended is None or later.is_empty():
        return later.clear()
    ended = mable.data.key_data().filter(mable.ended)
    firsts = later.group_by(old.key, maintain_order=True).first()
    firsts = firsts.filter(find_series(firsts, firsts.height, ended, TABLE) >= 0)
    interval = old.interval
    last = old.ends()[1][find_series(firsts, firsts.height, old.key_data(), TABLE)]
    counts = np.maximum((interval.ordinals(firsts[old.index]) - last) // interval.stride - 1, 0)
    refuse_too_many_rows(counts.sum(), later.width, "Filling the absences", "check the new dates.")
    ordinals = np.repeat(last, counts) + (places_within(counts) + 1) * interval.stride
    # The regressors of its return stand in for those of its absence.
    rows = firsts[np.repeat(np.arange(counts.size), counts)]
    value = pl.lit(0 if levels_of(mable.data) else absence)
    responses = [name for name in responses_of(mable) if name in old.measured_vars]
    return rows.with_columns(
        interval.times(ordinals, old.index),
        *(value.cast(rows[name].dtype).alias(name) for name in responses),
    )


def _refuse_off_interval(old: Tsibble, new: Tsibble, series: Ints) -> None:
    last, first = old.ends()[1][series], new.ends()[0]
    if (wrong := np.flatnonzero((series >= 0) & ((first - last) % old.interval.stride != 0))).size:
        raise bad_call(
            f"The new rows are off the model's interval, {old.interval}, "
            + _in_series(new, wrong, last[wrong[0]], first[wrong[0]]),
            "check their dates against `pf.new_data(fit.data, 1)`.",
        )


def refuse_gaps(data: Tsibble, family: str) -> None:
    times = data.interval.ordinals(data[data.index])
    steps = np.diff(times)
    steps[data.offsets[1:-1] - 1] = 0
    if (rows := np.flatnonzero(steps > data.interval.stride)).size:
        series = np.unique(data.series_at(rows))
        raise bad_call(
            f"{family} needs consecutive periods, but the new rows leave a gap "
            + _in_series(data, series, times[rows[0]], times[rows[0] + 1]),
            "add rows for the periods between, with null where the value is unknown.",
        )


def _in_series(data: Tsibble, series: Ints, start: int, end: int) -> str:
    first = f"{describe_series(data.key_data(), series[0])} " if data.key else ""
    label = data.interval.label
    return f"in {series.size:,} series (first: {first}goes from {label(start)} to {label(end)})."
