"""`verify` against R itself, with ``pytest parity --live``."""

import functools
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from click.testing import CliRunner

import pyfable as pf
from pyfable import classic
from pyfable.cli import main
from pyfable.core.distributions.parametric import Normal
from pyfable.models.ets.fit import EtsFit
from pyfable.verify import bridge
from pyfable.verify.classic_question import CLASSIC
from pyfable.verify.clues import UNIT_ROOT


@pytest.fixture(autouse=True)
def _needs_r(request):
    if not request.config.getoption("--live"):
        pytest.skip("needs R: pass --live")


def trips(region="Melbourne", purpose="Holiday"):
    return pf.datasets.tourism().filter(Region=region, Purpose=purpose)


def outcome(data, model, **options):
    return pf.verify(data, model, **options).to_polars().select("verdict", "departure").row(0)


@pytest.mark.parametrize(
    "model",
    [
        pf.ETS("log(Trips + 1)", trend="Ad", season="N", phi=0.9),
        pf.ETS("Trips", error="M", trend="M", season="N"),
        pf.ARIMA("Trips ~ 1 + x + fourier(K = 1) + pdq(1, 0, 0:1) + PDQ(0, 0, 0)"),
        pf.TSLM("box_cox(Trips, 0.3) ~ trend() * season() + log(x)"),
        pf.MEAN(window=4),
        pf.SNAIVE(drift=True),
        pf.THETA(method="additive"),
        pf.AR("log(Trips) ~ x + order(0:4)"),
        pf.VAR("vars(Trips, x) ~ season() + AR(1:2)"),
        pf.NNETAR("Trips ~ AR(p = 2)", decay=0.1, seed=4),
        pf.GARCH(),
    ],
    ids=str,
)
def test_fable_is_asked_the_same_question(model):
    data = trips().with_columns(x=pl.col("Trips").reverse())
    assert outcome(data, model, value="Trips") == ("agrees", None)


@pytest.mark.parametrize(
    ("package", "model"),
    [
        *((package, getattr(classic, name)) for name, package in CLASSIC.items()),
        ("forecast", functools.partial(classic.ets, model="AAN", damped=True, lambda_=0.5)),
        ("forecast", pf.TBATS(trend=False, arma_errors=False)),
        ("smooth", pf.ES(model="AAN", persistence=[0.3, 0.1])),
        ("smooth", pf.ADAM(model="MNM", distribution="dlnorm")),
        ("smooth", pf.CES(seasonality="none")),
    ],
)
def test_classic_functions_are_asked_the_same_question(package, model):
    if not bridge.is_installed(package):
        pytest.skip(f"needs the R package {package}")
    with pf.options(match_r=True):
        assert outcome(trips(), model) == ("agrees", None)


@pytest.mark.parametrize("model", [pf.ES, pf.ADAM], ids=["ES", "ADAM"])
def test_smooth_is_given_the_regressors(model):
    if not bridge.is_installed("smooth"):
        pytest.skip("needs the R package smooth")
    data = trips().with_columns(x=pl.col("Trips").reverse())
    assert outcome(data, model("Trips ~ x", model="ANA")) == ("agrees", None)


def test_a_planted_difference_is_caught(monkeypatch):
    model, moments = pf.ETS(error="A", trend="N", season="A"), EtsFit.moments
    assert outcome(trips(), model)[0] != "differs"

    def slightly_wide(fit, steps):
        normal = moments(fit, steps)
        return Normal(normal.mu, normal.sigma2 * 1.001)

    monkeypatch.setattr(EtsFit, "moments", slightly_wide)
    assert outcome(trips(), model) == ("differs", None)


@pytest.mark.parametrize("model", [pf.ETS(), classic.ets], ids=["fable", "forecast"])
def test_the_unit_root_is_shown_to_be_the_cause(model):
    assert outcome(trips("Mallee", "Business"), model) == ("departure", UNIT_ROOT.explanation.name)


