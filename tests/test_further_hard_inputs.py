"""The hard inputs, put alike to TBATS, the autoregressions, GARCH and smooth's models.

A model with no term for a pattern must hold it within its 95% interval, or refuse the series.
"""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import pyfable as pf
from tests.recipes import (
    bounds,
    keyed,
    label,
    level_series,
    noise,
    quarterly_series,
    replaced,
    series,
    wave,
)

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

NULL = np.nan
# The last two use the column x, which is noise.
MODELS = {
    **dict.fromkeys(("TBATS", "AR", "NNETAR", "ARFIMA", "GARCH", "ADAM", "CES"), "y"),
    "VAR": "vars(y, x)",
    "ES": "y ~ x",
}
WITHOUT_A_LINE = ("ARFIMA", "GARCH", "CES")
LINE = 10 + 3 * np.arange(1, 21)
WEEKS = 100 + 30 * np.sin(2 * np.pi * np.arange(1, 157) / 52) + noise(156)
WITH_ZEROS = np.array([5, 4, 6, 0, 5, 0, 4, 6, 0, 5, 4, 0, 6, 5, 0, 4, 5, 6, 0, 5, 4, 6, 5, 0.0])


def with_zeros_as(values):
    changed = WITH_ZEROS.copy()
    changed[WITH_ZEROS == 0] = values
    return changed


NEAR_ZEROS = with_zeros_as([1e-6, 1e-7, 1e-6, 1e-8, 1e-6, 1e-7, 1e-6])


@pytest.fixture(params=MODELS)
def name(request):
    return request.param


def fitted(name, data, **options):
    x = pl.Series(np.random.default_rng(1).normal(size=len(data)))
    return data.with_columns(x=x).model(m=getattr(pf, name)(MODELS[name], **options))


def forecast_of(fit, future):
    table = fit.forecast(new_data=future.with_columns(x=0.0)).hilo(95)
    table = table.filter(pl.col(".response") == "y") if ".response" in table.columns else table
    return table.select(".mean", "95%_lower", "95%_upper").to_numpy().T


def answer(name, values, h, every=None, **options):
    """The means and the 95% bounds."""
    data = series(values, every)
    return forecast_of(fitted(name, data, **options), data.new_data(h))


def reason(name, values, every=None):
    return fitted(name, series(values, every)).failures()["reason"][0]


def assert_holds(found, truth):
    _, lower, upper = found
    assert np.all((lower <= truth) & (truth <= upper))


@pytest.mark.parametrize("value", [7, 0])
def test_a_constant(name, value):
    assert_allclose(answer(name, [value] * 24, 3, "1mo"), value, atol=1e-9)


def test_a_line(name):
    if name in WITHOUT_A_LINE:
        assert f"a trend that {name} cannot follow" in reason(name, LINE)
    elif name == "NNETAR":
        assert_holds(answer(name, LINE, 4), [73, 76, 79, 82])
    else:
        assert_allclose(answer(name, LINE, 4), [[73, 76, 79, 82]] * 3)


def test_an_exact_cycle(name):
    cycle = [10, 20, 40, 30]
    found = answer(name, cycle * 6, 4, "1q")
    if name in ("ARFIMA", "GARCH", "NNETAR"):
        assert_holds(found, cycle)
    if name not in ("ARFIMA", "GARCH"):
        assert_allclose(found[0], cycle, rtol=1e-3 if name == "NNETAR" else 1e-6)


@pytest.mark.parametrize("count", range(1, 7))
def test_a_few_points(name, count):
    values = [12, 15, 11, 14, 13, 16][:count]
    mean, _, upper = answer(name, values, 1)[:, 0]
    if np.isnan(mean):
        assert count < (5 if name in ("ARFIMA", "GARCH") else 4)
        assert "too few observations" in reason(name, values)
    else:
        assert 11 <= mean <= 16
        assert upper - mean > 1


