"""Checking and ordering a table on its way to becoming a tsibble."""

import sys
from collections.abc import Mapping
from datetime import timezone
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Ints, offsets_from
from pyfable.core.errors import bad_call, listing, require_columns
from pyfable.core.time.interval import Interval, infer_interval
from pyfable.core.wording import advice, argument
from pyfable.tidy.table import Table
from pyfable.tidy.tsibble.calendar import as_index

SHOWN_BAD_ROWS = 6


def to_frame(data: Any, wanted: tuple[str, ...] = ()) -> pl.DataFrame:
    """A polars frame from polars, pandas, Arrow or a dict. `wanted` may be in pandas' index."""
    if isinstance(data, pl.DataFrame):
        return data.clone()
    if isinstance(data, Table):
        return data.to_polars()
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame | pandas.Series):
        data = data.to_frame(data.name or "value") if data.ndim == 1 else data
        is_dated = isinstance(data.index, pandas.DatetimeIndex | pandas.PeriodIndex)
        levels = [name for name in data.index.names if name and name not in data.columns]
        if levels or (is_dated and not data.index.name) or not set(wanted) <= set(data.columns):
            data = data.reset_index(level=levels or None)
        periods = [name for name in data if isinstance(data[name].dtype, pandas.PeriodDtype)]
        return _from_pandas(data.assign(**{n: _period_starts(data[n]) for n in periods}))
    if is_distributed(data):
        raise bad_call(
            "A Spark or Dask frame lies on a cluster, and a table must fit in this process.",
            "forecast it there with `pf.cluster.forecast_frame()`, or fetch it first, with "
            "Spark's `.toArrow()` or Dask's `.compute()`.",
        )
    if isinstance(data, Mapping) or hasattr(data, "__arrow_c_stream__"):
        return pl.DataFrame(_with_python_scalars(data), strict=False)
    raise bad_call(
        f"Cannot make a table from {type(data).__name__}.",
        "pass a polars or pandas data frame, an Arrow table, or a dict of columns.",
    )


def is_distributed(data: Any) -> bool:
    return type(data).__module__.partition(".")[0] in ("pyspark", "dask", "dask_expr")


def _with_python_scalars(data: Any) -> Any:
    """polars casts a list of numpy's scalars to the type of the first, and so drops fractions."""
    if not isinstance(data, Mapping):
        return data
    columns = dict(data)
    for name, cells in data.items():
        is_listed = isinstance(cells, list | tuple) or getattr(cells, "dtype", None) == np.dtype(
            "O"
        )
        if is_listed and any(
            issubclass(kind, np.number | np.bool_) for kind in set(map(type, cells))
        ):
            columns[name] = [c.item() if isinstance(c, np.number | np.bool_) else c for c in cells]
    return columns


def _from_pandas(data: Any) -> pl.DataFrame:
    columns = []
    for name, column in data.items():
        # polars knows zones only by name, and a bare offset is the same instant in UTC.
        if isinstance(zone := getattr(column.dtype, "tz", None), timezone) and zone.utcoffset(None):
            column = column.dt.tz_convert("UTC")
        try:
            columns.append(pl.Series(str(name), column, nan_to_null=True))
        except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
            raise bad_call(
                f"The column {name!r} cannot be read: {error}",
                "give its values one type, with `.astype()`.",
            ) from None
    if len({column.name for column in columns}) < len(columns):
        raise bad_call(f"Two columns have one name: {listing(data.columns)}.", "rename one.")
    return pl.DataFrame(columns)


def _period_starts(periods: Any) -> Any:
    starts = periods.dt.start_time
    return starts.dt.date if (starts == starts.dt.normalize()).all() else starts


def series_offsets(frame: pl.DataFrame, key: tuple[str, ...]) -> Ints:
    """Where each run of rows with one key starts, then the number of rows."""
    if not key or frame.is_empty():
        return np.unique([0, frame.height])
    changes = np.zeros(frame.height + 1, bool)
    changes[[0, -1]] = True
    for column in map(frame.get_column, key):
        later, earlier = column[1:], column[:-1]
        # `!=` skips the query engine, whose start-up dominates on a small table.
        differs = later.ne_missing(earlier) if column.has_nulls() else later != earlier
        changes[1:-1] |= differs.to_numpy()
    return np.flatnonzero(changes)


def validated(frame: pl.DataFrame, index: str, key: tuple[str, ...]) -> pl.DataFrame:
    """Check the key and the index, and give the index one of the types of time."""
    require_columns([index, *key], frame.columns)
    if len({index, *key}) <= len(key):
        raise bad_call(f"The index {index!r} and the keys {list(key)} must be different columns.")
    if "" in (index, *key):
        raise bad_call(
            "The index and the keys need names that are not empty.", "rename that column."
        )
    for name in frame.columns:
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            raise bad_call(f"polars takes the name {name!r} for a pattern.", "rename that column.")
    for name in key:
        if frame[name].dtype.is_nested() or frame[name].dtype == pl.Object:
            raise bad_call(
                f"The key {name!r} is of type {frame[name].dtype}; it must be plain values."
            )
    times = as_index(frame[index])
    if times.has_nulls():
        raise bad_call(
            f"The index {index!r} is null in {times.null_count():,} of {frame.height:,} rows:\n\n"
            + _show(frame.with_row_index("(row)").filter(times.is_null())),
            f'fill them in, or drop them with `.drop_nulls("{index}")`.',
        )
    return frame if times.dtype == frame[index].dtype else frame.with_columns(times)


