"""`pyfable compile` leaves nothing for a first forecast to compile."""

import os
import subprocess
import sys

from click.testing import CliRunner

from pyfable.cli import main

NAIVE = """
import pyfable as pf
pf.datasets.air_passengers().model(pf.NAIVE()).forecast(h=3, bootstrap=True).hilo(80)
"""

UNREACHED_KERNELS = """
import importlib, pathlib, numba, pyfable
from pyfable.cli.jobs.rehearsals import REHEARSALS, rehearse

for name in REHEARSALS:
    rehearse(name)
root = pathlib.Path(pyfable.__file__).parents[1]
for file in (root / "pyfable").rglob("*.py"):
    if "@kernel" in file.read_text(encoding="utf-8"):
        module = importlib.import_module(".".join(file.relative_to(root).with_suffix("").parts))
        for name, value in vars(module).items():
            is_compiled = isinstance(value, numba.core.dispatcher.Dispatcher)
            if is_compiled and value.targetoptions.get("nogil") and not value.signatures:
                print(module.__name__, name)
"""


def python(*arguments, **environment):
    command, environment = [sys.executable, *arguments], os.environ | environment
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=900)


def cached(folder):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*.nb?")}


def test_a_compiled_model_forecasts_without_compiling(tmp_path):
    done = python("-m", "pyfable", "compile", "naive", NUMBA_CACHE_DIR=str(tmp_path))
    assert done.returncode == 0
    assert "Compiled NAIVE (1 of 1)." in done.stderr
    before = cached(tmp_path)
    assert before
    assert python("-c", NAIVE, NUMBA_CACHE_DIR=str(tmp_path)).stderr == ""
    assert cached(tmp_path) == before


def test_a_first_use_says_what_it_compiles(tmp_path):
    code = "import pyfable as pf; pf.datasets.air_passengers().model(pf.SMA())"
    said = python("-c", code, NUMBA_CACHE_DIR=str(tmp_path)).stderr
    assert said == "pyfable: compiling SMA, only this once.\n"


def test_the_rehearsals_reach_every_kernel():
    done = python("-c", UNREACHED_KERNELS)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_an_unknown_name_gets_the_choices():
    done = CliRunner().invoke(main, ["compile", "ETX"])
    assert done.exit_code == 2
    assert "Cannot compile 'ETX'. Choose from ADAM, " in done.output


def test_a_named_folder_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "file").touch()
    folder = str(tmp_path / "file" / "cache")
    done = CliRunner().invoke(main, ["compile", "NAIVE"], env={"NUMBA_CACHE_DIR": folder})
    assert done.exit_code == 1
    assert f"NUMBA_CACHE_DIR is {folder}, which cannot be written" in done.output
