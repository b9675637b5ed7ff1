"""Writing a file so that it appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
    try:
        if target.exists():
            target.open("ab").close()  # renaming would get round a read-only file
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        yield draft
        with draft.open("ab") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
