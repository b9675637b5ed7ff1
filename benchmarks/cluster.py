"""Dask and Spark beside a local run on the same two cores, from Parquet to Parquet.

``python -m benchmarks.cluster [SERIES] [MODEL] [ENGINE ...]``; by default 100000, AUTO, and both.
Each engine is started, and warmed on a small table, before it is timed. CPU time counts the
workers and Spark's JVM.
"""

import os
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import distributed
import polars as pl
import psutil
from polars.testing import assert_frame_equal
from pyspark.sql import SparkSession

import pyfable as pf
from benchmarks.harness import simulated_months

CORES, MONTHS, FILES, TARGET = 2, 60, 4, 1.5


@contextmanager
def dask():
    options = {"n_workers": CORES, "threads_per_worker": 1, "dashboard_address": None}
    scheduler = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        distributed.LocalCluster(host="127.0.0.1", scheduler_kwargs=scheduler, **options) as local,
        distributed.Client(local) as client,
    ):
        yield client


def spark():
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate()


def locally(model, source, destination):
    with pf.options(threads=CORES, progress=False):
        fit = pf.tsibble(pl.read_parquet(source), "time", "id").model(m=model)
        table = fit.forecast(h=12).hilo(80, 95)
    table.write_parquet(destination / "forecasts" / "all.parquet", mkdir=True)


def on_cluster(cluster, model, source, destination):
    options = {"index": "time", "key": "id", "models": {"m": model}, "h": 12}
    pf.cluster.forecast(cluster, source, destination, **options)


def cpu_seconds():
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def timed(run, folder, name):
    run(folder / "small", folder / f"{name}-small")
    wall, cpu = time.perf_counter(), cpu_seconds()
    run(folder / "large", folder / name)
    return time.perf_counter() - wall, cpu_seconds() - cpu


def main(folder, series=100_000, model="AUTO", *engines):
    model = getattr(pf, model)("y")
    for name, count in (("small", 200), ("large", int(series))):
        table = simulated_months(count, MONTHS)
        for n, part in enumerate(table.iter_slices(-(-table.height // FILES))):
            part.write_parquet(folder / name / f"{n}.parquet", mkdir=True)

    print(f"| {int(series):,} series, {model} | Wall | CPU | Wall over local | Target |")
    print("|---" * 5 + "|")
    local_wall, cpu = timed(partial(locally, model), folder, "local")
    print(f"| Local | {local_wall:.1f} s | {cpu:.1f} s | | |", flush=True)
    expected = pl.read_parquet(folder / "local" / "forecasts")
    for name in engines or ("dask", "spark"):
        with {"dask": dask, "spark": spark}[name]() as cluster:
            wall, cpu = timed(partial(on_cluster, cluster, model), folder, name)
        written = pl.read_parquet(folder / name / "forecasts").sort("id", "time")
        assert_frame_equal(written, expected, check_exact=True)
        ratio = wall / local_wall
        verdict = f"{TARGET}×, {'met' if ratio <= TARGET else 'MISSED'}"
        row = f"| {name.title()} | {wall:.1f} s | {cpu:.1f} s | {ratio:.2f}× | {verdict} |"
        print(row, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), *sys.argv[1:])
