"""`Ts`: making, converting, slicing and combining series."""

import datetime as dt
import pickle
import pkgutil

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import pyfable as pf
from pyfable import classic
from pyfable.classic import Named, Table, Ts, as_ts, diff, lag, ts, ts_union, window

NAN = np.nan


@pytest.fixture
def y():
    return ts(np.arange(24.0), frequency=12, start=(2016, 3))


def test_no_submodule_hides_an_export():
    modules = {module.name for module in pkgutil.iter_modules(classic.__path__)}
    assert not modules & set(classic.__all__)
    assert all(callable(getattr(classic, name)) for name in classic.__all__)


@pytest.mark.parametrize(
    "data",
    [
        [1, None, 3],
        (1, NAN, 3),
        np.array([[1], [NAN], [3]]),
        np.ma.masked_equal([1, 2, 3], 2),
        pl.Series([1, None, 3]),
        pl.Series(["1", None, "3"]).cast(pl.Decimal(5, 1)),
        pl.DataFrame({"V1": [1, None, 3]}),
        pd.Series([1, None, 3], dtype="Int64", index=[7, 8, 9]),
        pd.DataFrame({"V1": [1, NAN, 3]}),
        {"V1": [1, None, 3]},
    ],
    ids=lambda data: type(data).__name__,
)
def test_takes_any_column_of_numbers(data):
    y = ts(data, frequency=4, start=(2020, 2))
    assert_array_equal(np.asarray(y), [1, NAN, 3])
    assert (y.start, y.end, y.frequency, y.names) == ((2020, 2), (2020, 4), 4, None)


@pytest.mark.parametrize(
    ("index", "start", "frequency"),
    [
        (pd.date_range("2016-03-01", periods=30, freq="MS"), (2016, 3), 12),
        (pd.date_range("2016-03-31", periods=30, freq="ME", tz="Asia/Tokyo"), (2016, 3), 12),
        (pd.period_range("2016Q2", periods=30, freq="Q"), (2016, 2), 4),
        (pd.date_range("1990-12-31", periods=30, freq="YE"), (1990, 1), 1),
        (pd.date_range("2024-01-15", periods=30, freq="W-MON"), (2024, 3), 52),
        (pd.date_range("2024-01-03", periods=30, freq="D"), (1, 3), 7),
        (pd.date_range("2024-01-03", periods=30, freq="B"), (1, 3), 5),
        (pd.date_range("2024-01-03 05:00", periods=30, freq="h"), (1, 6), 24),
        (pd.date_range("2024-03-09", periods=30, freq="h", tz="America/New_York"), (1, 1), 24),
        (
            pd.date_range("2024-11-02 12:00", periods=30, freq="h", tz="America/New_York"),
            (1, 13),
            24,
        ),
    ],
)
def test_dates_give_the_start_and_frequency(index, start, frequency):
    y = ts(pd.Series(np.arange(30), index=index))
    assert (y.start, y.frequency, y.tolist()) == (start, frequency, list(range(30)))


def test_a_missing_date_keeps_its_place():
    months = [dt.date(2020, month, 1) for month in (4, 1, 2)]
    with pytest.warns(pf.PyfableWarning, match="1 times have no row"):
        y = ts(pl.DataFrame({"month": months, "y": [4, 1, 2]}))
    assert_array_equal(y.values, [1, 2, NAN, 4])


def test_given_times_overrule_the_dates():
    dates = pd.to_datetime(["2020-01-02", "2020-01-03", "2020-01-09", "2020-02-01"])
    y = ts(pd.Series([1, 2, 3, 4], index=dates), start=2000, frequency=4)
    assert (y.start, y.tolist()) == ((2000, 1), [1, 2, 3, 4])


@pytest.mark.parametrize("frequency", [1, 2, 4, 5, 6, 7, 12, 24, 48, 52])
@pytest.mark.parametrize("cycle", [1, 2016])
def test_both_faces_convert_to_each_other(frequency, cycle):
    y = ts([3, NAN, 5, 6], start=(cycle, min(frequency, 2)), frequency=frequency)
    tidy = y.to_tsibble()
    back = as_ts(tidy)
    assert tidy.interval.period == frequency
    assert (back.start, back.frequency) == (y.start, frequency)
    assert_array_equal(back.values, y.values)


