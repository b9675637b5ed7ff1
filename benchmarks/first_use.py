"""A newcomer's first forecast, beside statsforecast's: ``python -m benchmarks.first_use``.

Each time is that of a new process, from its start to intervals for one monthly series. pyfable runs
first with an empty cache of compiled code, and then with the cache that it has just filled.
"""

import os
import subprocess
import sys
import tempfile

from benchmarks.harness import best_seconds

FRAME = """
import numpy as np, polars as pl
frame = pl.select(id=0, time=pl.date_range(pl.date(2001, 1, 1), pl.date(2008, 12, 1), "1mo"))
walk = np.random.default_rng(1).normal(size=96).cumsum()
frame = frame.with_columns(y=100 + walk + 5 * np.sin(np.arange(96) * np.pi / 6))
"""
OURS = """
import pyfable as pf
pf.tsibble(frame, "time").model(pf.{}("y")).forecast(h=12).hilo(95)
"""
THEIRS = """
from statsforecast import StatsForecast, models
peer = StatsForecast([models.{}(season_length=12)], "1mo")
peer.forecast(12, frame, level=[95], id_col="id", time_col="time")
"""
# The peer's model, and how many times its time a first forecast may take.
TARGETS = {"ETS": ("AutoETS", 2.7), "ARIMA": ("AutoARIMA", 6.5), "AUTO": ("AutoETS", 7.5)}
ROUNDS = 3


def seconds(code, cache):
    command, environment = [sys.executable, "-c", FRAME + code], {"NUMBA_CACHE_DIR": cache}

    def run():
        subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)

    return best_seconds(run, 1, False)


def one_round(model, peer):
    with tempfile.TemporaryDirectory() as cache:
        ours = OURS.format(model)
        return seconds(ours, cache), seconds(ours, cache), seconds(THEIRS.format(peer), cache)


if __name__ == "__main__":
    print("| Model | Empty cache | Filled | statsforecast | Empty against it | Target |")
    print("|---" * 6 + "|")
    for model, (peer, target) in TARGETS.items():
        rounds = [one_round(model, peer) for _ in range(ROUNDS)]
        first, later, theirs = map(min, zip(*rounds, strict=True))
        verdict = "met" if first / theirs <= target else "MISSED"
        print(
            f"| {model} | {first:.1f} s | {later:.1f} s | {peer}, {theirs:.1f} s "
            f"| {first / theirs:.1f} times | {target}, {verdict} |",
            flush=True,
        )
