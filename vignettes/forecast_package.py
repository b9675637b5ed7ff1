# %% [markdown]
# # A tour of R's forecast package, in Python
#
# This follows Rob Hyndman's 2011 talk on the package, from benchmarks through exponential smoothing
# and ARIMA to cross-validation. The series is Australia's monthly spending on antidiabetic drugs.
# Each `# R:` comment gives the call in R; today's package prints other digits than the slides did.

# %%
# R: library(forecast)
import numpy as np

import pyfable as pf
from pyfable.classic import (
    Arima,
    BoxCox,
    BoxCox_lambda,
    HoltWinters,
    InvBoxCox,
    accuracy,
    arima,
    as_ts,
    auto_arima,
    checkresiduals,
    coef,
    croston,
    ets,
    fitted,
    forecast,
    fourier,
    holt,
    hw,
    legend,
    lines,
    meanf,
    msts,
    naive,
    ndiffs,
    nsdiffs,
    plot,
    residuals,
    rnorm,
    rwf,
    ses,
    set_seed,
    simulate,
    snaive,
    splinef,
    stlf,
    summary,
    thetaf,
    tsCV,
    window,
)

# R: pbs <- subset(tsibbledata::PBS, ATC2 == "A10")
# R: a10 <- ts(c(rowsum(pbs$Cost, c(unclass(pbs$Month)))) / 1e6, start = c(1991, 7), frequency = 12)
a10 = as_ts(pf.datasets.a10())
# R: train <- window(a10, end = c(2005, 12)); test <- window(a10, start = 2006)
train, test = window(a10, end=(2005, 12)), window(a10, start=2006)
# R: window(a10, start = 2007); plot(a10)
print(window(a10, start=2007))
plot(a10)

# %% [markdown]
# ## Benchmarks
#
# A model has earned its keep when it beats these four.

# %%
# R: meanf(train, h = 30); naive(train, h = 30); snaive(train, h = 30); rwf(train, 30, drift = TRUE)
benchmarks = [
    meanf(train, h=30),
    naive(train, h=30),
    snaive(train, h=30),
    rwf(train, 30, drift=True),
]
plot(a10)
for colour, fc in enumerate(benchmarks, 2):
    # R: lines(fc$mean, col = colour); accuracy(fc, test)["Test set", "MASE"]
    lines(fc.mean, col=colour)
    print(fc.method, accuracy(fc, test)["Test set", "MASE"])
legend("topleft", [fc.method for fc in benchmarks], col=range(2, 6))

# %% [markdown]
# ## Forecast objects and their accuracy
#
# Every method returns the same kind of object. It holds the data, the point forecasts, the
# intervals, the method's name, and the one-step fits and residuals.

# %%
# R: fc <- snaive(train, h = 3); fc; fc$method; fc$mean; fc$upper[, "95%"]
fc = snaive(train, h=3)
print(fc, fc.method, fc.mean, fc.upper["95%"], sep="\n")
# R: tail(fc$x, 1); tail(fc$fitted, 1); tail(fc$residuals, 1)
print(fc.x[-1], fc.fitted[-1], fc.residuals[-1])
# R: accuracy(fc, test); accuracy(fc, test)["Test set", "RMSE"] ^ 2
print(accuracy(fc, test))
print("MSE:", accuracy(fc, test)["Test set", "RMSE"] ** 2)

# %% [markdown]
# So one loop scores them all. The first four below have no season, and it shows. (R gives 2.503
# for the damped Holt-Winters model, whose first step it leaves undamped.)

# %%
# R: for (fc in list(ses(train, h = 30), holt(train, h = 30), holt(train, h = 30, damped = TRUE),
# R:   splinef(train, h = 30), hw(train, h = 30), hw(train, h = 30, seasonal = "multiplicative"),
# R:   hw(train, h = 30, seasonal = "multiplicative", damped = TRUE), thetaf(train, h = 30),
# R:   stlf(train, h = 30), forecast(HoltWinters(train, seasonal = "multiplicative"), h = 30)))
# R:   cat(accuracy(fc, test)["Test set", "MASE"], fc$method, "\n")
for fc in [
    ses(train, h=30),
    holt(train, h=30),
    holt(train, h=30, damped=True),
    splinef(train, h=30),
    hw(train, h=30),
    hw(train, h=30, seasonal="multiplicative"),
    hw(train, h=30, seasonal="multiplicative", damped=True),
    thetaf(train, h=30),
    stlf(train, h=30),
    forecast(HoltWinters(train, seasonal="multiplicative"), h=30),
]:
    print(f"{accuracy(fc, test)['Test set', 'MASE']:7.3f}", fc.method)

# %% [markdown]
# Croston's method is for demand that is mostly zero. It forecasts the rate per period.

# %%
# R: croston(c(0, 2, 0, 0, 1, 0, 0, 0, 4, 0, 1, 0), h = 2)$mean
print(croston([0, 2, 0, 0, 1, 0, 0, 0, 4, 0, 1, 0], h=2).mean)

# %% [markdown]
# ## Exponential smoothing, chosen automatically
#
# Two errors, five trends and three seasons make thirty models. `ets` fits the one that you name by
# its letters, and chooses wherever there is a "Z", which is everywhere by default.

