"""R's ``ts``: values at equally spaced times."""

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np
import polars as pl
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike

from pyfable.classic import series_text
from pyfable.classic.containers import Named, position_of
from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.panel import Panel

if TYPE_CHECKING:
    from pyfable.tidy.tsibble.tsibble import Tsibble

# A time is a number, or a cycle and a season within it, as in (2016, 1).
Time: TypeAlias = float | Sequence[float]
Series: TypeAlias = "Ts | ArrayLike | pl.Series | pl.DataFrame | Tsibble"

# Times closer than this share of a step are the same time (R's ts.eps).
TIME_TOLERANCE = 1e-5
MOST_VALUES = 100_000_000
LARGEST_VALUE = 1e300
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
QUARTERS = ("Qtr1", "Qtr2", "Qtr3", "Qtr4")


class Ts(NDArrayOperatorsMixin):
    """A time series, or several as named columns. Make one with `ts`.

    Arithmetic and numpy's functions keep the times; two series meet on the times that they
    share. A slice is a series, a position is a number, and any other selection is an array.
    Positions count from zero. NaN is R's NA.

    Attributes
    ----------
    values
        The observations, with a column per series if there are several.
    first
        The time of the first observation, as a number.
    frequency
        Observations per unit of time.
    names
        The columns' names, or None for a single series.
    """

    def __init__(
        self,
        values: ArrayLike,
        first: float = 1,
        frequency: float = 1,
        names: Sequence[str] | None = None,
    ) -> None:
        self.values: Floats = np.array(values, np.float64, order="C")
        self.first = float(first)
        self.frequency: float = int(frequency) if frequency == int(frequency) else float(frequency)
        if names is None and self.values.ndim == 2:
            names = [f"Series {column + 1}" for column in range(self.values.shape[1])]
        self.names = None if names is None else list(names)

    @property
    def last(self) -> float:
        """The time of the last observation, as a number."""
        return self.time_at(len(self) - 1)

    @property
    def start(self) -> tuple[int, int] | float:
        """The first cycle and season, or the first time if the frequency is not whole."""
        return self._cycle_and_season(self.first)

    @property
    def end(self) -> tuple[int, int] | float:
        """The last cycle and season, or the last time if the frequency is not whole."""
        return self._cycle_and_season(self.last)

    @property
    def times(self) -> Floats:
        """Each observation's time, as a number."""
        return self.first + np.arange(len(self)) / self.frequency

    @property
    def period(self) -> int:
        """The frequency as a seasonal period: rounded, and at least 1."""
        return max(round(self.frequency), 1)

    @property
    def seasons(self) -> Ints:
        """Each observation's place in its cycle, counted from zero."""
        return (np.arange(len(self)) + round(self.first % 1 * self.frequency)) % self.period

    @property
    def season_names(self) -> Sequence[str]:
        """The months, the quarters, or else the seasons' numbers."""
        names = {12: MONTHS, 4: QUARTERS}
        return names.get(self.period) or [str(season + 1) for season in range(self.period)]

    @property
    def has_whole_seasons(self) -> bool:
        """Whether the frequency is a whole number above 1."""
        return self.frequency == self.period > 1

    @property
    def n_observed(self) -> int:
        """How many values are not missing."""
        return int(np.count_nonzero(~np.isnan(self.values)))

    @property
    def first_observed(self) -> int:
        """The position of the first value that is not missing."""
        return int(np.isnan(self.values).argmin())

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def time_at(self, position: int) -> float:
        """The time at a position, which may lie outside the series."""
        return self.first + position / self.frequency

    def position_at(self, time: float) -> float:
        """Steps from the first observation to a time; whole if the time is on the series' grid."""
        steps = (time - self.first) * self.frequency
        return round(steps) if abs(steps - round(steps)) < TIME_TOLERANCE else steps

    def like(self, values: ArrayLike, names: Sequence[str] | None = None, shift: int = 0) -> "Ts":
        """Other values at this frequency, starting `shift` steps after this series starts."""
        return Ts(values, self.time_at(shift), self.frequency, names)

    @property
    def frequency_hint(self) -> str:
        """What to do when a method finds too little of a season in this series."""
        if self.period == 1:
            return "set the observations per cycle, as `ts(y, frequency=12)` does for months."
        if not self.has_whole_seasons and len(self) >= 2 * self.frequency:
            return f"round the frequency, with `ts(y, frequency={self.period})`."
        return "give it more data, or use a method without seasons."

    def after(self, values: ArrayLike, names: Sequence[str] | None = None) -> "Ts":
        """Other values that carry on where this series ends."""
        return self.like(values, names, len(self))

    def panel(self) -> Panel:
        """The series as a panel of one, for the batch engines."""
        return Panel(self.values, np.array([0, len(self)]))

    def to_polars(self) -> pl.DataFrame:
        """A column of times, then the values. Monthly and quarterly times become dates."""
        from pyfable.classic.converters import frame_of

        return frame_of(self)

    def to_tsibble(self) -> "Tsibble":
        """The same data on the tidy face. R equivalent: ``tsibble::as_tsibble(x)``."""
        from pyfable.classic.converters import tsibble_of

        return tsibble_of(self)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values.tolist())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype, copy=copy)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        column = pl.Series(self.values, nan_to_null=True)
        return column.__arrow_c_stream__(requested_schema)

    def __getitem__(self, key: Any) -> Any:
        rows, *columns = key = self._array_key(key)
        picked = self.values[key]
        if np.ndim(picked) == 0:
            return float(picked)
        names = None if self.names is None else np.array(self.names)[tuple(columns)]
        if isinstance(rows, slice) and rows.step in (None, 1) and picked.size:
            kept = list(map(str, names)) if names is not None and names.ndim else None
            return self.like(picked, kept, rows.indices(len(self))[0])
        if names is not None and isinstance(rows, int | np.integer):
            return Named(zip(names.tolist(), picked, strict=True))
        return picked.copy()

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        self.values[self._array_key(key)] = values

    def _array_key(self, key: Any) -> tuple[Any, ...]:
        if isinstance(key, str):
            key = (slice(None), key)
        parts = key if isinstance(key, tuple) else (key,)
        return tuple(position_of(p, self.names or ()) if isinstance(p, str) else p for p in parts)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or ufunc.signature:
            return getattr(ufunc, method)(*map(np.asarray, inputs), **options)
        # `y += 1` gives a new series, as in R, so that models fitted to the old one are untouched.
        if any(isinstance(target, Ts) for target in options.get("out", ())):
            del options["out"]
        shared = overlap(*(item for item in inputs if isinstance(item, Ts)))
        remaining = iter(shared)
        names = next((one.names for one in shared if one.names), None)
        arrays = [next(remaining).values if isinstance(x, Ts) else np.asarray(x) for x in inputs]
        for array in arrays:
            if array.size > 1 and len(array) != len(shared[0]):
                raise bad_call(
                    f"A series of {len(shared[0])} values cannot be combined with {len(array)}.",
                    "give the other values their times with `ts()`, or cut one with `window()`.",
                )
        if names:
            arrays = [array[:, None] if array.ndim == 1 else array for array in arrays]
        result = ufunc(*arrays, **options)
        if isinstance(result, tuple) or result.dtype.kind != "f" or result.ndim > 1 + bool(names):
            return result
        return shared[0].like(result, names)

    def __xor__(self, other: object) -> NoReturn:
        raise TypeError("R's power operator ^ is ** in Python: write `errors ** 2`.")

    def __round__(self, digits: int = 0) -> "Ts":
        return self.round(digits)

    def round(self, decimals: int = 0, out: None = None) -> "Ts":
        """The same series with its values rounded."""
        return self.like(self.values.round(decimals), self.names)

    def copy(self) -> "Ts":
        """The same series, sharing no memory with this one."""
        return self[:]

    def __getattr__(self, name: str) -> Any:
        if name in _ARRAY_ATTRIBUTES:
            return getattr(self.values, name)
        raise AttributeError(f"'Ts' object has no attribute {name!r}")

    def _cycle_and_season(self, time: float) -> tuple[int, int] | float:
        steps = time * self.frequency
        if self.frequency != self.period or abs(steps - round(steps)) >= TIME_TOLERANCE:
            return time
        cycle, season = divmod(round(steps), self.period)
        return cycle, season + 1

    time_labels = series_text.time_labels
    __repr__ = series_text.format_series


