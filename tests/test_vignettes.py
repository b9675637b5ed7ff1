"""Every script in vignettes/ runs to its end, without a warning, and its figures can be drawn."""

import re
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
    variables, lines_before = {"__name__": "__main__", "__file__": str(script)}, 0
    for cell in re.split(r"(?m)^(?=# %%)", script.read_text("utf-8")):
        exec(compile("\n" * lines_before + cell, script, "exec"), variables)
        lines_before += cell.count("\n")
        # As in a notebook, a cell's figures are drawn and closed when it ends.
        for number in plt.get_fignums():
            plt.figure(number).draw_without_rendering()
        plt.close("all")
    assert capsys.readouterr().out
