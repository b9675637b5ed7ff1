# %% [markdown]
# # From plots to cross-validation: a forecasting lecture in Python
#
# This follows a lecture that surveys the statistical methods: graphics, benchmarks, decomposition,
# exponential smoothing, ARIMA, regression and evaluation. The lecture has no code, so each `# R:`
# comment gives the call in R's fable and feasts.

# %%
# R: library(fpp3)
import matplotlib.pyplot as plt
import numpy as np
import polars as pl

import pyfable as pf

# R: a10 <- PBS |> filter(ATC2 == "A10") |> summarise(Cost = sum(Cost) / 1e6)
a10 = pf.datasets.a10()
# R: holidays <- tourism |> filter(Purpose == "Holiday") |> summarise(Trips = sum(Trips))
holidays = pf.datasets.tourism().filter(Purpose="Holiday").summarise(pl.col("Trips").sum())
# R: sales <- tsibble(Time = 1:150, Sales = c(BJsales), Lead = c(BJsales.lead), index = Time)
sales = pf.datasets.bj_sales()
us_change = pf.datasets.us_change()

# %% [markdown]
# ## Look first
#
# The time plot of drug costs shows a trend and a season that grows with it. Laying the years over
# each other finds the peak in January; the subseries plot follows each month through the years.

# %%
# R: autoplot(a10, Cost)
a10.autoplot("Cost")
# R: gg_season(a10, Cost); gg_season(a10, Cost, polar = TRUE)
a10.gg_season("Cost")
a10.gg_season("Cost", polar=True)
# R: gg_subseries(a10, Cost)
a10.gg_subseries("Cost")

# %% [markdown]
# Scatter plots compare series with each other, and lag plots compare a series with its own past.
# Holiday trips line up best with those of four quarters before.

# %%
# R: pairs(us_change[c("Consumption", "Income", "Unemployment")])
us_change.scatter_matrix(["Consumption", "Income", "Unemployment"])
# R: cor(us_change$Consumption, us_change$Income)
print(us_change.to_polars().select(pl.corr("Consumption", "Income")).item())
# R: gg_lag(holidays, Trips, lags = 1:4, geom = "point")
holidays.gg_lag("Trips", lags=range(1, 5), geom="point")

# %% [markdown]
# The ACF puts a number on each of those panels. A trend makes it fade slowly, and a season adds
# bumps. For white noise, about 19 bars in 20 stay within the dashed lines.

# %%
# R: a10 |> ACF(Cost, lag_max = 36) |> autoplot()
a10.ACF("Cost", lag_max=36).autoplot()
# R: tsibble(t = 1:100, y = rnorm(100), index = t) |> ACF(y) |> autoplot()
noise = pf.tsibble({"t": range(100), "y": np.random.default_rng(1).normal(size=100)}, index="t")
noise.ACF("y").autoplot()

# %% [markdown]
# ## Four benchmarks

# %%
# R: train <- holidays |> filter_index(. ~ "2014 Q4")
train = holidays.filter_index(end="2014 Q4")
# R: simple <- train |> model(mean = MEAN(Trips), naive = NAIVE(Trips), snaive = SNAIVE(Trips),
# R:   drift = RW(Trips ~ drift()))
simple = train.model(mean=pf.MEAN(), naive=pf.NAIVE(), snaive=pf.SNAIVE(), drift=pf.RW(drift=True))
# R: simple |> forecast(h = 12) |> autoplot(holidays, level = NULL)
simple.forecast(h=12).autoplot(holidays, level=None, history="6 years")

# %% [markdown]
# ## Decomposition
#
# A moving average estimates the trend. An odd order is centred already; an even one is averaged
# again in pairs, which is the same as giving half weight to the two ends of a longer window.

# %%
# R: holidays |> mutate(ma5 = c(stats::filter(Trips, rep(1, 5) / 5)),
# R:   ma2x4 = c(stats::filter(Trips, c(1, 2, 2, 2, 1) / 8))) |> head(4)
averages = holidays.with_columns(
    ma5=pl.col("Trips").rolling_mean(5, center=True),
    ma2x4=pl.col("Trips").rolling_mean(5, weights=[1, 2, 2, 2, 1], center=True),
)
print(averages.head(4))
plt.close("all")  # matplotlib warns when a script leaves over twenty figures open

# %% [markdown]
# Classical decomposition takes that trend out, by subtraction or division, and averages what is
# left for each season. STL lets the season change, and has no gaps at the ends.

