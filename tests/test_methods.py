"""Theta, Croston, Brown, splines, decomposition models and bagging, against independent truths."""

from decimal import Decimal, localcontext

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from pyfable import classic
from tests.recipes import bounds, keyed, noise, quarterly_series, replaced, series, wave

FACTORS = np.array([1.6, 0.4, 0.8, 1.2])


def means(data, model, h=4):
    return data.model(model).forecast(h=h)[".mean"].to_numpy()


def reason(data, model):
    with pytest.warns(pf.PyfableWarning, match="fits failed"):
        return data.model(model).failures()["reason"].item()


def test_theta_intervals_cover_every_season():
    rng = np.random.default_rng(1)
    y = (100 + 5 * rng.normal(size=(600, 81))) * np.resize(FACTORS, 81)
    for length in (77, 80):  # the next season is the lowest, then the highest
        data = keyed({str(i): row for i, row in enumerate(y[:, :length])}, "1q")
        table = data.model(pf.THETA()).forecast(h=1).hilo(80).sort(pl.col("k").cast(int))
        inside = (table["80%_lower"] < y[:, length]) & (table["80%_upper"] > y[:, length])
        assert inside.mean() == pytest.approx(0.78, abs=0.06)


def test_theta_continues_half_of_a_slope():
    assert_allclose(np.diff(means(series(10 + 3 * np.arange(20)), pf.THETA())), 1.5)


def test_theta_counts_through_nulls():
    y = quarterly_series() + np.arange(32)
    whole = np.array(bounds(series(y, "1q"), pf.THETA(), 6))
    padded = series([np.nan, *y, np.nan, np.nan], "1q")
    assert_allclose(bounds(padded, pf.THETA(), 4), whole[:, 2:])
    assert_allclose(means(series(replaced(y, 14, np.nan), "1q"), pf.THETA(), 6), whole[0], 0.02)


@pytest.mark.parametrize("cycle", [[20, -10, -25, 15], [0, 30, 50, 20]])
def test_theta_adds_seasons_that_cannot_be_factors(cycle):
    y = np.tile(cycle, 8) + noise(32) / 5 * np.tile(np.abs(np.sign(cycle)), 8)
    data = series(y, "1q")
    assert_allclose(means(data, pf.THETA()), cycle, atol=1)
    assert_allclose(classic.thetaf(data, h=4).mean, cycle, atol=1)
    assert "additive" in reason(data, pf.THETA(method="multiplicative"))


def test_thetaf_adjusts_for_bias():
    y = classic.ts(np.exp(4 + noise(30) / 10))
    median, mean = (classic.thetaf(y, 1, lambda_=0, biasadj=b) for b in (False, True))
    assert_allclose(mean.mean, median.mean * (1 + mean.model.sigma2 / 2))


def test_theta_refits_with_its_own_parameters():
    y = quarterly_series() + np.arange(32)
    fit = series(y[:24], "1q").model(pf.THETA())
    longer = fit.refit(series(y, "1q"))
    assert_array_equal(longer.tidy()["estimate"][[0, 2]], fit.tidy()["estimate"][[0, 2]])
    with pytest.warns(pf.PyfableWarning, match="fitted afresh"):
        fit.refit(series(y[:6], "1q"))


@pytest.mark.parametrize(("y", "rate"), [([0, 0, 0, 6, 0, 0, 0, 0], 1.5), ([0] * 8, 0)])
def test_croston_with_one_demand_or_none(y, rate):
    assert_array_equal(means(series(y), pf.CROSTON()), rate)
    assert_array_equal(classic.croston(y).mean, rate)


def test_croston_counts_a_final_demand():
    y, by_hand = [0, 4, 0, 0, 0, 20], (4 + 20) / (2 + 4)
    fixed = "y ~ demand(4, 0.5) + interval(2, 0.5)"
    assert_allclose(means(series(y), pf.CROSTON(fixed)), by_hand)
    assert_allclose(classic.croston(y, alpha=0.5).mean, by_hand)
    with pf.options(match_r=True):
        assert_allclose(classic.croston(y, alpha=0.5).mean, 4 / 2)


DEMAND = np.array([0, 3, 0, 0, 5, 1, 0, 0, 0, 4, 0, 2, 0, 0, 6, 0, 0, 3, 0, 0], float)


def test_croston_skips_nulls():
    gappy = np.insert(DEMAND, [0, 5, 5, 20], np.nan)
    assert_array_equal(means(series(gappy), pf.CROSTON()), means(series(DEMAND), pf.CROSTON()))


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_croston_in_extreme_units(unit):
    scaled = means(series(DEMAND * unit), pf.CROSTON()) / unit
    assert_allclose(scaled, means(series(DEMAND), pf.CROSTON()), rtol=0.02)


def test_croston_paths_look_like_demand():
    paths = series(DEMAND).model(pf.CROSTON()).generate(h=50, times=40, seed=1)[".sim"]
    assert paths.min() == 0
    assert (paths == 0).mean() == pytest.approx(np.mean(DEMAND == 0), abs=0.04)


