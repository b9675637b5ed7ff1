"""`adam`, `oes`, `ces`, `msdecompose` and `es` with regressors against the smooth package."""

import warnings
from dataclasses import replace

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import Case
from parity.cases.smooth import DATA, PACKAGES, python_fit, r_arguments, simulated
from parity.m3_adam import DISTRIBUTIONS, OCCURRENCES, R_REGRESSORS, intermittent, regressors
from pyfable import classic


def promoted(n, seed):
    x = regressors(n)
    return (simulated(n, 4, seed) * np.exp(0.2 * x["promo"] - 0.15 * x["price"])).round(2)


def two_seasons():
    t = np.arange(100)
    return simulated(100, 4, 5) * (1 + 0.2 * np.sin(2 * np.pi * t / 12))


SERIES = DATA | {
    "promoted": (lambda: promoted(46, 11), 4),
    "nested": (two_seasons, 12),
    "demand": (lambda: list(intermittent(7))[6].train, 12),
    "fading": (lambda: list(intermittent(3))[2].train, 12),
}


def case(name, series, function, arguments, r, python, match_r=False, **options):
    """`r` and `python` say what to take from the fit. The "promoted" series has regressors."""
    values, period = SERIES[series]
    data = "y"
    if series == "promoted":
        data = (
            "y, xreg = x" if function == "es" else f"ts(cbind(y = c(y), x), frequency = {period})"
        )

    def answer(y):
        given, x = dict(arguments), regressors(len(y))
        if series == "promoted" and function == "es":
            given["xreg"] = x
        elif series == "promoted":
            y = {"y": y, **x}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pf.PyfableWarning)
            return python(getattr(classic, function)(classic.ts(y, frequency=period), **given))

    call = f"{function.replace('_', '.')}({data}{r_arguments(arguments)})"
    code = f"y <- ts(y, frequency = {period}); {R_REGRESSORS}; fit <- {call}; {r}"
    label = f"{name} {series} {function}({r_arguments(arguments)[2:]})"
    return Case(label, lambda: {"y": values()}, code, answer, PACKAGES, match_r=match_r, **options)


R_FIT = """list(model = fit$model, forecast = as.vector(fit$forecast), loss = fit$lossValue,
  first = fit$fitted[1:3], last = tail(as.vector(fit$residuals), 2), nParam = fit$nParam[1, ],
  loglik = as.vector(fit$logLik), sigma = sigma(fit), scale = unname(fit$scale),
  coef = as.list(c(coef(fit), n = 0)), criteria = c(AIC(fit), AICc(fit), BIC(fit), BICc(fit)),
  ICs = unname(sort(fit$ICs)))"""


def fit(series, function="adam", match_r=False, **arguments):
    def python(fit):
        return python_fit(fit) | {"nParam": fit.nParam.values[0]}

    arguments |= {"h": 6, "holdout": True}
    return case("fit", series, function, arguments, R_FIT, python, match_r)


def interval(series, function="adam", match_r=False, ahead=(), **arguments):
    ahead = {"h": 14, "interval": "approximate"} | dict(ahead)

    def python(fit):
        return vars(classic.forecast(fit, **ahead))

    r = f"forecast(fit{r_arguments(ahead)})[c('mean', 'lower', 'upper')]"
    name = f"forecast({r_arguments(ahead)[2:]})"
    return case(name, series, function, arguments, r, python, match_r)


def occurrence(series, match_r=False, **arguments):
    r = """list(model = fit$model, forecast = c(fit$forecast), fitted = c(fit$fitted),
      loglik = c(fit$logLik), criteria = c(AIC(fit), AICc(fit), BIC(fit)))"""

    if series == "fading" and arguments["occurrence"] == "auto":
        # Unsmoothed, three types are the same model here, and rounding picks R's name for it.
        r += "[-1]"

    def python(fit):
        return vars(fit) | {"loglik": fit.logLik, "criteria": [fit.aic, fit.aicc, fit.bic]}

    return case("occurrence", series, "oes", arguments | {"h": 14}, r, python, match_r)


def complex_fit(series, function="ces", match_r=False, tolerance=1e-6, **arguments):
    r = "list(model = fit$model, forecast = c(fit$forecast), lossValue = fit$lossValue)"
    return case(
        "fit", series, function, arguments | {"h": 9}, r, vars, match_r, tolerance=tolerance
    )


