"""Combinations and users' own models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from tests.recipes import bounds, keyed, level_series, quarterly_series, series


@pytest.fixture(scope="module")
def data():
    return series(quarterly_series(), "1q")


def means(data, model, h=4):
    return data.model(model).forecast(h=h)[".mean"].to_numpy()


def test_arithmetic_and_medians(data):
    models = pf.MEAN(), pf.NAIVE("log(y)"), pf.SNAIVE()
    a, b, c = (means(data, model) for model in models)
    assert_allclose(means(data, sum(models) / 3), (a + b + c) / 3)
    assert_allclose(means(data, 2 * models[0] - models[2]), 2 * a - c)
    assert_allclose(
        means(data, pf.combination_model(*models, weights="median")), np.median([a, b, c], 0)
    )


def test_a_model_averaged_with_itself_keeps_its_intervals(data):
    assert_allclose(bounds(data, (pf.SNAIVE() + pf.SNAIVE()) / 2, 6), bounds(data, pf.SNAIVE(), 6))


def test_fitted_models_combine_as_their_definitions_do(data):
    models = {"a": pf.ETS("log(y)"), "b": pf.SNAIVE()}
    later = data.model(**models).combine("both", weights=[1, 3]).select("both")
    at_once = data.model(both=pf.combination_model(*models.values(), weights=[1, 3]))
    assert later.forecast(h=4).hilo().equals(at_once.forecast(h=4).hilo())


def test_a_failure_names_the_part():
    with pytest.warns(pf.PyfableWarning, match="model 2 of the combination: the transformation"):
        series([1, 0, 2]).model(pf.MEAN() + pf.MEAN("log(y)"))


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (lambda: pf.MEAN() * pf.MEAN(), "finite number"),
        (lambda: pf.MEAN() + 3, "takes models"),
        (lambda: pf.combination_model(pf.MEAN(), weights=[1, 2]), "needs 1 numbers"),
        (lambda: pf.MEAN("y") + pf.MEAN("t"), "share one response"),
        (lambda: pf.MEAN("y") + pf.STL("y"), "does not forecast"),
    ],
)
def test_bad_combinations(data, define, message):
    with pytest.raises(ValueError, match=message):
        data.model(define())


class Line:
    def __init__(self, y, period, degree=1, coefficients=None):
        self.n, self.degree = len(y), degree
        if y[0] < 0:
            raise ArithmeticError("starts below zero")
        self.polynomial = (
            np.polyfit(range(self.n), y, degree) if coefficients is None else coefficients
        )
        self.fitted = np.polyval(self.polynomial, range(self.n))
        self.coefficients = {"slope": self.polynomial[0]}
        self.components = {"line": self.fitted, "remainder": y - self.fitted}

    def forecast(self, h):
        return np.polyval(self.polynomial, self.n + np.arange(h)), np.full(h, 4.0)

    def refit(self, y):
        return Line(y, 1, self.degree, self.polynomial)


def test_a_users_own_model_meets_the_verbs(capsys):
    line = pf.new_model(Line)
    data = keyed({"a": [1, 3, 5, 7], "b": [-1, 0, 1, 2]})
    with pytest.warns(pf.PyfableWarning, match="ArithmeticError: starts below zero"):
        fit = data.model(m=line("y")).filter(k="a")
    table = fit.forecast(h=2).hilo(95)
    assert_allclose(table[".mean"], [9, 11])
    assert_allclose(table["95%_upper"] - table[".mean"], 2 * 1.959964)
    assert_allclose(fit.components()["line"], [1, 3, 5, 7])
    assert_allclose(fit.refit(keyed({"a": [5, 5, 5]})).tidy()["estimate"], 2)
    fit.report()
    assert "slope" in capsys.readouterr().out


def test_a_users_own_model_takes_keywords_transformations_and_partners():
    line, data = pf.new_model(Line), series(level_series())
    assert_allclose(means(data, line(degree=0)), level_series().mean())
    assert_allclose(means(data, line("y / 2", degree=0)), level_series().mean())
    assert_allclose(means(data, (line(degree=0) + pf.MEAN()) / 2), level_series().mean())
