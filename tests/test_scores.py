"""Measures of forecast distributions, against their definitions."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import pyfable as pf
from tests.recipes import keyed, quarterly_series, series


@pytest.fixture
def data():
    return series(quarterly_series(), "1q")


def test_the_crps_of_a_lognormal_is_near_its_closed_form(data):
    y = data["y"].to_numpy()
    logs = np.log(y[:28])
    mu, sigma = logs.mean(), logs.std(ddof=1) * np.sqrt(1 + 1 / 28)
    z = (np.log(y[28:]) - mu) / sigma
    tail = norm.cdf(z - sigma) + norm.cdf(sigma / np.sqrt(2)) - 1
    exact = y[28:] * (2 * norm.cdf(z) - 1) - 2 * np.exp(mu + sigma**2 / 2) * tail
    forecasts = data.head(28).model(pf.MEAN("log(y)")).forecast(h=4)
    assert_allclose(forecasts.accuracy(data, measures="CRPS", by="h")["CRPS"], exact, rtol=2e-3)


def test_scores_of_sampled_forecasts_are_those_of_their_paths(data):
    fit, draws = data.head(28).model(pf.SNAIVE()), {"bootstrap": True, "times": 500, "seed": 1}
    paths = fit.generate(h=4, **draws)[".sim"].to_numpy().reshape(500, 4)
    actual = data["y"].to_numpy()[28:]
    measures = {"CRPS": "CRPS", "median": "quantile_score(0.5)", "inside": "coverage(50)"}
    table = fit.forecast(h=4, **draws).accuracy(data, measures=measures, by="h")
    between_paths = np.abs(paths[:, None] - paths).mean(axis=(0, 1))
    exact = np.abs(paths - actual).mean(axis=0) - between_paths / 2
    assert_allclose(table["CRPS"], exact, rtol=0.01)  # fabletools' grid of quantiles
    assert_allclose(table["median"], np.abs(np.median(paths, axis=0) - actual), atol=1e-12)
    lower, upper = np.quantile(paths, [0.25, 0.75], axis=0)
    assert_allclose(table["inside"], 100 * ((lower <= actual) & (actual <= upper)))


@pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")
@pytest.mark.parametrize("by", [[], "h", "k"])
def test_the_benchmark_has_no_skill_however_forecasts_are_grouped(by):
    data = keyed({"a": quarterly_series(), "b": quarterly_series()[::-1] * 3}, "1q")
    skills = ["skill_score(CRPS)", "skill_score(MAE)", "skill_score(winkler(80))"]
    stretched = data.stretch_tsibble(step=3, init=15).model(pf.SNAIVE()).forecast(h=6)
    tested = data.cross_validate(pf.SNAIVE(), h=6, init=15, step=3)
    for table in (
        stretched.accuracy(data, measures=skills, by=by),
        stretched.filter(pl.col("t").dt.month() == 4).accuracy(data, measures=skills, by=by),
        tested.accuracy(measures=skills, by=by),
    ):
        assert_allclose(table.select(skills[1]), 0, atol=1e-12)
        assert_allclose(table.select(skills), 0, atol=1e-12)


def test_fabletools_sets_of_measures(data):
    forecasts = data.head(28).model(pf.MEAN()).forecast(h=4)
    table = forecasts.accuracy(data, measures=["MAE", "distribution_accuracy_measures"])
    assert table.columns[2:] == ["MAE", "percentile", "CRPS"]


@pytest.mark.parametrize(
    ("measures", "message"),
    [
        ("crps", "must be one of"),
        (len, "must be one of"),
        ("CRPS() + 1", "must be one of"),
        ("MAE(3)", "too many arguments"),
        ("coverage(0.8)", "percentage"),
        ("quantile_score(90)", "probability"),
        ("skill_score(ME)", "cannot rank"),
        ([], "empty"),
        ("CRPS", "only point measures"),
        ("skill_score(MAE)", "only point measures"),
    ],
)
def test_bad_measures(data, measures, message):
    with pytest.raises(ValueError, match=message):
        data.model(pf.MEAN()).accuracy(measures=measures)


def test_maape_is_the_arctangent_of_the_relative_error():
    fit = pf.tsibble({"t": range(3), "y": [4, 2, 0]}, "t").model(pf.NAIVE())
    assert fit.accuracy(measures="MAAPE")["MAAPE"][0] == pytest.approx((np.pi / 4 + np.pi / 2) / 2)


def test_summaries_print_every_column_and_leave_polars_as_it_was():
    fit, before = pf.datasets.tourism().head(80).model(ets=pf.ETS()), pl.Config.state()
    for table in (fit.glance(), fit.accuracy()):
        assert all(f" {name} " in repr(table) for name in table.columns)
    assert pl.Config.state() == before


@pytest.fixture
def shops():
    """Five years of a large shop, a small one, and one that has sold nothing for two."""
    y = quarterly_series()[:20]
    return keyed({"large": 10 * y, "small": y[::-1], "shut": y * (np.arange(20) < 12)}, "1q")


def past_of(shops):
    return shops.group_by_key().head(16)


@pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")
def test_wape_and_bias_are_ratios_of_totals_over_the_known_values():
    data = keyed({"a": [10, 12, 8, np.nan], "b": [5, 0, 0, 4]}, "1q")
    forecasts = data.group_by_key().head(1).model(pf.NAIVE()).forecast(h=3)
    table = forecasts.accuracy(data, measures=["WAPE", "bias"], by=[])
    assert_allclose(table["WAPE"], 100 * (2 + 2 + 5 + 5 + 1) / 24)
    assert_allclose(table["bias"], 100 * (35 - 24) / 24)  # too high, so positive


@pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")
@pytest.mark.parametrize("source", ["fit", "forecasts", "backtest"])
def test_weights_are_the_volumes_of_the_last_year_of_training(shops, source):
    models, measures = {"a": pf.NAIVE(), "b": pf.MEAN()}, ["MAE", "MASE", "WAPE", "bias"]
    fit = past_of(shops).model(**models)
    accuracy = {
        "fit": fit.accuracy,
        "forecasts": lambda **options: fit.forecast(h=4).accuracy(shops, **options),
        "backtest": shops.cross_validate(h=4, origins=1, **models).accuracy,
    }[source]
    volumes = fit.data.to_polars().group_by("k").agg(volume=pl.col("y").tail(4).abs().sum())
    each = accuracy(measures=measures).join(volumes, on="k")
    expected = each.group_by(".model").agg(pl.col("MAE", "MASE").dot("volume") / pl.sum("volume"))
    pooled = accuracy(measures=measures, by=".model", weights="volume")
    assert_allclose(pooled.select("MAE", "MASE"), expected.sort(".model").drop(".model"))
    plain = accuracy(measures=measures, by=".model")
    assert pooled.select("WAPE", "bias").equals(plain.select("WAPE", "bias"))
    # A series on its own has the same score, even if it has no volume.
    alone = accuracy(measures=measures, by="k", weights="volume")
    assert_allclose(alone["MAE"], accuracy(measures=measures, by="k")["MAE"])


def test_bad_weights_and_ranking_by_bias_are_refused(shops):
    with pytest.raises(ValueError, match="`weights` must be one of"):
        shops.model(pf.NAIVE()).accuracy(weights="sales")
    with pytest.raises(ValueError, match="cannot rank"):
        shops.cross_validate(pf.NAIVE(), h=2).best("bias")
