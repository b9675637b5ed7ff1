"""Time plots, forecasts and layers: what is drawn, and what is said of it."""

import io
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from pyfable.models.contract import Paths
from pyfable.plot.series import Fan, draw_fan
from pyfable.plot.style import INK, PALETTE

A10 = pf.datasets.a10()
TOURISM = pf.datasets.tourism()
ADELAIDE = TOURISM.filter(Region="Adelaide")


def legend_of(figure):
    return [text.get_text() for legend in figure.legends for text in legend.texts]


def ticks_of(axes):
    axes.get_figure(root=True).draw_without_rendering()
    return [label.get_text() for label in axes.get_xticklabels()]


def dated(start, end, every, **options):
    make = pl.datetime_range if isinstance(start, datetime) else pl.date_range
    times = make(start, end, every, eager=True, **options)
    return pf.tsibble({"t": times, "y": np.arange(times.len(), dtype=float)}, "t")


def test_each_key_has_a_panel_with_its_values():
    figure = ADELAIDE.autoplot("log(Trips)")
    assert len(figure.axes) == 4
    for axes, purpose in zip(figure.axes, ADELAIDE.key_data()["Purpose"], strict=True):
        own, (line,) = ADELAIDE.filter(Purpose=purpose), axes.lines
        assert axes.get_title() == f"Adelaide / South Australia / {purpose}"
        assert_array_equal(line.get_xdata(), own["Quarter"].to_numpy())
        assert_allclose(line.get_ydata(), np.log(own["Trips"]))
    assert (figure.get_suptitle(), figure.get_supylabel()) == ("", "log(Trips)")


def test_series_in_one_panel_look_different_and_are_named():
    figure = TOURISM.autoplot(facet=False)
    looks = {(line.get_color(), line.get_linestyle()) for line in figure.axes[0].lines}
    assert len(looks) == len(legend_of(figure)) == 12


def test_every_numeric_column_is_stacked_by_default():
    data = pf.datasets.us_change()
    assert [axes.get_ylabel() for axes in data.autoplot().axes] == data.measured_vars


def test_a_polars_expression_sees_the_series_that_are_not_drawn():
    axes = TOURISM.autoplot(pl.col("Trips") / pl.col("Trips").max(), max_series=1).axes[0]
    assert_allclose(axes.lines[0].get_ydata(), TOURISM["Trips"][:80] / TOURISM["Trips"].max())
    assert axes.get_ylabel() == "Trips (transformed)"


def test_lines_break_at_gaps_of_any_length_and_lone_points_show():
    data = pf.tsibble({"t": [1, 2, 3, 5, 10**12, 10**12 + 1], "y": [1, 2, 3, 4, 5, 6]}, "t")
    (line,) = data.autoplot().axes[0].lines
    assert_array_equal(line.get_ydata(), [1, 2, 3, np.nan, 4, np.nan, 5, 6])
    assert line.get_ydata()[line.get_markevery()].tolist() == [4]


def test_irregular_times_stay_joined():
    data = pf.tsibble({"t": [1, 8, 10, 23, 40], "y": [1, 2, 3, 4, 5]}, "t")
    assert data.autoplot().axes[0].lines[0].get_ydata().tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        (dated(date(2020, 4, 1), date(2021, 1, 1), "1q"), ["Q2\n2020", "Q3", "Q4", "Q1\n2021"]),
        (dated(date(2020, 3, 31), date(2020, 9, 30), "1q"), ["Q1\n2020", "Q2", "Q3"]),
        (dated(date(2020, 1, 31), date(2020, 3, 31), "1mo"), ["Jan\n2020", "Feb", "Mar"]),
        (dated(date(2020, 12, 27), date(2021, 1, 10), "1w"), ["W52\n2020", "W53", "W01\n2021"]),
        (dated(date(1650, 12, 31), date(1652, 12, 31), "1y"), ["1650", "1651", "1652"]),
        (dated(date(2020, 2, 28), date(2020, 3, 1), "1d"), ["28 Feb\n2020", "29 Feb", "1 Mar"]),
    ],
)
def test_ticks_name_the_periods_and_fall_on_the_observations(data, labels):
    (axes,) = data.autoplot().axes
    assert ticks_of(axes) == labels
    assert_allclose(axes.get_xticks(), axes.lines[0].get_xydata()[:, 0], rtol=0, atol=1e-6)


