"""Combinations, AUTO and users' own models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from tests.recipes import bounds, keyed, level_series, noise, quarterly_series, series, wave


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


def test_auto_continues_exact_patterns():
    assert_allclose(means(series(10 + 3 * np.arange(1, 21)), pf.AUTO()), [73, 76, 79, 82])
    assert_allclose(means(series([10, 20, 40, 30] * 6, "1q"), pf.AUTO()), [10, 20, 40, 30])
    assert_allclose(bounds(series([7] * 24, "1mo"), pf.AUTO(), 3), 7)


@pytest.mark.parametrize("n", range(2, 8))
def test_auto_forecasts_short_series(n):
    mean, lower, upper = bounds(series([12, 15, 11, 14, 13, 16, 12][:n], "1mo"), pf.AUTO(), 2)
    assert np.all((lower < mean) & (mean > 11) & (mean < 17) & (mean < upper))


def test_auto_gives_intermittent_demand_a_flat_rate():
    rng = np.random.default_rng(1)
    demand = {str(i): rng.poisson(4, 48) * (rng.random(48) < 0.25) for i in range(100)}
    table = keyed(demand, "1mo").model(pf.AUTO()).forecast(h=24).hilo(95)
    by_step = table[".mean"].to_numpy().reshape(100, 24)
    assert table["95%_lower"].min() == 0
    assert by_step.mean() == pytest.approx(1, abs=0.1)
    assert_allclose(by_step[:, :12], by_step[:, 12:])


def test_auto_stops_at_zero_only_on_the_datas_own_scale():
    falling = np.linspace(60, 3, 30) + noise(30) / 5
    assert means(series(falling), pf.AUTO(), 40)[-1] == 0
    assert means(series(falling - 10), pf.AUTO(), 40)[-1] < -10
    assert means(series(np.exp(falling / 10)), pf.AUTO("log(y)"), 40)[-1] < 0.5


def test_auto_finds_a_long_season_and_does_not_invent_one():
    rng = np.random.default_rng(2)
    assert_allclose(
        means(series(wave(52, 156), "1w"), pf.AUTO(), 60), wave(52, 60) - noise(60), atol=7
    )
    flat = keyed({str(i): 100 + 5 * rng.normal(size=120) for i in range(30)}, "1w")
    assert means(flat, pf.AUTO(), 52).reshape(30, 52).std(axis=1).mean() < 1


def test_autos_intervals_cover_a_long_season():
    rng = np.random.default_rng(3)
    truth = 200 + 40 * np.sin(2 * np.pi * np.arange(169) / 52) + 5 * rng.normal(size=(200, 169))
    _, lower, upper = bounds(
        keyed({f"{i:03}": y[:156] for i, y in enumerate(truth)}, "1w"), pf.AUTO(), 13
    )
    actual = truth[:, 156:].ravel()
    assert np.mean((lower < actual) & (actual < upper)) == pytest.approx(0.95, abs=0.03)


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


@pytest.mark.parametrize(
    ("period", "n", "every"),
    [(12, 20, "1mo"), (12, 26, "1mo"), (12, 42, "1mo"), (52, 78, "1w"), (52, 104, "1w")],
)
def test_auto_keeps_a_smooth_season_of_few_cycles(period, n, every):
    truth = wave(period, n + 12)
    errors = means(series(truth[:n], every), pf.AUTO(), 12) - truth[n:]
    assert np.sqrt(np.mean(errors**2)) < 6


@pytest.mark.parametrize("n", [80, 104])
def test_auto_invents_no_season_in_a_cycle_or_two_of_noise(n):
    rng = np.random.default_rng(4)
    flat = keyed({str(i): 100 + 5 * rng.normal(size=n) for i in range(40)}, "1w")
    assert means(flat, pf.AUTO(), 52).reshape(40, 52).std(axis=1).mean() < 1


def test_zeros_before_a_launch_are_not_intermittent_demand():
    launched = np.maximum(np.arange(40) - 15, 0) * (10 + noise(40) / 20)
    blend = series(launched).model(pf.AUTO()).tidy()["term"].to_list()
    assert (blend[0], blend[-1]) == ("ETS(A,A,N)", "THETA")
