"""How every command behaves: errors and warnings as plain messages, exit codes, Ctrl-C."""

import contextlib
import errno
import io
import os
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import click

from pyfable.core.errors import PyfableWarning
from pyfable.core.files import discard_drafts
from pyfable.core.options import options
from pyfable.core.wording import as_command

SOME_FAILED = 3
_ending = threading.RLock()


class Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a key may hold more than the locale can
                stream.reconfigure(errors="backslashreplace")

        with warnings.catch_warnings(), _stopping_at_once():
            warnings.simplefilter("always", PyfableWarning)
            warnings.showwarning = lambda text, *_, **__: say(f"Warning: {text}")
            try:
                return super().invoke(ctx)
            except (ValueError, ImportError) as error:
                raise click.ClickException(str(error)) from None
            except MemoryError:
                raise click.ClickException("Out of memory; split the file by key.") from None
            except OSError as error:
                if error.errno == errno.EPIPE:  # as under `| head`, which click ends quietly
                    raise
                named = f"{error.filename}: {error.strerror}." if error.filename else str(error)
                raise click.ClickException(named) from None
            except KeyboardInterrupt:  # polars raises its own
                _stop(signal.SIGINT)


def say(message: str) -> None:
    """Everything but results goes to standard error."""
    click.echo(message, err=True)


def reporter(quiet: bool, threads: int | None) -> Callable[[str], None]:
    """Apply `--quiet`, `--threads` and its own wording to a command; return its way to report."""
    context = click.get_current_context()
    context.with_resource(options(threads=threads, progress=False if quiet else None))
    flags = {flag for parameter in context.command.params for flag in parameter.opts}
    context.with_resource(as_command(flags))
    return (lambda _: None) if quiet else say


def _stop(number: int, *_: object) -> None:
    """An exception would be swallowed by the compiler's callbacks, or wait for the threads."""
    _ending.acquire()  # the handler and the listener both come here; the later one waits
    discard_drafts()
    with contextlib.suppress(OSError):
        os.write(2, b"\nInterrupted.\n")
    os._exit(128 + number)


@contextlib.contextmanager
def _stopping_at_once() -> Iterator[None]:
    """Python runs a handler only between calls, so a thread listens too, for the long ones."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    endings = [
        getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
    ]
    wanted = [n for n in endings if signal.getsignal(n) != signal.SIG_IGN]
    reader, writer = socket.socketpair()
    writer.setblocking(False)

    def listen() -> None:
        with reader:
            while received := reader.recv(1):
                if received[0] in wanted:
                    _stop(received[0])

    threading.Thread(target=listen, daemon=True).start()
    handlers = {number: signal.signal(number, _stop) for number in wanted}
    wakeup = signal.set_wakeup_fd(writer.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(wakeup)
        writer.close()
        for number, handler in handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)
