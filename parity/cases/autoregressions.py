"""Linear, neural and fractional autoregressions, and GARCH, in both faces."""

from dataclasses import replace

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import Case, reproducing
from parity.cases.methods import tidy_case
from parity.classic_series import about, air, forecasted, made, printed, timed
from parity.tidy_data import R_TSIBBLE, holidays, inputs_of, passengers, tsibble_of
from pyfable import classic as c

EXACT, OPTIMISED = 1e-8, 1e-3
# Training amplifies rounding, so networks are compared early in it, or loosely.
TRAINED = 1e-2


def lynx():
    return c.data("lynx")


def nile():
    return c.data("Nile")


def usage():
    return c.data("WWWusage")


def dax():
    return 100 * c.diff(np.log(c.data("EuStockMarkets")["DAX"]))


def fields(series, name, r, python, names, **options):
    """A case about a result's fields, under R's names."""

    def answer(y):
        fit = python(y)
        return {name: fit[name] for name in names.split()}

    listed = ", ".join(f"{name} = unname(c(fit${name}))" for name in names.split())
    return about(series, name, f"fit <- {{{r}}}; list({listed})", answer, **options)


def seeded(function):
    def call(y):
        c.set_seed(7)
        return function(y)

    return call


# ar

AR_FIELDS = "order ar var.pred x.mean aic"


def ar_case(name, series, arguments, names="partialacf asy.var.coef", **keywords):
    ours, names = lambda y: c.ar(y, **keywords), f"{AR_FIELDS} {names}"
    return fields(series, f"ar {name}", f"ar(y{arguments})", ours, names, tolerance=EXACT)


AR = [
    ar_case("by Yule-Walker", lynx, ""),
    ar_case("of a given order", air, ", aic = FALSE, order.max = 3", aic=False, order_max=3),
    ar_case("about zero", nile, ", demean = FALSE", demean=False),
    ar_case(
        "past nulls", made(80, missing=(9, 40)), ", na.action = na.pass", "n.obs", na_action="pass"
    ),
    ar_case("by Burg", lynx, ", method = 'burg'", method="burg"),
    ar_case(
        "by Burg's errors", nile, ", method = 'burg', var.method = 2", method="b", var_method=2
    ),
    ar_case("by least squares", lynx, ", method = 'ols'", "x.intercept", method="ols"),
    fields(
        lynx,
        "ar by likelihood",
        "ar(log(y), FALSE, 2, 'mle')",
        lambda y: c.ar(np.log(y), False, 2, "mle"),
        "ar var.pred x.mean",
        tolerance=OPTIMISED,
    ),
    printed(lynx, "ar", "ar(y)", lambda y: c.ar(y)),
    printed(nile, "ar by least squares", 'ar(y, method = "ols")', lambda y: c.ar(y, method="ols")),
    forecasted(
        lynx,
        "ar forecasts on a Box-Cox scale",
        "y <- log(y); fit <- ar(y); fit$x <- y; forecast(fit, lambda = 0, biasadj = TRUE)",
        lambda y: c.forecast(c.ar(np.log(y)), lambda_=0, biasadj=True),
    ),
    timed(
        lynx,
        "ar predicts from other data",
        "predict(ar(y), window(y, end = 1900), n.ahead = 4)$pred",
        lambda y: c.predict(c.ar(y), c.window(y, end=1900), n_ahead=4).pred,
    ),
    timed(
        lynx,
        "ar simulates",
        "fit <- ar(y); fit$x <- y; simulate(fit, 6, seed = 2)",
        lambda y: c.simulate(c.ar(y), 6, seed=2),
    ),
]

# AR and VAR

LINEAR = "mean variance fitted term estimate label"


def tidy_ar(formula, inputs=holidays, parts=LINEAR, **keywords):
    written = "".join(f", {name} = {value!r}" for name, value in keywords.items())
    model = lambda: pf.AR(formula, **keywords)  # noqa: E731
    name = f"AR({formula}{written})"
    return tidy_case(name, inputs, name, model, parts, tolerance=EXACT)


