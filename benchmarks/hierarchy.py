"""Reconciliation's coverage, time and memory: ``python -m benchmarks.hierarchy [--large]``.

Coverage comes from backtests of AUTO on PBS and tourism, by default and as R reconciles.

Each timed run is a process of its own, from a frame to reconciled intervals. Stores nest in states
and items in categories, and the two are crossed. `--large` adds runs with ten times the bottom
series.
"""

import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl

import pyfable as pf
from benchmarks.harness import simulated_months

MONTHS, STEPS = 60, 12
SPEC = "(state / store) * (category / item)"
TARGET_GB = 2
BASE = pf.ETS("y", error="A", trend="N", season="N")
WEIGHTINGS = ("ols", "wls_struct", "wls_var", "mint_shrink")
AS_R = ["hierarchy.comovement", "hierarchy.negative_forecasts"]
ORIGINS = 8
# The default method's top series must cover at least this often, against their base forecasts.
TARGET_COVERAGE = 0.9


def real_hierarchies():
    """Each with its horizon and the periods in a year."""
    scripts, trips = pl.col("Scripts").sum(), pl.col("Trips").sum()
    yield (
        "PBS",
        pf.datasets.PBS().aggregate_key("ATC1 / ATC2 * Concession * Type", y=scripts),
        12,
        12,
    )
    yield "tourism", pf.datasets.tourism().aggregate_key("State / Region * Purpose", y=trips), 8, 4


def backtest(data, h, year, match_r):
    """For each model, its negative means and its 95% intervals' coverage at three depths."""
    methods = {"bottom_up": pf.bottom_up("base")} | {m: pf.min_trace("base", m) for m in WEIGHTINGS}
    with pf.options(match_r=match_r), warnings.catch_warnings(action="ignore"):
        tested = data.cross_validate(base=pf.AUTO("y"), **methods, h=h, origins=ORIGINS, step=year)
    covered = pl.col(".actual").is_between("95%_lower", "95%_upper") * 100
    depth = pl.sum_horizontal(~pf.is_aggregated(key) for key in data.key)
    return (
        tested.hilo(95)
        .group_by(".model", maintain_order=True)
        .agg(
            negative=(pl.col(".mean") < 0).sum(),
            total=covered.filter(depth == 0).mean(),
            top=covered.filter(depth <= 1).mean(),
            bottom=covered.filter(depth == len(data.key)).mean(),
        )
    )


def print_coverage():
    print(f"AUTO from {ORIGINS} yearly origins, with R's way of reconciling in brackets.")
    print("The top series are the total and those with one key.\n")
    print("| Data | Model | Negative means | Total, % | Top series, % | Bottom, % | Target |")
    print("|---|---|---|---|---|---|---|")
    for name, data, h, year in real_hierarchies():
        ours, theirs = (backtest(data, h, year, match_r) for match_r in (False, AS_R))
        for (model, *own), (_, *as_r) in zip(ours.rows(), theirs.rows(), strict=True):
            is_met = own[0] == 0 and own[2] >= TARGET_COVERAGE * ours["top"][0]
            cells = " | ".join(f"{a:,.0f} ({b:,.0f})" for a, b in zip(own, as_r, strict=True))
            verdict = ("met" if is_met else "MISSED") if model == "wls_var" else ""
            print(f"| {name} | {model} | {cells} | {verdict} |", flush=True)


def sales(stores, items, sparse):
    """Sparse sales are counts of very different sizes, many of them dying out."""
    frame = simulated_months(stores * items, MONTHS).drop("id")
    if sparse:
        rng = np.random.default_rng(0)
        sizes, trends = rng.lognormal(0, 2, stores * items), rng.normal(-2, 3, stores * items)
        rates = sizes[:, None] * np.exp(np.minimum(trends, 1)[:, None] * np.linspace(0, 1, MONTHS))
        frame = frame.with_columns(y=rng.poisson(rates * rng.lognormal(0, 0.2, MONTHS)).ravel())
    series = pl.int_range(pl.len(), dtype=pl.Int32) // MONTHS
    store, item = series // items, series % items
    return frame.with_columns(state=store % 8, store=store, category=item % 12, item=item)


def run(stores, items, method, sparse=False):
    """The number of series, the share of means held at zero, each stage's seconds of CPU time, and
    the peak memory in GB."""
    marks, frame = [], sales(stores, items, sparse)
    marks.append(time.process_time())
    data = pf.tsibble(frame, "time", ["store", "item"]).aggregate_key(SPEC, pl.col("y").sum())
    del frame
    marks.append(time.process_time())
    fit = data.model(base=pf.AUTO("y") if sparse else BASE)
    marks.append(time.process_time())
    fit = fit.reconcile(reconciled=pf.min_trace("base", method)).select("reconciled")
    table = fit.forecast(h=STEPS).hilo(80, 95)
    marks.append(time.process_time())

    total = table.filter(*map(pf.is_aggregated, data.key))[".mean"].sum()
    bottom = table.filter(~pf.is_aggregated(name) for name in data.key)[".mean"].sum()
    assert abs(total / bottom - 1) < 1e-9
    assert (table["95%_lower"] <= table["80%_lower"]).all(ignore_nulls=False)
    assert not sparse or table.select(pl.min_horizontal(".mean", "95%_lower").min()).item() >= 0
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak /= 1e9 if sys.platform == "darwin" else 1e9 / 1024
    return data.n_keys, (table[".mean"] == 0).mean(), np.diff(marks), peak


def in_new_process(*arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(run, *arguments).result()


def print_costs():
    for sparse in (False, True):
        in_new_process(9, 13, "mint_shrink", sparse)  # compiles the kernels
    print(f"\n{MONTHS} months of history and {STEPS} ahead, in CPU time.\n")
    print(
        "| Bottom | All series | Base | Method | Means at zero "
        "| Aggregate | Fit | Reconcile | Peak memory | Target |"
    )
    print("|---" * 10 + "|")
    runs = [(60, 500, method, False) for method in ("wls_var", "mint_shrink")]
    runs += [(60, 500, method, True) for method in ("ols", "wls_var", "mint_shrink")]
    if "--large" in sys.argv:
        runs += [(200, 1500, method, False) for method in ("wls_var", "mint_shrink")]
    for stores, items, method, sparse in runs:
        count, zeros, stages, peak = in_new_process(stores, items, method, sparse)
        verdict = f"{TARGET_GB} GB, {'met' if peak < TARGET_GB else 'MISSED'}"
        print(
            f"| {stores * items:,} | {count:,} | {'AUTO, sparse' if sparse else 'ETS(A,N,N)'} "
            f"| {method} | {zeros:.0%} | {' | '.join(f'{seconds:.2f} s' for seconds in stages)} "
            f"| {peak:.2f} GB | {verdict if stores * items == 30_000 else ''} |",
            flush=True,
        )


if __name__ == "__main__":
    print_coverage()
    print_costs()
