from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pyfable as pf
from tests.recipes import keyed, series

MONTHS = [date(2020, 1, 1), date(2020, 2, 1), date(2020, 3, 1)]


@pytest.mark.parametrize(
    "data",
    [
        pl.DataFrame({"t": MONTHS, "y": [1, 2, 3]}),
        pl.DataFrame({"t": MONTHS, "y": [1, 2, 3]}).lazy(),
        pa.table({"t": MONTHS, "y": [1, 2, 3]}),
        pd.DataFrame({"t": pd.to_datetime(MONTHS), "y": [1, 2, 3]}),
        pd.DataFrame({"t": pd.period_range("2020-01", periods=3, freq="M"), "y": [1, 2, 3]}),
        pd.Series([1, 2, 3], pd.DatetimeIndex(MONTHS, name="t"), name="y"),
        {"t": ["2020 Mar", "2020-01", "feb 2020"], "y": [3, 1, 2]},
    ],
    ids=["polars", "lazy", "arrow", "pandas", "periods", "pandas index", "text"],
)
def test_sources(data):
    table = pf.tsibble(data, index="t")
    assert str(table.interval) == "1M"
    assert table["t"].dt.date().to_list() == MONTHS
    assert table["y"].to_list() == [1, 2, 3]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["a", "b"])])
def test_rows_are_put_in_key_and_time_order(dtype):
    frame = pl.DataFrame(
        {"k": ["b", None, "a", "b", "a", None], "t": [2, 2, 2, 1, 1, 1], "y": range(6)}
    )
    data = pf.tsibble(frame.cast({"k": dtype}), "t", "k")
    assert data["y"].to_list() == [4, 2, 3, 0, 5, 1]
    assert data.key_data()["k"].to_list() == ["a", "b", None]


def test_a_key_that_returns_later_is_one_series():
    data = pf.tsibble({"k": list("aaabbbaaa"), "t": [1, 2, 3, 1, 2, 3, 4, 5, 6]}, "t", "k")
    assert np.diff(data.offsets).tolist() == [6, 3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pf.tsibble({"Month": [1], "y": [1]}, "month"), "did you mean 'Month'"),
        (lambda: pf.tsibble({"t": [1, None], "y": [5, 77]}, "t"), r"(?s)null in 1 of 2 rows.*77"),
        (lambda: pf.tsibble({"t": [1.0, float("nan")]}, "t"), "null in 1 of 2 rows"),
        (lambda: pf.tsibble({"t": [0.5, 1.0]}, "t"), "whole numbers"),
        (lambda: pf.tsibble({"t": ["01/02/2020"]}, "t"), "Cannot read '01/02/2020'"),
        (lambda: pf.tsibble({"t": [1]}, "t", "t"), "different columns"),
        (lambda: pf.tsibble({"t": [1], "u": [2]}), "index="),
        (lambda: pf.tsibble([1, 2, 3], "t"), "from list"),
        (lambda: pf.tsibble({"t": MONTHS}, "t", interval="quarter"), "whole number of intervals"),
        (lambda: pf.tsibble({"t": MONTHS}, "t", interval="business day"), "weekend"),
        (lambda: pf.tsibble({"t": MONTHS}, "t", interval="fortnight"), "not a length of time"),
        (lambda: pf.tsibble({"t": [1, 10**12]}, "t", interval=1).fill_gaps(), "the limit is"),
        (lambda: series([1, 2]).filter_index(start="2020 Jan"), "whole numbers"),
        (lambda: series([1, 2], "1mo").filter_index(start="2002", end="2001"), "after the end"),
        (lambda: keyed({"a": [1], "b": [2]}).drop("k"), "duplicates"),
        (lambda: series([1, 2]).with_columns(t=1), "duplicates"),
        (lambda: series([1, 2]).summarise(pl.col("y")), "several values"),
    ],
)
def test_bad_calls_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("bounds", "count"),
    [
        ({"end": "2001"}, 12),
        ({"end": 2001}, 12),
        ({"end": "2001 Q2"}, 6),
        ({"start": "2002 Dec"}, 1),
        ({"start": "2001-02", "end": "2001-03"}, 2),
        ({"end": pf.yearmonth("2001 Mar")}, 3),
        ({"periods": "2002 Q1"}, 3),
    ],
)
@pytest.mark.parametrize("ends", [False, True])
def test_filter_index_takes_whole_periods(bounds, count, ends):
    data = series(range(24), "1mo")
    data = data.with_columns(pl.col("t").dt.month_end()) if ends else data
    assert len(data.filter_index(**bounds)) == count


