"""THETA and CROSTON beside statsforecast, from a polars frame to forecasts, on one thread.

python -m benchmarks.theta
"""

import numpy as np
import polars as pl
from statsforecast import StatsForecast, models

import pyfable as pf
from benchmarks.harness import best_seconds, report, simulated_months
from parity.competitions import as_frame, competition

TARGET = 10


def compare(name, frame, h, period, model, peer_model, levels=(80, 95), target=None):
    def ours():
        forecast = pf.tsibble(frame, "time", "id").model(model).forecast(h=h)
        return forecast.hilo(*levels) if levels else forecast

    def theirs(rows):
        peer = StatsForecast([peer_model], f"{12 // period}mo")
        return peer.forecast(h, rows, level=list(levels) or None, id_col="id", time_col="time")

    theirs(frame.filter(pl.col("id") == pl.col("id").first()))
    times = best_seconds(ours), best_seconds(lambda: theirs(frame), repeats=1, warm_up=False)
    report(name, *times, target)
    return times


def theta(name, frame, h, period, target=None):
    return compare(name, frame, h, period, pf.THETA("y"), models.Theta(period), target=target)


def main():
    print("| Task | pyfable | statsforecast | Ratio | Target |\n|---|---|---|---|---|")
    times = []
    for kind in ("yearly", "quarterly", "monthly", "other"):
        series = competition("M3", kind)
        name = f"THETA, M3 {kind}, {len(series):,} series"
        times.append(theta(name, as_frame(series), series[0].test.size, series[0].period, TARGET))
    report("THETA, all of M3", *np.sum(times, axis=0), TARGET)
    theta("THETA, 100 series of 2,000 months", simulated_months(100, 2000), 12, 12)
    theta("THETA, one series of 120 months", simulated_months(1, 120), 12, 12)

    frame = simulated_months(2000, 100)
    demand = np.random.default_rng(0).poisson(0.4, frame.height) * 3.0
    both = pf.CROSTON("y"), models.CrostonOptimized()
    compare("CROSTON, 2,000 series of 100 months", frame.with_columns(y=demand), 12, 12, *both, ())


if __name__ == "__main__":
    with pf.options(threads=1):
        main()
