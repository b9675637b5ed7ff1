"""Correlations, features and tests, against feasts, stats and forecast."""

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import Case, reproducing
from parity.cases.decompositions import R_INDEX, on_ts, table, values
from pyfable import classic
from pyfable.core.panel import Panel
from pyfable.numerics.optim.brent import minimise

LENGTHS = (77, 13, 24, 25, 40, 150)


def tidy(name, r_verb, verb, every="1mo", lengths=LENGTHS, nulls=(), **options):
    """Compares a table's columns after the key, and their names."""

    def inputs():
        df = table(every, *lengths)()["df"]
        y = df["y"].scatter(list(nulls), None)
        return {"df": df.with_columns(y, x=pl.Series(values(df.height, 5)))}

    def python(df):
        result = pl.DataFrame(verb(pf.tsibble(df, "t", "k"))).drop("k")
        return {"names": result.columns, **result.to_dict()}

    r = f"""
    data <- as_tsibble(mutate(df, t = {R_INDEX.get(every, "identity")}(t)), index = t, key = k)
    result <- lapply(as_tibble({r_verb})[-1], function(column) as.numeric(unclass(column)))
    c(list(names = names(result)), result)
    """
    return Case(name, inputs, r, python, **options)


def feature(name, r_options="", label="", python_options=(), **shape):
    def verb(data):
        return data.features("y", getattr(pf, name), **dict(python_options))

    return tidy(f"{name} {label}".strip(), f"features(data, y, {name}{r_options})", verb, **shape)


def correlations(name, r_call, python, **shape):
    def answer(x):
        result = python(x)
        return {field: np.ravel(result[field], "F") for field in ("acf", "lag", "n.used")}

    r = f'lapply(unclass({r_call})[c("acf", "lag", "n.used")], c)'
    return on_ts(name, r, answer, **shape)


def printed(name, r_call, python, **shape):
    r = f'unlist(strsplit(trimws(paste(capture.output({r_call}), collapse = " ")), "\\\\s+"))'
    return on_ts(f"printout of {name}", r, lambda x: repr(python(x)).split(), **shape)


