"""A design: the recipe for each series' matrix of predictors, in the past and in the future."""

import math
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, places_within, ranges, within
from pyfable.core.context import Context, Horizon, Rows
from pyfable.core.errors import bad_call, listing, require_columns, warn
from pyfable.core.formula.syntax import Call, Node
from pyfable.core.memory import require_memory
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import PerSeries, per_row, per_series, record, shared
from pyfable.core.time.interval import Interval
from pyfable.models.design import checks
from pyfable.models.design.clock import MAX_COLUMNS, Clock
from pyfable.models.design.holidays import Holidays
from pyfable.models.design.scope import Scope
from pyfable.models.design.terms import CALENDAR, Terms, arguments_of, function_of
from pyfable.models.design.variables import Category, Curve, Variable

INTERCEPT = "(Intercept)"
MAX_CELLS_PER_SERIES = 500_000_000
_POSITION = ".position"

# A column is a product of variables' columns, each given as (variable, column).
Recipe = tuple[tuple[int, int], ...]


class Matrix(NamedTuple):
    """Series ``i`` has the rows from ``starts[i]`` on. Series with equal matrices share one."""

    values: Floats  # (columns, rows); NaN if an input is missing, infinite if it is undefined
    starts: Ints

    def by_row(self, lengths: Ints) -> Floats:
        """The columns with nothing shared, so that each is laid out like the panel's values."""
        return self.values.take(ranges(self.starts, lengths), axis=1)


