"""`adam`, `ADAM`, `oes`, `msdecompose` and regressors in `es`, against independent truths."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import pyfable as pf
from pyfable.classic import adam, es, forecast, msdecompose, oes, plot, set_seed, summary, ts
from pyfable.models.adam.options import OCCURRENCE_TYPES
from tests.recipes import frame_of, keyed, noise, quarterly_series, replaced, series, wave
from tests.test_es import textbook_fitted

LAWS = ("dnorm", "dlaplace", "ds", "dgnorm", "dlnorm", "dinvgauss", "dgamma")
PRICE = 3 + np.cos(np.arange(40) ** 2.0)
SALES = (np.append(quarterly_series(), quarterly_series()[:8]) + np.arange(40)) * np.exp(-PRICE / 5)
T = np.arange(120)
NESTED = 100 + noise(120) / 5 + 10 * np.cos(T * np.pi / 2) + 20 * np.sin(T * np.pi / 6)


def demand(n, chance=0.3, seed=0):
    rng = np.random.default_rng(seed)
    return rng.gamma(8, 1.0, n) * (rng.random(n) < chance)


def shop(n=40):
    frame = frame_of(SALES, "1q").with_columns(price=PRICE)
    return pf.tsibble(frame[:n], "t"), pf.tsibble(frame[n:], "t")


@pytest.mark.parametrize("name", ["AAA", "AAM", "MAA", "MAM"])
def test_regressors_follow_the_textbook_equations(name):
    start = {"level": 100, "trend": 1, "xreg": [-0.2]}
    start["seasonal"] = [20, -10, -25, 15] if name[-1] == "A" else [1.2, 0.9, 0.75, 1.15]
    fit = es(ts(SALES, frequency=4), name, None, [0.4, 0.1, 0.3], initial=start, xreg=PRICE)
    remove, restore = (np.subtract, np.add) if name[0] == "A" else (np.divide, np.multiply)
    effect = -0.2 * PRICE if name[0] == "A" else np.exp(-0.2 * PRICE)
    plain = textbook_fitted(
        remove(SALES, effect), name, 0.4, 0.1, 0.3, 1, 103, 1, start["seasonal"]
    )
    assert_allclose(fit.fitted, restore(plain, effect), rtol=1e-10)


def test_further_rows_of_xreg_are_the_future():
    y = ts(SALES[:36], frequency=4)
    fit = es(y, "MAM", h=4, xreg=PRICE)
    assert fit.initial["xreg"]["x"] == pytest.approx(-0.2, abs=0.02)
    assert_allclose(fit.forecast, SALES[36:], rtol=0.06)
    assert_allclose(forecast(es(y, "MAM", xreg=PRICE[:36]), newdata=PRICE[36:]).mean, fit.forecast)
    with pytest.warns(pf.PyfableWarning, match="last row is repeated"):
        es(y, "MAM", h=4, xreg=PRICE[:36])


def test_both_faces_agree_and_a_model_can_be_reused():
    past, future = shop(36)
    table = ts({"y": SALES, "other": noise(40), "price": PRICE}, frequency=4)
    fit = adam(table, formula="y ~ price", h=4, holdout=True)
    tidy = past.model(pf.ADAM("y ~ price")).forecast(new_data=future).hilo(95)
    assert_allclose(tidy["95%_upper"], forecast(fit, interval="approximate").upper.values[:, 0])
    again = adam(table, fit, formula="y ~ price", h=4, holdout=True)
    assert_allclose(again.forecast, fit.forecast)
    assert "price" in summary(fit)


def test_rows_without_regressors_are_missing_and_bad_ones_fail_alone():
    prices = {
        "gap": replaced(PRICE, 9, np.nan),
        "inf": replaced(PRICE, 9, np.inf),
        "flat": 0 * PRICE,
    }
    data = keyed(dict.fromkeys(sorted(prices), SALES), "1q")
    data = data.with_columns(x=pl.Series(np.concatenate([prices[key] for key in sorted(prices)])))
    with pytest.warns(pf.PyfableWarning) as caught:
        fit = data.model(pf.ES("y ~ x", model="MNM"))
    assert any("Collinear predictors" in str(warning.message) for warning in caught)
    assert fit.failures()["k"].to_list() == ["inf"]
    assert "infinite" in fit.failures()["reason"].item()
    blank = es(ts(replaced(SALES, 9, np.nan), frequency=4), "MNM", xreg=PRICE)
    found = fit.tidy().filter(term="x")["estimate"]
    assert_allclose(found, [0, blank.initial["xreg"]["x"]])


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("name", ["ANA", "MNM"])
def test_likelihoods_are_scipys(law, name):
    fit = adam(ts(quarterly_series(), frequency=4), name, distribution=law)
    mean, scale = fit.fitted.values, fit.scale
    units = mean if name[0] == "M" else 1
    frozen = {
        "dnorm": lambda: stats.norm(mean, scale * units),
        "dlaplace": lambda: stats.laplace(mean, scale * units),
        "ds": lambda: stats.gennorm(0.5, mean, scale**2 * units),
        "dgnorm": lambda: stats.gennorm(fit.other["shape"], mean, scale * units),
        "dlnorm": lambda: stats.lognorm(scale, scale=mean * np.exp(-(scale**2) / 2)),
        "dinvgauss": lambda: stats.invgauss(scale, scale=mean / scale),
        "dgamma": lambda: stats.gamma(1 / scale, scale=mean * scale),
    }[law]()
    assert fit.logLik == pytest.approx(frozen.logpdf(quarterly_series()).sum())


@pytest.mark.parametrize("law", LAWS)
def test_a_forecasts_moments_quantiles_and_paths_agree(law):
    model = pf.ADAM("y", model="MNN", distribution=law, occurrence="fixed")
    ahead = series(demand(60, 0.7)).model(model).forecast(h=2).distribution
    draws = ahead.sample(4000, seed=1)
    assert_allclose(draws.mean(axis=-1), ahead.mean(), rtol=0.05)
    assert_allclose(draws.var(axis=-1), ahead.variance(), rtol=0.15)
    assert_allclose(ahead.cdf(ahead.quantile(0.8)), 0.8)
    assert_allclose((draws <= ahead.quantile(0.8)[:, None]).mean(axis=-1), 0.8, atol=0.03)
    assert_array_equal(ahead.quantile(0.1), 0)


def test_intervals_of_a_trend_match_simulation():
    def widths(interval):
        fit = adam(1000 + 5 * np.arange(40) + noise(40), "MAN", persistence=[0.5, 0.2])
        ahead = forecast(fit, h=12, interval=interval)
        return (ahead.upper.values - ahead.lower.values)[:, 0]

    set_seed(1)
    simulated = widths("simulated")
    assert_allclose(widths("approximate"), simulated, rtol=0.05)
    with pf.options(match_r=True):
        assert widths("approximate")[-1] < 0.5 * simulated[-1]


@pytest.mark.filterwarnings("ignore:The likelihood is not at an interior maximum")
@pytest.mark.parametrize("name", ["ANA", "MNM"])
def test_two_seasons_are_found_and_continued(name):
    fit = series(NESTED[:106]).model(m=pf.ADAM("y", model=name, period=[12, 4]))
    assert fit.to_polars()["m"].item() == f"ADAM({','.join(name)})[4,12]"
    assert_allclose(fit.forecast(h=14)[".mean"], NESTED[106:], atol=3)
    assert {"season_4", "season_12"} <= set(fit.components().to_polars().columns)
    classic = adam(NESTED[:106], name, lags=[4, 12], h=14)
    assert_allclose(adam(NESTED[:106], classic, h=14).forecast, classic.forecast)
    assert list(classic.confint().rownames) == ["alpha", "gamma1", "gamma2"]


@pytest.mark.parametrize(
    ("values", "model"),
    [
        (NESTED, pf.ADAM("y ~ x", model="MAM", period=[4, 12])),
        (demand(120), pf.ADAM("y", model="MNN", occurrence="general")),
        (NESTED, pf.ES("y ~ lag(x)", model="CNA", period=12)),
        (NESTED, pf.CES("y", period=12)),
    ],
    ids=["seasons", "occurrence", "combination", "ces"],
)
def test_a_saved_fit_carries_on_from_its_forecast(values, model, tmp_path):
    frame = frame_of(values).with_columns(x=np.cos(T**2.0))
    past, coming = (pf.tsibble(part, "t") for part in (frame[:101], frame[101:]))
    past.model(model).save(tmp_path / "fit")
    fit = pf.load(tmp_path / "fit")
    first, streamed = fit.forecast(new_data=coming)[".mean"][0], fit.stream(coming).fitted()
    assert streamed[".fitted"][101] == pytest.approx(first)
    assert_allclose(streamed[".fitted"][:101], fit.fitted()[".fitted"])


@pytest.mark.filterwarnings("ignore:No .* model was found")
@pytest.mark.parametrize("kind", OCCURRENCE_TYPES)
def test_every_occurrence_type_finds_the_probability(kind):
    y = demand(600)
    assert oes(y, occurrence=kind).fitted.values.mean() == pytest.approx(0.3, abs=0.04)


def test_fading_demand_is_followed():
    y = demand(120, np.linspace(0.95, 0.02, 120))
    fit = oes(y, h=1)
    assert fit.occurrence != "fixed"
    assert fit.forecast.values[0] < 0.25
    assert_allclose(
        adam(y, "MNN", occurrence=fit, h=1).forecast,
        adam(y, "MNN", occurrence="auto", h=1).forecast,
    )


def test_intermittent_intervals_cover():
    by_key = {f"{seed:03}": demand(72, seed=seed) for seed in range(100)}
    data = keyed({key: y[:60] for key, y in by_key.items()})
    upper = data.model(pf.ADAM("y", model="MNN", occurrence="fixed")).forecast(h=12).distribution
    actual = np.concatenate([y[60:] for y in by_key.values()])
    assert np.mean(actual <= upper.quantile(0.9)) == pytest.approx(0.9, abs=0.03)


def test_a_discontinued_item_is_forecast_near_zero():
    items = pf.datasets.PBS().filter(ATC2="C05", Concession="Concessional")
    ahead = items.model(pf.ADAM("Scripts", occurrence="auto")).forecast(h=12)
    assert ahead[".mean"].abs().max() < 0.05 * items["Scripts"].max()


def test_odd_demand_gets_sensible_forecasts():
    odd = {"a": [0] * 12, "b": [0, 0, 0, 6, 0, 0, 0, 0], "c": [0, 2] * 6, "d": [5, 6, 4, 5, 6, 4]}
    fit = keyed(odd).model(m=pf.ADAM("y", occurrence="auto"))
    assert_allclose(fit.forecast(h=1)[".mean"], [0, 0.75, 1, 5], atol=0.01)
    assert [label[0] for label in fit.to_polars()["m"]] == ["i", "i", "i", "A"]


def test_a_decomposition_moves_with_its_data():
    fitted = msdecompose(NESTED, [4, 12]).fitted.values
    assert_allclose(msdecompose(NESTED - 500, [4, 12]).fitted, fitted - 500)
    assert np.nanvar(msdecompose(NESTED, [4, 12], smoother="ma").residuals) < 0.05 * NESTED.var()


@pytest.mark.parametrize("smoother", ["lowess", "ma", "global"])
def test_a_decomposition_forecasts_in_phase(smoother):
    parts = msdecompose(wave(12, 77), smoother=smoother)
    assert_allclose(forecast(parts, h=12).mean, wave(12, 89)[77:], atol=12)


def test_results_can_be_plotted():
    fit = adam(ts({"y": NESTED, "x": noise(120)}), lags=[4, 12], h=6, holdout=True)
    assert len(plot(fit, 12).axes) == len(fit.states.names) + 2
    assert len(plot(msdecompose(NESTED, [4, 12])).axes) == 5
    assert plot(forecast(oes(demand(40)), h=3)).axes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"orders": [0, 1, 1]}, "ARIMA terms"),
        ({"orders": {"ar": [1]}}, "ARIMA terms"),
        ({"constant": True}, "drifts are not supported"),
        ({"regressors": "select"}, "must be 'use'"),
        ({"outliers": "use"}, "outliers"),
        ({"distribution": "dt"}, "`distribution` must be one of"),
        ({"shape": 3}, "dgnorm"),
        ({"lags": [2, 3, 4, 5, 6]}, "Up to 4 seasons"),
        ({"model": "ANA", "lags": [2, 4], "persistence": [0.1, 0.1]}, "gamma2"),
        ({"formula": "y ~ log(price)"}, "plain columns"),
        ({"formula": "y ~ cost"}, "cost"),
        ({"occurrence": "auto"}, "with regressors are not supported"),
        ({"data": demand(40), "occurrence": "auto", "loss": "MSE"}, "likelihood"),
        ({"data": demand(40), "occurrence": "auto", "model": "CCN"}, "cannot be combined"),
        ({"data": demand(40), "model": "ANN", "distribution": "dgamma"}, "strictly positive"),
        ({"model": "ANN", "initial": {"xreg": [1, 2]}}, "2 coefficients"),
    ],
)
def test_bad_calls_of_adam_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        adam(**{"data": {"y": SALES, "price": PRICE}} | arguments)


@pytest.mark.parametrize(
    ("term", "message"), [('trend("A")', "as letters"), ("pdq(0, 1, 1)", "ARIMA terms")]
)
def test_other_models_terms_are_refused(term, message):
    with pytest.raises(ValueError, match=message):
        shop(36)[0].model(pf.ES(f"y ~ {term}"))


def test_future_regressors_are_never_guessed():
    fit = es(SALES, "ANN", xreg={"price": PRICE})
    with pytest.raises(ValueError, match="needs values of its regressors: 'price'"):
        forecast(fit, h=2)
    with pytest.raises(ValueError, match="3 rows, but `h` is 2"):
        forecast(fit, h=2, newdata=[1, 2, 3])
