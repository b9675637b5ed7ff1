"""The times of a series: reading them, cutting by them and shifting them."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches, numbers_in
from pyfable.classic.calls import name_of
from pyfable.classic.series import (
    MOST_VALUES,
    Series,
    Time,
    Ts,
    as_time,
    as_ts,
    frequency_of,
    has_times,
    offsets_on_shared_grid,
    overlap,
)
from pyfable.core.errors import bad_call, finite_number, warn, whole_number


def frequency(x: Series) -> float:
    """Observations per unit of time. R equivalent: ``stats::frequency``."""
    return as_ts(x, multiple=True).frequency


def start(x: Series) -> tuple[int, int] | float:
    """The cycle and season of the first observation. R equivalent: ``stats::start``."""
    return as_ts(x, multiple=True).start


def end(x: Series) -> tuple[int, int] | float:
    """The cycle and season of the last observation. R equivalent: ``stats::end``.

    >>> end(Ts([5, 6, 7], 2016.5, frequency=4))
    (2017, 1)
    """
    return as_ts(x, multiple=True).end


def tsp(x: Series) -> tuple[float, float, float]:
    """The first time, the last time and the frequency. R equivalent: ``stats::tsp``."""
    x = as_ts(x, multiple=True)
    return x.first, x.last, x.frequency


def time(x: Series, offset: float = 0) -> Ts:
    """Each observation's time, plus `offset` steps. R equivalent: ``stats::time``."""
    x = as_ts(x, multiple=True)
    return x.like(x.times + finite_number("offset", offset) / x.frequency)


def cycle(x: Series) -> Ts:
    """Each observation's season, counted from 1. R equivalent: ``stats::cycle``."""
    x = as_ts(x, multiple=True)
    return x.like((np.arange(len(x)) + round(x.first % 1 * x.frequency)) % x.frequency + 1)


@checks_switches
def window(
    x: Series,
    start: Time | None = None,
    end: Time | None = None,
    frequency: float | None = None,
    deltat: float | None = None,
    extend: bool = False,
) -> Ts:
    """The part of a series from `start` to `end`, both included.

    Parameters
    ----------
    start, end
        Times, as numbers or as pairs such as ``(2016, 1)``.
    frequency, deltat
        Keep every k-th observation, so as to leave this frequency.
    extend
        Pad with NaN where the window reaches beyond the series, rather than warn and stop short.

    Notes
    -----
    R equivalent: ``stats::window``.

    Examples
    --------
    >>> window(Ts(range(8), 2016, frequency=4), start=(2016, 4), end=2017.25).values
    array([3., 4., 5.])
    """
    x = as_ts(x, multiple=True)
    final = len(x) - 1
    low = 0 if start is None else x.position_at(as_time("start", start, x.frequency))
    high = final if end is None else x.position_at(as_time("end", end, x.frequency))
    reach = f"the series runs from {x.start} to {x.end}"
    begin, stop = math.ceil(low), math.floor(high) + 1
    if not extend:
        begin, stop = max(begin, 0), min(stop, len(x))
    if not 0 < stop - begin <= MOST_VALUES:
        size = "no observation" if stop <= begin else "too many observations"
        raise bad_call(f"The window from {start} to {end} holds {size}: {reach}.")
    for name, beyond in (("start", low < 0), ("end", high > final)):
        if beyond and not extend:
            warn(f"`{name}` value not changed: {reach}.")

    wanted = frequency_of(frequency, deltat) or x.frequency
    stride = round(x.frequency / wanted)
    if stride < 1 or not math.isclose(x.frequency / wanted, stride, rel_tol=1e-5):
        raise bad_call(f"A frequency of {x.frequency} cannot be thinned to {wanted:g}.")
    kept = _padded(x, begin, stop)[::stride]
    if stride == 1:
        return x.like(kept, x.names, begin)
    return Ts(kept, x.time_at(begin), x.frequency / stride, x.names)


def _padded(x: Ts, begin: int, stop: int) -> np.ndarray:
    positions = np.arange(begin, stop)
    values = x.values.take(positions, axis=0, mode="clip")
    values[(positions < 0) | (positions >= len(x))] = np.nan
    return values


def lag(x: Series, k: int = 1) -> Ts:
    """The same values, `k` steps earlier. R equivalent: ``stats::lag``."""
    x = as_ts(x, multiple=True)
    return x.like(x.values, x.names, -whole_number("k", k, -MOST_VALUES, MOST_VALUES))


