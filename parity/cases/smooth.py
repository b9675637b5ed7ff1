"""`es`, `sma` and `ES` against the smooth package."""

import warnings

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import Case
from pyfable import classic
from pyfable.classic.containers import format_argument
from pyfable.models.es.pools import MODELS

PACKAGES = ("greybox", "smooth")


def simulated(n, period, seed):
    rng = np.random.default_rng(seed)
    level = 200 + np.cumsum(rng.normal(1, 3, n))
    season = 1 + 0.15 * np.cos(2 * np.pi * np.arange(n) / period + 1)
    return (level * season * rng.lognormal(0, 0.03, n)).round(2)


DATA = {
    "sales": (lambda: pf.datasets.workshop_sales()["value"], 12),
    "noise": (lambda: pf.datasets.workshop_medium_noise()["value"], 12),
    "bj": (lambda: pf.datasets.bj_sales()["Sales"][:60], 1),
    "quarters": (lambda: simulated(38, 4, 1), 4),
    "days": (lambda: simulated(45, 7, 2), 7),
    "signed": (lambda: simulated(40, 4, 3) - 220, 4),
    "zeros": (lambda: np.maximum(simulated(30, 1, 8) - 215, 0), 1),
    "sixteen": (lambda: simulated(16, 12, 4), 12),
    "seven": (lambda: simulated(7, 1, 5), 1),
    "five": (lambda: simulated(5, 4, 6), 4),
    "four": (lambda: simulated(4, 1, 7), 1),
}


def r_value(value):
    if isinstance(value, dict):
        return f"list({', '.join(f'{key} = {r_value(item)}' for key, item in value.items())})"
    return format_argument(value)


def r_arguments(arguments):
    return "".join(f", {name} = {r_value(value)}" for name, value in arguments.items())


def case(name, series, function, arguments, r, python, match_r=False, **options):
    """`r` and `python` say what to take from the fit."""
    values, period = DATA[series]

    def answer(y):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pf.PyfableWarning)
            y = classic.ts(y, frequency=period)
            return python(getattr(classic, function)(y, **arguments))

    label = f"{name} {series} {function}({r_arguments(arguments)[2:]})"
    code = f"y <- ts(y, frequency = {period}); fit <- {function}(y{r_arguments(arguments)}); {r}"
    return Case(label, lambda: {"y": values()}, code, answer, PACKAGES, match_r=match_r, **options)


R_FIT = """list(model = fit$model, forecast = as.vector(fit$forecast), loss = fit$lossValue,
  first = fit$fitted[1:3], last = tail(as.vector(residuals(fit)), 2), nParam = fit$nParam,
  loglik = fit$logLik, sigma = sigma(fit), scale = fit$scale, coef = as.list(c(coef(fit), n = 0)),
  criteria = c(AIC(fit), AICc(fit), BIC(fit), BICc(fit)), ICs = unname(sort(fit$ICs)))"""


def python_fit(fit):
    return {
        "model": fit.model,
        "forecast": fit.forecast,
        "loss": fit.lossValue,
        "first": fit.fitted[:3],
        "last": fit.residuals[-2:],
        "nParam": fit.nParam,
        "loglik": fit.logLik,
        "sigma": fit.sigma,
        "scale": fit.scale,
        "coef": {**classic.coef(fit), "n": 0},
        "criteria": [fit.aic, fit.aicc, fit.bic, fit.bicc],
        "ICs": np.sort(fit.ICs),
    }


def fit(series, match_r=False, h=6, **arguments):
    return case("fit", series, "es", {**arguments, "h": h}, R_FIT, python_fit, match_r)


def slips(model):
    return model == "MNA" or (model[1] == "M" and model[-1] == "A")


def combination(series, model):
    return case(
        "combination",
        series,
        "es",
        {"model": model, "h": 4},
        """ahead <- forecast(fit, h = 4, interval = "approximate")
        list(forecast = fit$forecast, weights = lapply(split(unname(fit$ICw), names(fit$ICw)), sum),
             fitted = fit$fitted[1:3], nparam = nparam(fit), sigma = sigma(fit),
             mean = ahead$mean, upper = ahead$upper)""",
        lambda fit: {
            **vars(classic.forecast(fit, h=4, interval="approximate")),
            "forecast": fit.forecast,
            "weights": fit.ICw,
            "fitted": fit.fitted[:3],
            "nparam": fit.nparam,
            "sigma": fit.sigma,
        },
        match_r=True,
    )


def interval(series, model, match_r=False, **arguments):
    def python(fit):
        classic.set_seed(1)
        return vars(classic.forecast(fit, **arguments))

    function, given = (
        ("sma", {"order": model}) if isinstance(model, int) else ("es", {"model": model})
    )
    parts = "c('mean', 'lower', 'upper', 'interval')"
    r = f"set.seed(1); forecast(fit{r_arguments(arguments)})[{parts}]"
    return case(
        f"forecast({r_arguments(arguments)[2:]})", series, function, given, r, python, match_r
    )


