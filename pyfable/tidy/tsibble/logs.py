"""From a log of transactions to series, and whether a log covers its last period."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Ints, ranges
from pyfable.core.errors import bad_call, listing, warn
from pyfable.core.memory import require_memory
from pyfable.core.time.interval import (
    MONTHS_IN,
    NANOSECONDS_IN,
    infer_interval,
    parse_duration,
)
from pyfable.core.wording import argument
from pyfable.tidy.tsibble.ingest import arrange

if TYPE_CHECKING:
    from pyfable.tidy.tsibble.tsibble import Tsibble

PeriodOf = Callable[[pl.Series], pl.Series]

# Chance does not explain a silence in which the log's usual pace would bring this many rows.
TOO_QUIET = 20
LONGEST_PERIOD_DAYS = 3660


def period_starts(times: pl.Series, every: str) -> pl.Series:
    """The start of each time's period, on its own clock. Days and longer periods are dates."""
    count, unit = parse_duration(str(every))
    if count % 1 or not times.dtype.is_temporal():
        raise bad_call(
            f"{argument('every', every)} does not suit an index of type {times.dtype}.",
            'it takes dates or datetimes, and a whole number of a unit, such as "month".',
        )
    if unit in NANOSECONDS_IN:
        if times.dtype == pl.Date:
            raise bad_call(f"{argument('every', every)} needs times of day, but these are dates.")
        return times.dt.truncate(f"{int(count) * NANOSECONDS_IN[unit]}ns")
    if unit in MONTHS_IN:
        return times.dt.date().dt.truncate(f"{int(count) * MONTHS_IN[unit]}mo")
    return times.dt.date().dt.truncate(f"{int(count)}{'w' if unit == 'week' else 'd'}")


def summed(frame: pl.DataFrame, index: str, key: Sequence[str]) -> pl.DataFrame:
    """A row for each key and time, with the total of each column of numbers.

    A total is null where one of its rows is.
    """
    amounts = [c for c in frame.drop(index, *key) if c.dtype.is_numeric()]
    if not amounts:
        raise bad_call(
            f"There is no column of numbers to sum among {listing(frame.columns)}.",
            "to count the rows, add a column of ones.",
        )

    def total(column: pl.Series) -> pl.Expr:
        values = pl.col(column.name).cast(pl.Int64 if column.dtype.is_integer() else pl.Float64)
        # In sorted order, the last digit depends neither on the threads nor on the rows' order.
        return pl.when(values.null_count() == 0).then(values.sort().implode().list.sum())

    totals = frame.group_by(*key, index).agg(map(total, amounts))
    return totals.select(name for name in frame.columns if name in totals.columns)


def completed(data: Tsibble, times: pl.Series, every: str) -> Tsibble:
    """A log's totals with zeros for idle periods, and without a last period that is cut short."""
    if times.is_empty():
        return data
    times, interval = times.sort(), data.interval
    starts = interval.ordinals(period_starts(times, every))
    busy, rows = np.unique(starts, return_counts=True)
    steps = np.diff(busy) // interval.stride
    is_hole = _are_holes(steps, rows, interval.period_of("1 week"))
    if is_hole.any():
        at = int(is_hole.argmax())
        warn(
            f"The log has no rows at all between {interval.label(busy[at])} and "
            f"{interval.label(busy[at + 1])}. Some may be lost, or a date mistyped, so such "
            "periods are left as gaps rather than taken for zeros."
        )
    lengths = np.append(np.where(is_hole, 1, steps), 1)
    _require_room(data, lengths.sum(dtype=float))
    periods = np.repeat(busy, lengths) + ranges(np.zeros_like(lengths), lengths) * interval.stride
    data, last = with_zeros(data, periods), interval.label(busy[-1])
    distinct = times.unique(maintain_order=True)
    if _starts_late(distinct, every):
        warn(
            f"The log starts at {times[0]}, so the totals of {interval.label(busy[0])} are partial."
        )
    # A mistyped last date stays, so that its gap is refused and the date named.
    if is_hole[-1:].any() or not ends_early(distinct, lambda later: period_starts(later, every)):
        return data
    remedy = "If it is complete, add a row of 0 at its very end."
    if busy.size == 1:
        raise bad_call(
            f"The log ends at {times[-1]}, before the end of its only period, {last}.", remedy
        )
    warn(
        f"The last period, {last}, is incomplete and left out: the log ends at {times[-1]}. "
        + remedy
    )
    data = data.filter(pl.Series(interval.ordinals(data[data.index]) < busy[-1]))
    data.incomplete_period = last
    return data


def _are_holes(steps: Ints, rows: Ints, periods_in_week: float) -> Bools:
    """Which steps between periods with rows are too long for a holiday, or for chance."""
    if not steps.size:
        return np.zeros(0, bool)
    pace = np.median(rows) / np.quantile(steps, 0.9, method="lower")
    return (steps - 1 >= periods_in_week) & ((steps - 1) * pace >= TOO_QUIET)


def _require_room(data: Tsibble, periods: float) -> None:
    require_memory(
        data.n_keys * periods * (48 + 32 * len(data.columns)),
        f"{data.n_keys:,} series of {periods:,.0f} periods",
        f"choose a longer period with {argument('every')}, or fewer keys.",
    )


