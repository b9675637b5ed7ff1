"""`forecast_frame`: from a Spark or Dask frame to one of forecasts."""

import inspect
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from pyfable import __version__
from pyfable.cluster.engines import Engine, Frame, package_of
from pyfable.cluster.on_dask import Dask
from pyfable.cluster.on_spark import Spark
from pyfable.cluster.partition import FAILURE, Task, forecast_partition
from pyfable.cluster.times import Clock, distinct_times, settled_interval
from pyfable.core.errors import bad_call, listing, require_columns, whole_number
from pyfable.core.formula.syntax import names_in
from pyfable.core.options import settings
from pyfable.core.time.interval import Interval
from pyfable.models.definition import Definition
from pyfable.models.transform.response import split_response
from pyfable.tidy.fable.hilo import confidence_levels
from pyfable.tidy.mable import forecasting
from pyfable.tidy.mable.future import request
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.ingest import validated
from pyfable.tidy.tsibble.odd_times import refuse_odd_times
from pyfable.tidy.tsibble.tsibble import Tsibble

PARTITION_ROWS = 1_000_000
LEAST_PARTITIONS, MAX_PARTITIONS = 16, 100_000
SAMPLE_ROWS = 50_000


def forecast_frame(
    frame: Frame,
    *,
    index: str,
    key: str | Iterable[str],
    models: Definition | Mapping[str, Definition],
    h: int | str | None = None,
    new_data: Frame | None = None,
    level: float | Iterable[float] | None = (80, 95),
    interval: str | int | None = None,
    time_zone: str | None = None,
    fill_gaps: bool | Mapping[str, Any] = False,
    partitions: int | None = None,
    threads: int = 1,
    **forecast_options: Any,
) -> Frame:
    """Fit and forecast every series of a Spark or Dask frame, with the local results.

    The result is a lazy frame of the same kind. It has the columns of `Fable.hilo`, then
    ``.failure``, which is null unless that model failed on that series.

    Parameters
    ----------
    index, key, interval
        As for `tsibble`. The interval is settled once, for the whole table.
    models, h, level, forecast_options
        As for `Tsibble.model`, `Mable.forecast` and `Fable.hilo`.
    new_data
        In place of `h`, a frame of the same kind with the keys, future times and regressors.
    time_zone
        The zone whose calendar timestamps follow. By default, the session's or the column's.
    fill_gaps
        True fills missing rows with nulls. A dict holds the arguments of `Tsibble.fill_gaps`.
    partitions, threads
        The number of forecasting tasks, by default one per million rows and at least 16, and the
        threads of each.
    """
    engine = _engine_of(frame, "frame")
    if new_data is not None and type(_engine_of(new_data, "new_data")) is not type(engine):
        raise bad_call("`frame` and `new_data` must both be Spark's, or both Dask's.")
    with engine.running():
        return plan_run(
            engine,
            frame,
            new_data,
            Clock(index, time_zone),
            key,
            models,
            level,
            interval,
            fill_gaps,
            partitions,
            threads,
            {"h": h, **forecast_options},
        )[0]


def _engine_of(frame: Frame, name: str) -> Engine:
    if package_of(frame) == "pyspark" and hasattr(type(frame), "mapInArrow"):
        return Spark(frame.sparkSession)
    if package_of(frame) == "dask" and hasattr(type(frame), "shuffle") and frame.ndim == 2:
        return Dask()
    raise bad_call(
        f"`{name}` must be a Spark or a Dask data frame, not {type(frame).__name__}.",
        "for a table in this process, use `pf.tsibble(...).model(...)`; for pandas on Spark, pass "
        "`.to_spark()`.",
    )


