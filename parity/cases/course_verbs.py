"""What course code asks for beside the models: dplyr's verbs, windows, `stlm` and `bizdays`."""

from dataclasses import replace

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import reproducing
from parity.cases.reshaping import case
from parity.classic_series import about, air, forecasted, made, timed
from pyfable import classic as c

quarterly = made(34, 4, (2001, 3), seed=41)
monthly = made(63, 12, (1998, 5), seed=42)
ROW = pl.int_range(1, pl.len() + 1)
R_HOLES = "data <- mutate(data, y = if_else(row_number() %% 20 < 3, NA, y))\n"
R_BOUNDS = """fc <- arrange(as_tibble(fc), across(any_of(c("g", ".model"))), t)
list(mean = mean(fc$y), upper = quantile(fc$y, 0.9))"""


def with_holes(data):
    return data.with_columns(y=pl.when(ROW % 20 >= 3).then("y"))


def slid(name, r, expression):
    code = f"{R_HOLES}mutate(group_by_key(data), m = {r})$m"
    return case(name, code, lambda data: with_holes(data).with_columns(m=expression)["m"])


def filled(direction):
    return case(
        f"fill {direction}",
        f"{R_HOLES}fill(group_by_key(data), y, .direction = '{direction}')$y",
        lambda data: with_holes(data).fill("y", direction=direction)["y"],
    )


def bounds(fable):
    table = fable.quantile(0.9)
    return {"mean": table[".mean"], "upper": table["90%"]}


def walks(data):
    return data.model(a=pf.NAIVE("y"), b=pf.SNAIVE("y")).forecast(h=6)


R_WALKS = "fc <- forecast(model(data, a = NAIVE(y), b = SNAIVE(y)), h = 6)\n"


def summed_in_groups(data):
    grouped = walks(data).with_columns(g=pl.col("k").str.len_chars() > 30).group_by("g", ".model")
    return bounds(grouped.summarise(y=pl.col("y").sum()))


def accuracy_of_sum(data):
    total = data.summarise(pl.col("y").sum())
    fable = walks(data.filter_index(end="2015")).summarise(pl.col("y").sum())
    return fable.accuracy(total, measures=["MASE", "winkler"]).to_dict()


def accuracy_by_step(data):
    fable = walks(data.stretch_tsibble(step=3, init=60).filter_index(end="2015"))
    numbered = fable.group_by_key().with_columns(h=ROW).ungroup()
    scores = numbered.as_fable(response="y", distribution="y").accuracy(data, by=["h", ".model"])
    return scores["RMSE"]


def pooled_draws(data):
    paths = data.rename({"k": ".rep", "y": ".sim"}).tail(170)
    return bounds(paths.as_fable("y"))


def averaged_models(data):
    fit = data.model(a=pf.NAIVE("y"), b=pf.MEAN("y"))
    mixed = fit.with_columns(m=(pl.col("a") + pl.col("b")) / 2)
    return mixed.select("m").forecast(h=3)[".mean"]


def applied_stlm(y):
    return c.stlm(y, model=c.stlm(y[:120], lambda_=0)).forecast(h=6)


def stlm_with_regressor(y):
    x = np.sqrt(np.arange(1, len(y) + 5))
    return c.forecast(c.stlm(y, method="arima", xreg=x[:-4]), newxreg=x[-4:])


def trading_days(centre, frequency, start, end):
    return about(
        quarterly,
        f"bizdays {centre} from {start} at {frequency} a year",
        f"c(bizdays(ts(0, {start}, c({end}, {frequency}), frequency = {frequency}), '{centre}'))",
        lambda y: c.bizdays(c.ts([0], start, (end, frequency), frequency), centre).values,
    )


WHOLE = ("mean", "lower", "upper", "fitted", "residuals")

