"""Inputs that break forecasting libraries, put to `ADAM` and `CES`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from tests.recipes import (
    bounds,
    level_series,
    noise,
    quarterly_series,
    refusal,
    replaced,
    series,
    wave,
)


@pytest.fixture(params=[pf.ADAM, pf.CES])
def model(request):
    return request.param


@pytest.mark.parametrize("value", [7, 0])
def test_a_constant_is_forecast_exactly(model, value):
    assert_allclose(bounds(series([value] * 24, "1mo"), model("y"), 14), value, atol=1e-4)


def test_exact_patterns_go_on(model):
    cycle = [10, 20, 40, 30]
    assert_allclose(bounds(series(cycle * 6, "1q"), model("y"), 4)[0], cycle, rtol=1e-4)


def test_a_line_goes_on():
    """CES refuses it: its only trend is exponential."""
    line = series(10 + 3 * np.arange(1, 21))
    assert_allclose(bounds(line, pf.ADAM("y"), 4)[0], [73, 76, 79, 82])


@pytest.mark.parametrize("count", [4, 5, 6])
def test_short_series_stay_in_range(model, count):
    assert 11 <= bounds(series([12, 15, 11, 14, 13, 16][:count]), model("y"), 1)[0] <= 16


def test_nulls_are_skipped(model):
    seasonal = series(replaced(wave(12, 60), 31, np.nan), "1mo")
    assert bounds(seasonal, model("y"), 12)[0][-1] == pytest.approx(200, abs=6)
    level = series(replaced(level_series(), 3, np.nan))
    assert bounds(level, model("y"), 1)[0] == pytest.approx(50.3, abs=1)


def test_trailing_nulls_lengthen_the_horizon(model):
    whole = np.array(bounds(series(quarterly_series(), "1q"), model("y"), 5))
    padded = series([*quarterly_series(), np.nan, np.nan], "1q")
    assert_allclose(bounds(padded, model("y"), 3), whole[:, 2:])


@pytest.mark.parametrize("scale", [1e-100, 1e-8, 1e15, 1e100])
def test_units_hardly_matter(model, scale):
    plain = np.array(bounds(series(quarterly_series(), "1q"), model("y"), 4))
    scaled = bounds(series(quarterly_series() * scale, "1q"), model("y"), 4)
    assert_allclose(scaled, plain * scale, rtol=0.02)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_values_beyond_squaring_are_refused(model, scale):
    assert "rescale" in refusal(series(quarterly_series() * scale, "1q"), model("y"))


def test_a_spike_leaves_the_bounds_in_reach(model):
    found = bounds(series(replaced(quarterly_series(), 14, 1e9), "1q"), model("y"), 8)
    assert np.abs(found).max() < 1e10


def test_near_zeros_do_not_break_the_forecast(model):
    tiny = [5, 4, 6, 1e-6, 5, 1e-7, 4, 6, 1e-6, 5, 4, 1e-8]
    tiny += [6, 5, 1e-6, 4, 5, 6, 1e-7, 5, 4, 6, 5, 1e-6]
    means = bounds(series(tiny, "1q"), model("y"), 4)[0]
    assert 3 < means.mean() < 4


def test_a_long_season_is_kept(model):
    y = 100 + 30 * np.sin(2 * np.pi * np.arange(1, 157) / 52) + noise(156)
    assert bounds(series(y), model("y", period=52), 13)[0][-1] == pytest.approx(130, abs=6)


def test_a_named_model_is_never_replaced():
    year = series(wave(12, 12), "1mo")
    assert "too few" in refusal(year, pf.ADAM("y", model="ANA"))
    assert "too few" in refusal(year, pf.CES("y", seasonality="full"))
    assert "positive" in refusal(series([3, 0, 4, 5, 2, -1, 4, 3]), pf.ADAM("y", model="MNN"))


def test_wild_months_give_means_in_range():
    y = [40, 310, 280, 220, 35, 9, 70, 44, 12, 120, 18, 0.5]
    y += [150, 60, 105, 190, 8, 31, 66, 25, 80, 2, 95, 6]
    means = bounds(series(y, "1mo"), pf.ADAM("y", model="MAM"), 12)[0]
    assert 0 <= means.min() <= means.max() <= 620
