"""The classic face against R's stats package."""

import numpy as np

from parity.classic_series import about, air, forecasted, made, printed, sales, timed
from pyfable import classic as c

quarterly = made(26, 4, (2001, 3))
monthly = made(41, 12, (1998, 5), seed=2)
daily = made(30, 7, (2, 3), seed=3)
gappy = made(30, 4, 2001, missing=[5, 20])

FEW_CYCLES = ("forecast.few_cycles",)


def seeded(seed, draw):
    c.set_seed(seed)
    return draw()


def holt_winters(series, name, arguments, match_r=False, **options):
    def answer(y):
        fit = c.HoltWinters(y, **options)
        return {
            "par": [fit.alpha, fit.beta, fit.gamma],
            "SSE": fit.SSE,
            "coef": c.coef(fit),
            "names": list(c.coef(fit)),
            "fitted": c.fitted(fit)[:3],
            "residuals": c.residuals(fit)[-3:],
            "predicted": c.predict(fit, n_ahead=14, prediction_interval=True, level=0.9),
        }

    r = f"""fit <- HoltWinters(y{arguments})
    list(par = unname(c(fit$alpha, fit$beta, fit$gamma)), SSE = fit$SSE, coef = unname(coef(fit)),
         names = names(coef(fit)), fitted = c(t(fitted(fit)[1:3, ])),
         residuals = tail(c(residuals(fit)), 3), predicted = c(t(predict(fit, 14, TRUE, 0.9))))"""
    return about(series, f"HoltWinters {name}", r, answer, match_r=match_r)


def decomposed(series, name, arguments, *args, **options):
    r = f"""d <- decompose(y{arguments})
    list(figure = d$figure, trend = c(d$trend), seasonal = c(d$seasonal), random = c(d$random))"""
    return about(series, f"decompose {name}", r, lambda y: c.decompose(y, *args, **options))


SEASONAL_INDEX = """
ratio <- 100 * y / ma(y, m); medians <- tapply(ratio, cycle(y), median, na.rm = TRUE)
index <- as.numeric(100 * medians / mean(medians))
list(ratio = c(ratio), index = index, adjusted = c(100 * y / index[cycle(y)]))
"""

