"""TSLM against fable, and tslm against forecast."""

import contextlib
import io
import warnings
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import FABLE, Case
from pyfable import classic
from tests.recipes import noise

TOLERANCE = 1e-8
STEPS = 7
# The times, and how R makes an index of them.
CALENDARS = {
    "yearly": (lambda n: np.arange(1950, 1950 + n), "t"),
    "counted": (lambda n: 3 + 2 * np.arange(n), "t"),
    "quarterly": (lambda n: dates(date(1995, 4, 1), "3mo", n), "yearquarter(t)"),
    "monthly": (lambda n: dates(date(2001, 5, 1), "1mo", n), "yearmonth(t)"),
    "weekly": (lambda n: dates(date(2019, 2, 4), "1w", n), "yearweek(t)"),
    "daily": (lambda n: dates(date(2021, 3, 10), "1d", n), "t"),
    "hourly": (lambda n: [datetime(2022, 6, 3, 5) + timedelta(hours=h) for h in range(n)], "t"),
}


def dates(start, every, n):
    return pl.date_range(start, date(2200, 1, 1), every, eager=True)[:n]


def sample(calendar, n=60):
    t, wobble = np.arange(n), noise(3 * n)
    x, z = 10 + wobble[:n] + np.sin(t), np.cos(t * t) * 3 + t / 20
    group = np.array(["north", "East", "west"])[(t * t + t // 4) % 3]
    y = 60 + 0.3 * t + 2 * x - z + 4 * (group == "west") + 5 * np.sin(t / 2) + 2 * np.cos(t**1.7)
    columns = {"y": y, "x": x, "z": z, "w": np.sin(t**1.3), "g": group, "b": wobble[2 * n :] > 0}
    return pl.DataFrame({"t": CALENDARS[calendar][0](n), **columns})


def split(frame):
    return {"past": frame[:-STEPS], "future": frame[-STEPS:].drop("y")}


def with_holes(frame):
    return frame.with_columns(frame["y"].scatter([0, 17, 30], None), frame["x"].scatter(9, None))


def lines(text):
    return [line.rstrip() for line in str(text).splitlines() if line.strip()]


R_LINES = 'lines <- function(x) {x <- trimws(capture.output(x), "right"); x[x != ""]}\n'
R_INDEX = "index <- function(d, ...) as_tsibble(mutate(d, t = {}), index = t, ...)\n"
R_FORECAST = "list(mean = fc$.mean, upper = quantile(fc$y, 0.975))"


def fitted(past, formula, key=(), **options):
    with warnings.catch_warnings(action="ignore", category=pf.PyfableWarning):
        return pf.tsibble(past, index="t", key=key).model(m=pf.TSLM(formula, **options))


def forecast_of(fit, future):
    table = fit.forecast(new_data=future).hilo(95)
    return {"mean": table[".mean"], "upper": table["95%_upper"]}


def tidy_case(name, calendar, formula, n=60, change=lambda frame: frame):
    def python(past, future):
        fit = fitted(past, formula)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            fit.report()
        return {
            "tidy": fit.tidy(),
            "glance": fit.glance(),
            "residuals": fit.residuals()[".resid"],
            "report": lines(printed.getvalue()),
            "forecast": forecast_of(fit, future),
        }

    r = f"""fit <- model(index(past), m = TSLM({formula}))
        fc <- forecast(fit, new_data = index(future))
        list(tidy = tidy(fit), glance = glance(fit),
             residuals = residuals(fit)$.resid, report = lines(report(fit)),
             forecast = {R_FORECAST})"""
    r = R_LINES + R_INDEX.format(CALENDARS[calendar][1]) + r
    return Case(name, lambda: split(change(sample(calendar, n))), r, python, tolerance=TOLERANCE)


def ragged_panel():
    """Different starts, and a series that lacks the first category."""
    frame = sample("monthly", 70)
    parts = {
        "a": frame,
        "b": frame[7:].with_columns(y=pl.col("y") + 9 * pl.col("w")),
        "c": frame[3:60].with_columns(pl.col("g").replace("East", "west")),
    }
    halves = [split(part.with_columns(k=pl.lit(key))) for key, part in parts.items()]
    return {half: pl.concat(one[half] for one in halves) for half in ("past", "future")}


PANEL = 'y ~ trend(knots = yearmonth("2003 Jan")) + fourier(K = 1) + g + x'
MONTHS = R_INDEX.format("yearmonth(t)")


def panel_answer(past, future):
    fit = fitted(past, PANEL, "k")
    return {"tidy": fit.tidy(), "glance": fit.glance(), "forecast": forecast_of(fit, future)}


LAGS = "y ~ x + lag(x) + lag(log(x), 3) + lag(g) + lag(lag(z), 2)"


def lagged_answer(past, future):
    fit = fitted(past, LAGS)
    return {"tidy": fit.tidy(), "glance": fit.glance(), **forecast_of(fit, future)}


def refit_case(reestimate):
    def python(past, future):
        fit = fitted(past[:30], "y ~ trend() + x").refit(past[10:], reestimate=reestimate)
        return {"estimate": fit.tidy()["estimate"], "forecast": forecast_of(fit, future)}

    r = f"""fit <- model(index(past[1:30, ]), m = TSLM(y ~ trend() + x))
        fit <- refit(fit, index(past[-(1:10), ]), reestimate = {str(reestimate).upper()})
        fc <- forecast(fit, new_data = index(future))
        list(estimate = tidy(fit)$estimate, forecast = {R_FORECAST})"""
    name, inputs = f"refit, reestimate={reestimate}", lambda: split(sample("monthly"))
    return Case(name, inputs, MONTHS + r, python, tolerance=TOLERANCE, match_r=not reestimate)


def lm_case(name, formula, in_r=None):
    """Against lm(), which unlike fable keeps a basis fixed when it predicts."""

    def python(past, future):
        fit = fitted(past, formula, approx_normal=False)
        answer = {"estimate": fit.tidy()["estimate"], "term": fit.tidy()["term"]}
        return answer | forecast_of(fit, future)

    r = f"""fit <- lm({in_r or formula}, past); fc <- predict(fit, future, interval = "prediction")
        c(list(estimate = unname(coef(fit)), mean = unname(fc[, 1]), upper = unname(fc[, 3])),
          {"NULL" if in_r else "list(term = names(coef(fit)))"})"""

    def inputs():
        parts = split(sample("monthly").with_columns(u=pl.col("z").clip(0)))
        beyond = parts["future"].with_columns(x=pl.Series([-2.0, 4, 9, 12, 15, 17, 25]))
        return parts | {"future": beyond}

    return Case(name, inputs, r, python, ("splines",), TOLERANCE)


CANDIDATES = "y ~ x + z + w + g + b + I(x^2) + sin(z) + x:b + w:g"


def step_case(selection, direction, ic, penalty):
    start = "y ~ 1" if direction == "forward" else CANDIDATES
    return Case(
        f"{selection} by {ic}",
        lambda: {"past": sample("monthly")},
        f"""best <- step(lm({start}, past), list(upper = {CANDIDATES}), direction = "{direction}",
                         k = {penalty}, trace = 0)
        unname(fitted(best))""",
        lambda past: fitted(past, CANDIDATES, selection=selection, ic=ic).fitted()[".fitted"],
        (),
        TOLERANCE,
    )


def subset_answers(past):
    formula = "y ~ x + z + w + g + b + cos(x) + sin(z)"
    return {
        ic: fitted(past, formula, selection="best_subset", ic=ic).fitted()[".fitted"]
        for ic in ("CV", "AIC", "AICc", "BIC", "AdjR2")
    }


def classic_case(name, formula, options="", forecasting="", holes=False, **python_options):
    def inputs():
        frame = sample("monthly").select("y", "x", "z")
        return split(with_holes(frame) if holes else frame)

    def python(past, future):
        d = classic.ts(past, start=(2001, 5), frequency=12)
        with warnings.catch_warnings(action="ignore", category=pf.PyfableWarning):
            fit = classic.tslm(formula, data=d, **python_options)
        fc = classic.forecast(fit, newdata=future)
        return {
            "names": list(fit.coefficients),
            "coefficients": np.asarray(fit.coefficients),
            "fitted": classic.fitted(fit),
            "residuals": classic.residuals(fit),
            "table": classic.summary(fit).coefficients,
            "CV": np.asarray(classic.CV(fit)),
            "print": lines(fit)[2:],
            "summary": lines(classic.summary(fit))[2:],
            "forecast": lines(fc),
            "mean": fc.mean,
            "lower": fc.lower,
        }

    r = f"""d <- ts(past, start = c(2001, 5), frequency = 12); y <- d[, "y"]
        fit <- tslm({formula}, data = d{options})
        fc <- forecast(fit, {forecasting or "newdata = future"})
        from <- function(x, first) x[grep(first, x)[1]:length(x)]
        list(names = names(coef(fit)), coefficients = unname(coef(fit)), fitted = c(fitted(fit)),
             residuals = c(residuals(fit)), table = unname(coef(summary(fit))),
             {"" if holes else "CV = unname(CV(fit)),"}
             print = from(lines(print(fit)), "^Coef"), forecast = lines(print(fc)),
             summary = from(lines(print(summary(fit))), "^Resid"),
             mean = c(fc$mean), lower = matrix(fc$lower, ncol = 2))"""
    return Case(f"tslm {name}", inputs, R_LINES + r, python, ("forecast",), TOLERANCE)


def seasonal_terms(values):
    y, several = classic.ts(values, start=(2003, 11), frequency=12), classic.msts(values, [4, 10.5])
    matrices = {
        "past": classic.fourier(y, 6),
        "future": classic.fourier(y, K=2, h=5),
        "several": classic.fourier(several, [2, 3], h=4),
        "dummies": classic.seasonaldummy(y, h=14),
    }
    answer = {name: {"names": m.names, "values": m.values} for name, m in matrices.items()}
    return answer | {"days": classic.monthdays(y)}


def matrix_answer(values):
    y = classic.ts(values, start=(2003, 11), frequency=12)
    fit = classic.tslm("y ~ trend + fourier(y, K = 2)", y)
    return {"names": list(fit.coefficients), "upper": classic.forecast(fit, h=5).upper}


CASES = [
    tidy_case("constant", "yearly", "y"),
    tidy_case("trend and season", "monthly", "y ~ trend() + season()"),
    tidy_case("log response", "quarterly", "log(y) ~ trend() * season()"),
    tidy_case("knots", "yearly", "y ~ trend(knots = c(1965, 1980))"),
    tidy_case("origin", "quarterly", 'y ~ trend(origin = yearquarter("1990 Q1")) + I(trend()^2)'),
    tidy_case("steps of two", "counted", "y ~ trend(knots = 40) + season(3) + fourier(7.5, 2)"),
    tidy_case("weekly", "weekly", "y ~ trend() + fourier(K = 3) + season(4)", 130),
    tidy_case(
        "daily", "daily", 'y ~ season() + fourier("year", 1) + trend(as.Date("2021-05-01"))', 400
    ),
    tidy_case("hourly", "hourly", 'y ~ season() + fourier("week", K = 2)', 200),
    tidy_case("two periods", "monthly", "y ~ fourier(c(4, 12), c(2, 4))"),
    tidy_case(
        "transformed", "monthly", "box_cox(y, 0.3) ~ log(x) + I(z^2) + pmax(z, 1) + I(x > 9)"
    ),
    tidy_case("interactions", "monthly", "y ~ x * g + b * z + factor(b):w"),
    tidy_case("nesting", "quarterly", "y ~ g / x + (z + w + b)^2 - z:w"),
    tidy_case("no intercept", "monthly", "y ~ 0 + x + g + b"),
    tidy_case("minus one", "quarterly", "y ~ trend() + season() - 1"),
    tidy_case("collinear", "monthly", "y ~ x + I(2 * x - 1) + z"),
    tidy_case("nulls", "monthly", "y ~ trend() + x", change=with_holes),
    tidy_case(
        "gaps", "monthly", "y ~ trend() + season()", change=lambda f: f.filter(f["w"] < 0.97)
    ),
    tidy_case("few rows", "yearly", "y ~ trend() + x", 14),
    tidy_case("large and small", "monthly", "y ~ I(x * 1234567) + I(z/12345678) + trend()"),
    Case(
        "a ragged panel",
        ragged_panel,
        f"""{MONTHS} fit <- model(index(past, key = k), m = TSLM({PANEL}))
        fc <- forecast(fit, new_data = index(future, key = k))
        list(tidy = tidy(fit), glance = glance(fit), forecast = {R_FORECAST})""",
        panel_answer,
        match_r=True,
        tolerance=TOLERANCE,
    ),
    Case(
        "scenarios",
        lambda: split(sample("monthly")),
        f"""{MONTHS} fit <- model(index(past), m = TSLM(y ~ x + trend()))
        up <- mutate(index(future), x = x + 5)
        fc <- forecast(fit, new_data = scenarios(up = up, same = index(future)))
        {R_FORECAST}""",
        lambda past, future: forecast_of(
            fitted(past, "y ~ x + trend()"),
            {"up": future.with_columns(pl.col("x") + 5), "same": future},
        ),
        tolerance=TOLERANCE,
    ),
    Case(
        "Student's t",
        lambda: split(sample("monthly", 20)),
        f"""{MONTHS} fit <- model(index(past), m = TSLM(y ~ x))
        fc <- forecast(fit, new_data = index(future), approx_normal = FALSE); {R_FORECAST}""",
        lambda past, future: forecast_of(fitted(past, "y ~ x", approx_normal=False), future),
        FABLE,
        TOLERANCE,
    ),
    Case(
        "lags",  # fable forgets the history when it forecasts, so lm() does that
        lambda: split(sample("monthly")),
        f"""{MONTHS} fit <- model(index(past), m = TSLM({LAGS}))
        whole <- bind_rows(past, future)
        list(tidy = tidy(fit), glance = glance(fit),
             mean = unname(tail(predict(lm({LAGS}, whole), whole), {STEPS})))""",
        lagged_answer,
        tolerance=TOLERANCE,
    ),
    refit_case(False),
    refit_case(True),
    lm_case("polynomials", "y ~ poly(x, 3) + poly(z, 2, raw = TRUE)"),
    lm_case("natural splines", "y ~ splines::ns(x, df = 4) + ns(z, knots = c(0, 2)) + ns(w)"),
    lm_case("B-splines", "y ~ bs(x, df = 5) + bs(z, knots = 1, degree = 1) + bs(w, degree = 2)"),
    lm_case("boundary knots", "y ~ ns(x, 3, Boundary.knots = c(6, 14)) + ns(u, 5)"),
    lm_case(
        "interventions",
        'y ~ spike("2002 Mar") + step("2003 Jul") + spike("2004") + trading_days()',
        """y ~ I(t == "2002-03-01") + I(t >= "2003-07-01") + I(format(t, "%Y") == "2004") +
        sapply(t, function(m) {days <- m + 0:30
          sum(months(days) == months(m) & format(days, "%u") < "6")})""",
    ),
    step_case("stepwise", "both", "aic", 2),
    step_case("backward", "backward", "bic", "log(60)"),
    step_case("forward", "forward", "aic", 2),
    Case(
        "best subsets",
        lambda: {"past": sample("monthly", 40)},
        """terms <- c("x", "z", "w", "g", "b", "cos(x)", "sin(z)")
        fits <- lapply(0:127, function(i)
          lm(reformulate(c(1, terms[bitwAnd(i, 2^(0:6)) > 0]), "y"), past))
        scores <- sapply(fits, CV) * c(1, 1, 1, 1, -1)
        lapply(apply(scores, 1, which.min), function(i) unname(fitted(fits[[i]])))""",
        subset_answers,
        ("forecast",),
        TOLERANCE,
    ),
    classic_case("trend and season", "y ~ trend + season", forecasting=f"h = {STEPS}"),
    classic_case("predictors", "y ~ x * z + I(x^2) + trend"),
    classic_case("no intercept", "y ~ 0 + season + x"),
    classic_case("collinear", "y ~ x + z + I(x + z)"),
    classic_case("nulls", "y ~ trend + x", holes=True),
    classic_case("Box-Cox", "y ~ trend + x", ", lambda = 0.4", lambda_=0.4),
    classic_case("bias", "y ~ x", ", lambda = 0, biasadj = TRUE", lambda_=0, biasadj=True),
    Case(
        "seasonal terms",
        lambda: {"values": noise(40)},
        """y <- ts(values, start = c(2003, 11), frequency = 12)
        parts <- list(past = fourier(y, 6), future = fourier(y, K = 2, h = 5),
          several = fourier(msts(values, c(4, 10.5)), c(2, 3), h = 4),
          dummies = seasonaldummy(y, h = 14))
        c(lapply(parts, function(m) list(names = colnames(m), values = unname(m))),
          list(days = c(monthdays(y))))""",
        seasonal_terms,
        ("forecast",),
        TOLERANCE,
    ),
    Case(
        "tslm with fourier",
        lambda: {"values": noise(40)},
        """y <- ts(values, start = c(2003, 11), frequency = 12)
        fit <- tslm(y ~ trend + fourier(y, K = 2), data = cbind(y, unused = y))
        fc <- forecast(fit, data.frame(fourier(y, K = 2, h = 5)))
        list(names = names(coef(fit)), upper = matrix(fc$upper, ncol = 2))""",
        matrix_answer,
        ("forecast",),
        TOLERANCE,
    ),
]
