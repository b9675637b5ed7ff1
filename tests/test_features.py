import functools
from collections import namedtuple

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable import classic

FEATURES = pf.feature_set()


def seasonal(n=40):
    t = np.arange(n)
    return 100 + t + np.resize([20, -10, -25, 15], n) + np.random.default_rng(n).normal(size=n)


def quarterly(**series):
    frames = [
        pl.DataFrame(
            {
                "k": [key] * len(y),
                "t": (3 * np.arange(len(y))).astype("M8[M]").astype("M8[D]"),
                "y": np.asarray(y, float),
            }
        )
        for key, y in series.items()
    ]
    return pf.tsibble(pl.concat(frames), "t", "k", interval="quarter")


AWKWARD = {
    "a": seasonal(),
    "constant": [0.1] * 30,
    "gappy": np.where(np.arange(40) % 7 == 3, np.nan, seasonal()),
    "infinite": np.r_[seasonal(), np.inf],
    "line": np.arange(30),
    "missing": [np.nan] * 12,
    "one": [5],
    "three": [1, 5, 2],
    "two": [1, 2],
    "zeros": [0] * 20,
}


@pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")
def test_each_series_stands_alone_and_what_it_lacks_is_null():
    with pytest.warns(pf.PyfableWarning, match='first: k="constant"') as caught:
        table = quarterly(**AWKWARD).features("y", FEATURES)
    assert len(caught) == 1
    assert not table.select(pl.any_horizontal(~pl.col(pl.Float64).is_finite()).any()).item()
    nulls = dict(zip(table["k"], table.select(pl.all().is_null()).sum_horizontal(), strict=True))
    assert nulls["a"] == 0
    assert nulls["infinite"] == nulls["missing"] == table.width - 1
    assert table.filter(k="gappy")["seasonal_strength_year"].item() > 0.95
    for key, y in AWKWARD.items():
        assert quarterly(**{key: y}).features("y", FEATURES).equals(table.filter(k=key))


@pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")
@pytest.mark.parametrize("scale", [1e-200, 1e-9, 1e200])
def test_units_change_only_the_features_that_have_them(scale):
    table = quarterly(a=seasonal(), b=seasonal() * scale).features("y", FEATURES)
    with_units = ("spikiness", "linearity", "curvature", "shift_level_max", "^shift_var_.*$")
    first, second = table.select(pl.exclude("k", *with_units)).rows()
    assert_allclose(second, first, rtol=1e-6, atol=1e-9)


def test_seasonal_differences_of_a_short_series_do_not_depend_on_units():
    table = quarterly(a=seasonal(11), b=seasonal(11) * 1e4).features("y", pf.unitroot_nsdiffs)
    assert table["nsdiffs"].to_list() == [1, 1]


def test_expressions_and_functions_are_named():
    Range = namedtuple("Range", "low high")
    data = quarterly(a=[1, 2, 6], b=[4, 5])
    table = data.features(
        "y",
        [
            np.mean,
            pl.col("t").min().alias("since"),
            lambda y: Range(y.min(), y.max()),
            {"rise": pf.difference("y").max(), "q": lambda y: np.quantile(y, [0, 1])},
            {"own": lambda y, period: {"period": period, "odd": bool(y.size % 2)}},
        ],
    )
    assert table.drop("since").row(0, named=True) == {
        "k": "a",
        "mean": 3,
        "low": 1,
        "high": 6,
        "rise": 4,
        "q_1": 1,
        "q_2": 6,
        "own_period": 4,
        "own_odd": True,
    }
    assert table["rise"][1] == 1


def test_several_columns_prefix_their_features():
    table = pf.datasets.bj_sales().features(["Sales", "Lead"], [pf.unitroot_ndiffs, pl.len()])
    assert table.columns == ["Sales_ndiffs", "len", "Lead_ndiffs"]


def test_options_reach_only_the_features_that_take_them():
    data = quarterly(a=seasonal())
    table = data.features([pf.ljung_box, pf.feat_acf], lag=6, period="2 years")
    assert table["lb_stat"].item() == pf.ljung_box(seasonal(), lag=6)["lb_stat"]
    assert table["season_acf1"].item() == data.ACF()["acf"][7]
    bound = data.features("y", functools.partial(pf.ljung_box, lag=6))
    assert bound["lb_stat"].equals(table["lb_stat"])


def test_a_function_that_fails_spares_the_other_series_and_the_data():
    def third(y):
        y[0] = -1
        return y[2]

    data = quarterly(a=[1, 2, 6], b=[4, 5])
    with pytest.warns(pf.PyfableWarning, match=r'third: 1 of 2 series \(first: k="b"\): IndexE'):
        assert data.features("y", third)["third"].to_list() == [6, None]
    assert data["y"][0] == 1


def test_a_classic_series_brings_its_period():
    y = seasonal()
    assert pf.feat_stl(classic.ts(y, frequency=4)) == pf.feat_stl(y, 4) != pf.feat_stl(y)


def test_a_unit_root_test_of_ones_own():
    y = seasonal() ** 2
    assert pf.unitroot_ndiffs(y, unitroot_fn=lambda x: x.size < 40) == {"ndiffs": 1}
    assert pf.unitroot_ndiffs(y, unitroot_fn=lambda x: 0, differences=range(4)) == {"ndiffs": 3}


