"""Which periods a forecast is asked for: a horizon, or the rows of new data."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, ranges
from pyfable.core.context import Context, Rows
from pyfable.core.errors import PyfableWarning, bad_call, listing, require_columns, warn
from pyfable.core.keys import describe_series
from pyfable.core.wording import argument_name
from pyfable.tidy.keys import find_series, key_rows
from pyfable.tidy.mable.responses import in_long_form_of
from pyfable.tidy.tsibble.calendar import as_index
from pyfable.tidy.tsibble.ingest import arrange, to_frame
from pyfable.tidy.tsibble.time_verbs import refuse_too_many_rows, steps_in
from pyfable.tidy.tsibble.tsibble import Tsibble

MAX_STEPS = 100_000


@dataclass(frozen=True, eq=False)
class Request:
    """Models forecast every series for `steps` periods; `cells` are those asked for."""

    steps: int
    cells: Ints  # flat positions in (series, steps), ascending
    future: Context
    wanted: Bools | None  # the cells as a mask, unless they are all of them

    @property
    def series(self) -> Ints:
        return self.cells // self.steps

    def pick(self, values: Floats) -> Floats:
        """Of a value for each series and step, those asked for."""
        return values.ravel() if self.wanted is None else values.ravel()[self.cells]

    @property
    def times(self) -> pl.Series:
        assert self.future.rows is not None
        times = self.future.rows.frame.to_series(0)
        return times if self.cells.size == times.len() else times.gather(self.cells)


def request(data: Tsibble, h: Any, new_data: Any, regressors: tuple[str, ...]) -> Request:
    if new_data is None and not isinstance(h, int | float | str | np.number | None):
        h, new_data = None, h  # R's first argument is the new data
    if h is not None and new_data is not None:
        raise bad_call(f"Give {argument_name('h')} or {argument_name('new_data')}, not both.")
    needed = [name for name in regressors if name != data.index and name not in data.key]
    if new_data is None:
        steps = 2 * data.interval.period if h is None else steps_in(h, data.interval)
        _check_size(data, steps)
        cells, given = np.arange(data.n_keys * steps), None
    else:
        steps, cells, given = _locate(data, new_data)

    ordinals = data.ends()[1][:, None] + np.arange(1, steps + 1) * data.interval.stride
    columns = [data.interval.times(ordinals.ravel(), data.index)]
    keys = data.key_data()
    columns += [
        keys[name].gather(np.arange(ordinals.size) // steps)
        for name in data.key
        if name in regressors
    ]
    if needed:
        # Columns that were not given are null; a model that cannot do without them says so.
        given = pl.DataFrame() if given is None else given
        source = np.full(ordinals.size, np.nan)
        source[cells] = np.arange(cells.size)
        rows = pl.Series(source, nan_to_null=True).cast(pl.Int64)
        columns += [
            given[name].gather(rows) if name in given.columns else data[name].clear(ordinals.size)
            for name in needed
        ]
    offsets = np.arange(data.n_keys + 1) * steps
    rows_ahead = Rows(pl.DataFrame(columns), offsets)
    future = Context(data.interval.period, data.interval, data.index, rows_ahead, key_rows(keys))
    if cells.size == ordinals.size:
        return Request(steps, cells, future, None)
    wanted = np.zeros(ordinals.shape, bool)
    wanted.flat[cells] = True
    return Request(steps, cells, future, wanted)


def _check_size(data: Tsibble, steps: int) -> None:
    if steps > MAX_STEPS:
        raise bad_call(f"The horizon is {steps:,} periods; the limit is {MAX_STEPS:,}.")
    refuse_too_many_rows(
        steps * data.n_keys, len(data.key) + 2, "This horizon", "forecast fewer series at a time."
    )


def aligned(data: Tsibble, other: Any, table: str) -> Tsibble:
    """Another table as a tsibble on this one's calendar, with the keys that it shares."""
    frame = in_long_form_of(data, to_frame(other, (data.index,)))
    index = other.index if isinstance(other, Tsibble) else data.index
    require_columns([index], frame.columns, table)
    key = tuple(name for name in data.key if name in frame.columns)
    if (
        isinstance(other, Tsibble)
        and other.key == key
        and index == data.index
        and other.interval.dtype == data.interval.dtype
    ):
        offsets = other.offsets
    else:
        frame = frame.with_columns(data.interval.conform(as_index(frame[index])).alias(data.index))
        frame, offsets, _ = arrange(frame, data.index, key, data.interval)
    result = Tsibble(frame, data.index, key, data.interval, offsets)
    steps = np.diff(data.interval.ordinals(frame[data.index]))
    steps[offsets[1:-1] - 1] = data.interval.stride
    if (misfits := np.flatnonzero((steps == 0) | (steps % data.interval.stride != 0))).size:
        first, second = frame[data.index][int(misfits[0]) : int(misfits[0]) + 2]
        raise bad_call(
            f"The model's interval is {data.interval}, but {data.index!r} in the {table} goes "
            f"from {first} to {second}."
        )
    return result