def with_zeros(data: Tsibble, periods: Ints) -> Tsibble:
    """Give each series a row of zeros in those of these periods that it lacks, after its first."""
    first = np.searchsorted(periods, data.ends()[0])
    lengths = periods.size - first
    series = np.repeat(np.arange(data.n_keys), lengths)
    times = data.interval.times(periods[ranges(first, lengths)], data.index)
    wanted = pl.DataFrame([*(column.gather(series) for column in data.key_data()), times])
    known = data.to_polars()
    idle = wanted.join(known, wanted.columns, "anti", nulls_equal=True, maintain_order="left")
    amounts = [column for column in known[data.measured_vars] if column.dtype.is_numeric()]
    idle = idle.with_columns(pl.lit(0, column.dtype).alias(column.name) for column in amounts)
    rows = pl.concat([known, idle], how="diagonal")
    return data.with_frame(*arrange(rows, data.index, data.key, data.interval)[:2])


def warn_of_incomplete_period(data: Tsibble, coarser: pl.Expr, summary: Tsibble) -> None:
    """For `index_by`, whose expression may be anything: only one of the index alone is judged."""
    if set(coarser.meta.root_names()) != {data.index} or not len(data):
        return

    def period_of(times: pl.Series) -> pl.Series:
        return times.to_frame(data.index).select(coarser).to_series()

    times = data[data.index].unique().sort()
    try:
        periods = period_of(times)
        # Weekdays or months of the year come round again, and have no last period.
        is_coarser = periods.is_sorted() and 1 < periods.n_unique() < len(times)
        is_incomplete = is_coarser and ends_early(times, period_of)
    except pl.exceptions.PolarsError:  # it has no value for later times
        return
    if is_incomplete:
        last = summary.interval.labels(summary[summary.index].top_k(1))[0]
        warn(
            f"The last period, {last}, is incomplete: the data end at "
            f"{data.interval.labels(times[-1:])[0]}, so its sums fall short. To leave it out, "
            "cut the data first with `.filter_index(end=...)`."
        )


def ends_early(times: pl.Series, period_of: PeriodOf) -> bool:
    """Whether more rows were to be expected in the last period. `times` are distinct and sorted."""

    def in_last_period(later: pl.Series) -> pl.Series:
        periods = period_of(pl.concat([times[-1:], later]))
        return later.filter((periods[1:] == periods[:1]).fill_null(False).cum_min())

    grid = infer_interval(times, np.array([0, len(times)]))
    ordinals = grid.ordinals(times)
    step = grid.stride
    if grid.unit in NANOSECONDS_IN and len(times) > 1:  # a busy log's next row comes this soon
        usual = np.quantile(np.diff(ordinals), 0.5, method="lower")
        step = max(step, min(usual, round(grid.period_of("1 hour") * step)))
    if in_last_period(grid.times(ordinals[-1:] + step)).is_empty():
        return False
    if times.dtype.is_integer() or grid.unit in ("week", *MONTHS_IN):
        return True
    days = pl.format("{}d", pl.int_range(1, LONGEST_PERIOD_DAYS))
    left = in_last_period(pl.select(pl.lit(times[-1:]).dt.offset_by(days)).to_series())
    if _are_trading_days(left.dt.date(), times).any():
        return True
    return grid.unit in NANOSECONDS_IN and _last_day_is_cut(times)


def _starts_late(times: pl.Series, every: str) -> bool:
    """Whether a log that trades most days lacks several at the start of its first period."""
    first = times[:1].dt.date()
    before = pl.date_range(period_starts(times[:1], every).dt.date()[0], first[0], eager=True)[:-1]
    days = times.dt.date().unique().sort()
    is_daily = len(days) > 1 and days.to_physical().diff().median() == 1
    return is_daily and _are_trading_days(before, times).sum() > 3


def _are_trading_days(days: pl.Series, times: pl.Series) -> Bools:
    """False for a weekday, a day of the month or a yearly holiday on which the log is quiet."""
    active = times.dt.date().unique()
    calendar = pl.date_range(times[:1].dt.date()[0], times[-1:].dt.date()[0], eager=True)
    is_open = np.ones(len(days), bool)
    for cycle in ("%u", "%d", "%m%d"):
        had_rows = calendar.is_in(active.implode())
        usual = had_rows.to_numpy().mean()
        if cycle == "%m%d" and usual < 0.9:  # in a sparse log, a quiet date is no holiday
            break
        places = calendar.dt.to_string(cycle)
        shares = pl.DataFrame({"place": places, "share": had_rows}).group_by("place").mean()
        quiet = shares.filter(pl.col("share") <= 0.1 * usual)["place"].implode()
        is_open &= ~days.dt.to_string(cycle).is_in(quiet).to_numpy()
        calendar = calendar.filter(~places.is_in(quiet))
    return is_open


def _last_day_is_cut(times: pl.Series) -> bool:
    """Whether it ends far earlier than such days do."""
    clock = pl.DataFrame({"day": times.dt.date(), "end": times.dt.time().to_physical()})
    days = clock.group_by("day").max().sort("day")
    earlier, last = days[:-1], days[-1]
    alike = earlier.filter(pl.col("day").dt.weekday() == last["day"].dt.weekday()[0])
    ends = (alike if alike.height >= 8 else earlier)["end"].to_numpy()
    if not ends.size:
        return True
    early, usual = np.quantile(ends, [0.05, 0.5], method="lower")
    return bool(last["end"][0] < usual - 3 * (usual - early))
