"""Timing pyfable beside a peer in one run, and reporting ratios against their targets."""

import time

import numpy as np
import polars as pl


def best_seconds(task, repeats=3, warm_up=True, clock=time.perf_counter):
    """The shortest time of a task, after a first call that loads or compiles its code."""
    if warm_up:
        task()
    times = []
    for _ in range(repeats):
        start = clock()
        task()
        times.append(clock() - start)
    return min(times)


def report(name, ours, theirs, target=None, unit="ms"):
    """Print a Markdown row: both times (given in seconds), their ratio and the target for it."""
    scale = {"s": 1, "ms": 1e3, "µs": 1e6}[unit]
    ratio = theirs / ours
    verdict = "" if target is None else f"{target}×, {'met' if ratio >= target else 'MISSED'}"
    print(
        f"| {name} | {ours * scale:.3g} {unit} | {theirs * scale:.3g} {unit} "
        f"| {ratio:.1f}× | {verdict} |",
        flush=True,
    )


def simulated_months(count, length, seed=0):
    """Columns id, time and y: positive monthly series from 2000, with trend, season and noise."""
    rng, months = np.random.default_rng(seed), np.arange(length)
    y = rng.standard_normal((count, length))
    y *= 0.02
    np.cumsum(y, axis=1, out=y)
    for block in np.array_split(y, max(count // 10_000, 1)):  # keeps temporary arrays small
        size, phase, drift = rng.random((3, len(block), 1))
        block += 0.3 * size * np.sin(2 * np.pi * (months / 12 + phase))
        block += (drift - 0.3) * months / length + 0.05 * rng.standard_normal(block.shape)
        block[:] = np.exp(block + 3 + 5 * rng.random((len(block), 1)))
    times = (months + 360).astype("datetime64[M]").astype("datetime64[D]")
    ids = pl.select(id=pl.format("item {}", pl.int_range(count).cast(pl.String).str.zfill(7)))
    rows = ids.join(pl.DataFrame({"time": times}), how="cross", maintain_order="left_right")
    return rows.with_columns(y=y.ravel())
