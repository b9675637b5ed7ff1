"""The effects of regressors, which AUTO takes out before its members see a series.

    y + offset = (base + offset) * exp(effect)     or     y = base + effect

The likelihood chooses between these for each series. The offset lets zeros have a logarithm.
"""

from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from pyfable.compose.auto.kernels.regression import LINEAR
from pyfable.compose.auto.regressors.estimation import Estimates, on_best_scale, predictor_scale
from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.context import Horizon
from pyfable.core.formula.syntax import Call, Literal, bind_arguments
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_row, record
from pyfable.models.contract import SERIES
from pyfable.models.design import Design, Terms
from pyfable.models.design.holidays import PARAMETERS as HOLIDAY_PARAMETERS
from pyfable.models.design.terms import function_of

# AUTO adds this term to weekly data.
FESTIVALS = Call("festivals", ())


@record("auto.effects")
class Effects(Estimates):
    design: Design = per_row()

    def is_consistent(self) -> bool:
        return self.coefficients.shape[1] == self.design.width

    @classmethod
    def learn(cls, design: Design, y: Panel, periods: tuple[float, ...], may_log: Bools) -> Self:
        # Nobody asked for the festivals, so they must prove themselves.
        terms = design.terms
        is_doubtful = np.array(
            [terms.variables[terms.products[at][0]] == FESTIVALS for at in design.assign]
        )

        def learn_chunk(start: int, stop: int) -> Estimates:
            own = y.take(np.arange(start, stop))
            x = design.between(start, stop).matrix().by_row(own.lengths)
            return on_best_scale(own, x, periods, may_log[start:stop], is_doubtful)

        seconds = 2e-8 * y.lengths * (design.width + 3) ** 2
        found = Estimates.join(run_in_chunks(learn_chunk, seconds, "Fitting regressors"))
        return cls(design=design, **dict(found.own_fields()))

    def along(self, y: Panel) -> tuple[Floats, Floats]:
        """The factor and the shift of each row. A missing predictor is taken to be at its mean."""

        def of_chunk(start: int, stop: int) -> Floats:
            lengths = y.lengths[start:stop]
            x = self.design.between(start, stop).matrix().by_row(lengths)
            return self._effect(x, np.repeat(np.arange(start, stop), lengths), missing=0)

        effect = np.concatenate(run_in_chunks(of_chunk, 5e-8 * y.lengths * self.design.width))
        return self._factors_and_shifts(effect, y.spread(np.arange(len(y))))

    def ahead(self, horizon: Horizon) -> tuple[Floats, Floats]:
        """The same for each series and step. Only predictors that have an effect are needed."""
        steps = np.full(self.scale.size, horizon.steps)
        x = self.design.future(horizon, self.coefficients != 0).by_row(steps)
        series = np.repeat(np.arange(steps.size), steps)
        factors, shifts = self._factors_and_shifts(self._effect(x, series, np.nan), series)
        return factors.reshape(-1, horizon.steps), shifts.reshape(-1, horizon.steps)

    def removed_from(self, y: Panel) -> Panel:
        factors, shifts = self.along(y)
        return y.with_values((y.values - shifts) / factors)

    def _effect(self, x: Floats, series: Ints, missing: float) -> Floats:
        effect = np.zeros(series.size)
        for j, column in enumerate(x):
            column = np.where(self.is_flag[series, j], np.nan_to_num(column), column)
            values = predictor_scale(column, self.floors[series, j]) - self.centres[series, j]
            values = np.where(np.isfinite(values), values, missing)
            weights = self.coefficients[series, j]
            effect += np.where(weights == 0, 0, values) * weights
        return effect

    def _factors_and_shifts(self, effect: Floats, series: Ints) -> tuple[Floats, Floats]:
        is_log = self.scale[series] != LINEAR
        factors = np.exp(np.where(is_log, np.clip(effect, *self.limits[series].T), 0))
        return factors, np.where(is_log, self.offset[series] * (factors - 1), effect)

    def tidy(self) -> pl.DataFrame:
        """The coefficients that are not zero, named "log(x)" where the logarithm is used."""
        series, columns = np.nonzero(self.coefficients)
        names = self.design.term_names(series, columns)
        names = ("log(" + names + ")").zip_with(pl.Series(self.floors[series, columns] > 0), names)
        return pl.DataFrame(
            {SERIES: series, "term": names, "estimate": self.coefficients[series, columns]}
        )


def with_common_holidays(terms: Terms) -> Terms:
    """Add what all holidays do, from which each one departs only as far as the data show."""
    common = [
        replace(node, keywords=(*node.keywords, ("by_name", Literal(False))))
        for node in terms.variables
        if isinstance(node, Call) and function_of(node) == "holidays"
        if "by_name" not in bind_arguments(node, HOLIDAY_PARAMETERS)
    ]
    return terms.with_variables(common)
