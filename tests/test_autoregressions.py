"""AR, VAR and `ar`, against least squares and the models' own equations."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import pyfable as pf
from pyfable import classic
from tests.recipes import (
    bounds,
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

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

US = pf.datasets.us_change()
BOTH = "vars(Consumption, Income)"
INCOME = pl.col(".response") == "Income"


def quick_network(formula):
    return pf.NNETAR(formula, n_networks=3, maxit=15)


FAMILIES = [pf.AR, pf.VAR, quick_network, pf.ARFIMA, pf.GARCH]


def shops():
    by_key = {"a": quarterly_series(), "b": wave(4, 45), "short": [3], "gone": [np.nan] * 20}
    data = keyed(by_key, "1q")
    return data.with_columns(
        z=pl.Series(noise(len(data) + 7)[7:]), x=pl.Series(noise(len(data)) ** 2)
    )


# Hard inputs, for every family


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("level", [7, 0])
def test_a_constant_series_is_forecast_exactly(family, level):
    assert_allclose(bounds(series([level] * 24, "1mo"), family("y"), 3), level, atol=1e-12)


@pytest.mark.parametrize("family", [pf.AR, pf.VAR, pf.NNETAR, pf.ARFIMA, pf.GARCH])
@pytest.mark.parametrize("length", range(1, 7))
def test_a_few_points_give_their_level_or_a_reason(family, length):
    data = series([12, 15, 11, 14, 13, 16][:length])
    fit = data.model(family("y"))
    if fit.failures().is_empty():
        assert 11 <= fit.forecast(h=1)[".mean"].item() <= 16
    else:
        assert length < 5
        assert "too few observations" in fit.failures()["reason"].item()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("unit", [1e-8, 1e15, 1e-130])
def test_units_scale_the_forecasts_of_autoregressions(family, unit):
    usual, scaled = (
        bounds(series(quarterly_series() * k, "1q"), family("y"), 4) for k in (1, unit)
    )
    assert_allclose(np.array(scaled) / unit, usual, rtol=0.02)


@pytest.mark.parametrize("family", FAMILIES)
def test_trailing_nulls_are_steps_already_taken(family):
    y = pf.datasets.bj_sales()["Sales"].to_numpy()
    fit = series(y).model(family("y"))
    later = fit.stream({"t": [151, 152], "y": pl.Series([None, None], dtype=pl.Float64)})
    for options, tolerance in (({}, 1e-9), ({"simulate": True}, 0.1)):
        tolerance = 0.1 if family is quick_network else tolerance
        far, near = (f.forecast(h=h, **options).distribution for f, h in ((fit, 4), (later, 2)))
        assert_allclose(near.mean(), far.mean()[2:], rtol=tolerance / 10)
        assert_allclose(near.variance(), far.variance()[2:], rtol=tolerance)


@pytest.mark.parametrize("family", FAMILIES)
def test_an_early_null_changes_little(family):
    with pf.options(match_r=["autoregression.network_intervals"]):  # the residuals' own spread
        mean, lower, upper = bounds(series(replaced(level_series(), 3, np.nan)), family("y"), 1)
    assert 48 < mean[0] < 52
    assert 4 < (upper - lower)[0] / 2 < 7


@pytest.mark.parametrize("family", [pf.AR, pf.VAR])
def test_exact_patterns_continue(family):
    assert_allclose(bounds(series(10 + 3 * np.arange(1, 21)), family("y"), 2), [[73, 76]] * 3)
    assert_allclose(bounds(series([10, 20, 40, 30] * 6), family("y"), 4), [[10, 20, 40, 30]] * 3)


# AR


def test_ar_is_least_squares_on_the_complete_rows():
    y = replaced(quarterly_series(), 12, np.nan)
    x = replaced(noise(32) ** 2, 20, np.nan)
    fit = series(y).with_columns(x=pl.Series(x)).model(pf.AR("y ~ 1 + x + order(2)"))
    rows = np.column_stack([np.ones(30), x[2:], y[1:-1], y[:-2], y[2:]])
    rows = rows[~np.isnan(rows).any(axis=1)]
    estimates, (squares,), *_ = np.linalg.lstsq(rows[:, :-1], rows[:, -1])
    errors = np.sqrt(np.linalg.inv(rows[:, :-1].T @ rows[:, :-1]).diagonal() * squares / len(rows))
    assert_allclose(
        fit.tidy().select("estimate", "std.error"), np.column_stack([estimates, errors])
    )


def test_a_null_among_the_last_lags_is_estimated_from_both_sides():
    y = replaced(level_series(), 29, np.nan)
    fixed = {"constant": 10, "ar1": 0.5, "ar2": 0.3}
    fit = series(y).model(pf.AR("y", p=2, constant=True, fixed=fixed))
    prior = 10 + 0.5 * y[27] + 0.3 * y[26]
    guess = prior + 0.5 / 1.25 * (y[29] - 10 - 0.5 * prior - 0.3 * y[27])
    forecast = fit.forecast(h=1).distribution
    assert_allclose(forecast.mean(), 10 + 0.5 * y[29] + 0.3 * guess)
    assert_allclose(forecast.variance(), fit.glance()["sigma2"] * (1 + 0.3**2 / 1.25))


def test_a_short_series_does_not_choose_a_saturated_model():
    draws = np.random.default_rng(0).normal(50, 1, (200, 21))
    data = keyed({f"{i:03}": row[:-1] for i, row in enumerate(draws)})

    def coverage():
        _, lower, upper = bounds(data, pf.AR("y"), 1)
        return np.mean((lower < draws[:, -1]) & (draws[:, -1] < upper))

    assert coverage() > 0.75
    with pf.options(match_r=["autoregression.short_series", "autoregression.few_rows"]):
        assert coverage() < 0.65


def test_the_level_of_a_series_does_not_change_its_lags():
    y = US["Consumption"].to_numpy()
    near, far = (series(y + shift).model(pf.AR("y ~ 1")).tidy() for shift in (0, 1e4))
    assert_allclose(far["estimate"][1:], near["estimate"][1:], rtol=1e-7)


def test_paths_and_refits_keep_the_equation():
    data = series(pf.datasets.bj_sales()["Sales"])
    fit = data.model(pf.AR("y ~ 1 + order(2)"))
    exact, drawn = (fit.forecast(h=8, simulate=how).distribution for how in (False, True))
    assert_allclose(drawn.mean(), exact.mean(), atol=0.2)
    assert_allclose(drawn.variance(), exact.variance(), rtol=0.08)
    assert_allclose(fit.refit(data).forecast(h=8)[".mean"], exact.mean())
    assert (
        data.model(pf.AR("y", p=1, fixed={"constant": 3}, constant=True)).tidy()["estimate"][0] == 3
    )


def test_a_redundant_regressor_is_a_reason():
    data = (
        series(level_series())
        .with_columns(a=pl.Series(noise(31)[1:]))
        .with_columns(b=2 * pl.col("a"))
    )
    assert "exact combination" in refusal(data, pf.AR("y ~ a + b"))


# VAR


def test_each_key_has_a_system_of_its_own():
    data, model = shops(), pf.VAR("vars(y, z)")
    fit = data.model(model)
    assert set(fit.failures()["k"]) == {"short", "gone"}
    for options in ({}, {"simulate": True, "times": 30}, {"bootstrap": True, "times": 30}):
        alone = data.filter(k="b").model(model).forecast(h=3, **options).hilo(80)
        assert_frame_equal(
            fit.forecast(h=3, **options).hilo(80).filter(k="b"), alone, check_exact=True
        )
        one = fit.filter(pl.col(".response") == "z", k="b").forecast(h=3, **options).hilo(80)
        assert_frame_equal(one, alone.tail(3), check_exact=True)


@pytest.mark.parametrize("bootstrap", [False, True])
def test_the_responses_paths_are_correlated_as_their_errors(bootstrap):
    fit = US.model(pf.VAR(f"{BOTH} ~ AR(1)"))
    errors = fit.augment().to_polars().drop_nulls()[".innov"].to_numpy().reshape(2, -1)
    paths = fit.generate(h=1, times=8000, seed=1, bootstrap=bootstrap)[".sim"].to_numpy()
    assert_allclose(np.cov(paths.reshape(2, -1)), np.cov(errors), rtol=0.12)


def test_a_response_that_ends_early_learns_from_the_others():
    fit = US.head(197).model(pf.VAR(f"{BOTH} ~ 1 + AR(1)"))
    ragged = fit.stream(US.tail(1).with_columns(Income=pl.lit(None, pl.Float64)))
    expected = fit.forecast(h=1)[".mean"].to_numpy()
    errors = np.cov(fit.augment().to_polars().drop_nulls()[".innov"].to_numpy().reshape(2, -1))
    seen = US["Consumption"][-1]
    income = expected[1] + errors[0, 1] / errors[0, 0] * (seen - expected[0])
    equations = fit.tidy()["estimate"].to_numpy().reshape(2, 3)
    assert_allclose(ragged.forecast(h=1)[".mean"], equations @ [seen, income, 1])


def test_a_system_is_saved_streamed_and_refitted(tmp_path):
    model = pf.VAR(f"{BOTH} ~ AR(2) + 1 + Savings")
    fit, past, future = US.head(180).model(m=model), US.head(190), US.tail(8)
    fit.save(tmp_path / "var")
    streamed = pf.load(tmp_path / "var").stream(past.tail(10))
    assert_allclose(streamed.tidy()["estimate"], fit.tidy()["estimate"])
    assert_allclose(streamed.forecast(future)[".mean"], fit.refit(past).forecast(future)[".mean"])
    again, fresh = fit.refit(past, reestimate=True), past.model(m=model)
    assert_frame_equal(again.forecast(future).hilo(80), fresh.forecast(future).hilo(80))
    with pytest.raises(ValueError, match="all its responses"):
        fit.filter(INCOME).refit(US)


def test_responses_can_share_a_transformation():
    data = pf.datasets.aus_production()
    written = data.model(pf.VAR("vars(log(Beer), log(Gas))")).forecast(h=2).quantile(0.5)["50%"]
    logged = data.with_columns(pl.col("Beer", "Gas").log()).model(pf.VAR("vars(Beer, Gas)"))
    assert_allclose(written, np.exp(logged.forecast(h=2)[".mean"]))


def test_a_flat_response_leaves_the_others_their_lags_and_a_total_is_refused():
    data = US.with_columns(flat=pl.lit(5.0), total=pl.col("Consumption") + pl.col("Income"))
    beside = data.model(pf.VAR("vars(Consumption, flat) ~ AR(2)")).forecast(h=2)[".mean"]
    alone = data.model(pf.AR("Consumption ~ 1 + order(2)")).forecast(h=2)[".mean"]
    assert_allclose(beside, [*alone, 5, 5])
    reasons = data.model(pf.VAR("vars(Consumption, Income, total)")).failures()["reason"]
    assert reasons.str.contains("exact combination").to_list() == [True] * 3


def test_impulse_responses_are_powers_of_the_matrix():
    fit = US.model(pf.VAR(f"{BOTH} ~ AR(1)"))
    matrix = fit.tidy()["estimate"].to_numpy().reshape(2, 3)[:, :2]
    powers = np.stack([np.linalg.matrix_power(matrix, k) for k in range(4)], axis=-1)
    assert_allclose(fit.IRF(h=4)[".value"], powers.ravel())
    assert_allclose(fit.filter(INCOME).IRF(h=4, impulse="Consumption")[".value"], powers[1, 0])
    assert shops().model(pf.VAR("vars(y, z)")).IRF(h=2).filter(k="short")[".value"].is_null().all()


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda: pf.AR("y", p=-1), "`p`"),
        (lambda: pf.AR("y", p=5000), "`p`"),
        (lambda: pf.AR("y", ic="hq"), "`ic`"),
        (lambda: pf.AR("y", fixed=[1]), "must name"),
        (lambda: US.model(pf.AR("Income", p=1, fixed={"ar2": 0})), "no model to be tried"),
        (lambda: US.model(pf.AR("Income ~ 0", constant=True)), "given twice"),
        (lambda: US.model(pf.AR(BOTH)), "takes only one"),
        (lambda: US.model(pf.VAR("vars(log(Income), Savings)")), "same transformation"),
        (lambda: US.model(pf.VAR("vars(Income, Nothing)")), "Nothing"),
        (lambda: US.model(pf.VAR(BOTH, p=1000)), "2,000 coefficients"),
        (lambda: US.model(pf.VAR(BOTH)).IRF(impulse="Savings"), "`impulse`"),
        (lambda: US.model(pf.MEAN("Income")).IRF(), "is neither"),
        (lambda: US.model(pf.VAR(f"{BOTH} ~ Savings")).forecast(h=2), "Savings"),
        (lambda: classic.ar([1, np.nan, 3, 2]), "missing"),
        (lambda: classic.ar([1, np.nan, 3, 2], method="burg", na_action="pass"), "Yule-Walker"),
        (lambda: classic.ar([1]), "two observations"),
        (lambda: classic.ar(level_series(), order_max=30), "`order_max`"),
        (lambda: classic.ar(classic.data("EuStockMarkets")), "VAR"),
    ],
)
def test_a_bad_call_names_its_cause(call, problem):
    with pytest.raises(ValueError, match=problem):
        call()


# ar


@pytest.mark.parametrize("method", ["yw", "burg", "ols", "mle"])
def test_every_method_of_ar_recovers_a_process_and_a_constant(method):
    classic.set_seed(1)
    shocks = classic.rnorm(2000)
    y = classic.arima_sim({"ar": [0.6, -0.3]}, 2000, innov=shocks) + 20
    fit = classic.ar(y, order_max=2, method=method)
    assert_allclose([*fit.ar, fit.var_pred], [0.6, -0.3, shocks.var()], atol=0.05)
    path = classic.simulate(fit, 3000, seed=1, future=False).values
    assert_allclose([path.mean(), path.var()], [20, y.values.var()], rtol=0.1)
    assert_allclose(classic.forecast(classic.ar([7] * 12, method=method), h=2).upper, 7)


def test_ar_can_take_the_longest_run():
    fit = classic.ar(replaced(level_series(), 4, np.nan), na_action="contiguous")
    assert (fit.n_used, fit.x.start) == (26, (5, 1))


def test_the_chosen_order_is_in_the_label():
    assert label(series(US["Consumption"]), pf.AR("y", p=[1, 3], ic="bic")) == "AR(3) w/ mean"


def test_intervals_allow_for_many_coefficients():
    noise = np.random.default_rng(5).normal(size=(400, 21))
    past = keyed({f"{at:03}": y[:-1] for at, y in enumerate(noise)})

    def held():
        table = past.model(pf.AR("y ~ 1 + order(6)")).forecast(h=1).hilo(95)
        return ((table["95%_lower"] < noise[:, -1]) & (table["95%_upper"] > noise[:, -1])).mean()

    assert 0.92 < held() < 0.99
    with pf.options(match_r=True):
        assert held() < 0.8
