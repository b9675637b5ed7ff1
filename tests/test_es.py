"""`es`, `sma` and `ES`: departures from R against independent truths, and hard inputs."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from pyfable import classic
from pyfable.classic import es, forecast, measures, plot, rmultistep, set_seed, sma, summary, ts
from pyfable.models.es.pools import MODELS
from tests.recipes import keyed, level_series, noise, quarterly_series, replaced, wave

QUARTERS = ts(quarterly_series() + np.arange(32), frequency=4)
Z95 = 1.959963984540054


def textbook_fitted(y, name, alpha, beta, gamma, phi, level, trend, seasons):
    """The smoothing equations of Hyndman et al. (2008), table 2.1, from the states at time 0."""
    seasons, fitted = list(seasons), []
    remove = np.divide if name[-1] == "M" else np.subtract
    for t, value in enumerate(y):
        growth = trend**phi if name[1] == "M" else phi * trend
        base = level * growth if name[1] == "M" else level + growth
        fitted.append(base * seasons[t] if name[-1] == "M" else base + seasons[t])
        moved = alpha * remove(value, seasons[t]) + (1 - alpha) * base
        change = moved / level if name[1] == "M" else moved - level
        level, trend = moved, beta / alpha * change + (1 - beta / alpha) * growth
        seasons.append(gamma * remove(value, base) + (1 - gamma) * seasons[t])
    return fitted


@pytest.mark.parametrize("name", MODELS)
def test_every_model_follows_the_textbook_equations(name):
    smoothing = {"alpha": 0.4, "beta": 0.1, "gamma": 0.3}
    smoothing = {
        k: v
        for (k, v), c in zip(smoothing.items(), "A" + name[1] + name[-1], strict=True)
        if c != "N"
    }
    fit = es(QUARTERS, name, persistence=smoothing, phi=0.9 if "d" in name else None)
    lead = fit.lags[-1]
    start = {part: fit.states[part].values[:lead] for part in fit.initial}
    expected = textbook_fitted(
        QUARTERS.values,
        name,
        *(smoothing.get(term, 0) for term in ("alpha", "beta", "gamma")),
        fit.phi,
        start["level"][-1],
        start.get("trend", [0])[-1],
        start.get("seasonal", [0]),
    )
    assert_allclose(fit.fitted, expected, rtol=1e-10)


def test_an_additive_season_keeps_its_sign_under_a_multiplicative_trend():
    ahead = es(QUARTERS, "AMA", h=8).forecast.values
    assert_allclose(ahead[4:], ahead[:4] + 4, atol=1.5)


@pytest.mark.parametrize("name", ["ANN", "MAdN", "MAM"])
def test_reusing_a_model_reproduces_its_fit(name):
    fit = es(QUARTERS, name)
    assert_allclose(es(QUARTERS, model=fit).fitted, fit.fitted, rtol=1e-12)


@pytest.mark.parametrize("loss", ["MSEh", "TMSE", "MSCE"])
def test_a_multistep_loss_over_one_step_is_the_mse(loss):
    fit, plain = es(QUARTERS, "MAM", loss=loss, h=1), es(QUARTERS, "MAM", loss="MSE")
    assert fit.lossValue == pytest.approx(plain.lossValue)


def test_multistep_errors_are_those_of_forecasts_from_each_origin():
    fit, average = es(QUARTERS, "AAdA"), sma(QUARTERS, 3)
    actual = QUARTERS.values[20:26]
    assert_allclose(
        rmultistep(fit, 6).values[20], actual - es(QUARTERS[:20], fit, h=6).forecast.values
    )
    assert_allclose(
        rmultistep(average, 6).values[20], actual - sma(QUARTERS[:20], 3, h=6).forecast.values
    )


def test_multistep_losses_agree_with_the_error_matrix():
    for loss, value in {
        "GPL": lambda e: np.linalg.slogdet(e.T @ e / len(e))[1],
        "GTMSE": lambda e: np.log(np.mean(e**2, axis=0)).sum(),
    }.items():
        fit = es(QUARTERS, "AAA", loss=loss, h=5)
        assert fit.lossValue == pytest.approx(value(rmultistep(fit, 5).values))


def half_width(fit, **arguments):
    ahead = forecast(fit, **arguments)
    return (ahead.upper.values - ahead.lower.values).ravel() / 2


def test_simulated_intervals_have_the_models_own_variance():
    fit = es(QUARTERS[:14], "AAdA")
    set_seed(1)
    simulated = half_width(fit, h=5, interval="simulated", nsim=40_000)
    assert_allclose(simulated, half_width(fit, h=5, interval="approximate"), rtol=0.02)
    assert simulated[0] == pytest.approx(Z95 * fit.sigma * fit.allowance, rel=0.02)


@pytest.mark.parametrize("name", ["MNN", "MAN", "AAA"])
def test_a_cumulative_interval_matches_simulation(name):
    fit = es(QUARTERS if name == "AAA" else 100 + np.cumsum(noise(40)) / 2, name)
    set_seed(1)
    simulated = half_width(fit, h=6, interval="simulated", cumulative=True, nsim=40_000)
    assert_allclose(
        half_width(fit, h=6, interval="approximate", cumulative=True), simulated, rtol=0.02
    )


def test_confidence_intervals_are_symmetric():
    fit = es(level_series(), "ANN", persistence=0, initial="optimal")
    error, lower, upper = fit.confint().values[0]
    assert error == pytest.approx(fit.scale / np.sqrt(30), rel=1e-3)
    assert (lower + upper) / 2 == pytest.approx(fit.B["level"])


def test_a_combination_has_every_model_that_its_letters_allow():
    assert set(es(QUARTERS, "CXX").ICw) == {
        e + t + s for e in "AM" for t in ("N", "A", "Ad") for s in "NA"
    }


def test_nonparametric_bounds_leave_their_share_outside():
    fit = es(np.cumsum(np.random.default_rng(0).normal(size=400)), "ANN")
    ahead = forecast(fit, h=8, interval="nonparametric", level=0.8)
    offsets = ahead.upper.values[:, 0] - ahead.mean.values
    assert np.mean(rmultistep(fit, 8).values > offsets) == pytest.approx(0.1, abs=0.01)
    assert offsets[7] / offsets[1] == pytest.approx(2, rel=0.25)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (ts([7.0] * 24, frequency=12), [7] * 4),
        (ts([0.0] * 24, frequency=12), [0] * 4),
        (10 + 3 * np.arange(1, 21), [73, 76, 79, 82]),
    ],
)
def test_perfect_fits_continue_exactly(y, expected):
    fit = es(y, h=4) if np.min(y) > 0 else es(y, "XXX", h=4)
    assert_allclose(fit.forecast, expected)
    assert_allclose(half_width(fit, h=4, interval="prediction"), 0, atol=1e-9)
    assert np.isfinite(fit.aicc)


@pytest.mark.parametrize("n", range(2, 7))
def test_very_short_series(n):
    fit = es([12, 15, 11, 14, 13, 16][:n], h=2)
    assert 11 <= fit.forecast[0] <= 16
    assert half_width(fit, h=2, interval="prediction").min() > 1


def test_missing_values_are_skipped():
    fit = es(ts(replaced(wave(12, 60), 31, np.nan), frequency=12), h=12)
    assert fit.nobs == 59
    assert fit.forecast[11] == pytest.approx(200, abs=6)


def test_missing_ends_only_lengthen_the_horizon():
    padded = ts([np.nan, *QUARTERS.values, np.nan, np.nan], frequency=4)
    ours = forecast(es(padded), h=3, interval="approximate")
    longer = forecast(es(QUARTERS), h=5, interval="approximate")
    assert_allclose(ours.upper.values, longer.upper.values[2:])


@pytest.mark.parametrize("scale", [1e-100, 1e-8, 1e15, 1e100])
def test_units_hardly_matter(scale):
    assert_allclose(
        es(QUARTERS * scale, h=4).forecast / scale, es(QUARTERS, h=4).forecast, rtol=1e-3
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"xreg": [1, 2]}, "has 2 rows"),
        ({"occurrence": "auto"}, "Occurrence models are not supported"),
        ({"interval": "parametric"}, "forecast"),
        ({"model": "AQA"}, "not an exponential smoothing model"),
        ({"model": ["ANN", "ZZZ"]}, "single models"),
        ({"loss": "TMSE"}, "needs a horizon"),
        ({"loss": "LASSO"}, "`loss` must be one of"),
        ({"holdout": True}, "cannot be held out"),
        ({"model": "ANN", "phi": 0.9}, "has no trend"),
        ({"model": "ANN", "persistence": [0.1, 0.2]}, "has 2 values"),
        ({"model": "ANN", "persistence": np.nan}, "Finite numbers"),
        ({"model": "ANA", "initialSeason": [1, 2, 3]}, "the period is 4"),
        ({"model": "ANM", "initialSeason": [1, 2, 3, -1]}, "must be positive"),
        ({"model": "MNN", "y": [3, 0, 4, 5, 2, 6]}, "strictly positive"),
        ({"y": [1, np.inf, 3, 4, 5]}, "infinite"),
        ({"y": [np.nan] * 9}, "missing"),
        ({"y": [4]}, "too few"),
        ({"y": QUARTERS * 1e300}, "rescale"),
    ],
)
def test_bad_calls_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        es(**{"y": QUARTERS, **arguments})


@pytest.mark.parametrize(
    ("y", "arguments", "model", "message"),
    [
        (QUARTERS.values, {"model": "AAA"}, "AAN", "no seasonal period"),
        (QUARTERS[:4], {"model": "MNM"}, "MNN", "too few values for a season"),
        (QUARTERS[:4], {"model": "AAdN"}, "ANN", "too few for AAdN"),
        (QUARTERS - 110, {}, "AAA", "only additive"),
        (QUARTERS, {"model": "AAA", "persistence": 0.3}, "AAA", "too short"),
        (QUARTERS, {"model": "XXX", "phi": 0.5}, "AAA", "phi will be estimated"),
    ],
)
def test_what_r_sets_aside_is_announced(y, arguments, model, message):
    with pytest.warns(pf.PyfableWarning, match=message):
        assert classic.modelType(es(y, **arguments)) == model


def test_an_exploding_forecast_is_announced():
    with pytest.warns(pf.PyfableWarning, match="explodes"):
        es(np.exp(0.3 * np.arange(30) + noise(30) / 100), "MMN", h=5000)


def test_a_model_needs_more_observations_than_parameters():
    fit = es(ts(wave(12, 14), frequency=12), initial="optimal")
    assert fit.nparam < fit.nobs - 1


def test_sma_is_a_rolling_mean_that_feeds_on_its_forecasts():
    y = wave(12, 200)
    fit = sma(y, 7, h=30)
    whole = np.concatenate([y, fit.forecast])
    means = np.convolve(whole, np.ones(7) / 7, "valid")[:-1]
    assert_allclose(np.concatenate([fit.fitted[7:], fit.forecast]), means)


def test_sma_refuses_gaps_and_long_orders():
    with pytest.raises(ValueError, match="none missing"):
        sma([1, np.nan, 3, 4])
    with pytest.raises(ValueError, match="from 1 to 4"):
        sma([1, 2, 3, 4], 5)
    assert sma([5] * 20).model == "SMA(1)"


def test_measures_skip_missing_values():
    found = measures([np.nan, 16, 18], [14, 14, 14], [10, 12, 11, 13, 14])
    assert (found["MAE"], found["MASE"], found["rMAE"]) == (3, 2, 1)


def test_results_pickle():
    for fit in (es(QUARTERS, h=2), es(QUARTERS, "CCN", h=2), sma(QUARTERS)):
        assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)
    assert "Number of models combined" in summary(es(QUARTERS, "CCN"))


def test_plots_show_the_model():
    fit = es(QUARTERS, "AAA", h=4, holdout=True)
    assert len(plot(fit, [n for n in range(1, 17) if n != 12]).axes) == 15
    assert [axes.get_ylabel() for axes in plot(fit, 12).axes][1:4] == list(fit.initial)
    series, fitted, ahead = plot(forecast(fit, h=6, interval="prediction")).axes[0].lines[:3]
    assert_array_equal(series.get_ydata(), QUARTERS)
    assert_array_equal(fitted.get_ydata(), fit.fitted)
    assert_array_equal(ahead.get_ydata()[:4], fit.forecast)


SERIES = {
    "a": QUARTERS.values,
    "b": wave(4, 45),
    "c": [np.nan, *replaced(level_series(), 7, np.nan), np.nan],
    "d": quarterly_series() - 100,
}


@pytest.mark.filterwarnings("ignore:The data are not all positive")
@pytest.mark.parametrize(
    "arguments",
    [{}, {"model": "ZZZ"}, {"model": "CCC"}, {"initial": "two-stage"}, {"loss": "GPL", "h": 3}],
    ids=str,
)
def test_a_batch_gives_each_series_its_lone_answer(arguments):
    fit = keyed(SERIES, "1q").model(m=pf.ES("y", **arguments))
    lone = [es(ts(y, frequency=4), **{"h": 3, **arguments}) for y in SERIES.values()]
    assert_array_equal(fit.forecast(h=3)[".mean"], np.concatenate([one.forecast for one in lone]))
    assert_array_equal(fit.augment()[".fitted"], np.concatenate([one.fitted for one in lone]))


@pytest.mark.parametrize("model", ["ZXZ", "CCC"])
@pytest.mark.parametrize("reinitialise", [False, True])
def test_refitting_to_the_same_data_changes_nothing(model, reinitialise):
    data = keyed(SERIES, "1q")
    fit = data.model(m=pf.ES("y", model=model))
    again = fit.refit(data, reinitialise=reinitialise)
    assert_allclose(
        again.forecast(h=5).hilo(80)["80%_upper"],
        fit.forecast(h=5).hilo(80)["80%_upper"],
        rtol=0.05,
    )
    assert_allclose(again.forecast(h=5)[".mean"], fit.forecast(h=5)[".mean"], rtol=1e-9)


def test_a_combination_lists_its_weights_and_simulates_its_spread():
    fit = keyed({"a": QUARTERS.values}, "1q").model(m=pf.ES("y", model="CXC"))
    assert fit.to_polars()["m"].to_list() == ["ES(CXC)"]
    assert fit.tidy()["estimate"].sum() == pytest.approx(1)
    simulated = fit.forecast(h=4, simulate=True, times=20_000).distribution.variance()
    assert_allclose(simulated, fit.forecast(h=4).distribution.variance(), rtol=0.05)


def test_components_rebuild_the_data():
    fit = keyed({"a": QUARTERS.values}, "1q").model(m=pf.ES("y", model="AAA"))
    parts = fit.components().to_polars()
    rebuilt = (
        (parts["level"] + parts["slope"]).shift(1) + parts["season"].shift(4) + parts["remainder"]
    )
    assert_allclose(rebuilt[4:], QUARTERS)


def test_the_tidy_face_never_substitutes_a_model():
    with pytest.warns(pf.PyfableWarning):
        fit = keyed({"short": [5, 6, 7, 8], "zero": [*range(12)]}, "1q").model(
            pf.ES("y", model="MNA")
        )
    short, zero = fit.failures()["reason"]
    assert "too few" in short
    assert "positive" in zero
    with pytest.raises(ValueError, match="one model only"):
        pf.ES("y", persistence=0.2)
    with pytest.raises(ValueError, match="multistep loss"):
        pf.ES("y", h=12)