def test_a_null_in_a_season(name):
    found = answer(name, replaced(wave(12, 60), 31, NULL), 12, "1mo")
    truth = 200 + 40 * np.sin(2 * np.pi * np.arange(1, 13) / 12)
    assert_holds(found, truth)
    if name not in ("ARFIMA", "GARCH"):
        assert_allclose(found[0], truth, atol=10)


def test_an_early_null(name):
    assert_allclose(answer(name, replaced(level_series(), 3, NULL), 3)[0], 50.3, atol=1.5)


def test_nulls_are_not_observations(name):
    sparse = np.column_stack([[NULL] * 30, [NULL] * 30, level_series()]).ravel()
    mean, _, upper = answer(name, [*level_series(), *sparse], 1)[:, 0]
    assert mean == pytest.approx(50.3, abs=0.5)
    assert upper - mean == pytest.approx(5.7, abs=0.3)


def test_the_horizon_is_a_distance_in_time(name):
    data = series(level_series())
    fit, tolerance = fitted(name, data), 0.02 if name == "NNETAR" else 1e-9  # it simulates
    third = forecast_of(fit, data.new_data(3))[:, 2:]
    assert_allclose(forecast_of(fit, data.new_data(3).tail(1)), third, rtol=tolerance)
    if name != "VAR":  # whose other response would go on through the nulls
        assert_allclose(answer(name, [*level_series(), NULL, NULL], 1), third, rtol=tolerance)


def test_impossible_values_are_refused_beside_a_good_series(name):
    by_key = {
        None: level_series(),
        "empty": [NULL] * 9,
        "huge": quarterly_series() * 1e300,
        "infinite": replaced(level_series(), 15, np.inf),
        "tiny": quarterly_series() * 1e-300,
    }
    data = keyed(by_key)
    fit = fitted(name, data)
    assert set(fit.failures()["k"]) == set(by_key) - {None}
    means = forecast_of(fit, data.new_data(1))[0]
    assert means[~np.isnan(means)] == pytest.approx([50.3], abs=1.5)


def test_units(name):
    usual = answer(name, quarterly_series(), 4, "1q")
    for unit in (1e-8, 1e15):
        assert_allclose(answer(name, quarterly_series() * unit, 4, "1q") / unit, usual, rtol=0.02)


def test_a_wild_outlier(name):
    assert np.abs(answer(name, replaced(quarterly_series(), 14, 1e9), 8, "1q")).max() < 1e10


def test_near_zeros(name):
    """Some models find a pattern in where they fall, as they do with true zeros."""
    found = answer(name, NEAR_ZEROS, 8, "1q")
    assert_holds(found, WITH_ZEROS.mean())
    if name in ("TBATS", "AR", "NNETAR", "ARFIMA"):
        assert_allclose(found, answer(name, WITH_ZEROS, 8, "1q"), atol=0.5)
    else:
        assert np.all((found[0] > 3) & (found[0] < 4))


def test_a_period_of_52(name):
    found = answer(name, WEEKS, 13, "1w")[:, -1]
    assert_holds(found, 130)
    if name not in ("GARCH", "VAR"):  # five lags at most do not reach
        assert found[0] == pytest.approx(130, abs=6)
    assert_holds(answer(name, WEEKS[:80], 1, "1w"), WEEKS[80])


def test_named_models_with_a_regressor():
    erratic = [40, 310, 280, 220, 35, 9, 70, 44, 12, 120, 18, 0.5]
    erratic += [150, 60, 105, 190, 8, 31, 66, 25, 80, 2, 95, 6]
    means = answer("ES", erratic, 12, "1mo", model="MAM")[0]
    assert np.all((means > 0) & (means < 620))
    for values, model, cause in ((wave(12, 12), "ANA", "too few"), (noise(16), "MNN", "positive")):
        fit = fitted("ES", series(values, "1mo"), model=model)
        assert cause in fit.failures()["reason"].item()


# Trends


