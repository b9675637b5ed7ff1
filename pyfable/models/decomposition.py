"""What decompositions share: they have components, and do not forecast."""

from dataclasses import dataclass
from typing import ClassVar, NoReturn

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools, Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.errors import bad_call
from pyfable.core.panel import Panel
from pyfable.models.contract import SERIES, Components, Fit, Model


class Decomposition(Model):
    forecasts: ClassVar[bool] = False
    label: ClassVar[str]


@dataclass(frozen=True, eq=False)
class DecompositionFit(Fit):
    """The components are all that a decomposition estimates, so it keeps them."""

    model: Decomposition
    method: str
    equation: str
    # The trend comes first; the irregular part and the seasonally adjusted series come last.
    names: tuple[str, ...]
    parts: tuple[Panel, ...]
    multiplicative: Bools

    def labels(self) -> pl.Series:
        return pl.repeat(self.model.label, len(self.y), eager=True)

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

    def tidy(self) -> pl.DataFrame:
        return pl.DataFrame(schema={SERIES: pl.Int64, "term": pl.String, "estimate": pl.Float64})

    def report(self, series: int) -> str:
        return f"\n{self.method} decomposition: {self.equation}"

    def refit(self, y: Panel, context: Context, *, reestimate: bool, reinitialise: bool) -> Fit:
        """With no parameters to keep, this decomposes the new series afresh."""
        return self.model.fit(y, context)

    def forecast(self, horizon: Horizon) -> NoReturn:
        self._refuse()

    def innovation_variance(self) -> NoReturn:
        self._refuse()

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> NoReturn:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise bad_call(
            f"{self.method} is a decomposition, which cannot forecast or simulate.",
            "look at it with `.components()`, or forecast its components with "
            '`pf.decomposition_model(pf.STL("y"), pf.ETS("season_adjust"))`.',
        )
