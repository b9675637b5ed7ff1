"""TSB, ADIDA and IMAPA, and the distributions that they share with AUTO."""

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from pyfable.models.matched.distribution import Matched
from pyfable.models.matched.kernels import COUNT, NON_NEGATIVE, REAL
from tests.recipes import keyed, refusal, series

DEMAND = np.array([0, 2, 0, 0, 5, 0, 1, 0, 0, 0, 3, 0, 0, 4, 0, 0, 0, 2, 0, 0], float)
PROBABILITIES = [0.01, 0.2, 0.5, 0.8, 0.99]


def rate(model, y=DEMAND):
    return series(y).model(model).forecast(h=1)[".mean"].item()


def smoothed(values, alpha):
    """The last level, and the sum of squared one-step errors."""
    level, squares = values[0], 0
    for value in values[1:]:
        squares, level = squares + (value - level) ** 2, level + alpha * (value - level)
    return level, squares


def in_buckets(width):
    means = DEMAND[DEMAND.size % width :].reshape(-1, width).mean(axis=1)
    return min((smoothed(means, a) for a in np.linspace(0.1, 0.3, 2001)), key=lambda s: s[1])[0]


def test_tsb_is_a_smoothed_size_times_a_smoothed_chance():
    size = smoothed(DEMAND[DEMAND > 0], 0.2)[0]
    chance = smoothed(np.append(np.mean(DEMAND > 0), DEMAND > 0), 0.3)[0]
    assert rate(pf.TSB(demand_param=0.2, probability_param=0.3)) == pytest.approx(size * chance)


def test_adida_and_imapa_smooth_buckets_up_to_the_mean_interval():
    assert rate(pf.ADIDA()) == pytest.approx(in_buckets(3), rel=1e-4)
    assert rate(pf.IMAPA()) == pytest.approx(np.mean([*map(in_buckets, (1, 2, 3))]), rel=1e-4)


@pytest.mark.parametrize("model", [pf.TSB(), pf.ADIDA(), pf.IMAPA()], ids=str)
def test_odd_demand(model):
    assert rate(model, np.insert(DEMAND, [0, 7, 20], np.nan)) == pytest.approx(rate(model))
    assert rate(model, np.zeros(10)) == 0
    assert "not negative" in refusal(series(-DEMAND), model)


@pytest.mark.parametrize("model", [pf.TSB(), pf.IMAPA(), pf.AUTO()], ids=str)
def test_the_upper_quantile_serves_lumpy_demand(model):
    rng = np.random.default_rng(0)
    demand = rng.poisson(4, (300, 60)) * (rng.random((300, 60)) < 0.3)
    data = keyed({f"{i:03}": row[:48] for i, row in enumerate(demand)}, "1mo")
    high = data.model(model).forecast(h=12).distribution.quantile(0.95)
    assert 0.92 < np.mean(demand[:, 48:].ravel() <= high) < 0.98


def matched(mean, variance, support):
    return Matched.of(np.array([[mean]], float), np.array([[variance]], float), np.array([support]))


@pytest.mark.parametrize(
    "known", [scipy.stats.nbinom(0.4, 0.2), scipy.stats.poisson(30), scipy.stats.binom(12, 0.6)]
)
def test_small_counts_are_the_textbook_distributions(known):
    ours = matched(*known.stats(), COUNT)
    assert_array_equal(ours.quantiles(PROBABILITIES).ravel(), known.ppf(PROBABILITIES))
    for value in (-1, 0, 2.5, 7, 31):
        assert ours.cdf(np.array([[value]])).item() == pytest.approx(known.cdf(value))


@pytest.mark.parametrize("support", [REAL, NON_NEGATIVE, COUNT])
@pytest.mark.parametrize(("mean", "variance"), [(0.3, 2), (5, 4), (500, 9e4), (1e9, 1e6)])
def test_a_matched_distribution_has_its_moments(support, mean, variance):
    ours = matched(mean, variance, support)
    values = ours.inverse_cdf((np.arange(400_000)[:, None, None] + 0.5) / 400_000)
    assert_allclose([values.mean(), values.var()], [mean, variance], rtol=0.01)
    assert support == REAL or values.min() >= 0
    high = ours.quantile(0.99)
    assert 0.99 - 1e-9 <= ours.cdf(high).item() <= (1 if support == COUNT else 0.99 + 1e-9)
