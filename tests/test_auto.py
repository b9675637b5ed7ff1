"""AUTO: patterns, seasons, dirty data, counts and regressors."""

import warnings
from datetime import date, datetime, timedelta

import holidays
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from benchmarks.harness import simulated_months
from tests.recipes import bounds, frame_of, keyed, noise, replaced, series, wave


def means(data, model, h=4):
    return data.model(model).forecast(h=h)[".mean"].to_numpy()


def normal(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


# Patterns and seasons


@pytest.mark.parametrize(("period", "shown"), [(14000, "14,000"), (1.5, "1.5")])
def test_auto_warns_of_a_period_that_it_cannot_use(period, shown):
    data = series(wave(12, 60))
    with pytest.warns(pf.PyfableWarning, match=f"from 2 to 13,440, not {shown}, so .* no season"):
        found = means(data, pf.AUTO(period=period))
    with warnings.catch_warnings(action="error"):
        assert_array_equal(found, means(data, pf.AUTO(period=1)))


def test_autos_report_names_its_seasons(capsys):
    pf.tsibble(frame_of(wave(24, 100), "1h", datetime(2001, 1, 1)), "t").model(pf.AUTO()).report()
    assert "seasonality that repeats every 24 and every 168 periods." in capsys.readouterr().out


def test_auto_continues_exact_patterns():
    assert_allclose(means(series(10 + 3 * np.arange(1, 21)), pf.AUTO()), [73, 76, 79, 82])
    assert_allclose(means(series([10, 20, 40, 30] * 6, "1q"), pf.AUTO()), [10, 20, 40, 30])
    assert_allclose(bounds(series([7] * 24, "1mo"), pf.AUTO(), 3), 7)


@pytest.mark.parametrize("n", range(2, 8))
def test_auto_forecasts_short_series(n):
    mean, lower, upper = bounds(series([12, 15, 11, 14, 13, 16, 12][:n], "1mo"), pf.AUTO(), 2)
    assert np.all((lower < mean) & (mean > 11) & (mean < 17) & (mean < upper))


def test_auto_gives_intermittent_demand_a_flat_rate():
    rng = np.random.default_rng(1)
    demand = {str(i): rng.poisson(4, 48) * (rng.random(48) < 0.25) for i in range(1000)}
    table = keyed(demand, "1mo").model(pf.AUTO()).forecast(h=24).hilo(95)
    by_step = table[".mean"].to_numpy().reshape(1000, 24)
    assert table["95%_lower"].min() == 0
    assert by_step.mean() == pytest.approx(1, abs=0.05)
    assert_allclose(by_step[:, :12], by_step[:, 12:])


def test_auto_stops_at_zero_only_on_the_datas_own_scale():
    falling = np.linspace(60, 3, 30) + noise(30) / 5
    assert means(series(falling), pf.AUTO(), 40)[-1] == 0
    assert means(series(falling - 10), pf.AUTO(), 40)[-1] < -10
    assert means(series(np.exp(falling / 10)), pf.AUTO("log(y)"), 40)[-1] < 0.5


def test_auto_finds_a_long_season_and_does_not_invent_one():
    rng = np.random.default_rng(2)
    assert_allclose(
        means(series(wave(52, 156), "1w"), pf.AUTO(), 60), wave(52, 60) - noise(60), atol=7
    )
    flat = keyed({str(i): 100 + 5 * rng.normal(size=120) for i in range(30)}, "1w")
    assert means(flat, pf.AUTO(), 52).reshape(30, 52).std(axis=1).mean() < 1


def test_autos_intervals_cover_a_long_season():
    rng = np.random.default_rng(3)
    truth = 200 + 40 * np.sin(2 * np.pi * np.arange(169) / 52) + 5 * rng.normal(size=(200, 169))
    _, lower, upper = bounds(
        keyed({f"{i:03}": y[:156] for i, y in enumerate(truth)}, "1w"), pf.AUTO(), 13
    )
    actual = truth[:, 156:].ravel()
    assert np.mean((lower < actual) & (actual < upper)) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("period", "n", "every"),
    [(12, 20, "1mo"), (12, 26, "1mo"), (12, 42, "1mo"), (52, 78, "1w"), (52, 104, "1w")],
)
def test_auto_keeps_a_smooth_season_of_few_cycles(period, n, every):
    truth = wave(period, n + 12)
    errors = means(series(truth[:n], every), pf.AUTO(), 12) - truth[n:]
    assert np.sqrt(np.mean(errors**2)) < 6


