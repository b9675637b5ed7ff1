"""TSLM and its designs, against least squares by hand and on awkward input."""

from datetime import date
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import pyfable as pf
from pyfable.core import runner
from tests.recipes import frame_of, keyed, noise, replaced, series


def frame(n=48, seed=0, start=date(2001, 1, 1)):
    rng = np.random.default_rng(seed)
    x, z, w = rng.normal(size=(3, n))
    y = 20 + np.arange(n) / 5 + 3 * x + rng.normal(size=n)
    columns = {"x": x, "z": z, "w": w, "g": np.resize(["a", "b", "c", "b", "a"], n)}
    return frame_of(y, "1mo", start).with_columns(**{k: pl.Series(v) for k, v in columns.items()})


def panel(**frames):
    parts = [part.with_columns(k=pl.lit(key)) for key, part in frames.items()]
    return pf.tsibble(pl.concat(parts), index="t", key="k")


def fit_of(data, formula, **options):
    data = pf.tsibble(data, index="t") if isinstance(data, pl.DataFrame) else data
    return data.model(m=pf.TSLM(formula, **options))


def estimates(fit):
    return dict(fit.tidy().select("term", "estimate").iter_rows())


def means(fit, **options):
    return fit.forecast(**options)[".mean"].to_numpy()


def test_lags_reach_back_into_the_training_data():
    data = frame()
    fit = fit_of(data, "y ~ lag(x, 2:3)")
    a, b, c = estimates(fit).values()
    x = data["x"].to_numpy()
    assert_allclose(means(fit, h=2), a + b * x[-2:] + c * x[-3:-1])
    with pytest.raises(ValueError, match=r"column 'x' at 2005 Jan, for `lag\(x, 2\)`"):
        fit.forecast(h=3)


def test_a_lag_never_crosses_from_one_series_to_the_next():
    fit = fit_of(panel(a=frame(), b=frame(seed=1)), "y ~ lag(y)")
    assert fit.fitted()[".fitted"].is_null().arg_true().to_list() == [0, 48]


@pytest.mark.parametrize("term", ["poly(x, 2)", "bs(x, degree = 2)"])
def test_a_basis_stays_fixed_in_forecasts(term):
    data = frame()
    expected = np.polyval(np.polyfit(data["x"][:40], data["y"][:40], 2), data["x"][40:].to_numpy())
    assert_allclose(means(fit_of(data[:40], f"y ~ {term}"), new_data=data[40:]), expected)


FORMULAS = [
    "y ~ trend(knots = '2003 Jan') + season()",
    "y ~ g * x + lag(z)",
    "y ~ ns(x, 3) + poly(z, 2) + bs(trend(), 4)",
]


@pytest.mark.parametrize("selection", [None, "best_subset", "stepwise"])
@pytest.mark.parametrize("formula", FORMULAS)
def test_a_series_gets_what_it_would_get_alone(formula, selection, monkeypatch):
    whole = {
        "plain": frame(),
        "twin": frame(seed=1),
        "holes": frame(seed=2).with_columns(pl.when(pl.col("w") < 1.3).then("y")),
        "late": frame(44, 3, date(2001, 6, 1)),
        "gaps": frame(seed=4).filter(pl.int_range(48) != 7),
        "no a": frame(seed=5).with_columns(pl.col("g").replace("a", "c")),
    }

    def answers(*keys):
        fit = fit_of(panel(**{key: whole[key][:-3] for key in keys}), formula, selection=selection)
        future = panel(**{key: whole[key][-3:] for key in keys})
        return fit.tidy(), fit.glance(), fit.forecast(new_data=future).hilo(95)

    alone = [answers(key) for key in sorted(whole)]
    for inline_seconds in (1, 0):
        monkeypatch.setattr(runner, "INLINE_SECONDS", inline_seconds)
        for together, *parts in zip(answers(*whole), *alone, strict=True):
            assert_frame_equal(together, pl.concat(parts), check_exact=True)


