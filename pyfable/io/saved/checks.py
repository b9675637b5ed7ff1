"""What must hold of any record: the types of its fields, and the shapes of its arrays.

Kernels check no bounds. So a file's arrays must agree with each other before one can reach them,
even if the file was edited and its checksums made good.
"""

import functools
import inspect
import types
import typing
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.panel import PerSeries
from pyfable.io.saved import kinds
from pyfable.io.saved.invariants import INVARIANTS, OWN_ROWS, OWN_SERIES

_ARRAY_KINDS: dict[Any, str] = {Floats: "f", Ints: "iu", Bools: "b"}


def need(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(f"{problem}.")


class Checker:
    """Checks each object after those that it holds."""

    def __init__(self) -> None:
        self.counts: dict[int, int] = {}  # of series, by the object's id

    def check(self, kind: str, fields: Mapping[str, Any], value: Any) -> None:
        annotations = _annotations(kind)
        for name, item in fields.items():
            need(_conforms(item, annotations[name]), f"`{name}` of a {kind} has the wrong type")
        lineage = list(filter(None, map(kinds.name_of, reversed(type(value).__mro__))))
        sizes = _axis_sizes(lineage, fields)
        if "edges" in sizes:
            offsets = fields["offsets"]
            rows = sizes["rows"] if "rows" in sizes else fields["frame"].height
            ordered = offsets.size and np.all(offsets[1:] >= offsets[:-1])
            need(ordered and offsets[0] == 0 and offsets[-1] == rows, f"a {kind} has bad offsets")
            self.counts[id(value)] = offsets.size - 1
        elif isinstance(value, PerSeries):
            self._check_series(kind, fields, value, sizes.get("n"))
        for name in lineage:
            if name in INVARIANTS:
                need(INVARIANTS[name](value), f"the parts of a {kind} do not agree")

    def _check_series(
        self, kind: str, fields: Mapping[str, Any], value: Any, count: int | None
    ) -> None:
        """A record's parts describe the same series, and its fits and panels the same rows."""
        parts = {
            name: list(_per_series(item))
            for name, item in fields.items()
            if (kind, name) not in OWN_SERIES
        }
        counts = {count, *(self.counts.get(id(part)) for held in parts.values() for part in held)}
        known = [one for one in counts if one is not None]
        need(len(known) <= 1, f"the parts of a {kind} differ in their number of series")
        if known:
            self.counts[id(value)] = known[0]
        layouts = [
            offsets
            for name, held in parts.items()
            for part in held
            if (kind, name) not in OWN_ROWS and (offsets := layout_of(part)) is not None
        ]
        same = all(np.array_equal(offsets, layouts[0]) for offsets in layouts[1:])
        need(same, f"the parts of a {kind} differ in their rows")


def _per_series(value: Any) -> Iterator[PerSeries]:
    if isinstance(value, PerSeries):
        yield value
    elif type(value) is tuple:
        for item in value:
            yield from _per_series(item)


def layout_of(part: Any) -> Ints | None:
    """The offsets of the series' rows, if the object has rows."""
    for holder in (part, getattr(part, "y", None), getattr(part, "rows", None)):
        if hasattr(holder, "offsets"):
            return holder.offsets  # type: ignore[union-attr]
    return None


def _axis_sizes(lineage: list[str], fields: Mapping[str, Any]) -> dict[str, int]:
    declared = dict(item.split(":") for kind in lineage for item in kinds.KINDS[kind].axes.split())
    sizes: dict[str, int] = {}
    for name, array in fields.items():
        if isinstance(array, np.ndarray):
            axes = declared.get(name, "n").split(",")
            fits = len(axes) == array.ndim and all(
                size == (int(axis) if axis.isdigit() else sizes.setdefault(axis, size))
                for axis, size in zip(axes, array.shape, strict=True)
            )
            need(fits, f"`{name}` of a {lineage[-1]} has the wrong shape, {array.shape}")
    return sizes


@functools.cache
def _annotations(kind: str) -> dict[str, Any]:
    cls = kinds.class_of(kind)
    annotated = cls if inspect.get_annotations(cls) or issubclass(cls, PerSeries) else None
    names: dict[str, type] = {}
    while True:
        try:
            return typing.get_type_hints(annotated or cls.__init__, localns=names)  # type: ignore[misc]
        except NameError as error:  # a saved class that is imported for type checkers only
            homes = {one.home.split(":")[1]: name for name, one in kinds.KINDS.items()}
            names[str(error.name)] = kinds.class_of(homes[str(error.name)])


def _conforms(value: Any, annotation: Any) -> bool:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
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
