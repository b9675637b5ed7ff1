"""The way between the data and the scale that each series' model chose."""

from dataclasses import dataclass

import numpy as np

from pyfable.core.arrays import Bools, Floats, Ints, places_within
from pyfable.core.panel import Panel
from pyfable.models.transform.steps import BoxCox, Transformation

# Values that are this many times smaller than all the others stand for zeros,
NEAR_ZERO_RATIO = 100
# unless the others are no more than this share of the series, and so are outliers.
OUTLYING_SHARE = 0.1


def has_near_zeros(y: Panel) -> Bools:
    """Whether a positive series has values that are zero but for rounding, or a token amount.

    Box-Cox's likelihood grows without limit as a value nears zero, so they alone would set lambda.
    """
    ascending = y.values[np.lexsort((y.values, y.spread(np.arange(len(y)))))]
    rank, count = places_within(y.lengths), y.spread(y.counts(y.values))
    jumps = (rank > 0) & (ascending / NEAR_ZERO_RATIO > np.roll(ascending, 1))
    has_jump = y.sums(jumps & (count - rank > np.maximum(OUTLYING_SHARE * count, 1))) > 0
    return has_jump & (y.sums(y.values <= 0) == 0)


@dataclass(frozen=True, eq=False)
class Scale:
    """Box-Cox of the data over a unit, or nothing where the power is NaN.

    Only positive series are transformed, so whatever would come back below zero stands for zero.
    """

    power: Floats
    unit: Floats

    increasing = True

    @property
    def _box_cox(self) -> Transformation:
        return Transformation((BoxCox(np.nan_to_num(self.power, nan=1.0)),))

    def take(self, series: Ints) -> "Scale":
        return Scale(self.power[series], self.unit[series])

    def forward(self, x: Floats) -> Floats:
        z = self._box_cox.forward(np.where(x < 0, np.nan, x / self.unit))
        return np.where(np.isnan(self.power), x, z)

    def inverse(self, z: Floats) -> Floats:
        return np.where(np.isnan(self.power), z, self.unit * self._box_cox.inverse(z).clip(0))

    def inverse_with_derivatives(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        x, slope, curvature = self._box_cox.inverse_with_derivatives(z)
        plain, factor = np.isnan(self.power), self.unit * (x > 0)
        return (
            self.inverse(z),
            np.where(plain, 1, factor * slope),
            np.where(plain, 0, factor * curvature),
        )
