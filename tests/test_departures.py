"""Results say which departures from R changed them."""

import pickle

import numpy as np
import polars as pl
import pytest

import pyfable as pf
from pyfable import classic
from tests.recipes import keyed, level_series, quarterly_series, replaced, series, wave

WALKING_SEASON = 100 + np.cumsum(np.random.default_rng(0).normal(size=(12, 4)), axis=0).ravel() * 5


@pytest.fixture(scope="module")
def fit():
    data = keyed({"plain": level_series(), "seasonal": WALKING_SEASON}, "1q")
    return data.model(ets=pf.ETS(error="A", trend="N"), naive=pf.NAIVE(), auto=pf.AUTO())


def test_only_the_series_and_models_that_changed_are_named(fit):
    for table in (fit.departures(), fit.forecast(h=8).departures()):
        assert table.columns == ["k", ".model", "departure", "effect"]
        assert table.drop("effect").rows() == [("seasonal", "ets", "ets.seasonal_variance")]
        assert "R's bounds differ by up to" in table["effect"].item()
    # Gamma acts one step early in R, which is not before the fourth.
    assert fit.forecast(h=3).departures().is_empty()
    assert fit.forecast(h=8).filter(k="plain").departures().is_empty()


def test_a_printout_that_is_affected_ends_with_one_line(fit, capsys, recwarn):
    fit.report()
    assert "match_r" not in capsys.readouterr().out  # its estimates are R's
    for text in (repr(fit), repr(fit.forecast(h=8))):
        assert text.count("ets.seasonal_variance") == 1
        assert "match_r" in text.splitlines()[-1]
    assert "ets.seasonal_variance" in fit._repr_html_()
    assert "match_r" not in repr(fit.select("naive")) + repr(fit.filter(k="plain"))
    assert not recwarn


def test_what_is_reproduced_is_no_departure():
    with pf.options(match_r="ets.seasonal_variance"):
        matched = series(WALKING_SEASON, "1q").model(pf.ETS(error="A", trend="N"))
    assert matched.forecast(h=8).departures().is_empty()


def test_departures_in_the_fit_itself_and_those_that_cannot_be_reproduced(capsys):
    holed = series(replaced(quarterly_series(), 9, np.nan), "1q").model(pf.ETS())
    assert "ets.nulls" in holed.departures()["departure"]
    holed.report()
    assert "ets.nulls" in capsys.readouterr().out.splitlines()[-1]
    ending = series(replaced(level_series(), 30, np.nan)).model(pf.ARIMA("y ~ pdq(1, 0, 0)"))
    assert "tidy.trailing_nulls" in ending.forecast(h=2).departures()["departure"]


def test_classic_results_name_theirs():
    y = classic.ts(WALKING_SEASON, frequency=4)
    model = classic.ets(y, model="ANA")
    assert model.departures == ()
    assert "match_r" not in repr(model)
    short = classic.ts(wave(12, 30), frequency=12)
    for forecast in (classic.stlf(short), classic.forecast(classic.stl(short, "periodic"))):
        assert forecast.departures == ("decomposition.few_cycles",)
        for text in (repr(forecast), classic.summary(forecast)):
            assert text.count("decomposition.few_cycles") == 1
            assert "match_r" in text.splitlines()[-1]
    assert pickle.loads(pickle.dumps(forecast)).departures == forecast.departures


def test_a_forecast_names_what_changed_its_model():
    weekly = classic.ts(wave(26, 130), frequency=26)
    assert "forecast.long_period" in classic.ets(weekly).forecast(h=4).departures


def test_looking_for_departures_leaves_the_random_stream_alone():
    def draw_after(look):
        classic.set_seed(1)
        look(classic.nnetar(classic.ts(level_series()), repeats=1))
        return classic.runif(1)

    assert draw_after(repr) == draw_after(id)