@record("design")
class Design(PerSeries):
    """It holds the data and builds matrices on demand. Split a large panel with `between`.

    >>> from pyfable.core.formula.syntax import parse
    >>> terms = Terms.of([parse("trend() + season()")])
    >>> design = Design.learn(terms, Panel.of([[5, 3, 6]]), Context(period=2))
    >>> design.names
    ['(Intercept)', 'trend()', 'season()']
    >>> design.future(Horizon(steps=2)).values
    array([[1., 1.],
           [4., 5.],
           [1., 0.]])
    """

    terms: Terms = shared()
    rows: Rows = per_row()
    index: str = shared()
    clock: Clock = shared()
    origins: Floats = per_series()
    # Series with the same number have the same matrix.
    twins: Ints = per_series()
    variables: tuple[Variable, ...] = per_series()
    recipes: tuple[Recipe, ...] = shared()
    # The position among `terms.products` of each column's term; -1 for the intercept.
    assign: tuple[int, ...] = shared()
    # Dummies for categories that a series lacks are absent, and all zero.
    present: Bools = per_series("columns")

    @classmethod
    def learn(
        cls,
        terms: Terms,
        y: Panel,
        context: Context,
        *,
        intercept: bool = True,
        origins: Floats | None = None,
    ) -> Self:
        """`intercept=False` leaves that column out, but codes categories as if it were there."""
        rows, index, clock = _timed_rows(terms, y, context)
        first, twins = _starts_and_twins(terms, rows, index, clock)
        if origins is None:
            # fable starts every trend where the panel's first series starts.
            as_fable = matches_r("regression.trend_origin")
            origins = clock.count(np.resize(first[:1], first.size) if as_fable else first)
        twins = _groups(twins, origins)
        design = cls(
            terms, rows, index, clock, origins, twins, (), (), (), np.empty((len(y), 0), bool)
        )
        scope, empty = design._scope(rows), design._empty_scope()
        observed = ~np.isnan(y.values)
        variables = tuple(_learn_variable(node, scope, empty, observed) for node in terms.variables)
        if any(isinstance(variable, Category) for variable in variables):
            # The levels that a series shows depend on where its response is missing.
            design = replace(design, twins=np.arange(len(y)))
        return replace(design, variables=variables)._with_columns(intercept)

    def is_consistent(self) -> bool:
        # Twins share one matrix, so they must have equally many rows.
        _, example, place = np.unique(self.twins, return_index=True, return_inverse=True)
        return (
            self.width == len(self.assign) == self.present.shape[1]
            and within(self.assign, -1, len(self.terms.products) - 1)
            and np.array_equal(self.rows.lengths[example][place], self.rows.lengths)
        )

    def on(self, y: Panel, context: Context) -> Self:
        """The same columns for other data: trends keep their origins, and splines their knots."""
        rows, index, clock = _timed_rows(self.terms, y, context)
        twins = _groups(self.twins, _starts_and_twins(self.terms, rows, index, clock)[1])
        rows = Rows(
            pl.DataFrame([checks.like(past, rows.frame) for past in self.rows.frame]), y.offsets
        )
        design = replace(self, rows=rows, twins=twins)
        checks.refuse_unseen(self.variables, design._scope(rows), ~np.isnan(y.values))
        return design

    def between(self, start: int, stop: int) -> Self:
        """A range of the series. Unlike `take`, it copies no rows."""
        if stop - start == self.origins.size:
            return self
        offsets = self.rows.offsets[start : stop + 1]
        series = np.arange(start, stop)
        rows = Rows(self.rows.frame[offsets[0] : offsets[-1]], offsets - offsets[0])
        rowless = Rows(self.rows.frame.clear(), np.zeros_like(self.rows.offsets))
        return replace(replace(self, rows=rowless).take(series), rows=rows)

    def warn_collinear(self, aliased: Bools) -> None:
        """Name the columns (series by columns) that were left out because others span them."""
        series, columns = np.nonzero(aliased & self.present)
        if series.size:
            names = self.term_names(series, columns).unique(maintain_order=True)
            where = f" in {np.unique(series).size:,} series" if len(aliased) > 1 else ""
            warn(
                f"Collinear predictors{where}: {listing(names)}. Each is constant, or a "
                "combination of earlier terms, so it has no coefficient and forecasts ignore it."
            )

    @property
    def width(self) -> int:
        return len(self.recipes)

    @property
    def names(self) -> list[str]:
        """R's names for the columns, as the first series has them."""
        endings = self._endings()
        return [
            ":".join(f"{self.variables[v].node}{endings[v][at]}" for v, at in recipe) or INTERCEPT
            for recipe in self.recipes
        ]

    def term_names(self, series: Ints, columns: Ints) -> pl.Series:
        """The names of pairs of series and column. A knot is named by its place in its series."""
        knotted = any(
            function_of(v) == "trend" and str(v) != "trend()" for v in self.terms.variables
        )
        origins = self.origins if knotted else np.zeros(self.origins.size)
        _, examples, kind = np.unique(origins, return_index=True, return_inverse=True)
        names = [name for one in examples[:, None] for name in self.take(one).names]
        return pl.Series("term", names, pl.String).gather(kind[series] * self.width + columns)

    def matrix(self) -> Matrix:
        """The predictors in the training rows."""
        distinct, place = self._distinct()
        values = distinct._multiply_out(distinct._scope(distinct.rows))
        return Matrix(values, distinct.rows.offsets[place])

    def future(self, horizon: Horizon, needed: Bools | None = None) -> Matrix:
        """The predictors in `horizon.steps` rows per series. Lags reach back into the past.

        It raises if a value is missing from a column that is `needed` (series by columns; by
        default, all). Pass False for failed series and for columns without a coefficient.
        """
        needed = self.present if needed is None else needed & self.present
        wanted = np.ones((len(needed), horizon.steps), np.bool_)
        if horizon.wanted is not None:
            wanted = horizon.wanted
        distinct, place = self._distinct()
        scope, ahead = distinct._future_scope(horizon.future.rows, horizon.steps)
        values = distinct._multiply_out(scope).take(ahead, axis=1)
        matrix = Matrix(values, place * horizon.steps)
        unknown = ~np.isfinite(values).reshape(self.width, len(distinct.origins), horizon.steps)
        for column in np.flatnonzero(unknown.any(axis=(1, 2))):
            lacking = unknown[column][place] & wanted & needed[:, [column]]
            if lacking.any():
                series, step = np.argwhere(lacking)[0]
                row = int(ahead[place[series] * horizon.steps + step])
                variables = [distinct.variables[v] for v, _ in self.recipes[column]]
                checks.refuse_unseen(variables, scope, np.arange(scope.frame.height) == row)
                raise checks.no_future_value(variables, scope, row)
        for variable in self.variables:
            # A series that showed one category has no dummy in which a new one would be missed.
            if isinstance(variable, Category):
                lone = (variable.seen.sum(axis=1) == 1) & needed.any(axis=1)
                if lone.any():
                    asked = np.zeros(scope.frame.height, np.bool_)
                    asked[ahead] = (wanted & lone[:, None]).ravel()
                    checks.refuse_unseen([variable], scope, asked)
        return matrix

    def _scope(self, rows: Rows) -> Scope:
        return Scope(rows.frame, rows.offsets, self.index, self.clock, self.origins)

    def _empty_scope(self) -> Scope:
        return self._scope(Rows(self.rows.frame.clear(), np.zeros_like(self.rows.offsets)))

    def _distinct(self) -> tuple[Self, Ints]:
        """One of each set of twins, and each series' place among them."""
        _, examples, place = np.unique(self.twins, return_index=True, return_inverse=True)
        if examples.size == self.twins.size:
            return self, np.arange(self.twins.size)
        return self.take(examples), place

    def _endings(self) -> list[list[str]]:
        first = self.take(np.arange(min(self.origins.size, 1)))
        scope, endings = first._empty_scope(), []
        for variable in first.variables:
            names = list(variable.columns(scope))
            if isinstance(variable.node, Call) and function_of(variable.node) == "trend":
                knots, zeros = scope.knots(variable.node)
                names[1:] = [f"trend_{format_number(knot - zeros.sum())}" for knot in knots]
            endings.append(
                names if len(names) > 1 or isinstance(variable, Category) else [""] * len(names)
            )
        return endings

    def _with_columns(self, intercept: bool) -> Self:
        """Lay out the columns, coding categories by the rules of R's ``model.matrix()``."""
        count = self.origins.size
        widths = [len(names) for names in self._endings()]
        spanned = self.terms.intercept is not False
        recipes: list[Recipe] = [()] if intercept and spanned else []
        assign = [-1] * len(recipes)
        present = [np.ones(count, np.bool_)] * len(recipes)
        for position, term in enumerate(self.terms.products):
            choices = []
            for v in term:
                variable = self.variables[v]
                has = np.ones((count, widths[v]), np.bool_)
                if isinstance(variable, Category):
                    # A level is left out when an earlier term, or the intercept, stands for it.
                    rest, earlier = set(term) - {v}, self.terms.products[:position]
                    covered = not rest or any(rest.issubset(other) for other in earlier)
                    has, spanned = variable.present(contrasts=covered and spanned), True
                skipped = widths[v] - has.shape[1]
                choices.append([((v, at + skipped), flags) for at, flags in enumerate(has.T)])
            self._check_size(len(recipes) + math.prod(map(len, choices)))
            for parts in product(*reversed(choices)):  # the first variable changes fastest
                recipes.append(tuple(part for part, _ in reversed(parts)))
                present.append(reduce(np.logical_and, (flags for _, flags in parts)))
                assign.append(position)
        mask = np.array(present, np.bool_).reshape(len(recipes), count).T.copy()
        return replace(self, recipes=tuple(recipes), assign=tuple(assign), present=mask)

    def _check_size(self, width: int) -> None:
        longest = int(np.diff(self.rows.offsets).max(initial=0))
        if width > MAX_COLUMNS or width * longest > MAX_CELLS_PER_SERIES:
            raise bad_call(
                f"The formula makes at least {width:,} columns for {longest:,} rows. The limits "
                f"are {MAX_COLUMNS:,} columns and {MAX_CELLS_PER_SERIES:,} cells per series.",
                "use `fourier()` for long seasonal periods, and fewer interactions.",
            )

    def _multiply_out(self, scope: Scope) -> Floats:
        hint = "use `fourier()` for long seasonal periods, and fewer interactions."
        require_memory(24.0 * self.width * scope.frame.height, "This regression", hint)
        parts = [list(variable.columns(scope).values()) for variable in self.variables]
        values = np.ones((self.width, scope.frame.height))
        for column, recipe, present in zip(values, self.recipes, self.present.T, strict=True):
            with np.errstate(all="ignore"):
                for v, at in recipe:
                    column *= parts[v][at]
            if len(recipe) > 1:  # zero times infinity is undefined, not missing
                missing = reduce(np.logical_or, (np.isnan(parts[v][at]) for v, at in recipe))
                column[np.isnan(column) & ~missing] = np.inf
            if not present.all():
                column[~present[scope.series]] = 0
        return values

    def _future_scope(self, given: Rows | None, steps: int) -> tuple[Scope, Ints]:
        """Each series' last rows, as far back as lags reach, then the future; and where that is."""
        past, interval = self.rows, self.clock.interval
        count, ends = self.origins.size, past.offsets[1:]
        if given is None or not self.terms.columns:
            last = _ordinals_at(past.frame[self.index], ends - 1, np.diff(past.offsets), interval)
            ordinals = last[:, None] + interval.stride * np.arange(1, steps + 1)
            coming = interval.times(ordinals.ravel(), self.index).to_frame()
        else:
            coming = given.frame
        coming = pl.DataFrame([checks.like(column, coming) for column in past.frame])
        kept = np.minimum(np.diff(past.offsets), self.terms.longest_lag)
        offsets = offsets_from(kept + steps)
        ahead = ranges(offsets[:-1] + kept, np.full(count, steps))
        if kept.any():
            recent = past.frame[ranges(ends - kept, kept)]
            order = np.empty(offsets[-1], np.int64)
            order[np.concatenate([ranges(offsets[:-1], kept), ahead])] = np.arange(offsets[-1])
            coming = pl.concat([recent, coming], how="vertical_relaxed")[order]
        return self._scope(Rows(coming, offsets)), ahead


