"""Series that move together, forecasts that cannot be negative, and members with nulls."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable.compose.hierarchy import fit as reconciled_fit
from pyfable.core.context import Horizon
from pyfable.core.distributions.covariances import correlations_of
from tests.test_hierarchy import LEVEL, METHODS, SUM, assert_adds_up, hierarchy, reconciled, shops

TOP, BOTTOM = pf.is_aggregated("area"), ~pf.is_aggregated("shop")
DRAWN = {"times": 4000}
WAYS = {"formula": {}, "paths": {"simulate": True} | DRAWN, "past": {"bootstrap": True} | DRAWN}

pytestmark = pytest.mark.filterwarnings("error::pyfable.PyfableWarning")


def with_values(rows):
    return shops(rows.shape[1]).with_columns(y=pl.Series(rows.ravel(), nan_to_null=True))


def in_step(periods=80, walk=False):
    """Shops that share most of their noise."""
    rng = np.random.default_rng(1)
    noise = 4 * rng.normal(size=periods) + rng.normal(size=(6, periods))
    return 500 + (noise.cumsum(axis=1) if walk else noise)


def bottom_rows(rows):
    return pf.tsibble(with_values(rows), "t", ["area", "shop"])


def spread(fable):
    return np.sqrt(fable.distribution.variance())


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
@pytest.mark.parametrize("model", [pf.NAIVE("y"), pf.MEAN("y")], ids=str)
def test_a_total_of_series_that_move_together_keeps_its_spread(model, way):
    """These models' errors add up already, so the base distributions are the truth."""
    base = hierarchy(with_values(in_step(walk="NAIVE" in str(model)))).model(base=model)
    truth, fc = spread(base.forecast(h=3)), base.reconcile(**METHODS).forecast(h=3, **way)
    for name in METHODS:
        ours = spread(fc.filter(pl.col(".model") == name))
        assert_allclose(ours, truth, rtol=0.05 if way else 1e-6, err_msg=name)


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_match_r_takes_the_series_for_independent(way):
    with pf.options(match_r=["hierarchy.comovement"]):
        base = hierarchy(with_values(in_step())).model(base=pf.MEAN("y"))
    parts = base.forecast(h=1).filter(BOTTOM).distribution.variance()
    total = base.reconcile(bu=METHODS["bu"]).select("bu").forecast(h=1, **way).filter(TOP)
    assert_allclose(total.distribution.variance(), parts.sum(), rtol=0.1 if way else 1e-9)


def test_single_paths_move_together():
    fit = reconciled(hierarchy(with_values(in_step())), pf.MEAN("y")).select("bu")
    paths = fit.generate(h=300, seed=1).filter(BOTTOM)[".sim"].to_numpy().reshape(6, -1)
    assert_allclose(np.corrcoef(paths), np.corrcoef(in_step()), atol=0.05)


def test_a_model_with_its_own_sampler_moves_together_too():
    rng = np.random.default_rng(2)
    demand = (rng.random(80) < 0.3) * rng.integers(4, 7, (6, 80)).astype(float)
    fit = reconciled(hierarchy(with_values(demand)), pf.CROSTON("y")).select("bu")
    exact, drawn = (spread(fit.forecast(h=2, simulate=s).filter(TOP)) for s in (False, True))
    assert_allclose(drawn, exact, rtol=0.1)


def test_a_launch_does_not_hide_how_the_others_move():
    rows = in_step()
    frame = with_values(rows).filter((pl.col("shop") < 3) | (pl.col("t") >= 60))
    fc = reconciled(hierarchy(frame), pf.MEAN("y")).select("bu").forecast(h=1)
    assert_allclose(spread(fc.filter(TOP)), rows[:, 60:].sum(axis=0).std(), rtol=0.15)


@pytest.mark.parametrize("formula", ["y", "log(y)"])
def test_a_sum_of_forecasts_allows_for_series_that_move_together(formula):
    data = bottom_rows(in_step())
    truth = spread(data.summarise(SUM).model(pf.MEAN("y")).forecast(h=2))
    fc = data.model(pf.MEAN(formula)).forecast(h=2)
    tolerance = 1e-9 if formula == "y" else 0.04
    assert_allclose(spread(fc.summarise(SUM)), truth, rtol=tolerance)
    assert_allclose(spread(fc.group_by("area").summarise(SUM).summarise(SUM)), truth, rtol=0.04)


def test_a_sum_pairs_residuals_by_date():
    frame = with_values(in_step()).filter((pl.col("shop") != 2) | (pl.col("t") < 77))
    fit = pf.tsibble(frame, "t", ["area", "shop"]).model(pf.MEAN("y"))
    fc = fit.forecast(h=5).filter(t=81, area="N")
    assert spread(fc.summarise(SUM)) > 0.95 * spread(fc).sum()


def test_a_sum_of_reconciled_paths_is_the_paths_of_the_total():
    fit = reconciled(hierarchy(with_values(in_step())), pf.MEAN("y")).select("ols")
    fc = fit.generate(h=2, times=1000, seed=1).as_fable("y")
    assert_allclose(spread(fc.filter(BOTTOM).summarise(SUM)), spread(fc.filter(TOP)), rtol=0.04)


