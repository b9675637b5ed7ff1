"""`--hierarchy` and `--reconcile`."""

from collections.abc import Sequence
from typing import Any

import click
import polars as pl

from pyfable.compose.hierarchy.methods import Reconciliation, bottom_up, min_trace
from pyfable.compose.hierarchy.proportions import top_down
from pyfable.core.formula.syntax import names_in, parse
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.tsibble.tsibble import Tsibble


def hierarchy_of(given: dict[str, Any]) -> tuple[str | None, str | None]:
    """Take a command's hierarchy and its way to reconcile, if any. It may supply the keys."""
    hierarchy, method = given.pop("hierarchy"), given.pop("reconcile")
    if hierarchy is None:
        if method:
            raise click.UsageError("--reconcile needs --hierarchy, such as 'region / store'.")
        return None, None
    given["key"] = given["key"] or list(dict.fromkeys(names_in(parse(hierarchy))))
    return hierarchy, None if method == "none" else method or "wls_var"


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
