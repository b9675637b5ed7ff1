"""NNETAR, `nnetar` and `CVar`."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from pyfable import classic
from tests.recipes import bounds, keyed, label, quarterly_series, refusal, replaced, series, wave

LYNX = classic.data("lynx")


def output(weights, inputs, hidden):
    """A network's, from the definition."""
    first, last = np.split(weights, [hidden * (inputs.shape[-1] + 1)])
    first = first.reshape(hidden, -1)
    return last[0] + 1 / (1 + np.exp(-first[:, 0] - inputs @ first[:, 1:].T)) @ last[1:]


def test_forecasts_feed_the_average_network_its_own_outputs():
    fit = classic.nnetar(
        classic.ts(quarterly_series(), frequency=4), p=2, size=3, repeats=4, decay=0.1
    )
    centre, scale = fit.scalex.values()
    z = list((quarterly_series() - centre) / scale)
    for _ in range(5):
        inputs = np.array([z[-lag] for lag in fit.lags])
        z.append(np.mean([output(net.wts, inputs, 3) for net in fit.model]))
    assert fit.lags == [1, 2, 4]
    assert_allclose(classic.forecast(fit, 5).mean, np.array(z[-5:]) * scale + centre)


def test_without_hidden_units_it_is_a_linear_autoregression():
    net = classic.nnetar(LYNX, p=2, size=0, skip=True, repeats=1, reltol=1e-14)
    assert_allclose(net.fitted, classic.ar(LYNX, False, 2, "ols").fitted, atol=1e-3)


def test_both_faces_start_from_the_seed():
    classic.set_seed(5)
    expected = classic.nnetar(LYNX, p=3, maxit=20).fitted
    fit = series(LYNX.values).model(pf.NNETAR("y", p=3, maxit=20, seed=5))
    assert_allclose(fit.fitted()[".fitted"].to_numpy(), expected, rtol=1e-9)


def test_a_constant_regressor_does_not_spoil_a_network():
    data = series(wave(12, 72), "1mo").with_columns(promo=pl.lit(0))
    fit = data.head(60).model(pf.NNETAR("y ~ promo", n_networks=5, decay=0.1))
    usual, other = (fit.forecast(data.tail(12).with_columns(promo=x), times=200) for x in (0, 1))
    assert_allclose(usual[".mean"], wave(12, 72)[60:], atol=12)
    assert_array_equal(usual[".mean"], other[".mean"])


def test_a_null_among_the_last_lags_is_predicted():
    y = replaced(wave(12, 60), 51, np.nan)
    mean, _, _ = bounds(series(y, "1mo"), pf.NNETAR("y", p=1, n_networks=5, decay=0.05), 4)
    assert_allclose(mean, wave(12, 64)[60:], atol=12)


def test_a_chosen_order_shrinks_to_the_limit_and_a_given_one_fails():
    data = series(LYNX.values)
    assert label(data, pf.NNETAR("y", MaxNWts=30, maxit=1)) == "NNAR(5,3)"
    assert "over 30 weights" in refusal(data, pf.NNETAR("y", p=8, MaxNWts=30))


def test_each_series_of_a_batch_has_its_own_shape():
    data = keyed({"long": quarterly_series(), "short": [3, 5, 4, 6, 2]}, "1q")
    with pytest.warns(pf.PyfableWarning, match="as many weights as rows in 1 series"):
        labels = data.model(m=pf.NNETAR("y", p=1, maxit=5)).to_polars()["m"]
    assert labels.to_list() == ["NNAR(1,1,2)[4]", "NNAR(1,1)"]


def test_each_fold_is_predicted_by_a_model_that_never_saw_it():
    result = classic.CVar(LYNX, k=3, blocked=True, p=2, repeats=2, maxit=10)
    assert_array_equal(np.concatenate([fold.testset for fold in result.folds]), np.arange(114))
    assert not np.isin(result.fold2.testset, result.fold2.model.subset).any()
    assert_array_equal(result.testfit[38:76], result.fold2.testfit[38:76])
    errors = [np.nanmean(np.abs(result.residuals.values[fold.testset])) for fold in result.folds]
    assert_allclose(result.CVsummary["MAE"], [np.mean(errors), np.std(errors, ddof=1)])


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda: pf.NNETAR("y", p=0, P=0), "both be zero"),
        (lambda: pf.NNETAR("y", n_nodes=0), "`n_nodes`"),
        (lambda: pf.NNETAR("y", n_networks=10**9), "`n_networks`"),
        (lambda: pf.NNETAR("y", decay=-1), "`decay`"),
        (lambda: classic.nnetar([1, 2]), "Not enough data"),
        (lambda: classic.nnetar(LYNX, subset=[114]), "`subset`"),
        (lambda: classic.nnetar(LYNX, subset=[0, 1]), "too few observations"),
        (lambda: classic.nnetar(LYNX, p=1, Wts=[1, 2]), "needs 4"),
        (lambda: classic.nnetar(LYNX, entropy=True), "entropy"),
        (lambda: classic.nnetar(LYNX, xreg=[1, 2]), "rows"),
        (lambda: classic.nnetar(LYNX[:5], model=classic.nnetar(LYNX, maxit=1)), "at least 9"),
        (lambda: classic.forecast(classic.nnetar(LYNX, xreg=np.arange(114), maxit=1)), "xreg"),
        (lambda: classic.CVar(LYNX, k=1), "`k`"),
    ],
)
def test_a_bad_call_names_its_cause(call, problem):
    with pytest.raises(ValueError, match=problem):
        call()


def coverage(model, paths, h):
    past = keyed({f"{at:02}": y[:-h] for at, y in enumerate(paths)})
    table = past.model(model).forecast(h=h, times=200).hilo(95)
    outcomes = np.concatenate([y[-h:] for y in paths])
    return ((table["95%_lower"] <= outcomes) & (table["95%_upper"] >= outcomes)).mean()


def test_a_networks_intervals_hold_most_outcomes():
    paths = 50 + np.random.default_rng(3).normal(size=(60, 66))
    model = pf.NNETAR("y", p=5, P=0, n_networks=5)
    assert coverage(model, paths, 6) > 0.9
    with pf.options(match_r=True):
        assert coverage(model, paths, 6) < 0.88


def test_widening_leaves_point_forecasts_and_given_errors_alone():
    def made(**options):
        classic.set_seed(1)
        return classic.forecast(classic.nnetar(LYNX, maxit=30), 2, PI=True, npaths=50, **options)

    errors = np.linspace(-300, 300, 100)
    ours, given = made(), made(innov=errors)
    with pf.options(match_r=True):
        theirs, their_given = made(), made(innov=errors)
    assert_array_equal(ours.mean, theirs.mean)
    assert_array_equal(given.upper, their_given.upper)
    assert np.all((ours.upper - ours.lower).values > (theirs.upper - theirs.lower).values)
