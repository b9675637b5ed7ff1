"""Real Dask and Spark, on the loopback. Each is skipped unless its extra is installed."""

import os
import shutil
import signal
import sys
from datetime import date, datetime
from unittest import mock

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pyfable as pf
from tests.extensions.pooled import POOLED
from tests.recipes import frame_of, level_series

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

NO_REAL_AWS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}
KEY = ["Region", "Purpose"]
MODELS = {
    "ets": pf.ETS("log(Trips)"),
    "simulated": pf.ETS("Trips", error="A", trend="N", season="M"),
}


@pytest.fixture(scope="module")
def dask():
    distributed = pytest.importorskip("distributed")
    pytest.importorskip("dask.dataframe")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    scheduler = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        mock.patch.dict(os.environ, NO_REAL_AWS),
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
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.session.timeZone": "UTC",
        }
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
    marker, calls, driver = tmp_path / "killed", tmp_path / "calls", os.getpid()

    def log_that_kills_once(x):
        if os.getpid() != driver:
            with calls.open("a") as file:
                file.write(".")
        if os.getpid() != driver and calls.stat().st_size > 8 and not marker.exists():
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


def run_on(cluster, by_key, folder, **options):
    """Each key in a folder of its own, named as Hive and Spark name them."""
    for key, frame in by_key.items():
        (folder / "in" / f"k={key}").mkdir(parents=True, exist_ok=True)
        frame.write_parquet(folder / "in" / f"k={key}" / "part.parquet")
    (folder / "in" / "_SUCCESS").touch()
    options = {"index": "t", "key": "k", "models": {"m": pf.NAIVE("y")}, "h": 1} | options
    return pf.cluster.forecast(cluster, folder / "in", folder / "out", **options)


def test_one_interval_serves_the_table_and_bad_times_come_back_as_rows(cluster, tmp_path):
    months = frame_of([1, 2, 3, 4], "1mo")
    by_key = {
        "007": months,
        "1": frame_of([1, 2, 3], "1q"),
        "2": months[[0, 1, 1]],
        "3": months.with_columns(pl.col("t").shift()),
    }
    assert str(run_on(cluster, by_key, tmp_path, partitions=4).interval) == "1M"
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


def test_future_regressors(cluster, tmp_path):
    past = frame_of(level_series()).with_columns(x=pl.col("y") / 2)
    pl.DataFrame({"k": ["a"], "t": [31], "x": [40.0]}).write_parquet(tmp_path / "future.parquet")
    options = {
        "models": {"m": pf.TSLM("y ~ x")},
        "h": None,
        "new_data": tmp_path / "future.parquet",
    }
    run_on(cluster, {"a": past, "b": past}, tmp_path, partitions=3, **options)
    assert written(tmp_path / "out", "forecasts")[".mean"].to_list() == [pytest.approx(80)]
    assert written(tmp_path / "out", "failures").rows() == [
        ("b", "m", "the new data has no rows for it")
    ]


def test_bad_sources_and_destinations(dask, tmp_path):
    months = frame_of([1, 2, 3], "1mo")
    with pytest.raises(ValueError, match="column types of the first"):
        run_on(dask, {"a": months, "b": frame_of([1, 2])}, tmp_path)
    (tmp_path / "in" / "k=b" / "part.parquet").write_text("t,y")
    with pytest.raises(ValueError, match="must be Parquet"):
        run_on(dask, {"a": months}, tmp_path)
    (tmp_path / "out" / "precious").touch()
    with pytest.raises(ValueError, match="is not empty"):
        run_on(dask, {"a": months}, tmp_path)
    assert (tmp_path / "out" / "precious").exists()


def distributed_frame(cluster, table):
    """The rows in random order, in three partitions."""
    table = table.sample(fraction=1, shuffle=True, seed=1)
    if hasattr(cluster, "createDataFrame"):
        return cluster.createDataFrame(table.to_arrow()).repartition(3)
    rows = table.to_pandas(use_pyarrow_extension_array=True)
    return pytest.importorskip("dask.dataframe").from_pandas(rows, npartitions=3)


def fetched(frame):
    return pl.DataFrame(frame.toArrow() if hasattr(type(frame), "toArrow") else frame.compute())


def on_frame(cluster, table, **options):
    options = {"index": "t", "key": "k", "models": {"m": pf.MEAN("y")}, "h": 2} | options
    return pf.cluster.forecast_frame(distributed_frame(cluster, table), partitions=3, **options)


def locally(data, **options):
    return data.model(m=pf.MEAN("y")).forecast(h=2, **options).hilo()


def stacked(**by_key):
    return pl.concat(frame.with_columns(k=pl.lit(key)) for key, frame in by_key.items())


