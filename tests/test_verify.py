"""What needs no R. The rest is in parity/test_verify.py."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pyfable as pf
from pyfable import classic
from pyfable.verify import bridge, clues
from pyfable.verify.answers import Answer, Question
from pyfable.verify.compare import question_of
from tests.recipes import keyed, level_series, noise, quarterly_series, series, wave

DATA = keyed({"a": quarterly_series(), "b": wave(4, 32), "c": 30 + noise(24)}, "1q")


@pytest.fixture
def r_as(monkeypatch):
    """Stands in for R with pyfable's answers under match_r, which a function may change."""

    def install(change=lambda key, answer: answer):
        def theirs(question, data, spare_roots=False):
            with pf.options(match_r=True):
                return list(map(change, data.key_data().to_series(), question.ours(data)))

        monkeypatch.setattr(Question, "theirs", theirs)
        monkeypatch.setattr(bridge, "require_packages", lambda _: None)
        monkeypatch.setattr(bridge, "version_of", lambda _: "1.0")

    return install


@pytest.mark.parametrize(
    ("plant", "detail"),
    [
        (lambda a: a.changed(upper=a.numbers["upper"] * 1.00001), "differ by up to 1e-05"),
        (lambda a: a.changed(mean=a.numbers["mean"] * np.nan), "missing or infinite"),
        (lambda a: Answer("MEAN", a.numbers), "pyfable chose SNAIVE, and R MEAN"),
        (lambda a: Answer.of(failure="no\n luck"), "R fails: no luck"),
    ],
)
def test_a_planted_difference_is_caught(r_as, plant, detail):
    r_as(lambda key, answer: plant(answer) if key == "b" else answer)
    result = pf.verify(DATA, pf.SNAIVE())
    assert result.to_polars()["verdict"].to_list() == ["agrees", "differs", "agrees"]
    assert detail in result.unexplained()["detail"].item()
    assert result.summary().row(0) == ("SNAIVE()", 2, 0, 1, 3)
    assert 'SNAIVE(), k="b": ' in str(result)


def test_a_departure_is_named_only_if_it_accounts_for_everything(r_as):
    r_as(lambda key, a: a.changed(mean=a.numbers["mean"] + (key == "b")))
    model = pf.ETS(error="A", trend="N", season="A", gamma=0.3)
    table = pf.verify(DATA.rename({"k": "departure"}), model).to_polars()
    assert table["verdict"].to_list() == ["departure", "differs", "departure"]
    assert table[".departure"][0] == "ETS: Variance of ETS(A,N,A) and ETS(M,N,A)"


def test_a_sample_is_declared_and_repeatable(r_as):
    r_as()
    first, again = (pf.verify(DATA, "forecast::naive", sample=2, seed=3) for _ in range(2))
    assert first.to_polars().equals(again.to_polars())
    assert "on a random 2 of 3 series" in str(first)


def test_failing_on_both_sides_is_not_passed_off_as_a_match(r_as):
    r_as()
    assert "3 agree (3 by failing on both sides)" in str(pf.verify(DATA, pf.SNAIVE(lag=50)))


def test_every_clue_is_to_a_listed_departure():
    page = (Path(__file__).parents[1] / "docs/differences-from-r.md").read_text("utf-8")
    sections = dict(part.split("\n", 1) for part in page.split("\n## ")[1:])
    for clue in (*clues.UNDOABLE, clues.UNIT_ROOT, *clues.CONDITIONS):
        section, row = clue.explanation.name.split(": ", 1)
        assert f"\n| {row} |" in sections[section]


def test_column_names_never_reach_r():
    odd = 'q("no"); y'
    data = DATA.rename({"y": odd}).with_columns(pl.col(odd).sqrt().alias("stop()"))
    question = question_of(pf.TSLM(f"log(`{odd}`) ~ `stop()`"), data, 2, None)
    assert question.rows_for_r(data).columns == ["x0", "x1", "t"]
    assert "no" not in repr(question.for_r())
    assert "stop" not in repr(question.for_r())


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (pf.AUTO(), {}, "cannot put this model to R"),
        (pf.ETS(optimizer="converged"), {}, "optimizer='converged'"),
        (pf.TSLM("y ~ toupper(k)"), {}, r"cannot put `toupper\(k\)`"),
        (pf.MEAN(pf.new_transformation(np.log, np.exp)("y")), {}, "transformation of your own"),
        ("base::print", {}, "the functions are 'forecast::ets'"),
        (functools.partial(classic.stlf, forecastfunction="print"), {}, "forecastfunction"),
        (functools.partial(classic.cmav, width=3), {}, "unexpected keyword argument 'width'"),
        (pf.MEAN(), {"tolerance": -1}, "`tolerance` must be"),
        (pf.MEAN(), {"sample": 0}, "`sample` must be"),
        (pf.MEAN(), {"value": "z"}, "no column 'z'"),
    ],
)
def test_bad_calls_are_refused_before_r_is_needed(model, options, message):
    with pytest.raises(ValueError, match=message):
        pf.verify(DATA, model, **options)


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setattr(bridge, "is_installed", lambda name: name != "tsutils")
    with pytest.raises(ValueError, match=r'(?s)R lacks.*install.packages\(c\("tsutils"\)\)'):
        pf.verify(DATA, classic.theta)


def test_the_command_says_when_there_is_no_r(tmp_path):
    DATA.to_polars().write_csv(tmp_path / "sales.csv")
    without_r = {name: value for name, value in os.environ.items() if name != "R_HOME"}
    run = subprocess.run(
        [sys.executable, "-m", "pyfable", "verify", tmp_path / "sales.csv", "--key", "k"],
        env=without_r | {"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert "R cannot be reached" in run.stderr
    assert "Traceback" not in run.stderr


def test_zeros_count_in_the_variance_of_es():
    fit = series(level_series() * (np.arange(30) % 3 > 0)).model(pf.ES(model="ANN"))
    assert_allclose(fit.glance()["sigma2"], (fit.augment()[".innov"] ** 2).sum() / (30 - 1))


@pytest.mark.parametrize("model", [pf.TBATS(), pf.ES(), pf.ADAM(), pf.CES()], ids=str)
def test_functions_of_one_series_are_sent_no_times(model):
    """ask.R takes any further column for a regressor."""
    data = pf.datasets.air_passengers()
    assert question_of(model, data, 3, None).rows_for_r(data).columns == ["y"]
