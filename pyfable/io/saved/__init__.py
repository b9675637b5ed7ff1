"""Saving a mable to a file, and loading it again. docs/saved-models.md describes the format."""

from __future__ import annotations

import os

from pyfable.core.errors import bad_call
from pyfable.core.files import replacing
from pyfable.io.saved.archive import reading, write_archive
from pyfable.io.saved.records import flatten, rebuild
from pyfable.tidy.mable.mable import Mable


def save(mable: Mable, path: str | os.PathLike[str]) -> None:
    """Write the models and their data to one file, which `load` opens in any later release.

    The file appears whole or not at all. Models and transformations made from your own code are
    refused, since the file holds no code. In R: ``saveRDS``.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     pf.datasets.a10().model(ets=pf.ETS("Cost")).save(f"{folder}/drugs.pyfable")
    ...     pf.load(f"{folder}/drugs.pyfable").to_polars()["ets"].to_list()
    ['ETS(M,A,M)']
    """
    _require_path(path)
    contents = flatten(mable)
    with replacing(path) as draft:
        write_archive(draft, contents)


def load(path: str | os.PathLike[str]) -> Mable:
    """Open a mable that `Mable.save` wrote, in this release or an earlier one.

    Nothing in the file is run as code. A damaged, foreign or newer file raises ValueError.
    In R: ``readRDS``.
    """
    _require_path(path)
    with reading(path) as contents:
        return rebuild(contents)


def _require_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise bad_call(
            f"A saved model needs a file's path, not {type(path).__name__}.",
            'for example "sales.pyfable".',
        )
