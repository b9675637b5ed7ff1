"""TBATS, BATS and dshw against truths that do not come from R."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

import pyfable as pf
from pyfable import classic as c
from pyfable.models.tbats.kernels.stability import is_admissible, new_contours, trace_contour
from pyfable.models.tbats.layout import GAMMAS, PHI, Seasons
from pyfable.numerics.jit import kernel
from tests.recipes import (
    bounds,
    frame_of,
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

# Half of the error that `wave` gives when it is one month out of phase.
IN_PHASE = 10


def two_cycles(n, short=6, long=24):
    t = np.arange(n)
    return 100 + 10 * np.sin(2 * np.pi * t / short) + 20 * np.cos(2 * np.pi * t / long)


def wandering(n=96):
    """A monthly series whose slope drifts."""
    return wave(12, n) + 200 + np.random.default_rng(3).normal(0, 1.5, n).cumsum().cumsum()


# The equations


def largest_eigenvalue(seasons, harmonics, alpha, phi, beta, gammas):
    blocks, w, g = [[[1, phi], [0, phi]]], [1, phi], [alpha, beta]
    for m, k, (first, second) in zip(seasons.periods, harmonics, gammas.T, strict=True):
        if seasons.indexed:
            blocks.append(np.roll(np.eye(int(m)), 1, axis=0))
            w, g = [*w, *np.eye(int(m))[-1]], [*g, *first * np.eye(int(m))[0]]
        for angle in 2 * np.pi * np.arange(1, 1 if seasons.indexed else k + 1) / m:
            blocks.append([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            w, g = [*w, 1, 0], [*g, first, second]
    return np.abs(np.linalg.eigvals(block_diag(*blocks) - np.outer(g, w))).max()


@kernel
def admissible(parameters, form, seasons):
    contour = new_contours(1, seasons)[0]
    points = trace_contour(contour, seasons, form)
    return is_admissible(parameters, form, seasons, (0.0, 1.0), contour, points)


@pytest.mark.parametrize(
    ("periods", "harmonics", "indexed"),
    [
        ((), (), False),
        ((12,), (5,), False),
        ((48, 336), (8, 6), False),
        ((7, 8766), (3, 8), False),
        ((4, 14), (1, 1), True),
    ],
)
def test_stability_is_that_of_the_eigenvalues(periods, harmonics, indexed):
    rng, seasons = np.random.default_rng(0), Seasons(np.array(periods, float), indexed)
    form, verdicts = np.array([0, 1, 1, 0, 0, *harmonics]), []
    for _ in range(200):
        alpha, phi, beta = rng.uniform(-0.1, 1.5), rng.uniform(0.8, 1), rng.normal(0, 0.1)
        gammas = rng.normal(0, 10 ** rng.uniform(-4, -1), (2, len(periods)))
        gammas[1] *= not indexed
        parameters = np.r_[np.nan, alpha, phi, beta, np.zeros(GAMMAS - PHI - 2), gammas.ravel()]
        verdicts.append(largest_eigenvalue(seasons, harmonics, alpha, phi, beta, gammas) < 1.01)
        assert admissible(parameters, form, seasons) == verdicts[-1]
    assert 20 < sum(verdicts) < 180


def test_intervals_match_the_spread_of_simulated_paths():
    data, model = series(wandering(), "1mo"), pf.TBATS(box_cox=False, trend=True)
    fit = data.model(model)
    simulated = fit.forecast(h=24, simulate=True, times=20_000).distribution.variance()
    assert_allclose(fit.forecast(h=24).distribution.variance(), simulated, rtol=0.05)
    with pf.options(match_r="tbats.slope_variance"):
        in_r = data.model(model).forecast(h=24).distribution.variance()
    assert in_r[-1] < simulated[-1] / 2


def test_the_likelihood_is_that_of_the_residuals():
    errors = np.convolve(np.random.default_rng(1).normal(size=150), [1, 0.9, 0.5])[:150]
    y = 100 + 10 * np.sin(np.arange(150) * np.pi / 6) + errors
    fit = c.bats(y, False, False, seasonal_periods=(4, 12))
    assert fit.p + fit.q > 0
    assert fit.likelihood == pytest.approx(150 * np.log(np.sum(fit.residuals.values**2)))


def test_components_add_up():
    fit = series(two_cycles(150) + noise(150)).model(
        pf.TBATS(period=[24, 6], box_cox=False, trend=True, damped=False, arma_errors=False)
    )
    parts = fit.components().to_polars()
    trend = (parts["level"] + parts["slope"]).shift()
    total = trend + parts["season_6"] + parts["season_24"] + parts["remainder"]
    assert_allclose(total[1:], parts["y"][1:])
    assert_allclose(parts["remainder"], fit.residuals()[".resid"], atol=1e-9)
    assert_allclose(parts["season_24"], 20 * np.cos(2 * np.pi * np.arange(150) / 24), atol=3)


# Seasons


def test_hourly_data_get_the_cycles_that_each_series_covers():
    hours = pl.datetime_range(datetime(2024, 1, 1), datetime(2024, 1, 21, 23), "1h", eager=True)
    frame = pl.DataFrame({"t": hours, "y": two_cycles(504, 24, 168) + noise(504), "k": "long"})
    both = pl.concat([frame, frame.head(120).with_columns(k=pl.lit("short"))])
    fit = pf.tsibble(both, "t", "k").model(m=pf.TBATS(box_cox=False, arma_errors=False))
    long, short = fit.to_polars()["m"]
    assert "<24," in long
    assert "<168," in long
    assert "<24," in short
    assert "<168," not in short
    assert {"gamma1_day", "gamma2_week"} <= set(fit.tidy()["term"])
    means = fit.filter(k="long").forecast(h=168)[".mean"]
    assert_allclose(means, two_cycles(672, 24, 168)[504:], atol=4)


def test_harmonics_can_be_given_in_any_order():
    model = pf.TBATS(period=[24, 6], harmonics=[3, 2])
    assert label(series(two_cycles(100) + noise(100)), model).endswith("{<6,2>, <24,3>})")


def test_a_season_of_two_alternates():
    y = 50 + np.tile([10, -10], 20) + noise(40) / 5
    assert_allclose(bounds(series(y), pf.TBATS(period=2), 4)[0], [60, 40, 60, 40], atol=1)


# Hard inputs


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([7] * 24, [7] * 4),
        ([0] * 24, [0] * 4),
        (10 + 3 * np.arange(1, 21), [73, 76, 79, 82]),
        ([10, 20, 40, 30] * 6, [10, 20, 40, 30]),
    ],
)
def test_a_perfect_fit_carries_on(values, expected):
    for part in bounds(series(values, "1q"), pf.TBATS(), 4):
        assert_allclose(part, expected, atol=1e-7)


@pytest.mark.parametrize("n", range(1, 7))
def test_a_few_points_give_a_plausible_forecast_or_a_reason(n):
    data = series([12, 15, 11, 14, 13, 16][:n], "1mo")
    if n < 3:
        assert "too few observations" in refusal(data, pf.TBATS())
    else:
        mean, lower, upper = bounds(data, pf.TBATS(), 1)
        assert 11 <= mean[0] <= 16
        assert upper[0] - lower[0] > 2


def test_a_single_year_of_months_keeps_its_uncertainty():
    _, lower, upper = bounds(series(level_series()[:12], "1mo"), pf.TBATS(), 1)
    assert upper[0] - lower[0] > 2 * level_series().std()


def test_nulls_leave_the_season_in_place():
    mean, _, _ = bounds(series(replaced(wave(12, 60), 31, np.nan), "1mo"), pf.TBATS(), 12)
    assert_allclose(mean[[2, 8, 11]], [240, 160, 200], atol=5)


def test_trailing_nulls_count_as_steps():
    whole = bounds(series(wandering(), "1mo"), pf.TBATS(), 5)
    late = bounds(series([np.nan, *wandering(), np.nan, np.nan], "1mo"), pf.TBATS(), 3)
    assert_allclose(late, np.array(whole)[:, 2:])


@pytest.mark.parametrize("scale", [1e-8, 1e15])
@pytest.mark.parametrize("box_cox", [False, True])
def test_extraordinary_units_only_scale_the_forecasts(scale, box_cox):
    model = pf.TBATS(box_cox=box_cox)
    ordinary, scaled = (series(quarterly_series() * one, "1q") for one in (1, scale))
    assert_allclose(np.divide(bounds(scaled, model, 4), scale), bounds(ordinary, model, 4), 1e-3)
    gap = scaled.model(model).glance()["AIC"] - ordinary.model(model).glance()["AIC"]
    assert gap.item() == pytest.approx(64 * np.log(scale), abs=0.01)


def test_only_positive_series_are_transformed():
    data = keyed({"a": wave(4, 40), "b": wave(4, 40) - 200}, "1q")
    terms = data.model(pf.TBATS(box_cox=True)).tidy()
    assert terms.filter(term="lambda")["k"].to_list() == ["a"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period": 1.5}, "from 2 to"),
        ({"period": [4, "1 year"]}, "same period twice"),
        ({"period": list(range(2, 12))}, "8 seasonal periods"),
        ({"period": np.nan}, "finite number"),
        ({"harmonics": 1}, "needs `period`"),
        ({"period": 12, "harmonics": 6}, "can have 5 harmonics"),
        ({"period": [4, 12], "harmonics": [1, 3]}, "can have 2 harmonics"),
        ({"trend": False, "damped": True}, "needs a trend"),
        ({"box_cox": "yes"}, "box_cox"),
        ({"lambda_range": (1, 0)}, "two rising numbers"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        series(quarterly_series(), "1q").model(pf.TBATS(**options))


# New data


@pytest.mark.parametrize("first", [0, 17, 70])
def test_a_refit_on_a_later_window_keeps_the_seasons_in_phase(first):
    frame = frame_of(wave(12, 80), "1mo")
    fit = pf.tsibble(frame.head(60), "t").model(pf.TBATS(trend=False))
    means = fit.refit(pf.tsibble(frame[first:], "t")).forecast(h=12)[".mean"]
    assert_allclose(means, (wave(12, 92) - noise(92))[80:], atol=IN_PHASE)


def test_a_transformed_model_gives_way_when_a_zero_arrives():
    frame = frame_of([*wave(4, 40), 0], "1q")
    fit = pf.tsibble(frame.head(40), "t").model(pf.TBATS(box_cox=True))
    for options in ({}, {"reestimate": True}):
        with pytest.warns(pf.PyfableWarning, match="fitted afresh"):
            later = fit.refit(pf.tsibble(frame, "t"), **options)
        assert later.forecast(h=2)[".mean"].is_finite().all()


# The classic face


@pytest.mark.parametrize("method", [c.tbats, c.bats])
def test_forecasts_follow_the_data_after_a_gap(method):
    y = c.ts(replaced(wave(12, 67), 61, np.nan), frequency=12)
    with pytest.warns(pf.PyfableWarning, match="longest complete stretch"):
        fit = method(y)
    assert_allclose(fit.forecast(12).mean, (wave(12, 79) - noise(79))[67:], atol=IN_PHASE)


@pytest.mark.parametrize("method", [c.tbats, c.bats])
def test_a_model_applied_to_a_later_test_set_is_in_phase(method):
    y = c.ts(wave(12, 80), frequency=12)
    assert np.abs(method(y[65:], model=method(y[:60])).residuals.values).max() < 10


def test_seasadj_takes_the_season_out_of_a_transformed_series():
    trend = np.exp(3 + np.arange(96) / 40)
    y = c.ts(trend * wave(12, 96) / 200, frequency=12)
    assert_allclose(c.seasadj(c.tbats(y, use_box_cox=True)), trend, rtol=0.06)


@pytest.mark.parametrize("y", [[1], [-1], [0.1] * 30])
def test_a_constant_is_its_own_forecast(y):
    fit = c.tbats(c.ts(y, frequency=4), use_box_cox=True)
    assert -np.inf == fit.AIC
    assert np.all(fit.forecast(3).upper.values == y[0])


def test_a_plot_has_a_panel_for_each_component():
    fit = c.bats(two_cycles(100) + noise(100), False, False, seasonal_periods=(6, 24))
    names = [axes.get_ylabel() for axes in c.plot(fit).axes]
    assert names == ["observed", "level", "season1", "season2"]


def test_dshw_continues_two_exact_seasons():
    y = 100 * np.resize([0.9, 1.2, 0.9], 60) * np.resize(np.repeat([0.8, 1, 1.1, 1.1], 3), 60)
    assert_allclose(c.dshw(c.msts(y, [3, 12]), h=12).mean, y[:12], rtol=0.03)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y: c.tbats(y[:2]), "too few observations"),
        (lambda y: c.tbats(y, bc_lower=1), "below `bc_upper`"),
        (lambda y: c.tbats(y, model="AAN"), "result of `tbats`"),
        (lambda y: c.tbats(y, stepwise=False), "no argument"),
        (lambda y: c.tbats(y * 1e200), "rescale"),
        (lambda y: c.tbats(-y, model=c.tbats(y, use_box_cox=True)), "strictly positive"),
        (lambda y: c.bats(y, seasonal_periods=[24, 8766]), "add up to 1,000"),
        (lambda y: c.tbats_components(y), "does not apply"),
        (lambda y: c.dshw(y), "two seasonal periods"),
        (lambda y: c.dshw(y, 5, 12), "multiple of the other"),
        (lambda y: c.dshw(y, 4, 40), "two cycles"),
        (lambda y: c.dshw(y - 200, 4, 12), "strictly positive"),
        (lambda y: c.dshw(y / 200, 4, 12, lambda_=0), "do not stay positive"),
        (lambda y: c.dshw(replaced(y, 3, np.nan), 4, 12), "missing values"),
        (lambda y: c.dshw(y, 4, 12, alpha=2), "from 0 to 1"),
    ],
)
def test_bad_classic_calls_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(c.ts(wave(12, 48), frequency=12))