def test_hours_are_on_the_local_clock_and_never_run_backwards():
    start = datetime(2020, 10, 24, 22)  # the clocks go back at two
    data = dated(start, start + timedelta(hours=6), "1h", time_zone="Europe/London")
    (axes,) = data.autoplot().axes
    assert_allclose(np.diff(axes.lines[0].get_xydata()[:, 0]), 1 / 24)
    assert ticks_of(axes)[:3] == ["22:00\n24 Oct 2020", "23:00", "00:00\n25 Oct 2020"]
    assert mpl.dates.num2date(axes.get_xticks()[0]) == datetime(2020, 10, 24, 21, tzinfo=UTC)
    assert axes.get_xlabel() == "t [1h], Europe/London"


def test_ticks_follow_a_zoom():
    (axes,) = A10.autoplot().axes
    assert "2000" in ticks_of(axes)
    axes.set_xlim(date(1999, 12, 1), date(2000, 2, 1))
    assert ticks_of(axes) == ["Dec\n1999", "Jan\n2000", "Feb"]


def test_components_have_a_column_for_each_key_and_equal_scale_bars():
    parts = ADELAIDE.model(pf.STL("Trips")).components()
    figure = parts.autoplot(max_series=2)
    grid = np.reshape(figure.axes, (4, 2))
    assert "Trips = trend + season_year + remainder" in figure.get_suptitle()
    assert_array_equal(grid[1, 1].lines[0].get_ydata(), parts.filter(Purpose="Holiday")["trend"])
    assert len({axes.patches[0].get_height() for axes in grid[:, 0]}) == 1


def test_forecast_bands_are_the_intervals_of_the_panels_own_series():
    forecasts = ADELAIDE.model(a=pf.SNAIVE("log(Trips)"), b=pf.MEAN("Trips")).forecast(h=4)
    figure = forecasts.autoplot(TOURISM, level=90, history="2 years")
    assert legend_of(figure) == ["a", "b", "90%"]
    observed, *means = figure.axes[2].lines
    assert_array_equal(observed.get_ydata(), ADELAIDE.filter(Purpose="Other")["Trips"][-8:])
    for model, mean, band in zip("ab", means, figure.axes[2].collections, strict=True):
        own = forecasts.hilo(90).filter(pl.col(".model") == model, Purpose="Other")
        assert_allclose(mean.get_ydata(), own[".mean"])
        heights = np.unique(band.get_paths()[0].vertices[:, 1])
        assert_allclose(heights, np.unique(own.select("90%_lower", "90%_upper")))


def test_only_the_series_drawn_are_simulated(monkeypatch):
    forecasts = TOURISM.model(pf.NAIVE("Trips")).forecast(h=2, bootstrap=True, times=20)
    counts, original = [], Paths.paths

    def counted(self, start, stop):
        counts.append(stop - start)
        return original(self, start, stop)

    monkeypatch.setattr(Paths, "paths", counted)
    forecasts.autoplot(max_series=2)
    assert sum(counts) == 2


def test_scenarios_share_a_panel():
    ahead = pf.new_data(A10, 3)
    figure = A10.model(m=pf.MEAN()).forecast(new_data={"low": ahead, "high": ahead}).autoplot()
    assert (len(figure.axes), legend_of(figure)[:2]) == (1, ["low / m", "high / m"])


def test_a_failed_fit_is_named():
    data = pf.tsibble({"k": [*"aabb"], "t": [1, 2, 1, 2], "y": [1, 2, None, None]}, "t", "k")
    with pytest.warns(pf.PyfableWarning):
        fit = data.model(m=pf.MEAN())
    assert "No forecast for b / m" in fit.forecast(h=2).autoplot(data).get_suptitle()
    assert "every observation is missing" in fit.gg_tsresiduals().get_suptitle()


def test_fitted_values_are_drawn_for_a_mable_and_on_request_for_a_fable():
    fit = A10.model(m=pf.SNAIVE())
    for figure in fit.autoplot(), fit.forecast().autoplot(A10, fitted=True):
        assert_array_equal(figure.axes[0].lines[-1].get_ydata()[12:], A10["Cost"][:-12])


