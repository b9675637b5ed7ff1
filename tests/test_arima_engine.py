"""The ARIMA engine against independent truths: dense Gaussian algebra and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, signal

import pyfable as pf
from pyfable import classic as c
from pyfable.core.context import Horizon
from tests.recipes import series

NULL = np.nan
# Order, seasonal order, period and coefficients.
MODELS = [
    ((0, 0, 0), (0, 0, 0), 1, []),
    ((3, 0, 0), (0, 0, 0), 1, [0.5, -0.3, 0.2]),
    ((0, 0, 4), (0, 0, 0), 1, [0.5, -0.3, 0.2, 0.1]),
    ((1, 0, 1), (0, 0, 0), 1, [0.8, 1.7]),
    ((2, 0, 1), (2, 0, 1), 12, [0.4, 0.015, 0.3, 0.5, 0.2, -0.6]),
    ((5, 0, 3), (1, 0, 2), 2, [0.2, 0.1, -0.2, 0.1, 0.2, 0.3, 0.2, 0.1, 0.4, -0.3, 0.2]),
    ((1, 1, 1), (1, 1, 0), 4, [0.5, -0.4, -0.3]),
    ((0, 2, 2), (0, 0, 1), 7, [-0.5, 0.2, -0.7]),
]
GAPS = [(), (30, 31, 55), (7, 8, 9, 10, 12, 78), (0, 2, 40, 79)]


def polynomial(coefficients, stride):
    full = np.zeros(len(coefficients) * stride + 1)
    full[0], full[stride::stride] = 1, coefficients
    return full


def covariance_and_diffuse_part(order, seasonal, period, coefficients, n):
    """For unit shocks: the series' covariance, and the columns that its history can add."""
    sizes = np.cumsum([order[0], order[2], seasonal[0]])
    ar, ma, sar, sma = np.split(np.array(coefficients), sizes)
    top = np.convolve(polynomial(ma, 1), polynomial(sma, period))
    bottom = np.convolve(polynomial(-ar, 1), polynomial(-sar, period))
    psi = signal.lfilter(top, bottom, signal.unit_impulse(3000))
    stationary = linalg.toeplitz([psi[lag:] @ psi[: psi.size - lag] for lag in range(n)])
    delta = np.ones(1)
    for stride in [1] * order[1] + [period] * seasonal[1]:
        delta = np.convolve(delta, polynomial([-1], stride))
    sums = signal.lfilter([1], delta, np.eye(n), axis=0)
    return sums @ stationary @ sums.T, sums[:, : delta.size - 1]


def best_predictions(covariance, diffuse, y):
    """Kriging: the mean and variance of each missing value, and the restricted log-likelihood."""
    known = ~np.isnan(y)
    inner, basis, k = covariance[np.ix_(known, known)], diffuse[known], diffuse.shape[1]
    system = np.block([[inner, basis], [basis.T, np.zeros((k, k))]])
    links = np.vstack([covariance[np.ix_(known, ~known)], diffuse[~known].T])
    weights, data = np.linalg.solve(system, links), np.append(y[known], np.zeros(k))
    variance = covariance.diagonal()[~known] - np.sum(weights * links, axis=0)
    count, squares = known.sum() - k, data @ np.linalg.solve(system, data)
    deviance = count * (np.log(2 * np.pi * squares / count) + 1) + np.linalg.slogdet(system)[1]
    return data @ weights, variance, -deviance / 2


def fixed_model(y, order, seasonal, period, coefficients):
    return c.arima(
        c.ts(y, frequency=period), order, seasonal, include_mean=False, fixed=coefficients
    )


def sample(gaps, n=80):
    y = np.random.default_rng(1).normal(size=n)
    y[list(gaps)] = NULL
    return y


@pytest.mark.parametrize("gaps", GAPS, ids=str)
@pytest.mark.parametrize("model", MODELS, ids=lambda model: str(model[:3]))
def test_the_filter_agrees_with_dense_algebra(model, gaps):
    y = sample(gaps)
    fit = fixed_model(y, *model)
    mean, variance, log_likelihood = best_predictions(
        *covariance_and_diffuse_part(*model, 95), np.append(y, [NULL] * 15)
    )
    ahead = fit.predict(15)
    # R's prior for the start is only nearly diffuse.
    exact = model[0][1] + model[1][1] == 0
    tolerance = 1e-9 if exact else 1e-3
    assert_allclose(ahead.pred, mean[-15:], atol=tolerance)
    assert_allclose(ahead.se.values**2 / fit.sigma2, variance[-15:], rtol=tolerance)
    inner = [at for at, row in enumerate(gaps) if row > 0]
    assert_allclose(fit.engine.interpolated()[list(gaps)][inner], mean[inner], atol=tolerance)
    if exact or 2 not in gaps:
        assert_allclose(fit.loglik, log_likelihood, atol=10 * tolerance)


