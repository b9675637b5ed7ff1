"""Between `Ts` and lists, arrays, polars, pandas and the tidy face."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

import pyfable as pf
from pyfable.classic.containers import Named
from pyfable.classic.series import MOST_VALUES, Ts, as_ts
from pyfable.core.errors import bad_call, warn
from pyfable.core.time.interval import DAYS_IN, MONTHS_IN, NANOSECONDS_IN, Interval

INDEX = "index"
# Without dates, the index counts the unit whose usual seasonal period is the frequency.
_STEP_OF: dict[float, tuple[int, str]] = {
    5: (1, "business day"),
    7: (1, "day"),
    24: (1, "hour"),
    48: (30, "minute"),
    52: (1, "week"),
    96: (15, "minute"),
}


def read_series(data: Any, frequency: float | None, dated: bool) -> Ts:
    """Data as a series that starts at time 1, unless they carry dates and `dated` heeds them."""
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
            if dated:
                return _from_dated_frame(data, dates[0], frequency)
            data = data.sort(dates[0], maintain_order=True).drop(dates[0])
        names = data.columns
        data = np.array([_numbers(column) for column in data]).T
    values = _numbers(data)
    if values.ndim == 2 and values.shape[1] == 1:
        values, names = values[:, 0], None
    return Ts(values, 1, frequency or 1, names)


def _numbers(data: Any) -> Any:
    where = f"Column {data.name!r}" if isinstance(data, pl.Series) and data.name else "The data"
    try:
        if isinstance(data, np.ma.MaskedArray):
            data = np.where(np.ma.getmaskarray(data), np.nan, data.data)
        values = np.atleast_1d(np.asarray("nothing" if data is None else data))
        if values.dtype.kind not in "biufO" or (
            values.dtype.kind == "O" and any(isinstance(item, str) for item in values.flat)
        ):
            raise TypeError(f"found {type(data).__name__} of {values.dtype}")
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
        times = pl.Series(name, column.to_numpy("M8[us]"))  # in UTC, if they have a zone
        zone = getattr(column.dtype, "tz", None)
        if zone is None:
            return times
        if hasattr(zone, "key") or hasattr(zone, "zone"):
            return times.dt.replace_time_zone("UTC").dt.convert_time_zone(str(zone))
        return times + zone.utcoffset(None)
    if column.dtype.kind in "biuf":
        return pl.Series(name, column.to_numpy(np.float64, na_value=np.nan))
    return pl.Series(name, column.tolist(), strict=False)


def _from_dated_frame(frame: pl.DataFrame, index: str, frequency: float | None) -> Ts:
    data = pf.tsibble(frame, index)
    weekdays = frame[index].dt.weekday()
    if str(data.interval) == "1D" and weekdays.le(5).all() and len(frame) > 5:
        data = pf.tsibble(frame, index, interval="business day")
    return _from_tsibble(data, frequency)


def _from_tsibble(data: "pf.Tsibble", frequency: float | None) -> Ts:
    """A column for each numeric variable, or for each key."""
    frame, interval = data.to_polars(), data.interval
    if not interval.regular:
        raise bad_call(
            "A ts has regular periods, but the tsibble is irregular.",
            'to count rows instead, pass the values of one series, as in `ts(data["y"])`.',
        )
    variables = [name for name in data.measured_vars if frame[name].dtype.is_numeric()]
    if not len(frame) or not variables:
        raise bad_call("A time series needs at least one row and one numeric column.")
    ordinals = interval.ordinals(frame[data.index])
    rows, misaligned = np.divmod(ordinals - ordinals.min(), interval.stride)
    if misaligned.any():
        raise bad_call("The series are observed at different times.", "`.filter()` one of them.")

    names = variables
    if data.n_keys > 1:
        variables = [data.only_measured("A series per key")]
        names = ["/".join(map(str, keys)) for keys in data.key_data().iter_rows()]
    shape = int(rows.max()) + 1, len(names)
    if shape[0] * shape[1] > MOST_VALUES:
        raise bad_call(
            f"At an interval of {interval}, the data span {shape[0]:,} times.",
            "summarise them to a longer interval, or pass the values without their dates.",
        )
    values = np.full(shape, np.nan)
    series = data.series_at()
    for at, name in enumerate(variables):
        values[rows, series + at] = data.panel(name).values
    if data.n_keys == 1 and shape[0] > len(frame):
        warn(f"{shape[0] - len(frame):,} times have no row in the data; their values are NaN.")

    first, natural = _calendar_position(interval, int(ordinals.min()))
    if frequency not in (None, natural):
        first = 1
    if len(names) == 1:
        return Ts(values[:, 0], first, frequency or natural)
    return Ts(values, first, frequency or natural, names)


def _calendar_position(interval: Interval, ordinal: int) -> tuple[float, float]:
    """The time and the frequency of a series that starts at an ordinal."""
    period = interval.period
    if interval.dtype.is_integer():
        frequency = period if period > 1 else 1 / interval.step
        return ordinal / interval.step / frequency, frequency
    if interval.unit in MONTHS_IN:
        return 1970 + ordinal // interval.stride * interval.stride / 12, 12 / interval.stride
    time = interval.times(np.array([ordinal]))
    if interval.unit == "week":
        return time.dt.iso_year()[0] + (time.dt.week()[0] - 1) // interval.step / period, period
    if interval.unit in DAYS_IN:
        return 1 + (time.dt.weekday()[0] - 1) % period / period, period
    nanoseconds = time.dt.time().to_physical()[0]
    season = nanoseconds // (interval.step * NANOSECONDS_IN[interval.unit])
    return 1 + season % period / period, period


def frame_of(series: Ts) -> pl.DataFrame:
    columns = zip(series.names or ["value"], series.values.reshape(len(series), -1).T, strict=True)
    index = _calendar_index(series)
    return pl.DataFrame(
        {INDEX: series.times if index is None else index, **dict(columns)}, nan_to_null=True
    )


def _calendar_index(series: Ts) -> pl.Series | None:
    if not isinstance(series.start, tuple) or 12 % series.frequency:
        return None
    steps = _steps(series)
    if series.frequency == 1:
        return steps
    months = Interval("month", 1, pl.Date())
    return months.times(steps.to_numpy() * (12 // series.period) - 1970 * 12)


def _steps(series: Ts) -> pl.Series:
    return pl.Series(INDEX, round(series.first * series.frequency) + np.arange(len(series)))


def tsibble_of(series: Ts) -> "pf.Tsibble":
    frame, interval = frame_of(series), None
    if frame[INDEX].dtype.is_float():
        step, unit = _STEP_OF.get(series.frequency, (1, None))
        frame = frame.with_columns(_steps(series) * step)
        interval = unit and f"{step} {unit}"
        if interval is None and series.frequency > 1:
            warn(
                f"No calendar has a frequency of {series.frequency}, so the index counts steps. "
                f"Give seasonal models `period={series.frequency}`."
            )
    elif series.frequency > 1:
        interval = f"{12 // series.period} months"
    if series.names is None:
        return pf.tsibble(frame, INDEX, interval=interval)
    return pf.tsibble(
        frame.unpivot(index=INDEX, variable_name="key"), INDEX, "key", interval=interval
    )


def to_ts(data: "pf.Tsibble") -> Any:
    """The same data for the classic face. R equivalent: ``as.ts``."""
    return as_ts(data, multiple=True)
