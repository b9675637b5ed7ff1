"""What the fitted models of the forecast package have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np
import scipy
from numpy.typing import ArrayLike

from pyfable.classic.boxcox import InvBoxCox
from pyfable.classic.containers import Named, Record, Table
from pyfable.classic.forecasts import Forecast, horizon_of, level_of
from pyfable.classic.series import Ts
from pyfable.core.arrays import Floats
from pyfable.core.context import Context
from pyfable.core.distributions.base import Distribution
from pyfable.core.errors import bad_call, warn
from pyfable.core.printing.rformat import format_number
from pyfable.core.status import OK
from pyfable.models.contract import Fit
from pyfable.models.later_start import LaterStart

AnyFit = TypeVar("AnyFit", bound=Fit)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedModel(Record):
    """A model of the series `x`. Each has a `method`, `fitted` values and `residuals`.

    With `lambda_` it works on that Box-Cox scale, and gives back medians unless `biasadj`.
    """

    x: Ts
    lambda_: float | None = None
    biasadj: bool = False
    call: str = ""
    series: str = "y"
    # The function through which ``forecast(y, model=fit)`` applies it to other data.
    applied_by: ClassVar[str | None] = None

    @property
    def y(self) -> Ts:
        return self.x

    def on_data_scale(self, values: Floats, variance: ArrayLike) -> Ts:
        """Fitted values, with any transformation undone. They end where the data end."""
        if self.lambda_ is not None:
            values = InvBoxCox(values, self.lambda_, self.biasadj, variance)
        return self.ending_with(values)

    def ending_with(self, values: Floats) -> Ts:
        """A series like the data, which is NaN until its last values."""
        return self.x.like(np.append(np.full(len(self.x) - values.size, np.nan), values))

    def forecast_from(
        self,
        future: Distribution,
        levels: list[float] | None,
        lambda_: float | None = None,
        biasadj: bool | None = None,
        **fields: Any,
    ) -> Forecast:
        """The forecast for an engine's distribution. Whatever is not given is the model's own."""
        own = {name: self[name] for name in ("method", "series", "fitted", "residuals")}
        return Forecast.from_distribution(
            future,
            self.x,
            levels,
            lambda_=self.lambda_ if lambda_ is None else lambda_,
            biasadj=self.biasadj if biasadj is None else biasadj,
            model=self,
            **own | fields,
        )

    def path_length(self, nsim: int | None, innov: ArrayLike | None) -> int:
        """Steps to simulate: by default one for each error given, or else each observation."""
        default = len(self.x) if innov is None else np.size(innov)
        return horizon_of(default if nsim is None else nsim, self.x, "nsim")

    def path_from(self, values: Floats, future: bool = True) -> Ts:
        """A simulated path on the data's scale, after the data or in their place."""
        if self.lambda_ is not None:
            values = InvBoxCox(values, self.lambda_)
        return self.x.after(values) if future else self.x.like(values)


def fitted_or_raise(fit: AnyFit, failure: str) -> AnyFit:
    """An engine's fit of one series, or else an error that gives the reason after `failure`."""
    if fit.status[0] != OK:
        raise bad_call(f"{failure}: {fit.failure_reasons()[0]}.")
    return fit


def require_result_of(function: str, model: object, kind: type) -> None:
    """Check the `model` argument of a function that can apply an earlier result to new data."""
    if not isinstance(model, kind):
        raise bad_call(f"`model` must be a result of `{function}`, not a {type(model).__name__}.")


def confidence_table(
    coefficients: Named,
    covariance: Table,
    parm: str | Sequence[str] | None,
    level: float,
    freedom: float = np.inf,
) -> Table:
    """Intervals for the coefficients named in `parm`, or for all that have a `covariance`."""
    names = covariance.rownames if parm is None else np.atleast_1d(parm).tolist()
    variances = np.array([covariance[name, name] for name in names])
    if not np.all(variances >= 0):
        warn("Some coefficients have no standard error: the data do not determine them.")
    tail = 0.5 - level_of(level) / 200
    errors = np.sqrt(np.where(variances >= 0, variances, np.nan))
    estimates = np.array([coefficients[name] for name in names])
    bounds = estimates[:, None] + np.outer(errors, scipy.special.stdtrit(freedom, [tail, 1 - tail]))
    return Table(bounds, names, [f"{format_number(100 * p, 3)} %" for p in (tail, 1 - tail)])


def later_start(earlier: Ts, x: Ts) -> LaterStart:
    """Where a series starts, among the periods of the one that a model was fitted to."""
    comparable = x.frequency == earlier.frequency
    delay = round((x.times[0] - earlier.times[0]) * x.frequency) if comparable else 0
    return LaterStart.of(earlier.panel(), x.panel(), Context(delays=np.array([delay])))
