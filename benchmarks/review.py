"""What `review` lists, and what it and the report cost beside the fit.

python -m benchmarks.review alarms [--series 1000]
python -m benchmarks.review speed [--series 100000]
"""

import argparse
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import pyfable as pf
from benchmarks.harness import simulated_months

MONTHS = 48


def clean_series(count, length=MONTHS, seed=0):
    """Matrices of monthly demand with nothing wrong in them, by kind."""
    rng, t, shape = np.random.default_rng(seed), np.arange(length), (count, length)

    def each(low, high):
        return rng.uniform(low, high, (count, 1))

    def noisy(mean):
        return np.round(
            10 ** each(1.5, 4) * mean * np.exp(each(0.03, 0.2) * rng.normal(size=shape))
        )

    sizes = 1 + rng.negative_binomial(1, 1 / each(2, 10), shape)
    return {
        "steady": noisy(1),
        "trending": noisy(each(0.8, 1.3) ** (t / 12)),
        "seasonal": noisy(1 + each(0.1, 0.6) * np.sin(2 * np.pi * (t / 12 + each(0, 1)))),
        "intermittent": rng.poisson(each(0.15, 1.5), shape).astype(float),
        "lumpy": (rng.random(shape) < each(0.15, 0.6)) * sizes.astype(float),
    }


def scaled(y, columns, factor):
    y = y.copy()
    y[:, columns] = np.round(y[:, columns] * factor)
    return y


# Each fault, with the words that should report it.
FAULTS = {
    "One month times 10": (lambda y: scaled(y, -8, 10), "outlier"),
    "One month times 3": (lambda y: scaled(y, -8, 3), "outlier"),
    "One month at a tenth": (lambda y: scaled(y, -8, 0.1), "outlier"),
    "Zero for 3 months": (lambda y: scaled(y, slice(-3, None), 0), "trailing zeros"),
    "Zero for 12 months": (lambda y: scaled(y, slice(-12, None), 0), "trailing zeros"),
    "Doubled for 4 months": (lambda y: scaled(y, slice(-4, None), 2), "jump"),
    "Halved for 4 months": (lambda y: scaled(y, slice(-4, None), 0.5), "jump"),
}


def as_tsibble(y):
    count, length = y.shape
    times = (np.arange(length) + 600).astype("M8[M]").astype("M8[D]")
    rows = {"id": np.repeat(np.arange(count), length), "time": np.tile(times, count)}
    return pf.tsibble(pl.DataFrame(rows | {"y": y.ravel()}), "time", "id")


def listed(y, model, words=""):
    """The share of the series that the review lists with these words."""
    reasons = as_tsibble(y).model(model).review()["reason"]
    return reasons.str.contains(words).sum() / len(y)


def alarms(count):
    kinds = clean_series(count, seed=1)
    print(f"| Listed | {' | '.join(kinds)} |\n|{'---|' * (len(kinds) + 1)}")
    cases = {f"Clean, {m.__name__}": (np.copy, m(), "") for m in (pf.AUTO, pf.ETS)}
    cases |= {name: (plant, pf.AUTO(), words) for name, (plant, words) in FAULTS.items()}
    cases |= {f"MEAN, {words}": (np.copy, pf.MEAN(), words) for words in ("bias", "naive")}
    for name, (plant, model, words) in cases.items():
        shares = (f"{listed(plant(y), model, words):.1%}" for y in kinds.values())
        print(f"| {name} | {' | '.join(shares)} |", flush=True)


def cpu_seconds(task):
    started = time.process_time()
    return task(), time.process_time() - started


def peak_megabytes(task):
    """Of numpy's arrays and Python's objects. polars' own memory is not traced."""
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def costs(count, page):
    """One series in twenty has a wild value."""
    rows = simulated_months(count, 60)
    is_wild = pl.int_range(pl.len()) % (20 * 60) == 50
    data = pf.tsibble(rows.with_columns(y=pl.col("y") * (1 + 9 * is_wild)), "time", "id")
    fit, fitting = cpu_seconds(lambda: data.model(pf.AUTO()))
    forecasts = fit.forecast(h=12)
    tasks = fit.review, lambda: forecasts.write_report(page)
    cells = (f"{cpu_seconds(task)[1]:.2f} s, {peak_megabytes(task):.0f} MB" for task in tasks)
    row = f"| {count:,} | {fitting:.1f} s | {' | '.join(cells)} |"
    return f"{row} {page.stat().st_size / 1e3:.0f} kB |"


def speed(counts):
    print("| Series | Fit | Review | Report | Page |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        costs(100, Path(folder) / "run.html")  # loads the kernels
        for count in counts:
            print(costs(count, Path(folder) / "run.html"), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=["alarms", "speed"])
    parser.add_argument("--series", type=int, nargs="+")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", pf.PyfableWarning)
    if arguments.part == "alarms":
        alarms((arguments.series or [1000])[0])
    else:
        speed(arguments.series or [10_000, 100_000])