def test_a_frame_comes_back_as_the_same_kind_with_the_local_results(cluster, trips):
    trips = trips.rename({"Region": "sales.region"}).with_columns(unused=pl.concat_list("Trips"))
    key, frame = ["sales.region", "Purpose"], distributed_frame(cluster, trips)
    result = pf.cluster.forecast_frame(
        frame, index="Quarter", key=key, models=MODELS, h=3, times=50, partitions=3
    )
    assert type(result) is type(frame)
    fit, table = pf.tsibble(trips, "Quarter", key).model(**MODELS), fetched(result)
    assert_same(table.drop(".failure"), fit.forecast(h=3, times=50).hilo())
    failures = table.select(*key, ".model", reason=".failure").drop_nulls("reason").unique()
    assert_same(failures, fit.failures())


def test_gaps_are_a_failure_of_their_series_or_filled_as_in_the_whole_table(cluster):
    months = frame_of(range(1, 13), "1mo")
    table = stacked(a=months, b=months[::3], c=months[:5], d=months[2:7], e=months[:3])
    result = fetched(on_frame(cluster, table, models={"m": pf.NAIVE("y")}))
    failed = result.drop_nulls(".failure").select("k", "t", ".mean", ".failure")
    assert failed.rows() == [("b", None, None, "there is a gap before 2001 Apr")]
    fills = {"y": 0, "full": "end"}
    filled = fetched(on_frame(cluster, table, fill_gaps=fills)).drop(".failure")
    assert_same(filled, locally(pf.tsibble(table, "t", "k").fill_gaps(**fills)))


def test_weeks_that_start_on_different_days_are_still_weeks(cluster):
    weeks = frame_of([1, 2, 4], "1w")
    table = stacked(a=weeks, b=weeks.with_columns(pl.col("t").dt.offset_by("1d")))
    expected = locally(pf.tsibble(table, "t", "k"))
    assert_same(fetched(on_frame(cluster, table)).drop(".failure"), expected)


def berlin_months():
    times = pl.datetime_range(date(2021, 1, 1), datetime(2021, 9, 1), "1mo", eager=True)
    return pl.DataFrame({"k": 1, "t": times.dt.replace_time_zone("Europe/Berlin"), "y": range(9)})


def test_spark_follows_its_sessions_time_zone(spark, tmp_path):
    table = berlin_months()
    expected = locally(pf.tsibble(table, "t", "k"))["t"].dt.epoch().to_list()
    with pytest.raises(ValueError, match="midnights in another zone"):
        on_frame(spark, table)
    spark.conf.set("spark.sql.session.timeZone", "Europe/Berlin")
    try:
        assert fetched(on_frame(spark, table))["t"].dt.epoch().to_list() == expected
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")


def test_spark_and_polars_read_the_timestamps_that_either_engine_writes(cluster, spark, tmp_path):
    table, out = berlin_months(), tmp_path / "out [1]"
    expected = locally(pf.tsibble(table, "t", "k"))["t"].dt.epoch().to_list()
    if cluster is not spark:
        table = table.with_columns(pl.col("t").dt.cast_time_unit("ns"))
    table.write_parquet(tmp_path / "in.parquet")
    options = {"index": "t", "key": "k", "models": pf.MEAN("y"), "time_zone": "Europe/Berlin"}
    pf.cluster.forecast(
        cluster, f"file:{tmp_path}/in.parquet", f"file:{out}", h=2, partitions=2, **options
    )
    out = out.rename(tmp_path / "out")
    assert (out / "_SUCCESS").exists()
    for read in (
        fetched(spark.read.parquet(f"{out}/forecasts")),
        pl.read_parquet(out / "forecasts"),
    ):
        assert read["t"].dtype.time_zone
        assert read["t"].dt.epoch().to_list() == expected


