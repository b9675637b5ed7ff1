"""Settling one interval for the whole table. A partition alone might show a longer one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from pyfable.cluster.engines import Engine, Frame
from pyfable.core.errors import bad_call
from pyfable.core.time.interval import NANOSECONDS_IN, Interval, infer_interval
from pyfable.core.time.zones import localise_series
from pyfable.tidy.tsibble.calendar import as_index

MAX_DISTINCT = 5_000_000


@dataclass(frozen=True)
class Clock:
    """How every partition reads its index."""

    index: str
    time_zone: str | None

    def read(self, rows: pl.DataFrame) -> pl.Series:
        times = as_index(rows[self.index])
        if self.time_zone is None or not isinstance(times.dtype, pl.Datetime):
            return times
        if times.dtype.time_zone is None:
            raise bad_call(
                f"`time_zone=` converts instants, but {self.index!r} holds clock times.",
                "leave it out, or give the column its zone in the engine.",
            )
        return localise_series(times, pl.DataFrame(), self.time_zone)


def distinct_times(engine: Engine, frame: Frame, clock: Clock) -> tuple[pl.Series, int]:
    """The table's times in order, and its number of rows."""
    counts = _value_counts(engine, engine.select(frame, [clock.index]))
    times = clock.read(counts).drop_nulls().unique().sort()
    if times.is_empty():
        raise bad_call("The table has no rows with a time.")
    return times, int(counts[:, -1].sum())


def settled_interval(
    engine: Engine,
    frame: Frame,
    sample: pl.DataFrame,
    key: Sequence[str],
    clock: Clock,
    times: pl.Series,
    declared: str | int | None,
    partitions: int,
) -> Interval:
    """What `tsibble` would find in the whole table.

    The interval is no shorter than that of the distinct times, and no longer than that of the steps
    within any sample. Those differ only if the series may be out of phase with each other, and only
    then are all the steps gathered.
    """
    finest = infer_interval(times, np.array([0, len(times)]), declared)
    if declared is not None:
        return finest
    _refuse_foreign_zone(times, finest)
    steps = partial(_steps, clock, key, times.dtype)
    seen = steps(sample, None)
    if len(times) == 1 or (seen.height and _interval_of(seen, times) == finest):
        return finest
    schema = {"(before)": times.dtype, "(time)": times.dtype}
    labels = engine.select(frame, [*key, clock.index])
    every = _value_counts(engine, engine.by_series(labels, None, key, partitions, steps, schema))
    return _interval_of(every[:, :2].cast(times.dtype), times)


def _value_counts(engine: Engine, frame: Frame) -> pl.DataFrame:
    counts = engine.value_counts(frame, MAX_DISTINCT + 1)
    if counts.height > MAX_DISTINCT:
        raise bad_call(
            f"The table has over {MAX_DISTINCT:,} distinct times or steps between them.",
            "round the times to a regular interval.",
        )
    return counts


def _steps(
    clock: Clock, key: Sequence[str], dtype: pl.DataType, rows: pl.DataFrame, _: object
) -> pl.DataFrame:
    """Each distinct pair of a time and the one before it in its series."""
    times = clock.read(rows).cast(dtype).alias("(time)")
    timed = rows.select(key).with_columns(times).drop_nulls(times.name).sort(times.name)
    pairs = timed.select(pl.col(times.name).shift().over(key).alias("(before)"), times.name)
    return pairs.filter(pl.col("(before)") < pl.col(times.name)).unique()


def _interval_of(steps: pl.DataFrame, times: pl.Series) -> Interval:
    """Each step is a series of two rows. Each time is one of one, which shows the calendar."""
    pairs = np.arange(2 * steps.height).reshape(2, -1).T.ravel()
    rows = pl.concat([pl.concat(steps.get_columns()).gather(pairs), times])
    offsets = np.append(np.arange(0, pairs.size, 2), np.arange(pairs.size, len(rows) + 1))
    return infer_interval(rows, offsets)


def _refuse_foreign_zone(times: pl.Series, interval: Interval) -> None:
    """Seen from UTC, Berlin's midnights move with daylight saving, and its months look hourly."""
    if interval.time_zone is None or interval.unit not in NANOSECONDS_IN or len(times) < 3:
        return
    hours = times.diff().dt.total_hours().drop_nulls()
    if (hours >= 23).all() and (hours % 24).is_in([23, 0, 1]).all():
        raise bad_call(
            f"The times are days or more apart, but their hour varies in {interval.time_zone}, as "
            "if they were midnights in another zone.",
            'name that zone, as in `time_zone="Europe/Berlin"`, or else pass `interval=`.',
        )
