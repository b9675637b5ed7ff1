# %% [markdown]
# # Decomposition and exponential smoothing: an R workshop in Python
#
# This follows a university workshop on R's stats, tsutils, forecast and smooth packages. Each
# `# R:` comment gives the R call that the Python below it replaces. Four rules cover nearly all
# of the translation: `$` becomes `.`, a dot in a name becomes `_`, `c(2016, 1)` becomes
# `(2016, 1)`, and positions count from zero.

# %%
# R: library(tsutils); library(forecast); library(smooth)
import numpy as np

import pyfable as pf
from pyfable.classic import (
    accuracy,
    cmav,
    coef,
    decomp,
    decompose,
    es,
    ets,
    forecast,
    frequency,
    lines,
    ma,
    naive,
    plot,
    rnorm,
    seasplot,
    set_seed,
    start,
    ts,
)

# %% [markdown]
# ## Noise
#
# Whatever is left once level, trend and season are taken out cannot be forecast. The seed starts
# R's own generator, so these are the fifty numbers that R draws.

# %%
# R: set.seed(929); y <- ts(rnorm(50)); plot(y)
set_seed(929)
y = ts(rnorm(50))
plot(y)

# %% [markdown]
# ## Trend and season in five years of sales
#
# The series ships with the package. For a file of your own, give `ts` a column of
# `polars.read_csv("sales.csv")`.

# %%
# R: data <- ts(read.table("Sales.txt"), frequency = 12, start = c(2016, 1)); frequency(data)
data = ts(pf.datasets.workshop_sales()["value"], frequency=12, start=(2016, 1))
print(frequency(data))
print(data)

# %% [markdown]
# An average over exactly one year holds every month once, so the season cancels and the trend
# remains. It needs six months on either side, unless `fill` extends it.

# %%
# R: data_cma <- cmav(data, ma = 12, fill = FALSE)
data_cma = cmav(data, ma=12, fill=False)
# R: plot(data, col = "blue"); lines(data_cma, col = "red")
plot(data, col="blue")
lines(data_cma, col="red")

# %% [markdown]
# `seasplot` tests for a trend, divides it out, lays the years over each other and tests whether
# they share a shape.

# %%
# R: seasplot(data); seasplot(data)$season
seasons = seasplot(data)
print(seasons)
print(seasons.season)

# %%
# R: decomposition <- decomp(data, decomposition = "multiplicative", outplot = TRUE)
decomposition = decomp(data, decomposition="multiplicative", outplot=True)
# R: decomposition$irregular
print(decomposition.irregular)

# %% [markdown]
# The irregular part is in units of sales, not a ratio near 1. So the model is
# `trend * season + irregular`, which subtraction confirms: every cell below is zero.

# %%
# R: mmm_errors <- data - decomposition$trend * decomposition$season
mmm_errors = data - decomposition.trend * decomposition.season
# R: decomposition$irregular - mmm_errors
print(decomposition.irregular - mmm_errors)

# %% [markdown]
# ## A series with only a level
#
# Both decompositions always return a trend and a season. Here those are small beside the
# irregular part, so there is nothing to model but the level.

# %%
# R: medium_noise <- ts(Level_Data[, 2], frequency = 12)
medium_noise = ts(pf.datasets.workshop_medium_noise()["value"], frequency=12)
# R: decomp(medium_noise, decomposition = "additive", outplot = TRUE)
print(decomp(medium_noise, decomposition="additive", outplot=True))
# R: plot(decompose(medium_noise, type = "m"))
plot(decompose(medium_noise, type="m"))

# %% [markdown]
# Methods are judged on data that they have not seen: three years to fit, and one to test. As in
# R, `ts` starts its result at time 1. A bare slice such as `medium_noise[36:]` keeps its times.

# %%
h = 12
# R: train <- ts(medium_noise[1:36], frequency = 12)
train = ts(medium_noise[:36], frequency=12)
# R: test <- ts(medium_noise[37:48], frequency = 12)
test = ts(medium_noise[36:], frequency=12)

