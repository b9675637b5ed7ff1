"""Sharing a batch of series among threads."""

import math
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from pyfable.core.arrays import Floats
from pyfable.core.options import settings, using

Result = TypeVar("Result")

# Long enough to fill SIMD lanes, short enough for Ctrl-C and a smooth progress bar.
CHUNK_SECONDS = 0.2
# Below this, starting threads costs more than they save.
INLINE_SECONDS = 0.004
PROGRESS_DELAY_SECONDS = 2

_in_worker: ContextVar[bool] = ContextVar("in_worker", default=False)
# The seconds that are allowed, then each cost since as a negative number.
_budget: ContextVar[list[float] | None] = ContextVar("budget", default=None)


class OverBudgetError(Exception):
    """The work that is about to start would cost more than `costing_at_most` allows."""


@contextmanager
def costing_at_most(seconds: float) -> Iterator[None]:
    """It goes by the tasks' estimates, not by the clock, so it stops alike on every machine."""
    token = _budget.set([seconds])
    try:
        yield
    finally:
        _budget.reset(token)


def run_in_chunks(
    task: Callable[[int, int], Result],
    seconds: Floats,
    label: str = "Working",
    chunk_seconds: float = CHUNK_SECONDS,
) -> list[Result]:
    """Call ``task(start, stop)`` on consecutive ranges of series; return its results in order.

    `seconds` is a rough cost for each series, good to a factor of a few. The task should spend
    its time in kernels, which release the GIL. An empty batch makes one call, ``task(0, 0)``.
    """
    total = float(seconds.sum())
    if (budget := _budget.get()) is not None:
        budget.append(-total)
        if sum(budget) < 0:
            raise OverBudgetError
    # A task that runs chunks of its own already has its share of the threads.
    if total < INLINE_SECONDS or _in_worker.get():
        return [task(0, seconds.size)]

    callers_settings = settings()
    threads = callers_settings.threads
    count = threads * math.ceil(total / chunk_seconds / threads)
    cuts = np.searchsorted(np.cumsum(seconds), np.arange(1, count) * (total / count)) + 1
    chunks = list(pairwise(np.unique([0, *cuts, seconds.size]).tolist()))
    if len(chunks) == 1 and total < CHUNK_SECONDS:
        return [task(0, seconds.size)]

    def work(start: int, stop: int) -> Result:
        _in_worker.set(True)
        with using(callers_settings):
            return task(start, stop)

    # A pool per call leaves no threads behind for a fork to lose.
    pool = ThreadPoolExecutor(threads, thread_name_prefix="pyfable")
    try:
        sizes = {
            pool.submit(copy_context().run, work, start, stop): stop - start
            for start, stop in chunks
        }
        with progress_bar(seconds.size, label, "series") as bar:
            for done in as_completed(sizes):
                done.result()
                bar.update(sizes[done])
        return [future.result() for future in sizes]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def progress_bar(total: int, label: str, unit: str) -> Any:
    """A tqdm bar that appears only if the work lasts, and the options allow it."""

    return tqdm(
        total=total,
        desc=label,
        unit=f" {unit}",
        delay=PROGRESS_DELAY_SECONDS,
        leave=False,
        disable=not _shows_progress(),
    )


def _shows_progress() -> bool:
    wanted = settings().progress
    if wanted is None:
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return wanted
