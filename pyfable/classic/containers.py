"""R's named vectors, labelled matrices and lists, which print as they do in R."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, overload

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from pyfable.classic.departing.replays import Replayable
from pyfable.core.arrays import Floats
from pyfable.core.errors import listing
from pyfable.core.printing.rformat import (
    LINE_WIDTH,
    format_named,
    format_number,
    format_numbers,
    format_table,
)


class Printout(str):
    """Text that shows without quotes at the prompt."""

    def __repr__(self) -> str:
        return str(self)


class _Labelled:
    """Arithmetic and rounding that keep the names."""

    def _with_values(self, values: Floats) -> Self:
        raise NotImplementedError

    def __round__(self, digits: int = 0) -> Self:
        return self._with_values(np.round(np.asarray(self), digits))

    def __abs__(self) -> Self:
        return self._with_values(np.abs(np.asarray(self)))

    def __add__(self, other: ArrayLike) -> Self:
        return self._with_values(np.asarray(self) + np.asarray(other))

    def __sub__(self, other: ArrayLike) -> Self:
        return self._with_values(np.asarray(self) - np.asarray(other))

    def __mul__(self, other: ArrayLike) -> Self:
        return self._with_values(np.asarray(self) * np.asarray(other))

    def __truediv__(self, other: ArrayLike) -> Self:
        return self._with_values(np.asarray(self) / np.asarray(other))

    def __pow__(self, other: ArrayLike) -> Self:
        return self._with_values(np.asarray(self) ** np.asarray(other))

    def __neg__(self) -> Self:
        return self * -1

    def __rsub__(self, other: ArrayLike) -> Self:
        return -self + other

    def __rtruediv__(self, other: ArrayLike) -> Self:
        return self._with_values(np.asarray(other) / np.asarray(self))

    __radd__, __rmul__ = __add__, __mul__


class Named(_Labelled, Mapping[str, float]):
    """A named vector: a mapping that can also be indexed by position and made into an array.

    >>> par = Named({"alpha": 0.25, "l": 100})
    >>> par["alpha"], par[1]
    (0.25, 100.0)
    >>> par
     alpha      l
      0.25 100.00
    """

    def __init__(self, items: Mapping[str, float] | Iterable[tuple[str, float]] = ()) -> None:
        self._items = {name: float(value) for name, value in dict(items).items()}

    def _with_values(self, values: Floats) -> Self:
        return type(self)(zip(self, values, strict=True))

    @overload
    def __getitem__(self, key: str | int) -> float: ...

    @overload
    def __getitem__(self, key: slice | list[str] | list[int]) -> "Named": ...

    def __getitem__(self, key: Any) -> "float | Named":
        if isinstance(key, str) and key in self._items:
            return self._items[key]
        items = list(self._items.items())
        positions = _positions(key, list(self._items))
        return Named(items[at] for at in positions) if np.ndim(positions) else items[positions][1]

    def __contains__(self, key: object) -> bool:
        return key in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(list(self._items.values()), dtype or np.float64)

    def __repr__(self) -> str:
        return format_named(self._items) if self._items else "numeric(0)"


class Table(_Labelled, Replayable):
    """A matrix with named rows and columns.

    Index it by ``[row, column]``, with names or positions. A single name picks a column or a row.

    >>> table = Table([[1, 2.5], [3, 4]], ["Training set", "Test set"], ["ME", "RMSE"])
    >>> table["Test set", "RMSE"], table["Test set"]["ME"], table["ME"]["Test set"]
    (4.0, 3.0, 3.0)
    """

    def __init__(self, values: ArrayLike, rownames: Sequence[str], colnames: Sequence[str]) -> None:
        self.rownames, self.colnames = list(rownames), list(colnames)
        self.values: Floats = np.array(values, np.float64).reshape(len(rownames), len(colnames))

    def _with_values(self, values: Floats) -> Self:
        return type(self)(values, self.rownames, self.colnames)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.rownames)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, tuple):
            by_column = isinstance(key, str) and key not in self.rownames
            key = (slice(None), key) if by_column else (key, slice(None))
        rows, columns = _positions(key[0], self.rownames), _positions(key[1], self.colnames)
        values = self.values[rows][..., columns]
        kept = [
            [names[at] for at in positions]
            for names, positions in ((self.rownames, rows), (self.colnames, columns))
            if np.ndim(positions)
        ]
        if len(kept) == 2:
            return Table(values, *kept)
        return Named(zip(kept[0], values, strict=True)) if kept else float(values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype, copy=copy)

    def to_polars(self) -> pl.DataFrame:
        """The same table, with the row names in a first column, ``row``."""
        columns = dict(zip(self.colnames, self.values.T, strict=True))
        return pl.DataFrame({"row": self.rownames, **columns}, nan_to_null=True)

    def __repr__(self) -> str:
        return format_matrix(self.values, self.rownames, self.colnames)


def position_of(name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise KeyError(f"There is no {name!r}; the names are {listing(names, 40)}.")
    return names.index(name)


def _positions(key: Any, names: Sequence[str]) -> Any:
    if isinstance(key, str):
        return position_of(key, names)
    if isinstance(key, list) and any(isinstance(item, str) for item in key):
        return [position_of(item, names) for item in key]
    return np.arange(len(names))[key]


@dataclass(frozen=True, eq=False, repr=False)
class Record(Replayable):
    """The base of results that are plain lists in R. Declare subclasses with ``repr=False``."""

    def __getitem__(self, name: str) -> Any:
        if not (isinstance(name, str) and hasattr(self, name.replace(".", "_"))):
            raise KeyError(f"There is no {name!r} among {listing(f.name for f in fields(self))}.")
        return getattr(self, name.replace(".", "_"))

    def __repr__(self) -> str:
        return "\n".join(
            f"${field.name.replace('_', '.')}\n{format_value(getattr(self, field.name))}\n"
            for field in fields(self)
            if field.repr
        )


def format_matrix(
    values: Floats, rownames: Sequence[str], colnames: Sequence[str], digits: int = 7
) -> str:
    """A numeric matrix, each column with its own decimals."""
    cells = (format_numbers(column, digits) for column in values.T)
    return format_table(zip(colnames, cells, strict=True), rownames)


def format_vector(cells: Sequence[str]) -> str:
    """Cells of one width, each line led by the position of its first.

    >>> print(format_vector(["1", "20"]))
    [1]  1 20
    """
    width, margin = max(map(len, cells)), len(f"[{len(cells)}]")
    per_line = max((LINE_WIDTH - margin) // (width + 1), 1)
    padded = [cell.rjust(width) for cell in cells]
    return "\n".join(
        " ".join([f"[{at + 1}]".rjust(margin), *padded[at : at + per_line]])
        for at in range(0, len(cells), per_line)
    )


def format_value(value: Any) -> str:
    """Anything that a result may hold, as R prints it."""
    if value is None:
        return "NULL"
    if not isinstance(value, str | int | float | list | tuple | np.ndarray | np.generic):
        return repr(value)
    array = np.atleast_1d(value)
    if array.size == 0:
        return "integer(0)" if array.dtype.kind == "i" else "numeric(0)"
    if array.dtype.kind in "bU":
        return format_vector([format_argument(item) for item in array.ravel().tolist()])
    if array.ndim == 1:
        return format_vector(format_numbers(array))
    rows, columns = (range(1, size + 1) for size in array.shape)
    rownames = [f"[{row},]".rjust(len(f"[{len(rows)},]")) for row in rows]
    return format_matrix(array, rownames, [f"[,{column}]" for column in columns])


def format_rounded(value: float, decimals: int = 4, digits: int = 7) -> str:
    """A rounded number. R's ``cat`` shows 7 digits of it, and ``paste`` 15."""
    return format_number(np.round(value, decimals), digits)


def format_argument(value: Any) -> str:
    """A value as it would be typed in R.

    >>> format_argument((2016, 1)), format_argument(True), format_argument("ANN")
    ('c(2016, 1)', 'TRUE', '"ANN"')
    """
    if value is None:
        return "NULL"
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, int | float | np.number):
        return format_numbers([float(value)], 15)[0]
    if is_literal(value):
        return f"c({', '.join(map(format_argument, value))})"
    return type(value).__name__.lower()


def is_literal(value: Any) -> bool:
    """Whether a value is simple and short enough to be written out."""
    if isinstance(value, list | tuple | np.ndarray):
        return len(value) <= 24
    return value is None or isinstance(value, str | int | float | np.generic)
