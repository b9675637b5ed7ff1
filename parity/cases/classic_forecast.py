"""The classic face against R's forecast package."""

import numpy as np

import pyfable as pf
from parity.case import reproducing
from parity.classic_series import about, air, forecasted, made, printed, sales, timed
from pyfable import classic as c
from pyfable.classic.calls import format_call

quarterly = made(34, 4, (2001, 3), seed=4)
monthly = made(50, 12, (1998, 5), seed=5)
yearly = made(22, 1, 1990, seed=6, slope=3)
signed = made(30, 4, 2001, seed=7, level=-5)
weekly = made(120, 52, 2015, seed=8, slope=0.1)
INTERVALS = ("mean", "lower", "upper")


def a10():
    return c.as_ts(pf.datasets.a10())


def in_r(function, **options):
    """The R call of a function on `y`, with the Python call's arguments."""
    return format_call(function, options).replace("(", "(y, " if options else "(y", 1)


def describe(fit):
    measures = ("sigma2", "loglik", "aic", "aicc", "bic", "mse", "amse")
    fc = c.forecast(fit, h=2 * fit.m + 1, PI=False)
    return {name: getattr(fit, name) for name in ("method", "par", *measures)} | {
        "names": list(fit.par),
        "states": fit.states.values[[0, 2, -1]],
        "fitted": fit.fitted[-3:],
        "residuals": fit.residuals[-3:],
        "mean": fc.mean,
    }


DESCRIBE = """
Filter(Negate(is.null), c(
  fit[intersect(c("method", "sigma2", "loglik", "aic", "aicc", "bic", "mse", "amse"), names(fit))],
  list(par = unname(fit$par), names = names(fit$par),
       states = c(t(fit$states[c(1, 3, nrow(fit$states)), ])),
       fitted = tail(c(fit$fitted), 3), residuals = tail(c(fit$residuals), 3),
       mean = c(forecast(fit, h = 2 * fit$m + 1, PI = FALSE)$mean))))
"""


def fits(series, name, match_r=False, **options):
    r = f"fit <- {in_r('ets', **options)}; {DESCRIBE}"
    return about(series, f"ets {name}", r, lambda y: describe(c.ets(y, **options)), match_r=match_r)


def refits(series, name, first, arguments, **options):
    def python(y):
        return describe(c.ets(y[first:], model=c.ets(y[:first], "AAA", True), **options))

    r = f"""old <- ets(head(y, {first}), "AAA", TRUE)
    fit <- ets(tail(y, -{first}), model = old{arguments}); {DESCRIBE}"""
    return about(series, f"ets {name}", r, python, match_r=True)


def forecasts(
    series, function, match_r=False, parts=(*INTERVALS, "fitted", "residuals"), **options
):
    def python(y):
        c.set_seed(3)
        return getattr(c, function)(y, **options)

    call = in_r(function, **options)
    name = f"{call} of {len(series())}"
    return forecasted(series, name, f"set.seed(3); {call}", python, parts, match_r=match_r)


def forecasts_ets(series, model, damped=False, match_r=False, **options):
    def python(y):
        c.set_seed(3)
        return c.forecast(c.ets(y, model, damped, restrict=False), **options)

    call = in_r("forecast", **options)
    r = f"y <- {in_r('ets', model=model, damped=damped, restrict=False)}; set.seed(3); {call}"
    return forecasted(series, f"{model} {call}", r, python, INTERVALS, match_r=match_r)


def simulates(model, lambda_=None, **options):
    call = in_r("simulate", **options)
    r = f"y <- {in_r('ets', model=model, lambda_=lambda_)}; {call}"
    name = f"{model} {call}"
    return timed(
        quarterly, name, r, lambda y: c.simulate(c.ets(y, model, lambda_=lambda_), **options)
    )


def scores(series, name, arguments, python):
    r = f"train <- head(y, -8); test <- tail(y, 8); fc <- snaive(train, 10); accuracy({arguments})"
    return printed(series, f"accuracy {name}", r, lambda y: python(c.snaive(y[:-8], 10), y[-8:]))


