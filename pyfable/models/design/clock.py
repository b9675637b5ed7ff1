"""Time as a number of periods, and the predictors that depend on nothing else."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Context
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Literal, Node
from pyfable.core.state import record
from pyfable.core.time.interval import DAYS_IN, MONTHS_IN, Interval
from pyfable.core.time.text import read_span
from pyfable.models.design.terms import function_of

MAX_COLUMNS = 5_000
# R's ways of writing a time as text, and ours for the period of the index that holds it.
DATE_FUNCTIONS, PERIOD_OF = ("as.Date", "as_date", "ymd"), ".period"
TIME_FUNCTIONS = (*DATE_FUNCTIONS, PERIOD_OF, "yearmonth", "yearquarter", "yearweek", "ymd_hms")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@record("design.clock")
class Clock:
    """Counts periods from tsibble's zero, the start of 1970, which fixes the phase of seasons."""

    interval: Interval
    period: float

    def count(self, ordinals: Ints) -> Floats:
        unit, stride = self.interval.unit, self.interval.stride
        if self.interval.dtype.is_temporal() and unit in ("week", "quarter", "year"):
            # Any day stands for the whole week, quarter or year that it falls in.
            shift = {"week": 3, "quarter": 0, "year": 1970 * 12}[unit]
            ordinals = (ordinals + shift) // (MONTHS_IN | DAYS_IN)[unit]
            stride = self.interval.step
        return ordinals // stride + ordinals % stride / stride

    def spans(self, node: Node) -> Ints:
        """The first and last ordinal of each time that a formula's argument names."""
        if isinstance(node, Call) and function_of(node) in ("c", *TIME_FUNCTIONS):
            if node.keywords or not node.args:
                raise bad_call(f'`{node}` must hold times and nothing else, such as "2020 Mar".')
            return np.vstack([self.spans(part) for part in node.args])
        value = constant(node)
        return np.array([self._span(one) for one in (value if type(value) is tuple else (value,))])

    def _span(self, time: object) -> Ints:
        dated = self.interval.dtype.is_temporal()
        number = isinstance(time, int | float) and abs(time) < 2**62 and time == int(time)
        if not dated and (number or (isinstance(time, str) and time.isdecimal())):
            return np.array([time, time]).astype(np.int64)
        if dated and (isinstance(time, str) or (number and self.interval.unit == "year")):
            span = read_span(str(time).removesuffix(".0"))
            return self.interval.ordinals(pl.Series([span.start, span.end]))
        raise bad_call(
            f"{time!r} is not a time on an index of {'dates' if dated else 'whole numbers'}.",
            'write it in quotes, like "2020 Mar", "2020 Q1" or "2020-03-16".' if dated else None,
        )

    def periods(self, node: Node | None) -> dict[str, float]:
        """The seasonal periods that an argument asks for, under fable's names."""
        asked = None if node is None else constant(node)
        context = Context(self.period, self.interval)
        periods = [context.seasonal_period(p) for p in (asked if type(asked) is tuple else [asked])]
        if min(periods, default=1) <= 1:
            raise bad_call(
                "Seasonal predictors need a period above 1, and "
                + ("these data have none." if asked is None else f"`{node}` is not."),
                "drop the term, or give it a period, as in `season(4)` or `fourier(4, K = 1)`.",
            )
        cycles = self.interval.common_periods() if asked is None else {}
        names = {period: cycle for cycle, period in cycles.items()}
        return {names.get(period, f"season_{period:g}"): period for period in periods}

    def days(self, ordinals: Ints) -> tuple[np.ndarray, np.ndarray]:
        """The first day of each period, and the day after its last, on the local calendar."""
        interval, unit = self.interval, self.interval.unit
        if not interval.dtype.is_temporal():
            raise bad_call(
                "Holidays need an index of dates, and this one holds whole numbers.",
                "build the index with `pl.date()`, `pf.yearmonth()` or `pf.yearweek()`.",
            )
        if unit in MONTHS_IN:
            months = ordinals - ordinals % MONTHS_IN[unit]
            first, stop = (m.view("M8[M]") for m in (months, months + interval.stride))
            return first.astype("M8[D]"), stop.astype("M8[D]")
        first, stop = (
            interval.times(bound).dt.date().to_numpy()
            for bound in (ordinals, ordinals + interval.stride)
        )
        return first, stop if unit in DAYS_IN else first + 1

    def weekday_counts(self, ordinals: Ints, holidays: Node | None) -> Floats:
        """How many Mondays, Tuesdays and so on each period has, not counting holidays."""
        unit = self.interval.unit
        if not self.interval.dtype.is_temporal() or unit not in MONTHS_IN | DAYS_IN:
            raise bad_call("`trading_days()` needs an index of dates, a day or more apart.")
        distinct, place = np.unique(ordinals, return_inverse=True)
        begin, end = self.days(distinct)
        spans = np.empty((0, 2), np.int64) if holidays is None else _DAYS.spans(holidays)
        closed = np.array([day for first, last in spans for day in range(first, last + 1)], "M8[D]")
        counts = [np.busday_count(begin, end, day, closed) for day in WEEKDAYS]
        return np.array(counts, np.float64)[:, place]

    def instant(self, call: Call) -> date | int:
        """One time, to compare columns with: a date, or else a period as the index holds it."""
        exact = call.function in DATE_FUNCTIONS and not isinstance(self.interval.dtype, pl.Datetime)
        clock = _DAYS if exact else self
        spans = clock.spans(call)
        if len(spans) != 1:
            raise bad_call(f"`{call}` must be a single time.", "for several, use `spike(c(...))`.")
        return clock.interval.times(spans[:, 0])[0]


