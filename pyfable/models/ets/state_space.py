"""What fits of the ETS equations share, however they were estimated."""

from abc import abstractmethod

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints, within
from pyfable.core.context import Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.state import per_series, record
from pyfable.core.status import OK
from pyfable.models.contract import Components, InnovationsFit
from pyfable.models.ets import report as tables
from pyfable.models.ets.forms import FORMS, SEASONAL
from pyfable.models.ets.kernels import future
from pyfable.models.ets.layout import ERROR, FITTED, MULTIPLICATIVE, SEASONALS, SEASONS
from pyfable.numerics.extents import Extents, extents_of


@record()
class StateSpaceFit(InnovationsFit):
    form: Ints = per_series()  # a number from ets.forms
    parameters: Floats = per_series("width")  # with the states before the first observation
    final: Floats = per_series("width")  # with the states at the last observation
    skipped: Ints = per_series()  # missing periods since then
    sigma2: Floats = per_series()

    def is_consistent(self) -> bool:
        return (
            within(self.form, 0, len(FORMS) - 1)
            and self.period >= 1 + SEASONAL[self.form[self.status == OK]].any()
            and within(self.skipped, 0, self.y.lengths)
        )

    @property
    def period(self) -> int:
        return self.parameters.shape[1] - SEASONS

    def extents(self) -> Extents:
        """The rows over which the states run, and how many of them count."""
        return extents_of(self.y)

    @abstractmethod
    def history(self, rows: int = SEASONALS + 1) -> Floats:
        """Fitted values, levels, slopes and seasonal states, each laid out like ``y.values``."""

    def fitted(self) -> Floats:
        return self.history(FITTED + 1)[FITTED]

    def innovations(self) -> Floats:
        return self.innovations_from(self.fitted())

    def innovations_from(self, fitted: Floats) -> Floats:
        relative = self.y.spread(FORMS[self.form, ERROR] == MULTIPLICATIVE)
        errors = self.y.values - fitted
        return np.divide(errors, fitted, out=errors, where=relative)

    def innovation_variance(self) -> Floats:
        return self.sigma2

    def moments_as(
        self, forms: Ints, steps: int, early_gamma: bool = False, undamped_start: bool = False
    ) -> Normal:
        """These forms' analytic moments; where there are none, the error-free path and NaN."""
        mean, variance = np.empty((2, len(self.y), steps))
        states = self.final, self.sigma2, self.skipped
        future.moments(forms, *states, early_gamma, undamped_start, mean, variance)
        return Normal(mean, variance)

    def extra_draws(self) -> Ints:
        return self.skipped

    def simulate(self, innovations: Floats, extra: Floats, horizon: Horizon) -> Floats:
        paths = np.empty(innovations.shape)
        future.simulate(FORMS[self.form], self.final, self.skipped, innovations, extra, paths)
        return paths

    def tidy(self) -> pl.DataFrame:
        return tables.coefficients(self)

    def report(self) -> str:
        return tables.report(self)

    def components(self) -> Components:
        return tables.components(self)
