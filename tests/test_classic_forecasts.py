"""The classic forecasting functions: hard inputs, bad calls, and departures from R."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from pyfable import classic as c

NAN = np.nan
T = np.arange(1, 33)
NOISE = (37 * T * T % 101 - 50) / 10
QUARTERS = c.ts(100 + NOISE + np.tile([20, -10, -25, 15], 8), start=2010, frequency=4)
GROWING = c.ts((100 + 6 * T) * np.tile([1.2, 0.9, 0.75, 1.15], 8) + NOISE, frequency=4)

METHODS = {
    "forecast": c.forecast,
    "ses": c.ses,
    "holt": c.holt,
    "hw": c.hw,
    "simple hw": lambda y, h: c.hw(y, h, "multiplicative", initial="simple"),
    "stlf": c.stlf,
    "meanf": c.meanf,
    "naive": c.naive,
    "snaive": c.snaive,
    "drift": lambda y, h: c.rwf(y, h, drift=True),
}
each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def with_value(y, positions, value):
    changed = y.copy()
    changed[positions] = value
    return changed


@each_method
def test_forecasts_follow_the_data_and_survive_pickling(method):
    fc = method(QUARTERS, h=5)
    assert (fc.mean.start, fc.upper.end, fc.upper.names) == ((2018, 1), (2019, 1), ["80%", "95%"])
    assert (fc.lower["95%"] < fc.lower["80%"]).all()
    assert (fc.lower["80%"] < fc.mean).all()
    assert (fc.mean < fc.upper["80%"]).all()
    assert fc.to_polars().columns[:3] == ["index", "Point Forecast", "Lo 80"]
    assert c.summary(pickle.loads(pickle.dumps(fc))) == c.summary(fc)
    assert c.plot(fc).get_suptitle() == f"Forecasts from {fc.method}"


@each_method
@pytest.mark.parametrize("missing", [[0, 1], [14], [30, 31]], ids=["first", "middle", "last"])
def test_a_few_missing_values_change_little(method, missing):
    whole, gappy = method(QUARTERS, h=4), method(with_value(QUARTERS, missing, NAN), h=4)
    assert gappy.mean.start == whole.mean.start
    assert np.isfinite(gappy.upper).all()
    assert ((whole.lower["95%"] - 1 < gappy.mean) & (gappy.mean < whole.upper["95%"] + 1)).all()
    assert np.isfinite(np.asarray(c.accuracy(gappy))).all()


@each_method
def test_a_constant_is_forecast_exactly(method):
    fc = method(c.ts([7] * 24, frequency=4), h=3)
    assert_allclose(np.column_stack([fc.mean, fc.lower, fc.upper]), 7, rtol=1e-6)


@each_method
@pytest.mark.parametrize("scale", [1e-8, 1e15])
def test_forecasts_scale_with_the_data(method, scale):
    assert_allclose(method(QUARTERS * scale, h=4).mean / scale, method(QUARTERS, h=4).mean, 0.02)


@each_method
@pytest.mark.parametrize(
    ("y", "message"),
    [
        (QUARTERS * NAN, "missing"),
        (with_value(QUARTERS, 5, np.inf), "infinite value, at position 5"),
        (QUARTERS * 1e300, "rescale"),
        (QUARTERS * 1e-300, "rescale"),
    ],
    ids=["empty", "infinite", "huge", "tiny"],
)
def test_unusable_series_are_refused(method, y, message):
    with pytest.raises(ValueError, match=message):
        method(y, h=4)


@pytest.mark.parametrize("n", range(1, 7))
def test_ets_forecasts_the_shortest_series(n):
    mean = c.forecast(c.ets([12, 15, 11, 14, 13, 16][:n]), h=1).mean[0]
    assert 11 <= mean <= 16


def test_a_line_is_continued():
    assert_allclose(c.forecast(10 + 3 * np.arange(1, 21), h=3).mean, [73, 76, 79], rtol=1e-6)


def test_a_named_season_may_be_longer_than_rs_limit():
    t = np.arange(1, 157)
    y = c.ts(100 + 30 * np.sin(2 * np.pi * t / 52) + (37 * t * t % 101 - 50) / 10, frequency=52)
    assert c.forecast(c.ets(y, "ANA"), h=13).mean[-1] == pytest.approx(130, abs=6)
    with pf.options(match_r=True), pytest.warns(pf.PyfableWarning, match="above 24"):
        assert c.ets(y).components[2] == "N"


def test_a_short_series_keeps_the_named_components():
    assert c.ets(QUARTERS[:9], "ANA").method == "ETS(A,N,A)"
    for n in (12, 15):
        with pytest.raises(ValueError, match="too few for the model 'ANA'"):
            c.ets(c.ts(QUARTERS[:n], frequency=12), "ANA")


def test_a_fixed_parameter_applies_only_to_the_models_that_have_it():
    chosen = c.ets(c.ts(50 + NOISE), phi=0.9)
    assert chosen.par == c.ets(c.ts(50 + NOISE), "ZNN").par
    assert c.ets(c.ts(50 + NOISE), beta=0.0001).sigma2 == chosen.sigma2


def test_a_fit_keeps_its_own_copy_of_the_data():
    y = QUARTERS.copy()
    fit = c.ets(y)
    y[:] = 0
    assert_array_equal(fit.x, QUARTERS)
    assert_array_equal(fit.fitted, c.ets(QUARTERS).fitted)


def test_a_model_applied_to_few_points_keeps_its_variance():
    fit = c.ets(QUARTERS, "ANA")
    again = c.ets(QUARTERS[:3], model=fit, use_initial_values=True)
    assert again.sigma2 == fit.sigma2
    assert_array_equal(again.fitted, fit.fitted[:3])


def test_the_states_rebuild_the_fitted_values():
    fit = c.ets(with_value(QUARTERS, [0, 1, 9], NAN), "AAA", damped=False)
    before = c.lag(fit.states, -1)
    assert_allclose((before["l"] + before["b"] + before["s4"])[:-1], fit.fitted)


def test_steps_ahead_damp_as_the_model_does():
    fit = c.ets(c.ts(GROWING), "AAN", damped=True, phi=0.8)
    reach = np.cumsum(0.8 ** np.arange(1, 4))
    (first_level, first_slope), (level, slope) = fit.states.values[[0, -1]]
    assert c.fitted(fit, h=3)[2] == pytest.approx(first_level + reach[2] * first_slope)
    assert_allclose(c.forecast(fit, h=3, simulate=True, npaths=9).mean, level + reach * slope)


def test_simple_holt_intervals_match_simulation():
    fc = c.holt(GROWING, h=8, level=80, initial="simple", alpha=0.3, beta=0.4)
    errors = np.random.default_rng(0).normal(0, fc.model.sigma, (8, 100_000))
    level, slope = fc.model.states[-1].values()
    for error in errors:
        y = level + slope + error
        previous, level = level, 0.3 * y + 0.7 * (level + slope)
        slope = 0.4 * (level - previous) + 0.6 * slope
    assert fc.upper[-1, 0] - fc.mean[-1] == pytest.approx(1.28155 * y.std(), rel=0.01)


def test_simple_multiplicative_smoothing_survives_a_falling_start():
    level = np.concatenate([np.linspace(3600, 1400, 8), 4000 + 1500 * np.sin(T[:28] / 2)])
    y = c.ts(level * np.tile([1.1, 1.05, 0.95, 0.9], 9), frequency=4)
    fc = c.hw(y, h=4, seasonal="multiplicative", initial="simple")
    assert c.accuracy(fc)["Training set", "MAPE"] < 25


def test_multiplicative_holt_winters_intervals_match_simulation():
    alpha, beta, gamma = 0.4, 0.2, 0.3
    fit = c.HoltWinters(GROWING * 100, alpha, beta, gamma, "multiplicative")
    level, slope, *seasons = c.coef(fit).values()
    spread, spreads = np.std(c.residuals(fit), ddof=1), []
    for error in np.random.default_rng(0).normal(0, spread, (9, 100_000)):
        y = (level + slope) * seasons[-4] + error
        previous, level = level, alpha * y / seasons[-4] + (1 - alpha) * (level + slope)
        slope = beta * (level - previous) + (1 - beta) * slope
        seasons.append(gamma * y / level + (1 - gamma) * seasons[-4])
        spreads.append(y.std())
    predicted = c.predict(fit, 9, prediction_interval=True)
    assert_allclose((predicted["upr"] - predicted["fit"]) / 1.959964, spreads, rtol=0.02)


def test_holt_winters_does_not_depend_on_tiny_units():
    assert c.HoltWinters(GROWING * 1e-9).alpha == pytest.approx(c.HoltWinters(GROWING).alpha, 1e-3)


def test_least_squares_steps_back_from_parameters_that_explode():
    rng = np.random.default_rng(0)
    y = c.ts(1000 + rng.normal(size=20_000).cumsum() + np.resize(np.arange(7), 20_000), frequency=7)
    assert c.HoltWinters(y, optim_start=[0.2, 1, 1]).SSE / len(y) < 1.3
    assert c.hw(y, initial="simple").model.sigma2 < 1.3


def test_seasonal_indices_recover_a_stable_pattern():
    pattern = np.array([120, 90, 75, 115])
    result = c.seasonal_index(c.ts(np.tile(pattern, 3)[1:-1] * 2, start=(2020, 2), frequency=4))
    assert_allclose(result.index, pattern)
    assert_allclose(result.adjusted, 200)


def test_decompose_steps_over_missing_values():
    pattern = np.array([20, -10, -25, 15])
    y = with_value(c.ts(T + np.tile(pattern, 8), frequency=4), 13, NAN)
    assert_allclose(c.decompose(y).figure, pattern)


def test_a_bound_beyond_a_negative_powers_ceiling_is_infinite():
    with pytest.warns(pf.PyfableWarning, match="outside the transformation's range"):
        fc = c.naive([2, 9, 3, 20, 4, 30, 25], h=1, level=95, lambda_=-0.8)
    assert_allclose([fc.lower[0, 0], fc.mean[0], fc.upper[0, 0]], [1.838, 25, np.inf], rtol=1e-3)


def test_undefined_results_come_with_a_message():
    with pytest.warns(pf.PyfableWarning, match="intervals are not finite"):
        assert c.meanf([5], h=1).mean[0] == 5
    with pytest.warns(pf.PyfableWarning, match="outliers"):
        c.forecast(with_value(QUARTERS, 13, 1e9))
    with pytest.warns(pf.PyfableWarning, match="'MAPE' cannot be computed"):
        assert c.accuracy([1, 2], [0, 2])["Test set", "MAE"] == 0.5


def test_a_seed_of_its_own_leaves_the_stream_alone():
    fit = c.ets(QUARTERS, "ANA")
    c.set_seed(5)
    expected = c.rnorm(2)
    c.set_seed(5)
    assert_array_equal(c.simulate(fit, seed=1), c.simulate(fit, seed=1))
    assert_array_equal(c.rnorm(2), expected)


def test_cross_validation_passes_regressors_and_reports_failures():
    def echo(y, h, xreg, newxreg):
        assert len(xreg) == len(y)
        if len(y) == 3:
            raise ValueError("no fit")
        return replace(c.naive(y, h), mean=newxreg)

    with pytest.warns(pf.PyfableWarning, match="after 3 observations, no fit"):
        errors = c.tsCV([1, 2, 3, 4, 5], echo, xreg=[0, 0, 1, 1, 1])
    assert_array_equal(errors, [2, 2, NAN, 4, NAN])


def test_printouts_name_the_callers_variable():
    train = QUARTERS[:24]
    assert 'ets(y = train, model = "ANN", alpha = 0.15)' in repr(c.ets(train, "ANN", alpha=0.15))
    assert c.forecast(train).series == "train"
    assert c.plot(train).axes[0].get_ylabel() == "train"


def test_lines_add_to_the_latest_plot():
    figure = c.plot(QUARTERS, col="blue", main="$1 and $2", ylim=(0, 200))
    c.lines(c.ma(QUARTERS, 4), col=2, lty="dashed", lwd=2)
    c.lines(c.snaive(QUARTERS), col="grey50")
    c.points([2012], [50], pch=19)
    c.abline(h=100)
    c.legend("topleft", ["data", "trend"], col=["blue", 2])
    figure.canvas.draw()
    data, trend, future, *_ = figure.axes[0].lines
    assert (data.get_color(), trend.get_linestyle(), future.get_xdata()[0]) == ("blue", "--", 2018)
    assert (len(figure.axes[0].lines), figure.axes[0].get_ylim()) == (5, (0, 200))


def test_models_and_decompositions_plot_their_parts():
    def labels(result, *args):
        return [axes.get_ylabel() for axes in c.plot(result, *args).axes]

    fit = c.HoltWinters(QUARTERS)
    assert labels(c.ets(QUARTERS, "ANA")) == ["observed", "level", "season"]
    assert labels(c.decompose(QUARTERS)) == ["observed", "trend", "seasonal", "random"]
    assert labels(fit, c.predict(fit, 4, True)) == labels(fit) == ["Observed / Fitted"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y: c.ets(y, "AAX"), "not an ETS model"),
        (lambda y: c.ets(y, "ANN", damped=True), "contradicts"),
        (lambda y: c.ets(y, "AAM"), "restrict=False"),
        (lambda y: c.ets(y, "MAM", lambda_=0), "not additive"),
        (lambda y: c.ets(y - 100, "MNN"), "strictly positive"),
        (lambda y: c.ets(y - 100, lambda_=0), "needs positive data"),
        (lambda y: c.ets(y.values, "AAA"), "frequency above 1"),
        (lambda y: c.ets(y, alpha=2), "from 0 to 1"),
        (lambda y: c.ets(y, "ANN", beta=0.1), "needs a trend"),
        (lambda y: c.ets(y, lower=[0, 0]), "four numbers"),
        (lambda y: c.ets(y, opt_crit="m"), "must be one of"),
        (lambda y: c.ets(y, lambda_="log"), "must be a number"),
        (lambda y: c.ets(y, use_initial_values=True), "earlier fit"),
        (lambda y: c.ets(y.values, c.ets(y)), "period is 4"),
        (lambda y: c.forecast(c.ets(y), h=0), "whole number"),
        (lambda y: c.forecast(c.ets(y), h=10**9), "whole number"),
        (lambda y: c.forecast(c.ets(y), level=100), "at most 99.99"),
        (lambda y: c.forecast(c.ets(y), simulate=True, npaths=10**9), "npaths"),
        (lambda y: c.simulate(c.ets(y), nsim=3, innov=[1, 2]), "needs 3 finite"),
        (lambda y: c.hw(y.values), "frequency above 1"),
        (lambda y: c.hw(y[:6]), "at least 7"),
        (lambda y: c.holt([1]), "two observations"),
        (lambda y: c.holt(y, initial="simple", alpha=2), "from 0 to 1"),
        (lambda y: c.snaive(y[:3]), "every season"),
        (lambda y: c.HoltWinters(y.values), "gamma=False"),
        (lambda y: c.HoltWinters(y[:7]), "2 full cycles"),
        (lambda y: c.HoltWinters(with_value(y, 3, NAN)), "missing"),
        (lambda y: c.HoltWinters(y, alpha=0), "needs a level"),
        (lambda y: c.HoltWinters(y, s_start=[1]), "4 values"),
        (lambda y: c.HoltWinters(y * 1e300), "rescale"),
        (lambda y: c.decompose(y[:7]), "two full cycles"),
        (lambda y: c.seasonal_index(y * 0), "moving average"),
        (lambda y: c.ma(y, 33), "order"),
        (lambda y: c.BoxCox_lambda(y - 100, "loglik"), "positive"),
        (lambda y: c.InvBoxCox(y, 0, biasadj=True), "fvar"),
        (lambda y: c.accuracy(c.naive(y, 2), [1, 2, 3]), "2 forecasts for 3"),
        (lambda y: c.accuracy(c.naive(y), c.ts([1, 2], frequency=4)), "share no times"),
        (lambda y: c.accuracy(c.ets(y), y), "no forecasts"),
        (lambda y: c.accuracy(c.naive(y), test=[99]), "positions"),
        (lambda y: c.tsCV(y, c.hw, window=3), "at least 7"),
        (lambda y: c.tsCV(y, lambda x, h: c.ets(x)), "must return a forecast"),
        (lambda y: c.coef(y), "does not apply"),
        (lambda y: c.lines(y), "no plot"),
        (lambda y: c.plot(y, colour="red"), "no parameter `colour`"),
        (lambda y: c.plot(y, col="rouge"), "not a colour"),
        (lambda y: c.rnorm(-1), "whole number"),
        (lambda y: c.sample(3, 4), "from 0 to 3"),
    ],
)
def test_bad_calls_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(QUARTERS)
