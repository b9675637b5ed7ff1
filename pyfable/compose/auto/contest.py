"""Weighting candidates by how well they forecast the end of the training data."""

from dataclasses import dataclass, replace

import numpy as np

from pyfable.compose.auto.smoothing import fits_exactly
from pyfable.compose.auto.team import Team
from pyfable.core.arrays import Bools, Floats, Ints, offsets_from, ranges
from pyfable.core.context import Context, Horizon
from pyfable.core.distributions.parametric import Normal
from pyfable.core.panel import Panel
from pyfable.core.status import OK
from pyfable.models.contract import Model
from pyfable.models.pooling import Forecasts
from pyfable.numerics.extents import extents_of

# A member with less of the weight than this is not worth its time.
LEAST_WEIGHT = 0.01
# The loss is the mean absolute error, which would all but overlook one missed peak. So it grows
# once a candidate's root mean square error is this many times the best one's.
TOLERATED_RATIO = 1.5
# A panel of up to this many rows can be copied for all its origins at once.
FEW_ROWS = 250_000


@dataclass(frozen=True)
class Candidate:
    model: Model
    # Its weight before any evidence.
    prior: float = 1
    # If it needs more data than a held-out series has left, it is judged by this model's errors.
    stand_in: Model | None = None


@dataclass(frozen=True)
class Contest:
    """Each candidate forecasts the last `origins` stretches of `steps`, from the data before each.

    Its weight is its prior over its loss to the `power`. With no origins the priors stand.
    """

    candidates: tuple[Candidate, ...]
    steps: int = 1
    origins: int = 0
    power: float = 4
    # Absolute errors would favour a forecast of zero for intermittent demand.
    squares_errors: bool = False
    # If not zero, two stretches of this length choose other weights for the steps past `steps`.
    far_steps: int = 0

    def fit(self, y: Panel, floors: Floats) -> Team:
        priors = np.tile([one.prior for one in self.candidates], (len(y), 1))
        if not self.origins:
            return replace(self._team(y, priors), floors=floors)
        actual, forecasts = self._held_out(y, self.steps, self.origins)
        losses = self._losses(actual, forecasts)
        weights, far_weights = self._weights(priors, losses), None
        if self.far_steps:
            far_losses = self._losses(*self._held_out(y, self.far_steps, 2))
            is_tested = np.isfinite(far_losses).any(axis=1, keepdims=True)
            far_weights = np.where(is_tested, self._weights(priors, far_losses), weights)
        team = replace(self._team(y, weights, far_weights), floors=floors, losses=losses)
        return replace(team, widening=_widening(actual, forecasts, team))

    def _team(self, y: Panel, weights: Floats, far_weights: Floats | None = None) -> Team:
        # The first candidate takes any series, and stands in if all the chosen ones fail.
        first, *others = self.candidates
        members = [first.model.fit(y, Context())]
        wanted = weights > 0 if far_weights is None else (weights > 0) | (far_weights > 0)
        wanted[fits_exactly(members[0]) & (y.counts(y.values) > 4)] = False
        members += [
            one.model.fit(y.only(own), Context())
            for one, own in zip(others, wanted.T[1:], strict=True)
        ]
        succeeded = np.column_stack([member.status == OK for member in members])
        weights[~np.any(succeeded & (weights > 0), axis=1), 0] = 1
        team = Team.of(y, members, weights)
        return team if far_weights is None else team.with_far_weights(far_weights, self.steps)

    def _held_out(self, y: Panel, steps: int, origins: int) -> tuple[Floats, Normal]:
        """Values as (series, cells), and their forecasts as (candidates, series, cells)."""
        starts = y.offsets[:-1]
        lengths = (extents_of(y).stop - starts)[:, None] - steps * np.arange(1, origins + 1)
        actual = np.full((len(y), origins, steps), np.nan)
        means, variances = np.full((2, len(self.candidates), *actual.shape), np.nan)
        for series, origin in self._batches(lengths >= steps, y.values.size):
            kept = lengths[series, origin]
            past = Panel(y.values[ranges(starts[series], kept)], offsets_from(kept))
            actual[series, origin] = y.values[(starts[series] + kept)[:, None] + np.arange(steps)]
            for number, candidate in enumerate(self.candidates):
                fit = candidate.model.fit(past, Context())
                forecast, fitted = fit.forecast(Horizon(steps)), fit.status == OK
                cells = number, series[fitted], origin[fitted]
                means[cells] = forecast.mean()[fitted]
                variances[cells] = forecast.variance()[fitted]
        shape = len(self.candidates), len(y), -1
        return actual.reshape(len(y), -1), Normal(means.reshape(shape), variances.reshape(shape))

    def _batches(self, is_tested: Bools, rows: int) -> list[tuple[Ints, Ints]]:
        """The series and origins that are fitted together, of those marked in (series, origins).

        A few series fill the SIMD lanes only with all their origins. But a model that pools series
        would then see what is held out.
        """
        series, origins = np.nonzero(is_tested)
        is_pooled = any(one.model.pools_series for one in self.candidates)
        batch = origins if is_pooled or rows > FEW_ROWS else np.zeros_like(origins)
        return [(series[batch == k], origins[batch == k]) for k in np.unique(batch)]

    @np.errstate(all="ignore")
    def _losses(self, actual: Floats, forecasts: Normal) -> Floats:
        """Of shape (series, candidates); NaN for one that could not be tested."""
        errors = np.abs(actual - forecasts.mu)
        models = [one.model for one in self.candidates]
        for own, candidate in zip(errors, self.candidates, strict=True):
            if candidate.stand_in is not None:
                np.copyto(own, errors[models.index(candidate.stand_in)], where=np.isnan(own))
        root_mean_square = np.sqrt(_comparable_means(errors**2))
        if self.squares_errors:
            return root_mean_square
        least = np.fmin.reduce(root_mean_square, axis=1, keepdims=True)
        excess = np.where(least > 0, root_mean_square / least / TOLERATED_RATIO, 1)
        return _comparable_means(errors) * np.maximum(excess, 1) ** 1.5

    @np.errstate(all="ignore")
    def _weights(self, priors: Floats, losses: Floats) -> Floats:
        least = np.fmin.reduce(losses, axis=1, keepdims=True)
        merit = np.nan_to_num(np.where(losses == least, 1, least / losses)) ** self.power
        weights = np.where(np.isnan(least), priors, priors * merit)
        return np.where(weights < LEAST_WEIGHT * weights.sum(axis=1, keepdims=True), 0, weights)


