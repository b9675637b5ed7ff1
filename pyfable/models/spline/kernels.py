"""The stochastic model behind a cubic smoothing spline (Hyndman, King, Pitrun and Billah 2005).

The trend is a line plus an integrated Wiener process, and is observed with noise. In units of the
noise's variance, the line's level and its rise over the series each have a prior variance of 100.
"""

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.numerics.jit import kernel

PRIOR_VARIANCE = 100.0


@kernel
def one_step_forecasts(y: Floats, length: int, stiffness: float) -> Floats:
    """The Kalman filter's means and relative variances. NaNs after `length` values give forecasts.

    The slope's variance grows by ``1 / stiffness`` in each period.
    """
    out, noise = np.empty((2, y.size)), 1 / stiffness
    level = slope = covariance = 0.0
    level_variance, slope_variance = PRIOR_VARIANCE, PRIOR_VARIANCE / length**2
    for t in range(y.size):
        level += slope
        level_variance += 2 * covariance + slope_variance + noise / 3
        covariance += slope_variance + noise / 2
        slope_variance += noise
        out[0, t], out[1, t] = level, level_variance + 1
        if not np.isnan(y[t]):
            surprise = (y[t] - level) / out[1, t]
            level, slope = level + level_variance * surprise, slope + covariance * surprise
            slope_variance -= covariance**2 / out[1, t]
            level_variance, covariance = level_variance / out[1, t], covariance / out[1, t]
    return out