@pytest.mark.parametrize("name", WITHOUT_A_LINE)
def test_a_trend_that_the_model_lacks_is_refused(name):
    """R's intervals for the same series miss much of what follows."""
    rng, model = np.random.default_rng(0), getattr(pf, name)("y")
    lines = 100 + rng.choice([-3, 3], (20, 1)) * np.arange(38) + rng.normal(0, 0.02, (20, 38))
    data = keyed({f"{i:02}": replaced(line[:30], 7, NULL) for i, line in enumerate(lines)})
    with pf.options(match_r="methods.missed_trend"):
        _, lower, upper = (part.reshape(20, 8) for part in bounds(data, model, 8))
    assert np.isfinite(lower).all()
    held = (lower < lines[:, 30:]) & (lines[:, 30:] < upper)
    refused = np.isnan(bounds(data, model, 1)[0])
    assert held[refused].mean() < 0.7
    assert held[~refused].all()


@pytest.mark.parametrize("name", WITHOUT_A_LINE)
def test_a_refused_trend_leaves_no_results_and_names_its_departure(name):
    data = keyed({"level": level_series(), "line": LINE})
    fit = data.model(getattr(pf, name)("y"))
    assert fit.failures()["k"].to_list() == ["line"]
    assert ("line", "methods.missed_trend") in fit.departures().select("k", "departure").rows()
    assert set(fit.tidy()["k"]) == {"level"}
    assert fit.glance().filter(k="line")["AIC"].is_null().all()
    assert fit.augment().filter(k="line")[".fitted"].is_null().all()
    assert fit.generate(h=2).filter(k="line")[".sim"].is_null().all()
    again = fit.refit(keyed({"level": LINE, "line": LINE}), reestimate=True)
    assert again.failures()["reason"].str.contains("trend").to_list() == [True, True]


def test_what_the_model_can_follow_is_not_refused():
    growth = series(100 * 1.02 ** np.arange(30))
    assert_allclose(bounds(growth, pf.CES(), 2)[0], 100 * 1.02 ** np.arange(30, 32), rtol=0.01)
    assert series(1000 + noise(30)).model(pf.GARCH("y ~ 0")).failures().is_empty()
    shocks = np.random.default_rng(0).normal(size=(200, 12))
    flat = keyed({str(i): 50 + one for i, one in enumerate(shocks)})
    assert flat.model(pf.GARCH(), pf.ARFIMA(), pf.CES()).failures().is_empty()


# Near zeros and nulls


@pytest.mark.parametrize("token", [1e-3, 1e-8])
def test_near_zeros_do_not_choose_a_transformation(token):
    data = series(with_zeros_as(token), "1q")
    mean, _, upper = bounds(data, pf.TBATS(arma_errors=False), 8)
    assert np.all((mean > 3) & (mean < 4) & (upper < 10))
    assert label(data, pf.TBATS(box_cox=True)).startswith("BATS(0")
    with pf.options(match_r="tbats.near_zeros"):
        assert bounds(data, pf.TBATS(arma_errors=False), 1)[2] > 20


def test_growth_and_outliers_may_still_be_transformed():
    growth, spiked = np.exp(np.arange(30) / 2 + noise(30) / 20), replaced(level_series(), 14, 1e9)
    data = keyed({"growth": growth, "spiked": spiked})
    found = bounds(data, pf.TBATS(), 2)
    with pf.options(match_r="tbats.near_zeros"):
        assert_array_equal(bounds(data, pf.TBATS(), 2), found)


def test_scattered_nulls_do_not_favour_high_orders():
    rng = np.random.default_rng(0)
    whole = 50 + lfilter([1], [1, -0.5, 0.2], rng.normal(size=(200, 201)))
    holed = np.where(rng.random((200, 200)) < 0.2, NULL, whole[:, :-1])
    mean, *_ = bounds(keyed({f"{i:03}": one for i, one in enumerate(holed)}), pf.AR(), 1)
    assert np.sqrt(np.mean((mean - whole[:, -1]) ** 2)) < 1.4  # the shocks' is 1
