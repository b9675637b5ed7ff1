"""R's own files, `.rds` and `.rda`. The rdata library parses them; nothing in them is run."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from pyfable.classic.multiseasonal import msts
from pyfable.classic.series import Ts
from pyfable.core.errors import bad_call, listing
from pyfable.tidy.tsibble.tsibble import Tsibble, tsibble

Data: TypeAlias = Tsibble | Ts | pl.DataFrame | pl.Series
# One of the parser's nodes: `.info.type`, `.value`, `.attributes` and `.tag`.
Node: TypeAlias = Any

NEEDS_EXTRA = 'Reading R\'s files needs rdata.\n\nHint: run `pip install "pyfable[rdata]"`.'
_LATIN1_FLAG = 1 << 2
_DATES = {"Date", "yearmonth", "yearquarter", "yearweek"}
_SECONDS_IN = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}
_DTYPES = {"LGL": pl.Boolean, "INT": pl.Int64, "REAL": pl.Float64}
# Classes whose numbers mean something else, or whose times would be lost without a word.
_MISLEADING = {"integer64", "yearmon", "yearqtr", "zoo"}


def read_rds(path: str | os.PathLike[str]) -> Data:
    """Open a tsibble, a ``ts``, a data frame or a vector that R's ``saveRDS`` wrote.

    They become a `Tsibble`, a `Ts`, a polars frame and a polars series. A tsibble keeps its index,
    key, interval and time zone, and a factor becomes an Enum. It needs the ``rdata`` extra.

    Notes
    -----
    R equivalent: ``readRDS``. Times that R saved without a time zone are given in UTC.
    """
    root, is_workspace = _parse(path)
    if is_workspace:
        raise bad_call(f"{path} was written by R's `save`.", "open it with `pf.read_rda()`.")
    return _convert(root, str(path))


def read_rda(path: str | os.PathLike[str], *names: str) -> dict[str, Data]:
    """Open the objects in an ``.rda`` or ``.RData`` file, by name: all, or those in `names`.

    Each is read as by `read_rds`. R equivalent: ``load``.
    """
    root, is_workspace = _parse(path)
    if not is_workspace:
        raise bad_call(f"{path} was written by R's `saveRDS`.", "open it with `pf.read_rds()`.")
    objects = dict(_pairs(root))
    if absent := [name for name in names if name not in objects]:
        raise bad_call(f"{path} has no {listing(absent)}.", f"it holds {listing(objects)}.")
    read = {}
    for name in names or objects:
        try:
            read[name] = _convert(objects[name], f"{name!r} in {path}")
        except ValueError as error:
            if len(names or objects) > 1:
                others = listing(other for other in objects if other != name)
                error.add_note(f"To leave it out, give `read_rda` names from: {others}.")
            raise
    return read


def _parse(path: str | os.PathLike[str]) -> tuple[Node, bool]:
    """The file's top node, and whether it is a list of named objects, as `save` writes."""
    try:
        import rdata
    except ImportError:
        raise ImportError(NEEDS_EXTRA) from None

    content = Path(path).expanduser().read_bytes()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that the content does not suit a file's extension
            root = rdata.parser.parse_data(content).object
    except Exception as error:  # the parser has no error class of its own
        raise bad_call(
            f"{path} cannot be read as a file of R's ({type(error).__name__}: {error}).",
            "in R, save just the data, with `saveRDS(x, file)`.",
        ) from None
    return root, _type(root) == "LIST"


def _target(node: Node) -> Node:
    return node if node.referenced_object is None else node.referenced_object


def _type(node: Node) -> str:
    return _target(node).info.type.name


def _pairs(node: Node) -> Iterator[tuple[str, Node]]:
    while node is not None and _type(node) == "LIST":
        if node.tag is not None:
            yield _text(_target(node.tag).value) or "", _target(node.value[0])
        node = node.value[1]


def _text(node: Node) -> str | None:
    if node.value is None:
        return None
    if not node.info.gp & _LATIN1_FLAG:
        try:
            return node.value.decode()
        except UnicodeDecodeError:
            pass  # unmarked text from Windows
    return node.value.decode("cp1252", "replace")


def _attribute(node: Node, name: str) -> Node:
    return dict(_pairs(node.attributes)).get(name)


def _words(node: Node) -> list[str]:
    """A vector of names; none if it is absent or is not text."""
    if node is None or _type(node) != "STR":
        return []
    return ["NA" if (word := _text(cell)) is None else word for cell in node.value]


def _classes(node: Node) -> list[str]:
    return _words(_attribute(node, "class"))


def _fields(node: Node) -> dict[str, Node]:
    return dict(zip(_words(_attribute(node, "names")), node.value, strict=False))


