"""Running R code through rpy2. Data cross as R objects, never as text spliced into code."""

import functools
import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.errors import bad_call, listing

# Evaluates code among its inputs, with packages' exports in scope but not attached, so that
# fable's forecast() and forecast's never mask each other from one call to the next.
_EVALUATE = """
function(code, inputs, packages) suppressWarnings(suppressMessages({
  # R's own functions are copied in too, so that the user's mask none of them.
  scope <- list2env(as.list(baseenv()), parent = globalenv())
  packages <- c("methods", "utils", "stats", packages)
  for (package in packages) for (name in getNamespaceExports(package))
    assign(name, getExportedValue(package, name), envir = scope)
  answer <- eval(parse(text = code), list2env(inputs, parent = scope))
  as.character(jsonlite::toJSON(answer, digits = I(17), auto_unbox = TRUE, na = "string",
                                null = "null", dataframe = "columns", force = TRUE))
}))
"""
_LOAD = "function(name) suppressWarnings(suppressMessages(requireNamespace(name, quietly = TRUE)))"
_LOCK = threading.RLock()
_NOT_FINITE = {"NA": None, "NaN": None, "Inf": np.inf, "-Inf": -np.inf}


@functools.cache
def _robjects() -> ModuleType:
    try:
        from rpy2 import robjects
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise bad_call(
            f"R cannot be reached through rpy2: {error}",
            'install R and `pip install ".[parity]"`, and put R on the PATH or set R_HOME.',
        ) from error
    return robjects


@contextmanager
def _r_session() -> Iterator[ModuleType]:
    """R serves one thread at a time, and with rpy2's plain conversions, whatever the caller's."""
    with _LOCK:
        robjects = _robjects()
        with robjects.default_converter.context():
            yield robjects


def _function(code: str) -> Any:
    """An R function that sees none of the user's variables."""
    base = _robjects().baseenv
    return base["eval"](base["str2expression"](code), envir=base)


def is_installed(package: str) -> bool:
    with _r_session():
        return bool(_function(_LOAD)(package)[0])


def require_packages(packages: Iterable[str]) -> None:
    """Raise unless R is there, with these packages and the one that carries its answers."""
    if missing := [name for name in (*packages, "jsonlite") if not is_installed(name)]:
        quoted = ", ".join(f'"{name}"' for name in missing)
        raise bad_call(
            f"R lacks the package{'s' * (len(missing) > 1)} {listing(missing)}.",
            f"in R, run `install.packages(c({quoted}))`.",
        )


def version_of(package: str) -> str:
    with _r_session() as robjects:
        return str(robjects.baseenv["getNamespaceVersion"](package)[0])


def run_r(code: str, inputs: Mapping[str, Any], packages: Iterable[str] = ()) -> Any:
    """Evaluate R code with `inputs` as its variables, and return its value as plain data.

    Named lists and data frames become dicts, vectors become lists (or scalars, at length one),
    matrices become lists of rows, and NA becomes None. Later packages mask earlier ones.
    """
    with _r_session() as robjects:
        answer = _function(_EVALUATE)(code, _to_r(inputs), robjects.StrVector(list(packages)))
        return _restore_special_values(json.loads(answer[0]))


def _to_r(value: Any) -> Any:
    robjects = _robjects()
    if value is None:
        return robjects.NULL
    if isinstance(value, Mapping):
        return robjects.ListVector({name: _to_r(item) for name, item in value.items()})
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        return robjects.baseenv["unname"](_to_r({str(at): item for at, item in enumerate(value)}))
    if isinstance(value, pl.DataFrame):
        return robjects.baseenv["list2DF"](_to_r(value.to_dict()))
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return robjects.baseenv["matrix"](_to_r(value.ravel(order="F")), nrow=len(value))
    if not isinstance(value, pl.Series):
        value = pl.Series(value if np.ndim(value) else [value], strict=False)
    return _vector(value)


def _vector(column: pl.Series) -> Any:
    robjects = _robjects()
    if column.dtype == pl.Date:
        return robjects.baseenv[".Date"](_vector(column.to_physical()))
    if isinstance(column.dtype, pl.Datetime):
        seconds = _vector(column.dt.epoch("us") / 1e6)
        return robjects.baseenv[".POSIXct"](seconds, tz=column.dtype.time_zone or "UTC")
    if column.dtype == pl.Boolean:
        return robjects.BoolVector([robjects.NA_Logical if x is None else x for x in column])
    if column.dtype.is_numeric():
        numbers = column.cast(pl.Float64).fill_nan(None)
        return robjects.FloatVector([robjects.NA_Real if x is None else x for x in numbers])
    texts = column.cast(pl.String)
    return robjects.StrVector([robjects.NA_Character if x is None else x for x in texts])


def _restore_special_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _restore_special_values(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_restore_special_values(item) for item in value]
    return _NOT_FINITE.get(value, value) if isinstance(value, str) else value