def printout(series, function, r, python, skip=0, match_r=False, **arguments):
    """The text, less its first `skip` lines, which hold the time taken."""
    code = f"text <- trimws(capture.output(print({r})), 'right'); text[seq_along(text) > {skip}]"

    def lines(fit):
        return [line.rstrip() for line in repr(python(fit)).splitlines()[skip:]]

    return case(f"print({r})", series, function, arguments, code, lines, match_r)


def states(series, match_r=False, **arguments):
    return case(
        "states",
        series,
        "es",
        arguments,
        """list(initial = fit$initial, states = head(fit$states, 15), start = tsp(fit$states)[1],
                transition = fit$transition, measurement = unname(fit$measurement[1, ]))""",
        lambda fit: {
            "initial": fit.initial,
            "states": fit.states[:15],
            "start": fit.states.first,
            "transition": fit.transition,
            "measurement": fit.measurement[0],
        },
        match_r,
    )


def accuracy(series, function="es", **arguments):
    arguments = {**arguments, "h": 12, "holdout": True}
    return case("accuracy", series, function, arguments, "as.list(fit$accuracy)", classic.accuracy)


def average(series, match_r=False, **arguments):
    return case(
        "fit",
        series,
        "sma",
        arguments,
        """list(model = fit$model, forecast = fit$forecast, fitted = head(fit$fitted, 20),
                aicc = AICc(fit), sigma = sigma(fit), ICs = unname(fit$ICs[!is.na(fit$ICs)]))""",
        lambda fit: {
            "model": fit.model,
            "forecast": fit.forecast,
            "fitted": fit.fitted[:20],
            "aicc": fit.aicc,
            "sigma": fit.sigma,
            "ICs": np.asarray(fit.ICs),
        },
        match_r,
    )


def keyed(**arguments):
    def frame():
        parts = (
            pl.DataFrame({"k": key, "t": np.arange(n), "y": simulated(n, 4, key)})
            for key, n in enumerate((20, 41, 33))
        )
        return {"df": pl.concat(parts)}

    def python(df):
        fit = pf.tsibble(df, "t", "k").model(pf.ES("y", period=4, **arguments))
        table = fit.forecast(h=6).hilo(95)
        return {"mean": table[".mean"], "upper": table["95%_upper"]}

    r = f"""fits <- lapply(split(df$y, df$k), es, lags = 4{r_arguments(arguments)})
        ahead <- lapply(fits, forecast, h = 6, interval = "approximate")
        lapply(c(mean = "mean", upper = "upper"), function(part) c(sapply(ahead, `[[`, part)))"""
    return Case(
        f"ES({r_arguments(arguments)[2:]})",
        frame,
        r,
        python,
        PACKAGES,
        match_r=("smooth.few_cycles",),
    )


SEASONS = [-30, 5, 35, -10]
MULTISTEP = ("MSEh", "TMSE", "GTMSE", "MSCE", "GPL")

