"""fable's ARIMA: searches, given orders, regressors, nulls, long series and long periods."""

import contextlib
import io
import json
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import Case
from parity.competitions import Series
from parity.m3_arima import FABLE_CODE, tidy_answers
from parity.tidy_data import (
    R_TSIBBLE,
    box_jenkins_sales,
    drug_sales,
    holidays,
    inputs_of,
    passengers,
    trips,
    tsibble_of,
)
from pyfable.classic.containers import format_argument

# BFGS stops when the objective changes by 1e-8, which settles the coefficients to about 1e-4.
TOLERANCE = 1e-3
H = 8
M3 = json.loads((Path(__file__).parents[1] / "m3_sample.json").read_text())["series"][::4]


def consumption():
    frame = pf.datasets.us_change().to_polars()
    return {"frame": frame.rename({"Quarter": "t", "Consumption": "y"}), "unit": "quarter"}


def led_sales():
    frame = pf.datasets.bj_sales().to_polars()
    return {"frame": frame.rename({"Time": "t", "Sales": "y"}), "unit": "unit"}


def overdifferenced():
    trips = pf.datasets.tourism().filter(
        Region="Launceston, Tamar and the North", Purpose="Business"
    )
    frame = trips.head(40).to_polars().select(t="Quarter", y="Trips")
    return {
        "frame": frame.with_columns(x=pl.col("y").sqrt() + pl.int_range(1, 41) % 3),
        "unit": "quarter",
    }


def cyclic(n, period, unit, seed, amplitude=6):
    """A wave, a wandering level and autocorrelated noise."""

    def inputs():
        draws = np.random.default_rng(seed).normal(size=(2, n))
        noise = np.convolve(draws[0], 0.6 ** np.arange(12))[:n]
        y = 50 + amplitude * np.sin(2 * np.pi * np.arange(n) / period) + noise
        y += 0.3 * draws[1].cumsum()
        days = {"day": 1, "week": 7}.get(unit)
        t = [date(2015, 1, 5) + timedelta(days * i) for i in range(n)] if days else np.arange(n)
        return {"frame": pl.DataFrame({"t": t, "y": y.round(3)}), "unit": unit}

    return inputs


def without(inputs, *rows, column="y"):
    def holed():
        given = inputs()
        missing = pl.int_range(pl.len()).is_in(rows)
        nulled = pl.when(~missing).then(pl.col(column))
        return given | {"frame": given["frame"].with_columns(nulled)}

    return holed


def last(inputs, count):
    return lambda: inputs() | {"frame": inputs()["frame"].tail(count)}


R_DESCRIBE = """
fc <- forecast(fit, new_data = future)
list(label = format(fit$m), tidy = as.list(tidy(fit))[c("term", "estimate", "std.error")],
     glance = as.list(select(glance(fit), where(is.numeric))), fitted = augment(fit)$.fitted[rows],
     mean = fc$.mean, lower = quantile(fc$y, 0.025), upper = quantile(fc$y, 0.975))
"""
R_SPLIT = f"""
past <- head(data, -{H}); future <- select(tail(data, {H}), -y); rows <- c(1:3, nrow(past) - 2:0)
"""


def describe(fit, future):
    table = fit.forecast(new_data=future).hilo(95)
    return {
        "label": [f"<{label}>" for label in fit["m"]],
        "tidy": fit.tidy(),
        "glance": fit.glance(),
        "fitted": fit.augment()[".fitted"].gather([0, 1, 2, -3, -2, -1]),
        "mean": table[".mean"],
        "lower": table["95%_lower"],
        "upper": table["95%_upper"],
    }


def split(frame, unit):
    return tsibble_of(frame.head(-H), unit), frame.tail(H).drop("y")


def fitting(name, inputs, formula, *, match_r=False, **keywords):
    """The same formula and keywords on both sides. The last rows are the future."""
    written = [
        f"{key} = {value if key == 'order_constraint' else format_argument(value)}"
        for key, value in keywords.items()
    ]
    r = f"fit <- model(past, m = ARIMA({', '.join([formula, *written])}))"

    def python(frame, unit):
        past, future = split(frame, unit)
        return describe(past.model(m=pf.ARIMA(formula, **keywords)), future)

    code = R_TSIBBLE + R_SPLIT + r + R_DESCRIBE
    return Case(name, inputs, code, python, tolerance=TOLERANCE, match_r=match_r)


