"""From one month's run to the next: launches, ends, revisions and hierarchies."""

import io
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import pyfable as pf
from pyfable.cli import main
from tests.recipes import keyed, noise, replaced, series, wave

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

DATA = keyed({"a": wave(12, 40), "b": 50 + noise(40), "c": 80 + noise(40)}, "1mo")
PAST, LATER = DATA.filter_index(end="2003 Dec"), DATA.filter_index(start="2004 Jan")
MODELS = {"ets": pf.ETS("log(y)"), "auto": pf.AUTO("y"), "line": pf.TSLM("y ~ trend()")}


def table(fit):
    return fit.forecast(h=3).hilo(90)


@pytest.mark.parametrize("verb", ["stream", "refit"])
def test_a_new_series_is_fitted_from_the_definitions(verb, tmp_path):
    known = pl.col("k") != "b"
    fit = PAST.filter(known).model(**MODELS)
    rows = DATA if verb == "refit" else pf.bind_rows(LATER.filter(known), DATA.filter(~known))
    getattr(fit, verb)(rows).save(tmp_path / "fit")
    updated = pf.load(tmp_path / "fit")
    assert_frame_equal(table(updated).filter(~known), table(DATA.filter(~known).model(**MODELS)))
    assert_frame_equal(table(updated).filter(known), table(getattr(fit, verb)(rows.filter(known))))
    assert updated.select("ets").components()["log(y)"].max() < 6


def test_a_series_that_its_model_cannot_take_is_fitted_again():
    fit = series(wave(12, 60) * np.linspace(1, 5, 60), "1mo").model(m=pf.ETS())
    assert fit.to_polars()["m"].item().startswith("ETS(M")
    with pytest.warns(pf.PyfableWarning, match="fitted afresh"):
        updated = fit.stream(pf.new_data(fit.data, 1).with_columns(y=0.0))
    assert updated.to_polars()["m"].item().startswith("ETS(A")


def test_a_new_item_gets_the_model_that_its_history_has_come_to_deserve():
    data = series(wave(12, 48), "1mo")
    fit = data.head(2).model(ets=pf.ETS(), auto=pf.AUTO())
    for row in range(2, 48):
        fit = fit.stream(data.slice(row, 1))
    assert fit.failures().is_empty()
    assert_allclose(fit.select("auto").forecast(h=12)[".mean"], wave(12, 60)[48:], atol=12)


@pytest.mark.parametrize("level", [0, 30, 125, 300])
def test_a_streamed_auto_follows_a_lasting_shift(level):
    data = series(np.where(np.arange(48) < 40, 100, level) * (1 + noise(48) / 100), "1mo")
    fit = data.head(40).model(pf.AUTO())
    for row in range(40, 48):
        fit = fit.stream(data.slice(row, 1))
    assert_allclose(fit.forecast(h=6)[".mean"], level, atol=max(0.08 * level, 5))


def test_revised_history_is_taken_in_and_a_null_revises_nothing():
    y = wave(12, 40)
    fit = series(y[:36], "1mo").model(pf.SNAIVE())
    again = replaced(replaced(y, 30, 999), 31, np.nan)
    updated = fit.stream(series(again, "1mo").tail(14))
    assert_allclose(updated.data["y"], replaced(y, 30, 999))
    assert updated.forecast(h=2)[".mean"][1] == 999


def test_a_series_that_is_left_behind_is_discontinued_until_it_returns(tmp_path):
    fit = PAST.model(pf.NAIVE("y")).stream(
        LATER.filter(pl.col("k") != "b").filter_index("2004 Jan")
    )
    fit.save(tmp_path / "fit")
    fit = pf.load(tmp_path / "fit")
    assert fit.discontinued().rows() == [("b", date(2003, 12, 1))]
    with pytest.warns(pf.PyfableWarning, match="1 series are discontinued"):
        forecast = fit.forecast(h=1)
    assert forecast.to_polars().select("k", "t").rows() == [(k, date(2004, 2, 1)) for k in "ac"]
    back = fit.stream(LATER.filter_index("2004 Feb"))
    assert back.discontinued().is_empty()
    assert back.data.filter(k="b")["y"].null_count() == 1
    own = PAST.model(pf.NAIVE("y")).stream(LATER.filter(k="a"), absent="unchanged")
    assert own.forecast(h=1)["t"].n_unique() == 2


def test_mables_can_be_joined():
    parts = [DATA.filter(pl.col("k").is_in(keys)).model(**MODELS) for keys in (["b"], ["a", "c"])]
    assert_frame_equal(table(pf.bind_rows(parts)), table(DATA.model(**MODELS)))
    with pytest.raises(ValueError, match="more than one mable"):
        pf.bind_rows(parts[0], parts[0])
    with pytest.raises(ValueError, match="defined differently"):
        pf.bind_rows(parts[0], DATA.filter(k="a").model(**MODELS | {"ets": pf.ETS("y")}))


def test_bottom_rows_update_a_hierarchy_with_numbered_keys():
    data = DATA.with_columns(k=pl.col("k").replace_strict({"a": 10, "b": 2, "c": 7}))
    past = data.filter(pl.col("k") != 7).filter_index(end="2003 Dec")
    fit = past.aggregate_key("k", pl.sum("y")).model(m=pf.NAIVE("y")).reconcile(m=pf.bottom_up("m"))
    total, *parts = fit.stream(data.filter_index(start="2004 Jan")).forecast(h=1)[".mean"]
    assert len(parts) == 3
    assert total == pytest.approx(DATA.filter_index("2004 Apr")["y"].sum())
    peaks = past.aggregate_key("k", pl.max("y")).model(pf.NAIVE("y"))
    with pytest.raises(ValueError, match="neither the sum nor the mean"):
        peaks.stream(data.filter_index(start="2004 Jan"))


