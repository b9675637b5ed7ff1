"""A regression on the last few values, and on those around each cycle's last turns."""

from dataclasses import replace

import numpy as np
import polars as pl

from pyfable.compose.auto.kernels.regression import fit_lags, run_lags
from pyfable.compose.auto.scales import logged
from pyfable.core.arrays import Bools, Floats, places_within, within
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.covariances import with_variances
from pyfable.core.distributions.parametric import Normal
from pyfable.core.panel import Panel
from pyfable.core.runner import run_in_chunks
from pyfable.core.state import per_series, record, shared
from pyfable.core.status import NOT_POSITIVE, OK, TOO_SHORT
from pyfable.models.blend import Spread
from pyfable.models.contract import Fit, Model, Update
from pyfable.numerics.extents import extents_of
from pyfable.stats.series import bridged, moments

ROWS_PER_LAG = 4
# A forecast stays within this many standard deviations of the series' mean.
REACH = 10


@record("auto.autoregression")
class Autoregression(Model):
    """It models a positive series' logarithm, and takes the lags that a series has room for."""

    lags: tuple[int, ...]

    @classmethod
    def around(cls, periods: tuple[float, ...]) -> "Autoregression":
        shortest = round(periods[0])
        turns = {round(period) * k for period in periods for k in (1, 2)}
        turns |= {3 * shortest} | {round(period) + shortest for period in periods}
        return cls(tuple(sorted({1, 2, 3} | {lag + k for lag in turns for k in (-1, 0, 1, 2)})))

    def fit(self, y: Panel, context: Context) -> "AutoregressionFit":
        lags, extents = np.array(self.lags), extents_of(y)
        is_logged = extents.lowest > 0
        _, centre, spread = moments(logged(y, is_logged))
        has_room = extents.observed[:, None] - lags >= np.maximum(
            ROWS_PER_LAG * np.arange(2, lags.size + 2), lags // 2
        )
        counts = has_room.sum(axis=1) * (spread > 0)
        coefficients = np.zeros((len(y), lags.size + 1))
        status = np.where(counts > 0, OK, TOO_SHORT)
        fit = AutoregressionFit(y, status, self, is_logged, centre, spread, coefficients)
        filled = np.nan_to_num(bridged(fit.standardised()).values)
        observed = ~np.isnan(y.values)

        def fit_chunk(start: int, stop: int) -> None:
            own, offsets = slice(start, stop), y.offsets[start : stop + 1]
            fit_lags(filled, observed, offsets, lags, counts[own], coefficients[own])

        run_in_chunks(fit_chunk, 2e-9 * y.lengths * counts**2, "Fitting lags")
        return fit


@record("auto.autoregression.fit")
class AutoregressionFit(Fit):
    model: Autoregression = shared()
    is_logged: Bools = per_series()
    centre: Floats = per_series()
    spread: Floats = per_series()
    coefficients: Floats = per_series("lags and a constant")

    def is_consistent(self) -> bool:
        lags = self.model.lags
        return self.coefficients.shape[1] == len(lags) + 1 and within(lags, 1, 2**40)

    def labels(self) -> pl.Series:
        return self.same_label("lag regression")

    @np.errstate(all="ignore")
    def standardised(self) -> Panel:
        y = self.y
        values = logged(y, self.is_logged).values
        return y.with_values((values - y.spread(self.centre)) / y.spread(self.spread))

    def _run(self, steps: int) -> tuple[Floats, Floats, Floats]:
        """Standardised fitted values and forecasts, and the deviation of each series' errors."""
        z, lags = self.standardised(), np.array(self.model.lags)
        # Nulls before the longest lag has passed cannot be predicted.
        is_early = places_within(z.lengths) < lags[-1]
        past = np.where(is_early, bridged(z).values, z.values)
        future, fitted = np.zeros((len(z), steps)), np.empty(past.size)
        run_lags(past, z.offsets, lags, self.coefficients, future, fitted)
        counts = z.counts(z.values - fitted)
        used = np.sum(self.coefficients != 0, axis=1)
        variance = z.sums((z.values - fitted) ** 2) / np.maximum(counts - used, 1)
        return fitted, future, np.sqrt(variance)

    def _restored(self, z: Floats, spread: Spread) -> Floats:
        values = spread(self.centre) + spread(self.spread) * np.clip(z, -REACH, REACH)
        values = np.exp(values, out=values, where=spread(self.is_logged))
        return np.where(spread(self.status == OK), values, np.nan)

    def fitted(self) -> Floats:
        return self._restored(self._run(0)[0], self.y.spread)

    def _responses(self, steps: int) -> Floats:
        """What an innovation of one does to each later step."""
        lags, count = np.array(self.model.lags), len(self.y)
        at_rest = Panel(np.zeros(count * lags[-1]), np.arange(count + 1) * lags[-1])
        coefficients = self.coefficients.copy()
        responses = np.zeros((count, steps))
        coefficients[:, -1], responses[:, 0] = 0, 1
        run_lags(
            at_rest.values, at_rest.offsets, lags, coefficients, responses, at_rest.values.copy()
        )
        return np.clip(np.nan_to_num(responses), -REACH, REACH)

    def forecast(self, horizon: Horizon) -> Normal:
        """Back from logarithms, the variance is that of the tangent."""
        _, future, deviation = self._run(horizon.steps)
        mean = self._restored(np.nan_to_num(future), lambda values: values[:, None])
        unit = np.where(self.is_logged[:, None], mean, 1) * (self.spread * deviation)[:, None]
        return Normal(mean, unit**2 * np.cumsum(self._responses(horizon.steps) ** 2, axis=1))

    def covariances(self, horizon: Horizon) -> Floats:
        since = np.subtract.outer(np.arange(horizon.steps), np.arange(horizon.steps))
        responses = self._responses(horizon.steps)[:, since] * (since >= 0)
        return with_variances(responses @ responses.mT, self.forecast(horizon).sigma2)

    def refit(self, y: Panel, context: Context, update: Update) -> Fit:
        extents = extents_of(y)
        reach = np.max(np.array(self.model.lags) * (self.coefficients[:, :-1] != 0), axis=1)
        status = np.where(extents.observed > reach + 1, OK, TOO_SHORT)
        status[self.is_logged & (extents.lowest <= 0)] = NOT_POSITIVE
        status = self.keeping_failures(status)
        return replace(self, y=y.only(status == OK), status=status)
