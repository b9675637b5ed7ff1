"""Verbs that move along the index: windows of time, future rows and differences."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, TypeVar

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints, offsets_from, places_within
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.memory import require_memory
from pyfable.core.time.interval import Interval
from pyfable.core.time.text import Span, read_span
from pyfable.tidy.keys import keyed
from pyfable.tidy.tsibble.tsibble import Tsibble

Kind = TypeVar("Kind", bound="Tsibble")
Time = str | int | date

MAX_NEW_ROWS = 200_000_000
# A column that tsibble verbs lend to `difference`; see `positions`.
POSITION = ".pyfable_position"


def filter_index(
    data: Kind,
    periods: Time | Sequence[Time] | None = None,
    *,
    start: Time | None = None,
    end: Time | None = None,
) -> Kind:
    """Keep the rows from `start` to `end`, both included in full.

    A time is a date, a number, or text such as "2005", "2005 Q4", "2005 Dec", "2005 W52" or
    "2005-12-31". `periods` takes R's forms: one period, a range "1992 ~ 2006 Q4" with "." for
    an open end, or a list of those.

    >>> len(pf.datasets.air_passengers().filter_index(start="1959 Q4", end="1960"))
    15
    """
    keep = time_condition(data.index, data.interval, periods, start, end)
    return data.with_frame(data.to_polars().filter(keep))


def time_condition(
    index: str,
    interval: Interval,
    periods: Time | Sequence[Time] | None,
    start: Time | None,
    end: Time | None,
) -> pl.Expr:
    def between(first: Time | None, last: Time | None) -> pl.Expr:
        low = None if first is None else _bound(first, interval, "start")
        high = None if last is None else _bound(last, interval, "end")
        if low is not None and high is not None and low > high:
            raise bad_call(f"The start, {first}, is after the end, {last}.")
        time = pl.col(index)
        if interval.dtype.is_temporal():
            time = time.cast(pl.Datetime("us", interval.time_zone)).dt.replace_time_zone(None)
        above = pl.lit(True) if low is None else time >= low
        below = high is None or time <= high
        return above & below

    def within(period: Time) -> pl.Expr:
        if not isinstance(period, str) or "~" not in period:
            return between(period, period)
        first, last = (side.strip(" \"'") for side in period.split("~", 1))
        return between(None if first in "." else first, None if last in "." else last)

    keep = between(start, end)
    if periods is None:
        return keep
    listed = [periods] if isinstance(periods, Time) else periods
    return keep & pl.any_horizontal(pl.lit(False), *map(within, listed))


def _bound(time: Any, interval: Interval, side: str) -> Any:
    """Where a time starts or ends, on the index's own clock."""
    if interval.dtype.is_integer():
        if isinstance(time, date) or not str(time).strip().lstrip("-").isdecimal():
            raise bad_call(f"The index holds whole numbers, so it cannot be cut at {time!r}.")
        return int(time)
    if isinstance(time, datetime):
        span = Span("instant", time)
    elif isinstance(time, date):
        span = Span("day", datetime(time.year, time.month, time.day))
        # yearmonth() and yearquarter() stand for a period by its first day.
        if interval.day_of_month > 1 and time.day == 1:
            span = Span("quarter" if interval.unit == "quarter" else "month", span.start)
    else:
        span = read_span(str(time))
    bound = span.start if side == "start" else span.end
    if bound.tzinfo is None:
        return bound
    if interval.time_zone is None:
        raise bad_call(f"{time!r} has a time zone, but the index has none.")
    return pl.Series([bound]).dt.convert_time_zone(interval.time_zone).dt.replace_time_zone(None)[0]


def steps_in(h: int | str, interval: Interval, name: str = "h") -> int:
    """A horizon, given as a number of steps or as a length of time such as "2 years"."""
    if isinstance(h, str):
        steps = round(interval.period_of(h))
        if steps < 1:
            raise bad_call(f"`{name}` is {h!r}, which is shorter than the interval, {interval}.")
        return steps
    return whole_number(name, h)


