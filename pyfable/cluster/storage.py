"""Parquet on storage that every worker can reach."""

import math
import os
import re
import uuid
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from pyfable.core.errors import bad_call

Location = str | os.PathLike[str]

PIECE_BYTES = 64 * 2**20
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def locate(location: Location) -> tuple[Any, str]:
    """The file system and the path of a local path or a URL."""
    text = os.fspath(location)
    if "://" in text:
        return fs.FileSystem.from_uri(text)
    return fs.LocalFileSystem(), os.path.abspath(text).replace(os.sep, "/")


@dataclass(frozen=True)
class Piece:
    """Every `shares`-th row group of a file, and the columns that its folders' names hold."""

    files: Any
    path: str
    share: int
    shares: int
    size: int
    folders: dict[str, tuple[Any, type[pl.DataType]]]

    def read(self) -> pl.DataFrame:
        try:
            with pq.ParquetFile(self.path, filesystem=self.files) as file:
                groups = range(self.share, file.num_row_groups, self.shares)
                frame = pl.DataFrame(file.read_row_groups(groups))
        except (pa.ArrowInvalid, OSError) as error:
            raise bad_call(f"Cannot read {self.path} as Parquet: {error}") from None
        absent = {name: typed for name, typed in self.folders.items() if name not in frame.columns}
        return frame.with_columns(pl.lit(*typed).alias(name) for name, typed in absent.items())


def pieces_of(location: Location) -> list[Piece]:
    """A Parquet file, or all those under a folder, whose names may be like ``store=7``."""
    files, root = locate(location)
    found = [files.get_file_info(root)]
    if found[0].type == fs.FileType.Directory:
        listed = files.get_file_info(fs.FileSelector(root, recursive=True))
        found = [
            info for info in listed if not re.search("/[._]", info.path[len(root.rstrip("/")) :])
        ]
    found = sorted((info for info in found if info.is_file), key=lambda info: info.path)
    if not found:
        raise bad_call(f"There are no files at {os.fspath(location)}.")

    named = [dict(re.findall("([^/=]+)=([^/]*)(?=/)", info.path[len(root) :])) for info in found]
    # A key is a number only if every value is written as one, so that 007 stays text.
    texts = {
        name
        for folders in named
        for name, value in folders.items()
        if value != _HIVE_NULL and not re.fullmatch("0|-?[1-9][0-9]{0,17}", value)
    }

    def typed(name: str, value: str) -> tuple[Any, type[pl.DataType]]:
        convert, dtype = (unquote, pl.String) if name in texts else (int, pl.Int64)
        return None if value == _HIVE_NULL else convert(value), dtype

    pieces = []
    for info, folders in zip(found, named, strict=True):
        shares = max(math.ceil(info.size / PIECE_BYTES), 1)
        columns = {unquote(name): typed(name, value) for name, value in folders.items()}
        pieces += [
            Piece(files, info.path, k, shares, info.size // shares, columns) for k in range(shares)
        ]
    return pieces


def bundles(pieces: list[Piece]) -> list[list[Piece]]:
    """Small pieces together, so that each bundle is worth a task."""
    bundled: list[list[Piece]] = []
    size = PIECE_BYTES
    for piece in pieces:
        if size + piece.size > PIECE_BYTES or len(bundled[-1]) >= 1000:
            bundled, size = [*bundled, []], 0
        bundled[-1].append(piece)
        size += piece.size
    return bundled


@dataclass(frozen=True)
class Destination:
    files: Any
    root: str

    STAGING = "_staging"
    FOLDERS = ("forecasts", "failures")

    def create(self) -> None:
        found = self.files.get_file_info(self.root)
        if found.is_file or self.files.get_file_info(
            fs.FileSelector(self.root, allow_not_found=True)
        ):
            raise bad_call(
                f"{self.root} is not empty.", "write to a new folder, or remove this one."
            )
        for folder in (self.STAGING, *self.FOLDERS):
            self.files.create_dir(f"{self.root}/{folder}")

    def write(self, name: str, frame: pl.DataFrame, **options: Any) -> None:
        """Whole or not at all, so that a task can die or run twice."""
        temporary = f"{self.root}/{self.STAGING}/{uuid.uuid4().hex}"
        with self.files.open_output_stream(temporary) as stream:
            pq.write_table(frame.to_arrow(), stream, **options)
        self.files.move(temporary, f"{self.root}/{name}")

    def read(self, name: str, **options: Any) -> pl.DataFrame:
        path = f"{self.root}/{name}"
        return pl.DataFrame(
            pq.read_table(path, filesystem=self.files, partitioning=None, **options)
        )

    def finish(self) -> None:
        self.files.delete_dir(f"{self.root}/{self.STAGING}")
        self.files.open_output_stream(f"{self.root}/_SUCCESS").close()

    def abandon(self) -> None:
        self.files.delete_dir_contents(self.root)
