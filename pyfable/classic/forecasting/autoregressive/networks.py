"""A fitted model of ``forecast::nnetar``."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from pyfable.classic.containers import Record
from pyfable.classic.forecasting.autoregressive.lagged import LaggedModel
from pyfable.classic.random_stream import sample
from pyfable.classic.sample_paths import draw_paths
from pyfable.classic.series import MOST_VALUES, Ts
from pyfable.core.arrays import Floats, ranges
from pyfable.core.context import Context, Horizon, Rows
from pyfable.core.errors import whole_number
from pyfable.core.formula.syntax import Name
from pyfable.core.memory import require_memory
from pyfable.core.panel import Panel
from pyfable.models.design import Terms
from pyfable.models.design.columns import design_of
from pyfable.models.nnetar.fit import NnetarFit


@dataclass(frozen=True, eq=False, repr=False)
class Network(Record):
    """One network: the units in each layer, and the weights in the order of R's ``nnet``."""

    n: tuple[int, int, int]
    wts: Floats


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NnetarModel(LaggedModel):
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
    nnetargs: Mapping[str, Any]
    applied_by = "nnetar"

    size = property(lambda self: int(self.engine.orders[0, 2]))
    method = property(lambda self: self.engine.labels()[0])
    scalex = property(lambda self: self._scaling(0))
    scalexreg = property(lambda self: None if self.xreg is None else self._scaling(slice(1, None)))

    def _scaling(self, at: int | slice) -> dict[str, Any] | None:
        if not self.engine.training.scale_inputs:
            return None
        return {"center": self.engine.centres[0, at], "scale": self.engine.scales[0, at]}

    @property
    def model(self) -> list[Network]:
        layers = (int(self.engine.inputs[0]), self.size, 1)
        size = self.engine.sizes[0]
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
        x = self.columns
        engine = replace(self.engine, y=Panel.of([[]]), design=None).take(starts * 0)
        design = design_of(terms_of(x), windows, context_of(x[past], windows.offsets))
        horizon = Horizon(h, context_of(x[ahead], np.arange(starts.size + 1) * h))
        horizon = replace(horizon, wanted=np.zeros((starts.size, h), np.bool_))
        points = _error_free(replace(engine, y=windows, design=design), horizon)
        return self.on_data_scale(points[:, -1], 0)

    def _points(self, ahead: Floats) -> Floats:
        return _error_free(self.engine, _horizon_of(ahead))

    @cached_property
    def _tested_engine(self) -> NnetarFit:
        return self.engine.with_held_out_errors()

    def _paths(
        self, ahead: Floats, count: int, bootstrap: bool, innov: ArrayLike | None, widened: bool
    ) -> Floats:
        """As in R, a transformed series has the single networks' errors, which are larger."""
        errors, horizon = self.residuals.values, _horizon_of(ahead)
        if self.lambda_ is not None:
            alone = replace(self.engine, training=replace(self.engine.training, n_networks=1))
            each = [replace(alone, weights=Panel.of([one.wts])).innovations() for one in self.model]
            errors = np.array(each)[:, self.wanted]
        errors = errors[~np.isnan(errors)]
        count = whole_number("npaths", count, most=MOST_VALUES // horizon.steps)
        if bootstrap and innov is None:
            innov = sample(errors - errors.mean(), horizon.steps * count, True)
            bootstrap = False
        variance = errors.var(ddof=1) if errors.size > 1 else np.nan
        engine = replace(
            self._tested_engine if widened else self.engine, sigma2=np.array([variance])
        )
        return draw_paths(engine, horizon.steps, count, bootstrap, innov, variance, horizon=horizon)

    def __repr__(self) -> str:
        return self._printout(f"{self.engine.network_text()}\n")


def _horizon_of(ahead: Floats) -> Horizon:
    return Horizon(len(ahead), context_of(ahead, np.array([0, len(ahead)])))


def _error_free(engine: NnetarFit, horizon: Horizon) -> Floats:
    """The path of each series when all its errors are zero."""
    count, gap = len(engine.y), engine.extra_draws().max()
    errors, extras = np.zeros((count, horizon.steps, 1)), np.zeros((count, gap, 1))
    return engine.simulate(errors, extras, horizon)[..., 0]


def terms_of(x: Floats) -> Terms:
    return Terms.of(Name(f"x{at}") for at in range(x.shape[1]))


def context_of(x: Floats, offsets: np.ndarray) -> Context:
    """Regressors as the engine reads them."""
    columns = {f"x{at}": column for at, column in enumerate(x.T)}
    return Context(rows=Rows(pl.DataFrame({"row": np.arange(len(x)), **columns}), offsets))