def _unreadable(node: Node, where: str) -> ValueError:
    kind = "matrix" if _attribute(node, "dim") else "list" if _type(node) == "VEC" else "object"
    return bad_call(
        f"Cannot read {where}: it is an R {next(iter(_classes(node)), kind)}.",
        "in R, save a tsibble, a ts or a data frame, with columns of numbers, text, factors "
        "or times.",
    )


def _convert(node: Node, where: str) -> Data:
    if "data.frame" in _classes(node):
        frame = _frame(node, where)
        return _tsibble(node, frame) if "tbl_ts" in _classes(node) else frame
    if _attribute(node, "tsp") is not None and _type(node) in _DTYPES:
        return _ts(node)
    return _column(node, where)


def _plain(node: Node) -> pl.Series:
    """A vector's cells, with NA and NaN as null."""
    if _type(node) == "STR":
        return pl.Series([_text(cell) for cell in node.value], dtype=pl.String)
    cells = pl.Series(np.ma.getdata(node.value), nan_to_null=True).cast(_DTYPES[_type(node)])
    return cells.scatter(np.flatnonzero(np.ma.getmaskarray(node.value)), None)


def _column(node: Node, where: str) -> pl.Series:
    classes, shape = set(_classes(node)), _attribute(node, "dim")
    is_matrix = shape is not None and np.prod(shape.value[1:]) > 1
    if _type(node) not in (*_DTYPES, "STR") or is_matrix or classes & _MISLEADING:
        raise _unreadable(node, where)
    cells = _plain(node)
    if "factor" in classes:
        levels = _words(_attribute(node, "levels"))
        return pl.Series(levels, dtype=pl.Enum(levels)).gather(cells - 1)
    if classes & _DATES:
        return cells.floor().cast(pl.Int32, strict=False).cast(pl.Date)
    if "POSIXct" in classes:
        zone = next(iter(_words(_attribute(node, "tzone"))), "") or "UTC"
        instants = _microseconds(cells).cast(pl.Datetime("us", "UTC"))
        try:
            return instants.dt.convert_time_zone(zone)
        except pl.exceptions.ComputeError:
            raise bad_call(
                f"The time zone of {where}, {zone!r}, is unknown.",
                'in R, give it a name such as "Europe/Berlin".',
            ) from None
    if "difftime" in classes:
        seconds = cells.cast(pl.Float64) * _SECONDS_IN[_words(_attribute(node, "units"))[0]]
        return _microseconds(seconds).cast(pl.Duration("us"))
    return cells


def _microseconds(seconds: pl.Series) -> pl.Series:
    return (seconds.cast(pl.Float64) * 1e6).round().cast(pl.Int64, strict=False)


def _frame(node: Node, where: str) -> pl.DataFrame:
    names = _words(_attribute(node, "names"))
    if len(set(names)) < len(node.value):
        raise bad_call(f"Two columns of {where} have one name.", "rename one in R.")
    columns = {
        name: _column(column, f"the column {name!r} of {where}")
        for name, column in _fields(node).items()
    }
    rows = _words(_attribute(node, "row.names"))
    if not all(row.isdigit() for row in rows):
        columns.setdefault("rowname", pl.Series(rows))
    return pl.DataFrame(columns)


def _tsibble(node: Node, frame: pl.DataFrame) -> Tsibble:
    index = _words(_attribute(node, "index"))[0]
    key = [name for name in _fields(_attribute(node, "key")) if name != ".rows"]
    interval = _attribute(node, "interval")
    # Before tsibble 0.9 the flag was on the table.
    flag = _attribute(interval, ".regular") or _attribute(node, "regular")
    if flag is not None and not flag.value[0]:
        return tsibble(frame, index, key, regular=False)
    steps = {unit: step.value[0] for unit, step in _fields(interval).items() if step.value[0]}
    if len(steps) != 1 or "unit" in steps:
        return tsibble(frame, index, key)
    [(unit, step)] = steps.items()
    return tsibble(frame, index, key, interval=f"{int(step)} {unit}")


def _ts(node: Node) -> Ts:
    values = _plain(node).cast(pl.Float64).to_numpy()
    first, _, frequency = _attribute(node, "tsp").value
    names = None
    if (shape := _attribute(node, "dim")) is not None and len(shape.value) == 2:
        values = values.reshape(tuple(shape.value), order="F")
        labels = _attribute(node, "dimnames")
        names = (labels and _words(labels.value[1])) or None
        if values.shape[1] == 1:
            values, names = values[:, 0], None
    series = Ts(values, first, frequency, names)
    if (periods := _attribute(node, "msts")) is not None:
        return msts(series, np.asarray(periods.value), frequency, start=first, names=names)
    return series
