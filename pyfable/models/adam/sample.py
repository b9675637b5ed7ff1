"""A panel with its regressors, and what the engine sees of them."""

from typing import NamedTuple

import numpy as np

from pyfable.core.arrays import Bools
from pyfable.core.panel import Panel
from pyfable.core.status import FIRST_MODEL_STATUS
from pyfable.models.adam.options import AdamOptions
from pyfable.models.arima.task import Regressors
from pyfable.models.design import Design
from pyfable.models.es.estimation import EsEstimates, Task, in_chunks
from pyfable.models.es.kernels.regression import starting_coefficients
from pyfable.models.es.layout import EMPTY_EXTRAS, Extras

INFINITE_REGRESSOR = FIRST_MODEL_STATUS


def regressors_of(design: Design | None, y: Panel) -> Regressors:
    if design is None:
        return Regressors.none(y.offsets)
    return Regressors.of(design.matrix(), y.offsets, tuple(design.names), ~design.present)


class Sample(NamedTuple):
    y: Panel
    x: Regressors
    options: AdamOptions

    def has_infinite_regressor(self) -> Bools:
        return self.y.sums(np.isinf(self.x.values).sum(axis=1)) > 0

    def as_seen(self) -> tuple[Panel, Extras]:
        """A row that lacks a regressor is missing. Demand that never occurs has a size of 1."""
        y, values = self.y, self.y.values
        if self.options.occurrence != "none":
            values = values + y.spread(y.sums(abs(values)) == 0)
        if not self.x.names:
            return y.with_values(values), EMPTY_EXTRAS
        known = np.isfinite(self.x.values)
        usable = known.all(axis=1) & ~y.spread(self.has_infinite_regressor())
        x = np.ascontiguousarray(np.where(known, self.x.values, 0.0))
        return y.with_values(np.where(usable, values, np.nan)), EMPTY_EXTRAS._replace(x=x)

    def redundant(self) -> Bools:
        """Each series' regressors that a constant and the earlier ones span."""
        seen, extras = self.as_seen()
        return np.isnan(starting_coefficients(seen.values, seen.offsets, extras.x, False)[:, 0])

    def estimate(self, task: Task) -> EsEstimates:
        seen, extras = self.as_seen()
        return in_chunks(seen, self.options.periods[-1], self.options, task, extras)
