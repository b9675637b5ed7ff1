"""Between `Ts` and lists, arrays, polars, pandas and the tidy face."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.classic.containers import Named
from pyfable.classic.series import Ts
from pyfable.core.errors import bad_call

if TYPE_CHECKING:
    from pyfable.tidy.tsibble import Tsibble


def read_series(data: Any, frequency: float | None) -> Ts:
    """Data as a series that starts at time 1, unless they carry dates."""
    if hasattr(data, "to_polars") and hasattr(data, "interval"):
        return _from_tsibble(data, frequency)
    if type(data).__module__.partition(".")[0] == "pandas":
        data = _from_pandas(data)
    elif isinstance(data, Mapping) and not isinstance(data, Named):
        data = pl.DataFrame({name: _numbers(column) for name, column in data.items()})
    names = None
    if isinstance(data, pl.DataFrame):
        dates = [name for name, kind in data.schema.items() if kind in (pl.Date, pl.Datetime)]
        if len(dates) == 1:
            from pyfable.tidy.tsibble import tsibble

            return _from_tsibble(tsibble(data, index=dates[0]), frequency)
        names, data = data.columns, np.array([_numbers(column) for column in data]).T
    values = _numbers(data)
    if values.ndim == 2 and values.shape[1] == 1:
        values, names = values[:, 0], None
    return Ts(values, 1, frequency or 1, names)


def _numbers(data: Any) -> Any:
    where = f"Column {data.name!r}" if isinstance(data, pl.Series) and data.name else "The data"
    try:
        if isinstance(data, np.ma.MaskedArray):
            data = data.astype(np.float64).filled(np.nan)
        values = np.atleast_1d(np.asarray(data))
        if values.dtype.kind not in "biufO" or (
            values.dtype.kind == "O" and any(isinstance(item, str) for item in values.flat)
        ):
            raise TypeError(f"found {values.flat[0]!r}" if values.size else "found nothing")
        values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise bad_call(f"{where} must be numbers to make a time series ({error}).") from None
    if values.size == 0 or values.ndim > 2:
        raise bad_call(f"A time series needs a row per observation, not the shape {values.shape}.")
    return values


def _from_pandas(data: Any) -> Any:
    if not hasattr(data, "index"):
        return data
    table = data.to_frame("value" if data.name is None else data.name) if data.ndim == 1 else data
    index = table.index.to_timestamp() if hasattr(table.index, "to_timestamp") else table.index
    columns = {".index": index} if index.dtype.kind == "M" else {}
    columns |= {str(name): column for name, column in table.items()}
    return pl.DataFrame([_pandas_column(name, column) for name, column in columns.items()])


def _pandas_column(name: str, column: Any) -> pl.Series:
    if column.dtype.kind == "M":
        return pl.Series(name, getattr(column, "dt", column).tz_localize(None).to_numpy("M8[us]"))
    if column.dtype.kind in "biuf":
        return pl.Series(name, column.to_numpy(np.float64, na_value=np.nan))
    return pl.Series(name, column.tolist(), strict=False)


def _from_tsibble(data: "Tsibble", frequency: float | None) -> Ts:
    raise NotImplementedError


def frame_of(series: Ts) -> pl.DataFrame:
    raise NotImplementedError


def tsibble_of(series: Ts) -> "Tsibble":
    raise NotImplementedError
