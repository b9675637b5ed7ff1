"""The times and values of the few series that a plot shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, ranges
from pyfable.core.panel import Panel
from pyfable.tidy.tsibble.measured import Column, measured

if TYPE_CHECKING:
    from pyfable.tidy.tsibble.tsibble import Tsibble


def listed(y: Column | Sequence[Column]) -> list[Column]:
    return list(y) if isinstance(y, Sequence) and not isinstance(y, str) else [y]


def numeric_columns(data: Tsibble) -> list[str]:
    return [name for name in data.measured_vars if data[name].dtype.is_numeric()]


def rows_of(data: Tsibble, series: Ints) -> Ints:
    return ranges(data.offsets[series], data.offsets[series + 1] - data.offsets[series])


def values_of(data: Tsibble, series: Ints, y: Column, needed_for: str) -> tuple[str, Panel]:
    """A column's label, and its values in these series."""
    if isinstance(y, pl.Expr):
        label = y.meta.output_name()
        if label in data.columns and not y.meta.is_column():
            label += " (transformed)"
        # It may refer to the whole table, as a share of the total does.
        return label, data.panel(y).take(series)
    shown = data.take(series)
    label, values = measured(shown, y, needed_for)
    return label, shown.panel(values)


def span(data: Tsibble, series: int) -> slice:
    return slice(data.offsets[series], data.offsets[series + 1])


def follows_on(data: Tsibble) -> Bools:
    """Whether a line should join each row to the one before.

    It must not bridge missing periods, unless most steps miss some: those times are irregular.
    """
    steps = np.diff(data.interval.ordinals(data[data.index]), prepend=0)
    within = np.ones(len(data), np.bool_)
    within[data.offsets[:-1]] = False
    regular = within & ((steps <= data.interval.stride) | (not data.interval.regular))
    return regular if 2 * regular.sum() >= within.sum() else within


def curves(data: Tsibble, y: Panel) -> list[tuple[np.ndarray, Floats]]:
    """Each series' times (in UTC if they have a zone) and values, with a NaN in each gap."""
    times = data[data.index].to_numpy()
    follows = follows_on(data)
    lines = []
    for i in range(data.n_keys):
        own = times[span(data, i)]
        gaps = 1 + np.flatnonzero(~follows[span(data, i)][1:])
        lines.append((np.insert(own, gaps, own[gaps]), np.insert(y[i], gaps, np.nan)))
    return lines


def time_label(data: Tsibble) -> str:
    zone = data.interval.time_zone
    return f"{data.index} [{data.interval}]" + (f", {zone}" if zone else "")
