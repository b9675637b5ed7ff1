"""The bundled data sets, and R's own files. `parity.data_sets.make` checks every set against R."""

import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import pyfable as pf
from pyfable import classic

CATALOGUE = pf.datasets.catalogue()
R_FILES = Path(__file__).with_name("r_files")
COMPLETE = "a10 air_passengers bj_sales tourism us_change workshop_medium_noise workshop_sales"


def test_every_listed_call_loads():
    for call in CATALOGUE["call"]:
        data = eval(call, {"pf": pf, "classic": classic})
        assert isinstance(data, pf.Tsibble) == call.startswith("pf."), call
        assert len(data) > 0, call
    assert CATALOGUE["call"].is_unique().all()
    assert not any(column.has_nulls() for column in CATALOGUE)


def test_every_function_and_file_is_listed():
    tidy = CATALOGUE.filter(pl.col("call").str.starts_with("pf."))
    assert {*tidy["name"], "catalogue"} == set(pf.datasets.__all__)
    stored = Path(pf.datasets.__file__).parent.glob("*/*.parquet")
    assert {(f.stem, f.parent.name) for f in stored} <= set(CATALOGUE["name", "package"].rows())


@pytest.mark.parametrize("name", COMPLETE.split())
def test_the_examples_are_complete(name):
    data = getattr(pf.datasets, name)()
    assert not data.has_gaps()[".gaps"].any()
    assert not any(column.has_nulls() for column in data.to_polars())


@pytest.mark.parametrize(
    ("name", "rows", "index", "key", "interval", "zone"),
    [
        ("aus_production", 218, "Quarter", (), "1Q", None),
        ("ansett", 7407, "Week", ("Airports", "Class"), "1W", None),
        ("olympic_running", 312, "Year", ("Length", "Sex"), "4Y", None),
        ("pedestrian", 66037, "Date_Time", ("Sensor",), "1h", "Australia/Melbourne"),
        ("bank_calls", 27716, "DateTime", (), "5m", "UTC"),
        ("gafa_stock", 5032, "Date", ("Symbol",), "!", None),
        ("nyc_bikes", 4268, "start_time", ("bike_id",), "!", "America/New_York"),
    ],
)
def test_tsibbles_are_declared_as_in_r(name, rows, index, key, interval, zone):
    data = getattr(pf.datasets, name)()
    assert (len(data), data.index, data.key) == (rows, index, key)
    assert (str(data.interval), data.interval.time_zone) == (interval, zone)


def test_factors_keep_their_order_and_times_their_length():
    first = pf.datasets.boston_marathon().to_polars().row(0, named=True)
    assert first["Event"] == "Men's open division"
    assert first["Time"] == timedelta(hours=2, minutes=55, seconds=10)


def test_series_keep_their_times_names_and_periods():
    assert np.isnan(classic.data("gold").values).sum() == 34
    assert classic.data("gasoline").frequency == pytest.approx(365.25 / 7)
    demand = classic.data("elecdemand")
    assert demand.names == ["Demand", "WorkDay", "Temperature"]
    assert demand["Demand"].seasonal_periods == (48, 336, 17520)
    assert classic.data("EuStockMarkets").values[0].tolist() == [1628.75, 1678.1, 1772.8, 2443.6]
    assert classic.data("sunspot_year").start == classic.data("sunspot.year").start == (1700, 1)


def test_changing_a_series_leaves_the_next_load_alone():
    classic.data("Nile")[0] = 0
    assert classic.data("Nile")[0] == 1120


@pytest.mark.parametrize(
    ("load", "error", "hint"),
    [
        (lambda: pf.datasets.aus_prodution, AttributeError, "mean `pf.datasets.aus_production"),
        (lambda: pf.datasets.gold, AttributeError, r'mean `classic.data\("gold"\)'),
        (lambda: classic.data("PBS"), ValueError, "mean `pf.datasets.PBS"),
        (lambda: classic.data("nile"), ValueError, r'mean `classic.data\("Nile"\)'),
        (lambda: classic.data("gold", "fma"), ValueError, "'gold' in fma"),
        (lambda: classic.data("gold", "Mcomp"), ValueError, "must be one of"),
        (lambda: classic.data(3), ValueError, "must be text"),
    ],
)
def test_a_wrong_name_gets_a_hint(load, error, hint):
    with pytest.raises(error, match=hint):
        load()


def test_loading_imports_nothing_heavy():
    code = (
        "import sys, pyfable as pf; pf.datasets.a10(); pf.datasets.pelt();"
        "assert not {'numba', 'scipy', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_reading_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(ImportError, match=r"pyfable\[rdata\]"):
        pf.read_rds(R_FILES / "sales.rds")


class TestFilesFromR:
    @pytest.fixture(autouse=True)
    def _needs_the_extra(self):
        pytest.importorskip("rdata")

    def test_a_tsibble(self):
        sales = pf.read_rds(R_FILES / "sales.rds")
        assert (sales.index, sales.key, str(sales.interval)) == ("Month", ("Shop",), "2M")
        assert sales.to_polars().rows() == [
            (date(2020, 1, 1), "Zoë", 1, True, "a"),
            (date(2020, 3, 1), "Zoë", None, None, None),
            (date(2020, 1, 1), "Al", 3, False, "NA"),
            (date(2020, 3, 1), "Al", 4, True, "é"),
        ]

    def test_a_workspace(self):
        names = ("clock", "trades", "quarters", "cars")
        clock, trades, quarters, cars = pf.read_rda(R_FILES / "several.rda", *names).values()
        assert clock.to_polars()["Time"].dt.hour().to_list() == [1, 2, 2, 3]
        assert str(trades.interval) == "!"
        assert (quarters.start, quarters.names) == ((2001, 2), ["a", "b"])
        np.testing.assert_array_equal(quarters["b"].values, [4, np.nan, 6])
        assert cars["rowname"].to_list() == ["Mazda RX4", "Mazda RX4 Wag"]

    @pytest.mark.parametrize(
        ("read", "message"),
        [
            (lambda: pf.read_rda(R_FILES / "several.rda"), "(?s)'settings'.*R list.*leave it out"),
            (lambda: pf.read_rda(R_FILES / "several.rda", "car"), "it holds 'clock'"),
            (lambda: pf.read_rds(R_FILES / "several.rda"), "read_rda"),
            (lambda: pf.read_rda(R_FILES / "sales.rds"), "read_rds"),
            (lambda: pf.read_rds(R_FILES / "make.R"), "cannot be read"),
        ],
    )
    def test_what_cannot_be_read_says_why(self, read, message):
        with pytest.raises(ValueError, match=message):
            read()
