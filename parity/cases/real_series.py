"""What real series bring and M3 lacks: nulls, huge units, and formulas as courses write them."""

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import Case
from parity.cases.ets import fitting, forecasts
from parity.tidy_data import R_TSIBBLE, drug_sales, holidays, inputs_of, tsibble_of
from pyfable import classic

R_FORECAST = """
fit <- model(data, m = {model})
fc <- forecast(fit, h = 14)
# Under a negative Box-Cox power, R's quantiles come swapped.
ends <- list(quantile(fc$y, 0.025), quantile(fc$y, 0.975))
list(mean = fc$.mean, lower = do.call(pmin, ends), upper = do.call(pmax, ends))
"""
R_CLASSIC = """
y <- ts(frame$y, frequency = {period})
fc <- forecast({call}, h = 6, level = 95)
list(method = fc$method, mean = c(fc$mean), upper = c(fc$upper))
"""


def gdp(country):
    return lambda: inputs_of(pf.datasets.global_economy().filter(Country=country), "GDP")


def without(inputs, *rows, length=None):
    """The first `length` rows, with these null. A negative row counts from the end."""

    def holed():
        given = inputs()
        frame = given["frame"][:length]
        missing = pl.int_range(pl.len()).is_in([row % frame.height for row in rows])
        return given | {"frame": frame.with_columns(y=pl.when(~missing).then("y"))}

    return holed


def in_units(inputs, unit):
    return lambda: inputs() | {"frame": inputs()["frame"].with_columns(pl.col("y") * unit)}


def forecasting(name, inputs, family, formula, match_r=True, tolerance=1e-6):
    def python(frame, unit):
        return forecasts(tsibble_of(frame, unit).model(m=getattr(pf, family)(formula)))

    r = R_TSIBBLE + R_FORECAST.format(model=f"{family}({formula})")
    return Case(name, inputs, r, python, tolerance=tolerance, match_r=match_r)


def classically(name, inputs, period, call, fit, tolerance=1e-6):
    def python(frame, unit):
        y = classic.ts(frame["y"].to_numpy(), frequency=period)
        ahead = classic.forecast(fit(y), h=6, level=95)
        return {"method": ahead.method, "mean": ahead.mean, "upper": ahead.upper}

    r = R_CLASSIC.format(period=period, call=call)
    return Case(name, inputs, r, python, ("forecast",), tolerance, match_r=True)


def employment(series, start, stop):
    data = pf.datasets.us_employment
    return lambda: inputs_of(data().filter(Series_ID=series).slice(start, stop - start), "Employed")


def first_errors(frame, unit):
    y = classic.ts(frame["y"].to_numpy()[:12], frequency=4)
    return {name: classic.tsCV(y, getattr(classic, name)) for name in ("naive", "snaive", "meanf")}


def fiscal_quarters(start):
    texts = ["2020 Q1", "2020 Q4", "2020-01-15", "2020-08-31"]
    return {
        "texts": [str(pf.yearquarter(text, fiscal_start=start)) for text in texts],
        "date": str(pf.yearquarter(np.array(["2021-03-31"], "M8[D]"), fiscal_start=start)[0]),
        "parts": str(pf.yearquarter(2020, 2, fiscal_start=start)),
    }


R_FISCAL = """
day <- function(x) format(as.Date(x))
list(texts = sapply(c("2020 Q1", "2020 Q4", "2020-01-15", "2020-08-31"),
                    function(text) day(yearquarter(text, start)), USE.NAMES = FALSE),
     date = day(yearquarter(as.Date("2021-03-31"), start)),
     parts = day(make_yearquarter(2020, 2, start)))
"""
NULLS = {
    "inside": without(holidays, 20, 21, 50),
    "among the first rows": without(holidays, 3),
    "at both ends": without(drug_sales, 0, -2, -1),
    "in two cycles": without(drug_sales, 15, length=30),
}

CASES = [
    *(forecasting(f"ETS, nulls {where}", rows, "ETS", "y") for where, rows in NULLS.items()),
    *(
        classically(f"ets, nulls {where}", NULLS[where], period, "ets(y)", classic.ets)
        for where, period in zip(NULLS, (4, 4, 12, 12), strict=True)
    ),
    forecasting("THETA, nulls", without(gdp("Chile"), 20, -1), "THETA", "y"),
    forecasting("MEAN, nulls", NULLS["inside"], "MEAN", "y", ("tidy.simple_nulls",)),
    forecasting("drift, nulls", NULLS["inside"], "RW", "y ~ drift()", ("tidy.simple_nulls",)),
    fitting("ETS of GDP", gdp("United States"), "ETS", "y", match_r=False),
    fitting("ETS of the world's GDP", gdp("World"), "ETS", "y", match_r=False),
    fitting("ETS, tiny units", in_units(gdp("Chile"), 1e-17), "ETS", "y", match_r=("ets.units",)),
    forecasting("unused phi", holidays, "ETS", 'y ~ trend(c("N", "Ad"), phi = 0.9)'),
    forecasting("unused beta", holidays, "ETS", "y ~ trend(beta = 0.2)"),
    forecasting("guerrero", drug_sales, "SNAIVE", "box_cox(y + 5, feasts::guerrero(y + 5, 0))"),
    forecasting("guerrero's period", drug_sales, "MEAN", "box_cox(y, guerrero(y, .period = 12))"),
    forecasting("pi", drug_sales, "MEAN", "log(y + pi)"),
    forecasting("inv_box_cox", drug_sales, "MEAN", "inv_box_cox(y, 1.5)"),
    forecasting("cube root", gdp("Chile"), "MEAN", "y^(1/3)", tolerance=1e-4),
    # Drifts on either side of 1e9, above which R's Hessian can round to zero.
    *(
        forecasting(f"ARIMA of {country}'s GDP", gdp(country), "ARIMA", "y", ("arima.units",), 1e-4)
        for country in ("Spain", "Austria", "Fiji")
    ),
    forecasting(
        "conditional squares, leading nulls",
        employment("CEU4348100001", 499, 679),
        "ARIMA",
        "log(y) ~ PDQ(0, 0, 0)",
        tolerance=1e-4,
    ),
    forecasting(
        "conditional squares, nulls inside",
        without(employment("CEU0500000001", 600, 780), 60, 61, 100),
        "ARIMA",
        "log(y) ~ PDQ(0, 0, 0)",
        tolerance=1e-4,
    ),
    classically("drift, leading nulls", gdp("Andorra"), 1, "auto.arima(y)", classic.auto_arima),
    classically(
        "drift, truncated",
        in_units(gdp("Austria"), 1e-9),
        1,
        "auto.arima(y, approximation = TRUE, truncate = 50)",
        lambda y: classic.auto_arima(y, approximation=True, truncate=50),
        1e-4,
    ),
    Case(
        "tsCV's first origin",
        holidays,
        """y <- ts(frame$y[1:12], frequency = 4)
        lapply(list(naive = naive, snaive = snaive, meanf = meanf), function(f) c(tsCV(y, f)))""",
        first_errors,
        ("forecast",),
        match_r=("forecast.first_origin",),
    ),
    *(
        Case(f"fiscal year from {m}", lambda m=m: {"start": m}, R_FISCAL, fiscal_quarters)
        for m in (2, 7, 12)
    ),
]
