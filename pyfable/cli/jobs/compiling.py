"""``pyfable compile``."""

import contextlib
import io
import multiprocessing
import os
import signal
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor, as_completed

import click

from pyfable.cli.conduct import reporter
from pyfable.cli.jobs.rehearsals import REHEARSALS, rehearse
from pyfable.core.options import settings


def compile_ahead(names: tuple[str, ...], threads: int | None, quiet: bool) -> None:
    report, started = reporter(quiet, threads), time.perf_counter()
    wanted = _chosen(names)
    _require_named_folder()
    # After Ctrl-C, multiprocessing's own helper would warn of the locks that it tidies away.
    os.environ.setdefault("PYTHONWARNINGS", "ignore::UserWarning")
    # numba compiles one function at a time in a process, whatever its threads.
    with ProcessPoolExecutor(
        min(settings().threads, len(wanted)),
        multiprocessing.get_context("spawn"),
        initializer=_end_with_the_parent,
    ) as pool:
        pending = {pool.submit(_rehearse_quietly, name): name for name in wanted}
        for count, done in enumerate(as_completed(pending), 1):
            if not done.result():
                pool.shutdown(cancel_futures=True)
                raise click.ClickException(
                    "Compiled code cannot be kept here. Set NUMBA_CACHE_DIR to a folder that can "
                    "be written."
                )
            report(f"Compiled {pending[done]} ({count} of {len(wanted)}).")
    report(f"Done in {time.perf_counter() - started:.0f} s.")


def _chosen(names: tuple[str, ...]) -> list[str]:
    known = {name.lower() for name in REHEARSALS}
    for name in names:
        if name.lower() not in known:
            raise click.UsageError(
                f"Cannot compile {name!r}. Choose from {', '.join(sorted(REHEARSALS))}."
            )
    asked = {name.lower() for name in names} or known
    return [name for name in REHEARSALS if name.lower() in asked]


def _require_named_folder() -> None:
    """numba would quietly use another folder, and leave the one that is shipped empty."""
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        try:
            os.makedirs(folder, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise click.ClickException(
                f"NUMBA_CACHE_DIR is {folder}, which cannot be written: {error.strerror}."
            ) from None


def _end_with_the_parent() -> None:
    """An interrupted command exits at once, and would leave its workers waiting for ever."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _rehearse_quietly(name: str) -> bool:
    with contextlib.redirect_stderr(io.StringIO()):
        return rehearse(name)
