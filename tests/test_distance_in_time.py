"""Lags, refits, seasons and correlations go by the calendar, across gaps and later starts."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

import pyfable as pf
from pyfable import classic

MONTHS = pl.date_range(dt.date(2015, 1, 1), dt.date(2030, 12, 1), "1mo", eager=True)
DAYS = pl.date_range(dt.date(2023, 1, 2), dt.date(2024, 12, 29), eager=True)  # from a Monday


def noise(size, deviation, seed=0):
    return np.random.default_rng(seed).normal(0, deviation, size)


def monthly(y, first=0):
    return pf.tsibble({"t": MONTHS[first : first + len(y)], "y": y}, "t")


def with_january_peaks(size=96):
    t = np.arange(size)
    return 100 + t + 60 * (t % 12 == 0) + noise(size, 2) + noise(size, 1, seed=1).cumsum()


def trading_days(y):
    table = pl.DataFrame({"t": DAYS, "y": y}).filter(pl.col("t").dt.weekday() <= 5)
    return pf.tsibble(table, "t").fill_gaps()


KEEP_STATES = {
    "ETS": pf.ETS(),
    "multiplicative ETS": pf.ETS(error="M", trend="Ad", season="M"),
    "ES": pf.ES(),
    "damped ES": pf.ES(model="AAdA"),
    "HOLT_WINTERS": pf.HOLT_WINTERS(),
    "BROWN": pf.BROWN(),
    "combination": (pf.ETS("log(y)") + pf.ES("y")) / 2,
}


@pytest.mark.parametrize("model", KEEP_STATES.values(), ids=KEEP_STATES)
@pytest.mark.parametrize("delay", [5, 12, 31])
def test_a_refit_on_a_later_window_forecasts_as_the_whole_series_does(model, delay):
    data = monthly(with_january_peaks())
    fit = data.head(72).model(m=model)
    window = fit.refit(data.tail(96 - delay), reinitialise=False).forecast(h=12)[".mean"]
    whole = fit.stream(data.tail(24)).forecast(h=12)[".mean"]
    np.testing.assert_allclose(window, whole, rtol=1e-3)


@pytest.mark.parametrize("model", [pf.ETS(), pf.ES(), pf.HOLT_WINTERS(), pf.AUTO()], ids=str)
@pytest.mark.parametrize("window", [slice(3, 60), slice(77, 120)], ids=["earlier", "after a gap"])
def test_a_refit_outside_the_data_keeps_the_season_in_phase(model, window):
    y = 100 + 60 * (np.arange(120) % 12 == 0) + noise(120, 2)
    fit = monthly(y[10:70], first=10).model(model)
    again = fit.refit(monthly(y[window], first=window.start), reinitialise=False)
    assert again.forecast(h=12)[".mean"].arg_max() == 0


def test_a_refit_takes_a_short_test_set():
    data = monthly(with_january_peaks(72))
    fit = data.head(60).model(pf.ETS(error="A", trend="A", season="A"))
    tested = fit.refit(data.tail(12), reinitialise=False)
    errors = fit.stream(data.tail(12)).residuals()[".resid"][-12:].to_numpy()
    np.testing.assert_allclose(tested.residuals()[".resid"], errors)
    assert tested.glance()["sigma2"][0] == pytest.approx(np.mean(errors**2))


def test_classic_ets_keeps_the_season_in_phase():
    y = with_january_peaks(72)
    fit = classic.ets(classic.ts(y, start=(2015, 1), frequency=12), "AAA")
    later = classic.ts(y[5:], start=(2015, 6), frequency=12)
    again = classic.ets(later, model=fit, use_initial_values=True)
    np.testing.assert_allclose(again.forecast(12).mean.values, fit.forecast(12).mean.values)


def test_classic_es_keeps_the_season_in_phase():
    y = with_january_peaks(72)
    fit = classic.es(classic.ts(y, start=(2015, 1), frequency=12), "AAA", h=12)
    again = classic.es(classic.ts(y[5:], start=(2015, 6), frequency=12), model=fit, h=12)
    np.testing.assert_allclose(again.forecast.values, fit.forecast.values)


@pytest.mark.parametrize("lag", [1, 3])
def test_a_lag_is_a_distance_in_time(lag):
    x = 10 + noise(60, 3)
    table = pl.DataFrame({"t": MONTHS[:60], "x": x, "y": 5 * np.roll(x, lag)})
    both = pl.concat(table.with_columns(k=key) for key in (1, 2))
    data = pf.tsibble(both.filter(pl.col("t").dt.month() != 8), "t", "k")
    fit = data.model(pf.TSLM(f"y ~ lag(x, {lag})"))
    np.testing.assert_allclose(fit.tidy()["estimate"], [0, 5, 0, 5], atol=1e-9)
    np.testing.assert_allclose(fit.forecast(h=1)[".mean"], 5 * x[-lag])


@pytest.mark.parametrize("method", [None, "additive"])
@pytest.mark.parametrize("shut", [[7], [7, 3]])
def test_theta_keeps_the_week_of_a_shop_that_shuts(method, shut):
    y = np.where(DAYS.dt.weekday() == 6, 140, 100) + noise(len(DAYS), 5)
    table = pl.DataFrame({"t": DAYS, "y": y}).filter(~pl.col("t").dt.weekday().is_in(shut))
    fit = pf.tsibble(table, "t").fill_gaps().model(pf.THETA(method=method))
    by_day = {
        day.isoweekday(): mean for day, mean in fit.forecast(h=7).to_polars()["t", ".mean"].rows()
    }
    assert (by_day[6], by_day[1]) == pytest.approx((140, 100), abs=3)


def test_correlations_of_trading_days_use_all_of_them():
    data = trading_days(noise(len(DAYS), 1).cumsum())
    assert data.ACF()["acf"][0] > 0.9
    assert data.PACF(lag_max=1)["pacf"][0] > 0.9
    assert data.CCF("y", "y", lag_max=1)["ccf"].min() > 0.9
    result = classic.Acf(data["y"].to_numpy(), plot=False)
    assert result.acf[1] > 0.9
    assert result.n_used == data["y"].count()
    assert len(data.ACF(na_action="contiguous")) == 4
    with pf.options(match_r=True):
        assert len(data.ACF()) == 4


def test_features_of_trading_days_use_all_of_them():
    data = trading_days(noise(len(DAYS), 1).cumsum())
    found = data.features("y", [pf.feat_spectral, pf.coef_hurst, pf.feat_pacf]).row(0, named=True)
    assert found["spectral_entropy"] < 0.5
    assert found["coef_hurst"] > 0.95
    assert found["pacf5"] > 0.8


@pytest.mark.parametrize("first", [0, 3, 9])
def test_the_peak_is_a_month_of_the_calendar(first):
    month = (first + np.arange(60)) % 12 + 1
    data = monthly(100 + 30 * (month == 7) - 30 * (month == 2) + noise(60, 1), first)
    found = data.features("y", pf.feat_stl)
    assert found["seasonal_peak_year", "seasonal_trough_year"].row(0) == (7, 2)


def test_one_null_hardly_moves_a_feature():
    whole = pf.datasets.air_passengers()
    holed = whole.with_columns(pl.col("Passengers").replace(whole["Passengers"][70], None))
    features = [pf.feat_stl, pf.feat_spectral, pf.coef_hurst]
    wanted = ["trend_strength", "linearity", "spectral_entropy", "coef_hurst"]
    ours, full = (data.features("Passengers", features)[wanted].row(0) for data in (holed, whole))
    assert ours == pytest.approx(full, rel=0.05)
