"""A cache that cannot be used, a full disk or little memory cost time or give a message."""

import os
import signal
import subprocess
import sys

import numba
import numpy as np
import polars as pl
import pytest

import pyfable as pf
from pyfable.core import memory
from pyfable.numerics import jit

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets limits on a process")

NAIVE = """
import pyfable as pf
print(pf.tsibble({"t": [1, 2, 3], "y": [1, 2, 7]}, "t").model(pf.NAIVE()).forecast(h=1)[".mean"][0])
"""


def run_python(code, **environment):
    command, environment = [sys.executable, "-c", code], os.environ | environment
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)


def test_a_damaged_cache_is_compiled_anew(tmp_path):
    run_python(NAIVE, NUMBA_CACHE_DIR=str(tmp_path))
    files = list(tmp_path.rglob("*.nb?"))
    for file in files:
        file.write_bytes(file.read_bytes()[:40])
    assert files
    assert run_python(NAIVE, NUMBA_CACHE_DIR=str(tmp_path)).stdout == "7.0\n"
    assert all(file.stat().st_size > 40 for file in files)


def test_kernels_run_where_no_cache_can_be_written():
    nowhere = "import numba; numba.core.caching.CacheImpl._locator_classes = []"
    done = run_python(nowhere + NAIVE)
    assert done.stdout == "7.0\n"
    assert done.stderr.count("NUMBA_CACHE_DIR") == 1


def test_a_portable_cache_owes_nothing_to_the_host(monkeypatch):
    monkeypatch.setattr(numba.core.config, "CPU_FEATURES", "")
    assert jit.target_features() == ""


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx"])
def test_a_full_disk_gives_a_message_and_keeps_the_old_file(tmp_path, output):
    series, times = np.indices((400, 5)).reshape(2, -1)
    values = np.random.default_rng(0).random(series.size)
    pl.DataFrame({"k": series, "t": times, "y": values}).write_csv(tmp_path / "in.csv")
    (tmp_path / output).write_text("last month's")
    arguments = ["forecast", "in.csv", "--key", "k", "-m", "NAIVE", "-o", output]
    done = run_python(f"""
import os, resource
from pyfable.cli import main
os.chdir({str(tmp_path)!r})
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
main({arguments})
""")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert (tmp_path / output).read_text() == "last month's"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", output]


def test_a_closed_terminal_leaves_no_draft(tmp_path):
    (tmp_path / "in.csv").write_text("t,y\n1,5\n2,6\n3,7\n")
    done = run_python(f"""
import os, time, polars
from pyfable.cli import main
os.chdir({str(tmp_path)!r})
def hang_up(table, path):
    open(path, "w").close()
    os.kill(os.getpid(), {signal.SIGHUP.value})
    time.sleep(60)
polars.DataFrame.write_parquet = hang_up
main(["forecast", "in.csv", "-m", "NAIVE", "-o", "out.parquet"])
""")
    assert done.returncode != 0
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


@pytest.mark.parametrize(
    "work",
    [
        lambda data: data.model(pf.NAIVE()).forecast(h=100_000),
        lambda data: data.model(pf.NAIVE()).generate(h=100, times=2000),
        lambda data: pf.new_data(data, 100_000),
        lambda data: data.model(pf.NAIVE()).forecast(h=2000).quantile(np.arange(1, 100) / 100),
        lambda data: data.model(pf.NAIVE()).forecast(h=100).distribution.sample(20_000),
    ],
    ids=["forecast", "generate", "new_data", "quantile", "sample"],
)
def test_work_beyond_the_free_memory_is_refused(monkeypatch, work):
    monkeypatch.setattr(memory, "available_bytes", lambda: 1e9)
    with pytest.raises(ValueError, match=r"GB of memory, and 1\.0 GB is free"):
        work(pf.datasets.tourism())


def test_small_files_of_very_many_rows_are_refused_before_they_are_read(monkeypatch, tmp_path):
    frame = pl.select(item=pl.lit("a"), t=pl.int_range(1_500_000), y=1.0)
    frame.write_parquet(tmp_path / "sales.parquet")
    pf.tsibble(frame, "t", "item").model(pf.MEAN()).save(tmp_path / "models")
    monkeypatch.setattr(memory, "available_bytes", lambda: 8e7)
    with pytest.raises(ValueError, match=r"sales\.parquet .* would need about 0\.1 GB"):
        pf.read_tsibble(tmp_path / "sales.parquet", "t", "item")
    with pytest.raises(ValueError, match=r"^Loading these models would need about 0\.1 GB"):
        pf.load(tmp_path / "models")
