"""Forecasting from many origins in bounded memory, and scoring models on the same forecasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from pyfable.compose.backtest.origins import Windows
from pyfable.compose.joined import JoinedFit
from pyfable.core.arrays import Floats, Ints, offsets_from
from pyfable.core.context import Context, Horizon
from pyfable.core.departures import MatchR
from pyfable.core.distributions.base import Distribution, Gathered
from pyfable.core.distributions.derived import Deferred, Joint
from pyfable.core.distributions.parametric import Normal
from pyfable.core.distributions.sampled import Sampled
from pyfable.core.options import Settings, settings, using
from pyfable.core.panel import Panel
from pyfable.core.runner import progress_bar
from pyfable.core.status import OK
from pyfable.models.contract import Fit, Model
from pyfable.stats.accuracy import Outcomes, naive_errors, seasonal_naive

NO_FORECAST = (
    "a forecast is missing or infinite, as when a predictor is null, has a new category, or is a "
    "lag of the response that is not yet known"
)


@dataclass(frozen=True)
class Draws:
    """The arguments of `Mable.forecast` that govern simulation."""

    simulate: bool = False
    bootstrap: bool = False
    times: int = Horizon.times
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Trials:
    """Several models' forecasts from the same windows of a panel."""

    y: Panel
    windows: Windows
    # Of shape (models, windows, steps); NaN where a model gave nothing usable.
    means: Floats
    # Laid end to end, they have a cell for each of the means.
    parts: tuple[Distribution, ...]
    # For each model, the columns "window" and "reason".
    failures: tuple[pl.DataFrame, ...]
    match_r: MatchR

    @cached_property
    def actual(self) -> Floats:
        return self.windows.actual(self.y)

    def outcomes(self, cells: Ints, offsets: Ints, lag: int, common: bool = True) -> Outcomes:
        """Groups of cells of (windows, steps), once for each model in turn.

        If `common`, a group's models are scored only where all of them have a forecast. One that
        has none in the group does not hold back the others.
        """
        count, windows = len(self.means), self.windows
        window, step = np.divmod(cells, windows.steps)
        # One scale for each series, as in fable: that of its data up to its last origin.
        last = np.searchsorted(windows.series, windows.series, side="right") - 1
        scales = naive_errors(self.y, lag)[:, windows.stops[last] - 1]
        positions = (np.arange(count)[:, None] * self.actual.size + cells).ravel()

        def benchmark() -> Normal:
            naive = seasonal_naive(self.y, lag, windows.stops[window] - 1, step + 1)
            return Normal(np.tile(naive.mu, count), np.tile(naive.sigma2, count))

        outcomes = Outcomes(
            Panel(
                np.tile(self.actual.ravel()[cells], count),
                offsets_from(np.tile(np.diff(offsets), count)),
            ),
            self.means.ravel()[positions],
            np.tile(scales[0, window], count),
            np.tile(scales[1, window], count),
            Gathered(self.parts, positions),
            benchmark,
            rivals=count if common else 1,
        )
        return outcomes.only_where(outcomes.shared(outcomes.errors))

    def outcomes_by_series(self, lag: int) -> Outcomes:
        counts = np.bincount(self.windows.series, minlength=len(self.y)) * self.windows.steps
        return self.outcomes(np.arange(self.actual.size), offsets_from(counts), lag)


def run_trials(
    models: Sequence[Model],
    y: Panel,
    context: Context,
    windows: Windows,
    draws: Draws,
) -> Trials:
    """Fit and forecast every window, of which there must be one, a batch at a time."""
    forecaster = _Forecaster(y, context, _copies_of_response(y, context), draws, settings())
    means = np.empty((len(models), len(windows), windows.steps))
    parts: list[list[Distribution]] = [[] for _ in models]
    failures: list[list[pl.DataFrame]] = [[] for _ in models]
    # A model that pools series is fitted once per origin, so its windows must stay together.
    pooled = any(model.pools_series for model in models)
    start = 0
    for batch in _with_progress([windows] if pooled else windows.batches()):
        stop = start + len(batch)
        past, horizon = batch.past(y, context), forecaster.horizon(batch)
        scored = ~np.isnan(batch.actual(y))
        for number, model in enumerate(models):
            fit = forecaster.fit(model, batch, past)
            forecast = forecaster.forecast(fit, horizon)
            mean = forecast.mean()
            usable = np.isfinite(mean) & (fit.status == OK)[:, None]
            means[number, start:stop] = np.where(usable, mean, np.nan)
            # Whatever holds the fit holds the windows' data too, so it is made again if needed.
            if not forecast.is_compact:
                forecast = Deferred(mean, partial(forecaster.forecast_again, model, batch))
            parts[number].append(Joint(forecast, partial(forecaster.simulate, model, batch)))

            failed = np.flatnonzero((fit.status != OK) | (scored & ~usable).any(axis=1))
            reasons = fit.failure_reasons().gather(failed).fill_null(NO_FORECAST)
            failures[number].append(pl.DataFrame({"window": start + failed, "reason": reasons}))
        start = stop
    flat = tuple(part for own in parts for part in own)
    tables = tuple(pl.concat(own) for own in failures)
    return Trials(y, windows, means, flat, tables, forecaster.settings.match_r)


def _with_progress(batches: Sequence[Windows]) -> Iterator[Windows]:
    with progress_bar(sum(map(len, batches)), "Backtesting", "origins") as bar:
        for batch in batches:
            yield batch
            bar.update(len(batch))


def _copies_of_response(y: Panel, context: Context) -> list[str]:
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
class _Forecaster:
    y: Panel
    context: Context
    hidden: list[str]
    draws: Draws
    settings: Settings

    def horizon(self, windows: Windows) -> Horizon:
        # With no cell insisted on, a model that lacks a predictor gives NaN and does not raise.
        wanted = np.zeros((len(windows), windows.steps), np.bool_)
        future, draws = windows.future(self.context, self.hidden), self.draws
        return Horizon(windows.steps, future, draws.times, draws.bootstrap, draws.seed, wanted)

    def fit(self, model: Model, windows: Windows, past: tuple[Panel, Context]) -> Fit:
        """A fit with a series for each window, whose training data are `past`."""
        with using(self.settings):
            if not model.pools_series:
                return model.fit(*past)
            # The other series must stop where the window does, or they would show the future.
            assert self.context.interval is not None
            times, stride = self.context.ordinals(), self.context.interval.stride
            origins, owner = np.unique(times[windows.stops - 1], return_inverse=True)
            fits = []
            for number, origin in enumerate(origins):
                known = windows.known_at(origin, self.y, times, stride)
                fit = model.fit(*known.past(self.y, self.context))
                fits.append(
                    fit.take(np.searchsorted(known.series, windows.series[owner == number]))
                )
            return JoinedFit(past[0], JoinedFit.status_of(fits, owner), tuple(fits), owner)

    def forecast(self, fit: Fit, horizon: Horizon) -> Distribution:
        simulated = horizon.bootstrap or self.draws.simulate
        return fit.simulated_forecast(horizon) if simulated else fit.forecast(horizon)

    def forecast_again(self, model: Model, windows: Windows) -> Distribution:
        fit = self.fit(model, windows, windows.past(self.y, self.context))
        return self.forecast(fit, self.horizon(windows))

    def simulate(self, model: Model, windows: Windows, times: int, seed: int) -> Sampled:
        fit = self.fit(model, windows, windows.past(self.y, self.context))
        return fit.simulated_forecast(replace(self.horizon(windows), times=times, seed=seed))
