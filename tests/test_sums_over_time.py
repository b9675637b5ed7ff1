"""`cumulative` and `total`."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from tests.recipes import keyed, noise, series, wave
from tests.test_model_contract import AWKWARD, ORDINARY, exported_models

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

STEP = np.arange(1, 13)


@pytest.mark.parametrize(
    ("model", "multiples"),
    [
        (pf.NAIVE(), STEP * (STEP + 1) * (2 * STEP + 1) / 6),
        (pf.SNAIVE(), STEP),
        (pf.MEAN(), (STEP + STEP**2 / 36) / (1 + 1 / 36)),
    ],
    ids=str,
)
def test_the_variance_is_the_closed_form(model, multiples):
    forecast = series(wave(12, 36) + 9 * np.arange(36), "1mo").model(model).forecast(h=12)
    sums = forecast.cumulative().distribution
    assert_allclose(sums.mean(), np.cumsum(forecast[".mean"]))
    assert_allclose(sums.variance(), forecast.distribution.variance()[0] * multiples, rtol=1e-9)


def test_a_regressions_steps_share_the_error_of_its_coefficients():
    fit = series(wave(12, 30), "1mo").model(pf.TSLM("y ~ trend()"))
    x = np.column_stack([np.ones(42), np.arange(42)])
    ahead = x[30:].cumsum(axis=0)
    shared = np.sum(ahead @ np.linalg.inv(x[:30].T @ x[:30]) * ahead, axis=1)
    variance = fit.forecast(h=12).cumulative().distribution.variance()
    assert_allclose(variance, fit.glance()["sigma2"].item() * (STEP + shared))


@pytest.mark.parametrize("model", list(exported_models()))
def test_every_models_sums_agree_with_its_paths(model):
    forecast = keyed(ORDINARY, "1q").model(m=model).forecast(h=5)
    steps, sums = forecast.distribution, forecast.cumulative().distribution
    paths = steps.sample(2000).reshape(3, 5, -1)
    # Paths may leave out the error of the estimates, so they are scaled to each step's variance.
    scaled = paths * np.sqrt(steps.variance().reshape(3, 5, 1) / paths.var(axis=2, keepdims=True))
    ratios = np.sqrt(sums.variance() / scaled.cumsum(axis=1).var(axis=2).ravel())
    assert np.all((ratios > 0.85) & (ratios < 1.4))
    assert_allclose(sums.sample(2000), paths.cumsum(axis=1).reshape(15, -1))
    awkward = keyed(AWKWARD, "1q").model(m=model).forecast(h=5)
    assert awkward.cumulative().hilo(90)[".mean"].is_null().equals(awkward[".mean"].is_null())


def test_sums_of_counts_are_counts():
    fit = series(np.random.default_rng(0).poisson(0.4, 60), "1mo").model(pf.AUTO())
    sums = fit.forecast(h=6).cumulative().distribution
    high = sums.quantile(0.95)
    assert_array_equal(high, high.round())
    assert_allclose(high, np.quantile(sums.sample(5000), 0.95, axis=1), atol=1)


def test_simulated_forecasts_sum_their_own_paths():
    forecast = series(wave(12, 36), "1mo").model(pf.NAIVE()).forecast(h=3, bootstrap=True)
    paths = forecast.distribution.sample(5000).cumsum(axis=0)
    assert_allclose(forecast.cumulative().quantile(0.9)["90%"], np.quantile(paths, 0.9, axis=1))


def test_a_filtered_fable_sums_what_is_left():
    fit = keyed({"a": wave(12, 36), "b": 50 + noise(36)}, "1mo").model(a=pf.NAIVE(), b=pf.MEAN())
    whole = fit.forecast(h=6)
    later = whole.filter(k="b").filter_index(start="2004 Apr").cumulative().hilo(80)
    quarter = whole.total("quarter").filter(k="b").filter_index(start="2004 Q2").hilo(80)
    assert_allclose(
        later.group_by(".model", maintain_order=True).last()["80%_upper"], quarter["80%_upper"]
    )


def test_a_period_that_has_begun_includes_its_actual_values():
    y = wave(12, 40)  # to April
    data = series(y, "1mo")
    forecast = data.head(37).model(pf.NAIVE()).forecast(h=7)
    totals = forecast.total("quarter")
    assert str(totals.interval) == "1Q"
    assert_allclose(totals[".mean"], [3 * y[36], 3 * y[36]])
    variance = forecast.distribution.variance()[0]
    assert_allclose(totals.distribution.variance(), np.array([5, 9 * 2 + 14]) * variance)
    assert totals.cumulative().distribution.variance()[1] == pytest.approx(55 * variance)
    error = totals.head(1).accuracy(data, measures="ME")["ME"].item()
    assert error == pytest.approx(y[36:39].sum() - 3 * y[36])
    with pytest.raises(ValueError, match="complete no year"):
        forecast.total("year")
    with pytest.raises(ValueError, match="cumulative already"):
        forecast.cumulative().total("quarter")


def test_cumulative_forecasts_are_scored_against_cumulative_values():
    y = wave(12, 39)
    sums = series(y[:36], "1mo").model(pf.NAIVE()).forecast(h=3).cumulative()
    errors = sums.accuracy(series(y, "1mo"), measures="ME", by="h")["ME"]
    assert_allclose(errors, np.cumsum(y[36:] - y[35]))


def test_months_of_days_have_their_own_lengths():
    forecast = series(np.ones(31) + noise(31) / 1e6, "1d").model(pf.MEAN()).forecast(h=70)
    assert_allclose(forecast.total("month")[".mean"], [28, 31], rtol=1e-4)


def test_a_sum_over_series_cannot_then_be_summed_over_time():
    forecast = (
        keyed({"a": wave(12, 36), "b": 50 + noise(36)}, "1mo").model(pf.NAIVE()).forecast(h=3)
    )
    with pytest.raises(ValueError, match="sum over time first"):
        forecast.summarise(pl.col("y").sum()).cumulative()
    assert len(forecast.cumulative().summarise(pl.col("y").sum())) == 3


def test_fables_are_bound_before_they_are_summed():
    data = pf.datasets.a10()
    training = data.filter_index(end="2005 Dec")
    naive, mean = (training.model(model).forecast(h=6) for model in (pf.NAIVE(), pf.MEAN()))
    with pytest.raises(ValueError, match="bind the forecasts first"):
        pf.bind_rows(naive, mean.cumulative())
    together = pf.bind_rows(naive, mean).cumulative().accuracy(data, measures="MAE")
    alone = [fc.cumulative().accuracy(data, measures="MAE")["MAE"][0] for fc in (naive, mean)]
    assert sorted(together["MAE"]) == pytest.approx(sorted(alone))
