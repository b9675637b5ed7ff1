"""Timing pyfable beside a peer in one run, and reporting ratios against their targets."""

import time


def best_seconds(task, repeats=3, warm_up=True):
    """The shortest wall time of a task, after a first call that loads or compiles its code."""
    if warm_up:
        task()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        task()
        times.append(time.perf_counter() - start)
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
