"""The `xreg` argument of the ARIMA functions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pyfable.classic.arguments import numbers_in
from pyfable.classic.series import Ts
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, listing
from pyfable.models.arima.task import Regressors


def _columns_of(xreg: Any, argument: str) -> tuple[list[str] | None, np.ndarray]:
    """Column names, if it has any, and a matrix."""
    names = list(xreg.names) if isinstance(xreg, Ts) and xreg.names else None
    if isinstance(xreg, Mapping) or hasattr(xreg, "columns"):
        keys = list(xreg if isinstance(xreg, Mapping) else xreg.columns)
        columns = [_predictors(xreg[key], f"The column {key!r} of `{argument}`") for key in keys]
        if {column.shape for column in columns} != {(columns[0].size,) if columns else None}:
            raise bad_call(f"`{argument}` needs one or more columns of equal length.")
        return list(map(str, keys)), np.column_stack(columns)
    matrix = _predictors(xreg, f"`{argument}`")
    if matrix.ndim > 2:
        raise bad_call(f"`{argument}` must be a vector or a matrix, not of shape {matrix.shape}.")
    return names, matrix.reshape(-1, 1) if matrix.ndim < 2 else matrix


def _predictors(values: Any, what: str) -> Floats:
    return numbers_in(values, what, "turn categories into columns of 0 and 1.")


def training_regressors(xreg: Any, rows: int, stem: str = "xreg") -> Regressors:
    """Unnamed columns are called after `stem`."""
    offsets = np.array([0, rows])
    if xreg is None:
        return Regressors.none(offsets)
    names, matrix = _columns_of(xreg, "xreg")
    if len(matrix) != rows:
        raise bad_call(f"`xreg` has {len(matrix):,} rows, but the series has {rows:,}.")
    width = matrix.shape[1]
    names = names or [f"{stem}{at + 1 if width > 1 else ''}" for at in range(width)]
    return Regressors(matrix, offsets, tuple(names))


def later_regressors(
    xreg: Any, names: tuple[str, ...], argument: str = "xreg", complete: bool = True
) -> np.ndarray:
    """Other values of a model's regressors, matched by name if they have the model's names."""
    if xreg is None:
        raise bad_call(
            f"The model needs values of its regressors: {listing(names)}.",
            f"give them in `{argument}`, with a row for each period.",
        )
    given, matrix = _columns_of(xreg, argument)
    if given is not None and not set(given).isdisjoint(names):
        if lacking := [name for name in names if name not in given]:
            raise bad_call(f"`{argument}` lacks the model's regressors {listing(lacking)}.")
        matrix = matrix[:, [given.index(name) for name in names]]
    if matrix.shape[1] != len(names):
        raise bad_call(
            f"`{argument}` has {matrix.shape[1]} columns, but the model's regressors are "
            f"{listing(names)}."
        )
    rows, columns = np.nonzero(~np.isfinite(matrix))
    if complete and rows.size:
        raise bad_call(
            f"The regressor {names[columns[0]]!r} is missing or infinite at step {rows[0] + 1} of "
            f"`{argument}`."
        )
    return matrix


def with_drift(x: Regressors, first: float) -> Regressors:
    """Put a time trend before the other columns."""
    trend = first + np.arange(len(x.values))
    return Regressors(np.column_stack([trend, x.values]), x.offsets, ("drift", *x.names))
