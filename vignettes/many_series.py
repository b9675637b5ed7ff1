# %% [markdown]
# # Many series: from a file to a reconciled forecast
#
# A planner's whole run on 304 series of Australian tourism: read the file, look for trouble,
# backtest some models, make the forecasts add up, and keep the result for next quarter.

# %%
import tempfile
import warnings
from pathlib import Path

import polars as pl

import pyfable as pf

folder = tempfile.TemporaryDirectory()
work = Path(folder.name)

# %% [markdown]
# ## Read the file
#
# We first write the bundled data as a European spreadsheet might: a title, semicolons, decimal
# commas and quarters as text. The last quarter is kept back, to arrive later.

# %%
tourism = pf.datasets.tourism()
quarter = pl.format("{} Q{}", pl.col("Quarter").dt.year(), pl.col("Quarter").dt.quarter())
sheet = tourism.filter_index(end="2017 Q3").to_polars().with_columns(Quarter=quarter)
text = "Overnight trips\n\n" + sheet.write_csv(separator=";", decimal_comma=True)
(work / "trips.csv").write_text(text, encoding="utf-8")
print(*text.splitlines()[:5], sep="\n")

# %% [markdown]
# `read_tsibble` works the format out. Where a file could mean two things, it asks instead of
# guessing.

# %%
trips = pf.read_tsibble(work / "trips.csv", index="Quarter", key=["State", "Region", "Purpose"])
print(trips.head(3))
print(trips.n_keys, "series;", trips.has_gaps()[".gaps"].sum(), "with missing quarters")

# %% [markdown]
# ## Look without plotting them all
#
# Features reduce each series to a few numbers. Sort by them to find the series worth a look.

# %%
features = trips.features("Trips", pf.feat_stl)
seasonal = features.top_k(3, by="seasonal_strength_year")
print(seasonal.select("Region", "Purpose", "trend_strength", "seasonal_strength_year"))
trips.join(seasonal, on=["Region", "Purpose"], how="semi").autoplot("Trips")

# %% [markdown]
# ## Backtest
#
# `cross_validate` refits every model to every series at four origins a year apart, and forecasts a
# year from each. MASE has no units, so it can be pooled over large and small series. Coverage is
# the share of outcomes inside the interval.

# %%
models = {"snaive": pf.SNAIVE(), "ets": pf.ETS(), "theta": pf.THETA(), "auto": pf.AUTO()}
tested = pf.cross_validate(trips, **models, h=4, origins=4, step=4)
print(tested.accuracy(by=[], measures=["MASE", "coverage(level = 80)"]).sort("MASE"))
print(tested.accuracy(by="h", measures="MASE").pivot(".model", index="h", values="MASE"))

# %% [markdown]
# It is tempting to give each series its own winner, which `tested.best()` does. But sixteen errors
# are little to choose by. To see whether choosing pays, backtest the choice too.

# %%
choose = pf.best_model(pf.SNAIVE(), pf.ETS(), pf.THETA(), h=4, origins=2, step=4)
nested = pf.cross_validate(trips, choose=choose, h=4, origins=4, step=4)
print(nested.accuracy(by=[], measures="MASE"))

# %% [markdown]
# Here it does not: the choice scores worse than `AUTO` did above, which averages instead.
#
# ## Make the forecasts add up
#
# Regions lie within states, and purposes cut across both. `aggregate_key` adds every total as a
# series of its own. Forecast one by one, the totals disagree with their parts; `reconcile` mends
# that, by summing from the bottom or by weighing all the levels together.

# %%
levels = "State / Region * Purpose"
tree = trips.aggregate_key(levels, pl.col("Trips").sum())
fit = tree.model(base=pf.AUTO()).reconcile(
    bottom_up=pf.bottom_up("base"), mint=pf.min_trace("base", method="mint_shrink")
)
print(tree.n_keys, "series;", fit.failures().height, "failed")

fc = fit.forecast(h="2 years")
states_and_total = fc.filter(pf.is_aggregated("Region"), pf.is_aggregated("Purpose"))
is_total = pf.is_aggregated("State")
print(
    states_and_total.filter_index("2018 Q1")
    .to_polars()
    .group_by(".model", maintain_order=True)
    .agg(
        total=pl.col(".mean").filter(is_total).sum(),
        sum_of_states=pl.col(".mean").filter(~is_total).sum(),
    )
)

# %% [markdown]
# The small series are too noisy to show the national upturn, so their sum misses much of it.

# %%
states_and_total.filter(is_total).autoplot(tree, level=None, history="8 years")

# %% [markdown]
# ## Review, and hand over
#
# `review` lists the series that need a look, the largest first. The report is one page with the
# totals, that list and its plots. Other results are polars frames, to write wherever you like.

# %%
final = fit.select("mint")
print(final.review().head(3))
forecast = final.forecast(h="1 year")
forecast.write_report(work / "run.html")
forecast.hilo(80, 95).write_csv(work / "forecasts.csv")
final.save(work / "trips.pyfable")

# %% [markdown]
# Errors in successive quarters go together, so their bounds cannot be added up. `cumulative`
# allows for that. This is the capacity that covers the year's trips 95 times in 100.

# %%
national = forecast.filter(is_total, pf.is_aggregated("Purpose"))
print(national.cumulative().quantile(0.95).drop(trips.key).tail(1))

# %% [markdown]
# ## Come back next quarter
#
# The new rows need only the bottom series. Here one region has stopped reporting, and a new one
# has begun. `stream` runs the saved models on, fits the new series and builds the totals again. It
# warns of the series that have ended.

# %%
news = tourism.filter_index("2017 Q4").to_polars()
news = news.with_columns(pl.col("Region").replace("Wimmera", "Grampians North"))
with warnings.catch_warnings(action="ignore", category=pf.PyfableWarning):
    updated = pf.load(work / "trips.pyfable").stream(news)
    next_quarter = updated.forecast(h=1)
print(updated.discontinued())
print(next_quarter.filter(is_total, pf.is_aggregated("Purpose")).hilo(80).drop(trips.key))
folder.cleanup()

# %% [markdown]
# The command line does the same run without Python:
#
# ```sh
# pyfable forecast trips.csv --index Quarter --hierarchy 'State / Region * Purpose' --h 4 \
#     --save trips.pyfable --report run.html -o forecasts.xlsx
# pyfable update trips.pyfable news.csv --h 4 --save trips.pyfable --report run.html -o next.xlsx
# ```
