"""What a run asks of Spark or Dask. Neither is imported unless the caller has passed one in."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import polars as pl

from pyfable.cluster.files import Files

Frame = Any  # a Spark or a Dask frame
# From all the rows of some series, and their future rows if any were given, to a table.
OnSeries = Callable[[pl.DataFrame, pl.DataFrame | None], pl.DataFrame]


class Engine(Protocol):
    def running(self) -> AbstractContextManager[None]:
        """A block in which the engine's errors for bad calls are raised as `ValueError`."""

    def prepare(self, frame: Frame) -> Frame:
        """The frame with any index as a column. Raises if the engine cannot forecast from it."""

    def select(self, frame: Frame, names: Sequence[str]) -> Frame: ...

    def head(self, frame: Frame, rows: int) -> pl.DataFrame:
        """At most this many rows, from anywhere."""

    def value_counts(self, frame: Frame, most: int) -> pl.DataFrame:
        """At least `most` of the distinct rows if there are as many, with their counts last."""

    def by_series(
        self,
        frame: Frame,
        future: Frame | None,
        key: Sequence[str],
        partitions: int,
        function: OnSeries,
        schema: Mapping[str, pl.DataType],
    ) -> Frame:
        """Shuffle by key and map each partition, lazily. Keys in `schema` keep their own type."""

    def files(self, location: str) -> Files: ...

    def read(self, files: Files, folder_types: Mapping[str, pl.DataType]) -> Frame:
        """Parquet, with these types for the columns that its folders' names hold."""

    def write(
        self, result: Frame, key: Sequence[str], index: str, reason: str, files: Files
    ) -> tuple[int, int, int]:
        """Write ``forecasts/`` and ``failures/``; count the series and the rows of each."""


def package_of(thing: Any) -> str | None:
    """The engine's package that an object comes from, if any."""
    packages = (kind.__module__.partition(".")[0] for kind in type(thing).__mro__)
    return next((name for name in packages if name in ("pyspark", "dask", "distributed")), None)