def diff(x: Series, lag: int = 1, differences: int = 1) -> Ts:
    """Differences at a lag, taken `differences` times. R equivalent: ``base::diff``.

    >>> diff([1, 4, 9, 16], differences=2).values
    array([2., 2.])
    """
    x = as_ts(x, multiple=True)
    lag, differences = whole_number("lag", lag), whole_number("differences", differences)
    if lag * differences >= len(x):
        raise bad_call(f"Differencing would use up {lag * differences} values, of {len(x)}.")
    values = x.values
    for _ in range(differences):
        values = values[lag:] - values[:-lag]
    return x.like(values, x.names, lag * differences)


def diffinv(x: Series, lag: int = 1, differences: int = 1, xi: ArrayLike | None = None) -> Ts:
    """Undo `diff`, given the first ``lag * differences`` values as `xi`; by default, zeros.

    The result ends when `x` does. R equivalent: ``stats::diffinv``.

    >>> diffinv([2, 2], differences=2, xi=[1, 4]).values
    array([ 1.,  4.,  9., 16.])
    """
    x = as_ts(x, multiple=True)
    lag, differences = whole_number("lag", lag), whole_number("differences", differences)
    count = whole_number("lag * differences", lag * differences, most=MOST_VALUES)
    shape = (count, *x.shape[1:])
    known = np.zeros(shape) if xi is None else np.atleast_1d(numbers_in(xi, "`xi`"))
    if known.shape != shape:
        raise bad_call(f"`xi` must hold the first values, in shape {shape}, not {known.shape}.")
    starts = []
    for _ in range(differences):
        starts.append(known[:lag].copy())
        known = known[lag:] - known[:-lag]
    values = x.values
    for first in reversed(starts):
        values = np.concatenate([first, values])
        for phase in range(lag):
            values[phase::lag] = values[phase::lag].cumsum(axis=0)
    return x.like(values, x.names, -count)


def head(x: Series, n: int = 6) -> Ts:
    """The first `n` observations, or all but the last ``-n``. R equivalent: ``utils::head``."""
    return as_ts(x, multiple=True)[: whole_number("n", n, -MOST_VALUES, MOST_VALUES)]


def tail(x: Series, n: int = 6) -> Ts:
    """The last `n` observations, or all but the first ``-n``. R equivalent: ``utils::tail``."""
    x = as_ts(x, multiple=True)
    return x[-whole_number("n", n, -MOST_VALUES, MOST_VALUES) or len(x) :]


def na_omit(x: Series) -> Ts:
    """Drop the times at either end at which a value is missing. R equivalent: ``stats::na.omit``.

    A series has no holes, so missing values within it are refused. Plain values lose those too.

    >>> na_omit(Ts([np.nan, 4, 5, np.nan])).start
    (2, 1)
    """
    series = as_ts(x, multiple=True)
    rows = np.flatnonzero(~np.isnan(series.values.reshape(len(series), -1)).any(axis=1))
    if not rows.size:
        raise bad_call("Every time has a missing value.")
    if not has_times(x, series):
        return series.like(series.values[rows], series.names)
    if (holes := rows[:-1][np.diff(rows) > 1] + 1).size:
        raise bad_call(
            f"The series has a missing value within it, at position {holes[0]}.",
            "fill those in with `na_interp()`.",
        )
    return series[rows[0] : rows[-1] + 1]


def ts_union(*unnamed: Series, **named: Series) -> Ts:
    """Series as named columns, over all their times. R equivalent: ``ts.union`` or ``cbind``.

    A series without a keyword is named after its variable, or else its position.

    >>> ts_union(a=Ts([1, 2], 2000, 4), b=Ts([3, 4], 2000.25, 4))
             a  b
    2000 Q1  1 NA
    2000 Q2  2  3
    2000 Q3 NA  4
    """
    series: dict[str, Series] = {}
    for position, one in enumerate(unnamed, 1):
        name = str(name_of(one, ""))
        series[name if name not in ("", *series, *named) else f"Series {position}"] = one
    series |= named
    if not series:
        raise bad_call("There are no series to bind.", "name them, as in `ts_union(a=x, b=y)`.")
    columns = [as_ts(one) for one in series.values()]
    spans = list(zip(offsets_on_shared_grid(columns), columns, strict=True))
    begin = min(at for at, _ in spans)
    stop = max(at + len(one) for at, one in spans)
    values = np.column_stack([_padded(one, begin - at, stop - at) for at, one in spans])
    return columns[0].like(values, list(series), begin)


cbind = ts_union


def ts_intersect(*unnamed: Series, **named: Series) -> Ts:
    """Series as named columns, over the times that all cover. R equivalent: ``ts.intersect``."""
    return overlap(ts_union(*unnamed, **named), *map(as_ts, (*unnamed, *named.values())))[0]