def lopsided():
    """Tiny shops beside large ones that are falling, whose forecasts the totals' undercut."""
    rng, t = np.random.default_rng(3), np.arange(40)
    rows = rng.poisson(np.array([[0.4], [2], [900], [0.3], [1], [700]]) * (1.5 - t / 40))
    data = hierarchy(with_values(rows.astype(float)))
    return data.with_columns(y=pl.when(BOTTOM).then("y").otherwise(pl.col("y") * 0.8).round())


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_means_are_not_negative_unless_r_is_matched(way):
    table = reconciled(lopsided(), check_sums=False).forecast(h=2, **way).to_polars()
    assert table[".mean"].min() >= 0
    assert_adds_up(table)
    with pf.options(match_r=["hierarchy.negative_forecasts"]):
        as_r = reconciled(lopsided(), check_sums=False).forecast(h=2, **way).to_polars()
    assert as_r[".mean"].min() < -5
    untouched = pl.col(".mean").min().over(".model", "t") > 0
    kept = as_r.select(untouched).to_series()
    assert kept.any()
    assert_allclose(table.filter(kept)[".mean"], as_r.filter(kept)[".mean"], rtol=0)


def test_series_with_both_signs_may_go_negative():
    signs = pl.when(BOTTOM, pl.col("y") < 10, pl.col("t") % 5 == 0).then(-0.1).otherwise("y")
    fit = reconciled(lopsided().with_columns(y=signs), check_sums=False)
    assert fit.select("ols").forecast(h=1)[".mean"].min() < -5


def test_a_negative_member_does_not_sink_a_total_that_was_not():
    falling, small = np.arange(400.0, 0, -10), np.ones(40)
    data = hierarchy(with_values(np.array([falling, *[small] * 5])))
    data = data.with_columns(y=pl.when(TOP).then(50.0).otherwise("y"))
    fit = data.model(base=pf.RW("y ~ drift()")).reconcile(bu=METHODS["bu"], check_sums=False)
    table = fit.select("bu").forecast(h=3).to_polars()
    assert table.filter(TOP)[".mean"].to_list() == [5, 5, 5]
    assert_adds_up(table)


@pytest.mark.parametrize("model", [pf.AUTO("y"), pf.MEAN("log(y)")], ids=str)
def test_quantiles_and_paths_stop_at_zero_as_the_base_does(model):
    is_count = "AUTO" in str(model)
    data = lopsided().with_columns(pl.col("y") + (0 if is_count else 0.1))
    fit = reconciled(data, model, check_sums=False)
    exact = fit.forecast(h=2)
    assert exact.distribution.quantile(0.001).min() >= 0
    assert_adds_up(exact.to_polars())
    for bootstrap in (False, True):
        paths = fit.generate(h=2, times=20, bootstrap=bootstrap, seed=1).to_polars()
        assert paths[".sim"].min() >= 0
        assert (paths[".sim"] % 1 == 0).all() == is_count
        assert_adds_up(paths, ".sim", (".model", ".rep", "t"))
    errors = fit.forecast(h=2, simulate=True)[".mean"].to_numpy() - exact[".mean"].to_numpy()
    assert (np.abs(errors) < 0.1 * spread(exact) + 0.03 * exact[".mean"].to_numpy() + 0.3).all()


T, SHOP = pl.col("t"), pl.col("shop") == 2
GAPS = {
    "last": (SHOP & (T == 59), True),
    "last year": (SHOP & (T >= 48), True),
    "scattered": (SHOP & (T % 3 == 2), True),
    "launch": (SHOP & (T < 45), True),
    "launch without rows": (SHOP & (T < 30), False),
}


@pytest.mark.parametrize(
    "model", [pf.NAIVE("y"), LEVEL, pf.AUTO("y")], ids=["naive", "ets", "auto"]
)
@pytest.mark.parametrize(("gap", "as_null"), GAPS.values(), ids=GAPS)
def test_a_members_null_does_not_lower_its_total(model, gap, as_null):
    frame = with_values(in_step(60))
    frame = frame.with_columns(y=pl.when(~gap).then("y")) if as_null else frame.filter(~gap)
    fit = reconciled(hierarchy(frame), model)
    for way in ({}, {"bootstrap": True, "times": 200}):
        table = fit.forecast(h=2, **way).hilo(95)
        assert_adds_up(table)
        assert_allclose(table.filter(TOP)[".mean"], 3000, rtol=0.03)
        assert (table["95%_upper"] > table["95%_lower"]).all(ignore_nulls=False)


def test_correlations_between_steps_need_no_reconciling(monkeypatch):
    fit = reconciled(hierarchy(), pf.NAIVE("log(y)")).models["ols"].fit
    monkeypatch.setattr(reconciled_fit, "reconcile", None)
    correlations = correlations_of(fit.take(np.array([0, 4])).covariances(Horizon(4)))
    assert_allclose(correlations[:, 0], [np.arange(1, 5) ** -0.5] * 2, rtol=0.02)
