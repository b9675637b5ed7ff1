"""A run on a cluster, in three rounds of tasks that meet through storage, never the driver.

1. Each bundle of input files is rewritten with its rows ordered by partition, a hash of their keys.
2. Each partition reports its distinct steps in time, from which the driver settles the interval.
3. Each partition is forecast.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable import __version__
from pyfable.cluster.engines import Mapper, mapper_of
from pyfable.cluster.partition import Task, forecast_partition
from pyfable.core.errors import bad_call, listing, require_columns, warn, whole_number
from pyfable.core.options import Settings, settings, using
from pyfable.core.time.interval import Interval, infer_interval
from pyfable.models.definition import Definition
from pyfable.tidy.fable.hilo import confidence_levels
from pyfable.tidy.tsibble.calendar import as_index

if TYPE_CHECKING:
    from pyfable.cluster.storage import Destination, Location, Piece

PARTITION = "(partition)"
PARTITION_BYTES = 8 * 2**20  # about a million rows
LEAST_PARTITIONS, MAX_PARTITIONS = 16, 100_000
MAX_DISTINCT_STEPS = 5_000_000


@dataclass(frozen=True)
class Summary:
    """What a run wrote."""

    series: int
    forecast_rows: int
    failure_rows: int
    interval: Interval


def forecast(
    cluster: Any,
    source: "Location",
    destination: "Location",
    *,
    index: str,
    key: str | Iterable[str],
    models: Definition | Mapping[str, Definition],
    h: int | str | None = None,
    new_data: "Location | None" = None,
    level: float | Iterable[float] | None = (80, 95),
    interval: str | int | None = None,
    fill_gaps: bool | Mapping[str, Any] = False,
    partitions: int | None = None,
    threads: int = 1,
    **forecast_options: Any,
) -> Summary:
    """Fit and forecast every series of a Parquet table on a cluster, with the local results.

    Parameters
    ----------
    cluster
        A Dask ``Client`` or a ``SparkSession``.
    source, new_data
        A Parquet file or folder: a path that every worker shares, or a URL that pyarrow knows.
        A series' rows may be spread over any of the files.
    destination
        A new or empty folder. It gets ``forecasts/``, ``failures/`` and, last, ``_SUCCESS``.
    index, key, interval
        As for `tsibble`. The interval is settled once, for the whole table.
    models, h, level, forecast_options
        As for `Tsibble.model`, `Mable.forecast` and `Fable.hilo`.
    fill_gaps
        True fills missing rows with nulls, and a dict with those values.
    partitions, threads
        The number of forecasting tasks, by default one per 8 MB of input, and the threads of each.
    """
    run = mapper_of(cluster)
    from pyfable.cluster.storage import Destination, locate, pieces_of

    key = (key,) if isinstance(key, str) else tuple(key)
    models = {str(models): models} if isinstance(models, Definition) else dict(models)
    if not key or not models or not all(isinstance(m, Definition) for m in models.values()):
        raise bad_call("A run needs a `key`, and `models` such as {'ets': pf.ETS('y')}.")
    fills = fill_gaps if isinstance(fill_gaps, Mapping) else {} if fill_gaps else None
    task = Task(
        index, key, models, tuple(confidence_levels(level)), fills, {"h": h, **forecast_options}
    )
    tables = {"data": pieces_of(source)} | (
        {} if new_data is None else {"future": pieces_of(new_data)}
    )
    if partitions is None:
        size = sum(piece.size for piece in tables["data"])
        partitions = min(max(math.ceil(size / PARTITION_BYTES), LEAST_PARTITIONS), MAX_PARTITIONS)
    job = _Job(
        task,
        Destination(*locate(destination)),
        whole_number("partitions", partitions, most=MAX_PARTITIONS),
        replace(settings(), threads=whole_number("threads", threads), progress=False),
        _versions(),
    )
    job.destination.create()
    try:
        summary = _run(run, job, tables, interval)
    except BaseException:
        job.destination.abandon()
        raise
    job.destination.finish()
    if summary.failure_rows:
        warn(f"{summary.failure_rows:,} fits failed. {job.destination.root}/failures lists them.")
    return summary


@dataclass(frozen=True)
class _Job:
    task: Task
    destination: "Destination"
    partitions: int
    settings: Settings
    versions: str


def _versions() -> str:
    """Workers must agree on these, or one key could hash to two partitions."""
    return f"pyfable {__version__} with polars {pl.__version__}"


def _run(
    run: Mapper, job: _Job, tables: Mapping[str, list["Piece"]], declared: str | int | None
) -> Summary:
    from pyfable.cluster.storage import bundles

    staged: dict[str, list[str]] = {}
    work: list[tuple[str, list[Piece]]] = []
    for table, pieces in tables.items():
        named = {
            f"{job.destination.STAGING}/{table}-{n}.parquet": b
            for n, b in enumerate(bundles(pieces))
        }
        staged[table] = list(named)
        work += named.items()
    _require_one_kind_each(run(partial(_stage, job), work))

    surveys = run(partial(_measure, job, staged["data"]), range(job.partitions))
    filled = [number for number, (count, _) in enumerate(surveys) if count]
    interval = _settle(pl.concat(steps for _, steps in surveys).unique(), declared)
    written = run(partial(_forecast, job, staged, interval), filled)
    forecast_rows, failure_rows = map(sum, zip(*written, strict=True))
    return Summary(sum(count for count, _ in surveys), forecast_rows, failure_rows, interval)


def _stage(job: _Job, work: tuple[str, list["Piece"]]) -> set[tuple[str, str]]:
    """Write a bundle in partition order, and return the kinds of its keys and index."""
    if _versions() != job.versions:
        raise bad_call(f"A worker has {_versions()}, but the driver has {job.versions}.")
    (name, pieces), task = work, job.task
    frames, kinds = [], set()
    for piece in pieces:
        frame = piece.read()
        require_columns([task.index, *task.key], frame.columns, f"file {piece.path}")
        if frame.height:
            frame = frame.with_columns(as_index(frame[task.index]))
            kinds |= {
                (c.name, _kind(c.dtype)) for c in frame.select(task.index, *task.key) if c.count()
            }
            frames.append(frame)
    if not frames:
        frames = [pl.DataFrame(schema=dict.fromkeys((task.index, *task.key), pl.Null))]
    _require_one_kind_each([kinds])
    rows = pl.concat(frames, how="diagonal_relaxed")
    partition = rows.select(pl.col(task.key).cast(pl.String)).hash_rows() % job.partitions
    rows = rows.with_columns(partition.cast(pl.Int64).alias(PARTITION)).sort(PARTITION)
    # Row groups of about a partition let each reader skip the rest.
    job.destination.write(name, rows, row_group_size=max(rows.height // job.partitions, 5000))
    return kinds


def _kind(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Datetime):
        return f"datetimes in {dtype.time_zone or 'no zone'}"
    if dtype.is_integer():
        return "integers"
    return "text" if dtype in (pl.String, pl.Categorical, pl.Enum) else str(dtype)


def _require_one_kind_each(found: Iterable[set[tuple[str, str]]]) -> None:
    kinds = sorted(set().union(*found))
    for name, _ in kinds:
        if len(own := [kind for column, kind in kinds if column == name]) > 1:
            raise bad_call(f"The files disagree on the type of {name!r}: {listing(own)}.")


def _read(
    job: _Job, names: list[str], partition: int, columns: list[str] | None = None
) -> pl.DataFrame:
    options = {"filters": [(PARTITION, "=", partition)], "columns": columns}
    frames = (job.destination.read(name, **options) for name in names)
    return pl.concat(frames, how="diagonal_relaxed").drop(PARTITION, strict=False)


def _measure(job: _Job, names: list[str], partition: int) -> tuple[int, pl.DataFrame]:
    """The number of series, and each distinct time with the one before it in its series."""
    index, key = job.task.index, job.task.key
    rows = _read(job, names, partition, [index, *key])
    time = pl.col(index)
    steps = (
        rows.drop_nulls(index)
        .sort(index)
        .select(before=time.shift().over(key).fill_null(time), time=time)
    )
    steps = steps.unique()
    _refuse_irregular(steps)
    return rows.select(key).n_unique(), steps


def _refuse_irregular(steps: pl.DataFrame) -> None:
    if steps.height > MAX_DISTINCT_STEPS:
        raise bad_call(
            f"The table has over {MAX_DISTINCT_STEPS:,} distinct steps in time.",
            "round the times to a regular interval.",
        )


def _settle(steps: pl.DataFrame, declared: str | int | None) -> Interval:
    """As series of two rows, the steps tell all that the whole table would."""
    if steps.is_empty():
        raise bad_call("The source has no rows with a time.")
    _refuse_irregular(steps)
    times = pl.concat([steps["before"], steps["time"]])
    pairs = np.arange(times.len()).reshape(2, -1).T.ravel()
    return infer_interval(times.gather(pairs), np.arange(0, times.len() + 1, 2), declared)


def _forecast(
    job: _Job, staged: Mapping[str, list[str]], interval: Interval, partition: int
) -> tuple[int, int]:
    rows = _read(job, staged["data"], partition)
    future = _read(job, staged["future"], partition) if "future" in staged else None
    with using(job.settings):
        forecasts, failures = forecast_partition(job.task, interval, rows, future)
    if forecasts is not None:
        job.destination.write(f"forecasts/part-{partition:05}.parquet", forecasts)
    job.destination.write(f"failures/part-{partition:05}.parquet", failures)
    return 0 if forecasts is None else forecasts.height, failures.height
