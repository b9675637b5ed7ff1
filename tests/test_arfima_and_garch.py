"""ARFIMA and GARCH, against their definitions and simulated processes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import pyfable as pf
from pyfable import classic
from tests.recipes import keyed, refusal, replaced, series

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

NILE = classic.data("Nile").values
DAX = 100 * np.diff(np.log(classic.data("EuStockMarkets")["DAX"].values))


def difference_weights(d, count):
    return special.binom(d, np.arange(count)) * (-1.0) ** np.arange(count)


def test_fractional_forecasts_follow_the_whole_past():
    fit = series(NILE).model(pf.ARFIMA("y", p=0, d=0.4, q=0))
    x = list(NILE - NILE.mean())
    one_step = NILE[-1] - difference_weights(0.4, 100) @ x[::-1]
    for _ in range(3):
        x.append(-difference_weights(0.4, len(x) + 1)[1:] @ x[::-1])
    forecast = fit.forecast(h=3).distribution
    assert_allclose(forecast.mean(), np.array(x[-3:]) + NILE.mean())
    growth = np.cumsum(difference_weights(-0.4, 3) ** 2)
    assert_allclose(forecast.variance(), fit.glance()["sigma2"].item() * growth)
    assert_allclose(fit.fitted()[".fitted"][-1], one_step)


def test_d_and_its_standard_error_are_those_of_theory():
    noise = np.random.default_rng(0).normal(size=(30, 1000))
    rows = [np.convolve(row, difference_weights(-0.25, 1000))[:1000] for row in noise]
    fit = keyed({str(i): row for i, row in enumerate(rows)}).model(pf.ARFIMA("y", p=0, q=0))
    d = fit.tidy().filter(term="d")
    assert d["estimate"].mean() == pytest.approx(0.25, abs=0.015)
    assert d["std.error"].mean() == pytest.approx(np.sqrt(6 / np.pi**2 / 1000), rel=0.05)


def test_both_faces_of_arfima_agree_and_pass_over_nulls():
    y = np.r_[np.nan, replaced(NILE, 40, np.nan), np.nan]
    tidy, fit = series(y).model(pf.ARFIMA("y", p=0, q=0)), classic.arfima(y, max_p=0, max_q=0)
    assert_allclose(tidy.forecast(h=3)[".mean"], classic.forecast(fit, 3).mean)
    assert fit.d == pytest.approx(classic.arfima(NILE).d, abs=0.02)
    assert_allclose(tidy.interpolate()["y"][40], (NILE[38] + NILE[40]) / 2)


def test_fitted_values_ahead_are_forecasts_from_earlier_origins():
    fit = classic.arfima(NILE, max_p=0, max_q=0)
    engine = series(NILE).model(pf.ARFIMA("y", p=0, q=0))
    earlier = engine.refit(series(NILE[:-3])).forecast(h=3)[".mean"][-1]
    assert_allclose(classic.fitted(fit, h=3).values[-1], earlier)


def test_a_very_long_series_is_refused_at_once():
    assert "200,000 rows" in refusal(series(np.resize(NILE, 200_001)), pf.ARFIMA("y"))


def variances(y, a0, a1, b1, first):
    h = [first]
    for value in y:
        h.append(a0 + a1 * (h[-1] if np.isnan(value) else value**2) + b1 * h[-1])
    return np.array(h)


def log_likelihood(y, coefficients):
    h = variances(y, *coefficients, np.nanmean(y**2))
    return np.nansum(stats.norm.logpdf(y[1:], 0, np.sqrt(h[1:-1])))


def test_a_converged_garch_is_at_the_maximum_likelihood():
    y = replaced(DAX[-400:], 100, np.nan)
    fit = series(y / 100).model(pf.GARCH("y ~ 0", optimizer="converged"))
    found = fit.tidy()["estimate"].to_numpy() * [1e4, 1, 1]
    better = optimize.minimize(lambda x: -log_likelihood(y, x), found, method="Nelder-Mead")
    assert -better.fun == pytest.approx(log_likelihood(y, found), abs=1e-5)
    assert fit.glance()["log_lik"].item() == pytest.approx(-better.fun + 398 * np.log(100))


def test_garch_variances_decay_to_their_long_run_level_and_paths_have_them():
    fit = series(DAX).model(pf.GARCH("y"))
    a0, a1, b1 = fit.tidy()["estimate"]
    level = a0 / (1 - a1 - b1)
    h = variances(DAX, a0, a1, b1, level)
    expected = level + (h[-1] - level) * (a1 + b1) ** np.arange(20)
    assert_allclose(fit.forecast(h=20).distribution.variance(), expected)
    assert_allclose(fit.components()["volatility"][1:], np.sqrt(h[1:-1]))
    drawn = fit.forecast(h=20, simulate=True, times=20000).distribution
    assert_allclose(drawn.variance(), expected, rtol=0.05)


def test_garch_has_a_mean_only_if_the_series_clearly_does():
    fit = keyed({"returns": DAX, "shifted": DAX + 1}).model(m=pf.GARCH("y"))
    assert fit.to_polars()["m"].to_list() == ["GARCH(1,1)", "GARCH(1,1) w/ mean"]
    assert_allclose(fit.forecast(h=1)[".mean"], [0, DAX.mean() + 1])


def test_an_explosive_garch_has_a_volatility():
    fit = classic.garch(DAX, start=(0.1, 0.2, 0.85), maxiter=0)
    expected = variances(DAX, 0.1, 0.2, 0.85, np.mean(DAX**2))
    assert_allclose(classic.predict(fit, genuine=True).values[1:, 0], np.sqrt(expected[1:]))


def test_garch_applies_to_other_data_and_simulates_its_equation():
    fit = classic.garch(DAX[:1000])
    applied = classic.garch(DAX, model=fit)
    assert applied.coef == fit.coef
    assert_allclose(applied.residuals[:1000], fit.residuals)
    path = classic.simulate(applied, innov=[1, -2]).values
    h = variances(np.r_[DAX, path], *fit.coef.values(), 1)
    assert_allclose(path, np.sqrt(h[-3:-1]) * [1, -2])
    assert classic.accuracy(applied)["Training set", "ME"] == pytest.approx(DAX.mean())


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda: pf.ARFIMA("y", d=1), "`d`"),
        (lambda: pf.ARFIMA("y", d=0.2, d_range=(0, 0.4)), "not both"),
        (lambda: pf.ARFIMA("y", d_range=(0.4, 0.1)), "ascend"),
        (lambda: series(NILE).model(pf.ARFIMA("y ~ PDQ(1, 0, 0)")), "no seasonal"),
        (lambda: series(NILE).model(pf.ARFIMA("y ~ 1")), "constant"),
        (lambda: classic.arfima([1, 3, 2]), "from 5"),
        (lambda: classic.arfima(NILE, xreg=NILE), "regressors"),
        (lambda: classic.arfima(NILE, drange=0.3), "lowest and the highest"),
        (lambda: pf.GARCH("y", p=0, q=0), "orders"),
        (lambda: series(DAX).model(pf.GARCH("y ~ trend()")), "no regressors"),
        (lambda: classic.garch(DAX, order=1), "`order`"),
        (lambda: classic.garch(DAX, start=[0.1]), "a0, a1, b1"),
        (lambda: classic.garch(DAX, tolerance=1), "tolerance"),
        (lambda: classic.garch([1, -1, 2]), "needs 5"),
    ],
)
def test_a_bad_call_names_its_cause(call, problem):
    with pytest.raises(ValueError, match=problem):
        call()
