"""Messages in the words of the interface at hand: Python, or one of the commands."""

import json
import shlex
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_flags: ContextVar[Collection[str] | None] = ContextVar("flags", default=None)


@contextmanager
def as_command(flags: Collection[str]) -> Iterator[None]:
    """Word messages for a command that has these flags."""
    token = _flags.set(flags)
    try:
        yield
    finally:
        _flags.reset(token)


def _flag_for(name: str) -> str | None:
    flag = "--" + name.replace("_", "-")
    return flag if flag in (_flags.get() or ()) else None


def argument_name(name: str) -> str:
    """An argument as the subject of a sentence."""
    return f"`{_flag_for(name) or name}`"


def argument(name: str, value: str | int | list[str] | list[int] | None = None) -> str:
    """An argument, perhaps with a value, as the user would write it.

    >>> argument("date_order", "dmy")
    '`date_order="dmy"`'
    >>> with as_command(["--date-order"]):
    ...     argument("date_order", "dmy")
    '`--date-order dmy`'
    """
    flag = _flag_for(name)
    if flag is None:
        written = json.dumps(value, ensure_ascii=False) if isinstance(value, str | list) else value
        return f"`{name}=`" if value is None else f"`{name}={written}`"
    if value is None or value is True:
        return f"`{flag}`"
    values = value if isinstance(value, list) else [value]
    return "`" + " ".join(f"{flag} {shlex.quote(str(one))}" for one in values) + "`"


def advice(*, python: str, command: str) -> str:
    """Whichever of two wordings applies."""
    return python if _flags.get() is None else command


def where_failures_are() -> str:
    return advice(python="`.failures()` lists them.", command="`--failures FILE` lists them.")


def where_discontinued_are() -> str:
    return advice(python="`.discontinued()` lists them.", command="`--failures FILE` lists them.")
