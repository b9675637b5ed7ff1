from datetime import datetime

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable.models.ets.forms import NAMES
from tests.recipes import (
    keyed,
    label,
    level_series,
    noise,
    quarterly_series,
    replaced,
    series,
    wave,
)

GROWING = (100 + 4 * np.arange(40)) * np.tile([1.2, 0.9, 0.75, 1.15], 10) + 3 * noise(40)
ANALYTIC = [name for name in NAMES if name[1][0] != "M" and (name[0], name[2]) != ("A", "M")]


def named(error, trend, season, **more):
    return pf.ETS(error=error, trend=trend, season=season, **more)


@pytest.mark.parametrize("name", ANALYTIC, ids="".join)
def test_analytic_moments_agree_with_simulation(name):
    fixed = {"alpha": 0.4} | ({"gamma": 0.5} if name[2] != "N" else {})
    fixed |= ({"beta": 0.2} if name[1] != "N" else {}) | ({"phi": 0.7} if name[1] == "Ad" else {})
    fit = series(GROWING, "1q").model(named(*name, **fixed))
    analytic = fit.forecast(h=10).distribution
    simulated = fit.forecast(h=10, simulate=True, times=100_000).distribution
    assert_allclose(simulated.mean(), analytic.mean(), rtol=0.01)
    assert_allclose(simulated.variance(), analytic.variance(), rtol=0.04)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ANALYTIC], ids="".join)
def test_models_without_a_formula_are_simulated(name):
    fit = series(GROWING, "1q").model(named(*name))
    forecast, sigma2 = fit.forecast(h=4), fit.glance()["sigma2"][0]
    point = fit.models[str(named(*name))].fit.inner.moments(4).mu[0]
    assert_allclose(forecast[".mean"], point, rtol=0.01)
    first_variance = sigma2 * (point[0] ** 2 if name[0] == "M" else 1)
    assert forecast.distribution.variance()[0] == pytest.approx(first_variance, rel=0.08)
    assert forecast.hilo().equals(fit.forecast(h=4).hilo())


def test_simulated_and_analytic_series_share_a_fable():
    data = keyed(
        {"explosive": 1.2 ** np.arange(30) * (50 + noise(30) / 9), "level": level_series()}
    )
    model = pf.ETS(trend=["N", "M"])
    assert [",M," in text for text in data.model(m=model)["m"]] == [True, False]
    together = data.model(m=model).forecast(h=3).hilo()
    alone = [
        data.filter(k=key).model(m=model).forecast(h=3).hilo() for key in ("explosive", "level")
    ]
    assert together.equals(pl.concat(alone))


def test_a_trendless_seasonal_model_is_admissible():
    """Its discount matrix has a root of exactly one, which R's root finder can misplace."""
    fit = series(quarterly_series(), "1q").model(named("A", "N", "A", bounds="admissible"))
    alpha, gamma = fit.tidy()["estimate"][:2]
    assert max(-4 * alpha, 0) <= gamma <= 2 - alpha


@pytest.mark.parametrize(("beta", "forecastable"), [(0.05, True), (0.45, False)])
def test_admissibility_follows_the_roots(beta, forecastable, recwarn):
    middle = np.full(10, beta)
    roots = np.roots([1, 0.5 + beta - 1, *middle, beta + 0.45 - 1, 1 - 0.5 - 0.45])
    assert (np.abs(roots).max() < 1) == forecastable
    model = named("A", "A", "A", alpha=0.5, beta=beta, gamma=0.45)
    assert series(wave(12, 60), "1mo").model(model).failures().is_empty() == forecastable


def test_multi_step_errors_damp_as_the_model_does():
    fit = series(GROWING).model(named("A", "Ad", "N", phi=0.8, nmse=2))
    states = fit.components().to_polars()
    level, slope = states["level"].to_numpy(), states["slope"].to_numpy()
    one, two = level + 0.8 * slope, level + (0.8 + 0.64) * slope
    expected = (np.mean((GROWING - one[:-1]) ** 2) + np.mean((GROWING[1:] - two[:-2]) ** 2)) / 2
    assert fit.glance()["AMSE"][0] == pytest.approx(expected)


