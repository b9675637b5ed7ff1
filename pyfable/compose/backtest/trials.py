"""Forecasting from many origins in bounded memory, and scoring models on the same forecasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from pyfable.compose.backtest.forecaster import (
    BatchFits,
    Draws as Draws,
    Forecaster,
    copies_of_response,
)
from pyfable.compose.backtest.hierarchies import Reconciled
from pyfable.compose.backtest.origins import Windows
from pyfable.core.arrays import Floats, Ints, offsets_from
from pyfable.core.context import Context
from pyfable.core.distributions.base import Distribution, Gathered
from pyfable.core.distributions.derived import Deferred, Joint
from pyfable.core.distributions.parametric import Normal
from pyfable.core.options import settings
from pyfable.core.panel import Panel
from pyfable.core.runner import progress_bar
from pyfable.core.status import OK
from pyfable.models.contract import Model
from pyfable.stats.accuracy import Outcomes, naive_errors, seasonal_naive

NO_FORECAST = (
    "a forecast is missing or infinite, as when a predictor is null, has a new category, or is a "
    "lag of the response that is not yet known"
)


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
    forecaster: Forecaster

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
    models: Sequence[Model | Reconciled],
    y: Panel,
    context: Context,
    windows: Windows,
    draws: Draws,
) -> Trials:
    """Fit and forecast every window, of which there must be one, a batch at a time."""
    hidden = copies_of_response(y, context)
    forecaster = Forecaster(tuple(models), y, context, hidden, draws, settings())
    means = np.empty((len(models), len(windows), windows.steps))
    parts: list[list[Distribution]] = [[] for _ in models]
    failures: list[list[pl.DataFrame]] = [[] for _ in models]
    batches = forecaster.batches(windows)
    for places in _with_progress(batches):
        batch = windows.take(places)
        fits, scored = BatchFits(forecaster, batch), ~np.isnan(batch.actual(y))
        for number, model in enumerate(models):
            fit, forecast = fits.forecast(number)
            mean = forecast.mean()
            # A reconciled series has a forecast even where its base model failed.
            has_model = (fit.status == OK) | isinstance(model, Reconciled)
            usable = np.isfinite(mean) & has_model[:, None]
            means[number, places] = np.where(usable, mean, np.nan)
            # Whatever holds the fit holds the windows' data too, so it is made again if needed.
            if not forecast.is_compact:
                forecast = Deferred(mean, partial(forecaster.forecast_again, number, batch))
            parts[number].append(Joint(forecast, partial(forecaster.simulate, number, batch)))

            failed = np.flatnonzero(~has_model | (scored & ~usable).any(axis=1))
            reasons = fit.failure_reasons().gather(failed).fill_null(NO_FORECAST)
            failures[number].append(pl.DataFrame({"window": places[failed], "reason": reasons}))
    order = np.concatenate(batches)
    if np.array_equal(order, np.arange(len(windows))):
        flat = tuple(part for own in parts for part in own)
    else:
        cells = np.argsort(order)[:, None] * windows.steps + np.arange(windows.steps)
        flat = tuple(Gathered(tuple(own), cells) for own in parts)
    tables = tuple(pl.concat(own).sort("window") for own in failures)
    return Trials(y, windows, means, flat, tables, forecaster)


def _with_progress(batches: Sequence[Ints]) -> Iterator[Ints]:
    with progress_bar(sum(map(len, batches)), "Backtesting", "origins") as bar:
        for batch in batches:
            yield batch
            bar.update(len(batch))