_ARRAY_REDUCTIONS = ("all", "any", "argmax", "argmin", "max", "mean", "min", "sum")
_ARRAY_ATTRIBUTES = frozenset((*_ARRAY_REDUCTIONS, "dtype", "ndim", "size", "tolist"))


def offsets_on_shared_grid(series: Sequence[Ts]) -> list[int]:
    """Steps from the first series' start to each one's."""
    base = series[0]
    for other in series:
        if abs(other.frequency - base.frequency) > TIME_TOLERANCE:
            raise bad_call(
                f"The series have different frequencies, {base.frequency} and {other.frequency}."
            )
    offsets = [base.position_at(other.first) for other in series]
    if any(offset != int(offset) for offset in offsets):
        raise bad_call("The series are observed at different points of each period.")
    return [int(offset) for offset in offsets]


def overlap(*series: Ts) -> list[Ts]:
    """Each series cut to the times that all of them cover."""
    spans = list(zip(offsets_on_shared_grid(series), series, strict=True))
    begin = max(at for at, _ in spans)
    stop = min(at + len(one) for at, one in spans)
    if begin >= stop:
        covered = " and ".join(f"{one.start} to {one.end}" for one in series)
        raise bad_call(
            f"The series share no times: they run from {covered}.",
            "give `ts()` the right `start`, or compare by position with `.values`.",
        )
    return [one if len(one) == stop - begin else one[begin - at : stop - at] for at, one in spans]


