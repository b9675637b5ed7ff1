"""From a mable to a flat list of plain records, and back."""

import math
import zlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import polars as pl

from pyfable.compose.custom import Custom
from pyfable.core.arrays import Bools, Ints
from pyfable.core.errors import bad_call
from pyfable.core.formula.syntax import Node
from pyfable.core.options import current_match_r, using_match_r
from pyfable.core.state import KIND_OF, KINDS, declarations, record
from pyfable.core.time.interval import Interval
from pyfable.io.saved.archive import ARRAY_TYPES, FORMAT, Contents, raw_bytes
from pyfable.io.saved.checks import Checker, need
from pyfable.io.saved.migration import build_from_format_1, match_r_in_format_1
from pyfable.models.contract import Fit
from pyfable.models.transform.response import OwnCall
from pyfable.models.transform.steps import Pair
from pyfable.tidy.mable.column import ModelColumn
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.tsibble.ingest import series_offsets
from pyfable.tidy.tsibble.tsibble import Tsibble

_INDEX_TYPES = {
    f"{sign}int{bits}": getattr(pl, f"{sign.upper()}Int{bits}")()
    for sign in ("", "u")
    for bits in (8, 16, 32, 64)
} | {"int128": pl.Int128(), "date": pl.Date()}
_WIDEST = {"f": np.float64, "i": np.int64, "u": np.int64, "b": np.bool_}


@record("mable", eq=False)
class SavedMable:
    """A file's last record: the tsibble's parts, and the models."""

    frame: pl.DataFrame
    index: str
    key: tuple[str, ...]
    interval: Interval
    offsets: Ints
    response: Node
    models: Mapping[str, ModelColumn]
    ended: Bools | None = None

    @classmethod
    def of(cls, mable: Mable) -> Self:
        data = mable.data
        table = data.to_polars(), data.index, data.key, data.interval, data.offsets
        return cls(*table, mable.response_expression, mable.models, mable.ended)

    def is_consistent(self) -> bool:
        fits = [column.fit for column in self.models.values()]
        return (
            self.frame[self.index].null_count() == 0
            and np.array_equal(self.offsets, series_offsets(self.frame, self.key))
            and (self.ended is None or self.ended.shape == (self.offsets.size - 1,))
            and bool(fits)
            and all(np.array_equal(fit.y.offsets, self.offsets) for fit in fits)
            and all(map(_explains_its_failures, fits))
        )

    def to_mable(self) -> Mable:
        data = Tsibble(self.frame, self.index, self.key, self.interval, self.offsets)
        return Mable(data, self.response, self.models, self.ended)


def _explains_its_failures(fit: Fit) -> bool:
    failed = np.flatnonzero(fit.status)
    return not failed.size or not fit.failure_reasons().gather(failed).has_nulls()


class _UnsavableError(Exception):
    pass


def flatten(mable: Mable) -> Contents:
    if odd := [name for name, dtype in mable.data.to_polars().schema.items() if dtype == pl.Object]:
        raise bad_call(
            f"The column {odd[0]!r} holds Python objects, which cannot be saved.",
            "drop it from the data before fitting.",
        )
    writer = _Writer()
    for name, column in mable.models.items():
        try:
            writer.encode(column)
        except _UnsavableError as error:
            raise bad_call(
                f"The model {name!r} cannot be saved: it holds {error}, and a saved file holds "
                "only declared records and no code.",
                "leave it out with `.select()`, or use `pickle` for a file that you trust.",
            ) from None
    writer.encode(SavedMable.of(mable))
    return writer.contents


class _Writer:
    def __init__(self) -> None:
        self.contents, self.checker = Contents(FORMAT), Checker()
        # Each object is kept beside its reference, so that no other can take its id.
        self.written: dict[int, tuple[Any, dict[str, int]]] = {}
        self.arrays_by_digest: dict[tuple[Any, ...], int] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if type(value) in (tuple, list):
            return list(map(self.encode, value))
        if isinstance(value, frozenset):
            return {"set": sorted(map(self.encode, value))}
        if isinstance(value, Mapping):
            return {"map": [[self.encode(key), self.encode(item)] for key, item in value.items()]}
        if isinstance(value, pl.Datetime):
            return {"datetime": [value.time_unit, value.time_zone]}
        if isinstance(value, pl.DataType):
            return {"type": str(value).lower()}
        if id(value) not in self.written:
            self.written[id(value)] = value, self._add(value)
        return self.written[id(value)][1]

    def _add(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            if value.dtype == object:
                return {"objects": list(map(self.encode, value))}
            return {"array": self._array(np.asarray(value, _WIDEST[value.dtype.kind], order="C"))}
        if isinstance(value, pl.DataFrame):
            self.contents.tables.append(value)
            return {"table": len(self.contents.tables) - 1}
        if isinstance(value, pl.Series):
            return {"column": self.encode(value.to_frame())}
        if isinstance(value, Custom | Pair | OwnCall):
            raise _UnsavableError("your own code")
        if type(value) not in KIND_OF:
            raise _UnsavableError(f"a {type(value).__name__}")
        fields = {name: self.encode(getattr(value, name)) for name in declarations(value)}
        self.checker.check(value)  # what could not be loaded is never written
        self.contents.records.append({"kind": KIND_OF[type(value)], "fields": fields})
        return {"record": len(self.contents.records) - 1}

    def _array(self, array: np.ndarray) -> int:
        """The array's position. Each model has a copy of the response, which is stored once."""
        assert array.dtype.name in ARRAY_TYPES
        arrays, raw = self.contents.arrays, raw_bytes(array)
        number = self.arrays_by_digest.setdefault(
            (array.dtype, array.shape, zlib.crc32(raw)), len(arrays)
        )
        if number == len(arrays) or not np.array_equal(raw_bytes(arrays[number]), raw):
            arrays.append(array)
            return len(arrays) - 1
        return number


def rebuild(contents: Contents) -> Mable:
    objects: list[Any] = []
    lists: dict[str, list[Any]] = {
        "record": objects,
        "array": contents.arrays,
        "table": contents.tables,
    }
    checker, match_r = Checker(), current_match_r()

    def build(kind: str, fields: dict[str, Any]) -> Any:
        value = KINDS[kind](**fields)
        checker.check(value)
        return value

    is_old = contents.format == 1
    if is_old and (recorded := match_r_in_format_1(contents.records)) is not None:
        match_r = recorded
    with using_match_r(match_r):
        for stored in contents.records:
            kind = stored["kind"]
            fields = {name: _decode(value, lists) for name, value in stored["fields"].items()}
            objects.append(
                build_from_format_1(kind, fields, build) if is_old else build(kind, fields)
            )
    need(bool(objects) and isinstance(objects[-1], SavedMable), "it holds no mable")
    return objects[-1].to_mable()


def _decode(value: Any, lists: Mapping[str, list[Any]]) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, lists) for item in value)
    if not isinstance(value, dict):
        return value
    ((tag, body),) = value.items()
    if tag in lists:
        need(type(body) is int and 0 <= body < len(lists[tag]), f"{tag} {body!r:.20} is missing")
        return lists[tag][body]
    body = _decode(body, lists)
    if tag == "objects":
        return np.fromiter(body, object, len(body))
    if tag == "column":
        return body.to_series()
    if tag == "datetime":
        return pl.Datetime(*body)
    if tag == "type":
        return _INDEX_TYPES[body]
    return {"float": float, "set": frozenset, "map": dict}[tag](body)
