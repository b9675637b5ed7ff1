"""The ways of giving tslm its data. Its numbers are checked in the parity suite."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable.classic import CV, as_ts, checkresiduals, forecast, fourier, ts, tslm
from tests.recipes import frame_of, noise, wave

Y = ts(wave(12, 40) + np.arange(40), start=(2001, 1), frequency=12)
X = noise(80)[40:]
KIND = np.resize(["b", "a", "a", "c", "b"], 40)


def test_every_kind_of_data_gives_the_same_fit():
    frame = frame_of(Y.values, "1mo").with_columns(x=X, kind=KIND)
    dated = pd.DataFrame(
        {"y": Y.values, "x": X, "kind": KIND}, pd.period_range("2001-01", periods=40, freq="M")
    )
    formula, y, x, kind = "y ~ season + x + kind", Y, X, KIND  # noqa: F841
    expected = tslm(formula)
    for data in ({"y": Y, "x": list(X), "kind": KIND}, frame, pf.tsibble(frame, "t"), dated, Y):
        fit = tslm(formula, data)
        assert dict(fit.coefficients) == dict(expected.coefficients)
        assert forecast(fit, {"x": [1, 2], "kind": "c"}).mean.start == (2004, 5)


def test_the_faces_agree():
    data = pf.datasets.us_change()
    tidy = data.model(pf.TSLM("Consumption ~ Income + trend() + season()")).glance()
    measures = CV(tslm("Consumption ~ Income + trend + season", data))
    assert_allclose([measures["CV"], measures["AICc"]], tidy.select("CV", "AICc").row(0))


def test_a_matrix_is_matched_by_name_or_by_position():
    fit = tslm("y ~ waves", {"y": Y, "waves": fourier(Y, 1)})
    assert list(fit.coefficients) == ["(Intercept)", "wavesS1-12", "wavesC1-12"]
    expected, future = forecast(tslm("y ~ fourier(y, 1)", Y), h=3).mean, fourier(Y, 1, h=3)
    for newdata in (
        future,
        future.values,
        {"waves": future[:, [1, 0]][:, ::-1]},
        future.to_polars(),
    ):
        assert_allclose(forecast(fit, newdata).mean, expected)


def test_a_subset_keeps_its_place_in_time():
    formula, kept = "y ~ trend + fourier(y, 1)", (np.arange(40) >= 5) & (np.arange(40) < 33)
    fit, cut = tslm(formula, Y, subset=kept), tslm(formula, Y[5:33])
    assert fit.x.start == (2001, 6)
    assert_allclose(forecast(fit, h=9).upper, forecast(cut, h=9).upper)


def test_checkresiduals_uses_the_design():
    assert "Breusch-Godfrey" in checkresiduals(tslm("y ~ trend", Y), plot=False).method


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tslm("y", Y), "two sides"),
        (lambda: tslm("y ~ price", Y), "no column 'price'"),
        (lambda: tslm("y ~ trend()", Y), "without brackets"),
        (lambda: tslm("y ~ season", as_ts(X)), "whole frequency"),
        (lambda: tslm("y ~ x", {"y": Y, "x": X[1:]}), "'x' has 39 values"),
        (lambda: tslm("y ~ x", {"y": Y, "x": Y.like(X, shift=1)}), "'x' starts at"),
        (lambda: tslm("y ~ log(x)", {"y": Y, "x": X}), r"`log\(x\)` has an infinite"),
        (lambda: tslm("log(y) ~ trend", X), "response"),
        (lambda: tslm("y ~ trend + season", Y[:12]), "too few"),
        (lambda: tslm("y ~ trend", Y, subset=[True]), "`subset`"),
        (lambda: forecast(tslm("y ~ x", {"y": Y, "x": X}), h=2), "future values of 'x'"),
        (lambda: forecast(tslm("y ~ x", {"y": Y, "x": X}), [1, np.nan]), "column 'x'"),
        (lambda: forecast(tslm("y ~ x", {"y": Y, "x": X}), [1, 2], h=3), "3 are needed"),
        (lambda: forecast(tslm("y ~ trend", Y), 12), "h="),
        (lambda: fourier(Y, 7), "at most half"),
        (lambda: CV(Y), "result of `tslm"),
    ],
)
def test_bad_calls_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