def as_time(name: str, time: Time, frequency: float) -> float:
    """A time as a number, from a number or a (cycle, season) pair."""
    parts: list[Any] = list(time) if isinstance(time, tuple | list | np.ndarray) else [time]
    if len(parts) not in (1, 2) or not all(isinstance(p, Real) and math.isfinite(p) for p in parts):
        raise bad_call(f"`{name}` must be a number or a pair such as (2016, 1), not {time!r}.")
    return float(parts[0] + (parts[1] - 1) / frequency if len(parts) == 2 else parts[0])


def ts(
    data: "Series | Mapping[str, ArrayLike]",
    start: Time | None = None,
    end: Time | None = None,
    frequency: float | None = None,
    deltat: float | None = None,
    names: Sequence[str] | None = None,
) -> Ts:
    """Make a time series.

    Parameters
    ----------
    data
        A list, an array, or a polars or pandas series or frame. Several columns make a
        multiple series. Data that carry dates (a tsibble, a pandas series indexed by dates, a frame
        with a date column) supply `start` and `frequency` unless these are given.
    start, end
        The time of the first or last observation: a number, or a pair such as ``(2016, 1)``.
        Given both, the data are cut or repeated to fit, as in R.
    frequency, deltat
        Observations per unit of time, or its reciprocal.
    names
        Column names for a multiple series.

    Notes
    -----
    R equivalent: ``stats::ts``.

    Examples
    --------
    >>> ts([4, 5.5, 6, 7, 9], frequency=4, start=(2016, 3))
         Qtr1 Qtr2 Qtr3 Qtr4
    2016            4.0  5.5
    2017  6.0  7.0  9.0
    """
    from pyfable.classic.converters import read_series

    frequency = frequency_of(frequency, deltat)
    read = read_series(data, frequency, dated=frequency is None or (start is None and end is None))
    values, frequency = read.values, read.frequency
    if names is not None and (values.ndim != 2 or len(names) != values.shape[1]):
        raise bad_call("`names` needs one name for each column of a multiple series.")

    first = read.first if start is None else as_time("start", start, frequency)
    if end is not None:
        last = as_time("end", end, frequency)
        if start is None:
            first = last - (len(values) - 1) / frequency
        steps = Ts([], first, frequency).position_at(last)
        if steps < 0 or steps != int(steps):
            raise bad_call(f"`end` must be a whole number of steps after `start`, not {steps:g}.")
        length = whole_number("end - start", steps + 1, most=MOST_VALUES)
        values = values[np.arange(length) % len(values)]
    return Ts(values, first, frequency, names or read.names)


def frequency_of(frequency: float | None, deltat: float | None) -> float | None:
    """The frequency that either argument gives, if one does."""
    if frequency is not None and deltat is not None:
        raise bad_call("Give `frequency` or `deltat`, not both.")
    name, value = ("frequency", frequency) if deltat is None else ("deltat", deltat)
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not 1e-15 < value < 1e15:
        raise bad_call(f"`{name}` must be a positive number, not {value!r}.")
    exact = float(value if deltat is None else 1 / value)
    return round(exact) if exact > 1 and abs(exact - round(exact)) < TIME_TOLERANCE else exact


def as_ts(x: Series, *, multiple: bool = False) -> Ts:
    """Take anything that `ts` takes as a series, keeping the times of one that has them.

    The result never shares memory with `x`. Several columns are refused unless `multiple`.

    R equivalent: ``stats::as.ts``.

    >>> as_ts([3, 1, 2]).end
    (3, 1)
    """
    series = x.copy() if isinstance(x, Ts) else ts(x)
    if series.names is None or multiple:
        return series
    if len(series.names) > 1:
        raise bad_call(
            f"One series is needed, but the data have {len(series.names)} columns.",
            f"pick one, as in `data[{series.names[0]!r}]`.",
        )
    return series[:, 0]


def as_observed(x: Series, *, multiple: bool = False) -> Ts:
    """`as_ts` for a series that is to be modelled: it has an observation, and no infinite one."""
    series = as_ts(x, multiple=multiple)
    if np.isnan(series.values).all():
        raise bad_call("Every observation is missing.")
    if np.isinf(series.values).any():
        position = np.argwhere(np.isinf(series.values))[0, 0]
        raise bad_call(
            f"The series has an infinite value, at position {position}.",
            "make it NaN to treat it as missing.",
        )
    if np.nanmax(np.abs(series.values)) > LARGEST_VALUE:
        raise bad_call(f"The values are too large to sum (beyond {LARGEST_VALUE:g}); rescale them.")
    return series


def has_times(data: object, series: Ts) -> bool:
    """Whether the data that a series was read from came with times, as R's plain vectors do not."""
    return isinstance(data, Ts) or (series.first, series.frequency) != (1, 1)