def far_from_zero():
    return inputs_of(pf.datasets.bj_sales().with_columns(pl.col("Sales") + 1e4), "Sales")


def us_change():
    frame = pf.datasets.us_change().to_polars()
    return {
        "frame": frame.select(t="Quarter", a="Consumption", b="Income", x="Savings"),
        "unit": "quarter",
    }


def var_case(formula, ic="aicc", inputs=us_change, **options):
    def python(frame, unit):
        data = tsibble_of(frame, unit)
        fit = data.head(len(data) - 4).model(pf.VAR(formula, ic=ic))
        fc, estimates = fit.forecast(new_data=data.tail(4)), fit.tidy()
        return {
            "label": fit.to_polars()[0, -1],
            "mean": fc[".mean"],
            "variance": fc.distribution.variance(),
            "criteria": fit.glance().select("log_lik", "AIC", "AICc", "BIC").row(0),
            **{name: estimates[name] for name in ("estimate", "std.error", "p.value")},
        }

    code = f"""{R_TSIBBLE}
    fit <- model(head(data, -4), m = VAR({formula}, ic = '{ic}'))
    fc <- forecast(fit, tail(data, 4))$.distribution
    c(list(label = model_sum(fit$m[[1]]), mean = c(mean(fc)),
      variance = c(distributional::variance(fc)),
      criteria = unname(unlist(glance(fit)[c('log_lik', 'AIC', 'AICc', 'BIC')]))),
      lapply(tidy(fit)[c('estimate', 'std.error', 'p.value')], unname))"""
    return Case(f"VAR({formula}) by {ic}", inputs, code, python, tolerance=EXACT, **options)


def impulse_case(orthogonal):
    def python(frame, unit):
        fit = tsibble_of(frame, unit).model(pf.VAR("vars(a, b) ~ AR(3)"))
        return fit.IRF(h=6, impulse="a", orthogonal=orthogonal)[".value"]

    code = f"""{R_TSIBBLE} fit <- model(data, VAR(vars(a, b) ~ AR(3)))
    out <- IRF(fit, h = 6, impulse = 'a', orthogonal = {str(orthogonal).upper()});
    c(out$a, out$b)"""
    return Case(f"IRF, orthogonal {orthogonal}", us_change, code, python, tolerance=EXACT)


def short_us_change():
    return us_change() | {"frame": us_change()["frame"].head(30)}


TIDY_LINEAR = [
    tidy_ar("y", parts=f"{LINEAR} report"),
    tidy_ar("log(y)", passengers, "mean upper fitted label", ic="bic"),
    tidy_ar("y ~ 0 + order(1:3)"),
    tidy_ar("y ~ order(3, fixed = list(ar2 = 0.25))"),
    tidy_ar("y ~ trend() + season() + order(0:2)", parts="mean variance estimate label"),
    reproducing("autoregression.conditioning", tidy_ar("y ~ order(0:4)", far_from_zero)),
    var_case("vars(a, b)"),
    var_case("vars(a, b)", "bic"),
    var_case("vars(a, b, x) ~ 0 + AR(2)"),
    var_case("vars(a, b) ~ x + trend() + season()", "aic"),
    replace(
        var_case("vars(b, a)", inputs=short_us_change),
        match_r=("autoregression.short_series", "autoregression.few_rows"),
    ),
    impulse_case(False),
    impulse_case(True),
]

# nnetar, NNETAR and CVar

R_X = "X <- cbind(a = sin(1:200 / 3), b = (1:200 * 37) %% 11); "
T = np.arange(1, 201)
X = np.column_stack([np.sin(T / 3), T * 37 % 11])


def network(series, name, r, python, parts=("mean", "fitted"), **options):
    return forecasted(
        series, f"nnetar {name}", f"set.seed(7); {r}", seeded(python), parts, **options
    )


