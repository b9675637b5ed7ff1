"""ARIMA on hard inputs, its ways of being written, and its messages."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable import classic as c
from tests.recipes import (
    bounds,
    frame_of,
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


def walk(n, seed=0):
    return np.random.default_rng(seed).normal(size=n).cumsum()


def with_price(n=60, **more):
    price = np.random.default_rng(3).uniform(1, 2, n)
    frame = frame_of(20 - 5 * price + noise(n) / 10).with_columns(price=price)
    return pf.tsibble(frame.with_columns(**more), "t")


# Hard inputs


@pytest.mark.parametrize("value", [0, 7, -0.1, 1e-30])
def test_a_constant_series_has_intervals_of_no_width(value):
    data = series([value] * 24, "1mo")
    assert label(data, pf.ARIMA()) == "ARIMA(0,0,0) w/ mean"
    for model in (pf.ARIMA(), pf.ARIMA(pdq=(1, 1, 1), PDQ=(0, 0, 0))):
        assert_allclose(bounds(data, model, 6), value, rtol=1e-14)
    fc = c.auto_arima(c.ts([value] * 24, frequency=12)).forecast(3)
    assert_allclose([fc.mean, fc.lower["95%"]], value, rtol=1e-14)


@pytest.mark.parametrize("every", [None, "1mo"])
def test_a_straight_line_goes_on(every):
    data = series(10 + 3 * np.arange(1, 21), every)
    assert label(data, pf.ARIMA()) == "ARIMA(0,1,0) w/ drift"
    assert_allclose(bounds(data, pf.ARIMA(), 4), [[73, 76, 79, 82]] * 3, rtol=1e-10)


def test_an_exact_season_repeats():
    cycle = [10, 20, 40, 30]
    assert_allclose(bounds(series(cycle * 6, "1q"), pf.ARIMA(), 8), [cycle * 2] * 3, rtol=1e-10)
    assert_allclose(c.auto_arima(c.ts(cycle * 6, frequency=4)).forecast(8).mean, cycle * 2, 1e-10)


@pytest.mark.parametrize("n", range(2, 7))
def test_a_handful_of_points_gives_a_modest_forecast(n):
    values = [12, 15, 11, 14, 13, 16][:n]
    mean, lower, _ = bounds(series(values), pf.ARIMA(), 1)
    fc = c.auto_arima(values).forecast(1, level=95)
    for centre, bound in ((mean[0], lower[0]), (fc.mean[0], fc.lower[0, 0])):
        assert 11 <= centre <= 16
        assert centre - bound > 1


def test_one_point_is_refused():
    assert "too few" in refusal(series([12]), pf.ARIMA())


def test_an_infinite_value_is_refused():
    assert "infinite" in refusal(series(replaced(level_series(), 15, np.inf)), pf.ARIMA())


def test_the_log_of_zero_is_refused():
    data = series(replaced(level_series(), 15, 0))
    assert "transformation" in refusal(data, pf.ARIMA("log(y)"))


def test_eighty_weeks_get_a_model_without_a_season():
    t = np.arange(1, 81)
    data = series(100 + 30 * np.sin(2 * np.pi * t / 52) + noise(80), "1w")
    for model in (pf.ARIMA(), pf.ARIMA(period=52)):
        assert "[" not in label(data, model)
        assert abs(bounds(data, model, 1)[0][0] - 94) < 4


@pytest.mark.parametrize("nulls", [[31], [15, 30, 45], [10, 20, 30, 40, 50]], ids=str)
def test_nulls_leave_a_series_seasonal(nulls):
    values = wave(12, 60)
    values[np.array(nulls) - 1] = NULL
    mean = bounds(series(values, "1mo"), pf.ARIMA(), 12)[0]
    assert_allclose(mean, 200 + 40 * np.sin(2 * np.pi * np.arange(1, 13) / 12), atol=7)


def test_nulls_do_not_count_as_observations():
    values = np.concatenate(
        [level_series(), np.column_stack([[NULL] * 30, level_series()]).ravel()]
    )
    fit = series(values).model(pf.ARIMA(pdq=(0, 0, 0), constant=True))
    assert_allclose(fit.glance()["sigma2"], np.nanvar(values, ddof=1))


def test_a_series_without_two_values_in_a_row_is_fitted():
    values = walk(400)
    values[1::2] = NULL
    fit = series(values).model(pf.ARIMA(d=1))
    assert 0.6 < fit.glance()["sigma2"].item() < 1.4
    assert abs(fit.forecast(h=1)[".mean"].item() - values[-2]) < 1


def test_a_season_that_is_never_observed_is_not_differenced():
    values = wave(7, 140)
    values[5::7] = values[6::7] = NULL
    upper = bounds(series(values, "1d"), pf.ARIMA(), 7)[2]
    assert upper.max() < 320
    assert c.auto_arima(c.ts(values, frequency=7)).forecast(7).upper.values.max() < 320


def test_a_missing_regressor_does_not_sway_the_unit_root_test():
    data = with_price(price=pl.when(pl.col("t") > 20).then("price"))
    assert ",0," in label(data, pf.ARIMA("y ~ price"))


@pytest.mark.parametrize("unit", [1e-100, 1e-8, 1e6, 1e15, 1e100])
def test_units_scale_the_forecasts(unit):
    expected = bounds(series(quarterly_series(), "1q"), pf.ARIMA(), 8)
    scaled = bounds(series(quarterly_series() * unit, "1q"), pf.ARIMA(), 8)
    assert_allclose(np.array(scaled) / unit, expected, rtol=0.002)


@pytest.mark.parametrize("level", [1e5, 1e9])
def test_a_high_level_does_not_widen_the_intervals(level):
    model = pf.ARIMA(pdq=(0, 1, 1), constant=False)
    expected = bounds(series(walk(100)), model, 4)
    assert_allclose(np.array(bounds(series(walk(100) + level), model, 4)) - level, expected, 1e-4)
    with pf.options(match_r=True):
        mean, lower, _ = bounds(series(walk(100) + level), model, 1)
    assert mean - lower > 10


def test_a_hundred_thousand_days_keep_their_weekly_wave():
    n = 100_000
    values = walk(n) / 10 + 10 * np.sin(2 * np.pi * np.arange(n + 7) / 7)[:n] + noise(n) / 5
    data = series(values, "1d")
    fit = data.model(m=pf.ARIMA())
    assert "[7]" in fit["m"].item()
    assert_allclose(fit.forecast(h=7)[".mean"], values[-7:], atol=3)


def test_aicc_does_not_reward_more_coefficients_than_observations():
    data = keyed({str(seed): 9 + walk(6, seed) for seed in range(40)})
    fit = data.model(pf.ARIMA(d=0))
    assert fit.tidy().group_by("k").len()["len"].max() <= 3


def test_given_orders_survive_a_conditional_fit_that_is_not_stationary():
    values = 1.05 ** np.arange(60) + noise(60) / 100
    assert 0.95 < c.Arima(values, (1, 0, 0)).coef["ar1"] < 1


# Ways of writing a model


def test_formulas_and_keywords_give_one_specification():
    formula = pf.ARIMA("y ~ 0 + pdq(0:2, 1, 1, fixed = list(ma1 = 0.2)) + PDQ(D = 1, period = 4)")
    keywords = pf.ARIMA(
        "y", pdq=(range(3), 1, 1), D=1, period=4, constant=False, fixed={"ma1": 0.2}
    )
    assert formula == keywords
    assert pf.ARIMA("y ~ price - 1") == pf.ARIMA("y ~ price", constant=False)


def test_fixed_coefficients_apply_to_the_models_that_have_them():
    fit = series(walk(80)).model(pf.ARIMA(p=(1, 2), d=1, q=(0, 1), fixed={"ar1": 0.25}))
    assert fit.tidy().filter(term="ar1").select("estimate", "std.error").row(0) == (0.25, 0)


def test_an_exhaustive_search_is_never_worse():
    data = keyed({str(seed): walk(40, seed) + noise(40) for seed in range(8)})
    fit = data.model(quick=pf.ARIMA(), full=pf.ARIMA(stepwise=False))
    aicc = fit.glance().pivot(".model", index="k", values="AICc")
    assert (aicc["full"] <= aicc["quick"]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"p": -1}, "`p` must be a whole number"),
        ({"pdq": (1, 1)}, "three parts"),
        ({"pdq": (1, 1, 1), "q": 2}, "`q` is given twice"),
        ({"formula": "y ~ 1", "constant": False}, "`constant` is given twice"),
        ({"PDQ": (0, 1, 1)}, "needs a seasonal period"),
        ({"PDQ": (0, 1, 1), "period": 5000}, "periods up to 700"),
        ({"pdq": (4, 0, 4)}, "order_constraint"),
        ({"order_constraint": "r < 2"}, "mentions `r`"),
        ({"order_constraint": "p + 1"}, "true or false"),
        ({"fixed": {"sar1": 0.5}}, "`sar1` is fixed"),
        ({"fixed": [0.5]}, "must name"),
        ({"fixed": {"ar1": "a"}}, "must be a number"),
        ({"approximation": True, "method": "ML"}, "not both"),
        ({"formula": "y ~ prise"}, "no column 'prise'"),
    ],
)
def test_bad_calls_say_why(arguments, message):
    with pytest.raises(ValueError, match=message):
        series(level_series()).model(pf.ARIMA(**arguments))


def test_orders_that_are_too_high_and_explosive_coefficients_fail_the_series():
    data = series(level_series())
    assert "three times" in refusal(data, pf.ARIMA(pdq=(11, 0, 0), constant=True))
    explosive = pf.ARIMA(pdq=(1, 0, 0), constant=True, fixed={"ar1": 1.2})
    assert "not stationary" in refusal(data, explosive)


# Regressors


def test_forecasts_follow_future_regressors():
    fit = with_price().model(pf.ARIMA("y ~ price"))
    future = pl.DataFrame({"t": [61, 62], "price": [1.0, 3.0]})
    assert_allclose(fit.forecast(new_data=future)[".mean"], [15, 5], atol=0.7)


def test_a_missing_future_value_is_named():
    fit = with_price().model(pf.ARIMA("y ~ price"))
    with pytest.raises(ValueError, match="price"):
        fit.forecast(h=2)
    with pytest.raises(ValueError, match="'price' at 62"):
        fit.forecast(new_data=pl.DataFrame({"t": [61, 62], "price": [1.0, None]}))


def test_a_collinear_regressor_is_named_and_left_out():
    data, future = with_price(twice=2 * pl.col("price")), pl.DataFrame({"t": [61], "price": [1.0]})
    with pytest.warns(pf.PyfableWarning, match="'twice'"):
        fit = data.model(m=pf.ARIMA("y ~ price + twice"))
    plain = data.model(m=pf.ARIMA("y ~ price"))
    assert fit.tidy().equals(plain.tidy())
    forecasts = [one.forecast(new_data=future.with_columns(twice=None)) for one in (fit, plain)]
    assert forecasts[0][".mean"].equals(forecasts[1][".mean"])


def test_regressors_that_differencing_removes_or_that_are_undefined_are_named():
    assert "`trend()`" in refusal(with_price(), pf.ARIMA("y ~ trend() + pdq(d = 2)"))
    assert "`log(price - 1.5)`" in refusal(with_price(), pf.ARIMA("y ~ log(price - 1.5)"))


def test_an_exact_regression_has_intervals_of_no_width():
    fit = with_price(y=3 + 2 * pl.col("price")).model(pf.ARIMA("y ~ price"))
    table = fit.forecast(new_data=pl.DataFrame({"t": [61], "price": [10.0]})).hilo(95)
    assert_allclose(table.select("95%_lower", "95%_upper").row(0), 23)


def test_interpolation_of_a_random_walk_is_linear():
    data = series([1, 3, NULL, NULL, 9, 8, 10, 12, 11])
    filled = data.model(pf.ARIMA(pdq=(0, 1, 0), constant=False)).interpolate()
    assert_allclose(filled["y"][:5], [1, 3, 5, 7, 9], rtol=1e-6)


# The classic face


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y, x: c.Arima(y, xreg=x[:5]), "5 rows, but the series has 30"),
        (lambda y, x: c.Arima(y, xreg={"a": x, "b": 2 * x}), "`b` is zero or a combination"),
        (lambda y, x: c.auto_arima(y, xreg={"a": x, "b": 2 * x}), "account for 'b'"),
        (lambda y, x: c.Arima(y, xreg={"a": ["u"] * 30}), "'a' of `xreg` must hold numbers"),
        (lambda y, x: c.Arima(y, xreg={"a": x}).forecast(3), "regressors: 'a'"),
        (lambda y, x: c.Arima(y, xreg={"a": x}).forecast(xreg=[1, NULL]), "'a' is missing"),
        (lambda y, x: c.Arima(y, xreg={"a": x}).forecast(3, xreg=[1, 2]), "2 rows"),
        (lambda y, x: c.Arima(y).forecast(xreg=x), "no regressors"),
        (lambda y, x: c.Arima(y, seasonal=(0, 1, 0)), "frequency is 1"),
        (lambda y, x: c.arima(y, (1, 0, 0), fixed=[0.5]), "2 coefficients"),
        (lambda y, x: c.Arima(y, (1, 0, 0), model=c.Arima(y)), "give only"),
        (lambda y, x: c.Arima(y[:2], (0, 2, 0)), "too few"),
        (lambda y, x: c.auto_arima(y, d=1, stationary=True), "stationary=False"),
    ],
)
def test_classic_calls_that_cannot_work_say_why(call, message):
    with pytest.raises(ValueError, match=message):
        call(level_series(), walk(30))


def test_future_regressors_are_matched_by_name():
    fit = c.Arima(level_series(), xreg=pl.DataFrame({"a": walk(30), "b": walk(30, 1)}))
    assert_allclose(fit.forecast(xreg={"b": [2], "a": [1]}).mean, fit.forecast(xreg=[[1, 2]]).mean)


def test_a_model_applied_to_later_data_keeps_its_trend():
    y = c.ts(2 * np.arange(40) + noise(40))
    fit = c.Arima(y[:30], (1, 0, 0), include_drift=True)
    assert_allclose(
        c.Arima(y[20:], model=fit).forecast(3).mean, c.Arima(y, model=fit).forecast(3).mean
    )


def test_a_fresh_path_starts_in_the_stationary_distribution():
    fit = c.Arima(100 + 5 * noise(50), (1, 0, 0), fixed=(0.9, 100))
    starts = [c.simulate(fit, 1, seed=seed, future=False)[0] for seed in range(300)]
    assert_allclose([np.mean(starts), np.var(starts)], [100, fit.sigma2 / 0.19], rtol=0.2)


def test_a_search_that_runs_out_of_models_warns():
    with pytest.warns(pf.PyfableWarning, match="nmodels=5"):
        c.auto_arima(level_series(), nmodels=5)


def test_the_roots_are_plotted():
    figure = c.plot(c.Arima(c.ts(quarterly_series(), frequency=4), (1, 0, 0), (0, 1, 1)))
    assert [len(axes.collections[0].get_offsets()) for axes in figure.axes] == [1, 4]


def test_ets_imports_nothing_of_arima():
    code = """
import sys, pyfable as pf
from pyfable.classic import ets, forecast
data = pf.datasets.air_passengers()
data.model(pf.ETS()).forecast(h=2).hilo(95), forecast(ets(data))
sys.exit(", ".join(name for name in sys.modules if "arima" in name or name.endswith(".bfgs")) or 0)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
