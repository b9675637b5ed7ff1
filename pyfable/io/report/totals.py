"""The sums of a run's series over time, with each unit counted once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.io.report.chart import Line
from pyfable.tidy.fable.fable import Fable
from pyfable.tidy.review.recent import Recent
from pyfable.tidy.table import MEAN
from pyfable.tidy.tsibble.aggregation import is_aggregated

_TEXT = (pl.String, pl.Categorical, pl.Enum)


def finest_level(keys: pl.DataFrame, among: Bools) -> Bools:
    """The series that do not overlap: a hierarchy's bottom, or the lowest level that is left."""
    marks = [is_aggregated(key).to_numpy() for key in keys if key.dtype in _TEXT]
    if not marks or not among.any():
        return among
    summed_over = np.column_stack(marks)
    levels, counts = np.unique(summed_over[among], axis=0, return_counts=True)
    finest = levels[np.lexsort((-counts, levels.sum(axis=1)))[0]]
    return among & (summed_over == finest).all(axis=1)


def _sum_by_time(times: Ints, values: Floats) -> tuple[Ints, Floats]:
    """NaN at a time at which no value is known."""
    value = pl.col("value")
    rows = pl.DataFrame({"time": times, "value": values}, nan_to_null=True)
    sums = rows.group_by("time").agg(pl.when(value.count() > 0).then(value.sum())).sort("time")
    return sums["time"].to_numpy(), sums["value"].to_numpy()


@dataclass(frozen=True, eq=False)
class Totals:
    counted: Bools  # for each series
    actual: Line
    forecasts: list[Line]  # for each variant, at the same times
    last_year: Floats  # the actual totals a year before those times
    lacking: int  # series that have an empty forecast

    @classmethod
    def of(cls, recent: Recent, forecasts: Fable, series: Ints, variants: Ints) -> Self:
        """`series` and `variants` number each forecast's series, and its model and scenario."""
        data, y, interval = recent.data, recent.y, recent.interval
        is_forecast = np.isin(np.arange(len(y)), series)
        counted = finest_level(data.key_data(), is_forecast | (recent.behind > 0))
        past = np.flatnonzero(y.spread(counted) & (recent.rows >= 0))
        ordinals = interval.ordinals(data[data.index].gather(recent.rows[past]))
        times, sums = _sum_by_time(ordinals, y.values[past])

        is_summed = (series >= 0) & (counted & (recent.behind == 0))[series]
        ahead = interval.ordinals(forecasts[data.index])
        means = forecasts[MEAN].to_numpy()
        future, lines = np.unique(ahead[is_summed]), []
        for variant in range(variants.max(initial=-1) + 1):
            own = is_summed & (variants == variant)
            values = np.full(future.size, np.nan)
            own_times, own_sums = _sum_by_time(ahead[own], means[own])
            values[np.searchsorted(future, own_times)] = own_sums
            lines.append(Line(future, values, variant))

        before = future - recent.year * interval.stride
        is_known = np.isin(before, times) & recent.has_years
        last_year = np.full(future.size, np.nan)
        last_year[is_known] = sums[np.searchsorted(times, before[is_known])]
        lacking = np.unique(series[is_summed & np.isnan(means)]).size
        return cls(counted, Line(times, sums), lines, last_year, lacking)