def refitting(name, inputs, formula, reestimate):
    r = f"""fit <- refit(model(head(past, -12), m = ARIMA({formula})), past,
                         reestimate = {format_argument(reestimate)})"""

    def python(frame, unit):
        past, future = split(frame, unit)
        fit = tsibble_of(frame.head(-H - 12), unit).model(m=pf.ARIMA(formula))
        return describe(fit.refit(past, reestimate=reestimate), future)

    return Case(name, inputs, R_TSIBBLE + R_SPLIT + r + R_DESCRIBE, python, tolerance=TOLERANCE)


def verb(name, inputs, formula, r, python, tolerance=TOLERANCE):
    def answer(frame, unit):
        data = tsibble_of(frame, unit)
        return python(data.model(m=pf.ARIMA(formula)))

    code = f"{R_TSIBBLE} fit <- model(data, m = ARIMA({formula})); {r}"
    return Case(name, inputs, code, answer, tolerance=tolerance)


def printed(fit):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        fit.report()
    return out.getvalue().splitlines()


def reporting(name, inputs, formula):
    return verb(name, inputs, formula, "capture.output(report(fit))", printed)


def tried(frame, unit):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        tsibble_of(frame, unit).model(pf.ARIMA("y", trace=True))
    return [line.split("\t")[0] for line in out.getvalue().splitlines()]


def from_m3(y, m, h):
    ((label, cells),) = tidy_answers([Series("one", "", m, np.array(y, float), np.empty(h))])
    return {"label": label} | dict(zip(("mean", "lower", "upper"), cells.T, strict=True))


def tourism_states():
    return inputs_of(pf.datasets.tourism().filter(State="Tasmania"))


AIRLINE = "pdq(0, 1, 1) + PDQ(0, 1, 1)"
daily = cyclic(400, 7, "day", seed=1)
weekly = cyclic(270, 52.18, "week", seed=2)
hourly = cyclic(200, 24, "unit", seed=3)

