"""Transaction logs become series, and an incomplete last period never passes for a whole one."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

import pyfable as pf
from pyfable.cli import main

pytestmark = pytest.mark.filterwarnings("error::pyfable.core.errors.PyfableWarning")


def shop(start, end, closed=lambda day: False, per_day=30):
    """Sales of two items, from 09:00 to 18:00 on each open day."""
    rng = np.random.default_rng(0)
    days = [d for d in pl.date_range(start, end, eager=True) if not closed(d)]
    opening = np.repeat(np.array(days, "M8[us]"), per_day)
    times = opening + rng.integers(9 * 3600, 18 * 3600, opening.size).astype("m8[s]")
    items, units = rng.choice(["a", "b"], times.size), rng.integers(1, 5, times.size)
    return pl.DataFrame({"t": times, "k": items, "y": units}).sort("t")


def totals(log, every="month", **options):
    return pf.tsibble(log, "t", "k", duplicates="sum", every=every, **options)


def dated(*rows):
    return pl.DataFrame(rows, ["t", "k", "y"], orient="row")


def weekend(day):
    return day.weekday() > 4


def new_year(day):
    return (day.month, day.day) in ((12, 31), (1, 1))


def test_a_file_gives_the_totals_of_a_group_by(tmp_path):
    log = shop(date(2022, 1, 1), date(2022, 6, 30))
    log.with_columns(note=pl.lit("paid")).reverse().write_csv(tmp_path / "log.csv")
    data = pf.read_tsibble(tmp_path / "log.csv", "t", "k", duplicates="sum", every="month")
    expected = log.group_by(pl.col("t").dt.date().dt.month_start(), "k").sum().sort("k", "t")
    assert_frame_equal(data.to_polars(), expected)
    assert (str(data.interval), data.incomplete_period) == ("1M", None)


@pytest.mark.parametrize(
    ("end", "closed", "every"),
    [
        (date(2023, 4, 28), weekend, "month"),
        (date(2023, 4, 28), weekend, "week"),
        (date(2023, 4, 28), weekend, "business day"),
        (date(2023, 4, 26), weekend, "day"),
        (date(2023, 4, 26), weekend, "hour"),
        (date(2022, 12, 30), new_year, "year"),
        (date(2023, 3, 28), lambda day: day.day > 28, "quarter"),
    ],
)
def test_a_period_that_ends_on_its_last_trading_day_is_kept(end, closed, every):
    log = shop(date(2021, 1, 4), end, closed)
    for times in (pl.col("t"), pl.col("t").dt.date())[: 1 + (every != "hour")]:
        assert totals(log.with_columns(times), every)["y"].sum() == log["y"].sum()


@pytest.mark.parametrize(
    ("cut", "every", "label", "start"),
    [
        (datetime(2023, 4, 11), "month", "2023 Apr", datetime(2023, 4, 1)),
        (datetime(2023, 4, 28), "month", "2023 Apr", datetime(2023, 4, 1)),
        (datetime(2023, 4, 28, 11), "month", "2023 Apr", datetime(2023, 4, 1)),
        (datetime(2023, 4, 28), "week", "2023 W17", datetime(2023, 4, 24)),
        (datetime(2023, 4, 28, 13), "day", "2023-04-28", datetime(2023, 4, 28)),
        (
            datetime(2023, 4, 28, 12, 30),
            "2 hours",
            "2023-04-28 12:00:00",
            datetime(2023, 4, 28, 12),
        ),
    ],
)
def test_an_incomplete_last_period_is_left_out(cut, every, label, start):
    log = shop(date(2022, 8, 1), date(2023, 4, 30), weekend, 60).filter(pl.col("t") < cut)
    with pytest.warns(pf.PyfableWarning, match=f"{label}, is incomplete"):
        data = totals(log, every)
    assert data.incomplete_period == label
    assert data["y"].sum() == log.filter(pl.col("t") < start)["y"].sum()


def test_rows_dated_by_their_month_cover_it():
    months = [(date(2023, month, 1), "a", 1) for month in range(1, 7)] * 2
    assert totals(dated(*months))["y"].to_list() == [2] * 6
    assert totals(dated(*months), "quarter")["y"].to_list() == [6, 6]
    with pytest.warns(pf.PyfableWarning, match="2023 Q2, is incomplete"):
        assert totals(dated(*months[:5]), "quarter")["y"].to_list() == [3]


def test_idle_periods_are_zeros_from_a_series_first_sale_and_unknown_amounts_stay_unknown():
    log = dated(
        (date(2023, 1, 5), "old", 1),
        (date(2023, 3, 9), "old", 2),
        (date(2023, 3, 9), "old", None),
        (date(2023, 4, 2), None, 3),
        (date(2023, 5, 31), None, 4),
    )
    assert totals(log)["y"].to_list() == [1, 0, None, 0, 0, 3, 4]
    assert pf.tsibble(log, "t", "k", duplicates="sum")["y"].to_list() == [1, None, 3, 4]


def test_a_month_lost_from_a_busy_log_is_a_gap():
    log = shop(date(2022, 1, 1), date(2022, 12, 31), lambda day: day.month == 5)
    with pytest.warns(pf.PyfableWarning, match="no rows at all between 2022 Apr and 2022 Jun"):
        assert totals(log).count_gaps()[".n"].to_list() == [1, 1]


def test_a_mistyped_year_invents_no_zeros():
    log = shop(date(2022, 1, 1), date(2022, 12, 10))
    log = pl.concat([log, dated((datetime(2202, 3, 4), "a", 1))])
    with pytest.warns(pf.PyfableWarning, match="mistyped"):
        data = totals(log)
    with pytest.raises(ValueError, match=r"2202-03-01.*far from"):
        data.model(pf.NAIVE("y"))


def test_a_log_that_starts_late_says_so():
    with pytest.warns(pf.PyfableWarning, match="totals of 2022 Jan are partial"):
        assert len(totals(shop(date(2022, 1, 20), date(2022, 3, 31)))) == 6


def test_periods_are_those_of_the_time_zone():
    times = [datetime(2023, 1, 1, 12), datetime(2023, 1, 31, 23, 30), datetime(2023, 2, 28, 22, 59)]
    log = dated(*((time.replace(tzinfo=UTC), "a", 10**n) for n, time in enumerate(times)))
    assert totals(log, time_zone="Europe/Berlin")["y"].to_list() == [1, 110]
    assert totals(log)["y"].to_list() == [11, 100]


def test_the_order_of_a_log_settles_its_repeated_hour():
    minutes = [100, 130, 170, 125, 140, 175, 239]
    log = dated(*((datetime(2023, 10, 29) + timedelta(minutes=m), "a", 1) for m in minutes))
    for rows in (log, log.reverse()):
        assert totals(rows, "hour", time_zone="Europe/Berlin")["y"].to_list() == [1, 2, 3, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, 'duplicates="sum"'),
        ({"every": "month"}, 'duplicates="sum"'),
        ({"duplicates": "mean"}, "must be one of"),
        ({"duplicates": "sum", "every": "fortnight"}, "not a length of time"),
        ({"duplicates": "sum", "every": "1.5 days"}, "whole number"),
        ({"duplicates": "sum", "every": "hour"}, "needs times of day"),
        ({"duplicates": "sum", "every": "month"}, "its only period, 2023 Jan"),
        ({"every": "month", "interval": "day"}, "not both"),
    ],
)
def test_bad_calls(options, message):
    log = dated(*[(date(2023, 1, day), "a", 1) for day in (2, 3, 3)])
    with pytest.raises(ValueError, match=message):
        pf.tsibble(log, "t", "k", **options)


def test_index_by_warns_of_an_incomplete_last_period_only():
    def by(data, time):
        return data.index_by(period=time).summarise(pl.col("y").sum())

    days = totals(shop(date(2023, 1, 2), date(2023, 4, 28), weekend), "business day")
    months = by(days, pf.yearmonth("t")).rename({"period": "t"})
    by(days.filter_index(end="2023-04-11"), pl.col("t").dt.weekday())
    counts = pf.tsibble({"t": range(8), "y": [1] * 8}, "t")
    by(counts, pl.col("t") // 4)
    for data, time, last in (
        (days.filter_index(end="2023-04-27"), pf.yearmonth("t"), "2023 Apr"),
        (months, pf.yearquarter("t"), "2023 Q2"),
        (counts, pl.col("t") // 3, "2"),
    ):
        with pytest.warns(pf.PyfableWarning, match=f"last period, {last}, is incomplete"):
            assert by(data, time)["y"].sum() == data["y"].sum()


def test_the_monthly_commands_take_a_log(tmp_path, monkeypatch):
    def run(*arguments, code=0):
        result = CliRunner().invoke(main, [*arguments, "--duplicates", "sum", "--h", "1"])
        assert result.exit_code == code, result.output
        return result

    monkeypatch.chdir(tmp_path)
    log = shop(date(2022, 1, 1), date(2022, 7, 31)).with_columns(price=2.5)
    log.filter(pl.col("t") < date(2022, 7, 10)).write_csv("log.csv")
    table = ("forecast", "log.csv", "--key", "k", "--value", "y", "--every", "month")
    first = run(*table, "-m", "NAIVE", "--save", "fit.pyfable", "--time-zone", "Europe/Berlin")
    assert "Left out 2022 Jul, which is incomplete" in first.stderr
    assert set(pl.read_csv(first.stdout_bytes)["t"]) == {"2022-07-01"}

    july = log.filter(pl.col("t") > date(2022, 7, 1), k="a")
    july.write_csv("july.csv")
    second = pl.read_csv(run("update", "fit.pyfable", "july.csv").stdout_bytes)
    assert second.select("t", ".mean").rows() == [("2022-08-01", n) for n in (july["y"].sum(), 0)]
    assert "add up 'price'" in run(*table, "-m", "TSLM(y ~ price)", code=1).stderr
