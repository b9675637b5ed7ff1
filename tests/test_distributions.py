"""Every forecast has a distribution function that agrees with its quantiles, and whole paths."""

import numpy as np
import pytest

import pyfable as pf
from pyfable.core.distributions.parametric import Normal
from pyfable.core.distributions.sampled import sample_quantiles
from tests.recipes import keyed, level_series, noise, quarterly_series

DATA = keyed({"a": quarterly_series(), "b": level_series()}, "1q")


@pytest.mark.parametrize(
    "model",
    [
        pf.ETS("y"),
        pf.NAIVE("log(y)"),
        pf.MEAN("1 / y"),
        pf.TSLM("y ~ trend()", approx_normal=False),
        pf.AUTO("y"),
        pf.best_model(pf.MEAN("y"), pf.SNAIVE("y")),
    ],
    ids=str,
)
@pytest.mark.parametrize("simulate", [False, True])
def test_the_distribution_function_undoes_the_quantiles(model, simulate):
    distribution = DATA.model(model).forecast(h=3, simulate=simulate).distribution
    for probability in (0.1, 0.75):
        found = distribution.cdf(distribution.quantile(probability))
        np.testing.assert_allclose(found, probability, atol=1e-3 if simulate else 1e-9)


def test_values_that_the_transformation_cannot_give_lie_outside_the_distribution():
    distribution = DATA.model(pf.NAIVE("log(y)")).forecast(h=1).distribution
    assert distribution.cdf(np.array([-1.0, 0.0])).tolist() == [0, 0]
    distribution = DATA.model(pf.NAIVE("log(500 - y)")).forecast(h=1).distribution
    assert distribution.cdf(600).tolist() == [1, 1]


def test_a_certain_forecast_has_all_its_probability_at_its_mean():
    assert Normal(np.full(3, 2.0), np.zeros(3)).cdf(np.array([1.9, 2, 2.1])).tolist() == [0, 1, 1]


@pytest.mark.parametrize("kind", ["forecast", "backtest"])
def test_samples_are_paths_so_that_totals_over_time_have_the_right_spread(kind):
    if kind == "forecast":
        table = DATA.model(pf.NAIVE()).forecast(h=4)
    else:
        table = DATA.cross_validate(pf.NAIVE(), h=4, origins=1)
    draws = table.distribution.sample(20_000, seed=1)
    # A random walk's total over four steps has 1 + 4 + 9 + 16 shocks' variance; apart, only 10.
    assert draws[:4].sum(axis=0).var() / draws[0].var() == pytest.approx(30, rel=0.05)


def test_a_filtered_forecast_draws_the_paths_that_it_drew_before():
    forecasts = DATA.model(pf.ETS("log(y)")).forecast(h=2)
    whole = forecasts.distribution.sample(5, seed=3)
    np.testing.assert_array_equal(forecasts.filter(k="b").distribution.sample(5, seed=3), whole[2:])


@pytest.mark.parametrize("method", ["linear", "median_unbiased"])
def test_sample_quantiles_are_numpys(method):
    values, wanted = np.append(noise(23), np.nan)[None], [0.001, 0.3, 0.5, 0.999]
    found = sample_quantiles(values, wanted, median_unbiased=method != "linear")
    np.testing.assert_allclose(found, np.nanquantile(values, wanted, axis=1, method=method))