def test_other_departures_are_named():
    assert "final period" in outcome(trips(), pf.CROSTON())[1]
    assert "negative power" in outcome(trips(), pf.NAIVE("box_cox(Trips, -0.5)"))[1]
    level = pf.tsibble({"t": range(16), "y": [0, 0, 3, 0, 0, 0, 1, 0, 0, 5, 0, 0, 0, 2, 0, 0]}, "t")
    assert "exactly zero" in outcome(level, pf.RW(drift=True))[1]
    zeros = trips("Kakadu Arnhem", "Visiting")
    assert "log of zero" in outcome(zeros, pf.NAIVE("log(Trips)"))[1]


@pytest.mark.parametrize("formula", ["Trips^0.3", "1/Trips", "Trips^2"])
def test_the_bounds_of_powers_are_named(formula):
    assert "y^0.3" in outcome(trips(), pf.NAIVE(formula), h=40)[1]


@pytest.mark.parametrize("guerrero", ["guerrero(Trips)", "feasts::guerrero(Trips, .period = 4)"])
def test_guerrero_reaches_r_as_written(guerrero):
    assert outcome(trips(), pf.MEAN(f"box_cox(Trips, {guerrero})"))[0] != "differs"


def test_r_reads_the_series_own_dates():
    walkers = pf.datasets.pedestrian().filter(Sensor="Southern Cross Station").head(24 * 20)
    weeks = pf.datasets.ansett().filter(Airports="MEL-SYD", Class="Economy").tail(120)
    years = pf.datasets.global_economy().filter(Country="Australia")
    for data, model in [
        (walkers, pf.TSLM("Count ~ fourier('day', K = 2) + season('week')")),
        (weeks, pf.TSLM("Passengers ~ trend() + fourier(K = 3)")),
        (weeks, pf.SNAIVE("Passengers")),
        (years, pf.ETS("GDP")),
    ]:
        with pf.options(match_r=True):
            assert outcome(data, model) == ("agrees", None)
    demand = pf.datasets.vic_elec().head(200)
    assert "sub-hourly" in outcome(demand, pf.SNAIVE("Demand"))[1]
    assert outcome(demand, pf.SNAIVE("Demand", lag="1 day")) == ("agrees", None)


def test_text_stays_data():
    code = '"); Sys.setenv(PYFABLE_RAN = 1); ("'
    data = trips().with_columns(g=pl.when(pl.col("Trips") > 500).then(pl.lit(code)).otherwise(0))
    model = pf.TSLM(f"`{code}` ~ I(g == '{code}')")
    assert outcome(data.rename({"Trips": code}), model) == ("agrees", None)
    assert bridge.run_r('Sys.getenv("PYFABLE_RAN")', {"unused": 0}) == ""


def test_the_command_reports_and_sets_its_exit_code(tmp_path):
    file, report = str(tmp_path / "trips.csv"), str(tmp_path / "report.csv")
    trips().to_polars().select("Quarter", "Trips").write_csv(file)
    command = ["verify", file, "-m", "SNAIVE", "-m", "forecast::holt", "-o", report]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0
    assert "forecast::holt: 1 agree" in result.stdout
    assert pl.read_csv(report)["verdict"].to_list() == ["agrees"] * 2
    assert CliRunner().invoke(main, [*command, "--tolerance", "0"]).exit_code == 3


def test_r_answers_a_second_thread():
    with ThreadPoolExecutor(2) as pool:
        verdicts = pool.map(lambda model: outcome(trips(), model), [pf.NAIVE(), pf.MEAN()])
    assert list(verdicts) == [outcome(trips(), pf.NAIVE())] * 2


def test_r_answers_under_the_converter_for_numpy():
    from rpy2.robjects import default_converter, numpy2ri

    expected = outcome(trips(), pf.NAIVE())
    with (default_converter + numpy2ri.converter).context():
        assert outcome(trips(), pf.NAIVE()) == expected


def test_the_users_own_r_functions_mask_nothing():
    from rpy2.robjects import r

    expected = outcome(trips(), pf.NAIVE())
    r("quantile <- fitted <- c <- function(...) stop('mine')")
    try:
        assert outcome(trips(), pf.NAIVE()) == expected
    finally:
        r("rm(quantile, fitted, c)")
