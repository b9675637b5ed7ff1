"""Gathering the variables of a `tslm` formula, from its data and from the caller."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from pyfable.classic.calls import callers_scopes
from pyfable.classic.containers import Table
from pyfable.classic.forecasting.seasonal_terms import (
    check_seasons,
    fourier,
    monthdays,
    seasonaldummy,
)
from pyfable.classic.series import Ts, as_ts, offsets_on_shared_grid
from pyfable.core.context import Context, Rows
from pyfable.core.errors import bad_call, require_columns
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Name, Node, bind_arguments
from pyfable.core.time.interval import Interval
from pyfable.models.design import Terms
from pyfable.models.design.terms import CALENDAR, function_of, inputs_of

MADE_FROM_TIME = ("trend", "season")
_ROW = ".row"
# Functions of a series' times alone, which can therefore be carried into the future.
_OF_TIME = {"fourier": ("x", "K"), "seasonaldummy": ("x",), "monthdays": ("x",)}


@dataclass(frozen=True)
class Computed(Name):
    """A call whose value is worked out beforehand, and held as a column under its own text."""

    call: Call | None = None

    def __str__(self) -> str:
        return self.name

    def value(self, variables: Mapping[str, Any], h: int | None) -> Ts:
        assert self.call is not None
        function = function_of(self.call) or ""
        arguments = bind_arguments(self.call, _OF_TIME[function])
        series = arguments.get("x")
        if not isinstance(series, Name) or len(arguments) < len(_OF_TIME[function]):
            raise bad_call(f"`{self}` needs the arguments {', '.join(_OF_TIME[function])}.")
        require_columns([series.name], variables)
        x = as_ts(variables[series.name], multiple=True)
        if function == "fourier":
            return fourier(x, constant(arguments["K"]), h)
        if function == "seasonaldummy":
            return seasonaldummy(x, h)
        return monthdays(x if h is None else x.after(np.zeros(h)))


def for_classic(node: Node, others: list[str]) -> Node:
    """A right side with ``.`` spelled out as the `others`, and with `Computed` columns."""
    if node == Name("."):
        return Call("+", tuple(map(Name, others))) if others else node
    if not isinstance(node, Call):
        return node
    function = function_of(node)
    if function in _OF_TIME:
        return Computed(str(node), node)
    if function in CALENDAR:
        raise bad_call(
            f"`{node}` belongs to `pf.TSLM`, not to `tslm`.",
            "write `trend` and `season` without brackets, and pass other predictors in `data`.",
        )
    return Call(node.function, tuple(for_classic(arg, others) for arg in node.args), node.keywords)


def variables_in(data: Any, timed: bool = True) -> dict[str, Any]:
    """The named columns of a table. Those that are numbers keep any times that it has."""
    if isinstance(data, Mapping):
        return dict(data)
    if isinstance(data, Table):
        return dict(zip(data.colnames, data.values.T, strict=True))
    if isinstance(data, Ts):
        return {name: data[name] for name in data.names or ()}
    if not hasattr(data, "columns"):
        return {}
    if getattr(data, "n_keys", 1) > 1:
        raise bad_call("`tslm` fits one series.", "use `pf.TSLM`, or `.filter()` one of them.")
    columns = {str(name): data[name] for name in data.columns}
    if not timed:
        return columns
    index = getattr(data, "index", None)  # a tsibble's is a name; pandas' holds the times
    dates = [name for name, column in columns.items() if _kind(column) == "M"]
    if not (isinstance(index, str) or dates or hasattr(index, "freq")):
        return columns
    times = [index] if isinstance(index, str) else dates[:1]
    columns = {
        name: columns[name] for name in columns if name not in (*times, *getattr(data, "key", ()))
    }
    numeric = [name for name, column in columns.items() if _kind(column) in "iuf"]
    series = as_ts(data if isinstance(index, str) else data[times + numeric], multiple=True)
    order = np.asarray(data[times[0]] if times else index)
    # The numbers were just put in time order, and the other columns must be in it too.
    if len(numeric) < len(columns) and np.any(order[1:] < order[:-1]):
        raise bad_call("The rows of `data` are not in time order.", "sort them first.")
    return columns | {name: series[name] if series.names else series for name in numeric}


def _kind(column: Any) -> str:
    return np.asarray(column[:0]).dtype.kind


def callers_variables(names: set[str]) -> dict[str, Any]:
    """The series and arrays that have these names in the caller's scope, as R finds them."""
    found = {
        name: scope[name] for scope in callers_scopes()[::-1] for name in names if name in scope
    }
    return {
        name: value
        for name, value in found.items()
        if isinstance(value, list | tuple | range)
        or hasattr(value, "__array__")
        or hasattr(value, "interval")
    }


def column_of(name: str, value: Any, times: Ts) -> pl.Series:
    """A variable as a column with a row for each of the `times`. A matrix becomes a struct."""
    if hasattr(value, "interval"):
        value = as_ts(value, multiple=True)
    if isinstance(value, Ts) and (
        value.frequency != times.frequency or offsets_on_shared_grid([times, value])[1]
    ):
        raise bad_call(
            f"The series {name!r} starts at {value.start} with frequency {value.frequency}, but "
            f"should start at {times.start} with frequency {times.frequency}.",
            "line the series up with `ts_intersect()` or `window()`.",
        )
    if isinstance(value, pl.Series):
        column = value.alias(name)
    elif np.ndim(value) == 2:
        matrix = np.asarray(value, np.float64)
        names = next(
            (
                list(getattr(value, at))
                for at in ("names", "colnames", "columns")
                if hasattr(value, at)
            ),
            range(1, matrix.shape[1] + 1),
        )
        fields = dict(zip(map(str, names), matrix.T, strict=True))
        column = pl.DataFrame(fields).to_struct(name)
    else:
        array = np.atleast_1d(value)
        listed = (
            [None if x != x else x for x in array.tolist()] if array.dtype.kind == "O" else array
        )
        column = pl.Series(name, listed, strict=False)
    if column.len() != len(times):
        raise bad_call(f"{name!r} has {column.len():,} values, but {len(times):,} are needed.")
    return column


def time_column(name: str, times: Ts, before: int) -> pl.Series:
    """``trend`` or ``season``, for times that come after `before` others."""
    if name == "trend":
        return pl.Series(name, np.arange(1.0, len(times) + 1) + before)
    check_seasons(times)
    levels = [str(season + 1) for season in range(times.period)]
    return pl.Series(name, levels, pl.Enum(levels)).gather(times.seasons)


def leaves_of(terms: Terms) -> list[Name]:
    found = (leaf for node in terms.variables for leaf, _ in inputs_of(node))
    return list(dict.fromkeys(leaf for leaf in found if isinstance(leaf, Name)))


def context_of(columns: list[pl.Series], length: int, before: int) -> Context:
    frame = pl.DataFrame([pl.Series(_ROW, np.arange(1, length + 1) + before), *columns])
    return Context(1, Interval("unit"), _ROW, Rows(frame, np.array([0, length])))
