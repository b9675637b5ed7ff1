"""The stochastic model behind a cubic smoothing spline (Hyndman, King, Pitrun and Billah 2005).

The trend is a line plus an integrated Wiener process, and is observed with noise. In units of the
noise's variance, the line's level and its rise over the series each have a prior variance of 100.
"""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.numerics.jit import inlined, kernel

PRIOR_VARIANCE = 100.0


# A level and a slope; then the level's variance, their covariance and the slope's variance.
State = tuple[float, float, float, float, float]


@inlined
def _prior(length: int) -> State:
    return 0.0, 0.0, PRIOR_VARIANCE, 0.0, PRIOR_VARIANCE / length**2


@inlined
def _predict(state: State, stiffness: float) -> State:
    """A period later. The slope's variance grows by ``1 / stiffness``."""
    level, slope, level_variance, covariance, slope_variance = state
    noise = 1 / stiffness
    return (
        level + slope,
        slope,
        level_variance + (2 * covariance + slope_variance + noise / 3),
        covariance + (slope_variance + noise / 2),
        slope_variance + noise,
    )


@inlined
def _forecast(state: State) -> tuple[float, float]:
    """An observation's mean and relative variance."""
    return state[0], state[2] + 1


@inlined
def _correct(state: State, y: float) -> State:
    if np.isnan(y):
        return state
    level, slope, level_variance, covariance, slope_variance = state
    mean, variance = _forecast(state)
    surprise = (y - mean) / variance
    return (
        level + level_variance * surprise,
        slope + covariance * surprise,
        level_variance / variance,
        covariance / variance,
        slope_variance - covariance**2 / variance,
    )


@kernel
def filter_each(
    values: Floats, offsets: Ints, lengths: Ints, stiffness: Floats, steps: int
) -> tuple[Floats, Floats]:
    """The Kalman filter's means and relative variances: one step ahead at each row, and then for
    `steps` periods after each series. `lengths` are those that the prior was set for."""
    past, future = np.empty((2, values.size)), np.empty((2, lengths.size, steps))
    for i in range(lengths.size):
        state = _prior(lengths[i])
        for t in range(offsets[i], offsets[i + 1]):
            state = _predict(state, stiffness[i])
            past[0, t], past[1, t] = _forecast(state)
            state = _correct(state, values[t])
        for step in range(steps):
            state = _predict(state, stiffness[i])
            future[0, i, step], future[1, i, step] = _forecast(state)
    return past, future


@kernel
def simulate(
    values: Floats, offsets: Ints, lengths: Ints, stiffness: Floats, innovations: Floats
) -> Floats:
    """Paths from standardised innovations, each of which the filter takes as observed."""
    paths = np.empty(innovations.shape)
    for i in range(lengths.size):
        final = _prior(lengths[i])
        for t in range(offsets[i], offsets[i + 1]):
            final = _correct(_predict(final, stiffness[i]), values[t])
        for path in range(innovations.shape[2]):
            state = final
            for step in range(innovations.shape[1]):
                state = _predict(state, stiffness[i])
                mean, variance = _forecast(state)
                paths[i, step, path] = mean + np.sqrt(variance) * innovations[i, step, path]
                state = _correct(state, paths[i, step, path])
    return paths
