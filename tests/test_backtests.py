"""Rolling origins, the choice of a model by backtest, and windows of a tsibble."""

import pickle
import tracemalloc

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import pyfable as pf
from pyfable.compose.backtest import origins
from tests.recipes import keyed, noise, quarterly_series, replaced, series, wave

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

RAGGED = {"seasonal": quarterly_series(), "trend": 5 + 3.0 * np.arange(21) + noise(21) / 5}


def with_price(data):
    return data.with_columns(price=pl.Series(noise(len(data))))


@pytest.mark.parametrize("window", [None, 14])
@pytest.mark.parametrize("draws", [{}, {"bootstrap": True, "times": 30, "seed": 3}], ids=str)
def test_each_origin_equals_a_fit_to_its_own_past(window, draws):
    data = with_price(keyed(RAGGED, "1q"))
    models = {"ets": pf.ETS("log(y)"), "lm": pf.TSLM("y ~ trend() + lag(price)")}
    table = data.cross_validate(**models, h=3, origins=2, step=2, window=window, **draws).hilo(80)
    assert table.height == 2 * 2 * 2 * 3
    for (key, origin), rows in table.group_by("k", ".origin"):
        own = data.filter(k=key)
        past = own.filter_index(end=origin).tail(window or 99)
        future = own.filter(pl.col("t") > origin).head(3)
        expected = past.model(**models).forecast(new_data=future, **draws).hilo(80)
        assert_frame_equal(rows.select(expected.columns), expected)
        assert rows[".actual"].to_list() == future["y"].to_list() * 2


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ({}, [4, 5, 6, 7, 8]),
        ({"origins": 3, "step": 3}, [2, 5, 8]),
        ({"origins": 9, "init": 7}, [7, 8]),
        ({"init": 3, "step": 3}, [3, 6, 9]),
    ],
)
def test_where_origins_fall(plan, expected):
    data = series([*range(10), np.nan, np.nan])
    tested = data.cross_validate(pf.NAIVE(), h=2, **plan)
    assert tested[".origin"].unique().sort().to_list() == expected
    assert tested["t"].max() <= 10
    assert tested.shape == tested.to_polars().shape


def test_batches_change_nothing(monkeypatch):
    def run():
        models = pf.ETS(), pf.best_model(pf.MEAN(), pf.SNAIVE()), pf.CROSTON()
        tested = keyed(RAGGED, "1q").cross_validate(*models, h="1 year", init=2, times=20)
        tested = pickle.loads(pickle.dumps(tested))
        return tested.hilo(80), tested.failures(), tested.accuracy(measures=["MASE", "CRPS"])

    whole = run()
    monkeypatch.setattr(origins, "VALUES_PER_THREAD", 1)
    with pf.options(threads=1):
        for ours, expected in zip(run(), whole, strict=True):
            assert_frame_equal(ours, expected, check_exact=True)


@pytest.mark.parametrize("draws", [{}, {"simulate": True, "times": 2}], ids=str)
def test_the_data_is_not_kept_for_each_origin(draws, monkeypatch):
    monkeypatch.setattr(origins, "VALUES_PER_THREAD", 50_000)
    data = series(wave(7, 3000))
    data.cross_validate(pf.MEAN(), **draws)
    tracemalloc.start()
    with pf.options(threads=1):
        data.cross_validate(pf.MEAN(), h=1, init=1, **draws)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 3000**2 / 2 / 5


def test_failing_at_the_hard_origins_gains_nothing():
    data = series([4, 4, 4, 4, 4, 0, 90, 3, 70])
    with pytest.warns(pf.PyfableWarning, match="logged, 3 of 6 origins"):
        tested = data.cross_validate(plain=pf.NAIVE(), logged=pf.NAIVE("log(y)"), h=1, init=3)
    assert tested.failures()[".origin"].to_list() == [6, 7, 8]
    fair = tested.accuracy(measures=["MAE", "CRPS"])
    assert fair[".n"].to_list() == [3, 3]
    assert_allclose(fair.select("MAE", "CRPS"), 4 / 3)
    assert tested.accuracy(measures="MAE", common=False)[".n"].to_list() == [6, 3]


def test_a_model_that_never_fits_a_series_leaves_its_rivals_a_score():
    data = keyed({"fine": [1, 2, 3, 4], "short": [1], "zero": [0, 2, 3, 4]})
    tested = data.cross_validate(plain=pf.NAIVE(), logged=pf.NAIVE("log(y)"), h=1, origins=2)
    assert tested.accuracy(measures="MAE")[".n"].to_list() == [2, 2, 2, 0]
    assert tested.accuracy(measures="MAE", by=[])[".n"].to_list() == [2, 2]
    assert tested.failures().filter(k="short")[".origin"].to_list() == [None, None]
    assert tested.best().failures().is_empty()


def test_unknown_predictors_fail_only_their_origins():
    kind = pl.Series([*"ababababab", "new", "a"])
    data = series(wave(4, 12)).with_columns(kind=kind)
    tested = data.cross_validate(pf.TSLM("y ~ kind"), h=1, origins=3)
    assert tested.failures()[".origin"].to_list() == [10]
    assert tested.accuracy()[".n"].item() == 2


