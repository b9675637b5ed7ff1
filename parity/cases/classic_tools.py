"""The classic face's cleaning, tests, simulation and reshaping, against forecast and tseries."""

import warnings
from dataclasses import replace

import numpy as np

import pyfable as pf
from parity.case import reproducing
from parity.classic_series import about, air, made, printed, sales, timed
from pyfable import classic as c

quarterly = made(34, 4, (2001, 3), seed=31)
monthly = made(63, 12, (1998, 5), seed=32)
plain = made(60, seed=33, slope=0)


def spiked(series):
    def with_spikes():
        y = series()
        y[[0, 11, 12, 30]] *= [1.9, 0.3, 1.4, 2.5]
        return y

    return with_spikes


def cleaned(series, name, arguments="", **options):
    def answer(y):
        found = c.tsoutliers(y, **options)
        return np.concatenate([found.index + 1, found.replacements, c.tsclean(y, **options)])

    r = f"c(unname(unlist(tsoutliers(y{arguments}))), tsclean(y{arguments}))"
    return about(series, f"tsoutliers and tsclean {name}", r, answer)


def htest(series, name, r, python, package="tseries"):
    """A test's numbers, and its printout."""

    def answer(y):
        with warnings.catch_warnings(action="ignore", category=pf.PyfableWarning):
            test = python(y)
        return {
            "statistic": test.statistic,
            "parameter": test.parameter,
            "p": test.p_value,
            "text": repr(test).split("\n"),
        }

    code = f"""test <- suppressWarnings({{{r}}})
    list(statistic = unname(test$statistic), parameter = unname(test$parameter),
         p = unname(test$p.value), text = capture.output(print(test)))"""
    return replace(about(series, name, code, answer), packages=(package,))


def compared(name, arguments="", series=monthly, **options):
    def test(y):
        a, b = c.diff(y).values[1:], c.diff(y, 2).values
        return c.dm_test(a, b, **options)

    r = f"a <- c(diff(y))[-1]; b <- c(diff(y, 2)); dm.test(a, b{arguments})"
    return htest(series, f"dm_test {name}", r, test, "forecast")


def simulated(name, arguments, model, **options):
    def draw(y):
        c.set_seed(7)
        return c.arima_sim(model, 20, **options)

    return timed(plain, f"arima_sim {name}", f"set.seed(7); arima.sim({arguments}, n = 20)", draw)


def columns(y):
    return c.ts_union(a=y, b=y * 2)


COLUMNS = "cbind(a = y, b = y * 2)"

