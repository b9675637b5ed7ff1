"""Noticing a mistyped time before filling gaps turns it into a long run of invented rows."""

import numpy as np
import polars as pl

from pyfable.core.arrays import Ints
from pyfable.core.errors import bad_call
from pyfable.core.keys import describe_series
from pyfable.core.time.interval import Interval
from pyfable.core.wording import argument
from pyfable.tidy.tsibble.tsibble import Tsibble

# With fewer distinct times there is no pattern for one of them to break.
LEAST_TIMES = 8


def refuse_odd_times(data: Tsibble) -> None:
    """Raise if most periods of the table's calendar exist only because of an odd time or two."""
    times, interval = data[data.index].unique().sort(), data.interval
    if times.len() < LEAST_TIMES:
        return
    steps = np.diff(interval.ordinals(times)) / interval.stride
    if (odd := _far_off(steps)) is not None:
        problem, remedy = "lies far from all the other times", ""
    elif (odd := _out_of_step(times, steps, interval)) is not None:
        problem = f"is out of step with the other times, and makes the interval {interval}"
        remedy = f", or name the true interval with {argument('interval')}"
    else:
        return
    row = (data[data.index] == times[odd]).arg_true()[0]
    series = int(np.searchsorted(data.offsets, row, side="right")) - 1
    where = f" ({describe_series(data.key_data(), series)})" if data.key else ""
    raise bad_call(
        f"The time {times[odd]}{where} {problem}. Filling the gaps would invent most of the rows.",
        f"correct or remove that row{remedy}. If the times are right, fill the gaps with "
        f"{argument('force', True)}.",
    )


def _far_off(steps: np.ndarray) -> int | None:
    """A time near either end, across a gap that is longer than the rest of the calendar."""
    is_long = steps > 10 * np.quantile(steps, 0.75)
    few = max(steps.size // 20, 1)
    for at in np.flatnonzero(is_long & (steps > steps[~is_long].sum())).tolist():
        if at < few:
            return at
        if at >= steps.size - few:
            return at + 1
    return None


def _out_of_step(times: pl.Series, steps: np.ndarray, interval: Interval) -> int | None:
    """A time that breaks a spacing of two periods or more, which the others keep."""
    usual = np.sort(steps)[steps.size // 2]
    if usual < 2 or np.mean(abs(steps - usual) <= usual / 7) < 2 / 3:
        return None
    ticks: Ints = interval.ordinals(times)
    phase = pl.Series(ticks % round(usual * interval.stride))
    if times.dtype.is_temporal() and interval.unit != "month":
        days = usual / interval.period_of("1 day")
        clock = times.cast(pl.Datetime("us", interval.time_zone)).dt.replace_time_zone(None)
        if days >= 28 and np.any(steps % usual):  # months differ in length, but not in their day
            is_month_end = (clock == clock.dt.month_end()).mean() > 0.5  # type: ignore[operator]
            phase = clock - (clock.dt.month_end() if is_month_end else clock.dt.month_start())
        elif interval.time_zone and days >= 1:  # daylight saving moves no day
            phase = clock.to_physical() % round(days * 86400e6)
    odd = (phase != phase.mode().min()).arg_true()
    return odd[0] if odd.len() else None
