"""Forecasting one partition, which holds all the rows of some series. Both engines run this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call
from pyfable.core.time.interval import Interval
from pyfable.models.definition import Definition
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.ingest import arrange, series_offsets
from pyfable.tidy.tsibble.tsibble import Tsibble


@dataclass(frozen=True)
class Task:
    """What to do with every partition."""

    index: str
    key: tuple[str, ...]
    models: Mapping[str, Definition]
    levels: tuple[float, ...]
    fill_gaps: Mapping[str, Any] | None
    forecast_options: Mapping[str, Any]


def forecast_partition(
    task: Task, interval: Interval, rows: pl.DataFrame, new_data: pl.DataFrame | None
) -> tuple[pl.DataFrame | None, pl.DataFrame]:
    """The forecasts, if any series has usable times, and the failures."""
    unusable = _unusable_series(task, interval, rows)
    if new_data is not None:
        keys = rows.select(task.key).unique(maintain_order=True)
        new_data = new_data.cast(dict(keys.schema))  # type: ignore[arg-type]
        lacking = keys.join(new_data, on=task.key, how="anti", nulls_equal=True)
        lacking = lacking.with_columns(pl.lit("the new data has no rows for it").alias("(reason)"))
        unusable = pl.concat([unusable, lacking]).unique(
            task.key, keep="first", maintain_order=True
        )
    names = pl.DataFrame({MODEL: list(task.models)})
    failures = unusable.join(names, how="cross").select(*task.key, MODEL, "(reason)")
    failures = failures.rename({"(reason)": ".reason" if "reason" in task.key else "reason"})
    rows = rows.join(unusable, on=task.key, how="anti", nulls_equal=True)
    if rows.is_empty():
        return None, failures

    frame, offsets, _ = arrange(rows, task.index, task.key, interval)
    data = Tsibble(frame, task.index, task.key, interval, offsets)
    if task.fill_gaps is not None:
        data = data.fill_gaps(**task.fill_gaps)
    fit = data.model(**task.models)
    fable = fit.forecast(new_data=new_data, **task.forecast_options)
    forecasts = fable.hilo(task.levels) if task.levels else fable.to_polars()
    return forecasts, pl.concat([failures, fit.failures()])


def _unusable_series(task: Task, interval: Interval, rows: pl.DataFrame) -> pl.DataFrame:
    """The series whose times would stop a local run, with the first such problem of each."""
    models = [definition.resolve(rows.columns)[1] for definition in task.models.values()]
    if any(model.pools_series for model in models):
        raise bad_call(
            "A model pools series, so its answers would depend on the partitions.",
            "fit it to the whole table with `.model()`.",
        )
    allows_gaps = task.fill_gaps is not None or not any(m.needs_consecutive_rows for m in models)
    rows = rows.select(*task.key, task.index).sort(*task.key, task.index)
    offsets, times = series_offsets(rows, task.key), rows[task.index]
    ordinals = interval.ordinals(times.fill_null(interval.times(np.zeros(1, np.int64))[0]))
    steps = np.diff(ordinals, prepend=0)
    steps[offsets[:-1]] = interval.stride
    problems = {
        "a row has no time": times.is_null().to_numpy(),
        "two rows have the time ": steps == 0,
        f"a row is off the interval of {interval}, at ": steps % interval.stride != 0,
        "there is a gap before ": (steps > interval.stride) & (not allows_gaps),
    }
    kind = np.select(list(problems.values()), range(len(problems)), -1)
    at = np.flatnonzero(kind >= 0)
    reasons = pl.Series(list(problems)).gather(kind[at]) + interval.labels(
        times.gather(at)
    ).fill_null("")
    found = rows[at].with_columns(reasons.alias("(reason)"))
    return found.unique(task.key, keep="first", maintain_order=True).drop(task.index)
