"""Dask as an engine."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from importlib import import_module
from typing import Any

import polars as pl

from pyfable.cluster.engines import Frame, OnSeries
from pyfable.cluster.files import Files, FsspecFiles
from pyfable.cluster.partition import FAILURE
from pyfable.core.errors import bad_call
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.ingest import to_frame

RETRIES = 3  # Dask's own default is none, and object stores do fail in passing


class Dask:
    def __init__(
        self, client: Any = None, storage_options: Mapping[str, Any] | None = None
    ) -> None:
        if client is None:
            with suppress(ImportError, ValueError):  # without one, Dask's own threads do the work
                client = import_module("distributed").default_client()
        self._client, self._storage = client, dict(storage_options or {})

    @contextmanager
    def running(self) -> Iterator[None]:
        with nullcontext() if self._client is None else self._client.as_current():
            try:
                yield
            except import_module("pyarrow").ArrowException as error:
                hint = "every file must be Parquet, with the column types of the first."
                raise bad_call(f"Dask cannot read the table: {error}", hint) from None

    def _computed(self, *collections: Any) -> list[Any]:
        if self._client is None:
            return [collection.compute() for collection in collections]
        return self._client.gather([self._client.compute(c, retries=RETRIES) for c in collections])

    def prepare(self, frame: Frame) -> Frame:
        is_named = frame.index.name is not None and frame.index.name not in frame.columns
        return frame.reset_index() if is_named else frame

    def select(self, frame: Frame, names: Sequence[str]) -> Frame:
        return frame[list(names)]

    def head(self, frame: Frame, rows: int) -> pl.DataFrame:
        return _from_pandas(*self._computed(frame.partitions[0].map_partitions(_first, rows)))

    def value_counts(self, frame: Frame, most: int) -> pl.DataFrame:
        counts = frame.groupby(list(frame.columns), dropna=False, observed=True, sort=False).size()
        return _from_pandas(self._computed(counts)[0].rename("(count)").reset_index())

    def by_series(
        self,
        frame: Frame,
        future: Frame | None,
        key: Sequence[str],
        partitions: int,
        function: OnSeries,
        schema: Mapping[str, pl.DataType],
    ) -> Frame:
        # The categories of one partition need not be those of the next.
        types = {name: _plain_type(frame.dtypes[name]) for name in key}
        tables = [
            table.astype(types).shuffle(list(key), ignore_index=True, npartitions=partitions)
            for table in (frame, future)
            if table is not None
        ]
        kept = {name: dtype for name, dtype in types.items() if name in schema}
        empty = _to_pandas(pl.DataFrame(schema=schema), kept)
        run = partial(_on_partition, function, kept)
        return tables[0].map_partitions(run, *tables[1:], meta=empty, clear_divisions=True)

    def files(self, location: str) -> Files:
        return FsspecFiles(location, self._storage)

    def read(self, files: Files, folder_types: Mapping[str, pl.DataType]) -> Frame:
        folders = {"flavor": "hive", "schema": pl.DataFrame(schema=folder_types).to_arrow().schema}
        return import_module("dask.dataframe").read_parquet(
            files.url,
            storage_options=self._storage,
            index=False,
            dtype_backend="pyarrow",  # numpy's types would make floats of integer keys with nulls
            parquet_file_extension=None,
            dataset={"partitioning": folders} if folder_types else {},
        )

    def write(
        self, result: Frame, key: Sequence[str], index: str, reason: str, files: Files
    ) -> tuple[int, int, int]:
        result = self._client.persist(result, retries=RETRIES)
        # No file is begun unless every partition has its result.
        series = self._computed(result.map_partitions(_count_series, key, meta=(None, int)).sum())
        forecasts = result[result[index].notnull()].drop(columns=FAILURE)
        failed = result[result[FAILURE].notnull()][[*key, MODEL, FAILURE]]
        failures = failed.map_partitions(_distinct).rename(columns={FAILURE: reason})
        options = {
            "storage_options": self._storage,
            "write_index": False,
            "compute": False,
            "coerce_timestamps": "us",  # Spark cannot read nanoseconds
        }
        *_, forecast_rows, failure_rows = self._computed(
            forecasts.to_parquet(f"{files.url}/forecasts", **options),
            failures.to_parquet(f"{files.url}/failures", **options),
            forecasts.index.size,
            failures.index.size,
        )
        return int(series[0]), int(forecast_rows), int(failure_rows)


def _first(rows: Any, count: int) -> Any:
    return rows.head(count)


def _distinct(rows: Any) -> Any:
    return rows.drop_duplicates()


def _count_series(rows: Any, key: Sequence[str]) -> Any:
    return import_module("pandas").Series([len(rows.drop_duplicates(list(key)))])


def _plain_type(dtype: Any) -> Any:
    if not hasattr(dtype, "categories"):
        return dtype
    inner = dtype.categories.dtype
    return "Int64" if inner.kind == "i" else "string[pyarrow]" if inner.kind == "O" else inner


def _from_pandas(rows: Any) -> pl.DataFrame:
    return to_frame(rows.reset_index(drop=True))


def _to_pandas(table: pl.DataFrame, key_types: Mapping[str, Any]) -> Any:
    """In types that hold nulls, and that do not depend on whether a partition has any."""
    pandas, arrow = import_module("pandas"), import_module("pyarrow")
    types = {
        arrow.int64(): pandas.Int64Dtype(),
        arrow.uint64(): pandas.UInt64Dtype(),
        arrow.date32(): pandas.ArrowDtype(arrow.date32()),
        arrow.large_string(): pandas.StringDtype("pyarrow"),
    }
    return table.to_pandas(types_mapper=types.get).astype(key_types)


def _on_partition(
    function: OnSeries, key_types: Mapping[str, Any], rows: Any, future: Any = None
) -> Any:
    table = function(_from_pandas(rows), None if future is None else _from_pandas(future))
    return _to_pandas(table, key_types)