def tidy_network(formula, inputs, **options):
    r = f"{{set.seed(3); NNETAR({formula}, maxit = 15)}}"
    model = lambda: pf.NNETAR(formula, maxit=15, seed=3)  # noqa: E731
    case = tidy_case(f"NNETAR({formula})", inputs, r, model, "fitted label report", 1, **options)
    return Case(case.name, inputs, case.r.replace("h = 1)", "h = 1, times = 1)"), case.python)


def learned(series, name, r, ahead="", future=None, **options):
    """`modelAR` by least squares."""
    code = f"""ls <- function(x, y) lm.fit(cbind(1, x), y)
    guess <- function(fit, x) if (missing(x)) fit$fitted.values else sum(coef(fit) * c(1, x))
    set.seed(7); forecast(modelAR(y, FUN = ls, predict.FUN = guess, {r}),
      npaths = 30, PI = TRUE{ahead})"""

    def ls(x, y):
        return np.linalg.lstsq(np.insert(x, 0, 1, axis=1), y)[0]

    def python(y):
        fit = c.modelAR(y, FUN=ls, predict_FUN=lambda b, x: b[0] + x @ b[1:], **options)
        return c.forecast(fit, npaths=30, PI=True, **future or {})

    return forecasted(series, f"modelAR {name}", code, seeded(python), match_r=NARROW)


BANDS = ("mean", "lower", "upper")
NARROW = ("autoregression.network_intervals",)
NETWORKS = [
    network(
        lynx,
        "by default",
        "forecast(nnetar(y))",
        lambda y: c.forecast(c.nnetar(y)),
        tolerance=TRAINED,
    ),
    network(
        air,
        "with seasons, decay and skips",
        "forecast(nnetar(y, P = 2, decay = 0.5, skip = TRUE, maxit = 20))",
        lambda y: c.forecast(c.nnetar(y, P=2, decay=0.5, skip=True, maxit=20)),
    ),
    network(
        usage,
        "with regressors and intervals",
        f"{R_X} forecast(nnetar(y, xreg = X[1:100, ], maxit = 15), "
        "xreg = X[101:104, ], PI = TRUE, npaths = 30)",
        lambda y: c.forecast(
            c.nnetar(y, xreg=X[:100], maxit=15), xreg=X[100:104], PI=True, npaths=30
        ),
        BANDS,
        match_r=NARROW,
    ),
    network(
        lynx,
        "transformed and bootstrapped",
        "forecast(nnetar(y, lambda = 0.3, maxit = 15), 3, TRUE, bootstrap = TRUE, npaths = 30)",
        lambda y: c.forecast(
            c.nnetar(y, lambda_=0.3, maxit=15), 3, True, bootstrap=True, npaths=30
        ),
        BANDS,
        match_r=NARROW,
    ),
    network(
        made(60, 4, missing=(20,)),
        "on a subset with a null",
        "forecast(nnetar(y, subset = 8:50, maxit = 15))",
        lambda y: c.forecast(c.nnetar(y, subset=range(7, 50), maxit=15)),
    ),
    network(
        lynx,
        "applied to other data",
        "forecast(nnetar(rev(y), model = nnetar(y, maxit = 15)))",
        lambda y: c.forecast(c.nnetar(y.values[::-1], model=c.nnetar(y, maxit=15))),
    ),
    timed(
        usage,
        "nnetar fitted two steps ahead",
        "set.seed(7); window(fitted(nnetar(y, maxit = 15), h = 2), 6)",
        seeded(lambda y: c.fitted(c.nnetar(y, maxit=15), h=2)[5:]),
    ),
    printed(
        lynx,
        "nnetar",
        "set.seed(7); nnetar(y, decay = 0.1, maxit = 15)",
        seeded(lambda y: c.nnetar(y, decay=0.1, maxit=15)),
    ),
    about(
        lynx,
        "CVar",
        "set.seed(7); cv <- CVar(y, 4, maxit = 15); c(t(cv$CVsummary), cv$LBpvalue)",
        seeded(lambda y: np.append((cv := c.CVar(y, 4, maxit=15)).CVsummary, cv.LBpvalue)),
    ),
    learned(air, "with seasons", "P = 2, lambda = 0", P=2, lambda_=0),
    learned(
        lynx,
        "bootstrapped",
        "p = 3, subset = 8:90",
        ", bootstrap = TRUE",
        {"bootstrap": True},
        p=3,
        subset=range(7, 90),
    ),
    learned(usage, "scaled", "p = 2, scale.inputs = TRUE", p=2, scale_inputs=True),
    tidy_network("y", passengers),
    tidy_network("y ~ AR(2, 2) + trend()", holidays),
]

