"""Declared state: a record says what each field holds, and shared code reads that.

Filtering, joining, updating and saving all follow from the one declaration.

>>> @record()
... class Line(PerSeries):
...     intercept: np.ndarray = per_series()
...     slope: float = shared()
>>> Line(np.array([10.0, 20.0, 30.0]), 0.5).take(np.array([2, 0]))
Line(intercept=array([30., 10.]), slope=0.5)
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from enum import Enum, auto
from typing import Any, NamedTuple, Self, TypeVar, dataclass_transform

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints, offsets_from, ranges

Class = TypeVar("Class", bound=type)

# The classes that a saved file can hold, under names that never change; and the reverse.
KINDS: dict[str, type] = {}
KIND_OF: dict[type, str] = {}


class Scope(Enum):
    SERIES = auto()
    ROWS = auto()
    SHARED = auto()


class Declaration(NamedTuple):
    scope: Scope
    # For an array, the size or the name of each axis. Axes of one name have one size.
    axes: tuple[int | str, ...] | None = None


def per_series(*axes: int | str, default: Any = MISSING, default_factory: Any = MISSING) -> Any:
    """A field with an entry for each series: an array, a column, a `PerSeries` or a tuple of them.

    `axes` are an array's further axes, as in ``per_series("lags")`` for (series, lags).
    """
    return _field(Declaration(Scope.SERIES, ("series", *axes)), default, default_factory)


def per_row(*, default: Any = MISSING) -> Any:
    """Like `per_series`, for panels and fits that all have the same rows, as the data do."""
    return _field(Declaration(Scope.ROWS), default, MISSING)


def shared(
    *axes: int | str, default: Any = MISSING, default_factory: Any = MISSING, kw_only: bool = False
) -> Any:
    """A field that belongs to no one series, and stays whole when the record is filtered."""
    return _field(Declaration(Scope.SHARED, axes or None), default, default_factory, kw_only)


def _field(declaration: Declaration, default: Any, factory: Any, kw_only: bool = False) -> Any:
    metadata = {"declaration": declaration}
    return field(default=default, default_factory=factory, kw_only=kw_only, metadata=metadata)


def declarations(instance: Any) -> Mapping[str, Declaration]:
    """Each field of a record. One that is not declared is shared."""
    return _declarations_of(instance.__class__)


@functools.cache
def _declarations_of(cls: Any) -> Mapping[str, Declaration]:
    undeclared = Declaration(Scope.SHARED)
    return {one.name: one.metadata.get("declaration", undeclared) for one in fields(cls)}


@functools.cache
def _own_names(cls: Any) -> list[str]:
    return [name for name, one in _declarations_of(cls).items() if one.scope is not Scope.SHARED]


@dataclass_transform(frozen_default=True, field_specifiers=(field, per_series, per_row, shared))
def record(kind: str | None = None, *, eq: bool = True) -> Callable[[Class], Class]:
    """Make a frozen dataclass. With a `kind`, saved files can hold it under that name.

    A field with a default may be absent from an older file. Loading checks types and shapes,
    and then calls the record's ``is_consistent()``, if it has one.
    """

    def make(cls: Class) -> Class:
        holds_series = issubclass(cls, PerSeries)
        dataclass(cls, frozen=True, eq=eq and not holds_series)
        if holds_series and not issubclass(cls, Ragged):
            _require_declarations(cls)
        if kind is not None:
            _register(kind, cls)
        return cls

    return make


def _require_declarations(cls: Any) -> None:
    for one in fields(cls):
        if "declaration" not in one.metadata:
            raise TypeError(
                f"`{cls.__name__}.{one.name}` must say what it holds: "
                "give it `= per_series()`, `= per_row()` or `= shared()`."
            )


def _register(kind: str, cls: type) -> None:
    holder = KINDS.get(kind, cls)
    # A notebook may define the same class again.
    if (holder.__module__, holder.__name__) != (cls.__module__, cls.__name__):
        raise TypeError(f"The kind {kind!r} belongs to {holder.__module__}.{holder.__name__}.")
    KINDS[kind], KIND_OF[cls] = cls, kind


@dataclass(frozen=True, eq=False)
class PerSeries:
    """A record about several series, which can be subset as a whole."""

    def take(self, series: Ints) -> Self:
        """The same record for the chosen series only, in the order given."""
        return replace(self, **{name: _take(value, series) for name, value in self.own_fields()})

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        """Batches of series end to end. The fields must be arrays, or shared by all the batches."""
        arrays = {
            name: np.concatenate([getattr(batch, name) for batch in batches])
            for name, _ in batches[0].own_fields()
        }
        return replace(batches[0], **arrays)

    def own_fields(self) -> list[tuple[str, Any]]:
        """The names and values of the fields that are not shared."""
        return [(name, getattr(self, name)) for name in _own_names(self.__class__)]  # type: ignore[arg-type]

    @property
    def row_offsets(self) -> Ints | None:
        """Where each series' rows start, if the record has rows."""
        for name, declaration in declarations(self).items():
            if declaration.scope is Scope.ROWS and isinstance(getattr(self, name), PerSeries):
                return getattr(self, name).row_offsets
        return None

    def is_consistent(self) -> bool:
        """Whether a loaded record is safe to use. Kernels check no bounds, so this must."""
        return True


def _take(value: Any, series: Ints) -> Any:
    if isinstance(value, np.ndarray):
        return value[series]
    if isinstance(value, PerSeries):
        return value.take(series)
    if isinstance(value, tuple):
        return tuple(_take(item, series) for item in value)
    return value.gather(series) if isinstance(value, pl.Series) else value


class Ragged(PerSeries):
    """Rows grouped by series: series ``i`` has those from ``offsets[i]`` to ``offsets[i + 1]``.

    A subclass has the fields `offsets` and, before all others, the array or table of the rows.
    """

    offsets: Ints

    def take(self, series: Ints) -> Self:
        name = next(iter(declarations(self)))
        lengths = self.lengths[series]
        rows = getattr(self, name)[ranges(self.offsets[series], lengths)]
        return replace(self, **{name: rows, "offsets": offsets_from(lengths)})

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def row_offsets(self) -> Ints:
        return self.offsets

    def is_consistent(self) -> bool:
        rows = getattr(self, next(iter(declarations(self))))
        if self.offsets.ndim != 1 or not self.offsets.size:
            return False
        spans_the_rows = self.offsets[0] == 0 and self.offsets[-1] == len(rows)
        return bool(spans_the_rows and np.all(self.lengths >= 0))
