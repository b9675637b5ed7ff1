"""`ES` and `es` against PyPI's smooth on M3 monthly: ``python -m benchmarks.es``.

Every side selects a model (ZXZ, backcasting, AICc) and forecasts 18 months, on one thread.
"""

import warnings

import smooth

import pyfable as pf
from benchmarks.harness import best_seconds, report
from parity.competitions import as_frame, competition
from pyfable.classic import es, ts

HORIZON, SAMPLE_EVERY = 18, 6


def peer(series):
    for one in series:
        smooth.ES(lags=[12]).fit(one.train).predict(h=HORIZON)


def lone(series):
    for one in series:
        es(ts(one.train, frequency=12), h=HORIZON)


def keyed(frame):
    pf.tsibble(frame, "time", "id").model(pf.ES("y")).forecast(h=HORIZON).to_polars()


def main():
    series = competition("M3", "monthly")
    sample, frame = series[::SAMPLE_EVERY], as_frame(series)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        peer(sample[:3])
        theirs = best_seconds(lambda: peer(sample), repeats=2, warm_up=False) / len(sample)
    print(f"Time per series. ES ran on all {len(series)}, from a polars frame to a polars frame.")
    print(f"smooth {smooth.__version__} and the lone es() ran on a sample of {len(sample)}.\n")
    print("| Task | pyfable | smooth | Ratio | Target |\n|---|---|---|---|---|")
    with pf.options(threads=1):
        report("ES, keyed frame", best_seconds(lambda: keyed(frame)) / len(series), theirs, 20)
        report("es(y), one at a time", best_seconds(lambda: lone(sample)) / len(sample), theirs, 8)


if __name__ == "__main__":
    main()
