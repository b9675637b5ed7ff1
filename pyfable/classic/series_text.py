"""A series as R prints it."""

from typing import TYPE_CHECKING

import numpy as np

from pyfable.classic.containers import format_argument, format_matrix, format_vector
from pyfable.core.printing.rformat import format_number, format_numbers, format_table

if TYPE_CHECKING:
    from pyfable.classic.series import Ts

MOST_PRINTED = 10_000


def has_calendar(x: "Ts") -> bool:
    return x.frequency in (4, 12) and isinstance(x.start, tuple)


def time_labels(x: "Ts", least_decimals: int = 0) -> list[str]:
    """Row names as R gives them: ``Jan 2016``, ``2016 Q1`` or the time as a number."""
    if has_calendar(x):
        steps = round(x.first * x.frequency) + np.arange(len(x))
        years = _padded(format_numbers(steps // x.period))
        return [
            f"{x.season_names[season]} {year}" if x.frequency == 12 else f"{year} Q{season + 1}"
            for year, season in zip(years, x.seasons, strict=True)
        ]
    labels = format_numbers(x.times)
    if len(labels[0].partition(".")[2]) < least_decimals:
        labels = [f"{time:.{least_decimals}f}" for time in x.times]
    return _padded(labels)


def format_series(x: "Ts") -> str:
    shown = x[: max(MOST_PRINTED * len(x) // x.values.size, 1)]
    if x.names is not None:
        body = format_matrix(shown.values, time_labels(shown), x.names)
    elif has_calendar(x):
        body = _calendar(shown)
    else:
        body = format_vector(format_numbers(shown.values))
    if len(shown) < len(x):
        body += f"\n [ {len(x) - len(shown):,} more times are not shown ]"
    if has_calendar(x):
        return body
    if x.frequency == 1:
        start, end = format_number(x.first), format_number(x.last)
    else:
        start, end = format_argument(x.start), format_argument(x.end)
    frequency = format_argument(x.frequency)
    return f"Time Series:\nStart = {start} \nEnd = {end} \nFrequency = {frequency} \n{body}"


def _calendar(x: "Ts") -> str:
    cells, period = _padded(format_numbers(x.values)), x.period
    year, blank = divmod(round(x.first * period), period)
    headings = x.season_names
    if blank + len(cells) <= period:
        headings, period = headings[blank : blank + len(cells)], len(cells)
    else:
        cells = [""] * blank + cells + [""] * (-(blank + len(cells)) % period)
    years = [str(year + row) for row in range(len(cells) // period)]
    return format_table(((name, cells[at::period]) for at, name in enumerate(headings)), years)


def _padded(cells: list[str]) -> list[str]:
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]