def test_components_add_up_around_nulls():
    values = [np.nan, np.nan, *replaced(GROWING, 9, np.nan)]
    parts = series(values, "1q").model(named("A", "A", "A")).components()
    rebuilt = pl.col("level").shift() + pl.col("slope").shift() + pl.col("season").shift(4)
    table = parts.with_columns(sum=rebuilt + pl.col("remainder")).to_polars().drop_nulls("y")
    assert table.height == 39
    assert_allclose(table["sum"], table["y"])


def test_half_hours_default_to_the_daily_cycle():
    times = pl.datetime_range(
        datetime(2024, 1, 1), datetime(2024, 1, 14, 23, 30), "30m", eager=True
    )
    data = pf.tsibble({"t": times, "y": wave(48, 672)}, "t")
    assert_allclose(data.model(pf.ETS()).forecast(h=48)[".mean"], wave(48, 48) - noise(48), atol=4)
    with pf.options(match_r=True):
        assert label(data, pf.ETS()).endswith("N)")


def test_a_default_period_beyond_the_limit_is_not_dropped_silently():
    times = pl.datetime_range(datetime(2024, 1, 1), datetime(2024, 1, 1, 0, 29), "1m", eager=True)
    with pytest.warns(pf.PyfableWarning, match="1440"):
        pf.tsibble({"t": times, "y": level_series()}, "t").model(pf.ETS())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"trend": "damped"}, "`trend` must be one of"),
        ({"season": "A"}, "needs a seasonal period"),
        ({"period": 2.5}, "whole seasonal period"),
        ({"period": 10**6}, "up to 400"),
        ({"period": "1 year"}, "plain integers"),
        ({"alpha": 1.5}, "from 0 to 1"),
        ({"alpha": "high"}, "must be a number"),
        ({"trend": "A", "phi": 0.9}, "damped trend"),
        ({"trend": "A", "alpha": 0.1, "beta": 0.5}, "no room"),
        ({"alpha_range": (0.9, 0.1)}, "lower then upper"),
        ({"error": "A", "trend": ["M", "Md"]}, "restrict=False"),
        ({"nmse": 31}, "from 1 to 30"),
        ({"ic": "AICC"}, "`ic` must be one of"),
    ],
)
def test_bad_specifications_name_the_cause(keywords, message):
    with pytest.raises(ValueError, match=message):
        series(level_series()).model(pf.ETS(**keywords))


def test_smoothing_of_zero_and_one():
    data = series(level_series())
    naive = data.model(named("A", "N", "N", alpha=1)).forecast(h=1)
    assert naive[".mean"][0] == pytest.approx(level_series()[-1])
    mean = data.model(named("A", "N", "N", alpha=0)).forecast(h=1)
    assert mean[".mean"][0] == pytest.approx(level_series().mean(), rel=1e-3)


@pytest.mark.parametrize("name", NAMES, ids="".join)
def test_converged_estimates_beat_rs_and_keep_their_limits(name):
    fit = series(GROWING, "1q").model(r=named(*name), best=named(*name, optimizer="converged"))
    as_r, converged = fit.glance()["log_lik"]
    assert converged >= as_r
    terms = dict(fit.select("best").tidy().select("term", "estimate").iter_rows())
    alpha, slack = terms["alpha"], 1e-12
    assert 1e-4 - slack <= terms.get("beta", alpha) <= alpha + slack <= 0.9999 + 2 * slack
    assert 1e-4 - slack <= terms.get("gamma", 1e-4) <= 1 - alpha + slack
    assert 0.8 <= terms.get("phi", 0.9) <= 0.98


def test_converged_states_are_the_least_squares_solution():
    """With no smoothing, the model is a regression on a line and the seasons."""
    model = named("A", "A", "A", alpha=0, beta=0, gamma=0, bounds="usual", optimizer="converged")
    design = np.column_stack([np.arange(40), np.tile(np.eye(4), (10, 1))])
    expected = design @ np.linalg.lstsq(design, GROWING)[0]
    assert_allclose(series(GROWING, "1q").model(model).fitted()[".fitted"], expected, rtol=1e-6)