# %%
# R: holidays |> model(classical_decomposition(Trips)) |> components() |> autoplot()
holidays.model(pf.classical_decomposition("Trips")).components().autoplot()
# R: a10 |> model(classical_decomposition(Cost, type = "mult")) |> components() |> autoplot()
a10.model(pf.classical_decomposition("Cost", type="multiplicative")).components().autoplot()
# R: a10 |> model(STL(log(Cost))) |> components() |> autoplot()
a10.model(pf.STL("log(Cost)")).components().autoplot()

# %% [markdown]
# X-11 and SEATS are the statistical offices' methods. As in R, they need the US Census Bureau's
# program, which is installed separately.

# %%
try:
    # R: a10 |> model(x11 = X_13ARIMA_SEATS(Cost ~ x11()), seats = X_13ARIMA_SEATS(Cost ~ seats()))
    official = a10.model(
        x11=pf.X_13ARIMA_SEATS("Cost ~ x11()"), seats=pf.X_13ARIMA_SEATS("Cost ~ seats()")
    )
except ValueError as missing:
    print(missing)
else:
    official.components().autoplot()

# %% [markdown]
# To forecast from a decomposition, give a model for the seasonally adjusted series. The season
# repeats its last year, and the log makes the two multiply.

# %%
# R: a10 |> model(stl = decomposition_model(STL(log(Cost)), RW(season_adjust ~ drift()))) |>
# R:   forecast(h = 24) |> autoplot(a10)
recomposed = pf.decomposition_model(pf.STL("log(Cost)"), pf.RW("season_adjust ~ drift()"))
a10.model(stl=recomposed).forecast(h=24).autoplot(a10, history="6 years")

# %% [markdown]
# ## Exponential smoothing
#
# A level gives a flat forecast, a slope a straight one, and a damped slope one that bends to flat.

# %%
# R: sales |> model(simple = ETS(Sales ~ error("A") + trend("N")),
# R:   holt = ETS(Sales ~ error("A") + trend("A")),
# R:   damped = ETS(Sales ~ error("A") + trend("Ad", phi = 0.9))) |>
# R:   forecast(h = 30) |> autoplot(sales, level = NULL)
sales.model(
    simple=pf.ETS("Sales", error="A", trend="N"),
    holt=pf.ETS("Sales", error="A", trend="A"),
    damped=pf.ETS("Sales", error="A", trend="Ad", phi=0.9),
).forecast(h=30).autoplot(sales, level=None, history=50)

# %% [markdown]
# Holt-Winters adds seasons. Each form is a state space model with a likelihood, so information
# criteria can rank them, and that is how `ETS()` chooses by itself.

# %%
# R: smoothed <- a10 |> model(additive = ETS(Cost ~ error("A") + trend("A") + season("A")),
# R:   multiplicative = ETS(Cost ~ error("M") + trend("A") + season("M")),
# R:   damped = ETS(Cost ~ error("M") + trend("Ad") + season("M")), auto = ETS(Cost))
smoothed = a10.model(
    additive=pf.ETS(error="A", trend="A", season="A"),
    multiplicative=pf.ETS(error="M", trend="A", season="M"),
    damped=pf.ETS(error="M", trend="Ad", season="M"),
    auto=pf.ETS(),
)
# R: glance(smoothed)
print(smoothed.glance().select(".model", "log_lik", "AIC", "AICc", "BIC"))
# R: smoothed |> select(auto) |> components() |> autoplot()
smoothed.select("auto").components().autoplot()

# %% [markdown]
# ## ARIMA
#
# ARIMA describes a series that has been differenced until it is stationary. A small p-value in the
# KPSS test calls for a difference, and two features count how many of each kind.

# %%
# R: a10 |> features(log(Cost), list(unitroot_kpss, unitroot_nsdiffs))
print(a10.features("log(Cost)", [pf.unitroot_kpss, pf.unitroot_nsdiffs]))
# R: changes <- sales |> mutate(first = difference(Sales), second = difference(first))
changes = sales.with_columns(
    first=pf.difference("Sales"), second=pf.difference("Sales", differences=2)
)
# R: changes |> features(Sales, unitroot_ndiffs); changes |> features(second, unitroot_ndiffs)
print(changes.features(["Sales", "first", "second"], pf.unitroot_ndiffs))
# R: a10 |> gg_tsdisplay(difference(log(Cost), 12), plot_type = "partial", lag_max = 36)
a10.gg_tsdisplay(pf.difference(pl.col("Cost").log(), 12), "partial", lag_max=36)

