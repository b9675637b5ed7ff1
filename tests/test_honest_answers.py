"""Intervals that cover, scores that stay finite, and reasons that are the true ones."""

import itertools

import numpy as np
import polars as pl
import pytest

import pyfable as pf
from pyfable import classic


def panel(rows):
    series, times = np.indices(rows.shape).reshape(2, -1)
    return pf.tsibble({"k": series, "t": times, "y": rows.ravel()}, "t", "k")


def seasonal_rows(count, length, period):
    random = np.random.default_rng(length)
    waves = np.sin(2 * np.pi * (np.arange(length) / period + random.random((count, 1))))
    return 200 + 30 * waves + random.normal(0, 10, (count, length))


def seasonal_model(name, period):
    if name == "STL":
        split = pf.STL(f"y ~ season(period = {period})")
        return pf.decomposition_model(split, pf.ETS("season_adjust", season="N"))
    return pf.ES(period=period, initial=name)


@pytest.mark.parametrize("name", ["backcasting", "optimal", "STL"])
@pytest.mark.parametrize(("period", "length"), [(12, 15), (12, 24), (12, 40), (4, 16), (7, 21)])
def test_intervals_cover_on_few_cycles(name, period, length):
    rows = seasonal_rows(150, length + period, period)
    fit = panel(rows[:, :length]).model(seasonal_model(name, period))
    forecast = fit.forecast(h=period).hilo(95)
    actual = rows[:, length:].ravel()
    lower, upper = forecast["95%_lower"].to_numpy(), forecast["95%_upper"].to_numpy()
    assert 0.89 < np.mean((lower <= actual) & (actual <= upper)) < 0.99


@pytest.mark.parametrize("name", ["backcasting", "STL"])
def test_six_cycles_keep_the_intervals_of_r(name):
    data = panel(seasonal_rows(3, 72, 12))
    ours = data.model(m=seasonal_model(name, 12)).forecast(h=3).hilo(95)
    with pf.options(match_r=["smooth.few_cycles", "decomposition.few_cycles"]):
        assert data.model(m=seasonal_model(name, 12)).forecast(h=3).hilo(95).equals(ours)


@pytest.mark.parametrize("name", ["backcasting", "STL"])
def test_paths_on_two_cycles_spread_as_the_intervals_do(name):
    fit = panel(seasonal_rows(5, 24, 12)).model(seasonal_model(name, 12))
    exact, drawn = (fit.forecast(h=3, simulate=s).distribution.variance() for s in (False, True))
    np.testing.assert_allclose(drawn, exact, rtol=0.25)


@pytest.mark.parametrize(
    "forecast",
    [
        lambda y: classic.stlf(y, h=12, level=95),
        lambda y: classic.forecast(classic.es(y), h=12, interval="prediction", level=0.95),
    ],
    ids=["stlf", "es"],
)
def test_classic_intervals_cover_on_two_cycles(forecast):
    covered = []
    for row in seasonal_rows(60, 36, 12):
        result = forecast(classic.ts(row[:24], frequency=12))
        covered += [
            (result.lower.values.ravel() <= row[24:]) & (row[24:] <= result.upper.values.ravel())
        ]
    assert 0.89 < np.mean(covered) < 0.99


def test_croston_quantiles_cover():
    random = np.random.default_rng(0)
    rows = (random.random((300, 72)) < 0.3) * (1.0 + random.poisson(3, (300, 72)))
    bounds = panel(rows[:, :60]).model(pf.CROSTON()).forecast(h=12).quantile(0.05, 0.95)
    assert (bounds["5%"] == 0).all()
    assert 0.91 < np.mean(rows[:, 60:].ravel() <= bounds["95%"].to_numpy()) < 0.97


def test_a_combination_does_not_depend_on_its_order():
    data, models = pf.datasets.air_passengers(), [pf.SNAIVE(), pf.NAIVE(), pf.ETS(), pf.MEAN()]
    variances = [
        data.model(m=pf.combination_model(*order)).forecast(h=6).distribution.variance()
        for order in itertools.islice(itertools.permutations(models), 0, None, 7)
    ]
    np.testing.assert_allclose(variances, [variances[0]] * len(variances), rtol=1e-12)


def test_one_flat_history_is_left_out_of_pooled_scores():
    data = panel(np.array([[0.0] * 11 + [1], np.arange(12)]))
    measures = ["MASE", "RMSSE"]
    tested = data.cross_validate(m=pf.NAIVE(), h=1).accuracy(by=[], measures=measures)
    forecast = data.filter(pl.col("t") < 11).model(m=pf.NAIVE()).forecast(h=1)
    assert tested[measures].row(0) == (1, 1)
    assert forecast.accuracy(data, by=[], measures=measures)[measures].row(0) == (1, 1)


def test_a_custom_measure_takes_the_actual_values_as_an_array():
    tested = pf.datasets.a10().cross_validate(a=pf.NAIVE(), b=pf.SNAIVE())
    own = {"own": lambda o: 100 * o.mean(abs(o.errors / o.actual)), "MAPE": "MAPE"}
    scores = tested.accuracy(measures=own)
    np.testing.assert_allclose(scores["own"], scores["MAPE"])


