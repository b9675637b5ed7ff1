"""Fitting models to a tsibble."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.core.context import Context, Rows
from pyfable.core.errors import bad_call, listing, require_columns
from pyfable.core.formula.expressions import to_polars
from pyfable.core.formula.syntax import Name, Node, names_in
from pyfable.core.panel import Panel
from pyfable.tidy.keys import key_rows
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.gaps import require_no_gaps

if TYPE_CHECKING:
    from pyfable.models.definition import Definition
    from pyfable.models.transform.prepared import Prepared, PreparedFit
    from pyfable.tidy.mable.mable import Mable
    from pyfable.tidy.tsibble.tsibble import Tsibble


@dataclass(frozen=True, eq=False)
class ModelColumn:
    """One model, fitted to every series."""

    family: str
    model: Prepared
    left_side: Node  # the response, with its transformation
    fit: PreparedFit


def model(data: Tsibble, /, *definitions: Definition, **named: Definition) -> Mable:
    """Fit models to every series. Unnamed models are named as they are written.

    A series that cannot be fitted never stops the others: see `Mable.failures`.

    >>> pf.datasets.a10().model(ets=pf.ETS("Cost"), snaive=pf.SNAIVE("Cost"))
    # A mable: 1 x 2
      ets         snaive
      <model>     <model>
      ETS(M,A,M)  SNAIVE
    """
    # Models need numba, which is slow to import and of no use to the frame verbs.
    from pyfable.models.transform.prepared import Prepared
    from pyfable.models.transform.response import split_response
    from pyfable.tidy.mable.mable import Mable
    from pyfable.tidy.tsibble.tsibble import Tsibble

    # Components and residuals can be modelled in turn, as a plain table without their one model.
    if MODEL in data.key and data[MODEL].n_unique() == 1:
        data = data.drop(MODEL)
    if type(data) is not Tsibble:
        data = Tsibble(data.to_polars(), data.index, data.key, data.interval, data.offsets)

    plans: dict[str, tuple[str, Prepared, Node]] = {}
    responses: dict[str, Node] = {}
    for name, definition in _by_name(data, definitions, named).items():
        left, specification = definition.resolve(data.columns)
        family = definition.family.name
        left = left or Name(data.only_measured(f"{family}()"))
        response, transformation = split_response(left)
        require_columns([*names_in(response), *specification.regressors], data.columns)
        if specification.needs_consecutive_rows:
            require_no_gaps(data, family)
        plans[name] = family, Prepared(specification, transformation), left
        responses[response_name(response)] = response
    if len(responses) > 1:
        raise bad_call(
            f"The models of a mable must share one response, but these have {listing(responses)}.",
            "call `.model()` once for each.",
        )

    y = response_panel(data, response)
    columns = {}
    for name, (family, spec, left) in plans.items():
        context = context_of(data, (*spec.regressors, *spec.transformation.columns))
        columns[name] = ModelColumn(family, spec, left, spec.fit(y, context))
    return Mable(data, response, columns).warn_of_failures()


def _by_name(
    data: Tsibble, unnamed: tuple[Any, ...], named: dict[str, Any]
) -> dict[str, Definition]:
    from pyfable.models.definition import Definition

    pairs = [*((str(definition), definition) for definition in unnamed), *named.items()]
    for _, definition in pairs:
        if not isinstance(definition, Definition):
            raise bad_call(
                f"`.model()` takes models, not {type(definition).__name__}.",
                'call a model function, as in `data.model(ets=pf.ETS("y"))`.',
            )
    if not pairs:
        raise bad_call("`.model()` needs a model.", 'for example `data.model(pf.ETS("y"))`.')
    if len(dict(pairs)) < len(pairs):
        raise bad_call("The same model is given twice.", "name them, as in `.model(a=..., b=...)`.")
    if not len(data):
        raise bad_call("The tsibble has no rows to fit a model to.", "check any filter before it.")
    if taken := [name for name in (MODEL, *dict(pairs)) if name in (*data.key, data.index)]:
        raise bad_call(
            f"The name {taken[0]!r} is needed for models, but a key or the index has it.",
            "rename the model, or the column with `.rename()`.",
        )
    return dict(pairs)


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
