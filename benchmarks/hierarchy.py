"""Time and peak memory of a large hierarchy: ``python -m benchmarks.hierarchy [--large]``.

Each run is a process of its own, from a frame to reconciled intervals. Stores nest in states and
items in categories, and the two are crossed. `--large` adds runs with ten times the bottom series.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import polars as pl

import pyfable as pf
from benchmarks.harness import simulated_months

MONTHS, STEPS = 60, 12
SPEC = "(state / store) * (category / item)"
TARGET_GB = 2
BASE = pf.ETS("y", error="A", trend="N", season="N")


def sales(stores, items):
    frame = simulated_months(stores * items, MONTHS).drop("id")
    series = pl.int_range(pl.len(), dtype=pl.Int32) // MONTHS
    store, item = series // items, series % items
    return frame.with_columns(state=store % 8, store=store, category=item % 12, item=item)


def run(stores, items, method):
    """The number of series, the seconds that each stage took, and the peak memory in GB."""
    marks, frame = [], sales(stores, items)
    marks.append(time.perf_counter())
    data = pf.tsibble(frame, "time", ["store", "item"]).aggregate_key(SPEC, pl.col("y").sum())
    del frame
    marks.append(time.perf_counter())
    fit = data.model(base=BASE)
    marks.append(time.perf_counter())
    fit = fit.reconcile(reconciled=pf.min_trace("base", method)).select("reconciled")
    table = fit.forecast(h=STEPS).hilo(80, 95)
    marks.append(time.perf_counter())

    total = table.filter(*map(pf.is_aggregated, data.key))[".mean"].sum()
    bottom = table.filter(~pf.is_aggregated(name) for name in data.key)[".mean"].sum()
    assert abs(total / bottom - 1) < 1e-9
    assert (table["95%_lower"] < table["80%_lower"]).all(ignore_nulls=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    stages = pl.Series(marks).diff().drop_nulls().to_list()
    return data.n_keys, stages, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def in_new_process(*arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(run, *arguments).result()


def main():
    in_new_process(9, 13, "mint_shrink")  # compiles the kernels
    print(f"{MONTHS} months of history, {STEPS} ahead, with ETS(A,N,N) as the base model.\n")
    print("| Bottom | All series | Method | Aggregate | Fit | Reconcile | Peak memory | Target |")
    print("|---|---|---|---|---|---|---|---|")
    for stores, items in [(60, 500), (200, 1500)][: 1 + ("--large" in sys.argv)]:
        for method in ("wls_var", "mint_shrink"):
            count, stages, peak = in_new_process(stores, items, method)
            verdict = f"{TARGET_GB} GB, {'met' if peak < TARGET_GB else 'MISSED'}"
            print(
                f"| {stores * items:,} | {count:,} | {method} "
                f"| {' | '.join(f'{seconds:.2f} s' for seconds in stages)} | {peak:.2f} GB "
                f"| {verdict if (stores * items, method) == (30_000, 'wls_var') else ''} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