def wandering_series():
    """Noise summed zero to two times, about seasons and slopes of many strengths."""
    rng = np.random.default_rng(5)
    series = {}
    for i in range(60):
        y = rng.normal(size=rng.integers(20, 130))
        for _ in range(i % 3):
            y = np.cumsum(y)
        cycles = rng.normal(size=(y.size // 4 + 1, 4)).cumsum(axis=0) * rng.choice([0, 0.3, 2])
        series[f"s{i}"] = (y + cycles.ravel()[: y.size] + i % 2 * np.arange(y.size) / 9).round(2)
    return {"series": series}


def differences(series):
    xs = [classic.ts(y, frequency=4) for y in series.values()]
    ordinary = {
        f"{test} {kind}": [classic.ndiffs(x, test=test, type=kind) for x in xs]
        for test in ("kpss", "adf", "pp")
        for kind in ("level", "trend")
    }
    return ordinary | {
        t: [classic.nsdiffs(x, test=t, max_D=2) for x in xs] for t in ("seas", "ocsb")
    }


def bumpy_curves():
    rng = np.random.default_rng(1)
    return {"a": rng.uniform(-0.2, 1.2, 150).round(3), "b": rng.uniform(0.5, 4, 150).round(3)}


CASES = [
    feature("feat_stl"),
    feature("feat_stl", ", s.window = 7, .period = 6", "options", {"s_window": 7, "period": 6}),
    feature("feat_stl", label="yearly", every="1y"),
    feature("feat_stl", label="hourly", every="1h", lengths=(100,)),
    feature(
        "feat_stl",
        label="daily with nulls",
        every="1d",
        lengths=(90,),
        nulls=(0, 20, 80),
        match_r=("decomposition.peak_season", "decomposition.longest_run"),
    ),
    feature("feat_acf", lengths=(6, 11, *LENGTHS)),
    feature("feat_acf", ", lag_max = 15", "with nulls", {"lag_max": 15}, nulls=(3, 50, 51, 200)),
    feature("feat_acf", label="yearly", every="1y"),
    feature("feat_pacf"),
    feature("feat_pacf", label="quarterly", every="1q"),
    feature("guerrero", lengths=(24, 25, 77, 150), nulls=(60,)),
    feature("guerrero", ", lower = 0, upper = 1", "yearly", {"lower": 0, "upper": 1}, every="1y"),
    feature("ljung_box", ", lag = 6, dof = 2", "", {"lag": 6, "dof": 2}, nulls=(5, 70)),
    feature("box_pierce"),
    feature("unitroot_kpss", nulls=(5, 70)),
    feature(
        "unitroot_kpss", ', type = "tau", lags = "long"', "trend", {"type": "tau", "lags": "long"}
    ),
    feature("unitroot_pp", nulls=(5, 70)),
    feature("unitroot_pp", ', model = "trend"', "trend", {"model": "trend"}),
    feature("unitroot_ndiffs"),
    feature("unitroot_nsdiffs", lengths=(40, 77, 150)),
    feature("unitroot_nsdiffs", label="of short series", match_r=True),
    feature("feat_intermittent"),
    tidy(
        "feat_intermittent with zeros",
        "features(data, pmax(x - y, 0), feat_intermittent)",
        lambda data: data.features("pmax(x - y, 0)", pf.feat_intermittent),
    ),
    feature("n_crossing_points", nulls=(5, 70)),
    feature("longest_flat_spot", nulls=(5, 70)),
    feature("var_tiled_mean", nulls=(5, 70)),
    feature("var_tiled_var", ", .size = 5", "", {"size": 5}, nulls=(5, 70)),
    feature("shift_level_max", every="1y", nulls=(5, 70)),
    feature("shift_var_max", lengths=(77, 25, 150), nulls=(5, 70)),
    feature("shift_kl_max", lengths=(77, 26, 150), nulls=(5, 70)),
    feature("feat_spectral"),
    reproducing(
        "decomposition.longest_run",
        feature("coef_hurst", lengths=(13, 77, 100, 101, 102, 400), nulls=(15,)),
    ),
    feature("stat_arch_lm", lengths=(77, 40, 150), nulls=(5, 70)),
    feature("stat_arch_lm", ", lags = 3, demean = FALSE", "raw", {"lags": 3, "demean": False}),
    tidy(
        "the whole set",
        'features(data, y, feature_set(pkgs = "feasts"))',
        lambda data: data.features("y", pf.feature_set(pkgs="feasts")),
        every="1q",
        lengths=(40, 77),
    ),
    tidy(
        "ACF of an R expression",
        "ACF(group_by_key(data), difference(box_cox(y, 0.3), 4) + lag(x))",
        lambda data: data.ACF("difference(box_cox(y, 0.3), 4) + lag(x)"),
        lengths=(40, 77),
    ),
    tidy(
        "named features",
        "features(data, difference(y), list(test = ljung_box, mean = ~ mean(., na.rm = TRUE)))",
        lambda data: data.features(pf.difference("y"), {"test": pf.ljung_box, "mean": np.nanmean}),
        lengths=(40,),
    ),
    reproducing(
        "decomposition.longest_run",
        tidy("ACF", "ACF(data, y)", lambda data: data.ACF("y"), lengths=(5, 100, 40), nulls=(120,)),
    ),
    tidy(
        "ACF covariances of observed pairs",
        'ACF(data, y, lag_max = 6, type = "covariance", na.action = na.pass, demean = FALSE)',
        lambda data: data.ACF("y", lag_max=6, type="covariance", na_action="pass", demean=False),
        nulls=(3, 20, 21),
    ),
    tidy(
        "PACF of differences",
        "PACF(data, difference(y, 12), lag_max = 36)",
        lambda data: data.PACF(pf.difference("y", 12), lag_max=36),
        lengths=(40, 150),
    ),
    reproducing(
        "decomposition.longest_run",
        tidy(
            "CCF", "CCF(data, y, x)", lambda data: data.CCF("y", "x"), lengths=(20, 77), nulls=(30,)
        ),
    ),
    correlations("acf", "acf(x, plot = FALSE)", lambda x: classic.acf(x, plot=False)),
    correlations("pacf", "pacf(x, 30, plot = FALSE)", lambda x: classic.pacf(x, 30, plot=False)),
    correlations(
        "acf of two series",
        'acf(cbind(x, diff(x)), type = "cov", plot = FALSE, na.action = na.pass)',
        lambda x: classic.acf(
            classic.ts_union(a=x, b=classic.diff(x)), type="cov", plot=False, na_action="pass"
        ),
    ),
    correlations(
        "ccf",
        "ccf(x, diff(x), plot = FALSE)",
        lambda x: classic.ccf(x, classic.diff(x), plot=False),
    ),
    reproducing(
        "decomposition.longest_run",
        correlations(
            "Acf", "Acf(x, plot = FALSE)", lambda x: classic.Acf(x, plot=False), missing=(7,)
        ),
    ),
    correlations("Pacf", "Pacf(x, plot = FALSE)", lambda x: classic.Pacf(x, plot=False), m=4),
    correlations(
        "Ccf", "Ccf(x, log(x), plot = FALSE)", lambda x: classic.Ccf(x, np.log(x), plot=False)
    ),
    printed("Box_test", 'Box.test(x, 8, "Lj", 2)', lambda x: classic.Box_test(x, 8, "Lj", 2)),
    printed(
        "checkresiduals",
        "checkresiduals(diff(x), plot = FALSE)",
        lambda x: classic.checkresiduals(classic.diff(x), plot=False),
        missing=(0, 20),
    ),
    printed(
        "checkresiduals of a seasonal ARIMA",
        "checkresiduals(Arima(x, c(1, 1, 0), c(0, 1, 1)), plot = FALSE)",
        lambda x: classic.checkresiduals(classic.Arima(x, (1, 1, 0), (0, 1, 1)), plot=False),
        n=80,
    ),
    printed(
        "checkresiduals of a forecast",
        "checkresiduals(snaive(x), lag = 6, plot = FALSE)",
        lambda x: classic.checkresiduals(classic.snaive(x), lag=6, plot=False),
    ),
    printed(
        "checkresiduals of a regression",
        "print(checkresiduals(tslm(x ~ trend + season), plot = FALSE))",
        lambda x: classic.checkresiduals(classic.tslm("x ~ trend + season", {"x": x}), plot=False),
        n=80,
    ),
    printed("acf", "acf(x, plot = FALSE)", lambda x: classic.acf(x, plot=False)),
    Case(
        "ndiffs and nsdiffs",
        wandering_series,
        """
        xs <- unname(lapply(series, ts, frequency = 4))
        answer <- list()
        for (test in c("kpss", "adf", "pp")) for (type in c("level", "trend"))
          answer[[paste(test, type)]] <- sapply(xs, ndiffs, test = test, type = type)
        for (test in c("seas", "ocsb"))
          answer[[test]] <- sapply(xs, nsdiffs, test = test, max.D = 2)
        answer
        """,
        differences,
        ("forecast",),
    ),
    Case(
        "unitroot_ndiffs of wandering series",
        wandering_series,
        "unname(sapply(series, unitroot_ndiffs))",
        lambda series: pf.unitroot_ndiffs(Panel.of(series.values()))["ndiffs"],
    ),
    Case(
        "optimize",
        bumpy_curves,
        "mapply(function(a, b) "
        "optimize(function(x) abs(x - a)^b + sin(9 * x) / 9, 0:1)$minimum, a, b)",
        lambda a, b: minimise(lambda x, _: abs(x - a) ** b + np.sin(9 * x) / 9, 0 * a, 0 * a + 1)[
            0
        ],
        (),
        tolerance=1e-9,
    ),
]
