"""What R code from courses does, and what pyfable makes of it by default."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable import classic

RISING = 100 + np.cumsum(5 + np.random.default_rng(0).normal(size=80))


def test_rows_left_out_of_a_fit_add_no_drift():
    late = classic.auto_arima(np.r_[np.full(6, np.nan), RISING])
    truncated = classic.auto_arima(RISING, approximation=True, truncate=40)
    for fit in (late, truncated):
        assert "drift" in fit.coef
        assert fit.forecast(h=1).mean[0] == pytest.approx(RISING[-1] + 5, abs=2)


def test_cross_validation_counts_the_first_naive_forecast():
    assert_allclose(classic.tsCV(RISING, classic.naive).values[:-1], np.diff(RISING))


def test_an_earlier_fit_overrides_given_parameters():
    fit = classic.ets(RISING, "ANN")
    with pytest.warns(pf.PyfableWarning, match="overrides"):
        again = classic.ets(RISING[:60], fit, alpha=0.2)
    assert again.par["alpha"] == fit.par["alpha"]


@pytest.mark.parametrize(
    ("formula", "caution"),
    [
        ("1 + pdq(0, 2, 0) + PDQ(0, 0, 0)", "quadratic"),
        ("0 + pdq(0, 2, 0) + PDQ(0, 1, 0)", "three or more"),
        ("0 + pdq(0, 0, 0) + PDQ(0, 2, 0)", "more than one seasonal"),
    ],
)
def test_arima_warns_of_too_many_differences(formula, caution):
    with pytest.warns(pf.PyfableWarning, match=caution):
        pf.datasets.air_passengers().model(pf.ARIMA(f"Passengers ~ {formula}"))


def test_a_column_named_pi_is_data():
    data = pf.tsibble({"t": range(4), "y": [2, 4, 6, 8], "pi": [1, 2, 3, 4]}, "t")
    for formula, mean in (("y/pi", 2), ("pi", 2.5)):
        assert data.model(pf.MEAN(formula)).forecast(h=1)[".mean"][0] == mean


def test_auto_is_guerrero_at_the_period_of_the_index():
    data = pf.datasets.a10()
    powers = ('"auto"', "guerrero(Cost, .period = 12)", "guerrero(Cost)")
    auto, yearly, pairs = (
        data.model(pf.MEAN(f"box_cox(Cost, {power})")).tidy()["estimate"][0] for power in powers
    )
    assert auto == yearly != pairs


def test_guerrero_must_see_what_is_transformed():
    with pytest.raises(ValueError, match="what is transformed"):
        pf.datasets.a10().model(pf.MEAN("box_cox(Cost + 1, guerrero(Cost))"))


def test_fiscal_quarters_make_a_quarterly_index():
    quarters = pf.yearquarter([2020] * 4 + [2021], [1, 2, 3, 4, 1], fiscal_start=2)
    data = pf.tsibble({"t": quarters, "y": range(5)}, "t")
    assert data.interval.period == 4
    assert data.model(pf.NAIVE()).forecast(h=1)["t"][0] == pf.yearquarter("2021 Q2", fiscal_start=2)


@pytest.mark.parametrize("model", [pf.ETS(), pf.BROWN(), pf.THETA()], ids=str)
def test_under_match_r_a_series_with_nulls_ignores_its_neighbours(model):
    late = np.r_[np.full(30, np.nan), RISING[:50]]
    holed = np.where(np.arange(80) % 17 == 16, np.nan, RISING)
    rows = {"k": np.repeat([0, 1, 2], 80), "t": np.tile(np.arange(80), 3)}
    data = pf.tsibble(rows | {"y": np.r_[RISING, late, holed]}, "t", "k")
    with pf.options(match_r=True):
        together = data.model(model).forecast(h=2)
        for k, y in enumerate((RISING, late, holed)):
            alone = data.filter(k=k).model(model).forecast(h=2)[".mean"]
            assert alone.to_list() == together.filter(k=k)[".mean"].to_list()
            assert alone[0] == pytest.approx(y[-1] + 5, rel=0.03)
