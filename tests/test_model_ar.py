"""`modelAR`: autoregression by a function of the user's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable import classic

LYNX = classic.data("lynx")


def least_squares(x, y):
    return np.linalg.lstsq(np.insert(x, 0, 1, axis=1), y)[0]


def linear(y=LYNX, p=2, **options):
    return classic.modelAR(y, p, 0, least_squares, lambda b, x: b[0] + x @ b[1:], **options)


def test_least_squares_gives_the_linear_autoregression():
    fit, reference = linear(), classic.ar(LYNX, aic=False, order_max=2, method="ols")
    assert "Model:  least_squares-AR(2)" in repr(fit)
    assert_allclose(classic.forecast(fit).mean, classic.forecast(reference).mean)


def test_fitted_values_from_further_back_are_forecasts():
    fit = linear()
    earlier = classic.modelAR(LYNX[:50], model=fit)
    assert_allclose(classic.fitted(fit, h=3)[52], classic.forecast(earlier, h=3).mean[2])


def test_scaling_leaves_a_linear_learner_as_it_is():
    x = np.sin(np.arange(117))
    fits = [linear(xreg=x[:114], lambda_=0.5, scale_inputs=scaled) for scaled in (False, True)]
    assert_allclose(*(fit.residuals for fit in fits))
    assert_allclose(*(classic.simulate(fit, xreg=x[114:], seed=1) for fit in fits))


def test_a_learner_that_memorises_still_has_intervals():
    def nearest(known, x):
        return known[1][np.argmin(((x[:, None] - known[0]) ** 2).sum(axis=2), axis=1)]

    y = np.random.default_rng(0).normal(size=90)
    fc = classic.forecast(classic.modelAR(y, 2, 0, lambda *known: known, nearest), 3, PI=True)
    assert np.all(fc.upper["95%"] - fc.lower["95%"] > 2 * 1.96)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: classic.modelAR(LYNX), "needs two functions"),
        (lambda: classic.modelAR(LYNX, model=classic.naive(LYNX)), "result of `modelAR`"),
        (lambda: classic.modelAR(LYNX, 1, 0, least_squares, lambda b, x: b).fitted, "2 values"),
        (lambda: linear([1, 2]), "Not enough data"),
        (lambda: linear(subset=[0]), "nothing to fit"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_missing_lags_stop_a_forecast():
    with pytest.warns(pf.PyfableWarning, match="missing"):
        fit = linear(np.append(LYNX.values, np.nan))
    with pytest.raises(ValueError, match="na_interp"):
        classic.forecast(fit)
