"""Refusing work that would not fit in memory. polars ends the process when memory runs out."""

from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil

from pyfable.core.errors import bad_call

# Less than this is not worth asking the system about.
NEGLIGIBLE_BYTES = 64 * 2**20
CONTAINER = Path("/sys/fs/cgroup")


class TooLargeError(ValueError):
    """The work would not fit."""


def available_bytes() -> float:
    """What this process can still use, under the machine's, its own and its container's limits."""
    room = [psutil.virtual_memory().available + psutil.swap_memory().free]
    process = psutil.Process()
    used = process.memory_info()
    if hasattr(psutil, "RLIMIT_AS"):
        limit = process.rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            room.append(limit - used.vms)
    with suppress(OSError, ValueError):  # no container, or no limit
        room.append(int((CONTAINER / "memory.max").read_text("ascii")) - used.rss)
    return max(min(room), 0)


def require_memory(needed: float, doing: str, hint: str) -> None:
    """`needed` is the peak, in bytes. `doing` starts the sentence of the error."""
    if needed > NEGLIGIBLE_BYTES and needed > (free := available_bytes()):
        sizes = f"about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free"
        raise TooLargeError(*bad_call(f"{doing} would need {sizes}.", hint).args)


def collected(stored: pl.LazyFrame, doing: str, hint: str) -> pl.DataFrame:
    """Read Parquet, whose size on disk says little, if its rows and types show that it fits."""
    # Text takes 16 bytes a cell at least. Checking and sorting the rows take as much again.
    width = sum(16 if kind == pl.String else 8 for kind in stored.collect_schema().dtypes())
    require_memory(2.0 * width * stored.select(pl.len()).collect().item(), doing, hint)
    return stored.collect()