def plan_run(
    engine: Engine,
    frame: Frame,
    future: Frame | None,
    clock: Clock,
    key: str | Iterable[str],
    models: Definition | Mapping[str, Definition],
    level: float | Iterable[float] | None,
    declared: str | int | None,
    fill_gaps: bool | Mapping[str, Any],
    partitions: int | None,
    threads: int,
    forecast_options: Mapping[str, Any],
) -> tuple[Frame, Task]:
    """The lazy result. A mistake in the call is raised now, rather than later from a worker."""
    key = (key,) if isinstance(key, str) else tuple(key or ())
    models = _by_name(models)
    if not (key and models):
        raise bad_call("A run needs a `key`, and `models` such as {'ets': pf.ETS('y')}.")
    _check_options(forecast_options, has_future=future is not None)
    fills = dict(fill_gaps) if isinstance(fill_gaps, Mapping) else {} if fill_gaps else None
    levels = tuple(confidence_levels(level))
    on_workers = replace(settings(), threads=whole_number("threads", threads), progress=False)

    frame, labels = engine.prepare(frame), [*key, clock.index]
    require_columns(labels, list(frame.columns))
    if taken := {MODEL, ".mean", FAILURE} & set(labels):
        raise bad_call(f"Results have a column {taken.pop()!r}.", "rename that key or index.")
    used = _used_columns(models, list(frame.columns), fills or {})
    frame = engine.select(frame, [*dict.fromkeys([*labels, *used])])
    sample = engine.head(frame, SAMPLE_ROWS)
    validated(sample.drop_nulls(clock.index), clock.index, key)
    if future is not None:
        future = engine.prepare(future)
        require_columns(labels, list(future.columns), "new data")
        future = engine.select(future, [n for n in frame.columns if n in future.columns])

    times, rows = distinct_times(engine, frame, clock)
    if partitions is None:
        partitions = min(max(math.ceil(rows / PARTITION_ROWS), LEAST_PARTITIONS), MAX_PARTITIONS)
    partitions = whole_number("partitions", partitions, most=MAX_PARTITIONS)
    interval = settled_interval(engine, frame, sample, key, clock, times, declared, partitions)
    _check_against_calendar(times, interval, fills, forecast_options["h"])
    span = times.gather([0, -1]).unique(maintain_order=True)
    task = Task(
        clock, key, interval, span, models, levels, fills, forecast_options, on_workers, __version__
    )
    run = partial(forecast_partition, task)
    return engine.by_series(frame, future, key, partitions, run, task.schema(sample)), task


def _by_name(models: Any) -> Mapping[str, Definition]:
    """Empty unless they are all models."""
    if isinstance(models, Definition):
        return {str(models): models}
    if isinstance(models, Mapping) and all(isinstance(m, Definition) for m in models.values()):
        return models
    return {}


def _check_options(options: Mapping[str, Any], has_future: bool) -> None:
    known = inspect.signature(forecasting.forecast).parameters
    if unknown := [name for name in options if name not in known]:
        raise bad_call(f"A cluster run has no argument {listing(unknown)}.")
    if has_future and options["h"] is not None:
        raise bad_call("Give `h` or `new_data`, not both.")


def _used_columns(
    models: Mapping[str, Definition], columns: Sequence[str], fills: Mapping[str, Any]
) -> Sequence[str]:
    """The columns that are worth shuffling: all, if a model or a fill leaves them unnamed."""
    used = set(fills) - {"full", "force"}
    needs_all = any(isinstance(value, pl.Expr) for value in fills.values())
    require_columns(used, columns)
    for name, definition in models.items():
        left, model = definition.resolve(columns)
        if model.pools_series:
            raise bad_call(
                f"The model {name!r} pools series, so its answers would depend on the partitions.",
                "fit it to the whole table with `.model()`.",
            )
        response = names_in(split_response(left)[0]) if left else ()
        require_columns([*response, *model.regressors], columns)
        used |= {*model.regressors, *(names_in(left) if left else ())}
        needs_all |= left is None
    return columns if needs_all else [name for name in columns if name in used]


def _check_against_calendar(
    times: pl.Series, interval: Interval, fills: Mapping[str, Any] | None, h: int | str | None
) -> None:
    """The checks of a local run that need only the table's times."""
    calendar = Tsibble(times.to_frame(), times.name, (), interval)
    request(calendar, h, None, ())
    if fills is not None and not fills.get("force"):
        refuse_odd_times(calendar)
