"""The forecast package's Croston method, on the shared engine."""

from dataclasses import dataclass

import numpy as np

from pyfable.classic.arguments import match_arg
from pyfable.classic.calls import records_call
from pyfable.classic.fitted_models import FittedModel, fitted_or_raise
from pyfable.classic.forecasts import Forecast, horizon_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.arrays import Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.errors import finite_number
from pyfable.core.printing.rformat import format_number
from pyfable.models.croston.model import TYPES, Croston, CrostonFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrostonModel(FittedModel):
    """The result of `croston_model`. `fit_demand` and `fit_interval` have a value per demand."""

    engine: CrostonFit
    alpha: float
    type: str
    method: str = "Croston's method"

    @property
    def fit_demand(self) -> Floats:
        return self.engine.history()[1, self.x.values > 0]

    @property
    def fit_interval(self) -> Floats:
        return self.engine.history()[2, self.x.values > 0]

    @property
    def fitted(self) -> Ts:
        """Zero until there has been a demand."""
        return self.x.like(np.append(np.nan, np.nan_to_num(self.engine.fitted()[1:])))

    @property
    def residuals(self) -> Ts:
        return self.x - self.fitted

    def forecast(self, h: int = 10) -> Forecast:
        return self.forecast_from(self.engine.forecast(Horizon(horizon_of(h, self.x))), None)

    def __repr__(self) -> str:
        return f"Call: {self.call} \n\nalpha: {format_number(self.alpha, 4)} \nmethod: {self.type} "


@records_call
def croston_model(y: Series, alpha: float = 0.1, type: str = "croston") -> CrostonModel:
    """Fit the model behind `croston`. R equivalent: ``forecast::croston_model``."""
    x = as_observed(y)
    alpha = finite_number("alpha", alpha, 0, 1)
    type = match_arg("type", type, TYPES)
    model = Croston(
        type=type, demand_param=alpha, interval_param=alpha, interval_method="naive", optimise=False
    )
    engine = fitted_or_raise(model.fit(x.panel(), Context()), "The series cannot be fitted")
    return CrostonModel(engine=engine, x=x, alpha=alpha, type=type)


@records_call
def croston(y: Series, h: int = 10, alpha: float = 0.1, type: str = "croston") -> Forecast:
    """Forecast intermittent demand as a smoothed size over a smoothed interval between demands.

    `alpha` smooths both. `type` is "croston", or "sba" or "sbj" to correct its upward bias.

    Notes
    -----
    R equivalent: ``forecast::croston``. A demand in the final period counts; R leaves it out.

    Examples
    --------
    >>> croston([0, 4, 0, 0, 0, 8], h=1, alpha=0.5).mean.values
    array([2.])
    """
    return croston_model(y, alpha, type).forecast(h)
