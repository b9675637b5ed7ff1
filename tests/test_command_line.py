"""The command line."""

import os
import signal
import subprocess
import sys
import time
import zipfile
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

import pyfable as pf
from pyfable.cli import main
from pyfable.cli.jobs.model_text import read_models
from pyfable.core.files import replacing

TABLE = ("sales.csv", "--index", "month", "--key", "store", "--value", "units")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and links")


@pytest.fixture(autouse=True)
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        (date(2020 + t // 12, t % 12 + 1, 1), store, base + 2 * t + 37 * t * t % 23, 5 + t % 3)
        for store, base in (("007", 100), ("012", 400))
        for t in range(36)
    ]
    frame = pl.DataFrame(rows, ["month", "store", "units", "price"], orient="row")
    frame.write_csv("sales.csv")
    return frame


def run(*arguments, code=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def table(source):
    return pl.read_csv(source, try_parse_dates=True, schema_overrides={"store": pl.String})


def forecasts(*arguments, code=0):
    return table(run("forecast", *arguments, code=code).stdout_bytes)


def as_tsibble(frame):
    return pf.tsibble(frame, "month", "store")


def test_forecasts_are_the_librarys(sales):
    result = run("forecast", *TABLE, "--h", "12", "-o", "out.csv")
    expected = as_tsibble(sales).model(AUTO=pf.AUTO("units")).forecast(h=12).hilo(80, 95)
    assert_frame_equal(table("out.csv"), expected)
    assert (result.stdout, sorted(os.listdir())) == ("", ["out.csv", "sales.csv"])
    assert "2 series, 2020 Jan to 2022 Dec" in result.stderr


def test_pasted_calls_and_levels(sales):
    call = 'logged = ETS(log(units) ~ trend("A"))'
    got = forecasts(*TABLE, "-m", call, "-m", "snaive", "--h", "1 year", "--level", "90")
    fit = as_tsibble(sales).model(logged=pf.ETS("log(units)", trend="A"), SNAIVE=pf.SNAIVE("units"))
    assert_frame_equal(got, fit.forecast(h=12).hilo(90))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "fable::ARIMA(y ~ pdq(0:2, 1, 1), stepwise = FALSE)",
            pf.ARIMA("y ~ pdq(0:2, 1, 1)", stepwise=False),
        ),
        ("ETS(error = 'A')", pf.ETS("y", error="A")),
        ("(ETS() + SNAIVE(y)) / 2", (pf.ETS("y") + pf.SNAIVE("y")) / 2),
        (
            "combination_model(MEAN, NAIVE, weights = c(1, 3))",
            pf.combination_model(pf.MEAN("y"), pf.NAIVE("y"), weights=(1, 3)),
        ),
        (
            "decomposition_model(STL(), NAIVE(season_adjust))",
            pf.decomposition_model(pf.STL("y"), pf.NAIVE("season_adjust")),
        ),
    ],
)
def test_model_text(text, expected):
    assert [repr(model) for model in read_models([text], "y").values()] == [repr(expected)]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (("-m", "ETZ"), 2, "AUTO"),
        (("-m", "read_tsibble('sales.csv')"), 2, "no model"),
        (("-m", "ETS(units ~"), 2, "character"),
        (("-m", "ETS(colour = 1)"), 2, "colour"),
        (("-m", "ETS(price)"), 2, "--value"),
        (("-m", "TSLM(~ price)"), 2, "--new-data"),
        (("-m", "STL"), 1, "forecast"),
        (("--h", "0"), 2, "at least 1"),
        (("--h", "soon"), 1, "length of time"),
        (("--level", "0.95"), 2, "percentage"),
        (("--value", "unit"), 1, "did you mean 'units'"),
        (("--decimal", ";"), 1, "`--decimal` must be"),
        (("--encoding", "klingon"), 1, "--encoding klingon"),
        (("-o", "./sales.csv"), 2, "overwrite an input"),
        (("--save", "out.csv"), 2, "overwrite --output"),
        (("-o", "out.docx"), 2, "must end in"),
        (("--plot", "absent/plot.png"), 1, "absent/plot.png"),
    ],
)
def test_mistakes_get_a_message_and_change_nothing(arguments, code, message):
    Path("out.csv").write_text("last month")
    before = {name: Path(name).read_bytes() for name in os.listdir()}
    assert message in run("forecast", *TABLE, "-o", "out.csv", *arguments, code=code).stderr
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before