def _locate(data: Tsibble, new_data: Any) -> tuple[int, Ints, pl.DataFrame]:
    """The longest horizon, the cell of each row, and those rows in cell order."""
    new, keys = aligned(data, new_data, "new data"), data.key_data()
    source = find_series(keys, data.n_keys, new.key_data(), "model") if len(new) else np.array([-1])
    series = np.flatnonzero(source >= 0)
    if not series.size:
        raise bad_call(
            f"The new data has no rows for any series of the model ({listing(data.key)})."
        )
    unmodelled = np.setdiff1d(np.arange(new.n_keys), source)
    if unmodelled.size:
        warn(
            f"{unmodelled.size:,} series of the new data have no model, and were left out "
            f"(first: {describe_series(new.key_data(), unmodelled[0])})."
        )
    lengths = new.lengths[source[series]]
    given = new.to_polars()[ranges(new.offsets[source[series]], lengths)]
    series, last = np.repeat(series, lengths), data.ends()[1]
    step, misfit = np.divmod(
        data.interval.ordinals(given[data.index]) - last[series], data.interval.stride
    )
    if (wrong := np.flatnonzero((step < 1) | (misfit != 0))).size:
        at = series[wrong[0]]
        raise bad_call(
            f"The new data's {data.index!r} must be whole periods of {data.interval} after the "
            f"training data, but {describe_series(keys, at)} ends at "
            f"{data.interval.label(last[at])} and it has {given[data.index][int(wrong[0])]}.",
            "build the future rows with `pf.new_data(data, n)`; for past rows, use `.fitted()`.",
        )
    steps = int(step.max())
    _check_size(data, steps)
    return steps, series * steps + step - 1, given


def future_of(new_data: Any, context: Context, steps: int) -> Context:
    """The future of other series than a mable's own, with their regressors from its new data."""
    assert context.rows is not None
    assert context.index is not None
    assert context.interval is not None
    keys, rows = context.key_table, context.rows
    last_rows = rows.frame[rows.offsets[1:] - 1]
    frame = keys.with_columns(last_rows.drop(keys.columns, strict=False))
    offsets = np.arange(frame.height + 1)
    data = Tsibble(frame, context.index, tuple(keys.columns), context.interval, offsets)
    regressors = tuple(rows.frame.drop(context.index).columns)
    future = request(data, steps, None, regressors).future
    if new_data is None or not regressors:
        return future
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PyfableWarning)  # the mable's own request gave them
        given = request(data, None, new_data, regressors)
    # The new data may reach further for the other series.
    assert given.future.rows is not None
    assert future.rows is not None
    is_wanted = pl.Series(np.arange(data.n_keys * given.steps) % given.steps < steps)
    return replace(
        future, rows=replace(future.rows, frame=given.future.rows.frame.filter(is_wanted))
    )
