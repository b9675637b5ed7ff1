"""The rows of some series, on which a formula's expressions are worked out."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl
from dateutil.easter import easter

from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import bad_call
from pyfable.core.formula.expressions import constant, to_polars
from pyfable.core.formula.syntax import Call, Literal, Name, Node, bind_arguments
from pyfable.core.printing.rformat import format_number
from pyfable.models.design.clock import (
    MAX_COLUMNS,
    PERIOD_OF,
    TIME_FUNCTIONS,
    WEEKDAYS,
    Clock,
    days_within,
    harmonics,
    switch,
    waves,
    years_of,
)
from pyfable.models.design.terms import CALENDAR, PARAMETERS, arguments_of, function_of, lag_of

_DATE_PARTS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "year": lambda x: x.dt.year(),
    "quarter": lambda x: x.dt.quarter(),
    "month": lambda x: x.dt.month(),
    "day": lambda x: x.dt.day(),
    "wday": lambda x: x.dt.weekday() % 7 + 1,  # lubridate counts from Sunday
    "hour": lambda x: x.dt.hour(),
    "as.numeric": lambda x: x.cast(pl.Float64),
}

Columns = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Scope:
    frame: pl.DataFrame
    offsets: Ints
    index: str
    clock: Clock
    origins: Floats  # per series, the clock's count at which its trend is 1

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def series(self) -> Ints:
        """The series that each row belongs to."""
        return np.repeat(np.arange(self.lengths.size), self.lengths)

    @cached_property
    def ordinals(self) -> Ints:
        return self.clock.interval.ordinals(self.frame[self.index])

    @cached_property
    def times(self) -> Floats:
        return self.clock.count(self.ordinals)

    def evaluate(self, node: Node) -> pl.Series:
        """An expression's value in each row: null where an input is missing."""
        extra: dict[str, Callable[[Call], pl.Expr]] = {
            **dict.fromkeys((*CALENDAR, *PARAMETERS), self._one_column),
            **dict.fromkeys(TIME_FUNCTIONS, self._time),
            "lag": lambda call: pl.lit(self._lagged(call)),
            "%in%": lambda call: _among(expression(call.args[0]), call.args[1]),
            "ifelse": lambda call: _choose(*operands(call, "test", "yes", "no")),
            **dict.fromkeys(
                _DATE_PARTS, lambda call: _DATE_PARTS[call.function](*operands(call, "x"))
            ),
        }

        def expression(part: Node) -> pl.Expr:
            return to_polars(part, extra)

        def operands(call: Call, *names: str) -> list[pl.Expr]:
            bound = bind_arguments(call, names)
            if len(bound) < len(names):
                raise bad_call(f"`{call}` needs the arguments {', '.join(names)}.")
            return [expression(bound[name]) for name in names]

        if isinstance(node, Name):
            return self._data[node.name]
        try:
            return self._data.with_columns(expression(_plain(node, self.index)).alias(self.index))[
                self.index
            ]
        except pl.exceptions.PolarsError as error:
            raise bad_call(
                f"The predictor `{node}` cannot be worked out: {str(error).splitlines()[0]}",
                "check the types of its columns.",
            ) from None

    def numbers(self, node: Node) -> Floats:
        """NaN where an input is missing, and infinite where the result is undefined."""
        values = self.evaluate(node)
        if isinstance(values.dtype, pl.Datetime):
            values = values.dt.epoch("us") / 1e6
        elif not (values.dtype.is_numeric() or values.dtype in (pl.Date, pl.Boolean, pl.Null)):
            raise bad_call(f"The predictor `{node}` must be numeric here, not {values.dtype}.")
        return values.cast(pl.Float64).fill_nan(np.inf).to_numpy()

    @cached_property
    def _data(self) -> pl.DataFrame:
        return self.frame.fill_nan(None)

    def _time(self, call: Call) -> pl.Expr:
        return pl.lit(self.clock.instant(call))

    def _lagged(self, call: Call) -> pl.Series:
        """The value so many periods earlier: null if the series has no row for that time."""
        steps = lag_of(call)
        # One axis for all the series, on which each starts out of reach of the one before.
        moves = np.minimum(
            np.diff(self.ordinals, prepend=0) // self.clock.interval.stride, steps + 1
        )
        moves[self.offsets[:-1][self.lengths > 0]] = steps + 1
        places = np.cumsum(moves)
        earlier = np.maximum(np.arange(places.size) - steps, 0)
        near_gaps = np.flatnonzero(places[earlier] != places - steps)
        earlier[near_gaps] = np.searchsorted(places, places[near_gaps] - steps)
        values = self.evaluate(arguments_of(call)["x"]).gather(earlier)
        return pl.select(
            pl.when(pl.Series(places[earlier] == places - steps)).then(values)
        ).to_series()

    def _one_column(self, call: Call) -> pl.Expr:
        is_plain = call.function in CALENDAR and call.function != "holidays"
        columns = list(self.calendar(call).values()) if is_plain else []
        if len(columns) != 1:
            raise bad_call(
                f"`{call}` makes a set of columns, so it cannot be used inside an expression.",
                "make it a term of its own; `:` and `*` cross it with others.",
            )
        return pl.lit(pl.Series(columns[0]))

    def calendar(self, call: Call) -> Columns:
        """The columns of a function of time, under the endings of their names."""
        return getattr(self, f"_{function_of(call)}")(call)

    def knots(self, call: Call) -> tuple[Floats, Floats]:
        """The clock's counts at a trend's knots and, for each series, where the trend is zero."""
        arguments = bind_arguments(call, ("knots", "origin"))
        counts = {
            name: self.clock.count(self.clock.spans(node)[:, 0])
            for name, node in arguments.items()
            if node != Literal(None)
        }
        if "origin" in counts and counts["origin"].size != 1:
            raise bad_call(f"`origin` must be a single time in `{call}`.")
        origins = np.broadcast_to(counts.get("origin", self.origins), self.origins.shape)
        return np.array(list(dict.fromkeys(counts.get("knots", ())))), origins - 1

    def _trend(self, call: Call) -> Columns:
        knots, zeros = self.knots(call)
        hinges = {f"trend_{at}": np.maximum(self.times - knot, 0) for at, knot in enumerate(knots)}
        return {"trend": self.times - zeros[self.series], **hinges}

    def _season(self, call: Call) -> Columns:
        columns: Columns = {}
        for name, period in self.clock.periods(
            bind_arguments(call, ("period",)).get("period")
        ).items():
            if period % 1 or period > MAX_COLUMNS:
                raise bad_call(
                    f"`{call}` needs a whole period of at most {MAX_COLUMNS:,}, not "
                    f"{format_number(period)}.",
                    f"use `fourier({format_number(period)}, K = 5)`, with as many pairs as needed.",
                )
            seasons = np.floor(self.times).astype(np.int64) % int(period)
            columns |= {f"{name}{at + 1}": seasons == at for at in range(1, int(period))}
        return columns

    def _fourier(self, call: Call) -> Columns:
        arguments = bind_arguments(call, ("period", "K"))
        if "K" not in arguments:
            raise bad_call(f"`{call}` needs `K`, the number of pairs.", "write `fourier(K = 2)`.")
        periods = list(self.clock.periods(arguments.get("period")).values())
        times, place = self._distinct_times
        return {
            f"{letter}{harmonic}_{round(period)}": values[place]
            for harmonic, period in harmonics(periods, constant(arguments["K"]))
            for letter, values in waves(times, harmonic, period)
        }

    @cached_property
    def _distinct_times(self) -> tuple[Floats, Ints]:
        return np.unique(self.times, return_inverse=True)

    def _events(self, call: Call) -> Floats:
        at = bind_arguments(call, ("at",)).get("at")
        if at is None:
            raise bad_call(f"`{call}` needs a time.", f'write `{call.function}("2020 Mar")`.')
        return self.clock.count(self.clock.spans(at))

    def _spike(self, call: Call) -> Columns:
        during = np.zeros(self.frame.height, np.bool_)
        for first, last in self._events(call):
            during |= (self.times + 1 > first) & (self.times <= last)
        return {"": during.astype(np.float64)}

    def _step(self, call: Call) -> Columns:
        events = self._events(call)
        if len(events) != 1:
            raise bad_call(f"`{call}` takes one time.", "add a `step()` for each change of level.")
        return {"": (self.times + 1 > events[0, 0]).astype(np.float64)}

    def _festivals(self, call: Call) -> Columns:
        """Whether each period holds a day around Christmas, or one of the holidays of Easter."""
        bind_arguments(call, ())
        distinct, place = np.unique(self.ordinals, return_inverse=True)
        first, stop = self.clock.days(distinct)
        years = [year for year in years_of(first - 7, stop + 14) if year > 1582]
        christmas = np.array([date(year, 12, 25) for year in years], "M8[D]")
        sundays = np.array([easter(year) for year in years], "M8[D]")
        days = {
            f"Christmas{k:+d}" if k else "Christmas": christmas + k for k in (-14, -7, -1, 0, 6, 7)
        }
        days |= {"Good Friday": sundays - 2, "Easter Monday": sundays + 1}
        return {f" {name}": days_within(own, first, stop)[place] for name, own in days.items()}

    def _trading_days(self, call: Call) -> Columns:
        arguments = bind_arguments(call, ("holidays", "by_day"))
        counts = self.clock.weekday_counts(self.ordinals, arguments.get("holidays"))
        if switch(arguments, "by_day"):
            return dict(zip(WEEKDAYS, counts, strict=True))
        return {"": counts[:5].sum(axis=0)}


def _plain(node: Node, index: str) -> Node:
    """Drop package prefixes; read pi as a number, and text compared with the index as a time."""
    if not isinstance(node, Call):
        return Literal(np.pi) if node == Name("pi") else node
    args = [_plain(arg, index) for arg in node.args]
    if node.function in ("==", "!=", "<", "<=", ">", ">=") and Name(index) in args:
        args = [Call(PERIOD_OF, (arg,)) if _is_text(arg) else arg for arg in args]
    keywords = tuple((name, _plain(value, index)) for name, value in node.keywords)
    return Call(function_of(node) or "", tuple(args), keywords)


def _is_text(node: Node) -> bool:
    return isinstance(node, Literal) and isinstance(node.value, str)


def _among(values: pl.Expr, node: Node) -> pl.Expr:
    members = constant(node)
    listed = members if type(members) is tuple else (members,)
    return pl.any_horizontal(False, *(values == member for member in listed))


def _choose(test: pl.Expr, yes: pl.Expr, no: pl.Expr) -> pl.Expr:
    return pl.when(test).then(yes).when(~test).then(no)
