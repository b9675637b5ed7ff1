"""Every script in vignettes/ runs to its end, without a warning, and its figures can be drawn."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

VIGNETTES = sorted((Path(__file__).parents[1] / "vignettes").glob("*.py"))


def test_there_are_vignettes():
    assert len(VIGNETTES) >= 2


@pytest.mark.filterwarnings("error::pyfable.PyfableWarning")
@pytest.mark.parametrize("script", VIGNETTES, ids=lambda script: script.stem)
def test_vignette_runs(script, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
    for number in plt.get_fignums():
        plt.figure(number).draw_without_rendering()