# %% [markdown]
# A PACF that stops short suggests an autoregression, and an ACF that does so a moving average.
# Compare such guesses with the automatic search by AICc, which holds only among models with the
# same differences.

# %%
# R: orders <- us_change |> model(ar = ARIMA(Consumption ~ pdq(3, 0, 0) + PDQ(0, 0, 0)),
# R:   ma = ARIMA(Consumption ~ pdq(0, 0, 3) + PDQ(0, 0, 0)), auto = ARIMA(Consumption))
orders = us_change.model(
    ar=pf.ARIMA("Consumption ~ pdq(3, 0, 0) + PDQ(0, 0, 0)"),
    ma=pf.ARIMA("Consumption ~ pdq(0, 0, 3) + PDQ(0, 0, 0)"),
    auto=pf.ARIMA("Consumption"),
)
# R: glance(orders)
print(orders.glance().select(".model", "AIC", "AICc", "BIC"))

# %% [markdown]
# Without a difference, the intervals settle to a fixed width. With one, as in the seasonal model
# of drug costs, they go on widening.

# %%
# R: orders |> select(ar) |> forecast(h = 12) |> autoplot(us_change)
orders.select("ar").forecast(h=12).autoplot(us_change, history="10 years")
# R: seasonal <- a10 |> model(arima = ARIMA(log(Cost))); report(seasonal)
seasonal = a10.model(arima=pf.ARIMA("log(Cost)"))
seasonal.report()
# R: seasonal |> forecast(h = 36) |> autoplot(a10)
seasonal.forecast(h=36).autoplot(a10, history="6 years")

# %% [markdown]
# ## Regression
#
# A linear model explains the series by others. Five measures weigh its fit against its size.

# %%
# R: linear <- us_change |> model(one = TSLM(Consumption ~ Income),
# R:   four = TSLM(Consumption ~ Income + Production + Savings + Unemployment))
everything = "Consumption ~ Income + Production + Savings + Unemployment"
linear = us_change.model(one=pf.TSLM("Consumption ~ Income"), four=pf.TSLM(everything))
# R: linear |> select(one) |> report(); glance(linear)
linear.select("one").report()
print(linear.glance().select(".model", "adj_r_squared", "CV", "AIC", "AICc", "BIC"))

# %% [markdown]
# `selection` searches for the predictors, among all subsets or by dropping one at a time. fable
# has no such search.

# %%
chosen = us_change.model(
    subsets=pf.TSLM(everything, selection="best_subset", ic="bic"),
    stepwise=pf.TSLM(everything, selection="backward", ic="bic"),
)
print(chosen.tidy().group_by(".model", maintain_order=True).agg("term").rows())

# %% [markdown]
# To forecast, the model needs its predictors' future, which you can set out as scenarios. A dynamic
# regression does the same with ARIMA errors.

# %%
# R: dynamic <- us_change |> model(arima = ARIMA(Consumption ~ Income)); dynamic
dynamic = us_change.model(arima=pf.ARIMA("Consumption ~ Income"))
print(dynamic)
# R: futures <- scenarios(rise = new_data(us_change, 4) |> mutate(Income = 2),
# R:   fall = new_data(us_change, 4) |> mutate(Income = -2))
future = us_change.new_data(4)
futures = pf.scenarios(rise=future.with_columns(Income=2), fall=future.with_columns(Income=-2))
# R: linear |> select(one) |> forecast(new_data = futures)
linear.select("one").forecast(new_data=futures).autoplot(us_change, level=80, history="5 years")

# %% [markdown]
# Lagged predictors are known in advance. Sales answer to their leading indicator after three
# periods, so this model forecasts three ahead unaided.

# %%
# R: sales |> model(lags = TSLM(Sales ~ lag(Lead, 3) + lag(Lead, 4) + lag(Lead, 5))) |> tidy()
lagged = sales.model(lags=pf.TSLM("Sales ~ lag(Lead, 3:5)"))
print(lagged.tidy().select("term", "estimate"))
print(lagged.forecast(h=3))

# %% [markdown]
# So are predictors made from the calendar: a trend, a dummy for each season but one, a yes-or-no
# dummy, a spike for one odd period, a step for a lasting change, and the number of working days.
# In R you would build the last three as columns.

# %%
calendar = pf.TSLM(
    "log(Cost) ~ trend() + season() + I(year(Month) == 2003)"
    ' + spike("2008 Feb") + step("2007 Jan") + trading_days()'
)
print(a10.model(calendar=calendar).tidy().select("term", "estimate", "p.value").tail(4))

