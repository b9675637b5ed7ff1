"""AUTO's cost beside ETS on months, and beside statsforecast's MSTL on hours, and as hours grow.

All on one thread, in CPU time.

    python -m benchmarks.auto_speed FOLDER

FOLDER holds m4_hourly.parquet, as for `benchmarks.auto`.
"""

import sys
from pathlib import Path
from time import process_time

import polars as pl
from statsforecast import StatsForecast, models

import pyfable as pf
from benchmarks.auto import from_lists
from benchmarks.harness import best_seconds, report
from benchmarks.workloads import hourly
from parity.competitions import as_frame, competition

HOURLY_SAMPLE = 10  # every tenth series, for the peer's sake
HOURS = (168, 1_680, 16_800, 168_000)


def seconds(frame, model, h=None, new_data=None):
    def forecast():
        return pf.tsibble(frame, "time", "id").model(model).forecast(h, new_data).hilo(80, 95)

    return best_seconds(forecast, clock=process_time) / frame["id"].n_unique()


def beside_mstl(folder):
    (task,) = from_lists(folder / "m4_hourly.parquet", "1h", 24)
    frame = task.train.to_polars().filter(pl.col("id").rank("dense") % HOURLY_SAMPLE == 0)

    def theirs(rows):
        peer = StatsForecast([models.MSTL([24, 168])], "1h")
        return peer.forecast(48, rows, level=[80, 95], id_col="id", time_col="time")

    theirs(frame.filter(pl.col("id") == pl.col("id").first()))
    peer = best_seconds(lambda: theirs(frame), repeats=1, warm_up=False, clock=process_time)
    peer /= frame["id"].n_unique()
    report("M4 hourly, beside MSTL", seconds(frame, pf.AUTO(), 48), peer, target=4)


def as_hours_grow():
    """AUTO learns from ten weeks at most, so only the cleaning and the regressors grow beyond."""
    print("\n| Hours | AUTO | Growth | With a regressor | Growth |\n|---|---|---|---|---|")
    before = {}
    for hours in HOURS:
        frame, cells = hourly(hours + 48).rename({"shop": "id"}), []
        for formula in ("y", "y ~ x"):
            now = seconds(frame.head(hours), pf.AUTO(formula), new_data=frame.tail(48))
            growth = f"{now / before[formula]:.1f}×" if formula in before else ""
            cells += [f"{now * 1e3:.0f} ms", growth]
            before[formula] = now
        print(f"| {hours:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    pf.options(threads=1)
    months = as_frame(competition("M3", "monthly"))
    auto, ets = (seconds(months, model, 18) for model in (pf.AUTO(), pf.ETS()))
    report("M3 monthly, beside our ETS", auto, ets, target=0.2)
    beside_mstl(Path(sys.argv[1]))
    as_hours_grow()
