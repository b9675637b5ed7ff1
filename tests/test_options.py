"""A block of options holds in its own thread alone, and a finished result keeps its options."""

import ast
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import pyfable as pf
from docs import make_differences
from pyfable import classic
from pyfable.core import runner
from pyfable.core.departures import departures, reproducible
from pyfable.core.options import settings
from tests.recipes import quarterly_series, replaced, series

ROOT = Path(__file__).parents[1]


def in_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.fixture(autouse=True)
def restore_the_default():
    yield
    pf.options(match_r=False)


def test_a_block_never_reaches_another_thread_even_for_an_instant():
    stop, seen = threading.Event(), set()

    def watch():
        while not stop.is_set():
            seen.add(settings().match_r)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(watch)
        for _ in range(3000):
            with pf.options(match_r=True):
                assert settings().match_r
        with pf.options(match_r=True):
            assert not in_another_thread(settings).match_r
        stop.set()
    assert seen == {False}


@pytest.mark.parametrize("is_kept", [False, True])
def test_a_call_outside_a_block_sets_the_default_for_every_thread(is_kept):
    kept = pf.options(match_r=True) if is_kept else bool(pf.options(match_r=True))
    assert kept
    assert settings().match_r
    assert in_another_thread(settings).match_r


def test_a_call_inside_a_block_ends_with_it():
    with pf.options(threads=3):
        pf.options(match_r=True)
        with pf.options(threads=5):
            assert (settings().threads, settings().match_r) == (5, True)
        assert (settings().threads, settings().match_r) == (3, True)
    assert not settings().match_r


def test_a_block_that_ends_does_not_undo_another_threads_call():
    with pf.options(threads=3):
        in_another_thread(lambda: bool(pf.options(match_r=True)))
    assert settings().match_r


def test_workers_have_their_callers_options():
    with pf.options(match_r=True, threads=2):
        assert set(runner.run_in_chunks(lambda *_: settings().match_r, np.ones(4))) == {True}


SEASONAL = quarterly_series()
SLIPS = {
    "ets": (pf.ETS("y", error="M", trend="Ad", season="M"), SEASONAL),
    "theta": (pf.THETA("y"), SEASONAL),
    "croston": (pf.CROSTON("y", demand_param=0.3), [0, 2, 0, 0, 1, 0, 3, 0, 0, 9]),
    "root": (pf.NAIVE("sqrt(y)"), [9, 0, 4, 1, 16, 0]),
    "arima": (pf.ARIMA("y", pdq=(1, 0, 0), PDQ=(0, 1, 0)), replaced(SEASONAL, 9, np.nan)),
    "es": (pf.ES("y", model="ANN"), replaced(SEASONAL, 9, 0)),
    "holt-winters": (pf.HOLT_WINTERS("y", seasonal="multiplicative", alpha=0.5), SEASONAL),
}


@pytest.mark.parametrize("name", SLIPS)
def test_a_fit_keeps_the_option_that_it_was_made_under(name, tmp_path):
    model, data = SLIPS[name][0], series(SLIPS[name][1], "1q")
    answers = {}
    for chosen in (True, False):
        with pf.options(match_r=chosen):
            fit = data.model(m=model)
            finished = fit.forecast(h=6)
            tested = data.cross_validate(m=model, h=1, origins=1, simulate=True, times=9)
            answers[chosen], backtest = finished.hilo(95), tested.hilo(95)
            refitted = fit.refit(data, reestimate=True).forecast(h=6).hilo(95)
        fit.save(tmp_path / "fit")
        with pf.options(match_r=not chosen):
            for later in (finished, fit.forecast(h=6), pf.load(tmp_path / "fit").forecast(h=6)):
                assert_frame_equal(later.hilo(95), answers[chosen])
            assert_frame_equal(fit.refit(data, reestimate=True).forecast(h=6).hilo(95), refitted)
            assert_frame_equal(tested.hilo(95), backtest)
    assert not answers[True].equals(answers[False])


@pytest.mark.parametrize(
    "forecast_of",
    [
        lambda y: classic.ets(y, "MAM", damped=True).forecast,
        lambda y: classic.HoltWinters(y, alpha=0.5, seasonal="multiplicative").forecast,
        lambda y: classic.theta_model(y).forecast,
    ],
)
def test_so_does_a_classic_fit(forecast_of):
    y = classic.ts(SEASONAL, frequency=4)
    usual = forecast_of(y)
    with pf.options(match_r=True):
        as_r = forecast_of(y)
        inside = repr(usual()), repr(as_r())
    assert inside == (repr(usual()), repr(as_r()))
    assert inside[0] != inside[1]


def test_departures_can_be_switched_one_at_a_time():
    def mean(match_r):
        with pf.options(match_r=match_r):
            return series(SEASONAL, "1q").model(SLIPS["ets"][0]).forecast(h=3)[".mean"][-1]

    assert mean(["ets.damped_moments"]) == mean(True) != mean(False) == mean(["ets.long_period"])
    with pytest.raises(ValueError, match="list of departures' names, not 'ets'"):
        pf.options(match_r=["ets"])


def test_the_code_asks_for_exactly_the_departures_that_are_declared_reproducible():
    asked = {
        node.args[0].value
        for path in (ROOT / "pyfable").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("matches_r")
        if isinstance(node.args[0], ast.Constant)
    }
    assert asked == set(reproducible())


def test_every_departure_names_tests_that_exist():
    files = [*(ROOT / "tests").glob("*.py"), *(ROOT / "parity").glob("*.py")]
    source = "".join(path.read_text("utf-8") for path in files)
    named = [test for departure in departures().values() for test in departure.tests]
    assert [test for test in named if f"def {test}(" not in source] == []


def test_the_manuals_table_is_up_to_date():
    written = make_differences.PAGE.read_text("utf-8")
    assert written == make_differences.page(), "Run `python -m docs.make_differences`."
