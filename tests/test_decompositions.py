import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from pyfable import classic
from pyfable.core.panel import Panel
from pyfable.stats.stl.decompose import Season, Smoother, Stl

PATTERN = np.array([20, -10, -25, 15.0, 5, 0, -5, 8, -8, 12, -2, -10])
MODELS = [pf.STL(), pf.STL(robust=True), pf.classical_decomposition()]


def seasonal(n=96, noise=1.0):
    t = np.arange(n)
    return 100 + t / 2 + PATTERN[t % 12] + noise * np.random.default_rng(n).normal(size=n)


def monthly(**series):
    frames = [
        pl.DataFrame({"t": np.arange(len(y)).astype("M8[M]").astype("M8[D]"), "y": y}).select(
            pl.lit(key).alias("k"), "t", pl.col("y").cast(pl.Float64)
        )
        for key, y in series.items()
    ]
    return pf.tsibble(pl.concat(frames), "t", "k")


def parts(y, model):
    table = monthly(a=y).model(model).components().to_polars()
    return {column.name: column.to_numpy() for column in table[:, 4:]}


def with_nulls(y, rows):
    y = y.copy()
    y[rows] = np.nan
    return y


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("rows", [[30], [3, 4, 50, 51, 52, 90], list(range(30, 62))])
def test_stl_recovers_the_truth_across_nulls(rows, robust):
    found = parts(with_nulls(seasonal(), rows), pf.STL(robust=robust))
    assert_allclose(found["trend"], 100 + np.arange(96) / 2, atol=2)
    assert_allclose(found["season_year"], np.resize(PATTERN, 96), atol=2)
    assert_array_equal(np.flatnonzero(np.isnan(found["remainder"])), rows)


def test_stl_survives_a_month_that_is_never_observed():
    y = with_nulls(seasonal(), slice(5, None, 12))
    found = parts(y, pf.STL())
    assert np.isfinite(found["trend"] + found["season_year"]).all()
    assert np.nanstd(found["remainder"]) < 1.2


def test_stl_interpolates():
    filled = monthly(a=with_nulls(seasonal(), [30])).model(pf.STL()).interpolate()
    assert filled["y"][30] == pytest.approx(100 + 30 / 2 + PATTERN[6], abs=1.5)


def test_nulls_at_the_ends_change_nothing_between():
    y = seasonal()
    padded, plain = parts(np.r_[[np.nan] * 5, y, np.nan], pf.STL()), parts(y, pf.STL())
    for name, values in plain.items():
        assert_array_equal(padded[name], np.r_[[np.nan] * 5, values, np.nan])


def test_the_super_smoother_bridges_nulls():
    line = 3.0 * np.arange(20)
    assert_allclose(parts(with_nulls(line, [4, 5, 11]), pf.STL())["trend"], line, atol=1e-9)


def test_robust_stl_leaves_an_outlier_in_the_remainder():
    y = seasonal()
    y[40] += 100
    assert parts(y, pf.STL(robust=True))["remainder"][40] > 97 > parts(y, pf.STL())["remainder"][40]


def test_stl_takes_exactly_two_cycles():
    assert_allclose(parts(np.resize(PATTERN, 24), pf.STL())["season_year"][:12], PATTERN, atol=1e-9)


def test_a_periodic_season_of_fractional_period_fits_a_wave():
    wave = np.sin(2 * np.pi * np.arange(1200) / 365.25)
    fit = classic.stl(classic.ts(wave, frequency=365.25), "periodic")
    assert np.std(classic.remainder(fit).values) < 0.01


def test_more_iterations_separate_seasons_further():
    t = np.arange(400)
    data = pf.tsibble({"t": t, "y": np.sin(2 * np.pi * t / 7) + np.sin(2 * np.pi * t / 8)}, "t")

    def error(iterations):
        table = data.model(pf.STL(period=(7, 8), iterations=iterations)).components()
        return np.abs(table["season_7"].to_numpy() - np.sin(2 * np.pi * t / 7)).mean()

    assert error(8) < error(1)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_components_scale_with_the_data(model, scale):
    y = seasonal(61)
    for name, values in parts(y * scale, model).items():
        assert_allclose(values / scale, parts(y, model)[name], atol=1e-8)


def test_a_constant_is_all_trend():
    for n in (10, 48):
        found = parts(np.full(n, 0.1), pf.STL())
        assert (found["trend"] == 0.1).all()
        assert (found["remainder"] == 0).all()


@pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_series_ignores_its_neighbours(model):
    series = {
        "a": seasonal(),
        "b": [4.0],
        "c": with_nulls(seasonal(70), [0, 33]),
        "d": [np.nan] * 30,
        "e": np.r_[seasonal(40), np.inf],
        "f": seasonal(19),
    }
    fit = pickle.loads(pickle.dumps(monthly(**series).model(model)))
    assert {"d", "e"} <= set(fit.failures()["k"]) <= {"b", "d", "e", "f"}
    together = fit.components().to_polars()
    for key in set(together["k"]):
        alone = monthly(**{key: series[key]}).model(model).components().to_polars()
        assert together.filter(k=key).select(alone.columns).equals(alone)