def test_keys_become_columns(y):
    both = ts_union(a=y, b=y * 2)
    back = as_ts(both.to_tsibble(), multiple=True)
    assert (back.names, back.start) == (["a", "b"], y.start)
    assert_array_equal(back.values, both.values)
    with pytest.raises(ValueError, match="2 columns"):
        classic.ets(both)


def test_slices_keep_their_times_and_own_their_values(y):
    part = y[10:-2]
    assert (part.start, part.end, y[-1], y[-3:].start) == ((2017, 1), (2017, 12), 23, (2017, 12))
    part[0] = 99
    assert y[10] == 10
    assert_array_equal(y[y > 21], [22, 23])
    assert_array_equal(y[[0, 2]], [0, 2])
    assert ts(y[12:], frequency=12).start == (1, 1)


def test_arithmetic_meets_on_shared_times(y):
    change = y - lag(y, -12)
    assert (change.start, change.tolist()) == ((2017, 3), [12] * 12)
    assert isinstance(np.sqrt(abs(-y)) ** 2 + np.arange(24), Ts)
    assert (np.mean(y), y.max(), max(y), np.median(y), sum(y)) == (11.5, 23, 23, 11.5, 276)
    assert_array_equal((ts_union(a=y, b=y) - y)["b"].values, 0)


def test_augmented_assignment_makes_a_new_series(y):
    other = y
    other += 1
    assert (y[0], other[0]) == (0, 1)


def test_other_libraries_take_a_series(y):
    assert pl.Series(y).to_list() == pd.Series(y).to_list() == y.tolist()
    assert y.to_polars()["index"][0] == dt.date(2016, 3, 1)
    assert repr(pickle.loads(pickle.dumps(y))) == repr(y)


def test_a_long_series_prints_only_its_start():
    text = repr(ts(np.arange(2e6), frequency=12))
    assert len(text) < 1e6
    assert "1,990,000 more" in text


def test_a_window_past_the_end_warns(y):
    with pytest.warns(pf.PyfableWarning, match="`end` value not changed"):
        assert window(y, start=2018, end=2030).tolist() == [22, 23]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y: ts([]), "row per observation"),
        (lambda y: ts(["1", "2"]), "must be numbers"),
        (lambda y: ts(None), "must be numbers"),
        (lambda y: ts(pl.DataFrame({"Date": ["Jan-12"], "y": [1]})), "Column 'Date'"),
        (lambda y: ts([[1, 2], [3]]), "must be numbers"),
        (lambda y: ts(y, frequency=0), "positive number"),
        (lambda y: ts(y, frequency="12"), "positive number"),
        (lambda y: ts(y, start="2016-01"), "number or a pair"),
        (lambda y: ts(y, start=5, end=2), "after `start`"),
        (lambda y: ts(y, start=1, end=1e15), "whole number from"),
        (lambda y: y + ts(y, frequency=4), "different frequencies"),
        (lambda y: y - ts(y, frequency=12), "share no times"),
        (lambda y: y * [1, 2], "cannot be combined"),
        (lambda y: window(y, 2030), "no observation"),
        (lambda y: window(y, end=1e12, extend=True), "too many"),
        (lambda y: window(y, frequency=5), "cannot be thinned"),
        (lambda y: window(y, frequency=0), "positive number"),
        (lambda y: diff(y, 12, 2), "use up 24"),
    ],
)
def test_bad_calls_name_their_cause(y, call, message):
    with pytest.raises(ValueError, match=message):
        call(y)


def test_the_caret_points_to_the_power_operator(y):
    with pytest.raises(TypeError, match=r"\*\*"):
        y ^ 2


def test_named_vectors_and_tables_are_indexed_by_name_or_position():
    named = Named({"a": 1, "b": 2})
    assert (dict(named), named[-1], np.asarray(named).tolist()) == ({"a": 1, "b": 2}, 2, [1, 2])
    assert dict(named[["b"]]) == dict(named[1:]) == {"b": 2}
    assert dict(round(named / 3, 2)) == {"a": 0.33, "b": 0.67}
    table = Table([[1, 2], [3, 4]], ["x", "y"], ["a", "b"])
    assert table[1, "a"] == table["y"]["a"] == table["a"][1] == 3
    assert table[:, ["b"]].colnames == ["b"]
    assert round(table / 3, 1)["y", "b"] == 1.3
    with pytest.raises(KeyError, match="the names are 'a', 'b'"):
        table["c"]
