"""What can be wrong with the predictors of new data, said so that the column is named."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools
from pyfable.core.errors import bad_call, listing
from pyfable.core.formula.syntax import Name
from pyfable.core.wording import argument_name
from pyfable.models.design.scope import Scope
from pyfable.models.design.terms import inputs_of
from pyfable.models.design.variables import UNSEEN, Category, Variable


def like(past: pl.Series, new: pl.DataFrame) -> pl.Series:
    """A column's new values, in a type that suits its past ones; nulls if there are none."""
    if past.name not in new.columns or new[past.name].null_count() == new.height:
        return past.clear(new.height)
    given = new[past.name]
    if given.dtype == past.dtype or (past.dtype.is_numeric() and given.dtype.is_numeric()):
        return given
    if past.dtype in (pl.String, pl.Categorical, pl.Enum):
        return given.cast(pl.String)
    if past.dtype.is_numeric() and given.dtype == pl.Boolean:
        return given.cast(past.dtype)
    zero_or_one = given.dtype.is_numeric() and ((given == 0) | (given == 1)).all()
    if past.dtype == pl.Boolean and zero_or_one:
        return given.cast(pl.Boolean)
    raise bad_call(
        f"The column {past.name!r} was {past.dtype} in training, but is {given.dtype} in the new "
        "data."
    )


def refuse_unseen(variables: Sequence[Variable], scope: Scope, asked: Bools) -> None:
    """Raise if one of the rows `asked` for has a category that is new to its series."""
    for variable in variables:
        if isinstance(variable, Category):
            rows = np.flatnonzero((variable.codes(scope) == UNSEEN) & asked)
            if rows.size:
                row = int(rows[0])
                seen = np.array(variable.levels)[variable.seen[scope.series[row]]]
                raise bad_call(
                    f"The predictor `{variable.node}` is {variable.text(scope, row)!r} at "
                    f"{_time(scope, row)}, a category that the series was not trained on.",
                    f"use one of {listing(seen.tolist())}.",
                )


def no_future_value(variables: Sequence[Variable], scope: Scope, row: int) -> ValueError:
    """The error for a product of variables that is not finite in a row."""
    term = ":".join(str(variable.node) for variable in variables)
    first = scope.offsets[scope.series[row]]
    for leaf, lag in (found for variable in variables for found in inputs_of(variable.node)):
        if (
            isinstance(leaf, Name)
            and row - lag >= first
            and scope.evaluate(leaf)[row - lag] is None
        ):
            through = "" if term == str(leaf) else f", for `{term}`"
            return bad_call(
                f"The forecast needs the column {leaf.name!r} at {_time(scope, row - lag)}"
                f"{through}, but it has no value there.",
                f"give the predictors' future values in {argument_name('new_data')}, "
                "for every series and period "
                "forecast (a lag also needs the periods before them).",
            )
    return bad_call(
        f"The predictor `{term}` is infinite or undefined at {_time(scope, row)}.",
        f"check its values in {argument_name('new_data')}.",
    )


def _time(scope: Scope, row: int) -> str:
    return scope.clock.interval.label(int(scope.ordinals[row]))