def refuse_too_many_rows(count: float, columns: int, doing: str, hint: str) -> None:
    """Before making a table. A text cell takes 16 bytes, and the work holds two copies."""
    if count > MAX_NEW_ROWS:
        raise bad_call(
            f"{doing} would make {count:,.0f} rows; the limit is {MAX_NEW_ROWS:,}.", hint
        )
    require_memory(count * (48 + 32 * columns), f"{doing} would make {count:,.0f} rows, and", hint)


def new_data(data: Tsibble, n: int | str = 1) -> Tsibble:
    """The keys and times of the `n` periods after each series, ready for future regressors.

    A negative `n` gives the periods before. R equivalent: ``tsibble::new_data``.

    >>> pf.new_data(pf.datasets.air_passengers(), 2)
    # A tsibble: 2 x 1 [1M]
         Month
         <mth>
      1961 Jan
      1961 Feb
    """

    require_regular(data, "`new_data`")
    backwards = isinstance(n, int) and n < 0
    count = steps_in(-n if isinstance(n, int) and backwards else n, data.interval, "n")
    refuse_too_many_rows(
        count * data.n_keys, len(data.key) + 1, "This horizon", "ask for fewer periods."
    )
    first, last = data.ends()
    origin = first - (count + 1) * data.interval.stride if backwards else last
    ordinals = origin[:, None] + np.arange(1, count + 1) * data.interval.stride
    series = np.repeat(np.arange(data.n_keys), count)
    frame = keyed(data.key_data(), series, data.interval.times(ordinals.ravel(), data.index))
    offsets = offsets_from(np.full(data.n_keys, count))
    return Tsibble(frame, data.index, data.key, data.interval, offsets)


def positions(data: Tsibble) -> Ints:
    """Ascending numbers that count periods within a series, and leave a void between series."""
    lengths = data.lengths
    elapsed = data.interval.ordinals(data[data.index]) - np.repeat(data.ends()[0], lengths)
    steps = elapsed // data.interval.stride if data.interval.regular else places_within(lengths)
    void = 2**62 // max(data.n_keys, 1)
    return steps + np.repeat(np.arange(data.n_keys) * void, lengths)


def lagged(column: pl.Expr, lag: int) -> pl.Expr:
    """The value `lag` periods earlier in the same series, or null. In a plain frame, rows count."""
    # The pattern matches nothing outside a tsibble.
    position = pl.coalesce(pl.col(rf"^\{POSITION}$"), pl.int_range(pl.len(), dtype=pl.Int64))
    row = position.search_sorted(position - lag).clip(upper_bound=pl.len() - 1)
    return pl.when(position.gather(row) == position - lag).then(column.gather(row))


def difference(column: str | pl.Expr, lag: int = 1, differences: int = 1) -> pl.Expr:
    """Lagged differences, as an expression. R equivalent: ``tsibble::difference``.

    In a tsibble's verbs it never reaches into another series, and `lag` counts periods, so it is
    null after a gap. Where R's would cross either, the printout says so.

    >>> data = pf.tsibble({"t": [1, 2, 1, 2], "k": list("aabb"), "y": [1, 3, 10, 15]}, "t", "k")
    >>> data.with_columns(change=difference("y"))["change"].to_list()
    [None, 2, None, 5]
    """
    lag = whole_number("lag", lag)
    result = pl.col(column) if isinstance(column, str) else column
    result = result * pl.lit(1, pl.Int64)  # unsigned and narrow integers would wrap around
    for _ in range(whole_number("differences", differences, most=10)):
        result = result - lagged(result, lag)
    return result


def require_regular(data: Tsibble, needed_by: str) -> None:
    if not data.interval.regular:
        raise bad_call(
            f"{needed_by} needs regular periods, but the tsibble is irregular.",
            "number the rows, with `data = data.group_by_key().with_columns(day=pl.int_range(1, "
            'pl.len() + 1))`, and make that the index, with `pf.tsibble(data, "day")`.',
        )
