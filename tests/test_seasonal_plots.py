"""Seasonal, lag, correlation and scatter plots: the numbers in the artists."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from tests.test_plots import A10, ADELAIDE, dated, legend_of, ticks_of

COST = A10["Cost"].to_numpy()


def cycles_of(axes):
    return [path.vertices for path in axes.collections[0].get_paths()]


def spikes_of(axes):
    return [segment[1, 1] for segment in axes.collections[0].get_segments()]


def test_each_year_is_a_line_over_its_own_months():
    axes = A10.gg_season(labels="right").axes[0]
    lines = cycles_of(axes)
    assert [len(line) for line in lines] == [6, *[12] * 16, 6]
    assert_array_equal(np.concatenate(lines)[:, 1], COST)
    assert dict(zip(axes.get_xticks(), ticks_of(axes), strict=True))[lines[0][0, 0]] == "Jul"
    assert [text.get_text() for text in axes.texts] == [str(year) for year in range(1991, 2009)]


def test_a_polar_line_runs_on_into_the_next_year():
    first, second, *_ = cycles_of(A10.gg_season(polar=True).axes[0])
    assert_allclose(first[0], [np.pi, COST[0]])
    assert_array_equal(first[-1], second[0])


def test_weeks_belong_to_their_iso_year():
    figure = dated(date(2019, 12, 16), date(2021, 1, 11), "1w").gg_season()
    assert [len(line) for line in cycles_of(figure.axes[0])] == [2, 53, 2]
    assert legend_of(figure) == ["2019", "2020", "2021"]


def test_dates_line_up_across_leap_years():
    usual, leap = cycles_of(dated(date(2019, 1, 1), date(2020, 12, 31), "1d").gg_season().axes[0])
    assert_array_equal(usual[:, 0], np.delete(leap[:, 0], 59))


def test_hours_follow_the_local_clock_through_daylight_saving():
    data = dated(datetime(2021, 3, 27), datetime(2021, 3, 28, 23), "1h", time_zone="Europe/Paris")
    usual, short = cycles_of(data.gg_season().axes[0])
    assert_allclose(24 * usual[:, 0], range(24))
    assert_allclose(24 * short[:, 0], [0, 1, *range(3, 24)])


@pytest.mark.parametrize(
    ("end", "period", "label"),
    [
        (datetime(2020, 1, 4), None, "Time of day"),
        (datetime(2020, 2, 1), None, "Time of week"),
        (datetime(2020, 2, 1), 24, "Time of day"),
        (datetime(2020, 2, 1), "2 days", "Time of cycle"),
    ],
)
def test_the_cycle_suits_the_data(end, period, label):
    figure = dated(datetime(2020, 1, 1), end, "1h").gg_season(period=period)
    assert figure.axes[0].get_xlabel() == label


def test_a_seasonal_line_breaks_at_a_gap():
    data = pf.tsibble({"t": [1, 2, 4, 5, 6, 7], "y": range(6)}, "t")
    axes = data.gg_season(period=6).axes[0]
    assert [line[:, 1].tolist() for line in cycles_of(axes)] == [[0, 1], [2, 3, 4]]
    assert axes.collections[1].get_offsets().tolist() == [[0, 5]]


def test_subseries_show_each_months_values_and_mean():
    (axes,) = A10.gg_subseries().axes
    months = [COST[A10["Month"].dt.month() == month] for month in range(1, 13)]
    drawn = axes.lines[0].get_ydata()
    assert_array_equal(drawn, np.concatenate([np.append(month, np.nan) for month in months])[:-1])
    assert_allclose(spikes_of(axes), [month.mean() for month in months])
    assert ticks_of(axes)[::11] == ["Jan", "Dec"]


def test_lags_count_periods_not_rows():
    data = pf.tsibble({"t": [1, 2, 3, 5, 6], "y": [10, 20, 30, 50, None]}, "t")
    one, two, far = data.gg_lag(lags=[1, 2, 9], geom="point").axes
    assert one.collections[0].get_offsets().tolist() == [[10, 20], [20, 30]]
    assert two.collections[0].get_offsets().tolist() == [[10, 30], [30, 50]]
    assert far.get_title() == "lag 9: no pairs"


def test_a_lag_path_joins_the_same_season_in_successive_years():
    figure = dated(date(2020, 1, 1), date(2022, 10, 1), "1q").gg_lag(lags=1)
    strokes = np.array(figure.axes[0].collections[0].get_segments())
    assert_array_equal(strokes[:, 1] - strokes[:, 0], np.full((7, 2), 4))
    assert legend_of(figure) == ["Q1", "Q2", "Q3", "Q4"]


def test_a_sample_of_points_is_stated_and_correlations_use_them_all():
    x, y = np.random.default_rng(0).normal(size=(2, 20_000))
    data = pf.tsibble({"t": range(x.size), "x": x, "y": x + y}, "t")
    figure = data.gg_lag("y", lags=1, geom="point")
    assert len(figure.axes[0].collections[0].get_offsets()) == 5000
    assert "random 5,000" in figure.get_suptitle()
    figure = data.scatter_matrix()
    assert "random 5,000" in figure.get_suptitle()
    assert figure.axes[1].texts[0].get_text() == f"r = {np.corrcoef(x, x + y)[0, 1]:.2f}"


def test_a_matrix_of_series_pairs_them_by_time():
    rows = {"k": [*"aaabbb"], "t": [1, 2, 3, 2, 3, 4], "y": [1, 2, 3, 30, 20, 10]}
    _, above, below, _ = pf.tsibble(rows, "t", "k").scatter_matrix().axes
    assert_array_equal(below.lines[0].get_xydata()[1:3], [[2, 30], [3, 20]])
    assert (below.get_xlabel(), below.get_ylabel()) == ("a", "b")
    assert above.texts[0].get_text() == "r = −1.00"


def test_a_matrix_takes_a_plain_table():
    figure = pf.scatter_matrix(pl.DataFrame({"name": [*"abc"], "x": [1, 2, 4], "same": [7] * 3}))
    assert figure.axes[1].texts[0].get_text() == "no r"


def test_a_correlogram_has_each_series_own_spikes_and_bounds():
    data = ADELAIDE.filter((pl.col("Purpose") != "Holiday") | (pl.col("Quarter").dt.year() > 2008))
    table = data.ACF("Trips", lag_max=8)
    axes = table.autoplot().axes[1]
    assert_array_equal(spikes_of(axes), table.filter(Purpose="Holiday")["acf"])
    assert_allclose(axes.lines[-1].get_ydata(), 1.959964 / 6, rtol=1e-6)


def test_a_display_agrees_with_acf_and_pacf():
    change = pf.difference("Cost", 12)
    top, left, right = A10.gg_tsdisplay(change, "partial", lag_max=30).axes
    assert_allclose(top.lines[0].get_ydata()[12:], COST[12:] - COST[:-12])
    assert_allclose(spikes_of(left), A10.ACF(change, lag_max=30)["acf"])
    assert_allclose(spikes_of(right), A10.PACF(change, lag_max=30)["pacf"])


@pytest.mark.parametrize(
    ("values", "third", "remark"),
    [
        ([1, 3, 2, 5, 4, 7], "spectrum", ""),
        ([1, None, 2, 5, 4, 7], "pacf", ""),
        ([2] * 6, "spectrum", "No ACF: constant"),
    ],
)
def test_a_display_of_data_without_seasons(values, third, remark):
    _, left, right = pf.tsibble({"t": range(6), "y": values}, "t").gg_tsdisplay().axes
    assert (right.get_ylabel(), left.get_title()) == (third, remark)


@pytest.mark.parametrize(("type", "y"), [("innovation", np.log(COST)), ("response", COST)])
def test_residuals_are_drawn_on_the_scale_asked_for(type, y):
    top, _, right = A10.model(pf.NAIVE("log(Cost)")).gg_tsresiduals(type).axes
    assert_allclose(top.lines[0].get_ydata()[1:], np.diff(y))
    assert sum(bar.get_height() for bar in right.patches) == y.size - 1
