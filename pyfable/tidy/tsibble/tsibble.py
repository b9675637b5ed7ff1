"""The tsibble: a polars frame with an index, keys and an interval."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints, offsets_from, ranges
from pyfable.core.errors import bad_call, listing, one_of, require_columns
from pyfable.core.panel import Panel
from pyfable.core.time.interval import Interval
from pyfable.core.time.zones import localise_series
from pyfable.core.wording import argument
from pyfable.tidy.keys import find_series
from pyfable.tidy.methods import (
    aggregation,
    converters,
    correlations,
    cross_validation,
    features,
    frame_verbs,
    gaps,
    modelling,
    paths,
    plotting,
    reshaping,
    time_verbs,
    windows,
)
from pyfable.tidy.table import Shown, Table, heading, preview
from pyfable.tidy.tsibble import logs
from pyfable.tidy.tsibble.ingest import arrange, series_offsets, to_frame, validated


def tsibble(
    data: Any,
    index: str | None = None,
    key: str | Iterable[str] | None = None,
    *,
    interval: str | int | None = None,
    regular: bool | None = None,
    time_zone: str | None = None,
    duplicates: str = "error",
    every: str | None = None,
) -> "Tsibble":
    """Declare a table's time index and the keys that tell its series apart.

    Parameters
    ----------
    data
        A polars or pandas frame, an Arrow table, a dict of columns, or another tsibble.
    index
        The time column: dates, datetimes, whole numbers, or text such as "2020 Q1".
        By default, the table's only date or datetime column.
    key
        The columns that identify a series. Null is a key like any other.
    interval
        The spacing, such as "1 month", "business day" or "30 minutes". By default, the
        longest that fits every series.
    regular
        False for times such as trading days, where rows count rather than periods. A tsibble that
        keeps its index stays as it is.
    time_zone
        Such as "Europe/Berlin". Clock times are taken to be there, and others are converted.
    duplicates
        "sum" adds up the numbers of rows that share a key and a time, and drops other columns.
    every
        A period, such as "month", whose start replaces each time. With "sum", the table is a log:
        a series is 0 where it has no rows, and an incomplete last period is left out.

    Notes
    -----
    R equivalent: ``tsibble::as_tsibble``. Rows are put in key and time order.

    Examples
    --------
    >>> tsibble({"quarter": ["2020 Q2", "2020 Q1"], "units": [12, 10]}, index="quarter")
    # A tsibble: 2 x 2 [1Q]
      quarter    units
        <qtr>  <int64>
      2020 Q1       10
      2020 Q2       12
    """
    is_summed = one_of("duplicates", duplicates, ("error", "sum")) == "sum"
    if every is not None and interval is not None:
        raise bad_call(f"Give either {argument('every')} or {argument('interval')}, not both.")
    if hasattr(type(data), "to_tsibble"):
        data = data.to_tsibble()
        if all(given is None for given in (index, key, interval, regular, time_zone, every)):
            return data
    if isinstance(data, Tsibble):
        if data.interval.unit == "business day":  # which is never inferred
            interval = interval or str(data.interval)
        if regular is None and interval is None and every is None and index in (None, data.index):
            regular = data.interval.regular
        index, key = index or data.index, data.key if key is None else key
    key = (key,) if isinstance(key, str) else tuple(key or ())
    frame = to_frame(data, key if index is None else (index, *key))
    if index is None:
        dated = [name for name, dtype in frame.schema.items() if dtype in (pl.Date, pl.Datetime)]
        if len(dated) != 1:
            raise bad_call(
                f"Name the time column with {argument('index')}.",
                f"choose from {listing(frame.columns)}.",
            )
        index = dated[0]
    frame = validated(frame, index, key)
    if time_zone is not None:
        frame = frame.with_columns(localise_series(frame[index], frame.select(key), time_zone))
    times = frame[index]
    if every is not None:
        frame = frame.with_columns(logs.period_starts(times, every))
    if is_summed:
        frame = logs.summed(frame, index, key)
    frame, offsets, found = arrange(frame, index, key, every or interval)
    if one_of("regular", regular, (None, True, False)) is not None and not regular:
        found = replace(found, regular=False)
    result = Tsibble(frame, index, key, found, offsets)
    return logs.completed(result, times, every) if is_summed and every else result


class Tsibble(Table):
    """Keyed series in one table. Make one with `tsibble`, which checks what this class trusts:
    that each series' rows lie together, in time order, without duplicates."""

    # The last period of the log that the table was made from, if that was left out.
    incomplete_period: str | None = None

    def __init__(
        self,
        frame: pl.DataFrame,
        index: str,
        key: tuple[str, ...],
        interval: Interval,
        offsets: Ints | None = None,
    ) -> None:
        self._frame, self.index, self.key, self.interval = frame, index, key, interval
        if offsets is not None:
            self.offsets = offsets

    def to_polars(self) -> pl.DataFrame:
        """The data as a plain frame."""
        # A clone shares the data, and keeps in-place polars methods from reaching this table.
        return self._frame.clone()

    @cached_property
    def offsets(self) -> Ints:
        """Series ``i`` has the rows from ``offsets[i]`` up to ``offsets[i + 1]``."""
        return series_offsets(self._frame, self.key)

    @property
    def n_keys(self) -> int:
        """The number of series."""
        return self.offsets.size - 1

    @property
    def lengths(self) -> Ints:
        """The number of rows in each series."""
        return np.diff(self.offsets)

    def series_at(self, rows: Ints | None = None) -> Ints:
        """The series that each of these rows belongs to; by default, every row."""
        if rows is None:
            return np.repeat(np.arange(self.n_keys), self.lengths)
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def places_in(self, other: "Tsibble", table: str) -> Ints:
        """For each series, the other's series with its keys, or -1. Errors call this `table`."""
        return find_series(self.key_data(), self.n_keys, other.key_data(), table)

    def take(self, series: Ints) -> Self:
        """Only the series with these numbers."""
        lengths = self.lengths[series]
        rows = ranges(self.offsets[series], lengths)
        return self.with_frame(self._frame[rows], offsets_from(lengths))

    @property
    def measured_vars(self) -> list[str]:
        """The columns other than the index and the keys."""
        return [name for name in self.columns if name != self.index and name not in self.key]

    def key_data(self) -> pl.DataFrame:
        """The keys of each series, in order. It has no columns if there are no keys."""
        return self._key_data.clone()

    @cached_property
    def _key_data(self) -> pl.DataFrame:
        firsts = pl.Series(self.offsets[:-1].astype(np.uint32))
        return pl.DataFrame([self._frame[name][firsts] for name in self.key])

    def only_measured(self, needed_for: str) -> str:
        """The one numeric measured column, for a call that named none."""
        numeric = [name for name in self.measured_vars if self._frame[name].dtype.is_numeric()]
        if len(numeric) != 1:
            raise bad_call(
                f"{needed_for} needs the name of a column, since the table has "
                f"{len(numeric)} numeric measured columns.",
                f"name one of {listing(numeric or self.measured_vars)}.",
            )
        return numeric[0]

    def panel(self, column: str | pl.Expr) -> Panel:
        """A numeric column's values, series by series, with NaN for nulls."""
        if isinstance(column, str):
            require_columns([column], self.columns)
            values = self._frame[column]
        else:
            values = self._evaluate([column.alias(".value")])[".value"]
        if not (values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null)):
            hint = "convert it with `.with_columns(pl.col(...).dt.total_seconds())`."
            if values.dtype != pl.Duration:
                hint = (
                    "remove any thousands marks, and convert it with "
                    "`.with_columns(pl.col(...).cast(pl.String).cast(pl.Float64))`."
                )
            raise bad_call(f"{str(column)!r} is of type {values.dtype}, not numbers.", hint)
        return Panel(values.cast(pl.Float64).to_numpy(), self.offsets)

    def ends(self) -> tuple[Ints, Ints]:
        """The ordinals of each series' first and last rows."""
        return self._ends[: self.n_keys].copy(), self._ends[self.n_keys :].copy()

    @cached_property
    def _ends(self) -> Ints:
        rows = np.concatenate([self.offsets[:-1], self.offsets[1:] - 1])
        return self.interval.ordinals(self._frame[self.index][pl.Series(rows.astype(np.uint32))])

    def with_frame(self, frame: pl.DataFrame, offsets: Ints | None = None) -> Self:
        """The same kind of table around other rows, which must be in order already."""
        other = copy.copy(self)
        for derived in ("offsets", "_key_data", "_ends"):
            other.__dict__.pop(derived, None)
        Tsibble.__init__(other, frame, self.index, self.key, self.interval, offsets)
        return other

    _evaluate = frame_verbs.evaluate
    filter = frame_verbs.filter
    with_columns = frame_verbs.with_columns
    select = frame_verbs.select
    drop = frame_verbs.drop
    rename = frame_verbs.rename
    join = frame_verbs.join
    head = frame_verbs.head
    tail = frame_verbs.tail
    slice = frame_verbs.slice
    drop_nulls = frame_verbs.drop_nulls
    ungroup = frame_verbs.ungroup
    group_by = frame_verbs.group_by
    group_by_key = frame_verbs.group_by_key
    index_by = frame_verbs.index_by
    summarise = summarize = frame_verbs.summarise

    relocate = reshaping.relocate
    pivot_longer = reshaping.pivot_longer
    pivot_wider = reshaping.pivot_wider

    aggregate_key = aggregation.aggregate_key

    filter_index = time_verbs.filter_index
    new_data = time_verbs.new_data

    has_gaps = gaps.has_gaps
    scan_gaps = gaps.scan_gaps
    count_gaps = gaps.count_gaps
    fill_gaps = gaps.fill_gaps
    fill = gaps.fill

    ACF = correlations.ACF
    PACF = correlations.PACF
    CCF = correlations.CCF
    features = features.features

    stretch_tsibble = windows.stretch_tsibble
    slide_tsibble = windows.slide_tsibble
    tile_tsibble = windows.tile_tsibble

    model = modelling.model
    cross_validate = cross_validation.cross_validate

    autoplot = plotting.plot_data
    autolayer = plotting.layer_data
    gg_season = plotting.gg_season
    gg_subseries = plotting.gg_subseries
    gg_lag = plotting.gg_lag
    gg_tsdisplay = plotting.gg_tsdisplay
    scatter_matrix = plotting.scatter_matrix

    to_ts = converters.to_ts
    as_tsibble = update_tsibble = tsibble
    as_fable = paths.as_fable

    def _heading(self) -> list[str]:
        return heading(type(self).__name__.lower(), self, self.interval, self.key, self.n_keys)

    def _preview(self) -> Mapping[str, Shown]:
        return preview(self._frame, self.index, self.interval)
