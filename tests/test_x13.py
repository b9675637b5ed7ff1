import sys

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable.models.x13.program import find_program

needs_program = pytest.mark.skipif(not find_program(), reason="the program x13as is not installed")
AIRLINE = {"arima_model": (0, 1, 1, 0, 1, 1), "transform_function": "log"}


@pytest.fixture
def air():
    return pf.datasets.air_passengers().rename({"Passengers": "y"})


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Makes a shell script the program."""
    if sys.platform == "win32":
        pytest.skip("needs a POSIX shell")

    def install(script):
        (program := tmp_path / "x13as").write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv("X13_PATH", str(tmp_path))

    return install


def only_failure(data, model):
    with pytest.warns(pf.PyfableWarning):
        return data.model(model).failures()["reason"].item()


@needs_program
def test_the_default_model_of_the_airline_data(air, capsys):
    # The figures are those of summary(seasonal::seas(AirPassengers)).
    fit = air.model(pf.X_13ARIMA_SEATS())
    estimates = dict(fit.tidy().select("term", pl.col("estimate").round(5)).rows())
    assert estimates == {
        "Weekday": -0.00295,
        "Easter[1]": 0.01777,
        "AO1951.May": 0.10016,
        "MA-Nonseasonal-01": 0.11562,
        "MA-Seasonal-12": 0.49736,
    }
    assert round(fit.glance()["AICc"].item(), 1) == 947.3
    fit.report()
    report = " ".join(capsys.readouterr().out.split())
    assert "Weekday -0.0029497 0.0005232 -5.638 1.72e-08 ***" in report
    assert "SEATS adj. ARIMA: (0 1 1)(0 1 1) Obs.: 144 Transform: log AICc: 947.3" in report
    assert "Box-Ljung (no autocorr.): 26.65 Shapiro (normality): 0.9908" in report


@needs_program
@pytest.mark.parametrize("method", ["x11", "seats"])
def test_components_multiply_to_the_data_around_nulls(air, method):
    data = air.with_columns(air["y"].cast(pl.Float64).scatter([0, 1, 50, 143], None))
    table = data.model(pf.X_13ARIMA_SEATS(**AIRLINE, **{method: True})).components().to_polars()
    product = table["trend"] * table["seasonal"] * table["irregular"]
    assert product.is_null().arg_true().to_list() == [0, 1, 143]
    assert_allclose(product.filter(data["y"].is_not_null()), data["y"].drop_nulls(), rtol=1e-9)
    assert product[50] == pytest.approx(air["y"][50], rel=0.08)


@needs_program
def test_a_series_that_the_program_refuses_spares_the_others(air):
    frame = air.to_polars()
    pieces = {"good": frame, "short": frame.head(30), "void": frame.with_columns(y=None)}
    stacked = [piece.with_columns(k=pl.lit(key)) for key, piece in pieces.items()]
    data = pf.tsibble(pl.concat(stacked, how="vertical_relaxed"), "Month", "k")
    with pytest.warns(pf.PyfableWarning):
        fit = data.model(pf.X_13ARIMA_SEATS(**AIRLINE))
    assert fit.failures()["k"].to_list() == ["short", "void"]
    assert "3 complete years" in fit.failures()["reason"][0]
    alone = air.model(pf.X_13ARIMA_SEATS(**AIRLINE)).components()
    assert fit.components()["trend"].equals(alone["trend"])


@needs_program
def test_outlier_options_take_effect(air):
    def outliers(formula):
        terms = air.model(pf.X_13ARIMA_SEATS(formula, **AIRLINE)).tidy()["term"]
        return terms.str.contains("^(AO|LS)").sum()

    assert (
        outliers("y ~ outlier(critical = 3)")
        > outliers("y")
        > outliers("y ~ outlier(critical = 9)")
    )


@needs_program
def test_forced_totals_match_the_years(air):
    fit = air.model(pf.X_13ARIMA_SEATS("y ~ x11() + force(type = 'denton')", **AIRLINE))
    table = fit.components().to_polars().select("y", "season_adjust")
    assert_allclose(*table.to_numpy().T.reshape(2, 12, 12).sum(axis=2))


@needs_program
def test_x11_alone_and_a_series_without_a_season(air, capsys):
    fit = air.model(pf.X_13ARIMA_SEATS(x11=True, defaults="none"))
    fit.report()
    assert "X11 adj." in capsys.readouterr().out
    assert fit.components().equation == "trend * seasonal * irregular"
    noise = air.with_columns(y=100 + np.random.default_rng(0).normal(size=144))
    model = pf.X_13ARIMA_SEATS(arima_model=(0, 1, 1), transform=False, regression=False)
    assert_allclose(noise.model(model).components()["seasonal"], 0, atol=1e-9)


@needs_program
def test_the_programs_complaint_is_passed_on(air):
    assert "mult, add" in only_failure(air, pf.X_13ARIMA_SEATS(x11_mode="sideways"))


def test_a_missing_program_is_explained(air, tmp_path, monkeypatch):
    monkeypatch.setenv("X13_PATH", str(tmp_path))
    with pytest.raises(ValueError, match="conda-forge x13as"):
        air.model(pf.X_13ARIMA_SEATS())


def test_a_stalled_or_crashed_program_fails_its_series(air, stand_in):
    stand_in("exec sleep 30")
    assert "timeout of 0.1 s" in only_failure(air, pf.X_13ARIMA_SEATS(timeout=0.1))
    stand_in("exit 3")
    assert "exit status 3" in only_failure(air, pf.X_13ARIMA_SEATS())


def test_column_names_stay_out_of_the_programs_files(air, stand_in, tmp_path):
    stand_in(f'cat * > "{tmp_path}/seen"')
    only_failure(air.rename({"y": 'net "sales" } #'}), pf.X_13ARIMA_SEATS())
    seen = (tmp_path / "seen").read_text()
    assert "seats{" in seen
    assert "sales" not in seen


@pytest.mark.parametrize(
    "options",
    [
        {"x11_mode": "add } seats {"},
        {"x11_mode": "add\nsigmalim"},
        {"x11_mode": "add trendma = 9"},
        {"x11_mode": 'add"'},
        {"x11_mode": "add # note"},
        {"x11_mode": "(add"},
        {"x11_mode": float("nan")},
        {"x11": {"mode = add trendma": 9}},
        {"regression_file": "other.txt"},
        {"series_period": 4},
        {"x11": "yes"},
        {"x11": True, "seats": True},
        {"seats": False},
        {"arima_model": (0, 1)},
        {"timeout": 0},
    ],
    ids=str,
)
def test_what_is_not_an_option_is_refused_at_once(options):
    with pytest.raises(ValueError, match=r"x11|seats|spec|ARIMA|timeout"):
        pf.X_13ARIMA_SEATS(**options)


def test_other_intervals_are_refused():
    with pytest.raises(ValueError, match="monthly or quarterly"):
        pf.datasets.bj_sales().model(pf.X_13ARIMA_SEATS("Sales"))
