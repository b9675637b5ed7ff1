"""`ces`, `auto_ces` and `CES`, against independent truths."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable.classic import auto_ces, ces, forecast, rmultistep, set_seed, ts
from tests.recipes import quarterly_series, series

SEASONALITIES = ("none", "simple", "partial", "full")
QUARTERS = ts(quarterly_series() + np.arange(32), frequency=4)


def test_states_follow_the_complex_equation():
    """Svetunkov, Kourentzes and Ord (2022), with the error as the imaginary part of the data."""
    a = 1.3 + 0.95j
    fit = ces(QUARTERS, a=a)
    states = fit.states.values @ [1, 1j]
    seen = QUARTERS.values + 1j * fit.residuals.values
    assert_allclose(states[1:], a * seen[1:] + (1 + 1j - a) * states[:-1])


@pytest.mark.parametrize("seasonality", SEASONALITIES)
def test_every_estimate_of_ces_is_counted(seasonality):
    fit = ces(QUARTERS, seasonality)
    assert fit.aic == pytest.approx(2 * (len(fit.B) + 1) - 2 * fit.logLik)


@pytest.mark.parametrize(
    ("seasonality", "b"), [("none", None), ("simple", None), ("partial", 0.3), ("full", 1.2 + 1j)]
)
def test_intervals_of_ces_match_simulation(seasonality, b):
    fit = ces(QUARTERS, seasonality, a=1.5 + 1j, b=b)
    set_seed(1)
    exact, drawn = (forecast(fit, h=11, interval=how) for how in ("approximate", "simulated"))
    widths = [one.upper.values - one.lower.values for one in (exact, drawn)]
    assert_allclose(*widths, rtol=0.05)


def test_multistep_errors_are_those_of_forecasts_from_each_origin():
    fit = ces(QUARTERS, "full")
    a, b = fit.parameters.values()
    level, seasons = (
        fit.states.values[19, :2] @ [1, 1j],
        list(fit.states.values[16:20, 2:] @ [1, 1j]),
    )
    ahead = []
    for step in range(6):
        ahead.append(level.real + seasons[step].real)
        level = a * level.real + (1 + 1j - a) * level
        seasons.append(b * seasons[step].real + (1 + 1j - b) * seasons[step])
    assert_allclose(rmultistep(fit, 6).values[20], QUARTERS.values[20:26] - ahead)


def test_both_faces_choose_alike():
    fit = auto_ces(QUARTERS, h=5)
    tidy = series(QUARTERS.values, "1q").model(m=pf.CES("y"))
    assert tidy.to_polars()["m"].item() == fit.model
    assert_allclose(tidy.forecast(h=5)[".mean"], fit.forecast)
    assert fit.aicc == min(fit.ICs.values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seasonality": "weekly"}, "`seasonality` must be one of"),
        ({"seasonality": "full", "lags": 1}, "needs a seasonal period"),
        ({"seasonality": "full", "lags": 40}, "too few"),
        ({"lags": [2, 4]}, "several seasonal periods"),
        ({"a": "big"}, "one finite number"),
        ({"b": 0.1}, "`b` is real"),
        ({"initial": "optimal"}, "only backcasts"),
        ({"loss": "MAE"}, "only maximises"),
        ({"xreg": np.arange(32)}, "Regressors are not supported"),
    ],
)
def test_bad_calls_of_ces_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        ces(QUARTERS, **arguments)


def test_several_periods_are_refused_with_the_models_that_take_them():
    with pytest.raises(ValueError, match=r"(?s)CES takes one seasonal period, not \[3, 12\].*ADAM"):
        series(quarterly_series(), "1mo").model(pf.CES(period=[3, 12]))
