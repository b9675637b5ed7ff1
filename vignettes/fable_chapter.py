# %% [markdown]
# # Exponential smoothing with fable: a course chapter in Python
#
# This follows a chapter that builds up from simple smoothing to automatic ETS with R's fable, and
# repeats the models in SAS. Its two data sets do not ship with pyfable, so two of the same shape
# stand in. Each `# R:` comment gives the call in R: a pipe becomes a method, and a formula goes
# inside quotes.

# %%
# R: library(fpp3)
import polars as pl

import pyfable as pf

# %% [markdown]
# ## A level alone
#
# We add Sydney's business trips up to half-years. Dates six months apart need no declaring: the
# heading shows `[6M]`.

# %%
# R: trips <- tourism |> filter(Region == "Sydney", Purpose == "Business") |>
# R:   index_by(Half = yearmonth(floor_date(as.Date(Quarter), "6 months"))) |>
# R:   summarise(Trips = sum(Trips))
trips = (
    pf.datasets.tourism()
    .filter(Region="Sydney", Purpose="Business")
    .index_by(Half=pl.col("Quarter").dt.truncate("6mo"))
    .summarise(pl.col("Trips").sum())
)
# R: trips_train <- trips |> filter(year(Half) <= 2014)
trips_train = trips.filter(pl.col("Half").dt.year() <= 2014)
print(trips_train.tail(3))

# %% [markdown]
# Simple exponential smoothing has one state, the level, and one weight. With `alpha` near 1 the
# level chases each new value; near 0, it hardly moves.

# %%
# R: ses <- trips_train |> model(SES = ETS(Trips ~ error("A") + trend("N") + season("N")))
ses = trips_train.model(SES=pf.ETS('Trips ~ error("A") + trend("N") + season("N")'))
# R: report(ses)
ses.report()

# %% [markdown]
# Its forecast is flat. Every plot is a matplotlib figure, so titles are set on its axes.

# %%
# R: ses_fc <- ses |> forecast(h = 6)
ses_fc = ses.forecast(h=6)
# R: autoplot(ses_fc, trips) + geom_line(aes(y = .fitted), data = augment(ses)) +
# R:   labs(title = "Business trips to Sydney", y = "Thousands")
figure = ses_fc.autoplot(trips, fitted=True)
figure.axes[0].set(title="Business trips to Sydney", ylabel="Thousands")

# R: tail(fitted(ses)$.fitted, 2); ses_fc$.mean[1:2]
print(ses.fitted()[".fitted"].tail(2).to_list(), ses_fc[".mean"].head(2).to_list())
# R: accuracy(ses_fc, trips)
print(ses_fc.accuracy(trips).drop(".type", "MPE"))

# %% [markdown]
# ## A trend, straight or damped
#
# Monthly data often come with the year and the month in separate columns. `yearmonth` joins them.

# %%
# R: raw <- tibble(Year = rep(1949:1960, each = 12), Month = rep(1:12, 12),
# R:   Passengers = c(AirPassengers))
raw = pl.DataFrame(
    {
        "Year": [year for year in range(1949, 1961) for _ in range(12)],
        "Month": list(range(1, 13)) * 12,
        "Passengers": pf.datasets.air_passengers()["Passengers"],
    }
)
# R: air <- raw |> mutate(Date = make_yearmonth(Year, Month)) |> as_tsibble(index = Date)
air = pf.tsibble(raw.with_columns(Date=pf.yearmonth("Year", "Month")), index="Date")
# R: train <- air |> filter_index(. ~ "1958 Dec")
train = air.filter_index(end="1958 Dec")

# %% [markdown]
# Holt's method adds a slope, with its own weight `beta`. Damping multiplies the slope by `phi` at
# each step ahead, so the forecast levels off. Neither knows about seasons, and their intervals pay
# for it.

# %%
# R: trends <- train |> model(
# R:   Linear = ETS(Passengers ~ error("A") + trend("A") + season("N")),
# R:   Damped = ETS(Passengers ~ error("A") + trend("Ad") + season("N")))
trends = train.model(
    Linear=pf.ETS('Passengers ~ error("A") + trend("A") + season("N")'),
    Damped=pf.ETS('Passengers ~ error("A") + trend("Ad") + season("N")'),
)
# R: trends |> select(Damped) |> report()
trends.select("Damped").report()
# R: trends |> forecast(h = 24) |> autoplot(air, level = 80)
trends.forecast(h=24).autoplot(air, level=80)