CASES = [
    printed(air, "a monthly series", "y", lambda y: y),
    printed(monthly, "a ragged monthly series", "y", lambda y: y),
    printed(monthly, "part of a year", "head(y, 3)", lambda y: c.head(y, 3)),
    printed(gappy, "a quarterly series with gaps", "y", lambda y: y),
    printed(sales, "a plain series", "y", lambda y: y),
    printed(daily, "a daily series", "y / 7", lambda y: y / 7),
    printed(made(9, 52.18, 2020.5), "a fractional frequency", "y", lambda y: y),
    printed(made(5, 0.1, 1790), "a census", "y * 1e9", lambda y: y * 1e9),
    printed(quarterly, "tiny numbers", "diff(y) / 1e7", lambda y: c.diff(y) / 1e7),
    printed(
        made(14, 12, (9, 6)),
        "monthly columns",
        "cbind(a = y, b = lag(y, -2))",
        lambda y: c.ts_union(a=y, b=c.lag(y, -2)),
    ),
    printed(
        quarterly,
        "quarterly columns",
        "ts.intersect(a = y, b = diff(y, 4))",
        lambda y: c.ts_intersect(a=y, b=c.diff(y, 4)),
    ),
    printed(daily, "daily columns", "cbind(a = y, b = -y)", lambda y: c.ts_union(a=y, b=-y)),
    printed(air, "a summary", "summary(y)", c.summary),
    printed(gappy, "a summary with gaps", "summary(c(y))", c.summary),
    about(
        monthly,
        "start, end and frequency",
        "list(start(y), end(y), frequency(y), tsp(y)) |> unlist()",
        lambda y: [*c.start(y), *c.end(y), c.frequency(y), *c.tsp(y)],
    ),
    timed(
        quarterly,
        "ts by its end",
        "ts(y, end = c(2020, 2), frequency = 4)",
        lambda y: c.ts(y, end=(2020, 2), frequency=4),
    ),
    timed(
        quarterly,
        "ts cut by both ends",
        "ts(y, 3, 7, deltat = 0.5)",
        lambda y: c.ts(y, 3, 7, deltat=0.5),
    ),
    timed(quarterly, "ts repeated", "ts(y[1:3], 1, 8)", lambda y: c.ts(y[:3], 1, 8)),
    timed(monthly, "time", "time(y, 0.5)", lambda y: c.time(y, 0.5)),
    timed(daily, "cycle", "cycle(y)", c.cycle),
    timed(
        monthly, "window", "window(y, c(1999, 2), 2000.5)", lambda y: c.window(y, (1999, 2), 2000.5)
    ),
    timed(
        monthly,
        "window between times",
        "window(y, 1999.01, 1999.99)",
        lambda y: c.window(y, 1999.01, 1999.99),
    ),
    timed(
        monthly,
        "window thinned",
        "window(y, 1999, frequency = 4)",
        lambda y: c.window(y, 1999, frequency=4),
    ),
    timed(
        quarterly,
        "window extended",
        "window(y, 2001, 2009, extend = TRUE)",
        lambda y: c.window(y, 2001, 2009, extend=True),
    ),
    timed(monthly, "diff", "diff(y, 12, 2)", lambda y: c.diff(y, 12, 2)),
    timed(monthly, "tail", "tail(y, 5)", lambda y: c.tail(y, 5)),
    timed(
        monthly,
        "aligned arithmetic",
        "log(y) / lag(y, -3) + 1",
        lambda y: np.log(y) / c.lag(y, -3) + 1,
    ),
    timed(
        gappy,
        "weighted average",
        "filter(y, c(1, 2, 4, 2, 1) / 10)",
        lambda y: c.filter(y, np.array([1, 2, 4, 2, 1]) / 10),
    ),
    timed(daily, "even filter", "filter(y, 1:4)", lambda y: c.filter(y, [1, 2, 3, 4])),
    timed(
        daily,
        "trailing circular filter",
        "filter(y, 1:3, sides = 1, circular = TRUE)",
        lambda y: c.filter(y, [1, 2, 3], sides=1, circular=True),
    ),
    timed(
        daily,
        "recursive filter",
        "filter(y, c(.5, .2), 'r', init = c(9, 3))",
        lambda y: c.filter(y, [0.5, 0.2], "r", init=[9, 3]),
    ),
    decomposed(monthly, "additive", ""),
    decomposed(daily, "multiplicative", ", 'm'", "m"),
    decomposed(quarterly, "by a filter", ", filter = rep(.2, 5)", filter=[0.2] * 5),
    printed(quarterly, "a decomposition", "decompose(y)", c.decompose),
    about(monthly, "seasonal index method", SEASONAL_INDEX, c.seasonal_index),
    about(daily, "seasonal index method, odd period", SEASONAL_INDEX, c.seasonal_index),
    holt_winters(air, "additive", ""),
    holt_winters(lambda: c.ts(sales(), 2000, frequency=12), "on the textbook's sales", ""),
    holt_winters(air, "multiplicative", ", seasonal = 'mult'", True, seasonal="mult"),
    holt_winters(monthly, "without a trend", ", beta = FALSE", FEW_CYCLES, beta=False),
    holt_winters(sales, "without seasons", ", gamma = FALSE", gamma=False),
    holt_winters(daily, "level only", ", beta = FALSE, gamma = FALSE", beta=False, gamma=False),
    holt_winters(quarterly, "gamma free", ", .4, .1", alpha=0.4, beta=0.1),
    holt_winters(daily, "three cycles", ", start.periods = 3", start_periods=3),
    holt_winters(
        daily, "from another start", ", optim.start = c(.6, .3, .2)", optim_start=[0.6, 0.3, 0.2]
    ),
    holt_winters(
        quarterly,
        "all given",
        ", .5, .2, .3, l.start = 99, b.start = 1, s.start = c(5, 1, -2, -4)",
        alpha=0.5,
        beta=0.2,
        gamma=0.3,
        l_start=99,
        b_start=1,
        s_start=[5, 1, -2, -4],
    ),
    printed(air, "HoltWinters", "HoltWinters(y)", lambda y: c.HoltWinters(y)),
    printed(
        quarterly,
        "HoltWinters without a trend",
        "HoltWinters(y, beta = FALSE)",
        lambda y: c.HoltWinters(y, beta=False),
    ),
    printed(
        sales,
        "Holt's method",
        "HoltWinters(y, .3, gamma = FALSE)",
        lambda y: c.HoltWinters(y, 0.3, gamma=False),
    ),
    printed(
        quarterly,
        "a prediction",
        "predict(HoltWinters(y), 5, TRUE)",
        lambda y: c.predict(c.HoltWinters(y), 5, True),
    ),
    forecasted(
        monthly,
        "forecast of HoltWinters",
        "forecast(HoltWinters(y), 6)",
        lambda y: c.forecast(c.HoltWinters(y), 6),
        match_r=FEW_CYCLES,
    ),
    forecasted(
        monthly,
        "forecast of HoltWinters on logs",
        "forecast(HoltWinters(log(y)), 6, lambda = 0, biasadj = TRUE)",
        lambda y: c.forecast(c.HoltWinters(np.log(y)), 6, lambda_=0, biasadj=True),
        match_r=FEW_CYCLES,
    ),
    about(
        daily,
        "rnorm",
        "set.seed(929); rnorm(700)[c(1:50, 690:700)]",
        lambda y: seeded(929, lambda: c.rnorm(700))[np.r_[:50, 689:700]],
        tolerance=1e-13,
    ),
    about(
        daily,
        "one stream",
        "set.seed(-7); c(runif(3, 1, 4), rnorm(4, 1:2, c(0, 3)), sample(10), "
        "sample(1e5, 9, TRUE), sample(y, 4), rnorm(1))",
        lambda y: np.concatenate(
            seeded(
                -7,
                lambda: [
                    c.runif(3, 1, 4),
                    c.rnorm(4, [1, 2], [0, 3]),
                    c.sample(10),
                    c.sample(100_000, 9, True),
                    c.sample(y, 4),
                    c.rnorm(1),
                ],
            )
        ),
        tolerance=1e-13,
    ),
]