# The command line

LAUNCHES, ENDS = {"new": 28, "newer": 33}, {"old": 26, "older": 18}
ITEMS = {"tea": "drinks", "juice": "drinks", "new": "drinks", "bread": "food", "old": "food"}
ITEMS |= {"newer": "food", "older": "food"}


def month(number):
    return date(2021 + number // 12, number % 12 + 1, 1)


def invented_log():
    rng, rows = np.random.default_rng(0), []
    for item, group in ITEMS.items():
        for number in range(LAUNCHES.get(item, 0), ENDS.get(item, 38)):
            days = (month(number + 1) - month(number)).days
            pace = 3 + np.sin(number * np.pi / 6)
            sales = enumerate(1 + rng.poisson(pace, days))
            rows += [(month(number) + timedelta(day), group, item, units) for day, units in sales]
    return pl.DataFrame(rows, ["day", "group", "item", "units"], orient="row")


def run(*words, code=0):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == code, result.output
    return result


def test_twelve_monthly_commands(tmp_path):
    log, file, saved, ended = (
        invented_log(),
        *(tmp_path / name for name in ("log.csv", "fit", "ended.csv")),
    )
    common = "--duplicates", "sum", "--h", 3, "--save", saved, "--failures", ended
    for now in range(24, 37):
        if now == 30:  # a sale of two months before is corrected
            is_wrong = (pl.col("item") == "tea") & (pl.col("day") == month(28))
            log = log.with_columns(units=pl.col("units") + 7 * is_wrong)
        # An export has the last month or three, and the first days of the one that has begun.
        known = log.filter(pl.col("day") < month(now) + timedelta(4))
        known.filter(pl.col("day") >= month({24: 0, 30: 27}.get(now, now - 1))).write_csv(file)
        if now == 24:
            result = run(
                "forecast", file, "--hierarchy", "group / item", "--every", "month", *common
            )
        else:
            result = run("update", saved, file, *common)
        assert "which is incomplete" in result.stderr
        assert ("revised values" in result.stderr) == (now == 30)
        assert ("Fitted 1 new series" in result.stderr) == (now - 1 in LAUNCHES.values())

        rows = pl.read_csv(io.StringIO(result.stdout), try_parse_dates=True)
        assert set(rows["day"]) == {month(now + step) for step in range(3)}
        assert rows[".mean"].min() >= 0
        items = rows.filter(pl.col("item") != "<aggregated>")
        total = rows.filter(pl.col("group") == "<aggregated>")[".mean"]
        assert_allclose(
            items.group_by("day", maintain_order=True).agg(pl.sum(".mean"))[".mean"], total
        )
        gone = {item for item, end in ENDS.items() if now >= end + 3}
        assert set(items["item"]) == {item for item in ITEMS if LAUNCHES.get(item, 0) < now}
        assert set(items.filter(pl.col("95%_upper") == 0)["item"]) == gone
        assert set(pl.read_csv(ended)["item"]) == gone

    history = pf.load(saved).data.filter(pf.is_aggregated("group"))
    assert history["units"].sum() == log.filter(pl.col("day") < month(36))["units"].sum()


def test_late_entries_alone_do_not_replace_their_month(tmp_path):
    log, file, saved = invented_log(), tmp_path / "log.csv", tmp_path / "fit"
    log.filter(pl.col("day") < month(24)).write_csv(file)
    run(
        "forecast",
        file,
        "--key",
        "group,item",
        "--duplicates",
        "sum",
        "--every",
        "month",
        "--save",
        saved,
    )
    log.filter(pl.col("day").is_between(month(24) - timedelta(2), month(25), "left")).write_csv(
        file
    )
    assert "only a part" in run("update", saved, file, "--duplicates", "sum", code=1).stderr


def test_series_that_end_at_different_times(tmp_path):
    file = tmp_path / "sales.csv"
    keyed({f"s{n}": wave(12, n) for n in range(30, 42)}, "1mo").to_polars().write_csv(file)
    words = "forecast", file, "--key", "k", "-m", "NAIVE", "--h", 1
    assert "--ends own" in run(*words, code=1).stderr
    assert run(*words, "--ends", "own").stdout.count("\n") == 13


def test_stock_levels_and_an_unused_plan(tmp_path):
    file, plan = tmp_path / "sales.csv", tmp_path / "plan.csv"
    data = series(wave(12, 36), "1mo").with_columns(promo=pl.int_range(36) % 2)
    data.to_polars().write_csv(file)
    words = "forecast", file, "--value", "y", "-m", "NAIVE"
    printed = run(*words, "--h", 6, "--total", "quarter", "--cumulative", "--quantile", 0.95).stdout
    expected = data.model(pf.NAIVE("y")).forecast(h=6).cumulative().quantile(0.95)["95%"]
    assert_allclose(pl.read_csv(io.StringIO(printed))["95%"], expected.gather([2, 5]))
    pf.new_data(data, 2).with_columns(promo=1).to_polars().write_csv(plan)
    assert "AUTO(y ~ promo)" in run(*words, "--new-data", plan, code=1).stderr
    run(*words[:4], "--model", "AUTO(y ~ promo)", "--new-data", plan)


def test_a_hierarchy_can_be_evaluated(tmp_path):
    DATA.to_polars().write_csv(tmp_path / "sales.csv")
    words = (
        "evaluate",
        tmp_path / "sales.csv",
        "--hierarchy",
        "k",
        "-m",
        "THETA",
        "--h",
        2,
        "-o",
        "-",
    )
    scores = pl.read_csv(io.StringIO(run(*words).stdout))
    assert scores.select(".model", ".n").rows() == [("THETA", 40), ("THETA, wls_var", 40)]
