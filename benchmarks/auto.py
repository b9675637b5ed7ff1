"""Accuracy of AUTO and the global models on public collections of series.

    python -m benchmarks.auto FOLDER [--sets M3 ...] [--models AUTO ...]

FOLDER holds m4_hourly, m4_weekly and carparts (Parquet, a row per series with lists `train` and
`test`) and orange_juice (Parquet, long). The sets named after R's data are bundled.
Every figure is a mean over series, except WAPE.
"""

import argparse
import datetime as dt
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

import pyfable as pf
from parity.competitions import as_frame, competition
from pyfable.core.arrays import places_within
from pyfable.stats.scores import crps

MODELS = {
    "AUTO": lambda formula: pf.AUTO(formula),
    "AUTO, pooled": lambda formula: pf.AUTO(formula, pooled=True),
    "ETS": lambda formula: pf.ETS("y"),
    "SNAIVE": lambda formula: pf.SNAIVE("y"),
    "GLOBAL": lambda formula: pf.GLOBAL(formula),
    "RNN": lambda formula: pf.RNN("y"),
    "IMAPA": lambda formula: pf.IMAPA("y"),
}


@dataclass
class Task:
    """Series with one calendar. `test` has the same number of rows for each."""

    train: pf.Tsibble
    test: pl.DataFrame
    lag: int  # of the naive forecast that scales the errors
    formula: str = "y"


def split(frame, h, lag, formula="y", interval=None):
    """Hold out the last `h` periods of columns id, time and y."""
    data = pf.tsibble(frame, "time", "id", interval=interval).fill_gaps()
    rows = data.to_polars()
    is_test = pl.int_range(pl.len(), 0, -1).over("id") <= h
    train = pf.tsibble(rows.filter(~is_test), "time", "id", interval=interval)
    return Task(train, rows.filter(is_test), lag, formula)


def from_lists(file, every, lag):
    table = pl.read_parquet(file)
    rows = table.select("id", y=pl.concat_list("train", "test")).explode("y")
    places = places_within((table["train"].list.len() + table["test"].list.len()).to_numpy())
    start = dt.datetime(1973, 1, 1)
    times = pl.datetime_range(start, dt.datetime(2060, 1, 1), every, eager=True).gather(places)
    return [split(rows.with_columns(time=times), len(table["test"][0]), lag)]


def from_competition(name, kinds=("yearly", "quarterly", "monthly", "other")):
    for series in filter(None, (competition(name, kind) for kind in kinds)):
        series = sorted(series, key=lambda one: one.name)
        train = pf.tsibble(as_frame(series), "time", "id")
        test = pf.new_data(train, series[0].test.size).to_polars()
        actual = np.concatenate([one.test for one in series])
        yield Task(train, test.with_columns(y=actual), series[0].period)


def orange_juice(folder):
    rows = pl.read_parquet(folder / "orange_juice.parquet").with_columns(
        id=pl.col("store") * 100 + pl.col("brand"),
        time=pl.date(1989, 9, 11) + pl.duration(weeks="week"),
        y="units",
    )
    rows = pf.tsibble(rows.drop("store", "brand", "units"), "time", "id").fill_gaps(full="end")
    # A week without a record is not scored, but needs some price.
    plans = pl.col("price", "mean_price", "deal", "feat")
    later = pl.when(pl.col("week").is_null() & (pl.col("time") > dt.date(1992, 8, 10)))
    rows = rows.to_polars().with_columns(later.then(plans.forward_fill()).otherwise(plans))
    return [split(rows, 8, 1, "y ~ price + mean_price + deal + feat")]


def bundled(name, value, h, lag, by=None, formula="y"):
    data = getattr(pf.datasets, name)()
    frame = data.to_polars().with_columns(
        id=pl.concat_str(*data.key or [pl.lit("")]), time=data.index, y=pl.col(value).cast(float)
    )
    if by is not None:
        frame = frame.group_by("id", pl.col("time").dt.date().dt.truncate(by)).agg(pl.sum("y"))
    frame = frame.filter(pl.col("y").is_not_null()).filter(pl.len().over("id") > 3 * h)
    # Five origins for collections of a few long series.
    origins = range(5 if frame["id"].n_unique() < 40 else 1)
    to_go = pl.col("time").rank(descending=True).over("id")
    cuts = [frame.filter(to_go > 3 * h * k).with_columns(pl.col("id") + f" {k}") for k in origins]
    return [split(pl.concat(cuts), h, lag, formula)]


