"""The bounds of a smooth model's forecasts: by formula, by simulation or from past errors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from pyfable.classic.smooth.results import Estimated, StateSpace, rmultistep
from pyfable.core.arrays import Floats
from pyfable.core.distributions.base import Distribution
from pyfable.core.distributions.derived import Derived
from pyfable.core.distributions.parametric import Normal
from pyfable.core.distributions.sampled import HeldPaths, Sampled
from pyfable.core.errors import bad_call
from pyfable.core.options import matches_r

MOST_DRAWS = 50_000_000


@dataclass(frozen=True, eq=False)
class Request:
    """What to forecast. `tails` are the probabilities of the lower bounds, then the upper."""

    steps: int
    tails: Floats
    cumulative: bool
    nsim: int

    def resolved(self, model: Estimated, interval: str) -> str:
        """The kind of interval that this model will give."""
        if interval == "none":
            return interval
        if not isinstance(model, StateSpace):
            raise bad_call("A forecast of a probability has no intervals.")
        if interval in ("prediction", "parametric"):
            interval = "approximate" if model.is_linear_within(self.steps) else "simulated"
        if model.is_intermittent and interval not in ("approximate", "simulated"):
            raise bad_call(
                f"{interval.title()} intervals are not supported with an occurrence model.",
                'use `interval="prediction"`.',
            )
        # Only a sum of normal values has a formula.
        lacks_formula = interval == "approximate" and self.cumulative and not model.is_normal
        return "simulated" if lacks_formula else interval

    def answer(self, model: Estimated, interval: str) -> Floats:
        """The point forecasts, then a column for each tail probability."""
        path, interval = model.path(self.steps), self.resolved(model, interval)
        mean = path.sum(keepdims=True) if self.cumulative else path
        if interval == "none":
            return mean[:, None]
        assert isinstance(model, StateSpace)
        inner = (self.tails > 0) & (self.tails < 1)
        if interval == "simulated":
            paths = self._simulate(model)
            if self.cumulative:
                paths = paths.sum(axis=0, keepdims=True)
                mean = np.nanmean(paths, axis=1)
            future: Distribution = Sampled(HeldPaths(paths[None]))
        else:
            future = self._around(mean, model, path, interval)
        floor = 0.0 if model.has_relative_errors else -np.inf
        bounds = np.tile(np.where(self.tails == 0, floor, np.inf), (mean.size, 1))
        bounds[:, inner] = future.quantiles(self.tails[inner].tolist())[:, 0].T
        return np.column_stack([mean, bounds])

    def _simulate(self, model: StateSpace) -> Floats:
        rows = model.skipped() + self.steps
        if rows * self.nsim > MOST_DRAWS:
            raise bad_call(
                f"Simulating would take {rows * self.nsim:,} draws; the limit is {MOST_DRAWS:,}.",
                'lower `nsim`, or use `interval="approximate"`.',
            )
        errors = np.ascontiguousarray(model.draw_errors(rows * self.nsim).reshape(-1, rows).T)
        if self.nsim <= 500:
            drift = errors.mean(axis=1, keepdims=True)
            errors = (1 + errors) / (1 + drift) - 1 if model.has_relative_errors else errors - drift
        return model.paths(errors)

    def _around(self, mean: Floats, model: StateSpace, path: Floats, interval: str) -> Distribution:
        """The distribution about the point forecasts, or about their total."""
        # What turns each step's error into the data's units.
        units = abs(path) if model.has_relative_errors else np.ones(self.steps)
        is_relative_total = self.cumulative and model.has_relative_errors
        if is_relative_total and matches_r("smooth.cumulative_intervals", model.match_r):
            units[:] = path.sum()  # R takes the sum of relative errors as relative to the sum

        units *= model.allowance

        if interval == "approximate" or (interval == "semiparametric" and self.steps == 1):
            if not (self.cumulative and model.is_normal):
                return model.approximate(self.steps)
            effects = model.effects(model.skipped() + self.steps)
            weights = np.concatenate([np.zeros(model.skipped()), units])
            reach = scipy.signal.convolve(effects, weights[::-1])[: effects.size]
            return Normal(mean[None], np.array([[model.sigma**2 * (reach @ reach)]]))

        if self.steps >= model.nobs or model.skipped():
            raise bad_call(
                f"{interval.title()} intervals need more observations than steps, "
                "and the last one present.",
                'use `interval="prediction"`.',
            )
        single = self.steps == 1
        errors = model.residuals.values[:, None] if single else rmultistep(model, self.steps).values
        errors = errors[~np.isnan(errors).any(axis=1)]
        if not errors.size:
            raise bad_call(f"The series has no {self.steps} observations in a row.")
        if self.cumulative:
            errors, units = errors @ units[:, None], np.ones(1)
        if interval == "semiparametric":
            return model.with_moments(mean[None], (np.mean(errors**2, axis=0) * units**2)[None])
        empirical = Sampled(HeldPaths((mean + errors * units).T[None]))
        if interval == "empirical" or errors.shape[1] == 1:
            return empirical
        return _PowerLaw(empirical, mean, errors, units)


@dataclass(frozen=True, eq=False)
class _PowerLaw(Derived):
    """The empirical distribution of past errors, with each quantile smoothed across the steps."""

    points: Floats
    errors: Floats
    units: Floats

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        offsets = np.array([_power_quantile(self.errors, one) for one in probabilities])
        return (self.points + offsets * self.units)[:, None]


def _power_quantile(errors: Floats, probability: float) -> Floats:
    """The quantile regression of errors on ``a * step**b`` (Taylor and Bunn, 1999)."""
    steps = np.arange(1.0, errors.shape[1] + 1)

    def curve(power: float) -> Floats:
        shape = np.broadcast_to(steps**power, errors.shape)
        return shape[0] * np.quantile(
            errors / shape, probability, method="inverted_cdf", weights=shape
        )

    def pinball(power: float) -> float:
        excess = errors - curve(power)
        return float(np.sum(excess * (probability - (excess < 0))))

    # The loss can have several dips, so a grid picks the one to descend.
    start = min(np.linspace(-3, 3, 25), key=pinball)
    return curve(
        scipy.optimize.minimize_scalar(
            pinball, bounds=(start - 0.25, start + 0.25), method="bounded"
        ).x
    )
