# %% [markdown]
# # A textbook chapter's models: moving averages, seasonal indices and Holt-Winters
#
# Business statistics courses teach these methods as loops to write by hand. Each is one call
# here, and each `# R:` comment gives the matching call in R.

# %%
import numpy as np

import pyfable as pf
from pyfable.classic import (
    HoltWinters,
    as_ts,
    filter,
    head,
    legend,
    lines,
    ma,
    plot,
    predict,
    seasonal_index,
    ses,
    ts,
    ts_union,
)

# R: passengers <- AirPassengers; sales <- BJsales
passengers = as_ts(pf.datasets.air_passengers())
sales = ts(pf.datasets.bj_sales()["Sales"])

# %% [markdown]
# ## Moving averages
#
# Nine equal weights flatten the summer peaks. Five weights heaped on the middle month follow them.

# %%
# R: simple <- ma(passengers, order = 9)
simple = ma(passengers, order=9)
# R: weighted <- filter(passengers, c(1, 2, 4, 2, 1) / 10)
weighted = filter(passengers, np.array([1, 2, 4, 2, 1]) / 10)

# %% [markdown]
# Twelve months remove the season entirely, but their middle falls between two months. `ma` centres
# an even order by averaging two neighbouring windows.

# %%
# R: centred <- ma(passengers, order = 12)
centred = ma(passengers, order=12)

# R: plot(passengers, col = "grey"); lines(simple, col = 2); ...; legend("topleft", ...)
plot(passengers, col="grey")
lines(simple, col=2)
lines(weighted, col=3)
lines(centred, col=4, lwd=2)
legend("topleft", ["9 months", "weighted", "centred year"], col=[2, 3, 4])

# %% [markdown]
# ## The seasonal index method
#
# Express each month as a percentage of the centred average, take each calendar month's median, and
# scale the twelve medians to average 100. Dividing by its index takes the season out of a month.

# %%
# R: ratio <- 100 * passengers / centred
# R: medians <- tapply(ratio, cycle(ratio), median, na.rm = TRUE)
# R: index <- 100 * medians / mean(medians)
method = seasonal_index(passengers)
print(method.median)
print(method.index)

# R: adjusted <- passengers * 100 / c(index)[cycle(passengers)]; plot(adjusted)
print(
    ts_union(data=passengers, average=centred, percent=method.ratio, adjusted=method.adjusted)[6:12]
)
plot(method)

# %% [markdown]
# One widely copied R version of this exercise shows 125.45 for July's median, and a sum of
# 1198.592. Its centring loop runs a month too far, to July 1960, where it halves the average; the
# stray ratio lifts July's median. To check work against those figures:

# %%
with pf.options(match_r=True):
    print(seasonal_index(passengers).median)

# %% [markdown]
# ## Simple exponential smoothing
#
# Start at the first value, then move a share `alpha` of the way to each new one. A small `alpha`
# remembers more, and so lags further behind. The states begin one step before the data.

# %%
# R: quick <- ses(sales, alpha = 0.6, initial = "simple")$model$states[-1, "l"]
quick = ses(sales, alpha=0.6, initial="simple").model.states[1:, "l"]
# R: slow <- ses(sales, alpha = 0.1, initial = "simple")$model$states[-1, "l"]
slow = ses(sales, alpha=0.1, initial="simple").model.states[1:, "l"]

# R: head(cbind(sales, quick, slow)); plot(cbind(sales, quick, slow), plot.type = "single")
smoothed = ts_union(sales=sales, quick=quick, slow=slow)
print(head(smoothed))
plot(smoothed, plot_type="single")

# %% [markdown]
# ## Holt-Winters
#
# A second equation smooths the slope, and forecasts follow it from the last level.

# %%
# R: holt <- HoltWinters(sales, alpha = 0.3, beta = 0.3, gamma = FALSE)
holt = HoltWinters(sales, alpha=0.3, beta=0.3, gamma=False)
# R: plot(holt, predict(holt, n.ahead = 11))
plot(holt, predict(holt, n_ahead=11))

# %% [markdown]
# A third smooths a factor for each season. The result depends heavily on the three constants...

# %%
# R: demand <- ts(BJsales, start = c(2000, 1), frequency = 12)
demand = ts(sales, start=(2000, 1), frequency=12)
# R: HoltWinters(demand, alpha = 0.7, beta = 0.6, gamma = 0.3, seasonal = "multiplicative")$SSE
print(HoltWinters(demand, alpha=0.7, beta=0.6, gamma=0.3, seasonal="multiplicative").SSE)

# %% [markdown]
# ...so by default they are chosen to minimise the sum of squared one-step errors.

# %%
# R: hw <- HoltWinters(demand); hw; hw$SSE
hw = HoltWinters(demand)
print(hw)
print(hw.SSE)
# R: ahead <- predict(hw, n.ahead = 12, prediction.interval = TRUE, level = 0.95); plot(hw, ahead)
ahead = predict(hw, n_ahead=12, prediction_interval=True, level=0.95)
print(ahead)
plot(hw, ahead)