def test_croston_refuses_negative_data():
    assert "negative" in reason(series([1, 0, -2, 3]), pf.CROSTON())
    with pytest.raises(ValueError, match="negative"):
        classic.croston([1, 0, -2, 3])


def smoothed_twice(y, weight, level, slope):
    """Brown's own form: the one-step forecasts, and one more."""
    lag = (1 - weight) / weight * slope
    once, twice, forecasts = level - lag, level - 2 * lag, []
    for value in [*y, 0]:
        forecasts.append(2 * once - twice + weight / (1 - weight) * (once - twice))
        once += weight * (value - once)
        twice += weight * (once - twice)
    return np.array(forecasts)


def test_brown_smooths_twice_with_the_least_squares():
    from scipy.optimize import least_squares

    y = pf.datasets.bj_sales()["Sales"].to_numpy()
    fit = series(y).model(pf.BROWN())
    best = least_squares(lambda p: y - smoothed_twice(y, *p)[:-1], [0.5, y[0], 0], xtol=1e-12)
    assert_allclose(fit.tidy()["estimate"][[0, 3, 4]], best.x, rtol=1e-4)
    forecast, weight = fit.forecast(h=2), best.x[0]
    assert_allclose(forecast[".mean"][0], smoothed_twice(y, *best.x)[-1])
    variance = 2 * best.cost / (y.size - 3) * np.array([1, 1 + (2 * weight) ** 2])
    assert_allclose(forecast.distribution.variance(), variance, rtol=1e-4)


def test_brown_follows_a_line_through_nulls():
    y = [np.nan, *replaced(10 + 3 * np.arange(12), 5, np.nan), np.nan]
    assert_allclose(bounds(series(y), pf.BROWN(), 2), [[49, 52]] * 3)


def test_spline_residuals_agree_with_exact_arithmetic():
    y = pf.datasets.bj_sales()["Sales"].to_numpy()
    with pf.options(match_r=["methods.spline_level"]):
        fit, n = classic.spline_model(y), y.size
    with localcontext(prec=50):
        # Eliminating the model's covariance matrix leaves the one-step errors and their variances.
        times, stiffness = np.array([Decimal(t) for t in range(1, n + 1)]), Decimal(fit.beta)
        early, late = np.minimum.outer(times, times), np.maximum.outer(times, times)
        matrix = 100 * (1 + early * late / n**2) + early**2 * (3 * late - early) / 6 / stiffness
        rows = np.column_stack([matrix + np.eye(n, dtype=int), [Decimal(v) for v in y]])
        for t in range(n - 1):
            rows[t + 1 :, t:] -= np.outer(rows[t + 1 :, t] / rows[t, t], rows[t, t:])
        exact = [float(rows[t, -1] / rows[t, t].sqrt()) for t in range(1, n)]
    assert_allclose(fit.residuals.values[1:], exact, atol=1e-9)


@pytest.mark.parametrize("method", ["gcv", "mle"])
def test_splines_of_long_and_gappy_series(method):
    y = 0.01 * np.arange(1500) + np.random.default_rng(0).normal(size=1500)
    forecast = classic.splinef(replaced(y, 700, np.nan), h=2, method=method)
    assert_allclose(forecast.mean, 15, atol=0.3)
    assert_allclose(forecast.upper["95%"] - forecast.mean, 1.96, rtol=0.1)


def stl_then(*models, formula="y"):
    return pf.decomposition_model(pf.STL(formula), *models)


def test_decomposition_model_repeats_the_last_season():
    data = series(quarterly_series(), "1q")
    parts = data.model(pf.STL()).components()
    expected = parts["season_adjust"][-1] + parts["season_year"].tail(4)
    for model in (pf.NAIVE(), pf.NAIVE("season_adjust"), pf.NAIVE("trend + remainder")):
        assert_allclose(means(data, stl_then(model)), expected)


def test_decomposition_model_of_hours_uses_the_cycles_that_each_series_covers():
    t = np.arange(24 * 28 + 200)
    y = 50 + 8 * np.sin(t * np.pi / 12) + 6 * (t % 168 > 120)
    frames = [
        pl.DataFrame({"k": key, "y": y[:n], "t": t[:n].astype("M8[h]").astype("M8[ms]")})
        for key, n in (("long", 24 * 28), ("short", 30))
    ]
    forecasts = means(pf.tsibble(pl.concat(frames), "t", "k"), stl_then(pf.MEAN()), 200)
    assert_allclose(forecasts[:200], y[-200:], atol=0.2)
    assert_allclose(forecasts[200:], y[:30].mean())


def test_decomposition_model_passes_regressors_on():
    price = noise(44)
    y = 100 + np.resize([20, -10, -25, 15], 44) - 3 * price
    frame = series(y, "1q").with_columns(price=price).to_polars()
    fit = pf.tsibble(frame[:40], "t").model(
        pf.decomposition_model(
            pf.STL("y", season_window="periodic"), pf.TSLM("season_adjust ~ price")
        )
    )
    errors = fit.forecast(new_data=frame[40:])[".mean"].to_numpy() - y[40:]
    assert np.abs(errors).max() < 0.6 * np.std(3 * price)


