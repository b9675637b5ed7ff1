"""Models from outside the package. They also face the contract suite, and the tests of saving."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal
from scipy import stats

import pyfable as pf
from pyfable import extend as ex
from pyfable.cli import main
from tests.extensions.poisson import POISSON
from tests.extensions.pooled import POOLED
from tests.extensions.var import SWAP
from tests.recipes import keyed, noise

COUNTS = keyed({"a": [0, 3, 1, 0, 2, 0], "b": [9, 12, 8, 11]})
TRENDS = keyed(
    {
        k: 10 * n + n * np.arange(size) + noise(size)
        for n, (k, size) in enumerate({"a": 20, "b": 14, "c": 17}.items(), 1)
    }
)


def test_counts_keep_their_own_distribution_everywhere():
    fit = COUNTS.model(m=POISSON())
    forecasts = fit.forecast(h=1)
    assert forecasts.quantile(0.9)["90%"].to_list() == stats.poisson.ppf(0.9, [1, 10]).tolist()
    np.testing.assert_allclose(forecasts.distribution.cdf(np.zeros(2)), np.exp([-1, -10]))
    assert "Pois(10)" in str(forecasts)
    paths = fit.generate(h=2, times=2000, seed=1).filter(k="b")[".sim"]
    assert (paths % 1 == 0).all()
    assert paths.var() == pytest.approx(10, rel=0.1)


def test_the_score_of_counts_is_that_of_their_distribution():
    forecasts = COUNTS.filter(pl.col("t") < 6, k="a").model(POISSON()).forecast(h=1)
    by_definition = np.sum((stats.poisson.cdf(np.arange(50), 1.2) - 1) ** 2)
    assert forecasts.accuracy(COUNTS, measures="CRPS")["CRPS"][0] == pytest.approx(
        by_definition, 0.01
    )


def test_a_blend_samples_counts_from_its_member():
    paths = COUNTS.model(m=2 * POISSON()).generate(h=2, times=50, seed=1)[".sim"]
    assert (paths % 2 == 0).all()
    assert paths.n_unique() > 5


def test_a_registered_model_is_on_the_command_line(tmp_path):
    COUNTS.to_polars().write_csv(tmp_path / "counts.csv")
    table = [str(tmp_path / "counts.csv"), "--index", "t", "--key", "k"]
    result = CliRunner().invoke(
        main, ["forecast", *table, "-m", "poisson", "--h", "1", "--ends", "own"]
    )
    assert pl.read_csv(result.stdout.encode())[".mean"].to_list() == [1, 10]


def test_a_file_with_an_outside_model_says_what_to_import(tmp_path):
    COUNTS.model(POISSON()).save(tmp_path / "counts")
    code = "import sys, pyfable as pf; pf.load(sys.argv[1])"
    done = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "counts"], capture_output=True, text=True
    )
    assert "'example.poisson'" in done.stderr
    assert "import the module that defines that model" in done.stderr


def test_a_pooled_fit_keeps_what_it_learnt_from_the_series_that_are_filtered_out(tmp_path):
    fit = TRENDS.model(m=POOLED())
    expected = fit.forecast(h=3).hilo(80).filter(k="c")
    fit.filter(k="c").save(tmp_path / "c")
    assert_frame_equal(pf.load(tmp_path / "c").forecast(h=3).hilo(80), expected)
    alone = TRENDS.filter(k="c").model(m=POOLED()).forecast(h=3)
    assert not np.allclose(alone[".mean"], expected[".mean"], rtol=0.01)


@pytest.mark.parametrize("window", [None, 6])
@pytest.mark.parametrize(
    "model",
    [
        POOLED("y"),
        POOLED("sqrt(y)") / 2 + pf.NAIVE("y") / 2,
        pf.best_model(POOLED("y"), pf.MEAN("y"), h=1, origins=2),
    ],
    ids=["alone", "blended", "chosen"],
)
def test_a_backtest_shows_a_pooled_model_every_series_up_to_the_origin(model, window):
    tested = TRENDS.cross_validate(m=model, h=2, origins=3, window=window).to_polars()
    assert tested[".origin"].n_unique() == 9
    for (key, origin), rows in tested.group_by("k", ".origin"):
        known = TRENDS.filter(pl.col("t").is_between(origin - (window or origin), origin, "right"))
        expected = known.model(m=model).filter(k=key).forecast(h=2)
        np.testing.assert_allclose(rows[".mean"], expected[".mean"])


def test_the_best_model_may_be_one_that_pools():
    fit = TRENDS.model(best=pf.best_model(POOLED("y"), pf.MEAN("y"), h=2), pooled=POOLED("y"))
    assert fit.filter(k="b").to_polars()["best"].item() == "POOLED"
    best, pooled = fit.filter(k="b").forecast(h=1)[".mean"]
    assert best == pooled


def test_a_pooled_model_is_refused_where_it_would_see_the_future():
    with pytest.raises(ValueError, match=r"(?s)pools series.*cross_validate"):
        TRENDS.stretch_tsibble(init=10).model(POOLED("y"))


def test_several_responses_become_series_under_one_more_key(tmp_path):
    data = TRENDS.with_columns(x=-pl.col("y"))
    fit = data.filter(pl.col("t") <= 12).model(m=SWAP("vars(y, x)"))
    assert fit.key == ("k", ".response")
    last = data.filter(t=12, k="b")["y"].item()
    assert fit.filter(k="b").forecast(h=2)[".mean"].to_list() == [-last, last, last, -last]
    assert fit.forecast(h=2).accuracy(data).height == 6

    fit.stream(data.filter(t=13)).save(tmp_path / "swap")
    expected = data.filter(pl.col("t") <= 13).model(m=SWAP("vars(y, x)")).forecast(h=1)
    assert_frame_equal(pf.load(tmp_path / "swap").forecast(h=1).hilo(80), expected.hilo(80))
    tested = data.cross_validate(SWAP("vars(y, x)"), h=1, origins=2).to_polars()
    assert tested.filter(pl.col(".origin") == 12)[".mean"].to_list() == [-last, last]


@pytest.mark.parametrize(
    ("model", "problem"),
    [
        (SWAP("y"), "is only one"),
        (pf.ETS("vars(y, x)"), "takes only one"),
        (SWAP("vars(y, y)"), "different measured"),
    ],
)
def test_the_responses_must_suit_the_model(model, problem):
    with pytest.raises(ValueError, match=problem):
        TRENDS.with_columns(x=1).model(model)


def test_a_field_must_say_what_it_holds():
    with pytest.raises(TypeError, match=r"`Vague.weights` must say what it holds"):

        @ex.record()
        class Vague(ex.Fit):
            weights: ex.Floats


def test_a_kind_has_one_class():
    with pytest.raises(TypeError, match=r"'panel' belongs to pyfable"):

        @ex.record("panel")
        class Impostor:
            pass
