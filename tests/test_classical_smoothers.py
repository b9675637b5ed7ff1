"""HOLT_WINTERS, SMA and SPLINE on a tsibble. Their classic forms are checked against R."""

import numpy as np
import polars as pl
import pytest

import pyfable as pf
from pyfable import classic
from tests.recipes import (
    bounds,
    keyed,
    level_series,
    quarterly_series,
    refusal,
    replaced,
    series,
    wave,
)

PANEL = {"a": quarterly_series(), "b": wave(4, 45) + np.arange(45), "c": level_series()}
PAIRS = {
    "additive": (pf.HOLT_WINTERS(), lambda y: classic.HoltWinters(y).forecast(h=6, level=95)),
    "multiplicative": (
        pf.HOLT_WINTERS(seasonal="multiplicative", beta=False),
        lambda y: classic.HoltWinters(y, seasonal="mult", beta=False).forecast(h=6, level=95),
    ),
    "simple": (
        pf.HOLT_WINTERS(beta=False, gamma=False),
        lambda y: classic.HoltWinters(y, beta=False, gamma=False).forecast(h=6, level=95),
    ),
    "sma": (pf.SMA(), lambda y: classic.forecast(classic.sma(y), h=6, interval="prediction")),
    "gcv": (pf.SPLINE(), lambda y: classic.splinef(y, h=6, level=95)),
    "mle": (pf.SPLINE(method="mle"), lambda y: classic.splinef(y, h=6, level=95, method="mle")),
}
MODELS = [pf.HOLT_WINTERS(alpha=0.4, beta=0.2, gamma=0.3), pf.SMA(order=3), pf.SPLINE()]


@pytest.mark.parametrize("name", PAIRS)
def test_a_batch_gets_the_answers_of_the_classic_function(name):
    model, function = PAIRS[name]
    means, _, uppers = (values.reshape(3, 6) for values in bounds(keyed(PANEL, "1q"), model, 6))
    for values, mean, upper in zip(PANEL.values(), means, uppers, strict=True):
        expected = function(classic.ts(values, frequency=4))
        np.testing.assert_allclose(mean, expected.mean.values, rtol=1e-12)
        np.testing.assert_allclose(upper, expected.upper.values.ravel(), rtol=1e-12)


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_paths_have_the_forecasts_variance_even_after_trailing_nulls(model):
    fit = series([*PANEL["b"], np.nan, np.nan], "1q").model(model)
    distribution = fit.forecast(h=6).distribution
    draws = distribution.sample(20_000, seed=1)
    np.testing.assert_allclose(draws.var(axis=1), distribution.variance(), rtol=0.05)


@pytest.mark.parametrize("model", MODELS[:2], ids=str)
def test_nulls_at_the_ends_only_move_the_forecast(model):
    padded = bounds(series([np.nan, *PANEL["b"], np.nan, np.nan], "1q"), model, 3)
    np.testing.assert_allclose(padded, np.array(bounds(series(PANEL["b"], "1q"), model, 5))[:, 2:])


def test_holt_winters_takes_a_missing_value_for_its_own_prediction():
    fit = series(replaced(PANEL["b"], 30, np.nan), "1q").model(MODELS[0])
    filled = series(replaced(PANEL["b"], 30, fit.fitted()[".fitted"][29]), "1q").model(MODELS[0])
    np.testing.assert_allclose(fit.forecast(h=4)[".mean"], filled.forecast(h=4)[".mean"])


def test_holt_winters_has_seasons_only_where_the_data_have_a_period():
    assert series(level_series()).model(pf.HOLT_WINTERS()).tidy()["term"].to_list() == [
        "alpha",
        "beta",
        "a[0]",
        "b[0]",
    ]
    with pytest.raises(ValueError, match="need a seasonal period"):
        series(level_series()).model(pf.HOLT_WINTERS(gamma=0.2))


@pytest.mark.parametrize(
    ("values", "model", "reason"),
    [
        (PANEL["a"][:7], pf.HOLT_WINTERS(), "needs 2 full cycles"),
        (replaced(PANEL["a"], 20, 0), pf.HOLT_WINTERS(seasonal="multiplicative"), "without zeros"),
        (replaced(PANEL["a"], 4, np.nan), pf.HOLT_WINTERS(), "no initial states"),
        ([1, 2, np.nan], pf.SMA(order=3), "as many as its order"),
        ([1, 2, np.nan, 4], pf.SPLINE(), "needs four"),
    ],
)
def test_a_series_that_cannot_be_fitted_says_why(values, model, reason):
    assert reason in refusal(series(values, "1q"), model)


def test_a_moving_average_passes_over_nulls():
    assert bounds(series([1, 2, 4, np.nan, 9]), pf.SMA(order=3), 1)[0] == pytest.approx(5)


def test_a_spline_fills_in_nulls_and_is_its_trend():
    fit = series(replaced(3 + 2.0 * np.arange(12), 5, np.nan)).model(pf.SPLINE())
    assert fit.interpolate()["y"][4] == pytest.approx(11)
    assert fit.components().to_polars().select(pl.col("remainder").abs().max()).item() < 1e-6
