"""Forecasting one partition, which holds all the rows of some series. Both engines run this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from pyfable import __version__
from pyfable.cluster.times import Clock
from pyfable.core.errors import bad_call
from pyfable.core.options import Settings, using
from pyfable.core.time.interval import Interval
from pyfable.models.definition import Definition
from pyfable.tidy.fable.hilo import bound_names
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.ingest import sorted_by_series
from pyfable.tidy.tsibble.tsibble import Tsibble

FAILURE = ".failure"
_IS_SPAN = "(span)"


@dataclass(frozen=True, eq=False)
class Task:
    """What to do with every partition."""

    clock: Clock
    key: tuple[str, ...]
    interval: Interval
    span: pl.Series  # the whole table's first and last times
    models: Mapping[str, Definition]
    levels: tuple[float, ...]
    fill_gaps: Mapping[str, Any] | None
    forecast_options: Mapping[str, Any]
    settings: Settings
    version: str

    def schema(self, rows: pl.DataFrame) -> dict[str, pl.DataType]:
        """The result's columns: those of `hilo`, then the reason for a failure."""
        return {
            **{name: rows[name].dtype for name in self.key},
            MODEL: pl.String(),
            self.clock.index: self.interval.dtype,
            **dict.fromkeys((".mean", *bound_names(self.levels)), pl.Float64()),
            FAILURE: pl.String(),
        }


def forecast_partition(task: Task, rows: pl.DataFrame, future: pl.DataFrame | None) -> pl.DataFrame:
    """The forecasts, then a row without a time for each model of a series that cannot have any."""
    if task.version != __version__:
        raise bad_call(f"A worker has pyfable {__version__}, but the driver has {task.version}.")
    parts = [pl.DataFrame(schema=task.schema(rows))]
    if rows.is_empty():
        return parts[0]
    rows = rows.with_columns(task.clock.read(rows).cast(task.interval.dtype))
    data = _in_order(task, rows)
    unusable = _unusable_series(task, data, future)
    if unusable.height:
        rows = data.to_polars().join(
            unusable, task.key, "anti", nulls_equal=True, maintain_order="left"
        )
        data = data.with_frame(rows)
    if len(data):
        with using(task.settings):
            parts.append(_forecasts(task, _filled(task, data), future))
    names = pl.DataFrame({MODEL: list(task.models)})
    parts.append(unusable.join(names, how="cross", maintain_order="left_right"))
    return pl.concat(parts, how="diagonal")


def _in_order(task: Task, rows: pl.DataFrame) -> Tsibble:
    """Not yet a true tsibble: `arrange` would stop all the series for the fault of one."""
    frame, offsets = sorted_by_series(rows, task.clock.index, task.key)
    return Tsibble(frame, task.clock.index, task.key, task.interval, offsets)


def _forecasts(task: Task, data: Tsibble, future: pl.DataFrame | None) -> pl.DataFrame:
    fit = data.model(**task.models)
    if future is not None:
        future = future.join(data.key_data(), task.key, "semi", nulls_equal=True)
    fable = fit.forecast(new_data=future, **task.forecast_options)
    table = fable.hilo(task.levels) if task.levels else fable.to_polars()
    failures = fit.failures()
    failures = failures.rename({failures.columns[-1]: FAILURE})
    return table.join(failures, [*task.key, MODEL], "left", nulls_equal=True, maintain_order="left")


def _filled(task: Task, data: Tsibble) -> Tsibble:
    """`fill_gaps`, with ``full=`` reaching to the ends of the table rather than the partition."""
    if task.fill_gaps is None:
        return data
    # The driver has looked for odd times; among a partition's few, any might seem so.
    options = {**task.fill_gaps, "force": True}
    if not options.get("full"):
        return data.fill_gaps(**options)
    span = task.span.to_frame(data.index).with_columns(pl.lit(True).alias(_IS_SPAN))
    rows = pl.concat([data.to_polars(), span], how="diagonal")
    filled = Tsibble(rows, data.index, (*data.key, _IS_SPAN), data.interval).fill_gaps(**options)
    return data.with_frame(filled.to_polars().filter(pl.col(_IS_SPAN).is_null()).drop(_IS_SPAN))


def _unusable_series(task: Task, data: Tsibble, future: pl.DataFrame | None) -> pl.DataFrame:
    """The series that would stop a local run, with the first such problem of each."""
    models = [definition.resolve(data.columns)[1] for definition in task.models.values()]
    allows_gaps = task.fill_gaps is not None or not any(m.needs_consecutive_rows for m in models)
    interval, times = data.interval, data[data.index]
    steps = np.diff(interval.ordinals(times.fill_null(task.span[:1])), prepend=0)
    steps[data.offsets[:-1]] = interval.stride
    problems = {
        "a row has no time": times.is_null().to_numpy(),
        "two rows have the time ": steps == 0,
        f"a row is off the interval of {interval}, at ": steps % interval.stride != 0,
        "there is a gap before ": (steps > interval.stride) & (not allows_gaps),
    }
    kind = np.select(list(problems.values()), range(len(problems)), -1)
    at = np.flatnonzero(kind >= 0)
    labels = interval.labels(times.gather(at)).fill_null("")
    reasons = pl.Series(FAILURE, list(problems)).gather(kind[at]) + labels
    found = data.to_polars().select(task.key)[at].with_columns(reasons)
    if future is not None:
        lacking = data.key_data().join(future, task.key, "anti", nulls_equal=True)
        reason = pl.lit("the new data has no rows for it").alias(FAILURE)
        found = pl.concat([found, lacking.with_columns(reason)])
    return found.unique(task.key, keep="first", maintain_order=True)
