"""Fitting models to a tsibble."""

from __future__ import annotations

from typing import Any

from pyfable.core.errors import bad_call, listing, require_columns
from pyfable.core.formula.syntax import Name, Node, names_in
from pyfable.models.definition import Definition
from pyfable.models.transform.prepared import Prepared
from pyfable.models.transform.response import split_response
from pyfable.tidy.mable.column import (
    ModelColumn,
    context_of,
    refuse_lost_zeros,
    response_name,
    response_panel,
)
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.mable.responses import with_one_response
from pyfable.tidy.table import MODEL
from pyfable.tidy.tsibble.gaps import require_no_gaps
from pyfable.tidy.tsibble.time_verbs import require_regular
from pyfable.tidy.tsibble.tsibble import Tsibble
from pyfable.tidy.tsibble.windows import WINDOW

RESULT_COLUMNS = (".mean", ".fitted", ".resid", ".innov", ".sim")


def model(data: Tsibble, /, *definitions: Definition, **named: Definition) -> Mable:
    """Fit models to every series. Unnamed models are named as they are written.

    A series that cannot be fitted never stops the others: see `Mable.failures`.

    >>> pf.datasets.a10().model(ets=pf.ETS("Cost"), snaive=pf.SNAIVE("Cost"))
    # A mable: 1 x 2
      ets         snaive
      <model>     <model>
      ETS(M,A,M)  SNAIVE
    """

    # Components and residuals can be modelled in turn, as a plain table without their one model.
    if MODEL in data.key and data[MODEL].n_unique() == 1:
        data = data.drop(MODEL)
    if type(data) is not Tsibble:
        data = Tsibble(data.to_polars(), data.index, data.key, data.interval, data.offsets)

    require_regular(data, "A model")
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
        if specification.pools_series and WINDOW in data.key:
            raise bad_call(
                f"{family} pools series, so the later windows under {WINDOW!r} would show it the "
                "future of the earlier ones.",
                "use `.cross_validate()` on the data themselves, which cuts every series at each "
                "origin.",
            )
        plans[name] = family, Prepared(specification, transformation), left
        responses[response_name(response)] = response
    if MODEL in responses:
        raise bad_call(f"The response cannot be named {MODEL!r}.", "change it with `.rename()`.")
    if len(responses) > 1:
        raise bad_call(
            f"The models of a mable must share one response, but these have {listing(responses)}.",
            "call `.model()` once for each.",
        )

    data, response = with_one_response(data, response, (spec for _, spec, _ in plans.values()))
    y = response_panel(data, response)
    refuse_lost_zeros(data, y, [name for _, spec, _ in plans.values() for name in spec.regressors])
    columns = {}
    for name, (family, spec, left) in plans.items():
        context = context_of(data, (*spec.regressors, *spec.transformation.columns))
        columns[name] = ModelColumn(family, spec, left, spec.fit(y, context))
    return Mable(data, response, columns).warn_of_failures()


def _by_name(
    data: Tsibble, unnamed: tuple[Any, ...], named: dict[str, Any]
) -> dict[str, Definition]:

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
    if taken := [name for name in RESULT_COLUMNS if name in (*data.key, data.index)]:
        raise bad_call(
            f"Results have a column {taken[0]!r}, but a key or the index has that name.",
            "change it with `.rename()`.",
        )
    if taken := [name for name in (MODEL, *dict(pairs)) if name in (*data.key, data.index)]:
        raise bad_call(
            f"The name {taken[0]!r} is needed for models, but a key or the index has it.",
            "rename the model, or the column with `.rename()`.",
        )
    return dict(pairs)