CASES = [
    slid(
        "slide_dbl complete",
        "slider::slide_dbl(y, mean, .before = 1, .after = 2, .complete = TRUE)",
        pf.slide_dbl("y", np.mean, before=1, after=2, complete=True),
    ),
    slid(
        "slide_dbl at the ends",
        "slider::slide_dbl(y, sd, .before = 2, .after = 3)",
        pf.slide_dbl("y", "sd", before=2, after=3),
    ),
    slid(
        "slide_dbl without nulls",
        "slider::slide_dbl(y, median, na.rm = TRUE, .before = 6)",
        pf.slide_dbl("y", "median", before=6, na_rm=True),
    ),
    slid(
        "slide_dbl of any function",
        "slider::slide_dbl(y, function(x) diff(range(x)), .after = 3)",
        pf.slide_dbl("y", np.ptp, after=3),
    ),
    *(
        slid(f"rollmean {at}", f"zoo::rollmean(y, 4, NA, align = '{at}')", pf.rollmean("y", 4, at))
        for at in ("center", "left", "right")
    ),
    *map(filled, ("down", "up", "downup", "updown")),
    case(
        "count, distinct, arrange and relocate",
        """big <- filter(data, y > 400)
        list(n = count(big, k, sort = TRUE)$n, k = distinct(big, k)$k,
             y = head(arrange(as_tibble(data), desc(y))$y),
             names = names(relocate(data, y, .after = t)))""",
        lambda data: {
            "n": data.filter(pl.col("y") > 400).count("k", sort=True)["n"],
            "k": data.filter(pl.col("y") > 400).distinct("k")["k"],
            "y": data.arrange("y", descending=True)["y"][:6],
            "names": data.relocate("y", after="t").columns,
        },
    ),
    reproducing(
        "hierarchy.summed_forecasts",
        case(
            "sum of forecasts",
            R_WALKS + "fc <- summarise(group_by(fc, .model), y = sum(y))\n" + R_BOUNDS,
            lambda data: bounds(walks(data).summarise(pl.col("y").sum())),
        ),
    ),
    reproducing(
        "hierarchy.summed_forecasts",
        case(
            "sums of forecasts in groups",
            R_WALKS
            + "fc <- summarise(group_by(fc, g = nchar(k) > 30, .model), y = sum(y))\n"
            + R_BOUNDS,
            summed_in_groups,
        ),
    ),
    case(
        "mean of forecasts' means",
        R_WALKS + "summarise(fc, m = mean(.mean))$m",
        lambda data: walks(data).summarise(m=pl.col(".mean").mean())["m"],
    ),
    reproducing(
        "hierarchy.summed_forecasts",
        case(
            "accuracy of a sum of forecasts",
            """total <- summarise(data, y = sum(y)); data <- filter_index(data, . ~ "2015 Q4")\n"""
            + R_WALKS
            + """fc <- summarise(group_by(fc, .model), y = sum(y))
        as.list(accuracy(fc, total, list(MASE = MASE, winkler = winkler_score))[-(1:2)])""",
            accuracy_of_sum,
        ),
    ),
    case(
        "accuracy of a grouped fable by step",
        """all <- data; data <- filter_index(stretch_tsibble(data, 3, 60), . ~ "2015 Q4")\n"""
        + R_WALKS
        + """fc <- ungroup(mutate(group_by_key(fc), h = row_number()))
        fc <- as_fable(fc, response = "y", distribution = y)
        accuracy(fc, all, by = c("h", ".model"))$RMSE""",
        accuracy_by_step,
    ),
    case(
        "as_fable of draws",
        """draws <- summarise(tail(data, 170), y = distributional::dist_sample(list(y)))
        fc <- as_fable(draws, response = "y", distribution = y)\n"""
        + R_BOUNDS,
        pooled_draws,
    ),
    case(
        "arithmetic on a mable's columns",
        """fit <- mutate(model(data, a = NAIVE(y), b = MEAN(y)), m = (a + b) / 2)
        forecast(select(fit, k, m), h = 3)$.mean""",
        averaged_models,
    ),
    case(
        "outliers beyond the fences",
        """parts <- group_by_key(components(model(data, STL(y, robust = TRUE))))
        filter(parts, remainder < quantile(remainder, 0.25) - 1.5 * IQR(remainder) |
                      remainder > quantile(remainder, 0.75) + 1.5 * IQR(remainder))$y""",
        lambda data: data.model(pf.STL("y", robust=True)).outliers(1.5)["y"],
        match_r=True,
    ),
    *(
        replace(one, match_r=True)
        for one in (
            forecasted(air, "stlm", "forecast(stlm(y))", lambda y: c.forecast(c.stlm(y)), WHOLE),
            forecasted(
                air,
                "stlm of ARIMA, adjusted for bias",
                "forecast(stlm(y, 'per', method = 'arima', lambda = 0, biasadj = TRUE), h = 5)",
                lambda y: c.stlm(y, "per", method="arima", lambda_=0, biasadj=True).forecast(5),
                WHOLE,
                tolerance=1e-4,
            ),
            forecasted(
                air,
                "stlm applied to new data",
                "forecast(stlm(y, model = stlm(head(y, 120), lambda = 0)), h = 6)",
                applied_stlm,
                WHOLE,
            ),
            forecasted(
                monthly,
                "stlm of a function",
                "forecast(stlm(y, robust = TRUE, modelfunction = rw_model, drift = TRUE), h = 3)",
                lambda y: c.stlm(y, robust=True, modelfunction=c.rw_model, drift=True).forecast(3),
            ),
            forecasted(
                monthly,
                "stlm with a regressor",
                """x <- sqrt(seq_len(length(y) + 4))
                fit <- stlm(y, method = 'arima', xreg = head(x, -4))
                forecast(fit, h = 4, newxreg = tail(x, 4))""",
                stlm_with_regressor,
                tolerance=1e-4,
            ),
            about(
                air,
                "stlm's fitted values",
                "c(fitted(stlm(y, lambda = 0.5, biasadj = TRUE)))",
                lambda y: c.fitted(c.stlm(y, lambda_=0.5, biasadj=True)),
            ),
        )
    ),
    forecasted(
        quarterly,
        "rw_model",
        "forecast(rw_model(y, lag = 4, drift = TRUE, lambda = 0), h = 6)",
        lambda y: c.forecast(c.rw_model(y, 4, True, 0), h=6),
        WHOLE,
    ),
    forecasted(
        quarterly,
        "mean_model",
        "forecast(mean_model(y, lambda = 0.5), h = 2)",
        lambda y: c.forecast(c.mean_model(y, 0.5), h=2),
        WHOLE,
    ),
    forecasted(
        quarterly,
        "a level of zero",
        "forecast(ets(y, 'ANN'), h = 3, level = 0)",
        lambda y: c.forecast(c.ets(y, "ANN"), h=3, level=0),
    ),
    reproducing(
        "forecast.first_origin",
        timed(
            quarterly,
            "tsCV from R's first origin",
            "tsCV(y, snaive)",
            lambda y: c.tsCV(y, c.snaive),
        ),
    ),
    about(
        monthly,
        "tslm of BoxCox",
        "global_y <<- y; unname(coef(tslm(BoxCox(global_y, 0.3) ~ trend)))",
        lambda y: np.asarray(c.coef(c.tslm("BoxCox(y, 0.3) ~ trend", y))),
    ),
    timed(monthly, "rollmean of a ts", "zoo::rollmean(y, 4)", lambda y: c.rollmean(y, 4)),
    timed(
        monthly,
        "rollmean of a ts, filled",
        "zoo::rollmean(y, 5, fill = NA, align = 'right')",
        lambda y: c.rollmean(y, 5, fill=np.nan, align="right"),
    ),
    timed(
        monthly,
        "na_omit",
        "na.omit(cbind(a = y, b = ma(y, 5)))",
        lambda y: c.na_omit(c.ts_union(a=y, b=c.ma(y, 5))),
    ),
    # The years in which timeDate's holidays are right.
    trading_days("New York", 12, 1981, 2017),
    trading_days("London", 4, 1978, 2030),
    trading_days("NERC", 12, 1960, 2030),
    trading_days("Toronto", 12, 2011, 2020),
    trading_days("Zurich", 12, 2018, 2021),
]
