"""The verbs of mables and fables, beyond what the parity cases and the contract cover."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import pyfable as pf
from tests.recipes import keyed, level_series, quarterly_series, series


@pytest.fixture(scope="module")
def data():
    return keyed({"b": quarterly_series(), "a": 2 * quarterly_series()[:28]}, "1q")


@pytest.fixture(scope="module")
def fit(data):
    return data.filter_index(end="2006").model(snaive=pf.SNAIVE(), mean=pf.MEAN())


def test_rows_are_in_key_model_and_time_order(fit):
    table = fit.forecast(h=2).to_polars()
    assert table.columns == ["k", ".model", "t", ".mean"]
    assert table["k"].to_list() == list("aaaabbbb")
    assert table[".model"].to_list() == ["snaive", "snaive", "mean", "mean"] * 2
    assert table["t"].to_list() == [date(2007, 1, 1), date(2007, 4, 1)] * 4


def test_horizons(fit):
    assert fit.forecast().to_polars().equals(fit.forecast(h="2 years").to_polars())
    assert len(fit.forecast(h="18 months")) == 4 * 6


def test_new_data_can_be_ragged_unordered_or_shared(data, fit):
    whole = fit.forecast(h=8).hilo()
    future = data.filter_index(start="2007")
    assert (
        fit.forecast(new_data=future)
        .hilo()
        .equals(whole.join(future.to_polars(), ["k", "t"], "semi", maintain_order="left"))
    )
    shared = fit.forecast(new_data=pl.DataFrame({"t": ["2008 Q2", "2007 Q1"]})).hilo()
    assert shared.equals(whole.filter(pl.col("t").is_in([date(2007, 1, 1), date(2008, 4, 1)])))


def test_scenarios_get_a_key(fit):
    tables = {"soon": {"t": ["2007 Q1"]}, "later": {"t": ["2008 Q1"]}}
    table = fit.forecast(new_data=tables).hilo(80)
    assert table[".scenario"].to_list() == ["soon"] * 4 + ["later"] * 4
    assert table["80%_upper"][4] == fit.forecast(h=5).hilo(80)["80%_upper"][4]


def test_distributions_follow_their_rows(fit):
    forecast = fit.forecast(h=4)
    chosen = (pl.col(".model") == "mean") & (pl.col("t") > date(2007, 6, 1))
    assert forecast.filter(chosen).hilo().equals(forecast.hilo().filter(chosen))
    assert forecast.quantile(0.1, 0.975).columns[-2:] == ["10%", "97.5%"]
    assert_allclose(forecast.quantile(0.975)["97.5%"], forecast.hilo(95)["95%_upper"])


def test_accuracy_groups(data, fit):
    forecast = fit.forecast(h=4)
    each = forecast.accuracy(data, measures=["MAE", "MSE", "sMAPE"])
    assert each.columns == ["k", ".model", ".type", "MAE", "MSE", "sMAPE"]
    pooled = each.group_by(".model", maintain_order=True).agg(pl.col("MAE").mean())
    assert_allclose(forecast.accuracy(data, by=".model")["MAE"], pooled["MAE"])
    assert forecast.accuracy(data, by="h")["h"].to_list() == [1, 1, 2, 2, 3, 3, 4, 4]
    assert_allclose(fit.accuracy(by="k")["MASE"], fit.accuracy()["MASE"])
    assert fit.accuracy(by=".model")["MASE"][0] == pytest.approx(1)


def test_smape():
    data = series([10, 10, 30])
    forecast = data.head(2).model(pf.NAIVE()).forecast(h=1)
    assert forecast.accuracy(data, measures="sMAPE")["sMAPE"].item() == 100


def test_test_rows_alone_are_scaled_by_the_training_data(data, fit):
    forecast = fit.forecast(h=4)
    assert forecast.accuracy(data.filter_index(start="2007")).equals(forecast.accuracy(data))


def test_actuals_are_found_whatever_their_types_and_order(data, fit):
    forecast = fit.forecast(h=4)
    other = data.to_polars().cast({"k": pl.Categorical, "t": pl.Datetime}).reverse()
    assert forecast.accuracy(other).equals(forecast.accuracy(data))


def test_missing_and_zero_actuals_are_reported(data, fit):
    with pytest.warns(pf.PyfableWarning, match="no rows for 2 of 20 forecasts, at 2008 Q1"):
        fit.forecast(h=5).accuracy(data)
    with pytest.warns(pf.PyfableWarning, match="MAPE are infinite"):
        series([1, 0, 2]).model(pf.NAIVE()).accuracy()


def test_generate(fit):
    paths = fit.generate(h=3, times=2, seed=5)
    assert paths.columns == ["k", ".model", ".rep", "t", ".sim"]
    assert paths[".rep"].to_list()[:6] == [1, 1, 1, 2, 2, 2]
    assert paths.to_polars().equals(fit.generate(h=3, times=2, seed=5).to_polars())
    assert not fit.generate(h=3).to_polars().equals(fit.generate(h=3).to_polars())


def test_equal_series_get_their_own_draws():
    paths = (
        keyed({"a": level_series(), "b": level_series()}).model(pf.NAIVE()).generate(h=1, seed=0)
    )
    assert paths[".sim"].n_unique() == 2


def test_a_bootstrap_resamples_the_centred_residuals():
    paths = series([0, 1, 4, 9]).model(pf.NAIVE()).generate(h=1, times=200, bootstrap=True, seed=1)
    assert set(paths[".sim"]) == {7, 9, 11}


def test_simulated_walks_cross_nulls_and_doubt_the_drift():
    fit = series([*quarterly_series(), np.nan, np.nan], "1q").model(pf.SNAIVE(drift=True))
    simulated = fit.forecast(h=8, simulate=True, times=100_000).distribution
    assert_allclose(simulated.variance(), fit.forecast(h=8).distribution.variance(), rtol=0.03)


def test_refit_keeps_or_renews_the_parameters(data):
    fit = data.filter_index(end="2005").model(pf.RW(drift=True), pf.MEAN())
    assert_allclose(fit.refit(data).tidy()["estimate"], fit.tidy()["estimate"])
    assert (
        fit.refit(data, reestimate=True)
        .tidy()
        .equals(data.model(pf.RW(drift=True), pf.MEAN()).tidy())
    )
    assert fit.refit(data.filter(k="b")).to_polars()["k"].to_list() == ["b"]


def test_interpolate_fills_only_the_nulls():
    assert series([1, np.nan, 5]).model(pf.MEAN()).interpolate()["y"].to_list() == [1, 3, 5]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data, fit: data.model(), "needs a model"),
        (lambda data, fit: data.model(pf.ETS), "call a model function"),
        (lambda data, fit: data.model(k=pf.MEAN()), "a key or the index has it"),
        (lambda data, fit: data.with_columns(z=1).model(pf.MEAN()), "name one of 'y', 'z'"),
        (
            lambda data, fit: data.with_columns(z=1).model(pf.MEAN("y"), pf.MEAN("z")),
            "one response",
        ),
        (lambda data, fit: data.model(pf.MEAN("k")), "not numbers"),
        (lambda data, fit: data.filter(k="z").model(pf.MEAN()), "no rows"),
        (lambda data, fit: fit.forecast(h=0), "`h` must be"),
        (lambda data, fit: fit.forecast(h=2.5), "`h` must be"),
        (lambda data, fit: fit.forecast(h="1 week"), "shorter than the interval"),
        (lambda data, fit: fit.forecast(h=10**9), "the limit is"),
        (lambda data, fit: fit.forecast(h=2, new_data=data), "not both"),
        (lambda data, fit: fit.forecast(new_data=data), "ends at 2006 Q4"),
        (lambda data, fit: fit.forecast(new_data={"t": ["2007 Feb"]}), "whole periods"),
        (lambda data, fit: fit.forecast(simulate=True, times=10**9), "the limit is"),
        (lambda data, fit: fit.forecast().hilo(0.95), "percentages"),
        (lambda data, fit: fit.forecast().quantile(95), "between 0 and 1"),
        (lambda data, fit: fit.forecast().accuracy(fit.data), "whole data"),
        (lambda data, fit: fit.forecast(h=1).accuracy(data, measures="mase"), "'MASE'"),
        (lambda data, fit: fit.forecast().with_columns(pl.col(".mean") * 2), "must stay"),
        (lambda data, fit: fit.components(), "'snaive': This model has no components"),
        (lambda data, fit: fit.refit(keyed({"a": [1, 2]}, "1mo")), "interval is 1Q"),
    ],
)
def test_bad_calls_name_the_cause(data, fit, call, message):
    with pytest.raises(ValueError, match=message):
        call(data, fit)


def test_users_columns_may_have_the_names_of_results():
    frame = keyed({"a": level_series(), "b": [1]}).to_polars().rename({"k": "reason", "y": "level"})
    with pytest.warns(pf.PyfableWarning, match='reason="b"'):
        fit = pf.tsibble(frame, "t", "reason").model(pf.ETS())
    assert fit.failures().columns == ["reason", ".model", ".reason"]
    assert fit.components().columns[3:] == ["level", ".level", "remainder"]


@pytest.mark.parametrize("n", [0, 2, -1, -9, 9])
def test_heads_and_tails_of_groups(n):
    data = pf.tsibble({"k": list("aaaab"), "t": [1, 2, 3, 4, 1], "y": range(5)}, "t", "k")
    for verb in ("head", "tail"):
        each = [getattr(data.filter(k=key), verb)(n).to_polars() for key in "ab"]
        assert getattr(data.group_by_key(), verb)(n).to_polars().equals(pl.concat(each))


def test_verbs_unpack_generators_as_polars_does():
    data = pf.tsibble({"t": [1, 2], "y": [3, 4]}, "t")
    wider = data.with_columns((pl.col("y") * n).alias(f"times {n}") for n in (2, 3))
    assert wider.to_polars().row(0) == (1, 3, 6, 9)


def test_components_can_be_modelled_in_turn(data):
    adjusted = data.model(pf.STL()).components()
    forecast = adjusted.model(m=pf.NAIVE("season_adjust")).forecast(h=1)
    assert forecast[".mean"].to_list() == adjusted.group_by_key().tail(1)["season_adjust"].to_list()


def test_a_drift_of_zero_is_still_an_estimate():
    forecast = series([4, 6, 2, 4]).model(pf.RW(drift=True)).forecast(h=1)
    assert forecast.distribution.variance()[0] == pytest.approx(24 / 2 * (1 + 1 / 3))


def test_simple_models_count_only_what_was_observed():
    data = series([1, 2, np.nan, 6, 7])
    mean, walk = data.model(pf.MEAN(), pf.RW(drift=True)).forecast(h=1).distribution.variance()
    assert mean == pytest.approx(np.var([1, 2, 6, 7], ddof=1) * (1 + 1 / 4))
    # The drift is 6 / 4, and the change across the null has twice the variance.
    assert walk == pytest.approx((0.25 + 1 / 2 + 0.25) / 2 * (1 + 1 / 4))


def test_a_seasonal_naive_forecast_needs_every_season():
    with pytest.warns(pf.PyfableWarning, match="every season"):
        series([1, 2, 3], "1q").model(pf.SNAIVE())


@pytest.mark.parametrize("power", [0, 0.3, -0.5, "power"])
def test_box_cox_in_an_expression_is_that_of_a_formula(power):
    columns = {
        "t": [1, 2, 1, 2],
        "k": list("aabb"),
        "y": [2, None, 5, 7],
        "power": [0, 0, 0.5, 0.5],
    }
    data = pf.tsibble(columns, "t", "k")
    there = data.group_by_key().with_columns(z=pf.box_cox("y", power))
    back = there.with_columns(pf.inv_box_cox(pl.col("z"), power))["z"]
    means = data.model(pf.MEAN(f"box_cox(y, {power})")).tidy()["estimate"]
    assert back.round(9).to_list() == columns["y"]
    assert there.features("z", {"mean": pl.col("z").mean()})["mean"].to_list() == pytest.approx(
        list(means)
    )


def test_a_very_long_fable_of_one_model_is_laid_out_like_any_other():
    item, t = np.indices((2_001, 3)).reshape(2, -1)
    data = pf.tsibble({"item": item, "t": t, "y": 1.0 * item + t}, "t", "item")
    alone = data.model(last=pf.NAIVE()).forecast(h=50)
    beside = data.model(last=pf.NAIVE(), mean=pf.MEAN()).forecast(h=50)
    assert_frame_equal(alone.hilo(80), beside.filter(pl.col(".model") == "last").hilo(80))