def test_the_readers_advice_names_flags(sales):
    sales.write_csv("sales.csv", date_format="%d/%m/%Y")
    assert "`--date-order dmy`" in run("forecast", *TABLE, code=1).stderr
    got = forecasts(*TABLE, "--date-order", "dmy", "-m", "NAIVE")
    assert got["month"][0] == date(2023, 1, 1)


def test_a_column_for_each_series():
    Path("wide.csv").write_text("year,a,b\n2020,1,5\n2021,2,6\n2022,4,9\n")
    assert "--wide" in run("forecast", "wide.csv", code=1).stderr
    got = forecasts("wide.csv", "--wide", "-m", "NAIVE", "--h", "1")
    assert got.select("series", "year", ".mean").rows() == [("a", 2023, 4), ("b", 2023, 9)]


def test_gaps():
    Path("sales.csv").write_text("month,store,units\n1,a,6\n3,a,6\n2,b,4\n3,b,4\n4,b,4\n")
    assert "--gaps zero" in run("forecast", *TABLE, code=1).stderr
    for gaps, means in (("zero", [3, 4]), ("missing", [6, 4])):
        got = forecasts(*TABLE, "--gaps", gaps, "-m", "MEAN", "--h", "1")
        assert (got["month"].to_list(), got[".mean"].to_list()) == ([5, 5], means)


def test_failed_series(sales):
    pl.concat([sales[:36], sales[-2:]]).write_csv("sales.csv")
    result = run("forecast", *TABLE, "-m", "SNAIVE", "--h", "1", "--failures", "f.csv", code=3)
    assert '1 series (first: store="012")' in result.stderr
    assert table(result.stdout_bytes)[".mean"].is_null().to_list() == [False, True]
    assert table("f.csv")["store"].to_list() == ["012"]
    sales[:2].write_csv("sales.csv")
    run("forecast", *TABLE, "-m", "SNAIVE", "-o", "out.csv", code=1)
    assert not Path("out.csv").exists()


def test_regressors(sales):
    future = pl.DataFrame({"month": date(2023, 1, 1), "store": ["007", "012"], "price": [4, 9]})
    future.write_csv("plan.csv")
    got = forecasts(*TABLE, "-m", "lm = TSLM(~ trend() + price)", "--new-data", "plan.csv")
    fit = as_tsibble(sales).model(lm=pf.TSLM("units ~ trend() + price"))
    assert_frame_equal(got, fit.forecast(new_data=future).hilo())


@pytest.mark.parametrize("first_new", [date(2020, 1, 1), date(2022, 12, 1)])
def test_save_plot_and_update(sales, first_new):
    sales.filter(pl.col("month") < date(2022, 12, 1)).write_csv("sales.csv")
    run("forecast", *TABLE, "-m", "NAIVE", "--save", "fit.pyfable", "--plot", "plot.png")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    sales.filter(pl.col("month") >= first_new, store="007").write_csv("new.csv")
    result = run(
        "update", "fit.pyfable", "new.csv", "--h", "1", "--gaps", "zero", "--save", "fit.pyfable"
    )
    assert table(result.stdout_bytes)[".mean"].to_list() == [sales["units"][35], 0]
    assert len(pf.load("fit.pyfable").data) == 72


