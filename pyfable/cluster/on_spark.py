"""Spark as an engine.

Columns go by their places, as c0, c1 and so on: `mapInArrow` takes a dot in a name for a field of a
struct, and Spark ignores case.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

import polars as pl

from pyfable.cluster.engines import Frame, OnSeries
from pyfable.cluster.files import SCHEME, Files, FsspecFiles, HadoopFiles, without_globs
from pyfable.cluster.partition import FAILURE
from pyfable.core.errors import bad_call
from pyfable.tidy.table import MODEL

_TYPES: dict[Any, str] = {
    pl.Int64: "long",
    pl.Float64: "double",
    pl.String: "string",
    pl.Date: "date",
}
_TIMESTAMP_FORMAT = "spark.sql.parquet.outputTimestampType"


class Spark:
    def __init__(self, session: Any) -> None:
        self._session = session
        self._zone = session.conf.get("spark.sql.session.timeZone")

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            yield
        except import_module("pyspark.errors").PythonException as error:
            if mistake := re.search(
                r"^ValueError: (.*?)(\n\s*JVM stack|\n\tat |\Z)", str(error), re.S | re.M
            ):
                raise ValueError(mistake[1].strip()) from None
            raise

    def prepare(self, frame: Frame) -> Frame:
        if frame.isStreaming:
            raise bad_call("A streaming frame has no last row to forecast from.")
        return frame

    def select(self, frame: Frame, names: Sequence[str]) -> Frame:
        return _numbered(frame, names).toDF(*names)

    def head(self, frame: Frame, rows: int) -> pl.DataFrame:
        return _from_arrow(frame.limit(rows).toArrow(), self._zone)

    def value_counts(self, frame: Frame, most: int) -> pl.DataFrame:
        numbered = _numbered(frame, frame.columns)
        counts = numbered.groupBy(numbered.columns).count()
        return self.head(counts.toDF(*frame.columns, "(count)"), most)

    def by_series(
        self,
        frame: Frame,
        future: Frame | None,
        key: Sequence[str],
        partitions: int,
        function: OnSeries,
        schema: Mapping[str, pl.DataType],
    ) -> Frame:
        key_types = {name: frame.schema[name].dataType.simpleString() for name in key}
        past = [name for name in frame.columns if name not in key]
        rows, ahead = _numbered(frame, [*key, *past]), None
        keys = rows.columns[: len(key)]
        if future is not None:
            # One shuffle serves both: the future's columns lie beside the data's, then a mark.
            ahead = [name for name in future.columns if name not in key]
            future_rows = _numbered(future, [*key, *ahead]).selectExpr(
                *(f"try_cast(c{n} as {kind}) as c{n}" for n, kind in enumerate(key_types.values())),
                *(f"c{len(key) + n} as f{n}" for n in range(len(ahead))),
                "true as is_future",
            )
            rows = rows.unionByName(future_rows, allowMissingColumns=True)
        types = [key_types.get(name) or _spark_type(dtype) for name, dtype in schema.items()]
        run = partial(_on_batches, function, list(key), past, ahead, self._zone)
        # With a number of partitions given, Spark does not merge the small ones.
        shuffled = rows.repartition(partitions, *keys)
        declared = ", ".join(f"c{n} {kind}" for n, kind in enumerate(types))
        return shuffled.mapInArrow(run, declared).toDF(*schema)

    def files(self, location: str) -> Files:
        # Spark Connect has no JVM on this side.
        if not SCHEME.match(location) or "connect" in type(self._session).__module__:
            return FsspecFiles(location, {})
        try:
            return HadoopFiles(self._session, location)
        except import_module("py4j.protocol").Py4JJavaError as error:
            raise bad_call(
                f"Spark cannot reach {location}: {error.java_exception.getMessage()}.",
                "use a scheme that the session has a connector for, as s3a:// has hadoop-aws.",
            ) from None

    def read(self, files: Files, folder_types: Mapping[str, pl.DataType]) -> Frame:
        path = without_globs(files.url)
        types = import_module("pyspark.sql.types")
        schema = self._session.read.option("mergeSchema", True).parquet(path).schema
        for field in schema:
            if field.name in folder_types:
                is_text = folder_types[field.name] == pl.String
                field.dataType = types.StringType() if is_text else types.LongType()
        return self._session.read.schema(schema).parquet(path)

    def write(
        self, result: Frame, key: Sequence[str], index: str, reason: str, files: Files
    ) -> tuple[int, int, int]:
        conf = self._session.conf
        before = self._session.conf.get(_TIMESTAMP_FORMAT)
        result = result.persist()
        try:
            conf.set(_TIMESTAMP_FORMAT, "TIMESTAMP_MICROS")  # the default loses the time zone
            timed = result.where(f"{_quoted(index)} is not null")
            forecasts = self.select(timed, [name for name in result.columns if name != FAILURE])
            failed = result.where(f"{_quoted(FAILURE)} is not null")
            failures = _numbered(failed, [*key, MODEL, FAILURE]).distinct()
            failures = failures.sortWithinPartitions(failures.columns).toDF(*key, MODEL, reason)
            forecasts.write.parquet(f"{files.url}/forecasts", mode="append")
            failures.write.parquet(f"{files.url}/failures", mode="append")
            return _numbered(result, key).distinct().count(), forecasts.count(), failures.count()
        finally:
            conf.set(_TIMESTAMP_FORMAT, before)
            result.unpersist()


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _numbered(frame: Frame, names: Sequence[str]) -> Frame:
    placed = frame.toDF(*(f"c{n}" for n in range(len(frame.columns))))
    chosen = placed.select(*(f"c{frame.columns.index(name)}" for name in names))
    return chosen.toDF(*(f"c{n}" for n in range(len(names))))


def _spark_type(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Datetime):
        return "timestamp" if dtype.time_zone else "timestamp_ntz"
    return _TYPES[dtype.base_type()]


def _from_arrow(table: Any, zone: str) -> pl.DataFrame:
    """Spark's timestamps are instants, which its own functions read in the session's zone."""
    arrow = import_module("pyarrow")
    instants = [field.name for field in table.schema if getattr(field.type, "tz", None)]
    in_utc = (
        field.with_type(arrow.timestamp("us", "UTC")) if field.name in instants else field
        for field in table.schema
    )
    frame = pl.DataFrame(table.cast(arrow.schema(in_utc)))
    try:
        return frame.with_columns(frame[name].dt.convert_time_zone(zone) for name in instants)
    except pl.exceptions.PolarsError:
        hint = 'set `spark.sql.session.timeZone` to a name such as "Europe/Berlin".'
        raise bad_call(f"The session's time zone, {zone!r}, is unknown here.", hint) from None


def _on_batches(
    function: OnSeries,
    key: list[str],
    past: list[str],
    ahead: list[str] | None,
    zone: str,
    batches: Iterator[Any],
) -> Iterator[Any]:
    arrow = import_module("pyarrow")
    if not (given := list(batches)):
        return
    columns = _from_arrow(arrow.Table.from_batches(given), zone).rechunk().get_columns()
    rows = pl.DataFrame(dict(zip([*key, *past], columns, strict=False)))
    future = None
    if ahead is not None:
        own = columns[: len(key)] + columns[rows.width : -1]
        is_future = columns[-1].is_not_null()
        future = pl.DataFrame(dict(zip([*key, *ahead], own, strict=True))).filter(is_future)
        rows = rows.filter(~is_future)
    table = function(rows, future).to_arrow(compat_level=pl.CompatLevel.oldest())
    small = {arrow.large_string(): arrow.string(), arrow.large_binary(): arrow.binary()}
    fields = [(f"c{n}", small.get(kind, kind)) for n, kind in enumerate(table.schema.types)]
    table = table.rename_columns([name for name, _ in fields]).cast(arrow.schema(fields))
    yield from table.to_batches(max_chunksize=100_000)
