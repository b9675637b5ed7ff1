"""Forecasts with a row for each series and model, and a column for each period."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.memory import require_memory
from pyfable.tidy.fable.accuracy import periods_in_a_year
from pyfable.tidy.keys import find_series
from pyfable.tidy.mable.column import response_panel
from pyfable.tidy.table import MEAN

if TYPE_CHECKING:
    from pyfable.tidy.fable.fable import Fable
    from pyfable.tidy.tsibble.tsibble import Tsibble

# A year of actual values is shown, but no fewer and no more periods than these.
FEWEST_ACTUALS, MOST_ACTUALS = 4, 14
MOST_DECIMALS = 12


@dataclass(frozen=True, eq=False)
class Across:
    response: str
    keys: pl.DataFrame
    past: list[str]  # the periods' labels
    future: list[str]
    actuals: Floats  # of shape (rows, periods), with NaN for none
    forecasts: Floats
    is_whole: bool

    @classmethod
    def of(cls, forecasts: Fable, most_rows: int, most_columns: int) -> Self:
        rows, data = forecasts.to_tsibble(), forecasts.mable.data
        keys = rows.key_data().head(most_rows)
        count = np.clip(periods_in_a_year(data.interval), FEWEST_ACTUALS, MOST_ACTUALS)
        past, times = _times(data)[-count:], _times(rows)
        future = times[: most_columns - keys.width - past.size]
        cells = keys.height * (past.size + future.size)
        require_memory(32.0 * cells, "A sheet with the periods across", "write .csv instead.")
        y = response_panel(data, forecasts.mable.response_expression)
        series = find_series(keys, keys.height, data.key_data(), "forecasts")
        return cls(
            forecasts.response,
            keys,
            _labels(data, past),
            _labels(rows, future),
            np.where(series[:, None] >= 0, _by_period(data, y.values, past)[series], np.nan),
            _by_period(rows, rows[MEAN].to_numpy(), future)[: keys.height],
            is_whole=keys.height == rows.n_keys and future.size == times.size,
        )

    def decimals(self) -> tuple[Ints, Ints]:
        """The places for each row's actual values, and for its forecasts.

        They show three digits of its mean size. For whole units, they show two, and hundredths at
        most.
        """
        sizes = np.abs(np.hstack([self.actuals, self.forecasts]))
        sizes[np.isinf(sizes)] = np.nan
        means = np.nansum(sizes, axis=1) / np.maximum((~np.isnan(sizes)).sum(axis=1), 1)
        magnitudes = np.floor(np.log10(np.where(means > 0, means, np.inf)))
        are_whole = ~(sizes[:, : len(self.past)] % 1 > 0).any(axis=1)
        places = np.where(are_whole, np.minimum(1 - magnitudes, 2), 2 - magnitudes)
        places = np.clip(places, 0, MOST_DECIMALS).astype(np.int64)
        return np.where(are_whole, 0, places), places


def _times(table: Tsibble) -> Ints:
    return np.unique(table.interval.ordinals(table[table.index].unique()))


def _labels(table: Tsibble, ordinals: Ints) -> list[str]:
    return table.interval.labels(table.interval.times(ordinals)).to_list()


def _by_period(table: Tsibble, values: Floats, periods: Ints) -> Floats:
    ordinals = table.interval.ordinals(table[table.index])
    rows = np.flatnonzero(np.isin(ordinals, periods))
    series = table.series_at(rows)
    matrix = np.full((table.n_keys, periods.size), np.nan)
    matrix[series, np.searchsorted(periods, ordinals[rows])] = values[rows]
    return matrix
