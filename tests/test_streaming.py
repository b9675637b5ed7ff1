from datetime import date

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import pyfable as pf
from tests.recipes import keyed, level_series, noise, quarterly_series, replaced, series, wave
from tests.test_model_contract import AWKWARD, Recent, exported_models

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

MODELS = [one for one in exported_models() if one.id != "own"]
DATA = keyed({"a": quarterly_series(), "b": wave(4, 32) + np.arange(32)}, "1q")
PAST, LATER = DATA.filter_index(end="2007 Q4"), DATA.filter_index(start="2008 Q1")


def forecasts(fit):
    return fit.forecast(h=5).hilo(80)


def test_ets_follows_its_equations_from_the_same_start(tmp_path):
    y = replaced(quarterly_series(), 30, np.nan)
    data = series(y, "1q")
    fit = data.head(27).model(pf.ETS(error="A", trend="A", season="A"))
    fit.save(tmp_path / "fit")
    streamed = pf.load(tmp_path / "fit").stream(data.tail(5))
    assert_frame_equal(streamed.tidy(), fit.tidy(), check_exact=True)

    p = dict(fit.tidy().select("term", "estimate").iter_rows())
    level, slope, errors = p["l[0]"], p["b[0]"], []
    seasons = [p[f"s[{lag}]"] for lag in (-3, -2, -1, 0)]
    for value in y:
        error = np.nan_to_num(value - (level + slope + seasons[0]))
        level, slope = level + slope + p["alpha"] * error, slope + p["beta"] * error
        seasons = [*seasons[1:], seasons[0] + p["gamma"] * error]
        errors.append(error)
    assert_allclose(streamed.forecast(h=4)[".mean"], level + slope * np.arange(1, 5) + seasons)
    assert_allclose(streamed.glance()["sigma2"], np.sum(np.square(errors)) / (31 - 8))


@pytest.mark.parametrize("model", MODELS)
def test_no_estimate_changes_and_the_forecasts_move_on(model):
    fit = PAST.model(m=model)
    streamed = fit.stream(LATER)
    assert_frame_equal(streamed.data.to_polars(), DATA.to_polars())
    assert_frame_equal(streamed.to_polars(), fit.to_polars())
    assert_allclose(streamed.tidy()["estimate"], fit.tidy()["estimate"], rtol=1e-9)
    assert streamed.forecast(h=1)["t"].to_list() == [date(2009, 1, 1)] * 2
    assert len(fit.data) == len(PAST)

    in_two_goes = fit.update(LATER.filter_index(end="2008 Q1")).update(
        LATER.filter_index(start="2008 Q2")
    )
    assert_frame_equal(forecasts(in_two_goes), forecasts(streamed), rel_tol=1e-9)


@pytest.mark.parametrize("model", MODELS)
def test_a_series_without_new_rows_stays_as_it_is(model):
    data = keyed(AWKWARD, "1q")
    fit, moved = data.model(m=model), pl.col("k").is_in(["a", "two points"]).fill_null(False)
    streamed = fit.stream(
        pf.new_data(data, 2).filter(moved).with_columns(y=pl.lit(90)), absent="unchanged"
    )
    for verb in (forecasts, lambda f: f.glance(), lambda f: f.failures()):
        assert_frame_equal(
            verb(streamed).filter(~moved), verb(fit).filter(~moved), check_exact=True
        )


@pytest.mark.parametrize("model", [pf.THETA(), pf.ES(), pf.ARIMA()], ids=str)
def test_the_past_is_fitted_as_before(model):
    fit = PAST.model(m=model)
    fitted = fit.stream(LATER).fitted().filter_index(end="2007 Q4")
    assert_frame_equal(fitted.to_polars(), fit.fitted().to_polars(), rel_tol=1e-9)


