"""The CPU time of every verb and model, on a short series, a long one, and very many.

    python -m benchmarks.breadth [PATTERN]

PATTERN is a regular expression that picks rows, such as ARIMA or "^classic". Sizes grow fourfold
until a call gets costly; a time marked ~ is extended in a straight line from the last two sizes.
That overstates work that has a ceiling: AUTO's history, GLOBAL's windows, a printout's search for
departures. "n^2" marks a time that grew as that power of the size. Commands run in this
process, so they leave out start-up, which `benchmarks.first_use` times.
`benchmarks.plots` times plots.
"""

import math
import re
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import pyfable as pf
from benchmarks import workloads
from benchmarks.workloads import Workload, calls, hourly, monthly
from pyfable import classic

FULL = 100_000
SERIES = (6, 25, 100, 400, 1_600, 6_250, 25_000, FULL)
POINTS = SERIES[3:]
ENOUGH_SECONDS = 0.1  # of one call; what it needs beforehand may take twice as long
FAST_GROWTH = 1.6

frame_of = cache(lambda make, size: make(size))
# A workload keeps what it has made, such as a fit, so only its first call shows what that costs.
setup_seconds = defaultdict(float)


def cpu_seconds(task):
    start = time.process_time()
    result = task()
    return time.process_time() - start, result


def shown(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


def at_full_size(call, face, workload_of, make, sizes):
    timed = []
    for size in sizes:
        workload = workload_of(make, size)
        seconds, task = cpu_seconds(partial(workload.prepared, call, face))
        setup_seconds[workload] = max(setup_seconds[workload], seconds)
        timed.append((size, cpu_seconds(task)[0]))
        if len(timed) > 1 and max(timed[-1][1], setup_seconds[workload] / 2) > ENOUGH_SECONDS:
            break
    (smaller, before), (size, seconds) = timed[-2:]
    # Over a wider range, since fresh memory and cache misses make a step in the cost per row.
    first_size, first_seconds = timed[-3:][0]
    power = math.log(seconds / first_seconds, size / first_size)
    reliable = seconds > ENOUGH_SECONDS and size > 1000
    growth = f", n^{power:.1f}" if power > FAST_GROWTH and reliable else ""
    if size == FULL:
        return shown(seconds) + growth
    slope = max(seconds - before, seconds / 10) / (size - smaller)
    return f"~{shown(seconds + slope * (FULL - size))} (from {size:,}{growth})"


def row(call, face, workload_of):
    grown = partial(at_full_size, call, face, workload_of)

    def short():
        task = workload_of(monthly, 1).prepared(call, face)
        return shown(min(cpu_seconds(task)[0] for _ in range(3)))

    cells = (
        short,
        lambda: grown(hourly, POINTS),
        lambda: "" if face is classic else grown(monthly, SERIES),
    )
    for cell in cells:
        try:
            yield cell()
        except ValueError as error:
            yield "refused: " + " ".join(str(error).split())[:90]


def main(pattern, scratch):
    def workloads_of(*model):
        return cache(lambda make, size: Workload(frame_of(make, size), scratch, *model))

    def table(title, text, face, workload):
        for call in calls(text):
            if re.search(pattern, name := f"{title}: `{call}`"):
                print("|", " | ".join([name, *row(call, face, workload)]), "|", flush=True)

    print("| Call | 72 months | 100,000 hours | 100,000 series |\n|---|---|---|---|")
    verbs = workloads.MODEL_VERBS + workloads.FURTHER_MODEL_VERBS.lstrip()
    for model in calls(workloads.MODELS):
        table(f"`{model}`", verbs, pf, workloads_of(model))
    common = workloads_of()
    table("tidy", workloads.TIDY, pf, common)
    table("command", workloads.COMMANDS, pf, common)
    table("classic", workloads.CLASSIC, classic, common)


if __name__ == "__main__":
    warnings.simplefilter("ignore", pf.PyfableWarning)
    with tempfile.TemporaryDirectory() as directory, pf.options(progress=False):
        main(sys.argv[1] if sys.argv[1:] else "", Path(directory))