def test_new_data_may_be_ragged_and_skip_periods():
    fit = fit_of(panel(a=frame(40), b=frame(40, seed=1)), "y ~ x")
    full = fit.forecast(new_data=panel(a=frame()[40:], b=frame()[40:]))[".mean"]
    assert_array_equal(
        means(fit, new_data=panel(a=frame()[43], b=frame()[40:])), full[[3, *range(8, 16)]]
    )


@pytest.mark.parametrize(
    ("formula", "change", "message"),
    [
        ("y ~ x + z", pl.exclude("z"), "column 'z' at 2004 May"),
        ("y ~ x:z", ["t", "x", pl.when(pl.col("t").dt.month() != 7).then("z")], "'z' at 2004 Jul"),
        ("y ~ x", ["t", pl.lit(np.nan).alias("x")], "column 'x'"),
        ("y ~ x", ["t", pl.lit("high").alias("x")], "'x' was Float64 in training"),
        ("y ~ g", ["t", pl.lit("new").alias("g")], "`g` is 'new' at 2004 May"),
        ("y ~ log(x + 9)", ["t", pl.lit(-10).alias("x")], r"`log\(x \+ 9\)` is infinite or undef"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"bootstrap": True, "times": 5}], ids=str)
def test_bad_future_predictors_are_named(formula, change, message, options):
    with pytest.raises(ValueError, match=message):
        fit_of(frame()[:40], formula).forecast(new_data=frame()[40:].select(change), **options)


@pytest.mark.parametrize("lacking", [["c"], ["b", "c"]])
def test_a_category_is_unseen_if_only_a_neighbour_has_it(lacking):
    data = panel(a=frame(40), b=frame(40).with_columns(pl.col("g").replace(lacking, "a")))
    with pytest.raises(ValueError, match=f"`g` is '{lacking[0]}'"):
        fit_of(data, "y ~ g").forecast(new_data=frame()[40:])


def test_enums_and_levels_set_the_baseline():
    data = frame().with_columns(e=pl.col("g").cast(pl.Enum(["c", "unused", "a", "b"])))
    by_enum = estimates(fit_of(data, "y ~ e"))
    by_levels = estimates(fit_of(data, "y ~ factor(g, levels = c('c', 'a', 'b'))"))
    assert list(by_enum) == ["(Intercept)", "ea", "eb"]
    assert_allclose(list(by_enum.values()), list(by_levels.values()))
    assert by_enum["(Intercept)"] == pytest.approx(data.filter(g="c")["y"].mean())


def test_collinear_predictors_are_named_and_ignored():
    data = frame().with_columns(promo=0)
    with pytest.warns(pf.PyfableWarning, match="Collinear predictors: 'promo'"):
        fit = fit_of(data[:40], "y ~ promo + x")
    assert estimates(fit)["promo"] is None
    plain = fit_of(data[:40], "y ~ x").forecast(new_data=data[40:]).hilo(95)
    assert_frame_equal(fit.forecast(new_data=data[40:]).hilo(95), plain)


def test_bad_predictors_fail_their_own_series_alone():
    data = panel(
        fine=frame(),
        negative=frame().with_columns(z=-20.0),
        short=frame(2),
        unknown=frame().with_columns(x=pl.lit(None, pl.Float64)),
    )
    with pytest.warns(pf.PyfableWarning, match="3 of 4 fits failed"):
        fit = fit_of(data, "y ~ x + log(z + 9)")
    negative, short, unknown = fit.failures()["reason"]
    assert "`log(z + 9)` has an infinite, undefined" in negative
    assert "too few" in short
    assert "`x` is missing" in unknown
    assert np.isfinite(means(fit, new_data=panel(fine=frame(50)[48:]))).all()


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("x^2", r"I\(x\^2\)"),
        ("2 * x", r"I\(2 \* x\)"),
        ("'x'", "without quotes"),
        (".", "name the predictors"),
        ("trend", "no column 'trend'"),
        ("fourier(2)", "needs `K`"),
        ("fourier(K = 7)", "at most half"),
        ("fourier(c(4, 12), 1)", "one order for each"),
        ("season(7.5)", "whole period"),
        ("season(1)", "period above 1"),
        ("trend(knots = 12)", "not a time"),
        ("trend(knot = '2002')", "no argument `knot`"),
        ("log(season())", "set of columns"),
        ("log(g)", "cannot be worked out"),
        ("poly(g, 2)", "must be numeric"),
        ("lag(x, -1)", "whole number"),
        ("ns(x, df = 3, knots = 0)", "not both"),
        ("offset(x)", "not a function"),
        ("step(c('2002', '2003'))", "one time"),
        ("season(900):season(800)", "limits"),
        (" * ".join(f"lag(x, {n})" for n in range(30)), "more than 2,000 terms"),
    ],
)
def test_bad_formulas_say_what_is_wrong(right, message):
    with pytest.raises(ValueError, match=message):
        fit_of(frame(), f"y ~ {right}")