def test_filter_index_reads_the_local_clock():
    hours = pl.datetime_range(
        datetime(2024, 3, 9), datetime(2024, 3, 12), "1h", time_zone="America/New_York", eager=True
    )
    assert len(pf.tsibble({"t": hours}, "t").filter_index("2024-03-10")) == 23


def test_a_filter_keeps_the_interval_so_its_gaps_show():
    data = series(range(6), "1mo").filter(pl.col("y") % 2 == 0)
    assert data.count_gaps()[".n"].to_list() == [1, 1]
    assert str(pf.tsibble(data).interval) == "2M"


def test_verbs_keep_key_and_index():
    data = keyed({"a": [1, 2], "b": [3, 5]})
    assert data.select(z=pl.col("y") * 2).columns == ["k", "t", "z"]
    renamed = data.rename({"k": "store", "t": "day"})
    assert (renamed.index, renamed.key) == ("day", ("store",))
    joined = data.join(pl.DataFrame({"k": ["b"], "price": [9]}))
    assert joined["price"].to_list() == [None, None, 9, 9]
    assert data.group_by_key().with_columns(pl.col("y").cum_sum())["y"].to_list() == [1, 3, 3, 8]
    assert data.group_by_key().filter(pl.col("y") == pl.col("y").max())["y"].to_list() == [2, 5]
    assert data.filter(k="b").n_keys == 1
    assert data.filter(k="nowhere").n_keys == 0


def test_index_by_gives_a_coarser_interval():
    data = keyed({"a": range(12), "b": range(12)}, "1mo")
    quarters = data.group_by_key().index_by(q=pf.yearquarter("t")).summarise(pl.col("y").sum())
    assert (str(quarters.interval), quarters.key) == ("1Q", ("k",))
    assert quarters["y"].to_list() == [3, 12, 21, 30] * 2


def test_differences_count_periods_and_do_not_wrap():
    data = pf.tsibble({"t": [1, 2, 4, 5], "y": pl.Series([9, 4, 2, 1], dtype=pl.UInt8)}, "t")
    assert data.with_columns(pf.difference("y"))["y"].to_list() == [None, -5, None, -1]
    assert data.with_columns(pf.difference("y", 2))["y"].to_list() == [None, None, -2, None]
    assert data.to_polars().select(pf.difference("y"))["y"].to_list() == [None, -5, -2, -1]


def test_in_place_changes_outside_do_not_reach_a_tsibble():
    frame = pl.DataFrame({"t": [1, 2], "y": [1, 2]})
    data = pf.tsibble(frame, "t")
    frame.drop_in_place("y")
    data.to_polars().drop_in_place("y")
    assert data.columns == ["t", "y"]


def test_users_text_stays_text():
    data = pf.tsibble({"t": [1], "<b>": ["<script>\x1b[31m"]}, "t", "<b>")
    assert "<script>" not in data._repr_html_()
    assert "<b>" not in data._repr_html_()
    assert "\x1b" not in repr(data)


def test_wide_and_long_tables_print_briefly():
    text = repr(pf.tsibble({"t": range(50), **{f"column{i}": range(50) for i in range(40)}}, "t"))
    assert "40 more rows" in text
    assert "more columns" in text


def test_an_unnamed_pandas_index_of_dates_is_the_index():
    data = pf.tsibble(pd.Series([1, 2], pd.period_range("2020Q1", periods=2, freq="Q")))
    assert (str(data.interval), data.measured_vars) == ("1Q", ["value"])


def test_business_days_outlive_the_verbs():
    data = pf.tsibble({"t": [date(2024, 1, 5), date(2024, 1, 8)]}, "t", interval="business day")
    assert str(pf.tsibble(data.with_columns(pl.col("t").dt.offset_by("1w"))).interval) == "1B"