@pytest.mark.parametrize("n", [80, 104])
def test_auto_invents_no_season_in_a_cycle_or_two_of_noise(n):
    rng = np.random.default_rng(4)
    flat = keyed({str(i): 100 + 5 * rng.normal(size=n) for i in range(40)}, "1w")
    assert means(flat, pf.AUTO(), 52).reshape(40, 52).std(axis=1).mean() < 1


def test_two_years_of_a_plain_season_do_as_well_as_the_seasonal_naive():
    rows = 100 + 10 * normal((60, 36)) + 30 * np.sin(np.arange(36) * np.pi / 6)
    data = keyed({f"{i:02}": row[:24] for i, row in enumerate(rows)}, "1mo")
    auto, naive = (
        np.abs(means(data, model, 12) - rows[:, 24:].ravel()).mean()
        for model in (pf.AUTO(), pf.SNAIVE())
    )
    assert auto < 1.05 * naive


def test_a_peak_that_comes_every_year_is_kept():
    peak = np.arange(52 * 5 + 6) % 52 == 30
    assert means(series(100 + 80 * peak + 3 * normal(peak.size), "1w"), pf.AUTO(), 30)[24] > 160
    twice = 100 + 300 * (np.arange(24) % 12 == 11) + 3 * normal(24)
    assert means(series(twice, "1mo"), pf.AUTO(), 12)[11] > 350


@pytest.mark.parametrize("year", range(2016, 2024))
@pytest.mark.parametrize("formula", ["y", "y ~ holidays('US')"])
def test_the_week_of_christmas_keeps_its_peak_as_the_dates_slip(year, formula):
    # Ten years are enough to tell the 24th from the 25th, which mostly share a week.
    weeks = pl.date_range(date(2000, 1, 3), date(year + 1, 1, 31), "1w", eager=True)[-600:]
    truth = 100.0 + 100 * np.array([t <= date(t.year, 12, 25) < t + timedelta(7) for t in weeks])
    data = pf.tsibble({"t": weeks, "y": truth + 3 * normal(600)}, "t").head(580)
    assert_allclose(means(data, pf.AUTO(formula), 20), truth[580:], atol=15)


@pytest.mark.parametrize("years", [2, 4])
def test_a_year_of_days_is_kept_far_ahead(years):
    day = np.arange(365 * (years + 1))
    truth = 100 + 40 * np.sin(2 * np.pi * day / 365.25) + 15 * (day % 7 == 5)
    data = series((truth + 4 * normal(day.size))[:-365], "1d")
    assert np.abs(means(data, pf.AUTO(), 365) - truth[-365:]).mean() < 4


def test_a_season_that_is_zero_for_most_of_the_year_is_kept():
    sales = np.tile([0] * 9 + [20, 60, 90], 4) * (1 + normal(48) / 10)
    forecast = means(series(sales, "1mo"), pf.AUTO(), 12)
    assert forecast[:9].max() < 3
    assert forecast[11] > 70


def test_the_season_survives_trailing_nulls():
    truth = 100 + 80 * np.cos(np.arange(260) * np.pi / 26)
    y = np.where(np.arange(208) < 200, truth[:208] + 2 * normal(208), np.nan)
    assert np.abs(means(series(y, "1w"), pf.AUTO(), 52) - truth[208:]).mean() < 4


