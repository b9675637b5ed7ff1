"""Aggregated keys, and reconciliation as users meet it."""

import io
import pickle
from datetime import date

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pyfable as pf

ALL = "<aggregated>"
SUM = pl.col("y").sum()
LEVEL = pf.ETS('y ~ error("A") + trend("N") + season("N")')
METHODS = {
    "bu": pf.bottom_up("base"),
    "forecast": pf.top_down("base"),
    "average": pf.top_down("base", "average_proportions"),
    "share": pf.top_down("base", "proportion_averages"),
    "middle": pf.middle_out("base"),
    **{m: pf.min_trace("base", m) for m in ("ols", "wls_struct", "wls_var", "mint_shrink")},
}

pytestmark = pytest.mark.filterwarnings("error::pyfable.PyfableWarning")


def shops(periods=40, seed=0):
    """Two areas of three shops, numbered so that their text would sort differently."""
    rng, t = np.random.default_rng(seed), np.tile(np.arange(periods), 6)
    shop, x = np.repeat([1, 2, 10, 20, 30, 100], periods), rng.normal(size=t.size)
    y = 50 + shop + 3 * x + np.cumsum(rng.normal(size=(6, periods)), axis=1).ravel()
    y += np.tile(rng.normal(size=periods), 6)
    return pl.DataFrame(
        {"area": np.where(shop < 20, "N", "S"), "shop": shop, "t": t, "x": x, "y": y}
    )


def hierarchy(frame=None, *more):
    frame = shops() if frame is None else frame
    return pf.tsibble(frame, "t", ["area", "shop"]).aggregate_key("area / shop", SUM, *more)


def reconciled(data, model=LEVEL, **options):
    return data.model(base=model).reconcile(**METHODS, **options).select(list(METHODS))


def assert_adds_up(table, column=".mean", by=(".model", "t")):
    bottom = table.filter(~pf.is_aggregated("shop"))
    for kept in (["area"], []):
        sums = bottom.group_by(*kept, *by).agg(expected=pl.col(column).sum())
        above = table.filter(pf.is_aggregated("shop"), pf.is_aggregated("area") != bool(kept))
        both = above.drop_nulls(column).join(sums, on=[*kept, *by])
        assert both.height
        assert_allclose(both[column], both["expected"], rtol=1e-9, atol=1e-9)


@pytest.fixture(scope="module")
def fit():
    return reconciled(hierarchy())


KEYS = {
    "text": pl.Series(["b", None, "a"]),
    "numbers": pl.Series([10, None, 9]),
    "floats": pl.Series([10.0, None, 9.5]),
    "booleans": pl.Series([True, None, False]),
    "dates": pl.Series([date(2021, 1, 1), None, date(2020, 1, 1)]),
    "categories": pl.Series(["b", None, "a"], dtype=pl.Categorical),
    "enum": pl.Series(["high", None, "low"], dtype=pl.Enum(["low", "high"])),
}


@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
def test_aggregates_nulls_and_values_stay_distinct(key):
    frame = pl.DataFrame({"k": key, "size": [1.0, 10, 100]}).join(
        pl.DataFrame({"t": range(1, 7)}), how="cross"
    )
    raw = pf.tsibble(frame.with_columns(y=pl.col("size") * pl.col("t")), "t", "k")
    data = raw.aggregate_key("k", SUM)
    first = data.filter(t=1)
    assert first["y"].to_list() == [111, 100, 1, 10]
    assert pf.is_aggregated(first["k"]).to_list() == [True, False, False, False]
    assert ALL in repr(first)
    assert "null" in repr(first)
    for value, size in [(ALL, 111), (key[0], 1), (None, 10)]:
        assert first.filter(k=value)["y"].to_list() == [size]
    sizes = pl.DataFrame({"k": key, "size": [1, 10, 100]})
    assert first.join(sizes, on="k")["size"].to_list() == [None, 100, 1, 10]

    fc = data.filter_index(end=4).model(n=pf.NAIVE()).reconcile(r=pf.min_trace("n")).select("r")
    fc = fc.forecast(h=2)
    assert_allclose(fc.accuracy(data)["ME"], [166.5, 150, 1.5, 15])
    assert_allclose(fc.filter(~pf.is_aggregated("k")).accuracy(raw)["ME"], [150, 1.5, 15])
    text = io.BytesIO(data.to_polars().write_csv().encode())
    again = pf.tsibble(pl.read_csv(text, schema_overrides={"k": pl.String}), "t", "k")
    assert_allclose(sorted(fc.accuracy(again)["ME"]), [1.5, 15, 150, 166.5])