def test_threads_change_nothing():
    y = Panel.of([seasonal(n) for n in range(20, 400)])
    engine = Stl((Season(12), Season(5, Smoother(7))), robust=True)
    with pf.options(threads=1):
        expected = engine.decompose(y)
    with pf.options(threads=5):
        assert_array_equal(engine.decompose(y).remainder, expected.remainder)


def test_fitted_values_and_residuals():
    data = monthly(a=seasonal())
    fit = data.model(pf.STL())
    assert_allclose(fit.augment()[".resid"], fit.components()["remainder"], atol=1e-12)
    fit = data.model(pf.classical_decomposition(type="multiplicative"))
    table = fit.components()
    assert fit.fitted()[".fitted"].to_list() == (table["trend"] * table["seasonal"]).to_list()


@pytest.mark.parametrize("verb", ["forecast", "generate"])
def test_a_decomposition_does_not_forecast(verb):
    with pytest.raises(ValueError, match="decomposition_model"):
        getattr(monthly(a=seasonal()).model(pf.STL()), verb)(h=3)


def test_classical_failures_name_their_cause():
    data = monthly(
        gappy=with_nulls(seasonal(36), [10, 22]),
        good=seasonal(),
        short=seasonal(23),
        zero=seasonal() * (np.arange(96) % 12 > 0),
    )
    with pytest.warns(pf.PyfableWarning):
        fit = data.model(pf.classical_decomposition(type="multiplicative"))
    reasons = dict(fit.failures().select("k", "reason").rows())
    assert set(reasons) == {"gappy", "short", "zero"}
    assert "moving average" in reasons["gappy"]
    assert "two full cycles" in reasons["short"]
    assert "positive" in reasons["zero"]


def test_keywords_and_formulas_agree():
    assert pf.STL('y ~ trend(7) + season(12, "periodic") + season(5, 9)') == pf.STL(
        "y", trend_window=7, period=[12, 5], season_window=[np.inf, 9]
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: pf.STL(season_window="yearly"), "periodic"),
        (lambda: pf.STL(trend_window=0), "trend_window"),
        (lambda: pf.STL(trend_degree=2), "from 0 to 1"),
        (lambda: pf.STL(robust="yes"), "robust"),
        (lambda: pf.STL(outer=10**9), "outer"),
        (lambda: pf.STL(season_window=(7, 9)), "one for each period"),
        (lambda: pf.STL(period=1.5), "2 or more"),
        (lambda: pf.STL(period=(12, "year")), "twice"),
        (lambda: pf.STL("y ~ season(window = 7)", season_window=9), "both"),
        (lambda: pf.STL("y ~ price"), "no regressors"),
        (lambda: pf.classical_decomposition(type="mixed"), "additive"),
        (lambda: pf.classical_decomposition(period=6.5), "whole period"),
    ],
)
def test_bad_models_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        monthly(a=seasonal()).model(model())


def test_settings_that_cannot_apply_are_reported():
    with pytest.warns(pf.PyfableWarning, match="left out season_60"):
        monthly(a=seasonal()).model(pf.STL(period=(12, 60)))
    with pytest.warns(pf.PyfableWarning, match="super smoother"):
        monthly(a=seasonal(20)).model(pf.STL(trend_window=7))


def test_classic_stl_prints_and_plots():
    y = classic.ts(with_nulls(seasonal(48), [7]), frequency=12, start=2020)
    fit = classic.stl(y, "periodic", robust=True)
    assert repr(fit).startswith(' Call:\n stl(x = y, s.window = "periodic", robust = TRUE)\n')
    assert "Weights:\n" in classic.summary(fit)
    assert len(classic.plot(fit).axes) == len(classic.plot(classic.mstl(y)).axes) == 4


def test_a_multiseasonal_series_keeps_its_periods():
    y = classic.msts(seasonal(200), [12, 5])
    for derived in (np.log(y), y[20:], classic.window(y, start=3), classic.diff(y)):
        assert classic.seasonal(classic.mstl(derived)).names == ["Seasonal5", "Seasonal12"]


@pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y: classic.stl(y.values, 7), "frequency 1"),
        (lambda y: classic.stl(y[:23], 7), "two full cycles"),
        (lambda y: classic.stl(y * np.inf, 7), "infinite"),
        (lambda y: classic.mstl(y * np.nan), "missing"),
        (lambda y: classic.mstl(-y, lambda_=0), "positive"),
        (lambda y: classic.mstl(y, t_widow=7), "t_widow"),
        (classic.seasadj, "result of `stl`"),
    ],
)
def test_bad_classic_calls_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(classic.ts(seasonal(), frequency=12))