def test_a_classical_decomposition_can_be_forecast():
    model = pf.decomposition_model(pf.classical_decomposition(), pf.MEAN())
    assert_allclose(means(series([10, 20, 40, 30] * 5, "1q"), model), [10, 20, 40, 30])


def test_decomposition_paths_spread_as_the_forecast_does():
    fit = pf.datasets.air_passengers().model(stl_then(pf.NAIVE(), formula="log(Passengers)"))
    drawn, derived = (fit.forecast(h=6, simulate=s).distribution.variance() for s in (True, False))
    assert_allclose(np.sqrt(drawn), np.sqrt(derived), rtol=0.1)


def test_a_component_that_fails_is_named():
    data, model = series(-quarterly_series(), "1q"), stl_then(pf.ETS(error="M"))
    assert reason(data, model).startswith("the model of season_adjust: multiplicative")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: stl_then(), "needs a model"),
        (lambda: stl_then(pf.NAIVE("trend")), "'remainder' needs one model, and has 0"),
        (lambda: stl_then(pf.NAIVE(), pf.MEAN("trend")), "'trend' needs one model, and has 2"),
        (lambda: stl_then(pf.NAIVE("y")), "no component 'y'"),
        (lambda: stl_then(pf.NAIVE("trend - remainder")), "no component"),
        (lambda: stl_then(pf.STL()), "does not forecast"),
        (lambda: pf.decomposition_model(pf.ETS(), pf.ETS()), "starts with a decomposition"),
        (
            lambda: pf.decomposition_model(
                pf.classical_decomposition(type="multiplicative"), pf.NAIVE()
            ),
            "additive",
        ),
        (lambda: pf.bagged_model(pf.ETS(), times=0), "`times`"),
        (lambda: pf.bagged_model("ETS"), "takes models"),
        (lambda: pf.THETA(method="m"), "`method`"),
        (lambda: pf.BROWN(weight=1.5), "`weight`"),
        (lambda: pf.CROSTON(interval_initial=0.5), "at least 1"),
        (lambda: pf.CROSTON(demand_param_range=(0.5, 0.1)), "ascending"),
    ],
)
def test_bad_calls(make, message):
    with pytest.raises(ValueError, match=message):
        series(quarterly_series(), "1q").model(make())


def test_generated_series_resample_the_remainder_in_blocks():
    data = series(wave(12, 60) + np.random.default_rng(0).normal(size=60), "1mo")
    fit = data.model(pf.STL("log(y)"))
    remainder = fit.components()["remainder"].to_numpy()
    drawn = fit.generate(times=50, bootstrap_block_size=6, seed=1)
    errors = np.log(drawn[".sim"].to_numpy().reshape(50, 60) / data["y"].to_numpy()) + remainder
    sources = np.abs(errors[..., None] - remainder).argmin(axis=-1)
    assert_allclose(remainder[sources], errors, atol=1e-10)
    assert np.mean(np.diff(sources) == 1) == pytest.approx(5 / 6, abs=0.02)

    later = data.filter_index(start="2005")
    part = fit.generate(new_data=later, times=50, bootstrap_block_size=6, seed=1)
    assert_array_equal(part[".sim"], drawn.filter_index(start="2005")[".sim"])
    for options in ({"h": 3}, {"new_data": pf.new_data(data, 2)}):
        with pytest.raises(ValueError, match="decomposition_model"):
            fit.generate(**options)


def test_bootstrapped_series_keep_their_nulls():
    for period in (1, 4):
        y = classic.ts(replaced(quarterly_series(), 9, np.nan), frequency=period)
        for version in classic.bld_mbb_bootstrap(y, 4):
            assert_array_equal(np.isnan(version), np.isnan(y))


def test_bagging_in_tiny_units():
    model, y = pf.bagged_model(pf.SNAIVE(), 5), quarterly_series()
    assert_allclose(means(series(y * 1e-30, "1q"), model), means(series(y, "1q"), model) * 1e-30)


def test_one_bagged_member_is_the_model_itself():
    data = series(quarterly_series(), "1q")
    assert_allclose(bounds(data, pf.bagged_model(pf.ETS(), 1), 4), bounds(data, pf.ETS(), 4))


def test_bagged_variance_is_that_of_its_paths():
    fit = series(quarterly_series(), "1q").model(pf.bagged_model(pf.SNAIVE(), 20))
    drawn, derived = (fit.forecast(h=6, simulate=s).distribution.variance() for s in (True, False))
    assert_allclose(drawn, derived, rtol=0.1)


def test_bagging_refuses_what_it_could_not_hold():
    with pytest.raises(ValueError, match="the limit is"):
        series(noise(30_000)).model(pf.bagged_model(pf.NAIVE(), 10_000))