@pytest.mark.parametrize(
    ("model", "estimates"),
    [(pf.ARIMA("y ~ 1 + pdq(2, 0, 0)"), 3), (pf.ES(model="AAN"), 2)],
    ids=str,
)
def test_the_variance_keeps_its_degrees_of_freedom(model, estimates):
    data = series(level_series())
    streamed = data.head(28).model(model).stream(data.tail(2))
    squares = (streamed.augment()[".innov"] ** 2).sum()
    assert_allclose(streamed.glance()["sigma2"], squares / (30 - estimates))


def test_regressors_come_with_the_rows():
    data = series(level_series()).with_columns(x=pl.Series(noise(31)[1:]), note=pl.lit("kept"))
    fit = data.head(28).model(pf.TSLM("y ~ x + trend()"))
    with pytest.raises(ValueError, match="no column 'x' in the new rows"):
        fit.stream(data.tail(2).drop("x"))
    streamed = fit.stream(data.tail(1).drop("note"))  # a regression allows a gap
    a, b, c = fit.tidy()["estimate"]
    assert_allclose(streamed.fitted()[".fitted"][-1], a + b * data["x"][-1] + c * 30)
    assert streamed.data["note"].to_list() == ["kept"] * 28 + [None]


def test_rows_can_come_as_a_plain_frame_in_any_order():
    fit = PAST.with_columns(pl.col("y").round().cast(pl.Int32)).model(pf.ETS())
    rows = LATER.to_polars().reverse().with_columns(pl.col("k").cast(pl.Categorical), other=1)
    streamed = fit.stream(rows.with_columns(pl.col("t").dt.strftime("%Y Q%q")).to_pandas())
    assert_frame_equal(forecasts(streamed), forecasts(fit.stream(LATER)))
    assert streamed.data.filter_index(start="2008 Q1")["y"].equals(LATER["y"])
    assert_frame_equal(forecasts(fit.stream(rows.clear())), forecasts(fit))


def test_a_reconciled_model_stays_reconciled_with_the_streamed_base():
    past, later = (part.aggregate_key("k", pl.col("y").sum()) for part in (PAST, LATER))
    fit, method = past.model(base=pf.THETA()), pf.min_trace("base")
    assert_frame_equal(
        forecasts(fit.reconcile(mint=method).stream(later)),
        forecasts(fit.stream(later).reconcile(mint=method)),
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (LATER.filter_index(start="2008 Q2"), "ETS needs consecutive.* from 2007 Q4 to 2008 Q2"),
        (LATER.filter(pl.col("t") != date(2008, 7, 1)), "a gap.* from 2008 Q2 to 2008 Q4"),
        (LATER.to_polars().filter(k="a").drop("k"), "no column 'k' in the new rows"),
        (LATER.to_polars().drop("y"), "no column 'y' in the new rows"),
        (LATER.to_polars().with_columns(y=pl.lit("n/a")), "not numbers"),
        (pl.concat([LATER.to_polars()] * 2), "(?i)duplicate|more than one"),
        (pl.DataFrame({"k": "a", "t": date(2008, 2, 1), "y": 1}), "off the model's interval"),
    ],
)
def test_rows_that_do_not_continue_the_data_are_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        PAST.model(pf.ETS()).stream(rows)


def test_a_value_that_the_model_cannot_take_fails_its_series_alone():
    rows = LATER.with_columns(y=pl.when(k="a").then(0).otherwise("y"))
    with pytest.warns(pf.PyfableWarning, match="1 of 2 fits failed"):
        streamed = PAST.model(pf.ETS(error="M")).stream(rows)
    assert streamed.failures()["k"].to_list() == ["a"]


def test_an_own_model_streams_only_if_it_can_keep_its_parameters():
    class Kept(Recent):
        def refit(self, y):
            other = Kept(y, 4)
            other.coefficients = self.coefficients
            return other

    with pytest.raises(ValueError, match="Recent has no `refit"):
        PAST.model(pf.new_model(Recent)()).stream(LATER)
    fit = PAST.model(pf.new_model(Kept)())
    assert_frame_equal(fit.stream(LATER).tidy(), fit.tidy())
