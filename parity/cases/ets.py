"""fable's ETS, MEAN and random walks, with transformations and the verbs."""

import contextlib
import io
from itertools import product

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import Case
from parity.tidy_data import (
    R_TSIBBLE,
    box_jenkins_sales,
    drug_sales,
    holidays,
    passengers,
    trips,
    tsibble_of,
)
from pyfable.stats.accuracy import DEFAULT_MEASURES

# R's numerical derivative is noisy near zero, which these forecasts stay clear of.
LOGIT = pf.new_transformation(lambda x: np.log(x / (700 - x)), lambda z: 700 / (1 + np.exp(-z)))

R_ESTIMATES = """
fit <- model(data, m = {model})
answer <- list(label = format(fit$m), tidy = as.list(tidy(fit))[c("term", "estimate")],
               glance = as.list(select(glance(fit), where(is.numeric))),
               fitted = tail(augment(fit)$.fitted, 6), innov = tail(augment(fit)$.innov, 6))
"""
R_FORECASTS = """
fc <- forecast(fit, h = 14)
c(answer, list(mean = fc$.mean, lower = quantile(fc$y, 0.025), upper = quantile(fc$y, 0.975)))
"""


def estimates(fit):
    return {
        "label": [f"<{label}>" for label in fit["m"]],
        "tidy": fit.tidy(),
        "glance": fit.glance(),
        "fitted": fit.augment()[".fitted"][-6:],
        "innov": fit.augment()[".innov"][-6:],
    }


def forecasts(fit):
    table = fit.forecast(h=14).hilo(95)
    return {"mean": table[".mean"], "lower": table["95%_lower"], "upper": table["95%_upper"]}


def fitting(name, inputs, family, formula, *, analytic=True, match_r=True, **keywords):
    """The same formula and keywords, given to both sides."""
    written = [f"{key} = {value!r}".replace("False", "FALSE") for key, value in keywords.items()]
    r = R_ESTIMATES.format(model=f"{family}({', '.join([formula, *written])})")

    def python(frame, unit):
        fit = tsibble_of(frame, unit).model(m=getattr(pf, family)(formula, **keywords))
        return estimates(fit) | (forecasts(fit) if analytic else {})

    code = R_TSIBBLE + r + (R_FORECASTS if analytic else "answer")
    return Case(name, inputs, code, python, match_r=match_r)


def verb(name, inputs, r, python, **options):
    return Case(name, inputs, R_TSIBBLE + r, lambda **given: python(tsibble_of(**given)), **options)


def printed(fit):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        fit.report()
    return out.getvalue().splitlines()


def reporting(name, inputs, family, formula):
    r = f"capture.output(report(model(data, {family}({formula}))))"
    return verb(name, inputs, r, lambda data: printed(data.model(getattr(pf, family)(formula))))


def refitting(name, **options):
    arguments = ", ".join(f"{key} = {str(value).upper()}" for key, value in options.items())
    r = R_ESTIMATES.format(model="ETS(y)").replace(
        "model(data, m = ETS(y))", f"refit(model(head(data, 60), m = ETS(y)), data, {arguments})"
    )

    def python(data):
        return estimates(data.head(60).model(m=pf.ETS("y")).refit(data, **options))

    return verb(name, holidays, r + "answer", python, match_r=True)


def combining(name, r, python):
    code = f"""
    fit <- model(data, a = ETS(y ~ error("A") + season("N")), b = SNAIVE(y), c = RW(y ~ drift()))
    fit <- transmute(fit, m = {r})
    answer <- list(fitted = fitted(fit)$.fitted)
    """

    def answer(data):
        parts = pf.ETS("y", error="A", season="N"), pf.SNAIVE("y"), pf.RW("y", drift=True)
        fit = data.model(m=python(*parts))
        return {"fitted": fit.fitted()[".fitted"]} | forecasts(fit)

    return verb(
        f"combination, {name}",
        holidays,
        code + R_FORECASTS,
        answer,
        match_r=("tidy.combination_order",),
    )


