"""From a mable to a flat list of plain records, and back."""

import math
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call
from pyfable.io.saved import kinds
from pyfable.io.saved.archive import ARRAY_TYPES, Contents, raw_bytes
from pyfable.io.saved.checks import Checker, need
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.tsibble.tsibble import Tsibble

# Constructor arguments that are kept under another name.
_ATTRIBUTES = {("mable", "response"): "response_expression", ("tsibble", "frame"): "_frame"}
_INDEX_TYPES = {
    f"{sign}int{bits}": getattr(pl, f"{sign.upper()}Int{bits}")()
    for sign in ("", "u")
    for bits in (8, 16, 32, 64)
} | {"int128": pl.Int128(), "date": pl.Date()}
_WIDEST = {"f": np.float64, "i": np.int64, "u": np.int64, "b": np.bool_}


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
                "only pyfable's own models and no code.",
                "leave it out with `.select()`, or use `pickle` for a file that you trust.",
            ) from None
    writer.encode(mable)
    return writer.contents


class _Writer:
    def __init__(self) -> None:
        self.contents, self.checker = Contents(kinds.FORMAT), Checker()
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
        # Models may have been fitted to a dable, of which they need only the table.
        kind = "tsibble" if isinstance(value, Tsibble) else kinds.name_of(type(value))
        if kind is None:
            own = type(value).__name__ in ("Custom", "Pair", "_OwnCall")
            raise _UnsavableError("your own code" if own else f"a {type(value).__name__}")
        fields = {
            name: getattr(value, _ATTRIBUTES.get((kind, name), name))
            for name in kinds.fields_of(kind)
        }
        record = {"kind": kind, "fields": {n: self.encode(item) for n, item in fields.items()}}
        self.checker.check(kind, fields, value)  # what could not be loaded is never written
        self.contents.records.append(record)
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
    checker = Checker()
    for record in contents.records:
        kind, fields = record["kind"], record["fields"]
        need(set(fields) == set(kinds.fields_of(kind)), f"a {kind} has the wrong fields")
        fields = {name: _decode(value, lists) for name, value in fields.items()}
        objects.append(kinds.class_of(kind)(**fields))
        checker.check(kind, fields, objects[-1])
    need(bool(objects) and isinstance(objects[-1], Mable), "it holds no mable")
    return objects[-1]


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
    if tag == "datetime":
        return pl.Datetime(*body)
    if tag == "type":
        return _INDEX_TYPES[body]
    return {"float": float, "set": frozenset, "map": dict}[tag](body)