def by_nelder_mead(case):
    """With R's first search of CES made pyfable's."""
    ces = 'ces <- function(...) smooth::ces(..., algorithm0 = "NLOPT_LN_NELDERMEAD")'
    return replace(case, name=f"{case.name} by Nelder-Mead", r=f"{ces}; {case.r}")


def fixed_ces(seasonality, *b):
    """Held at the same parameters, CES agrees to the last digits. R cannot take `a` itself."""
    r = f"""fit <- ces(ts(y, frequency = 4), "{seasonality}", B = c{(1.2, 1.01, *b)}, maxeval = 1)
      ahead <- forecast(fit, h = 11, interval = "approximate")
      list(mean = c(ahead$mean), widths = c(ahead$upper - ahead$mean) / sigma(fit),
        fitted = c(fit$fitted), loglik = c(fit$logLik))"""

    def python(y):
        given = {"a": 1.2 + 1.01j, "b": complex(*b) if b else None}
        fit = classic.ces(classic.ts(y, frequency=4), seasonality, **given)
        ahead = classic.forecast(fit, h=11, interval="approximate")
        widths = (ahead.upper.values[:, 0] - ahead.mean.values) / fit.sigma
        return vars(ahead) | {"widths": widths, "loglik": fit.logLik}

    inputs, match_r = lambda: {"y": simulated(38, 4, 1)}, ("smooth.simple_ces_variance",)
    return Case(f"fixed ces {seasonality}", inputs, r, python, PACKAGES, match_r=match_r)


def decomposition(series, match_r=False, **arguments):
    r = """list(states = unname(fit$states), fitted = c(fit$fitted),
      start = unname(fit$initial$nonseasonal), seasons = unlist(fit$initial$seasonal),
      mean = c(forecast(fit, h = 7, interval = "none")$mean))"""
    if arguments.get("smoother") == "ma":
        r = r[: r.index(",\n      mean")] + ")"

    def python(fit):
        start, seasons = fit.initial.values()
        mean = classic.forecast(fit, h=7, interval="none").mean
        return vars(fit) | {"start": start, "seasons": np.concatenate(seasons), "mean": mean}

    match_r = match_r or ("smooth.decomposition_seasons",)
    return case("parts", series, "msdecompose", arguments, r, python, match_r)


def printout(series, function="adam", **arguments):
    r = "trimws(capture.output(print(fit)), 'right')[-1]"

    def lines(fit):
        return [line.rstrip() for line in repr(fit).splitlines()[1:]]

    return case("print", series, function, arguments, r, lines)


def keyed(family, distribution):
    def frame():
        parts = (
            pl.DataFrame({"k": key, "t": np.arange(n), "y": promoted(n, key), **regressors(n)})
            for key, n in enumerate((36, 47, 39))
        )
        return {"df": pl.concat(parts)}

    def python(df):
        is_past = pl.col("t") <= pl.col("t").max().over("k") - 6
        past, future = (pf.tsibble(df.filter(rows), "t", "k") for rows in (is_past, ~is_past))
        fit = past.model(getattr(pf, family)("y ~ price + promo", period=4))
        table = fit.forecast(new_data=future).hilo(95)
        return {"mean": table[".mean"], "upper": table["95%_upper"]}

    r = f"""ahead <- lapply(split(df[c("y", "price", "promo")], df$k), function(one) forecast(
          adam(one, lags = 4, h = 6, holdout = TRUE, distribution = "{distribution}"),
          h = 6, interval = "approximate"))
        lapply(c(mean = "mean", upper = "upper"), function(part) c(sapply(ahead, `[[`, part)))"""
    match_r = ("smooth.positive_intervals",)
    return Case(f"{family} with regressors", frame, r, python, PACKAGES, match_r=match_r)


POSITIVE = ("smooth.positive_intervals",)
GENERAL = ("smooth.general_occurrence",)
STUCK = "smooth.stuck_occurrence"
HELD = {"h": 14, "holdout": True}

