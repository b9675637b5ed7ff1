"""What every registered forecasting model must do, pyfable's own and those of tests/extensions."""

import inspect
import pickle
from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st
from polars.testing import assert_frame_equal

import pyfable as pf
import tests.extensions  # noqa: F401
from pyfable.core import runner
from pyfable.models.definition import Definition
from pyfable.models.registry import import_own_models, model_functions
from tests.recipes import keyed, noise, quarterly_series, replaced, wave

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

# Arguments for the models that cannot be called with a column's name alone.
EXAMPLES = {
    "best_model": lambda: pf.best_model(pf.ETS("y"), pf.SNAIVE("y"), h=2, origins=2),
    "decomposition_model": lambda: pf.decomposition_model(
        pf.STL("y"), pf.ETS("season_adjust", season="N")
    ),
    "bagged_model": lambda: pf.bagged_model(pf.ETS("y"), times=4),
    "combination_model": lambda: pf.combination_model(pf.ETS("y"), pf.RW("y"), weights="inv_var"),
    "RNN": lambda: pf.RNN("y", hidden=4, epochs=2),
    "TSLM": lambda: pf.TSLM("y ~ trend() + season()"),
}


NEEDS_TORCH = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra `torch`")


class Recent:
    """A user's own model."""

    def __init__(self, y, period):
        seen = y[~np.isnan(y)]
        self.coefficients = {"level": (seen[-1] + seen[-2]) / 2}
        self.fitted = np.append(np.nan, y[:-1])

    def forecast(self, h):
        return np.full(h, self.coefficients["level"])


def exported_models():
    yield pytest.param(pf.new_model(Recent)("y"), id="own")
    import_own_models()
    for name, function in model_functions().items():
        definition = EXAMPLES[name]() if name in EXAMPLES else function("y")
        if definition.resolve(["y"])[1].forecasts:
            marks = [NEEDS_TORCH] if name == "RNN" else []
            yield pytest.param(definition, id=name, marks=marks)


def test_every_function_that_defines_a_model_is_registered():
    functions = {name: getattr(pf, name) for name in pf.__all__}
    defining = {
        name
        for name, function in functions.items()
        if inspect.isfunction(function) and function.__annotations__.get("return") is Definition
    }
    assert set(model_functions()) == defining | {"POISSON", "POOLED"}


@pytest.fixture(params=list(exported_models()))
def model(request):
    return request.param


ORDINARY = {"a": quarterly_series(), "b": wave(4, 45) + np.arange(45), "c": 30 + noise(24)}
AWKWARD = ORDINARY | {
    "constant": [7] * 16,
    "one point": [3],
    "two points": [3, 4],
    "all missing": [np.nan] * 12,
    "holes": replaced(replaced(quarterly_series(), 9, np.nan), 20, np.nan),
    "missing ends": [np.nan, np.nan, *quarterly_series(), np.nan],
    "infinite": replaced(quarterly_series(), 5, np.inf),
    "zeros": [0, 0, 3, 0, 0, 0, 1, 0, 0, 5, 0, 0, 0, 2, 0, 0],
    None: -quarterly_series(),
}


def forecasts(by_key, model, **options):
    return keyed(by_key, "1q").model(m=model).forecast(h=6, **options).hilo(90)


def test_ordinary_series_succeed(model):
    fit = keyed(ORDINARY, "1q").model(m=model)
    assert fit.failures().is_empty()
    table = fit.forecast(h=6).hilo(90)
    assert table.height == 18
    assert table[".mean"].is_finite().all()
    assert table[".mean"].null_count() == 0
    assert not (table["90%_lower"] > table[".mean"]).any()
    assert not (table["90%_upper"] < table[".mean"]).any()


@pytest.mark.parametrize("options", [{}, {"bootstrap": True, "times": 20}], ids=str)
def test_a_series_ignores_its_neighbours(model, options):
    together = forecasts(AWKWARD, model, **options)
    fit = keyed(AWKWARD, "1q").model(m=model)
    for key, values in AWKWARD.items():
        if model.resolve(["y"])[1].pools_series:  # its estimates are shared, but not its forecasts
            alone = fit.filter(pl.col("k").eq_missing(key)).forecast(h=6, **options).hilo(90)
        else:
            alone = forecasts({key: values}, model, **options)
        assert_frame_equal(alone, together.filter(pl.col("k").eq_missing(key)), check_exact=True)