# R: naive_forecast <- naive(train, h = h)$mean
naive_forecast = naive(train, h=h).mean
print(naive_forecast)

# %% [markdown]
# A moving-average forecast carries the last average forward. Four summaries of its errors:

# %%
# R: SMA <- ma(train, order = 3, centre = FALSE); SMA_no_NAs <- SMA[!is.na(SMA)]
SMA = ma(train, order=3, centre=False)
SMA_no_NAs = SMA[~np.isnan(SMA)]
# R: SMA3_forecast <- ts(rep(SMA_no_NAs[length(SMA_no_NAs)], 12), frequency = 12)
SMA3_forecast = ts(np.repeat(SMA_no_NAs[-1], 12), frequency=12)

errors = test - SMA3_forecast
# R: mean(errors); mean(errors ^ 2); mean(abs(errors)); 100 * mean(abs(errors) / test)
print(np.mean(errors), np.mean(errors**2), np.mean(abs(errors)), 100 * np.mean(abs(errors) / test))
# R: accuracy(SMA3_forecast, test)
print(accuracy(SMA3_forecast, test))

# %% [markdown]
# ## Simple exponential smoothing
#
# Each observation moves the level by a share `alpha` of the latest error. The three letters name
# the error, the trend and the season: additive (A), multiplicative (M) or none (N).

# %%
# R: ETS_ANN_0.15 <- ets(train, model = "ANN", alpha = 0.15)
ETS_ANN_015 = ets(train, model="ANN", alpha=0.15)
print(ETS_ANN_015)
# R: ets(train, "MNN", alpha = 0.15)
print(ets(train, "MNN", alpha=0.15))
# R: plot(forecast(ETS_ANN_0.15, h = h))
plot(forecast(ETS_ANN_015, h=h))

# %% [markdown]
# Left free, `alpha` falls to its lower limit: the level never moves, and the forecast is the mean.

# %%
# R: coef(ets(train, "ANN"))
print(coef(ets(train, "ANN")))

# %% [markdown]
# `es` fits the same models and calls the smoothing parameters `persistence`. Today's smooth finds
# initial states by backcasting; older handouts show what is now `initial="optimal"`, with an AIC
# higher by 2 for the extra parameter.

# %%
# R: es(train, "ANN", persistence = 0.15, h = h)
print(es(train, "ANN", persistence=0.15, h=h))
# R: ES_ANN_opt <- es(train, "ANN", h = h, initial = "two-stage"); coef(ES_ANN_opt)
ES_ANN_opt = es(train, "ANN", h=h, initial="two-stage")
print(coef(ES_ANN_opt))
# R: forecast(ES_ANN_opt, h = 18)$mean
print(forecast(ES_ANN_opt, h=18).mean)

# %% [markdown]
# With `holdout`, `es` keeps back the last `h` points and scores itself on them. Below, the level
# starts at the first observation, then wherever the data put it; last, `persistence=1` gives the
# naive forecast, so its relative measures are 1.

# %%
# R: es(medium_noise, model = "ANN", initial = medium_noise[1], h = h, holdout = TRUE)$accuracy
print(es(medium_noise, model="ANN", initial=medium_noise[0], h=h, holdout=True).accuracy)
# R: es(medium_noise, model = "ANN", h = h, holdout = TRUE)$accuracy
print(es(medium_noise, model="ANN", h=h, holdout=True).accuracy)
# R: es(medium_noise, model = "ANN", persistence = 1, h = h, holdout = TRUE)$accuracy
print(es(medium_noise, model="ANN", persistence=1, h=h, holdout=True).accuracy)

# %% [markdown]
# ## Adding a trend, then a season
#
# The workshop's files for this part are not public, so we simulate two series like them.