def arrange(
    frame: pl.DataFrame, index: str, key: tuple[str, ...], interval: Interval | str | int | None
) -> tuple[pl.DataFrame, Ints, Interval]:
    """Validate the key and the index, and put the rows in key and time order."""
    frame = validated(frame, index, key)
    offsets = _offsets_if_sorted(frame, index, key)
    if offsets is None:
        frame, offsets = sorted_by_series(frame, index, key)
        ticks = _ticks(frame[index])
        _refuse_duplicates(frame, index, key, _within_series(ticks[1:] == ticks[:-1], offsets))

    if isinstance(interval, Interval):
        return frame, offsets, interval
    found = infer_interval(frame[index], offsets, interval)
    if interval is not None:
        frame = _on_the_usual_weekday(frame, index, offsets, found)
        _refuse_misfits(frame, index, key, offsets, found)
    return frame, offsets, found


def _ticks(times: pl.Series) -> Ints:
    """An index's own integers. `to_physical` would start the query engine for them."""
    return times.cast(pl.Int32 if times.dtype == pl.Date else pl.Int64).to_numpy()


def _within_series(pairs: Bools, offsets: Ints) -> Bools:
    """Clear the comparisons of consecutive rows that span two series."""
    pairs[offsets[1:-1] - 1] = False
    return pairs


def _offsets_if_sorted(frame: pl.DataFrame, index: str, key: tuple[str, ...]) -> Ints | None:
    ticks = _ticks(frame[index])
    steps_back = ticks[1:] <= ticks[:-1]
    # Shuffled rows or interleaved series: sorting is quicker than checking.
    if np.count_nonzero(steps_back) > 0.4 * frame.height:
        return None
    offsets = series_offsets(frame, key)
    if _within_series(steps_back, offsets).any():
        return None
    if offsets.size <= 2:
        return offsets
    heads = frame.select(key)[offsets[:-1]]
    return offsets if heads.equals(heads.sort(key, nulls_last=True)) else None


def sorted_by_series(
    frame: pl.DataFrame, index: str, key: tuple[str, ...]
) -> tuple[pl.DataFrame, Ints]:
    if not key:
        return frame.sort(index, maintain_order=True), series_offsets(frame, key)
    # Sorting the distinct keys and then each group is several times quicker than sorting on text.
    row = pl.col("(row)").sort_by(index, maintain_order=True)
    groups = frame.select(*key, index).with_row_index("(row)").group_by(key).agg(row)
    rows = groups.sort(key, nulls_last=True)["(row)"]
    return frame[rows.explode()], offsets_from(rows.list.len().to_numpy())


def _refuse_duplicates(
    frame: pl.DataFrame, index: str, key: tuple[str, ...], repeats: Bools
) -> None:
    if repeats.any():
        involved = np.append(repeats, False) | np.insert(repeats, 0, False)
        times = frame[index].filter(involved)
        hour = ""
        if _may_be_a_clock_change(times):
            hour = f" If clocks went back then, read the file with {argument('time_zone')}."
        named = f"the index {index!r}" + (f" and the key {', '.join(key)}" if key else "")
        raise bad_call(
            f"Each row needs its own period, but {involved.sum():,} rows are duplicates in "
            f"{named}:\n\n{_show(frame.filter(involved))}",
            f"add the columns that tell them apart to {argument('key')}, or "
            + advice(python="drop copies with polars' `.unique()`", command="delete copies")
            + f". If they are separate sales, add them up with {argument('duplicates', 'sum')}, "
            f"and name a period for the totals, as in {argument('every', 'month')}.{hour}",
        )


def _may_be_a_clock_change(times: pl.Series) -> bool:
    if not isinstance(times.dtype, pl.Datetime) or times.dtype.time_zone:
        return False
    return (
        times.dt.hour().is_in([23, 0, 1, 2, 3]).all()
        and times.dt.month().is_in([2, 3, 4, 9, 10, 11]).all()
    )


def _on_the_usual_weekday(
    frame: pl.DataFrame, index: str, offsets: Ints, interval: Interval
) -> pl.DataFrame:
    """Weekly dates that a holiday has moved by a day or two go back to the day that most keep."""
    if interval.unit != "week" or interval.dtype.is_integer():
        return frame
    days = interval.ordinals(frame[index])
    if not _within_series(np.diff(days) % 7 != 0, offsets).any():
        return frame
    shifts = (np.bincount(days % 7).argmax() - days + 3) % 7 - 3
    if np.mean(shifts == 0) < 2 / 3:
        return frame
    return frame.with_columns(interval.times(days + shifts, index))


def _refuse_misfits(
    frame: pl.DataFrame, index: str, key: tuple[str, ...], offsets: Ints, interval: Interval
) -> None:
    steps = np.diff(interval.ordinals(frame[index]))
    _refuse_duplicates(frame, index, key, _within_series(steps == 0, offsets))
    misfits = np.flatnonzero(_within_series(steps % interval.stride != 0, offsets))
    if misfits.size:
        raise bad_call(
            f"The interval is {interval}, but {misfits.size:,} rows are not a whole number of "
            f"intervals after the row before:\n\n{_show(frame.slice(int(misfits[0]), 2))}",
            f"correct those times or {argument('interval')}, or summarise with `.index_by()`.",
        )


def _show(rows: pl.DataFrame) -> str:
    # A Windows console cannot print box characters.
    with pl.Config(
        ascii_tables=True, tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True
    ):
        return str(rows.head(SHOWN_BAD_ROWS))
