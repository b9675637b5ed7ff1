"""Listing, making and removing folders, through the engine's own file systems."""

import glob
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from importlib import import_module
from typing import Any
from urllib.parse import unquote

import polars as pl

from pyfable.core.errors import bad_call

# Two letters at least, since C: is a drive.
SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
# These keep deleted and replaced rows in their Parquet files; only their logs tell which.
_TABLE_LOGS = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}


class Files(ABC):
    """A file or a folder. Other paths are relative to it."""

    url: str

    @abstractmethod
    def at(self, url: str) -> "Files":
        """Another place in the same file system."""

    @abstractmethod
    def matching(self, pattern: str) -> list[Any]:
        """What a glob finds, hidden names too, in the form that `remove` takes."""

    @abstractmethod
    def names(self) -> list[str]:
        """Every file at any depth; one empty name if this is a file."""

    @abstractmethod
    def remove(self, found: Any) -> None: ...

    @abstractmethod
    def make_folder(self, name: str) -> None: ...

    @abstractmethod
    def touch(self, name: str) -> None: ...

    def clear(self, pattern: str) -> None:
        for found in self.matching(pattern):
            self.remove(found)


class FsspecFiles(Files):
    """Dask's file systems, and local paths for either engine."""

    def __init__(self, location: str, options: Mapping[str, Any]) -> None:
        scheme = SCHEME.match(location)
        if scheme is None:
            location = "file://" + os.path.abspath(location).replace(os.sep, "/")
        elif not location.startswith(f"{scheme[1]}://"):
            if scheme[1] != "file":  # fsspec would make a local folder of that name
                raise bad_call(
                    f"This engine cannot reach {location}.",
                    f"write a whole URL, such as {scheme[1]}://..., or a path that is mounted.",
                )
            location = "file://" + location.removeprefix("file:")
        self.url, self._options = location.rstrip("/"), options
        self._system, self._path = import_module("fsspec").url_to_fs(self.url, **options)

    def at(self, url: str) -> Files:
        return FsspecFiles(url, self._options)

    def matching(self, pattern: str) -> list[Any]:
        self._system.invalidate_cache()  # the workers may have written since
        return self._system.glob(f"{glob.escape(self._path)}/{pattern}")

    def names(self) -> list[str]:
        self._system.invalidate_cache()
        return [path[len(self._path) :] for path in self._system.find(self._path)]

    def remove(self, found: Any) -> None:
        self._system.rm(glob.escape(found), recursive=True)

    def make_folder(self, name: str) -> None:
        self._system.makedirs(f"{self._path}/{name}", exist_ok=True)

    def touch(self, name: str) -> None:
        self._system.touch(f"{self._path}/{name}")


class HadoopFiles(Files):
    """Spark's file systems, with the session's own credentials."""

    def __init__(self, spark: Any, url: str) -> None:
        self._spark, self._path = spark, spark._jvm.org.apache.hadoop.fs.Path
        self._system = self._path(url).getFileSystem(
            spark._jsparkSession.sessionState().newHadoopConf()
        )
        if self._system.getUri().getScheme() == "file":  # it would hide its checksum files
            self._system = self._system.getRawFileSystem()
        self.url = self._system.makeQualified(self._path(url)).toString()

    def at(self, url: str) -> Files:
        return HadoopFiles(self._spark, url)

    def matching(self, pattern: str) -> list[Any]:
        found = self._system.globStatus(self._path(f"{without_globs(self.url)}/{pattern}"))
        return [status.getPath() for status in found or ()]

    def names(self) -> list[str]:
        if not self._system.exists(self._path(self.url)):
            return []
        names, found = [], self._system.listFiles(self._path(self.url), True)
        while found.hasNext():
            names.append(found.next().getPath().toString()[len(self.url) :])
        return names

    def remove(self, found: Any) -> None:
        self._system.delete(found, True)

    def make_folder(self, name: str) -> None:
        self._system.mkdirs(self._path(f"{self.url}/{name}"))

    def touch(self, name: str) -> None:
        self._system.create(self._path(f"{self.url}/{name}")).close()


def without_globs(url: str) -> str:
    """Hadoop takes every path that it reads for a pattern."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", url)


def refuse_table_formats(source: Files) -> None:
    """Raise if the source is, or is a partition of, a table whose log says which rows count."""
    root = re.sub(r"(/data)?(/[^/=]+=[^/]*)*(/[^/]+\.parquet)?$", "", source.url)
    for folder in (source, source.at(root)):
        for kind, log in _TABLE_LOGS.items():
            if folder.matching(log):
                raise bad_call(
                    f"{folder.url} is in {kind} format, whose files hold deleted rows too.",
                    f'read it as one, as in `spark.read.format("{kind.lower()}").load(...)`, and '
                    "pass that frame to `pf.cluster.forecast_frame`.",
                )


def folder_types(source: Files) -> dict[str, pl.DataType]:
    """The columns in names like ``store=7``. Both engines would take 007 for the number 7."""
    names = [name for name in source.names() if not re.search("/[._][^=/]*(/|$)", name)]
    if not names:
        raise bad_call(f"There are no files at {source.url}.")
    types: dict[str, pl.DataType] = {}
    for column, value in re.findall("([^/=\n]+)=([^/\n]*)(?=/)", "\n".join(names)):
        if value == _HIVE_NULL or re.fullmatch("0|-?[1-9][0-9]{0,17}", value):
            types.setdefault(unquote(column), pl.Int64())
        else:
            types[unquote(column)] = pl.String()
    return types
