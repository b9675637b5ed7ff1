"""The error in seasons that were estimated from only a few cycles.

A season that is the mean of c cycles takes up 1/c of the noise's variance, which the residuals
then lack, and carries as much into every forecast.
"""

import numpy as np
import scipy

from pyfable.core.arrays import Floats, Ints

# From here on, 95% intervals that ignore this error still cover about 90%.
ENOUGH_CYCLES = 6


def variance_ratios(
    observed: Ints | Floats,
    period: float | Floats,
    in_residuals: bool = True,
    enough: int = ENOUGH_CYCLES,
) -> Floats:
    """How many times the residuals' variance a forecast's is, for each series' observations.

    `in_residuals` is False if their variance already allows for the seasons' degrees of freedom.
    """
    are_few = (period > 1) & (observed < enough * period)
    if not are_few.any():
        return np.ones(observed.shape)
    freedom = np.maximum(observed - period, 1)
    ratio = (observed + period) / (freedom if in_residuals else np.maximum(observed, 1))
    # The variance is itself uncertain, so a 95% interval has to be as wide as Student's.
    ratio *= (scipy.special.stdtrit(freedom, 0.975) / scipy.special.ndtri(0.975)) ** 2
    return np.where(are_few, ratio, 1.0)