def test_threads_and_chunks_change_nothing(model, monkeypatch):
    with pf.options(threads=1):
        whole = forecasts(AWKWARD, model)
    monkeypatch.setattr(runner, "INLINE_SECONDS", 0)
    with pf.options(threads=5):
        assert_frame_equal(forecasts(AWKWARD, model), whole, check_exact=True)


def test_failures_are_null_and_have_reasons(model):
    with pytest.warns(pf.PyfableWarning, match="fits failed") as caught:
        fit = keyed(AWKWARD, "1q").model(m=model)
    assert sum("fits failed" in str(warning.message) for warning in caught) == 1
    failed = fit.failures()
    assert {"all missing", "infinite"} <= set(failed["k"])
    assert failed["reason"].str.len_chars().min() > 10
    assert set(fit.to_polars().filter(pl.col("m").is_null())["k"]) == set(failed["k"])
    means = fit.forecast(h=3).to_polars()
    assert set(means.filter(pl.col(".mean").is_null())["k"]) == set(failed["k"])
    assert means[".mean"].drop_nulls().is_finite().all()


def test_every_verb_copes_with_awkward_series(model, capsys):
    data = keyed(AWKWARD, "1q")
    fit = data.model(m=model)
    fitted = set(AWKWARD) - set(fit.failures()["k"])
    assert set(fit.glance()["k"]) == fitted
    assert set(fit.tidy()["k"]) <= fitted
    assert fit.accuracy().height == len(AWKWARD)
    augmented = fit.augment().to_polars()
    assert augmented.height == len(data)
    assert set(augmented.drop_nulls(".fitted")["k"]) <= fitted
    assert len(fit.generate(h=3, times=2, seed=1)) == 6 * len(AWKWARD)
    assert set(fit.refit(data).failures()["k"]) >= set(fit.failures()["k"])
    fit.report(most=len(AWKWARD))
    assert capsys.readouterr().out.count("Series: y") == len(AWKWARD)


def test_inputs_stay_unchanged(model):
    data = keyed(AWKWARD, "1q")
    before = data["y"].to_list()
    data.model(m=model).forecast(h=2)
    assert data["y"].to_list() == before


def test_fits_survive_pickling_and_filtering(model):
    fit = keyed(AWKWARD, "1q").model(m=model)
    expected = fit.forecast(h=4).hilo(80)
    assert_frame_equal(pickle.loads(pickle.dumps(fit)).forecast(h=4).hilo(80), expected)
    chosen = pl.col("k").is_in(["b", "holes"])
    assert_frame_equal(fit.filter(chosen).forecast(h=4).hilo(80), expected.filter(chosen))


def test_a_longer_horizon_starts_the_same(model):
    fit = keyed(ORDINARY, "1q").model(m=model)
    longer = fit.forecast(h=9).hilo(80).group_by("k", maintain_order=True).head(4)
    assert_frame_equal(longer, fit.forecast(h=4).hilo(80))


def test_reestimating_on_the_same_data_changes_little(model):
    data = keyed(ORDINARY, "1q")
    fit = data.model(m=model)
    again = fit.refit(data, reestimate=True)
    assert again.to_polars().equals(fit.to_polars())
    np.testing.assert_allclose(again.forecast(h=4)[".mean"], fit.forecast(h=4)[".mean"], rtol=1e-2)


def test_simulated_paths_centre_on_the_forecast(model):
    fit = keyed(ORDINARY, "1q").model(m=model)
    simulated = fit.forecast(h=6, simulate=True, times=4000)
    miss = np.abs(simulated[".mean"] - fit.forecast(h=6)[".mean"]).to_numpy()
    assert np.all(miss <= 0.1 * np.sqrt(simulated.distribution.variance()) + 1e-9)


VALUES = st.one_of(st.just(np.nan), st.integers(-3, 3), st.floats(-1e6, 1e6, width=32))


@pytest.mark.parametrize("definition", list(exported_models()))
@settings(max_examples=15)
@given(st.lists(st.lists(VALUES, min_size=1, max_size=30), min_size=1, max_size=4))
def test_any_series_gets_a_finite_forecast_or_a_reason(definition, listed):
    fit = keyed({str(i): values for i, values in enumerate(listed)}, "1q").model(m=definition)
    means = fit.forecast(h=5).to_polars()
    unusable = means.filter(~pl.col(".mean").is_finite().fill_null(False))
    assert set(unusable["k"]) == set(fit.failures()["k"])
