"""stats::arima, and the forecast package's Arima and auto.arima."""

import numpy as np

import pyfable as pf
from parity.case import Case
from parity.cases.arima import M3, TOLERANCE
from parity.classic_series import (
    about,
    air,
    covariances_and_intervals,
    forecasted,
    made,
    printed,
    sales,
    timed,
)
from parity.competitions import Series
from parity.m3_arima import FORECAST_CODE, classic_answers
from pyfable import classic as c
from pyfable.classic.calls import format_call

quarterly = made(70, 4, (2001, 3), seed=4)
yearly = made(40, 1, 1980, seed=6, slope=3)
flat = made(90, seed=9, slope=0)
holed = made(64, 4, 2001, seed=10, missing=(6, 30, 31))
late = made(50, seed=11, slope=0, missing=(0, 1))
daily = made(300, 7, seed=12, slope=0.05)
hourly = made(170, 24, seed=13, slope=0.05)
R_REGRESSORS = "X <- cbind(a = sin(1:200 / 3), b = (1:200 * 37) %% 11); "
T = np.arange(1, 201)
X = {"a": np.sin(T / 3), "b": T * 37 % 11}


def consumption():
    return c.as_ts(pf.datasets.us_change().select("Consumption"))


def rows_of_x(start, count):
    return {name: column[start : start + count] for name, column in X.items()}


R_DESCRIBE = """
fc <- if (is.null(past)) forecast(fit, h = 6) else forecast(fit, xreg = X[length(y) + 1:6, ])
Filter(length, list(method = fc$method, names = names(fit$coef), coef = unname(fit$coef),
  se = unname(sqrt(diag(as.matrix(fit$var.coef)))), sigma2 = fit$sigma2, loglik = fit$loglik,
  aic = c(na.omit(fit$aic)), aicc = c(na.omit(fit$aicc)), bic = c(na.omit(fit$bic)),
  arma = fit$arma, nobs = fit$nobs, fitted = tail(c(fitted(fit)), 4),
  mean = c(fc$mean), lower = c(t(fc$lower)), upper = c(t(fc$upper))))
"""


def describe(fit):
    future = rows_of_x(len(fit.x), 6) if fit.regressor_names else None
    fc = c.forecast(fit, h=6, xreg=future)
    fields = ("coef", "sigma2", "loglik", "aic", "aicc", "bic", "arma", "nobs")
    return {name: getattr(fit, name) for name in fields} | {
        "names": list(fit.coef),
        "se": np.sqrt(fit.var_coef.values.diagonal()),
        "fitted": c.fitted(fit)[-4:],
        **{name: fc[name] for name in ("method", "mean", "lower", "upper")},
    }


def fitting(series, name, function, regressors=False, r_options="", **options):
    shown = {key: value for key, value in options.items() if not r_options.startswith(key)}
    arguments = ["y", format_call("", shown)[1:-1], r_options, "xreg = past" * regressors]
    call = f"{function.replace('_', '.')}({', '.join(filter(None, arguments))})"
    past = "X[seq_along(y), ]" if regressors else "NULL"

    def python(y):
        xreg = rows_of_x(0, len(y)) if regressors else None
        return describe(getattr(c, function)(y, xreg=xreg, **options))

    r = f"{R_REGRESSORS} past <- {past}; fit <- {call} {R_DESCRIBE}"
    return about(series, f"{function}, {name}", r, python, tolerance=TOLERANCE)


def from_m3(y, m, h):
    ((label, cells),) = classic_answers([Series("one", "", m, np.array(y, float), np.empty(h))])
    return {"label": label} | dict(zip(("mean", "lower", "upper"), cells.T, strict=True))


AIRLINE = {"order": (0, 1, 1), "seasonal": (0, 1, 1)}
NA = float("nan")

