"""Inputs that break forecasting libraries, for the frame, ETS and the simple models."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from tests.recipes import (
    bounds,
    keyed,
    label,
    level_series,
    noise,
    quarterly_series,
    refusal,
    replaced,
    series,
    wave,
)

NULL = np.nan


def next_times(data, h):
    assert not data.has_gaps()[".gaps"].any()
    return data.model(pf.NAIVE()).forecast(h=h)[data.index]


@pytest.mark.parametrize("value", [7, 0, 0.1, -2.3, 1e-30])
def test_a_constant_series_has_intervals_of_no_width(value):
    data = series([value] * 24, "1mo")
    assert label(data, pf.ETS()) == "ETS(A,N,N)"
    assert_allclose(bounds(data, pf.ETS(), 6), value, rtol=1e-14)


def test_a_straight_line_goes_on():
    data = series(10 + 3 * np.arange(1, 21))
    assert label(data, pf.ETS()) == "ETS(A,A,N)"
    assert_allclose(bounds(data, pf.ETS(), 4), [[73, 76, 79, 82]] * 3, rtol=1e-10)


def test_an_exact_cycle_repeats():
    mean, *_ = bounds(series([10, 20, 40, 30] * 6, "1q"), pf.ETS(), 8)
    assert_allclose(mean, [10, 20, 40, 30] * 2, rtol=1e-10)


@pytest.mark.parametrize("n", range(1, 7))
def test_very_short_series(n):
    data = series([12, 15, 11, 14, 13, 16][:n])
    if n < 4:
        assert "too few" in refusal(data, pf.ETS())
    else:
        assert 11 <= bounds(data, pf.ETS(), 1)[0][0] <= 16


def test_a_null_does_not_cost_the_season():
    data = series(replaced(wave(12, 60), 31, NULL), "1mo")
    assert not label(data, pf.ETS()).endswith("N)")
    assert bounds(data, pf.ETS(), 12)[0][-1] == pytest.approx(200, abs=4)


def test_an_early_null_brings_no_trend():
    data = series(replaced(level_series(), 3, NULL))
    assert ",N," in label(data, pf.ETS())
    assert_allclose(bounds(data, pf.ETS(), 3)[0], 50.3, atol=0.2)


def test_nulls_do_not_count_as_observations():
    sparse = np.column_stack([[NULL] * 30, [NULL] * 30, level_series()]).ravel()
    data = series([*level_series(), *sparse])
    mean, _, upper = bounds(data, pf.ETS(error="A", trend="N", season="N"), 1)
    assert (upper - mean)[0] == pytest.approx(5.7, abs=0.1)


def test_the_horizon_counts_from_the_last_observation():
    forecast = series([4, 6, 5, 8, NULL, NULL]).model(pf.NAIVE()).forecast(h=2)
    assert forecast[".mean"].to_list() == [8, 8]
    assert_allclose(forecast.distribution.variance(), [14, 14 * 4 / 3])


@pytest.mark.parametrize("season", ["A", "M"])
def test_ets_counts_from_the_last_observation_too(season):
    model = pf.ETS(error="M", trend="A", season=season)
    padded = series([NULL] * 4 + [*quarterly_series(), NULL, NULL, NULL], "1q")
    complete = bounds(series(quarterly_series(), "1q"), model, 7)
    assert_array_equal(bounds(padded, model, 4), np.array(complete)[:, 3:])


@pytest.mark.parametrize("scale", [1e-8, 1e15, 1e-100, 1e100])
def test_units_do_not_matter(scale):
    expected = np.array(bounds(series(quarterly_series(), "1q"), pf.ETS(), 8))
    scaled = np.array(bounds(series(quarterly_series() * scale, "1q"), pf.ETS(), 8))
    assert_allclose(scaled / scale, expected, rtol=0.02)


@pytest.mark.parametrize("scale", [1e-8, 1e15, 37.3])
def test_converged_estimates_do_not_depend_on_units(scale):
    model = pf.ETS(optimizer="converged")
    expected = np.array(bounds(series(quarterly_series(), "1q"), model, 8))
    scaled = np.array(bounds(series(quarterly_series() * scale, "1q"), model, 8))
    assert_allclose(scaled / scale, expected, rtol=1e-4)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_units_that_cannot_be_squared_are_refused(scale):
    assert "rescale" in refusal(series(quarterly_series() * scale, "1q"), pf.ETS())


def test_a_wild_outlier_brings_a_warning():
    fit = series(replaced(quarterly_series(), 14, 1e9), "1q").model(pf.ETS())
    with pytest.warns(pf.PyfableWarning, match="outliers"):
        fit.forecast(h=8)


def test_values_near_zero():
    values = [5, 4, 6, 1e-6, 5, 1e-7, 4, 6, 1e-6, 5, 4, 1e-8]
    values += [6, 5, 1e-6, 4, 5, 6, 1e-7, 5, 4, 6, 5, 1e-6]
    mean, *_ = bounds(series(values, "1q"), pf.ETS(), 8)
    assert np.all((mean > 3) & (mean < 4))


def test_a_multiplicative_model_on_erratic_data():
    values = [40, 310, 280, 220, 35, 9, 70, 44, 12, 120, 18, 0.5]
    values += [150, 60, 105, 190, 8, 31, 66, 25, 80, 2, 95, 6]
    mean, *_ = bounds(series(values, "1mo"), pf.ETS(error="M", trend="A", season="M"), 12)
    assert np.all((mean > 0) & (mean < 620))


def test_multiplicative_errors_need_positive_data():
    data = series([3, 0, 4, 5, 0, 2, 6, 0, 3, 4, 0, 5, 2, -1, 4, 3])
    assert "positive" in refusal(data, pf.ETS(error="M", trend="N", season="N"))


@pytest.mark.parametrize("model", [pf.ETS, pf.NAIVE, pf.MEAN])
def test_infinite_values_and_the_log_of_zero_are_refused(model):
    assert "infinite" in refusal(series(replaced(level_series(), 15, np.inf)), model("y"))
    assert "log" in refusal(series(replaced(level_series(), 15, 0)), model("log(y)"))


def test_the_mean_of_a_log_forecast_is_bias_adjusted():
    table = series([1, 8, 2, 20, 3, 30, 5]).model(pf.NAIVE("log(y)")).forecast(h=1).quantile(0.5)
    assert table["50%"][0] == pytest.approx(5)
    assert table[".mean"][0] == pytest.approx(14.858, abs=5e-4)


def test_a_bound_beyond_the_box_cox_ceiling_is_infinite():
    forecast = series([2, 9, 3, 20, 4, 30, 25]).model(pf.NAIVE("box_cox(y, -0.8)")).forecast(h=1)
    assert forecast.quantile(0.5)["50%"][0] == pytest.approx(25)
    with pytest.warns(pf.PyfableWarning, match="infinite"):
        table = forecast.hilo(95)
    assert table["95%_lower"][0] == pytest.approx(1.838, abs=5e-4)
    assert table["95%_upper"][0] == np.inf


def test_a_named_model_is_never_swapped_for_another():
    assert "too few" in refusal(
        series(wave(12, 12), "1mo"), pf.ETS(error="A", trend="N", season="A")
    )


def test_a_period_of_52():
    model = pf.ETS(error="A", trend="N", season="A", period=52)
    values = 100 + 30 * np.sin(2 * np.pi * np.arange(1, 157) / 52) + noise(156)
    assert bounds(series(values, "1w"), model, 13)[0][-1] == pytest.approx(130, abs=6)


def test_gamma_acts_after_a_whole_period():
    model = pf.ETS(error="A", trend="N", season="A", alpha=0.2, gamma=0.6)
    fit = series(quarterly_series(), "1q").model(model)
    variance = fit.forecast(h=6).distribution.variance()
    assert_allclose(variance / variance[0], [1, 1.04, 1.08, 1.12, 1.76, 1.80])
    with pf.options(match_r=True):
        fit = fit.data.model(model)
        assert fit.forecast(h=6).distribution.variance()[3] / variance[0] == pytest.approx(1.72)


def test_damping_starts_at_the_first_step():
    values = (100 + 6 * np.arange(1, 33)) * np.tile([1.2, 0.9, 0.75, 1.15], 8) + noise(32)
    model = pf.ETS(error="M", trend="Ad", season="M", phi=0.8)
    fit = series(values, "1q").model(model)
    states = fit.components().to_polars()
    trend = states["level"][-1] + np.cumsum(0.8 ** np.arange(1, 9)) * states["slope"][-1]
    error_free = trend * np.tile(states["season"][-4:], 2)
    assert_allclose(fit.forecast(h=8)[".mean"], error_free, rtol=1e-3)
    with pf.options(match_r=True):
        fit = fit.data.model(model)
        assert np.all(fit.forecast(h=8)[".mean"].to_numpy() / error_free > 1.003)


def test_month_ends():
    ends = pl.date_range(date(2023, 9, 1), date(2024, 2, 1), "1mo", eager=True).dt.month_end()
    data = pf.tsibble({"t": ends, "y": range(6)}, index="t")
    assert next_times(data, 3).to_list() == [
        date(2024, 3, 31),
        date(2024, 4, 30),
        date(2024, 5, 31),
    ]


def test_week_53():
    mondays = pl.date_range(date(2020, 11, 30), date(2020, 12, 21), "1w", eager=True)
    data = pf.tsibble({"t": mondays, "y": range(4)}, index="t")
    assert data.interval.labels(next_times(data, 2)).to_list() == ["2020 W53", "2021 W01"]
    with pytest.raises(ValueError, match="no week W53 in the year 2021"):
        pf.yearweek("2021 W53")


def test_midnights_across_daylight_saving():
    zone = ZoneInfo("America/New_York")
    midnights = [datetime(2024, 3, day, tzinfo=zone) for day in range(7, 13)]
    following = next_times(pf.tsibble({"t": midnights, "y": range(6)}, index="t"), 1)
    assert following.dtype.time_zone == "America/New_York"
    assert following[0] == datetime(2024, 3, 13, tzinfo=zone)


def test_business_days():
    days = pl.date_range(date(2024, 1, 1), date(2024, 1, 19), eager=True)
    frame = {"t": days.filter(days.dt.weekday() <= 5), "y": range(15)}
    data = pf.tsibble(frame, index="t", interval="business day")
    assert next_times(data, 2).to_list() == [date(2024, 1, 22), date(2024, 1, 23)]
    with pytest.raises(ValueError, match='interval="business day"'):
        pf.tsibble(frame, index="t").model(pf.NAIVE())


def test_a_duplicate_is_shown():
    with pytest.raises(ValueError, match=r"(?s)duplicates.*222.*333") as error:
        pf.tsibble({"t": [1, 2, 2, 3], "y": [111, 222, 333, 444]}, index="t")
    assert "444" not in str(error.value)


def test_a_gap_is_named_and_can_be_filled():
    data = pf.tsibble({"t": [1, 2, 3, 6, 7], "y": [1, 2, 3, 6, 7]}, index="t")
    with pytest.raises(ValueError, match="missing 4 to 5"):
        data.model(pf.RW(drift=True))
    assert data.fill_gaps().model(pf.RW(drift=True)).forecast(h=1)[".mean"][0] == 8


def test_a_null_key_is_a_key():
    forecast = keyed({None: [7, 8, 9], "a": [1, 2, 3]}).model(pf.NAIVE()).forecast(h=1)
    assert forecast.to_polars().select("k", ".mean").rows() == [("a", 3), (None, 9)]


def test_new_data_is_a_distance_in_time():
    fit = series([10, 20, 30, 40, 50]).model(pf.RW(drift=True))
    assert fit.forecast(new_data=pl.DataFrame({"t": [9, 10]}))[".mean"].to_list() == [90, 100]


def test_bad_series_do_not_stop_a_good_one():
    data = keyed({"a": level_series(), "b": [1, 2], "c": [NULL] * 9})
    with pytest.warns(pf.PyfableWarning, match='k="b"'):
        fit = data.model(pf.ETS())
    assert fit.failures()["k"].to_list() == ["b", "c"]
    assert fit.forecast(h=1)[".mean"].to_list() == [pytest.approx(50.29, abs=5e-3), None, None]


def test_pooled_errors_are_scaled_series_by_series():
    data = keyed({"a": [1, 2, 3, 4, 5, 6], "b": [100, 110, 120, 130, 160, 190]})
    forecast = data.filter_index(end=4).model(pf.NAIVE()).forecast(h=2)
    assert forecast.accuracy(data, by=".model")["MASE"].item() == pytest.approx(3)


def test_a_missing_actual_is_left_out():
    data = series([10, 12, 11, 13, 14, NULL, 16, 18])
    accuracy = data.filter_index(end=5).model(pf.NAIVE()).forecast(h=3).accuracy(data)
    assert accuracy.select("MAE", "MASE").row(0) == pytest.approx((3, 2))


def test_a_hundred_thousand_days():
    rng, n = np.random.default_rng(0), 100_000
    weekly = 10 * np.sin(2 * np.pi * np.arange(n) / 7)
    fit = series(1000 + rng.normal(size=n).cumsum() + weekly + rng.normal(size=n), "1d").model(
        m=pf.ETS()
    )
    assert not fit["m"].item().endswith("N)")
    assert np.isfinite(fit.forecast(h=14).hilo(95).select(pl.selectors.float())).all()
