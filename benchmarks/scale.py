"""A million monthly series on one machine, and how the cost grows: ``python -m benchmarks.scale``.

Each size runs in a process of its own, from a polars frame to forecasts with intervals. Peak memory
is the whole process's, input included.
"""

import resource
import subprocess
import sys
import time

import pyfable as pf
from benchmarks.harness import simulated_months

SIZES = [(10_000, 60), (10_000, 600), (100_000, 60), (1_000_000, 60)]
TARGET = "under 300 s and 4 GB"


def run(frame):
    return pf.tsibble(frame, "time", "id").model(ets=pf.ETS("y")).forecast(h=12).hilo(80, 95)


def measure(count, length):
    run(simulated_months(2, 60))
    frame = simulated_months(count, length)
    started = time.perf_counter()
    table = run(frame)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    target = TARGET if (count, length) == SIZES[-1] else ""
    nulls = table[".mean"].null_count()
    print(f"| {count:,} | {length} | {seconds:.1f} s | {peak:.2f} GB | {nulls} | {target} |")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        measure(*map(int, sys.argv[1:]))
    else:
        print("| Series | Points | Time | Peak memory | Null forecasts | Target |", flush=True)
        print("|---" * 6 + "|", flush=True)
        for size in SIZES:
            subprocess.run([sys.executable, "-m", "benchmarks.scale", *map(str, size)], check=True)