# %%
# R: set.seed(1)
# R: trend_data <- ts(1000 + cumsum(30 * 0.985^(1:48)) + rnorm(48, 0, 25), frequency = 12)
set_seed(1)
trend_data = ts(1000 + np.cumsum(30 * 0.985 ** np.arange(1, 49)) + rnorm(48, 0, 25), frequency=12)
# R: trend_train <- window(trend_data, end = c(3, 12))
trend_train = trend_data[:36]

# R: ets_AAN <- ets(trend_train, model = "AAN", damped = FALSE); forecast(ets_AAN, h = h)$mean
ets_AAN = ets(trend_train, model="AAN", damped=False)
print(forecast(ets_AAN, h=h).mean)

# %% [markdown]
# Damping shrinks the slope by `phi` at each step. `ets` takes it as an argument, and `es` as a "d"
# in the model's name. Here the damped model fits the training years better and the test year worse,
# which is why a test set is kept.

# %%
# R: ets_AAdN <- ets(trend_train, model = "AAN", damped = TRUE)
ets_AAdN = ets(trend_train, model="AAN", damped=True)
# R: accuracy(forecast(ets_AAN, h = h), trend_data); accuracy(forecast(ets_AAdN, h = h), trend_data)
print(accuracy(forecast(ets_AAN, h=h), trend_data))
print(accuracy(forecast(ets_AAdN, h=h), trend_data))
# R: plot(forecast(es(trend_data, model = "AAdN", h = h, holdout = TRUE), h = h))
plot(forecast(es(trend_data, model="AAdN", h=h, holdout=True), h=h))

# %%
# R: seasonal_train <- trend_train + 200 * sin(2 * pi * (1:36) / 12)
seasonal_train = trend_train + 200 * np.sin(2 * np.pi * np.arange(1, 37) / 12)
# R: ets(seasonal_train, model = "AAA", damped = FALSE); es(seasonal_train, model = "AAA", h = h)
print(ets(seasonal_train, model="AAA", damped=False))
print(es(seasonal_train, model="AAA", h=h))

# %% [markdown]
# A "Z" leaves that component to be chosen, by the lowest AICc.

# %%
# R: ets(seasonal_train, model = "ZZZ"); es(seasonal_train, model = "ZZZ")
print(ets(seasonal_train, model="ZZZ"))
print(es(seasonal_train, model="ZZZ"))
# R: ets(trend_train, model = "ZZN"); es(trend_train, model = "ZZN")
print(ets(trend_train, model="ZZN"))
print(es(trend_train, model="ZZN"))

# %% [markdown]
# ## A rolling origin
#
# One test year can flatter a method by luck. Refitting at ten successive origins gives ten errors
# at each horizon.

# %%
# R: medium_noise <- ts(medium_noise, frequency = 12, start = c(2012, 1))
medium_noise = ts(medium_noise, frequency=12, start=(2012, 1))
origins = 10
# R: train_length <- length(medium_noise) - h - origins + 1
train_length = len(medium_noise) - h - origins + 1

# R: forecasts <- holdout <- matrix(NA, nrow = origins, ncol = h)
forecasts, holdout = np.full((2, origins, h), np.nan)
# R: for (i in 1:origins) { n <- train_length + i - 1; ... }
for i in range(origins):
    n = train_length + i
    # R: known <- ts(medium_noise[1:n], frequency = 12, start = start(medium_noise))
    known = ts(medium_noise[:n], frequency=12, start=start(medium_noise))
    # R: holdout[i, ] <- medium_noise[n + 1:h]
    holdout[i, :] = medium_noise[n : n + h]
    # R: forecasts[i, ] <- forecast(ets(known, "ANN"), h = h)$mean
    forecasts[i, :] = forecast(ets(known, "ANN"), h=h).mean

# R: colMeans(abs(holdout - forecasts))
rolling_mae = abs(holdout - forecasts).mean(axis=0)
print(rolling_mae)
