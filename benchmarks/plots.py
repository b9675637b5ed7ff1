"""The CPU time to make and render each plot of large data, beside the same plot of small data.

Run with ``python -m benchmarks.plots``. A plot's cost should follow what it draws.
"""

import io
import time
from datetime import date, datetime

import matplotlib.pyplot as plt
import numpy as np
import polars as pl

import pyfable as pf


def hourly(points):
    t = np.arange(points)
    y = 10 + np.sin(2 * np.pi * t / 24) + np.random.default_rng(0).normal(size=points)
    times = np.datetime64(datetime(2010, 1, 1)) + t * np.timedelta64(1, "h")
    return pf.tsibble({"t": times, "y": y}, "t")


def monthly(series):
    months = pl.date_range(date(2020, 1, 1), date(2023, 12, 1), "1mo", eager=True).to_frame("t")
    frame = pl.DataFrame({"store": range(series)}).join(months, how="cross")
    y = np.random.default_rng(0).gamma(20, size=frame.height)
    return pf.tsibble(frame.with_columns(y=y), "t", "store")


def plots(data):
    fit = data.model(snaive=pf.SNAIVE())
    forecasts, components = fit.forecast(h=12), data.model(pf.STL()).components()
    simulated, acf = fit.forecast(h=12, bootstrap=True, times=100), data.ACF()
    return {
        "autoplot, tsibble": data.autoplot,
        "autoplot, fable": lambda: forecasts.autoplot(data, fitted=True),
        "autoplot, simulated fable": simulated.autoplot,
        "autoplot, dable": components.autoplot,
        "autoplot, ACF": acf.autoplot,
        "gg_season": data.gg_season,
        "gg_season, polar": lambda: data.gg_season(polar=True),
        "gg_subseries": data.gg_subseries,
        "gg_lag": data.gg_lag,
        "gg_tsdisplay": data.gg_tsdisplay,
        "gg_tsresiduals": fit.gg_tsresiduals,
        "scatter_matrix": lambda: data.scatter_matrix(["y", "log(y)", "y^2"]),
    }


def seconds(plot):
    start = time.process_time()
    plot().savefig(io.BytesIO(), format="png")
    plt.close("all")
    return time.process_time() - start


def main():
    plt.switch_backend("Agg")
    tables = {
        "1,000 points": hourly(1000),
        "100,000 points": hourly(100_000),
        "20 series": monthly(20),
        "100,000 series": monthly(100_000),
    }
    columns = [plots(data) for data in tables.values()]
    seconds(columns[0]["gg_tsdisplay"])  # loads fonts and kernels
    print(f"| Plot | {' | '.join(tables)} |\n|---|{'---|' * len(tables)}")
    for name in columns[0]:
        cells = " | ".join(f"{seconds(column[name]):.2f} s" for column in columns)
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
