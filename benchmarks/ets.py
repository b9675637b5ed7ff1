"""Automatic ETS beside statsforecast, from a polars frame to forecasts with intervals.

    python -m benchmarks.ets [--all]

Both sides take every fifth series of M3, unless --all is given.
"""

import sys

from statsforecast import StatsForecast
from statsforecast.models import AutoETS, SeasonalNaive

import pyfable as pf
from benchmarks.harness import best_seconds, report, simulated_months
from parity.competitions import as_frame, competition
from pyfable.numerics.jit import target_features

TARGETS = {"monthly": 65 if "+avx512f" in target_features() else 40, "quarterly": 20, "yearly": 8}

# Our model for a lone series, the peer's, and the target.
LONE = {
    "automatic ETS": (pf.ETS("y"), AutoETS(season_length=12), 12),
    "SES": (pf.ETS("y", error="A", trend="N", season="N"), AutoETS(model="ANN"), 2),
    "seasonal naive": (pf.SNAIVE("y"), SeasonalNaive(12), 2),
}


def ours(frame, h, model=None):
    fit = pf.tsibble(frame, "time", "id").model(model or pf.ETS("y"))
    return fit.forecast(h=h).hilo(80, 95)


def theirs(frame, h, period, jobs=1, model=None):
    model = model or AutoETS(season_length=period)
    peer = StatsForecast([model], f"{12 // period}mo", n_jobs=jobs)
    return peer.forecast(h, frame, level=[80, 95], id_col="id", time_col="time")


def batches(every):
    for kind, target in TARGETS.items():
        series = competition("M3", kind)[::every]
        frame, h, period = as_frame(series), series[0].test.size, series[0].period
        theirs(as_frame(series[:1]), h, period)
        for threads in (1, 2) if kind == "monthly" else (1,):
            with pf.options(threads=threads):
                mine = best_seconds(lambda: ours(frame, h))  # noqa: B023
            peer = best_seconds(lambda: theirs(frame, h, period, threads), 1, False)  # noqa: B023
            name = f"M3 {kind}, {len(series)} series, {threads} thread{'s' * (threads > 1)}"
            report(name, mine / len(series), peer / len(series), target)


def lone_series(name):
    model, peer_model, target = LONE[name]
    frames = [as_frame([one]) for one in competition("M3", "monthly")[7::50]]
    with pf.options(threads=1):
        mine = best_seconds(lambda: [ours(frame, 18, model) for frame in frames])
    peer = best_seconds(lambda: [theirs(frame, 18, 12, 1, peer_model) for frame in frames])
    report(f"A lone monthly series, {name}", mine / len(frames), peer / len(frames), target)


def threads():
    frame, times = as_frame(competition("M3", "monthly")), []
    for count in (2, 1):
        with pf.options(threads=count):
            times.append(best_seconds(lambda: ours(frame, 18)))
    report("M3 monthly, two threads against one", *times, 1.7, "s")


def verbs(count=100_000):
    """The rows arrive shuffled, which is the worst case for `tsibble`."""
    frame = simulated_months(count, 72).sample(fraction=1, shuffle=True, seed=0)
    data = pf.tsibble(frame, "time", "id")
    training, fits = data.filter_index(end="2004"), []
    fitting = best_seconds(lambda: fits.append(training.model(pf.ETS("y"))), 1, False)
    forecast = fits[0].forecast(h=12)
    for name, verb in {
        "tsibble": lambda: pf.tsibble(frame, "time", "id"),
        "forecast and hilo": lambda: fits[0].forecast(h=12).hilo(80, 95),
        "training accuracy": fits[0].accuracy,
        "test accuracy": lambda: forecast.accuracy(data),
        "augment": fits[0].augment,
    }.items():
        report(f"{name} against the fit, {count:,} series", best_seconds(verb, 1), fitting, 10, "s")


if __name__ == "__main__":
    print("| Task | pyfable | Against | Ratio | Target |\n|---|---|---|---|---|")
    batches(1 if "--all" in sys.argv else 5)
    for name in LONE:
        lone_series(name)
    threads()
    verbs()