def test_the_day_and_the_week_are_modelled_together():
    hour = np.arange(24 * 7 * 7)
    truth = (50 + 30 * np.sin(hour * np.pi / 12)) * np.where(hour // 24 % 7 > 4, 0.4, 1)
    times = pl.datetime_range(datetime(2024, 1, 1), datetime(2024, 3, 1), "1h", eager=True)
    data = pf.tsibble({"t": times[: 6 * 168], "y": (truth + normal(hour.size))[: 6 * 168]}, "t")
    assert np.abs(means(data, pf.AUTO(), 168) - truth[6 * 168 :]).mean() < 1


@pytest.mark.parametrize("every", ["1h", "30m"])
@pytest.mark.parametrize("end", [(3, 25), (3, 29), (10, 28), (11, 1)])
def test_the_day_follows_the_local_clock(every, end):
    last = datetime(2023, *end)
    span = last - timedelta(35), last
    t = pl.datetime_range(*span, every, time_zone="Europe/Berlin", eager=True)
    y = 20 + 60 * (t.dt.hour().to_numpy() == 8) + normal(len(t))
    fit = pf.tsibble({"t": t, "y": y}, "t").model(pf.AUTO())
    table = fit.forecast(h="3 days").to_polars()
    assert_allclose(table[".mean"], 20 + 60 * (table["t"].dt.hour().to_numpy() == 8), atol=5)
    assert fit.residuals()[".resid"].tail(200).abs().max() < 8


def test_hours_that_were_never_observed_get_wide_intervals():
    t = [datetime(2023, 1, 2) + timedelta(days=d, hours=h) for d in range(42) for h in range(8, 18)]
    data = pf.tsibble({"t": t, "y": 30 + 2 * normal(len(t))}, "t").fill_gaps()
    _, lower, upper = bounds(data, pf.AUTO(), 24)
    width = upper - lower
    assert width[:14].min() > 3 * width[14:].max()


# Dirty data


@pytest.mark.parametrize("padding", [0, np.nan])
@pytest.mark.parametrize("every", ["1mo", "1w"])
def test_padding_before_a_launch_changes_nothing(padding, every):
    sales = wave(12, 20 if every == "1mo" else 110)
    padded = series(np.append(np.full(40, padding), sales), every)
    assert_array_equal(bounds(padded, pf.AUTO(), 12), bounds(series(sales, every), pf.AUTO(), 12))


@pytest.mark.parametrize("wild", [0, 10, 250, 1000, 1e9, -500])
@pytest.mark.parametrize("place", [1, 30, 47, 48])
def test_one_wild_value_sets_neither_the_level_nor_the_spread(wild, place):
    mean, _, upper = bounds(
        series(replaced(100 + 5 * normal(48), place, wild), "1mo"), pf.AUTO(), 6
    )
    assert_allclose(mean, 100, atol=8)
    assert upper.max() < 130


@pytest.mark.parametrize(("every", "length"), [("1d", 8), ("1h", 24), ("1h", 25), ("1mo", 13)])
def test_a_series_of_one_cycle_has_intervals(every, length):
    frame = frame_of(100 + 10 * normal(length), every, datetime(2001, 1, 1))
    mean, lower, upper = bounds(pf.tsibble(frame, "t"), pf.AUTO(), 7)
    assert np.all((lower < mean) & (mean < upper) & (upper < 300))


STRONG_SEASON = 100 + 60 * np.sin(np.arange(72) * np.pi / 6 - 1)


@pytest.mark.parametrize("factor", [0, 0.1, 4])
@pytest.mark.parametrize("place", [49, 59, 60])
def test_a_strong_season_does_not_hide_a_wild_value(factor, place):
    y = STRONG_SEASON[:60] * (1 + 0.03 * normal(60))
    found = means(series(replaced(y, place, factor * y[place - 1]), "1mo"), pf.AUTO(), 12)
    assert_allclose(found, STRONG_SEASON[60:], rtol=0.1)


@pytest.mark.parametrize("months", [2, 5])
def test_a_stock_out_that_has_ended_counts_as_null(months):
    y, is_out = STRONG_SEASON[:60] * (1 + 0.03 * normal(60)), np.arange(60) >= 58 - months
    is_out[58:] = False
    with_zeros, with_nulls = (series(np.where(is_out, fill, y), "1mo") for fill in (0, np.nan))
    assert_allclose(means(with_zeros, pf.AUTO(), 12), means(with_nulls, pf.AUTO(), 12))


@pytest.mark.parametrize("years", [2, 5])
def test_a_closure_that_comes_every_year_is_no_stock_out(years):
    is_open = ~np.isin(np.arange(12 * years + 12) % 12, [6, 7])
    y = is_open[:-12] * (100 + 3 * normal(12 * years))
    assert_allclose(means(series(y, "1mo"), pf.AUTO(), 12), 100 * is_open[-12:], atol=30)


@pytest.mark.parametrize("factor", [0.6, 1.6])
def test_a_strong_season_does_not_hide_a_shift(factor):
    y = STRONG_SEASON[:60] * (1 + 0.03 * normal(60)) * np.where(np.arange(60) < 57, 1, factor)
    assert_allclose(means(series(y, "1mo"), pf.AUTO(), 12), factor * STRONG_SEASON[60:], rtol=0.1)


@pytest.mark.parametrize("every", ["1mo", "1w", None])
@pytest.mark.parametrize("since", [2, 4, 20])
@pytest.mark.parametrize("level", [30, 200, 2000])
def test_a_lasting_shift_is_followed(every, since, level):
    y = np.where(np.arange(48) < 48 - since, 100, level) * (1 + 0.04 * normal(48))
    fit = series(y, every).model(pf.AUTO())
    assert_allclose(fit.forecast(h=12)[".mean"], level, rtol=0.12)
    assert (fit.residuals()[".resid"] / y).abs().max() < 0.2


def noisy_errors(every, period, length, factors):
    """The log errors of AUTO's totals on 40 series with 15% noise, whose ends are `factors`."""
    t, phases = np.arange(length + 6), np.linspace(0, 1, 40)[:, None]
    level = np.concatenate([np.ones(length - len(factors)), factors, np.full(6, factors[-1])])
    truth = 200 * level * (1 + 0.25 * np.sin(2 * np.pi * (t / period + phases)))
    y = truth[:, :length] * (1 + 0.15 * normal((40, length)))
    data = keyed({f"{k:02}": row for k, row in enumerate(y)}, every)
    return np.log(means(data, pf.AUTO(), 6).reshape(40, 6).sum(1) / truth[:, length:].sum(1))


@pytest.mark.parametrize(
    ("every", "period", "length", "most"), [("1mo", 12, 60, 0.07), ("1w", 52, 165, 0.2)]
)
@pytest.mark.parametrize("factor", [0.5, 2])
def test_noise_does_not_hide_a_lasting_shift(every, period, length, most, factor):
    errors = noisy_errors(every, period, length, [factor] * 9)
    assert np.median(np.abs(errors)) < most


@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_step_that_has_just_been_undone_is_no_shift(factor):
    errors = noisy_errors("1w", 52, 165, [factor] * 12 + [1, 1])
    assert np.median(np.abs(errors)) < 0.2


@pytest.mark.parametrize("ending", [[1000, 990, 101], [1000, 1000, 99, 102, 100], [0, 0, 0, 103]])
def test_an_excursion_that_has_ended_is_forgotten(ending):
    assert_allclose(
        means(series([*100 + 4 * normal(48), *ending], "1mo"), pf.AUTO(), 12), 100, atol=8
    )


def test_a_steady_seller_that_has_stopped_is_forecast_near_zero():
    assert means(series([*100 + 4 * normal(26), *[0] * 12], "1w"), pf.AUTO(), 12).max() < 5


@pytest.mark.parametrize("places", [[3], [3, 20], [10, 11], [35]])
def test_returns_do_not_allow_negative_sales(places):
    y = np.linspace(100, 10, 36) + 2 * normal(36)
    y[places] = -1
    assert np.min(bounds(series(y, "1mo"), pf.AUTO(), 24)) >= 0


def test_bounds_stay_within_reason():
    lumpy = np.exp(2.7 + 1.3 * normal((50, 40))).round() + 1
    data = keyed({f"{i:02}": row for i, row in enumerate(lumpy)}, "1mo")
    upper = bounds(data, pf.AUTO(), 24)[2].reshape(50, 24)
    assert np.all(upper.max(axis=1) < 10 * lumpy.max(axis=1))
    assert np.all(upper.min(axis=1) > 0)


# Counts


@pytest.mark.parametrize("rate", [0.1, 3, 400])
def test_counts_have_whole_quantiles_and_paths_that_agree_with_them(rate):
    fit = series(np.random.default_rng(2).poisson(rate, 210), "1d").model(pf.AUTO())
    forecast = fit.forecast(h=7).distribution
    paths, high = forecast.sample(20_000), forecast.quantile(0.9)
    assert_array_equal(paths, paths.round())
    assert_array_equal(high, high.round())
    assert_allclose(paths.mean(axis=1), forecast.mean(), rtol=0.08)
    assert_allclose(paths.var(axis=1), forecast.variance(), rtol=0.15)
    assert_allclose(np.mean(paths <= high[:, None], axis=1), forecast.cdf(high), atol=0.01)


# Regressors


def promotions(n=120, seed=0):
    rng = np.random.default_rng(seed)
    price, promo = rng.uniform(1, 2, n), 1 * (rng.random(n) < 0.2)
    return series(np.zeros(n), "1w").with_columns(
        price=pl.Series(price), promo=pl.Series(promo), flat=0
    )


@pytest.mark.parametrize(
    "effect",
    [
        400 * pl.col("price") ** -2 * 2.5 ** pl.col("promo"),
        300 - 100 * pl.col("price") + 250 * pl.col("promo"),
    ],
    ids=["multiplies", "adds"],
)
def test_the_scale_of_regressors_is_found(effect):
    data = promotions().with_columns(truth=effect, y=effect + pl.Series(2 * normal(120)))
    # A launch, a week out of stock, and a regressor that never varied.
    row = pl.int_range(pl.len())
    past = data.head(100).with_columns(y=pl.when((row < 20) | (row == 50)).then(0).otherwise("y"))
    fit = past.model(pf.AUTO("y ~ price + promo + flat"))
    future = data.tail(20).with_columns(flat=1)
    assert_allclose(fit.forecast(new_data=future)[".mean"], future["truth"], rtol=0.06)


def test_a_promotion_lifts_intermittent_demand():
    data, rng = promotions(300), np.random.default_rng(1)
    data = data.with_columns(y=pl.Series(rng.poisson(0.4 + 3.6 * data["promo"].to_numpy())))
    future = pf.new_data(data, 2).with_columns(promo=pl.Series([0, 1]))
    plain, promoted = data.model(pf.AUTO("y ~ promo")).forecast(new_data=future)[".mean"]
    assert plain == pytest.approx(0.4, abs=0.25)
    assert promoted == pytest.approx(4, rel=0.3)


def test_intermittent_months_take_regressors():
    rng = np.random.default_rng(0)
    promo = rng.random(40 * 72) < 0.25
    frame = simulated_months(40, 72).with_columns(promo=1 * promo, y=rng.poisson(0.4 + 1.2 * promo))
    data = pf.tsibble(frame, "time", "id")
    fit = data.model(pf.AUTO("y ~ promo"))
    assert fit.failures().is_empty()
    future = data.new_data(2).with_columns(promo=pl.int_range(pl.len()) % 2)
    plain, promoted = fit.forecast(new_data=future)[".mean"].to_numpy().reshape(-1, 2).mean(axis=0)
    assert plain == pytest.approx(0.4, abs=0.1)
    assert promoted == pytest.approx(1.6, rel=0.2)


def test_a_blank_flag_is_no_and_a_price_without_sales_says_nothing():
    truth = 400 * pl.col("price") ** -2 * 2 ** pl.col("promo")
    data = promotions().with_columns(truth=truth, y=truth + pl.Series(2 * normal(120)))
    is_idle = pl.int_range(pl.len()).is_in([30, 31, 60])
    past = data.head(100).with_columns(
        pl.when(is_idle).then(0).otherwise(pl.col("y", "price")).name.keep(),
        pl.when(is_idle | (pl.col("promo") == 1)).then("promo"),
    )
    forecast = past.model(pf.AUTO("y ~ price + promo")).forecast(new_data=data.tail(20))
    assert_allclose(forecast[".mean"], data["truth"][100:], rtol=0.1)


@pytest.mark.parametrize("model", [pf.AUTO, pf.TSLM, pf.ARIMA])
def test_each_holiday_has_its_own_effect(model):
    days = pl.date_range(date(2020, 1, 1), date(2023, 12, 31), eager=True)
    names = [holidays.country_holidays("US", language="en_US").get(day, "") for day in days]
    truth = np.array([100 + 90 * ("Thanks" in name) - 70 * ("Christmas" in name) for name in names])
    data = pf.tsibble({"t": days, "y": truth + 2 * normal(len(days))}, "t")
    fit = data.filter_index(end="2023-10-31").model(model("y ~ holidays('US')"))
    assert_allclose(fit.forecast(h=61)[".mean"], truth[-61:], atol=6)


def test_holidays_are_counted_in_longer_periods_and_may_have_a_window():
    def columns(every, term, n):
        data = series(noise(n), every)
        return data.model(pf.TSLM(f"y ~ {term}")).tidy()["term"].to_list()[1:]

    assert columns("1mo", "holidays('DE-BY', by_name = FALSE)", 24) == [
        'holidays("DE-BY", by_name = FALSE)'
    ]
    assert len(columns("1d", "holidays('US', before = 1, after = 2, by_name = FALSE)", 400)) == 4
    with pytest.raises(ValueError, match="No holidays are known for 'Narnia'"):
        columns("1d", "holidays('Narnia')", 30)
    with pytest.raises(ValueError, match="index of dates"):
        columns(None, "holidays('US')", 30)


def test_the_report_says_what_was_done(capsys):
    y = np.append(np.zeros(10), replaced(wave(52, 200).round(), 90, 5000))
    series(y, "1w").model(pf.AUTO()).report()
    text = capsys.readouterr().out
    for words in ("first 10 periods", "1 lone value", "Held-out loss", "STL(52)", "whole numbers"):
        assert words in text
