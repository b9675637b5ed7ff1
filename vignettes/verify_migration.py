# %% [markdown]
# # Verifying a migration from R
#
# Before you switch an R job off, you want to know which of its numbers will change, and why.
# `pf.verify` fits your data on both sides and compares them. It needs R with fable and forecast,
# and the `parity` extra; without them this script says so, and runs the parts that need no R.

# %%
import polars as pl

import pyfable as pf
from pyfable import classic

air = pf.datasets.air_passengers()
try:
    print(pf.verify(air, pf.SNAIVE(), classic.snaive))
    has_r = True
except ValueError as missing:
    print("The live comparisons with R are skipped.", missing)
    has_r = False

# %% [markdown]
# ## Compare on your own data
#
# Give it the models of your job. R is the slow side, so it checks a random sample of the series;
# `sample=None` checks them all. Each series and model gets one of three verdicts:
#
# | Verdict | Meaning | What to do |
# |---|---|---|
# | `agrees` | The same model, forecasts and intervals | Nothing |
# | `departure` | R is wrong there, in a way that is listed | Read its row, and expect the change |
# | `differs` | Anything else | Look at the series |

# %%
if has_r:
    tourism = pf.datasets.tourism()
    result = pf.verify(tourism, ets=pf.ETS(), lm=pf.TSLM("Trips ~ trend() + season()"), sample=8)
    print(result)

# %% [markdown]
# The details are a polars frame, to keep with the migration's records. In a test of your own,
# assert that `unexplained()` is empty.

# %%
if has_r:
    departures = result.to_polars().filter(verdict="departure")
    print(departures.select("Region", "Purpose", "pyfable", "R", "difference"))
    print(result.unexplained().height, "unexplained")

# %% [markdown]
# ## Audit a departure to the digit
#
# You can also work from figures that R has written already, with no R at hand. These three are
# from fable 0.5.0. They are not ours, because fable leaves the first step of ETS(M,Ad,M) undamped.
# Under `match_r`, pyfable makes the same slip, and so shows that it is the whole difference.

# %%
# R: as_tsibble(AirPassengers) |> model(ETS(value)) |> forecast(h = 3) |> pull(.mean)
from_r = [441.8018, 434.1186, 496.6300]


def forecast_means():
    return air.model(pf.ETS()).forecast(h=3)[".mean"].round(4)


with pf.options(match_r=True):
    matched = forecast_means()
print(pl.DataFrame({"R": from_r, "pyfable": forecast_means(), "match_r": matched}))
assert matched.to_list() == from_r

# %% [markdown]
# Use `match_r` for the audit, and leave it off afterwards. The manual's "Differences from R" lists
# every departure, and says which of them `match_r` reproduces.