def test_levels_of_a_crossed_structure():
    data = pf.datasets.tourism().aggregate_key("State / Region * Purpose", pl.col("Trips").sum())
    counts = data.key_data().select(map(pf.is_aggregated, data.key)).group_by(data.key).len()
    assert sorted(counts["len"]) == [1, 4, 8, 32, 76, 304]
    assert pf.datasets.tourism().aggregate_key(Trips=pl.col("Trips").sum()).n_keys == 805


def test_sums_repeat_to_the_last_digit():
    tourism = pf.datasets.tourism()
    first, *others = (tourism.aggregate_key("State", pl.col("Trips").sum()) for _ in range(4))
    assert all(first["Trips"].equals(other["Trips"]) for other in others)


def test_sums_neither_overflow_nor_invent_zeros():
    y = pl.Series([2**31 - 1, None, None, 2**31 - 1, 5, None], dtype=pl.Int32)
    data = pf.tsibble({"k": list("aaabbb"), "t": [1, 2, 3] * 2, "y": y}, "t", "k")
    result = data.aggregate_key("k", SUM)
    assert result["y"].to_list()[:6] == [2**32 - 2, None, None, 2**31 - 1, None, None]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda raw: raw.aggregate_key("area / shops", SUM), "did you mean 'shop'"),
        (lambda raw: raw.aggregate_key("log(area)", SUM), "structure of a hierarchy"),
        (lambda raw: raw.aggregate_key(["area"], SUM), "is text"),
        (lambda raw: raw.aggregate_key("area * t", SUM), "cannot be a key"),
        (lambda raw: raw.aggregate_key("area"), "needs a summary"),
        (lambda raw: raw.aggregate_key("area", "y"), "not one value"),
        (lambda raw: raw.aggregate_key("area", area=SUM), "name of a key"),
        (lambda _: hierarchy().aggregate_key("area", SUM), "count twice"),
        (lambda raw: reconciled(raw), "no aggregates"),
        (lambda _: hierarchy().model(a=LEVEL).reconcile(**METHODS), "no column 'base'"),
        (lambda _: hierarchy().model(a=LEVEL).reconcile(b="a"), "takes `pf.bottom_up`"),
        (lambda _: reconciled(hierarchy()).reconcile(pf.bottom_up("bu")), "reconciled already"),
        (lambda _: pf.min_trace("a", "mint"), "must be one of"),
        (lambda _: pf.bottom_up(LEVEL), "name of one of"),
        (lambda raw: reconciled(raw.aggregate_key("area * shop", SUM)), "nested keys"),
        (lambda raw: reconciled(raw.aggregate_key("area + shop", SUM)), "not the sum"),
        (lambda raw: reconciled(raw.aggregate_key("area", pl.col("y").mean())), "not the sum"),
        (lambda _: reconciled(hierarchy()).forecast(h=9, simulate=True, times=10**7), "limit"),
    ],
)
def test_bad_calls_say_why(call, message):
    with pytest.raises(ValueError, match=message):
        call(pf.tsibble(shops(), "t", ["area", "shop"]))


def test_forecasts_add_up_and_have_intervals(fit):
    table = fit.forecast(h=3).hilo(95)
    assert_adds_up(table)
    assert (table["95%_lower"] < table[".mean"]).all()
    assert pickle.loads(pickle.dumps(fit)).forecast(h=3).hilo(95).equals(table)


def test_transformed_models_keep_intervals():
    table = reconciled(hierarchy(), pf.NAIVE("log(y)")).forecast(h=2).hilo(80)
    assert_adds_up(table)
    assert (table["80%_upper"] > table[".mean"]).all()


def test_filtering_after_reconciling_changes_no_number(fit):
    for options in ({}, {"bootstrap": True, "times": 20}):
        expected = fit.forecast(h=3, **options).filter(area="S").hilo(90)
        assert fit.filter(area="S").forecast(h=3, **options).hilo(90).equals(expected)
    twice = fit.filter(area="S").filter(shop=30).forecast(h=3).hilo(90)
    assert twice.equals(fit.forecast(h=3).hilo(90).filter(shop="30"))


