"""The container: a ZIP file of one JSON manifest, raw arrays and Parquet tables."""

import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from pyfable import __version__
from pyfable.core.errors import bad_call
from pyfable.core.memory import TooLargeError, collected, require_memory
from pyfable.core.state import KINDS
from pyfable.io.saved.checks import need
from pyfable.io.saved.migration import is_kind_of_format_1
from pyfable.models.registry import import_own_models

FORMAT = 2
MANIFEST = "pyfable.json"
# Little-endian, on every machine.
ARRAY_TYPES = {"float64": "<f8", "int64": "<i8", "bool": "u1"}
_LOADING = "Loading these models", "open them on a larger machine, and save them in parts."
_FIRST_NAME = 30  # where a ZIP file has the name of its first member


@dataclass
class Contents:
    """Records refer to arrays, tables and earlier records by position. The last is the mable."""

    format: int
    records: list[dict[str, Any]] = field(default_factory=list)
    arrays: list[np.ndarray] = field(default_factory=list)
    tables: list[pl.DataFrame] = field(default_factory=list)


class _NewerError(Exception):
    pass


class _UnknownKindError(Exception):
    pass


def write_archive(path: Path, contents: Contents) -> None:
    manifest = {
        "format": contents.format,
        "written_by": __version__,
        "arrays": [{"type": a.dtype.name, "shape": a.shape} for a in contents.arrays],
        "tables": len(contents.tables),
        "records": contents.records,
    }
    with zipfile.ZipFile(path, "w") as archive:
        # A bare ZipInfo has a fixed date, so equal models make equal files.
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, allow_nan=False))
        for number, array in enumerate(contents.arrays):
            stored = array.astype(ARRAY_TYPES[array.dtype.name], copy=False)
            archive.writestr(zipfile.ZipInfo(f"arrays/{number}.bin"), raw_bytes(stored))
        for number, table in enumerate(contents.tables):
            parquet = io.BytesIO()
            table.write_parquet(parquet, compression="zstd", compression_level=1, statistics=False)
            archive.writestr(zipfile.ZipInfo(f"tables/{number}.parquet"), parquet.getbuffer())


def raw_bytes(array: np.ndarray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[Contents]:
    """A file's contents. Whatever goes wrong in the block is reported as damage to the file."""
    name = repr(os.fspath(path))
    with Path(path).expanduser().open("rb") as file:
        ours = file.read(_FIRST_NAME + len(MANIFEST))[_FIRST_NAME:] == MANIFEST.encode()
        if not (ours or _has_manifest(file)):
            raise bad_call(
                f"{name} is not a saved pyfable model.",
                "`load` opens what `Mable.save` wrote; it reads no pickles and no R files.",
            )
        try:
            with zipfile.ZipFile(file) as archive:
                contents = _read(archive)
            yield contents
        except _NewerError as error:
            raise bad_call(
                f"{name} was saved by a newer pyfable than this one, {__version__}: {error}.",
                "upgrade pyfable.",
            ) from None
        except _UnknownKindError as error:
            raise bad_call(
                f"{name} needs code that is not loaded: {error}.",
                "import the module that defines that model. If it is one of pyfable's own, "
                f"upgrade pyfable, which is at {__version__}.",
            ) from None
        except (MemoryError, TooLargeError):
            raise
        # Readers of ZIP, JSON and Parquet each have many ways to fail on bad bytes.
        except (Exception, pl.exceptions.PanicException) as error:
            cause = "it is cut short" if "not a zip" in str(error) else str(error).split("\n")[0]
            raise bad_call(
                f"{name} is damaged: {cause or type(error).__name__}",
                "restore it from a copy, or fit the models again.",
            ) from error


def _has_manifest(file: IO[bytes]) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return MANIFEST in archive.namelist()
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return False


def _read(archive: zipfile.ZipFile) -> Contents:
    def member(name: str) -> bytes:
        # Without compression, a member takes no more memory than it has bytes in the file.
        stored = archive.getinfo(name).compress_type == zipfile.ZIP_STORED
        need(stored, f"{name} has been compressed")
        return archive.read(name)  # which checks its CRC

    manifest = json.loads(member(MANIFEST))
    version = manifest["format"]
    writer = f"version {manifest.get('written_by')!s:.40}"
    need(type(version) is int and version >= 1, "it has no format number")
    if version > FORMAT:
        raise _NewerError(f"{writer} wrote format {version}, and the latest here is {FORMAT}")
    contents = Contents(version, manifest["records"])
    _require_known_kinds(contents, writer)
    require_memory(2.0 * sum(info.file_size for info in archive.infolist()), *_LOADING)
    for number, array in enumerate(manifest["arrays"]):
        stored = np.frombuffer(member(f"arrays/{number}.bin"), ARRAY_TYPES[array["type"]])
        contents.arrays.append(stored.astype(array["type"]).reshape(array["shape"]))
    for number in range(manifest["tables"]):
        table = pl.scan_parquet(io.BytesIO(member(f"tables/{number}.parquet")))
        contents.tables.append(collected(table, *_LOADING))
    return contents


def _require_known_kinds(contents: Contents, writer: str) -> None:
    for kind in dict.fromkeys(stored["kind"] for stored in contents.records):
        if kind in KINDS or (contents.format == 1 and is_kind_of_format_1(kind)):
            continue
        import_own_models(until_kind=kind)
        if kind not in KINDS:
            raise _UnknownKindError(f"{writer} stored a model of the kind {kind!r:.60}")