@pytest.mark.parametrize(
    "model",
    [
        pf.best_model(pf.MEAN(), pf.NAIVE(), pf.SNAIVE(), pf.ETS(), h=4, measure="MASE"),
        pf.best_model(pf.best_model(pf.MEAN(), pf.NAIVE()), pf.RW("box_cox(y, guerrero(y))")),
        pf.TSLM("y ~ lag(y)"),
    ],
    ids=["choice", "nested choice", "lagged response"],
)
def test_no_future_value_reaches_a_forecast(model):
    def run(values):
        return series(values, "1q").cross_validate(m=model, h=4, init=16, step=4).hilo(80)

    y = quarterly_series()
    before = run(y).drop(".actual")
    for known, origin in enumerate(before[".origin"].unique().sort()):
        changed = np.where(np.arange(y.size) < 16 + 4 * known, y, 900 + 50 * np.arange(y.size))
        earlier, after = pl.col(".origin") <= origin, run(changed).drop(".actual")
        assert_frame_equal(after.filter(earlier), before.filter(earlier), check_exact=True)
        assert known == 3 or not after.equals(before)


def test_each_series_gets_its_own_winner():
    data = keyed(RAGGED | {"untested": [3, 5]}, "1q")
    models = pf.MEAN(), pf.SNAIVE(), pf.RW(drift=True)
    fit = data.model(best=pf.best_model(*models, h=4))
    assert fit.glance()["choice"].to_list() == [2, 3, 1]
    tested = data.cross_validate(*models, h=4)
    assert_frame_equal(tested.best().forecast(h=3).hilo(), fit.forecast(h=3).hilo())
    lowest = tested.accuracy().group_by("k", maintain_order=True).min()["RMSE"]
    assert_allclose(fit.glance()["cv_RMSE"][:2], lowest)
    for key, model in zip(("untested", "seasonal", "trend"), models, strict=True):
        alone, ours = data.filter(k=key).model(best=model), fit.filter(k=key)
        assert_frame_equal(ours.forecast(h=3).hilo(), alone.forecast(h=3).hilo())
        assert_frame_equal(ours.augment().to_polars(), alone.augment().to_polars())


def test_the_runner_up_steps_in_when_the_winner_cannot_be_fitted():
    data = series(replaced(2.0 ** np.arange(12), 12, 0))
    growth = pf.best_model(pf.RW("log(y) ~ drift()"), pf.MEAN(), h=1, init=3, step=5)
    assert data.head(11).model(growth).glance()["choice"].item() == 1
    assert data.model(growth).glance()["choice"].item() == 2


def test_a_choice_has_the_components_of_its_winners():
    data = keyed(RAGGED, "1q")
    seasonal, trended = pf.ETS(trend="N", season="A"), pf.ETS(trend="A", season="N")
    table = data.model(m=pf.best_model(seasonal, trended)).components().to_polars()
    for key, model in zip(RAGGED, (seasonal, trended), strict=True):
        alone = data.filter(k=key).model(m=model).components().to_polars()
        assert_frame_equal(table.filter(k=key).select(alone.columns), alone)


def test_a_tie_goes_to_the_lower_mse_and_then_to_the_first_listed():
    def choice(values, *models):
        best = pf.best_model(*models, h=2, origins=1, measure="MAE")
        return series(values).model(best).glance()["choice"].item()

    # The naive misses by 0 and 4, and the mean by 2 and 2.
    assert choice([4, 2, 0, 0, 4], pf.NAIVE(), pf.MEAN()) == 2
    assert choice([2, 2, 2, 0, 4], pf.NAIVE(), pf.MEAN()) == 1


def test_the_best_of_a_fixed_window_is_fitted_to_that_window():
    fit = series(range(20)).cross_validate(pf.MEAN(), h=1, window=3).best()
    assert_array_equal(fit.forecast(h=1)[".mean"], [18])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: d.cross_validate(), "at least one model"),
        (lambda d: d.cross_validate(pf.MEAN(), horizon=3), "takes models"),
        (lambda d: d.cross_validate(pf.MEAN(), pf.MEAN()), "twice"),
        (lambda d: d.cross_validate(pf.MEAN(), h=0), "`h`"),
        (lambda d: d.cross_validate(pf.MEAN(), h=40), "long enough"),
        (lambda d: d.cross_validate(pf.MEAN(), h=10**8, init=1), "limit"),
        (lambda d: d.cross_validate(pf.STL()), "does not forecast"),
        (lambda d: d.filter(pl.col("t") != 4).cross_validate(pf.MEAN()), "gaps"),
        (lambda d: d.rename({"t": "h"}).cross_validate(pf.MEAN()), "has that name"),
        (lambda d: d.cross_validate(pf.MEAN()).accuracy(by="horizon"), "no column"),
        (lambda d: pf.best_model(pf.MEAN(), measure="ME"), "cannot rank"),
        (lambda d: d.stretch_tsibble(init=41), "No series"),
        (lambda d: d.tile_tsibble(id="y"), "new column"),
        (lambda d: series(range(30_000)).stretch_tsibble(), "cross_validate"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(ValueError, match=message):
        call(series(range(40)))


def test_a_series_too_short_for_a_window_is_left_out_with_a_warning():
    with pytest.warns(pf.PyfableWarning, match='k="trend"'):
        windows = keyed(RAGGED, "1q").slide_tsibble("7 years", step=4)
    assert windows.key_data().rows() == [(1, "seasonal"), (2, "seasonal")]