CASES = [
    fits(air, "automatic", match_r=True),
    fits(quarterly, "automatic, quarterly"),
    fits(yearly, "automatic, yearly"),
    fits(signed, "on signed data"),
    fits(made(30, 12, seed=9), "on under three cycles", model="AAA"),
    fits(quarterly, "damped", True, model="AAA", damped=True),
    fits(a10, "with a multiplicative trend", model="MMM", damped=False),
    fits(yearly, "allowing a multiplicative trend", allow_multiplicative_trend=True),
    fits(quarterly, "unrestricted", model="AZM", restrict=False),
    fits(air, "additive only", additive_only=True),
    fits(a10, "transformed", lambda_=0.131),
    fits(quarterly, "transformed automatically", lambda_="auto", biasadj=True),
    fits(quarterly, "with alpha fixed", model="AAA", alpha=0.3),
    fits(quarterly, "with beta and phi fixed", True, model="AAN", damped=True, beta=0.2, phi=0.9),
    fits(quarterly, "with gamma fixed", model="MNM", gamma=0.4),
    fits(quarterly, "within limits", lower=[0.2, 0.05, 0.1, 0.85], upper=[0.6, 0.3, 0.3, 0.9]),
    fits(quarterly, "by BIC", ic="bic"),
    fits(yearly, "by AIC", ic="aic"),
    *(fits(quarterly, f"minimising {name}", opt_crit=name) for name in ("mse", "sigma", "mae")),
    fits(yearly, "minimising amse", True, opt_crit="amse", nmse=5, damped=True),
    *(fits(quarterly, f"with {name} bounds", bounds=name) for name in ("usual", "admissible")),
    fits(weekly, "above frequency 24"),
    fits(made(40, 4.5), "at a fractional frequency", model="ZZN"),
    fits(made(10, 12), "on under a cycle"),
    fits(lambda: c.ts([7] * 12), "on a constant"),
    *(fits(made(n, seed=n, slope=4), f"on {n} points") for n in range(2, 8)),
    fits(made(8, slope=4), "on 8 points with a trend", model="AAN"),
    fits(made(6), "on 6 points, level only", model="ANN", alpha=0.4),
    fits(made(7), "on 7 points, exponential", model="MMN"),
    fits(made(11, 4), "on 11 quarters", model="AAA"),
    fits(made(11, 4), "on 11 quarters, multiplicative", True, model="MAM"),
    fits(made(9, 4), "on 9 quarters, swapping the trend in", True, model="ANA"),
    fits(made(12, 12), "on 12 months, dropping the season", True, model="AAA"),
    refits(quarterly, "refitted", 17, ""),
    refits(
        quarterly,
        "applied as it stands",
        20,
        ", use.initial.values = TRUE",
        use_initial_values=True,
    ),
    refits(quarterly, "refitted on few points", 24, ""),
    printed(air, "ets", "ets(y)", lambda y: c.ets(y)),
    printed(
        quarterly,
        "quarterly ets",
        "ets(y, 'ANA', alpha = 0.15)",
        lambda y: c.ets(y, "ANA", alpha=0.15),
    ),
    printed(
        yearly,
        "a long call",
        "ets(y, 'AAN', TRUE, additive.only = TRUE, lambda = 0.5, opt.crit = 'mse', ic = 'bic')",
        lambda y: c.ets(y, "AAN", True, additive_only=True, lambda_=0.5, opt_crit="mse", ic="bic"),
    ),
    printed(made(5), "a short ets", "ets(y)", lambda y: c.ets(y)),
    printed(yearly, "coef", "coef(ets(y, 'AAN'))", lambda y: c.coef(c.ets(y, "AAN"))),
    printed(yearly, "an ets summary", "summary(ets(y))", lambda y: c.summary(c.ets(y))),
    printed(yearly, "a ses summary", "summary(ses(y, h = 3))", lambda y: c.summary(c.ses(y, h=3))),
    printed(
        monthly,
        "a naive summary",
        "summary(naive(y, 3))",
        lambda y: c.summary(c.naive(y, 3)),
    ),
    printed(monthly, "a drift", "rwf(y, 3, TRUE)$model", lambda y: c.rwf(y, 3, True).model),
    printed(quarterly, "a quarterly forecast", "snaive(y)", c.snaive),
    printed(made(30, 7), "a daily forecast", "naive(y, 9, 0.9)", lambda y: c.naive(y, 9, 0.9)),
    printed(made(30, 2), "a half-yearly forecast", "naive(y, 3)", lambda y: c.naive(y, 3)),
    printed(yearly, "a fan", "naive(y, 2, fan = TRUE)", lambda y: c.naive(y, 2, fan=True)),
    printed(monthly, "bounds", "naive(y, 3)$upper", lambda y: c.naive(y, 3).upper),
    forecasts_ets(quarterly, "AAA", True),
    forecasts_ets(quarterly, "MAA", level=[50, 99]),
    forecasts_ets(quarterly, "MAM", h=9),
    forecasts_ets(quarterly, "MAM", True, match_r=True, h=10),
    forecasts_ets(quarterly, "ANA", match_r=True, h=9),
    forecasts_ets(yearly, "MNN", h=2, fan=True),
    forecasts_ets(quarterly, "MMM", True, match_r=True, h=6, npaths=200),
    forecasts_ets(quarterly, "AAM", h=6, npaths=200),
    forecasts_ets(quarterly, "MAM", h=6, npaths=200, simulate=True),
    forecasts_ets(quarterly, "AAA", h=6, npaths=200, bootstrap=True),
    simulates("MAM", nsim=9, seed=1),
    simulates("AAA", seed=2, future=False),
    simulates("AAN", 0, nsim=5, seed=3, bootstrap=True),
    simulates("ANA", innov=[1, -2, 0.5, 3, 0]),
    timed(
        yearly,
        "simulated drift",
        "simulate(rwf(y, drift = TRUE)$model, 6, 4)",
        lambda y: c.simulate(c.rwf(y, drift=True).model, 6, 4),
    ),
    about(
        quarterly,
        "fitted three steps ahead",
        "fitted(ets(y, 'MAM', TRUE), h = 3)",
        lambda y: c.fitted(c.ets(y, "MAM", True), h=3),
        match_r=True,
    ),
    timed(
        quarterly,
        "response residuals",
        "residuals(ets(y, 'MAM'), 'response')",
        lambda y: c.residuals(c.ets(y, "MAM"), "response"),
    ),
    forecasts(yearly, "ses"),
    forecasts(yearly, "ses", h=3, initial="simple"),
    forecasts(yearly, "ses", h=3, alpha=0.2, lambda_=0, biasadj=True),
    forecasts(sales, "holt", h=5),
    forecasts(yearly, "holt", h=5, damped=True, phi=0.9),
    forecasts(yearly, "holt", True, h=5, exponential=True, damped=True, npaths=100),
    forecasts(yearly, "holt", True, h=5, initial="simple"),
    forecasts(yearly, "holt", True, h=5, initial="simple", alpha=0.8, beta=0.2, phi=0.9),
    forecasts(
        yearly, "holt", parts=("mean", "fitted"), h=5, initial="simple", exponential=True, PI=False
    ),
    forecasts(quarterly, "hw"),
    forecasts(air, "hw", h=14, seasonal="multiplicative"),
    forecasts(quarterly, "hw", True, seasonal="m", damped=True),
    forecasts(air, "hw", h=5, seasonal="m", exponential=True, npaths=100),
    forecasts(monthly, "hw", True, h=14, initial="simple"),
    forecasts(quarterly, "hw", True, initial="simple", seasonal="m"),
    forecasts(yearly, "meanf", h=2),
    forecasts(yearly, "meanf", h=2, lambda_=0.3, biasadj=True),
    forecasts(yearly, "meanf", h=2, bootstrap=True, npaths=200),
    forecasts(monthly, "naive", h=4),
    forecasts(monthly, "naive", h=4, bootstrap=True, npaths=200),
    forecasts(monthly, "naive", h=4, simulate=True, npaths=200),
    forecasts(quarterly, "snaive"),
    forecasts(quarterly, "snaive", h=5, lambda_="auto"),
    forecasts(yearly, "rwf", h=4, drift=True),
    forecasts(yearly, "rwf", h=4, drift=True, simulate=True, npaths=200),
    forecasts(quarterly, "rwf", h=6, drift=True, lag=4),
    forecasts(yearly, "rwf", parts=INTERVALS, h=4, drift=True, lambda_=0, biasadj=True),
    forecasts(quarterly, "forecast"),
    forecasts(made(20, slope=0), "forecast", True, h=3, phi=0.9, beta=0.2),
    forecasts(made(3), "forecast", h=2),
    reproducing("decomposition.few_cycles", forecasts(weekly, "forecast", h=3)),
    forecasts(made(40, 24), "forecast", h=3),
    reproducing(
        "decomposition.few_cycles", forecasts(monthly, "stlf", h=14, lambda_=0, biasadj=True)
    ),
    reproducing(
        "decomposition.few_cycles",
        forecasts(monthly, "stlf", h=3, method="rwdrift", s_window=7, robust=True),
    ),
    forecasted(
        quarterly,
        "forecast of stl",
        "forecast(stl(y, 'periodic'), h = 5)",
        lambda y: c.forecast(c.stl(y, "periodic"), h=5),
    ),
    timed(monthly, "ma", "ma(y, 12)", lambda y: c.ma(y, 12)),
    timed(yearly, "ma of odd order", "ma(y, 3, FALSE)", lambda y: c.ma(y, 3, False)),
    timed(yearly, "ma off centre", "ma(y, 4, FALSE)", lambda y: c.ma(y, 4, False)),
    timed(signed, "BoxCox", "BoxCox(y, 0.3)", lambda y: c.BoxCox(y, 0.3)),
    timed(quarterly, "BoxCox, automatic", "BoxCox(y, 'auto')", lambda y: c.BoxCox(y, "auto")),
    timed(signed, "InvBoxCox", "InvBoxCox(y, 0.7)", lambda y: c.InvBoxCox(y, 0.7)),
    timed(
        yearly,
        "InvBoxCox, adjusted",
        "InvBoxCox(y / 99, -0.2, TRUE, 0.3)",
        lambda y: c.InvBoxCox(y / 99, -0.2, True, 0.3),
    ),
    about(a10, "BoxCox_lambda", "BoxCox.lambda(y)", c.BoxCox_lambda),
    about(
        signed,
        "BoxCox_lambda within limits",
        "BoxCox.lambda(y + 30, lower = 0.5, upper = 1.5)",
        lambda y: c.BoxCox_lambda(y + 30, lower=0.5, upper=1.5),
    ),
    about(
        air,
        "BoxCox_lambda by likelihood",
        "sapply(list(y, ts(y), c(y), replace(y, 9, NA)), BoxCox.lambda, 'loglik')",
        lambda y: [
            c.BoxCox_lambda(x, "loglik")
            for x in (y, c.ts(y), y.values, y + np.where(np.arange(144) == 8, np.nan, 0))
        ],
    ),
    scores(quarterly, "in training", "fc", lambda fc, test: c.accuracy(fc)),
    scores(quarterly, "on a series", "fc, test", c.accuracy),
    scores(
        quarterly, "on plain values", "fc, c(test)", lambda fc, test: c.accuracy(fc, test.values)
    ),
    scores(
        monthly, "on later times", "fc, tail(test, 5)", lambda fc, test: c.accuracy(fc, test[3:])
    ),
    scores(
        quarterly,
        "at some steps",
        "fc, test, test = c(1, 4:6)",
        lambda fc, test: c.accuracy(fc, test, [0, 3, 4, 5]),
    ),
    scores(
        quarterly,
        "with both differences",
        "fc, test, d = 1, D = 1",
        lambda fc, test: c.accuracy(fc, test, d=1, D=1),
    ),
    scores(
        yearly, "of plain forecasts", "fc$mean, test", lambda fc, test: c.accuracy(fc.mean, test)
    ),
    timed(
        yearly,
        "tsCV",
        "tsCV(y, rwf, drift = TRUE, initial = 2)",
        lambda y: c.tsCV(y, c.rwf, drift=True, initial=2),
    ),
    timed(
        quarterly,
        "tsCV in a window",
        "tsCV(y, snaive, 3, window = 9)",
        lambda y: c.tsCV(y, c.snaive, 3, window=9),
    ),
    timed(
        yearly,
        "tsCV of ets",
        "tsCV(y, function(x, h) forecast(ets(x), h = h), h = 2)",
        lambda y: c.tsCV(y, lambda x, h: c.forecast(c.ets(x), h=h), h=2),
    ),
]