def test_scores_say_so_only_if_their_own_numbers_changed():
    data = pf.datasets.air_passengers()
    fit = data.head(140).model(pf.ETS(error="M", trend="Ad", season="M"), pf.THETA())
    forecast = fit.forecast(h=4)
    points, spread = (repr(forecast.accuracy(data, measures=m).sort(m)) for m in ("MAE", "CRPS"))
    assert "ets.damped_moments" in points
    assert "methods.theta_intervals" not in points
    assert "methods.theta_intervals" in spread
    weekly = classic.ets(classic.ts(wave(26, 130), frequency=26))
    assert "forecast.long_period" in repr(classic.accuracy(weekly))


def test_only_glance_names_a_departure_in_the_amse():
    data = pf.tsibble(classic.data("WWWusage"))
    fit = data.model(pf.ETS(error="A", trend="Ad"))
    assert "ets.damped_amse" in repr(fit.glance())
    assert fit.departures()["departure"].to_list() == ["ets.damped_amse"]
    assert "match_r" not in repr(fit) + repr(fit.tidy()) + repr(fit.augment())


def test_residuals_components_and_their_analyses_name_what_changed_the_fit():
    holed = series(replaced(quarterly_series(), 9, np.nan), "1q").model(pf.ETS())
    rows = holed.augment().filter(pl.col(".model").is_not_null())
    tested = rows.features(".innov", pf.ljung_box, lag=4)
    for table in (rows, holed.fitted(), holed.components(), rows.ACF(".innov"), tested):
        assert "ets.nulls" in repr(table).splitlines()[-1]


def test_a_table_of_residuals_is_saved_without_its_mable(fit, tmp_path):
    rows = fit.select("ets").residuals()
    assert pickle.loads(pickle.dumps(rows)).footing is None
    second = rows.drop(".model").model(pf.MEAN(".resid"))
    second.save(tmp_path / "second.pf")
    assert pf.load(tmp_path / "second.pf").tidy().equals(second.tidy())


def test_residuals_do_not_answer_for_forecasts(fit):
    ending = series(replaced(level_series(), 30, np.nan)).model(pf.ARIMA("y ~ pdq(1, 0, 0)"))
    for rows in (fit.augment(), ending.residuals()):
        assert "match_r" not in repr(rows)


def test_cross_validation_says_when_it_starts_before_r():
    y = level_series()
    assert "forecast.first_origin" in repr(classic.tsCV(y, classic.naive)).splitlines()[-1]
    assert "match_r" not in repr(classic.tsCV(y, classic.naive, initial=3))
    with pf.options(match_r=True):
        assert "match_r" not in repr(classic.tsCV(y, classic.naive))


def test_a_line_through_two_points_has_an_infinite_likelihood_as_in_r():
    row = series([5123.77, 6001.3]).model(pf.TSLM("y ~ trend()")).glance().row(0, named=True)
    assert (row["log_lik"], row["AIC"], row["deviance"]) == (np.inf, -np.inf, 0)


def seasonal_ets(y, h):
    return classic.forecast(classic.ets(y, model="MAM", damped=True), h=h)


def test_cross_validation_names_what_changed_its_forecasts_when_asked():
    y, calls = classic.data("AirPassengers"), []

    def counted(y, h):
        calls.append(len(y))
        return seasonal_ets(y, h)

    errors = classic.tsCV(y, counted, h=6, initial=135)
    assert calls == list(range(136, 144))
    assert errors.departures == ("ets.damped_moments",)
    assert min(calls[8:]) > 136  # it stopped at the first origin that differs
    calls.clear()
    assert "ets.damped_moments" in repr(errors).splitlines()[-1]
    assert not calls
    assert pickle.loads(pickle.dumps(errors)).departures == errors.departures
    with pf.options(match_r="ets.damped_moments"):
        matched = classic.tsCV(y, seasonal_ets, h=6, initial=135)
    assert matched.departures == ()
    assert not np.allclose(matched[135], errors[135])


def test_cross_validation_blames_no_departure_for_a_function_that_changes():
    rng, state = np.random.default_rng(0), {"ready": True}

    def fickle(y, h):
        assert state["ready"]
        return classic.naive(y, h=h).mean + rng.normal()

    first, second = (classic.tsCV(level_series(), fickle, initial=3) for _ in range(2))
    assert first.departures == ()
    state["ready"] = False
    assert "match_r" not in repr(second)