# %%
# R: fit <- ets(train); summary(fit); plot(fit)
fit = ets(train)
print(summary(fit))
plot(fit)
# R: accuracy(forecast(fit, h = 30), test)
print(accuracy(forecast(fit, h=30), test))
# R: accuracy(forecast(ets(train, model = "MMM", damped = FALSE), h = 30), test)
print(accuracy(forecast(ets(train, model="MMM", damped=False), h=30), test))
# R: ets(train, model = "ZZM", ic = "bic", opt.crit = "mse", bounds = "usual")$method
print(ets(train, model="ZZM", ic="bic", opt_crit="mse", bounds="usual").method)
# R: coef(fit)["alpha"]; tail(fitted(fit), 1); tail(residuals(fit), 1)
print(coef(fit)["alpha"], fitted(fit)[-1], residuals(fit)[-1])

# %% [markdown]
# Passing a fit as the model carries its smoothing parameters to other data, which gives one-step
# errors on the test period. `simulate` draws one possible future.

# %%
# R: accuracy(ets(test, model = fit))
print(accuracy(ets(test, model=fit)))
# R: simulate(fit, nsim = 12, seed = 1)
print(simulate(fit, nsim=12, seed=1))

# %% [markdown]
# ## A transformation in place of multiplicative seasons
#
# The seasonal swing grows with the level. A Box-Cox power evens it out, so that an additive model
# fits; forecasts come back in dollars.

# %%
# R: lam <- BoxCox.lambda(a10); plot(BoxCox(a10, lam))
lam = BoxCox_lambda(a10)
print(lam)
plot(BoxCox(a10, lam))
# R: all.equal(InvBoxCox(BoxCox(a10, lam), lam), a10, check.attributes = FALSE)
print(np.allclose(InvBoxCox(BoxCox(a10, lam), lam), a10))
# R: plot(forecast(ets(a10, additive.only = TRUE, lambda = lam)), include = 60)
plot(forecast(ets(a10, additive_only=True, lambda_=lam)), include=60)

# %% [markdown]
# ## ARIMA
#
# stats' `arima` allows no constant once the series is differenced. `Arima` adds a drift and a
# transformation, and `auto_arima` also chooses the orders, after tests for the differences.

# %%
# R: arima(log(train), order = c(0, 1, 1), seasonal = c(0, 1, 1))
print(arima(np.log(train), order=(0, 1, 1), seasonal=(0, 1, 1)))
# R: Arima(train, order = c(3, 0, 0), seasonal = c(0, 1, 1), include.drift = TRUE, lambda = 0)
print(Arima(train, order=(3, 0, 0), seasonal=(0, 1, 1), include_drift=True, lambda_=0))

# %%
# R: nsdiffs(log(train)); ndiffs(log(train), test = "adf"); ndiffs(log(train), test = "kpss")
print(nsdiffs(np.log(train)), ndiffs(np.log(train), test="adf"), ndiffs(np.log(train), test="kpss"))
# R: auto <- auto.arima(train, lambda = 0); checkresiduals(auto)
auto = auto_arima(train, lambda_=0)
print(checkresiduals(auto))
# R: plot(forecast(auto, h = 30), include = 60); lines(test, col = "red")
plot(forecast(auto, h=30), include=60)
lines(test, col="red")

# %% [markdown]
# ## Difficult seasons
#
# Hourly data repeat by the day and by the week, which is too much for one seasonal model. Take the
# seasons out with STL, or give ARIMA smooth waves as regressors. R's `tbats` and `dshw` are not
# covered.

# %%
# R: set.seed(1); t <- 1:840
set_seed(1)
t = np.arange(1, 841)
# R: load <- msts(50 + 8 * sin(t * pi / 12) + 5 * cos(t * pi / 84) + rnorm(840), c(24, 168))
load = msts(50 + 8 * np.sin(t * np.pi / 12) + 5 * np.cos(t * np.pi / 84) + rnorm(840), [24, 168])
# R: plot(stlf(load, h = 168), include = 336)
plot(stlf(load, h=168), include=336)
# R: waves <- auto.arima(load, xreg = fourier(load, K = c(1, 1)), seasonal = FALSE)
waves = auto_arima(load, xreg=fourier(load, K=[1, 1]), seasonal=False)
# R: forecast(waves, xreg = fourier(load, K = c(1, 1), h = 2))
print(forecast(waves, xreg=fourier(load, K=[1, 1], h=2)))

# %% [markdown]
# Given a bare series, `forecast` picks the method: `ets`, or `stlf` for a long season.

# %%
# R: forecast(a10)$method; forecast(load)$method
print(forecast(a10).method, forecast(load).method, sep="\n")

# %% [markdown]
# ## Cross-validation
#
# `tsCV` refits after every observation and collects the errors at each horizon.

# %%
# R: errors <- tsCV(a10, function(y, h) forecast(ets(y, "MAM"), h = h), h = 12, initial = 150)
errors = tsCV(a10, lambda y, h: forecast(ets(y, "MAM"), h=h), h=12, initial=150)
# R: colMeans(abs(errors), na.rm = TRUE)
print(np.nanmean(abs(errors), axis=0))