# %% [markdown]
# ## Holt-Winters
#
# A third set of states holds the seasons: amounts to add, or factors to multiply by. Keywords say
# the same as a formula.

# %%
# R: seasonal <- train |> model(
# R:   Additive = ETS(Passengers ~ error("A") + trend("A") + season("A")),
# R:   Multiplicative = ETS(Passengers ~ error("M") + trend("A") + season("M")))
seasonal = train.model(
    Additive=pf.ETS("Passengers", error="A", trend="A", season="A"),
    Multiplicative=pf.ETS("Passengers", error="M", trend="A", season="M"),
)
# R: seasonal |> select(Multiplicative) |> report()
seasonal.select("Multiplicative").report()
# R: seasonal |> forecast(h = 24) |> autoplot(air, level = NULL)
seasonal.forecast(h=24).autoplot(air, level=None, fitted=True, history="5 years")

# %% [markdown]
# ## Comparing models, and letting ETS choose
#
# Whatever a formula leaves out is chosen by AICc, or by the criterion in `ic`. A name with a space
# in it goes through a dict.

# %%
# R: fit <- train |> model(
# R:   SES = ETS(Passengers ~ error("A") + trend("N") + season("N")),
# R:   Linear = ETS(Passengers ~ error("A") + trend("A") + season("N")),
# R:   `Damped linear` = ETS(Passengers ~ error("A") + trend("Ad") + season("N")),
# R:   Additive = ETS(Passengers ~ error("A") + trend("A") + season("A")),
# R:   Multiplicative = ETS(Passengers ~ error("M") + trend("A") + season("M")),
# R:   AICc = ETS(Passengers), BIC = ETS(Passengers, ic = "bic"))
candidates = {
    "SES": pf.ETS("Passengers", error="A", trend="N", season="N"),
    "Linear": pf.ETS("Passengers", error="A", trend="A", season="N"),
    "Damped linear": pf.ETS("Passengers", error="A", trend="Ad", season="N"),
    "Additive": pf.ETS("Passengers", error="A", trend="A", season="A"),
    "Multiplicative": pf.ETS("Passengers", error="M", trend="A", season="M"),
    "AICc": pf.ETS("Passengers"),
    "BIC": pf.ETS("Passengers", ic="bic"),
}
fit = train.model(**candidates)
# R: fit |> select(AICc, BIC)
print(fit.select("AICc", "BIC"))
# R: fit |> forecast(h = 24) |> accuracy(air) |> arrange(RMSE)
print(fit.forecast(h=24).accuracy(air, measures=["RMSE", "MAPE", "MASE"]).sort("RMSE"))

# %% [markdown]
# The criterion's favourite need not win on a given two years. Once you have used them to choose,
# they are a validation set, and the winner's score flatters it: keep later data for the final test.
#
# The automatic rows differ a little from R's, because fable forgets to damp the first step of
# ETS(M,Ad,M). To reproduce its figures:

# %%
with pf.options(match_r=True):
    chosen = train.model(AICc=pf.ETS("Passengers"))
    print(chosen.forecast(h=24).accuracy(air, measures=["RMSE", "MAPE", "MASE"]))

# %% [markdown]
# ## The models of SAS's `proc esm`
#
# All eight have an equivalent, with the same equations though not SAS's digits. Here is
# `lead=12 back=12`: hold back a year, and score the forecasts of it.

# %%
forms = {
    "simple": ("N", "N"),
    "linear": ("A", "N"),
    "damptrend": ("Ad", "N"),
    "addseasonal": ("N", "A"),
    "multseasonal": ("N", "M"),
    "addwinters": ("A", "A"),
    "multwinters": ("A", "M"),
}
esm = air.filter_index(end="1959").model(
    double=pf.BROWN("Passengers"),
    **{name: pf.ETS("Passengers", error="A", trend=t, season=s) for name, (t, s) in forms.items()},
)
print(esm.forecast(h=12).accuracy(air, measures=["MAE", "MAPE"]).sort("MAPE"))
