"""The method of Teunter, Syntetos and Babai (2011)."""

from numbers import Real
from typing import ClassVar

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats
from pyfable.core.context import Context
from pyfable.core.errors import bad_call
from pyfable.core.panel import Panel
from pyfable.core.state import record, shared
from pyfable.models.coefficients import estimates_table
from pyfable.models.contract import Fit, Model, Update
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.intermittent import kernels
from pyfable.models.intermittent.rate import RateFit, demand_status
from pyfable.models.registry import register


@register
def TSB(
    formula: Formula = None,
    *,
    demand_param: float | None = None,
    probability_param: float | None = None,
) -> Definition:
    """Forecast intermittent demand as a smoothed size times a smoothed chance of any demand.

    Unlike Croston's, its forecast falls while nothing sells. Both smoothing parameters are 0.1 by
    default. R equivalent: ``tsintermittent::tsb``, which estimates them.

    >>> data = pf.tsibble({"t": range(8), "y": [0, 6, 0, 6, 0, 0, 0, 0]}, index="t")
    >>> data.model(TSB()).forecast(h=1)[".mean"].round(2).to_list()
    [1.36]
    """
    return _FAMILY.define(**locals())


@record("intermittent.tsb")
class Tsb(Model):
    demand_param: float = 0.1
    probability_param: float = 0.1

    is_from_r: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, bool) or not (isinstance(value, Real) and 0 <= float(value) <= 1):
                raise bad_call(f"`{name}` must be from 0 to 1, not {value!r}.")

    def fit(self, y: Panel, context: Context) -> "TsbFit":
        return TsbFit(y, demand_status(y), self)


@record("intermittent.tsb.fit")
class TsbFit(RateFit):
    model: Tsb = shared()

    def labels(self) -> pl.Series:
        return self.same_label("TSB")

    def rates(self) -> Floats:
        y, rates = self.y, np.empty(self.y.values.size)
        alphas = float(self.model.demand_param), float(self.model.probability_param)
        kernels.smooth_sizes_and_chances(y.values, y.offsets, *alphas, rates)
        return rates

    def tidy(self) -> pl.DataFrame:
        given = vars(self.model).items()
        return estimates_table({name: np.full(len(self.y), value, float) for name, value in given})

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        return TsbFit(y, self.keeping_failures(demand_status(y)), self.model)


_FAMILY = Family("TSB", Tsb)
