"""GLOBAL and RNN, which learn across series."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from tests.recipes import keyed, noise, refusal, replaced, series

RNG = np.random.default_rng(0)
SEASON = 1 + 0.3 * np.sin(np.arange(72) * np.pi / 6)
ROWS = RNG.uniform(20, 2000, (80, 1)) * SEASON * (1 + 0.04 * RNG.normal(size=(80, 72)))


def shops(length=60):
    return keyed({f"{i:02}": row[:length] for i, row in enumerate(ROWS)}, "1mo")


def error_and_coverage(model):
    table = shops().model(model).forecast(h=12).hilo(95).with_columns(y=ROWS[:, 60:].ravel())
    error = (pl.col(".mean") / pl.col("y") - 1).abs().mean()
    return table.select(error, pl.col("y").is_between("95%_lower", "95%_upper").mean()).row(0)


class Ridge:
    """A stand-in with scikit-learn's interface."""

    def fit(self, x, y):
        self.weights = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ y)
        return self

    def predict(self, x):
        return x @ self.weights


@pytest.mark.parametrize(
    "model",
    [pf.GLOBAL(), pf.GLOBAL(learner=Ridge()), pf.AUTO(pooled=True)],
    ids=["linear", "own", "auto"],
)
def test_a_global_model_beats_the_seasonal_naive_and_covers(model):
    error, coverage = error_and_coverage(model)
    assert error < 0.92 * error_and_coverage(pf.SNAIVE())[0]
    assert coverage > 0.9


def test_a_short_series_gains_from_the_others():
    data = pf.bind_rows(shops(), keyed({"new": 100 * SEASON[:14] + noise(14)}, "1mo"))
    forecast = data.model(pf.GLOBAL()).forecast(h=40).filter(k="new")[".mean"]
    assert_allclose(forecast, 100 * SEASON[14:54], rtol=0.06)


def test_regressors_are_learnt_across_series():
    promo = pl.Series(1.0 * (RNG.random(80 * 72) < 0.2))
    data = shops(72).with_columns(promo=promo, y=pl.col("y") * (1 + promo))
    past, future = data.filter_index(end="2005 Dec"), data.filter_index(start="2006 Jan")
    forecast = past.model(pf.GLOBAL("log(y) ~ promo")).forecast(new_data=future)
    assert (forecast[".mean"] / future["y"] - 1).abs().mean() < 0.12


@pytest.mark.parametrize("name", ["GLOBAL", "RNN"])
def test_a_wild_value_counts_as_null(name):
    if name == "RNN":
        pytest.importorskip("torch")
    clean, places, values = 100 * SEASON[:60] + 3 * noise(60), (30, 49, 59, 60), (np.nan, 0, 1e7)
    dirty = {f"{at} {value}": replaced(clean, at, value) for at in places for value in values}
    data = pf.bind_rows(shops(), keyed(dirty, "1mo"))
    table = data.model(getattr(pf, name)()).forecast(h=12).hilo(95)
    for at in places:
        of_null, of_zero, of_huge = (
            table.filter(k=f"{at} {value}").select(".mean", "95%_upper") for value in values
        )
        assert of_null[".mean"].mean() == pytest.approx(100, abs=5)
        assert_allclose(of_zero, of_null, rtol=1e-5)
        assert_allclose(of_huge, of_null, rtol=1e-5)


@pytest.mark.parametrize("cause", ["promo", "spike('2003 Apr')"])
def test_a_lone_peak_stays_if_a_predictor_can_explain_it(cause):
    promo = pl.Series(np.tile(1.0 * (np.arange(60) == 27), 80))
    data = shops().with_columns(promo=promo, y=pl.col("y") * (1 + 2 * promo))
    fitted = data.model(pf.GLOBAL(f"log(y) ~ {cause}")).fitted()[".fitted"]
    assert (fitted / data["y"]).filter(promo > 0).median() == pytest.approx(1, abs=0.25)


def test_bad_calls(tmp_path):
    with pytest.raises(ValueError, match="`fit` and `predict`"):
        pf.GLOBAL(learner=Ridge)
    assert "fewer than 10" in refusal(series([1, 3, 2, 5]), pf.GLOBAL())
    with pytest.raises(ValueError, match="pickle"):
        shops().model(pf.GLOBAL(learner=Ridge())).save(tmp_path / "own")


@pytest.mark.parametrize("hybrid", [True, False])
def test_the_network_beats_the_seasonal_naive_and_repeats(hybrid):
    pytest.importorskip("torch")
    error, coverage = error_and_coverage(pf.RNN(hybrid=hybrid))
    assert error < error_and_coverage(pf.SNAIVE())[0]
    assert coverage > 0.88
    first, again, other = (
        shops().model(pf.RNN(hybrid=hybrid, epochs=1, seed=seed)).forecast(h=2)[".mean"]
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert not first.equals(other)


def test_lightgbm_is_a_learner():
    learner = pytest.importorskip("lightgbm").LGBMRegressor(n_estimators=40, n_jobs=1, verbose=-1)
    assert error_and_coverage(pf.GLOBAL(learner=learner))[0] < error_and_coverage(pf.SNAIVE())[0]
