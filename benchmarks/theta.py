"""THETA and CROSTON beside their peers, from a polars frame to forecasts, on one thread.

    python -m benchmarks.theta

CROSTON searches for two initial values and two alphas together, on the errors of the demand rate,
as R's fable does. statsforecast's CrostonOptimized does less: it keeps the first values, and picks
each alpha by itself from 0.1 to 0.3. The row for fable needs R.
"""

from time import process_time

import numpy as np
import polars as pl
from statsforecast import StatsForecast, models

import pyfable as pf
from benchmarks.harness import best_seconds, report, simulated_months
from parity.case import FABLE
from parity.competitions import as_frame, competition
from pyfable.verify.bridge import run_r

TARGET = 10
SERIES_FOR_R = 50
CROSTON_IN_R = """
data <- as_tsibble(mutate(df, time = yearmonth(time)), index = time, key = id)
task <- function(data) forecast(model(data, CROSTON(y)), h = 12)
task(filter(data, id == id[1]))
seconds <- system.time(fc <- task(data))
list(seconds = seconds[["user.self"]] + seconds[["sys.self"]], means = fc$.mean)
"""


def compare(name, frame, h, period, model, peer_model, levels=(80, 95), target=None):
    def ours():
        forecast = pf.tsibble(frame, "time", "id").model(model).forecast(h=h)
        return forecast.hilo(*levels) if levels else forecast

    def theirs(rows):
        peer = StatsForecast([peer_model], f"{12 // period}mo")
        return peer.forecast(h, rows, level=list(levels) or None, id_col="id", time_col="time")

    theirs(frame.filter(pl.col("id") == pl.col("id").first()))
    times = (
        best_seconds(ours, clock=process_time),
        best_seconds(lambda: theirs(frame), repeats=1, warm_up=False, clock=process_time),
    )
    report(name, *times, target)
    return times


def theta(name, frame, h, period, target=None):
    return compare(name, frame, h, period, pf.THETA("y"), models.Theta(period), target=target)


def croston(count=2000):
    frame = simulated_months(count, 100)
    frame = frame.with_columns(y=np.random.default_rng(0).poisson(0.4, frame.height) * 3.0)
    name, model = f"CROSTON, {count:,} series of 100 months", pf.CROSTON("y")
    peer = models.CrostonOptimized()
    ours, _ = compare(f"{name}, beside CrostonOptimized", frame, 12, 12, model, peer, levels=())

    sample = frame.head(SERIES_FOR_R * 100)
    in_r = run_r(CROSTON_IN_R, {"df": sample}, FABLE)
    report("CROSTON, per series, beside fable", ours / count, in_r["seconds"] / SERIES_FOR_R)
    with pf.options(match_r=True):
        means = pf.tsibble(sample, "time", "id").model(model).forecast(h=12)[".mean"]
    agreeing = np.isclose(means, in_r["means"], rtol=1e-4, atol=0).mean()
    print(f"\nUnder `match_r`, {agreeing:.0%} of the means are within 0.01% of fable's.")


def main():
    print("| Task | pyfable | Peer | Ratio | Target |\n|---|---|---|---|---|")
    times = []
    for kind in ("yearly", "quarterly", "monthly", "other"):
        series = competition("M3", kind)
        name = f"THETA, M3 {kind}, {len(series):,} series"
        times.append(theta(name, as_frame(series), series[0].test.size, series[0].period, TARGET))
    report("THETA, all of M3", *np.sum(times, axis=0), TARGET)
    theta("THETA, 100 series of 2,000 months", simulated_months(100, 2000), 12, 12)
    theta("THETA, one series of 120 months", simulated_months(1, 120), 12, 12)
    croston()


if __name__ == "__main__":
    with pf.options(threads=1):
        main()