# arfima and ARFIMA


def flows():
    return inputs_of(nile().to_tsibble())


def tidy_arfima(formula, inputs):
    parts, r = "mean variance fitted innovations term estimate label", f"ARFIMA({formula})"
    case = tidy_case(r, inputs, r, lambda: pf.ARFIMA(formula), parts, tolerance=OPTIMISED)
    return reproducing("autoregression.fractional_history", case)


FRACTIONAL = [
    *(
        fields(
            series,
            f"arfima {name}",
            f"arfima(y, estim = '{estim}')",
            lambda y, estim=estim: c.arfima(y, estim=estim),
            "d ar ma log.likelihood sigma",
            tolerance=OPTIMISED,
        )
        for name, series, estim in (("of lynx", lynx, "mle"), ("by least squares", usage, "ls"))
    ),
    forecasted(nile, "arfima forecasts", "forecast(arfima(y))", lambda y: c.forecast(c.arfima(y))),
    forecasted(
        usage,
        "arfima transformed",
        "forecast(arfima(y, c(0.1, 0.4), lambda = 0.5, biasadj = TRUE, max.q = 1))",
        lambda y: c.forecast(c.arfima(y, (0.1, 0.4), lambda_=0.5, biasadj=True, max_q=1)),
        BANDS,
        tolerance=OPTIMISED,
    ),
    forecasted(
        lynx,
        "arfima applied to other data",
        "forecast(arfima(y / 2 + 1:114, model = arfima(y)))",
        lambda y: c.forecast(c.arfima(y / 2 + T[:114], model=c.arfima(y))),
        tolerance=OPTIMISED,
    ),
    timed(
        nile,
        "arfima simulates",
        "simulate(arfima(y), 5, seed = 1)",
        lambda y: c.simulate(c.arfima(y), 5, seed=1),
    ),
    tidy_arfima("y", flows),
    tidy_arfima("y ~ pdq(2, 0.3, 1)", holidays),
]

# garch


def garch_case(name, series, order=(1, 1), arguments="", **keywords):
    def python(y):
        fit = c.garch(y, order, **keywords)
        return {
            "coef": fit.coef,
            "loglik": c.logLik(fit),
            "errors": np.sqrt(c.vcov(fit).values.diagonal()),
            "residuals": fit.residuals[:6],
            "next": c.predict(fit, genuine=True).values[-2:, 0],
        }

    code = f"""fit <- tseries::garch(y, c{order}, trace = FALSE{arguments})
    list(coef = unname(coef(fit)), loglik = c(logLik(fit)), errors = unname(sqrt(diag(vcov(fit)))),
      residuals = residuals(fit)[1:6], `next` = c(tail(predict(fit, y, genuine = TRUE)[, 1], 2)))"""
    return about(series, f"garch {name}", code, python, tolerance=OPTIMISED)


GARCH = [
    garch_case("of the DAX", dax),
    garch_case("in fractions", lambda: dax() / 100),
    garch_case("as ARCH(2)", dax, (0, 2)),
    garch_case("of order (2, 1)", dax, (2, 1)),
    garch_case(
        "from a start",
        dax,
        (1, 1),
        ", start = c(0.1, 0.1, 0.7), maxiter = 5",
        start=(0.1, 0.1, 0.7),
        maxiter=5,
    ),
    garch_case("of a short series", lambda: c.diff(nile())),
    printed(
        dax, "garch", "library(tseries); garch(y, trace = FALSE)", lambda y: c.garch(y, trace=False)
    ),
]

CASES = [*AR, *TIDY_LINEAR, *NETWORKS, *FRACTIONAL, *GARCH]