CASES = [
    fit("promoted", "es", ("smooth.mna_updates",)),
    *(fit("promoted", "es", model=name) for name in ("ANN", "MNN", "AAdA", "MAM", "MMdM", "ANM")),
    *(fit("promoted", "es", True, model=name) for name in ("MNA", "MAA", "MAdA")),
    *(
        fit("promoted", "es", model="MNM", initial=how)
        for how in ("optimal", "two-stage", "complete")
    ),
    *(fit("promoted", "es", model="ANA", loss=loss) for loss in ("MSE", "MAE")),
    fit("promoted", "es", True, model="MNM", loss="TMSE"),
    fit("promoted", "es", model="ANA", bounds="admissible"),
    fit("promoted", match_r=("smooth.mna_updates",)),
    fit("sales"),
    fit("bj"),
    fit("signed"),
    *(
        fit("quarters", model=name, distribution=law)
        for law in DISTRIBUTIONS
        for name in ("AAA", "MAM")
    ),
    fit("quarters", model="MNM", distribution="dgnorm", shape=1.5),
    fit("quarters", model="MAM", loss="MAE"),
    *(fit("nested", model=name, lags=[4, 12]) for name in ("ANA", "ANM", "AAM", "AMM", "MAdM")),
    fit("nested", "es", lags=[4, 12]),
    fit("nested", model="MNM", lags=[3, 4, 12]),
    fit("nested", model="MNM", lags=[4, 12], initial="optimal"),
    fit("nested", model="ANA", lags=[4, 12], initial="two-stage"),
    fit("nested", match_r=True, model="ANA", lags=[4, 12], loss="TMSE"),
    fit("nested", match_r=True, model="MNA", lags=[4, 12]),
    *(fit("demand", match_r=GENERAL, model="MNN", occurrence=kind) for kind in OCCURRENCES),
    *(
        fit("demand", model="MNN", occurrence="odds-ratio", distribution=law)
        for law in DISTRIBUTIONS
    ),
    *(fit("demand", model=name, occurrence="direct") for name in ("ANN", "MNM", "MMN")),
    fit("fading", match_r=GENERAL, model="YYN", occurrence="auto"),
    *(occurrence("fading", (*GENERAL, STUCK), occurrence=kind) for kind in ("auto", *OCCURRENCES)),
    *(occurrence("demand", model=name, occurrence="odds-ratio") for name in ("ANA", "MMN", "ZXZ")),
    occurrence("demand", GENERAL, occurrence="auto"),
    occurrence("fading", occurrence="inverse-odds-ratio", initial="optimal"),
    *(
        interval("quarters", match_r=(*POSITIVE, "smooth.few_cycles"), model=name, distribution=law)
        for law in DISTRIBUTIONS
        for name in ("AAA", "MAM")
    ),
    # On "quarters" the shape passes 200, and here it is an ordinary one.
    *(fit("sales", model=name, distribution="dgnorm") for name in ("AAA", "MAM")),
    *(
        interval(
            "sales", match_r=(*POSITIVE, "smooth.few_cycles"), model=name, distribution="dgnorm"
        )
        for name in ("AAA", "MAM")
    ),
    interval("bj", model="MNN"),
    interval("promoted", "es", model="MAM", **HELD),
    interval("promoted", "es", ahead={"cumulative": True}, model="AAA", **HELD),
    interval("nested", model="ANA", lags=[4, 12]),
    interval("nested", match_r=POSITIVE, model="MNM", lags=[4, 12]),
    interval("demand", match_r=True, model="MNN", occurrence="odds-ratio"),
    interval("demand", match_r=True, model="ANN", occurrence="direct"),
    *(fixed_ces(*one) for one in (["none"], ["simple"], ["partial", 0.2], ["full", 1.1, 0.98])),
    *(
        complex_fit("quarters", tolerance=1e-2, seasonality=name)
        for name in ("none", "simple", "partial")
    ),
    replace(
        complex_fit("quarters", tolerance=1e-2, seasonality="full"),
        known_miss="R's BOBYQA leads to a better local optimum than Nelder-Mead does",
    ),
    by_nelder_mead(complex_fit("quarters", tolerance=1e-4, seasonality="full")),
    *(complex_fit(name, "auto_ces", tolerance=1e-2) for name in ("sales", "bj", "days")),
    *(
        decomposition("nested", lags=[4, 12], type=kind, smoother=smoother)
        for kind in ("additive", "multiplicative")
        for smoother in ("lowess", "ma", "global")
    ),
    decomposition("sales"),
    decomposition("signed", True, lags=4),
    printout("promoted", "es", model="MAM"),
    printout("quarters", model="MAdM", distribution="dgnorm"),
    printout("demand", model="MNN", occurrence="odds-ratio"),
    keyed("ES", "dnorm"),
    keyed("ADAM", "default"),
]
