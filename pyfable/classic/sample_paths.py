"""Simulating any engine's fit of one series, with draws taken from R's stream in R's order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pyfable.classic.arguments import numbers_in
from pyfable.classic.random_stream import rnorm, sample
from pyfable.classic.series import MOST_VALUES
from pyfable.core.arrays import Floats
from pyfable.core.context import Horizon
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.derived import Derived
from pyfable.core.distributions.sampled import HeldPaths, Sampled, sample_quantiles
from pyfable.core.errors import bad_call, whole_number
from pyfable.models.contract import Fit


def draw_paths(
    fit: Fit,
    steps: int,
    count: int,
    bootstrap: bool = False,
    innov: ArrayLike | None = None,
    variance: float | None = None,
    draw_extras: bool = True,
    horizon: Horizon | None = None,
) -> Floats:
    """Future paths, of shape (steps, count).

    Errors are normal, or resampled from the fit's own, or given path after path in `innov`.
    """
    variance = fit.innovation_variance()[0] if variance is None else variance
    residuals = fit.innovations() if bootstrap else np.empty(0)
    extras = int(fit.extra_draws()[0])
    errors = draw_errors(residuals, variance, steps, count, bootstrap, innov, extras, draw_extras)
    return fit.simulate(errors[None, :steps], errors[None, steps:], horizon or Horizon(steps))[0]


def draw_errors(
    residuals: Floats,
    variance: float,
    steps: int,
    count: int,
    bootstrap: bool = False,
    innov: ArrayLike | None = None,
    extras: int = 0,
    draw_extras: bool = True,
) -> Floats:
    """The errors of those paths, of shape (steps + extras, count)."""

    def draw(rows: int) -> Floats:
        if bootstrap:
            own = residuals[~np.isnan(residuals)]
            if not own.size:
                raise bad_call("There are no residuals to bootstrap from.")
            return sample(own - own.mean(), rows * count, replace=True).reshape(count, rows).T
        spread = np.sqrt(variance)
        if np.isnan(spread):
            raise bad_call("There are too few observations to estimate the errors' variance.")
        return rnorm(rows * count, 0, spread).reshape(count, rows).T

    count = whole_number("npaths", count, most=MOST_VALUES // (steps + extras))
    errors, given = np.zeros((steps + extras, count)), 0
    if innov is not None:
        values, given = numbers_in(innov, "`innov`").ravel(order="F"), steps
        if bootstrap:
            raise bad_call("Give `innov` or `bootstrap=True`, not both.")
        if values.size != steps * count or not np.isfinite(values).all():
            raise bad_call(f"`innov` needs {steps * count} finite values, and has {values.size}.")
        errors[:steps] = values.reshape(count, steps).T
    if drawn := steps + extras * draw_extras - given:
        errors[given : given + drawn] = draw(drawn)
    return errors


@dataclass(frozen=True, eq=False)
class Simulated(Derived):
    """Point forecasts with the spread of sample paths, as the forecast package pairs them."""

    points: Floats
    paths: Floats
    median_unbiased: bool

    @classmethod
    def of(cls, points: Floats, paths: Floats, *, median_unbiased: bool = True) -> Self:
        return cls(Sampled(HeldPaths(paths[None])), points, paths, median_unbiased)

    def mean(self) -> Floats:
        return self.points

    def variance(self) -> Floats:
        return np.nanvar(self.paths, axis=1)[None]

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        return sample_quantiles(
            self.paths[None], probabilities, median_unbiased=self.median_unbiased
        )


def simulated_if_asked(
    future: Distribution,
    fit: Fit,
    simulate: bool,
    bootstrap: bool,
    npaths: int,
    innov: ArrayLike | None = None,
) -> Distribution:
    """The fit's forecast, with the spread of sample paths if any of R's arguments asks for it."""
    if not (simulate or bootstrap or innov is not None):
        return future
    mean = future.mean()
    return Simulated.of(mean, draw_paths(fit, mean.shape[1], npaths, bootstrap, innov))
