"""The list of series that need a look."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

import pyfable as pf
from benchmarks.review import FAULTS, as_tsibble, clean_series, listed, scaled
from tests.recipes import frame_of, keyed

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

CLEAN = clean_series(100, seed=5)
STEADY = np.round(100 + 4 * np.random.default_rng(0).normal(size=48))


def changed(at, values, y=STEADY):
    y = y.copy()
    y[at] = values
    return y


def on_calendar(named, every):
    start = datetime(2001, 1, 1)
    frames = (frame_of(y, every, start).with_columns(k=pl.lit(k)) for k, y in named.items())
    return pf.tsibble(pl.concat(frames), "t", "k")


def reasons(named, model=None):
    rows = keyed(named, "1mo").model(model or pf.AUTO()).review()
    return dict(rows.select("k", "reason").rows())


@pytest.mark.parametrize("kind", CLEAN)
def test_clean_series_are_seldom_listed(kind):
    assert listed(CLEAN[kind], pf.AUTO()) <= 0.05


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_faults_are_found(fault):
    plant, words = FAULTS[fault]
    assert listed(plant(CLEAN["steady"]), pf.NAIVE(), words) >= 0.7


def test_each_finding_gives_its_figures():
    found = reasons(
        {
            "clean": STEADY,
            "spike": changed(40, 1200),
            "dead": changed(slice(-5, None), 0),
            "stopped": STEADY[:-3],
            "blank": changed(slice(-2, None), np.nan),
            "empty": np.full(48, np.nan),
            "up": changed(slice(-3, None), 250, changed(slice(-15, -12), 100)),
        }
    )
    times = keyed({"k": STEADY}, "1mo")["t"].dt.to_string("%Y %b")
    average = f"{np.delete(STEADY, 40).mean():.3g}"
    assert found.pop("empty").startswith("failed: ")
    assert found == {
        "spike": f"outlier: 1,200 in {times[40]}, where the average is {average}",
        "dead": "trailing zeros: zero for the last 5 months",
        "stopped": f"discontinued: no rows after {times[44]}",
        "blank": "missing values: no value for the last 2 months",
        "up": "jump: 750 in the last 3 months, against 300 last year",
    }


def test_a_reason_says_when_periods_were_left_out():
    y = changed(slice(-3, None), [300, np.nan, 300], changed(slice(-15, -12), 100))
    stale = np.concatenate([STEADY, np.full(70, np.nan)])
    found = reasons({"a": y}, pf.MEAN()) | reasons({"b": stale}, pf.MEAN())
    assert found["a"].startswith("jump: 600 in 2 of the last 3 months, against 200 last year")
    assert found["b"] == "missing values: no value for the last 60 months"


def test_what_is_a_habit_of_the_series_is_not_listed():
    t = np.arange(48)
    habits = {
        "shut each winter": STEADY * (t % 12 < 8),
        "launched": STEADY * (t >= 30),
        "doubles each year": np.round(STEADY * 2 ** (t / 12)),
        "peaks each December": STEADY * np.where(t % 12 == 11, 6, 1),
        "new": changed(slice(0, 46), np.nan),
        "constant": np.full(48, 7.1),
        "about zero": STEADY - 100,
    }
    assert reasons(habits, pf.AUTO()) == {}


def test_findings_about_a_model_are_its_own():
    t = np.arange(48)
    data = keyed({"rises": STEADY + 5 * t, "waves": STEADY + 50 * np.sin(t * np.pi / 6)}, "1mo")
    rows = data.model(mean=pf.MEAN(), ets=pf.ETS()).review()
    assert rows.select("k", ".model").rows() == [("rises", "mean"), ("waves", "mean")]
    y = data["y"].to_numpy()[:48]
    shortfall = round(100 * (1 - y.mean() / y[-12:].mean()))
    assert f"bias: one-step forecasts were {shortfall}% too low over" in rows["reason"][0]
    assert "worse than naive" in rows["reason"][0]
    assert rows["reason"][1].endswith("those of the seasonal naive forecast")


def test_forecasts_are_held_against_last_year():
    data = keyed({"a": STEADY}, "1mo").with_columns(x=pl.Series(STEADY + np.arange(48) % 2))
    fit = data.model(pf.TSLM("y ~ x"))
    assert fit.review().is_empty()
    plan = pf.new_data(data, 6).with_columns(x=300.0)
    (reason,) = fit.review(fit.forecast(new_data=plan))["reason"]
    assert reason.startswith("forecast jump: 1,")
    assert reason.endswith(f"for the next 6 months, against {STEADY[-12:-6].sum():.0f} last year")
    assert "forecast jump" in reasons({"a": changed(-1, 170)}, pf.NAIVE())["a"]


def test_a_peak_that_a_regressor_explains_is_no_outlier():
    data = keyed({"a": changed(30, 900)}, "1mo").with_columns(promo=pl.int_range(48) == 30)
    rows = data.model(blind=pf.NAIVE("y"), told=pf.TSLM("y ~ promo")).review()
    assert rows[".model"].to_list() == ["blind"]


def test_the_largest_come_first_by_their_volume_in_the_datas_last_year():
    spiked = changed(5, 2000)
    rows = (
        keyed({"a": spiked, "b": 9 * spiked, "c": 3 * STEADY[:-6]}, "1mo")
        .model(pf.NAIVE())
        .review()
    )
    year = STEADY[-12:].sum()
    assert rows.select("k", "volume").rows() == [
        ("b", 9 * year),
        ("c", 3 * STEADY[-12:-6].sum()),
        ("a", year),
    ]


def test_a_series_findings_ignore_its_neighbours():
    y = np.vstack([scaled(kind[:4], slice(-4, None), f) for kind in CLEAN.values() for f in (0, 3)])
    fit = as_tsibble(y).model(pf.MEAN())
    alone = pl.concat(fit.filter(id=i).review() for i in range(0, len(y), 4))
    assert alone.height > 5
    assert alone.equals(fit.review().filter(pl.col("id") % 4 == 0).sort("id"))


def test_gaps_do_not_shift_last_year():
    y = STEADY * np.where(np.arange(48) % 12 >= 9, 4, 1)
    data = keyed({"a": y}, "1mo").filter(~pl.int_range(48).is_in([37, 38, 39]))
    assert data.model(pf.TSLM("y ~ season()")).review().is_empty()


@pytest.mark.parametrize("every", ["1y", "1q", "1w", "1d", "1h", None])
def test_any_calendar_and_no_keys(every):
    rows = on_calendar({"a": changed(-5, 5000)}, every).drop("k").model(m=pf.NAIVE()).review()
    assert rows.columns == [".model", "reason", "volume"]
    assert rows["reason"][0].startswith("outlier: 5,000 in ")


def test_awkward_series_and_models_that_do_not_forecast():
    awkward = {"one": [np.nan] * 47 + [1], "huge": STEADY * 1e200, "inf": changed(3, np.inf)}
    fit = keyed(awkward | {"zero": STEADY * 0}, "1mo").model(ets=pf.ETS(), stl=pf.STL())
    rows = fit.review()
    failed = rows.filter(pl.col("reason").str.starts_with("failed")).select("k", ".model")
    assert set(failed.rows()) >= set(fit.failures().select("k", ".model").rows()) != set()
    assert rows["volume"].is_finite().all()
    assert "zero for the last 48 months" in rows.filter(k="zero")["reason"][0]


def test_keys_may_have_the_names_of_the_results():
    rows = {"reason": "a", "kind": "b", "volume": "c", "t": np.arange(48), "y": changed(9, 900)}
    data = pf.tsibble(pl.DataFrame(rows), "t", ["reason", "kind", "volume"])
    assert data.model(pf.NAIVE()).review().columns[3:] == [".model", ".reason", ".volume"]


def test_other_forecasts_are_refused():
    fit = (
        pf.datasets.tourism().filter(pl.col("Quarter") > date(2015, 1, 1)).model(pf.NAIVE("Trips"))
    )
    with pytest.raises(ValueError, match="not the forecasts of the mable's own"):
        fit.review(fit.forecast(h=1).summarise(pl.sum("Trips")))
    with pytest.raises(ValueError, match="must be a fable"):
        fit.review(12)
