"""Ticks on the calendar, no finer than the data. Importing this module imports matplotlib.

The ticks follow the axis as it is zoomed or resized, and the clock of the data's time zone.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from matplotlib import dates, ticker

from pyfable.core.time.interval import MONTHS_IN

_SECONDS_IN = {"microsecond": 1e-6, "second": 1, "minute": 60, "hour": 3600, "day": 86400}
_SECONDS_IN |= {"week": 7 * 86400} | {u: n * 30.44 * 86400 for u, n in MONTHS_IN.items()}
# The steps that ticks may take, from the finest.
_STEPS = [
    (unit, count)
    for unit, counts in {
        "microsecond": [digit * 10**power for power in range(6) for digit in (1, 2, 5)],
        "second": (1, 2, 5, 10, 15, 30),
        "minute": (1, 2, 5, 10, 15, 30),
        "hour": (1, 2, 3, 6, 12),
        "day": (1, 2),
        "week": (1, 2),
        "month": (1, 2, 3, 6),
        "year": [digit * 10**power for power in range(4) for digit in (1, 2, 5)],
    }.items()
    for count in counts
]
# A tick's own label, and the one below it that appears only where it changes.
_FORMATS = {
    "microsecond": ("%S.%f", "%H:%M, {day} %b %Y"),
    "second": ("%H:%M:%S", "{day} %b %Y"),
    "minute": ("%H:%M", "{day} %b %Y"),
    "hour": ("%H:%M", "{day} %b %Y"),
    "day": ("{day} %b", "%Y"),
    "week": ("W%V", "%G"),
    "month": ("%b", "%Y"),
    "quarter": ("Q{quarter}", "%Y"),
    "year": ("%Y", ""),
}
_A_MONDAY = datetime(1970, 1, 5)
_DRAWABLE = (datetime(1, 1, 3), datetime(9999, 12, 29))
# matplotlib's own estimate of the room for ticks assumes labels three ems wide.
_ROOM_PER_LABEL = 1.6


class CalendarLocator(ticker.Locator):
    """Ticks for data in steps of `unit`. Those for weeks, months, quarters and years fall on the
    same day of their period as the observation at `anchor`, so that they label the points."""

    def __init__(self, unit: str | None, anchor: datetime, time_zone: str | None) -> None:
        self.unit = "day" if unit == "business day" else unit or "microsecond"
        self.zone = ZoneInfo(time_zone) if time_zone else UTC
        self.anchor = self.on_the_clock(anchor.replace(tzinfo=UTC))
        self.tick_unit = "year"

    def on_the_clock(self, moment: datetime) -> datetime:
        return moment.astimezone(self.zone).replace(tzinfo=None)

    def reading(self, x: float) -> datetime:
        first, last = dates.date2num(_DRAWABLE)  # type: ignore[no-untyped-call]
        return self.on_the_clock(dates.num2date(np.clip(x, first, last), UTC))  # type: ignore[no-untyped-call]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if not np.isfinite([v0, v1]).all():
            v0 = v1 = dates.date2num(self.anchor)  # type: ignore[no-untyped-call]
        days = max(_SECONDS_IN.get(self.unit, 1), 1) / 86400
        return (v0 - days, v1 + days) if v0 == v1 else (min(v0, v1), max(v0, v1))

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        return self.tick_values(*self.axis.get_view_interval())

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        vmin, vmax = sorted((vmin, vmax))
        space = self.axis.get_tick_space() if self.axis else 12
        room = np.clip(space / _ROOM_PER_LABEL, 3, 12)
        least = max((vmax - vmin) * 86400 / room, 0.99 * _SECONDS_IN.get(self.unit, 0))
        unit, count = next((s for s in _STEPS if _SECONDS_IN[s[0]] * s[1] >= least), _STEPS[-1])
        self.tick_unit = unit
        if unit == "month" and self.unit == "quarter":
            self.tick_unit = "quarter"
        elif unit == "week" and self.unit != "week":
            self.tick_unit = "day"
        start, end = self.reading(vmin), self.reading(vmax)
        if unit in MONTHS_IN:
            readings = self._months(start, end, count * MONTHS_IN[unit])
        else:
            step = timedelta(seconds=_SECONDS_IN[unit] * count)
            origin = self.anchor if self.unit == "week" else _A_MONDAY
            steps = range(-((origin - start) // step), (end - origin) // step + 1)
            readings = [origin + step * k for k in steps]
        # A reading that daylight saving skips lands on the next tick.
        ticks = {float(dates.date2num(r.replace(tzinfo=self.zone))) for r in readings}  # type: ignore[no-untyped-call]
        return sorted(x for x in ticks if vmin <= x <= vmax)

    def _months(self, start: datetime, end: datetime, step: int) -> list[datetime]:
        first, last = (12 * moment.year + moment.month - 1 for moment in (start, end))
        phase, day = 0, 1
        if self.unit in MONTHS_IN:
            phase = (self.anchor.month - 1) % MONTHS_IN[self.unit]
            ends_month = (self.anchor + timedelta(days=1)).day == 1
            day = 31 if ends_month else self.anchor.day
        months = np.arange(first + (phase - first) % step, last + 1, step) - 12 * 1970
        starts, next_starts = (m.astype("M8[M]").astype("M8[D]") for m in (months, months + 1))
        one_day = np.timedelta64(1, "D")
        return (np.minimum(starts + day * one_day, next_starts) - one_day).astype("M8[s]").tolist()


class CalendarFormatter(ticker.Formatter):
    def __init__(self, locator: CalendarLocator) -> None:
        self.locator = locator

    def _texts(self, x: float, unit: str) -> list[str]:
        moment = self.locator.reading(x)
        fields = {"day": moment.day, "quarter": (moment.month + 2) // 3}
        return [moment.strftime(pattern.format(**fields)) for pattern in _FORMATS[unit]]

    def __call__(self, x: float, pos: Any = None) -> str:
        """In full, for the cursor's position."""
        unit = self.locator.unit if self.locator.unit in _FORMATS else "second"
        return " ".join(self._texts(x, "second" if unit == "microsecond" else unit)).strip()

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        labels, previous = [], ""
        for x in values:
            own, context = self._texts(x, self.locator.tick_unit)
            labels.append(own if context == previous else f"{own}\n{context}")
            previous = context
        return labels
