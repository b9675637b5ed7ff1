"""The forecast package's tbats, bats and dshw, and TBATS against the first."""

from dataclasses import replace

import numpy as np

import pyfable as pf
from parity.classic_series import about, air, made, sales
from pyfable import classic as c
from pyfable.classic.calls import format_call

TOLERANCE = 1e-5
SLOPE_VARIANCE = ("tbats.slope_variance",)

quarterly = made(60, 4, (2001, 3), seed=4)
negative = made(48, 12, 2001, seed=5, level=-10)
weekly = made(160, 52.18, 2001, seed=6, slope=0.1)
early_gap = made(70, 4, 2001, seed=7, missing=(8,))


def cycles(n, *periods, seed=1):
    """A positive series in which each period has a shape of its own, and the errors are AR(1)."""

    def series():
        rng, t = np.random.default_rng(seed), np.arange(n)
        errors = np.convolve(rng.normal(size=n), 0.6 ** np.arange(20))[:n]
        shapes = sum(np.resize(rng.normal(0, 6, period), n) for period in periods)
        return c.ts((100 + 0.05 * t + shapes + errors).round(3))

    return series


R_DESCRIBE = """
fc <- forecast(fit, h = 9)
c(Filter(length, c(fit[c("alpha", "beta", "damping.parameter", "gamma.one.values",
  "gamma.two.values", "gamma.values", "k.vector", "seasonal.periods", "variance", "AIC")],
  list(ar = c(fit$ar.coefficients), ma = c(fit$ma.coefficients)))),
  list(method = fc$method, seeds = c(fit$seed.states), states = fit$x[, ncol(fit$x)],
  fitted = tail(c(fitted(fit)), 4), residuals = tail(c(residuals(fit)), 4),
  mean = c(fc$mean), lower = c(t(fc$lower)), upper = c(t(fc$upper))))
"""
FIELDS = (
    "alpha beta damping.parameter gamma.one.values gamma.two.values gamma.values k.vector "
    "seasonal.periods variance AIC"
)


def describe(fit):
    fc = c.forecast(fit, h=9)
    return {name: fit[name] for name in FIELDS.split()} | {
        "ar": fit.ar_coefficients,
        "ma": fit.ma_coefficients,
        "seeds": fit.seed_states,
        "states": fit.states[:, -1],
        "fitted": c.fitted(fit)[-4:],
        "residuals": c.residuals(fit)[-4:],
        **{name: fc[name] for name in ("method", "mean", "lower", "upper")},
    }


def case(series, name, r, python, match_r=SLOPE_VARIANCE):
    return about(series, name, r, python, tolerance=TOLERANCE, match_r=match_r)


def rounded(case, tolerance=1e-3):
    """TBATS takes the airline data's lambda to 1e-8, where Box-Cox keeps only eight digits.

    R's own answer then moves by as much as the gap to pyfable's when `bc.upper` changes in its last
    digit, as ``python -m parity.last_digit`` shows.
    """
    return replace(
        case,
        inputs=lambda: case.inputs() | {"upper": 1.0},
        r=f"tbats <- function(...) forecast::tbats(..., bc.upper = upper); {case.r}",
        python=lambda upper, **series: case.python(**series),
        tolerance=tolerance,
    )


def fitting(series, name, function, **options):
    """Given periods go with bare values."""
    bare = "seasonal_periods" in options
    call = format_call(function, options).replace("(", f"({'c(y)' if bare else 'y'}, ", 1)

    def python(y):
        return describe(getattr(c, function)(y.values if bare else y, **options))

    r = f"fit <- {call.replace(', )', ')')} {R_DESCRIBE}"
    return case(series, name, r, python)


R_DSHW = """
c(fc$model[c("mape", "mse", "alpha", "beta", "gamma", "omega", "phi", "l0", "b0", "s10", "s20")],
  list(mean = c(fc$mean), times = tsp(fc$mean), fitted = c(fc$fitted), errors = c(fc$residuals)))
"""


def describe_dshw(fc):
    parts = {"times": c.tsp(fc.mean), "fitted": fc.fitted, "errors": fc.residuals}
    return vars(fc.model) | parts | {"mean": fc.mean}


def smoothing(series, name, **options):
    call = format_call("dshw", options).replace("(", "(y, ", 1)
    return about(
        series, name, f"fc <- {call} {R_DSHW}", lambda y: describe_dshw(c.dshw(y, **options))
    )


def verbs(name, least_lambda):
    def python(y):
        fit = c.tbats(y, use_box_cox=True, bc_lower=least_lambda)
        return {
            "components": c.tbats_components(fit).values.T,
            "seasonal": c.seasonal(fit),
            "seasadj": c.seasadj(fit),
            "accuracy": c.accuracy(fit),
            "ahead": c.fitted(fit, h=3),
            "test": c.checkresiduals(fit, plot=False).p_value,
            "path": c.simulate(fit, 6, seed=3),
            "bootstrapped": c.simulate(fit, 6, seed=3, bootstrap=True),
        }

    r = f"""fit <- tbats(y, use.box.cox = TRUE, bc.lower = {least_lambda})
    list(components = c(tbats.components(fit)), seasonal = c(seasonal(fit)),
      seasadj = c(seasadj(fit)), accuracy = c(accuracy(fit)), ahead = c(fitted(fit, h = 3)),
      test = checkresiduals(fit, plot = FALSE)$p.value, path = c(simulate(fit, 6, seed = 3)),
      bootstrapped = c(simulate(fit, 6, seed = 3, bootstrap = TRUE)))"""
    return case(air, name, r, python, match_r=(*SLOPE_VARIANCE, "tbats.seasadj"))


