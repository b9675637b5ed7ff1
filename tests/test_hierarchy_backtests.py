"""Reconciled models in `cross_validate`."""

import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import pyfable as pf
from pyfable.models.transform.prepared import Prepared
from tests.test_hierarchy import LEVEL, METHODS, SUM, assert_adds_up, hierarchy, shops

T, SHOP = pl.col("t"), pl.col("shop")
# One shop is launched at an origin, one is discontinued among them, and one has a last null.
RAGGED = (
    shops()
    .filter((SHOP != 2) | (T >= 34), (SHOP != 20) | (T <= 35), (SHOP != 1) | (T >= 10))
    .with_columns(y=pl.when((SHOP != 30) | (T < 39)).then("y"))
)

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")


@pytest.mark.parametrize("options", [{}, {"bootstrap": True, "times": 20}], ids=["exact", "paths"])
@pytest.mark.parametrize("model", [LEVEL, pf.MEAN("log(y)")], ids=["normal", "log"])
def test_each_origin_gives_what_the_data_until_then_gave(options, model):
    data = hierarchy(RAGGED)
    tested = data.cross_validate(
        **METHODS, base=model, other=pf.NAIVE("y"), h=2, origins=5, **options
    )
    table = tested.hilo(80)
    assert sorted(table[".origin"].unique()) == [33, 34, 35, 36, 37]
    for (origin,), ours in table.group_by(".origin"):
        fit = data.filter_index(end=origin).model(base=model, other=pf.NAIVE("y"))
        expected = fit.reconcile(**METHODS).forecast(h=2, **options).hilo(80)
        both = ours.join(expected, on=["area", "shop", ".model", "t"])
        assert both.height == ours.height
        for column in (".mean", "80%_upper"):
            assert_allclose(both[column], both[f"{column}_right"], rtol=1e-9)


def test_the_base_is_fitted_once_per_origin(monkeypatch):
    sizes, fit = [], Prepared.fit
    monkeypatch.setattr(Prepared, "fit", lambda self, y, c: sizes.append(len(y)) or fit(self, y, c))
    tested = hierarchy().cross_validate(base=pf.NAIVE("y"), **METHODS, h=2, origins=3)
    scores = tested.accuracy(by=[], measures=["MASE", "CRPS", "coverage"])
    assert sizes == [9] * 3
    assert scores[".model"].to_list() == ["base", *METHODS]
    assert (scores[".n"] == 9 * 2 * 3).all()


@pytest.mark.parametrize("plan", [{}, {"init": 30, "step": 4}, {"window": 12}], ids=str)
def test_the_base_forecasts_are_those_of_a_backtest_without_reconciling(plan):
    alone = hierarchy().cross_validate(base=LEVEL, h=3, **plan).hilo(80)
    table = hierarchy().cross_validate(base=LEVEL, ols=METHODS["ols"], h=3, **plan).hilo(80)
    assert_frame_equal(table.filter(pl.col(".model") == "base"), alone)
    assert_adds_up(table.filter(pl.col(".model") == "ols"), by=(".origin", "t"))


def test_paths_of_a_backtest_add_up():
    tested = hierarchy().cross_validate(base=LEVEL, ols=METHODS["ols"], h=2, origins=2)
    table = tested.to_polars().with_columns(path=tested.distribution.sample(3)[:, 0])
    assert_adds_up(table.filter(pl.col(".model") == "ols"), "path", (".origin", "t"))


def test_separate_hierarchies_count_back_from_their_own_ends():
    frames = [hierarchy(shops(n)).to_polars().with_columns(firm=n) for n in (30, 40)]
    data = pf.tsibble(pl.concat(frames), "t", ["firm", "area", "shop"])
    table = data.cross_validate(base=LEVEL, ols=METHODS["ols"], h=1, origins=2).to_polars()
    origins = table.select("firm", ".origin").unique(maintain_order=True).rows()
    assert origins == [(30, 27), (30, 28), (40, 37), (40, 38)]


def test_the_future_of_the_response_stays_hidden():
    tested = hierarchy().cross_validate(base=pf.TSLM("y ~ lag(y)"), ols=METHODS["ols"], h=2)
    table = tested.to_polars()
    assert table[".mean"].is_null().equals(table["h"] == 2)


def test_regressors_take_their_future_values():
    data = hierarchy(shops(), pl.col("x").mean())
    tested = data.cross_validate(base=pf.TSLM("y ~ x"), ols=METHODS["ols"], h=2, origins=1)
    fit = data.filter_index(end=37).model(base=pf.TSLM("y ~ x")).reconcile(ols=METHODS["ols"])
    assert_allclose(tested.to_polars()[".mean"], fit.forecast(data.filter_index(start=38))[".mean"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda raw, _: raw.cross_validate(base=LEVEL, **METHODS), "no aggregates"),
        (lambda _, data: data.cross_validate(ets=LEVEL, **METHODS), "model named 'base'"),
        (lambda _, data: data.cross_validate(**METHODS), "model named 'base'"),
        (lambda _, data: data.filter(SHOP != "2").cross_validate(base=LEVEL, **METHODS), "not the"),
        (lambda _, data: data.cross_validate(base=LEVEL, **METHODS).best(), "would not add up"),
        (lambda _, data: data.cross_validate(base=LEVEL, **METHODS, h=50), "long enough"),
        (
            lambda raw, _: raw.aggregate_key("area * shop", SUM).cross_validate(
                base=LEVEL, **METHODS
            ),
            "nested keys",
        ),
    ],
)
def test_bad_calls_say_why(call, message):
    with pytest.raises(ValueError, match=message):
        call(pf.tsibble(shops(), "t", ["area", "shop"]), hierarchy())