@pytest.mark.parametrize(
    ("right", "options", "message"),
    [
        ("x", {"ic": "bic"}, "only apply"),
        ("x", {"selection": "lasso"}, "`selection` must be"),
        ("x", {"selection": "stepwise", "keep": "z"}, "`keep` names `z`"),
        ("lag(x, 1:21)", {"selection": "best_subset"}, "limit is 20"),
    ],
)
def test_bad_selections_are_refused(right, options, message):
    with pytest.raises(ValueError, match=message):
        fit_of(frame(), f"y ~ {right}", **options)


def test_the_best_subset_beats_every_other():
    terms, data = ["trend()", "x", "z", "g", "fourier(K = 1)"], frame(30, seed=8)
    subsets = [" + ".join(["1", *s]) for size in range(6) for s in combinations(terms, size)]
    table = pf.tsibble(data, index="t").model(*(pf.TSLM(f"y ~ {s}") for s in subsets)).glance()
    for ic in ("AICc", "CV"):
        best = fit_of(data, f"y ~ {subsets[-1]}", selection="best_subset", ic=ic)
        assert best.glance()[ic].item() == pytest.approx(table[ic].min())


@pytest.mark.parametrize("selection", ["best_subset", "stepwise", "backward", "forward"])
def test_selection_keeps_what_it_is_told_and_needs_no_dropped_column(selection):
    data = frame(120)
    fit = fit_of(data[:110], "y ~ trend() + x + z + w", selection=selection, ic="bic", keep="w")
    assert list(estimates(fit)) == ["(Intercept)", "trend()", "x", "w"]
    assert np.isfinite(means(fit, new_data=data[110:].drop("z"))).all()
    assert list(estimates(fit.refit(data, reestimate=True))) == list(estimates(fit))


def test_selection_keeps_an_interactions_margins_and_stops_at_an_exact_fit():
    data = frame().with_columns(y=pl.col("x") * pl.col("z"))
    fit = fit_of(data, "y ~ x * z + w + g + trend()", selection="best_subset")
    assert list(estimates(fit)) == ["(Intercept)", "x", "z", "x:z"]


def test_a_spike_sets_its_row_aside():
    data = frame()
    spiked, without = (
        fit_of(data, "y ~ x + spike('2001 Jun')"),
        fit_of(data.filter(pl.col("t") != date(2001, 6, 1)), "y ~ x"),
    )
    assert estimates(spiked)["x"] == pytest.approx(estimates(without)["x"])
    assert spiked.glance()["CV"].item() == pytest.approx(without.glance()["CV"].item())


def test_interventions_find_their_period_on_any_calendar():
    y = np.where(np.arange(20) >= 9, 5.0, 1.0)
    month_ends = frame_of(y, "1q", date(2001, 3, 31))
    for data, time in ((month_ends, "2003 Q2"), (frame_of(y, "1w"), "2001-03-07")):
        for term in (f"step('{time}')", f"I(trend(origin = '{time}') > 0.5)"):
            assert_allclose(list(estimates(fit_of(data, f"y ~ {term}")).values()), [1, 4])


