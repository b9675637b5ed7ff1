"""Pivots, binding and slicing; irregular tsibbles; and verbs under other names."""

import copy
import datetime as dt
import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pyfable as pf

WIDE = pf.tsibble(
    {"t": [1, 2, 1, 2], "k": list("aabb"), "beer": [1, 2, 3, 4], "gas": [0.5, None, 1.5, 2.5]},
    "t",
    "k",
)
A10 = pf.datasets.a10()


@pytest.mark.parametrize(
    "columns", [None, ["beer", "gas"], pl.selectors.numeric(), pl.exclude("k")], ids=str
)
def test_stacked_names_become_a_key(columns):
    long = WIDE.pivot_longer(columns)
    assert (long.key, long.n_keys, long.interval) == (("k", "name"), 4, WIDE.interval)
    assert long.filter(k="a")["value"].to_list() == [1, 2, 0.5, None]


def test_spreading_undoes_stacking():
    again = WIDE.pivot_longer(names_to="what", values_to="y").pivot_wider("what", "y")
    assert again.key == ("k",)
    assert_frame_equal(again.to_polars(), WIDE.to_polars(), check_dtypes=False)


def test_spreading_fills_absent_rows_and_keeps_nulls():
    wide = WIDE.select("gas").head(3).pivot_wider("k", "gas", values_fill=0)
    assert wide.to_polars().rows() == [(1, 0.5, 1.5), (2, None, 0)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: WIDE.pivot_longer("t"), "no column 't' in the columns to choose from"),
        (lambda: WIDE.pivot_longer("beer", names_to="gas"), "two columns named 'gas'"),
        (lambda: WIDE.with_columns(note=pl.lit("x")).pivot_longer(), "'note' does not"),
        (lambda: WIDE.pivot_wider("k", "gas"), "its own values of 'beer'"),
        (lambda: WIDE.pivot_wider("beer", "gas"), "no column 'beer' in the keys"),
        (lambda: pf.bind_rows(WIDE, WIDE), "duplicates"),
        (lambda: pf.bind_rows(WIDE, {"t": [3], "k": ["a"], "beer": ["5"]}), "Int64 in one"),
        (
            lambda: pf.bind_rows(
                A10, pf.tsibble({"Month": ["2009 Q1"]}, "Month", interval="quarter")
            ),
            "1Q",
        ),
        (lambda: pf.bind_rows(A10.model(pf.NAIVE()), A10), "not Mable"),
        (
            lambda: pf.bind_rows(*(A10.head(n).model(pf.NAIVE()).forecast(h=1) for n in (5, 9))),
            "different training",
        ),
    ],
)
def test_reshaping_refuses_what_would_lose_data(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_bound_rows_are_in_order_and_keep_their_interval():
    whole = pf.bind_rows(A10.slice(100), A10.head(1), A10.slice(1, 99))
    assert_frame_equal(whole.to_polars(), A10.to_polars())
    assert whole.interval == A10.interval


def test_bound_rows_between_the_periods_give_a_finer_interval():
    odd, even = (pf.tsibble({"t": range(first, 9, 2)}, "t") for first in (1, 2))
    assert (str(odd.interval), str(pf.bind_rows(odd, even).interval)) == ("2", "1")


def test_bound_fables_are_as_if_forecast_together():
    training, models = A10.head(180), {"a": pf.SNAIVE("log(Cost)"), "b": pf.ETS("Cost")}
    together = training.model(**models).forecast(h=6)
    apart = pf.bind_rows([training.model(**{n: m}).forecast(h=6) for n, m in models.items()])
    assert_frame_equal(apart.hilo(95), together.hilo(95))
    assert_frame_equal(apart.accuracy(A10), together.accuracy(A10))


@pytest.mark.parametrize("span", [(0, 3), (5, None), (-4, 2), (-4, None), (500, 2), (3, 0)])
def test_slices_are_those_of_polars(span):
    assert_frame_equal(A10.slice(*span).to_polars(), A10.to_polars().slice(*span))


def test_rows_of_a_fable_keep_their_distributions():
    forecast = A10.model(pf.NAIVE()).forecast(h=6)
    assert_frame_equal(forecast.slice(2, 3).hilo(), forecast.hilo().slice(2, 3))
    assert_frame_equal(
        forecast.with_columns(x=1).select("Cost").tail(2).hilo(), forecast.hilo().tail(2)
    )


def test_dropping_nulls_drops_nan_too():
    data = WIDE.with_columns(gas=pl.col("gas").replace(2.5, np.nan))
    assert (len(data.drop_nulls()), len(data.drop_nulls("beer"))) == (2, 4)


@pytest.mark.parametrize(
    ("table", "verb", "ours"),
    [
        (A10, "mutate", "with_columns"),
        (A10, "unpivot", "pivot_longer"),
        (A10, "left_join", 'how="left"'),
        (A10, "describe", r"to_polars\(\).describe"),
        (A10, "autoplt", "autoplot"),
        (A10.model(pf.NAIVE()), "predict", "forecast"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_verb_under_another_name_gives_ours(table, verb, ours):
    with pytest.raises(AttributeError, match=ours):
        getattr(table, verb)
    assert len(pickle.loads(pickle.dumps(copy.copy(table)))) == len(table)


@pytest.fixture
def stock():
    days = pl.date_range(dt.date(2024, 1, 1), dt.date(2024, 6, 28), eager=True)
    days = days.filter((days.dt.weekday() <= 5) & (days.dt.day() != 15))
    close = np.random.default_rng(0).normal(size=len(days)).cumsum()
    return pf.tsibble({"date": days, "close": close}, "date", regular=False)


def test_an_irregular_tsibble_counts_rows(stock):
    numbered = pf.tsibble({"t": range(len(stock)), "close": stock["close"]}, "t")
    change, features = pf.difference("close"), [pf.feat_acf, pf.ljung_box]
    assert stock.ACF(change).to_polars().equals(numbered.ACF(change).to_polars())
    assert stock.features("close", features).equals(numbered.features("close", features))
    assert "[!]" in repr(stock)
    assert (len(stock.fill_gaps(full=True)), stock.has_gaps().item()) == (len(stock), False)
    assert len(stock.gg_tsdisplay().axes) == 3
    assert stock.autoplot().axes[0].lines[0].get_ydata().tolist() == stock["close"].to_list()


def test_an_irregular_tsibble_stays_so_until_its_index_changes(stock):
    for same in (
        stock.filter_index("2024 Feb").pivot_longer(),
        stock.with_columns(pl.col("date").dt.offset_by("7d")),
        pf.tsibble(stock.with_columns(k=1), key="k"),
        pf.bind_rows(stock.head(9), stock.slice(9)),
    ):
        assert str(same.interval) == "!"
    months = stock.index_by(month=pf.yearmonth("date")).summarise(pl.col("close").mean())
    assert (str(months.interval), str(pf.tsibble(stock, regular=True).interval)) == ("1M", "1D")


@pytest.mark.parametrize(
    "call",
    [
        lambda data: data.model(pf.NAIVE()),
        lambda data: data.cross_validate(pf.NAIVE()),
        lambda data: data.new_data(3),
        lambda data: data.to_ts(),
    ],
)
def test_what_needs_periods_refuses_an_irregular_tsibble(stock, call):
    with pytest.raises(ValueError, match="the tsibble is irregular"):
        call(stock)
