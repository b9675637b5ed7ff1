"""AUTO's cost beside ETS on months, and beside statsforecast's MSTL on hours, on one thread.

    python -m benchmarks.auto_speed FOLDER

FOLDER holds m4_hourly.parquet, as for `benchmarks.auto`.
"""

import sys
from pathlib import Path

import polars as pl
from statsforecast import StatsForecast, models

import pyfable as pf
from benchmarks.auto import from_lists
from benchmarks.harness import best_seconds, report
from parity.competitions import as_frame, competition

HOURLY_SAMPLE = 10  # every tenth series, for the peer's sake


def seconds(frame, model, h):
    def forecast():
        return pf.tsibble(frame, "time", "id").model(model).forecast(h=h).hilo(80, 95)

    return best_seconds(forecast) / frame["id"].n_unique()


def beside_mstl(folder):
    (task,) = from_lists(folder / "m4_hourly.parquet", "1h", 24)
    frame = task.train.to_polars().filter(pl.col("id").rank("dense") % HOURLY_SAMPLE == 0)

    def theirs(rows):
        peer = StatsForecast([models.MSTL([24, 168])], "1h")
        return peer.forecast(48, rows, level=[80, 95], id_col="id", time_col="time")

    theirs(frame.filter(pl.col("id") == pl.col("id").first()))
    peer = best_seconds(lambda: theirs(frame), repeats=1, warm_up=False) / frame["id"].n_unique()
    report("M4 hourly, beside MSTL", seconds(frame, pf.AUTO(), 48), peer, target=4)


if __name__ == "__main__":
    pf.options(threads=1)
    months = as_frame(competition("M3", "monthly"))
    auto, ets = (seconds(months, model, 18) for model in (pf.AUTO(), pf.ETS()))
    report("M3 monthly, beside our ETS", auto, ets, target=0.2)
    beside_mstl(Path(sys.argv[1]))