def test_filtering_before_reconciling_is_refused_if_it_breaks_a_sum():
    base = hierarchy().model(base=LEVEL)
    with pytest.raises(ValueError, match="2 aggregates are not the sum"):
        base.filter(pl.col("shop") != "2").reconcile(**METHODS)
    base.filter(pl.col("shop") != "2").reconcile(**METHODS, check_sums=False)
    north = base.filter(area="N").reconcile(**METHODS).select(list(METHODS))
    means = north.forecast(h=1)[".mean"].to_numpy().reshape(4, -1)
    assert_allclose(means[0], means[1:].sum(axis=0))


def test_new_data_needs_the_regressors_of_the_whole_hierarchy():
    data = hierarchy(shops(), pl.col("x").mean())
    fit = reconciled(data.filter_index(end=35), pf.TSLM("y ~ x"))
    future = data.filter_index(start=37)
    table = fit.forecast(new_data=future).hilo(80)
    assert table["t"].unique().to_list() == [37, 38, 39]
    assert_adds_up(table)
    sooner = future.filter((pl.col("area") != "N") | (pl.col("t") < 39))
    with pytest.warns(pf.PyfableWarning, match="have no model"):
        part = fit.filter(area="N").forecast(new_data=sooner).hilo(80)
    assert part.equals(table.filter(pl.col("t") < 39, area="N"))
    for mable in (fit, fit.filter(area="N")):
        with pytest.raises(ValueError, match="x"):
            mable.forecast(new_data=future.filter(area="N"))


def test_new_data_for_some_series_only(fit):
    future = fit.data.new_data(3).filter(shop=10)
    assert fit.forecast(new_data=future).hilo(80).equals(fit.forecast(h=3).filter(shop=10).hilo(80))


def test_every_path_adds_up(fit):
    paths = fit.generate(h=2, times=3, bootstrap=True, seed=1).to_polars()
    assert_adds_up(paths, ".sim", (".model", ".rep", "t"))


def test_simulation_agrees_with_the_formulas(fit):
    exact, drawn = (fit.forecast(h=2, simulate=s, times=20_000).distribution for s in (False, True))
    assert_allclose(drawn.mean(), exact.mean(), rtol=3e-3)
    assert_allclose(drawn.variance(), exact.variance(), rtol=0.05)


def test_refit_reconciles_the_new_data():
    data = hierarchy()
    early = reconciled(data.filter_index(end=29))
    direct = data.filter_index(end=29).model(base=LEVEL).refit(data).reconcile(**METHODS)
    expected = direct.select(list(METHODS)).forecast(h=2).hilo(80)
    assert early.refit(data).forecast(h=2).hilo(80).equals(expected)
    with pytest.raises(ValueError, match="all its 9 series"):
        early.filter(area="N").refit(data)


@pytest.mark.parametrize("options", [{}, {"simulate": True, "times": 2000}], ids=["exact", "paths"])
def test_a_failed_bottom_series_has_a_stand_in(options):
    frame = shops().with_columns(y=pl.when(shop=2, t=0).then(0).otherwise("y"))
    with pytest.warns(pf.PyfableWarning, match="fits failed"):
        fit = reconciled(hierarchy(frame), pf.NAIVE("log(y)"))
    with pytest.warns(pf.PyfableWarning, match='1 bottom series have no forecast.*shop="2"'):
        table = fit.forecast(h=2, **options).hilo(95)
    assert_adds_up(table)
    assert not table["95%_upper"].has_nulls()
    recent = frame.filter(shop=2)["y"].tail(12).mean()
    assert_allclose(table.filter(pl.col(".model") == "bu", shop="2")[".mean"], recent, rtol=0.01)


def test_a_failed_aggregate_is_as_good_as_absent():
    spoilt = pl.when(pf.is_aggregated("shop"), area="N").then(None).otherwise("y")
    data = hierarchy().with_columns(y=spoilt)
    with pytest.warns(pf.PyfableWarning, match="fits failed"):
        fc = reconciled(data).forecast(h=2)
    assert_adds_up(fc.to_polars())
    without = reconciled(data.filter(pl.col("y").is_not_null())).forecast(h=2).hilo(80)
    both = without.join(fc.hilo(80), on=["area", "shop", ".model", "t"])
    both = both.filter(pl.col(".model") != "forecast")
    assert_allclose(both["80%_upper"], both["80%_upper_right"], rtol=1e-8)