CASES = [
    fitting(air, "airline", "arima", **AIRLINE),
    fitting(consumption, "mean", "arima", order=(1, 0, 3)),
    fitting(consumption, "CSS", "arima", order=(2, 0, 1), method="CSS"),
    fitting(sales, "conditioned", "arima", order=(1, 1, 1), method="CSS", n_cond=5),
    fitting(sales, "ML", "arima", order=(1, 1, 1), method="ML"),
    fitting(consumption, "untransformed", "arima", order=(2, 0, 0), transform_pars=False),
    fitting(consumption, "fixed", "arima", order=(1, 0, 2), fixed=(NA, 0, NA, NA)),
    fitting(consumption, "started", "arima", order=(1, 0, 1), init=(0.5, NA, 0.7)),
    fitting(holed, "nulls", "arima", order=(1, 1, 0), seasonal=(0, 1, 1)),
    fitting(
        sales,
        "own period",
        "arima",
        r_options="seasonal = list(order = c(1, 0, 0), period = 5)",
        order=(0, 1, 1),
        seasonal={"order": (1, 0, 0), "period": 5},
    ),
    fitting(air, "three differences", "Arima", order=(0, 2, 1), seasonal=(0, 1, 1)),
    fitting(air, "logged", "Arima", lambda_=0, **AIRLINE),
    fitting(air, "means", "Arima", lambda_=0.3, biasadj=True, **AIRLINE),
    fitting(sales, "drift", "Arima", order=(1, 1, 1), include_drift=True),
    fitting(yearly, "mean and drift", "Arima", order=(1, 0, 0), include_drift=True),
    fitting(
        quarterly,
        "seasonal drift",
        "Arima",
        order=(1, 0, 0),
        seasonal=(1, 1, 0),
        include_constant=True,
    ),
    fitting(consumption, "zero mean", "Arima", order=(2, 0, 0), include_constant=False),
    fitting(sales, "random walk", "Arima", order=(0, 1, 0)),
    fitting(flat, "regressors", "Arima", True, order=(1, 0, 1)),
    fitting(yearly, "regressors and drift", "Arima", True, order=(0, 1, 1), include_drift=True),
    fitting(holed, "nulls", "Arima", order=(1, 0, 0), seasonal=(0, 1, 1), include_drift=True),
    fitting(air, "logged", "auto_arima", lambda_=0),
    fitting(quarterly, "quarterly", "auto_arima"),
    fitting(consumption, "over 150 points", "auto_arima"),
    fitting(consumption, "exhaustive", "auto_arima", stepwise=False, max_order=3),
    fitting(sales, "exhaustive and exact", "auto_arima", stepwise=False, max_order=3, ic="bic"),
    fitting(
        quarterly, "limits", "auto_arima", d=1, D=0, max_p=1, max_Q=1, start_q=0, allowdrift=False
    ),
    fitting(quarterly, "not seasonal", "auto_arima", seasonal=False, ic="aic"),
    fitting(flat, "stationary", "auto_arima", stationary=True),
    fitting(yearly, "Dickey-Fuller", "auto_arima", test="adf"),
    fitting(quarterly, "regressors", "auto_arima", True),
    fitting(holed, "nulls", "auto_arima"),
    fitting(late, "leading nulls", "auto_arima"),
    fitting(daily, "daily", "auto_arima"),
    fitting(daily, "truncated", "auto_arima", truncate=200),
    fitting(hourly, "period 24", "auto_arima", max_P=1, max_Q=0, max_p=2, max_q=2),
    forecasted(
        yearly,
        "a model applied to more data",
        "forecast(Arima(y, model = Arima(head(y, 30), c(1, 0, 0), include.drift = TRUE)), h = 3)",
        lambda y: c.Arima(y, model=c.Arima(y[:30], (1, 0, 0), include_drift=True)).forecast(3),
        tolerance=TOLERANCE,
    ),
    about(
        air,
        "predict",
        "lapply(predict(arima(y, c(0, 1, 1), c(0, 1, 1)), n.ahead = 14), c)",
        lambda y: c.predict(c.arima(y, **AIRLINE), n_ahead=14),
        tolerance=TOLERANCE,
    ),
    about(
        consumption,
        "covariance",
        "c(arima(y, c(2, 0, 0))$var.coef[1:2, 1:2])",
        lambda y: c.arima(y, (2, 0, 0)).var_coef.values[:2, :2],
        tolerance=TOLERANCE,
    ),
    about(
        yearly,
        "fitted three steps ahead",
        "tail(c(fitted(Arima(y, c(1, 1, 1)), h = 3)), 30)",
        lambda y: c.fitted(c.Arima(y, (1, 1, 1)), h=3)[-30:],
        tolerance=TOLERANCE,
    ),
    about(
        air,
        "checkresiduals",
        "unname(checkresiduals(Arima(y, c(0, 1, 1), c(0, 1, 1)), plot = FALSE)$p.value)",
        lambda y: c.checkresiduals(c.Arima(y, **AIRLINE), plot=False).p_value,
        tolerance=TOLERANCE,
    ),
    timed(
        sales,
        "simulate",
        "simulate(Arima(y, c(1, 1, 1), include.drift = TRUE), 12, seed = 1)",
        lambda y: c.simulate(c.Arima(y, (1, 1, 1), include_drift=True), 12, seed=1),
        tolerance=TOLERANCE,
    ),
    about(
        consumption,
        "vcov and confint",
        "fit <- Arima(y, c(2, 0, 0)); c(vcov(fit), confint(fit), confint(fit, 'ar2', 0.8))",
        lambda y: covariances_and_intervals(c.Arima(y, (2, 0, 0)), "ar2"),
        tolerance=TOLERANCE,
    ),
    printed(consumption, "Arima", "Arima(y, c(2, 0, 0))", lambda y: c.Arima(y, (2, 0, 0))),
    printed(
        air,
        "logged",
        "Arima(y, c(0, 1, 0), lambda = 0)",
        lambda y: c.Arima(y, (0, 1, 0), lambda_=0),
    ),
    printed(sales, "arima", "x <- y; arima(x, c(0, 1, 1))", lambda x: c.arima(x, (0, 1, 1))),
    *(
        Case(
            f"M3 {one['name']}",
            lambda one=one: {name: one[name] for name in "ymh"},
            f"within({{{FORECAST_CODE}}}, rm(AICc))",
            from_m3,
            packages=("forecast",),
            tolerance=TOLERANCE,
        )
        for one in M3
    ),
]
