"""The sparse and low-rank algebra against the textbook's dense formulas."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from pyfable.compose.hierarchy import projection
from pyfable.compose.hierarchy.covariance import Covariance, Errors
from pyfable.compose.hierarchy.methods import Evidence, Reconciler
from pyfable.compose.hierarchy.non_negative import Floor
from pyfable.compose.hierarchy.proportions import top_down
from pyfable.compose.hierarchy.structure import AGGREGATED, Hierarchy
from pyfable.core.distributions.parametric import Normal


def structure(rng, levels):
    """Some of the cells of a 4 by 5 by 3 table, and their margins at these levels."""
    cells = np.array(list(product(range(4), range(5), range(3))))
    cells = cells[rng.random(len(cells)) < 0.7]
    codes = np.unique(np.vstack([np.where(kept, cells, AGGREGATED) for kept in levels]), axis=0)
    return rng.permutation(codes)


CROSSED = list(product([False, True], repeat=3))
NESTED = [np.arange(3) < depth for depth in range(4)]


@pytest.mark.parametrize("levels", [CROSSED, NESTED], ids=["crossed", "nested"])
@pytest.mark.parametrize("rank", [0, 7])
@pytest.mark.parametrize("seed", range(3))
def test_projection_is_generalised_least_squares(levels, rank, seed):
    rng = np.random.default_rng(seed)
    codes = structure(rng, levels)
    leaves, count = codes[(codes != AGGREGATED).all(axis=1)], len(codes)
    s = ((codes[:, None] == leaves) | (codes[:, None] == AGGREGATED)).all(axis=2).astype(float)
    covariance = Covariance(rng.lognormal(0, 2, count), rng.normal(size=(count, rank)))
    w = np.diag(covariance.diagonal) + covariance.factor @ covariance.factor.T
    m = s @ np.linalg.solve(s.T @ np.linalg.solve(w, s), np.linalg.solve(w, s).T)
    means, variances = rng.normal(size=(count, 15)), rng.lognormal(0, 1, (count, 15))
    scales = np.sqrt(variances.T / np.diag(w))

    ours = projection.Projection(Hierarchy.of(codes), covariance)
    assert_allclose(ours.apply(means), m @ means, atol=1e-9)
    expected = [np.diag((m * scale) @ w @ (m * scale).T) for scale in scales]
    reconciler = Reconciler(lambda _, base: ours.apply(base), ours.variances, covariance)
    assert_allclose(reconciler.variances(variances).T, expected, rtol=1e-8)


def test_held_out_errors_without_estimating_again():
    rng = np.random.default_rng(4)
    hierarchy = Hierarchy.of(structure(rng, NESTED))
    diagonal, terms = rng.lognormal(size=len(hierarchy)), rng.normal(size=(len(hierarchy), 9))

    def errors(period, factor):
        return projection.Projection(hierarchy, Covariance(diagonal, factor)).apply(terms)[
            :, period
        ]

    held_out = np.array([errors(t, np.delete(terms, t, axis=1)) for t in range(9)])
    plain, sizes = errors(slice(None), terms[:, :0]).T, np.sum(terms**2, axis=1)
    ours = projection.Projection(hierarchy, Covariance(diagonal, terms)).held_out_ratio(terms)
    assert_allclose(ours, np.sum(held_out**2 / sizes) / np.sum(plain**2 / sizes))


@pytest.mark.parametrize("levels", [CROSSED, NESTED], ids=["crossed", "nested"])
@pytest.mark.parametrize("seed", range(5))
def test_means_are_the_nearest_that_are_not_negative(levels, seed):
    rng = np.random.default_rng(seed)
    hierarchy = Hierarchy.of(structure(rng, levels))
    base, weights = rng.lognormal(0, 2, (2, len(hierarchy)))
    free = projection.DiagonalProjection(hierarchy, weights).apply(base[:, None])[:, 0]
    assert free.min() < 0
    ours = Floor(hierarchy, weights, base > 0).lifted(base, free)
    s, scale = hierarchy.summing.toarray(), weights**-0.5
    assert_allclose(ours, s @ nnls(s * scale[:, None], base * scale)[0], atol=1e-8)


@pytest.mark.parametrize("shape", [(30, 12), (6, 50)])
def test_shrinkage_without_the_correlation_matrix(shape):
    rng, n = np.random.default_rng(1), shape[1]
    errors = (rng.normal(size=shape) + rng.normal(size=n)) * rng.lognormal(size=(shape[0], 1))
    sample, off = errors @ errors.T / n, ~np.eye(shape[0], dtype=bool)
    standard = errors / np.sqrt(np.diag(sample))[:, None]
    products = standard[:, None] * standard
    intensity = (products.var(axis=2, ddof=1) / n)[off].sum() / (
        products.mean(axis=2)[off] ** 2
    ).sum()
    ours = Errors.of(errors.copy()).shrunk_covariance()
    dense = np.diag(ours.diagonal) + ours.factor @ ours.factor.T
    assert_allclose(dense, sample * (1 - intensity * off))


def test_the_sample_covariance_must_have_full_rank():
    errors = np.random.default_rng(2).normal(size=(4, 20))
    with pytest.raises(ValueError, match="as many periods as series"):
        Errors.of(errors.T.copy()).sample_covariance()
    with pytest.raises(ValueError, match="some are sums of others"):
        Errors.of(np.vstack([errors, errors.sum(axis=0)])).sample_covariance()


def test_forecast_proportions_through_three_levels():
    rng = np.random.default_rng(3)
    codes = structure(rng, NESTED)
    means = rng.uniform(1, 9, (len(codes), 1))
    paths = [tuple(row[row != AGGREGATED]) for row in codes]
    base = dict(zip(paths, means[:, 0], strict=True))

    def shared_out(path):
        if not path:
            return base[path]
        siblings = sum(mean for other, mean in base.items() if other and other[:-1] == path[:-1])
        return shared_out(path[:-1]) * base[path] / siblings

    evidence = Evidence(Hierarchy.of(codes), Normal(means, means), means[:, 0] < 0, None, None)
    ours = top_down("base").reconciler(evidence).apply(0, means)
    assert_allclose(ours[:, 0], [shared_out(path) for path in paths])


def test_too_much_overlap_is_refused(monkeypatch):
    monkeypatch.setattr(projection, "MAX_ENTRIES", 100)
    hierarchy = Hierarchy.of(structure(np.random.default_rng(0), CROSSED))
    with pytest.raises(ValueError, match="overlap too much"):
        projection.DiagonalProjection(hierarchy, np.ones(len(hierarchy)))
