"""Sample paths from any fit."""

from dataclasses import dataclass

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.core.context import Horizon
from pyfable.core.errors import bad_call
from pyfable.models.contract import Fit
from pyfable.numerics.draws import draw_normal, draw_residuals

MAX_DRAWS_PER_SERIES = 200_000_000


@dataclass(frozen=True, eq=False)
class Paths:
    """A fit's future paths. A series' draws depend on the seed and on its identity alone."""

    fit: Fit
    horizon: Horizon

    def __post_init__(self) -> None:
        most = self.draws_per_series.max(initial=0)
        if most > MAX_DRAWS_PER_SERIES:
            raise bad_call(
                f"Simulating a series would take {most:,.0f} draws; the limit is "
                f"{MAX_DRAWS_PER_SERIES:,}.",
                "lower `times` or the horizon.",
            )

    @property
    def draws_per_series(self) -> Floats:
        return (self.horizon.steps + self.fit.extra_draws().astype(float)) * self.horizon.times

    def take(self, series: Ints) -> "Paths":
        return Paths(self.fit.take(series), self.horizon.take(series))

    def paths(self, start: int, stop: int) -> Floats:
        """An array of shape (series, steps, paths)."""
        series = np.arange(start, stop)
        fit, horizon = self.fit.take(series), self.horizon.take(series)
        innovations = _draw(fit, horizon, horizon.steps, stream=0)
        extra = _draw(fit, horizon, int(fit.extra_draws().max(initial=0)), stream=1)
        return fit.simulate(innovations, extra, horizon)


def _draw(fit: Fit, horizon: Horizon, steps: int, stream: int) -> Floats:
    draws = np.empty((len(fit.y), steps * horizon.times))
    if draws.size:
        seeds = series_seeds(horizon.future.identities, len(fit.y), horizon.seed, stream)
        if horizon.bootstrap:
            draw_residuals(seeds, fit.y.with_values(fit.innovations()).values, fit.y.offsets, draws)
        else:
            draw_normal(seeds, np.sqrt(fit.innovation_variance()), draws)
    return draws.reshape(len(fit.y), steps, horizon.times)


def series_seeds(identities: Ints | None, count: int, seed: int, stream: int) -> Ints:
    """A 32-bit seed for each series. `stream` tells apart the uses of one seed."""
    salt = int(np.random.SeedSequence([seed, stream]).generate_state(1)[0])
    own = np.zeros(count, np.int64) if identities is None else identities
    return (own ^ salt) & 0xFFFFFFFF
