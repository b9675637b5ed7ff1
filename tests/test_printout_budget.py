"""A printout's search for departures from R gives up on a slow model."""

import numpy as np
import pytest

import pyfable as pf
from benchmarks.harness import simulated_months
from pyfable import classic
from pyfable.classic.departing import replays
from pyfable.core.runner import OverBudgetError, costing_at_most, run_in_chunks
from pyfable.tidy.analysis import departures


def test_work_over_the_budget_never_starts():
    started = []

    def work():
        run_in_chunks(lambda start, stop: started.append(stop), np.full(10, 1e-4))

    with costing_at_most(0.0025):
        work(), work()
        with pytest.raises(OverBudgetError):
            work()
    assert started == [10, 10]


@pytest.mark.parametrize(
    ("seconds", "line"),
    [(10, "Differs from R by"), (0.005, "Differs from R in its first series"), (0, "Too large")],
)
def test_a_mable_is_checked_as_far_as_the_budget_goes(seconds, line, monkeypatch):
    monkeypatch.setattr(departures, "SECONDS_FOR_A_PRINTOUT", seconds)
    data = pf.tsibble(simulated_months(200, 60), "time", "id")
    fit = data.model(pf.CROSTON("y"))
    assert line in repr(fit).splitlines()[-1]
    assert fit.departures()["id"].n_unique() == 200


def test_a_classic_result_still_knows_its_departures(monkeypatch):
    monkeypatch.setattr(replays, "SECONDS_FOR_A_PRINTOUT", 0)
    fc = classic.forecast(classic.ets(classic.data("AirPassengers")))
    assert "Differs from R" not in repr(fc)
    assert "ets.damped_moments" in fc.departures
    assert "Differs from R" in repr(fc)
