"""What a plot shows when asked: expressions, panels by key, medians and scenarios."""

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable import classic
from tests.recipes import keyed, level_series, series
from tests.test_plots import A10, TOURISM, legend_of, ticks_of

CITIES = TOURISM.filter(pl.col("Region").is_in(["Adelaide", "Sydney"]))


def drawn(figure):
    return [line.get_ydata() for axes in figure.axes for line in axes.lines]


def test_r_expressions_stay_within_their_series():
    data = keyed({"a": [1, 4, 9, 16], "b": [25, 36, 49, 64]}, "1q")
    nan = np.nan
    assert_allclose(drawn(data.autoplot("difference(box_cox(y, 0.5))")), [[nan, 2, 2, 2]] * 2)
    assert_allclose(drawn(data.autoplot("difference(y, differences = 2)")), [[nan, nan, 2, 2]] * 2)
    assert_allclose(drawn(data.autoplot("lag(y, 3)", max_series=1)), [[nan, nan, nan, 1]])
    power = A10.features("Cost", pf.guerrero).item()
    (chosen,) = drawn(A10.autoplot("box_cox(Cost, guerrero(Cost, .period = 12))"))
    assert_allclose(chosen, (A10["Cost"] ** power - 1) / power)


@pytest.mark.parametrize(
    ("y", "message"), [("difference(Cost, 0)", "`lag`"), ("lag(n = 1) + Cost", "needs a column")]
)
def test_bad_expressions_name_the_cause(y, message):
    with pytest.raises(ValueError, match=message):
        A10.autoplot(y)


def test_a_panel_for_each_value_of_a_key():
    figure = CITIES.autoplot(facet="Purpose")
    assert len(figure.axes) == 4
    assert legend_of(figure) == ["Adelaide / South Australia", "Sydney / New South Wales"]
    holidays = CITIES.filter(Purpose="Holiday")
    assert figure.axes[1].get_title() == "Holiday"
    assert_allclose(drawn(figure)[2:4], holidays["Trips"].to_numpy().reshape(2, -1))
    holidays.model(pf.MEAN()).forecast(h=2).autolayer(level=None)
    assert [len(axes.lines) for axes in figure.axes] == [2, 4, 2, 2]
    with pytest.raises(ValueError, match="the names of keys"):
        CITIES.autoplot(facet="Trips")


def test_a_panel_for_each_model():
    forecast = A10.model(mean=pf.MEAN(), naive=pf.NAIVE()).forecast(h=3)
    past, mean, again, naive = drawn(forecast.autoplot(A10, facet=".model"))
    assert_allclose([past, again], [A10["Cost"]] * 2)
    assert_allclose([*mean, *naive], forecast[".mean"])


def test_the_median_beside_the_mean():
    forecast = A10.model(walk=pf.NAIVE("log(Cost)")).forecast(h=3)
    figure = forecast.autoplot(level=None, point_forecast=["mean", "median"])
    assert_allclose(drawn(figure), [forecast[".mean"], [A10["Cost"][-1]] * 3])
    assert legend_of(figure) == ["walk", "median"]
    assert_allclose(drawn(forecast.autoplot(point_forecast="median")), A10["Cost"][-1])
    with pytest.raises(ValueError, match="`point_forecast` must be one of"):
        forecast.autoplot(point_forecast="mode")


def test_a_layer_takes_the_plots_column():
    us = pf.datasets.us_change()
    us.head(10).autoplot("Savings")
    assert_allclose(drawn(us.tail(5).autolayer())[1], us["Savings"].tail(5))


def test_scenarios_under_another_name_share_a_panel():
    us = pf.datasets.us_change()
    up, down = (pf.new_data(us, 2).with_columns(Income=change) for change in (1, -1))
    fit = us.model(lm=pf.TSLM("Consumption ~ Income"))
    forecast = fit.forecast(pf.scenarios(up=up, down=down, names_to="Case"))
    assert forecast["Case"].to_list() == ["up", "up", "down", "down"]
    assert len(forecast.autoplot(us).axes) == 1


@pytest.mark.parametrize(("match_r", "count"), [(False, 20), (True, 30)])
def test_white_noise_bounds_count_the_observations_used(match_r, count):
    data = series([*[None] * 10, *level_series()[:20]])
    with pf.options(match_r=match_r):
        panels = data.ACF().autoplot().axes[0], data.gg_tsdisplay().axes[1]
    for axes in panels:
        heights = [line.get_ydata()[0] for line in axes.lines]
        assert np.isclose(heights, 1.959964 / np.sqrt(count)).any()


def test_a_classic_series_has_ticks_at_whole_years():
    classic.plot(classic.as_ts(A10))
    assert all(tick.isdigit() for tick in ticks_of(plt.gca()))


def test_titles_leave_out_keys_that_every_panel_sums_over():
    levels = CITIES.aggregate_key("State * Purpose", pl.col("Trips").sum())
    figure = levels.filter(pf.is_aggregated("State")).autoplot(max_series=2)
    assert [axes.get_title() for axes in figure.axes] == ["<aggregated>", "Business"]