def simulated_intervals(y):
    c.set_seed(1)
    fc = c.forecast(c.tbats(y), h=3, simulate=True, npaths=20)
    return {"mean": fc.mean, "lower": fc.lower, "upper": fc.upper}


def tidy(y):
    fit = y.to_tsibble().model(m=pf.TBATS())
    bounds = fit.forecast(h=9).hilo(95)
    return {
        "method": fit.to_polars()["m"],
        "AIC": fit.glance()["AIC"],
        "mean": bounds[".mean"],
        "lower": bounds["95%_lower"],
        "upper": bounds["95%_upper"],
    }


def printout(series, function):
    r = f"""text <- trimws(capture.output(print({function}(y))), "right")
    text[!grepl("^attr|^[[]1[]]", text)]"""
    return case(
        series, f"{function} prints", r, lambda y: repr(getattr(c, function)(y)).split("\n")
    )


CASES = [
    rounded(fitting(air, "tbats", "tbats")),
    rounded(fitting(air, "tbats, bias-adjusted", "tbats", biasadj=True, use_arma_errors=False)),
    fitting(air, "tbats, lambda's limits", "tbats", use_box_cox=True, bc_lower=0.2, bc_upper=1.5),
    fitting(quarterly, "tbats, quarterly", "tbats"),
    fitting(quarterly, "tbats, no trend", "tbats", use_trend=False, max_p=1, max_q=0),
    fitting(quarterly, "tbats, damped", "tbats", use_trend=True, use_damped_trend=True),
    fitting(negative, "tbats, negative values", "tbats", use_box_cox=True),
    fitting(weekly, "tbats, fractional period", "tbats", use_box_cox=False),
    fitting(sales, "tbats, no season", "tbats"),
    fitting(cycles(200, 6, 24), "tbats, nested seasons", "tbats", seasonal_periods=(6, 24)),
    fitting(cycles(190, 19), "tbats, many harmonics", "tbats", seasonal_periods=19),
    fitting(air, "bats", "bats"),
    fitting(
        sales, "bats, only alpha", "bats", use_trend=False, use_box_cox=False, max_p=0, max_q=0
    ),
    # With ARMA errors, these are the departure "tbats.bats_likelihood".
    fitting(
        cycles(150, 4, 12),
        "bats, nested seasons",
        "bats",
        seasonal_periods=(4, 12),
        use_arma_errors=False,
    ),
    fitting(
        cycles(150, 6, 15),
        "bats, seasons with a factor",
        "bats",
        seasonal_periods=(6, 15),
        use_arma_errors=False,
    ),
    fitting(
        cycles(150, 5, 7),
        "bats, unrelated seasons",
        "bats",
        seasonal_periods=(5, 7),
        use_arma_errors=False,
    ),
    case(
        early_gap,
        "tbats, an early gap",
        "fit <- suppressWarnings(tbats(y)); list(AIC = fit$AIC, fitted = c(fitted(fit)))",
        lambda y: {"AIC": (fit := c.tbats(y)).AIC, "fitted": fit.fitted[9:]},
    ),
    case(
        quarterly,
        "tbats, applied to more data",
        f"fit <- tbats(y, model = tbats(head(y, 40))) {R_DESCRIBE}",
        lambda y: describe(c.tbats(y, model=c.tbats(y[:40]))),
    ),
    verbs("tbats, verbs", 0.2),
    # The mean error is near zero, so R moves it, relatively, by more than the rest.
    rounded(verbs("tbats, verbs at a lambda of zero", 0), 1e-2),
    case(
        quarterly,
        "tbats, simulated intervals",
        """set.seed(1); fc <- forecast(tbats(y), h = 3, simulate = TRUE, npaths = 20)
        list(mean = c(fc$mean), lower = c(t(fc$lower)), upper = c(t(fc$upper)))""",
        simulated_intervals,
    ),
    printout(negative, "tbats"),
    printout(negative, "bats"),
    rounded(
        case(
            air,
            "TBATS",
            """fit <- tbats(y, biasadj = TRUE); fc <- forecast(fit, h = 9, level = 95)
        list(method = fc$method, AIC = fit$AIC, mean = c(fc$mean), lower = c(fc$lower),
          upper = c(fc$upper))""",
            tidy,
        )
    ),
    smoothing(air, "dshw", period1=4, period2=12),
    smoothing(cycles(150, 5, 15), "dshw, odd periods", period1=15, period2=5, h=40),
    smoothing(air, "dshw, transformed", period1=3, period2=12, lambda_=0.3, biasadj=True),
    smoothing(air, "dshw, partly fixed", period1=6, period2=12, alpha=0.3, armethod=False),
    about(
        air,
        "dshw, applied to more data",
        f"fc <- dshw(y, model = dshw(head(y, 96), 4, 12)) {R_DSHW}",
        lambda y: describe_dshw(c.dshw(y, model=c.dshw(y[:96], 4, 12))),
    ),
]