# %% [markdown]
# Logs turn a straight line into steady growth, or a slope into an elasticity. For a trend that
# bends, straight pieces are safer than curves, which fit the past best and then fly off.

# %%
# R: sales |> model(TSLM(log(Sales) ~ log(Lead))) |> tidy()
print(sales.model(logs=pf.TSLM("log(Sales) ~ log(Lead)")).tidy().select("term", "estimate"))

# R: curves <- sales |> filter(Time <= 120) |> model(exponential = TSLM(log(Sales) ~ trend()),
# R:   piecewise = TSLM(Sales ~ trend(knots = c(85, 100))),
# R:   quadratic = TSLM(Sales ~ Time + I(Time^2)),
# R:   spline = TSLM(Sales ~ splines::bs(Time, knots = c(30, 60, 85), Boundary.knots = c(1, 120))))
curves = sales.filter_index(end=120).model(
    exponential=pf.TSLM("log(Sales) ~ trend()"),
    piecewise=pf.TSLM("Sales ~ trend(knots = c(85, 100))"),
    quadratic=pf.TSLM("Sales ~ Time + I(Time^2)"),
    spline=pf.TSLM("Sales ~ bs(Time, knots = c(30, 60, 85))"),
)
curves.forecast(h=30).autoplot(sales, level=None, fitted=True)

# %% [markdown]
# ## Evaluation
#
# Residuals come from the training data, and forecast errors from data that the model has not seen.
# The spline shows how little the first say about the second.

# %%
# R: bind_rows(accuracy(curves), accuracy(forecast(curves, h = 30), sales))
scores = [curves.accuracy(), curves.forecast(h=30).accuracy(sales)]
print(pl.concat(scores).pivot(".type", index=".model", values="RMSE"))

# %% [markdown]
# Residuals are for finding faults. They should be uncorrelated, and roughly normal if the intervals
# are to hold.

# %%
# R: gg_tsresiduals(seasonal); augment(seasonal) |> features(.innov, ljung_box, lag = 24, dof = 6)
seasonal.gg_tsresiduals()
print(seasonal.augment().features(".innov", pf.ljung_box, lag=24, dof=6))

# %% [markdown]
# MAE and RMSE are in the data's units. MAPE and sMAPE are percentages, and break down near zero.
# MASE divides by the seasonal naive method's training error, and so compares across series.

# %%
# R: simple |> forecast(h = 12) |> accuracy(holidays)
measures = ["MAE", "RMSE", "MAPE", "sMAPE", "MASE"]
print(simple.forecast(h=12).accuracy(holidays, measures=measures))

# %% [markdown]
# One test set is one draw of luck. Shuffled folds would let a model see the future, so
# cross-validation for time series moves the origin forward instead. It can also compare ETS with
# ARIMA, which AICc cannot.
#
# Choosing the winner is itself a kind of fitting. `best_model` chooses by a backtest inside its
# training data, so cross-validating it gives the nested, unbiased score.

# %%
# R: holidays |> stretch_tsibble(.init = 60, .step = 4) |> filter(.id <= 5) |>
# R:   model(ets = ETS(Trips), arima = ARIMA(Trips)) |> forecast(h = 4) |> accuracy(holidays)
nested = pf.best_model(pf.ETS(), pf.ARIMA(), h=4, origins=3)
tested = pf.cross_validate(
    holidays, ets=pf.ETS(), arima=pf.ARIMA(), nested=nested, h=4, origins=5, step=4
)
print(tested.accuracy(measures=["RMSE", "MASE"]))

# %% [markdown]
# ## Uncertainty
#
# A forecast is a distribution. After a log it is skewed, so its mean lies above its median.
# Bootstrapping resamples the residuals in place of assuming that they are normal.

# %%
# R: seasonal |> forecast(h = 2) |> mutate(median = median(Cost), top = quantile(Cost, 0.9))
print(seasonal.forecast(h=2).quantile(0.5, 0.9))
# R: seasonal |> forecast(h = 2, bootstrap = TRUE) |> hilo(95)
print(seasonal.forecast(h=2, bootstrap=True).hilo(95))

# %% [markdown]
# Bagging bootstraps whole series, fits a model to each and averages the forecasts. Averaging
# different kinds of model is the simplest hybrid. The lecture goes on to recurrent networks and
# global models, which pyfable does not have.

# %%
averaged = train.model(
    bagged=pf.bagged_model(pf.ETS(), times=20), hybrid=(pf.ETS() + pf.ARIMA()) / 2
)
print(averaged.forecast(h=12).accuracy(holidays, measures=["RMSE", "MASE"]))
