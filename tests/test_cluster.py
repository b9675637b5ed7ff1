"""Real Dask and Spark, on the loopback. Each is skipped unless its extra is installed."""

import os
import shutil
import signal
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pyfable as pf
from tests.recipes import frame_of, level_series

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

KEY = ["Region", "Purpose"]
MODELS = {
    "ets": pf.ETS("log(Trips)"),
    "simulated": pf.ETS("Trips", error="A", trend="N", season="M"),
}


@pytest.fixture(scope="module")
def dask():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    scheduler = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        distributed.LocalCluster(
            host="127.0.0.1", scheduler_kwargs=scheduler, **options
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def spark():
    sql = pytest.importorskip("pyspark.sql")
    if not (shutil.which("java") or "JAVA_HOME" in os.environ):
        pytest.skip("Spark needs Java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        settings = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}
        session = sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture(params=["dask", "spark"])
def cluster(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def trips():
    frame = pf.datasets.tourism().filter(State="Northern Territory").to_polars().drop("State")
    return frame.with_columns(pl.col("Purpose").replace("Other", None))


def scattered(frame, folder, files=3):
    """Every series has rows in every file."""
    folder.mkdir()
    for n, part in enumerate(
        frame.sample(fraction=1, shuffle=True, seed=1).iter_slices(frame.height // files + 1)
    ):
        part.write_parquet(folder / f"{n}.parquet")
    return folder


def written(folder, name):
    return pl.read_parquet(folder / name / "*.parquet")


def assert_same(actual, expected):
    assert_frame_equal(actual, expected, check_exact=True, check_row_order=False)


def test_a_cluster_gives_exactly_the_local_results(cluster, trips, tmp_path):
    source, out = scattered(trips, tmp_path / "in"), tmp_path / "out"
    with pf.options(match_r=True):
        fit = pf.tsibble(trips, "Quarter", KEY).model(**MODELS)
        expected = fit.forecast(h="2 years", times=200).hilo(80, 95)
        summary = pf.cluster.forecast(
            cluster,
            source,
            out,
            index="Quarter",
            key=KEY,
            models=MODELS,
            h="2 years",
            times=200,
            partitions=5,
        )
    assert_same(written(out, "forecasts"), expected)
    assert_same(written(out, "failures"), fit.failures())
    assert summary.failure_rows == fit.failures().height > 0
    assert (summary.series, summary.forecast_rows) == (len(fit), expected.height)
    assert sorted(path.name for path in out.iterdir()) == ["_SUCCESS", "failures", "forecasts"]


def test_a_mistake_comes_back_as_itself_and_leaves_nothing(cluster, trips, tmp_path):
    source, out = scattered(trips, tmp_path / "in"), tmp_path / "out"
    with pytest.raises(ValueError, match="did you mean 'Trips'"):
        pf.cluster.forecast(
            cluster, source, out, index="Quarter", key=KEY, models=pf.MEAN("trips"), partitions=2
        )
    assert not list(out.iterdir())


def test_a_killed_dask_worker_costs_nothing(dask, trips, tmp_path):
    marker, driver = tmp_path / "killed", os.getpid()

    def log_that_kills_once(x):
        if (
            os.getpid() != driver
            and list((tmp_path / "out" / "forecasts").iterdir())
            and not marker.exists()
        ):
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return np.log1p(x)

    models = {"m": pf.ETS(pf.new_transformation(log_that_kills_once, np.expm1)("Trips"))}
    source = scattered(trips, tmp_path / "in")
    pf.cluster.forecast(
        dask, source, tmp_path / "out", index="Quarter", key=KEY, models=models, h=4, partitions=12
    )
    assert marker.exists()
    expected = pf.tsibble(trips, "Quarter", KEY).model(**models).forecast(h=4).hilo()
    assert_same(written(tmp_path / "out", "forecasts"), expected)


def run_on(dask, by_key, folder, **options):
    """Each key in a folder of its own, named as Hive and Spark name them."""
    for key, frame in by_key.items():
        (folder / "in" / f"k={key}").mkdir(parents=True, exist_ok=True)
        frame.write_parquet(folder / "in" / f"k={key}" / "part.parquet")
    (folder / "in" / "_SUCCESS").touch()
    options = {"index": "t", "key": "k", "models": {"m": pf.NAIVE("y")}, "h": 1} | options
    return pf.cluster.forecast(dask, folder / "in", folder / "out", **options)


def test_one_interval_serves_the_table_and_bad_times_come_back_as_rows(dask, tmp_path):
    months = frame_of([1, 2, 3, 4], "1mo")
    by_key = {
        "007": months,
        "1": frame_of([1, 2, 3], "1q"),
        "2": months[[0, 1, 1]],
        "3": months.with_columns(pl.col("t").shift()),
    }
    assert str(run_on(dask, by_key, tmp_path).interval) == "1M"
    assert written(tmp_path / "out", "forecasts").select("k", ".mean").rows() == [("007", 4)]
    assert dict(written(tmp_path / "out", "failures").select("k", "reason").rows()) == {
        "1": "there is a gap before 2001 Apr",
        "2": "two rows have the time 2001 Feb",
        "3": "a row has no time",
    }


def test_gaps_can_be_filled(dask, tmp_path):
    by_key = {1: frame_of([3, 3, 3], "1mo")[[0, 2]], 2: frame_of([1, 1], "1mo")}
    run_on(dask, by_key, tmp_path, models={"m": pf.MEAN("y")}, fill_gaps={"y": 0}, level=None)
    assert written(tmp_path / "out", "forecasts").sort("k").select("k", ".mean").rows() == [
        (1, 2),
        (2, 1),
    ]


def test_future_regressors(dask, tmp_path):
    past = frame_of(level_series()).with_columns(x=pl.col("y") / 2)
    pl.DataFrame({"k": ["a"], "t": [31], "x": [40.0]}).write_parquet(tmp_path / "future.parquet")
    options = {
        "models": {"m": pf.TSLM("y ~ x")},
        "h": None,
        "new_data": tmp_path / "future.parquet",
    }
    run_on(dask, {"a": past, "b": past}, tmp_path, **options)
    assert written(tmp_path / "out", "forecasts")[".mean"].to_list() == [pytest.approx(80)]
    assert written(tmp_path / "out", "failures").rows() == [
        ("b", "m", "the new data has no rows for it")
    ]


def test_bad_sources_and_destinations(dask, tmp_path):
    months = frame_of([1, 2, 3], "1mo")
    with pytest.raises(ValueError, match="disagree on the type of 't'"):
        run_on(dask, {"a": months, "b": frame_of([1, 2])}, tmp_path)
    (tmp_path / "in" / "k=b" / "part.parquet").write_text("t,y")
    with pytest.raises(ValueError, match=r"k=b/part\.parquet as Parquet"):
        run_on(dask, {"a": months}, tmp_path)
    (tmp_path / "out" / "precious").touch()
    with pytest.raises(ValueError, match="is not empty"):
        run_on(dask, {"a": months}, tmp_path)
    assert (tmp_path / "out" / "precious").exists()


def test_a_cluster_must_be_one(tmp_path):
    with pytest.raises(ValueError, match="Dask Client or a SparkSession"):
        run_on(None, {"a": frame_of([1, 2])}, tmp_path)
