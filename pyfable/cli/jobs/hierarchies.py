"""`--hierarchy` and `--reconcile`."""

from collections.abc import Sequence

import polars as pl

from pyfable.compose.hierarchy.methods import Reconciliation, bottom_up, min_trace, top_down
from pyfable.core.formula.syntax import names_in, parse
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.tsibble.tsibble import Tsibble


def keys_in(hierarchy: str) -> list[str]:
    return list(dict.fromkeys(names_in(parse(hierarchy))))


def with_aggregates(data: Tsibble, hierarchy: str, responses: Sequence[str]) -> Tsibble:
    """Responses are summed. Other numbers are averaged, which suits a price or a share."""
    numbers = [
        name
        for name in data.measured_vars
        if data[name].dtype.is_numeric() or data[name].dtype == pl.Boolean
    ]
    return data.aggregate_key(
        hierarchy, *(pl.sum(name) if name in responses else pl.mean(name) for name in numbers)
    )


def reconciliation(method: str, model: str) -> Reconciliation:
    if method in ("bottom_up", "top_down"):
        return bottom_up(model) if method == "bottom_up" else top_down(model)
    return min_trace(model, method)  # type: ignore[arg-type]


def reconciled(fit: Mable, method: str) -> Mable:
    """Each model is replaced by its reconciled self."""
    return fit.reconcile(**{name: reconciliation(method, name) for name in fit.models})  # type: ignore[arg-type]