CASES = [
    *(fit("quarters", slips(model), model=model) for model in MODELS),
    *(
        fit("quarters", slips(model), model=model, initial=initial)
        for model in ("ANN", "MAdN", "AMN", "AAA", "MNA", "MMdA", "ANM", "MAM", "MMM")
        for initial in ("optimal", "two-stage")
    ),
    *(fit(series) for series in ("sales", "bj", "days", "signed", "seven", "four")),
    fit("five", match_r=True),
    fit("zeros", True, model="ANN"),
    average("zeros", True, order=3),
    interval("zeros", 3, match_r=True, h=4, interval="prediction"),
    fit("noise", match_r=True),
    *(
        fit("quarters", True, model=model)
        for model in ("ZZZ", "XXX", "YYY", "FFF", "PPP", "SSS", "ZZN", "MZZ", "ZAdZ", "ZXA", "AFN")
    ),
    fit("signed", model="FFF"),
    fit("sales", model=["ANN", "AAN", "MAdM"]),
    *(fit("days", ic=ic) for ic in ("AIC", "BIC", "BICc")),
    fit("quarters", initial="optimal"),
    fit("quarters", initial="complete"),
    fit("sixteen", model="ZXN", initial="optimal"),
    fit("bj", lags=5, model="ANA"),
    fit("bj", model="AAA"),
    *(
        fit("quarters", model=m, loss=loss)
        for m in ("AAA", "MAM")
        for loss in ("MSE", "MAE", "HAM")
    ),
    *(fit("quarters", True, model=m, loss=loss) for m in ("AAA", "MAM") for loss in MULTISTEP),
    *(fit("sales", model=m, bounds=b) for m in ("AAdN", "MAM") for b in ("admissible", "none")),
    fit("noise", model="ANN", persistence=0.15),
    fit("noise", model="ANN", persistence=0.15, initial="optimal"),
    fit("bj", model="AAN", initial=200),
    fit("bj", model="AAN", persistence={"alpha": 0.3}),
    fit("bj", model="AAN", persistence=0.3),
    fit("bj", model="AAN", phi=0.9),
    fit("bj", model="AAdN", persistence=[0.5, 0.1], phi=0.9, initial=[200, 0.1]),
    fit("bj", persistence=0.3),
    fit("quarters", model="ANA", initialSeason=SEASONS),
    fit("quarters", model="AAA", initial={"level": 195, "seasonal": SEASONS}),
    fit("quarters", model="MAM", persistence=[0.3, 0.05, 0.2]),
    combination("quarters", "CCC"),
    combination("bj", "CCN"),
    combination("quarters", "CXX"),
    combination("sales", ["CCC", "AAA", "MAM", "MNM"]),
    states("quarters", model="MAdM"),
    states("quarters", model="MMM"),
    states("bj", model="AAdN", initial="optimal"),
    states("bj", match_r=True, model="AAN"),
    case(
        "reuse",
        "sales",
        "es",
        {"model": "MAdM"},
        f"fit <- es(head(y, 40), model = fit, h = 3); {R_FIT}",
        lambda fit: python_fit(classic.es(fit.data[:40], model=fit, h=3)),
    ),
    accuracy("noise", model="ANN"),
    accuracy("noise", model="ANN", initial=100.8),
    accuracy("noise", model="ANN", persistence=1),
    accuracy("signed"),
    accuracy("noise", "sma", order=3),
    case("in sample", "sales", "es", {"model": "AAA"}, "as.list(accuracy(fit))", classic.accuracy),
    case(
        "rmultistep",
        "quarters",
        "es",
        {"model": "MAdM"},
        "head(rmultistep(fit, 6), 5)",
        lambda fit: classic.rmultistep(fit, 6)[:5],
        match_r=True,
    ),
    interval(
        "sales", "AAA", ("smooth.few_cycles",), h=26, interval="prediction", level=[0.95, 0.8]
    ),
    interval("quarters", "ANA", h=9, interval="prediction", side="upper"),
    interval("quarters", "MAdM", h=4, interval="parametric", side="lower", level=90),
    interval("quarters", "MMN", h=9, interval="approximate"),
    interval("quarters", "AAdA", h=9, interval="prediction", cumulative=True),
    interval("quarters", "MNN", True, h=9, interval="prediction", cumulative=True),
    interval("quarters", "MAM", True, h=9, interval="prediction", nsim=2000),
    interval("quarters", "MMN", True, h=5, interval="prediction", nsim=200),
    interval("quarters", "AAA", True, h=5, interval="simulated", nsim=1000, cumulative=True),
    *(
        interval("quarters", model, True, h=h, interval=kind)
        for model, h in (("AAA", 6), ("MAN", 6), ("MAM", 1))
        for kind in ("semiparametric", "empirical")
    ),
    interval("sales", 5, h=14, interval="prediction"),
    interval("sales", 3, h=6, interval="prediction", cumulative=True),
    *(average("sales", order=order) for order in (1, 2, 7, 12)),
    *(average(series) for series in ("sales", "noise", "bj", "days", "signed")),
    average("noise", fast=False, ic="BIC"),
    printout("sales", "es", "fit", lambda fit: fit, 1, model="MAdM", h=6, holdout=True),
    printout("noise", "es", "fit", lambda fit: fit, 1, model="ANN", persistence=0.15),
    printout("bj", "es", "fit", lambda fit: fit, 1, model="AAN", loss="MAE"),
    printout("bj", "es", "fit", lambda fit: fit, 1, model="CCN", h=5, holdout=True),
    printout("sales", "sma", "fit", lambda fit: fit, 1, order=3, h=6, holdout=True),
    printout("sales", "sma", "summary(fit)", classic.summary, order=3),
    printout("quarters", "es", "summary(fit)", classic.summary, 3, True, model="ANA"),
    printout("bj", "es", "summary(fit)", classic.summary, 3, True, model="AAN", initial="optimal"),
    printout(
        "sales", "es", "forecast(fit, 14)", lambda fit: classic.forecast(fit, 14), model="AAA"
    ),
    printout(
        "quarters",
        "es",
        "forecast(fit, 3, interval = 'prediction', level = c(0.8, 0.95))",
        lambda fit: classic.forecast(fit, 3, interval="prediction", level=[0.8, 0.95]),
        model="AAN",
    ),
    keyed(),
    keyed(model="MAdM", initial="optimal"),
]
