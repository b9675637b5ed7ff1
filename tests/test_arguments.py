"""Arguments by their first letters, as R takes them."""

import pickle

import pytest

import pyfable as pf
from pyfable import classic

A10 = pf.datasets.a10()
Y = classic.ts(A10["Cost"], frequency=12)


def test_functions_and_models_take_prefixes():
    assert classic.ts([1, 2, 3], freq=4).frequency == 4
    assert pf.ARIMA("Cost", approx=False) == pf.ARIMA("Cost", approximation=False)
    assert len(classic.Acf(Y, lag=5, plot=False).acf) == 6
    assert classic.ets(Y, "ANN", **{"lambda": 0}).lambda_ == 0


def test_methods_take_prefixes():
    fit = A10.model(pf.NAIVE())
    assert len(A10.ACF(lag=3)) == 3
    assert (
        fit.forecast(h=2, sim=True, seed=1)
        .hilo(lev=50)
        .equals(fit.forecast(h=2, simulate=True, seed=1).hilo(50))
    )
    assert len(fit.gg_tsresiduals(lag=6).axes) == 3


def test_a_generic_passes_prefixes_to_its_method():
    assert list(classic.forecast(classic.ets(Y, "ANN"), h=2, lev=90).level) == [90]


def test_names_of_models_and_columns_are_never_prefixes():
    tested = A10.cross_validate(s=pf.SNAIVE(), o=pf.NAIVE(), h=1)
    assert tested.accuracy(by=[])[".model"].to_list() == ["s", "o"]
    assert A10.with_columns(f=1).fill_gaps(f=0).columns[-1] == "f"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pf.ETS(a=0.5), "`a=` could be any of 'alpha', 'alpha_range'"),
        (lambda: pf.ETS(seasonal="A"), "no argument `seasonal`.*did you mean `season`"),
        (lambda: classic.ts([1], frequency=4, freq=4), "no argument `freq`"),
        (lambda: A10.model(pf.NAIVE()).forecast(horizon=3), "no argument `horizon`.*'h'"),
        (lambda: classic.forecast(classic.ets(Y, "ANN"), steps=3), "no argument `steps`"),
        (lambda: classic.naive(Y, colour=3), "no argument `colour`"),
    ],
)
def test_an_unknown_argument_gets_a_hint(call, message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        call()


@pytest.mark.parametrize("function", [pf.feat_stl, pf.ETS, classic.ets])
def test_exported_functions_still_pickle(function):
    assert pickle.loads(pickle.dumps(function)) is function
