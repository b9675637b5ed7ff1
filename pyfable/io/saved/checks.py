"""What must hold of any saved record: the types of its fields, and the shapes of its arrays.

Kernels check no bounds. So a file's arrays must agree with each other before one can reach them,
even if the file was edited and its checksums made good.
"""

import functools
import types
import typing
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.state import KIND_OF, PerSeries, Ragged, Scope, declarations

_ARRAY_KINDS: dict[Any, str] = {Floats: "f", Ints: "iu", Bools: "b"}


def need(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(f"{problem}.")


class Checker:
    """Checks each record, against its declarations, after those that it holds."""

    def __init__(self) -> None:
        # Each record is kept beside its number of series, so that no other can take its id.
        self._counts: dict[int, tuple[PerSeries, int]] = {}

    def check(self, value: Any) -> None:
        kind, annotations = KIND_OF[type(value)], _annotations(value.__class__)
        for name in declarations(value):
            conforms = _conforms(getattr(value, name), annotations[name])
            need(conforms, f"`{name}` of a {kind} has the wrong type")
        sizes = _axis_sizes(kind, value)
        if isinstance(value, Ragged):
            self._counts[id(value)] = value, value.offsets.size - 1
        elif isinstance(value, PerSeries):
            self._check_series(kind, value, sizes.get("series"))
        if hasattr(value, "is_consistent"):
            need(value.is_consistent(), f"the parts of a {kind} do not agree")

    def _check_series(self, kind: str, value: PerSeries, count: int | None) -> None:
        """A record's parts describe the same series, and those declared so the same rows."""
        counts, layouts = set() if count is None else {count}, []
        for name, held in value.own_fields():
            for part in _flattened(held):
                if isinstance(part, pl.Series):
                    counts.add(part.len())
                elif id(part) in self._counts:
                    counts.add(self._counts[id(part)][1])
                has_rows = declarations(value)[name].scope is Scope.ROWS
                if has_rows and isinstance(part, PerSeries) and part.row_offsets is not None:
                    layouts.append(part.row_offsets)
        need(len(counts) <= 1, f"the parts of a {kind} differ in their number of series")
        same_rows = all(np.array_equal(offsets, layouts[0]) for offsets in layouts[1:])
        need(same_rows, f"the parts of a {kind} differ in their rows")
        if counts:
            self._counts[id(value)] = value, counts.pop()


def _flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for item in value:
            yield from _flattened(item)
    else:
        yield value


def _axis_sizes(kind: str, value: Any) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for name, (_, axes) in declarations(value).items():
        array = getattr(value, name)
        if isinstance(array, np.ndarray) and axes is not None:
            fits = len(axes) == array.ndim and all(
                size == (axis if isinstance(axis, int) else sizes.setdefault(axis, size))
                for axis, size in zip(axes, array.shape, strict=True)
            )
            need(fits, f"`{name}` of a {kind} has the shape {array.shape}, not the axes {axes}")
    return sizes


_annotations = functools.cache(typing.get_type_hints)


def _conforms(value: Any, annotation: Any) -> bool:
    origin = typing.get_origin(annotation)
    arguments = typing.get_args(annotation)
    if annotation is Any:
        return True
    if annotation in _ARRAY_KINDS:
        return isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS[annotation]
    if origin in (types.UnionType, typing.Union):
        return any(_conforms(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin in (tuple, frozenset):
        if not isinstance(value, tuple | list | frozenset):
            return False
        if origin is frozenset or arguments[-1] is ...:
            arguments = arguments[:1] * len(value)
        return len(value) == len(arguments) and all(map(_conforms, value, arguments))
    if origin is Mapping:
        pair = tuple[arguments]  # type: ignore[valid-type]
        return isinstance(value, Mapping) and all(_conforms(item, pair) for item in value.items())
    if annotation in (bool, int, float):
        # Users' arguments are kept as they were given: 12.0 for 12, or 1 for True.
        number = isinstance(value, Real | np.bool_)
        return number and (annotation is float or (abs(value) < 2**63 and value % 1 == 0))
    return isinstance(value, annotation)