def _timed_rows(terms: Terms, y: Panel, context: Context) -> tuple[Rows, str, Clock]:
    """The index and the columns that are used. Bare series are numbered from zero."""
    frame = pl.DataFrame() if context.rows is None else context.rows.frame
    require_columns(terms.columns, frame.columns)
    index, interval = context.index, context.interval
    if index is None or interval is None or index not in frame.columns:
        index, interval = _POSITION, Interval("unit")
        positions = pl.Series(index, places_within(y.lengths))
        frame = pl.DataFrame([*frame, positions])
    columns = [frame[name] for name in dict.fromkeys((index, *terms.columns))]
    return Rows(pl.DataFrame(columns), y.offsets), index, Clock(interval, context.period)


def _starts_and_twins(terms: Terms, rows: Rows, index: str, clock: Clock) -> tuple[Ints, Ints]:
    """Each series' first ordinal, and its group: functions of time agree on equal spans."""
    lengths, times = np.diff(rows.offsets), rows.frame[index]
    first, last = (
        _ordinals_at(times, at, lengths, clock.interval)
        for at in (rows.offsets[:-1], rows.offsets[1:] - 1)
    )
    alone = np.arange(lengths.size)
    if terms.columns:
        return first, alone
    gappy = last - first != (lengths - 1) * clock.interval.stride
    return first, _groups(first, np.where(gappy, -1 - alone, lengths))


def _ordinals_at(times: pl.Series, rows: Ints, lengths: Ints, interval: Interval) -> Ints:
    ordinals = np.zeros(rows.size, np.int64)
    ordinals[lengths > 0] = interval.ordinals(times.gather(rows[lengths > 0]))
    return ordinals


def _groups(first: Ints, second: Ints | Floats) -> Ints:
    """A number for each distinct pair."""
    ranks = [np.unique(key, return_inverse=True)[1] for key in (first, second)]
    return ranks[0] * first.size + ranks[1]


def _learn_variable(node: Node, scope: Scope, empty: Scope, observed: Bools) -> Variable:
    """`empty` has the columns of `scope` and no rows, to find an expression's type cheaply."""
    function = function_of(node)
    if isinstance(node, Call) and function == "holidays":
        return Holidays.learn(node, scope)
    if function in CALENDAR:
        return Variable(node)
    if isinstance(node, Call) and function in ("poly", "ns", "bs"):
        return Curve.learn(node, scope)
    if isinstance(node, Call) and function in ("factor", "as.factor"):
        return Category.learn(node, arguments_of(node)["x"], scope, observed)
    if empty.evaluate(node).dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean):
        return Category.learn(node, node, scope, observed)
    return Variable(node)
