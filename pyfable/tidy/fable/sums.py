"""A fable's sums over time."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.distributions.base import Gathered
from pyfable.core.errors import bad_call
from pyfable.core.formula.syntax import Name
from pyfable.core.time.interval import infer_interval
from pyfable.models.sums import running_sums
from pyfable.tidy.fable.fable import Fable
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.column import response_panel
from pyfable.tidy.mable.future import aligned
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.stacking import numbers
from pyfable.tidy.table import MEAN
from pyfable.tidy.tsibble.logs import period_starts
from pyfable.tidy.tsibble.time_verbs import refuse_too_many_rows
from pyfable.tidy.tsibble.tsibble import Tsibble


def cumulative(fable: Fable) -> Fable:
    """The sum of each series' forecasts up to every period, as distributions.

    They allow for the correlation between steps. A quantile at the lead time is the stock that
    meets demand that often; less the mean, it is the safety stock.

    >>> fc = pf.datasets.air_passengers().model(pf.NAIVE()).forecast(h=3)
    >>> fc.cumulative().quantile(0.95)["95%"].round().to_list()
    [487.0, 988.0, 1503.0]
    """
    rows = fable.to_tsibble()
    series = rows.series_at()
    sums = _summed(fable, series, np.zeros(len(rows)))
    past = _History(fable.mable, partial(_accumulated, fable), fable.mable.data)
    return Fable(rows.with_columns(numbers(MEAN, sums.mean())), sums, past, fable.asked_for)


def total(fable: Fable, every: str) -> Fable:
    """The sum of each series' forecasts in every longer period, such as "quarter" or "year".

    The distributions allow for the correlation between steps. A period that had begun when the
    data ended includes its actual values. One that the forecasts do not complete is left out.

    >>> fc = pf.datasets.air_passengers().model(pf.SNAIVE()).forecast(h=7)
    >>> fc.total("quarter")[".mean"].to_list()
    [1227.0, 1468.0]
    """
    rows, mable = fable.to_tsibble(), fable.mable
    periods = _Periods(rows, every)
    history = _Periods(mable.data, every)
    y = response_panel(mable.data, mable.response_expression).values
    past_sums = history.sums(y)

    # A series' first period may have begun in its data.
    own = rows.places_in(mable.data, "forecasts")
    first = periods.group[rows.offsets[:-1]]
    last_known = history.group[mable.data.offsets[own + 1] - 1]
    has_begun = (history.starts.gather(last_known) == periods.starts.gather(first)).to_numpy()
    known, counts = np.zeros(periods.counts.size), periods.counts.copy()
    known[first[has_begun]] = past_sums[last_known[has_begun]]
    counts[first[has_begun]] += history.counts[last_known[has_begun]]
    is_whole = (counts == periods.lengths) & ~np.isnan(known)
    if not is_whole.any():
        raise bad_call(f"The forecasts complete no {every}.", "forecast further ahead.")

    sums = _summed(fable, periods.group, np.nan_to_num(known)[periods.group])
    sums = sums.take(periods.last_rows[is_whole])
    table = periods.table(is_whole, numbers(MEAN, sums.mean()))
    # So that every series has a row, the past keeps its partial periods, as nulls.
    past_sums[history.counts != history.lengths] = np.nan
    past = history.table(np.ones(past_sums.size, np.bool_), numbers(mable.response, past_sums))
    return Fable(
        table, sums, _History(mable, partial(_totalled, mable, every), past), fable.asked_for
    )


def _summed(fable: Fable, groups: Ints, known: Floats) -> Gathered:
    if isinstance(fable.mable, _History) and fable.mable.is_cumulative:
        raise bad_call(
            "These forecasts are cumulative already.", "call `.total()` before `.cumulative()`."
        )
    sums = running_sums(fable.distribution, groups, known)
    assert isinstance(sums, Gathered)
    return sums


class _Periods:
    """The longer periods that a tsibble's rows fall in, numbered through all its series."""

    def __init__(self, data: Tsibble, every: str) -> None:
        interval, self._data, self._every = data.interval, data, every
        starts = period_starts(data[data.index], every)
        if interval.period_of(every) < 1:
            raise bad_call(f"A total over {every!r} is shorter than the interval, {interval}.")
        is_first = (starts != starts.shift()).fill_null(True).to_numpy().copy()
        is_first[data.offsets[:-1]] = True
        firsts = np.flatnonzero(is_first)
        self.group = np.cumsum(is_first) - 1
        self.starts = starts.gather(firsts)
        self.counts = np.diff(firsts, append=len(data))
        self.last_rows = firsts + self.counts - 1

        # How many rows each would have if it were whole, counted once for each distinct period.
        times, place = np.unique(
            interval.ordinals(data[data.index].gather(firsts)), return_inverse=True
        )
        reach = int(1.1 * interval.period_of(every)) + 3
        refuse_too_many_rows(2 * reach * times.size, 2, "These totals", "choose a shorter period.")
        around = times[:, None] + np.arange(-reach, reach + 1) * interval.stride
        theirs = period_starts(interval.times(around.ravel()), every).to_physical().to_numpy()
        theirs = theirs.reshape(around.shape)
        self.lengths = np.sum(theirs == theirs[:, [reach]], axis=1)[place]

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.group, values).astype(np.float64)

    def table(self, wanted: Bools, values: pl.Series) -> Tsibble:
        """A row for each of the wanted periods."""
        data, starts = self._data, self.starts.filter(wanted)
        keys = (data[name].gather(self.last_rows[wanted]) for name in data.key)
        interval = infer_interval(starts, np.arange(starts.len() + 1), self._every)
        return Tsibble(pl.DataFrame([*keys, starts, values]), data.index, data.key, interval)