@np.errstate(all="ignore")
def _widening(actual: Floats, forecasts: Normal, team: Team) -> Floats:
    """How much the blend's variance should grow or shrink, going by its held-out errors."""
    usable = ~np.isnan(forecasts.mu + forecasts.sigma2)
    means, variances = (np.where(usable, values, 0) for values in (forecasts.mu, forecasts.sigma2))
    weights = team.weights.T[..., None] * usable
    blend = team.pool(Forecasts(list(means), list(variances), list(weights / weights.sum(axis=0))))
    known = ~np.isnan(actual + blend.mu)
    errors, claimed = (
        np.sum(v, axis=1, where=known) for v in ((actual - blend.mu) ** 2, blend.sigma2)
    )
    # A few stretches, which also chose the weights, are only partly to be believed.
    return np.sqrt(np.clip(np.where(claimed > 0, errors / claimed, 1), 0.05, 10))


@np.errstate(all="ignore")
def _comparable_means(errors: Floats) -> Floats:
    """A candidate that missed some origins is compared with the first one on the others."""
    known = ~np.isnan(errors + errors[0])
    counts = known.sum(axis=2)
    own, of_first = (
        np.sum(np.where(known, one, 0), axis=2) / counts for one in (errors, errors[0])
    )
    return (own * np.where(of_first > 0, of_first[0] / of_first, 1)).T