@pytest.mark.parametrize("name", ["MASE", ".type", ".n"])
def test_a_key_may_have_the_name_of_a_score(name):
    data = panel(seasonal_rows(2, 12, 4)).rename({"k": name})
    assert data.cross_validate(pf.NAIVE(), h=1).accuracy()[name].to_list() == [0, 1]
    assert data.model(pf.NAIVE()).accuracy(by=name)[name].to_list() == [0, 1]


@pytest.mark.parametrize(
    ("months", "model", "reason"),
    [
        (144, pf.ARIMA("log(Passengers) ~ pdq(1,1,1) + PDQ(1,0,1)"), "root near the unit circle"),
        (18, pf.ETS("box_cox(Passengers, guerrero(Passengers, .period = 12))"), "two whole cycles"),
    ],
)
def test_the_reason_for_a_failure_is_the_true_one(months, model, reason):
    with pytest.warns(pf.PyfableWarning, match=reason):
        pf.datasets.air_passengers().head(months).model(model)


def test_inserted_zeros_do_not_leave_a_regression_unnoticed():
    data = pf.tsibble({"t": [1, 2, 5, 6, 9], "y": [3, 4, 6, 5, 4], "promo": [0, 0, 1, 1, 0]}, "t")
    for verb in (data.fill_gaps(y=0).model, data.fill_gaps(y=0).cross_validate):
        with pytest.raises(ValueError, match="4 rows with a response of zero have no 'promo'"):
            verb(pf.TSLM("y ~ promo"))
    fit = data.fill_gaps(y=0, promo=0).model(pf.TSLM("y ~ promo"))
    assert fit.tidy()["estimate"][0] == pytest.approx(11 / 7)


def test_sums_repeat_to_the_last_digit():
    data = panel(np.random.default_rng(0).lognormal(size=(5000, 100)))
    total = pl.col("y").sum()
    for summary in (lambda: data.summarise(total), lambda: data.aggregate_key("k", total)):
        assert len({summary()["y"].to_numpy().tobytes() for _ in range(3)}) == 1


def test_a_key_draws_the_same_paths_as_a_whole_number_or_a_float():
    data = panel(seasonal_rows(2, 12, 4))
    as_float = pf.tsibble(data.to_polars().cast({"k": pl.Float64}), "t", "k")
    first, second = (
        one.model(pf.NAIVE()).generate(h=2, times=2, seed=1)[".sim"] for one in (data, as_float)
    )
    assert first.equals(second)


@pytest.mark.parametrize(("period", "length"), [(12, 24), (12, 36), (4, 10)])
def test_holt_winters_intervals_cover_on_few_cycles(period, length):
    rows = seasonal_rows(200, length + period, period)
    bounds = (
        panel(rows[:, :length]).model(pf.HOLT_WINTERS(period=period)).forecast(h=period).hilo(95)
    )
    actual = pl.Series(rows[:, length:].ravel())
    assert 0.89 < ((bounds["95%_lower"] <= actual) & (actual <= bounds["95%_upper"])).mean() < 0.99


@pytest.mark.parametrize("method", ["gcv", "mle"])
def test_a_spline_is_as_sure_at_any_level(method):
    y = np.random.default_rng(0).normal(size=40) + np.sin(np.arange(40) / 8)
    rows = np.array([y, y + 1e3, y + 1e6, y + 500 * np.arange(40)])
    forecast = panel(rows).model(pf.SPLINE(method=method)).forecast(h=1)
    deviations = np.sqrt(forecast.distribution.variance())
    np.testing.assert_allclose(deviations, deviations[0], rtol=0.05)
    np.testing.assert_allclose(
        forecast[".mean"] - np.array([0, 1e3, 1e6, 2e4]), forecast[".mean"][0], atol=0.1
    )


@pytest.mark.parametrize("frequency", [52, 365.25 / 7])
def test_ets_finds_a_season_of_52_weeks(frequency):
    row = seasonal_rows(1, 52 * 7, 52)[0]
    forecast = classic.forecast(classic.ets(classic.ts(row[:-52], frequency=frequency)), h=52)
    assert np.sqrt(np.mean((forecast.mean.values - row[-52:]) ** 2)) < 14


@pytest.mark.parametrize(
    ("column", "name"), [("k", ""), ("k", ".mean"), ("t", ".sim"), ("y", "*"), ("y", ".model")]
)
def test_a_name_that_cannot_work_is_refused(column, name):
    table = panel(seasonal_rows(2, 12, 4)).to_polars().rename({column: name})
    key, index, _ = (name if one == column else one for one in "kty")
    with pytest.raises(ValueError, match="rename"):
        pf.tsibble(table, index, key).model(pf.NAIVE())


def test_residuals_that_are_modelled_keep_their_column():
    residuals = pf.datasets.a10().model(pf.NAIVE()).residuals()
    assert residuals.model(pf.MEAN()).augment()["..resid"].equals(residuals[".resid"])
