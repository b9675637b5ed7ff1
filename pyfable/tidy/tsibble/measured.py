"""What a plot, a correlation or a feature is of: a column, or an expression over columns."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from pyfable.core.context import Rows
from pyfable.core.errors import bad_call, require_columns, whole_number
from pyfable.core.formula.expressions import constant, to_polars
from pyfable.core.formula.syntax import Call, Node, bind_arguments, names_in, parse
from pyfable.models.transform.response import box_cox_of
from pyfable.models.transform.steps import Transformation
from pyfable.tidy.tsibble.time_verbs import difference, lagged

if TYPE_CHECKING:
    from pyfable.tidy.tsibble.tsibble import Tsibble

Column = str | pl.Expr | None


def measured(data: Tsibble, y: Column, needed_for: str) -> tuple[str, str | pl.Expr]:
    """The label and the values for a column, an R expression such as "log(y)", or a polars one."""
    if isinstance(y, pl.Expr):
        return y.meta.output_name(), y
    y = data.only_measured(needed_for) if y is None else y
    if not isinstance(y, str):
        raise bad_call(
            f"{needed_for} takes a column's name or an expression, not a {type(y).__name__}.",
            "pass other arguments by name.",
        )
    if y in data.columns:
        return y, y
    require_columns(names_in(tree := parse(y)), data.columns)
    return y, _expression(data, tree)


def _expression(data: Tsibble, node: Node) -> pl.Expr:
    """Beside a formula's functions, these know the series: they never reach into another."""

    def arguments(call: Call, *counts: str) -> tuple[pl.Expr, list[int]]:
        bound = bind_arguments(call, ("x", *counts))
        if "x" not in bound:
            raise bad_call(f"`{call}` needs a column.")
        numbers = [whole_number(n, constant(bound[n])) if n in bound else 1 for n in counts]
        return _expression(data, bound["x"]), numbers

    def differenced(call: Call) -> pl.Expr:
        x, counts = arguments(call, "lag", "differences")
        return difference(x, *counts)

    def earlier(call: Call) -> pl.Expr:
        x, counts = arguments(call, "n")
        return lagged(x, *counts)

    def box_cox(call: Call) -> pl.Expr:
        inner, steps = box_cox_of(call)
        x = data.panel(_expression(data, inner))
        rows = Rows(data.to_polars(), data.offsets)
        transformation = Transformation(steps).estimated(x, data.interval.period, rows)
        values = transformation.shaped(x.spread).forward(x.values)
        return pl.lit(pl.Series(values, nan_to_null=True))

    return to_polars(node, {"difference": differenced, "lag": earlier, "box_cox": box_cox})
