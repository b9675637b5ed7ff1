"""Settings that apply to the whole process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from pyfable.core.errors import one_of, whole_number


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    threads: int
    match_r: bool = False
    progress: bool | None = None


_current = Settings(threads=_usable_cores())


_pinned: ContextVar[Settings | None] = ContextVar("pinned", default=None)


def settings() -> Settings:
    return _pinned.get() or _current


@contextmanager
def pinned(chosen: Settings) -> Iterator[None]:
    """Use these settings in this thread alone, as a task on a shared worker must."""
    token = _pinned.set(chosen)
    try:
        yield
    finally:
        _pinned.reset(token)


class options:
    """Change settings, for good or for the length of a ``with`` block.

    Parameters
    ----------
    threads
        Threads that share a batch of series; by default, one per core.
    match_r
        Reproduce R's formula slips, so that a migration can be audited to the digit.
        They are listed in ``docs/differences-from-r.md``.
    progress
        Show a bar on work that lasts over two seconds. By default it shows in terminals
        and notebooks only.

    Examples
    --------
    >>> with options(match_r=True):
    ...     settings().match_r
    True
    >>> settings().match_r
    False
    """

    def __init__(
        self,
        *,
        threads: int | None = None,
        match_r: bool | None = None,
        progress: bool | None = None,
    ) -> None:
        global _current
        self._before = changed = _current
        if threads is not None:
            changed = replace(changed, threads=whole_number("threads", threads, most=4096))
        if match_r is not None:
            changed = replace(changed, match_r=one_of("match_r", match_r, (True, False)))
        if progress is not None:
            changed = replace(changed, progress=one_of("progress", progress, (True, False)))
        _current = changed

    def __enter__(self) -> Settings:
        return _current

    def __exit__(self, *exception: object) -> None:
        global _current
        _current = self._before

    def __repr__(self) -> str:
        return repr(_current)
