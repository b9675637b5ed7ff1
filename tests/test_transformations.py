import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable.core.formula.syntax import parse
from pyfable.models.transform.response import split_response
from tests.recipes import bounds, keyed, level_series, quarterly_series, series

EXPRESSIONS = {
    "log(y + 1)": lambda y: np.log(y + 1),
    "log(y, base = 3)": lambda y: np.log(y) / np.log(3),
    "sqrt(y) * 2 - 1": lambda y: np.sqrt(y) * 2 - 1,
    "10 - y": lambda y: 10 - y,
    "-y": lambda y: -y,
    "3 / y": lambda y: 3 / y,
    "y^(1/3)": lambda y: y ** (1 / 3),
    "2^y": lambda y: 2**y,
    "expm1(y / 4)": lambda y: np.expm1(y / 4),
    "box_cox(y, -0.5)": lambda y: (y**-0.5 - 1) / -0.5,
    "box_cox(y - 2, lambda = 0.4)": lambda y: (np.sign(y - 2) * abs(y - 2) ** 0.4 - 1) / 0.4,
}


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_inverses_and_their_derivatives(text):
    y = np.array([0.7, 1.5, 4.0])
    transformation = split_response(parse(text))[1]
    z = transformation.forward(y)
    assert_allclose(z, EXPRESSIONS[text](y))
    back, slope, curvature = transformation.inverse_with_derivatives(z)
    down, up = transformation.inverse(z - 1e-4), transformation.inverse(z + 1e-4)
    assert_allclose(back, y)
    assert_allclose(slope, (up - down) / 2e-4, rtol=1e-5)
    assert_allclose(curvature, (up - 2 * y + down) / 1e-8, rtol=1e-4, atol=1e-6)
    assert transformation.increasing == (slope[0] > 0)


def test_a_decreasing_transformation_keeps_bounds_in_order():
    data = series(level_series())
    assert_allclose(bounds(data, pf.NAIVE("100 - 2 * y"), 3), bounds(data, pf.NAIVE("y"), 3))


def test_a_negative_root_stands_for_zero():
    data = series([1, 9, 0, 16, 1, 4, 0])
    assert bounds(data, pf.NAIVE("sqrt(y)"), 1)[1] == 0
    with pf.options(match_r=True):
        _, lower, upper = bounds(data, pf.NAIVE("sqrt(y)"), 1)
    assert lower == pytest.approx(upper)


def test_simulation_gives_the_exact_mean_of_a_log_forecast():
    fit = series(level_series()).model(pf.MEAN("log(y)"))
    exact = np.exp(fit.tidy()["estimate"][0] + fit.glance()["sigma2"][0] / 2)
    assert fit.forecast(h=1, simulate=True, times=200_000)[".mean"][0] == pytest.approx(
        exact, rel=5e-4
    )


def test_guerrero_chooses_a_power_for_each_series():
    by_key = {"flat": quarterly_series(), "growing": quarterly_series() * 1.1 ** np.arange(32)}
    data = keyed(by_key, "1q")
    together = data.model(pf.SNAIVE("box_cox(y, guerrero(y, .period = 4))")).forecast(h=4)
    for key, power in data.features("y", pf.guerrero).iter_rows():
        alone = data.filter(k=key).model(pf.SNAIVE(f"box_cox(y, {power!r})")).forecast(h=4)
        assert_allclose(together.filter(k=key)[".mean"], alone[".mean"])


@pytest.mark.parametrize("power", ["power", "first(power)"])
def test_a_column_gives_each_series_its_power(power):
    data = keyed(dict.fromkeys("abc", quarterly_series()), "1q")
    data = data.join({"k": ["a", "b"], "power": [0.0, 0.7]})
    with pytest.warns(pf.PyfableWarning, match="1 of 3 fits failed"):
        fit = data.model(pf.SNAIVE(f"box_cox(y, {power})"))
    for key, number in (("a", 0), ("b", 0.7)):
        alone = data.filter(k=key).model(pf.SNAIVE(f"box_cox(y, {number})")).forecast(h=4)
        assert_allclose(fit.filter(k=key).forecast(h=4)[".mean"], alone[".mean"])


def test_a_column_of_powers_must_be_constant_in_each_series():
    data = series(level_series()).with_columns(power=pl.col("y"), text=pl.lit("a"), fixed=0.5)
    for column in ("power", "text"):
        with pytest.raises(ValueError, match="one number for each series"):
            data.model(pf.NAIVE(f"box_cox(y, {column})"))
    with pytest.raises(ValueError, match="fitted on its own"):
        data.model(pf.NAIVE("box_cox(y, fixed)") + pf.MEAN("y"))


def test_a_users_own_pair():
    data = series(level_series())
    reciprocal = pf.new_transformation(lambda x, k: k / x, lambda z, k: k / z)
    assert_allclose(
        bounds(data, pf.NAIVE(reciprocal("y", k=3)), 2), bounds(data, pf.NAIVE("3 / y"), 2)
    )


def test_a_pairs_derivatives_hold_near_zero():
    logit = pf.new_transformation(lambda x: np.log(x / (9 - x)), lambda z: 9 / (1 + np.exp(-z)))
    z = np.array([-3, 0, 1e-9, 1e-3, 2])
    share = 1 / (1 + np.exp(-z))
    _, slope, curvature = split_response(logit("y"))[1].inverse_with_derivatives(z)
    assert_allclose(slope, 9 * share * (1 - share))
    assert_allclose(curvature, 9 * share * (1 - share) * (1 - 2 * share), atol=1e-7)


def test_a_pair_that_does_not_invert_is_refused():
    with pytest.warns(pf.PyfableWarning, match="transformation"):
        fit = series(level_series()).model(pf.NAIVE(pf.new_transformation(np.log, np.square)("y")))
    assert fit.failures().height == 1
