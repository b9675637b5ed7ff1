"""Where tsutils' tools depart from R, and how they meet awkward input."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import pyfable as pf
from pyfable import classic as r
from pyfable.core.errors import PyfableWarning

SALES = r.ts(pf.datasets.workshop_sales())
PATTERN = np.array([20.0, -10, -25, 15])
ERRORS = {"naive": [4, 6, 5, 7, 6], "$ets^$": [1, 2, 3, 2, 1], "theta": [2, 3, 2, 4, 3]}
ITEMS = np.random.default_rng(0).uniform(1, 9, (12, 10))


def quarterly(values, season=1):
    return r.ts(values, frequency=4, start=(2000, season))


def with_gap(y, at=30):
    y = y.copy()
    y[at] = np.nan
    return y


def test_coxstuart_is_the_sign_test_of_the_untied_pairs():
    y = np.random.default_rng(1).poisson(np.linspace(1, 2, 60))
    changes = y[30:] - y[:30]
    exact = stats.binomtest(np.sum(changes > 0), np.sum(changes != 0)).pvalue
    assert 2 * r.coxstuart(y).p_value == pytest.approx(exact)
    assert r.coxstuart([1] * 39 + [2]).p_value == 0.5


def test_coxstuart_ignores_the_sizes_of_the_changes():
    y = [*range(1, 20), 200, *range(2, 21), 181]
    assert r.coxstuart(y).p_value == pytest.approx(21 / 2**20)


@pytest.mark.parametrize("season", [1, 2, 3, 4])
def test_pure_seasonal_recovers_a_fixed_pattern_from_any_start(season):
    pattern = np.resize(PATTERN, 27)
    y = quarterly(100 + pattern[:22], season)
    parts = r.decomp(y, decomposition="additive", type="pure.seasonal", h=5)
    assert_allclose(np.append(parts.season, parts.f_season), pattern, atol=1e-9)


def test_seasplot_needs_neither_three_cycles_nor_a_season():
    two_years = r.seasplot(r.ts(pf.datasets.air_passengers())[:24], outplot=0)
    assert two_years.trend_exist
    assert two_years.season_pval == pytest.approx(
        stats.friedmanchisquare(*two_years.season.values.T).pvalue
    )
    yearly = r.seasplot(r.ts(np.arange(20.0)), outplot=0, decomposition="additive")
    assert (yearly.trend_exist, yearly.season_exist) == (True, None)
    assert "seasonality not tested" in repr(yearly)


def test_theta_auto_finds_the_kind_of_season():
    level, noise = 100 + 8 * np.arange(40), np.random.default_rng(2).normal(size=40)
    pattern = np.resize(PATTERN, 40)
    for y, multiplicative in ((level * (1 + pattern / 100), True), (level + pattern, False)):
        assert r.theta(quarterly(y + noise), multiplicative="auto").multiplicative is multiplicative


def test_theta_does_not_divide_by_a_trend_that_crosses_zero():
    y = quarterly(np.arange(32) - 15.9 + np.resize(PATTERN, 32))
    with pytest.warns(PyfableWarning, match="reaches zero"):
        fit = r.theta(y)
    assert_allclose(fit.season, PATTERN, atol=0.01)


def test_positive_data_whose_filled_trend_crosses_zero_are_additive():
    y = quarterly(7.9 * np.arange(-1, 22) + np.resize([15, 10, -5, -20], 23) + 5)
    assert y.min() > 0 > r.cmav(y).min()
    with pytest.warns(PyfableWarning, match="reaches zero"):
        parts, tests = r.decomp(y), r.seasplot(y, outplot=0)
    assert_allclose(parts.irregular, 0, atol=1e-6)
    assert tests.decomposition == "additive"


@pytest.mark.parametrize(
    ("x", "prc", "classes"),
    [([5, 3], (0.2, 0.3, 0.5), "BC"), ([9, 7, 5, 3], (0.5, 0, 0.5), "AACC")],
)
def test_an_empty_class_has_no_items_and_no_share(x, prc, classes):
    result = r.abc(np.array(x), prc)
    assert "".join(result["class"]) == classes
    for name, percent in result.conc.items():
        assert percent == pytest.approx(100 * np.sum(x, where=result.class_ == name) / sum(x))


@pytest.mark.parametrize("type", ["bin", "trg"])
@pytest.mark.parametrize("n", [2, 6, 8])
def test_seasdummy_follows_the_calendar(type, n):
    whole = r.seasdummy(n + 3, 4, type=type)
    for first in range(4):
        dummies = r.seasdummy(n, y=quarterly([0], first + 1), type=type)
        assert_allclose(dummies, whole[first : first + n], atol=1e-12)


def test_trendtest_answers_when_some_totals_are_too_few_for_an_aicc():
    rng = np.random.default_rng(3)
    assert r.trendtest(r.ts(5 * np.arange(60) + rng.normal(size=60), frequency=12), mta=True)
    assert not r.trendtest(r.ts(rng.normal(size=60), frequency=12), mta=True)


def test_a_missing_value_stays_missing_and_spoils_nothing_else():
    with pytest.warns(PyfableWarning, match="interpolated"):
        parts, tests, fit = (tool(with_gap(SALES)) for tool in (r.decomp, r.seasplot, r.theta))
    assert np.flatnonzero(np.isnan(parts.irregular)).tolist() == [30]
    assert_allclose(parts.season, r.decomp(SALES).season, rtol=0.01)
    assert tests.season_exist
    assert_allclose(fit.forecast().mean, r.theta(SALES).forecast().mean, rtol=0.01)
    assert r.residout(parts.irregular, t=3, outplot=False).location.tolist() == [32]


@pytest.mark.parametrize("pattern", [[7.0], [0.1], [10.1, 20.2, 40.4, 30.3]])
@pytest.mark.parametrize("n", [24, 27])
def test_exact_patterns_have_no_trend_and_repeat(pattern, n):
    y = quarterly(np.resize(pattern, n))
    tests = r.seasplot(y, outplot=0)
    assert (tests.trend_exist, tests.season_exist) == (False, len(pattern) > 1)
    assert not r.mseastest(y).is_multiplicative
    assert_allclose(r.theta(y).forecast(5).mean, np.resize(pattern, n + 5)[n:], rtol=1e-6)


@pytest.mark.parametrize("unit", [1e-100, 1e-12, 1e15, 1e100])
@pytest.mark.parametrize("kind", ["multiplicative", "additive"])
def test_theta_does_not_depend_on_extreme_units(unit, kind):
    scaled, plain = (r.theta(y, multiplicative=kind).forecast() for y in (SALES * unit, SALES))
    assert_allclose(scaled.mean / unit, plain.mean, rtol=0.01)


def test_results_work_with_the_generics_and_survive_pickling():
    fit = pickle.loads(pickle.dumps(r.theta(SALES[:48])))
    scores = r.accuracy(r.forecast(fit), SALES[48:])
    assert scores["Training set", "RMSE"] == pytest.approx(fit.MSE**0.5)
    assert r.summary(fit) == repr(fit)
    assert r.coef(fit)["Alpha"] == fit.a[0]


def test_keyed_series_are_items():
    trips = pf.datasets.tourism()
    importance, difficulty = r.abc(trips), r.xyz(trips)
    assert importance.names[importance.rank[0]] == "Sydney/New South Wales/Visiting"
    assert r.abcxyz(importance, difficulty, outplot=False).class_.values.sum() == 304


def test_an_item_that_never_sold_is_the_easiest_to_forecast():
    for type in ("naive", "cv", "ets"):
        result = r.xyz(np.column_stack([ITEMS, np.zeros(12)]), 1, type=type)
        assert (result.value[-1], result.class_[-1]) == (0, "X")


def test_series_keep_their_times_and_are_not_changed():
    y = quarterly([0, 9, 1, 5, 0])
    assert (r.leadtrail(y).start, r.wins(y).start) == ((2000, 2), (2000, 1))
    assert_array_equal(y, [0, 9, 1, 5, 0])
    assert r.leadtrail([0, 0], lead=False).size == 0


PLOTS = {
    **{f"seasplot {k}": lambda k=k: r.seasplot(SALES[3:], outplot=k) for k in range(1, 6)},
    "constant densities": lambda: r.seasplot(quarterly([7] * 3), trend=False, outplot=5),
    **{f"mseastest {k}": lambda k=k: r.mseastest(SALES, sn=2, outplot=k) for k in (1, 2)},
    **{
        kind: lambda kind=kind: r.nemenyi(ERRORS, plottype=kind, select="theta")
        for kind in ("vline", "line", "mcb", "vmcb", "matrix")
    },
    "cmav": lambda: r.cmav(SALES, outplot=True),
    "decomp": lambda: r.decomp(SALES, h=6, outplot=True),
    "theta": lambda: r.plot(r.theta(SALES)),
    "residout": lambda: r.residout([1, -2, 9, 0]),
    "abc": lambda: r.plot(r.abc([5, 3]), main="$a^$"),
    "abcxyz": lambda: r.abcxyz(r.abc(ITEMS), r.xyz(ITEMS, 4), error=range(10)),
}


@pytest.mark.parametrize("draw", PLOTS.values(), ids=PLOTS)
def test_each_plot_is_one_figure_that_renders(draw):
    draw()
    assert len(plt.get_fignums()) == 1
    assert all(axes.has_data() for axes in plt.gcf().axes)
    plt.gcf().draw_without_rendering()


def test_the_seasonal_plot_draws_the_cycles_under_their_labels():
    result = r.seasplot(SALES, labels=list("JFMAMJJASOND"), colour="red", main="Sales")
    (axes,) = result.figure.axes
    assert_array_equal([line.get_ydata() for line in axes.lines[:5]], result.season)
    assert "".join(label.get_text() for label in axes.get_xticklabels()) == "JFMAMJJASOND"
    assert result.figure.get_suptitle() == "Sales"


BAD_CALLS = {
    "no frequency": lambda: r.cmav([1, 2, 3]),
    "needs 13 observations": lambda: r.cmav(SALES[:12]),
    "`ma` must be a whole number": lambda: r.cmav(SALES, 2.5),
    "`fill` must be one of": lambda: r.cmav(SALES, fill="FALSE"),
    "Every window": lambda: r.cmav([1, 2, np.nan, 4], 3),
    "infinite value": lambda: r.decomp(quarterly([1, 2, np.inf, 4, 5])),
    "`trend` has 3 values": lambda: r.decomp(SALES, trend=[1, 2, 3]),
    "seasons have no observation": lambda: r.decomp(SALES[:5], trend=SALES[:5]),
    "`w` applies only": lambda: r.decomp(SALES, type="median", w=1),
    "`s` must be": lambda: r.seasplot(SALES, s=13),
    "`outplot` must be": lambda: r.seasplot(SALES, outplot=6),
    "`labels` needs a name": lambda: r.seasplot(SALES, labels=["Jan"]),
    "no parameter `color`": lambda: r.seasplot(SALES, color="red"),
    "`main` does not apply": lambda: r.seasplot(SALES, outplot=0, main="Sales"),
    "needs 3 cycles": lambda: r.mseastest(SALES[:24]),
    "no seasons to test": lambda: r.mseastest(SALES, m=1),
    "needs 4 observations": lambda: r.coxstuart([1, 2, 3], "deviation"),
    "`alpha` must be": lambda: r.coxstuart(SALES, alpha=5),
    "needs 7 observations": lambda: r.trendtest(SALES[:6]),
    "`outliers` must be": lambda: r.theta(SALES, outliers=[60]),
    "cannot be told": lambda: r.theta(SALES, outliers=[3, 3]),
    "`cost0` must be": lambda: r.theta(SALES, cost0="RMSE"),
    "too large": lambda: r.theta(SALES * 1e300),
    "all the same": lambda: r.residout([2, 2, 2]),
    "sum to 1": lambda: r.abc([1, 2, 3], (20, 30, 50)),
    "no observed value: 1": lambda: r.abc([1, np.nan, 3]),
    "no positive mean": lambda: r.xyz({"a": [1, 2], "b": [1, -1]}, type="cv"),
    "needs the seasonal period": lambda: r.xyz(ITEMS),
    "too short": lambda: r.xyz(ITEMS, 12),
    "a result of `abc`": lambda: r.abcxyz(r.xyz([1, 2]), r.abc([1, 2])),
    "the same items": lambda: r.abcxyz(r.abc([1, 2, 3]), r.xyz([1, 2])),
    "two or more methods": lambda: r.nemenyi([1, 2, 3]),
    "two rows": lambda: r.nemenyi([[1, 2], [3, np.nan]]),
    "`conf_level` must be": lambda: r.nemenyi(ERRORS, 95),
    "`select` must be": lambda: r.nemenyi(ERRORS, select=3),
    "`lag` must be": lambda: r.lagmatrix([1, 2], 0.5),
    "period above 1": lambda: r.seasdummy(5),
    "are over": lambda: r.seasdummy(10**6, 10**4),
    "`p` must be": lambda: r.wins([1, 2, 3], 1.5),
    "0 or more": lambda: r.geomean([1, -1]),
    "`rm` must be": lambda: r.leadtrail([1], "ones"),
}


@pytest.mark.parametrize(("message", "call"), BAD_CALLS.items(), ids=BAD_CALLS)
def test_bad_calls_name_their_cause(message, call):
    with pytest.raises(ValueError, match=message):
        call()
    assert not plt.get_fignums()
