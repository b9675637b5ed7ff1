"""`ADAM` and `CES` against their Python peers on M3 monthly: ``python -m benchmarks.adam``.

Every side selects a model and forecasts 18 months, on one thread. Times are CPU times.
"""

import time
import warnings

import smooth
import statsforecast
from statsforecast.models import AutoCES

import pyfable as pf
from benchmarks.harness import best_seconds, report
from parity.competitions import as_frame, competition

HORIZON, SAMPLE_EVERY = 18, 12


def cpu_seconds(task, series):
    """Per series: the shorter of two runs, after one that loads or compiles the code."""
    return best_seconds(lambda: task(series), 2, clock=time.process_time) / len(series)


def ours(model):
    def task(series):
        data = pf.tsibble(as_frame(series), "time", "id")
        data.model(model).forecast(h=HORIZON).to_polars()

    return task


def their_adam(series):
    for one in series:
        smooth.ADAM(model="ZXZ", lags=[12]).fit(one.train).predict(h=HORIZON)


def their_ces(series):
    for one in series:
        AutoCES(season_length=12).forecast(one.train, HORIZON)


def main():
    warnings.simplefilter("ignore")
    sample = competition("M3", "monthly")[::SAMPLE_EVERY]
    print(f"Time per series, on {len(sample)} series.\n")
    print("| Task | pyfable | Peer | Ratio | Target |\n|---|---|---|---|---|")
    tasks = {
        f"ADAM, against smooth {smooth.__version__}": (pf.ADAM("y"), their_adam, 20),
        f"CES, against statsforecast {statsforecast.__version__}": (pf.CES("y"), their_ces, 2),
    }
    with pf.options(threads=1):
        for name, (model, peer, target) in tasks.items():
            report(name, cpu_seconds(ours(model), sample), cpu_seconds(peer, sample), target)


if __name__ == "__main__":
    main()