def test_an_unknown_scheme_makes_no_local_folder(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="cannot reach nowhere:/out"):
        pf.cluster.forecast(cluster, "in", "nowhere:/out", index="t", key="k", models=pf.MEAN("y"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("within", ["", "/k=a"])
def test_a_delta_table_is_not_read_as_parquet(cluster, tmp_path, within):
    (tmp_path / "in" / "_delta_log").mkdir(parents=True)
    (tmp_path / "in" / "_delta_log" / f"{0:020}.json").write_text("{}")
    scattered(frame_of([1, 2, 3]), tmp_path / "in" / "k=a")
    options = {"index": "t", "key": "k", "models": pf.MEAN("y")}
    with pytest.raises(ValueError, match=r"(?s)Delta.*deleted rows.*forecast_frame"):
        pf.cluster.forecast(cluster, f"file:{tmp_path}/in{within}", tmp_path / "out", **options)


def test_folders_name_numbers_and_nulls(cluster, tmp_path):
    by_key = {7: frame_of([1, 2]), "__HIVE_DEFAULT_PARTITION__": frame_of([3, 4])}
    run_on(cluster, by_key, tmp_path, partitions=2)
    assert dict(written(tmp_path / "out", "forecasts")["k", ".mean"].rows()) == {7: 2, None: 4}


def test_a_mistake_that_only_a_worker_finds_comes_back_as_itself(cluster, tmp_path):
    text = frame_of([1, 2]).with_columns(y=pl.lit("many"))
    with pytest.raises(
        ValueError, match=r"(?s)^'y' is of type String, not numbers.*Float64\)\)`\.$"
    ):
        run_on(cluster, {"a": text}, tmp_path, partitions=1)
    assert not list((tmp_path / "out").iterdir())


def test_dask_tries_again_after_a_passing_error(dask, tmp_path):
    marker, driver = tmp_path / "failed", os.getpid()

    def fails_once(x):
        if os.getpid() != driver and not marker.exists():
            marker.touch()
            raise OSError("Please reduce your request rate.")
        return x

    models = pf.NAIVE(pf.new_transformation(fails_once, lambda x: x)("y"))
    assert run_on(dask, {"a": frame_of([1, 2, 3])}, tmp_path, models=models).forecast_rows == 1
    assert marker.exists()


def test_dask_reads_and_writes_an_object_store(dask, trips):
    s3fs, moto = pytest.importorskip("s3fs"), pytest.importorskip("moto.server")
    server = moto.ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    try:
        endpoint = "http://{}:{}".format(*server.get_host_and_port())
        storage = {"endpoint_url": endpoint, "key": "dummy", "secret": "dummy"}
        store = s3fs.S3FileSystem(**storage, skip_instance_cache=True, use_listings_cache=False)
        store.mkdir("sales")
        for (region,), rows in trips.group_by("Region"):
            with store.open(f"sales/in/Region={region}/0.parquet", "wb") as file:
                rows.drop("Region").write_parquet(file)
        options = {"index": "Quarter", "key": KEY, "models": {"m": pf.MEAN("Trips")}, "h": 2}
        options |= {"partitions": 3, "storage_options": storage}
        pf.cluster.forecast(dask, "s3://sales/in", "s3://sales/out/", **options)
        parts = [pl.read_parquet(store.cat(name)) for name in store.find("sales/out/forecasts")]
        fit = pf.tsibble(trips, "Quarter", KEY).model(m=pf.MEAN("Trips"))
        assert_same(pl.concat(parts), fit.forecast(h=2).hilo())
        assert store.exists("sales/out/_SUCCESS")
        with pytest.raises(ValueError, match="is not empty"):
            pf.cluster.forecast(dask, "s3://sales/in", "s3://sales/out", **options)
    finally:
        server.stop()


def test_dask_takes_pandas_own_types_and_an_index(dask):
    table = stacked(a=frame_of([1, 2, 4], "1mo"), b=frame_of([3, 5, 9], "1mo"))
    rows = table.to_pandas().astype({"k": "category"}).set_index("t")
    frame = pytest.importorskip("dask.dataframe").from_pandas(rows, npartitions=2)
    result = pf.cluster.forecast_frame(frame, index="t", key="k", models={"m": pf.MEAN("y")}, h=2)
    result = fetched(result).drop(".failure").with_columns(pl.col("t").dt.date())
    assert_same(result, locally(pf.tsibble(table, "t", "k")))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": POOLED("y")}, "pools series"),
        ({"models": (POOLED("y") + pf.MEAN("y")) / 2}, "pools series"),
        ({"models": [pf.MEAN("y")]}, "needs a `key`, and `models`"),
        ({"h": 0}, "`h` must be"),
        ({"horizon": 3}, "no argument 'horizon'"),
        ({"key": "K"}, "did you mean 'k'"),
        ({"fill_gaps": {"x": 0}}, "no column 'x'"),
        ({"new_data": pl.DataFrame()}, "must be a Spark or a Dask"),
    ],
)
def test_a_bad_call_is_refused_before_the_work(dask, options, message):
    with pytest.raises(ValueError, match=message):
        on_frame(dask, stacked(a=frame_of([1, 2, 3])), **options)


def test_filling_stops_at_a_mistyped_time(dask):
    table = stacked(a=frame_of(range(12), "1mo"))
    table[11, "t"] = date(2201, 12, 1)
    with pytest.raises(ValueError, match="2201-12-01 lies far"):
        on_frame(dask, table, fill_gaps=True)


def test_a_distributed_frame_is_no_tsibble(cluster):
    with pytest.raises(ValueError, match="forecast_frame"):
        pf.tsibble(distributed_frame(cluster, frame_of([1, 2])), "t")


def test_a_cluster_must_be_one(tmp_path):
    with pytest.raises(ValueError, match="Dask Client or a SparkSession"):
        run_on(None, {"a": frame_of([1, 2])}, tmp_path)