@pytest.mark.parametrize("model", ["NAIVE", "ETS", "ARIMA", "THETA", "AUTO"])
@pytest.mark.parametrize("known", [35, 36])
def test_an_update_forecasts_from_revised_values(sales, model, known):
    sales.filter(pl.int_range(72) % 36 < known).write_csv("sales.csv")
    run("forecast", *TABLE, "-m", model, "--save", "fit.pyfable")
    sales.write_csv("sales.csv")
    plain = table(run("update", "fit.pyfable", "sales.csv", "--h", "1").stdout_bytes)[".mean"]
    sales.with_columns(pl.col("units") + 0.5 * (pl.int_range(72) < 36) * 2001).write_csv(
        "sales.csv"
    )
    moved = table(run("update", "fit.pyfable", "sales.csv", "--h", "1").stdout_bytes)[".mean"]
    assert moved[0] != plain[0]
    assert moved[1] == pytest.approx(plain[1], rel=1e-12)
    assert model != "NAIVE" or moved[0] == plain[0] + 1000.5


def test_update_tells_of_revisions_and_new_series(sales):
    run("forecast", *TABLE, "-m", "NAIVE", "--save", "fit.pyfable")
    assert "revised" not in run("update", "fit.pyfable", "sales.csv").stderr
    sales.with_columns(units=sales["units"].scatter([3, 40], 1)).write_csv("sales.csv")
    assert "2 revised values" in run("update", "fit.pyfable", "sales.csv").stderr
    sales[-3:].with_columns(store=pl.lit("099")).write_csv("sales.csv")
    assert "1 new series" in run("update", "fit.pyfable", "sales.csv").stderr


def test_text_stays_text_in_a_spreadsheet():
    stores = ["-5", "007", "=1+1", "@home", "Zürich", "{=1+1}"]
    frame = pl.DataFrame({"store": stores * 2, "month": [1] * 6 + [2] * 6, "units": -3})
    frame.write_csv("sales.csv")
    for name in ("out.csv", "out.xlsx", "out.parquet"):
        run("forecast", *TABLE, "-m", "NAIVE", "--h", "1", "-o", name)
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert table("out.csv")["store"].to_list() == ["-5", "007", "'=1+1", "'@home", *stores[4:]]
    assert b"<f" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")
    for name in ("out.xlsx", "out.parquet"):
        written = pf.read_tsibble(name, "month", "store")
        assert (written["store"].to_list(), set(written[".mean"])) == (stores, {-3})


def test_evaluate(sales):
    plan = ("--h", "3", "--origins", "4", "--by", "h", "--measure", "MAE,MASE")
    run("evaluate", *TABLE, "-m", "NAIVE,MEAN", *plan, "-o", "out.csv")
    models = {"NAIVE": pf.NAIVE("units"), "MEAN": pf.MEAN("units")}
    tested = pf.cross_validate(as_tsibble(sales), h=3, origins=4, **models)
    assert_frame_equal(
        table("out.csv"), tested.accuracy(by="h", measures=["MAE", "MASE"]).drop(".type")
    )
    printed = run("evaluate", *TABLE, "--h", "2").stdout
    assert all(word in printed for word in ("AUTO", "SNAIVE", "MASE"))
    assert "lower `--h`" in run("evaluate", *TABLE, "--h", "40", code=1).stderr


def test_help_imports_no_engine():
    script = (
        "import sys; from pyfable.cli import main; main(['forecast', '-h'], standalone_mode=False);"
        "sys.exit(any(name in sys.modules for name in ('numpy', 'polars', 'numba')))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@posix_only
def test_an_interrupt_leaves_the_old_output():
    Path("out.csv").write_text("last month")
    os.mkfifo("pipe.csv")  # the command waits here, with its draft open
    with subprocess.Popen(
        [sys.executable, "-m", "pyfable", "forecast", "pipe.csv", "-o", "out.csv"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while len(os.listdir()) < 4 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=30)[1].strip(), process.returncode) == (
            b"Interrupted.",
            130,
        )
    assert sorted(os.listdir()) == ["out.csv", "pipe.csv", "sales.csv"]
    assert Path("out.csv").read_text() == "last month"


@posix_only
def test_replacing_keeps_links_and_permissions():
    Path("sales.csv").chmod(0o600)
    Path("link.csv").symlink_to("sales.csv")
    with replacing("link.csv") as draft:
        draft.write_text("new")
    assert Path("link.csv").is_symlink()
    assert (Path("sales.csv").read_text(), Path("sales.csv").stat().st_mode & 0o777) == (
        "new",
        0o600,
    )