@pytest.mark.parametrize(
    "term",
    [
        "I(t >= '2003 Q2')",
        "I(t >= yearquarter('2003 Q2'))",
        "I(t > as.Date('2003-06-29'))",
        "I(!trend() %in% 1:9)",
        "ifelse(year(t) + quarter(t) / 10 > 2003.1, 1, 0)",
    ],
)
def test_a_step_can_be_written_as_in_r(term):
    fit = fit_of(frame_of([1] * 9 + [5] * 11, "1q", date(2001, 3, 31)), f"y ~ {term}")
    assert_allclose(list(estimates(fit).values()), [1, 4])
    assert_allclose(means(fit, h=2), 5)


def test_trading_days_count_weekdays_without_holidays():
    data = frame_of([22, 20, 22, 21, 23, 21], "1mo")
    fit = fit_of(data, "y ~ 0 + trading_days(holidays = c('2001-01-01', '2001-07-04'))")
    assert_allclose(means(fit, h=2), [21, 23])
    fit = fit_of(frame(), "y ~ trading_days(by_day = TRUE)")
    assert list(estimates(fit))[-1] == "trading_days(by_day = TRUE)Sun"


def test_refit_applies_the_model_to_a_short_test_set():
    data = frame()
    fit = fit_of(data[:44], "y ~ trend() + season() + g")
    assert_allclose(fit.refit(data[44:]).fitted()[".fitted"], means(fit, new_data=data[44:]))


def test_refit_variance_does_not_grow_with_the_length_of_the_data():
    fit = series(noise(20)).model(pf.TSLM("y"))
    longer = fit.refit(series(np.tile(noise(20), 10)))
    assert longer.glance()["sigma2"].item() == pytest.approx(fit.glance()["sigma2"].item())


def test_aicc_never_rewards_too_many_terms():
    fit = fit_of(frame(5), "y ~ x + z + w")
    assert fit.glance()["AICc"].item() == np.inf
    with pf.options(match_r=True):
        fit = fit_of(frame(5), "y ~ x + z + w")
        assert fit.glance()["AICc"].item() == pytest.approx(fit.glance()["AIC"].item() - 60)


def test_a_constant_series_has_no_r_squared():
    fit = fit_of(keyed({"seven": [7] * 12, "zero": [0] * 12}), "y ~ trend()")
    assert fit.glance()["r_squared"].null_count() == 2
    assert_allclose(means(fit, h=1), [7, 0])


def test_a_missing_response_still_has_a_fitted_value():
    fit = fit_of(series(replaced(np.arange(10), 4, np.nan)), "y ~ trend()")
    assert_allclose(fit.fitted()[".fitted"], np.arange(10), atol=1e-12)


def test_an_exact_fit_forecasts_without_intervals(capsys):
    fit = pf.tsibble({"t": [1, 2], "y": [3, 5]}, "t").model(pf.TSLM("y ~ trend()"))
    with pytest.warns(pf.PyfableWarning, match="too few observations for intervals"):
        table = fit.forecast(h=1).hilo(95)
    assert table.select(".mean", "95%_upper").row(0) == (pytest.approx(7), None)
    assert fit.glance()["sigma2"].item() is None
    assert fit.tidy()["std.error"].null_count() == 2
    fit.report()
    assert "trend()" in capsys.readouterr().out


@pytest.mark.parametrize("family", [pf.TSLM, pf.ADAM, pf.AR])
def test_xreg_lists_predictors_in_any_model_that_takes_them(family):
    data = pf.datasets.us_change()
    listed = data.model(m=family("Consumption ~ xreg(Income, Savings)"))
    summed = data.model(m=family("Consumption ~ Income + Savings"))
    assert listed.tidy().equals(summed.tidy())


def test_a_regression_refuses_to_fix_coefficients_in_xreg():
    with pytest.raises(ValueError, match="can hold predictors only"):
        pf.datasets.us_change().model(pf.TSLM("Consumption ~ xreg(Income, fixed = list(a = 1))"))
