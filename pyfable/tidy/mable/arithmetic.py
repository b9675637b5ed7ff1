"""Combinations of a mable's models, written as arithmetic on its columns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, require_columns
from pyfable.tidy.tsibble.frame_verbs import expressions

if TYPE_CHECKING:
    from pyfable.tidy.mable.mable import Mable


def with_columns(mable: Mable, *columns: Any, **named: Any) -> Mable:
    """Add weighted averages of the fitted models; see `Mable.combine`. In R: ``mutate``.

    >>> fit = pf.datasets.a10().model(a=pf.NAIVE(), b=pf.MEAN())
    >>> fit.with_columns(both=(pl.col("a") + pl.col("b")) / 2).columns
    ['a', 'b', 'both']
    """
    for expression in expressions(columns, named):
        name = expression.meta.output_name()
        models = [*dict.fromkeys(expression.meta.root_names())]
        require_columns(models, mable.models, "mable's models")
        weights = _weights(expression, models) if models else None
        if weights is None:
            raise bad_call(
                f"{name!r} is not an average of models, with weights that sum to 1.",
                'write it as in `(pl.col("a") + pl.col("b")) / 2`.',
            )
        mable = mable.combine(name, *models, weights=weights.tolist())
    return mable


def _weights(expression: pl.Expr, models: list[str]) -> Floats | None:
    """Each weight is the value when that model alone is 1. Other values show if that is all."""
    checks = np.random.default_rng(0).normal(size=(20, len(models)))
    table = pl.DataFrame(np.vstack([np.eye(len(models)), checks]), models, orient="row")
    values = table.with_columns(expression.alias("(value)"))["(value)"].cast(pl.Float64).to_numpy()
    weights, checked = np.split(values, [len(models)])
    is_average = np.isclose(weights.sum(), 1) and np.allclose(checks @ weights, checked)
    return weights if is_average else None
