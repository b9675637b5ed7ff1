"""The base model's sample paths for a whole hierarchy, before they are reconciled."""

from dataclasses import replace

import numpy as np

from pyfable.compose.hierarchy.comovement import SharedPeriods, correlated_scores, in_order_of
from pyfable.compose.hierarchy.covariance import Covariance
from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.context import Horizon
from pyfable.core.distributions.covariances import correlations_of, require_room_for_covariances
from pyfable.core.distributions.parametric import Normal
from pyfable.core.distributions.sampled import SECONDS_PER_DRAW
from pyfable.core.errors import bad_call
from pyfable.core.memory import require_memory
from pyfable.core.runner import run_in_chunks
from pyfable.models.contract import EXTRA_STREAM, PATH_STREAM, Fit, Paths
from pyfable.numerics.draws import draw_normal, draw_residuals, draw_uniform

# Every series' path depends on all the others, so they are held together: 2 GB.
MAX_HELD_DRAWS = 250_000_000
# Streams of random numbers besides the models' own. Each step has one of the last two kinds.
COMMON_STREAM, OWN_STREAM, STAND_IN_STREAM, ROUNDING_STREAM = 500_000, 500_001, 2, 1_000_000


def room_for_paths(series: int, horizon: Horizon) -> Floats:
    cells = series * horizon.steps
    if cells * horizon.times > MAX_HELD_DRAWS:
        raise bad_call(
            f"Reconciling these paths would hold {cells * horizon.times:,} values; the limit is "
            f"{MAX_HELD_DRAWS:,}.",
            f"lower `times` to {MAX_HELD_DRAWS // cells:,}, or shorten the horizon.",
        )
    hint = "lower `times`, or shorten the horizon."
    require_memory(12.0 * cells * horizon.times, "Reconciling these paths", hint)
    return np.full((series, horizon.steps, horizon.times), np.nan)


class CommonShocks:
    """Draws paths for any of a hierarchy's series, from shocks that all of them share.

    Normal innovations have the residuals' correlations. A bootstrap gives every series its
    innovation of the same past period.
    """

    def __init__(
        self, fit: Fit, horizon: Horizon, periods: SharedPeriods, correlations: Covariance
    ) -> None:
        self._correlations, cells = correlations, horizon.steps * horizon.times
        generator = np.random.default_rng(fit.seeds(horizon, COMMON_STREAM)[0])
        self._common = generator.standard_normal((cells, correlations.factor.shape[1])).T
        self._past = None
        if horizon.bootstrap and periods.rows.size:
            past = periods.table(fit.innovations())
            known = np.isfinite(past)
            centres = np.sum(past, axis=1, where=known) / np.maximum(known.sum(axis=1), 1)
            self._past = past - centres[:, None]
            self._chosen = generator.integers(past.shape[1], size=cells)

    def paths(self, series: Ints, fit: Fit, horizon: Horizon) -> Floats:
        """For these series, whose own fit and horizon are given."""
        shape = series.size, horizon.steps, horizon.times
        scores = self._scores(series, fit, horizon).reshape(shape)
        extra = _own_innovations(fit, horizon, int(fit.extra_draws().max(initial=0)), EXTRA_STREAM)
        if not horizon.bootstrap:
            innovations = scores * np.sqrt(fit.innovation_variance())[:, None, None]
        else:
            innovations = _own_innovations(fit, horizon, horizon.steps, PATH_STREAM)
            if self._past is not None:
                together = self._past[series][:, self._chosen].reshape(shape)
                np.copyto(innovations, together, where=np.isfinite(together))
        paths = fit.simulate(innovations, extra, horizon)
        if (deaf := np.flatnonzero(_ignores_innovations(fit, horizon, extra.shape[1]))).size:
            paths[deaf] = _rearranged(fit.take(deaf), horizon.take(deaf), scores[deaf])
        return paths

    def _scores(self, series: Ints, fit: Fit, horizon: Horizon) -> Floats:
        every = self._correlations
        correlations = Covariance(every.diagonal[series], every.factor[series])
        own = np.zeros((series.size, self._common.shape[1]))
        if correlations.diagonal.any():
            draw_normal(fit.seeds(horizon, OWN_STREAM), np.ones(series.size), own)
        return correlated_scores(correlations, self._common, own)


def _own_innovations(fit: Fit, horizon: Horizon, steps: int, stream: int) -> Floats:
    draws = np.empty((len(fit.y), steps * horizon.times))
    seeds = fit.seeds(horizon, stream)
    if draws.size and horizon.bootstrap:
        draw_residuals(seeds, fit.y.with_values(fit.innovations()).values, fit.y.offsets, draws)
    elif draws.size:
        draw_normal(seeds, np.sqrt(fit.innovation_variance()), draws)
    return draws.reshape(len(fit.y), steps, horizon.times)


def _ignores_innovations(fit: Fit, horizon: Horizon, extra_draws: int) -> Bools:
    """The series whose model has a sampler of its own, as Croston's method has."""
    one, count = replace(horizon, times=1), len(fit.y)
    calm, extra = np.zeros((count, horizon.steps, 1)), np.zeros((count, extra_draws, 1))
    shocks = calm + 3 * np.sqrt(fit.innovation_variance())[:, None, None]
    without, shocked = fit.simulate(calm, extra, one), fit.simulate(shocks, extra, one)
    return (without == shocked).all(axis=(1, 2))


def _rearranged(fit: Fit, horizon: Horizon, shocks: Floats) -> Floats:
    """The model's own draws, ranked as these shocks would rank them, given its steps' ties."""
    require_room_for_covariances(horizon.steps, "Reconciling this model's paths")
    steps = correlations_of(fit.covariances(horizon))
    # Steps that are perfectly correlated would leave the factor undefined.
    scores = np.linalg.cholesky(steps + 1e-8 * np.eye(horizon.steps)) @ shocks
    return in_order_of(scores, fit.sample(horizon))


def draw_paths(
    fit: Fit, horizon: Horizon, shocks: CommonShocks | None, paths: Floats, places: Ints
) -> None:
    """Fill these places of `paths`. Without common shocks, the series are independent."""

    def draw(start: int, stop: int) -> None:
        series = np.arange(start, stop)
        own, ahead = fit.take(series), horizon.take(series)
        with np.errstate(invalid="ignore", over="ignore"):
            drawn = own.sample(ahead) if shocks is None else shocks.paths(series, own, ahead)
        paths[places[series]] = drawn

    run_in_chunks(draw, Paths(fit, horizon).draws_per_series * SECONDS_PER_DRAW, "Simulating")


def completed_step(values: Floats, failed: Bools, forecast: Normal, seeds: Ints) -> Floats:
    """Draw the values that one step's paths lack from its forecast, lest one spoil all the sums."""
    lacking = failed[:, None] | ~np.isfinite(values)
    if (rows := np.flatnonzero(lacking.any(axis=1))).size:
        draws = np.empty((rows.size, values.shape[1]))
        draw_normal(seeds[rows], np.sqrt(forecast.sigma2[rows]), draws)
        values[rows] = np.where(lacking[rows], draws + forecast.mu[rows, None], values[rows])
    return values


def rounded_at_random(values: Floats, seeds: Ints) -> Floats:
    """Whole numbers with the same expected values."""
    uniform = np.empty(values.shape)
    draw_uniform(seeds, uniform)
    return np.floor(values + uniform)
