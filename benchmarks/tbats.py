"""TBATS beside statsforecast's AutoTBATS, from a polars frame to intervals, on one thread.

python -m benchmarks.tbats

The peer takes seconds for a monthly series, so it runs on every twentieth, and minutes for the
half-hourly one. Times are CPU times.
"""

import time

import numpy as np
import polars as pl
from statsforecast import StatsForecast, models

import pyfable as pf
from benchmarks.harness import report
from parity.competitions import as_frame, competition
from pyfable import classic

TARGET = 30
PEER_STRIDE = 20


def timed(task, *args):
    start = time.process_time()
    result = task(*args)
    return time.process_time() - start, result


def ours(frame, h, periods):
    fit = pf.tsibble(frame, "time", "id").model(pf.TBATS("y", period=periods))
    return fit.forecast(h=h).hilo(80, 95)[".mean"].to_numpy()


def theirs(frame, h, periods):
    every = 1 if frame["time"].dtype.is_integer() else "1mo"
    peer = StatsForecast([models.AutoTBATS(periods)], every)
    table = peer.forecast(h, frame, level=[80, 95], id_col="id", time_col="time")
    return table["AutoTBATS"].to_numpy()


def smape(forecasts, actual):
    return 200 * np.mean(np.abs(forecasts - actual) / (np.abs(forecasts) + np.abs(actual)))


def monthly():
    series = competition("M3", "monthly")
    sample = series[::PEER_STRIDE]
    for method in (ours, theirs):
        method(as_frame(series[:2]), 18, [12])
    (mine, my_means), (peer, peer_means) = (
        timed(method, as_frame(sample), 18, [12]) for method in (ours, theirs)
    )
    each = peer / len(sample)
    report(f"M3 monthly, {len(sample)} series, each", mine / len(sample), each, TARGET)
    everything = timed(ours, as_frame(series), 18, [12])[0]
    report(f"M3 monthly, pyfable on all {len(series):,}, each", everything / len(series), each)
    actual = np.concatenate([one.test for one in sample])
    return "M3 monthly", smape(my_means, actual), smape(peer_means, actual)


def half_hourly():
    """Taylor's twelve weeks of electricity demand, with the last held out."""
    demand, week = classic.data("taylor").values, 336
    past = demand[:-week]
    frame = pl.DataFrame({"id": "demand", "time": np.arange(past.size), "y": past})
    (mine, my_means), (peer, peer_means) = (
        timed(method, frame, week, [48, week]) for method in (ours, theirs)
    )
    report(f"Half-hourly, {past.size:,} rows, two seasons", mine, peer, unit="s")
    return "Half-hourly", smape(my_means, demand[-week:]), smape(peer_means, demand[-week:])


if __name__ == "__main__":
    print("| Task | pyfable | statsforecast | Ratio | Target |\n|---|---|---|---|---|")
    with pf.options(threads=1):
        errors = [monthly(), half_hourly()]
    for name, mine, peer in errors:
        print(f"{name}, sMAPE: pyfable {mine:.2f}, statsforecast {peer:.2f}")