def test_sample_paths_share_a_panel_up_to_a_stated_number():
    paths = A10.model(pf.NAIVE()).generate(h=3, times=150, seed=1)
    figure = paths.autoplot()
    (axes,) = figure.axes
    assert figure.get_suptitle() == "The first 100 of 150 paths"
    assert_array_equal(np.ravel([line.get_ydata() for line in axes.lines]), paths[".sim"][:300])


def test_a_layer_finds_each_series_panel():
    figure = ADELAIDE.filter(pl.col("Purpose") > "Holiday").autoplot()
    forecasts = TOURISM.model(m=pf.MEAN("Trips")).forecast(h=2)
    assert forecasts.autolayer(level=None) is figure
    for axes, purpose in zip(figure.axes, ["Other", "Visiting"], strict=True):
        assert [line.get_color() for line in axes.lines] == [INK, PALETTE[0]]
        assert_allclose(axes.lines[1].get_ydata(), ADELAIDE.filter(Purpose=purpose)["Trips"].mean())
    assert legend_of(figure) == ["Trips", "m"]
    assert figure.axes[0].texts[0].get_text() == "Showing 2 of the layer's 304 series"


def test_forecasts_continue_the_colours_of_series_in_one_panel():
    figure = ADELAIDE.autoplot(facet=False)
    ADELAIDE.model(pf.MEAN("Trips")).forecast(h=2).autolayer(ax=figure, level=None)
    at_once = ADELAIDE.model(pf.MEAN("Trips")).forecast(h=2).autoplot(ADELAIDE, facet=False)
    for drawn in figure, at_once:
        assert [line.get_color() for line in drawn.axes[0].lines] == [*PALETTE[:4]] * 2


def test_a_layer_without_keys_goes_in_every_panel():
    figure = ADELAIDE.autoplot()
    ADELAIDE.summarise(Mean=pl.col("Trips").mean()).autolayer(colour="red", lw=3)
    assert {(a.lines[1].get_color(), a.lines[1].get_linewidth()) for a in figure.axes} == {
        ("red", 3)
    }


def test_another_series_can_join_a_single_panel():
    figure = ADELAIDE.filter(Purpose="Other").autoplot()
    ADELAIDE.filter(Purpose="Holiday").autolayer()
    assert len(figure.axes[0].lines) == 2
    assert legend_of(figure)[1].endswith("Holiday")


def test_users_axes_keep_their_labels_ticks_and_lines():
    figure, (left, right) = plt.subplots(1, 2)
    left.plot([date(2000, 1, 1)], [5], label="mine")
    left.set(ylabel="theirs", xticks=[date(2001, 1, 1)])
    assert A10.autoplot(ax=left) is figure
    assert (left.get_ylabel(), len(left.get_xticks())) == ("theirs", 1)
    assert [text.get_text() for text in left.get_legend().texts] == ["mine", "Cost"]
    assert not right.has_data()
    assert not figure.legends


def test_a_list_of_axes_gets_a_series_each_and_a_note():
    _, grid = plt.subplots(2)
    ADELAIDE.autoplot(ax=grid)
    assert [axes.get_title().split()[-1] for axes in grid] == ["Business", "Holiday"]
    assert grid[0].texts[0].get_text().startswith("The first 2 of 4 series")


PLOTS = {
    "tsibble": lambda data, y, **most: data.autoplot(y, **most),
    "one panel": lambda data, y, **most: data.autoplot(y, facet=False, **most),
    "fable": lambda data, y, **most: data.model(pf.NAIVE(y)).forecast().autoplot(data, **most),
    "mable": lambda data, y, **most: data.model(pf.NAIVE(y)).autoplot(**most),
    "dable": lambda data, y, **most: data.model(pf.STL(y)).components().autoplot(**most),
    "acf": lambda data, y, **most: data.ACF(y).autoplot(**most),
    "season": pf.gg_season,
    "polar": lambda data, y, **most: data.gg_season(y, polar=True, **most),
    "subseries": pf.gg_subseries,
    "lag": lambda data, y, **most: data.gg_lag(y, lags=1, **most),
    "display": pf.gg_tsdisplay,
    "residuals": lambda data, y, **most: data.model(pf.NAIVE(y)).gg_tsresiduals(**most),
    "matrix": pf.scatter_matrix,
}