CASES = [
    cleaned(air, "of airline passengers"),
    cleaned(sales, "without outliers"),
    cleaned(spiked(plain), "without a season"),
    cleaned(spiked(monthly), "with a season"),
    cleaned(spiked(monthly), "in one search", ", iterate = 1", iterate=1),
    cleaned(spiked(air), "of logarithms", ", lambda = 0", lambda_=0),
    cleaned(spiked(air), "on a chosen scale", ", lambda = 'auto'", lambda_="auto"),
    cleaned(spiked(made(48, 4, seed=34, missing=[3, 20, 47])), "with gaps"),
    timed(
        spiked(made(48, 4, seed=34, missing=[3, 20, 47])),
        "tsclean keeps gaps",
        "tsclean(y, replace.missing = FALSE)",
        lambda y: c.tsclean(y, replace_missing=False),
    ),
    printed(sales, "no outliers", "tsoutliers(y)", c.tsoutliers),
    htest(sales, "adf_test", "adf.test(y)", c.adf_test),
    htest(air, "adf_test beyond its table", "adf.test(y)", c.adf_test),
    htest(plain, "adf_test without lags", "adf.test(y, k = 0)", lambda y: c.adf_test(y, k=0)),
    htest(sales, "adf_test explosive", "adf.test(y, 'e', 2)", lambda y: c.adf_test(y, "e", 2)),
    htest(plain, "kpss_test", "kpss.test(y)", c.kpss_test),
    htest(
        sales,
        "kpss_test of a trend",
        "kpss.test(y, 'Trend', FALSE)",
        lambda y: c.kpss_test(y, "Trend", False),
    ),
    htest(sales, "pp_test", "pp.test(y)", c.pp_test),
    htest(
        quarterly,
        "pp_test of the t-ratio",
        "pp.test(y, 'explosive', 'Z(t_alpha)', FALSE)",
        lambda y: c.pp_test(y, "explosive", "Z(t_alpha)", False),
    ),
    compared("by default"),
    compared("one-sided", ", 'less', h = 3, power = 1", alternative="less", h=3, power=1),
    compared(
        "with Bartlett's weights",
        ", 'greater', h = 4, power = 1.5, varestimator = 'bartlett'",
        alternative="greater",
        h=4,
        power=1.5,
        varestimator="bartlett",
    ),
    reproducing(
        "forecast.missing_errors",
        compared("with missing ends", ", h = 2", made(40, seed=35, missing=[0, 39]), h=2),
    ),
    simulated("of white noise", "list()", {}),
    simulated("of an autoregression", "list(ar = 0.7)", {"ar": 0.7}),
    simulated("of a moving average", "list(ma = c(0.4, -0.3)), sd = 2", {"ma": [0.4, -0.3]}, sd=2),
    simulated("of a random walk", "list(order = c(0, 1, 0))", {"order": (0, 1, 0)}),
    simulated(
        "with two differences",
        "list(order = c(2, 2, 1), ar = c(0.9, -0.5), ma = 0.3)",
        {"order": (2, 2, 1), "ar": [0.9, -0.5], "ma": 0.3},
    ),
    simulated(
        "of uniform draws",
        "list(ar = -0.5), rand.gen = runif, n.start = 4",
        {"ar": -0.5},
        rand_gen=c.runif,
        n_start=4,
    ),
    simulated(
        "of given innovations",
        "list(ar = 0.5, ma = 0.2), innov = 1:25, n.start = 2, start.innov = c(3, -1)",
        {"ar": 0.5, "ma": 0.2},
        innov=range(1, 26),
        n_start=2,
        start_innov=[3, -1],
    ),
    timed(quarterly, "diffinv", "diffinv(y)", c.diffinv),
    timed(
        quarterly,
        "diffinv twice",
        "diffinv(y, 3, 2, c(4, 1, 7, 2, 9, 3))",
        lambda y: c.diffinv(y, 3, 2, [4, 1, 7, 2, 9, 3]),
    ),
    timed(
        quarterly,
        "diffinv of columns",
        f"diffinv({COLUMNS}, 2)",
        lambda y: c.diffinv(columns(y), 2),
    ),
    timed(
        monthly,
        "subset of rows",
        "subset(y, start = 5, end = 20)",
        lambda y: c.subset(y, start=5, end=20),
    ),
    timed(
        monthly,
        "subset of months",
        "subset(y, month = c('feb', 'November'))",
        lambda y: c.subset(y, month=["feb", "November"]),
    ),
    timed(
        quarterly, "subset of a quarter", "subset(y, quarter = 1)", lambda y: c.subset(y, quarter=1)
    ),
    timed(
        quarterly,
        "subset of columns",
        f"subset({COLUMNS}, season = 2:4)",
        lambda y: c.subset(columns(y), season=[2, 3, 4]),
    ),
    about(monthly, "subset by a condition", "subset(y, y > 130)", lambda y: c.subset(y, y > 130)),
    timed(monthly, "aggregate", "aggregate(y)", c.aggregate),
    timed(
        monthly,
        "aggregate of columns",
        f"aggregate({COLUMNS}, 4, mean)",
        lambda y: c.aggregate(columns(y), 4, np.mean),
    ),
    timed(
        made(23, missing=[6]),
        "aggregate with a gap",
        "aggregate(y, FUN = max, ndeltat = 5)",
        lambda y: c.aggregate(y, FUN=max, ndeltat=5),
    ),
    printed(air, "aggregate", "aggregate(y, 4)", lambda y: c.aggregate(y, 4)),
    *(
        about(
            series,
            f"findfrequency {name}",
            "findfrequency(y)",
            c.findfrequency,
            match_r=("decomposition.longest_run", "forecast.peak_units"),
        )
        for name, series in {
            "of airline passengers": air,
            "of a wandering series": sales,
            "of white noise": made(14, seed=38, slope=0, noise=30),
            "of days": made(90, 7, seed=36),
            "with gaps": made(90, 12, seed=37, missing=[4, 80]),
            "of small numbers": made(90, 12, seed=37, noise=0.01),
        }.items()
    ),
    timed(made(480, 12, 1980), "easter by month", "easter(y)", c.easter),
    timed(made(400, 4, 1940), "easter with Monday", "easter(y, TRUE)", lambda y: c.easter(y, True)),
]
