"""Automatic ARIMA beside statsforecast, from a polars frame to forecasts with intervals.

    python -m benchmarks.arima

statsforecast is slow, so both sides take an even sample of M3. Each side has one thread.
"""

import warnings
from datetime import date

import numpy as np
import polars as pl
from statsforecast import StatsForecast
from statsforecast.models import AutoARIMA

import pyfable as pf
from benchmarks.harness import best_seconds, report
from parity.competitions import as_frame, competition

# The share of each kind that is sampled, and the target.
KINDS = {"monthly": (24, 50), "quarterly": (10, 50), "yearly": (10, None)}


def ours(frame, h, period):
    fit = pf.tsibble(frame, "time", "id").model(pf.ARIMA("y", period=period))
    return fit.forecast(h=h).hilo(80, 95)


def theirs(frame, h, period, every):
    # These limits are those of R's own rule.
    approximate = period > 12 or frame["id"].value_counts()["count"].max() > 150
    peer = StatsForecast([AutoARIMA(season_length=period, approximation=approximate)], every)
    return peer.forecast(h, frame, level=[80, 95], id_col="id", time_col="time")


def compare(name, frames, h, period, every, target=None):
    """Report the time per series."""
    count = sum(frame["id"].n_unique() for frame in frames)
    mine = best_seconds(lambda: [ours(frame, h, period) for frame in frames])
    peer = best_seconds(lambda: [theirs(frame, h, period, every) for frame in frames], 1, False)
    report(f"{name}, {count} series", mine / count, peer / count, target)


def simulated(count, length, period, days):
    """A wave on a wandering level, with autocorrelated noise."""
    level, noise = np.random.default_rng(0).normal(size=(2, count, length))
    noise[:, 1:] += 0.5 * noise[:, :-1]
    step = np.tile(np.arange(length), count)
    y = 100 + 8 * np.sin(2 * np.pi * step / period) + (0.3 * level.cumsum(axis=1) + noise).ravel()
    time = np.datetime64(date(2010, 1, 4)) + days * step
    return pl.DataFrame({"id": np.repeat(np.arange(count), length), "time": time, "y": y})


def main():
    print("| Task | pyfable | Against | Ratio | Target |\n|---|---|---|---|---|")
    theirs(as_frame(competition("M3", "yearly")[:1]), 6, 1, "12mo")
    for kind, (every, target) in KINDS.items():
        series = competition("M3", kind)[::every]
        h, period = series[0].test.size, series[0].period
        compare(
            f"A sample of M3 {kind}", [as_frame(series)], h, period, f"{12 // period}mo", target
        )
    lone = [as_frame([one]) for one in competition("M3", "monthly")[7::90]]
    compare("Monthly series, one at a time", lone, 18, 12, "1mo", 20)
    compare("Ten years of days, period 7", [simulated(3, 3650, 7, 1)], 28, 7, "1d")
    compare("Five years of weeks, period 52", [simulated(2, 260, 52, 7)], 26, 52, "1w")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="statsforecast")
    with pf.options(threads=1):
        main()
