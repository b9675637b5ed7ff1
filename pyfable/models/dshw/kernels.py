"""Taylor's recursion, with two multiplicative seasons, and R's search for its parameters."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.classical.moving_average import centred_average
from pyfable.numerics.jit import kernel
from pyfable.numerics.optim import nelder_mead

ALPHA, BETA, GAMMA, OMEGA, PHI = range(5)
HIGHEST, HIGHEST_PHI = 0.99, 0.9
MAX_EVALUATIONS = 500


@kernel
def first_indices(y: Floats, period: int) -> Floats:
    """Each season's ratio to a centred moving average, in the first two cycles."""
    average, indices = np.empty(2 * period), np.empty(period)
    centred_average(y[: 2 * period], period, average)
    for t in range(period // 2, period // 2 + period):
        indices[t % period] = y[t] / average[t]
    return indices


@kernel
def smooth(
    y: Floats, parameters: Floats, trend: Floats, short: Floats, long: Floats, errors: Floats
) -> tuple[float, float, float]:
    """Return the last level and slope, and the mean squared error after the AR(1) adjustment.

    `trend` has the first level and slope. `short` and `long` start with a cycle of indices, and
    get one more for each observation. `errors` gets those before the adjustment.
    """
    alpha, beta, gamma, omega, phi = parameters
    level, slope, previous, squares = trend[0], trend[1], 0.0, 0.0
    short_period, long_period = short.size - y.size, long.size - y.size
    for t in range(y.size):
        expected, season = level + slope, short[t] * long[t]
        errors[t] = y[t] - expected * season
        squares += (errors[t] - phi * previous) ** 2
        updated = alpha * (y[t] / season) + (1 - alpha) * expected
        level, slope, previous = updated, beta * (updated - level) + (1 - beta) * slope, errors[t]
        short[t + short_period] = gamma * (y[t] / (level * long[t])) + (1 - gamma) * short[t]
        long[t + long_period] = omega * (y[t] / (level * short[t])) + (1 - omega) * long[t]
    return level, slope, squares / y.size


@kernel
def search(
    y: Floats,
    parameters: Floats,
    free: Ints,
    trend: Floats,
    short: Floats,
    long: Floats,
    searches: np.ndarray,
) -> None:
    """Improve the `free` parameters in place."""
    state, work = searches[0], np.empty(nelder_mead.work_size(free.size))
    start, errors, going = np.empty(free.size), np.empty(y.size), True
    for j in range(free.size):
        start[j] = parameters[free[j]]
    nelder_mead.begin(state, work, 0, start, MAX_EVALUATIONS, nelder_mead.R_TOLERANCE)
    while going:
        inside = True
        for k in free:
            inside &= 0 <= parameters[k] <= (HIGHEST_PHI if k == PHI else HIGHEST)
        value = smooth(y, parameters, trend, short, long, errors)[2] if inside else np.inf
        going = nelder_mead.advance(state, work, value)
        for j in range(free.size):
            parameters[free[j]] = nelder_mead.trial(state, work)[j]