@pytest.mark.parametrize("plot", PLOTS.values(), ids=PLOTS)
def test_every_plot_says_what_it_left_out_keeps_text_as_text_and_leaves_settings(plot):
    broken_mathematics = r"$\no{$"
    data = ADELAIDE.drop("Region", "State").filter_index(start="2014")
    data = data.with_columns(Purpose="_" + broken_mathematics + pl.col("Purpose"))
    names = {name: f"{name} {broken_mathematics}" for name in data.columns}
    plt.close(plt.figure())  # settles the backend
    before = dict(mpl.rcParams)
    figure = plot(data.rename(names), names["Trips"], max_series=2)
    pickle.loads(pickle.dumps(figure)).savefig(io.BytesIO(), format="png", dpi=20)
    assert "The first 2 of 4 series" in figure.get_suptitle()
    assert any(r"_\$\no{\$" in text.get_text() for text in figure.findobj(mpl.text.Text))
    assert dict(mpl.rcParams) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: A10.autoplot("Cots"), "did you mean 'Cost'"),
        (lambda: A10.head(0).autoplot(), "no rows"),
        (lambda: A10.autoplot(title="x"), "`title` is neither"),
        (lambda: TOURISM.autoplot(max_series=101), "the most is 100"),
        (lambda: A10.autoplot(ax="left"), "must be a matplotlib Axes"),
        (lambda: A10.autolayer(), "no open plot"),
        (lambda: pf.autoplot(A10.to_polars()), "no `autoplot` for a DataFrame"),
        (lambda: pf.gg_season(A10.to_polars()), "takes a tsibble"),
        (lambda: A10.gg_season(period=2.5), "not a whole number"),
        (lambda: A10.gg_season(polar=True, labels="left"), "no ends"),
        (lambda: pf.datasets.bj_sales().gg_subseries("Sales"), "period="),
        (lambda: A10.gg_lag(lags=range(1, 10**9)), "100 panels"),
        (lambda: A10.gg_tsdisplay(plot_type="pie"), "must be one of"),
        (lambda: pf.gg_tsresiduals(A10), "takes a mable"),
        (lambda: A10.scatter_matrix(), "two numeric columns"),
        (lambda: A10.model(pf.MEAN()).forecast().autoplot(history=3), "pass the data"),
        (lambda: ADELAIDE.model(pf.MEAN()).forecast().autoplot(TOURISM.tail()), "no rows for"),
    ],
)
def test_a_bad_call_names_its_cause_and_leaves_no_figure(call, message):
    with pytest.raises(ValueError, match=message):
        call()
    assert not plt.get_fignums()


def test_a_layer_that_cannot_fit_the_plot_is_refused():
    with pytest.raises(ValueError, match="x axis has dates"):
        pf.datasets.bj_sales().autolayer("Sales", ax=A10.autoplot())
    with pytest.raises(ValueError, match="None of these series"):
        TOURISM.filter(Region="Sydney").autolayer(ax=ADELAIDE.autoplot())


def test_a_notebook_that_has_shown_a_figure_is_not_left_to_show_it_again(monkeypatch):
    figure = A10.autoplot()
    figure._repr_mimebundle_()
    assert plt.get_fignums()
    monkeypatch.setattr(plt, "get_backend", lambda: "module://matplotlib_inline.backend_inline")
    figure._repr_mimebundle_()
    assert not plt.get_fignums()


def test_tables_need_no_matplotlib_and_plots_of_data_no_numba():
    code = """
import sys, pyfable as pf
data = pf.datasets.a10().filter_index(start="2007")
assert not {"matplotlib", "numba"} & set(sys.modules)
import matplotlib; matplotlib.use("Agg")
data.autoplot(), data.gg_season()
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_infinite_bound_runs_past_the_rest_instead_of_vanishing():
    axes = plt.figure().add_subplot()
    draw_fan(
        axes, Fan(np.arange(2), np.array([1.0, 2]), {80: (np.zeros(2), np.array([4, np.inf]))})
    )
    assert set(axes.collections[0].get_paths()[0].vertices[:, 1]) == {0, 4, 5}


def test_a_layer_may_cover_some_panels_only():
    figure = ADELAIDE.autoplot()
    ADELAIDE.filter(Purpose="Other").model(pf.MEAN()).forecast(h=2).autolayer()
    assert [len(axes.lines) for axes in figure.axes] == [1, 1, 2, 1]
