"""Data keep their values on the way in and out, and filling gaps invents no more than it must."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import pyfable as pf
from pyfable.cli import main

MONTHS = pl.date_range(dt.date(2021, 1, 1), dt.date(2023, 6, 1), "1mo", eager=True).to_list()
MONDAYS = [dt.date(2023, 1, 2) + dt.timedelta(weeks=n) for n in range(30)]
HOURS = [dt.datetime(2024, 5, 1) + dt.timedelta(hours=n) for n in range(30)]


def level(times):
    return pf.tsibble({"t": times, "y": [50.0] * len(times)}, "t")


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, **files):
        for name, columns in files.items():
            pl.DataFrame(columns).write_csv(f"{name}.csv")
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return command


@pytest.mark.parametrize(
    ("times", "odd"),
    [
        (MONTHS, dt.date(2203, 7, 1)),
        (MONTHS, dt.date(1921, 1, 1)),
        (MONTHS, dt.date(2022, 3, 9)),
        (MONDAYS, dt.date(2023, 3, 8)),
        (HOURS, dt.datetime(2024, 5, 1, 7, 1)),
        (list(range(1, 40)), 4000),
    ],
    ids=["late year", "early year", "day in months", "day in weeks", "minute", "count"],
)
def test_filling_gaps_names_an_odd_time(times, odd):
    data = level([*times, odd])
    with pytest.raises(ValueError, match=f"The time {odd} .* would invent most"):
        data.fill_gaps(y=0)
    assert data.fill_gaps(y=0, force=True)["y"].sum() == 50 * len(data)


def test_sparse_demand_is_no_odd_time():
    days = np.sort(np.random.default_rng(0).choice(400, 25, replace=False))
    filled = level(np.datetime64("2024-01-01") + days).fill_gaps(y=0)
    assert len(filled) == days[-1] - days[0] + 1


@pytest.mark.parametrize(
    ("full", "values"), [("start", [0, 7]), ("end", [7, 0, 0]), (True, [0, 7, 0, 0])]
)
def test_full_fills_to_either_end(full, values):
    data = pf.tsibble({"k": ["old"] * 3 + ["new"], "t": [1, 3, 4, 2], "y": [1, 1, 1, 7]}, "t", "k")
    assert data.fill_gaps(y=0, full=full).filter(k="new")["y"].to_list() == values


def test_the_hint_for_trading_days_leads_to_their_own_calendar():
    days = [day + dt.timedelta(n) for day in MONDAYS for n in range(5)]
    table = {"t": days, "y": np.arange(len(days))}
    with pytest.raises(ValueError, match=r'Hint: no row falls on a weekend.*"business day"'):
        pf.tsibble(table, "t").ACF()
    assert pf.tsibble(table, "t", interval="business day").ACF()["acf"][0] > 0.95


def test_weeks_that_a_holiday_moved_stay_weeks():
    moved = [day + dt.timedelta(n in (3, 17)) for n, day in enumerate(MONDAYS)]
    data = pf.tsibble({"t": moved, "y": range(30)}, "t", interval="week")
    assert data["t"].to_list() == MONDAYS


def test_numpy_scalars_of_mixed_types_keep_their_values():
    values = [np.int32(4), np.float32(0.5), 1.25]
    assert pf.tsibble({"t": range(3), "y": values}, "t")["y"].to_list() == [4, 0.5, 1.25]


def test_a_pandas_offset_keeps_its_instants():
    zone = dt.timezone(dt.timedelta(hours=-3, minutes=-30))
    times = pd.date_range("2024-01-01", periods=3, freq="h", tz=zone)
    assert pf.tsibble(pd.DataFrame({"t": times, "y": 1}), "t")["t"].to_list() == times.to_list()


@pytest.mark.parametrize("name", ["*", "^k$"])
def test_a_name_that_polars_takes_for_a_pattern_is_refused(name):
    with pytest.raises(ValueError, match="for a pattern"):
        pf.tsibble({name: ["a", "b"], "t": [1, 1], "y": [1, 2]}, "t", name)


def test_a_table_in_an_error_prints_on_any_console():
    with pytest.raises(ValueError, match="1") as caught:
        pf.tsibble({"t": [1, 1], "y": [1, 2]}, "t")
    assert str(caught.value).isascii()


def test_the_command_line_refuses_a_mistyped_year_until_forced(command):
    rows = {"t": [*MONTHS, dt.date(2032, 7, 1)], "y": 50}
    arguments = "forecast", "sales.csv", "--gaps", "zero", "-m", "NAIVE"
    refused = command(*arguments, sales=rows)
    assert (refused.exit_code, "2032-07-01" in refused.stderr) == (1, True)
    assert command(*arguments, "--force").exit_code == 0


def test_the_command_line_inserts_no_zeros_that_a_regression_would_drop(command):
    rows = {"t": MONTHS[:5] + MONTHS[8:], "y": 50, "price": range(len(MONTHS) - 3)}
    arguments = "sales.csv", "--value", "y", "--gaps", "zero", "-m", "TSLM(y ~ price)"
    result = command("forecast", *arguments, sales=rows)
    assert (result.exit_code, "3 periods have no row" in result.stderr) == (1, True)


def test_an_update_takes_no_quarter_for_a_month(command):
    rows = {"t": MONTHS, "y": 50}
    command("forecast", "sales.csv", "-m", "NAIVE", "--save", "fit.pyfable", sales=rows)
    result = command("update", "fit.pyfable", "new.csv", new={"t": ["2023 Q3"], "y": [150]})
    assert (result.exit_code, "interval is 1M" in result.stderr) == (1, True)


def test_a_workbook_keeps_long_keys_and_early_dates(command):
    code = 4_000_123_456_789_012_345
    times = [dt.date(1850, month, 1) for month in range(1, 7)]
    pl.DataFrame({"code": code, "t": times, "y": range(6)}).write_parquet("old.parquet")
    command("forecast", "old.parquet", "--key", "code", "-m", "NAIVE", "--h", "1", "-o", "out.xlsx")
    assert pl.read_excel("out.xlsx")["code", "t"].row(0) == (str(code), "1850-07-01")
