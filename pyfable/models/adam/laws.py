"""ADAM's forecast distributions (Svetunkov, 2023, sections 5.5, 6.5 and 13.2)."""

import numpy as np
import scipy

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.distributions.parametric import Parametric
from pyfable.core.printing.rformat import format_number
from pyfable.core.state import per_series, record, shared
from pyfable.models.es.layout import GAMMA_LAW, INVERSE_GAUSSIAN, LOG_NORMAL

_NAMES = ("", "N", "Laplace", "S", "GN", "LogN", "IG", "Gamma")
# With a smaller squared coefficient of variation, the positive laws are normal to eight digits.
_NEARLY_NORMAL = 1e-9
# Where |x|**shape is below this it may underflow, and the generalised normal's density is flat.
_FLAT = 1e-100
# As in R, a generalised normal of a larger shape is taken to be uniform.
_UNIFORM_SHAPE = 100


@record()
class Demand(Parametric):
    """With probability `chance`, a size from one of ADAM's distributions; otherwise zero.

    >>> half = Demand(*(np.array([[value]]) for value in (10.0, 100.0, 0.5, 2.0, GAMMA_LAW, True)))
    >>> half.mean(), half.quantile(0.4), half.quantile(0.75).round(2)
    (array([[5.]]), array([[0.]]), array([[6.93]]))
    """

    size_mean: Floats = per_series("steps")
    size_variance: Floats = per_series("steps")
    chance: Floats = per_series("steps")
    # The symmetric laws are all generalised normal, of this shape.
    shape: Floats = per_series(1)
    law: Ints = per_series(1)
    relative: Bools = per_series(1)  # whether the errors are
    # R's bounds, as departures.toml describes them under "smooth".
    shifts_log_normal: bool = shared(default=False)
    scales_by_chance: bool = shared(default=False)

    def mean(self) -> Floats:
        return self.chance * self.size_mean

    def variance(self) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            between = np.where(self.chance == 1, 0, (1 - self.chance) * self.size_mean**2)
        return self.chance * (self.size_variance + between)

    @np.errstate(all="ignore")
    def inverse_cdf(self, probabilities: Floats) -> Floats:
        chance = self.chance
        if (chance == 1).all():
            return self._size_quantiles(probabilities)
        if self.scales_by_chance:
            level = np.maximum(abs(2 * probabilities - 1) - (1 - chance), 0) / chance
            sizes = self._size_quantiles((1 + np.sign(probabilities - 0.5) * level) / 2)
            return np.where(self.relative, chance * sizes, sizes - (1 - chance) * self.size_mean)
        negative = chance * self._size_cdf(np.zeros(chance.shape))
        below = probabilities < negative
        above = probabilities > negative + (1 - chance)
        sizes = self._size_quantiles((probabilities - ~below * (1 - chance)) / chance)
        return np.where(below | above | (chance == 1), sizes, 0 * self.size_mean)

    def cdf(self, values: Floats) -> Floats:
        return self.chance * self._size_cdf(values) + (1 - self.chance) * (values >= 0)

    def describe(self, cell: int) -> str:
        mean, variance = self.size_mean.flat[cell], self.size_variance.flat[cell]
        if np.isnan(mean):
            return "null"
        name = _NAMES[self.law[cell // self.chance.shape[1], 0]]
        chance = self.chance.flat[cell]
        text = f"{name}({format_number(mean, 2)}, {format_number(variance, 2)})"
        return text if chance == 1 else f"B({format_number(chance, 2)}) * {text}"

    def _cells(self, values: Floats) -> tuple[Floats, Floats, Floats, Ints]:
        """The values, and for each its law, shape and squared coefficient of variation."""
        spread = self.size_variance / self.size_mean**2
        is_skewed = (self.law >= LOG_NORMAL) & (spread > _NEARLY_NORMAL) & np.isfinite(spread)
        values, shape, spread, law = np.broadcast_arrays(
            values, self.shape, spread, np.where(is_skewed, self.law, 0)
        )
        return values, shape, spread, law

    @np.errstate(all="ignore")
    def _size_quantiles(self, probabilities: Floats) -> Floats:
        p, shape, spread, law = self._cells(probabilities)
        scores = scipy.special.ndtri(p)
        if (at := shape != 2).any():
            order, outside = 1 / shape[at], 2 * np.minimum(p[at], 1 - p[at])
            powered = scipy.special.gammainccinv(order, outside)
            flat = (1 - outside) * scipy.special.gamma(1 + order)
            distance = np.where(powered < _FLAT, flat, powered**order)
            distance = np.where(shape[at] > _UNIFORM_SHAPE, 1 - outside, distance)
            scores[at] = np.sign(p[at] - 0.5) * distance * _unit_scale(shape[at])
        ratios = np.ones(p.shape)
        if (at := law == LOG_NORMAL).any():
            logged = np.log1p(spread[at])
            centre = np.sqrt(abs(1 - logged)) - 1 if self.shifts_log_normal else -logged / 2
            ratios[at] = np.exp(centre + scores[at] * np.sqrt(logged))
        if (at := law == GAMMA_LAW).any():
            ratios[at] = scipy.special.gammaincinv(1 / spread[at], p[at]) * spread[at]
        if (at := law == INVERSE_GAUSSIAN).any():
            ratios[at] = scipy.stats.invgauss.ppf(p[at], spread[at], scale=1 / spread[at])
        symmetric = scores * np.sqrt(self.size_variance)
        return self.size_mean + np.where(law > 0, (ratios - 1) * abs(self.size_mean), symmetric)

    @np.errstate(all="ignore")
    def _size_cdf(self, values: Floats) -> Floats:
        excess, shape, spread, law = self._cells(values - self.size_mean)
        scores = np.where(
            self.size_variance == 0,
            np.where(excess < 0, -np.inf, np.inf),
            excess / np.sqrt(self.size_variance),
        )
        found = scipy.special.ndtr(scores)
        if (at := shape != 2).any():
            order = 1 / shape[at]
            distance = abs(scores[at] / _unit_scale(shape[at]))
            powered = distance ** shape[at]
            flat = 1 - distance / scipy.special.gamma(1 + order)
            tail = np.where(powered < _FLAT, flat, scipy.special.gammaincc(order, powered)) / 2
            tail = np.where(shape[at] > _UNIFORM_SHAPE, np.maximum(1 - distance, 0) / 2, tail)
            found[at] = np.where(scores[at] < 0, tail, 1 - tail)
        ratios = np.maximum(1 + excess / abs(self.size_mean), 0)
        if (at := law == LOG_NORMAL).any():
            logged = np.log1p(spread[at])
            found[at] = scipy.special.ndtr((np.log(ratios[at]) + logged / 2) / np.sqrt(logged))
        if (at := law == GAMMA_LAW).any():
            found[at] = scipy.special.gammainc(1 / spread[at], ratios[at] / spread[at])
        if (at := law == INVERSE_GAUSSIAN).any():
            found[at] = scipy.stats.invgauss.cdf(ratios[at], spread[at], scale=1 / spread[at])
        return found


def _unit_scale(shape: Floats) -> Floats:
    """The scale that gives a generalised normal a variance of 1."""
    return np.exp((scipy.special.gammaln(1 / shape) - scipy.special.gammaln(3 / shape)) / 2)
