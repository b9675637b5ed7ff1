"""A fitted model of `tslm`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from pyfable.classic.arguments import checks_switches
from pyfable.classic.containers import Named, Table
from pyfable.classic.fitted_models import FittedModel, confidence_table
from pyfable.classic.forecasting.error_table import warn_if_undefined
from pyfable.classic.forecasting.regression.summary import LinearSummary, format_estimates
from pyfable.classic.forecasting.regression.variables import (
    MADE_FROM_TIME,
    Computed,
    column_of,
    context_of,
    leaves_of,
    time_column,
    variables_in,
)
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.series import Ts
from pyfable.core.arrays import Floats
from pyfable.core.context import Horizon
from pyfable.core.errors import bad_call
from pyfable.models.tslm.fit import TslmFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearModel(FittedModel):
    """The result of `tslm`. With `lambda_`, the residuals are on the Box-Cox scale."""

    coefficients: Named
    residuals: Ts
    fitted_values: Ts
    rank: int
    df_residual: int
    method: str = "Linear regression model"
    engine: TslmFit = field(repr=False)
    variables: Mapping[str, Any] = field(repr=False)
    rows_before: int = field(repr=False)  # that `subset` cut from the start
    rows_after: int = field(repr=False)

    @property
    def fitted(self) -> Ts:
        return self.fitted_values

    @property
    def design(self) -> Floats:
        """The rows of the design matrix that were used. R equivalent: ``model.matrix``."""
        return self.engine.design.matrix().values.T[~np.isnan(self.residuals.values)]

    @property
    def nobs(self) -> int:
        return self.residuals.n_observed

    @property
    def sigma(self) -> float:
        return float(self.engine.sigma2[0]) ** 0.5

    @property
    def loglik(self) -> float:
        return float(self.engine.glance()["log_lik"][0])

    @property
    def aic(self) -> float:
        """From the full likelihood, as `bic` is. Those of `CV` leave out its constant."""
        return 2 * (self.rank + 1 - self.loglik)

    @property
    def bic(self) -> float:
        return float(np.log(self.nobs)) * (self.rank + 1) - 2 * self.loglik

    def vcov(self) -> Table:
        """The estimates' covariance. Collinear terms have no row."""
        estimated = np.flatnonzero(~np.isnan(self.engine.coefficients[0]))
        names = [self.engine.design.names[at] for at in estimated]
        root = self.sigma * np.linalg.inv(np.linalg.qr(self.design[:, estimated], mode="r"))
        return Table(root @ root.T, names, names)

    def confint(self, parm: str | Sequence[str] | None = None, level: float = 0.95) -> Table:
        """Student's t intervals for the coefficients, or for those named in `parm`."""
        return confidence_table(self.coefficients, self.vcov(), parm, level, self.df_residual)

    def __repr__(self) -> str:
        return f"\nCall:\n{self.call}\n\n{format_estimates(self.coefficients)}\n"

    def summary(self) -> LinearSummary:
        return LinearSummary.of(self.engine, self.call)

    @checks_switches
    def forecast(
        self,
        newdata: Any = None,
        h: int | None = None,
        level: Levels = (80, 95),
        fan: bool = False,
        biasadj: bool | None = None,
    ) -> Forecast:
        """Forecast a step for each row of `newdata`, or `h` (10) steps if no predictor needs it.

        `newdata` is a dict, a frame or a multiple series; or plain values, if the model has one
        predictor. Intervals use Student's t. R equivalent: ``forecast::forecast.lm``.
        """
        if isinstance(newdata, int) and not self._predictors():
            raise bad_call(
                "The first argument of a regression's forecast is `newdata`.", "write `h=`."
            )
        given = self._named(newdata)
        rows = max((len(v) if hasattr(v, "__len__") else 1 for v in given.values()), default=None)
        steps = horizon_of(next(n for n in (h, rows, 10) if n is not None), self.x)
        # Like R, take the rows of newdata in order, whatever times they have.
        times, terms = self.x.after(np.zeros(steps)), self.engine.design.terms
        columns = []
        for leaf in leaves_of(terms):
            if isinstance(leaf, Computed):
                ahead = leaf.value(self.variables, steps)
                if self.rows_after:
                    whole = np.concatenate([leaf.value(self.variables, None).values, ahead.values])
                    ahead = times.like(whole[-steps - self.rows_after :][:steps], ahead.names)
                columns.append(column_of(leaf.name, ahead, times))
            elif leaf.name in MADE_FROM_TIME and leaf.name not in self.variables:
                columns.append(time_column(leaf.name, times, self.rows_before + len(self.x)))
            else:
                columns.append(self._future_column(leaf.name, given, times))
        future = context_of(columns, steps, self.rows_before + len(self.x))
        distribution = self.engine.forecast(Horizon(steps, future))
        return self.forecast_from(distribution, levels_of(level, fan), biasadj=biasadj)

    def _predictors(self) -> list[str]:
        leaves = leaves_of(self.engine.design.terms)
        return [x.name for x in leaves if x.name in self.variables and not isinstance(x, Computed)]

    def _named(self, newdata: Any) -> dict[str, Any]:
        if newdata is None:
            return {}
        if given := variables_in(newdata, timed=False):
            return given
        if len(self._predictors()) != 1:
            raise bad_call(
                "`newdata` needs a name for each column.", "pass a dict, as in `{'price': [9, 8]}`."
            )
        return {self._predictors()[0]: newdata}

    def _future_column(self, name: str, given: Mapping[str, Any], times: Ts) -> pl.Series:
        past = self.engine.design.rows.frame[name]
        if name not in given and past.dtype == pl.Struct and set(past.struct.fields) <= set(given):
            value: Any = pl.DataFrame({at: np.asarray(given[at]) for at in past.struct.fields})
        elif name not in given and self.engine.design.terms.longest_lag:
            return past.clear(len(times))
        elif name not in given:
            raise bad_call(
                f"The forecast needs future values of {name!r}.",
                f"pass them as `newdata={{{name!r}: [...]}}`.",
            )
        else:
            value = given[name]
        if isinstance(value, Ts):
            value = times.like(value.values, value.names)
        elif np.ndim(value) == 0:
            value = [value] * len(times)
        column = column_of(name, value, times)
        if past.dtype != pl.Struct:
            return column
        # A matrix's columns are matched by name if they have the same names, else by position.
        matrix = column.struct.unnest() if column.dtype == pl.Struct else column.to_frame()
        fields = past.struct.fields
        if matrix.width != len(fields):
            raise bad_call(
                f"{name!r} needs {len(fields)} columns in `newdata`, not {matrix.width}."
            )
        if set(matrix.columns) != set(fields):
            matrix.columns = fields
        return matrix[fields].to_struct(name)


def CV(obj: LinearModel) -> Named:
    """The leave-one-out error, AIC, AICc, BIC and adjusted R² of a regression.

    R equivalent: ``forecast::CV``.

    >>> from pyfable.classic import tslm
    >>> round(CV(tslm("Consumption ~ Income + Savings", pf.datasets.us_change()))["CV"], 3)
    0.114
    """
    if not isinstance(obj, LinearModel):
        raise bad_call(f"`CV()` takes the result of `tslm()`, not a {type(obj).__name__}.")
    measures = obj.engine.glance()
    names = {"CV": "CV", "AIC": "AIC", "AICc": "AICc", "BIC": "BIC", "AdjR2": "adj_r_squared"}
    result = Named({name: measures[source][0] for name, source in names.items()})
    warn_if_undefined([result], "the fit is exact, or has too few observations")
    return result
