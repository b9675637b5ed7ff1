"""Arguments of the forecast package that its own tests pass."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable import classic

NILE = classic.data("Nile")


def test_a_bare_series_can_have_its_frequency_found():
    wool = classic.data("woolyrnq")
    assert_allclose(
        classic.forecast(wool.values, find_frequency=True).mean, classic.forecast(wool).mean
    )


def test_a_robust_forecast_stays_in_range_after_a_wild_value():
    spoilt = NILE.copy()
    spoilt[-1] = 1e5
    assert classic.forecast(spoilt, robust=True).mean.max() < NILE.max()
    assert classic.forecast(spoilt).mean.min() > NILE.max()


@pytest.mark.parametrize("name", ["mean_model", "rw_model", "spline_model"])
def test_a_forecast_can_undo_a_transformation_that_the_model_never_saw(name):
    model = getattr(classic, name)
    later = classic.forecast(model(np.log(NILE)), lambda_=0, biasadj=True)
    at_once = classic.forecast(model(NILE, lambda_=0, biasadj=True))
    assert_allclose(later.mean, at_once.mean)
    assert_allclose(later.upper, at_once.upper)


@pytest.mark.parametrize("how", ["simulate", "bootstrap"])
def test_a_splines_paths_spread_as_its_formula_says(how):
    classic.set_seed(1)
    fit = classic.spline_model(NILE)
    exact, drawn = classic.forecast(fit), classic.forecast(fit, **{how: True})
    assert_allclose(drawn.upper - drawn.lower, exact.upper - exact.lower, rtol=0.15)


def test_one_polynomials_roots_can_be_plotted():
    fit = classic.Arima(NILE, (2, 0, 0))
    (axes,) = classic.plot(fit, type="ar").axes
    assert len(axes.collections[0].get_offsets()) == 2
    with pytest.warns(pf.PyfableWarning, match="no such roots"):
        classic.plot(fit, type="ma")


def test_a_multiseasonal_series_prints_its_periods():
    assert "Seasonal Periods: 2 4\n" in repr(classic.msts(range(8), [2, 4]))


PLAIN = {"use_box_cox": False, "use_trend": False, "use_arma_errors": False}


@pytest.mark.parametrize(
    ("function", "options", "in_r"),
    [
        ("tbats", PLAIN, [8354.241280, 7697.779726]),
        ("bats", PLAIN, [8296.068111, 7724.736334]),
        ("nnetar", {"p": 2, "repeats": 2}, [8249.964946, 7517.442143]),
    ],
)
def test_a_bare_series_is_forecast_by_an_earlier_model(function, options, in_r):
    deaths = classic.data("USAccDeaths")
    classic.set_seed(1)
    earlier = getattr(classic, function)(deaths[:60], **options)
    assert_allclose(classic.forecast(deaths, h=2, model=earlier).mean, in_r, rtol=1e-5)


def test_a_model_that_cannot_be_applied_to_a_bare_series_is_refused():
    with pytest.raises(ValueError, match="`bats` or `nnetar`, not a WalkModel"):
        classic.forecast(NILE, model=classic.naive(NILE))
