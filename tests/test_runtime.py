"""Threads, progress, imports and the kernel cache."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import pyfable as pf
from pyfable.cli import main
from pyfable.core import runner
from pyfable.core.context import Context
from pyfable.core.keys import stable_hashes
from pyfable.core.panel import Panel
from pyfable.models.ets.model import Ets
from pyfable.numerics import jit
from tests.recipes import quarterly_series


def run_python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_chunks_cover_the_batch_in_order():
    seconds = np.random.default_rng(0).exponential(0.05, 200)
    chunks = runner.run_in_chunks(range, seconds)
    assert len(chunks) > 10
    assert [i for chunk in chunks for i in chunk] == list(range(200))


def test_an_error_stops_the_chunks_that_are_waiting():
    started = []

    def task(start, stop):
        started.append(start)
        time.sleep(0.005)
        raise KeyboardInterrupt

    with pf.options(threads=1), pytest.raises(KeyboardInterrupt):
        runner.run_in_chunks(task, np.ones(1000))
    assert len(started) < 500


def test_threads_is_the_size_of_the_pool():
    barrier = threading.Barrier(3, timeout=20)
    with pf.options(threads=3):
        assert sorted(runner.run_in_chunks(lambda *_: barrier.wait(), np.ones(3))) == [0, 1, 2]


@pytest.mark.parametrize("shown", [True, False])
def test_long_work_shows_progress(shown, monkeypatch, capsys):
    monkeypatch.setattr(runner, "PROGRESS_DELAY_SECONDS", 0)
    with pf.options(progress=shown):
        runner.run_in_chunks(range, np.ones(4), "Fitting")
    assert ("Fitting" in capsys.readouterr().err) == shown


def test_the_frame_needs_no_heavy_imports():
    code = "import sys, pyfable as pf; pf.datasets.a10().fill_gaps()\n"
    code += "print(sorted({'numba', 'matplotlib', 'scipy', 'pandas'} & set(sys.modules)))"
    assert run_python(code) == "[]"


def test_the_cache_notices_a_change_in_an_imported_kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "_PACKAGE", tmp_path)
    (tmp_path / "outer.py").write_text("from pyfable.inner import step\n")
    stamps = set()
    for source in ("step = 1\n", "step = 2\n"):
        (tmp_path / "inner.py").write_text(source)
        jit._fingerprint.cache_clear()
        stamps.add(jit._fingerprint(tmp_path / "outer.py"))
    assert len(stamps) == 2


def test_the_demo(tmp_path):
    result = CliRunner().invoke(main, ["demo", "--plot", str(tmp_path / "demo.png")])
    assert result.exit_code == 0, result.output
    assert "MASE" in result.output
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_threaded_fits_work_after_a_fork():
    def fit():
        return Ets().fit(Panel.of([quarterly_series()] * 60), Context(period=4))

    expected = fit().sigma2
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(not np.array_equal(fit().sigma2, expected))
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_keys_have_distinct_hashes_whatever_their_types():
    keys = pl.select(a=pl.int_range(20_000) // 100, b=pl.int_range(20_000) % 100)
    hashes = stable_hashes(keys)
    assert np.unique(hashes & 0xFFFFFFFF).size == keys.height
    assert np.array_equal(hashes[-2:], stable_hashes(keys.tail(2).cast(pl.String)))
    assert np.unique(stable_hashes(pl.DataFrame({"k": ["", None, "null"]}))).size == 3
