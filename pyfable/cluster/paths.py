"""`forecast`: from Parquet to Parquet, through the engine's reader and writer."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pyfable.cluster.engines import Engine, Frame, package_of
from pyfable.cluster.files import folder_types, refuse_table_formats
from pyfable.cluster.frames import plan_run
from pyfable.cluster.on_dask import Dask
from pyfable.cluster.on_spark import Spark
from pyfable.cluster.times import Clock
from pyfable.core.errors import bad_call, warn
from pyfable.core.time.interval import Interval
from pyfable.models.definition import Definition

Location = str | os.PathLike[str]

_OUTPUTS = ("forecasts", "failures")


@dataclass(frozen=True)
class Summary:
    """What a run wrote."""

    series: int
    forecast_rows: int
    failure_rows: int
    interval: Interval


def forecast(
    cluster: Any,
    source: Location,
    destination: Location,
    *,
    index: str,
    key: str | Iterable[str],
    models: Definition | Mapping[str, Definition],
    h: int | str | None = None,
    new_data: Location | None = None,
    level: float | Iterable[float] | None = (80, 95),
    interval: str | int | None = None,
    time_zone: str | None = None,
    fill_gaps: bool | Mapping[str, Any] = False,
    partitions: int | None = None,
    threads: int = 1,
    storage_options: Mapping[str, Any] | None = None,
    **forecast_options: Any,
) -> Summary:
    """`forecast_frame` from Parquet to Parquet. The other arguments are that function's.

    Parameters
    ----------
    cluster
        A Dask ``Client`` or a ``SparkSession``.
    source, new_data
        A Parquet file or folder: a path that every worker shares, or a URL that the engine knows.
    destination
        A new or empty folder. It gets ``forecasts/``, ``failures/`` and, last, ``_SUCCESS``.
    storage_options
        For Dask's file system, such as ``{"endpoint_url": ...}``. Spark has its session's.
    """
    engine = _engine_of(cluster, storage_options)
    folder = engine.files(os.fspath(destination))
    if folder.names() or folder.matching("*"):
        raise bad_call(f"{folder.url} is not empty.", "write to a new folder, or remove this one.")
    try:
        for name in _OUTPUTS:  # a folder that cannot be written should not cost a whole run
            folder.make_folder(name)
        with engine.running():
            result, task = plan_run(
                engine,
                _read(engine, source),
                None if new_data is None else _read(engine, new_data),
                Clock(index, time_zone),
                key,
                models,
                level,
                interval,
                fill_gaps,
                partitions,
                threads,
                {"h": h, **forecast_options},
            )
            reason = ".reason" if "reason" in task.key else "reason"
            summary = Summary(*engine.write(result, task.key, index, reason, folder), task.interval)
    except BaseException:
        for name in _OUTPUTS:
            folder.clear(name)
        raise
    # Other readers of a folder of Parquet trip on Spark's marks and checksums.
    folder.clear("*/_SUCCESS")
    folder.clear("*/.*.crc")
    folder.touch("_SUCCESS")
    if summary.failure_rows:
        warn(f"{summary.failure_rows:,} fits failed. {folder.url}/failures lists them.")
    return summary


def _engine_of(cluster: Any, storage_options: Mapping[str, Any] | None) -> Engine:
    if package_of(cluster) == "distributed" and hasattr(cluster, "gather"):
        return Dask(cluster, storage_options)
    if package_of(cluster) == "pyspark" and hasattr(cluster, "createDataFrame"):
        if storage_options:
            raise bad_call("`storage_options` is for Dask.", "set Spark's in its session.")
        return Spark(cluster)
    raise bad_call(
        f"`cluster` must be a Dask Client or a SparkSession, not {type(cluster).__name__}."
    )


def _read(engine: Engine, location: Location) -> Frame:
    source = engine.files(os.fspath(location))
    refuse_table_formats(source)
    return engine.read(source, folder_types(source))
