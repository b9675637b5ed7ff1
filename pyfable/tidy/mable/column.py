"""A mable's column, and the inputs that a tsibble gives to a model."""

import numpy as np
import polars as pl

from pyfable.core.context import Context, Rows
from pyfable.core.errors import require_columns
from pyfable.core.formula.expressions import to_polars
from pyfable.core.formula.syntax import Name, Node, names_in
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.models.transform.prepared import Prepared, PreparedFit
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
