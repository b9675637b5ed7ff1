# %% [markdown]
# # Getting started
#
# A forecast takes four steps: make a table of series, fit models, forecast, and check. This page
# takes one series through them, then 304 at once.
#
# The first use of each model compiles it, which takes a while. The result is kept on disk, so later
# runs start at once.

# %%
import polars as pl

import pyfable as pf

# %% [markdown]
# ## A table of series
#
# A *tsibble* is a polars frame that knows its time column, the index. `pf.tsibble` takes polars,
# pandas, Arrow or a dict, and `pf.read_tsibble` takes a file. The `[1Q]` in the heading says that
# it found quarters, from which models know that the seasons repeat every four rows.

# %%
frame = pl.DataFrame({"quarter": ["2024 Q3", "2024 Q4", "2025 Q1"], "units": [40, 52, 37]})
print(pf.tsibble(frame, index="quarter"))

# %% [markdown]
# Three rows are too few to learn from, so we turn to twelve years of airline passengers. Plot
# before you model: this series climbs, and its summer peak grows with it.
#
# Plots are matplotlib figures. A notebook shows them by itself; in a script, call the figure's
# `savefig`, or end with `matplotlib.pyplot.show()`.

# %%
air = pf.datasets.air_passengers()
air.autoplot()

# %% [markdown]
# ## Fit
#
# Keep the last two years back as a test. `.model()` fits any number of named models and gives a
# *mable*, a table of models. `ETS` and `ARIMA` choose their own form; `SNAIVE` repeats last year,
# and is the one to beat. The string is a column, or an R formula.

# %%
train = air.filter_index(end="1958")
fit = train.model(
    snaive=pf.SNAIVE("Passengers"),
    ets=pf.ETS("Passengers"),
    arima=pf.ARIMA("log(Passengers)"),
)
print(fit)
fit.select("arima").report()

# %% [markdown]
# ## Forecast
#
# A *fable* holds a distribution for each model and month, back in the data's own units. Ask it for
# intervals or quantiles, which come as plain polars frames.

# %%
fc = fit.forecast(h="2 years")
print(fc.hilo(80).head(3))
fc.autoplot(air, level=80, history="4 years")

# %% [markdown]
# ## Check
#
# Score the forecasts against the two years that the models did not see. Then look at the best
# model's residuals: a pattern left in them is something that it missed.

# %%
print(fc.accuracy(air, measures=["RMSE", "MAPE", "MASE"]).sort("MASE"))
fit.select("arima").gg_tsresiduals()

# %% [markdown]
# ## Many series
#
# *Keys* are the columns that tell series apart. Nothing else changes: each call works on every
# series. When you have no view on the model, use `AUTO`.

# %%
tourism = pf.datasets.tourism()
print(tourism)

# %%
ahead = tourism.model(auto=pf.AUTO("Trips")).forecast(h=8)
ahead.filter(Region="Melbourne").autoplot(tourism, history="6 years")
print(ahead.hilo(95).head(3))

# %% [markdown]
# ## If your R code uses `ts` objects
#
# `pyfable.classic` has the functions of stats, forecast, smooth and tsutils under their R names.
# They run on the same engines, one series at a time.

# %%
from pyfable.classic import as_ts, ets, forecast  # noqa: E402

print(forecast(ets(as_ts(air)), h=3))
