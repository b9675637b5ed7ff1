"""What `nnetar` and `modelAR` share: a function of lags, which is fed its own forecasts."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches
from pyfable.classic.boxcox import InvBoxCox
from pyfable.classic.calls import wrap_call
from pyfable.classic.containers import Table
from pyfable.classic.fitted_models import FittedModel
from pyfable.classic.forecasting.arima.regressors import later_regressors, training_regressors
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.random_stream import seeded
from pyfable.classic.sample_paths import Simulated
from pyfable.classic.series import Ts
from pyfable.core.arrays import Bools, Floats
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import warn
from pyfable.core.printing.rformat import format_number


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LaggedModel(FittedModel):
    """Its inputs are the lags 1 to `p`, `P` multiples of the period `m`, and any regressors."""

    p: int
    P: int
    m: int
    xreg: Table | None
    wanted: Bools

    subset = property(lambda self: np.flatnonzero(self.wanted))

    @property
    def lags(self) -> list[int]:
        return sorted({*range(1, self.p + 1), *range(self.m, self.m * self.P + 1, self.m)})

    @property
    def columns(self) -> Floats:
        return columns_of(self.xreg, len(self.x))

    @abstractmethod
    def _points(self, ahead: Floats) -> Floats:
        """Forecasts on the model's scale, as (1, steps)."""

    @abstractmethod
    def _paths(
        self, ahead: Floats, count: int, bootstrap: bool, innov: ArrayLike | None, widened: bool
    ) -> Floats:
        """Paths on the model's scale, as (steps, count)."""

    def _regressors_ahead(self, steps: int | None, xreg: Any, name: str) -> Floats:
        """A row for each step, which is empty in a model without regressors."""
        if self.xreg is None:
            if xreg is not None:
                warn("The model has no regressors, so `xreg` is ignored.")
            return np.empty((horizon_of(steps, self.x, name), 0))
        x = later_regressors(xreg, tuple(self.xreg.colnames))
        if set(training_regressors(xreg, len(x)).names).isdisjoint(self.xreg.colnames):
            warn("`xreg` has other column names than in training, so it is matched by position.")
        if steps not in (None, len(x)):
            warn(
                f"`{name}={steps}` is ignored: there is a step for each of `xreg`'s {len(x)} rows."
            )
        return x[: horizon_of(len(x), self.x, name)]

    @checks_switches
    def forecast(
        self,
        h: int | None = None,
        PI: bool = False,
        level: Levels = (80, 95),
        fan: bool = False,
        xreg: Any = None,
        lambda_: float | None = None,
        bootstrap: bool = False,
        npaths: int = 1000,
        innov: ArrayLike | None = None,
        simulate: bool = True,
    ) -> Forecast:
        """Feed the model its own forecasts for `h` steps, or for the rows of `xreg`.

        There are intervals only with `PI`. They come from `npaths` sample paths, whose errors are
        normal, resampled (`bootstrap`) or given (`innov`), whatever `simulate` says. Unless given,
        they are widened to the size of the errors on rows held out of training.
        """
        ahead = self._regressors_ahead(h, xreg, "h")
        levels = levels_of(level, fan)
        power = self.lambda_ if lambda_ is None else lambda_

        def back_transformed(values: Floats) -> Floats:
            return values if power is None else InvBoxCox(values, power)

        points = back_transformed(self._points(ahead))
        future: Distribution = Normal(points, 0 * points)
        if PI:  # R takes the quantiles of paths on the data's scale
            paths = self._paths(ahead, npaths, bootstrap, innov, innov is None)
            future = Simulated.of(points, back_transformed(paths))
        own = {name: self[name] for name in ("method", "series", "fitted", "residuals")}
        result = Forecast.from_distribution(
            future, self.x, levels if PI else None, model=self, **own
        )
        return replace(result, lambda_=power)

    @checks_switches
    def simulate(
        self,
        nsim: int | None = None,
        seed: int | None = None,
        xreg: Any = None,
        future: bool = True,
        bootstrap: bool = False,
        innov: ArrayLike | None = None,
    ) -> Ts:
        """Draw a path that follows the data, with normal, resampled or given errors."""
        if not future:
            warn("This model's path always follows the data, so `future=False` is ignored.")
        ahead = self._regressors_ahead(
            self.path_length(nsim, innov) if xreg is None else nsim, xreg, "nsim"
        )
        with seeded(seed):
            return self.path_from(self._paths(ahead, 1, bootstrap, innov, False)[:, 0])

    def _printout(self, details: str = "") -> str:
        mean_square = format_number(float(np.nanmean(self["residuals"].values ** 2)), 4)
        return (
            f"Series: {self.series} \nModel:  {self['method']} \nCall:   {wrap_call(self.call)}\n"
            f"{details}sigma^2 estimated as {mean_square}"
        )


def columns_of(xreg: Table | None, rows: int) -> Floats:
    return np.empty((rows, 0)) if xreg is None else xreg.values
