"""Finding and filling the periods that a series lacks.

With ``full=True``, every series is held to the span of the whole table; with "start" or "end",
only to that end of it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints, offsets_from, places_within
from pyfable.core.errors import bad_call, one_of, require_columns
from pyfable.core.keys import describe_series
from pyfable.core.wording import advice, argument
from pyfable.tidy.keys import keyed
from pyfable.tidy.tsibble.frame_verbs import Grouped
from pyfable.tidy.tsibble.odd_times import refuse_odd_times
from pyfable.tidy.tsibble.time_verbs import refuse_too_many_rows
from pyfable.tidy.tsibble.tsibble import Tsibble

Full = bool | Literal["start", "end"]
Kind = TypeVar("Kind", bound="Tsibble")


@dataclass(frozen=True)
class _Runs:
    """Runs of missing periods, in series and time order."""

    series: Ints
    start: Ints
    count: Ints


def _spans(data: Tsibble, full: Full) -> tuple[Ints, Ints]:
    """The first ordinal and the number of periods that each series should have."""
    first, last = data.ends()
    stride = data.interval.stride
    one_of("full", full, (False, True, "start", "end"))
    if not data.interval.regular:
        return first, data.lengths
    if full in (True, "start") and data.n_keys:
        first = first.min() + (first - first.min()) % stride
    if full in (True, "end") and data.n_keys:
        last = np.full_like(last, last.max())
    return first, (last - first) // stride + 1


def _count_gappy(data: Tsibble, full: Full) -> int:
    return int(np.count_nonzero(_spans(data, full)[1] != data.lengths))


def _runs(data: Tsibble, full: Full) -> _Runs:
    first, periods = _spans(data, full)
    if not data.interval.regular:
        return _Runs(*np.empty((3, 0), np.int64))
    stride = data.interval.stride
    # Fence each series with the periods just outside it, so that its ends are ordinary gaps.
    fences = np.column_stack([first - stride, first + periods * stride]).ravel()
    places = np.column_stack([data.offsets[:-1], data.offsets[1:]]).ravel()
    ordinals = np.insert(data.interval.ordinals(data[data.index]), places, fences)
    missing = np.diff(ordinals) // stride - 1
    starts = data.offsets + 2 * np.arange(data.n_keys + 1)
    missing[starts[1:-1] - 1] = 0
    at = np.flatnonzero(missing > 0)
    return _Runs(np.searchsorted(starts, at, side="right") - 1, ordinals[at] + stride, missing[at])


def has_gaps(data: Tsibble, *, full: Full = False) -> pl.DataFrame:
    """The keys, and whether each series lacks any period, in ``.gaps``."""
    gappy = _spans(data, full)[1] != data.lengths
    return keyed(data.key_data(), np.arange(data.n_keys), pl.Series(".gaps", gappy))


def count_gaps(data: Tsibble, *, full: Full = False) -> pl.DataFrame:
    """Each run of missing periods: the keys, ``.from``, ``.to`` and ``.n``.

    >>> pf.tsibble({"t": [1, 2, 3, 6, 7]}, index="t").count_gaps().rows()
    [(4, 5, 2)]
    """
    runs, interval = _runs(data, full), data.interval
    return keyed(
        data.key_data(),
        runs.series,
        interval.times(runs.start, ".from"),
        interval.times(runs.start + (runs.count - 1) * interval.stride, ".to"),
        pl.Series(".n", runs.count),
    )


def _missing_rows(data: Tsibble, full: Full) -> tuple[pl.DataFrame, Ints, Ints]:
    runs = _runs(data, full)
    refuse_too_many_rows(
        runs.count.sum(dtype=float),
        len(data.columns),
        f"Filling the gaps at an interval of {data.interval}",
        "the times may be irregular; round them with `.index_by()`.",
    )
    series = np.repeat(runs.series, runs.count)
    within_run = places_within(runs.count)
    ordinals = np.repeat(runs.start, runs.count) + within_run * data.interval.stride
    times = data.interval.times(ordinals, data.index)
    return keyed(data.key_data(), series, times), series, ordinals


def scan_gaps(data: Tsibble, *, full: Full = False) -> Tsibble:
    """The keys and time of every missing row."""

    return Tsibble(_missing_rows(data, full)[0], data.index, data.key, data.interval)


def fill_gaps(data: Kind, /, *, full: Full = False, force: bool = False, **values: Any) -> Kind:
    """Insert the missing rows. Their columns are null, or the `values` given by name.

    A value may be an expression, which is computed for each series. Nulls that were already in
    the data stay null. With `full`, each series runs over the whole table's span, or only from its
    "start" or to its "end". A time so odd that most rows would be invented for its sake is refused,
    unless you `force` it.

    >>> data = pf.tsibble({"t": [1, 2, 4], "y": [5, None, 7]}, index="t")
    >>> data.fill_gaps(y=0)["y"].to_list()
    [5, None, 0, 7]
    """
    # A fill value is never a truth value or an end, so columns may have these two names as well.
    if "full" in data.measured_vars and not (isinstance(full, bool | str)):
        values, full = values | {"full": full}, False
    if "force" in data.measured_vars and not isinstance(force, bool):
        values, force = values | {"force": force}, False
    require_columns(values, data.measured_vars, "measured columns")
    if not force and _count_gappy(data, full):
        refuse_odd_times(data)
    added, added_series, added_ordinals = _missing_rows(data, full)
    first, periods = _spans(data, full)
    offsets = offsets_from(periods)
    is_added = np.zeros(offsets[-1], bool)
    steps = (added_ordinals - first[added_series]) // data.interval.stride
    is_added[offsets[added_series] + steps] = True
    source = np.where(is_added, len(data) + np.cumsum(is_added), np.cumsum(~is_added)) - 1
    frame = pl.concat([data.to_polars(), added], how="diagonal")[source]

    def filled(name: str, value: Any) -> pl.Expr:
        if not isinstance(value, pl.Expr):
            if isinstance(value, str) and frame[name].dtype.is_numeric():
                raise bad_call(
                    f"The column {name!r} holds numbers; it cannot be filled with {value!r}."
                )
            value = pl.lit(value)
        elif data.key:
            value = value.over(data.key)
        return pl.when(pl.Series(is_added)).then(value).otherwise(pl.col(name)).alias(name)

    return data.with_frame(frame.with_columns(filled(*item) for item in values.items()), offsets)


def fill(data: Tsibble, *columns: Any, direction: str = "down") -> Tsibble:
    """Replace each null in these columns, by default in all, with its series' previous value.

    `direction` "up" takes the next value instead; "downup" and "updown" do one and then the other.
    R equivalent: ``tidyr::fill``, after ``group_by_key``.

    >>> pf.tsibble({"t": [1, 2, 3], "y": [5, None, 7]}, index="t").fill("y")["y"].to_list()
    [5, 5, 7]
    """
    return Grouped(data).fill(*columns, direction=direction)


def require_no_gaps(data: Tsibble, needed_by: str) -> None:
    """Raise, naming the first gap, unless every series has consecutive periods."""
    gappy = _count_gappy(data, full=False)
    if not gappy:
        return
    refuse_odd_times(data)
    runs, interval = _runs(data, full=False), data.interval
    missing = f"missing {interval.label(runs.start[0])}"
    if runs.count[0] > 1:
        missing += f" to {interval.label(runs.start[0] + (runs.count[0] - 1) * interval.stride)}"
    hint = advice(
        python="list them with `.scan_gaps()`. Insert them with `.fill_gaps()` if their values are "
        "unknown, or as in `.fill_gaps(units=0)` if no row means that nothing was sold.",
        command="pass `--gaps zero` if no row means that nothing was sold, or `--gaps missing` if "
        "the value is unknown.",
    )
    taker = advice(python=" to `tsibble()`", command="")
    if interval.unit == "day" and (data[data.index].dt.weekday() <= 5).all():
        # Filling first would put zeros or nulls in every weekend.
        first = f"pass {argument('interval', 'business day')}{taker}"
        hint = f"no row falls on a weekend, so {first}. For any gaps that remain, {hint}"
    elif runs.count.sum() > 5 * len(data):
        hint += f" If the interval is not {interval}, pass {argument('interval')}{taker}."
    where = f"the series has gaps (first: {missing})"
    if data.key:
        named = describe_series(data.key_data(), runs.series[0])
        where = f"{gappy:,} of {data.n_keys:,} series have gaps (first: {named}, {missing})"
    raise bad_call(f"{needed_by} needs consecutive periods, but {where}.", hint)


def require_same_interval(data: Tsibble, other: Tsibble, table: str) -> None:
    """A quarter's total is not its first month's value, though both have that month's date."""
    ours, theirs = data.interval, other.interval
    if not (ours.dtype.is_temporal() and theirs.dtype.is_temporal()):
        return
    # One row shows no spacing, and a sparse series may skip periods; a named period is sure.
    is_coarser = theirs.period_of("1 year") < ours.period_of("1 year")
    if is_coarser and (theirs.is_named or len(other) > 3 * other.n_keys):
        raise bad_call(f"The model's interval is {ours}, but that of {table} is {theirs}.")
