"""The kinds of variable in a formula, with what each remembers of the training data."""

from typing import Self

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.errors import bad_call, listing
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Name, Node
from pyfable.core.state import PerSeries, per_series, record, shared
from pyfable.models.design.bases import Polynomials, Splines
from pyfable.models.design.clock import MAX_COLUMNS
from pyfable.models.design.scope import Columns, Scope
from pyfable.models.design.terms import CALENDAR, arguments_of, function_of

MISSING, UNSEEN = -1, -2


@record("design.variable")
class Variable(PerSeries):
    """A number, a matrix held as a struct, or a function of time."""

    node: Node = shared()

    def columns(self, scope: Scope) -> Columns:
        """Its columns, under the endings of their names. NaN marks a missing value."""
        if isinstance(self.node, Call) and function_of(self.node) in CALENDAR:
            return scope.calendar(self.node)
        if isinstance(self.node, Name) and scope.frame[self.node.name].dtype == pl.Struct:
            fields = scope.frame[self.node.name].struct.unnest()
            return {field.name: field.cast(pl.Float64).to_numpy() for field in fields}
        return {"": scope.numbers(self.node)}


@record("design.curve")
class Curve(Variable):
    """A polynomial or spline in one predictor."""

    x: Node = shared()
    basis: Polynomials | Splines = per_series()

    @classmethod
    def learn(cls, call: Call, scope: Scope) -> Self:
        node = arguments_of(call)["x"]
        x = scope.numbers(node)
        kind = Polynomials if function_of(call) == "poly" else Splines
        known = np.isfinite(x)
        with np.errstate(all="ignore"):
            return cls(
                call, node, kind.learn(call, x[known], scope.series[known], len(scope.lengths))
            )

    def columns(self, scope: Scope) -> Columns:
        x = scope.numbers(self.x)
        with np.errstate(all="ignore"):
            columns = self.basis.at(x, scope.series)
        return {str(at): np.where(np.isfinite(x), c, x) for at, c in enumerate(columns, 1)}


@record("design.category")
class Category(Variable):
    """Text, an enum, a truth value or a ``factor()``: a dummy for each level.

    The levels are the panel's, but a series has only those that it shows, and the first of those
    is its baseline. So it gets the coefficients that it would get alone.
    """

    x: Node = shared()
    levels: tuple[str, ...] = shared()
    seen: Bools = per_series("levels")

    @classmethod
    def learn(cls, node: Node, x: Node, scope: Scope, observed: Bools) -> Self:
        values = scope.evaluate(x)
        distinct = values.drop_nulls().unique()
        if distinct.len() > MAX_COLUMNS:
            raise bad_call(
                f"The predictor `{node}` has {distinct.len():,} categories; the limit is "
                f"{MAX_COLUMNS:,}.",
                "if it holds numbers as text, cast it with `.cast(pl.Float64)`.",
            )
        if values.dtype == pl.Boolean:
            levels = ["FALSE", "TRUE"]
        elif values.dtype in (pl.String, pl.Categorical):
            # Dictionary order with small letters first, as R sorts in an English locale.
            levels = sorted(_as_text(distinct), key=lambda text: (text.casefold(), text.swapcase()))
        else:
            levels = list(dict.fromkeys(_as_text(distinct.sort())))
        if isinstance(node, Call) and node is not x and "levels" in (given := arguments_of(node)):
            asked = _as_text(pl.Series(np.atleast_1d(constant(given["levels"])))).to_list()
            if unlisted := [level for level in levels if level not in asked]:
                raise bad_call(f"The levels of `{node}` leave out {listing(unlisted)}.")
            levels = list(dict.fromkeys(asked))
        codes = _codes(values, levels)
        seen = np.full((len(scope.lengths), len(levels)), values.dtype == pl.Boolean)
        counted = observed & (codes >= 0)
        seen[scope.series[counted], codes[counted]] = True
        return cls(node, x, tuple(levels), seen)

    def codes(self, scope: Scope) -> Ints:
        """Each row's level, `MISSING`, or `UNSEEN` if the series was not trained on it."""
        codes = _codes(scope.evaluate(self.x), list(self.levels))
        known = np.flatnonzero(codes >= 0)
        codes[known[~self.seen[scope.series[known], codes[known]]]] = UNSEEN
        return codes

    def columns(self, scope: Scope) -> Columns:
        codes = self.codes(scope)
        blank: Floats = np.where(codes < 0, np.nan, 0)
        return {level: blank + (codes == at) for at, level in enumerate(self.levels)}

    def present(self, contrasts: bool) -> Bools:
        """The dummies that each series has: with contrasts, all but its baseline's."""
        return (self.seen & (self.seen.cumsum(axis=1) > 1))[:, 1:] if contrasts else self.seen

    def text(self, scope: Scope, row: int) -> str:
        return _as_text(scope.evaluate(self.x)[row : row + 1])[0]


def _as_text(values: pl.Series) -> pl.Series:
    text = values.cast(pl.String)
    if values.dtype == pl.Boolean:
        return text.str.to_uppercase()
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def _codes(values: pl.Series, levels: list[str]) -> Ints:
    if values.dtype.is_numeric() and levels == ["FALSE", "TRUE"]:
        levels = ["0", "1"]
    codes = _as_text(values).cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int64)
    return np.where(values.is_null().to_numpy(), MISSING, codes.fill_null(UNSEEN).to_numpy())
