"""The Box-Cox transformation and its inverse, as polars expressions."""

from collections.abc import Callable

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.errors import finite_number
from pyfable.models.transform.steps import BoxCox

Column = str | pl.Expr


def box_cox(column: Column, lambda_: float | Column) -> pl.Expr:
    """``(y ** lambda_ - 1) / lambda_``, or the logarithm if `lambda_` is zero.

    `lambda_` is a number, or a column with one for each row. Where the transformation is undefined
    the result is null. To model the transformed series, write ``box_cox(y, 0.3)`` in the formula
    instead, so that the forecasts are transformed back.

    R equivalent: ``fabletools::box_cox``.

    >>> pl.DataFrame({"y": [1, 4, 9]}).select(box_cox("y", 0.5))["y"].round(6).to_list()
    [0.0, 2.0, 4.0]
    """
    return _applied(BoxCox.forward, column, lambda_)


def inv_box_cox(column: Column, lambda_: float | Column) -> pl.Expr:
    """The inverse of `box_cox`. R equivalent: ``fabletools::inv_box_cox``.

    >>> pl.DataFrame({"z": [0, 2, 4]}).select(inv_box_cox("z", 0.5))["z"].to_list()
    [1.0, 4.0, 9.0]
    """
    return _applied(BoxCox.inverse, column, lambda_)


def _applied(
    direction: Callable[[BoxCox, Floats], Floats], column: Column, lambda_: float | Column
) -> pl.Expr:
    power = lambda_ if isinstance(lambda_, Column) else pl.lit(finite_number("lambda_", lambda_))
    inputs = [pl.col(one) if isinstance(one, str) else one for one in (column, power)]

    @np.errstate(all="ignore")
    def transform(batch: list[pl.Series]) -> pl.Series:
        values, powers = (one.cast(pl.Float64).to_numpy() for one in batch)
        return pl.Series(direction(BoxCox(powers), values), nan_to_null=True)

    return pl.map_batches(inputs, transform, pl.Float64, is_elementwise=True)  # type: ignore[arg-type]