SETS = {
    "M4 hourly": lambda folder: from_lists(folder / "m4_hourly.parquet", "1h", 24),
    "M4 weekly": lambda folder: from_lists(folder / "m4_weekly.parquet", "1w", 1),
    "M3": lambda folder: from_competition("M3"),
    "Tourism": lambda folder: from_competition("Tourism"),
    "Tourism monthly": lambda folder: from_competition("Tourism", ["monthly"]),
    "Car parts": lambda folder: from_lists(folder / "carparts.parquet", "1mo", 1),
    "Orange juice": orange_juice,
    "M1": lambda folder: from_competition("M1"),
    "aus_retail": lambda folder: bundled("aus_retail", "Turnover", 24, 12),
    "PBS": lambda folder: bundled("PBS", "Scripts", 12, 12),
    "tourism": lambda folder: bundled("tourism", "Trips", 8, 4),
    "global_economy": lambda folder: bundled("global_economy", "GDP", 5, 1),
    "ansett": lambda folder: bundled("ansett", "Passengers", 8, 1),
    "pedestrian": lambda folder: bundled("pedestrian", "Count", 168, 168),
    "pedestrian, daily": lambda folder: bundled("pedestrian", "Count", 14, 7, by="1d"),
    "vic_elec": lambda folder: bundled("vic_elec", "Demand", 336, 336),
    "aus_livestock": lambda folder: bundled("aus_livestock", "Count", 12, 12),
    "us_employment": lambda folder: bundled("us_employment", "Employed", 24, 12),
    "aus_mortality": lambda folder: bundled("aus_mortality", "Deaths", 13, 1),
    "otexts_views": lambda folder: bundled("otexts_views", "Pageviews", 28, 7),
    "bank_calls": lambda folder: bundled("bank_calls", "Calls", 14, 7, by="1d"),
    "vic_elec, daily": lambda folder: bundled("vic_elec", "Demand", 28, 7, by="1d"),
}


@np.errstate(all="ignore")
def scores(task, define):
    """A row of measures for each series, and the CPU seconds of fitting and forecasting."""
    started = time.process_time()
    fable = task.train.model(define(task.formula)).forecast(new_data=task.test.drop("y"))
    seconds = time.process_time() - started
    y, count = task.train.panel("y"), task.train.n_keys
    changes = y.values - np.roll(y.values, task.lag)
    changes[places_within(y.lengths) < task.lag] = np.nan
    actual, forecast = task.test["y"].cast(float).to_numpy(), fable.distribution
    error, (lower, upper) = actual - forecast.mean(), forecast.quantiles([0.025, 0.975])
    known = np.where(np.isnan(error), np.nan, 1)
    absolute, squared, ranked, inside, served, volume = (
        np.nanmean((cells * known).reshape(count, -1), axis=1)
        for cells in (
            np.abs(error),
            error**2,
            crps(forecast, actual, 99),
            (lower <= actual) & (actual <= upper),
            actual <= forecast.quantile(0.95),
            np.abs(actual),
        )
    )
    scale = y.means(np.abs(changes))
    scaled = absolute / scale, np.sqrt(squared / y.means(changes**2)), ranked / scale
    weight = np.nansum(known.reshape(count, -1), axis=1)
    totals = absolute * weight, volume * weight
    return np.column_stack([*scaled, 100 * inside, 100 * served, *totals]), seconds


def row_of(tasks, define):
    rows, seconds = zip(*(scores(task, define) for task in tasks), strict=True)
    rows = np.vstack(rows)
    # A series that never changed has no scale.
    means = np.nanmean(np.where(np.isfinite(rows), rows, np.nan), axis=0)
    mase, rmsse, scaled_crps, inside, served, absolute, volume = means
    return (
        f"{mase:.3f} | {rmsse:.3f} | {absolute / volume:.3f} | {scaled_crps:.3f} | {inside:.1f} "
        f"| {served:.1f} | {np.isnan(rows[:, 3]).sum()} | {sum(seconds):.1f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["AUTO", "ETS"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    pf.options(threads=1)
    print(
        "| Set | Model | MASE | RMSSE | WAPE | Scaled CRPS | In 95% | Below the 95% quantile "
        f"| Unscored | CPU s |\n|{'---|' * 10}"
    )
    for name in arguments.sets:
        tasks = list(SETS[name](arguments.folder))
        for model in arguments.models:
            print(f"| {name} | {model} | {row_of(tasks, MODELS[model])} |", flush=True)
