"""ARIMA fits say when rounding decides their estimates."""

import numpy as np
import polars as pl
import pytest

import pyfable as pf
from pyfable import classic
from pyfable.compose.rounding import ROUNDING, movements
from pyfable.tidy.analysis import departures

HARMONIC = "log(Passengers) ~ 1 + pdq(2, 1, 1) + PDQ(0, 0, 0) + fourier(K = 5)"
AIRLINE = "log(Passengers) ~ 0 + pdq(0, 1, 1) + PDQ(0, 1, 1)"


@pytest.fixture(scope="module")
def air():
    return pf.datasets.air_passengers()


def names_it(result):
    return ROUNDING in repr(result).splitlines()[-1]


def harmonic(y, columns=slice(None), **options):
    terms = np.asarray(classic.fourier(y, 5))[:, columns]
    return classic.Arima(y, (2, 1, 1), xreg=terms, lambda_=0, **options)


def test_fits_that_rounding_decides_are_as_near_the_optimum_as_each_other():
    y = classic.data("AirPassengers")[:140]
    # The order of the regressors is nothing to the model, but it changes the rounding.
    fit, reordered = harmonic(y), harmonic(y, slice(None, None, -1))
    best = harmonic(y, optim_control={"reltol": 1e-14, "maxit": 1000})
    assert np.abs(np.asarray(fit.coef)[:3] - np.asarray(reordered.coef)[:3]).max() > 1e-6
    assert [fit.loglik, reordered.loglik] == pytest.approx([best.loglik] * 2, abs=1e-3)
    assert fit.departures == reordered.departures == (ROUNDING,)


def test_what_rests_on_the_coefficients_names_it(air):
    fit = air.head(132).model(loose=pf.ARIMA(HARMONIC), firm=pf.ARIMA(AIRLINE))
    ((model, name, effect),) = fit.departures().rows()
    assert (model, name) == ("loose", ROUNDING)
    assert effect.startswith("R's coefficients may differ by about")
    for model in ("loose", "firm"):
        one = fit.select(model)
        tested = one.augment().features(".innov", pf.ljung_box)
        for table in (one, one.tidy(), tested, one.forecast(h=12).accuracy(air)):
            assert names_it(table) == (model == "loose")


def test_forecasts_name_it_only_if_they_move_themselves():
    retail = pf.datasets.aus_retail().filter(pl.col("Month").dt.year() > 2008, State="Victoria")
    fit = retail.model(m=pf.ARIMA(HARMONIC.replace("Passengers", "Turnover")))
    fc = fit.forecast(h=3)
    loose, moved = (set(one.departures()["Industry"]) for one in (fit, fc))
    assert set() < moved < loose
    assert names_it(fc)
    assert not names_it(fc.filter(Industry=min(loose - moved)))
    # A series' answer does not depend on its neighbours.
    alone = fit.filter(Industry=max(loose)).departures()
    assert alone.equals(fit.departures().filter(Industry=max(loose)))


def test_match_r_does_not_hide_it(air):
    with pf.options(match_r=True):
        fit = air.model(pf.ARIMA(HARMONIC))
    assert repr(fit).endswith(f"{ROUNDING}; match_r does not reproduce this.")


def test_combinations_and_backtests_name_it(air):
    assert names_it(air.model(m=(pf.ARIMA(HARMONIC) + pf.ARIMA(AIRLINE)) / 2))
    tested = air.cross_validate(pf.ARIMA(HARMONIC), origins=3, h=2)
    assert ROUNDING in tested.departures()["departure"]
    assert names_it(tested.accuracy())


def test_classic_tests_scores_and_rolling_errors_name_it():
    y = classic.data("AirPassengers")

    def forecast(y, h):
        return classic.forecast(harmonic(y), xreg=np.asarray(classic.fourier(y, 5, h)))

    fc = forecast(y, 12)
    for result in (classic.checkresiduals(fc, plot=False), classic.accuracy(fc)):
        assert names_it(result)
        assert result.departures == (ROUNDING,)
    assert classic.tsCV(y, forecast, initial=135).departures == (ROUNDING,)
    assert classic.accuracy(classic.Arima(y, (0, 1, 1), (0, 1, 1))).departures == ()


@pytest.mark.parametrize(
    "values",
    [np.full(40, 3.0), np.arange(40.0), 1e9 + np.random.default_rng(0).normal(size=40).cumsum()],
    ids=["constant", "line", "high level"],
)
def test_exact_fits_and_high_levels_are_not_blamed_on_rounding(values):
    assert not movements(classic.Arima(values, (1, 1, 0), include_drift=True).engine).any()


def test_looking_changes_no_later_fit(air):
    before = air.model(pf.ARIMA(HARMONIC))
    assert names_it(before)
    assert pl.DataFrame(air.model(pf.ARIMA(HARMONIC)).tidy()).equals(pl.DataFrame(before.tidy()))


def test_it_keeps_to_a_printouts_budget(air, monkeypatch):
    monkeypatch.setattr(departures, "SECONDS_FOR_A_PRINTOUT", 0)
    fit = air.model(pf.ARIMA(HARMONIC))
    assert "Too large to check" in repr(fit)
    assert ROUNDING in fit.departures()["departure"]
