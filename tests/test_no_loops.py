"""The tidy path makes no Python call per series."""

import inspect
import re
import sys

import polars as pl
import pytest

import pyfable as pf
from benchmarks import workloads
from benchmarks.workloads import Workload, calls, monthly
from pyfable.core import runner
from tests.test_model_contract import exported_models

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

MODELS = calls(workloads.MODELS)


def few_and_many(copies):
    """The many are copies of the few, so that both take the same branches."""
    few = monthly(20)
    many = pl.concat(few.with_columns(pl.col("shop") + f" {k}") for k in range(copies))
    return few, many.sort("region", "shop", "time")


@pytest.fixture(scope="module")
def sizes(tmp_path_factory):
    return [Workload(frame, tmp_path_factory.mktemp("files")) for frame in few_and_many(20)]


@pytest.fixture(autouse=True)
def one_chunk(monkeypatch):
    """Chunks follow the clock or the cache, not the series. Threads would escape the count."""
    monkeypatch.setattr(runner, "INLINE_SECONDS", float("inf"))
    monkeypatch.setattr("pyfable.compose.hierarchy.methods.VALUES_AT_ONCE", 10**9)
    monkeypatch.setattr("pyfable.models.pooled.learners.BLOCK_ROWS", 10**9)
    monkeypatch.setattr("pyfable.models.pooled.fit.WINDOWS_AT_ONCE", 10**9)


def steps_of(task):
    """The calls of Python and C functions that a task makes, and the lines of pyfable it runs."""
    steps = 0

    def count(frame, event, argument):
        nonlocal steps
        steps += event in ("call", "c_call", "line")
        return count if frame.f_globals.get("__name__", "").startswith("pyfable") else None

    before = sys.getprofile(), sys.gettrace()
    sys.setprofile(count)
    sys.settrace(count)
    try:
        task()
    finally:
        sys.setprofile(before[0])
        sys.settrace(before[1])
    return steps


def added_steps(call, sizes):
    """Per added series. A loop would add two at least: its own line, and its body's."""
    few, many = (workload.prepared(call) for workload in sizes)
    few(), many()  # imports and compiles
    return (steps_of(many) - steps_of(few)) / (sizes[1].data.n_keys - sizes[0].data.n_keys)


@pytest.mark.parametrize("call", calls(workloads.TIDY))
def test_a_verb_takes_no_steps_per_series(call, sizes):
    assert added_steps(call, sizes) < 1


@pytest.mark.parametrize("model", MODELS)
def test_a_model_takes_no_steps_per_series(model, tmp_path):
    fitted = [Workload(frame, tmp_path, model) for frame in few_and_many(4)]
    for call in calls(workloads.MODEL_VERBS):
        assert added_steps(call, fitted) < 1, call


def test_a_loop_would_be_noticed(sizes):
    assert added_steps("data.features('y', lambda y: y[0])", sizes) >= 1


def test_every_model_and_verb_has_a_workload():
    used = set(re.findall(r"\w+", workloads.TIDY + workloads.MODELS + workloads.MODEL_VERBS))
    models = {model.id for model in exported_models()} - {"own", "POISSON", "POOLED"}
    verbs = {
        name
        for kind in (pf.Tsibble, pf.Mable, pf.Fable)
        for name in vars(kind)
        if inspect.isfunction(getattr(kind, name))
        and not re.match("_|gg_|autoplot|autolayer|scatter", name)
    }
    plumbing = {"ends", "only_measured", "panel", "take", "warn_of_failures", "with_frame"}
    plumbing |= {"places_in", "series_at"}
    plumbing |= {"with_models", "through", "without_models"}
    plumbing |= {"with_ended", "departures_line", "comparable", "without_models"}
    # RNN needs PyTorch, and shares its windows with GLOBAL.
    assert (models | verbs) - used - plumbing - {"to_ts", "update", "RNN"} == set()
