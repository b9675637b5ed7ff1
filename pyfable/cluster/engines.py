"""All that a cluster has to do: run a function on each of some items, and run it again if lost."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from pyfable.core.errors import bad_call

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


def mapper_of(cluster: Any) -> Mapper:
    packages = {kind.__module__.partition(".")[0] for kind in type(cluster).__mro__}
    if "distributed" in packages and hasattr(cluster, "gather"):
        return partial(_checked, partial(_on_dask, cluster))
    if "pyspark" in packages and hasattr(cluster, "createDataFrame"):
        return partial(_checked, partial(_on_spark, cluster))
    raise bad_call(
        f"`cluster` must be a Dask Client or a SparkSession, not {type(cluster).__name__}."
    )


def _checked(run: Mapper, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """A user's mistake comes back as itself, not wrapped in the engine's stack trace."""
    results = run(partial(_attempt, function), items)
    for result in results:
        if isinstance(result, ValueError):
            raise result
    return results


def _attempt(function: Callable[[Any], Any], item: Any) -> Any:
    try:
        return function(item)
    except ValueError as error:
        return ValueError(str(error))


def _on_dask(client: Any, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return client.gather(client.map(function, items, pure=False))


def _on_spark(spark: Any, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Through a data frame, since Spark Connect has no RDDs."""

    def run(batches: Iterator[Any]) -> Iterator[Any]:
        import pyarrow as pa

        for batch in batches:
            results = [pickle.dumps(function(items[i])) for i in batch["id"].to_pylist()]
            yield pa.record_batch({"id": batch["id"], "result": pa.array(results, pa.binary())})

    tasks = spark.range(len(items), numPartitions=len(items))
    rows = tasks.mapInArrow(run, "id long, result binary").collect()
    return [pickle.loads(row.result) for row in sorted(rows, key=lambda row: row.id)]