CASES = [
    fitting("automatic, logged", passengers, "log(y)"),
    fitting("automatic, quarterly", holidays, "y"),
    fitting("automatic, no season", box_jenkins_sales, "y"),
    fitting("by BIC", holidays, "y", ic="bic"),
    fitting("best neighbour", holidays, "y", greedy=False),
    fitting("exhaustive", box_jenkins_sales, "y", stepwise=False),
    fitting("constrained", holidays, "y", order_constraint="p + q <= 1 & P + Q <= 1 & d == 1"),
    fitting("ranges", drug_sales, "log(y) ~ pdq(1:3, 1, 0:1, p_init = 1) + PDQ(0, 1, 0:1)"),
    fitting("approximated", holidays, "y", approximation=True),
    fitting("airline", passengers, f"log(y) ~ {AIRLINE}"),
    fitting("by likelihood alone", passengers, f"log(y) ~ 0 + {AIRLINE}", method="ML"),
    fitting("mean", consumption, "y ~ 1 + pdq(3, 0, 0) + PDQ(1, 0, 0)"),
    fitting("drift", box_jenkins_sales, "y ~ 1 + pdq(1, 1, 1)"),
    fitting("seasonal drift", drug_sales, "y ~ 1 + pdq(2, 0, 0) + PDQ(0, 1, 1)"),
    fitting("quadratic trend", box_jenkins_sales, "y ~ 1 + pdq(0, 2, 1)"),
    fitting(
        "fixed MA term", consumption, "y ~ 1 + pdq(0, 0, 3, fixed = list(ma2 = 0.2)) + PDQ(0, 0, 0)"
    ),
    fitting(
        "fixed AR term", consumption, "y ~ 1 + pdq(3, 0, 0, fixed = list(ar2 = 0)) + PDQ(0, 0, 0)"
    ),
    fitting("one regressor", consumption, "y ~ Income"),
    fitting("four regressors", consumption, "y ~ Income + Production + Savings + Unemployment"),
    fitting("differenced regressor", led_sales, "y ~ Lead"),
    fitting("every opening model fails", overdifferenced, "y ~ x + pdq(0:2, 1, 1)"),
    fitting("lagged regressor", led_sales, "y ~ 1 + lag(Lead, 3) + pdq(1, 1, 0)", match_r=True),
    fitting(
        "fixed regressor",
        consumption,
        "y ~ xreg(1, Income, Savings, fixed = list(Income = 0.7)) + pdq(1, 0, 0) + PDQ(0, 0, 0)",
    ),
    fitting("trend", drug_sales, "log(y) ~ trend() + PDQ(0:1, 0:1, 0)"),
    fitting("season dummies", holidays, "y ~ season() + PDQ(0, 0, 0)"),
    fitting("harmonic regression", drug_sales, "log(y) ~ fourier(K = 3) + PDQ(0, 0, 0)"),
    fitting("over 150 points", lambda: inputs_of(pf.datasets.a10()), "log(y)"),
    fitting("daily", daily, "y"),
    fitting("daily, not approximated", daily, "y ~ PDQ(0:1, 1, 0:1)", approximation=False),
    fitting("period 24", hourly, "y ~ pdq(0:2, 0:1, 0:2) + PDQ(0, 0:1, 0:1, period = 24)"),
    fitting("weekly, given orders", weekly, "y ~ 0 + pdq(1, 0, 0) + PDQ(0, 1, 1, period = 52)"),
    fitting("weekly", weekly, "y ~ pdq(0:1, 0:1, 0:1) + PDQ(0:1, 0:1, 0, period = 52)"),
    fitting("weekly harmonics", weekly, "y ~ fourier(K = 2) + PDQ(0, 0, 0)"),
    # fable counts nulls as observations in the variance and the criteria.
    fitting("nulls", without(holidays, 9, 10, 60), "y", match_r=True),
    fitting(
        "nulls, airline",
        without(passengers, 4, 50, 51, 135),
        f"log(y) ~ 0 + {AIRLINE}",
        match_r=True,
    ),
    fitting("nulls at the ends", without(box_jenkins_sales, 0, 1, 140, 141), "y", match_r=True),
    fitting(
        "null regressors",
        without(last(consumption, 120), 20, column="Income"),
        "y ~ Income",
        match_r=True,
    ),
    refitting("refit", holidays, "y", False),
    refitting("refit and reestimate", holidays, "y", True),
    refitting(
        "refit with regressors", consumption, "y ~ Income + pdq(1, 0, 2) + PDQ(0, 0, 0)", False
    ),
    verb(
        "many series",
        tourism_states,
        "y",
        "format(fit$m)",
        lambda fit: [f"<{m}>" for m in fit["m"]],
    ),
    verb(
        "tests of coefficients",
        consumption,
        "y ~ 1 + Income + pdq(1, 0, 1) + PDQ(0, 0, 0)",
        'as.list(tidy(fit))[c("statistic", "p.value")]',
        lambda fit: fit.tidy(),
    ),
    verb(
        "regression residuals",
        consumption,
        "y ~ 1 + Income + pdq(1, 0, 0) + PDQ(0, 0, 0)",
        'tail(residuals(fit, type = "regression")$.resid)',
        lambda fit: fit.residuals(type="regression")[".resid"][-6:],
    ),
    verb(
        "accuracy",
        trips,
        "y ~ 0 + pdq(0, 1, 1) + PDQ(1, 0, 0)",
        'as.list(accuracy(fit))[c("RMSE", "MAE", "MASE")]',
        lambda fit: fit.accuracy(),
    ),
    reporting("report", passengers, f"log(y) ~ {AIRLINE}"),
    reporting("report, regression", consumption, "y ~ 1 + Income + pdq(1, 0, 0) + PDQ(0, 0, 0)"),
    reporting("report, random walk", box_jenkins_sales, "y ~ 0 + pdq(0, 1, 0)"),
    Case(
        "trace",
        holidays,
        R_TSIBBLE + 'sub("\\t.*", "", capture.output(fit <- model(data, ARIMA(y, trace = TRUE))))',
        tried,
    ),
    *(
        Case(
            f"M3 {one['name']}",
            lambda one=one: {name: one[name] for name in "ymh"},
            f"within({{{FABLE_CODE}}}, rm(AICc))",
            from_m3,
            tolerance=TOLERANCE,
        )
        for one in M3
    ),
]