SPLIT = """
fit <- model(filter_index(data, . ~ "2015 Q4"),
             a = ETS(y), b = SNAIVE(y), c = RW(log(y) ~ drift()))
numeric_columns <- function(x) as.list(select(arrange(x, k, .model), where(is.numeric)))
"""


def split(data):
    models = {"a": pf.ETS("y"), "b": pf.SNAIVE("y"), "c": pf.RW("log(y) ~ drift()")}
    return data.filter_index(end="2015 Q4").model(**models)


def rolling(data):
    origins = [data.head(n).to_polars().with_columns(id=n) for n in (60, 64, 68, 72)]
    stretched = pf.tsibble(pl.concat(origins), "t", "id")
    return stretched.model(pf.RW("y ~ drift()")).forecast(h=4).accuracy(data, by="h")


CASES = [
    *(
        fitting(
            f"ETS({error},{trend},{season})",
            holidays,
            "ETS",
            f'y ~ error("{error}") + trend("{trend}") + season("{season}")',
            analytic=trend[0] != "M" and (error, season) != ("A", "M"),
        )
        for error, trend, season in product("AM", ("N", "A", "Ad", "M", "Md"), "NAM")
    ),
    fitting("automatic, monthly", passengers, "ETS", "y"),
    fitting("automatic, keyed", trips, "ETS", "y"),
    fitting("automatic, with zeros", lambda: trips("Barkly"), "ETS", "y"),
    fitting("automatic, integer index", box_jenkins_sales, "ETS", "y"),
    fitting(
        "under three cycles",
        lambda: {**passengers(), "frame": passengers()["frame"][:30]},
        "ETS",
        'y ~ season(c("A", "M"))',
    ),
    fitting(
        "unrestricted",
        holidays,
        "ETS",
        'y ~ trend(c("N", "A", "M"))',
        restrict=False,
        analytic=False,
    ),
    fitting("some components", drug_sales, "ETS", 'y ~ error("A") + trend(c("A", "Ad"))'),
    fitting("another period", passengers, "ETS", 'y ~ season("A", period = 6)'),
    fitting("a period of two", holidays, "ETS", 'y ~ trend("N") + season("A", period = 2)'),
    fitting("fixed alpha", holidays, "ETS", 'y ~ trend("A", alpha = 0.3)'),
    fitting(
        "fixed beta and phi", box_jenkins_sales, "ETS", 'y ~ trend("Ad", beta = 0.2, phi = 0.9)'
    ),
    fitting("fixed gamma", drug_sales, "ETS", 'y ~ season("M", gamma = 0.25)'),
    fitting(
        "ranges",
        drug_sales,
        "ETS",
        'y ~ trend("Ad", alpha_range = c(0.2, 0.4), phi_range = c(0.5, 0.9))',
    ),
    *(
        fitting(f"opt_crit {c}", holidays, "ETS", "y", opt_crit=c)
        for c in ("amse", "mse", "sigma", "mae")
    ),
    fitting("nmse", box_jenkins_sales, "ETS", 'y ~ trend("Ad")', opt_crit="amse", nmse=7),
    fitting("bounds usual", holidays, "ETS", "y", bounds="usual"),
    # R misjudges the unit root of trendless seasonal models here, and cannot start them.
    fitting("bounds admissible", holidays, "ETS", 'y ~ trend(c("A", "Ad"))', bounds="admissible"),
    fitting("bounds admissible, no season", box_jenkins_sales, "ETS", "y", bounds="admissible"),
    *(fitting(f"ic {ic}", trips, "ETS", "y", ic=ic) for ic in ("aic", "bic")),
    *(
        fitting(
            f"transformed {left}",
            drug_sales,
            "ETS",
            f'{left} ~ error("A") + trend("A")',
            match_r=False,
        )
        for left in (
            "log(y)",
            "sqrt(y)",
            "box_cox(y, 0.3)",
            "log(2 * y + 1)/3",
            "log10(y)",
        )
    ),
    *(
        fitting(f"{family}({formula})", trips, family, formula, match_r=False)
        for family, formula in [
            ("MEAN", "y"),
            ("MEAN", "y ~ window(8)"),
            ("NAIVE", "y"),
            ("NAIVE", "log(y)"),
            ("RW", "y ~ drift()"),
            ("RW", "y ~ lag(3) + drift()"),
            ("SNAIVE", "y"),
            ("SNAIVE", 'y ~ lag("2 years") + drift()'),
        ]
    ),
    reporting("report, seasonal", passengers, "ETS", "y"),
    reporting("report, transformed", box_jenkins_sales, "ETS", "log(y)"),
    reporting("report, additive", drug_sales, "ETS", 'y ~ error("A") + season("A")'),
    reporting("report, mean", passengers, "MEAN", "y"),
    reporting("report, drift", passengers, "RW", "y ~ drift()"),
    refitting("refit", reestimate=False),
    refitting("refit, keeping the initial states", reinitialise=False),
    refitting("refit, estimating again", reestimate=True),
    verb(
        "components",
        passengers,
        "as.list(select(as_tibble(components(model(data, ETS(y)))), where(is.numeric), -t))",
        lambda data: data.model(pf.ETS("y")).components(),
    ),
    verb(
        "training accuracy",
        trips,
        SPLIT + "numeric_columns(accuracy(fit))",
        lambda data: split(data).accuracy(),
    ),
    verb(
        "test accuracy",
        trips,
        SPLIT + "measures <- c(point_accuracy_measures, MSE = MSE)\n"
        "numeric_columns(accuracy(forecast(fit, h = 8), data, measures))",
        lambda data: split(data).forecast(h=8).accuracy(data, measures=[*DEFAULT_MEASURES, "MSE"]),
    ),
    verb(
        "accuracy by horizon over rolling origins",
        holidays,
        """
        data <- as_tsibble(select(as_tibble(data), -k), index = t)
        origins <- stretch_tsibble(head(data, 72), .init = 60, .step = 4)
        fc <- forecast(model(origins, RW(y ~ drift())), h = 4)
        fc <- as_fable(ungroup(mutate(group_by(fc, .id), h = row_number())), "y", y)
        as.list(select(accuracy(fc, data, by = c("h", ".model")), where(is.numeric)))
        """,
        lambda data: rolling(data.drop("k")),
    ),
    combining("mean of three", "(a + b + c)/3", lambda a, b, c: (a + b + c) / 3),
    combining("weighted sum", "0.7 * a + 0.3 * b", lambda a, b, c: 0.7 * a + 0.3 * b),
    combining("ensemble", "combination_ensemble(a, b, c)", pf.combination_model),
    combining(
        "inverse variance",
        'combination_ensemble(a, b, c, weights = "inv_var")',
        lambda *models: pf.combination_model(*models, weights="inv_var"),
    ),
    verb(
        "a negative Box-Cox power, whose bounds fable swaps",
        drug_sales,
        """
        fc <- forecast(model(data, SNAIVE(box_cox(y, -0.2))), h = 14)
        a <- quantile(fc$y, 0.025); b <- quantile(fc$y, 0.975)
        list(mean = fc$.mean, lower = pmin(a, b), upper = pmax(a, b))
        """,
        lambda data: forecasts(data.model(pf.SNAIVE("box_cox(y, -0.2)"))),
    ),
    verb(
        "a user's own transformation",
        passengers,
        """
        logit <<- new_transformation(function(x) log(x/(700 - x)), function(x) 700/(1 + exp(-x)))
        fc <- forecast(model(data, RW(logit(y) ~ drift())), h = 14)
        list(mean = fc$.mean, lower = quantile(fc$y, 0.025), upper = quantile(fc$y, 0.975))
        """,
        lambda data: forecasts(data.model(pf.RW(LOGIT("y"), drift=True))),
    ),
]
