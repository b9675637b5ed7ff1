"""A fitted model of ``forecast::nnetar``."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from pyfable.classic.arguments import checks_switches
from pyfable.classic.boxcox import InvBoxCox
from pyfable.classic.calls import wrap_call
from pyfable.classic.containers import Record, Table
from pyfable.classic.fitted_models import FittedModel
from pyfable.classic.forecasting.arima.regressors import later_regressors, training_regressors
from pyfable.classic.forecasts import Forecast, Levels, horizon_of, levels_of
from pyfable.classic.random_stream import sample, seeded
from pyfable.classic.sample_paths import Simulated, draw_paths
from pyfable.classic.series import MOST_VALUES, Ts
from pyfable.core.arrays import Bools, Floats, ranges
from pyfable.core.context import Context, Horizon, Rows
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.parametric import Normal
from pyfable.core.errors import warn, whole_number
from pyfable.core.formula.syntax import Name
from pyfable.core.memory import require_memory
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_number
from pyfable.models.design import Terms
from pyfable.models.design.columns import design_of
from pyfable.models.nnetar.fit import NnetarFit


@dataclass(frozen=True, eq=False, repr=False)
class Network(Record):
    """One network: the units in each layer, and the weights in the order of R's ``nnet``."""

    n: tuple[int, int, int]
    wts: Floats


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NnetarModel(FittedModel):
    """The result of `nnetar`.

    Attributes
    ----------
    p, P, m, size, lags, method
        The orders, the period, the hidden units, the lags that are inputs, and the model's name.
    model, nnetargs
        The networks, and the arguments of ``nnet`` that were given.
    scalex, scalexreg
        The "center" and "scale" of the series and of the regressors, if they were standardised.
    subset, fitted, residuals
        The positions that it was trained on, from zero, and the one-step forecasts and errors
        there. With `lambda_`, the errors are on the transformed scale.
    """

    engine: NnetarFit
    xreg: Table | None
    wanted: Bools
    nnetargs: Mapping[str, Any]

    p = property(lambda self: int(self.engine.orders[0, 0]))
    P = property(lambda self: int(self.engine.orders[0, 1]))
    size = property(lambda self: int(self.engine.orders[0, 2]))
    m = property(lambda self: self.engine.period)
    method = property(lambda self: self.engine.labels()[0])
    subset = property(lambda self: np.flatnonzero(self.wanted))
    scalex = property(lambda self: self._standards(0))
    scalexreg = property(
        lambda self: None if self.xreg is None else self._standards(slice(1, None))
    )

    def _standards(self, at: int | slice) -> dict[str, Any] | None:
        if not self.engine.training.scale_inputs:
            return None
        return {"center": self.engine.centres[0, at], "scale": self.engine.scales[0, at]}

    @property
    def lags(self) -> list[int]:
        return sorted({*range(1, self.p + 1), *range(self.m, self.m * self.P + 1, self.m)})

    @property
    def model(self) -> list[Network]:
        layers, size = (int(self.engine.inputs[0]), self.size, 1), self.engine.sizes[0]
        return [Network(layers, row.copy()) for row in self.engine.weights.values.reshape(-1, size)]

    @cached_property
    def residuals(self) -> Ts:
        return self.x.like(np.where(self.wanted, self.engine.innovations(), np.nan))

    @cached_property
    def fitted(self) -> Ts:
        scored = ~np.isnan(self.residuals.values)
        return self.on_data_scale(np.where(scored, self.engine.fitted(), np.nan), 0)

    def fitted_ahead(self, h: int) -> Ts:
        """Each observation's forecast from `h` steps before it."""
        h, reach = whole_number("h", h, most=len(self.x)), self.lags[-1]
        starts = np.arange(max(len(self.x) - reach - h + 1, 0))
        if not starts.size:
            return self.ending_with(np.empty(0))
        cells = starts.size * (self.engine.weights.values.size + reach + h)
        require_memory(24.0 * cells, "These fitted values", "use `tsCV()` on fewer origins.")
        past, ahead = (
            ranges(starts + skipped, np.full(starts.size, length))
            for skipped, length in ((0, reach), (reach, h))
        )
        windows = Panel(self.engine.y.values[past], np.arange(starts.size + 1) * reach)
        x = np.empty((len(self.x), 0)) if self.xreg is None else self.xreg.values
        engine = replace(self.engine, y=Panel.of([[]]), design=None).take(starts * 0)
        design = design_of(terms_of(x), windows, context_of(x[past], windows.offsets))
        horizon = Horizon(h, context_of(x[ahead], np.arange(starts.size + 1) * h))
        horizon = replace(horizon, wanted=np.zeros((starts.size, h), np.bool_))
        return self.on_data_scale(
            _points(replace(engine, y=windows, design=design), horizon)[:, -1], 0
        )

    def _horizon(self, steps: int | None, xreg: Any, name: str) -> Horizon:
        if self.xreg is None:
            if xreg is not None:
                warn("The model has no regressors, so `xreg` is ignored.")
            return Horizon(horizon_of(steps, self.x, name))
        x = later_regressors(xreg, tuple(self.xreg.colnames))
        if set(training_regressors(xreg, len(x)).names).isdisjoint(self.xreg.colnames):
            warn("`xreg` has other column names than in training, so it is matched by position.")
        if steps not in (None, len(x)):
            warn(
                f"`{name}={steps}` is ignored: there is a step for each of `xreg`'s {len(x)} rows."
            )
        return Horizon(horizon_of(len(x), self.x, name), context_of(x, np.array([0, len(x)])))

    def _paths(
        self, horizon: Horizon, count: int, bootstrap: bool, innov: ArrayLike | None
    ) -> Floats:
        """As in R, a transformed series has the single networks' errors, which are larger."""
        errors = self.residuals.values
        if self.lambda_ is not None:
            alone = replace(self.engine, training=replace(self.engine.training, n_networks=1))
            each = [replace(alone, weights=Panel.of([one.wts])).innovations() for one in self.model]
            errors = np.array(each)[:, self.wanted]
        errors, count = (
            errors[~np.isnan(errors)],
            whole_number("npaths", count, most=MOST_VALUES // horizon.steps),
        )
        if bootstrap and innov is None:
            innov, bootstrap = sample(errors - errors.mean(), horizon.steps * count, True), False
        variance = errors.var(ddof=1) if errors.size > 1 else np.nan
        return draw_paths(
            self.engine, horizon.steps, count, bootstrap, innov, variance, horizon=horizon
        )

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
        """Feed the networks their own forecasts for `h` steps, or for the rows of `xreg`.

        There are intervals only with `PI`. They come from `npaths` sample paths, whose errors are
        normal, resampled (`bootstrap`) or given (`innov`), whatever `simulate` says.
        """
        horizon, levels = self._horizon(h, xreg, "h"), levels_of(level, fan)
        power = self.lambda_ if lambda_ is None else lambda_

        def undone(values: Floats) -> Floats:
            return values if power is None else InvBoxCox(values, power)

        points = undone(_points(self.engine, horizon))
        future: Distribution = Normal(points, 0 * points)
        if PI:  # R takes the quantiles of paths on the data's scale
            future = Simulated.of(points, undone(self._paths(horizon, npaths, bootstrap, innov)))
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
            warn("A network's path always follows the data, so `future=False` is ignored.")
        horizon = self._horizon(
            self.path_length(nsim, innov) if xreg is None else nsim, xreg, "nsim"
        )
        with seeded(seed):
            return self.path_from(self._paths(horizon, 1, bootstrap, innov)[:, 0])

    def __repr__(self) -> str:
        mean_square = format_number(float(np.nanmean(self.residuals.values**2)), 4)
        return (
            f"Series: {self.series} \nModel:  {self.method} \nCall:   {wrap_call(self.call)}\n"
            f"{self.engine.network_text()}\nsigma^2 estimated as {mean_square}"
        )


def _points(engine: NnetarFit, horizon: Horizon) -> Floats:
    count, gap = len(engine.y), engine.extra_draws().max()
    return engine.simulate(np.zeros((count, horizon.steps, 1)), np.zeros((count, gap, 1)), horizon)[
        ..., 0
    ]


def terms_of(x: Floats) -> Terms:
    return Terms.of(Name(f"x{at}") for at in range(x.shape[1]))


def context_of(x: Floats, offsets: np.ndarray) -> Context:
    """Regressors as the engine reads them."""
    columns = {f"x{at}": column for at, column in enumerate(x.T)}
    return Context(rows=Rows(pl.DataFrame({"row": np.arange(len(x)), **columns}), offsets))
