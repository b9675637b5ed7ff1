"""The forecast package's Theta method, on the shared engine."""

from dataclasses import dataclass

import numpy as np

from pyfable.classic.arguments import checks_switches
from pyfable.classic.boxcox import Lambda, on_model_scale, resolve_lambda
from pyfable.classic.calls import records_call
from pyfable.classic.fitted_models import FittedModel
from pyfable.classic.forecasting.ets.model import EtsModel
from pyfable.classic.forecasting.ets.selection import ets
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.context import Context, Horizon
from pyfable.core.errors import bad_call
from pyfable.core.printing.rformat import format_number
from pyfable.models.theta import Theta, ThetaFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ThetaModel(FittedModel):
    """The result of `theta_model`: `alpha`, `drift`, `sigma2` and the last `seas_component`."""

    engine: ThetaFit
    ses_model: EtsModel
    method: str = "Theta"

    alpha = property(lambda self: float(self.engine.alpha[0]))
    drift = property(lambda self: float(self.engine.drift[0]))
    sigma2 = property(lambda self: self.ses_model.sigma2)

    @property
    def seas_component(self) -> Ts | None:
        cycle, n = self.engine.seasons.cycles[0], len(self.x)
        return self.x.like(np.roll(cycle, -n), shift=n - cycle.size) if cycle.size > 1 else None

    @property
    def fitted(self) -> Ts:
        return self.on_data_scale(self.engine.fitted(), np.nanvar(self.ses_model.residuals, ddof=1))

    @property
    def residuals(self) -> Ts:
        return self.x - self.fitted

    @checks_switches
    def forecast(
        self,
        h: int | None = None,
        level: Levels = (80, 95),
        fan: bool = False,
        biasadj: bool | None = None,
    ) -> Forecast:
        return self.forecast_from(
            self.engine.forecast(Horizon(horizon_of(h, self.x))),
            levels_of(level, fan),
            # R's thetaf drops it on the way.
            biasadj=False if self.engine.matches_r("methods.theta_bias") else biasadj,
            residuals=self.ses_model.residuals,
        )

    def __repr__(self) -> str:
        shown = {"alpha": self.alpha, "drift": self.drift, "sigma^2": self.sigma2}
        lines = [f"Theta model: {self.series} ", f"Call: {self.call} "]
        lines += [] if self.seas_component is None else ["Deseasonalized"]
        return "\n".join(lines + [f"  {k}: {format_number(v, 4)} " for k, v in shown.items()])


@records_call
def theta_model(y: Series, lambda_: Lambda = None, biasadj: bool = False) -> ThetaModel:
    """Fit the model behind `thetaf`. R equivalent: ``forecast::theta_model``."""
    x, model = as_observed(y), Theta()
    if x.n_observed < 2:
        raise bad_call("The Theta method needs two observations for its drift.")
    power = resolve_lambda(lambda_, x)
    z = on_model_scale(x, power).panel()
    seasons = model.seasons(z, Context(x.period))
    # `ets` has its own way with the shortest series.
    smoothed = ets(x.like(seasons.removed_from(z).values), "ANN", opt_crit="mse")
    engine = ThetaFit.of(z, model, seasons, smoothed.engine)
    return ThetaModel(engine=engine, ses_model=smoothed, x=x, lambda_=power, biasadj=biasadj)


@records_call
def thetaf(
    y: Series,
    h: int | None = None,
    level: Levels = (80, 95),
    fan: bool = False,
    lambda_: Lambda = None,
    biasadj: bool = False,
) -> Forecast:
    """Forecast by simple exponential smoothing with drift, after any seasonal adjustment.

    The arguments are those of `ets` and of its ``forecast`` method.

    Notes
    -----
    R equivalent: ``forecast::thetaf``. Seasons scale the intervals too; in R they scale only the
    means. Seasons are additive for a series that changes sign or has a season of zeros.

    Examples
    --------
    >>> thetaf(pf.datasets.air_passengers(), h=3).mean.values.round(1)
    array([440.1, 428.4, 489.7])
    """
    return theta_model(y, lambda_, biasadj).forecast(h, level, fan)