class _History(Mable):
    """What stands behind a fable of sums. It sums the actual values that they are compared with."""

    def __init__(self, mable: Mable, summed: Callable[[Any], Any], data: Tsibble) -> None:
        response = mable.response_expression if data is mable.data else Name(mable.response)
        super().__init__(data, response, {})
        self.source = mable
        self._summed = summed
        self.is_cumulative = data is mable.data

    def comparable(self, data: Any) -> Any:
        return self._summed(self.source.comparable(data))

    def without_models(self, history: Tsibble) -> Mable:
        return _History(super().without_models(history), _refused, history)

    @property
    def fitted_mable(self) -> Mable:
        return self.source.fitted_mable


def _totalled(mable: Mable, every: str, data: Any) -> Tsibble:
    if isinstance(data, Tsibble) and data.interval.period_of(every) == 1:
        return data
    data = aligned(mable.data, data, "data")
    periods = _Periods(data, every)
    sums = periods.sums(response_panel(data, mable.response_expression).values)
    is_whole = periods.counts == periods.lengths
    return periods.table(is_whole, numbers(mable.response, sums[is_whole]))


def _accumulated(fable: Fable, data: Any) -> Tsibble:
    """Over the fable's own times. Earlier rows stay as they are, and scale the errors."""
    mable, rows = fable.mable, fable.to_polars()
    data = aligned(mable.data, data, "data")
    if not isinstance(mable.response_expression, Name):
        raise bad_call(f"Cumulative forecasts of `{mable.response}` cannot be compared with data.")
    labels = [*data.key, data.index]
    is_summed = pl.Series(
        find_series(data.to_polars(), len(data), rows.select(labels).unique(), "data") >= 0
    )
    y = pl.when(is_summed).then(pl.col(mable.response).cast(pl.Float64).fill_null(np.nan)).cum_sum()
    y = (y.over(data.key) if data.key else y).fill_null(pl.col(mable.response)).fill_nan(None)
    return data.with_columns(y.alias(mable.response))


def _refused(data: Any) -> None:
    raise bad_call(
        "Forecasts that were summed over both time and series cannot be set beside data.",
        "score or plot them before `.summarise()`.",
    )