def test_a_series_that_ends_early_is_discontinued():
    data = hierarchy(shops().filter((pl.col("shop") != 2) | (pl.col("t") < 38)))
    with pytest.warns(pf.PyfableWarning, match="1 series end before.*at 37, not 39"):
        fit = reconciled(data)
    for options in ({}, {"bootstrap": True, "times": 10}):
        table = fit.forecast(h=4, **options).to_polars()
        assert table[".mean"].is_null().equals(table["shop"] == "2")
        assert_adds_up(table)
    late = reconciled(data.fill_gaps(full=True)).forecast(h=4).to_polars()
    assert not late[".mean"].has_nulls()
    assert_adds_up(late)


@pytest.mark.parametrize("length", [1, 2, 5])
def test_a_new_series_does_not_decide_the_others_weights(length):
    frame = shops(200).with_columns(y=pl.when(shop=2).then(pl.col("y") / 1e4).otherwise("y"))
    ragged = frame.filter((pl.col("shop") != 2) | (pl.col("t") >= 200 - length))
    with pytest.warns(pf.PyfableWarning) if length < 5 else np.errstate():
        table = reconciled(hierarchy(ragged)).forecast(h=1).hilo(95)
    assert_adds_up(table)
    usual = reconciled(hierarchy(frame)).forecast(h=1).hilo(95)
    compared = pl.col(".model").is_in(["wls_var", "mint_shrink"]), pl.col("shop") != "2"
    assert_allclose(*(t.filter(*compared)["95%_upper"] for t in (table, usual)), rtol=2e-3)


def test_series_that_never_vary_keep_their_forecasts():
    frame = shops().with_columns(y=pl.when(area="N").then(0.0).otherwise("y"))
    table = reconciled(hierarchy(frame)).forecast(h=2).hilo(95)
    assert_adds_up(table)
    weighted = table.filter(pl.col(".model").is_in(["wls_var", "mint_shrink"]), area="N")
    assert_allclose(weighted["95%_upper"], 0, atol=1e-6)


def test_nulls_inside_series():
    holes = pl.col("t") % 7 == pl.col("shop") % 7
    data = hierarchy(shops().with_columns(y=pl.when(~holes).then("y")))
    table = reconciled(data).forecast(h=2).hilo(95)
    assert_adds_up(table)
    assert not table["95%_lower"].has_nulls()


def test_each_origin_is_a_hierarchy_of_its_own():
    data = hierarchy()
    windows = [data.filter_index(end=end) for end in (29, 34)]
    frame = pl.concat(w.to_polars().with_columns(origin=i) for i, w in enumerate(windows))
    together = reconciled(pf.tsibble(frame, "t", ["origin", "area", "shop"])).forecast(h=2)
    alone = [reconciled(window).forecast(h=2).hilo(80)["80%_upper"] for window in windows]
    assert_allclose(together.hilo(80)["80%_upper"], pl.concat(alone), rtol=1e-12)


def test_plots_name_the_aggregates(fit):
    figure = fit.select("ols").forecast(h=3).filter(pf.is_aggregated("shop")).autoplot(fit.data)
    titles = [axes.get_title("left") or axes.get_title() for axes in figure.axes]
    assert titles[:3] == [ALL, "N", "S"]


@pytest.mark.parametrize("match_r", [False, True])
def test_middle_out_keeps_the_middle_levels_forecasts(match_r):
    # The keys' own order is not that of the hierarchy.
    data = pf.tsibble(shops(), "t", ["shop", "area"]).aggregate_key("area / shop", SUM)
    with pf.options(match_r=match_r):
        fit = data.model(base=LEVEL).reconcile(
            named=pf.middle_out("base", "area"),
            lowest=pf.middle_out("base", 2),
            bu=pf.bottom_up("base"),
        )
        fc = fit.forecast(h=3)
    table = fc.to_polars().with_columns(variance=fc.distribution.variance())
    of = {name: rows for (name,), rows in table.group_by(".model")}
    middle = pf.is_aggregated("shop") & ~pf.is_aggregated("area")
    for column in (".mean", "variance"):
        assert_allclose(of["named"].filter(middle)[column], of["base"].filter(middle)[column])
        assert_allclose(of["lowest"][column], of["bu"][column])


@pytest.mark.parametrize(
    ("split", "cause"), [(0, "no level"), (3, "no level"), ("town", "town"), (1.5, "depth")]
)
def test_middle_out_needs_a_level(split, cause):
    with pytest.raises(ValueError, match=cause):
        hierarchy().model(base=LEVEL).reconcile(pf.middle_out("base", split))
