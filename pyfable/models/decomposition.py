"""What decompositions share: they have components, and do not forecast."""

from typing import ClassVar, NoReturn

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.errors import bad_call
from pyfable.core.panel import Panel
from pyfable.core.state import per_row, per_series, record, shared
from pyfable.models.contract import Components, Fit, Model, Update


class Decomposition(Model):
    forecasts: ClassVar[bool] = False
    label: ClassVar[str]


@record("decomposition.fit")
class DecompositionFit(Fit):
    """The components are all that a decomposition estimates, so it keeps them."""

    model: Decomposition = shared()
    method: str = shared()
    equation: str = shared()
    # The trend comes first; the irregular part and the seasonally adjusted series come last.
    names: tuple[str, ...] = shared()
    parts: tuple[Panel, ...] = per_row()
    multiplicative: Bools = per_series()

    def labels(self) -> pl.Series:
        return self.same_label(self.model.label)

    def components(self) -> Components:
        columns = dict(zip(self.names, (part.values for part in self.parts), strict=True))
        return Components(columns, np.zeros(len(self.y), np.int64), self.method, self.equation)

    def fitted(self) -> Floats:
        """The trend and seasons together, which STL also has where the data are missing."""
        trend, *seasons = (part.values for part in self.parts[:-2])
        season = np.nansum(seasons, axis=0)
        return np.where(self.y.spread(self.multiplicative), trend * season, trend + season)

    def glance(self) -> dict[str, Floats]:
        return {}

    def report(self) -> str:
        return f"\n{self.method} decomposition: {self.equation}"

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        """With no parameters to keep, this decomposes the new series afresh."""
        return self.model.fit(y, context)

    def forecast(self, horizon: Horizon) -> NoReturn:
        raise bad_call(
            f"{self.method} is a decomposition, which cannot forecast or simulate.",
            "look at it with `.components()`, or forecast its components with "
            '`pf.decomposition_model(pf.STL("y"), pf.ETS("season_adjust"))`.',
        )