@pytest.mark.parametrize("gaps", [(), (700,), (3, 4, 300, 880), range(5, 900, 20)])
def test_the_steady_state_of_a_long_series_changes_nothing(gaps):
    model, y = MODELS[4], sample(gaps, 900)
    expected = best_predictions(*covariance_and_diffuse_part(*model, 900), y)[2]
    assert_allclose(fixed_model(y, *model).loglik, expected, rtol=1e-10)


@pytest.mark.parametrize("level", [0, 5])
def test_a_constant_series_whose_gaps_leave_no_difference_is_fitted(level):
    y = np.where(np.arange(27) % 3, NULL, level)
    fit = series(y, "1q").model(pf.ARIMA("y ~ 0 + pdq(1, 1, 1) + PDQ(0, 1, 1)"))
    assert_allclose(fit.forecast(h=4)[".mean"], level)


def test_fitted_values_ahead_are_forecasts_from_each_origin():
    model, y = MODELS[6], sample([30])
    expected = [fixed_model(y[: row - 3], *model).predict(4).pred[3] for row in range(20, 40)]
    assert_allclose(c.fitted(fixed_model(y, *model), h=4)[20:40], expected, atol=1e-8)


def test_paths_have_the_forecasts_moments_even_after_trailing_nulls():
    y = sample([77, 78, 79]).cumsum()
    fit = series(y).model(pf.ARIMA(pdq=(1, 1, 1), constant=True, fixed={"ar1": 0.6, "ma1": 0.3}))
    exact = fit.forecast(h=4).hilo(80)
    drawn = fit.forecast(h=4, simulate=True, times=40_000).hilo(80)
    width = (exact["80%_upper"] - exact["80%_lower"]).to_numpy()
    for column in (".mean", "80%_lower", "80%_upper"):
        assert_allclose((drawn[column] - exact[column]).to_numpy() / width, 0, atol=0.015)


def test_conditional_squares_of_an_autoregression_are_least_squares():
    y = signal.lfilter([1], [1, -0.5, 0.3], sample([], 200))
    expected = np.linalg.lstsq(np.column_stack([y[1:-1], y[:-2]]), y[2:])[0]
    assert_allclose(c.arima(y, (2, 0, 0), include_mean=False, method="CSS").coef, expected, 1e-4)


def test_conditional_squares_go_on_after_a_gap():
    shocks = sample([], 400)
    y = np.convolve(shocks, [1, 0.6])[:400]
    complete = c.arima(y, (0, 0, 1), method="CSS")
    y[5] = NULL
    holed = c.arima(y, (0, 0, 1), method="CSS")
    assert np.isnan(holed.residuals.values).sum() == 1
    assert_allclose(holed.coef["ma1"], complete.coef["ma1"], atol=0.01)


def test_a_start_that_is_not_invertible_ends_at_the_invertible_twin():
    y = np.convolve(sample([], 300), [1, 0.4, 0.5])[:300]
    usual = c.arima(y, (0, 0, 2), include_mean=False)
    a, b = usual.coef.values()
    twin = c.arima(
        y,
        (0, 0, 2),
        include_mean=False,
        method="ML",
        init=(a / b, 1 / b),
        optim_control={"maxit": 0},
    )
    assert_allclose(twin.coef, usual.coef, rtol=1e-10)


@pytest.mark.parametrize("unit", [1e-9, 1e-4, 1, 1e9])
def test_the_standard_error_of_a_mean_follows_the_units(unit):
    y = (5 + sample([])) * unit
    fit = c.arima(y)
    assert_allclose(fit.coef["intercept"], y.mean(), rtol=1e-9)
    assert_allclose(np.sqrt(fit.var_coef[0, 0]), y.std() / np.sqrt(y.size), rtol=1e-3)


def test_inverse_roots_multiply_out_to_the_polynomials():
    roots = fixed_model(sample([]), *MODELS[6]).engine.inverse_roots(0)
    assert_allclose(np.poly(roots["AR"]), np.convolve([1, -0.5], [1, 0, 0, 0, 0.3]), atol=1e-12)
    assert_allclose(roots["MA"], [0.4])


def test_a_random_walks_forecast_is_its_last_value():
    y = sample([]).cumsum()
    future = c.Arima(y, (0, 1, 0)).engine.forecast(Horizon(3))
    assert_allclose(future.mu, y[-1])
    assert_allclose(future.sigma2[0], np.mean(np.diff(y) ** 2) * np.arange(1, 4), rtol=1e-6)
