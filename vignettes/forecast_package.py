# %% [markdown]
# # A tour of R's forecast package, in Python
#
# Benchmarks, automatic exponential smoothing, transformations and cross-validation, on Australia's
# monthly spending on antidiabetic drugs. Each `# R:` comment gives the call in R.

# %%
import numpy as np

import pyfable as pf
from pyfable.classic import (
    BoxCox,
    BoxCox_lambda,
    accuracy,
    as_ts,
    ets,
    forecast,
    legend,
    lines,
    meanf,
    naive,
    plot,
    rwf,
    simulate,
    snaive,
    summary,
    tsCV,
    window,
)

a10 = as_ts(pf.datasets.a10())
# R: train <- window(a10, end = c(2005, 12)); test <- window(a10, start = 2006)
train, test = window(a10, end=(2005, 12)), window(a10, start=2006)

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
# ## Exponential smoothing, chosen automatically

# %%
# R: fit <- ets(train); summary(fit); plot(fit)
fit = ets(train)
print(summary(fit))
plot(fit)
# R: accuracy(forecast(fit, h = 30), test)
print(accuracy(forecast(fit, h=30), test))
# R: accuracy(forecast(ets(train, model = "MMM", damped = FALSE), h = 30), test)
print(accuracy(forecast(ets(train, model="MMM", damped=False), h=30), test))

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
# R: plot(forecast(ets(a10, additive.only = TRUE, lambda = lam)), include = 60)
plot(forecast(ets(a10, additive_only=True, lambda_=lam)), include=60)

# %% [markdown]
# ## Cross-validation
#
# `tsCV` refits after every observation and collects the errors at each horizon.

# %%
# R: errors <- tsCV(a10, function(y, h) forecast(ets(y, "MAM"), h = h), h = 12, initial = 150)
errors = tsCV(a10, lambda y, h: forecast(ets(y, "MAM"), h=h), h=12, initial=150)
# R: colMeans(abs(errors), na.rm = TRUE)
print(np.nanmean(abs(errors), axis=0))