_DAYS = Clock(Interval("day", 1, pl.Date()), 7)


def years_of(first: np.ndarray, stop: np.ndarray) -> range:
    """The years that periods with these first days and ends span."""
    years = np.concatenate([first, stop - 1]).astype("M8[Y]").astype(np.int64) + 1970
    return range(max(years.min(initial=9999), 2), min(years.max(initial=0), 9998) + 1)


def days_within(days: np.ndarray, first: np.ndarray, stop: np.ndarray) -> Floats:
    """How many of these ascending days each period holds."""
    return (np.searchsorted(days, stop) - np.searchsorted(days, first)).astype(np.float64)


def harmonics(periods: list[float], orders: object) -> list[tuple[int, float]]:
    """The distinct pairs of harmonic and period, up to each period's order."""
    listed = list(orders) if isinstance(orders, tuple | list | np.ndarray) else [orders]
    if len(listed) != len(periods):
        raise bad_call(f"`K` needs one order for each of {len(periods)} periods, not {orders!r}.")
    by_frequency: dict[float, tuple[int, float]] = {}
    for period, order in zip(periods, listed, strict=True):
        most = whole_number("K", order, least=0, most=MAX_COLUMNS // 2)
        if 2 * most > period:
            raise bad_call(f"`K` can be at most half of the period, {period:g}, not {most}.")
        for harmonic in range(1, most + 1):
            by_frequency.setdefault(harmonic / period, (harmonic, period))
    return list(by_frequency.values())


def waves(times: Floats, harmonic: int, period: float) -> Iterator[tuple[str, Floats]]:
    """A harmonic's cosine, "C", and its sine, "S", unless that is zero at every whole time."""
    angle = harmonic * times % period * (2 * np.pi / period)
    for letter, wave in (("C", np.cos), ("S", np.sin))[: 1 + (2 * harmonic != period)]:
        values = wave(angle)
        # A column of rounding errors would pass for a predictor.
        values[np.abs(values) < 1e-14] = 0
        yield letter, values


def switch(arguments: dict[str, Node], name: str) -> bool:
    """An optional TRUE or FALSE argument."""
    value = constant(arguments.get(name, Literal(False)))
    if not isinstance(value, bool):
        raise bad_call(f"`{name}` must be TRUE or FALSE, not {value!r}.")
    return value
