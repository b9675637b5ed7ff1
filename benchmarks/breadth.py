"""The CPU time of every verb and model, on a short series, a long one, and very many.

    python -m benchmarks.breadth [PATTERN]

PATTERN is a regular expression that picks rows, such as ARIMA or "^classic". Sizes grow fourfold
until a call gets costly; a time marked ~ is extended in a straight line from the last two sizes.
"n^2" marks a time that grew as that power of the size. Commands run in this process, so they leave
out start-up, which `benchmarks.ets` times. `benchmarks.plots` times the plots.
"""

import math
import re
import sys
import tempfile
import time
import warnings
from functools import cache
from pathlib import Path

import pyfable as pf
from benchmarks import workloads
from benchmarks.workloads import Workload, calls, hourly, monthly
from pyfable import classic

FULL = 100_000
SERIES = (6, 25, 100, 400, 1_600, 6_250, 25_000, FULL)
POINTS = SERIES[3:]
ENOUGH_SECONDS = 0.05  # of one call; what it needs beforehand may take several times as long
FAST_GROWTH = 1.6

frame_of = cache(lambda make, size: make(size))


def cpu_seconds(task):
    start = time.process_time()
    result = task()
    return time.process_time() - start, result


def shown(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


def at_full_size(prepare, make, sizes):
    timed = []
    for size in sizes:
        setting_up, task = cpu_seconds(lambda: prepare(make, size))  # noqa: B023
        timed.append((size, cpu_seconds(task)[0]))
        if len(timed) > 1 and max(timed[-1][1], setting_up / 4) > ENOUGH_SECONDS:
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


def row(call, face, workload):
    def prepare(make, size):
        return workload(make, size).prepared(call, face)

    def short():
        task = prepare(monthly, 1)
        return shown(min(cpu_seconds(task)[0] for _ in range(3)))

    cells = (
        short,
        lambda: at_full_size(prepare, hourly, POINTS),
        lambda: "" if face is classic else at_full_size(prepare, monthly, SERIES),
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
    for model in calls(workloads.MODELS):
        table(f"`{model}`", workloads.MODEL_VERBS, pf, workloads_of(model))
    common = workloads_of()
    table("tidy", workloads.TIDY, pf, common)
    table("command", workloads.COMMANDS, pf, common)
    table("classic", workloads.CLASSIC, classic, common)


if __name__ == "__main__":
    warnings.simplefilter("ignore", pf.PyfableWarning)
    with tempfile.TemporaryDirectory() as directory, pf.options(progress=False):
        main(sys.argv[1] if sys.argv[1:] else "", Path(directory))