def test_printing_a_long_cross_validation_repeats_only_some_origins():
    rows = []

    def last(y, h):
        rows.append(len(y))
        return [y[-1]]

    errors = classic.tsCV(np.arange(1000.0), last)
    rows.clear()
    repr(errors)
    assert 0 < sum(rows) < 31_000


def test_differences_say_when_r_would_cross_series_or_gaps():
    data = pf.tsibble(
        {"t": [1, 2, 3] * 2, "k": list("aaabbb"), "y": [1, 3, 4, 10, 15, 17]}, "t", "k"
    )
    change, gappy = pf.difference("y"), data.filter(pl.col("t") != 2)
    crossing = data.with_columns(change)
    for table in (
        crossing,
        crossing.with_columns(z=1).ACF("y"),
        data.select(change),
        data.filter(change > 0),
        gappy.group_by_key().with_columns(change),
    ):
        assert "tidy.difference" in repr(table).splitlines()[-1]
    for table in (
        data,
        data.group_by_key().with_columns(change),
        data.filter(k="b").with_columns(change),
        data.filter(change < 3),
        pickle.loads(pickle.dumps(crossing)),
    ):
        assert "match_r" not in repr(table)
    with pf.options(match_r=True):
        as_r = data.with_columns(change)
        assert gappy.group_by_key().with_columns(change)["y"].to_list() == [None, 3, None, 7]
        assert data.features(change, np.nanmean)[:, -1].to_list() == [1.5, 3.5]  # as in feasts
    assert as_r["y"].to_list() == [None, 2, 1, 6, 5, 2]
    assert "match_r" not in repr(as_r)


def test_intervals_and_quantiles_name_what_changed_their_forecasts(fit):
    forecast = fit.forecast(h=8)
    for table in (forecast.hilo(), forecast.hilo().head(), forecast.quantile(0.9)):
        assert "ets.seasonal_variance" in repr(table).splitlines()[-1]
    assert "match_r" not in repr(fit.forecast(h=3).hilo())
    assert pickle.loads(pickle.dumps(forecast.hilo())).equals(forecast.hilo())
    with pytest.raises(ValueError, match="write 95"):
        forecast.hilo(0.95)


def test_a_backtest_names_the_origins_and_the_numbers_that_changed(fit):
    tested = fit.data.cross_validate(ets=pf.ETS(error="A", trend="N"), naive=pf.NAIVE(), h=8)
    found = tested.departures()
    assert found.columns == ["k", ".model", ".origin", "departure", "effect"]
    changed = found.filter(departure="ets.seasonal_variance")
    assert changed.select("k", ".model").unique().rows() == [("seasonal", "ets")]
    assert changed[".origin"].to_list() == tested[".origin"].unique().sort().to_list()[-5:]
    for table in (tested.hilo(), tested.accuracy(measures="CRPS")):
        assert "ets.seasonal_variance" in repr(table).splitlines()[-1]
    assert "ets.seasonal_variance" not in repr(tested) + repr(tested.accuracy())


def test_both_kinds_of_backtest_say_when_their_means_changed():
    data, model = pf.datasets.air_passengers(), pf.ETS(error="M", trend="Ad", season="M")
    tested = data.cross_validate(model, h=4, origins=2)
    stretched = data.head(140).stretch_tsibble(init=139).model(model).forecast(h=4)
    for table in (tested, tested.accuracy(), stretched.accuracy(data)):
        assert "ets.damped_moments" in repr(table).splitlines()[-1]
    with pf.options(match_r=True):
        tested = data.cross_validate(model, h=4, origins=2)
    assert "match_r" not in repr(tested) + repr(tested.hilo())


def test_cross_validation_of_auto_arima_starts_from_one_value_as_in_r():
    y = classic.data("austa")[:6]
    errors = classic.tsCV(y, lambda x, h: classic.forecast(classic.auto_arima(x), h=h))
    assert errors.values[0] == pytest.approx(y.values[1] - y.values[0])
