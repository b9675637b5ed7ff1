"""Options: a default for the whole process, and blocks that hold in one thread alone."""

import os
import threading
import time
import weakref
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, Token
from dataclasses import dataclass, replace
from typing import Any

from pyfable.core.departures import MatchR, checked_match_r
from pyfable.core.errors import one_of, whole_number

# How long other threads wait to learn whether a call of `options` opens a `with` block.
GRACE_SECONDS = 0.5


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    threads: int
    match_r: MatchR = False
    progress: bool | None = None


class _Change:
    """A call of `options` outside any block. It changes the default, unless `with` claims it.

    Python makes the call first and enters the block a moment later. So other threads hold back
    until the call's result is entered or dropped, or has plainly been kept in a variable.
    """

    def __init__(self, call: "options", values: dict[str, Any]) -> None:
        self.values, self.opens_block = values, False
        self.thread = threading.get_ident()
        self.deadline = time.monotonic() + GRACE_SECONDS
        self.decided = threading.Event()
        weakref.finalize(call, self.decided.set)

    def applied_to(self, before: Settings) -> Settings:
        if self.thread != threading.get_ident():
            self.decided.wait(self.deadline - time.monotonic())
        return before if self.opens_block else replace(before, **self.values)


# The default, and the later changes to it that a `with` may yet claim.
_process: tuple[Settings, tuple[_Change, ...]] = Settings(_usable_cores()), ()
_process_lock = threading.Lock()
_block: ContextVar[Settings | None] = ContextVar("options", default=None)


def settings() -> Settings:
    """The options in force here."""
    if (in_block := _block.get()) is not None:
        return in_block
    current, changes = _process
    for change in changes:
        current = change.applied_to(current)
    return current


def _add_change(new: _Change) -> None:
    global _process
    with _process_lock:
        default = _process[0]
        changes = [one for one in _process[1] if not one.opens_block]
        while changes and changes[0].decided.is_set():
            default = changes.pop(0).applied_to(default)
        _process = default, (*changes, new)


@contextmanager
def using(chosen: Settings) -> Iterator[None]:
    """Work under settings that were captured earlier, or in another thread or process."""
    token = _block.set(chosen)
    try:
        yield
    finally:
        _block.reset(token)


def using_match_r(match_r: MatchR) -> AbstractContextManager[None]:
    """Work under the options in force, but with this `match_r`."""
    return using(replace(settings(), match_r=match_r))


def matches_r(departure: str, match_r: MatchR | None = None) -> bool:
    """Whether to do as R does, in a departure that ``departures.toml`` names.

    A finished result passes the `match_r` that it was made under. Otherwise the option decides.
    """
    chosen = settings().match_r if match_r is None else match_r
    return chosen if isinstance(chosen, bool) else departure in chosen


def current_match_r() -> MatchR:
    """What a result captures when it is made, so that no later option changes it."""
    return settings().match_r


class options:
    """Change settings: for every thread, or in a ``with`` block for that block alone.

    Parameters
    ----------
    threads
        Threads that share a batch of series; by default, one per core.
    match_r
        Reproduce R's formula slips, so that a migration can be audited to the digit: True for
        all, or a list of names from ``docs/differences-from-r.md``. A fit keeps the choice that
        it was made under.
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
        match_r: bool | Collection[str] | None = None,
        progress: bool | None = None,
    ) -> None:
        self._values: dict[str, Any] = {}
        if threads is not None:
            self._values["threads"] = whole_number("threads", threads, most=4096)
        if match_r is not None:
            self._values["match_r"] = checked_match_r(match_r)
        if progress is not None:
            self._values["progress"] = one_of("progress", progress, (True, False))

        self._change: _Change | None = None
        self._token: Token[Settings | None] | None = None
        if _block.get() is None:
            self._change = _Change(self, self._values)
            _add_change(self._change)
        else:  # it lasts as long as the block around it, at most
            self._token = _block.set(replace(settings(), **self._values))

    def __enter__(self) -> Settings:
        if self._change is not None:
            self._change.opens_block = True
            self._change.decided.set()
        if self._token is None:
            self._token = _block.set(replace(settings(), **self._values))
        return settings()

    def __exit__(self, *exception: object) -> None:
        assert self._token is not None
        _block.reset(self._token)
        self._token = None

    def __repr__(self) -> str:
        return repr(settings())
