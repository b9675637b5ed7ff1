"""What every function and model of the classic face does alike."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable import classic, classic as c

T = np.arange(1, 33)
Y = c.ts(100 + (37 * T * T % 101 - 50) / 10 + np.tile([20, -10, -25, 15], 8), frequency=4)

MODELS = {
    "ets": lambda: c.ets(Y),
    "arima": lambda: c.Arima(Y, (1, 0, 0)),
    "mean": lambda: c.meanf(Y).model,
    "walk": lambda: c.rwf(Y, drift=True).model,
    "theta": lambda: c.theta_model(Y),
    "spline": lambda: c.spline_model(Y),
    "croston": lambda: c.croston_model(Y),
    "regression": lambda: c.tslm("y ~ trend", Y),
}
SWITCHES = [
    (name, parameter.name)
    for name in c.__all__
    if inspect.isfunction(getattr(c, name)) and name != "as_ts"
    for parameter in inspect.signature(getattr(c, name)).parameters.values()
    if isinstance(parameter.default, bool) and parameter.name != "silent"
]


@pytest.mark.parametrize(("function", "switch"), SWITCHES)
def test_text_is_not_taken_for_a_truth_value(function, switch):
    with pytest.raises(ValueError, match=f"`{switch}` must be one of True, False"):
        getattr(c, function)(Y, **{switch: "FALSE"})


@pytest.mark.parametrize(
    "call",
    [
        lambda: c.forecast(c.ets(Y), 4, 80, 95),
        lambda: c.forecast(c.HoltWinters(Y), 4, 80, 95),
        lambda: c.forecast(c.stl(Y, 7), 4, 80, 95),
        lambda: c.forecast(Y, 4, 80, 95),
        lambda: c.ses(Y, 4, 80, 95),
        lambda: c.rwf(Y, 4, (80, 95)),
    ],
)
def test_a_level_in_the_place_of_a_switch_is_refused(call):
    with pytest.raises(ValueError, match="must be one of True, False"):
        call()


@pytest.mark.parametrize("model", MODELS)
def test_every_model_answers_the_generics(model):
    fit = MODELS[model]()
    fc = c.forecast(fit, h=3)
    assert (fc.method, fc.model, fc.mean.start) == (fit["method"], fit, (9, 1))
    assert_allclose(fit.y, Y)
    assert_allclose(c.residuals(fit, "resp"), Y - c.fitted(fit, h=1))
    assert c.accuracy(fit)["Training set", "RMSE"] == c.accuracy(fc)["Training set", "RMSE"]


def test_a_spline_forecast_keeps_its_one_step_forecasts():
    assert_allclose(c.splinef(Y).onestepf, c.spline_model(Y).onestepf)


def test_a_column_called_trend_does_not_make_a_decomposition():
    with pytest.raises(ValueError, match="One series is needed"):
        c.forecast(c.ts_union(Sales=Y, Trend=c.time(Y)))


def test_several_series_are_summarised_side_by_side():
    table = c.summary(c.ts_union(a=Y, b=2 * Y))
    assert_allclose(table["b"], 2 * c.summary(Y))


def test_named_vectors_keep_their_names_in_arithmetic():
    par = c.Named({"alpha": 0.25})
    assert [x["alpha"] for x in (1 - par, 1 / par, par**2, -par)] == [0.75, 4, 0.0625, -0.25]


def test_collinear_and_fixed_coefficients_have_no_interval():
    with pytest.warns(pf.PyfableWarning):
        fit = c.tslm("y ~ trend + twice", {"y": Y, "twice": 2.0 * T})
    assert_allclose(c.confint(fit), c.confint(c.tslm("y ~ trend", Y)))
    assert c.confint(c.Arima(Y, (1, 1, 1), fixed={"ma1": -0.5})).rownames == ["ar1"]


def test_zeros_are_degrees_of_freedom():
    fit = c.sma([4, 0, 2, 0, 6, 0, 3], order=2)
    assert fit.sigma == pytest.approx(np.sqrt(np.sum(fit.residuals.values**2) / (7 - 1)))


@pytest.mark.parametrize(
    ("call", "measure"),
    [
        (lambda: c.CV(c.tslm("y ~ trend", c.ts([7.0] * 12))), "AdjR2"),
        (lambda: c.es([7.0] * 12, h=2, holdout=True).accuracy, "MASE"),
        (lambda: c.measures([0, 2], [1, 1], [1, 2, 4]), "MAPE"),
    ],
)
def test_undefined_measures_come_with_a_warning(call, measure):
    with pytest.warns(pf.PyfableWarning, match=f"'{measure}'.* cannot be computed"):
        assert not np.isfinite(call()[measure])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: c.arima(Y, optim_control=1000), "`optim_control` must be a dict"),
        (lambda: c.auto_arima(Y, test_args=0.1), "`test_args` must be a dict"),
        (lambda: c.HoltWinters(Y, optim_start=0.3), "a value for each"),
        (lambda: c.tsCV(Y, c.naive(Y)), "pass it uncalled"),
        (lambda: c.simulate(c.ets(Y), 1, innov="1"), "`innov` must hold numbers"),
        (lambda: c.rnorm(2, "a"), "`mean` must hold numbers"),
        (lambda: c.time(Y, "half"), "`offset` must be a finite number"),
        (lambda: c.seasplot(Y, labels=4), "a name for each of 4 seasons"),
        (lambda: c.stlf(Y.values), "frequency of 2 or more and two full cycles"),
        (lambda: c.summary([1, np.inf]), "infinite value"),
        (lambda: c.fitted(c.naive(Y), h=2), "takes no `h` above 1"),
        (lambda: c.residuals(c.ets(Y), h=2), 'add `type="response"`'),
        (lambda: c.confint(c.es(Y, "ANN"), level=(80, 95)), "`level` must be a finite number"),
    ],
)
def test_bad_calls_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_forecast_can_be_shortened_but_not_extended():
    assert repr(c.forecast(c.holt(Y), h=3)) == repr(c.holt(Y, h=3))
    assert_allclose(c.forecast(c.holt(Y), h=3).fitted, c.holt(Y).fitted)
    with pytest.raises(ValueError, match="already a forecast, of 10 steps"):
        c.forecast(c.holt(Y), h=12)
    with pytest.raises(ValueError, match=r"the forecast's `\.model`"):
        c.AIC(c.holt(Y))


def test_a_result_without_fitted_values_is_its_own_summary():
    assert c.summary(c.decompose(Y)) == repr(c.decompose(Y))


def test_series_are_bound_by_position_too():
    assert c.ts_union(Y, c.lag(Y, -1), Y, log=np.log(Y)).names == [
        "Y",
        "Series 2",
        "Series 3",
        "log",
    ]
    assert c.ts_intersect(Y, c.lag(Y, -1)).shape == (31, 2)


def test_each_of_several_series_takes_its_own_pen():
    figure = c.plot(c.ts_union(a=Y, b=2 * Y), plot_type="s", col=["red", "blue"], lty=(1, 2))
    pens = [(line.get_color(), line.get_linestyle()) for line in figure.axes[0].lines]
    assert pens == [("red", "-"), ("blue", "--")]


def test_rs_other_names_give_the_same_results():
    y = classic.data("Nile")
    fit = classic.Arima(y, (1, 0, 0))
    assert dict(classic.coefficients(fit)) == dict(classic.coef(fit))
    np.testing.assert_allclose(classic.fitted_values(fit) + classic.resid(fit), y)
    assert classic.cbind(a=y, b=y).shape == (100, 2)