def test_a_table_without_rows_has_no_features():
    empty = quarterly(a=seasonal()).filter(k="other")
    assert empty.features("y", [*FEATURES, np.mean, pl.len()]).height == len(empty.ACF()) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: data.features("y"), "Name a column and a feature"),
        (lambda data: data.features("z", pf.feat_acf), "no column 'z'"),
        (lambda data: data.features("y", "feat_acf"), "not a feature"),
        (lambda data: data.features("y", pf.ljung_box, lags=6), "takes `lags`"),
        (lambda data: data.features("y", pf.ljung_box, lag=2, dof=2), "degrees of freedom"),
        (lambda data: data.features("y", pf.guerrero, lower=3), "below `upper`"),
        (lambda data: data.features("y", pf.feat_stl, period=0), "at least 1"),
        (lambda data: data.features("y", pf.unitroot_ndiffs, alpha=5), "alpha"),
        (lambda data: data.features("y", [pl.max("y"), pl.min("y")]), "named 'y'"),
        (lambda data: data.features("y", pl.col("y") * 2), "several values"),
        (lambda data: data.filter(pl.col("y") > 100).features("y", pf.feat_acf), "gaps"),
        (lambda data: data.filter(pl.col("y") > 100).ACF("y"), "gaps"),
        (lambda data: pf.ACF(data.to_polars()), "takes a tsibble"),
        (lambda data: data.features(pf.unitroot_ndiffs, unitroot_fn=pf.unitroot_pp), "one number"),
        (lambda data: data.ACF("k"), "not numbers"),
        (lambda data: data.ACF(lag_max=0), "lag_max"),
        (lambda data: data.ACF(pf.difference("y"), na_action="fail"), "missing"),
        (lambda data: data.CCF("y"), "two columns"),
        (lambda data: data.ACF().autoplot(level=100), "level"),
        (lambda data: classic.acf([1, np.nan, 3, 4]), "contiguous"),
        (lambda data: classic.acf([2, 2, 2]), "constant"),
        (lambda data: classic.acf([1, 2, 4], plot=False, main="x"), "plot=True"),
        (lambda data: classic.Box_test([1, 2, 4], lag=3), "more observations than lags"),
        (lambda data: classic.nsdiffs([1, 2, 4]), "frequency is 1"),
    ],
)
def test_bad_calls_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(quarterly(a=seasonal()))


def test_a_huge_lag_costs_nothing():
    data = quarterly(a=seasonal())
    assert len(data.ACF(lag_max=10**30)) == len(data.PACF(lag_max=10**9)) == 39
    assert data.features("y", pf.feat_acf, lag_max=10**12)["diff1_acf10"].item() > 0


def test_correlations_of_awkward_series_are_null_with_a_warning():
    for verb in (pf.ACF, pf.PACF, lambda data: data.CCF("y", "y")):
        with pytest.warns(pf.PyfableWarning, match="5 of 10 series"):
            table = verb(quarterly(**AWKWARD)).to_polars()
        assert table.filter(k="constant")[:, -1].is_null().all()
        assert table.filter(k="a").equals(verb(quarterly(a=seasonal())).to_polars())


def test_a_correlogram_draws_each_series_own_bounds():
    table = quarterly(**{"a": seasonal(25), "b $_$": seasonal(100), "c": seasonal(64)}).ACF()
    figure = table.filter(pl.col("k") != "a").autoplot()
    figure.canvas.draw()
    assert_allclose([axes.lines[-1].get_ydata()[0] for axes in figure.axes], [0.196, 0.245], 1e-3)


def test_classic_plots():
    import matplotlib.pyplot as plt

    y = classic.ts(seasonal(), frequency=4)
    result = classic.Acf(y)
    assert len(plt.gcf().axes[0].collections[0].get_segments()) == result.acf.size - 1
    assert len(classic.plot(classic.acf(classic.ts_union(a=y, b=y**2), plot=False)).axes) == 4
    assert classic.checkresiduals(y, test=False) is None
    assert [axes.get_ylabel() for axes in plt.gcf().axes] == ["", "ACF", "Count"]


def test_runs_and_crossings_end_with_their_series():
    data = quarterly(a=[3, 0, 5, 0, 0], b=[0, 0, 0, 7, 9], c=[9, 9, 1, 9, 2])
    table = data.features("y", [pf.feat_intermittent, pf.feature_set(tags="count")])
    assert table["zero_run_mean"].to_list() == [1.5, 3, 0]
    assert table["zero_start_prop"].to_list() == [0, 0.6, 0]
    assert table["zero_end_prop"].to_list() == [0.4, 0, 0]
    assert table["longest_flat_spot"].to_list() == [2, 3, 2]
    assert table["n_crossing_points"].to_list() == [3, 1, 0]


def test_noise_has_no_memory_and_more_entropy_than_a_wave():
    noise = np.random.default_rng(1).normal(size=3000)
    assert pf.coef_hurst(noise)["coef_hurst"] < 0.53
    assert pf.coef_hurst(noise.cumsum())["coef_hurst"] > 0.99
    assert pf.feat_spectral(noise)["spectral_entropy"] > 0.99
    assert pf.feat_spectral(np.sin(np.arange(3000)) + noise / 100)["spectral_entropy"] < 0.5


def test_feature_set_refuses_what_it_does_not_know():
    with pytest.raises(ValueError, match="`tags` must be one of"):
        pf.feature_set(tags=["stl", "seasons"])
    with pytest.raises(ValueError, match="`pkgs`"):
        pf.feature_set("tsfeatures")
