"""Fitting and forecasting a batch of a backtest's windows, with no sight of their future."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from pyfable.compose.backtest.hierarchies import Reconciled
from pyfable.compose.backtest.origins import Windows
from pyfable.compose.hierarchy.branches import hierarchy_numbers
from pyfable.compose.joined import JoinedFit
from pyfable.core.arrays import Ints
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.sampled import Sampled
from pyfable.core.options import Settings, using
from pyfable.core.panel import Panel
from pyfable.models.contract import Fit, Model
from pyfable.models.transform.prepared import PreparedFit


@dataclass(frozen=True)
class Draws:
    """The arguments of `Mable.forecast` that govern simulation."""

    simulate: bool = False
    bootstrap: bool = False
    times: int = Horizon.times
    seed: int = 0


def copies_of_response(y: Panel, context: Context) -> list[str]:
    """Regressors that are the response itself, as in ``y ~ lag(y)``: their future is unknown."""
    if context.rows is None:
        return []
    missing = np.isnan(y.values)
    return [
        column.name
        for column in context.rows.frame
        if column.name != context.index
        and column.dtype.is_numeric()
        and np.all(missing | (column.cast(pl.Float64).to_numpy() == y.values))
    ]


@dataclass(frozen=True, eq=False)
class Forecaster:
    models: tuple[Model | Reconciled, ...]
    y: Panel
    context: Context
    hidden: list[str]
    draws: Draws
    settings: Settings

    @cached_property
    def times(self) -> Ints:
        """Of the rows."""
        return self.context.ordinals()

    @cached_property
    def hierarchies(self) -> Ints:
        """Of the series."""
        return hierarchy_numbers(self.context)

    @property
    def bases(self) -> set[int]:
        """The places of the models that are reconciled."""
        return {model.base for model in self.models if isinstance(model, Reconciled)}

    def batches(self, windows: Windows) -> list[Ints]:
        """The places of the windows that are fitted together."""
        if self.bases:
            origins = self.times[windows.stops - 1]
            order = np.argsort(origins, kind="stable")
            return np.split(order, np.flatnonzero(np.diff(origins[order])) + 1)
        # A model that pools series is fitted once per origin, so its windows must stay together.
        if any(isinstance(model, Model) and model.pools_series for model in self.models):
            return [np.arange(len(windows))]
        return windows.batches()

    def known_at(self, origin: int, windows: Windows) -> Windows:
        """Every series must stop at the origin, or it would show the others the future."""
        assert self.context.interval is not None
        return windows.known_at(origin, self.y, self.times, self.context.interval.stride)

    def horizon(self, windows: Windows) -> Horizon:
        # With no cell insisted on, a model that lacks a predictor gives NaN and does not raise.
        wanted = np.zeros((len(windows), windows.steps), np.bool_)
        future, draws = windows.future(self.context, self.hidden), self.draws
        return Horizon(windows.steps, future, draws.times, draws.bootstrap, draws.seed, wanted)

    def forecast_again(self, number: int, windows: Windows) -> Distribution:
        return BatchFits(self, windows).forecast(number)[1]

    def simulate(self, number: int, windows: Windows, times: int, seed: int) -> Sampled:
        draws = replace(self.draws, simulate=True, times=times, seed=seed)
        paths = replace(self, draws=draws).forecast_again(number, windows)
        assert isinstance(paths, Sampled)
        return paths


class BatchFits:
    """The models' fits to some windows. If any model is reconciled, these share one origin."""

    def __init__(self, forecaster: Forecaster, windows: Windows) -> None:
        self._forecaster, self._windows = forecaster, windows
        self._base_fits: dict[int, Fit] = {}

    def forecast(self, number: int) -> tuple[Fit, Distribution]:
        """One model's fit and its forecast, with a series for each window."""
        forecaster, model = self._forecaster, self._forecaster.models[number]
        sampled = forecaster.draws.bootstrap or forecaster.draws.simulate
        with using(forecaster.settings):
            if isinstance(model, Reconciled):
                return self._reconciled(model, sampled)
            if number in forecaster.bases:
                fit = self._base_fit(number).take(self._places)
            else:
                fit = self._pooled_fit(model) if model.pools_series else model.fit(*self._past)
        horizon = self._horizon
        return fit, fit.simulated_forecast(horizon) if sampled else fit.forecast(horizon)

    @cached_property
    def _past(self) -> tuple[Panel, Context]:
        return self._windows.past(self._forecaster.y, self._forecaster.context)

    @cached_property
    def _horizon(self) -> Horizon:
        return self._forecaster.horizon(self._windows)

    def _pooled_fit(self, model: Model) -> Fit:
        forecaster, windows, fits = self._forecaster, self._windows, []
        origins, owner = np.unique(forecaster.times[windows.stops - 1], return_inverse=True)
        for number, origin in enumerate(origins):
            known = forecaster.known_at(origin, windows)
            fit = model.fit(*known.past(forecaster.y, forecaster.context))
            fits.append(fit.take(np.searchsorted(known.series, windows.series[owner == number])))
        return JoinedFit(self._past[0], JoinedFit.status_of(fits, owner), tuple(fits), owner)

    @cached_property
    def _members(self) -> Windows:
        """All that the windows' hierarchies held at the origin, whether it is tested or not."""
        forecaster, windows = self._forecaster, self._windows
        known = forecaster.known_at(forecaster.times[windows.stops[0] - 1], windows)
        bases = [forecaster.models[number] for number in forecaster.bases]
        if any(isinstance(model, Model) and model.pools_series for model in bases):
            return known
        tested = forecaster.hierarchies[windows.series]
        return known.take(np.flatnonzero(np.isin(forecaster.hierarchies[known.series], tested)))

    @property
    def _places(self) -> Ints:
        """Of the windows among the members."""
        return np.searchsorted(self._members.series, self._windows.series)

    @cached_property
    def _members_past(self) -> tuple[Panel, Context]:
        return self._members.past(self._forecaster.y, self._forecaster.context)

    def _base_fit(self, number: int) -> Fit:
        if number not in self._base_fits:
            model = self._forecaster.models[number]
            assert isinstance(model, Model)
            self._base_fits[number] = model.fit(*self._members_past)
        return self._base_fits[number]

    def _reconciled(self, model: Reconciled, sampled: bool) -> tuple[Fit, Distribution]:
        fit = self._base_fit(model.base)
        horizon = self._forecaster.horizon(self._members)
        assert isinstance(fit, PreparedFit)
        forecast, _ = model.of(fit, self._members_past[1]).reconciled(horizon, sampled)
        return fit.take(self._places), forecast.take(self._places)
