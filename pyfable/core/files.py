"""Writing a file so that it appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_drafts: set[Path] = set()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` if the block ends without an error.

    The draft lies beside `path` and has its suffix. A file that was there keeps its permissions,
    and a link to it stays a link. A pipe or a device cannot be replaced, so it is written directly.

    >>> with replacing(getfixture("tmp_path") / "notes.txt") as draft:
    ...     draft.write_text("whole")
    5
    """
    named = Path(path).expanduser()
    if named.exists() and not (named.is_file() or named.is_dir()):
        yield named
        return
    target = named.resolve()
    draft = target.with_name(f".pyfable-{secrets.token_hex(6)}{named.suffix}")
    _drafts.add(draft)
    try:
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                target.open("ab").close()  # renaming would get round a read-only file
                shutil.copymode(target, draft)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        yield draft
        with draft.open("ab") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        _discard(draft)


def discard_drafts() -> None:
    """Remove every unfinished draft, for a process that is about to end abruptly."""
    for draft in list(_drafts):
        _discard(draft)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
    _drafts.discard(draft)
