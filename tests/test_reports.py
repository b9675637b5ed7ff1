"""What a run writes for people: the page, and the sheet with the periods across."""

import re
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

import pyfable as pf
from benchmarks.review import as_tsibble
from pyfable.cli import main
from pyfable.cli.jobs import workbooks
from pyfable.io.reading.workbook import ACROSS_SHEET
from tests.recipes import keyed
from tests.test_review import STEADY, changed, on_calendar

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

MARKUP = '</style></title><script>alert(1)</script><img src="x">&amp;'
TABLE = ("sales.csv", "--index", "t", "--key", "k", "-m", "MEAN", "--h", "3")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(path="run.html"):
    return BeautifulSoup(Path(path).read_text(encoding="utf-8"), "html.parser")


def page_of(forecasts, **options):
    forecasts.write_report("run.html", **options)
    return opened()


def rows_of(table):
    return [[cell.text for cell in row] for row in table.find_all("tr")]


def run(*arguments, code=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def across(path="out.xlsx"):
    return pl.read_excel(path, sheet_name=ACROSS_SHEET, has_header=False).rows()


def test_totals_count_each_unit_once():
    data = keyed({"a": STEADY, "b": 20 * STEADY}, "1mo").aggregate_key("k", y=pl.sum("y"))
    forecasts = data.model(naive=pf.NAIVE()).forecast(h=24)
    total, before = 21 * 12 * STEADY[-1], 21 * STEADY[-12:].sum()
    expected = ["naive", f"{total:,.0f}", f"{before:,.0f}", f"{total / before - 1:+.1%}"]
    assert rows_of(page_of(forecasts).table)[1] == expected
    assert rows_of(page_of(forecasts.filter(pf.is_aggregated("k"))).table)[1] == expected
    assert rows_of(page_of(forecasts.filter(k="a")).table)[1][1] == f"{total / 21:,.0f}"


def test_totals_say_what_they_lack():
    data = keyed({"a": STEADY, "gone": STEADY[:-2], "empty": STEADY * np.nan}, "1mo")
    page = page_of(data.model(naive=pf.NAIVE()).forecast(h=4))
    before = STEADY[-12:-8].sum()
    assert rows_of(page.table)[1][1:3] == [f"{4 * STEADY[-1]:.0f}", f"{2 * before:.0f}"]
    assert "Discontinued series (1)" in page.text
    assert "Empty forecasts, in 1 series" in page.text


def test_scenarios_have_their_own_totals():
    data = keyed({"a": STEADY}, "1mo").with_columns(x=pl.col("y"))
    plans = {name: pf.new_data(data, 2).with_columns(x=x) for name, x in (("low", 90), ("up", 110))}
    page = page_of(data.model(m=pf.TSLM("y ~ x")).forecast(new_data=plans))
    assert [row[:2] for row in rows_of(page.table)[1:]] == [["low, m", "180"], ["up, m", "220"]]


def test_the_page_shows_the_top_of_the_review_and_counts_the_rest():
    y = np.arange(1, 501)[:, None] * changed(30, 2000)
    page = page_of(as_tsibble(y).model(pf.NAIVE()).forecast(h=6), most=3)
    entries = page.find_all("article")
    assert [entry.h3.text for entry in entries] == ["id 499", "id 498", "id 497"]
    assert all(len(e.svg("circle")) == 1 and len(e.svg("polygon")) == 2 for e in entries)
    assert "500 of 500 series need a look" in page.text
    assert "497 more series" in page.text
    assert Path("run.html").stat().st_size < 25_000


def test_users_text_stays_text_and_nothing_is_fetched():
    key, value = f"k {MARKUP}", "<u>y</u>"
    data = keyed({MARKUP: changed(30, 2000)}, "1mo").rename({"k": key, "y": value})
    page = page_of(data.model(**{MARKUP: pf.NAIVE()}).forecast(h=2), notes=MARKUP)
    assert page.article.h3.text == f"{key} {MARKUP}"
    assert page.title.text == f"Forecasts of {value}"
    assert rows_of(page.table)[1][0] == MARKUP
    assert not page(["script", "img", "u", "link", "a"])
    assert not re.search(r"url\(|@import|https?:", str(page))


@pytest.mark.parametrize("every", ["1y", "1w", "1h", None])
@pytest.mark.parametrize("h", [1, 900])
def test_awkward_series_are_drawn(every, h):
    named = {"none": STEADY * np.nan, "zero": STEADY * 0, "lone": [5], "inf": changed(40, np.inf)}
    named |= {"tiny": changed(40, 900) * 1e-30, "huge": STEADY * 1e200, "cold": changed(40, -900)}
    page = page_of(on_calendar(named, every).model(pf.NAIVE()).forecast(h=h))
    assert len(page("article")) == len(named)
    assert not re.search(r"\b(nan|inf)\b", " ".join(map(str, page("svg"))))


def test_a_report_that_is_refused_leaves_no_file():
    forecasts = keyed({"a": STEADY, "b": STEADY}, "1mo").model(pf.NAIVE()).forecast(h=2)
    with pytest.raises(ValueError, match="not summed"):
        forecasts.summarise(pl.sum("y")).write_report("run.html")
    with pytest.raises(ValueError, match="no rows"):
        forecasts.filter(k="c").write_report("run.html")
    with pytest.raises(ValueError, match="`most`"):
        forecasts.write_report("run.html", most=-1)
    assert list(Path().iterdir()) == []


def test_both_commands_write_the_page_and_the_list():
    data = keyed({"a": STEADY, "b": changed(-1, 5000)}, "1mo")
    data.group_by_key().head(47).to_polars().write_csv("sales.csv")
    run("forecast", *TABLE, "--save", "fit.pyfable", "--report", "run.html")
    assert "Made 6 forecasts with MEAN." in opened().text
    assert "No series needs a look." in opened().text
    data.to_polars().write_csv("sales.csv")
    run("update", "fit.pyfable", "sales.csv", "--report", "run.html", "--review", "list.csv")
    assert opened().article.h3.text == "k b"
    assert pl.read_csv("list.csv")["reason"].item().startswith("outlier: 5,000")
    assert "must end in one of .html" in run("forecast", *TABLE, "--report", "r.pdf", code=2).output


def test_evaluate_takes_the_planners_scores():
    data = keyed({"a": STEADY, "b": 50 * STEADY[::-1]}, "1mo")
    data.to_polars().write_csv("sales.csv")
    run("evaluate", *TABLE, "--measure", "WAPE,bias,MAE", "--weights", "volume", "-o", "out.csv")
    tested = data.cross_validate(MEAN=pf.MEAN(), h=3)
    expected = tested.accuracy(measures=["WAPE", "bias", "MAE"], by=[], weights="volume")
    assert pl.read_csv("out.csv").equals(expected.drop(".type"))


def test_a_workbook_has_the_long_table_first_and_then_the_periods_across():
    slow = (np.arange(48) % 7 == 0).astype(float)
    data = keyed({"007": 100 * STEADY + 1, "=1+1": slow, "{=A1}": STEADY / 7000}, "1mo")
    data.to_polars().write_csv("sales.csv")
    run("forecast", *TABLE, "-o", "out.xlsx")
    forecasts = data.model(MEAN=pf.MEAN()).forecast(h=3)
    np.testing.assert_allclose(pl.read_excel("out.xlsx")[".mean"], forecasts[".mean"])
    assert len(pf.read_tsibble("out.xlsx", key=["k", ".model"])) == 9

    bands, header, large, small, tiny = across()
    assert [(at, text) for at, text in enumerate(bands) if text] == [
        (0, "y"),
        (2, "Actual"),
        (14, "Forecast"),
    ]
    times = pl.concat([data["t"].tail(12), forecasts["t"].head(3)]).dt.to_string("%Y %b")
    assert header == ("k", ".model", *times)
    assert (large[0], small[0], tiny[0]) == ("007", "=1+1", "{=A1}")
    y = 100 * STEADY + 1
    assert list(map(float, large[2:])) == [*y[-12:], *[round(y.mean())] * 3]
    assert float(small[-1]) == 0.15
    assert float(tiny[-1]) == round(STEADY.mean() / 7000, 4)
    assert b"<f>" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet2.xml")


def test_periods_beyond_a_sheets_columns_are_cut_and_the_sheet_says_so(monkeypatch):
    monkeypatch.setattr(workbooks, "SHEET_COLUMNS", 16)
    keyed({"a": STEADY}, "1mo").to_polars().write_csv("sales.csv")
    run("forecast", *TABLE, "-o", "out.xlsx")
    bands, *_ = across()
    assert len(bands) == 16
    assert "the first sheet has all" in bands[14]
    assert pl.read_excel("out.xlsx").height == 3
