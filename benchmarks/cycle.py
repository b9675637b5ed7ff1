"""The service that cumulative quantiles give on car parts, and the cost of sums over time.

    python -m benchmarks.cycle FOLDER [SERIES]

FOLDER holds carparts.parquet, as for `benchmarks.auto`.
"""

import sys
import time
import warnings
from pathlib import Path

import psutil

import pyfable as pf
from benchmarks.auto import from_lists
from benchmarks.harness import simulated_months


def service(folder):
    (task,) = from_lists(folder / "carparts.parquet", "1mo", 1)
    demand = task.test["y"].to_numpy().reshape(-1, 12).cumsum(axis=1)
    sums = task.train.model(pf.AUTO()).forecast(h=12).cumulative()
    served = demand <= sums.distribution.quantile(0.95).reshape(-1, 12)
    for months in (1, 3, 6, 12):
        print(
            f"Demand of {months} months within its 95% quantile: {served[:, months - 1].mean():.1%}"
        )


def timed(name, task):
    started = time.perf_counter()
    result = task()
    memory = psutil.Process().memory_info().rss / 1e9
    print(f"| {name} | {time.perf_counter() - started:.1f} s | {memory:.2f} GB |", flush=True)
    return result


def costs(count):
    data = pf.tsibble(simulated_months(count, 61), "time", "id")
    past, news = data.filter_index(end="2004 Dec"), data.filter_index(start="2005 Jan")
    past.head(600).model(pf.AUTO()).forecast(h=2).cumulative().hilo()  # loads the kernels
    print(f"\n| {count:,} series | Time | Memory after |\n|---|---|---|")
    fit = timed("Fit", lambda: past.model(pf.AUTO()))
    forecast = timed("Forecast 12 months", lambda: fit.forecast(h=12))
    timed("`cumulative` with a quantile", lambda: forecast.cumulative().quantile(0.95))
    timed("`total` by quarter", lambda: forecast.total("quarter").hilo())
    timed("`stream` one month", lambda: fit.stream(news))


if __name__ == "__main__":
    warnings.simplefilter("ignore", pf.PyfableWarning)
    service(Path(sys.argv[1]))
    costs(int(sys.argv[2]) if sys.argv[2:] else 100_000)
