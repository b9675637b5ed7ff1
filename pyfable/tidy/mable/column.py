"""A mable's column, and the inputs that a tsibble gives to a model."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pyfable.core.arrays import ranges
from pyfable.core.context import Context, Rows
from pyfable.core.errors import bad_call, require_columns
from pyfable.core.formula.expressions import to_polars
from pyfable.core.formula.syntax import Name, Node, names_in
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.models.transform.prepared import Prepared, PreparedFit
from pyfable.numerics.extents import extents_of
from pyfable.tidy.keys import key_rows
from pyfable.tidy.tsibble.tsibble import Tsibble


@record("column", eq=False)
class ModelColumn:
    """One model, fitted to every series."""

    family: str
    model: Prepared
    left_side: Node  # the response, with its transformation
    fit: PreparedFit


def response_name(response: Node) -> str:
    return response.name if isinstance(response, Name) else str(response)


def response_panel(data: Tsibble, response: Node) -> Panel:
    require_columns(names_in(response), data.columns)
    return data.panel(response.name if isinstance(response, Name) else to_polars(response))


def context_of(data: Tsibble, regressors: tuple[str, ...] = ()) -> Context:
    require_columns(regressors, data.columns)
    frame = pl.DataFrame([data[name] for name in dict.fromkeys((data.index, *regressors))])
    return Context(
        period=data.interval.period,
        interval=data.interval,
        index=data.index,
        rows=Rows(frame, np.asarray(data.offsets)),
        keys=key_rows(data.key_data()),
    )


def refuse_lost_zeros(data: Tsibble, y: Panel, regressors: Sequence[str]) -> None:
    """``fill_gaps(units=0)`` leaves the regressors null, and a regression would skip those rows."""
    for name in dict.fromkeys(regressors):
        if not data[name].has_nulls():
            continue
        # Rows before a regressor's first value or after its last were not inserted among others.
        known = extents_of(y.with_values(np.where(data[name].is_null(), np.nan, 0)))
        inner = ranges(known.first, known.stop - known.first)
        if lost := data[name].gather(inner[y.values[inner] == 0]).null_count():
            raise bad_call(
                f"{lost:,} rows with a response of zero have no {name!r}. A regression would leave "
                "them out, and forecast too high.",
                f"give {name!r} its real value there: 0 for no promotion, but for a price "
                "perhaps the last one, with `.forward_fill()`. To leave those rows out, make "
                "their response null.",
            )
